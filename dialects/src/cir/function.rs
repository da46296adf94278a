//! Functions, globals, and the ops that name them.

use kiln_ir::builtin::SYMBOL_NAME;
use kiln_ir::def::{DenseI32, Many, SymbolName, SymbolRef};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{
    Attr, AttrData, Block, Builder, Effect, Module, Name, Op, OpState, Symbol, SymbolTable, Type,
};

use super::{DIALECT, Data, OpIndex, Pointer, is_data, require, require_types};
use crate::builtin::{Builtin, Effects};
use crate::checks::verify_align;
use kiln_abi::signature::{self, KernelSignature};

const FUNCTION_TYPE: Name = Name("function_type");

kiln_ir::ops! {
    /// A function, or with no body a declaration. It is a kernel if it has argument metadata.
    /// A struct is passed as a private pointer to a copy that the function may change; that holds
    /// for kernels too, where each work-item has its own.
    Func = "cir.func" {
        attributes: { sym_name: SymbolName, function_type: Type },
        extras: {
            kernel_args as "kiln.kernel_args": Option<Attr>,
            reqd_work_group_size: Option<DenseI32>,
            intel_reqd_sub_group_size: Option<Attr>,
            no_inline: bool,
        },
        regions: [body],
        traits: [IsolatedFromAbove, SingleBlock],
        custom: (print_func, parse_func),
        verify: verify_func,
    }

    /// `size` bytes in the address space of `pointer_type`. They start as the string `bytes`
    /// followed by zeros, or as poison if there is none. Each `[offset, @global, addend]` of
    /// `relocations` puts an address there.
    Global = "cir.global" {
        attributes: { sym_name: SymbolName, pointer_type: Type, size: u64, align: u64, bytes: Option<Attr> },
        extras: { relocations: Option<Attr> },
        format: "$sym_name `:` $pointer_type `,` $size `align` $align ( `=` $bytes^ )? attr-dict",
        verify: verify_global,
        verify_symbols: verify_relocations,
    }

    /// The address of a `cir.global`.
    AddressOf = "cir.address_of" {
        attributes: { global: SymbolRef },
        result: Pointer,
        traits: [Pure],
        format: "$global attr-dict `:` type($result)",
        verify_symbols: verify_address,
    }

    /// Calls a `cir.func`.
    Call = "cir.call" {
        operands: { args: Many<Data> },
        attributes: { callee: SymbolRef },
        results: Data,
        format: "$callee `(` $args `)` attr-dict ( `:` type($results)^ )?",
        verify_symbols: verify_call,
    }

    /// Calls an entry of the table of built-ins. `unsigned` tells overloads apart whose types
    /// differ only in sign.
    CallBuiltin = "cir.builtin" {
        operands: { args: Many<Data> },
        attributes: { name: Symbol, unsigned: bool },
        results: Data,
        format: "$unsigned $name `(` $args `)` attr-dict ( `:` type($results)^ )?",
        verify: verify_builtin,
        effect: builtin_effect,
    }
}

impl Func {
    /// A function with no body yet.
    pub fn declare(builder: &mut Builder, name: &str, params: &[Type], results: &[Type]) -> Func {
        let (name, ty) = (builder.symbol(name), builder.function_type(params, results));
        Func::build(builder, name, ty)
    }

    /// Gives a declaration an empty body, with an argument for each parameter.
    pub fn add_block(self, module: &mut Module) -> Block {
        let params = self.param_types(module).to_vec();
        module.append_block(self.body(module), &params)
    }

    /// `None` for a declaration.
    pub fn block(self, module: &Module) -> Option<Block> {
        module.entry_block(self.body(module))
    }

    pub fn name(self, module: &Module) -> &str {
        module.str(self.sym_name(module))
    }

    fn types(self, module: &Module) -> Option<(&[Type], &[Type])> {
        module.params_and_results(self.function_type(module))
    }

    pub fn param_types(self, module: &Module) -> &[Type] {
        self.types(module).unwrap_or_default().0
    }

    pub fn result_types(self, module: &Module) -> &[Type] {
        self.types(module).unwrap_or_default().1
    }

    pub fn is_kernel(self, module: &Module) -> bool {
        self.kernel_args(module).is_some()
    }

    /// `None` unless this is a kernel.
    pub fn signature(self, module: &Module) -> Option<KernelSignature> {
        KernelSignature::of(module, self.0)
    }

    /// Makes this function a kernel.
    pub fn set_signature(self, module: &mut Module, signature: &KernelSignature) {
        signature.attach(module, self.0);
    }
}

/// Every function of the module, declarations too.
pub fn functions(module: &Module) -> Vec<Func> {
    module
        .ops(module.body())
        .filter_map(|op| module.cast(op))
        .collect()
}

/// An address among the first contents of a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub global: Symbol,
    pub addend: i64,
}

impl Global {
    /// `None` if they are ill-formed, which they are not in a verified module.
    pub fn relocation_list(self, module: &Module) -> Option<Vec<Relocation>> {
        let entries = self
            .relocations(module)
            .map_or(Some(&[][..]), |list| module.attr_array(list))?;
        let read = |&entry: &Attr| match *module.attr_array(entry)? {
            [
                Attr::Int(offset, _),
                Attr::SymbolRef(global),
                Attr::Int(addend, _),
            ] => Some(Relocation {
                offset: offset as u64,
                global,
                addend,
            }),
            _ => None,
        };
        entries.iter().map(read).collect()
    }

