//! Variables that are read before they are set, and functions that end without `return`.
//!
//! The body is walked once. A *stretch* is code that surely runs if its start does.

use kiln_ir::{Span, with_stack};
use rustc_hash::FxHashMap;

use super::Lint;
use crate::tree::{
    ExprId, ExprKind, LabelKind, Loop, Part, StmtId, StmtKind, Storage, Switch, VariableId,
};
use crate::warning::Warning;

#[derive(Clone, Copy)]
enum State {
    Unset,
    /// Only in some arms of the `if` with this test, after which the stretch began.
    Partly {
        test: Span,
        stretch: usize,
    },
}

struct Read {
    variable: VariableId,
    span: Span,
    state: State,
    stretch: usize,
}

struct Flow<'a, 'b> {
    lint: &'b Lint<'a>,
    /// A variable that is not here may have been set.
    states: FxHashMap<VariableId, State>,
    /// Each variable that has been set, with the state that it had.
    changes: Vec<(VariableId, State)>,
    reads: Vec<Read>,
    stretch: usize,
    stretches: usize,
    /// How many `break`s, `continue`s and `return`s there have been.
    exits: usize,
    has_break: bool,
    /// Where the innermost loop starts in the source.
    loop_start: u32,
}

impl Lint<'_> {
    pub(super) fn follow_flow(&mut self, body: StmtId) {
        let (tree, function) = (self.tree, self.function);
        let is_tracked = |&&id: &&VariableId| {
            let variable = &tree.variables[id];
            matches!(variable.storage, Storage::Automatic) && !variable.ty.is_volatile()
        };
        let tracked = function.locals.iter().filter(is_tracked);
        let mut states = FxHashMap::from_iter(tracked.map(|&id| (id, State::Unset)));
        for statement in self.stmts() {
            match tree.stmts[statement].kind {
                StmtKind::Initialise(id, _) | StmtKind::Copy { to: id, .. } => {
                    _ = states.remove(&id)
                }
                StmtKind::Goto(_) => return,
                _ => {}
            }
        }
        let must_return = !function.result.is_void() && self.diagnostics.gives(Warning::ReturnType);
        if states.is_empty() && !must_return {
            return;
        }
        let mut flow = Flow {
            lint: self,
            states,
            changes: Vec::new(),
            reads: Vec::new(),
            stretch: 0,
            stretches: 0,
            exits: 0,
            has_break: false,
            loop_start: 0,
        };
        let (reaches_end, mut reads) = (flow.statement(body), flow.reads);
        reads.sort_by_key(|read| read.variable.as_u32());
        reads.dedup_by_key(|read| read.variable);
        reads.into_iter().for_each(|read| self.report(read));
        if reaches_end && must_return {
            let message = format!(
                "`{}` can end without `return`",
                self.names.get(function.name)
            );
            self.warn(Warning::ReturnType, function.span, message);
        }
    }

    fn report(
        &mut self,
        Read {
            variable,
            span,
            state,
            ..
        }: Read,
    ) {
        let (name, declared) = (self.name(variable), self.tree.variables[variable].span);
        match state {
            State::Unset => self.warn_with(
                Warning::Uninitialised,
                (span, format!("`{name}` is uninitialised here")),
                (declared, "declared with no value"),
            ),
            State::Partly { test, .. } => self.warn_with(
                Warning::SometimesUninitialised,
                (span, format!("`{name}` may be uninitialised here")),
                (test, "it is set on only some ways from here"),
            ),
        }
    }
}

impl Flow<'_, '_> {
    fn new_stretch(&mut self) {
        self.stretches += 1;
        self.stretch = self.stretches;
    }

