//! Replaces math built-ins by cheaper ones where their arguments allow. It comes before they get
//! bodies, and so before the variants part ways.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{self, BinaryKind, Build, CallBuiltin, Func, Predicate};
use kiln_ir::{Attr, Builder, Module, Type, Value};
use kiln_optimizer::simplify;
use rustc_hash::FxHashMap;

/// Products of up to so many factors stay within the 16 ULP of `pow`.
const EXPONENTS: std::ops::RangeInclusive<i32> = -4..=8;

/// A sine and a cosine, and their forms that share their work.
const PAIRS: [[Builtin; 4]; 2] = [
    [
        Builtin::Sin,
        Builtin::Cos,
        Builtin::PairedSin,
        Builtin::PairedCos,
    ],
    [
        Builtin::NativeSin,
        Builtin::NativeCos,
        Builtin::PairedNativeSin,
        Builtin::PairedNativeCos,
    ],
];

pub fn cheapen_math(m: &mut Module) {
    for function in cir::functions(m) {
        let has = |m: &Module, wanted| !calls_of(m, function, wanted).is_empty();
        let has_pair = PAIRS.iter().any(|pair| has(m, pair[0]) && has(m, pair[1]));
        let powers = [Builtin::Pow, Builtin::Pown, Builtin::RelaxedPow];
        if !has_pair && !powers.iter().any(|&power| has(m, power)) {
            continue;
        }
        // Until then, arguments are loads of variables.
        simplify(m, function);
        for pair in PAIRS {
            pair_up(m, function, pair);
        }
        for power in powers {
            for call in calls_of(m, function, power) {
                if let Some(value) = constant_power(&mut Builder::before(m, call.0), call) {
                    m.replace_op(call.0, &[value]);
                }
            }
        }
    }
}

fn calls_of(m: &Module, function: Func, builtin: Builtin) -> Vec<CallBuiltin> {
    let calls = m
        .nested_ops(function.0)
        .into_iter()
        .filter_map(|op| m.cast::<CallBuiltin>(op));
    calls
        .filter(|call| call.builtin(m) == Some(builtin))
        .collect()
}

fn pair_up(m: &mut Module, function: Func, [sin, cos, paired_sin, paired_cos]: [Builtin; 4]) {
    let place = |m: &Module, call: CallBuiltin| (m.parent_block(call.0), call.args(m)[0]);
    let sines = calls_of(m, function, sin).into_iter();
    let sines = FxHashMap::from_iter(sines.map(|call| (place(m, call), call)));
    for cosine in calls_of(m, function, cos) {
        let is_single = m.ty(m.result(cosine.0)).element() == Type::F32;
        if let Some(&sine) = sines.get(&place(m, cosine)).filter(|_| is_single) {
            for (call, builtin) in [(sine, paired_sin), (cosine, paired_cos)] {
                let name = m.symbol(builtin.name());
                call.set_name(m, name);
            }
        }
    }
}

/// It gives what `pow` does for zeros, infinities and NaN too.
fn constant_power(b: &mut Builder, call: CallBuiltin) -> Option<Value> {
    let &[x, exponent] = call.args(b) else {
        return None;
    };
    let (ty, exponent) = (b.ty(x), b.constant(exponent)?);
    let exponent = exponent
        .as_float()
        .or(exponent.as_int().map(|whole| whole as f64))?;
    let number = |b: &mut Builder, value| b.number(Attr::float(value, ty.element()), ty);
    if ty.element() == Type::F16 {
        return None;
    }
    if exponent == 0.5 {
        let [zero, least, greatest] =
            [0.0, f64::NEG_INFINITY, f64::INFINITY].map(|it| number(b, it));
        let name = b.symbol(Builtin::Sqrt.name());
        let root = CallBuiltin::build(b, &[x], name, false, &[ty]).results(b)[0];
        let (root, is_least) = (
            b.binary(BinaryKind::FAdd, root, zero),
            b.compare(Predicate::Oeq, x, least),
        );
        return Some(b.select(is_least, greatest, root));
    }
    let whole = Some(exponent as i32).filter(|&whole| f64::from(whole) == exponent)?;
    let count = EXPONENTS.contains(&whole).then_some(whole.unsigned_abs())?;
    let one = number(b, 1.0);
    let base = if whole < 0 {
        b.binary(BinaryKind::FDiv, one, x)
    } else {
        x
    };
    let Some(top) = count.checked_ilog2() else {
        return Some(one);
    };
    Some((0..top).rev().fold(base, |power, bit| {
        let square = b.binary(BinaryKind::FMul, power, power);
        match count >> bit & 1 {
            1 => b.binary(BinaryKind::FMul, square, base),
            _ => square,
        }
    }))
}
