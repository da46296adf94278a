//! The arguments of a variadic call, as `printf` takes them.

use kiln_ir::{Builder, Type, Value};

use super::{Build, CastKind, ExtractElement};

/// The lanes of `args`, which are of the llvm dialect, each in 64 bits: an integer extended with
/// its sign, a `double`, or a pointer.
pub fn widened_lanes(b: &mut Builder, args: &[Value]) -> Vec<Value> {
    let mut lanes = Vec::new();
    for &arg in args {
        let ty = b.ty(arg);
        for lane in 0..ty.lanes() {
            let mut value = arg;
            if ty.is_vector() {
                let lane = b.int(lane.into(), Type::I32);
                value = ExtractElement::build(b, arg, lane);
            }
            lanes.push(match ty {
                _ if ty.is_float() => b.convert(CastKind::FpExt, value, Type::F64),
                _ if ty.is_integer() => b.resize(value, Type::I64, true),
                _ => value,
            });
        }
    }
    lanes
}
