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
mod logic;
mod masks;
mod sums;

use std::io::{self, ErrorKind, Read, Write};
use std::thread;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{FileType, TargetMachine};
use inkwell::values::InstructionValue;
use kiln_llvm_client::protocol::{Answer, File, GREETING, Output, Request, Response, Translation};
use kiln_process::message::{self, Frame};

/// For a thread that serves. Some of LLVM's analyses recurse as deep as a chain of instructions is long.
pub const STACK_BYTES: usize = 256 << 20;

/// Answers requests until `requests` ends. While it `is_idle` at the start, it gets ready for them.
pub fn serve(
    mut requests: impl Read,
    mut responses: impl Write,
    is_idle: impl Fn() -> bool,
) -> io::Result<()> {
    responses.write_all(GREETING.as_bytes())?;
    responses.flush()?;
    host::initialize();
    host::warm_up(is_idle);
    loop {
        let frame = match Frame::read(&mut requests) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            frame => frame?,
        };
        // A context keeps every type and constant that it has seen, so each request has its own.
        let context = Context::create();
        message::send(&mut responses, &answer(&context, frame.decode()?))?;
    }
}

/// It takes a thread of its own, as a priority cannot be raised again.
fn at_leisure(translation: Translation) -> Response {
    let work = || {
        kiln_os::give_way();
        answer(
            &Context::create(),
            Request::Translate(Translation {
                is_at_leisure: false,
                ..translation
            }),
        )
    };
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        let outcome = worker.map_err(|error| error.to_string())?.join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn answer(context: &Context, request: Request) -> Response {
    let load_file = |file: File| load_bytes(context, file.name, file.bytes.to_vec());
    let (bytes, warnings) = match request {
        Request::Translate(translation) if translation.is_at_leisure => {
            return at_leisure(translation);
        }
        Request::Translate(translation) => (translate(context, translation)?, Vec::new()),
        Request::Import(file) => {
            let (module, warnings) = import::import(&load_file(file)?)?;
            (module.to_string().into_bytes(), warnings)
        }
        Request::Disassemble(file) => (print(&load_file(file)?), Vec::new()),
    };
    Ok(Answer { bytes, warnings })
}

fn translate(context: &Context, translation: Translation) -> Result<Vec<u8>, String> {
    let Translation {
        text,
        output,
        debug_info,
        ..
    } = translation;
    let mut module = kiln_dialects::parse("request.mlir", text)
        .map_err(|report| format!("the LLVM helper cannot read the module:\n{report}"))?;
    let info = (!debug_info.is_empty())
        .then(|| message::receive(debug_info))
        .transpose();
    let info = info.map_err(|error| error.to_string())?;
    let debug_info = info
        .as_ref()
        .inspect(|info| assembly::attach_locations(&mut module, info));
    let plain = || {
        load(
            context,
            assembly::write(
                &module,
                &assembly::Options {
                    debug_info,
                    ..assembly::Options::default()
                },
            )?,
        )
    };
    match output {
        Output::Text => Ok(print(&plain()?)),
        Output::Bitcode => Ok(plain()?.write_bitcode_to_memory().as_slice().to_vec()),
        Output::HostObject(isa) => {
            host::compile(context, &module, debug_info, isa, FileType::Object)
        }
        Output::HostAssembly(isa) => {
            host::compile(context, &module, debug_info, isa, FileType::Assembly)
        }
        Output::Gpu(job) => gpu::compile(context, module, debug_info, job),
    }
}

fn print(module: &Module) -> Vec<u8> {
    module.print_to_string().to_bytes().to_vec()
}

/// Parses and verifies LLVM assembly.
fn load(context: &Context, assembly: String) -> Result<Module<'_>, String> {
    load_bytes(context, "kiln", assembly.into())
}

fn load_bytes<'c>(
    context: &'c Context,
    name: &str,
    mut bytes: Vec<u8>,
) -> Result<Module<'c>, String> {
    // LLVM's lexer stops at a NUL just past the end of the buffer.
    let length = bytes.len();
    bytes.push(0);
    let buffer = MemoryBuffer::create_from_memory_range(&bytes[..length], name);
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
