//! Divides the body of a loop into what any round could do at once, and what must keep its order.

use kiln_dialects::cir::{AnyOp, Binary, BinaryKind, If, Offset};
use kiln_ir::{Module, Op, Trait, Value, with_stack};
use kiln_optimizer::alias::Aliases;
use kiln_optimizer::constructs::{end_of, exit_values, is_construct, is_outside, only_computes};
use kiln_optimizer::induction::Counted;
use rustc_hash::{FxHashMap, FxHashSet};

use super::loads;
use crate::latency;
use crate::structure::{before_end, has_way_out};

/// Integer arithmetic this deep on the counters costs no more than to load its result.
const CHEAP_DEPTH: u32 = 3;

pub struct Parts {
    pub counted: Counted,
    /// Without the guard and the latch.
    pub body: Vec<Op>,
    /// The carried values that step by the same amount in each round, with the op that steps them.
    pub counters: Vec<(Value, Op)>,
    /// What follows from the counters, and from memory that no earlier round writes.
    pub ahead: Part,
    pub rest: Part,
    /// The values of `ahead` that `rest` takes from an array.
    pub handed: Vec<Value>,
    /// The values of `ahead` that are quick to compute again, with how deep their arithmetic is.
    cheap: FxHashMap<Value, u32>,
    /// The ops that cannot run ahead.
    ordered: FxHashSet<Op>,
}

#[derive(Default)]
pub struct Part {
    /// These are copied whole.
    pub ops: FxHashSet<Op>,
    /// These are copied with the ops of their arms, and the results, that are in the part.
    pub branches: FxHashSet<Op>,
    pub values: FxHashSet<Value>,
}

impl Parts {
    pub fn of(m: &Module, counted: Counted, aliases: &Aliases) -> Option<Parts> {
        let (lp, nexts) = (counted.lp, counted.latch.values(m));
        let mut body = m.op_list(lp.block(m));
        body.retain(|&op| op != counted.guard && op != counted.latch.0);
        (!body.iter().any(|&op| has_way_out(m, op))).then_some(())?;
        let stepped = |(&value, &next): (&Value, &Value)| {
            let op = m.defining_op(next)?;
            let adds = |it: Binary| matches!(it.kind(m), BinaryKind::Add | BinaryKind::Sub);
            let is_fixed = |step| m.constant(step).is_some() || is_outside(m, step, lp.0);
            let steps = (m.is::<Offset>(op) || m.cast(op).is_some_and(adds))
                && m.operands(op)[0] == value
                && is_fixed(m.operands(op)[1]);
            (steps && !m.ty(value).is_vector()).then_some((value, op))
        };
        let counters = Vec::from_iter(lp.carried(m).iter().zip(nexts).filter_map(stepped));
        let mut parts = Parts {
            counted,
            body: body.clone(),
            ahead: Part::default(),
            rest: Part::default(),
            handed: Vec::new(),
            cheap: counters.iter().map(|counter| (counter.0, 0)).collect(),
            ordered: FxHashSet::default(),
            counters,
        };
        parts.ahead.values.extend(parts.cheap.keys());
        parts.find_ahead(m, &body, &loads::independent(m, counted, aliases)?);
        parts.find_rest(m, &body);
        nexts.iter().for_each(|&next| parts.need(m, next));
        Some(parts)
    }

    /// How many instructions both parts have.
    pub fn repeated(&self, m: &Module) -> f32 {
        let both = self.rest.ops.intersection(&self.ahead.ops);
        both.map(|&op| latency::weight(m, op)).sum()
    }

    fn is_ahead(&self, m: &Module, value: Value) -> bool {
        self.ahead.values.contains(&value) || is_outside(m, value, self.counted.lp.0)
    }

    fn find_ahead(&mut self, m: &Module, ops: &[Op], loads: &FxHashSet<Op>) {
        for &op in ops {
            let branch = (m.cast::<If>(op))
                .filter(|branch| self.is_ahead(m, branch.condition(m)) && !has_way_out(m, op));
            if branch.is_some() {
                self.ahead.branches.insert(op);
                for arm in m.inner_blocks(op) {
                    with_stack(|| self.find_ahead(m, &before_end(m, arm), loads));
                }
                for (position, &result) in m.results(op).iter().enumerate() {
                    if fits_array(m, result)
                        && yielded(m, op, position).all(|it| self.is_ahead(m, it))
                    {
                        self.ahead.values.insert(result);
                    }
                }
            } else if self.can_run_ahead(m, op, loads) {
                self.ahead.ops.insert(op);
                self.ahead.values.extend(m.results(op));
                let depth = self.depth(m, op).filter(|&depth| depth <= CHEAP_DEPTH);
                self.cheap.extend(depth.map(|depth| (m.result(op), depth)));
            } else {
                self.ordered.insert(op);
            }
        }
    }

