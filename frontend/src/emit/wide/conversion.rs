//! Conversions between `long long` and the other arithmetic types.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{BinaryKind, Build, CastKind, Negate, Predicate};
use kiln_ir::{Attr, Type as IrType, Value};

use super::{Emitter, Halves, WORD};
use crate::types::{Scalar, Type};

/// A `half` goes by way of `float`, which holds every integer in its range.
fn working_type(ty: IrType) -> IrType {
    if ty == IrType::F16 { IrType::F32 } else { ty }
}

impl Emitter<'_> {
    pub(in crate::emit) fn wide_conversion(&mut self, value: Value, from: Type, to: Type) -> Value {
        let (is_signed, target) = (
            from.scalar().is_some_and(Scalar::is_signed),
            self.ir_type(to),
        );
        if !from.is_wide() {
            let words = if from.has_floats() {
                self.truncated(value)
            } else {
                let low = self.b.resize(value, WORD, is_signed);
                self.extended(low, is_signed)
            };
            return self.joined(words);
        }
        if to.is_wide() {
            return value;
        }
        let words = self.words(value);
        if !to.has_floats() {
            return self.b.resize(words.low, target, false);
        }
        let rounded = self.rounded(words, is_signed, working_type(target));
        self.b.convert(CastKind::FloatToFloat, rounded, target)
    }

    fn truncated(&mut self, value: Value) -> Halves {
        let ty = working_type(self.b.ty(value));
        let value = self.b.convert(CastKind::FloatToFloat, value, ty);
        let [zero, down, up] = [0.0, 2f64.powi(-64), 2f64.powi(64)]
            .map(|number| self.b.number(Attr::float(number, ty), ty));
        let is_negative = self.b.compare(Predicate::Olt, value, zero);
        let negated = Negate::build(&mut self.b, value);
        let magnitude = self.b.select(is_negative, negated, value);
        let scaled = self.b.binary(BinaryKind::FMul, magnitude, down);
        let high = self.b.convert(CastKind::FloatToUnsigned, scaled, WORD);
        // The high word is a part of the number's digits, so all of this is exact.
        let taken = self.b.convert(CastKind::UnsignedToFloat, high, ty);
        let taken = self.b.binary(BinaryKind::FMul, taken, up);
        let rest = self.b.binary(BinaryKind::FSub, magnitude, taken);
        let low = self.b.convert(CastKind::FloatToUnsigned, rest, WORD);
        self.negated_if(is_negative, Halves { low, high })
    }

    /// Rounds the leading 64 bits, of which the last tells whether any lower one is set, and scales
    /// the result. So the number is rounded only once.
    fn rounded(&mut self, value: Halves, is_signed: bool, ty: IrType) -> Value {
        let (is_negative, magnitude) = self.sign_and_magnitude(value, is_signed);
        let (one, width) = (self.b.int(1, WORD), self.b.int(64, WORD));
        let spare = self.on_words(Builtin::Clz, &[magnitude.high]);
        let excess = self.b.binary(BinaryKind::Sub, width, spare);
        let aligned = self.shifted_left(magnitude, spare);
        let has_more = self.b.compare_int(Predicate::Ne, aligned.low, 0);
        let sticky = self.b.resize(has_more, WORD, false);
        let leading = self.b.binary(BinaryKind::Or, aligned.high, sticky);
        let mut result = self.b.convert(CastKind::UnsignedToFloat, leading, ty);
        // In two steps, as the scale may be 2^64.
        let first = self.b.binary(BinaryKind::LShr, excess, one);
        for exponent in [first, self.b.binary(BinaryKind::Sub, excess, first)] {
            let scale = self.b.binary(BinaryKind::Shl, one, exponent);
            let scale = self.b.convert(CastKind::SignedToFloat, scale, ty);
            result = self.b.binary(BinaryKind::FMul, result, scale);
        }
        let negated = Negate::build(&mut self.b, result);
        self.b.select(is_negative, negated, result)
    }
}
