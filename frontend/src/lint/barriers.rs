//! Barriers under a condition that is made from a work-item's id.

use kiln_dialects::builtin::Builtin;
use kiln_ir::{Span, with_stack};
use rustc_hash::FxHashSet;

use super::Lint;
use crate::operator::Arithmetic;
use crate::tree::{ExprId, ExprKind, FunctionId, Part, StmtId, StmtKind, Tree, VariableId};
use crate::warning::Warning;

/// A test that work-items of one group may pass differently.
#[derive(Clone, Copy)]
enum Cause {
    Branch(Span),
    /// With these two, the launch's sizes often keep a group together.
    Loop(Span),
    Return(Span),
}

struct Walk<'a, 'b> {
    lint: &'b mut Lint<'a>,
    with_barriers: &'b FxHashSet<FunctionId>,
    varying: FxHashSet<VariableId>,
    returned: Option<Cause>,
}

pub fn is_barrier(tree: &Tree, expr: ExprId, with_barriers: &FxHashSet<FunctionId>) -> bool {
    match tree.exprs[expr].kind {
        ExprKind::Call(callee, _) => with_barriers.contains(&callee),
        ExprKind::Builtin(overload, _) => tree.overloads[overload].builtin() == Builtin::Barrier,
        _ => false,
    }
}

impl Lint<'_> {
    pub(super) fn find_divergent_barriers(
        &mut self,
        body: StmtId,
        with_barriers: &FxHashSet<FunctionId>,
    ) {
        let mut walk = Walk {
            lint: self,
            with_barriers,
            varying: FxHashSet::default(),
            returned: None,
        };
        walk.statement(body, None);
    }
}

impl Walk<'_, '_> {
    fn statement(&mut self, id: StmtId, mut cause: Option<Cause>) {
        let tree = self.lint.tree;
        with_stack(|| match &tree.stmts[id].kind {
            &StmtKind::Expression(expr) => match self.lint.kind(expr) {
                ExprKind::Assign(target, value) => self.assign(self.lint.variable(target), value),
                _ if is_barrier(tree, expr, self.with_barriers) => self.report(expr, cause),
                _ => {}
            },
            StmtKind::Initialise(variable, parts) => {
                if let [(0, Part::Value(value))] = parts[..] {
                    self.assign(Some(*variable), value);
                }
            }
            StmtKind::Block(statements) => statements
                .iter()
                .for_each(|&inner| self.statement(inner, cause)),
            StmtKind::If { arms, otherwise } => {
                for &(test, body) in arms {
                    cause = self.varying_test(test).map(Cause::Branch).or(cause);
                    self.statement(body, cause);
                }
                otherwise.inspect(|&body| self.statement(body, cause));
            }
            StmtKind::Switch(switch) => {
                self.statement(
                    switch.body,
                    self.varying_test(switch.value).map(Cause::Branch).or(cause),
                );
            }
            StmtKind::Loop(repeat) => {
                let test = repeat.test.and_then(|test| self.varying_test(test));
                self.statement(repeat.body, cause.or(test.map(Cause::Loop)));
            }
            StmtKind::Return(_) => {
                if let Some(Cause::Branch(test)) = cause {
                    self.returned = Some(Cause::Return(test));
                }
            }
            _ => {}
        });
    }

    fn assign(&mut self, variable: Option<VariableId>, value: ExprId) {
        match variable {
            Some(variable) if self.varies(value) => self.varying.insert(variable),
            Some(variable) => self.varying.remove(&variable),
            None => false,
        };
    }

    fn report(&mut self, barrier: ExprId, cause: Option<Cause>) {
        let (warning, test, label) = match cause.or(self.returned) {
            Some(Cause::Branch(test)) => (
                Warning::DivergentBarrier,
                test,
                "this depends on the work-item's id",
            ),
            Some(Cause::Loop(test)) => (
                Warning::PossiblyDivergentBarrier,
                test,
                "the number of rounds depends on the work-item's id",
            ),
            Some(Cause::Return(test)) => (
                Warning::PossiblyDivergentBarrier,
                test,
                "some work-items return after this",
            ),
            None => return,
        };
        let message = "not all work-items of a group may reach this barrier".into();
        self.lint
            .warn_with(warning, (self.lint.span(barrier), message), (test, label));
    }

    fn varying_test(&self, test: ExprId) -> Option<Span> {
        self.varies(test).then(|| self.lint.span(test))
    }

    fn varies(&self, expr: ExprId) -> bool {
        let tree = self.lint.tree;
        let varying_operands = || {
            let operands = tree.operands(expr).into_iter();
            operands
                .filter(|&operand| with_stack(|| self.varies(operand)))
                .count()
        };
        match self.lint.kind(expr) {
            ExprKind::Load(_) => {
                (self.lint.variable(expr)).is_some_and(|it| self.varying.contains(&it))
            }
            ExprKind::Builtin(overload, arguments) => match tree.overloads[overload].builtin() {
                Builtin::GetLocalId | Builtin::GetLocalLinearId | Builtin::GetGlobalLinearId => {
                    true
                }
                // Along the other dimensions, a group often has one work-item.
                Builtin::GetGlobalId => tree
                    .constant(tree.list(arguments)[0])
                    .is_some_and(|it| !it.is_true()),
                _ => false,
            },
            // These can turn an id into the group's.
            ExprKind::Arithmetic { operator, .. } => match operator {
                Arithmetic::Divide | Arithmetic::ShiftRight => false,
                Arithmetic::Subtract => varying_operands() == 1,
                _ => varying_operands() > 0,
            },
            ExprKind::Convert(_)
            | ExprKind::Negate(_)
            | ExprKind::Compare(..)
            | ExprKind::Logical(..) => varying_operands() > 0,
            _ => false,
        }
    }
}
