//! Statements: blocks, `if`, and loops.

use std::ops::Range;

use kiln_dialects::cir::{self, Break, Build, Continue, Predicate};
use kiln_dialects::llvm::LoopHints;
use kiln_ir::{Type as IrType, Value};

use super::Emitter;
use crate::limits;
use crate::tree::{ExprId, Loop, StmtId, StmtKind};

/// A longer chain of `else if` is written side by side, so that it adds no depth.
const MOST_NESTED_ARMS: usize = 16;

impl Emitter<'_> {
    /// A statement that is not one of a block's.
    pub(super) fn body(&mut self, id: StmtId) {
        self.sequence(&[id]);
    }

    pub(super) fn statement(&mut self, id: StmtId) {
        let statement = &self.tree.stmts[id];
        if self.b.op_count() > limits::OPS {
            return self
                .diagnostics
                .refuse_growth(statement.span, "operations", limits::OPS);
        }
        if self.has_ended() {
            return;
        }
        let outer = std::mem::replace(&mut self.b.location, statement.span);
        kiln_ir::with_stack(|| match statement.kind {
            StmtKind::Expression(expr) => self.discard(expr),
            StmtKind::Initialise(variable, ref parts) => self.initialise(variable, parts),
            StmtKind::Copy { to, from } => {
                let (to, from) = (self.variable(to), self.variable(from));
                self.copy(to, from);
            }
            StmtKind::Block(ref statements) => self.sequence(statements),
            StmtKind::If {
                ref arms,
                otherwise,
            } => self.if_statement(arms, otherwise),
            StmtKind::Loop(ref repeat) => self.loop_statement(repeat),
            StmtKind::Switch(ref switch) => self.switch(switch, &statement.marks),
            StmtKind::Label(label) => self.arrive(label),
            StmtKind::Goto(label) => self.goto(label),
            StmtKind::Break => self.break_to(*self.frame.breaks.last().expect("sema found a loop")),
            StmtKind::Continue => {
                self.break_to(*self.frame.continues.last().expect("sema found a loop"))
            }
            StmtKind::Return(value) => self.return_statement(value),
        });
        self.b.location = outer;
    }

    pub(super) fn break_to(&mut self, label: Value) {
        Break::build(&mut self.b, label, &[]);
    }

    /// Whether to run `body`. A jump that is on its way to a label skips the test.
    fn guard(&mut self, test: ExprId, body: &Range<u32>, may_be_passing: bool) -> Value {
        if !may_be_passing {
            return self.truth(test);
        }
        let sought = self.sought();
        let is_passing = self.b.compare_int(Predicate::Ne, sought, 0);
        self.choose(is_passing, IrType::I1, |this, side| {
            if side {
                this.is_among(sought, body)
            } else {
                this.truth(test)
            }
        })
    }

    fn if_statement(&mut self, arms: &[(ExprId, StmtId)], otherwise: Option<StmtId>) {
        let mut bodies = arms.iter().map(|&(_, body)| body).chain(otherwise);
        let is_entered = bodies.any(|body| self.is_entered(&self.tree.stmts[body].marks));
        if arms.len() <= MOST_NESTED_ARMS {
            return self.nested_arms(arms, otherwise, is_entered);
        }
        self.scope(|this, end| {
            for &(test, body) in arms {
                let condition = this.guard(test, &this.tree.stmts[body].marks, is_entered);
                this.when(condition, true, |this| {
                    this.body(body);
                    if !this.has_ended() {
                        this.break_to(end);
                    }
                });
            }
            this.nested_arms(&[], otherwise, is_entered);
        });
    }

    fn nested_arms(
        &mut self,
        arms: &[(ExprId, StmtId)],
        otherwise: Option<StmtId>,
        is_entered: bool,
    ) {
        let [(test, body), ref rest @ ..] = *arms else {
            return self.sequence(otherwise.as_slice());
        };
        let condition = self.guard(test, &self.tree.stmts[body].marks, is_entered);
        self.either(condition, |this, side| {
            if side {
                this.body(body)
            } else {
                this.nested_arms(rest, otherwise, is_entered)
            }
        });
    }

    /// A loop, whose label `body` gets. At the body's end it goes round again if `repeats`.
    pub(super) fn repeat(
        &mut self,
        hints: LoopHints,
        repeats: bool,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let op = cir::Loop::create(&mut self.b, &[], &[]);
        hints.attach(&mut self.b, op.into());
        let label = op.label(&self.b);
        self.enter(op.block(&self.b));
        body(self, label);
        self.leave(|b| {
            if repeats {
                _ = Continue::build(b, label, &[])
            } else {
                _ = Break::build(b, label, &[])
            }
        });
    }

    fn loop_statement(
        &mut self,
        &Loop {
            test,
            tests_last,
            step,
            body,
            hints,
        }: &Loop,
    ) {
        let known = test
            .and_then(|test| self.tree.constant(test))
            .map(|test| test.is_true());
        if tests_last && known == Some(false) {
            return self.scope(|this, end| this.loop_body(body, end, end));
        }
        let test = test.filter(|_| known != Some(true));
        let marks = &self.tree.stmts[body].marks;
        let may_be_passing = !tests_last && self.is_entered(marks);
        let check = |this: &mut Self, end| {
            if let Some(test) = test {
                let condition = this.guard(test, marks, may_be_passing);
                this.when(condition, false, |this| this.break_to(end));
            }
        };
        self.repeat(hints, true, |this, end| {
            if !tests_last {
                check(this, end);
            }
            this.scope(|this, next| this.loop_body(body, end, next));
            step.into_iter().for_each(|step| this.discard(step));
            if tests_last {
                check(this, end);
            }
        });
    }

    fn loop_body(&mut self, body: StmtId, end: Value, next: Value) {
        self.frame.breaks.push(end);
        self.frame.continues.push(next);
        self.body(body);
        self.frame.breaks.pop();
        self.frame.continues.pop();
    }
}
