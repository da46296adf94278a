//! The func dialect, with MLIR's text, so that inputs written for MLIR's tools can be read.

use kiln_ir::builtin::SYMBOL_NAME;
use kiln_ir::def::{Any, Many, SymbolName, SymbolRef};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, AttrData, Block, Module, Name, Op, OpState, Symbol, SymbolTable, Type};

use crate::checks::{require, require_types};
use kiln_abi::signature::{KERNEL_ARGS, ONLY_FOR_KERNELS};

const FUNCTION_TYPE: Name = Name("function_type");
const VISIBILITY: Name = Name("sym_visibility");
const CALLEE: Name = Name("callee");
const ARG_ATTRS: Name = Name("arg_attrs");
const RESULT_ATTRS: Name = Name("res_attrs");
const VISIBILITIES: [&str; 3] = ["public", "private", "nested"];

kiln_ir::dialect! {
    /// Plain functions, for IR written by hand. `kiln opt` reads them; no kernel is made of them.
    "func" { ops: [Func, Call, Return] }
}

kiln_ir::ops! {
    /// A function, or with no body a declaration. `arg_attrs` and `res_attrs` have a dictionary
    /// for each parameter and result.
    Func = "func.func" {
        attributes: { sym_name: SymbolName, function_type: Type },
        extras: { sym_visibility: Option<Symbol>, arg_attrs: Option<Attr>, res_attrs: Option<Attr> },
        regions: [body],
        traits: [IsolatedFromAbove],
        custom: (print_func, parse_func),
        verify: verify_func,
    }

    /// Calls a `func.func`.
    Call = "func.call" {
        operands: { args: Many<Any> },
        attributes: { callee: SymbolRef },
        results: Any,
        custom: (print_call, parse_call),
        verify_symbols: verify_call,
    }

    /// Leaves a `func.func` with its results.
    Return = "func.return" {
        operands: { values: Many<Any> },
        traits: [Terminator],
        format: "attr-dict ( $values^ `:` type($values) )?",
        verify: verify_return,
    }
}

impl Func {
    /// `None` for a declaration.
    pub fn entry(self, module: &Module) -> Option<Block> {
        module.entry_block(self.body(module))
    }

    /// Those of the parameters and of the results; `None` only if the op is not verified.
    fn types(self, module: &Module) -> Option<(&[Type], &[Type])> {
        module.params_and_results(self.function_type(module))
    }
}

/// `private @name(%0: i32 {a}) -> (f32, f32) attributes {b} { … }`
fn print_func(p: &mut Printer, op: Op) {
    let (m, func) = (p.module, Func(op));
    let (params, results) = func.types(m).unwrap_or_default();
    if let Some(visibility) = func.sym_visibility(m) {
        p.display(format_args!(" {}", m.str(visibility)));
    }
    p.write(" ");
    p.symbol(func.sym_name(m));
    p.write("(");
    p.list(params.iter().enumerate(), |p, (index, &ty)| {
        match func.entry(m) {
            Some(entry) => p.argument(m.args(entry)[index]),
            None => p.ty(ty),
        }
        print_entry(p, func.arg_attrs(m), index);
    });
    p.write(")");
    let result_attrs = func.res_attrs(m).and_then(|list| m.attr_array(list));
    if result_attrs.is_some_and(|list| list.iter().any(|&entry| has_entries(m, entry))) {
        p.write(" -> (");
        p.list(results.iter().enumerate(), |p, (index, &ty)| {
            p.ty(ty);
            print_entry(p, func.res_attrs(m), index);
        });
        p.write(")");
    } else if !results.is_empty() {
        p.write(" -> ");
        p.result_types(results);
    }
    p.attr_dict(
        op,
        &[
            SYMBOL_NAME,
            FUNCTION_TYPE,
            VISIBILITY,
            ARG_ATTRS,
            RESULT_ATTRS,
        ],
        true,
    );
    if func.entry(m).is_some() {
        p.write(" ");
        p.region(func.body(m), false);
    }
}

fn has_entries(m: &Module, dictionary: Attr) -> bool {
    matches!(m.attr_data(dictionary), Some(AttrData::Dictionary(entries)) if !entries.is_empty())
}

fn print_entry(p: &mut Printer, dictionaries: Option<Attr>, index: usize) {
    let m = p.module;
    let entry = dictionaries.and_then(|list| m.attr_array(list)?.get(index));
    if let Some(&entry) = entry.filter(|&&entry| has_entries(m, entry)) {
        p.write(" ");
        p.attr(entry);
    }
}

