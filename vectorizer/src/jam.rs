//! Runs several rounds of an outer loop at once, where a work-item has many rows to itself and each
//! round of its inner loop waits for the last, as a sum does. Every row keeps its order of operations.

use kiln_dialects::cir::{
    AnyOp, BinaryKind, Build, Continue, Func, Load, Loop, Offset, Predicate, Prefetch,
};
use kiln_dialects::llvm::Unroll;
use kiln_ir::{Builder, Effect, Module, Op, Trait, Type, Value, ValueMap};
use kiln_optimizer::alias::{Aliases, Place};
use kiln_optimizer::induction::Counted;

use crate::row_loops::{RowLoop, has_fewer_rounds, sure_rounds, with_fixed_bound};
use crate::structure::{break_with_if, has_way_out};

/// Enough to cover the latency of a multiply-add, and few enough for their addresses to fit registers.
const ROWS: usize = 4;
const MAX_INNER_OPS: usize = 24;
const MAX_OUTER_OPS: usize = 150;

/// So many elements cover the time that memory takes. With a longer pace, in bytes, one prefetch in
/// each round would skip cache lines.
const FETCHED_AHEAD: i64 = 1024;
const MAX_PACE: i32 = 16;

/// Says whether it changed anything.
pub fn rows(m: &mut Module, kernel: Func) -> bool {
    let aliases = Aliases::of(m, kernel);
    let ops = m.nested_ops(kernel.0).into_iter();
    let nests = Vec::from_iter(ops.filter_map(|op| Nest::of(m, m.cast(op)?, &aliases)));
    for nest in &nests {
        nest.run_ahead(&mut Builder::before(m, nest.outer.lp.0));
    }
    !nests.is_empty()
}

struct Nest {
    outer: Counted,
    /// The outer loop's ops before the inner loop, and after it.
    before: Vec<Op>,
    inner: RowLoop,
    inner_count: Counted,
    after: Vec<Op>,
}

impl Nest {
    /// `lp` is the inner loop.
    fn of(m: &Module, lp: Loop, aliases: &Aliases) -> Option<Nest> {
        let inner = RowLoop::of(m, lp).filter(|inner| inner.body.len() <= MAX_INNER_OPS)?;
        let inner_count = with_fixed_bound(m, lp)?;
        let outer: Loop = m.cast(m.parent_op(lp.0)?)?;
        let mut body = Vec::from_iter(m.ops(outer.block(m)).take(MAX_OUTER_OPS + 1));
        let is_short = body.len() <= MAX_OUTER_OPS;
        let all = is_short
            .then(|| m.nested_ops(outer.0))
            .filter(|all| all.len() <= MAX_OUTER_OPS)?;
        let outer = with_fixed_bound(m, outer).filter(|outer| outer.others(m).is_empty())?;
        body.retain(|&op| op != outer.guard && op != outer.latch.0);
        let position = body.iter().position(|&op| op == lp.0)?;
        let (before, after) = (body[..position].to_vec(), body[position + 1..].to_vec());

        let is_plain = all.iter().filter(|&&op| m.is::<Loop>(op)).count() == 1
            && !body.iter().any(|&op| has_way_out(m, op))
            && lp.carried(m).iter().any(|&value| m.ty(value).is_float());
        let is_early = |op: Op| {
            let mut around = [op].into_iter().chain(m.ancestors(op));
            around.any(|op| op == lp.0 || before.contains(&op))
        };
        // What moves ahead of an earlier row's stores must not read what they write.
        let (mut read, mut written): (Vec<Place>, Vec<Place>) = Default::default();
        for &op in &all {
            let place = || aliases.place(m, m.operands(op)[0], None);
            match AnyOp::of(m, op) {
                AnyOp::Load(load) if !load.volatile(m) => read.extend(is_early(op).then(place)),
                AnyOp::Store(store) if !store.volatile(m) && !is_early(op) => written.push(place()),
                _ if !m.regions(op).is_empty() || m.has_trait(op, Trait::Terminator) => {}
                AnyOp::Alloca(_) => return None,
                _ => (m.effect(op) < Effect::Reads).then_some(())?,
            }
        }
        let is_apart = |place: &Place| !read.iter().any(|other| other.may_overlap(place));
        (is_plain && written.iter().all(is_apart)).then_some(Nest {
            outer,
            before,
            inner,
            inner_count,
            after,
        })
    }

