//! Ways to make a module, and to check its SPIR-V.

use std::io::Write;
use std::process::{Command, Stdio};

use kiln_abi::target::{AddressBits, Target};
use kiln_dialects::llvm::set_target;
use kiln_ir::Verified;
use kiln_spirv_backend::{Options, Version, disassemble, translate};

pub const WIDTHS: [AddressBits; 2] = [AddressBits::Bits32, AddressBits::Bits64];

/// `isize` in the text stands for the integer as wide as an address.
pub fn parse(text: &str, bits: AddressBits) -> Verified {
    let text = text.replace("isize", &format!("i{}", bits.bits()));
    let mut module =
        kiln_dialects::parse("test.mlir", &text).unwrap_or_else(|error| panic!("{error}"));
    set_target(&mut module, Target::Spir(bits));
    Verified::new(module).unwrap()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The output of one of the SPIR-V tools, which must accept `input`.
pub fn run(tool: &str, args: &[&str], input: &[u8]) -> Vec<u8> {
    let mut child = Command::new(tool)
        .args(args)
        .arg("-")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("spirv-tools is installed");
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

/// The text of the module's SPIR-V with single spaces, once `spirv-val` has passed it.
pub fn validated(module: &Verified, highest_version: Version, environment: &str) -> String {
    let words = translate(
        module,
        &Options {
            highest_version,
            ..Options::default()
        },
    )
    .unwrap_or_else(|error| panic!("{error}"));
    run("spirv-val", &["--target-env", environment], &bytes(&words));
    let text = disassemble(&words).replace("  ", " ");
    assert!(text.contains("OpMemoryModel"), "{text}");
    text
}

/// Validates `text` for OpenCL 1.2 and for SPIR-V 1.4, at both widths. Gives the former at 64 bits.
pub fn check(text: &str) -> String {
    let [_, wide] = WIDTHS.map(|bits| {
        let module = parse(text, bits);
        validated(&module, Version::V1_4, "spv1.4");
        validated(&module, Version::V1_0, "opencl1.2")
    });
    wide
}

/// A kernel `k` with those parameters and that body, which needs no final return.
pub fn kernel(params: &str, body: &str) -> String {
    format!("llvm.func spir_kernelcc @k({params}) {{\n{body}\nllvm.return\n}}\n")
}

/// What follows `mark` on each line that has it.
pub fn after<'a>(text: &'a str, mark: &str) -> Vec<&'a str> {
    text.lines()
        .filter_map(|line| Some(line.split_once(mark)?.1.trim()))
        .collect()
}

pub fn count(text: &str, mark: &str) -> usize {
    after(text, mark).len()
}
