//! Calls of functions and of LLVM's intrinsics.

use kiln_ir::def::{Many, OrDefault, SEGMENT_SIZES, SymbolRef};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, Module, Name, Op, OpState, Symbol, SymbolTable, Type};

use super::function::{CALL_CONV, parse_keyword, print_keyword};
use super::params::{
    ARG_ATTRS, RES_ATTRS, keep_attrs, parse_param, parse_result, print_param_attrs, print_result,
    verify_param_lists,
};
use super::{CallConv, DIALECT, Data, FastMath, Func, OpIndex};
use crate::checks::{require, require_types};

kiln_ir::ops! {
    /// Calls a function by name. A call of a variadic function repeats that function's type.
    Call = "llvm.call" {
        operands: { args: Many<Data> },
        attributes: { callee: SymbolRef, cconv as "CConv": OrDefault<CallConv>, var_callee_type: Option<Type> },
        extras: {
            arg_attrs: Option<Attr>,
            res_attrs: Option<Attr>,
            fast_math as "fastmathFlags": OrDefault<FastMath>,
            convergent: bool,
        },
        results: Data,
        custom: (print_call, parse_call),
        verify_symbols: verify_call,
    }

    /// Calls an intrinsic such as `llvm.fma`. The name needs no suffix for the types.
    CallIntrinsic = "llvm.call_intrinsic" {
        operands: { args: Many<Data> },
        attributes: { intrin: Symbol },
        extras: { arg_attrs: Option<Attr>, res_attrs: Option<Attr>, fast_math as "fastmathFlags": OrDefault<FastMath> },
        results: Data,
        custom: (print_intrinsic, parse_intrinsic),
        verify: verify_intrinsic,
    }
}

const CALLEE: Name = Name("callee");
const INTRIN: Name = Name("intrin");
const VAR_CALLEE_TYPE: Name = Name("var_callee_type");

/// What the text of a call shows outside its dictionary, and what only generic text has.
const PLACED: &[Name] = &[
    CALLEE,
    INTRIN,
    CALL_CONV,
    VAR_CALLEE_TYPE,
    ARG_ATTRS,
    RES_ATTRS,
    SEGMENT_SIZES,
    Name("op_bundle_sizes"),
    Name("TailCallKind"),
];

impl CallIntrinsic {
    pub fn name(self, module: &Module) -> &str {
        module.str(self.intrin(module))
    }
}

/// `spir_funccc @name(%0) vararg(type) {…} : (i32) -> f32`
fn print_call(p: &mut Printer, op: Op) {
    print_keyword(p, Call(op).cconv(p.module));
    print_from_callee(p, op, Attr::SymbolRef(Call(op).callee(p.module)));
}

fn print_intrinsic(p: &mut Printer, op: Op) {
    print_from_callee(p, op, Attr::String(CallIntrinsic(op).intrin(p.module)));
}

fn print_from_callee(p: &mut Printer, op: Op, callee: Attr) {
    let m = p.module;
    p.write(" ");
    p.attr(callee);
    p.write("(");
    p.values(m.operands(op));
    p.write(")");
    if let Some(ty) = m.attr(op, VAR_CALLEE_TYPE) {
        p.write(" vararg(");
        p.attr(ty);
        p.write(")");
    }
    p.attr_dict(op, PLACED, false);
    p.write(" : (");
    p.list(m.operands(op).iter().enumerate(), |p, (index, &arg)| {
        p.ty(m.ty(arg));
        print_param_attrs(p, op, ARG_ATTRS, index);
    });
    p.write(") -> ");
    print_result(p, op, m.results(op).first().map(|&result| m.ty(result)));
}

fn parse_call(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    parse_keyword::<CallConv>(p, state, CALL_CONV);
    // A hint that changes no result.
    p.eat("tail");
    state.attrs.push((CALLEE, Attr::SymbolRef(p.symbol()?)));
    parse_after_callee(p, state)
}

fn parse_intrinsic(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    state.attrs.push((INTRIN, p.attr()?));
    parse_after_callee(p, state)
}

fn parse_after_callee(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    state.operands = p.delimited("(", ")", Parser::operand)?.into();
    if p.eat("vararg") {
        p.expect("(")?;
        state.attrs.push((VAR_CALLEE_TYPE, Attr::Type(p.ty()?)));
        p.expect(")")?;
    }
    p.attr_dict(state, false)?;
    p.expect(":")?;
    let start = p.mark();
    let params = p.delimited("(", ")", parse_param)?;
    if params.len() != state.operands.len() {
        return p.error_from(start, "expected a type for each argument");
    }
    for (index, ty) in keep_attrs(p, state, ARG_ATTRS, params)
        .into_iter()
        .enumerate()
    {
        p.check_type(start, state.operands[index], ty)?;
    }
    p.expect("->")?;
    let result = parse_result(p, state)?;
    state.result_types.extend(result);
    Ok(())
}

fn verify_call(op: Call, m: &Module, symbols: &SymbolTable) -> Result<(), String> {
    let callee = m
        .cast::<Func>(symbols[&op.callee(m)])
        .ok_or("must name an 'llvm.func'")?;
    let (args, params, variadic) = (op.args(m), callee.param_types(m), callee.is_variadic(m));
    let named = args
        .get(..params.len())
        .filter(|_| variadic)
        .unwrap_or(args);
    require_types(m, named, params, "the arguments")?;
    require_types(
        m,
        op.results(m),
        callee.result_type(m).as_slice(),
        "the result",
    )?;
    require(
        op.var_callee_type(m) == variadic.then(|| callee.function_type(m)),
        "must repeat the function's type exactly if that is variadic",
    )?;
    // LLVM takes a mismatch for code that is never reached, and silently deletes it.
    require(
        op.cconv(m) == callee.cconv(m),
        "must have the calling convention of the function",
    )?;
    verify_param_lists(m, op.0, args.len(), op.results(m).len())
}

fn verify_intrinsic(op: CallIntrinsic, m: &Module) -> Result<(), String> {
    require(
        op.name(m).starts_with("llvm."),
        "needs a name that starts with 'llvm.'",
    )?;
    require(op.results(m).len() <= 1, "may have only one result")?;
    verify_param_lists(m, op.0, op.args(m).len(), op.results(m).len())
}
