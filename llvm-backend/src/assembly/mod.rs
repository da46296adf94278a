//! Writes a verified module of the llvm dialect in LLVM's assembly language.

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = ::std::fmt::Write::write_fmt(&mut $out, format_args!($($format)*));
    }};
}

mod body;
mod call;
mod constant;
mod debug;
mod instruction;
mod loops;
mod metadata;
pub mod spelling;
mod types;

use std::cell::RefCell;

use kiln_abi::debug::DebugInfo;
use kiln_dialects::llvm::{
    self, FastMath, Func, Global, Instruction, Linkage, MemoryAccess, ParamAttrs,
};
use kiln_ir::{Attr, Module, Op, Type};

use self::debug::DebugNodes;
pub use self::debug::attach_locations;
use self::metadata::Metadata;
use self::spelling::{align, call_conv, commas, global_name, quoted, unnamed_addr, when};
use self::types::Types;

#[derive(Default)]
pub struct Options<'a> {
    /// A triple and a data layout to use in place of the module's.
    pub target: Option<(&'a str, &'a str)>,
    /// Added to those of every function that has a body.
    pub function_attributes: &'a str,
    pub ignored_fast_math: FastMath,
    /// For a GPU, how it writes an image or a sampler. Address spaces and events are then its own too.
    pub gpu_image_type: Option<&'a str>,
    /// On a GPU, whether pointers to `constant` memory become ones to `global` memory.
    pub constant_is_global: bool,
    /// The module's ops have been through [`attach_locations`].
    pub debug_info: Option<&'a DebugInfo>,
}

pub fn write(module: &Module, options: &Options) -> Result<String, String> {
    let mut metadata = Metadata::default();
    let is_ptx = options
        .target
        .is_some_and(|(triple, _)| triple.starts_with("nvptx"));
    let debug =
        (options.debug_info).map(|info| DebugNodes::new(info, is_ptx, &mut metadata).into());
    let writer = Writer {
        m: module,
        options,
        types: Types::new(module, options.gpu_image_type, options.constant_is_global),
        metadata: metadata.into(),
        debug,
    };
    let mut items = String::new();
    for op in module.ops(module.body()) {
        match Instruction::of(module, op) {
            Instruction::Global(global) => items += &writer.global(global)?,
            Instruction::Func(func) => writer.function(&mut items, func)?,
            _ => return Err(writer.misplaced(op)),
        }
    }
    writer.metadata.borrow_mut().add_versions(module);
    // A struct must be defined before the first instruction that needs its size.
    Ok([
        writer.header(),
        writer.types.definitions(),
        items,
        writer.metadata.into_inner().finish(),
    ]
    .concat())
}

struct Writer<'m> {
    m: &'m Module,
    options: &'m Options<'m>,
    types: Types<'m>,
    metadata: RefCell<Metadata>,
    debug: Option<RefCell<DebugNodes<'m>>>,
}

impl Writer<'_> {
    /// Empty if there is no debug information.
    fn describe(&self, write: impl FnOnce(&mut DebugNodes, &mut Metadata) -> String) -> String {
        let nodes = self.debug.as_ref().map(RefCell::borrow_mut);
        nodes.map_or_else(String::new, |mut nodes| {
            write(&mut nodes, &mut self.metadata.borrow_mut())
        })
    }

    fn misplaced(&self, op: Op) -> String {
        format!(
            "cannot translate '{}' to LLVM IR in this place",
            self.m.def(op).name
        )
    }

    fn header(&self) -> String {
        let (triple, layout) = self.options.target.unzip();
        let (triple, layout) = (
            triple.or(llvm::triple(self.m)),
            layout.or(llvm::data_layout(self.m)),
        );
        format!(
            "target datalayout = {}\ntarget triple = {}\n",
            quoted(layout.unwrap_or_default().as_bytes()),
            quoted(triple.unwrap_or_default().as_bytes()),
        )
    }

    fn global(&self, global: Global) -> Result<String, String> {
        let m = self.m;
        let value = self.initial_value(global)?;
        let is_implied = global.linkage(m) == Linkage::External && value.is_some();
        Ok(format!(
            "{} = {}{}{} addrspace({}) {} {} {}{}\n",
            global_name(global.name(m)),
            when(!is_implied, global.linkage(m).keyword()),
            when(global.dso_local(m), " dso_local"),
            unnamed_addr(global.unnamed_addr(m)),
            self.types.space(global.addr_space(m)),
            if global.constant(m) {
                "constant"
            } else {
                "global"
            },
            self.types.name(global.global_type(m)),
            value.unwrap_or_default(),
            align(global.alignment(m)),
        ))
    }

    fn function(&self, mut out: &mut String, func: Func) -> Result<(), String> {
        let m = self.m;
        let has_body = func.entry_block(m).is_some();
        let params = func.param_types(m).iter().enumerate().map(|(index, &ty)| {
            format!(
                "{}{}",
                self.types.name(ty),
                self.param_attrs(ParamAttrs::of(m, func.0, index))
            )
        });
        put!(
            out,
            "{} {}{} {}{} {} {}({}){}{}",
            if has_body { "define" } else { "declare" },
            func.linkage(m).keyword(),
            when(func.dso_local(m), " dso_local"),
            call_conv(func.cconv(m)),
            self.param_attrs(ParamAttrs::of_result(m, func.0)),
            self.types.name(func.result_type(m).unwrap_or(Type::VOID)),
            global_name(func.name(m)),
            commas(params.chain(func.is_variadic(m).then(|| "...".into()))),
            unnamed_addr(func.unnamed_addr(m)),
            function_attrs(m, func),
        );
        if has_body {
            let mut attachments = self.metadata.borrow_mut().of_function(m, func);
            attachments += &self
                .describe(|nodes, out| nodes.enter_function(func.name(m), m.span(func.0), out));
            put!(
                out,
                " {}{attachments} {{\n",
                self.options.function_attributes
            );
            body::write(self, func, out)?;
            out.push('}');
        }
        out.push('\n');
        Ok(())
    }

    /// Each with a space before it.
    fn param_attrs(&self, attrs: ParamAttrs) -> String {
        let mut text = String::new();
        for (name, value) in attrs.entries() {
            put!(text, " {}", name.0.trim_start_matches("llvm."));
            match value {
                Attr::Int(number, _) => put!(text, "({number})"),
                Attr::Type(ty) => put!(text, "({})", self.types.name(ty)),
                _ => {}
            }
        }
        text
    }
}

fn function_attrs(m: &Module, func: Func) -> String {
    [
        when(func.always_inline(m), " alwaysinline"),
        when(func.convergent(m), " convergent"),
        when(func.no_inline(m), " noinline"),
        when(func.no_unwind(m), " nounwind"),
        when(func.will_return(m), " willreturn"),
        when(func.memory_access(m) == MemoryAccess::None, " memory(none)"),
        when(func.memory_access(m) == MemoryAccess::Read, " memory(read)"),
    ]
    .concat()
}
