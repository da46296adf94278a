//! Floating-point operations whose result LLVM leaves open. It would settle that one way when it
//! folds constants, another in scalar code and a third in vectors, and all variants of a kernel must
//! give the same bits.

use kiln_abi::target::VectorIsa;
use kiln_dialects::llvm::{
    BinaryKind, Build, CastKind, FCmp, FloatPredicate as Order, Freeze, Select,
};
use kiln_ir::{Attr, Builder, Type, Value};

use super::x86;

/// `x * y + z`, fused where the processor can.
pub(super) fn multiply_add(b: &mut Builder, [x, y, z]: [Value; 3], isa: VectorIsa) -> Value {
    let ty = b.ty(x);
    if isa.cpu().has_fma && ty.element() != Type::F16 {
        return b.intrinsic("llvm.fma", &[x, y, z], ty);
    }
    let product = b.binary(BinaryKind::FMul, x, y);
    b.binary(BinaryKind::FAdd, product, z)
}

/// `fmin` or `fmax`. Of two zeros it gives `y`, which makes one instruction if that is a constant.
pub(super) fn extreme(b: &mut Builder, order: Order, x: Value, y: Value) -> Value {
    let x_wins = FCmp::build(b, x, y, order);
    let winner = Select::build(b, x_wins, x, y);
    let y_is_nan = FCmp::build(b, y, y, Order::Uno);
    Select::build(b, y_is_nan, x, winner)
}

/// Rounds toward zero. What is out of range comes to what the processor's instructions make of it.
pub(super) fn to_integer(
    b: &mut Builder,
    mut number: Value,
    ty: Type,
    signed: bool,
    isa: VectorIsa,
) -> Value {
    if b.ty(number).element() == Type::F16 {
        let single = b.ty(number).with_element(Type::F32);
        number = b.convert(CastKind::FpExt, number, single);
    }
    match ty.element_bits(0) {
        ..32 => {
            let word = to_signed(b, number, ty.with_element(Type::I32), isa);
            b.resize(word, ty, true)
        }
        _ if signed => to_signed(b, number, ty, isa),
        _ if isa.cpu().has_unsigned_conversions => to_unsigned(b, number, ty),
        _ => to_unsigned_by_halves(b, number, ty, isa),
    }
}

/// What [`to_integer`] gives for the signed type `ty`, converted back, with no conversion.
pub(super) fn round_trip(b: &mut Builder, number: Value, ty: Type) -> Value {
    let [least, zero] = [-limit_of(ty), 0.0].map(|value| float_like(b, value, number));
    let fits = fits_signed(b, number, ty);
    let whole = b.intrinsic("llvm.trunc", &[number], b.ty(number));
    // Integers have no negative zero.
    let whole = b.binary(BinaryKind::FAdd, whole, zero);
    Select::build(b, fits, whole, least)
}

/// The size of the least number of the signed type `ty`.
fn limit_of(ty: Type) -> f64 {
    2f64.powi(ty.element_bits(0) as i32 - 1)
}

/// The constant `value`, of the type of `like`.
pub(super) fn float_like(b: &mut Builder, value: f64, like: Value) -> Value {
    let ty = b.ty(like);
    b.number(Attr::float(value, ty.element()), ty)
}

/// The least number of the signed type `ty`, and its size as a number like `like`.
fn sign_bit(b: &mut Builder, ty: Type, like: Value) -> (Value, Value) {
    let size = float_like(b, limit_of(ty), like);
    (b.int(-1 << (ty.element_bits(0) - 1), ty), size)
}

fn fits_signed(b: &mut Builder, number: Value, ty: Type) -> Value {
    let limit = float_like(b, limit_of(ty), number);
    let size = b.intrinsic("llvm.fabs", &[number], b.ty(number));
    FCmp::build(b, size, limit, Order::Olt)
}

fn to_signed(b: &mut Builder, number: Value, ty: Type, isa: VectorIsa) -> Value {
    if ty.element() == Type::I32
        && let Some(words) = x86::truncate(b, number, isa)
    {
        return words;
    }
    let ((least, _), fits) = (sign_bit(b, ty, number), fits_signed(b, number, ty));
    let converted = b.convert(CastKind::FpToSi, number, ty);
    let chosen = Select::build(b, fits, converted, least);
    Freeze::build(b, chosen)
}

fn to_unsigned(b: &mut Builder, number: Value, ty: Type) -> Value {
    let ends = [-1.0, 2f64.powi(ty.element_bits(0) as i32)];
    let [low, high] = ends.map(|end| float_like(b, end, number));
    let above = FCmp::build(b, number, low, Order::Ogt);
    let below = FCmp::build(b, number, high, Order::Olt);
    let fits = b.binary(BinaryKind::And, above, below);
    let (converted, greatest) = (b.convert(CastKind::FpToUi, number, ty), b.int(-1, ty));
    let chosen = Select::build(b, fits, converted, greatest);
    Freeze::build(b, chosen)
}

/// Before AVX-512 there are only signed conversions, and a negative number wraps around.
fn to_unsigned_by_halves(b: &mut Builder, number: Value, ty: Type, isa: VectorIsa) -> Value {
    let (top_bit, half) = sign_bit(b, ty, number);
    let is_high = FCmp::build(b, number, half, Order::Oge);
    let excess = b.binary(BinaryKind::FSub, number, half);
    let low = Select::build(b, is_high, excess, number);
    let (low, zero) = (to_signed(b, low, ty, isa), b.int(0, ty));
    let high = Select::build(b, is_high, top_bit, zero);
    b.binary(BinaryKind::Xor, low, high)
}