/// `(item {…}, item)`. The dictionaries become the attribute `name`, unless all are empty.
fn parse_annotated<'t, T>(
    p: &mut Parser<'t>,
    state: &mut OpState,
    name: Name,
    item: impl Fn(&mut Parser<'t>) -> ParseResult<T>,
) -> ParseResult<Vec<T>> {
    let empty = p.module.intern_attr(AttrData::Dictionary(Vec::new()));
    let entries = p.delimited("(", ")", |p| {
        Ok((item(p)?, if p.at("{") { p.attr()? } else { empty }))
    })?;
    let (items, dictionaries): (Vec<T>, Vec<Attr>) = entries.into_iter().unzip();
    if dictionaries.iter().any(|&entry| entry != empty) {
        state
            .attrs
            .push((name, p.module.intern_attr(AttrData::Array(dictionaries))));
    }
    Ok(items)
}

fn parse_func(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    if let Some(visibility) = VISIBILITIES.into_iter().find(|word| p.eat(word)) {
        state
            .attrs
            .push((VISIBILITY, Attr::String(p.module.symbol(visibility))));
    }
    state.attrs.push((SYMBOL_NAME, Attr::String(p.symbol()?)));
    let mut args = parse_annotated(p, state, ARG_ATTRS, Parser::parameter)?;
    let results = match p.eat("->") {
        true if p.at("(") => parse_annotated(p, state, RESULT_ATTRS, Parser::ty)?,
        true => vec![p.ty()?],
        false => Vec::new(),
    };
    let params: Vec<Type> = args.iter().map(|arg| arg.1).collect();
    let ty = p.module.function_type(&params, &results);
    state.attrs.push((FUNCTION_TYPE, Attr::Type(ty)));
    p.attr_dict(state, true)?;
    if p.at("{") {
        // Parameters with no names get them from the header of the entry block.
        args.retain(|arg| !arg.0.is_empty());
        state.regions.push(p.region(&args)?);
    }
    Ok(())
}

fn verify_func(op: Func, m: &Module) -> Result<(), String> {
    let (params, results) = op.types(m).ok_or("needs a function type")?;
    require(
        op.sym_visibility(m)
            .is_none_or(|word| VISIBILITIES.contains(&m.str(word))),
        "must be public, private or nested",
    )?;
    require(m.attr(op.0, KERNEL_ARGS).is_none(), ONLY_FOR_KERNELS)?;
    let is_dictionary = |&entry: &Attr| matches!(m.attr_data(entry), Some(AttrData::Dictionary(_)));
    for (list, types) in [(op.arg_attrs(m), params), (op.res_attrs(m), results)] {
        let fits = |list: &[Attr]| list.len() == types.len() && list.iter().all(is_dictionary);
        require(
            list.is_none_or(|list| m.attr_array(list).is_some_and(fits)),
            "needs one dictionary for each parameter in 'arg_attrs', and each result in 'res_attrs'",
        )?;
    }
    match op.entry(m) {
        Some(entry) => require_types(m, m.args(entry), params, "its arguments"),
        None => require(
            op.sym_visibility(m)
                .is_some_and(|word| m.str(word) != "public"),
            "has no body, so it cannot be public",
        ),
    }
}

/// `@name(%0) : (i32) -> f32`
fn print_call(p: &mut Printer, op: Op) {
    let m = p.module;
    p.write(" ");
    p.symbol(Call(op).callee(m));
    p.write("(");
    p.values(m.operands(op));
    p.write(")");
    p.attr_dict(op, &[CALLEE], false);
    p.write(" : ");
    p.signature_of(op);
}

fn parse_call(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    state.attrs.push((CALLEE, Attr::SymbolRef(p.symbol()?)));
    state.operands = p.delimited("(", ")", Parser::operand)?.into();
    p.attr_dict(state, false)?;
    p.expect(":")?;
    state.result_types = p.signature_of(&state.operands)?.into();
    Ok(())
}

fn verify_call(op: Call, m: &Module, symbols: &SymbolTable) -> Result<(), String> {
    let callee = symbols
        .get(&op.callee(m))
        .and_then(|&callee| m.cast::<Func>(callee));
    let (params, results) = callee
        .and_then(|callee| callee.types(m))
        .ok_or("must name a 'func.func'")?;
    require_types(m, op.args(m), params, "the arguments")?;
    require_types(m, op.results(m), results, "the results")
}

fn verify_return(op: Return, m: &Module) -> Result<(), String> {
    let func = m.parent_op(op.0).and_then(|parent| m.cast::<Func>(parent));
    let func = func.ok_or("must be directly in a 'func.func'")?;
    require_types(
        m,
        op.values(m),
        func.types(m).unwrap_or_default().1,
        "the results",
    )
}
