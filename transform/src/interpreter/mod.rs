//! Runs a script, op by op. This file does what all ops share: it reads their handles, ends those
//! that they consume, and binds their results.

mod control;
mod queries;
mod rewrites;

use kiln_ir::{Block, Module, Op, Report, Span, Value, with_stack};
use rustc_hash::FxHashSet;

use crate::failure::{Failure, Outcome};
use crate::handles::{Consumption, Handles, Item, Items};
use crate::ops::{AnyOp, Failures, NamedSequence, Yield};
use crate::schedule::Schedule;
use crate::types::HandleType;

/// A few lines can double a handle again and again. That must end before memory does.
const MAX_ITEMS: usize = 1 << 22;

struct Interpreter<'a> {
    schedule: &'a Schedule,
    script: &'a Module,
    payload: &'a mut Module,
    output: &'a mut dyn FnMut(&str),
    after_pass: &'a mut dyn FnMut(&str, &Module),
    handles: Handles,
    /// The transforms that have begun and not ended, outermost first.
    running: Vec<Op>,
    /// A matcher is running, so the payload may not change.
    matching: bool,
    /// The last `annotate`, if the payload has not been verified since.
    unverified: Option<Op>,
    /// The first failure under [`OnFailure::Defer`].
    deferred: Option<Failure>,
}

/// What a block does about a silenceable failure.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnFailure {
    Stop,
    Ignore,
    /// Goes on, and leaves the failure for `foreach_match` to give at its end.
    Defer,
}

impl From<Failures> for OnFailure {
    fn from(mode: Failures) -> OnFailure {
        match mode {
            Failures::Propagate => OnFailure::Stop,
            Failures::Suppress => OnFailure::Ignore,
        }
    }
}

impl Schedule {
    /// Runs the entry point on the whole of `payload`. A failure may leave it half changed. `print`
    /// is given what `transform.print` writes, and `after_pass` each pass's name and result.
    pub fn apply(
        &self,
        payload: &mut Module,
        print: &mut dyn FnMut(&str),
        after_pass: &mut dyn FnMut(&str, &Module),
    ) -> Result<(), Report> {
        run(self, payload, print, after_pass)
            .map_err(|failure| failure.into_report(&self.script, payload))
    }
}

fn run(
    schedule: &Schedule,
    payload: &mut Module,
    output: &mut dyn FnMut(&str),
    after_pass: &mut dyn FnMut(&str, &Module),
) -> Outcome<()> {
    let (script, root) = (&schedule.script, Item::Op(payload.root()));
    let mut interpreter = Interpreter {
        schedule,
        script,
        payload,
        output,
        after_pass,
        handles: Handles::default(),
        running: Vec::new(),
        matching: false,
        unverified: None,
        deferred: None,
    };
    interpreter
        .call(
            NamedSequence(schedule.entry),
            vec![vec![root]],
            OnFailure::Stop,
        )
        .and_then(|_| interpreter.require_valid_payload())
        .map_err(|failure| failure.at(script.span(schedule.entry)))
}

impl<'a> Interpreter<'a> {
    fn call(
        &mut self,
        callee: NamedSequence,
        args: Vec<Items>,
        mode: OnFailure,
    ) -> Outcome<Vec<Items>> {
        let block = callee.block(self.script).expect("a callee has a body");
        self.block(block, args, mode)
    }

    /// Gives what the block yields.
    fn block(&mut self, block: Block, args: Vec<Items>, mode: OnFailure) -> Outcome<Vec<Items>> {
        let script = self.script;
        let outcome = (self.bind(script.args(block), args))
            .and_then(|()| with_stack(|| self.ops(block, mode)));
        self.handles.forget(script.args(block));
        for op in script.ops(block) {
            self.handles.forget(script.results(op));
        }
        outcome
    }

    fn ops(&mut self, block: Block, mode: OnFailure) -> Outcome<Vec<Items>> {
        let script = self.script;
        for op in script.ops(block) {
            let placed = |failure: Failure| failure.at(script.span(op));
            if script.is::<Yield>(op) {
                return self.operands(op).map_err(placed);
            }
            self.running.push(op);
            let outcome = self.step(op);
            self.running.pop();
            match outcome {
                Err(failure) if failure.silenceable && mode != OnFailure::Stop => {
                    if mode == OnFailure::Defer {
                        self.deferred.get_or_insert(placed(failure));
                    }
                    for &result in script.results(op) {
                        self.handles.bind(result, Items::new());
                    }
                }
                outcome => outcome.map_err(placed)?,
            }
        }
        Ok(Vec::new())
    }