    /// Puts a loop before the outer one that takes [`ROWS`] rounds at a time.
    fn run_ahead(&self, b: &mut Builder) {
        let (outer, ty) = (self.outer, b.ty(self.outer.counter));
        let ahead = Loop::create(b, &[outer.start], &[ty]);
        let (block, label, counter) = (ahead.block(b), ahead.label(b), ahead.carried(b)[0]);
        let rest = ahead.results(b)[0];
        b.set_operand(outer.lp.0, 0, rest);
        let b = &mut b.at_end(block);
        let is_done = has_fewer_rounds(b, outer, counter, ROWS as u64);
        break_with_if(b, is_done, label, &[counter]);

        let mut rows: [ValueMap; ROWS] = std::array::from_fn(|row| {
            let counter = b.binary_int(BinaryKind::Add, counter, outer.step * row as i64);
            let mut map = ValueMap::from_iter([(outer.counter, counter)]);
            self.before
                .iter()
                .for_each(|&op| _ = b.clone_op(op, &mut map));
            map
        });
        let reached = self.run_together(b, &rows);
        let count = self.inner.lp.carried(b).len();
        for (map, reached) in rows.iter_mut().zip(reached.chunks(count)) {
            let remainder = b.clone_op(self.inner.lp.0, map);
            for (position, &value) in reached.iter().enumerate() {
                b.set_operand(remainder, position, value);
            }
            Unroll::Disable.attach(b, remainder);
            self.after.iter().for_each(|&op| _ = b.clone_op(op, map));
        }
        let next = b.binary_int(BinaryKind::Add, counter, outer.step * ROWS as i64);
        Continue::build(b, label, &[next]);
    }

    /// The rounds of the inner loop that all rows make.
    fn common_rounds(&self, b: &mut Builder, rows: &[ValueMap]) -> Value {
        let mut fewest = None;
        for map in rows {
            let mut counted = self.inner_count;
            counted.bound = in_row(map, counted.bound);
            let rounds = sure_rounds(b, counted, in_row(map, counted.start));
            fewest = Some(fewest.map_or(rounds, |others| {
                let is_less = b.compare(Predicate::Ult, rounds, others);
                b.select(is_less, rounds, others)
            }));
        }
        fewest.expect("there are rows")
    }

    /// Runs those rounds for all rows, and gives what their inner loops carry by then.
    fn run_together(&self, b: &mut Builder, rows: &[ValueMap]) -> Vec<Value> {
        let lp = self.inner.lp;
        let in_each = |rows: &[ValueMap], values: &[Value]| {
            let each = |map| values.iter().map(move |&value| in_row(map, value));
            Vec::from_iter(rows.iter().flat_map(each))
        };
        let rounds = self.common_rounds(b, rows);
        let (mut inits, carried) = (in_each(rows, lp.inits(b)), lp.carried(b).to_vec());
        let types = b.types_of(&inits);
        inits.push(b.int(0, b.ty(rounds)));
        let together = Loop::create(b, &inits, &types);
        let (block, label) = (together.block(b), together.label(b));
        let mut values = together.carried(b).to_vec();
        let round = values.pop().expect("it counts its rounds");
        let mut rows = rows.to_vec();
        for (map, values) in rows.iter_mut().zip(values.chunks(carried.len())) {
            map.extend(carried.iter().copied().zip(values.iter().copied()));
        }
        let b = &mut b.at_end(block);
        let is_done = b.compare(Predicate::Eq, round, rounds);
        break_with_if(b, is_done, label, &values);
        for &op in &self.inner.body {
            rows.iter_mut().for_each(|map| _ = b.clone_op(op, map));
        }
        self.fetch_ahead(b, &rows[0], round);
        let mut nexts = in_each(&rows, self.inner.latch.values(b));
        nexts.push(b.binary_int(BinaryKind::Add, round, 1));
        Continue::build(b, label, &nexts);
        together.results(b).to_vec()
    }

    /// Short rows that are read side by side look like no stream to the processor. So this goes
    /// through the memory after them in order, as fast as they all go together.
    fn fetch_ahead(&self, b: &mut Builder, first_row: &ValueMap, round: Value) {
        let round = b.resize(round, Type::INDEX, false);
        for &op in &self.inner.body {
            if let Some(address) = b.cast::<Load>(op).map(|load| load.address(b))
                && let Some(pace @ 1..=MAX_PACE) = self.inner.pace(b, address)
            {
                let others = (ROWS - 1) as u64 * pace as u64;
                let reached = Offset::build(b, in_row(first_row, address), round, others);
                let line = b.offset_bytes(reached, FETCHED_AHEAD * i64::from(pace));
                Prefetch::build(b, line);
            }
        }
    }
}

fn in_row(row: &ValueMap, value: Value) -> Value {
    *row.get(&value).unwrap_or(&value)
}
