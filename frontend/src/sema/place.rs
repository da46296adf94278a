//! Expressions that name memory or a part of a value, and writes to them.

use kiln_ir::{AddressSpace, Diagnostic, Span};

use super::{Name, Sema};
use crate::operator::Arithmetic;
use crate::tree::{ExprId, ExprKind, SwizzleMask};
use crate::types::{Kind, Qualifiers, Scalar, Type};

/// The lanes that a name such as `xy`, `s01` or `hi` picks from a vector.
fn components(name: &str, lanes: u8) -> Option<Vec<u8>> {
    let padded = lanes.next_power_of_two();
    let letters = |set: &str| {
        name.chars()
            .map(|c| set.find(c).map(|at| at as u8))
            .collect::<Option<_>>()
    };
    let picked: Vec<u8> = match (name, name.strip_prefix(['s', 'S'])) {
        ("lo", _) => return Some((0..padded / 2).collect()),
        ("hi", _) => return Some((padded / 2..padded).collect()),
        ("even", _) => return Some((0..padded).step_by(2).collect()),
        ("odd", _) => return Some((1..padded).step_by(2).collect()),
        (_, Some(digits)) => digits
            .chars()
            .map(|c| Some(c.to_digit(16)? as u8))
            .collect::<Option<_>>()?,
        _ => letters("xyzw").or_else(|| letters("rgba"))?,
    };
    let is_valid =
        matches!(picked.len(), 1..=4 | 8 | 16) && picked.iter().all(|&lane| lane < lanes);
    is_valid.then_some(picked)
}

