//! The stages of the pipeline, in order. Each is a plain function, so that it can be timed alone.
//!
//! A debug build verifies what each stage leaves. The options' [`Settings`](crate::Settings) may
//! ask for its text.

use std::ops::RangeInclusive;

use kiln_abi::debug::DebugInfo;
use kiln_abi::host::{EntryLayout, LaunchFacts};
use kiln_abi::target::{AddressBits, Target, VectorIsa};
use kiln_dialects::{cir, llvm};
use kiln_frontend::Compiled;
use kiln_ir::builtin::ModuleOp;
use kiln_ir::{Attr, Diagnostic, Module, Report, Verified};
use kiln_llvm_client::Output;

use crate::trace::Trace;
use crate::{Options, Schedule, SpirvVersion, late_builtins};

/// How far a module has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Cir,
    Index,
    Llvm,
}

impl Stage {
    pub fn of(module: &Module) -> Stage {
        let stage_of = |op| match module.def(op).dialect.name {
            "llvm" => Stage::Llvm,
            "index" => Stage::Index,
            _ => Stage::Cir,
        };
        let ops = module.nested_ops(module.root()).into_iter();
        ops.map(stage_of).max().unwrap_or(Stage::Cir)
    }

    /// As `--emit` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Stage::Cir => "cir",
            Stage::Index => "index",
            Stage::Llvm => "mlir",
        }
    }
}

/// OpenCL C to cir.
pub fn frontend(
    name: &str,
    text: &str,
    options: &Options,
    address_bits: AddressBits,
) -> Result<Compiled, Report> {
    options.require_known()?;
    let trace = Trace::start(&options.settings);
    let compiled = kiln_frontend::compile(name, text, &options.for_frontend(address_bits))?;
    trace
        .finish("frontend", &compiled.module)
        .map(|()| compiled)
}

/// Reads the text of any stage.
pub fn read_ir(name: &str, text: &str, address_bits: AddressBits) -> Result<Module, Report> {
    let mut module = kiln_dialects::parse(name, text)?;
    if let Some(inner) = module
        .ops(module.body())
        .find(|&op| module.is::<ModuleOp>(op))
    {
        let error = Diagnostic::error(module.span(inner), "cannot compile a module inside another");
        return Err(Report::new(&module.sources, [error]));
    }
    let declared = match llvm::triple(&module) {
        Some(_) => Some(llvm::address_bits(&module)),
        None => cir::declared_address_bits(&module),
    };
    match declared {
        Some(declared) if declared != address_bits => Err(Report::message(format!(
            "{name} was made for {}-bit addresses, so it cannot be compiled for {}-bit ones",
            declared.bits(),
            address_bits.bits()
        ))),
        Some(_) => Ok(module),
        None if Stage::of(&module) == Stage::Llvm => {
            llvm::set_target(&mut module, Target::Spir(address_bits));
            Ok(module)
        }
        None => {
            cir::set_address_bits(&mut module, address_bits);
            kiln_ir::verify(&module).map(|()| module)
        }
    }
}

/// The llvm dialect to cir.
pub fn raise(module: &Module, options: &Options) -> Result<Module, Report> {
    let trace = Trace::start(&options.settings);
    let raised = kiln_raising::raise(module)?;
    trace.finish("raise", &raised).map(|()| raised)
}

/// A copy of `program` with only one kernel, and what that reaches.
pub fn isolate(program: &Module, kernel: &str) -> Result<(Module, cir::Func), Report> {
    let function = program.lookup(kernel).and_then(|op| program.cast(op));
    let kernel = function
        .filter(|function: &cir::Func| function.is_kernel(program))
        .ok_or_else(|| Report::message(format!("there is no kernel called `{kernel}`")))?;
    Ok(kiln_optimizer::isolate(program, kernel))
}

/// Gives bodies to the built-ins that `target` has no instruction for.
pub fn link(module: &mut Module, target: Target, options: &Options) -> Result<(), Report> {
    let trace = Trace::start(&options.settings);
    kiln_builtins::link_bodies(module, target)?;
    trace.finish("link-builtins", module)
}

pub fn optimize(module: &mut Module, schedule: &Schedule, options: &Options) -> Result<(), Report> {
    schedule.apply(module, &options.settings)
}

