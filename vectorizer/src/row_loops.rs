//! Loops in which each work-item walks along a row of its own, so that it is the rounds, not the
//! lanes, that lie side by side in memory.
//!
//! If the rounds are independent, the loop is best left to LLVM's vectoriser. If not, several are
//! done at once, so that `merge` can give each lane one access for all of them.

use kiln_dialects::cir::{
    AnyOp, BinaryKind, Build, Continue, Func, Loop, Predicate, Select, Store,
};
use kiln_dialects::llvm::Unroll;
use kiln_ir::{Builder, Effect, Module, Op, Type, Value};

use crate::shape::Shapes;
use crate::structure::{accessed, break_with_if, copy_round};
use crate::vectorize::{AccessPattern, BLOCK_SIZE};
use kiln_optimizer::address::Sum;
use kiln_optimizer::constructs::{is_construct, is_outside};
use kiln_optimizer::induction::{Counted, increments};
use kiln_optimizer::loops::{Guard, latch};

/// A longer body spends little of its time on its accesses.
const MAX_OPS: usize = 100;

/// A loop whose body is straight code behind one guard.
pub struct RowLoop {
    pub lp: Loop,
    pub latch: Continue,
    /// Without the guard and the latch.
    pub body: Vec<Op>,
    /// The carried values that step by a constant, with it.
    counters: Vec<(Value, i32)>,
}

pub struct Recurrence {
    pub load: Op,
    pub store: Op,
    /// How many the load comes after the store.
    pub rounds: i32,
}

impl RowLoop {
    pub fn of(m: &Module, lp: Loop) -> Option<RowLoop> {
        let (latch, mut body) = (latch(m, lp)?, m.op_list(lp.block(m)));
        body.pop();
        // Copies of a round would not be reached by the same work-items together.
        (!body
            .iter()
            .any(|&op| kiln_dialects::cir::is_convergent(m, op)))
        .then_some(())?;
        let constructs: Vec<Op> = body.extract_if(.., |op| is_construct(m, *op)).collect();
        Guard::of(m, *constructs.first().filter(|_| constructs.len() == 1)?)?;
        let counters = increments(m, lp, latch)
            .filter_map(|(carried, step)| step.terms.is_empty().then_some((carried, step.offset)))
            .collect();
        Some(RowLoop {
            lp,
            latch,
            body,
            counters,
        })
    }

    /// The bytes by which `address` moves in each round, if that is constant.
    pub fn pace(&self, m: &Module, address: Value) -> Option<i32> {
        let add = |pace: i32, (term, factor): (Value, i32)| match self
            .counters
            .iter()
            .find(|counter| counter.0 == term)
        {
            Some(&(_, step)) => Some(pace.wrapping_add(step.wrapping_mul(factor))),
            None => is_outside(m, term, self.lp.0).then_some(pace),
        };
        Sum::modulo_32(m, address)
            .terms
            .into_iter()
            .try_fold(0, add)
    }

    fn is_along_row(&self, m: &Module, (address, ty): (Value, Type)) -> bool {
        let distance = self.pace(m, address).map(i32::unsigned_abs);
        !ty.is_vector() && distance == Some(ty.store_size(64) as u32)
    }

    /// Whether LLVM is likely to vectorise it. It may not reorder floating-point sums.
    fn has_independent_rounds(&self, m: &Module) -> bool {
        let is_counter = |value| self.counters.iter().any(|counter| counter.0 == value);
        let is_reduction = |(&carried, &next): (&Value, &Value)| {
            let combines = |op| match AnyOp::of(m, op) {
                AnyOp::Binary(op) => {
                    use BinaryKind::*;
                    matches!(op.kind(m), Add | And | Or | Xor)
                }
                other => matches!(other, AnyOp::CallBuiltin(_)) && m.ty(next).is_integer(),
            };
            let users = Vec::from_iter(m.users(carried).filter(|op| self.body.contains(op)));
            // As in `if (a[i] < 0) count++`.
            let is_conditional = |step, choice| {
                let select = m.cast::<Select>(choice).filter(|it| it.result(m) == next);
                select.is_some() && combines(step) && m.users(m.result(step)).eq([choice])
            };
            is_counter(carried)
                || match users[..] {
                    [only] => combines(only) && m.result(only) == next,
                    [a, b] => is_conditional(a, b) || is_conditional(b, a),
                    _ => false,
                }
        };
        let is_plain = |&op: &Op| match accessed(m, op) {
            Some(access) => self.is_along_row(m, access) || self.pace(m, access.0) == Some(0),
            None => m.effect(op) < Effect::Reads,
        };
        let mut carried = self.lp.carried(m).iter().zip(self.latch.values(m));
        !self.counters.is_empty()
            && carried.all(is_reduction)
            && self.body.iter().all(is_plain)
            && self.recurrences(m).is_empty()
    }

    /// The loads that read what a store of an earlier round wrote, as in `a[j] += a[j - 1]`.
    pub fn recurrences(&self, m: &Module) -> Vec<Recurrence> {
        let accesses = |is_store| {
            let ops = self
                .body
                .iter()
                .filter(move |&&op| m.is::<Store>(op) == is_store);
            ops.filter_map(|&op| Some((op, accessed(m, op)?.0)))
        };
        let reads = Vec::from_iter(accesses(false).map(|(op, at)| (op, Sum::modulo_32(m, at))));
        let mut found = Vec::new();
        for (store, address) in accesses(true) {
            let (written, pace) = (
                Sum::modulo_32(m, address),
                self.pace(m, address).unwrap_or(0),
            );
            for (load, read) in reads.iter().filter(|read| read.1.terms == written.terms) {
                let lag = written.offset.wrapping_sub(read.offset);
                if lag.checked_rem(pace) == Some(0) && lag / pace > 0 {
                    found.push(Recurrence {
                        load: *load,
                        store,
                        rounds: lag / pace,
                    });
                }
            }
        }
        found
    }

