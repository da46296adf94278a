//! Code for a GPU. Its built-ins get their bodies in the llvm dialect, where every input arrives.

use kiln_abi::gpu::GpuArch;
use kiln_abi::host::HandleFact;
use kiln_abi::target::{AddressBits, Target};
use kiln_builtins::Gpu;
use kiln_dialects::builtin::{Base, Builtin, CType, Overload};
use kiln_dialects::llvm::{self, Build, CallConv, CastKind, Func};
use kiln_ir::{Builder, InsertPoint, Module, Op, Report, Span, Type, TypeKind, Verified};
use kiln_llvm_client::{GpuJob, Output};

use super::Program;
use crate::stages::{self, Stage};
use crate::trace::Trace;

impl Program {
    /// PTX for `libcuda`. No kernel may take an image or a sampler: see [`Program::with_handles`].
    pub fn for_cuda(&self, arch: GpuArch) -> Result<Vec<u8>, Report> {
        let job = GpuJob {
            is_for_cuda: true,
            ..self.options.for_gpu(arch)
        };
        self.cached(("cuda", arch), || self.for_gpu(job))
    }

    /// One kernel by itself, with code in the place of a GPU's textures for these images and samplers.
    pub fn with_handles(&self, name: &str, handles: &[HandleFact]) -> Result<Program, Report> {
        let (mut module, kernel) = stages::isolate(self.cir("an image")?, name)?;
        let inline = |module: &mut Module| {
            kiln_optimizer::inline_all(module, kernel, kiln_optimizer::simplify)?;
            // A handle that stays in a variable has no known format.
            kiln_optimizer::simplify(module, kernel);
            Ok(())
        };
        kiln_builtins::link_plain_images(&mut module, kernel, handles, inline)?;
        let kernels = Vec::from_iter(kernel.signature(&module));
        let mut part = self.part(module, kernels);
        part.stage = Stage::Cir;
        Ok(part)
    }

    pub(super) fn for_gpu(&self, job: GpuJob) -> Result<Vec<u8>, Report> {
        let arch = job.arch;
        if self.address_bits != AddressBits::Bits64 {
            let message = format!("code for {arch} needs 64-bit addresses");
            return Err(Report::message(message));
        }
        stages::start_llvm();
        let mut module = self.module.clone();
        if self.stage < Stage::Llvm {
            module = self.with_index(module, |module| {
                kiln_optimizer::settle_fast_math_for_gpu(module);
                if arch.is_nvidia() {
                    kiln_gpu_passes::unroll_plainly(module);
                }
            })?;
            module = self.lower(&module)?.into_module();
        }
        call_builtins_for_math(&mut module);
        let declared = llvm::functions(&module).filter(|f| f.entry_block(&module).is_none());
        let symbols = declared.map(|function| function.name(&module));
        let is_relaxed = self.options.approximates_functions();
        if let Some(mut library) = kiln_builtins::gpu_library(symbols, Gpu { arch, is_relaxed })? {
            stages::to_index(&mut library, &self.options)?;
            let trace = Trace::start(&self.options.settings);
            let target = Target::Spir(self.address_bits);
            link(&mut module, &kiln_lowering::to_llvm(&library, target)?)?;
            trace.finish("link", &module)?;
        }
        let module = Verified::trusted(module);
        self.translate(&module, Output::Gpu(job))
    }
}

/// LLVM has no `llvm.sin` or `frem` for a GPU that is within OpenCL's bounds.
fn call_builtins_for_math(module: &mut Module) {
    for op in module.nested_ops(module.root()) {
        let Some(symbol) = math_symbol(module, op) else {
            continue;
        };
        let (args, ty) = (module.operands(op).to_vec(), module.ty(module.result(op)));
        let known = module.lookup(&symbol).and_then(|op| module.cast(op));
        let callee = known.unwrap_or_else(|| {
            let (params, end) = (module.types_of(&args), InsertPoint::End(module.body()));
            let b = &mut Builder::new(module, end, Span::UNKNOWN);
            Func::declare(b, &symbol, &params, Some(ty), CallConv::SpirFunc)
        });
        let result = Builder::before(module, op).call(callee, &args);
        module.replace_op(op, result.as_slice());
    }
}

fn math_symbol(module: &Module, op: Op) -> Option<String> {
    let name = match module.cast::<llvm::CallIntrinsic>(op) {
        Some(call) => module.str(call.intrin(module)).split('.').nth(1)?,
        None => module.is::<llvm::FRem>(op).then_some("fmod")?,
    };
    let ty = module.ty(*module.results(op).first()?);
    let base = match ty.kind() {
        TypeKind::Float(16) => Base::Half,
        TypeKind::Float(32) => Base::Float,
        TypeKind::Float(64) => Base::Double,
        _ => return None,
    };
    let param = CType::vector(base, ty.lanes().try_into().ok()?);
    let params = (module.operands(op).iter()).map(|&arg| (module.ty(arg) == ty).then_some(param));
    let params: Vec<_> = params.collect::<Option<_>>()?;
    let overload = Overload::with_params(name, &params, AddressBits::Bits64)?;
    // LLVM rounds a root correctly, which the built-in need not.
    (overload.builtin() != Builtin::Sqrt).then(|| overload.mangle(AddressBits::Bits64))
}

fn link(module: &mut Module, library: &Module) -> Result<(), Report> {
    for op in library.ops(library.body()) {
        let theirs = library.cast::<Func>(op);
        let ours = theirs.and_then(|theirs| module.lookup(theirs.name(library)));
        let end = InsertPoint::End(module.body());
        let b = &mut Builder::new(module, end, Span::UNKNOWN);
        let copy = Func(b.import_op(library, op));
        let Some(ours) = ours else {
            continue;
        };
        let Some(ours) = b.cast(ours).filter(|&ours| fits(b, ours, copy)) else {
            let message = format!("`{}` is declared with the wrong types", copy.name(b));
            return Err(Report::message(message));
        };
        match copy.entry_block(b) {
            Some(_) => forward(b, ours, copy),
            None => b.erase(copy.0),
        }
    }
    Ok(())
}

/// clang returns a `bool` as one bit, and Kiln as a byte.
fn fits(module: &Module, ours: Func, theirs: Func) -> bool {
    let results = (ours.result_type(module), theirs.result_type(module));
    ours.param_types(module) == theirs.param_types(module)
        && (results.0 == results.1 || results == (Some(Type::I1), Some(Type::I8)))
}

/// Gives `declaration` a body that calls `definition`, which has its name.
fn forward(b: &mut Builder, declaration: Func, definition: Func) {
    let name = format!("{}.call", definition.name(b));
    let name = b.symbol(&name);
    definition.set_sym_name(b, name);
    for function in [declaration, definition] {
        function.set_no_inline(b, false);
        function.set_always_inline(b, true);
    }
    let block = declaration.add_entry_block(b);
    b.point = InsertPoint::End(block);
    let args = b.args(block).to_vec();
    let result = b.call(definition, &args).zip(declaration.result_type(b));
    let result = result.map(|(value, ty)| b.convert(CastKind::Trunc, value, ty));
    llvm::Return::build(b, result);
}
