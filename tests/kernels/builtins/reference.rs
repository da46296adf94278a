//! What a call of a built-in must give, as the specification defines it.

use kiln_dialects::builtin::{Base, Builtin, Overload};

use super::number::{Expected, Number};
use super::{exact, math};

/// The first three arguments in one lane, with zero for those that are missing.
fn lane(args: &[&[Number]], at: usize) -> [Number; 3] {
    [0, 1, 2].map(|position| args.get(position).map_or(Number::Integer(0), |arg| arg[at]))
}

fn is_negative(number: Number, base: Base) -> bool {
    number.to_bits(base) >> (super::number::bits(base) - 1) & 1 == 1
}

fn one_lane(overload: &Overload, [x, y, z]: [Number; 3]) -> Expected {
    let (builtin, base) = (overload.builtin(), overload.gentype.base);
    let is_scalar = overload.gentype.lanes == 1;
    let reals = [x, y, z].map(Number::real);
    if let Some(holds) = math::relation(builtin, base, reals) {
        return Expected::Integer(i128::from(holds) * if is_scalar { 1 } else { -1 });
    }
    match builtin {
        Builtin::Convert => exact::convert(x, overload.result.base, overload.name),
        Builtin::VloadHalf | Builtin::VloadaHalf => Expected::exactly(x),
        Builtin::VstoreHalf | Builtin::VstoreaHalf => exact::convert(x, Base::Half, overload.name),
        Builtin::Select if is_scalar => Expected::exactly(if z.integer() != 0 { y } else { x }),
        Builtin::Select => {
            Expected::exactly(if is_negative(z, base.same_width_integer(false).unwrap()) {
                y
            } else {
                x
            })
        }
        // A NaN's bits may change on the way through `f64`.
        Builtin::Bitselect if reals.iter().any(|real| real.is_nan()) => Expected::Anything,
        Builtin::Bitselect => {
            let [x, y, z] = [x, y, z].map(|number| number.to_bits(base));
            Expected::exactly(Number::from_bits(x & !z | y & z, base))
        }
        _ if base.is_float() => math::result(builtin, base, reals),
        _ => exact::integer(builtin, base, [x, y, z].map(Number::integer)),
    }
}

/// Each lane of the result.
pub fn result(overload: &Overload, args: &[&[Number]]) -> Vec<Expected> {
    let base = overload.gentype.base;
    let mut signs = args[0].iter().map(|&lane| is_negative(lane, base));
    match overload.builtin() {
        Builtin::Any => vec![Expected::Integer(signs.any(|sign| sign).into())],
        Builtin::All => vec![Expected::Integer(signs.all(|sign| sign).into())],
        Builtin::Shuffle | Builtin::Shuffle2 => {
            let (mask, sources) = args.split_last().expect("there is a mask");
            let lanes = sources.concat();
            mask.iter()
                .map(|at| Expected::exactly(lanes[at.integer() as usize % lanes.len()]))
                .collect()
        }
        builtin => math::geometry(builtin, base, args).unwrap_or_else(|| {
            (0..args[0].len())
                .map(|at| one_lane(overload, lane(args, at)))
                .collect()
        }),
    }
}

/// Each lane of what goes through the pointer.
pub fn second_result(overload: &Overload, args: &[&[Number]]) -> Vec<Expected> {
    let reals = |at| lane(args, at).map(Number::real);
    (0..args[0].len())
        .map(|at| math::second_result(overload.builtin(), reals(at)))
        .collect()
}
