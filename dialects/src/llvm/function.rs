//! Functions.

use kiln_ir::builtin::{ModuleOp, SYMBOL_NAME};
use kiln_ir::def::{DenseI32, EnumAttr, OrDefault, SymbolName};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, AttrData, Block, Builder, Module, Name, Op, OpState, Type, TypeData};

use super::params::{
    ARG_ATTRS, RES_ATTRS, keep_attrs, parse_param, parse_result, print_param_attrs, print_result,
    verify_param_lists,
};
use super::{DIALECT, OpIndex, verify_type};
use crate::checks::{require, require_types};
use kiln_abi::signature::{self, KernelSignature};

kiln_ir::enum_attr! {
    #[derive(Default)]
    pub enum Linkage("#llvm.linkage<") {
        #[default]
        External = "external",
        Internal = "internal",
        Private = "private",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
    }

    /// Numbered as in LLVM.
    #[derive(Default)]
    pub enum CallConv("#llvm.cconv<") {
        #[default]
        C = "ccc",
        Fast(8) = "fastcc",
        PtxKernel(71) = "ptx_kernelcc",
        SpirFunc(75) = "spir_funccc",
        SpirKernel(76) = "spir_kernelcc",
        AmdGpuKernel(91) = "amdgpu_kernelcc",
    }

    /// Whether the address of a function or global matters, or only its contents.
    #[derive(Default)]
    pub enum UnnamedAddr("") {
        #[default]
        None = "none",
        Local = "local_unnamed_addr",
        Global = "unnamed_addr",
    }
}

kiln_ir::ops! {
    /// A function, or with no body a declaration. Its parameters and its result may have
    /// [`ParamAttrs`](super::ParamAttrs).
    Func = "llvm.func" {
        attributes: {
            sym_name: SymbolName,
            function_type: Type,
            linkage: OrDefault<Linkage>,
            cconv as "CConv": OrDefault<CallConv>,
        },
        extras: {
            arg_attrs: Option<Attr>,
            res_attrs: Option<Attr>,
            kernel_args as "kiln.kernel_args": Option<Attr>,
            reqd_work_group_size: Option<DenseI32>,
            intel_reqd_sub_group_size: Option<Attr>,
            memory_effects: Option<Attr>,
            unnamed_addr: OrDefault<UnnamedAddr>,
            always_inline: bool,
            convergent: bool,
            dso_local: bool,
            no_inline: bool,
            no_unwind: bool,
            will_return: bool,
        },
        regions: [body],
        traits: [IsolatedFromAbove],
        custom: (print_func, parse_func),
        verify: verify_func,
    }
}

/// The most that a function does to any memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryAccess {
    None,
    Read,
    ReadWrite,
}

/// The kinds of memory that `#llvm.memory_effects` tells apart.
const MEMORY_KINDS: [&str; 6] = [
    "other",
    "argMem",
    "inaccessibleMem",
    "errnoMem",
    "targetMem0",
    "targetMem1",
];

const FUNCTION_TYPE: Name = Name("function_type");
pub(super) const LINKAGE: Name = Name("linkage");
pub(super) const CALL_CONV: Name = Name("CConv");
pub(super) const UNNAMED_ADDR: Name = Name("unnamed_addr");
/// Only generic text has it, and there it is always the default.
pub(super) const VISIBILITY: Name = Name("visibility_");

/// `!llvm.func<result (params)>`
pub fn function_type(
    module: &mut Module,
    params: &[Type],
    result: Option<Type>,
    variadic: bool,
) -> Type {
    module.intern_type(TypeData::LlvmFunction {
        result: result.unwrap_or(Type::VOID),
        params: params.to_vec(),
        variadic,
    })
}

/// Every function of the module, declarations too.
pub fn functions(module: &Module) -> impl Iterator<Item = Func> {
    module.ops(module.body()).filter_map(|op| module.cast(op))
}

