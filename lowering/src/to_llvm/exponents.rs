//! The primitives on the exponent of a `float` or a `double`. Vectors take the processor's
//! instructions. Scalars get plain arithmetic with the same results, which LLVM can fold and vectorise.

use kiln_abi::target::VectorIsa;
use kiln_dialects::builtin::Intrinsic;
use kiln_dialects::llvm::{BinaryKind, Build, CastKind, FCmp, FloatPredicate as Order, Select};
use kiln_ir::{Builder, Type, Value};

use super::host_floats::float_like;
use super::x86;

pub(super) fn primitive(
    b: &mut Builder,
    which: Intrinsic,
    args: &[Value],
    isa: VectorIsa,
) -> Value {
    let ty = b.ty(args[0]);
    if ty.is_vector() && isa.cpu().has_exponent_ops {
        return x86::exponent_op(b, which, [args[0], args[args.len() - 1]], isa);
    }
    let (fraction_bits, bias) = match ty.element() {
        Type::F32 => (23, 127),
        _ => (52, 1023),
    };
    let word = ty.with_element(Type::int(ty.element_bits(0)));
    let format = Format {
        ty,
        word,
        fraction_bits,
        bias,
    };
    match which {
        Intrinsic::Scale => format.scale(b, args[0], args[1]),
        Intrinsic::Exponent => format.exponent(b, args[0]),
        _ => format.significand(b, args[0]),
    }
}

#[derive(Clone, Copy)]
struct Format {
    ty: Type,
    /// The integers of the same size.
    word: Type,
    fraction_bits: i32,
    bias: i32,
}

impl Format {
    /// In two steps, so that it overflows and underflows as one product would.
    fn scale(self, b: &mut Builder, x: Value, exponent: Value) -> Value {
        // Adding this leaves the exponent plus twice the bias in the low bits.
        let shifter = 1.5 * 2f64.powi(self.fraction_bits) + f64::from(2 * self.bias);
        let shifter = float_like(b, shifter, x);
        let both = b.binary(BinaryKind::FAdd, exponent, shifter);
        let both = b.convert(CastKind::Bitcast, both, self.word);
        let first = self.with_int(b, BinaryKind::LShr, both, 1);
        let second = b.binary(BinaryKind::Sub, both, first);
        [first, second].into_iter().fold(x, |product, biased| {
            let power = self.with_int(b, BinaryKind::Shl, biased, self.fraction_bits.into());
            let power = b.convert(CastKind::Bitcast, power, self.ty);
            b.binary(BinaryKind::FMul, product, power)
        })
    }

    fn exponent(self, b: &mut Builder, x: Value) -> Value {
        let (size, is_tiny, bits) = self.normalised(b, x);
        let biased = self.with_int(b, BinaryKind::LShr, bits, self.fraction_bits.into());
        let biased = b.resize(biased, self.ty.with_element(Type::I32), false);
        let biased = b.convert(CastKind::SiToFp, biased, self.ty);
        let biases = [self.bias + self.fraction_bits, self.bias];
        let [more, usual] = biases.map(|bias| float_like(b, bias.into(), x));
        let bias = Select::build(b, is_tiny, more, usual);
        let exponent = b.binary(BinaryKind::FSub, biased, bias);
        let ends = [0.0, f64::NEG_INFINITY, f64::INFINITY];
        let [zero, least, greatest] = ends.map(|end| float_like(b, end, x));
        let is_zero = FCmp::build(b, size, zero, Order::Oeq);
        let exponent = Select::build(b, is_zero, least, exponent);
        let is_finite = FCmp::build(b, size, greatest, Order::Olt);
        Select::build(b, is_finite, exponent, size)
    }

    fn significand(self, b: &mut Builder, x: Value) -> Value {
        let (.., bits) = self.normalised(b, x);
        let fraction = self.with_int(b, BinaryKind::And, bits, (1 << self.fraction_bits) - 1);
        let one = i64::from(self.bias) << self.fraction_bits;
        let bits = self.with_int(b, BinaryKind::Or, fraction, one);
        let significand = b.convert(CastKind::Bitcast, bits, self.ty);
        let [zero, nan] = [0.0, f64::NAN].map(|number| float_like(b, number, x));
        let has_one = FCmp::build(b, x, zero, Order::Oge);
        Select::build(b, has_one, significand, nan)
    }

    /// The size of `x`, whether that is subnormal, and its bits once such a one has been made normal.
    fn normalised(self, b: &mut Builder, x: Value) -> (Value, Value, Value) {
        let size = b.intrinsic("llvm.fabs", &[x], self.ty);
        let powers = [1 - self.bias, self.fraction_bits, 0];
        let [least, lift, one] = powers.map(|power| float_like(b, 2f64.powi(power), x));
        let is_tiny = FCmp::build(b, size, least, Order::Olt);
        let factor = Select::build(b, is_tiny, lift, one);
        let normal = b.binary(BinaryKind::FMul, size, factor);
        (
            size,
            is_tiny,
            b.convert(CastKind::Bitcast, normal, self.word),
        )
    }

    fn with_int(self, b: &mut Builder, kind: BinaryKind, value: Value, number: i64) -> Value {
        let number = b.int(number, self.word);
        b.binary(kind, value, number)
    }
}
