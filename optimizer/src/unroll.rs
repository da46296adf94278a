//! Replaces loops that make a small, known number of rounds by that many copies of their body.
//! A schedule may also have one loop unrolled, fully or by a factor.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    Alloca, AnyOp, Barrier, Break, CallBuiltin, Continue, Func, Loop, Offset, Query, Scope,
};
use kiln_dialects::llvm::Unroll;
use kiln_ir::{Builder, Module, Op, Trait, Value, ValueMap};
use rustc_hash::FxHashSet;

use crate::address::offsets;
use crate::constructs::{Values, end_of, exit_values, is_outside, only_computes};
use crate::induction::trip_count;
use crate::loops::Guard;
use crate::simplify;

/// The ops that one loop may become, just to save its tests.
pub const PLAIN_BUDGET: usize = 320;
/// The same where a private array may then be kept in registers.
const ARRAY_BUDGET: usize = 4096;
/// The same where the sines and cosines of its rounds may then be computed in advance.
const ANGLE_BUDGET: usize = 1024;
/// The same under `#pragma unroll`.
const PRAGMA_BUDGET: usize = 16384;
/// The ops that all the loops of a function may become.
const FUNCTION_BUDGET: usize = 4 * PRAGMA_BUDGET;

/// The levels of a nest that are unrolled.
const MAX_LEVELS: usize = 6;

/// Unrolls loops fully, from the inside out. It simplifies after each level, which shows the size
/// of the next, and the bounds of inner loops that depended on it.
pub fn unroll(m: &mut Module, func: Func) -> bool {
    unroll_within(m, func, PLAIN_BUDGET)
}

/// With a `plain_budget` of zero, it unrolls only for private arrays and pragmas.
pub fn unroll_within(m: &mut Module, func: Func, plain_budget: usize) -> bool {
    let (mut budget, mut changed) = (FUNCTION_BUDGET, false);
    for _ in 0..MAX_LEVELS {
        if !unroll_level(m, func, plain_budget, &mut budget) {
            break;
        }
        simplify(m, func);
        changed = true;
    }
    changed
}

fn unroll_level(m: &mut Module, func: Func, plain_budget: usize, budget: &mut usize) -> bool {
    let loops: Vec<Loop> = m
        .nested_ops(func.0)
        .into_iter()
        .filter_map(|op| m.cast(op))
        .collect();
    let mut grown = FxHashSet::default();
    for &lp in loops.iter().rev() {
        if grown.contains(&lp.0) {
            continue;
        }
        let ops = m.nested_ops(lp.0);
        let size = size_of(m, &ops);
        let limit = round_limit(m, lp, &ops, size, plain_budget).min(*budget / size);
        if let Some((count, last_guard)) = trip_count(m, lp, limit) {
            *budget -= count * size;
            grown.extend(m.ancestors(lp.0));
            replace_by_copies(m, lp, count, last_guard);
        }
    }
    !grown.is_empty()
}

fn size_of(m: &Module, ops: &[Op]) -> usize {
    let counts = |&&op: &&Op| !m.has_trait(op, Trait::Terminator);
    ops.iter().filter(counts).count().max(1)
}

/// The most rounds that are worth copying.
fn round_limit(m: &Module, lp: Loop, ops: &[Op], size: usize, plain_budget: usize) -> usize {
    let is_slow = |&op: &Op| match AnyOp::of(m, op) {
        AnyOp::Load(load) => follows_load(m, load.address(m), lp, 6),
        other => matches!(other, AnyOp::Loop(_) | AnyOp::Call(_)),
    };
    let counts_through_array = |&op: &Op| {
        m.cast::<Offset>(op).is_some_and(|op| {
            is_in_variable(m, op.base(m)) && follows_counter(m, op.index(m), lp, 6) == Some(true)
        })
    };
    // In each copy it is a constant, or the same in every group.
    let is_angle_of_round = |&op: &Op| {
        m.cast::<CallBuiltin>(op).is_some_and(|call| {
            call.builtin(m).is_some_and(Builtin::is_out_of_line)
                && (call.args(m).iter()).all(|&arg| is_of_round_and_item(m, arg, lp, 8))
        })
    };
    match Unroll::of(m, lp.0) {
        // Each copy of a barrier would start another loop over the work-items.
        _ if ops.iter().any(|&op| m.is::<Barrier>(op)) => 0,
        Some(Unroll::Disable) => 0,
        Some(Unroll::Count(count)) => (PRAGMA_BUDGET / size).min(count as usize),
        Some(Unroll::Full | Unroll::Enable) => PRAGMA_BUDGET / size,
        None if ops.iter().any(counts_through_array) => ARRAY_BUDGET / size,
        None if ops.iter().any(is_angle_of_round) => ANGLE_BUDGET / size,
        None if ops.iter().any(is_slow) => 1,
        None => (plain_budget / size).max(1),
    }
}

/// Whether `value` comes from nothing but constants, local ids, and the integers that `lp` carries.
fn is_of_round_and_item(m: &Module, value: Value, lp: Loop, depth: u32) -> bool {
    let Some(op) = m.defining_op(value) else {
        return lp.carried(m).contains(&value) && m.ty(value).is_integer();
    };
    match AnyOp::of(m, op) {
        AnyOp::WorkItem(item) => item.query(m) == Query::LocalId,
        _ => {
            let is_plain = |&part: &Value| is_of_round_and_item(m, part, lp, depth - 1);
            depth > 0 && only_computes(m, op) && m.operands(op).iter().all(is_plain)
        }
    }
}