impl Func {
    /// An external function with no body yet.
    pub fn declare(
        builder: &mut Builder,
        name: &str,
        params: &[Type],
        result: Option<Type>,
        cconv: CallConv,
    ) -> Func {
        let (name, ty) = (
            builder.symbol(name),
            function_type(builder, params, result, false),
        );
        Func::build(builder, name, ty, Linkage::External, cconv)
    }

    /// Gives a declaration its first block, with an argument for each parameter.
    pub fn add_entry_block(self, module: &mut Module) -> Block {
        let params = self.param_types(module).to_vec();
        module.append_block(self.body(module), &params)
    }

    /// `None` for a declaration.
    pub fn entry_block(self, module: &Module) -> Option<Block> {
        module.entry_block(self.body(module))
    }

    pub fn name(self, module: &Module) -> &str {
        module.str(self.sym_name(module))
    }

    fn type_parts(self, module: &Module) -> Option<(&[Type], Option<Type>, bool)> {
        match module.type_data(self.function_type(module))? {
            TypeData::LlvmFunction {
                result,
                params,
                variadic,
            } => Some((
                params,
                Some(*result).filter(|&ty| ty != Type::VOID),
                *variadic,
            )),
            _ => None,
        }
    }

    pub fn param_types(self, module: &Module) -> &[Type] {
        self.type_parts(module).unwrap_or_default().0
    }

    /// `None` for `void`.
    pub fn result_type(self, module: &Module) -> Option<Type> {
        self.type_parts(module).unwrap_or_default().1
    }

    pub fn is_variadic(self, module: &Module) -> bool {
        self.type_parts(module).unwrap_or_default().2
    }

    pub fn is_kernel(self, module: &Module) -> bool {
        matches!(
            self.cconv(module),
            CallConv::SpirKernel | CallConv::PtxKernel | CallConv::AmdGpuKernel
        )
    }

    /// The argument metadata, which [`KernelSignature::attach`] puts on a kernel.
    pub fn signature(self, module: &Module) -> Option<KernelSignature> {
        KernelSignature::of(module, self.0)
    }

    pub fn memory_access(self, module: &Module) -> MemoryAccess {
        let all_among = |allowed: &[&str]| {
            MEMORY_KINDS.iter().all(|kind| {
                let access = self
                    .memory_effects(module)
                    .and_then(|effects| module.attr_entry(effects, kind));
                matches!(access, Some(Attr::Keyword(word)) if allowed.contains(&module.str(word)))
            })
        };
        if all_among(&["none"]) {
            MemoryAccess::None
        } else if all_among(&["none", "read"]) {
            MemoryAccess::Read
        } else {
            MemoryAccess::ReadWrite
        }
    }

    pub fn set_memory_access(self, module: &mut Module, access: MemoryAccess) {
        let word = match access {
            MemoryAccess::None => module.symbol("none"),
            MemoryAccess::Read => module.symbol("read"),
            MemoryAccess::ReadWrite => return self.set_memory_effects(module, None),
        };
        let effects = module.intern_attr(AttrData::Dialect {
            name: Name("llvm.memory_effects"),
            params: MEMORY_KINDS
                .map(|kind| (Some(Name(kind)), Attr::Keyword(word)))
                .into(),
        });
        self.set_memory_effects(module, Some(effects));
    }
}

/// A space and the keyword of `case`, unless it is the default.
pub(super) fn print_keyword<E: EnumAttr + Default + PartialEq>(p: &mut Printer, case: E) {
    if case != E::default() {
        p.write(" ");
        p.enum_case(E::DEF, case.number());
    }
}

/// Sets the attribute `name` if the keyword of an `E` is next.
pub(super) fn parse_keyword<E: EnumAttr>(p: &mut Parser, state: &mut OpState, name: Name) {
    let case = E::DEF.cases.iter().find(|case| p.eat(case.0));
    state
        .attrs
        .extend(case.map(|case| (name, Attr::Enum(E::DEF, case.1))));
}

