//! From the llvm dialect to LLVM IR and machine code. Only the helper program, `kiln-llvm`, links
//! this crate; the rest of Kiln reaches it through `kiln-llvm-client`.
//!
//! A module is written out in LLVM's assembly language, and LLVM parses that. Its parser checks
//! every type and works out which overload of an intrinsic a call means. The C interface does
//! neither, and may crash on a wrong type.
//!
//! With `KILN_LLVM_DUMP=DIR` in the environment, the optimised IR and the assembly of each host
//! object and GPU program are saved as `DIR/FUNCTION-HASH.ll` and `DIR/FUNCTION-HASH.s`.
//!
//! Internal to Kiln: this interface may change in any release.

mod assembly;
mod dump;
mod fences;
mod gpu;
mod host;
mod import;
mod masks;

use std::io::{self, Read, Write};

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{FileType, TargetMachine};
use inkwell::values::InstructionValue;
use kiln_llvm_client::import::File;
use kiln_llvm_client::protocol::{self, GREETING, Output, Response};

/// Answers requests until `requests` ends.
pub fn serve(mut requests: impl Read, mut responses: impl Write) -> io::Result<()> {
    responses.write_all(GREETING.as_bytes())?;
    responses.flush()?;
    host::initialize();
    while let Some((text, output)) = protocol::read_request(&mut requests)? {
        // A context keeps every type and constant that it has seen, so each request has its own.
        let context = Context::create();
        let response = answer(&context, &text, output);
        protocol::write_response(&mut responses, &response)?;
    }
    Ok(())
}

fn answer(context: &Context, text: &str, output: Output) -> Response {
    let module = || {
        kiln_dialects::parse("request.mlir", text)
            .map_err(|report| format!("the LLVM helper cannot read the module:\n{report}"))
    };
    let plain = || {
        load(
            context,
            assembly::write(&module()?, &assembly::Options::default())?,
        )
    };
    let file = || load_file(context, File::from_request(text));
    match output {
        Output::Import => import::import(&file()?).map(String::into_bytes),
        Output::Disassembly => Ok(file()?.print_to_string().to_bytes().to_vec()),
        Output::Text => Ok(plain()?.print_to_string().to_bytes().to_vec()),
        Output::Bitcode => Ok(plain()?.write_bitcode_to_memory().as_slice().to_vec()),
        Output::HostObject(isa) => host::compile(context, &module()?, isa, FileType::Object),
        Output::HostAssembly(isa) => host::compile(context, &module()?, isa, FileType::Assembly),
        Output::Gpu(job) => gpu::compile(context, module()?, job),
    }
}

/// Parses and verifies LLVM assembly.
fn load(context: &Context, assembly: String) -> Result<Module<'_>, String> {
    let (name, bytes) = ("kiln".into(), assembly.into());
    load_file(context, File { name, bytes })
}

fn load_file(context: &Context, mut file: File) -> Result<Module<'_>, String> {
    // LLVM's lexer stops at a NUL just past the end of the buffer.
    let length = file.bytes.len();
    file.bytes.push(0);
    let buffer = MemoryBuffer::create_from_memory_range(&file.bytes[..length], &file.name);
    let refusal = |error: inkwell::support::LLVMString| {
        format!(
            "LLVM refuses the module: {}",
            error.to_string_lossy().trim_end()
        )
    };
    let module = context.create_module_from_ir(buffer).map_err(refusal)?;
    module.verify().map_err(refusal)?;
    Ok(module)
}

/// A list, so that the caller may add and erase instructions as it goes through them.
fn instructions<'c>(module: &Module<'c>) -> Vec<InstructionValue<'c>> {
    let blocks = module.get_functions().flat_map(|f| f.get_basic_blocks());
    blocks.flat_map(|block| block.get_instructions()).collect()
}

fn run_passes(module: &Module, passes: &str, machine: &TargetMachine) -> Result<(), String> {
    let outcome = module.run_passes(passes, machine, PassBuilderOptions::create());
    outcome.map_err(|error| error.to_string())
}
