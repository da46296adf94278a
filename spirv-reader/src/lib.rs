//! From SPIR-V for OpenCL, whichever compiler wrote it, to the llvm dialect.
//!
//! The reader writes text, and the IR's parser and verifier check it. So a module whose types or
//! control flow are wrong gets an error, with no check here. Only what the kernels reach is read.
//!
//! Internal to Kiln: this interface may change in any release.

mod code;
mod instruction;
mod linker;
mod signature;
mod types;
mod unit;

use std::collections::BTreeMap;

use kiln_abi::target::Target;
use kiln_dialects::llvm;
use kiln_ir::Module;

use self::linker::Linker;
use self::unit::Unit;

/// The error says what is wrong, or what Kiln lacks.
type Outcome<T> = Result<T, String>;

/// The values of specialisation constants, by their ids.
pub type Specialisation = BTreeMap<u32, u64>;

/// Reads at least one module, and links them all.
pub fn read(modules: &[(&[u8], &Specialisation)]) -> Outcome<Module> {
    let words = modules.iter().map(|module| instruction::words(module.0));
    let words = words.collect::<Outcome<Vec<_>>>()?;
    let units = (words.iter().zip(modules).enumerate())
        .map(|(number, (words, module))| Unit::read(number, words, module.1));
    let units = units.collect::<Outcome<Vec<_>>>()?;
    let bits = units[0].address_bits;
    if units.iter().any(|unit| unit.address_bits != bits) {
        return Err("the modules have addresses of different widths".into());
    }
    let (mut linker, mut text) = (Linker::new(&units), String::new());
    while let Some((unit, id)) = linker.next_wanted() {
        text += &code::define(&mut linker, unit, id)?;
    }
    let aliases: String = units
        .iter()
        .map(|unit| unit.types.aliases.as_str())
        .collect();
    let text = format!("{aliases}module {{\n{text}{}}}\n", linker.declarations());
    let mut module = kiln_dialects::parse("SPIR-V", &text).map_err(|report| {
        let first = report
            .diagnostics
            .first()
            .map_or("", |error| &error.message);
        format!("the module is ill-formed: as LLVM IR, {first}")
    })?;
    llvm::set_target(&mut module, Target::Spir(bits));
    for (unit, bytes) in units.iter().zip(modules) {
        for signature in signature::of_kernels(unit, bytes.0)? {
            let kernel = module
                .lookup(&signature.name)
                .ok_or("an entry point has no body")?;
            signature.attach(&mut module, kernel);
        }
    }
    let ill_formed = |_| "the module is ill-formed: a kernel's notes do not fit it".to_owned();
    kiln_ir::verify(&module)
        .map(|()| module)
        .map_err(ill_formed)
}

/// The size in bytes of each specialisation constant of a module, by its id.
pub fn specialisation_sizes(bytes: &[u8]) -> Outcome<BTreeMap<u32, usize>> {
    let words = instruction::words(bytes)?;
    Ok(Unit::read(0, &words, &Specialisation::new())?.specialisation_sizes)
}
