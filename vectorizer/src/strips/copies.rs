//! Builds the two loops of a strip, each with its [part](super::parts) of the source's round.

use kiln_dialects::cir::{
    BinaryKind, Break, Build, Continue, If, Loop, Offset, Predicate, Scope, Yield,
};
use kiln_ir::{Builder, Op, OpState, Type, Value, ValueMap, with_stack};
use kiln_optimizer::constructs::{end_of, exit_values};

use super::parts::{Part, Parts};
use crate::slots;
use crate::structure::{allow_wrapping, before_end, break_with_if};

/// Opens a loop that carries its round's number and then `values`, for `count` rounds.
fn enter_rounds(b: &mut Builder, values: &[Value], count: Value) -> Loop {
    let (zero, types) = (b.int(0, Type::INDEX), b.types_of(values));
    let lp = Loop::create(b, &[&[zero], values].concat(), &types);
    let (block, label, carried) = (lp.block(b), lp.label(b), lp.carried(b).to_vec());
    let b = &mut b.at_end(block);
    let is_done = b.compare(Predicate::Uge, carried[0], count);
    break_with_if(b, is_done, label, &carried[1..]);
    lp
}

fn end_round(b: &mut Builder, lp: Loop, values: &[Value]) {
    let (round, label) = (lp.carried(b)[0], lp.label(b));
    let next = b.binary_int(BinaryKind::Add, round, 1);
    Continue::build(b, label, &[&[next], values].concat());
}

/// Gives the loop, and the scope that holds its work.
pub fn lane_loop(
    b: &mut Builder,
    parts: &Parts,
    arrays: &ValueMap,
    first_round: &ValueMap,
    count: Value,
) -> (Loop, Scope) {
    let lp = enter_rounds(b, &[], count);
    let (block, round) = (lp.block(b), lp.carried(b)[0]);
    let b = &mut b.at_end(block);
    let scope = Scope::create(b, &[]);
    end_round(b, lp, &[]);
    let (block, label) = (scope.block(b), scope.label(b));
    let b = &mut b.at_end(block);
    let counters = parts.counters.iter().map(|&(counter, stepper)| {
        let mut state = OpState::like(b, stepper);
        let ty = b.ty(state.operands[1]);
        let step = b
            .constant(state.operands[1])
            .map_or(state.operands[1], |it| b.number(it, ty));
        let rounds = b.resize(round, ty, false);
        state.operands[0] = first_round[&counter];
        state.operands[1] = b.binary(BinaryKind::Mul, rounds, step);
        let stepped = b.insert(state);
        allow_wrapping(b, stepped);
        (counter, b.result(stepped))
    });
    let map = counters.collect();
    let mut copier = Copier {
        part: &parts.ahead,
        is_ahead: true,
        arrays,
        round,
        map,
    };
    copier.ops(b, &parts.body);
    Break::build(b, label, &[]);
    (lp, scope)
}

/// Gives the loop, and what it carries at its end.
pub fn rest_loop(
    b: &mut Builder,
    parts: &Parts,
    arrays: &ValueMap,
    firsts: &[Value],
    count: Value,
) -> (Loop, Vec<Value>) {
    let lp = enter_rounds(b, firsts, count);
    let (block, carried) = (lp.block(b), lp.carried(b).to_vec());
    let sources = parts.counted.lp.carried(b).iter().copied();
    let map = sources.zip(carried[1..].iter().copied()).collect();
    let mut copier = Copier {
        part: &parts.rest,
        is_ahead: false,
        arrays,
        round: carried[0],
        map,
    };
    let b = &mut b.at_end(block);
    copier.ops(b, &parts.body);
    let nexts = Vec::from_iter(
        parts
            .counted
            .latch
            .values(b)
            .iter()
            .map(|&next| copier.get(next)),
    );
    end_round(b, lp, &nexts);
    (lp, lp.results(b).to_vec())
}

/// Copies one part of a round.
struct Copier<'a> {
    part: &'a Part,
    /// It fills the arrays, which the other reads.
    is_ahead: bool,
    arrays: &'a ValueMap,
    round: Value,
    map: ValueMap,
}

impl Copier<'_> {
    fn get(&self, value: Value) -> Value {
        *self.map.get(&value).unwrap_or(&value)
    }

    fn ops(&mut self, b: &mut Builder, ops: &[Op]) {
        for &op in ops {
            b.location = b.span(op);
            if self.part.ops.contains(&op) {
                b.clone_op(op, &mut self.map);
            } else if self.part.branches.contains(&op) {
                with_stack(|| self.branch(b, If(op)));
            }
            for result in b.results(op).to_vec() {
                let Some(&array) = self.arrays.get(&result) else {
                    continue;
                };
                let ty = b.ty(result);
                let element =
                    Offset::build(b, array, self.round, slots::stored_type(ty).store_size(64));
                if self.is_ahead {
                    slots::write(b, element, self.get(result));
                } else {
                    self.map.insert(result, slots::read(b, element, ty));
                }
            }
        }
    }

    fn branch(&mut self, b: &mut Builder, branch: If) {
        let results = b.results(branch.0).iter().copied().enumerate();
        let (positions, results): (Vec<usize>, Vec<Value>) = results
            .filter(|(_, result)| self.part.values.contains(result))
            .unzip();
        let (condition, types) = (self.get(branch.condition(b)), b.types_of(&results));
        let copy = If::create(b, condition, &types);
        for (source, arm) in Vec::from_iter(b.inner_blocks(branch.0).zip(b.inner_blocks(copy.0))) {
            let (ops, b) = (before_end(b, source), &mut b.at_end(arm));
            self.ops(b, &ops);
            let yielded = exit_values(b, end_of(b, source));
            let values = Vec::from_iter(positions.iter().map(|&at| self.get(yielded[at])));
            Yield::build(b, &values);
        }
        self.map
            .extend(results.into_iter().zip(b.results(copy.0).iter().copied()));
    }
}
