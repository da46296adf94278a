//! Remarks on arithmetic that takes many instructions, however it is vectorised.

use kiln_dialects::cir::{AnyOp, BinaryKind, CastKind};
use kiln_ir::{Module, Op, Type};

use crate::remark::{Remark, RemarkKind};

/// `m` is as the frontend made it.
pub fn costly_ops(m: &Module) -> Vec<Remark> {
    let remark = |op| {
        let (message, advice) = cost(m, op)?;
        let mut remark = Remark::new(m.span(op), RemarkKind::Costly, message);
        remark.advise(advice);
        Some(remark)
    };
    m.nested_ops(m.root())
        .into_iter()
        .filter_map(remark)
        .collect()
}

fn cost(m: &Module, op: Op) -> Option<(String, String)> {
    use BinaryKind::*;
    let is_double = || m.ty(m.result(op)).element() == Type::F64;
    let (message, advice) = match AnyOp::of(m, op) {
        AnyOp::Cast(cast) if cast.kind(m) == CastKind::FloatToFloat && is_double() => (
            "a `float` becomes a `double`, of which a vector holds half as many",
            "if `float` is enough, write constants as `0.5f`",
        ),
        AnyOp::Binary(binary) => match binary.kind(m) {
            SDiv | UDiv | SRem | URem if m.constant_int(binary.rhs(m)).is_none() => (
                "a division of integers, which has no vector instruction",
                "divide by a constant, or by an argument that stays the same; `&` serves for a power of two",
            ),
            FDiv => (
                "a division, which takes as long as several products",
                "multiply by the reciprocal, if that is used more than once",
            ),
            _ => return None,
        },
        AnyOp::CallBuiltin(call) => return function_cost(m.str(call.name(m)), is_double),
        _ => return None,
    };
    Some((message.into(), advice.into()))
}

fn function_cost(name: &str, is_double: impl Fn() -> bool) -> Option<(String, String)> {
    const ONCE: &str = "compute it once outside the loop, or look it up in a table";
    let advice = match name {
        "pow" | "pown" | "rootn" => "multiply for a small whole power, take `sqrt` for a \
             half, or `powr` if the base is never negative"
            .into(),
        "fmod" | "remainder" | "remquo" => {
            "`x - y * floor(x / y)` is faster, if the quotient is small".into()
        }
        "sin" | "cos" | "tan" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "powr" => {
            match is_double() {
                true => format!("use `float` if that is enough, or {ONCE}"),
                false => format!("take `native_{name}` if fewer digits will do, or {ONCE}"),
            }
        }
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atan2" | "atanh" | "cbrt" | "cosh"
        | "erf" | "erfc" | "expm1" | "hypot" | "lgamma" | "log1p" | "sincos" | "sinh" | "tanh"
        | "tgamma" => ONCE.into(),
        _ => return None,
    };
    Some((format!("`{name}` takes dozens of instructions"), advice))
}
