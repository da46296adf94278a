//! Slips that show in one expression, statement or declaration.

use rustc_hash::FxHashMap;

use super::Lint;
use crate::operator::Arithmetic;
use crate::tree::{ExprId, ExprKind, StmtId, StmtKind, Storage, VariableId};
use crate::warning::Warning;

impl Lint<'_> {
    pub(super) fn find_slips(&mut self) {
        self.indices_out_of_range();
        if self.diagnostics.gives_optional() {
            self.exprs().for_each(|expr| self.expression_slips(expr));
            self.stmts()
                .for_each(|statement| self.statement_slips(statement));
            self.unused_variables();
        }
    }

    fn indices_out_of_range(&mut self) {
        let (tree, mut dead) = (self.tree, None);
        for expr in self.exprs() {
            let (ExprKind::Load(place)
            | ExprKind::Assign(place, _)
            | ExprKind::Update { target: place, .. }) = self.kind(expr)
            else {
                continue;
            };
            // An array of one often stands for a longer one at the end of a struct.
            if let Some(subscript) = tree.subscript(place)
                && let Some(index) = subscript.index.and_then(|index| tree.constant(index))
                && subscript.length > 1
                && index.bits() >= subscript.length.into()
                && !*dead.get_or_insert_with(|| self.has_dead_code())
            {
                let message = format!(
                    "index {} is outside this array of {}",
                    index.integer(),
                    subscript.length
                );
                self.warn(Warning::ArrayBounds, self.span(place), message);
            }
        }
    }

    /// Macros leave code that never runs, in which any index is right.
    fn has_dead_code(&self) -> bool {
        let is_known = |test| self.tree.constant(test).is_some();
        self.stmts()
            .any(|statement| match &self.tree.stmts[statement].kind {
                StmtKind::If { arms, .. } => arms.iter().any(|&(test, _)| is_known(test)),
                StmtKind::Switch(switch) => is_known(switch.value),
                _ => false,
            })
    }

    fn expression_slips(&mut self, expr: ExprId) {
        let (tree, span, ty) = (self.tree, self.span(expr), self.tree.ty(expr));
        match self.kind(expr) {
            ExprKind::Assign(target, value) if self.are_one_variable(target, value) => {
                self.warn(
                    Warning::SelfAssign,
                    span,
                    "this assigns a variable to itself",
                );
            }
            // For a float, that is a test for NaN.
            ExprKind::Compare(_, left, right)
                if self.are_one_variable(left, right) && !tree.ty(left).has_floats() =>
            {
                self.warn(
                    Warning::TautologicalCompare,
                    span,
                    "this compares a variable with itself",
                );
            }
            ExprKind::Arithmetic {
                operator, right, ..
            } if ty.is_integer() => {
                let (Some(known), bits) = (tree.constant(right), 8 * tree.types.size(ty)) else {
                    return;
                };
                match operator {
                    Arithmetic::Divide | Arithmetic::Remainder if !known.is_true() => {
                        self.warn(Warning::DivisionByZero, span, "this divides by zero");
                    }
                    Arithmetic::ShiftLeft | Arithmetic::ShiftRight
                        if known.bits() >= bits.into() =>
                    {
                        let message = format!(
                            "the type has {bits} bits, so this shifts by {}",
                            known.bits() % u128::from(bits)
                        );
                        self.warn(Warning::ShiftCount, span, message);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// All that a macro expands to has one place, and may well be meant.
    fn are_one_variable(&self, first: ExprId, second: ExprId) -> bool {
        self.variable(first)
            .is_some_and(|variable| self.variable(second) == Some(variable))
            && self.span(first) != self.span(second)
    }

    /// Such as `a[i] = i++`. Operators that order their operands are not looked into.
    fn unsequenced_changes(&mut self, whole: ExprId) {
        let (mut pending, mut changes) = (vec![whole], Vec::new());
        let mut mentions = FxHashMap::<VariableId, u32>::default();
        while let Some(expr) = pending.pop() {
            match self.kind(expr) {
                ExprKind::Logical(..) | ExprKind::Conditional { .. } | ExprKind::Comma(..) => {}
                ExprKind::Variable(variable) => *mentions.entry(variable).or_default() += 1,
                ExprKind::Update { target, .. }
                    if expr != whole
                        && let Some(variable) = self.variable(target) =>
                {
                    *mentions.entry(variable).or_default() += 1;
                    changes.push((variable, expr));
                }
                _ => pending.extend(self.tree.operands(expr)),
            }
        }
        if let Some(&(variable, change)) = changes.iter().find(|(it, _)| mentions[it] > 1) {
            let message = format!(
                "`{}` is changed here and used beside it, in an order that differs between compilers",
                self.name(variable)
            );
            self.warn(Warning::Unsequenced, self.span(change), message);
        }
    }

    fn statement_slips(&mut self, statement: StmtId) {
        if let StmtKind::Expression(expr) | StmtKind::Return(Some(expr)) =
            self.tree.stmts[statement].kind
        {
            self.unsequenced_changes(expr);
        }
        match self.tree.stmts[statement].kind {
            StmtKind::Expression(expr) if !self.tree.ty(expr).is_void() => match self.kind(expr) {
                ExprKind::Compare(..)
                | ExprKind::Arithmetic { .. }
                | ExprKind::Negate(_)
                | ExprKind::Load(_)
                    if !self.tree.ty(self.tree.operands(expr)[0]).is_volatile() =>
                {
                    self.warn(
                        Warning::UnusedValue,
                        self.span(expr),
                        "the value of this is not used",
                    );
                }
                _ => {}
            },
            StmtKind::Return(Some(value)) => {
                if let ExprKind::AddressOf(place) = self.kind(value)
                    && let Some(variable) = self.root(place)
                    && matches!(self.tree.variables[variable].storage, Storage::Automatic)
                {
                    let message = format!(
                        "`{}` ends with the function, so its address is of no use",
                        self.name(variable)
                    );
                    self.warn(Warning::ReturnStackAddress, self.span(value), message);
                }
            }
            _ => {}
        }
    }

    fn unused_variables(&mut self) {
        let (tree, mut assignments) = (self.tree, FxHashMap::<VariableId, u32>::default());
        for statement in self.stmts() {
            if let StmtKind::Expression(expr) = tree.stmts[statement].kind
                && let ExprKind::Assign(target, _) | ExprKind::Update { target, .. } =
                    self.kind(expr)
                && let Some(variable) = self.variable(target)
            {
                *assignments.entry(variable).or_default() += 1;
            }
        }
        for &id in &self.function.locals {
            let (variable, name) = (&tree.variables[id], self.name(id));
            if variable.mentions == 0 {
                self.warn(
                    Warning::UnusedVariable,
                    variable.span,
                    format!("`{name}` is never used"),
                );
            } else if assignments.get(&id) == Some(&variable.mentions) && !variable.ty.is_volatile()
            {
                self.warn(
                    Warning::UnusedButSet,
                    variable.span,
                    format!("`{name}` is set, but never read"),
                );
            }
        }
    }
}
