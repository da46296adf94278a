//! clang's `__builtin_*` functions, but for those that the preprocessor defines as macros.

use kiln_dialects::builtin;
use kiln_ir::{AddressSpace, Span};

use super::Checker;
use crate::constant::Constant;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Scalar, Type};

/// The most bytes that `__builtin_memset` takes, as it copies them from a table.
const MOST_FILLED: u64 = 1 << 16;

/// What a function named `__builtin_*` stands for.
pub enum Intrinsic {
    Float(Scalar, f64),
    /// `__builtin_expect`
    FirstArgument,
    IsConstant,
    ShuffleVector,
    CopyBytes,
    FillBytes,
    /// A promise to the optimiser.
    Nothing,
    /// An OpenCL built-in on operands of one type, and the type of the result.
    Builtin(builtin::Name, Scalar, Scalar),
}

pub fn intrinsic(name: &str) -> Option<Intrinsic> {
    let name = name.strip_prefix("__builtin_")?;
    let on = |stem, operands, result| {
        Some(Intrinsic::Builtin(
            builtin::Name::parse(stem)?,
            operands,
            result,
        ))
    };
    Some(match name {
        "inff" | "huge_valf" => Intrinsic::Float(Scalar::Float, f64::INFINITY),
        "inf" | "huge_val" => Intrinsic::Float(Scalar::Double, f64::INFINITY),
        "nanf" => Intrinsic::Float(Scalar::Float, f64::NAN),
        "nan" => Intrinsic::Float(Scalar::Double, f64::NAN),
        "expect" => Intrinsic::FirstArgument,
        "constant_p" => Intrinsic::IsConstant,
        "assume" | "unreachable" => Intrinsic::Nothing,
        "shufflevector" => Intrinsic::ShuffleVector,
        "memcpy" => Intrinsic::CopyBytes,
        "memset" => Intrinsic::FillBytes,
        "clz" | "ctz" | "popcount" => on(name, Scalar::UInt, Scalar::Int)?,
        "clzl" | "ctzl" | "popcountl" | "clzll" | "ctzll" | "popcountll" => {
            on(name.trim_end_matches('l'), Scalar::ULong, Scalar::Int)?
        }
        "fabs" | "sqrt" | "fma" | "fmin" | "fmax" | "floor" | "ceil" | "trunc" | "rint"
        | "copysign" | "round" | "fmod" | "pow" | "cbrt" | "hypot" | "exp" | "exp2" | "log"
        | "log2" | "log10" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2"
        | "sinh" | "cosh" | "tanh" => on(name, Scalar::Double, Scalar::Double)?,
        _ => match intrinsic(&format!(
            "__builtin_{}",
            name.strip_suffix('f').filter(|stem| !stem.ends_with('f'))?
        ))? {
            Intrinsic::Builtin(name, Scalar::Double, _) => {
                Intrinsic::Builtin(name, Scalar::Float, Scalar::Float)
            }
            _ => return None,
        },
    })
}

pub fn is_compiler_builtin(name: &str) -> bool {
    intrinsic(name).is_some()
}

impl Checker<'_> {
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
            (Intrinsic::IsConstant, &[value]) => self.integer(
                self.tree.constant(value).is_some().into(),
                Scalar::Int,
                span,
            ),
            (Intrinsic::ShuffleVector, &[first, second, ref picks @ ..]) => {
                self.shuffle_vector([first, second], picks, span)
            }
            (Intrinsic::CopyBytes, &[to, from, size]) => {
                match self.byte_operand(size, Scalar::Size, u64::MAX, span) {
                    Some(size) => self.copy_bytes(to, from, size, span),
                    None => self.invalid(span),
                }
            }
            (Intrinsic::FillBytes, &[to, byte, size]) => self
                .fill_bytes(to, byte, size, span)
                .unwrap_or_else(|| self.invalid(span)),
            (Intrinsic::Nothing, [] | [_]) => {
                let zero = self.integer(0, Scalar::Int, span);
                self.convert(zero, Kind::Void.into())
            }
            (Intrinsic::Builtin(name, operands, result), _) => {
                for argument in arguments.iter_mut() {
                    *argument = self.assigned(*argument, operands.into());
                }
                let call = self.call_builtin(name, arguments, span);
                self.convert(call, result.into())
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

    /// The value of a size or a byte to fill with, or `None` after an error.
    fn byte_operand(&mut self, value: ExprId, to: Scalar, most: u64, span: Span) -> Option<u64> {
        let value = self.assigned(value, to.into());
        let known = self.tree.constant(value).map(|constant| constant.bits);
        let known = known.filter(|&bits| bits <= most);
        if known.is_none() && !self.ty(value).is_invalid() {
            let what = "copying or filling memory with operands that are not small constants";
            self.unsupported(span, what);
        }
        known
    }

    fn fill_bytes(&mut self, to: ExprId, byte: ExprId, size: ExprId, span: Span) -> Option<ExprId> {
        let byte = self.byte_operand(byte, Scalar::Int, u64::MAX, span)?;
        let size = self.byte_operand(size, Scalar::Size, MOST_FILLED, span)?;
        let table = self.string(vec![byte as u8; size as usize], span);
        let from = self.value(table);
        Some(self.copy_bytes(to, from, size, span))
    }

    fn copy_bytes(&mut self, to: ExprId, from: ExprId, size: u64, span: Span) -> ExprId {
        let (keep, to) = self.remember(to);
        let [target, source] = [to, from].map(|pointer| self.bytes_at(pointer, size, span));
        if self.ty(target).space == Some(AddressSpace::Constant) {
            return self.error(span, "cannot write to `constant` memory");
        }
        let copy = self.add(ExprKind::Assign(target, source), self.ty(target), span);
        let copy = self.convert(copy, Kind::Void.into());
        self.after_effects(&[keep, copy], to)
    }

    fn bytes_at(&mut self, pointer: ExprId, size: u64, span: Span) -> ExprId {
        let first = self.deref(pointer, span);
        let ExprKind::Deref(pointer) = self.kind(first) else {
            return first;
        };
        let byte = Type::from(Scalar::Char).within(self.ty(first));
        let array = self.array_type(byte, Some(size), span);
        self.add(ExprKind::Deref(pointer), array, span)
    }
}
