//! Operators that compute a value. Those on scalar constants are folded at once.

use kiln_ir::Span;

use super::Sema;
use super::conversion::encloses;
use crate::constant::Constant;
use crate::operator::{Arithmetic, Comparison, Logical, Operator};
use crate::token::Punct;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Scalar, Type};
use crate::warning::Warning;

/// The type of a comparison of two values of type `operands`.
fn truth_type(operands: Type) -> Type {
    match operands.kind {
        Kind::Vector(element, lanes) => {
            Type::with_lanes(Scalar::integer(element.fixed_bits(), true), lanes)
        }
        _ => Scalar::Int.into(),
    }
}

fn truth(value: bool) -> ExprKind {
    ExprKind::Constant(Constant::from_bits(Scalar::Int, value.into()))
}

fn promoted(ty: Type) -> Type {
    ty.scalar().map_or(ty, |scalar| scalar.promoted().into())
}

impl Sema<'_> {
    /// `+`, `-`, `~` or `!`.
    pub fn unary(&mut self, sign: Punct, operand: ExprId, span: Span) -> ExprId {
        let value = self.value(operand);
        let ty = promoted(self.ty(value));
        let fits = match sign {
            Punct::Bang => ty.element().is_some() || ty.is_pointer(),
            Punct::Tilde => ty.element().is_some() && !ty.has_floats(),
            _ => ty.element().is_some(),
        };
        if !fits {
            return self.type_error(span, ty, &format!("`{}` cannot take {{}}", sign.spelling()));
        }
        let value = self.convert(value, ty);
        match sign {
            Punct::Minus => self.negated(value, span),
            Punct::Bang => self.compare_with_zero(Comparison::Equal, value, span),
            Punct::Tilde => {
                let ones = self.number_as(-1, ty, span);
                self.combined(Arithmetic::Xor, value, ones, span)
            }
            _ => value,
        }
    }

    fn number_as(&mut self, number: i64, ty: Type, span: Span) -> ExprId {
        let number = self.integer(number, Scalar::Int, span);
        self.convert(number, ty)
    }

    pub(super) fn negated(&mut self, value: ExprId, span: Span) -> ExprId {
        let kind = match self.tree.constant(value) {
            Some(constant) => ExprKind::Constant(constant.negate()),
            None => ExprKind::Negate(value),
        };
        self.add(kind, self.ty(value), span)
    }

    pub(super) fn compare_with_zero(
        &mut self,
        comparison: Comparison,
        value: ExprId,
        span: Span,
    ) -> ExprId {
        let zero = self.number_as(0, self.ty(value), span);
        self.compared(comparison, value, zero, span)
    }

    /// `at` is the operator's own place.
    pub fn binary(&mut self, operator: Operator, left: ExprId, right: ExprId, at: Span) -> ExprId {
        let (left, right) = (self.value(left), self.value(right));
        match operator {
            Operator::Arithmetic(operator) => self.arithmetic(operator, left, right, at),
            Operator::Comparison(comparison) => self.comparison(comparison, left, right, at),
            Operator::Logical(logical) => self.logical(logical, left, right, at),
        }
    }

    fn mismatch(&mut self, left: ExprId, right: ExprId, at: Span) -> ExprId {
        let (left, right) = (self.ty(left), self.ty(right));
        if right.is_invalid() {
            return self.invalid(at);
        }
        let message = format!("this operator cannot take {{}} and {}", self.show(right));
        self.type_error(at, left, &message)
    }

    /// The usual arithmetic conversions, with OpenCL's for vectors.
    fn common_type(&self, left: ExprId, right: ExprId) -> Option<Type> {
        // Whether a scalar may be spread over a vector. One of greater rank may not, unless it is
        // a constant: clang refuses that too, but other compilers do not, and kernels rely on it.
        let widens = |value: ExprId, scalar: Scalar, element: Scalar| match (
            scalar.is_float(),
            element.is_float(),
        ) {
            (false, true) => true,
            (true, false) => false,
            _ => {
                self.tree.types.fixed(scalar).fixed_bits() <= element.fixed_bits()
                    || self.tree.constant(value).is_some()
            }
        };
        let (a, b) = (self.ty(left), self.ty(right));
        match (a.kind, b.kind) {
            (Kind::Scalar(a), Kind::Scalar(b)) => Some(
                a.promoted()
                    .common(b.promoted(), self.options.address_bits)
                    .into(),
            ),
            (Kind::Vector(..), Kind::Vector(..)) => (a.kind == b.kind).then_some(a),
            (Kind::Vector(element, _), Kind::Scalar(scalar)) => {
                widens(right, scalar, element).then_some(a)
            }
            (Kind::Scalar(scalar), Kind::Vector(element, _)) => {
                widens(left, scalar, element).then_some(b)
            }
            _ => None,
        }
    }

    /// The type in which two pointers, or a pointer and a null, meet.
    fn common_pointer(&mut self, left: ExprId, right: ExprId, at: Span) -> Option<Type> {
        let (a, b) = (self.ty(left), self.ty(right));
        if a.is_pointer() && self.is_null(right) {
            return Some(a);
        }
        if b.is_pointer() && self.is_null(left) {
            return Some(b);
        }
        let (x, y) = (self.tree.types.pointee(a)?, self.tree.types.pointee(b)?);
        let (first, second) = (x.address_space(), y.address_space());
        let space = [first, second]
            .into_iter()
            .find(|&s| encloses(s, first) && encloses(s, second))?;
        let same = self.tree.types.compatible(x, y);
        if !(same || x.is_void() || y.is_void()) {
            let message = format!(
                "{} and {} are incompatible pointer types",
                self.show(a),
                self.show(b)
            );
            self.diagnostics
                .warning(Warning::IncompatiblePointers, at, message);
        }
        let pointee = if same { x } else { Kind::Void.into() };
        Some(
            self.tree
                .types
                .pointer_to(pointee.within(x).within(y).in_space(space)),
        )
    }

    pub(super) fn arithmetic(
        &mut self,
        operator: Arithmetic,
        left: ExprId,
        right: ExprId,
        at: Span,
    ) -> ExprId {
        let right = self.value(right);
        let (a, b, span) = (
            self.ty(left),
            self.ty(right),
            self.span(left).to(self.span(right)),
        );
        let ty = match operator {
            Arithmetic::Add | Arithmetic::Subtract if a.is_pointer() && b.is_integer() => {
                return self.offset(left, right, operator, span);
            }
            Arithmetic::Add if a.is_integer() && b.is_pointer() => {
                return self.offset(right, left, operator, span);
            }
            Arithmetic::Subtract if a.is_pointer() && b.is_pointer() => {
                return self.distance(left, right, at);
            }
            Arithmetic::ShiftLeft | Arithmetic::ShiftRight => {
                let is_count = b.element().is_some() && !b.has_floats();
                let fits = a.element().is_some() && (b.lanes() == 1 || b.lanes() == a.lanes());
                (is_count && fits).then_some(promoted(a))
            }
            _ => self.common_type(left, right),
        };
        let Some(ty) = ty.filter(|ty| operator.takes_floats() || !ty.has_floats()) else {
            return self.mismatch(left, right, at);
        };
        let (left, right) = (self.convert(left, ty), self.convert(right, ty));
        self.combined(operator, left, right, span)
    }

    fn combined(
        &mut self,
        operator: Arithmetic,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> ExprId {
        let constants = self.tree.constant(left).zip(self.tree.constant(right));
        let kind = match constants.and_then(|(a, b)| a.apply(operator, b)) {
            Some(result) => ExprKind::Constant(result),
            None => ExprKind::Arithmetic {
                operator,
                left,
                right,
                may_contract: self.contract,
            },
        };
        self.add(kind, self.ty(left), span)
    }

    /// Moves a pointer forward for `Add`, and back for `Subtract`.
    pub(super) fn offset(
        &mut self,
        pointer: ExprId,
        count: ExprId,
        direction: Arithmetic,
        span: Span,
    ) -> ExprId {
        let ty = self.ty(pointer);
        if let Some(pointee) = self.tree.types.pointee(ty)
            && !pointee.is_void()
            && self.tree.types.layout(pointee).is_none()
        {
            return self.type_error(
                span,
                pointee,
                "cannot step a pointer to the incomplete type {}",
            );
        }
        // Negating an unsigned count must not be taken for a signed overflow.
        let mut count = self.convert(count, Scalar::Size.into());
        if direction == Arithmetic::Subtract {
            count = self.negated(count, span);
        }
        self.add(ExprKind::Offset(pointer, count), ty, span)
    }

    fn distance(&mut self, left: ExprId, right: ExprId, at: Span) -> ExprId {
        let types = &self.tree.types;
        let pointees = types
            .pointee(self.ty(left))
            .zip(types.pointee(self.ty(right)));
        let comparable = pointees.is_some_and(|(a, b)| types.compatible(a, b) && types.size(a) > 0);
        let Some(ty) = comparable
            .then(|| self.common_pointer(left, right, at))
            .flatten()
        else {
            return self.mismatch(left, right, at);
        };
        let kind = ExprKind::Distance(self.convert(left, ty), self.convert(right, ty));
        self.add(kind, Scalar::PtrDiff, self.span(left).to(self.span(right)))
    }

    fn comparison(
        &mut self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
        at: Span,
    ) -> ExprId {
        let Some(ty) = self
            .common_type(left, right)
            .or_else(|| self.common_pointer(left, right, at))
            .or_else(|| self.pointer_beside_integer(left, right, at))
        else {
            return self.mismatch(left, right, at);
        };
        let (left, right) = (self.convert(left, ty), self.convert(right, ty));
        self.compared(
            comparison,
            left,
            right,
            self.span(left).to(self.span(right)),
        )
    }

    fn pointer_beside_integer(&mut self, left: ExprId, right: ExprId, at: Span) -> Option<Type> {
        let types = [self.ty(left), self.ty(right)];
        let pointer = types.into_iter().find(|ty| ty.is_pointer())?;
        types.into_iter().find(|ty| ty.is_integer())?;
        self.diagnostics.warning(
            Warning::PointerIntegerCompare,
            at,
            "this compares a pointer with an integer",
        );
        Some(pointer)
    }

    fn compared(
        &mut self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> ExprId {
        let kind = match self.tree.constant(left).zip(self.tree.constant(right)) {
            Some((a, b)) => truth(a.compare(comparison, b)),
            None => ExprKind::Compare(comparison, left, right),
        };
        self.add(kind, truth_type(self.ty(left)), span)
    }

    fn logical(&mut self, logical: Logical, left: ExprId, right: ExprId, at: Span) -> ExprId {
        let span = self.span(left).to(self.span(right));
        if self.ty(left).is_vector() || self.ty(right).is_vector() {
            let Some(ty) = self.common_type(left, right) else {
                return self.mismatch(left, right, at);
            };
            let [left, right] = [left, right].map(|side| {
                let side = self.convert(side, ty);
                self.compare_with_zero(Comparison::NotEqual, side, span)
            });
            let operator = if logical == Logical::And {
                Arithmetic::And
            } else {
                Arithmetic::Or
            };
            return self.combined(operator, left, right, span);
        }
        let (left, right) = (self.test(left), self.test(right));
        let kind = match (self.tree.constant(left), self.tree.constant(right)) {
            (Some(a), _) if a.is_true() == logical.decided_by() => truth(a.is_true()),
            (Some(_), Some(b)) => truth(b.is_true()),
            _ => ExprKind::Logical(logical, left, right),
        };
        self.add(kind, Scalar::Int, span)
    }

    pub fn conditional(
        &mut self,
        test: ExprId,
        then: ExprId,
        otherwise: ExprId,
        at: Span,
    ) -> ExprId {
        let span = self.span(test).to(self.span(otherwise));
        let (test, then, otherwise) = (self.value(test), self.value(then), self.value(otherwise));
        let (a, b) = (self.ty(then), self.ty(otherwise));
        let is_per_lane = self.ty(test).is_vector();
        let test = if is_per_lane { test } else { self.test(test) };
        let ty = match (a.kind, b.kind) {
            (Kind::Scalar(a), Kind::Scalar(b)) if is_per_lane => {
                let element = self
                    .tree
                    .types
                    .fixed(a.common(b, self.options.address_bits));
                (element != Scalar::Bool && !element.is_wide())
                    .then(|| Type::with_lanes(element, self.ty(test).lanes()))
            }
            (Kind::Void, _) | (_, Kind::Void) => Some(Kind::Void.into()),
            (Kind::Record(_) | Kind::Handle(_), _) => (a.kind == b.kind).then_some(a),
            _ => self
                .common_type(then, otherwise)
                .or_else(|| self.common_pointer(then, otherwise, at)),
        };
        let Some(ty) = ty else {
            return self.mismatch(then, otherwise, at);
        };
        if is_per_lane
            && (self.ty(test).has_floats() || truth_type(self.ty(test)).kind != truth_type(ty).kind)
        {
            let message = format!(
                "{{}} cannot choose between values of type {}",
                self.show(ty)
            );
            return self.type_error(self.span(test), self.ty(test), &message);
        }
        let (then, otherwise) = (self.convert(then, ty), self.convert(otherwise, ty));
        match self.tree.constant(test) {
            Some(test) if test.is_true() => then,
            Some(_) => otherwise,
            None => self.add(
                ExprKind::Conditional {
                    test,
                    then,
                    otherwise,
                },
                ty,
                span,
            ),
        }
    }

    /// For a value that is computed once and used again: its first use, and any later one.
    pub fn first_and_later(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let value = self.value(value);
        let value = self.folded(value);
        match self.tree.constant(value) {
            Some(_) => (value, value),
            None => self.remember(value),
        }
    }

    pub fn comma(&mut self, left: ExprId, right: ExprId) -> ExprId {
        let (left, right) = (self.value(left), self.value(right));
        self.add(
            ExprKind::Comma(left, right),
            self.ty(right),
            self.span(left).to(self.span(right)),
        )
    }

    /// `last`, after those of `values` that are not constants.
    pub(super) fn after_effects(&mut self, values: &[ExprId], last: ExprId) -> ExprId {
        values
            .iter()
            .rfold(last, |rest, &value| match self.tree.constant(value) {
                Some(_) => rest,
                None => self.comma(value, rest),
            })
    }
}