/// Whether `value` comes from what a round of `lp` loads. As an address, it will be gathered from.
fn follows_load(m: &Module, value: Value, lp: Loop, depth: u32) -> bool {
    let inner = (m.defining_op(value)).filter(|_| depth > 0 && !is_outside(m, value, lp.0));
    inner.is_some_and(|op| match AnyOp::of(m, op) {
        AnyOp::Load(_) => true,
        _ => (m.operands(op).iter()).any(|&part| follows_load(m, part, lp, depth - 1)),
    })
}

/// A larger array would not fit in registers anyway.
const MAX_ARRAY_BYTES: u64 = 1024;

fn is_in_variable(m: &Module, address: Value) -> bool {
    let bases = offsets(m, address).map(|offset| offset.base(m));
    let bases = std::iter::once(address).chain(bases).take(8);
    let mut allocas = bases.filter_map(|base| m.defined_by::<Alloca>(base));
    allocas.any(|alloca| alloca.size(m) <= MAX_ARRAY_BYTES)
}

/// Whether `index` depends on a value that `lp` carries; `None` unless it is made only of
/// constants and carried values.
fn follows_counter(m: &Module, index: Value, lp: Loop, depth: u32) -> Option<bool> {
    let Some(op) = m.defining_op(index) else {
        let owner = m.cast::<Loop>(m.block_owner(m.defining_block(index)?)?)?;
        return Some(owner == lp);
    };
    let depth = depth.checked_sub(1)?;
    match AnyOp::of(m, op) {
        AnyOp::Constant(_) | AnyOp::Binary(_) | AnyOp::Cast(_) => {
            m.operands(op).iter().try_fold(false, |found, &part| {
                Some(follows_counter(m, part, lp, depth)? | found)
            })
        }
        _ => None,
    }
}

/// The copies stand in a scope, which the loop's breaks now leave.
fn replace_by_copies(m: &mut Module, lp: Loop, count: usize, last_guard: Guard) {
    let (types, mut values) = (m.types_of(lp.results(m)), Values::from(lp.inits(m)));
    let (body, latch) = (m.op_list(lp.block(m)), end_of(m, lp.block(m)));
    let header = body.iter().copied().take_while(|&op| op != last_guard.op.0);
    let last_round: Vec<Op> = header.chain(m.ops(last_guard.leaving)).collect();

    let b = &mut Builder::before(m, lp.0);
    let scope = Scope::create(b, &types);
    let block = scope.block(b);
    let mut map = ValueMap::from_iter([(lp.label(b), scope.label(b))]);
    let rounds = std::iter::repeat_n(&body[..body.len() - 1], count);
    for ops in rounds.chain([&last_round[..]]) {
        map.extend(lp.carried(b).iter().copied().zip(values));
        for &op in ops {
            b.at_end(block).clone_op(op, &mut map);
        }
        values = exit_values(b, latch)
            .iter()
            .map(|value| *map.get(value).unwrap_or(value))
            .collect();
    }
    m.replace_op(lp.0, &Values::from(scope.results(m)));
}

/// The most copies of its body that a loop may become on request.
fn most_copies(m: &Module, lp: Loop) -> usize {
    PRAGMA_BUDGET / size_of(m, &m.nested_ops(lp.0))
}

pub fn unroll_fully(m: &mut Module, lp: Loop) -> Result<(), String> {
    let limit = most_copies(m, lp);
    let (count, last_guard) = trip_count(m, lp, limit).ok_or_else(|| {
        format!("the number of rounds is not known, or is above {limit}; give a `factor`")
    })?;
    replace_by_copies(m, lp, count, last_guard);
    Ok(())
}

/// Each copy keeps its exits, so any number of rounds is right. Later passes leave the loop alone.
pub fn unroll_by(m: &mut Module, lp: Loop, factor: usize) -> Result<(), String> {
    if factor == 0 {
        return Err("`factor` must be at least 1".into());
    }
    if factor > most_copies(m, lp).max(1) {
        return Err(format!("the loop would have more than {PRAGMA_BUDGET} ops"));
    }
    Unroll::Disable.attach(m, lp.0);
    if factor > 1 {
        repeat_body(m, lp, factor);
    }
    Ok(())
}

/// All copies but the last stand in scopes, which their `continue`s now leave.
fn repeat_body(m: &mut Module, lp: Loop, factor: usize) {
    let (block, carried) = (lp.block(m), Values::from(lp.carried(m)));
    let (body, types) = (m.op_list(block), m.types_of(&carried));
    let b = &mut Builder::before(m, lp.0);
    let mut values = carried.clone();
    for copy in 1..=factor {
        let scope = (copy < factor).then(|| Scope::create(&mut b.at_end(block), &types));
        let into = scope.map_or(block, |scope| scope.block(b));
        let mut map = ValueMap::from_iter(carried.iter().copied().zip(values.iter().copied()));
        for &op in &body {
            b.at_end(into).clone_op(op, &mut map);
        }
        if let Some(scope) = scope {
            leave_instead_of_continuing(b, lp, scope);
            values = Values::from(scope.results(b));
        }
    }
    for &op in body.iter().rev() {
        m.erase(op);
    }
}

fn leave_instead_of_continuing(m: &mut Module, lp: Loop, scope: Scope) {
    for op in m.nested_ops(scope.0) {
        if let Some(next) = m
            .cast::<Continue>(op)
            .filter(|next| next.label(m) == lp.label(m))
        {
            let (label, values) = (scope.label(m), Values::from(next.values(m)));
            Break::build(&mut Builder::before(m, op), label, &values);
            m.erase(op);
        }
    }
}
