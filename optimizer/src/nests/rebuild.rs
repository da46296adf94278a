//! Puts new loops around the body of a nest.
//!
//! A tile ends at `limit - start > span ? start + span : limit`, and the next starts there. So no
//! counter passes a value that the old one stopped at, and none overflows.

use kiln_dialects::cir::{
    Binary, BinaryKind, Break, Build, Continue, Flags, If, Loop, Predicate, Yield,
};
use kiln_ir::{Attr, Builder, InsertPoint, Module, Name, Op, Value, ValueMap};

use super::shape::Nest;
use crate::constructs::{Values, only_computes, set_exit_values};
use crate::induction::Counted;

const ANNOTATION: Name = Name("loop_annotation");

/// One of the new loops. The first number is the depth of the old loop that it comes from.
#[derive(Clone, Copy)]
pub(super) enum Level {
    /// Goes through tiles of this many rounds.
    Tiles(usize, u32),
    /// Goes through the rounds of the current tile, or all of them if there is none.
    Rounds(usize),
}

/// The values of a counter from `start` up to, or down to, but not including `limit`.
#[derive(Clone, Copy)]
struct Range {
    start: Value,
    limit: Value,
}

/// Replaces the loops of `nest` by `levels`, from the outside in.
pub(super) fn rebuild(m: &mut Module, nest: &Nest, levels: &[Level]) {
    let (outer, old) = (nest.outermost(), nest.outermost().lp);
    let (fixed, body): (Vec<Op>, Vec<Op>) = nest
        .body
        .iter()
        .partition(|&&op| matches!(m.results(op), &[result] if !nest.changing.contains(result)));
    for op in fixed {
        m.move_op(op, InsertPoint::Before(old.0));
    }
    let b = &mut Builder::before(m, old.0);
    let ranges = whole_ranges(b, nest, levels);
    let mut results = Values::from(outer.exit.values(b));
    let mut finals = ValueMap::default();
    if results.contains(&outer.counter) {
        finals.insert(outer.counter, final_counter(b, outer, ranges[0]));
    }
    let inits: Values = nest
        .threaded
        .iter()
        .map(|value| old.inits(b)[value.outer])
        .collect();
    let mut loops = Loops {
        nest,
        body: &body,
        ranges,
    };
    let (new, exit) = loops.build(b, levels, &inits);
    let carried = nest
        .threaded
        .iter()
        .map(|value| old.carried(m)[value.outer]);
    finals.extend(carried.zip(new.carried(m)[1..].iter().copied()));
    for result in &mut results {
        *result = *finals.get(result).unwrap_or(result);
    }
    set_exit_values(m, exit.0, &results);
    take_over(m, old, new);
    for &op in body.iter().rev() {
        if only_computes(m, op) && !m.results(op).iter().any(|&result| m.is_used(result)) {
            m.erase(op);
        }
    }
}

fn whole_ranges(b: &mut Builder, nest: &Nest, levels: &[Level]) -> Vec<Range> {
    let whole = |counted: &Counted| Range {
        start: counted.start,
        limit: match counted.is_inclusive {
            true => b.binary_int(BinaryKind::Add, counted.bound, counted.step.signum()),
            false => counted.bound,
        },
    };
    let mut ranges: Vec<Range> = nest.loops.iter().map(whole).collect();
    // That the inner counter does not overflow was promised only for when the outer loop runs.
    if matches!(levels[0], Level::Rounds(1)) && !nest.innermost().has_room {
        let runs = is_before(b, nest.outermost(), ranges[0].start, ranges[0].limit);
        ranges[1].limit = b.select(runs, ranges[1].limit, ranges[1].start);
    }
    ranges
}

/// Gives `old` the operands, body and annotation of `new`, and erases its own.
fn take_over(m: &mut Module, old: Loop, new: Loop) {
    let (old_region, new_region) = (old.body(m), new.body(m));
    let (old_block, new_block) = (m.take_blocks(old_region)[0], m.take_blocks(new_region)[0]);
    m.attach_block(old_region, new_block);
    m.attach_block(new_region, old_block);
    m.set_operands(old.0, &Values::from(new.inits(m)));
    m.set_attr(old.0, ANNOTATION, m.attr(new.0, ANNOTATION));
    m.erase(new.0);
}

struct Loops<'a> {
    nest: &'a Nest,
    body: &'a [Op],
    /// For each old loop, what the levels so far leave to go through.
    ranges: Vec<Range>,
}

