//! LLVM's intrinsics, as built-ins or plain arithmetic.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{self, BinaryKind, Build, CastKind, Predicate};
use kiln_dialects::llvm::CallIntrinsic;
use kiln_ir::{Type, Value};

use super::Body;
use crate::Outcome;

/// The built-in that has another name than its intrinsic, and whether it is the unsigned one.
fn renamed(stem: &str) -> Option<(&'static str, bool)> {
    Some(match stem {
        "fmuladd" => ("mad", false),
        "minnum" | "minimumnum" => ("fmin", false),
        "maxnum" | "maximumnum" => ("fmax", false),
        "nearbyint" | "roundeven" => ("rint", false),
        "powi" => ("pown", false),
        "smin" | "umin" => ("min", stem == "umin"),
        "smax" | "umax" => ("max", stem == "umax"),
        "ctpop" => ("popcount", true),
        _ => return None,
    })
}

impl Body<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        call: CallIntrinsic,
        args: &[Value],
        results: &[Type],
    ) -> Outcome<Vec<Value>> {
        let name = self.m.str(call.intrin(self.m));
        let words = Vec::from_iter(name.split('.').skip(1));
        let is_regular = args
            .first()
            .is_some_and(|&first| Some(&self.b.ty(first)) == results.first());
        let is_integer = is_regular && results[0].is_integer();
        let value = match (&words[..], args) {
            (["trap" | "debugtrap"], []) => return Ok(Vec::new()),
            (["is", "fpclass", ..], &[value, classes])
                if let Some(classes) = self.b.constant_int(classes)
                    && self.b.ty(value).is_float() =>
            {
                self.is_of_class(value, classes)
            }
            _ if !is_regular => return self.refuse(&format!("`{name}`")),
            (["expect", ..], &[value, ..]) => value,
            (["abs", ..], &[value, _]) => self.builtin("abs", false, &[value]),
            (["ctlz", ..], &[value, _]) => self.builtin("clz", true, &[value]),
            (["cttz", ..], &[value, _]) => self.builtin("ctz", true, &[value]),
            ([kind @ ("sadd" | "uadd" | "ssub" | "usub"), "sat", ..], [_, _]) => {
                self.builtin(&format!("{}_sat", &kind[1..]), kind.starts_with('u'), args)
            }
            ([kind, "with", "overflow", ..], &[lhs, rhs])
                if is_integer && let Some(both) = self.with_overflow(kind, lhs, rhs) =>
            {
                return Ok(both);
            }
            ([way @ ("fshl" | "fshr"), ..], &[high, low, count]) if is_integer => {
                let is_rotation = call.args(self.m)[0] == call.args(self.m)[1];
                self.funnel(*way == "fshl", is_rotation, [high, low], count)
            }
            ([stem, ..], _) if let Some((name, unsigned)) = renamed(stem) => {
                self.builtin(name, unsigned, args)
            }
            ([stem, ..], _) if Builtin::from_name(stem).is_some_and(Builtin::is_elementwise) => {
                self.builtin(stem, false, args)
            }
            _ => return self.refuse(&format!("`{name}`")),
        };
        Ok(vec![value])
    }

    fn funnel(
        &mut self,
        is_left: bool,
        is_rotation: bool,
        [high, low]: [Value; 2],
        count: Value,
    ) -> Value {
        use BinaryKind::{And, LShr, Mul, Or, Shl, Xor};
        let b = &mut self.b;
        if is_rotation {
            let count = if is_left {
                count
            } else {
                b.binary_int(Mul, count, -1)
            };
            return self.builtin("rotate", true, &[high, count]);
        }
        let last = i64::from(cir::element_bits(b, b.ty(high))) - 1;
        let count = b.binary_int(And, count, last);
        let rest = b.binary_int(Xor, count, last);
        let ((kept, forward), (other, back)) = match is_left {
            true => ((high, Shl), (low, LShr)),
            false => ((low, LShr), (high, Shl)),
        };
        // In two steps, as the whole width is no count for one.
        let (kept, other) = (b.binary(forward, kept, count), b.binary_int(back, other, 1));
        let other = b.binary(back, other, rest);
        b.binary(Or, kept, other)
    }

    fn with_overflow(&mut self, kind: &str, lhs: Value, rhs: Value) -> Option<Vec<Value>> {
        let (sign, operation) = kind.split_at_checked(1)?;
        let unsigned = sign == "u";
        let kind = match operation {
            "add" => BinaryKind::Add,
            "sub" => BinaryKind::Sub,
            "mul" => BinaryKind::Mul,
            _ => return None,
        };
        let wrapped = self.b.binary(kind, lhs, rhs);
        let (found, expected) = match kind {
            BinaryKind::Mul => {
                let (ty, b) = (self.b.ty(lhs), &mut self.b);
                let extension = match unsigned {
                    true => b.zero(ty),
                    false => b.binary_int(
                        BinaryKind::AShr,
                        wrapped,
                        i64::from(ty.element_bits(64)) - 1,
                    ),
                };
                (self.builtin("mul_hi", unsigned, &[lhs, rhs]), extension)
            }
            _ => (
                self.builtin(&format!("{operation}_sat"), unsigned, &[lhs, rhs]),
                wrapped,
            ),
        };
        Some(vec![
            wrapped,
            self.b.compare(Predicate::Ne, found, expected),
        ])
    }

    /// The bits of `classes` are signalling and quiet NaN, and then from negative infinity up to
    /// positive infinity. Each class is a range of the number's bits.
    fn is_of_class(&mut self, value: Value, classes: i64) -> Value {
        let ty = self.b.ty(value);
        let (b, bits) = (&mut self.b, ty.element_bits(64));
        let fraction = match bits {
            16 => 10,
            32 => 23,
            _ => 52,
        };
        let greatest = i64::MAX >> (64 - bits);
        let (normal, infinity) = (1 << fraction, greatest >> fraction << fraction);
        let quiet = infinity + normal / 2;
        let ranges = [
            (0, 0),
            (1, normal - 1),
            (normal, infinity - 1),
            (infinity, infinity),
        ];
        let number = b.convert(CastKind::Bitcast, value, ty.with_element(Type::int(bits)));
        let size = b.binary_int(BinaryKind::And, number, greatest);
        let mut any = b.zero(ty.with_element(Type::I1));
        for class in (0..10).filter(|class| classes >> class & 1 == 1) {
            let (of, sign, (least, most)) = match class {
                0 => (size, 0, (infinity + 1, quiet - 1)),
                1 => (size, 0, (quiet, greatest)),
                2..6 => (number, !greatest, ranges[5 - class]),
                _ => (number, 0, ranges[class - 6]),
            };
            let above = b.binary_int(BinaryKind::Sub, of, sign | least);
            let is_within = b.compare_int(Predicate::Ule, above, most - least);
            any = b.binary(BinaryKind::Or, any, is_within);
        }
        any
    }
}
