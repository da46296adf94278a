//! What the fast-math options allow in code that has variants. It is done once, before the variants part ways,
//! so that they all give the same bits.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{Binary, BinaryKind, Build, CallBuiltin, Flags, Func, Loop, Negate};
use kiln_ir::{Attr, Builder, Module, Type, Value};

use crate::constructs::is_outside;

/// Takes the faster functions that are still within the specification's relaxed bounds.
pub fn approximate_builtins(m: &mut Module) {
    for op in m.nested_ops(m.root()) {
        let Some(call) = m.cast::<CallBuiltin>(op) else {
            continue;
        };
        let faster = match call.builtin(m) {
            Some(Builtin::Sin) => Builtin::NativeSin,
            Some(Builtin::Cos) => Builtin::NativeCos,
            Some(Builtin::Tan) => Builtin::NativeTan,
            Some(Builtin::Pow | Builtin::Powr) => Builtin::RelaxedPow,
            _ => continue,
        };
        if m.ty(m.result(op)).element() == Type::F32 {
            let name = m.symbol(faster.name());
            call.set_name(m, name);
        }
    }
}

/// Whether any op leaves its rounding, or the sign of a zero, to the compiler.
pub fn has_fast_math(m: &Module) -> bool {
    let ops = m.nested_ops(m.root()).into_iter();
    let mut binaries = ops.filter_map(|op| m.cast::<Binary>(op));
    let is_loose = |flags: Flags| flags.contains(Flags::CONTRACT) || flags.contains(Flags::NSZ);
    binaries.any(|binary| is_loose(binary.flags(m)))
}

/// Makes all floating-point arithmetic exact from here on. Else a divisor that one variant knows
/// would become a reciprocal in that variant alone.
pub fn forget_fast_math(m: &mut Module, kernel: Func) {
    for op in m.nested_ops(kernel.0) {
        if let Some(binary) = m.cast::<Binary>(op).filter(|op| op.kind(m).is_float()) {
            binary.set_flags(m, Flags::NONE);
        }
    }
}

/// [`relax_arithmetic`] and [`forget_fast_math`], for all functions. A GPU has a faster instruction
/// for a division of `float` that allows a reciprocal, so that keeps its flag.
pub fn settle_fast_math_for_gpu(m: &mut Module) {
    let functions = Vec::from_iter(m.ops(m.body()).filter_map(|op| m.cast::<Func>(op)));
    for function in functions {
        relax_arithmetic(m, function);
        let binaries = m.nested_ops(function.0).into_iter();
        let divisions =
            Vec::from_iter(binaries.filter_map(|op| m.cast::<Binary>(op)).filter(|op| {
                op.kind(m) == BinaryKind::FDiv
                    && op.flags(m).contains(Flags::ARCP)
                    && m.ty(op.lhs(m)).element() == Type::F32
            }));
        forget_fast_math(m, function);
        divisions
            .into_iter()
            .for_each(|op| op.set_flags(m, Flags::ARCP));
    }
}

/// Fuses products with sums, and multiplies by reciprocals, where the flags of the ops allow.
pub fn relax_arithmetic(m: &mut Module, kernel: Func) -> bool {
    let mut changed = false;
    for op in m.nested_ops(kernel.0) {
        let Some(binary) = m
            .cast::<Binary>(op)
            .filter(|op| op.flags(m).contains(Flags::CONTRACT))
        else {
            continue;
        };
        let b = &mut Builder::before(m, op);
        let better = match binary.kind(b) {
            BinaryKind::FAdd | BinaryKind::FSub => fuse(b, binary),
            BinaryKind::FDiv => share_reciprocal(b, binary),
            _ => None,
        };
        if let Some(better) = better {
            m.replace_op(op, &[better]);
            changed = true;
        }
    }
    changed
}

fn fuse(b: &mut Builder, sum: Binary) -> Option<Value> {
    let (lhs, rhs, ty) = (sum.lhs(b), sum.rhs(b), b.ty(sum.lhs(b)));
    let factors = |value| {
        let product = b
            .defined_by::<Binary>(value)
            .filter(|_| b.has_one_use(value))?;
        let fuses =
            product.kind(b) == BinaryKind::FMul && product.flags(b).contains(Flags::CONTRACT);
        (fuses && ty.element() != Type::F16).then(|| (product.lhs(b), product.rhs(b)))
    };
    let (mut operands, subtracted) = match factors(lhs) {
        Some((x, y)) => ([x, y, rhs], 2),
        None => factors(rhs).map(|(x, y)| ([x, y, lhs], 0))?,
    };
    if sum.kind(b) == BinaryKind::FSub {
        operands[subtracted] = Negate::build(b, operands[subtracted]);
    }
    let name = b.symbol(Builtin::Mad.name());
    Some(CallBuiltin::build(b, &operands, name, false, &[ty]).results(b)[0])
}

/// It pays if the divisor is an argument, does not change in a loop, or divides something else too.
fn share_reciprocal(b: &mut Builder, division: Binary) -> Option<Value> {
    /// Keeps the pass linear.
    const MOST_USERS: usize = 16;
    let (divisor, flags) = (division.rhs(b), division.flags(b));
    let divides = |op| {
        b.cast::<Binary>(op)
            .is_some_and(|op| op.kind(b) == BinaryKind::FDiv && op.rhs(b) == divisor)
    };
    let is_argument = b.defining_op(divisor).is_none()
        && b.is::<Func>(b.block_owner(b.defining_block(divisor)?)?);
    let innermost = b.ancestors(division.0).find(|&op| b.is::<Loop>(op));
    let pays = is_argument
        || innermost.is_some_and(|repeat| is_outside(b, divisor, repeat))
        || b.users(divisor)
            .take(MOST_USERS)
            .filter(|&op| divides(op))
            .count()
            > 1;
    (pays && flags.contains(Flags::ARCP)).then(|| {
        let ty = b.ty(divisor);
        let one = b.number(Attr::float(1.0, ty.element()), ty);
        let reciprocal = b.binary(BinaryKind::FDiv, one, divisor);
        Binary::build(b, division.lhs(b), reciprocal, BinaryKind::FMul, flags)
    })
}