    /// How many rounds fill a block, if there are accesses that would gain from that.
    fn rounds_in_block(&self, m: &Module, shapes: &Shapes) -> Option<u64> {
        let accesses = self.body.iter().filter_map(|&op| accessed(m, op));
        let gains = |&(address, ty): &(Value, Type)| {
            AccessPattern::of(shapes.get(address), ty, false) == AccessPattern::PerLane
                && self.is_along_row(m, (address, ty))
        };
        let size = accesses
            .filter(gains)
            .map(|(_, ty)| ty.store_size(64))
            .min()?;
        Some(BLOCK_SIZE / size.max(4))
    }
}

/// Whether `op` is a loop that is best left to LLVM's vectoriser.
pub fn is_independent_row_loop(m: &Module, op: Op) -> bool {
    let row_loop = m.cast::<Loop>(op).and_then(|lp| RowLoop::of(m, lp));
    row_loop.is_some_and(|row_loop| row_loop.has_independent_rounds(m))
}

/// Says whether it changed anything.
pub fn take_blocks(m: &mut Module, kernel: Func, shapes: &Shapes) -> bool {
    let loops = m
        .nested_ops(kernel.0)
        .into_iter()
        .filter_map(|op| m.cast::<Loop>(op));
    let plan = |lp: Loop| {
        let is_free = !shapes.is_divergent(lp.0) && Unroll::of(m, lp.0) != Some(Unroll::Disable);
        let row_loop =
            RowLoop::of(m, lp).filter(|row_loop| is_free && row_loop.body.len() <= MAX_OPS)?;
        let rounds = row_loop.rounds_in_block(m, shapes)?;
        let counted = with_fixed_bound(m, lp)?;
        (!row_loop.has_independent_rounds(m)).then_some((row_loop, counted, rounds))
    };
    let plans: Vec<_> = loops.filter_map(plan).collect();
    for (row_loop, counted, rounds) in &plans {
        run_ahead(
            &mut Builder::before(m, row_loop.lp.0),
            row_loop,
            *counted,
            *rounds,
        );
    }
    !plans.is_empty()
}

/// Puts a loop before the row loop that takes `rounds` at a time, for as long as so many are left.
fn run_ahead(b: &mut Builder, row_loop: &RowLoop, counted: Counted, rounds: u64) {
    let (inits, carried) = (
        row_loop.lp.inits(b).to_vec(),
        row_loop.lp.carried(b).to_vec(),
    );
    let types = b.types_of(&inits);
    let ahead = Loop::create(b, &inits, &types);
    let (block, label) = (ahead.block(b), ahead.label(b));
    let mut values = ahead.carried(b).to_vec();
    let b = &mut b.at_end(block);

    let position = carried.iter().position(|&value| value == counted.counter);
    let counter = values[position.expect("the counter is carried")];
    let is_done = has_fewer_rounds(b, counted, counter, rounds);
    break_with_if(b, is_done, label, &values);

    for _ in 0..rounds {
        values = copy_round(b, row_loop.latch, &row_loop.body, &values);
    }
    Continue::build(b, label, &values);
    for (position, rest) in ahead.results(b).to_vec().into_iter().enumerate() {
        b.set_operand(row_loop.lp.0, position, rest);
    }
    Unroll::Disable.attach(b, row_loop.lp.0);
}

/// Whether a loop with a fixed bound may have fewer than `rounds` left, when its counter is `counter`.
pub fn has_fewer_rounds(b: &mut Builder, counted: Counted, counter: Value, rounds: u64) -> Value {
    let (is_past, distance) = to_bound(b, counted, counter);
    let most = counted.step.abs() * (rounds as i64 - 1);
    let is_near = b.compare_int(Predicate::Ule, distance, most);
    b.binary(BinaryKind::Or, is_past, is_near)
}

/// How many rounds it has left at least.
pub fn sure_rounds(b: &mut Builder, counted: Counted, counter: Value) -> Value {
    let (is_past, distance) = to_bound(b, counted, counter);
    let rounds = b.binary_int(BinaryKind::UDiv, distance, counted.step.abs());
    let none = b.int(0, b.ty(rounds));
    b.select(is_past, none, rounds)
}

/// Whether `counter` has reached the bound, and otherwise its distance.
fn to_bound(b: &mut Builder, counted: Counted, counter: Value) -> (Value, Value) {
    let bound = match b.constant(counted.bound) {
        Some(number) => b.number(number, b.ty(counter)),
        None => counted.bound,
    };
    let (low, high) = if counted.step > 0 {
        (counter, bound)
    } else {
        (bound, counter)
    };
    let is_past = b.compare(
        if counted.signed {
            Predicate::Sge
        } else {
            Predicate::Uge
        },
        low,
        high,
    );
    (is_past, b.binary(BinaryKind::Sub, high, low))
}

/// `lp` as a counted loop whose bound does not change.
pub fn with_fixed_bound(m: &Module, lp: Loop) -> Option<Counted> {
    let counted = Counted::of(m, lp).ok()?;
    (m.constant(counted.bound).is_some() || is_outside(m, counted.bound, lp.0)).then_some(counted)
}