impl Loops<'_> {
    /// A loop that carries its counter and then `values`, and gives the last of those.
    fn build(&mut self, b: &mut Builder, levels: &[Level], values: &[Value]) -> (Loop, Break) {
        let (Level::Tiles(depth, _) | Level::Rounds(depth)) = levels[0];
        let (old, range) = (self.nest.loops[depth], self.ranges[depth]);
        let types = b.types_of(values);
        let lp = Loop::create(b, &[&[range.start], values].concat(), &types);
        let (block, label, span) = (lp.block(b), lp.label(b), b.span(old.lp.0));
        let (counter, values) = (lp.carried(b)[0], Values::from(&lp.carried(b)[1..]));
        b.set_span(lp.0, span);
        let b = &mut b.at_end(block);
        let goes_on = is_before(b, &old, counter, range.limit);
        let guard = If::create(b, goes_on, &[]);
        let (staying, leaving) = (guard.then_block(b), guard.else_block(b));
        Yield::build(&mut b.at_end(staying), &[]);
        let exit = Break::build(&mut b.at_end(leaving), label, &values);
        let next = match levels[0] {
            Level::Tiles(_, size) => {
                let rest = Range {
                    start: counter,
                    ..range
                };
                let limit = end_of_tile(b, &old, rest, size);
                self.ranges[depth] = Range { limit, ..rest };
                limit
            }
            Level::Rounds(_) => {
                let annotation = self.annotation(b, depth, levels);
                b.set_attr(lp.0, ANNOTATION, annotation);
                b.replace_all_uses(old.counter, counter);
                let flags = if old.signed { Flags::NSW } else { Flags::NONE };
                let step = b.int(old.step, b.ty(counter));
                Binary::build(b, counter, step, BinaryKind::Add, flags)
            }
        };
        let mut nexts = match &levels[1..] {
            [] => self.move_body(b, &values),
            deeper => {
                let (inner, _) = self.build(b, deeper, &values);
                Values::from(inner.results(b))
            }
        };
        nexts.insert(0, next);
        Continue::build(b, label, &nexts);
        (lp, exit)
    }

    /// A loop that moves outwards loses its own, which may say that its rounds are independent.
    fn annotation(&self, m: &Module, depth: usize, levels: &[Level]) -> Option<Attr> {
        let moves_out = depth + levels.len() > self.nest.loops.len();
        m.attr(self.nest.loops[depth].lp.0, ANNOTATION)
            .filter(|_| !moves_out)
    }

    fn move_body(&self, b: &mut Builder, values: &[Value]) -> Values {
        let (old, threaded, point) = (self.nest.innermost(), &self.nest.threaded, b.point);
        for (value, &new) in threaded.iter().zip(values) {
            let carried = old.lp.carried(b)[value.inner];
            b.replace_all_uses(carried, new);
        }
        for &op in self.body {
            b.move_op(op, point);
        }
        threaded
            .iter()
            .map(|value| old.latch.values(b)[value.inner])
            .collect()
    }
}

fn is_before(b: &mut Builder, counted: &Counted, counter: Value, limit: Value) -> Value {
    let less = if counted.signed {
        Predicate::Slt
    } else {
        Predicate::Ult
    };
    let predicate = if counted.step > 0 {
        less
    } else {
        less.swapped()
    };
    b.compare(predicate, counter, limit)
}

/// As an unsigned number, this is exact for a range that is not empty.
fn length(b: &mut Builder, counted: &Counted, range: Range) -> Value {
    match counted.step > 0 {
        true => b.binary(BinaryKind::Sub, range.limit, range.start),
        false => b.binary(BinaryKind::Sub, range.start, range.limit),
    }
}

fn end_of_tile(b: &mut Builder, counted: &Counted, rest: Range, size: u32) -> Value {
    let span = i128::from(size) * i128::from(counted.step);
    if span.abs() >> counted.bits(b) != 0 {
        return rest.limit;
    }
    let length = length(b, counted, rest);
    let is_longer = b.compare_int(Predicate::Ugt, length, span.abs() as i64);
    let end = b.binary_int(BinaryKind::Add, rest.start, span as i64);
    b.select(is_longer, end, rest.limit)
}

/// The value at which the old counter failed its test.
fn final_counter(b: &mut Builder, counted: &Counted, range: Range) -> Value {
    let length = length(b, counted, range);
    let to_last = b.binary_int(BinaryKind::Add, length, -1);
    let steps = b.binary_int(BinaryKind::UDiv, to_last, counted.step.wrapping_abs());
    let rounds = b.binary_int(BinaryKind::Add, steps, 1);
    let moved = b.binary_int(BinaryKind::Mul, rounds, counted.step);
    let end = b.binary(BinaryKind::Add, range.start, moved);
    let runs = is_before(b, counted, range.start, range.limit);
    b.select(runs, end, range.start)
}
