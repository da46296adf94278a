//! `switch`. Usually a row of `if`s in one scope; with labels nested in it, a jump to one of them.

use std::ops::Range;

use kiln_dialects::cir::{BinaryKind, Build, Predicate};
use kiln_ir::{Type as IrType, Value};

use super::Emitter;
use crate::constant::Constant;
use crate::tree::{LabelKind, StmtId, StmtKind, Switch};

impl Emitter<'_> {
    pub(super) fn switch(&mut self, switch: &Switch, marks: &Range<u32>) {
        self.scope(|this, end| match &this.tree.stmts[switch.body].kind {
            StmtKind::Block(statements) if switch.is_flat => {
                let matches = this.matches(switch);
                this.breakable(end, |this| this.cases(statements, matches));
            }
            _ => {
                if this.is_entered(marks) {
                    let sought = this.sought();
                    let is_passing = this.b.compare_int(Predicate::Ne, sought, 0);
                    this.when(is_passing, false, |this| this.seek_case(switch, end));
                } else {
                    this.seek_case(switch, end);
                }
                this.breakable(end, |this| this.body(switch.body));
            }
        });
    }

    fn breakable(&mut self, end: Value, body: impl FnOnce(&mut Self)) {
        self.frame.breaks.push(end);
        body(self);
        self.frame.breaks.pop();
    }

    /// For each case in order, whether it is the one chosen.
    fn matches(&mut self, switch: &Switch) -> Vec<Value> {
        let tree = self.tree;
        let (ty, value) = (tree.ty(switch.value), self.value(switch.value));
        let compare = |this: &mut Self, predicate, bound: Constant| {
            let bound = this.constant(bound.bits(), ty);
            this.compare(ty, predicate, value, bound)
        };
        let mut test = |kind| match kind {
            LabelKind::Case(low, high) if low == high => Some(compare(self, Predicate::Eq, low)),
            LabelKind::Case(low, high) => {
                let bounds = [(Predicate::Sge, low), (Predicate::Sle, high)];
                let [above, below] = bounds.map(|(signed, bound)| match bound.scalar.is_signed() {
                    true => compare(self, signed, bound),
                    false => compare(self, signed.unsigned(), bound),
                });
                Some(self.b.binary(BinaryKind::And, above, below))
            }
            LabelKind::Default | LabelKind::Named => None,
        };
        let tests: Vec<_> = switch
            .cases
            .iter()
            .map(|&case| test(tree.labels[case].kind))
            .collect();
        let mut default = || {
            let any = self.any_of(tests.iter().flatten().copied());
            self.b.not(any)
        };
        tests
            .iter()
            .map(|test| test.unwrap_or_else(&mut default))
            .collect()
    }

    fn any_of(&mut self, truths: impl Iterator<Item = Value>) -> Value {
        let any = truths.reduce(|a, b| self.b.binary(BinaryKind::Or, a, b));
        any.unwrap_or_else(|| self.b.zero(IrType::I1))
    }

    /// Each run of statements runs if one of its labels matches, or the run before falls into it.
    fn cases(&mut self, statements: &[StmtId], matches: Vec<Value>) {
        let tree = self.tree;
        let is_label = |&id: &StmtId| matches!(tree.stmts[id].kind, StmtKind::Label(_));
        let mut matches = matches.into_iter();
        let mut entries = Vec::new();
        for run in statements.chunk_by(|a, b| is_label(a) == is_label(b)) {
            if is_label(&run[0]) {
                entries.extend(matches.by_ref().take(run.len()));
            } else if !entries.is_empty() {
                let condition = self.any_of(entries.drain(..));
                self.when(condition, true, |this| {
                    this.sequence(run);
                    entries.extend((!this.has_ended()).then_some(condition));
                });
            }
        }
    }

    /// Starts a jump to the case that matches or, if none does, leaves by `end`.
    fn seek_case(&mut self, switch: &Switch, end: Value) {
        let mut sought = self.b.zero(IrType::I32);
        for (&case, is_match) in switch.cases.iter().zip(self.matches(switch)) {
            let number = self.label_number(case);
            sought = self.b.select(is_match, number, sought);
        }
        self.set_sought(sought);
        let has_match = self.b.compare_int(Predicate::Ne, sought, 0);
        self.when(has_match, false, |this| this.break_to(end));
    }
}
