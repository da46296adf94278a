//! Programs that are made of SPIR-V.

use kiln_compiler::{Options, Specialisation, Unit, specialisation_sizes, spirv_text};
use kiln_executor::lock;
use kiln_icd::boundary::{Status, require};
use kiln_icd::sys::*;
use kiln_runtime::{Context, Result, Routing};

use super::binary::Il;
use super::{Origin, Program};

/// What messages call the module.
const NAME: &str = "<IL>.spv";

fn unit_of(modules: &[Il]) -> Result<Unit> {
    let values = modules
        .iter()
        .map(|il| Specialisation::from_iter(il.constants.iter().copied()));
    let values = Vec::from_iter(values);
    let modules = Vec::from_iter(modules.iter().map(|il| &il.module[..]).zip(&values));
    // This version allows non-uniform work-groups, as SPIR-V does.
    let mut options = Options::parse_for_driver(&["-cl-std=CL3.0".into()]);
    options.schedule = crate::tuning::plain_schedule();
    Ok(Unit {
        name: NAME.into(),
        text: spirv_text(NAME, &modules)?,
        options,
    })
}

pub fn build(context: &Context, modules: &[Il], routing: Routing) -> Result<kiln_runtime::Program> {
    let options = &Options::default();
    if let [Il { module, .. }] = modules
        && kiln_runtime::Program::passes_through(context, NAME, module, options, routing)
    {
        return kiln_runtime::Program::from_spirv(context, NAME, module, options);
    }
    let routing = Routing {
        strict: true,
        ..routing
    };
    kiln_runtime::Program::link(context, vec![unit_of(modules)?], routing)
}

/// Why Kiln cannot build kernels of this module alone, if it cannot.
pub fn obstacle(context: &Context, il: &Il) -> Option<String> {
    let compile = || -> Result<bool> {
        let Unit {
            name,
            text,
            options,
        } = unit_of(std::slice::from_ref(il))?;
        let program = kiln_compiler::Program::compile(
            &name,
            &text,
            &options,
            context.device().address_bits(),
        )?;
        Ok(program.kernels().is_empty())
    };
    match compile() {
        Ok(is_empty) => is_empty.then(|| "it has no kernel".into()),
        Err(error) => error
            .to_string()
            .lines()
            .next()
            .map(|line| line.replace("error: ", "")),
    }
}

pub fn set_specialization_constant(program: &Program, id: u32, value: Option<&[u8]>) -> Status {
    let Origin::Spirv(il) = &program.origin else {
        require(program.context.takes_il(), CL_INVALID_OPERATION)?;
        return Err(CL_INVALID_PROGRAM);
    };
    let mut il = lock(il);
    let sizes = specialisation_sizes(&il.module).unwrap_or_default();
    let size = *sizes.get(&id).ok_or(CL_INVALID_SPEC_ID)?;
    let value = value
        .filter(|value| value.len() == size)
        .ok_or(CL_INVALID_VALUE)?;
    let bits = value
        .iter()
        .rfold(0, |high, &low| high << 8 | u64::from(low));
    il.constants.retain(|constant| constant.0 != id);
    il.constants.push((id, bits));
    Ok(())
}