    fn step(&mut self, op: Op) -> Outcome<()> {
        let inputs = self.operands(op)?;
        self.consume(op, &inputs)?;
        let results = match AnyOp::of(self.script, op) {
            AnyOp::Sequence(op) => self.sequence(op, inputs),
            AnyOp::Include(op) => self.include(op, inputs),
            AnyOp::Alternatives(op) => self.alternatives(op, inputs),
            AnyOp::Foreach(op) => self.foreach(op, &inputs),
            AnyOp::ForeachMatch(op) => self.foreach_match(op, inputs),
            AnyOp::CollectMatching(op) => self.collect_matching(op, &inputs[0]),
            _ => self
                .query(op, &inputs)
                .unwrap_or_else(|| self.rewrite(op, &inputs)),
        }?;
        self.bind(self.script.results(op), results)
    }

    fn operands(&self, op: Op) -> Outcome<Vec<Items>> {
        let read = |&handle: &Value| {
            (self.handles.get(handle)).map_err(|consumption| self.stale(handle, consumption))
        };
        self.script.operands(op).iter().map(read).collect()
    }

    fn stale(&self, handle: Value, consumption: Consumption) -> Failure {
        let Consumption {
            consumer,
            operand,
            payload,
        } = consumption;
        let message = if self.script.operands(consumer)[operand] == handle {
            "this uses a handle that was consumed"
        } else {
            "this uses a handle to an op that was consumed, or into one"
        };
        Failure::definite(message)
            .in_script(
                self.script.span(consumer),
                format!("consumed here, as operand #{operand}"),
            )
            .in_payload(payload, "the consumed op")
    }

    fn consume(&mut self, op: Op, inputs: &[Items]) -> Outcome<()> {
        for (index, items) in inputs.iter().enumerate() {
            if !self.schedule.consumed.contains(&(op, index)) {
                continue;
            }
            let mut seen = FxHashSet::default();
            let is_repeated =
                |item: &&Item| !matches!(item, Item::Param(_)) && !seen.insert(**item);
            if let Some(&item) = items.iter().find(is_repeated) {
                let message =
                    format!("operand #{index} is consumed, so it may not hold anything twice");
                return Err(
                    Failure::silenceable(message).in_payload(self.span_of(item), "held twice")
                );
            }
            let handle = self.script.operands(op)[index];
            self.handles
                .consume(self.payload, handle, items, (op, index));
        }
        Ok(())
    }

    /// Lists that waited outside any handle may name what has been erased since.
    fn bind(&mut self, handles: &[Value], lists: Vec<Items>) -> Outcome<()> {
        for (&handle, mut items) in handles.iter().zip(lists) {
            require_room(items.len())?;
            items.retain(|item| item.exists(self.payload));
            self.require_type(handle, &items)?;
            self.handles.bind(handle, items);
        }
        Ok(())
    }

    fn type_of(&self, handle: Value) -> HandleType<'a> {
        HandleType::of(self.script, self.script.ty(handle)).expect("the script was checked")
    }

    fn require_type(&self, handle: Value, items: &[Item]) -> Outcome<()> {
        let ty = self.type_of(handle);
        let Some(&item) = items.iter().find(|&&item| !ty.holds(self.payload, item)) else {
            return Ok(());
        };
        let what = match item {
            Item::Op(op) => self.payload.def(op).name.into(),
            Item::Value(value) => self.payload.type_text(self.payload.ty(value)),
            Item::Param(attr) => self.payload.attr_text(attr),
        };
        let ty = self.script.type_text(self.script.ty(handle));
        Err(Failure::definite(format!("{ty} cannot hold '{what}'"))
            .in_payload(self.span_of(item), "this op"))
    }

    fn span_of(&self, item: Item) -> Span {
        (item.owner(self.payload)).map_or(Span::UNKNOWN, |op| self.payload.span(op))
    }

    /// A silenceable failure that is about one op of the payload.
    fn refusal(&self, op: Op, message: impl Into<String>) -> Failure {
        Failure::silenceable(message).in_payload(self.payload.span(op), "this op")
    }
}

fn require_room(items: usize) -> Outcome<()> {
    if items > MAX_ITEMS {
        return Err(Failure::definite(format!(
            "a handle may have only {MAX_ITEMS} entries"
        )));
    }
    Ok(())
}
