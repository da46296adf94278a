//! `goto`, as scopes and loops.
//!
//! Within one list of statements, a jump forward breaks out of a scope that ends at its target,
//! and a jump back continues a loop that starts there. Such a loop ends at its last jump, so
//! that work-items meet again as early as they can.
//!
//! That does not reach a label inside another statement, or in the middle of such a loop. So a
//! jump also records the label that it seeks, and arriving clears the record. Whatever can be
//! entered that way starts by looking at the record, which makes irreducible flow a dispatch
//! loop. Where nothing looks, the optimiser removes the record.

use std::ops::Range;

use kiln_dialects::cir::{Alloca, BinaryKind, Build, Continue, Predicate};
use kiln_ir::{Type as IrType, Value};

use super::Emitter;
use crate::tree::{LabelId, Mark, StmtId, StmtKind, Tree};

const RECORD_BYTES: u64 = 4;

#[derive(Clone, Copy)]
pub enum Jump {
    Break(Value),
    Continue(Value),
}

/// One statement of a list, or several that jumps back make a loop of.
struct Step {
    statements: Range<usize>,
    is_loop: bool,
    /// The step at which the scope that ends just before this one starts.
    scope_start: Option<usize>,
    /// Whether a jump from outside the list may be seeking a label in it.
    is_sought: bool,
}

impl Tree {
    fn marks_of(&self, statements: &[StmtId]) -> Range<u32> {
        let ends = statements.first().zip(statements.last());
        ends.map_or(0..0, |(&first, &last)| {
            self.stmts[first].marks.start..self.stmts[last].marks.end
        })
    }

    fn labels_in(&self, marks: &Range<u32>) -> impl Iterator<Item = LabelId> + use<'_> {
        self.marks[marks.start as usize..marks.end as usize]
            .iter()
            .filter_map(|mark| match *mark {
                Mark::Label(label) => Some(label),
                _ => None,
            })
    }

    /// Whether a jump between two marks of a statement stays in one list within it.
    fn is_internal(&self, statement: StmtId, from: u32, to: u32) -> bool {
        let holds = |body: StmtId| {
            [from, to]
                .iter()
                .all(|mark| self.stmts[body].marks.contains(mark))
        };
        match &self.stmts[statement].kind {
            StmtKind::If { arms, otherwise } => {
                let arm = arms.partition_point(|&(_, body)| self.stmts[body].marks.end <= from);
                arms.get(arm)
                    .map(|&(_, body)| body)
                    .or(*otherwise)
                    .is_some_and(holds)
            }
            StmtKind::Loop(repeat) => holds(repeat.body),
            StmtKind::Switch(switch) => holds(switch.body),
            _ => true,
        }
    }

    /// Each jump that this list must provide for, as the positions of two of its statements.
    fn jumps_within(&self, list: &[StmtId]) -> Vec<(usize, usize)> {
        let marks = self.marks_of(list);
        let position = |mark| list.partition_point(|&id| self.stmts[id].marks.end <= mark);
        let jump = |from: u32| {
            let Mark::Goto(label) = self.marks[from as usize] else {
                return None;
            };
            let to = self.labels[label].mark.filter(|to| marks.contains(to))?;
            let (source, target) = (position(from), position(to));
            (source != target || !self.is_internal(list[source], from, to))
                .then_some((source, target))
        };
        marks.clone().filter_map(jump).collect()
    }

    /// If `list` is the body of a loop, jumps back to its first statement are already provided for.
    fn plan(&self, list: &[StmtId], is_loop_body: bool) -> Vec<Step> {
        let jumps = self.jumps_within(list);
        // For each statement, the last one that jumps back to it. The jumps come in source order.
        let mut last_source = vec![None; list.len()];
        for &(source, target) in &jumps {
            if target <= source && !(is_loop_body && target == 0) {
                last_source[target] = Some(source);
            }
        }
        let mut steps: Vec<Step> = Vec::new();
        let mut step_of = Vec::with_capacity(list.len());
        for (position, source) in last_source.into_iter().enumerate() {
            let end = source.unwrap_or(position) + 1;
            match steps
                .last_mut()
                .filter(|step| position < step.statements.end)
            {
                Some(step) => step.statements.end = step.statements.end.max(end),
                None => steps.push(Step {
                    statements: position..end,
                    is_loop: source.is_some(),
                    scope_start: None,
                    is_sought: false,
                }),
            }
            step_of.push(steps.len() - 1);
        }
        for &(source, target) in &jumps {
            if step_of[source] < step_of[target] {
                steps[step_of[target]]
                    .scope_start
                    .get_or_insert(step_of[source]);
            }
        }
        let marks = self.marks_of(list);
        for step in &mut steps[1..] {
            let mut labels = self.labels_in(&self.marks_of(&list[step.statements.clone()]));
            step.is_sought = labels.any(|label| self.labels[label].is_entered_from_outside(&marks));
            step.scope_start = step.is_sought.then_some(0).or(step.scope_start);
        }
        nest_scopes(&mut steps);
        steps
    }
}

