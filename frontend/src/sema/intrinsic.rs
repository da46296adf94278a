//! clang's `__builtin_*` functions, but for those that the preprocessor defines as macros.

use kiln_dialects::builtin;
use kiln_ir::Span;

use super::Sema;
use super::bits::BitFunction;
use super::sync::SyncFunction;
use crate::constant::Constant;
use crate::tree::{ByteOperation, ExprId};
use crate::types::{Kind, Scalar, Type};

/// What a function named `__builtin_*` stands for.
pub enum Intrinsic {
    Float(Scalar, f64),
    /// `__builtin_expect`
    FirstArgument,
    IsConstant,
    ShuffleVector,
    Bits(BitFunction),
    Bytes(ByteOperation),
    /// A promise to the optimiser.
    Nothing,
    /// An OpenCL built-in on operands of one type.
    Builtin(builtin::Name, Scalar),
}

pub fn intrinsic(name: &str) -> Option<Intrinsic> {
    let name = name.strip_prefix("__builtin_")?;
    Some(match name {
        "inff" | "huge_valf" => Intrinsic::Float(Scalar::Float, f64::INFINITY),
        "inf" | "huge_val" => Intrinsic::Float(Scalar::Double, f64::INFINITY),
        "nanf" => Intrinsic::Float(Scalar::Float, f64::NAN),
        "nan" => Intrinsic::Float(Scalar::Double, f64::NAN),
        "expect" => Intrinsic::FirstArgument,
        "constant_p" => Intrinsic::IsConstant,
        "assume" | "unreachable" => Intrinsic::Nothing,
        "shufflevector" => Intrinsic::ShuffleVector,
        "memcpy" | "memcpy_inline" => Intrinsic::Bytes(ByteOperation::Copy),
        "memmove" => Intrinsic::Bytes(ByteOperation::Move),
        "memset" | "memset_inline" => Intrinsic::Bytes(ByteOperation::Fill),
        _ if let Some(function) = BitFunction::named(name) => Intrinsic::Bits(function),
        "fabs" | "sqrt" | "fma" | "fmin" | "fmax" | "floor" | "ceil" | "trunc" | "rint"
        | "copysign" | "round" | "fmod" | "pow" | "cbrt" | "hypot" | "exp" | "exp2" | "log"
        | "log2" | "log10" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2"
        | "sinh" | "cosh" | "tanh" | "asinh" | "acosh" | "atanh" | "expm1" | "exp10" | "log1p"
        | "logb" | "fdim" | "remainder" | "nextafter" | "erfc" | "tgamma" | "lgamma" => {
            Intrinsic::Builtin(builtin::Name::parse(name)?, Scalar::Double)
        }
        _ => match intrinsic(&format!(
            "__builtin_{}",
            name.strip_suffix('f').filter(|stem| !stem.ends_with('f'))?
        ))? {
            Intrinsic::Builtin(name, Scalar::Double) => Intrinsic::Builtin(name, Scalar::Float),
            _ => return None,
        },
    })
}

pub fn is_compiler_builtin(name: &str) -> bool {
    intrinsic(name).is_some() || SyncFunction::named(name).is_some()
}

impl Sema<'_> {
    pub(super) fn call_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &mut [ExprId],
        span: Span,
    ) -> ExprId {
        match (intrinsic, &*arguments) {
            (Intrinsic::Float(scalar, value), [] | [_]) => {
                let scalar = if self.has_double {
                    scalar
                } else {
                    Scalar::Float
                };
                self.add_constant(Constant::from_float(scalar, value), scalar, span)
            }
            (Intrinsic::FirstArgument, &[value, _]) => self.assigned(value, Scalar::Long.into()),
            (Intrinsic::IsConstant, &[value]) => {
                let value = self.folded(value);
                self.integer(
                    self.tree.constant(value).is_some().into(),
                    Scalar::Int,
                    span,
                )
            }
            (Intrinsic::ShuffleVector, &[first, second, ref picks @ ..]) => {
                self.shuffle_vector([first, second], picks, span)
            }
            (Intrinsic::Bytes(operation), &[to, source, size]) => {
                self.call_on_bytes(operation, [to, source, size], span)
            }
            (Intrinsic::Bits(function), &[value]) => self.call_on_bits(function, value, None, span),
            (Intrinsic::Bits(function), &[value, if_zero]) => {
                self.call_on_bits(function, value, Some(if_zero), span)
            }
            (Intrinsic::Nothing, [] | [_]) => {
                let zero = self.integer(0, Scalar::Int, span);
                self.convert(zero, Kind::Void.into())
            }
            (Intrinsic::Builtin(name, operands), _) => {
                for argument in arguments.iter_mut() {
                    *argument = self.assigned(*argument, operands.into());
                }
                self.call_builtin(name, arguments, span)
            }
            _ => self.error(span, "this built-in takes another number of arguments"),
        }
    }

    /// `__builtin_convertvector`
    pub fn convert_vector(&mut self, value: ExprId, to: Type) -> ExprId {
        let value = self.value(value);
        let from = self.ty(value);
        if !from.is_vector() || from.lanes() != to.lanes() {
            let message = format!("cannot convert {{}} to {} lane by lane", self.show(to));
            return self.type_error(self.span(value), from, &message);
        }
        self.convert(value, to)
    }

    fn shuffle_vector(&mut self, vectors: [ExprId; 2], picks: &[ExprId], span: Span) -> ExprId {
        let ty = self.ty(vectors[0]);
        let fits = ty.is_vector()
            && ty.kind == self.ty(vectors[1]).kind
            && matches!(picks.len(), 2..=4 | 8 | 16);
        let Some(element) = ty.element().filter(|_| fits) else {
            return self.error(
                span,
                "this needs two vectors of one type, and a number for each lane",
            );
        };
        let (kept, lanes) = (
            vectors.map(|vector| self.remember(vector)),
            i128::from(ty.lanes()),
        );
        let mut parts = Vec::new();
        for &pick in picks {
            // Any value will do for -1.
            let lane = self.integer_constant(pick, "a lane").unwrap_or(0).max(0);
            let side = usize::from(lane >= lanes);
            let lane = self.integer(
                (lane - side as i128 * lanes) as i64,
                Scalar::Long,
                self.span(pick),
            );
            parts.push(self.subscript(kept[side].1, lane, self.span(pick)));
        }
        let result =
            self.vector_literal(Type::with_lanes(element, picks.len() as u8), &parts, span);
        self.after_effects(&[kept[0].0, kept[1].0], result)
    }
}