/// `internal spir_funccc @name(%0: i32 {…}) -> f32 attributes {…} { … }`
fn print_func(p: &mut Printer, op: Op) {
    let (m, func) = (p.module, Func(op));
    print_keyword(p, func.linkage(m));
    print_keyword(p, func.unnamed_addr(m));
    print_keyword(p, func.cconv(m));
    p.write(" ");
    p.symbol(func.sym_name(m));
    p.write("(");
    let (entry, params) = (func.entry_block(m), func.param_types(m));
    p.list(params.iter().enumerate(), |p, (index, &ty)| {
        match entry.and_then(|block| m.args(block).get(index)) {
            Some(&arg) => p.argument(arg),
            None => p.ty(ty),
        }
        print_param_attrs(p, op, ARG_ATTRS, index);
    });
    if func.is_variadic(m) {
        p.write(if params.is_empty() { "..." } else { ", ..." });
    }
    p.write(")");
    if func.result_type(m).is_some() {
        p.write(" -> ");
        print_result(p, op, func.result_type(m));
    }
    p.attr_dict(
        op,
        &[
            SYMBOL_NAME,
            FUNCTION_TYPE,
            LINKAGE,
            CALL_CONV,
            UNNAMED_ADDR,
            VISIBILITY,
            ARG_ATTRS,
            RES_ATTRS,
        ],
        true,
    );
    if entry.is_some() {
        p.write(" ");
        p.region(func.body(m), false);
    }
}

fn parse_func(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    parse_keyword::<Linkage>(p, state, LINKAGE);
    parse_keyword::<UnnamedAddr>(p, state, UNNAMED_ADDR);
    parse_keyword::<CallConv>(p, state, CALL_CONV);
    state.attrs.push((SYMBOL_NAME, Attr::String(p.symbol()?)));
    let (mut names, mut params, mut variadic) = (Vec::new(), Vec::new(), false);
    p.delimited("(", ")", |p| {
        if variadic {
            return p.error("nothing may follow '...'");
        }
        variadic = p.eat("...");
        if !variadic {
            if p.at("%") {
                names.push(p.argument_name()?);
                p.expect(":")?;
            }
            params.push(parse_param(p)?);
        }
        Ok(())
    })?;
    let params = keep_attrs(p, state, ARG_ATTRS, params);
    let result = if p.eat("->") {
        parse_result(p, state)?
    } else {
        None
    };
    let ty = function_type(&mut p.module, &params, result, variadic);
    state.attrs.push((FUNCTION_TYPE, Attr::Type(ty)));
    p.attr_dict(state, true)?;
    if p.at("{") {
        let args: Vec<_> = names.into_iter().zip(params).collect();
        state.regions.push(p.region(&args)?);
    }
    Ok(())
}

fn verify_func(op: Func, m: &Module) -> Result<(), String> {
    let (params, result, _) = op.type_parts(m).ok_or("needs an llvm function type")?;
    require(
        m.parent_op(op.0)
            .is_some_and(|parent| m.is::<ModuleOp>(parent)),
        "must be directly in a module",
    )?;
    params
        .iter()
        .chain(&result)
        .try_for_each(|&ty| verify_type(m, ty))?;
    verify_param_lists(m, op.0, params.len(), result.iter().len())?;
    require(
        !op.is_kernel(m) || result.is_none(),
        "is a kernel, so it may have no result",
    )?;
    if op.kernel_args(m).is_some() {
        require(op.is_kernel(m), signature::ONLY_FOR_KERNELS)?;
        signature::verify(m, op.0, params.len())?;
    }
    let Some(entry) = op.entry_block(m) else {
        return require(
            op.linkage(m) == Linkage::External,
            "has no body, so it must be external",
        );
    };
    require_types(m, m.args(entry), params, "its arguments")?;
    m.inner_blocks(op.0)
        .flat_map(|block| m.args(block))
        .try_for_each(|&arg| verify_type(m, m.ty(arg)))
}