    pub fn set_relocation_list(self, module: &mut Module, relocations: &[Relocation]) {
        let write = |relocation: &Relocation| {
            module.intern_attr(AttrData::Array(vec![
                Attr::int(relocation.offset as i64, Type::I64),
                Attr::SymbolRef(relocation.global),
                Attr::int(relocation.addend, Type::I64),
            ]))
        };
        let entries: Vec<Attr> = relocations.iter().map(write).collect();
        let list = (!entries.is_empty()).then(|| module.intern_attr(AttrData::Array(entries)));
        self.set_relocations(module, list);
    }
}

impl CallBuiltin {
    /// The row of the table; `None` only if the op is not verified.
    pub fn builtin(self, module: &Module) -> Option<Builtin> {
        Builtin::from_name(module.str(self.name(module)))
    }
}

fn builtin_effect(op: CallBuiltin, m: &Module) -> Effect {
    match op
        .builtin(m)
        .filter(|builtin| !builtin.is_convergent())
        .map(Builtin::effects)
    {
        Some(Effects::None) => Effect::Pure,
        Some(Effects::Reads) => Effect::Reads,
        _ => Effect::Writes,
    }
}

fn verify_builtin(op: CallBuiltin, m: &Module) -> Result<(), String> {
    require(op.builtin(m).is_some(), "names no built-in function")?;
    require(op.results(m).len() <= 1, "may have only one result")
}

/// `@name(%0: i32) -> f32 { … }`, or `@name(i32) -> f32`.
fn print_func(p: &mut Printer, op: Op) {
    let (m, func) = (p.module, Func(op));
    p.write(" ");
    p.symbol(func.sym_name(m));
    p.write("(");
    match func.block(m) {
        Some(block) => p.list(m.args(block), |p, &arg| p.argument(arg)),
        None => p.types(func.param_types(m)),
    }
    p.write(")");
    if !func.result_types(m).is_empty() {
        p.write(" -> ");
        p.result_types(func.result_types(m));
    }
    p.attr_dict(op, &[SYMBOL_NAME, FUNCTION_TYPE], true);
    if func.block(m).is_some() {
        p.write(" ");
        p.region(func.body(m), false);
    }
}

fn parse_func(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    state.attrs.push((SYMBOL_NAME, Attr::String(p.symbol()?)));
    let args = p.delimited("(", ")", Parser::parameter)?;
    let results = if p.eat("->") {
        p.result_types()?
    } else {
        Vec::new()
    };
    let params: Vec<Type> = args.iter().map(|arg| arg.1).collect();
    state.attrs.push((
        FUNCTION_TYPE,
        Attr::Type(p.module.function_type(&params, &results)),
    ));
    p.attr_dict(state, true)?;
    if p.at("{") {
        state.regions.push(p.region(&args)?);
    }
    Ok(())
}

fn verify_func(op: Func, m: &Module) -> Result<(), String> {
    let (params, results) = op.types(m).ok_or("needs a function type")?;
    require(
        m.parent_block(op.0) == Some(m.body()),
        "must be directly in the module",
    )?;
    require(
        params.iter().chain(results).all(|&ty| is_data(ty)),
        "may take and give only data",
    )?;
    require(results.len() <= 1, "may have only one result")?;
    if op.is_kernel(m) {
        require(results.is_empty(), "is a kernel, so it may have no result")?;
        signature::verify(m, op.0, params.len())?;
    }
    op.block(m).map_or(Ok(()), |block| {
        require_types(m, m.args(block), params, "its arguments")
    })
}

fn verify_global(op: Global, m: &Module) -> Result<(), String> {
    let (ty, size) = (op.pointer_type(m), op.size(m));
    require(
        m.parent_block(op.0) == Some(m.body()),
        "must be directly in the module",
    )?;
    require(
        ty.address_space().is_some() && !ty.is_vector(),
        "needs a pointer type",
    )?;
    let fits = |bytes| {
        m.attr_bytes(bytes)
            .is_some_and(|bytes| bytes.len() as u64 <= size)
    };
    require(
        op.bytes(m).is_none_or(fits),
        "needs a string of at most 'size' bytes",
    )?;
    let room = size.checked_sub(super::address_bits(m).bytes());
    let inside = |list: Vec<Relocation>| list.iter().all(|entry| Some(entry.offset) <= room);
    require(
        op.relocation_list(m).is_some_and(inside),
        "needs relocations [offset, @global, addend] inside it",
    )?;
    verify_align(op.align(m))
}

fn global_named(m: &Module, symbols: &SymbolTable, name: Symbol) -> Result<Global, &'static str> {
    symbols
        .get(&name)
        .and_then(|&op| m.cast(op))
        .ok_or("must name a 'cir.global'")
}

fn verify_relocations(op: Global, m: &Module, symbols: &SymbolTable) -> Result<(), String> {
    for relocation in op.relocation_list(m).unwrap_or_default() {
        global_named(m, symbols, relocation.global)?;
    }
    Ok(())
}

fn verify_address(op: AddressOf, m: &Module, symbols: &SymbolTable) -> Result<(), String> {
    let global = global_named(m, symbols, op.global(m))?;
    require_types(m, &[op.result(m)], &[global.pointer_type(m)], "the address")
}

fn verify_call(op: Call, m: &Module, symbols: &SymbolTable) -> Result<(), String> {
    let callee = m
        .cast::<Func>(symbols[&op.callee(m)])
        .ok_or("must name a 'cir.func'")?;
    require_types(m, op.args(m), callee.param_types(m), "the arguments")?;
    require_types(m, op.results(m), callee.result_types(m), "the results")
}
