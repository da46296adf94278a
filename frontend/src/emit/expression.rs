//! Expressions, for their value, their truth, or only their effects.

use kiln_dialects::cir::{BinaryKind, Build, CastKind, Extract, Narrow, Predicate, Splat, Vector};
use kiln_ir::{Type as IrType, Value};

use super::Emitter;
use crate::operator::Comparison;
use crate::tree::{Expr, ExprId, ExprKind};
use crate::types::{Kind, Scalar, Type};

impl Emitter<'_> {
    /// Writes the ops of one expression, with its location.
    #[inline]
    pub(super) fn within<R>(&mut self, expr: ExprId, write: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.b.location, self.tree.exprs[expr].span);
        let result = kiln_ir::with_stack(|| write(self));
        self.b.location = outer;
        result
    }

    pub(super) fn discard(&mut self, expr: ExprId) {
        let Expr { kind, ty, .. } = self.tree.exprs[expr];
        self.within(expr, |this| match kind {
            ExprKind::Constant(_) => {}
            ExprKind::Convert(inner) => this.discard(inner),
            ExprKind::Comma(first, last) => {
                this.discard(first);
                this.discard(last);
            }
            ExprKind::Conditional {
                test,
                then,
                otherwise,
            } if !this.tree.ty(test).is_vector() => {
                let condition = this.truth(test);
                this.either(condition, |this, side| {
                    this.discard(if side { then } else { otherwise })
                });
            }
            ExprKind::Block(block, _) => this.scope(|this, _| this.body(block)),
            ExprKind::Call(id, arguments) => _ = this.call(id, this.tree.list(arguments), ty),
            ExprKind::Builtin(id, arguments) => _ = this.builtin(id, this.tree.list(arguments), ty),
            ExprKind::Fence(kind) => this.fence(kind),
            _ if ty.is_aggregate() => _ = this.place(expr),
            _ => _ = this.value(expr),
        });
    }

    /// The value of an expression that is neither void nor a struct.
    pub(super) fn value(&mut self, expr: ExprId) -> Value {
        self.within(expr, |this| this.compute(expr))
    }

    fn compute(&mut self, expr: ExprId) -> Value {
        let tree = self.tree;
        let Expr { kind, ty, .. } = tree.exprs[expr];
        match kind {
            ExprKind::Invalid => unreachable!("a program with errors is not emitted"),
            ExprKind::Constant(constant) => self.constant(constant.bits(), ty),
            ExprKind::Load(place) => self.compute(place),
            ExprKind::Variable(id) if let Some(sampler) = self.static_sampler(id) => sampler,
            ExprKind::Variable(_)
            | ExprKind::Literal(..)
            | ExprKind::Deref(_)
            | ExprKind::Member(..)
            | ExprKind::Block(..) => {
                let place = self.place(expr);
                self.load(place)
            }
            ExprKind::AddressOf(place) => self.place(place).address,
            ExprKind::Swizzle(whole, lanes) => {
                let whole = self.value(whole);
                self.swizzle(whole, lanes.take(ty.lanes()))
            }
            ExprKind::Lane(whole, index) => {
                let (whole, index) = (self.value(whole), self.value(index));
                Extract::build(&mut self.b, whole, index)
            }
            ExprKind::Convert(inner) if ty.kind != Kind::Scalar(Scalar::Bool) => {
                self.conversion(inner, ty)
            }
            ExprKind::Convert(_) | ExprKind::Compare(..) | ExprKind::Logical(..) => {
                let (truth, to) = (self.truth(expr), self.ir_type(ty));
                self.b.resize(truth, to, ty.is_vector())
            }
            ExprKind::Reinterpret(inner) => self.reinterpretation(inner, ty),
            ExprKind::Splat(lane) => {
                let (lane, ty) = (self.value(lane), self.ir_type(ty));
                Splat::build(&mut self.b, lane, ty)
            }
            ExprKind::Vector(parts) => self.vector(tree.list(parts), ty),
            ExprKind::Negate(operand) => self.negation(operand),
            ExprKind::Arithmetic {
                operator,
                left,
                right,
                may_contract,
            } => {
                let fused = may_contract
                    .then(|| self.multiply_add(operator, left, right))
                    .flatten();
                fused.unwrap_or_else(|| self.arithmetic(operator, left, right))
            }
            ExprKind::Conditional {
                test,
                then,
                otherwise,
            } => self.conditional(test, then, otherwise),
            ExprKind::Comma(first, last) => {
                self.discard(first);
                self.value(last)
            }
            ExprKind::Offset(pointer, count) => {
                let pointer = self.value(pointer);
                self.offset(pointer, ty, count)
            }
            ExprKind::Distance(to, from) => self.distance(to, from),
            ExprKind::Assign(target, value) => {
                let (value, target) = (self.value(value), self.target(target));
                self.write(&target, value);
                value
            }
            ExprKind::Update {
                target,
                value,
                yields_previous,
            } => self.update(target, value, yields_previous),
            ExprKind::Previous => self.previous(),
            ExprKind::Atomic(call, operands) => self.atomic_call(call, tree.list(operands)),
            ExprKind::Bytes(operation, operands) => self.byte_loop(operation, operands),
            ExprKind::Fence(_) => unreachable!("it is void"),
            ExprKind::Narrow(pointer) => {
                let (pointer, ty) = (self.value(pointer), self.ir_type(ty));
                Narrow::build(&mut self.b, pointer, ty)
            }
            ExprKind::Call(id, arguments) => self
                .call(id, tree.list(arguments), ty)
                .expect("it is not void"),
            ExprKind::Builtin(id, arguments) => self
                .builtin(id, tree.list(arguments), ty)
                .expect("it is not void"),
        }
    }

    /// Whether a scalar is not zero, as an `i1`; for a comparison of vectors, one for each lane.
    pub(super) fn truth(&mut self, expr: ExprId) -> Value {
        let tree = self.tree;
        let is_bool = |expr| tree.ty(expr).kind == Kind::Scalar(Scalar::Bool);
        if let Some(constant) = tree.constant(expr) {
            return self.b.int(constant.is_true().into(), IrType::I1);
        }
        self.within(expr, |this| match tree.exprs[expr].kind {
            ExprKind::Convert(inner) if is_bool(expr) || is_bool(inner) => this.truth(inner),
            ExprKind::Compare(Comparison::Equal, left, right) if this.is_negation(left, right) => {
                let truth = this.truth(left);
                this.b.not(truth)
            }
            ExprKind::Compare(comparison, left, right) => this.comparison(comparison, left, right),
            ExprKind::Logical(logical, left, right) => {
                let left = this.truth(left);
                this.choose(left, IrType::I1, |this, side| {
                    if side == logical.decided_by() {
                        this.b.int(side.into(), IrType::I1)
                    } else {
                        this.truth(right)
                    }
                })
            }
            _ => {
                let mut value = this.value(expr);
                if tree.ty(expr).is_wide() {
                    value = this.either_word(value);
                }
                let ty = this.b.ty(value);
                let zero = this.b.zero(ty);
                this.b.compare(
                    if ty.is_float() {
                        Predicate::Une
                    } else {
                        Predicate::Ne
                    },
                    value,
                    zero,
                )
            }
        })
    }

    /// Whether `left == right` is `!left` for a `left` that is itself a truth.
    fn is_negation(&self, left: ExprId, right: ExprId) -> bool {
        matches!(
            self.tree.exprs[left].kind,
            ExprKind::Compare(..) | ExprKind::Logical(..)
        ) && self
            .tree
            .constant(right)
            .is_some_and(|right| !right.is_true())
    }

    fn conditional(&mut self, test: ExprId, then: ExprId, otherwise: ExprId) -> Value {
        if self.tree.ty(test).is_vector() {
            let [test, then, otherwise] = [test, then, otherwise].map(|expr| self.value(expr));
            let has_top_bit = self.b.compare_int(Predicate::Slt, test, 0);
            return self.b.select(has_top_bit, then, otherwise);
        }
        let (condition, ty) = (self.truth(test), self.ir_type(self.tree.ty(then)));
        self.choose(condition, ty, |this, side| {
            this.value(if side { then } else { otherwise })
        })
    }

    fn vector(&mut self, parts: &[ExprId], ty: Type) -> Value {
        let mut lanes = Vec::with_capacity(ty.lanes().into());
        for &part in parts {
            let value = self.value(part);
            match self.tree.ty(part).lanes() {
                1 => lanes.push(value),
                count => lanes.extend((0..count).map(|lane| self.b.lane(value, lane.into()))),
            }
        }
        let ty = self.ir_type(ty);
        Vector::build(&mut self.b, &lanes, ty)
    }

    fn distance(&mut self, to: ExprId, from: ExprId) -> Value {
        let stride = self.stride(self.tree.ty(to));
        let [to, from] = [to, from].map(|pointer| {
            let pointer = self.value(pointer);
            self.b
                .convert(CastKind::PointerToIndex, pointer, IrType::INDEX)
        });
        let bytes = self.b.binary(BinaryKind::Sub, to, from);
        self.b.binary_int(BinaryKind::SDiv, bytes, stride as i64)
    }

    fn update(&mut self, target: ExprId, value: ExprId, yields_previous: bool) -> Value {
        let target = self.target(target);
        self.frame.updates.push((target, None));
        let value = self.value(value);
        let (target, previous) = self.frame.updates.pop().expect("updates nest");
        self.write(&target, value);
        previous.filter(|_| yields_previous).unwrap_or(value)
    }

    fn previous(&mut self) -> Value {
        let (target, _) = self
            .frame
            .updates
            .pop()
            .expect("only an update has a previous value");
        let value = self.read(&target);
        self.frame.updates.push((target, Some(value)));
        value
    }

    /// Two operands in order, but in `x += f()` the call comes before `x` is read.
    pub(super) fn operands<R>(
        &mut self,
        left: ExprId,
        right: impl FnOnce(&mut Self) -> R,
    ) -> (Value, R) {
        let unconverted = match self.tree.exprs[left].kind {
            ExprKind::Convert(inner) => self.tree.exprs[inner].kind,
            kind => kind,
        };
        if let ExprKind::Previous = unconverted {
            let right = right(self);
            return (self.value(left), right);
        }
        (self.value(left), right(self))
    }
}
