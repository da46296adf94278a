//! Code for a GPU. Its built-ins get their bodies in the llvm dialect, where every input arrives.

use kiln_builtins::Gpu;
use kiln_dialects::gpu::GpuArch;
use kiln_dialects::llvm::{self, Func};
use kiln_dialects::target::{AddressBits, Target};
use kiln_ir::{Builder, InsertPoint, Module, Report, Span};
use kiln_llvm_client::Output;

use super::Program;
use crate::stages::{self, Stage};

impl Program {
    pub(super) fn for_gpu(&self, arch: GpuArch) -> Result<Vec<u8>, Report> {
        if self.address_bits != AddressBits::Bits64 {
            let message = format!("code for {arch} needs 64-bit addresses");
            return Err(Report::message(message));
        }
        stages::start_llvm();
        let mut module = self.module.clone();
        if self.stage < Stage::Llvm {
            module = self.lower(module)?;
        }
        let declared = llvm::functions(&module).filter(|f| f.entry_block(&module).is_none());
        let symbols = declared.map(|function| function.name(&module));
        let is_relaxed = self.options.approximates_functions();
        if let Some(mut library) = kiln_builtins::gpu_library(symbols, Gpu { arch, is_relaxed })? {
            stages::to_index(&mut library, &self.options)?;
            let target = Target::Spir(self.address_bits);
            link(&mut module, &kiln_lowering::to_llvm(&library, target)?)?;
            stages::finish("link", &module)?;
        }
        kiln_llvm_client::translate(&module, Output::Gpu(self.options.for_gpu(arch)))
    }
}

fn link(module: &mut Module, library: &Module) -> Result<(), Report> {
    for op in library.ops(library.body()) {
        let theirs = library.cast::<Func>(op);
        let ours = theirs.and_then(|theirs| module.lookup(theirs.name(library)));
        let end = InsertPoint::End(module.body());
        let copy = Func(Builder::new(module, end, Span::UNKNOWN).import_op(library, op));
        let Some(ours) = ours else {
            continue;
        };
        let is_same = |ours: &Func| ours.function_type(module) == copy.function_type(module);
        let Some(ours) = module.cast(ours).filter(is_same) else {
            let message = format!("`{}` is declared with the wrong types", copy.name(module));
            return Err(Report::message(message));
        };
        if copy.entry_block(module).is_some() {
            copy.set_always_inline(module, true);
            module.erase(ours.0);
        } else {
            module.erase(copy.0);
        }
    }
    Ok(())
}
