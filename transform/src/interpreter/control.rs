//! Runs the ops that run other transforms.

use kiln_ir::{Attr, Block, Module, Op, Trait, with_stack};

use super::{Interpreter, OnFailure, require_room};
use crate::check::named;
use crate::failure::{Failure, Outcome};
use crate::handles::{Item, Items, ops_in};
use crate::ops::{
    Alternatives, CollectMatching, Foreach, ForeachMatch, Include, NamedSequence, Sequence,
};

impl Interpreter<'_> {
    fn body(&self, op: Op) -> Block {
        self.script.blocks(self.script.regions(op)[0])[0]
    }

    fn callee(&self, reference: Attr) -> NamedSequence {
        named(self.script, &self.schedule.sequences, reference).expect("the script was checked")
    }

    pub(super) fn sequence(&mut self, op: Sequence, inputs: Vec<Items>) -> Outcome<Vec<Items>> {
        self.block(
            self.body(op.0),
            inputs,
            op.failure_propagation_mode(self.script).into(),
        )
    }

    pub(super) fn include(&mut self, op: Include, inputs: Vec<Items>) -> Outcome<Vec<Items>> {
        let callee = self.callee(Attr::SymbolRef(op.target(self.script)));
        self.call(
            callee,
            inputs,
            op.failure_propagation_mode(self.script).into(),
        )
    }

    /// A copy of a module keeps its ids, so the handles of before a failed try fit it.
    pub(super) fn alternatives(
        &mut self,
        op: Alternatives,
        mut inputs: Vec<Items>,
    ) -> Outcome<Vec<Items>> {
        let scope = (inputs.pop()).unwrap_or_else(|| vec![Item::Op(self.payload.root())]);
        let is_open = |&op: &Op| !self.payload.has_trait(op, Trait::IsolatedFromAbove);
        if let Some(open) = ops_in(&scope).find(is_open) {
            let message = "the scope of alternatives must be isolated from above, as a function is";
            return Err(Failure::definite(message).in_payload(self.payload.span(open), "this op"));
        }
        let mut all = Failure::silenceable("all alternatives failed");
        for block in self.script.inner_blocks(op.0) {
            let saved = (self.payload.clone(), self.handles.clone(), self.unverified);
            match self.block(block, vec![scope.clone()], OnFailure::Stop) {
                Err(failure) if failure.silenceable => all = all.caused_by(failure),
                outcome => return outcome,
            }
            (*self.payload, self.handles, self.unverified) = saved;
        }
        Err(all)
    }

    pub(super) fn foreach(&mut self, op: Foreach, inputs: &[Items]) -> Outcome<Vec<Items>> {
        let rounds = inputs.iter().map(Vec::len).min().unwrap_or(0);
        if !op.with_zip_shortest(self.script)
            && let Some(longer) = inputs.iter().find(|items| items.len() > rounds)
        {
            let message = format!(
                "one handle has {rounds} entries, but another has {}",
                longer.len()
            );
            return Err(Failure::silenceable(message));
        }
        let mut results = vec![Items::new(); op.results(self.script).len()];
        for round in 0..rounds {
            let args = inputs.iter().map(|items| vec![items[round]]).collect();
            append(
                &mut results,
                self.block(self.body(op.0), args, OnFailure::Stop)?,
            )?;
        }
        Ok(results)
    }

    /// What `matcher` yields for `op`, if it accepts it.
    fn try_matcher(
        &mut self,
        matcher: Attr,
        op: Op,
        others: &[Items],
    ) -> Outcome<Option<Vec<Items>>> {
        let args = [&[vec![Item::Op(op)]], others].concat();
        let outer = std::mem::replace(&mut self.matching, true);
        let outcome = self.call(self.callee(matcher), args, OnFailure::Stop);
        self.matching = outer;
        match outcome {
            Err(failure) if failure.silenceable => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    pub(super) fn collect_matching(
        &mut self,
        op: CollectMatching,
        roots: &[Item],
    ) -> Outcome<Vec<Items>> {
        let matcher = Attr::SymbolRef(op.matcher(self.script));
        let mut results = vec![Items::new(); op.results(self.script).len()];
        for candidate in inner_first(self.payload, roots, true) {
            let Some(found) = self.try_matcher(matcher, candidate, &[])? else {
                continue;
            };
            if let Some(problem) = not_single(&found) {
                return Err(self.refusal(candidate, format!("the matcher {problem}")));
            }
            append(&mut results, found)?;
        }
        Ok(results)
    }

    /// As in MLIR, an action goes on after a silenceable failure, and so does the walk.
    pub(super) fn foreach_match(
        &mut self,
        op: ForeachMatch,
        mut inputs: Vec<Items>,
    ) -> Outcome<Vec<Items>> {
        let (script, roots) = (self.script, inputs.remove(0));
        let mut results = vec![Items::new(); op.results(script).len() - 1];
        let outer_failure = self.deferred.take();
        let walk = inner_first(self.payload, &roots, op.restrict_root(script));
        let outcome = walk.into_iter().try_for_each(|candidate| {
            match self.first_action(op, candidate, &inputs)? {
                Some(yielded) => append(&mut results, yielded),
                None => Ok(()),
            }
        });
        let failure = std::mem::replace(&mut self.deferred, outer_failure);
        outcome.and(failure.map_or(Ok(()), Err))?;
        results.insert(0, roots);
        Ok(results)
    }

    fn first_action(
        &mut self,
        op: ForeachMatch,
        candidate: Op,
        others: &[Items],
    ) -> Outcome<Option<Vec<Items>>> {
        let script = self.script;
        if self.payload.is_erased(candidate) {
            return Ok(None);
        }
        for (&matcher, &action) in op.matchers(script).iter().zip(op.actions(script)) {
            let Some(found) = self.try_matcher(matcher, candidate, others)? else {
                continue;
            };
            let yielded = self.call(self.callee(action), found, OnFailure::Defer)?;
            return match not_single(&yielded).filter(|_| !op.flatten_results(script)) {
                Some(problem) => Err(Failure::definite(format!(
                    "without 'flatten_results', an action {problem}"
                ))),
                None => Ok(Some(yielded)),
            };
        }
        Ok(None)
    }
}

fn not_single(lists: &[Items]) -> Option<String> {
    let count = lists.iter().map(Vec::len).find(|&count| count != 1)?;
    Some(format!("must yield handles of one entry, not {count}"))
}

fn append(results: &mut [Items], more: Vec<Items>) -> Outcome<()> {
    results
        .iter_mut()
        .zip(more)
        .try_for_each(|(result, items)| {
            result.extend(items);
            require_room(result.len())
        })
}

/// The ops inside `roots`, each after those that it holds.
pub(super) fn inner_first(m: &Module, roots: &[Item], with_roots: bool) -> Vec<Op> {
    fn visit(m: &Module, op: Op, found: &mut Vec<Op>) {
        for inner in m.children(op) {
            with_stack(|| visit(m, inner, found));
            found.push(inner);
        }
    }
    let mut found = Vec::new();
    for root in ops_in(roots) {
        visit(m, root, &mut found);
        found.extend(with_roots.then_some(root));
    }
    found
}
