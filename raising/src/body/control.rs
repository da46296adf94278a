//! Writes a function's [`Region`]s as scopes and loops.

use kiln_dialects::cir::{
    Break, Build, Continue, If, Loop, Predicate, Return, Scope, Unreachable, Yield,
};
use kiln_dialects::llvm::{self, Instruction};
use kiln_ir::{Block, Name, Op, Type, Value, with_stack};

use super::Body;
use crate::Outcome;
use crate::structure::Region;

const ANNOTATION: Name = Name("loop_annotation");

/// How a jump gets to a block that is not written in place.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Break(Value),
    Continue(Loop),
}

impl Body<'_, '_> {
    pub(super) fn function(&mut self) -> Outcome<()> {
        let m = self.m;
        let successors = |block| {
            m.last_op(block)
                .map_or(Vec::new(), |end| m.successors(end).to_vec())
        };
        self.node(&Region::of_function(self.entry, &successors), 0)
    }

    /// Writes a node and all that it dominates, which ends the present block.
    fn node(&mut self, region: &Region<Block>, number: usize) -> Outcome<()> {
        let node = &region.nodes[number];
        if number > 0 && node.body.is_none() {
            self.straight_code(node.entries[0])?;
        }
        self.with_joins(region, number, &node.joins)
    }

    fn with_joins(
        &mut self,
        region: &Region<Block>,
        number: usize,
        joins: &[usize],
    ) -> Outcome<()> {
        let Some((&last, earlier)) = joins.split_last() else {
            return self.leave(region, number);
        };
        let scope = Scope::create(&mut self.b, &[]);
        let entries = &region.nodes[last].entries;
        self.route(entries, Route::Break(scope.label(&self.b)));
        self.within(scope.block(&self.b), |this| {
            this.with_joins(region, number, earlier)
        })?;
        with_stack(|| self.node(region, last))
    }

    fn route(&mut self, entries: &[Block], route: Route) {
        self.routes
            .extend(entries.iter().map(|&entry| (entry, route)));
    }

    fn leave(&mut self, region: &Region<Block>, number: usize) -> Outcome<()> {
        let node = &region.nodes[number];
        if number == 0 {
            return self.enter(region, &node.entries);
        }
        let Some(body) = &node.body else {
            return self.terminator(region, node.entries[0]);
        };
        let repeat = Loop::create(&mut self.b, &[], &[]);
        self.route(&node.entries, Route::Continue(repeat));
        // The optimiser knows a loop by the `break` that ends it, so the usual way out is one.
        let onward = node.exits.first().map(|exit| self.routes[exit]);
        let mut usual = node.exits.clone();
        usual.retain(|exit| Some(self.routes[exit]) == onward);
        self.route(&usual, Route::Break(repeat.label(&self.b)));
        self.within(repeat.block(&self.b), |this| this.node(body, 0))?;
        match onward {
            Some(onward) => {
                self.route(&usual, onward);
                self.follow(onward);
            }
            None => _ = Unreachable::build(&mut self.b),
        }
        Ok(())
    }

    /// Goes to the entry that the last jump named.
    fn enter(&mut self, region: &Region<Block>, entries: &[Block]) -> Outcome<()> {
        let (&last, others) = entries.split_last().expect("a region has an entry");
        for &entry in others {
            let sought = self.sought();
            let sought = self.b.load(sought, Type::I32, 4);
            let is_sought = self
                .b
                .compare_int(Predicate::Eq, sought, entry.as_u32().into());
            self.when(is_sought, true, |this| {
                this.node(region, region.node_of[&entry])
            })?;
        }
        self.node(region, region.node_of[&last])
    }

    fn sought(&mut self) -> Value {
        let variable = self.sought.unwrap_or_else(|| self.allocate(4, 4));
        *self.sought.insert(variable)
    }

    /// `leave` ends the arm in which `condition` has that `truth`.
    pub(super) fn when(
        &mut self,
        condition: Value,
        truth: bool,
        leave: impl FnOnce(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        let branch = If::create(&mut self.b, condition, &[]);
        let arms = [branch.else_block(&self.b), branch.then_block(&self.b)];
        Yield::build(&mut self.b.at_end(arms[usize::from(!truth)]), &[]);
        self.within(arms[usize::from(truth)], leave)
    }

    fn terminator(&mut self, region: &Region<Block>, block: Block) -> Outcome<()> {
        let m = self.m;
        let end = m.last_op(block).expect("a block has a terminator");
        self.b.location = m.span(end);
        let edges = Vec::from_iter(llvm::edges(m, end));
        match (Instruction::of(m, end), &edges[..]) {
            (Instruction::CondBr(branch), &[taken, other]) => {
                // The arm that leaves becomes a guard, so that a loop's `continue` comes last.
                let leaves = |(target, _): (Block, &[Value])| match self.routes.get(&target) {
                    Some(Route::Break(label)) => (1, std::cmp::Reverse(Some(*label))),
                    Some(Route::Continue(_)) => (-1, std::cmp::Reverse(None)),
                    None => (0, std::cmp::Reverse(None)),
                };
                let truth = leaves(taken) >= leaves(other);
                let (first, second) = if truth {
                    (taken, other)
                } else {
                    (other, taken)
                };
                let condition = self.leaves(branch.condition(m), end)?[0];
                self.when(condition, truth, |this| this.jump(region, end, first))?;
                self.jump(region, end, second)
            }
            (_, &[only]) => self.jump(region, end, only),
            (Instruction::Return(_), _) => {
                let values = self.all_leaves(m.operands(end), end)?;
                Return::build(&mut self.b, &values);
                Ok(())
            }
            _ => {
                Unreachable::build(&mut self.b);
                Ok(())
            }
        }
    }

    fn jump(
        &mut self,
        region: &Region<Block>,
        end: Op,
        (target, args): (Block, &[Value]),
    ) -> Outcome<()> {
        let m = self.m;
        // All are read before any is written, as a loop may permute them.
        let values = args.iter().map(|&arg| self.leaves(arg, end));
        for (&param, leaves) in m
            .args(target)
            .iter()
            .zip(values.collect::<Outcome<Vec<_>>>()?)
        {
            self.assign(param, &leaves)?;
        }
        let Some(&route) = self.routes.get(&target) else {
            return with_stack(|| self.node(region, region.node_of[&target]));
        };
        // Where nothing looks at it, the optimiser removes it.
        let (sought, number) = (self.sought(), self.b.int(target.as_u32().into(), Type::I32));
        self.b.store(sought, number, 4);
        if let (Route::Continue(repeat), Some(annotation)) = (route, m.attr(end, ANNOTATION)) {
            let annotation = self.b.import_attr(m, annotation);
            repeat.set_annotation(&mut self.b, Some(annotation));
        }
        self.follow(route);
        Ok(())
    }

    fn follow(&mut self, route: Route) {
        match route {
            Route::Break(label) => _ = Break::build(&mut self.b, label, &[]),
            Route::Continue(repeat) => {
                let label = repeat.label(&self.b);
                Continue::build(&mut self.b, label, &[]);
            }
        }
    }
}