    /// Walks what may not run.
    fn perhaps<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, exits) = (self.stretch, self.exits);
        self.new_stretch();
        let outcome = walk(self);
        match exits == self.exits {
            true => self.stretch = outer,
            false => self.new_stretch(),
        }
        outcome
    }

    /// Tells whether control can reach its end.
    fn statement(&mut self, id: StmtId) -> bool {
        let tree = self.lint.tree;
        match &tree.stmts[id].kind {
            StmtKind::Expression(expr) => self.value(*expr),
            StmtKind::Initialise(_, parts) => {
                for (_, part) in parts {
                    if let Part::Value(value) = *part {
                        self.value(value);
                    }
                }
            }
            StmtKind::Block(statements) => {
                let step = |is_reached, &inner: &StmtId| match tree.stmts[inner].kind {
                    StmtKind::Label(_) => {
                        self.new_stretch();
                        true
                    }
                    _ => is_reached && with_stack(|| self.statement(inner)),
                };
                return statements.iter().fold(true, step);
            }
            StmtKind::If { arms, otherwise } => return self.branch(arms, *otherwise),
            StmtKind::Loop(repeat) => return self.repeat(repeat, tree.stmts[id].span),
            StmtKind::Switch(switch) => return self.switch(switch),
            exit @ (StmtKind::Break | StmtKind::Continue | StmtKind::Return(_)) => {
                if let StmtKind::Return(Some(value)) = *exit {
                    self.value(value);
                }
                self.has_break |= matches!(exit, StmtKind::Break);
                self.exits += 1;
                return false;
            }
            StmtKind::Copy { .. } | StmtKind::Label(_) | StmtKind::Goto(_) => {}
        }
        true
    }

    fn branch(&mut self, arms: &[(ExprId, StmtId)], mut otherwise: Option<StmtId>) -> bool {
        // For each variable that an arm sets, how many of the arms that reach their ends do.
        let (mut setters, mut open_arms) = (FxHashMap::<VariableId, usize>::default(), 0);
        let mut arm = |this: &mut Self, body: Option<StmtId>| {
            let first_change = this.changes.len();
            let is_open =
                body.is_none_or(|body| this.perhaps(|this| with_stack(|| this.statement(body))));
            open_arms += usize::from(is_open);
            let undone = FxHashMap::from_iter(this.changes.drain(first_change..).rev());
            for (variable, state) in undone {
                this.states.insert(variable, state);
                *setters.entry(variable).or_default() += usize::from(is_open);
            }
        };
        for (index, &(test, body)) in arms.iter().enumerate() {
            match self.lint.tree.constant(test).map(|known| known.is_true()) {
                Some(false) => continue,
                Some(true) => {
                    otherwise = Some(body);
                    break;
                }
                None if index == 0 => self.value(test),
                None => self.perhaps(|this| this.value(test)),
            }
            arm(self, Some(body));
        }
        arm(self, otherwise);
        for (variable, setters) in setters {
            self.set(variable);
            // One from outside the loop may have been set in an earlier round.
            let is_fresh = self.lint.tree.variables[variable].span.start > self.loop_start;
            if is_fresh && (1..open_arms).contains(&setters) {
                let (test, stretch) = (self.lint.span(arms[0].0), self.stretch);
                self.states
                    .insert(variable, State::Partly { test, stretch });
            }
        }
        open_arms > 0
    }

    fn repeat(&mut self, repeat: &Loop, span: Span) -> bool {
        let outer = (self.loop_start, self.has_break);
        (self.loop_start, self.has_break) = (span.start, false);
        repeat
            .test
            .filter(|_| !repeat.tests_last)
            .inspect(|&test| self.value(test));
        let first_read = self.reads.len();
        let first_stretch = self.perhaps(|this| {
            let stretch = this.stretch;
            with_stack(|| this.statement(repeat.body));
            let last = repeat
                .step
                .into_iter()
                .chain(repeat.test.filter(|_| repeat.tests_last));
            last.for_each(|expr| this.value(expr));
            stretch
        });
        // A read that the first round may skip can get its value from that round.
        let mut reads = self.reads.split_off(first_read);
        reads.retain(|read| {
            read.stretch == first_stretch || self.states.contains_key(&read.variable)
        });
        self.reads.append(&mut reads);
        let known = |test| {
            self.lint
                .tree
                .constant(test)
                .is_some_and(|known| known.is_true())
        };
        let ends = self.has_break || !repeat.test.is_none_or(known);
        (self.loop_start, self.has_break) = outer;
        ends
    }

    fn switch(&mut self, switch: &Switch) -> bool {
        self.value(switch.value);
        let outer = std::mem::take(&mut self.has_break);
        let is_open = self.perhaps(|this| with_stack(|| this.statement(switch.body)));
        let labels = &self.lint.tree.labels;
        let has_default =
            (switch.cases.iter()).any(|&case| matches!(labels[case].kind, LabelKind::Default));
        std::mem::replace(&mut self.has_break, outer) || is_open || !has_default
    }

    fn set(&mut self, variable: VariableId) {
        self.changes.extend(self.states.remove_entry(&variable));
    }

    fn value(&mut self, expr: ExprId) {
        with_stack(|| match self.lint.kind(expr) {
            // A struct is copied, whatever it holds.
            ExprKind::Load(place) if self.lint.tree.ty(place).is_aggregate() => self.indices(place),
            ExprKind::Load(place) => self.read(place),
            ExprKind::Update { target, value, .. } => {
                self.value(value);
                self.read(target);
            }
            ExprKind::Assign(target, value) => {
                self.value(value);
                self.write(target);
            }
            ExprKind::AddressOf(place) => self.write(place),
            ExprKind::Convert(_)
                if self.lint.tree.ty(expr).is_void() && self.is_plain_use(expr) => {}
            ExprKind::Logical(_, first, second) => {
                self.value(first);
                self.perhaps(|this| this.value(second));
            }
            ExprKind::Conditional {
                test,
                then,
                otherwise,
            } => {
                self.value(test);
                for arm in [then, otherwise] {
                    self.perhaps(|this| this.value(arm));
                }
            }
            ExprKind::Literal(_, body) | ExprKind::Block(body, _) => _ = self.statement(body),
            _ => self
                .lint
                .tree
                .operands(expr)
                .into_iter()
                .for_each(|operand| self.value(operand)),
        });
    }

    /// `(void)x`
    fn is_plain_use(&self, cast: ExprId) -> bool {
        self.lint
            .variable(self.lint.tree.operands(cast)[0])
            .is_some()
    }

    /// Walks all that a place is computed from, but for its variable.
    fn indices(&mut self, place: ExprId) {
        match (self.lint.kind(place), self.lint.tree.subscript(place)) {
            (_, Some(subscript)) => {
                subscript.index.inspect(|&index| self.value(index));
                self.indices(subscript.array);
            }
            (ExprKind::Member(whole, _) | ExprKind::Swizzle(whole, _), _) => {
                with_stack(|| self.indices(whole))
            }
            (ExprKind::Lane(whole, lane), _) => {
                self.value(lane);
                self.indices(whole);
            }
            _ => self.value(place),
        }
    }

    fn write(&mut self, place: ExprId) {
        self.indices(place);
        self.lint
            .root(place)
            .inspect(|&variable| self.set(variable));
    }

    fn read(&mut self, place: ExprId) {
        self.indices(place);
        let Some((&variable, &state)) =
            (self.lint.root(place)).and_then(|root| self.states.get_key_value(&root))
        else {
            return;
        };
        if !matches!(state, State::Partly { stretch, .. } if stretch != self.stretch) {
            let (span, stretch) = (self.lint.span(place), self.stretch);
            self.reads.push(Read {
                variable,
                span,
                state,
                stretch,
            });
        }
    }
}
