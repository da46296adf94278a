//! Labels, cases, and the statements that jump to them.

use std::collections::BTreeMap;

use kiln_ir::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Name, Sema};
use crate::constant::Constant;
use crate::names::Symbol;
use crate::tree::{ExprId, Label, LabelId, LabelKind, Mark, StmtId, StmtKind, Switch};
use crate::types::Scalar;

/// What the statement being read lies in.
pub enum Construct {
    Loop,
    Switch(OpenSwitch),
    /// `({ … })`, with the position of its first mark.
    Expression(u32),
}

pub struct OpenSwitch {
    value: ExprId,
    mark: u32,
    cases: Vec<LabelId>,
    /// By their lowest value, the highest value and the place of each case.
    ranges: BTreeMap<i128, (i128, Span)>,
    default: Option<Span>,
}

impl OpenSwitch {
    /// Gives the place of an earlier case that has one of these values.
    fn add_range(&mut self, low: i128, high: i128, span: Span) -> Option<Span> {
        if low > high {
            return None;
        }
        let below = self.ranges.range(..=high).next_back();
        let overlap = below.and_then(|(_, &(end, span))| (end >= low).then_some(span));
        self.ranges.insert(low, (high, span));
        overlap
    }
}

#[derive(Default)]
pub struct Jumps {
    constructs: Vec<Construct>,
    /// The named labels of this function, each with its definition or else its first use.
    named: FxHashMap<Symbol, (LabelId, Span)>,
    /// The labels in each `({ … })` of this function, with the marks that it spans.
    enclosed: Vec<(LabelId, std::ops::Range<u32>, Span)>,
}