    fn can_run_ahead(&self, m: &Module, op: Op, loads: &FxHashSet<Op>) -> bool {
        let is_allowed = |inner: Op| match AnyOp::of(m, inner) {
            AnyOp::WorkItem(_) | AnyOp::Return(_) | AnyOp::Unreachable(_) => false,
            _ => {
                only_computes(m, inner)
                    || loads.contains(&inner)
                    || is_construct(m, inner)
                    || m.has_trait(inner, Trait::Terminator)
            }
        };
        [op].into_iter().chain(m.nested_ops(op)).all(is_allowed)
            && inputs(m, op).all(|value| self.is_ahead(m, value))
            && (!is_construct(m, op) || m.results(op).iter().all(|&it| fits_array(m, it)))
    }

    fn depth(&self, m: &Module, op: Op) -> Option<u32> {
        use BinaryKind::*;
        let of_operand = |value| match self.cheap.get(value) {
            None if is_outside(m, *value, self.counted.lp.0) => Some(0),
            depth => depth.copied(),
        };
        let mut depths = m.operands(op).iter().map(of_operand);
        let deepest = depths.try_fold(0, |deepest, depth| Some(depth?.max(deepest)))?;
        match AnyOp::of(m, op) {
            AnyOp::Constant(_) | AnyOp::Offset(_) | AnyOp::Extract(_) => Some(deepest),
            AnyOp::Cast(cast)
                if m.ty(cast.input(m)).is_integer() && m.ty(cast.result(m)).is_integer() =>
            {
                Some(deepest)
            }
            AnyOp::Binary(binary) if matches!(binary.kind(m), Add | Sub | Mul | Shl) => {
                Some(deepest + 1)
            }
            AnyOp::Load(_) => Some(CHEAP_DEPTH),
            _ => None,
        }
    }

    /// Says whether any of `ops` is in the rest.
    fn find_rest(&mut self, m: &Module, ops: &[Op]) -> bool {
        let mut is_any = false;
        for &op in ops {
            if self.ordered.contains(&op) {
                self.rest.ops.insert(op);
                inputs(m, op).for_each(|value| self.need(m, value));
                is_any = true;
            } else if self.ahead.branches.contains(&op) {
                let mut is_kept = false;
                for arm in m.inner_blocks(op) {
                    is_kept |= with_stack(|| self.find_rest(m, &before_end(m, arm)));
                }
                for (position, &result) in m.results(op).iter().enumerate() {
                    if !self.ahead.values.contains(&result) {
                        self.rest.values.insert(result);
                        yielded(m, op, position).for_each(|value| self.need(m, value));
                        is_kept = true;
                    }
                }
                if is_kept {
                    self.rest.branches.insert(op);
                    self.need(m, m.operands(op)[0]);
                }
                is_any |= is_kept;
            }
        }
        is_any
    }

    /// Has the rest compute `value` again or be handed it, unless it is its own.
    fn need(&mut self, m: &Module, value: Value) {
        let Some(op) = (m.defining_op(value)).filter(|_| self.ahead.values.contains(&value)) else {
            return;
        };
        if self.cheap.contains_key(&value) || !fits_array(m, value) {
            if self.rest.ops.insert(op) {
                (m.operands(op).iter()).for_each(|&operand| with_stack(|| self.need(m, operand)));
            }
        } else if !self.handed.contains(&value) {
            self.handed.push(value);
        }
    }
}

fn fits_array(m: &Module, value: Value) -> bool {
    let ty = m.ty(value);
    !ty.is_vector() && (ty.is_integer() || ty.is_float())
}

/// What `op` and the ops in it use from outside it.
fn inputs(m: &Module, op: Op) -> impl Iterator<Item = Value> {
    let inside = m
        .nested_ops(op)
        .into_iter()
        .flat_map(|inner| m.operands(inner));
    let inside = inside.filter(move |&&value| is_outside(m, value, op));
    m.operands(op).iter().chain(inside).copied()
}

/// What each arm of `branch` gives for one of its results.
fn yielded(m: &Module, branch: Op, position: usize) -> impl Iterator<Item = Value> {
    m.inner_blocks(branch)
        .map(move |arm| exit_values(m, end_of(m, arm))[position])
}