/// Starts each scope early enough to hold every scope that it overlaps.
fn nest_scopes(steps: &mut [Step]) {
    let mut outermost: Vec<Range<usize>> = Vec::new();
    for (end, step) in steps.iter_mut().enumerate() {
        if let Some(start) = &mut step.scope_start {
            while let Some(inner) = outermost.pop_if(|inner| inner.end > *start) {
                *start = inner.start.min(*start);
            }
            outermost.push(*start..end);
        }
    }
}

/// The routes that a scope or loop has replaced.
type Replaced = Vec<(LabelId, Option<Jump>)>;

impl Emitter<'_> {
    pub(super) fn sequence(&mut self, list: &[StmtId]) {
        self.sequence_in(list, false);
    }

    fn sequence_in(&mut self, list: &[StmtId], is_loop_body: bool) {
        let tree = self.tree;
        if tree
            .labels_in(&tree.marks_of(list))
            .all(|label| tree.labels[label].jumps.is_none())
        {
            return list.iter().for_each(|&statement| self.statement(statement));
        }
        if self.diagnostics.stopped() {
            return;
        }
        let steps = tree.plan(list, is_loop_body);
        let statements = |step: &Step| &list[step.statements.clone()];
        // At each step, the scopes that start there, outermost first.
        let mut starting = vec![Vec::new(); steps.len()];
        for (end, step) in steps.iter().enumerate().rev() {
            starting[step.scope_start.unwrap_or(end)].extend(step.scope_start.map(|_| end));
        }
        let mut open: Vec<(usize, Value, Replaced)> = Vec::new();
        for (position, step) in steps.iter().enumerate() {
            if let Some((_, label, replaced)) = open.pop_if(|(end, ..)| *end == position) {
                self.restore_routes(replaced);
                self.close_scope(label);
            }
            if self.has_ended() {
                continue;
            }
            for &end in &starting[position] {
                let (label, marks) = (self.open_scope(), tree.marks_of(statements(&steps[end])));
                if steps[end].is_sought {
                    let sought = self.sought();
                    let is_there = self.is_among(sought, &marks);
                    self.when(is_there, true, |this| this.break_to(label));
                }
                open.push((end, label, self.route(&marks, Jump::Break(label))));
            }
            self.step(statements(step), step.is_loop);
        }
    }

    fn step(&mut self, statements: &[StmtId], is_loop: bool) {
        if !is_loop {
            return self.statement(statements[0]);
        }
        self.repeat(Default::default(), false, |this, label| {
            let replaced = this.route(&this.tree.stmts[statements[0]].marks, Jump::Continue(label));
            kiln_ir::with_stack(|| this.sequence_in(statements, true));
            this.restore_routes(replaced);
        });
    }

    fn route(&mut self, marks: &Range<u32>, jump: Jump) -> Replaced {
        self.tree
            .labels_in(marks)
            .map(|label| (label, self.routes[label].replace(jump)))
            .collect()
    }

    fn restore_routes(&mut self, replaced: Replaced) {
        replaced
            .into_iter()
            .for_each(|(label, jump)| self.routes[label] = jump);
    }

    pub(super) fn goto(&mut self, label: LabelId) {
        let number = self.label_number(label);
        self.set_sought(number);
        match self.routes[label].expect("a list around both ends has planned the jump") {
            Jump::Break(label) => self.break_to(label),
            Jump::Continue(label) => _ = Continue::build(&mut self.b, label, &[]),
        }
    }

    pub(super) fn arrive(&mut self, label: LabelId) {
        if self.tree.labels[label].jumps.is_some() {
            let none = self.b.zero(IrType::I32);
            self.set_sought(none);
        }
    }

    /// Whether a jump from outside these marks can come to a label among them.
    pub(super) fn is_entered(&self, marks: &Range<u32>) -> bool {
        self.tree
            .labels_in(marks)
            .any(|label| self.tree.labels[label].is_entered_from_outside(marks))
    }

    /// One more than the label's position among the marks, as zero stands for no label.
    pub(super) fn label_number(&mut self, label: LabelId) -> Value {
        self.b.int(
            self.tree.labels[label]
                .mark
                .map_or(0, |mark| mark + 1)
                .into(),
            IrType::I32,
        )
    }

    pub(super) fn is_among(&mut self, number: Value, marks: &Range<u32>) -> Value {
        let position = self
            .b
            .binary_int(BinaryKind::Sub, number, i64::from(marks.start) + 1);
        self.b
            .compare_int(Predicate::Ult, position, marks.len() as i64)
    }

    /// The number of the label that a jump is on its way to.
    pub(super) fn sought(&mut self) -> Value {
        let record = self.record();
        self.b.load(record, IrType::I32, RECORD_BYTES)
    }

    pub(super) fn set_sought(&mut self, number: Value) {
        let record = self.record();
        self.b.store(record, number, RECORD_BYTES);
    }

    fn record(&mut self) -> Value {
        let record = self.frame.sought.unwrap_or_else(|| {
            self.prologue(|b| {
                let (record, none) = (
                    Alloca::build(b, RECORD_BYTES, RECORD_BYTES),
                    b.zero(IrType::I32),
                );
                b.store(record, none, RECORD_BYTES);
                record
            })
        });
        *self.frame.sought.insert(record)
    }
}