/// Inlines all that is not `no_inline` into `kernel`, and splits its vectors.
pub fn prepare_for_host(
    module: &mut Module,
    kernel: cir::Func,
    isa: VectorIsa,
    options: &Options,
) -> Result<(), Report> {
    let trace = Trace::start(&options.settings);
    kiln_vectorizer::prepare_for_host(module, kernel, isa)?;
    trace.finish("prepare-for-host", module)
}

/// Gives a prepared kernel the code for the images and samplers of a launch, and prepares it again.
pub fn link_images(
    module: &mut Module,
    kernel: cir::Func,
    isa: VectorIsa,
    facts: &LaunchFacts,
    options: &Options,
) -> Result<(), Report> {
    if !kiln_builtins::uses_images(module, kernel) {
        return Ok(());
    }
    let trace = Trace::start(&options.settings);
    late_builtins::link_images(module, kernel, isa, &facts.handles)?;
    trace.finish("link-images", module)
}

/// Replaces `kernel` by a function that runs whole work-groups.
pub fn build_group_function(
    module: &mut Module,
    kernel: cir::Func,
    vectors: Option<VectorIsa>,
    facts: &LaunchFacts,
    options: &Options,
) -> Result<EntryLayout, Report> {
    let mut trace = Trace::start(&options.settings);
    kiln_vectorizer::assume_launch(module, kernel, vectors, facts);
    trace.after_pass("assume-launch", module);
    let after_step =
        &mut |step: kiln_vectorizer::Step, module: &Module| trace.after_pass(step.name(), module);
    let layout = kiln_vectorizer::build_group_function(module, kernel, after_step)?;
    trace.finish_passes("vectorizer", module).map(|()| layout)
}

/// Turns the built-ins that host code does not inline into calls.
pub fn link_out_of_line(
    module: &mut Module,
    isa: VectorIsa,
    options: &Options,
) -> Result<(), Report> {
    let trace = Trace::start(&options.settings);
    late_builtins::link_out_of_line(module, isa)?;
    trace.finish("link-out-of-line", module)
}

/// Moves the arithmetic on `index` to its own dialect, and applies that dialect's rewrites.
pub fn to_index(module: &mut Module, options: &Options) -> Result<(), Report> {
    let trace = Trace::start(&options.settings);
    kiln_lowering::to_index(module);
    // A cir op that folds as a result leaves a constant of its own dialect.
    if options.optimizes() && kiln_optimizer::simplify_index(module) {
        kiln_lowering::to_index(module);
    }
    trace.finish("index", module)
}

pub fn to_llvm(module: &Module, target: Target, options: &Options) -> Result<Verified, Report> {
    let trace = Trace::start(&options.settings);
    let mut lowered = kiln_lowering::to_llvm(module, target)?;
    if options.keeps_argument_names() {
        lowered.set_attr(lowered.root(), llvm::KERNEL_ARG_INFO, Attr::Unit);
    }
    if options.has_non_uniform_groups() {
        lowered.set_attr(lowered.root(), llvm::NON_UNIFORM_GROUPS, Attr::Unit);
    }
    trace.finish("llvm", &lowered)?;
    Ok(Verified::trusted(lowered))
}

/// The words of a SPIR-V module, of the lowest of `versions` that holds all hints which they allow.
pub fn spirv(
    module: &Verified,
    versions: RangeInclusive<SpirvVersion>,
    has_lines: bool,
) -> Result<Vec<u32>, Report> {
    let (lowest_version, highest_version) = versions.into_inner();
    let options = kiln_spirv_backend::Options {
        highest_version,
        lowest_version,
        has_lines,
    };
    kiln_spirv_backend::translate(module, &options)
}

/// Starts the LLVM helper, so that it is ready by the time that the earlier stages are done.
pub fn start_llvm() {
    kiln_llvm_client::prestart();
}

pub fn host_object(
    module: &Verified,
    info: Option<&DebugInfo>,
    isa: VectorIsa,
) -> Result<Vec<u8>, Report> {
    kiln_llvm_client::translate_with(module, info, Output::HostObject(isa))
}

pub fn host_assembly(module: &Verified, isa: VectorIsa) -> Result<Vec<u8>, Report> {
    kiln_llvm_client::translate(module, Output::HostAssembly(isa))
}