impl Sema<'_> {
    pub fn deref(&mut self, pointer: ExprId, span: Span) -> ExprId {
        let pointer = self.value(pointer);
        match self.tree.types.pointee(self.ty(pointer)) {
            Some(pointee) => self.add(ExprKind::Deref(pointer), pointee, span),
            None => self.type_error(span, self.ty(pointer), "{} is not a pointer"),
        }
    }

    pub fn address_of(&mut self, place: ExprId, span: Span) -> ExprId {
        match self.kind(place) {
            _ if self.ty(place).is_invalid() => place,
            ExprKind::Swizzle(..) | ExprKind::Lane(..) => {
                self.error(span, "a component of a vector has no address")
            }
            _ if !self.tree.is_place(place) => self.error(span, "a temporary value has no address"),
            _ => {
                let pointer = self.tree.types.pointer_to(self.ty(place));
                self.add(ExprKind::AddressOf(place), pointer, span)
            }
        }
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, span: Span) -> ExprId {
        let index = self.value(index);
        let whole = self.ty(base);
        let base = if whole.is_vector() {
            base
        } else {
            self.value(base)
        };
        let swapped = self.ty(index).is_pointer() && whole.is_integer();
        let (base, index) = if swapped {
            (index, base)
        } else {
            (base, index)
        };
        if !self.ty(index).is_integer() {
            return self.type_error(
                self.span(index),
                self.ty(index),
                "an index must be an integer, not {}",
            );
        }
        match (self.ty(base).kind, self.tree.constant(index)) {
            (Kind::Pointer(_), _) => {
                let element = self.offset(base, index, Arithmetic::Add, span);
                self.deref(element, span)
            }
            (Kind::Vector(_, lanes), Some(lane)) if lane.bits() < lanes.into() => {
                self.swizzle(base, &[lane.bits() as u8], span)
            }
            (Kind::Vector(..), Some(lane)) => self.type_error(
                span,
                whole,
                &format!("{{}} has no component {}", lane.integer()),
            ),
            (Kind::Vector(element, _), None) => {
                let index = self.convert(index, Scalar::UInt.into());
                self.add(
                    ExprKind::Lane(base, index),
                    Type::from(element).within(whole),
                    span,
                )
            }
            _ => self.type_error(
                self.span(base),
                whole,
                "{} is neither an array nor a pointer",
            ),
        }
    }

    pub fn member(&mut self, base: ExprId, name: Name) -> ExprId {
        let (whole, span) = (self.ty(base), self.span(base).to(name.span));
        if let Some(path) = self.tree.types.member_path(whole, name.symbol) {
            let offset = path.iter().map(|(_, field)| field.offset).sum();
            let ty = path
                .iter()
                .fold(whole, |whole, (_, field)| field.ty.within(whole));
            return self.add(ExprKind::Member(base, offset), ty, span);
        }
        let spelling = self.names.get(name.symbol);
        let problem = match whole.kind {
            Kind::Vector(_, lanes) => match components(spelling, lanes) {
                Some(picked) => return self.swizzle(base, &picked, span),
                None => format!("{{}} has no component `{spelling}`"),
            },
            Kind::Pointer(_) => format!("{{}} is a pointer; write `->{spelling}`"),
            Kind::Record(_) if self.tree.types.layout(whole).is_none() => {
                "{} is incomplete, so it has no members".into()
            }
            _ => format!("{{}} has no member `{spelling}`"),
        };
        self.type_error(name.span, whole, &problem)
    }

    fn swizzle(&mut self, base: ExprId, picked: &[u8], span: Span) -> ExprId {
        let whole = self.ty(base);
        let element = whole.element().unwrap_or(Scalar::Int);
        let ty = Type::with_lanes(element, picked.len() as u8).within(whole);
        let picked = picked.iter().copied();
        let kind = match self.kind(base) {
            ExprKind::Swizzle(inner, lanes) if picked.clone().all(|lane| lane < whole.lanes()) => {
                ExprKind::Swizzle(inner, picked.map(|lane| lanes.get(lane)).collect())
            }
            // The lane that three lack cannot be named in the vector that they were picked from.
            ExprKind::Swizzle(..) => ExprKind::Swizzle(self.value(base), picked.collect()),
            _ => ExprKind::Swizzle(base, picked.collect()),
        };
        self.add(kind, ty, span)
    }

    /// Reports why `target` cannot be written to, if it cannot.
    fn is_writable(&mut self, target: ExprId) -> bool {
        let (ty, span) = (self.ty(target), self.span(target));
        let repeats = |lanes: SwizzleMask| {
            let set = lanes
                .take(ty.lanes())
                .fold(0u16, |set, lane| set | 1 << lane);
            set.count_ones() < ty.lanes().into()
        };
        let error = |message: &str| Diagnostic::error(span, message);
        let problem = match (ty.kind, self.kind(target)) {
            (Kind::Invalid, _) => return false,
            _ if !self.tree.is_place(target) => error("cannot assign to a temporary value"),
            (Kind::Array(_), _) => error("cannot assign to an array"),
            _ if ty.space == Some(AddressSpace::Constant) => error(
                "cannot write to `constant` memory",
            )
            .with_help("memory that a kernel changes must be `global`, `local` or `private`"),
            _ if ty.qualifiers.contains(Qualifiers::CONST) => {
                error("cannot assign to a `const` value")
            }
            (_, ExprKind::Swizzle(_, lanes)) if repeats(lanes) => {
                error("cannot assign to a component twice")
            }
            _ if self.tree.types.layout(ty).is_none() => error(&format!(
                "cannot assign to the incomplete type {}",
                self.show(ty)
            )),
            _ => return true,
        };
        self.diagnostics.push(problem);
        false
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId) -> ExprId {
        let span = self.span(target).to(self.span(value));
        if !self.is_writable(target) {
            return self.invalid(span);
        }
        let ty = self.ty(target).unqualified();
        let value = self.assigned(value, ty);
        self.add(ExprKind::Assign(target, value), ty, span)
    }

    /// `target += operand` and the like.
    pub fn update(
        &mut self,
        operator: Arithmetic,
        target: ExprId,
        operand: ExprId,
        span: Span,
    ) -> ExprId {
        if !self.is_writable(target) {
            return self.invalid(span);
        }
        let ty = self.ty(target).unqualified();
        let previous = self.add(ExprKind::Previous, ty, self.span(target));
        let result = self.arithmetic(operator, previous, operand, span);
        let value = self.assigned(result, ty);
        let span = self.span(target).to(self.span(operand));
        self.add(
            ExprKind::Update {
                target,
                value,
                yields_previous: false,
            },
            ty,
            span,
        )
    }

    /// `++` or `--`.
    pub fn step(
        &mut self,
        operator: Arithmetic,
        target: ExprId,
        is_postfix: bool,
        span: Span,
    ) -> ExprId {
        let one = self.integer(1, Scalar::Int, span);
        let update = self.update(operator, target, one, span);
        if let ExprKind::Update {
            yields_previous, ..
        } = &mut self.tree.exprs[update].kind
        {
            *yields_previous = is_postfix;
        }
        update
    }
}
