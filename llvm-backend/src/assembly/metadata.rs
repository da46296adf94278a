//! Metadata: what clang says about OpenCL kernels.

use kiln_abi::signature::KernelArg;
use kiln_dialects::llvm::{self, Func, KERNEL_ARG_INFO};
use kiln_ir::{Attr, Module};

use super::loops::LoopNodes;
use super::spelling::{commas, quoted};

/// The version of OpenCL and of SPIR that the IR claims.
const VERSION: &str = "i32 1, i32 2";

/// The nodes that stand at the end of the module.
#[derive(Default)]
pub struct Metadata {
    pub(super) text: String,
    pub(super) loops: LoopNodes,
    pub(super) count: usize,
    has_kernels: bool,
}

impl Metadata {
    /// The attachments of a function, each with a space before it.
    pub fn of_function(&mut self, module: &Module, func: Func) -> String {
        let mut text = String::new();
        if let Some(signature) = func.signature(module) {
            self.has_kernels = true;
            let spaces = signature
                .args
                .iter()
                .map(|arg| format!("i32 {}", arg.address_space as u32));
            put!(text, " !kernel_arg_addr_space !{{{}}}", commas(spaces));
            let mut strings = |name, field: fn(&KernelArg) -> &str| {
                let items = signature
                    .args
                    .iter()
                    .map(|arg| format!("!{}", quoted(field(arg).as_bytes())));
                put!(text, " !kernel_arg_{name} !{{{}}}", commas(items));
            };
            strings("access_qual", |arg| &arg.access_qualifier);
            strings("type", |arg| &arg.type_name);
            strings("base_type", |arg| &arg.base_type_name);
            strings("type_qual", |arg| &arg.type_qualifiers);
            if module.attr(module.root(), KERNEL_ARG_INFO).is_some() {
                strings("name", |arg| &arg.name);
            }
        }
        if let Some(sizes) = func.reqd_work_group_size(module) {
            put!(
                text,
                " !reqd_work_group_size !{{{}}}",
                commas(sizes.iter().map(|size| format!("i32 {size}")))
            );
        }
        if let Some(size) = func
            .intel_reqd_sub_group_size(module)
            .and_then(Attr::as_int)
        {
            put!(text, " !intel_reqd_sub_group_size !{{i32 {size}}}");
        }
        text
    }

    /// Call this after the last function.
    pub fn add_versions(&mut self, module: &Module) {
        if !self.has_kernels {
            return;
        }
        let node = self.next_node();
        put!(
            self.text,
            "!{node} = !{{{VERSION}}}\n!opencl.ocl.version = !{{!{node}}}\n"
        );
        if llvm::triple(module).is_some_and(|triple| triple.starts_with("spir")) {
            put!(self.text, "!opencl.spir.version = !{{!{node}}}\n");
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub(super) fn add(&mut self, contents: impl std::fmt::Display) -> usize {
        let node = self.next_node();
        put!(self.text, "!{node} = {contents}\n");
        node
    }

    /// LLVM strips every location from a module that lacks a unit or a version.
    pub(super) fn add_compile_unit(&mut self, contents: impl std::fmt::Display) -> usize {
        let unit = self.add(contents);
        let version = self.add("!{i32 2, !\"Debug Info Version\", i32 3}");
        put!(
            self.text,
            "!llvm.dbg.cu = !{{!{unit}}}\n!llvm.module.flags = !{{!{version}}}\n"
        );
        unit
    }

    pub(super) fn next_node(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }
}