impl Sema<'_> {
    pub fn enter(&mut self, construct: Construct) {
        self.jumps.constructs.push(construct);
    }

    /// Leaves the innermost construct, which lies at `span`.
    pub fn leave(&mut self, span: Span) -> Option<OpenSwitch> {
        match self.jumps.constructs.pop()? {
            Construct::Switch(switch) => return Some(switch),
            Construct::Loop => {}
            Construct::Expression(first) => {
                let marks = first..self.next_mark();
                for mark in &self.tree.marks[first as usize..] {
                    if let Mark::Label(label) = *mark {
                        self.jumps.enclosed.push((label, marks.clone(), span));
                    }
                }
            }
        }
        None
    }

    pub fn break_statement(&mut self, span: Span) -> StmtKind {
        if !self
            .jumps
            .constructs
            .iter()
            .any(|open| matches!(open, Construct::Loop | Construct::Switch(_)))
        {
            self.diagnostics
                .error(span, "`break` is not in a loop or a `switch`");
        }
        StmtKind::Break
    }

    pub fn continue_statement(&mut self, span: Span) -> StmtKind {
        if !self
            .jumps
            .constructs
            .iter()
            .any(|open| matches!(open, Construct::Loop))
        {
            self.diagnostics.error(span, "`continue` is not in a loop");
        }
        StmtKind::Continue
    }

    fn named_label(&mut self, name: Name) -> LabelId {
        let new = || {
            (
                self.tree.labels.push(Label {
                    kind: LabelKind::Named,
                    mark: None,
                    jumps: None,
                }),
                name.span,
            )
        };
        self.jumps.named.entry(name.symbol).or_insert_with(new).0
    }

    fn place_label(&mut self, label: LabelId) -> StmtKind {
        self.tree.labels[label].mark = Some(self.next_mark());
        self.tree.marks.push(Mark::Label(label));
        StmtKind::Label(label)
    }

    pub fn label(&mut self, name: Name) -> StmtKind {
        let label = self.named_label(name);
        let previous = self.jumps.named.insert(name.symbol, (label, name.span));
        if let (Some(_), Some((_, previous))) = (self.tree.labels[label].mark, previous) {
            self.redefinition(name, previous, "already a label of this function");
        }
        self.place_label(label)
    }

    pub fn goto(&mut self, name: Name) -> StmtKind {
        let (label, here) = (self.named_label(name), self.next_mark());
        let jumps = &mut self.tree.labels[label].jumps;
        *jumps = Some((jumps.map_or(here, |(first, _)| first), here));
        self.tree.marks.push(Mark::Goto(label));
        StmtKind::Goto(label)
    }

    /// At the end of a function, reports jumps that have nowhere to go.
    pub(super) fn check_labels(&mut self) {
        let mut missing: Vec<(Span, Symbol)> = (self.jumps.named.drain())
            .filter(|&(_, (label, _))| self.tree.labels[label].mark.is_none())
            .map(|(name, (_, span))| (span, name))
            .collect();
        missing.sort_by_key(|&(span, name)| (span, name.index()));
        for (span, name) in missing {
            self.diagnostics.error(
                span,
                format!("this function has no label `{}`", self.names.get(name)),
            );
        }
        for (label, marks, span) in self.jumps.enclosed.drain(..) {
            if self.tree.labels[label].is_entered_from_outside(&marks) {
                self.diagnostics
                    .error(span, "cannot jump into a statement expression");
            }
        }
    }

    pub fn open_switch(&mut self, value: ExprId) -> Construct {
        let value = self.value(value);
        let value = match self.ty(value).scalar().filter(|scalar| !scalar.is_float()) {
            Some(scalar) => self.convert(value, scalar.promoted().into()),
            None => self.type_error(
                self.span(value),
                self.ty(value),
                "`switch` needs an integer, not {}",
            ),
        };
        let mark = self.next_mark();
        self.tree.marks.push(Mark::Switch);
        Construct::Switch(OpenSwitch {
            value,
            mark,
            cases: Vec::new(),
            ranges: BTreeMap::new(),
            default: None,
        })
    }

    /// `case` with its lowest and highest value or, without them, `default`.
    pub fn case(&mut self, values: Option<(i128, i128)>, span: Span) -> StmtKind {
        let innermost = self
            .jumps
            .constructs
            .iter_mut()
            .rfind(|open| !matches!(open, Construct::Loop));
        let Some(Construct::Switch(switch)) = innermost else {
            self.diagnostics
                .error(span, "this label is not in a `switch`");
            return StmtKind::Block(Vec::new());
        };
        let scalar = self
            .tree
            .types
            .fixed(self.tree.ty(switch.value).scalar().unwrap_or(Scalar::Long));
        let (kind, previous) = match values {
            None => (LabelKind::Default, switch.default.replace(span)),
            Some((low, high)) => {
                let [low, high] =
                    [low, high].map(|value| Constant::from_bits(scalar, value as u128));
                let overlap = switch.add_range(low.integer(), high.integer(), span);
                (LabelKind::Case(low, high), overlap)
            }
        };
        if let Some(previous) = previous {
            let error = Diagnostic::error(span, "this `switch` already has this case");
            self.diagnostics.push(error.with_label(previous, "here"));
        }
        let label = self.tree.labels.push(Label {
            kind,
            mark: None,
            jumps: None,
        });
        switch.cases.push(label);
        self.place_label(label)
    }

    pub fn close_switch(
        &mut self,
        OpenSwitch {
            value, mark, cases, ..
        }: OpenSwitch,
        body: StmtId,
    ) -> StmtKind {
        let tree = &mut self.tree;
        let is_case = |&&id: &&StmtId| matches!(tree.stmts[id].kind, StmtKind::Label(_));
        let is_named = |mark: &Mark| match *mark {
            Mark::Label(id) => matches!(tree.labels[id].kind, LabelKind::Named),
            _ => false,
        };
        let has_cases_on_top = match &tree.stmts[body].kind {
            StmtKind::Block(list) => list.iter().filter(is_case).count() == cases.len(),
            _ => false,
        };
        let is_flat = has_cases_on_top && !tree.marks[mark as usize..].iter().any(is_named);
        if !is_flat {
            // Then each case is a label like any other, to which the switch jumps.
            cases
                .iter()
                .for_each(|&case| tree.labels[case].jumps = Some((mark, mark)));
        }
        StmtKind::Switch(Switch {
            value,
            body,
            cases,
            is_flat,
        })
    }
}
