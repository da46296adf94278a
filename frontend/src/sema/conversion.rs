//! Reading a place, and converting a value to another type.

use kiln_ir::{AddressSpace, Span};

use super::Sema;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Handle, Kind, Scalar, Type};
use crate::warning::Warning;

/// Whether every pointer into `inner` is also one into `outer`.
pub fn encloses(outer: AddressSpace, inner: AddressSpace) -> bool {
    outer == inner || (outer == AddressSpace::Generic && inner != AddressSpace::Constant)
}

/// What it takes to convert a value without a cast. Less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConversionRank {
    Exact,
    Promotion,
    Conversion,
    Splat,
    DropsQualifier,
    OtherPointee,
    OtherSpace,
    Impossible,
}

impl Sema<'_> {
    /// What an expression gives when its value is wanted.
    pub fn value(&mut self, expr: ExprId) -> ExprId {
        let (ty, span) = (self.ty(expr), self.span(expr));
        if let Some((element, _)) = self.tree.types.array(ty) {
            let pointer = self.tree.types.pointer_to(element);
            return self.add(ExprKind::AddressOf(expr), pointer, span);
        }
        let kind = match self.kind(expr) {
            ExprKind::Variable(id) => match self.tree.variables[id].constant {
                Some(value) => ExprKind::Constant(value),
                None => ExprKind::Load(expr),
            },
            ExprKind::Deref(pointer) if ty.is_void() => ExprKind::Convert(pointer),
            ExprKind::Deref(_) if self.tree.types.layout(ty).is_none() => {
                return self.type_error(span, ty, "cannot read the incomplete type {}");
            }
            ExprKind::Deref(_) if ty.element() == Some(Scalar::Half) && !self.has_half => {
                return self.error(
                    span,
                    "reading a `half` needs `cl_khr_fp16`; use `vload_half`",
                );
            }
            ExprKind::Literal(..)
            | ExprKind::Deref(_)
            | ExprKind::Member(..)
            | ExprKind::Swizzle(..)
            | ExprKind::Lane(..) => ExprKind::Load(expr),
            _ => return expr,
        };
        self.add(kind, ty.unqualified(), span)
    }

    /// A value that is compared with zero.
    pub fn test(&mut self, expr: ExprId) -> ExprId {
        let value = self.value(expr);
        match self.ty(value).kind {
            Kind::Scalar(_) | Kind::Pointer(_) => value,
            Kind::Vector(..) => {
                let message = "a condition cannot be the vector {}; use `any` or `all`";
                self.type_error(self.span(value), self.ty(value), message)
            }
            _ => self.type_error(self.span(value), self.ty(value), "{} cannot be a condition"),
        }
    }

    /// Converts a value that is known to allow it.
    pub(super) fn convert(&mut self, value: ExprId, to: Type) -> ExprId {
        let (from, span) = (self.ty(value), self.span(value));
        match (from.kind, to.kind, self.tree.constant(value)) {
            _ if from.kind == to.kind || from.is_invalid() => value,
            (_, Kind::Invalid, _) => self.invalid(span),
            // Null is null in every address space, even one that it could not be cast to.
            (Kind::Pointer(_), Kind::Pointer(_), _) if self.is_null(value) => {
                let zero = self.integer(0, Scalar::Int, span);
                self.convert(zero, to)
            }
            (_, Kind::Scalar(scalar), Some(constant)) => self.add_constant(
                constant.convert(self.tree.types.fixed(scalar)),
                scalar,
                span,
            ),
            (Kind::Scalar(_), Kind::Vector(element, _), _) => {
                let lane = self.convert(value, element.into());
                self.add(ExprKind::Splat(lane), to.unqualified(), span)
            }
            _ if from.is_wide() && to.element().is_none() && !to.is_void()
                || from.is_pointer() && to.is_wide() =>
            {
                let word = self.convert(value, Scalar::ULong.into());
                self.convert(word, to)
            }
            _ => self.add(ExprKind::Convert(value), to.unqualified(), span),
        }
    }

    /// Converts for a cast or an assignment. Only these make a vector of -1 from `true`: an operand
    /// and a component of a vector literal stay 1.
    fn convert_as_told(&mut self, mut value: ExprId, to: Type) -> ExprId {
        if self.ty(value).scalar() == Some(Scalar::Bool) && to.is_vector() {
            let one = self.convert(value, Scalar::Int.into());
            value = self.negated(one, self.span(value));
        }
        self.convert(value, to)
    }

    /// `0` or `(void *)0`.
    pub(super) fn is_null(&self, mut value: ExprId) -> bool {
        if let ExprKind::Convert(inner) = self.kind(value)
            && let Some(pointee) = self.tree.types.pointee(self.ty(value))
            && pointee.is_void()
            && pointee.address_space() == self.default_space
        {
            value = inner;
        }
        self.ty(value).is_integer()
            && self
                .tree
                .constant(value)
                .is_some_and(|value| !value.is_true())
    }

    pub(super) fn fit(&self, value: ExprId, to: Type) -> ConversionRank {
        let (from, types) = (self.ty(value), &self.tree.types);
        match (from.kind, to.kind) {
            (Kind::Void, _) if !to.is_invalid() => ConversionRank::Impossible,
            _ if types.compatible(from, to) => ConversionRank::Exact,
            (Kind::Scalar(Scalar::Float), Kind::Scalar(Scalar::Double)) => {
                ConversionRank::Promotion
            }
            (Kind::Scalar(from), Kind::Scalar(to)) if from.promoted() == to => {
                ConversionRank::Promotion
            }
            (Kind::Scalar(_), Kind::Scalar(_)) | (Kind::Pointer(_), Kind::Scalar(Scalar::Bool)) => {
                ConversionRank::Conversion
            }
            (Kind::Scalar(_), Kind::Vector(..)) => ConversionRank::Splat,
            (_, Kind::Pointer(_)) | (Kind::Scalar(_), Kind::Handle(Handle::Event))
                if self.is_null(value) =>
            {
                ConversionRank::Conversion
            }
            (_, Kind::Handle(Handle::Sampler))
                if from.is_integer() && self.tree.constant(value).is_some() =>
            {
                ConversionRank::Conversion
            }
            _ => match types.pointee(from).zip(types.pointee(to)) {
                Some((from, to)) => self.pointee_fit(from, to),
                None => ConversionRank::Impossible,
            },
        }
    }

    fn pointee_fit(&self, from: Type, to: Type) -> ConversionRank {
        let same = self.tree.types.compatible(from, to);
        if !encloses(to.address_space(), from.address_space()) {
            ConversionRank::OtherSpace
        } else if !(same || from.is_void() || to.is_void()) {
            ConversionRank::OtherPointee
        } else if !to.qualifiers.contains(from.qualifiers) {
            ConversionRank::DropsQualifier
        } else if same {
            ConversionRank::Promotion
        } else {
            ConversionRank::Conversion
        }
    }

    /// Converts as assignment does, and so do initialisers, arguments and `return`.
    pub fn assigned(&mut self, expr: ExprId, to: Type) -> ExprId {
        let value = self.value(expr);
        let fit = self.fit(value, to);
        if fit >= ConversionRank::DropsQualifier {
            let (from, span) = (self.ty(value), self.span(value));
            let conversion = format!("{} to {}", self.show(from), self.show(to));
            let warning = match fit {
                ConversionRank::DropsQualifier => {
                    format!("converting {conversion} drops a qualifier")
                }
                ConversionRank::OtherPointee => {
                    format!("converting {conversion}, an incompatible pointer type")
                }
                _ => {
                    return self.error(
                        span,
                        format!("cannot convert {conversion}{}", self.advice(from, to)),
                    );
                }
            };
            self.diagnostics
                .warning(Warning::IncompatiblePointers, span, warning);
        }
        let converted = self.convert_as_told(value, to);
        if self.diagnostics.gives(Warning::ConstantConversion) {
            self.check_constant(value, converted);
        }
        converted
    }

    /// A change of sign alone, as in `uint all = -1`, is taken to be meant.
    fn check_constant(&mut self, value: ExprId, converted: ExprId) {
        let to = self.ty(converted);
        let (Some(before), Some(after)) =
            (self.tree.constant(value), self.tree.constant(converted))
        else {
            return;
        };
        if !to.is_integer() || to.is_wide() || to.scalar() == Some(Scalar::Bool) {
            return;
        }
        let range = 1i128 << (8 * self.tree.types.size(to));
        let is_kept = match self.ty(value).has_floats() {
            true => before.float() == after.integer() as f64,
            false => (-range..range).contains(&before.integer()),
        };
        if !is_kept {
            let message = format!("as {}, this becomes {}", self.show(to), after.integer());
            self.diagnostics
                .warning(Warning::ConstantConversion, self.span(value), message);
        }
    }

    fn advice(&self, from: Type, to: Type) -> String {
        if from.is_pointer() && to.is_pointer() {
            ": the address spaces differ".into()
        } else if from.is_vector() && from.lanes() == to.lanes() {
            format!(
                "; use `convert_{}`",
                self.tree.types.kind_name(to.kind, self.names)
            )
        } else {
            String::new()
        }
    }

    pub fn cast(&mut self, expr: ExprId, to: Type, span: Span) -> ExprId {
        let value = self.value(expr);
        let from = self.ty(value);
        let allowed = match (self.tree.types.pointee(from), self.tree.types.pointee(to)) {
            _ if to.is_void() => true,
            (Some(from), Some(to)) if encloses(from.address_space(), to.address_space()) => true,
            (Some(_), None) if to.is_integer() => true,
            (None, Some(_)) if from.is_integer() => true,
            _ => self.fit(value, to) < ConversionRank::OtherSpace,
        };
        if !allowed {
            let (from_name, to_name, advice) =
                (self.show(from), self.show(to), self.advice(from, to));
            return self.error(
                span,
                format!("cannot cast {from_name} to {to_name}{advice}"),
            );
        }
        let result = self.convert_as_told(value, to);
        self.tree.exprs[result].span = span;
        result
    }

    /// `__builtin_astype`, and the `as_*` built-ins.
    pub fn reinterpret(&mut self, expr: ExprId, to: Type, span: Span) -> ExprId {
        let mut value = self.value(expr);
        if self.ty(value).is_pointer() {
            value = self.convert(value, Scalar::Size.into());
        }
        let (from, types) = (self.ty(value), &self.tree.types);
        let is_number = |ty: Type| ty.element().is_some_and(|element| element != Scalar::Bool);
        if !is_number(from) || !is_number(to) || types.size(from) != types.size(to) {
            let message = format!(
                "cannot reinterpret {{}} as {}: they must be numbers of one size",
                self.show(to)
            );
            return self.type_error(span, from, &message);
        }
        match self.tree.constant(value).zip(to.scalar()) {
            Some((constant, scalar)) => {
                let bits =
                    crate::constant::Constant::from_bits(types.fixed(scalar), constant.bits());
                self.add_constant(bits, scalar, span)
            }
            None => self.add(ExprKind::Reinterpret(value), to.unqualified(), span),
        }
    }
}
