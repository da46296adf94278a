//! Moves the test of a counted loop from its end to its start, where the other passes look for it.
//! LLVM's optimiser leaves most loops with the test at the end.

use kiln_dialects::cir::{
    BinaryKind, Break, Build, Cast, CastKind, Compare, Continue, Flags, Func, If, Loop, Predicate,
};
use kiln_ir::{Builder, Effect, Module, Value};

use crate::constructs::{end_of, is_bare, is_outside};
use crate::induction::Induction;
use crate::loops::{Guard, latch};

pub fn unrotate(m: &mut Module, func: Func) -> bool {
    let loops = m.nested_ops(func.0).into_iter();
    let loops = Vec::from_iter(loops.filter_map(|op| m.cast::<Loop>(op)));
    loops.into_iter().filter_map(|lp| move_test(m, lp)).count() > 0
}

/// That `lhs` and `rhs` stand in this relation.
#[derive(Clone, Copy, PartialEq)]
struct Relation(Value, Predicate, Value);

/// Both ways to write what follows if `condition` has this `truth`.
fn relations(m: &Module, condition: Value, truth: bool) -> Option<[Relation; 2]> {
    let compare = m.defined_by::<Compare>(condition)?;
    let (lhs, rhs, predicate) = (compare.lhs(m), compare.rhs(m), compare.predicate(m));
    let predicate = if truth {
        predicate
    } else {
        predicate.inverse()?
    };
    Some([
        Relation(lhs, predicate, rhs),
        Relation(rhs, predicate.swapped(), lhs),
    ])
}

/// Whether a branch around `lp` has made sure of `wanted`.
fn is_known(m: &Module, lp: Loop, wanted: Relation) -> bool {
    let Relation(start, predicate, bound) = wanted;
    let is_zero = |value| m.constant_int(value) == Some(0);
    let extension = (m.defined_by::<Cast>(start))
        .filter(|cast| matches!(cast.kind(m), CastKind::SExt | CastKind::ZExt));
    // LLVM counts the rounds down to zero, in a wider type.
    let counts_down = |&Relation(narrow, known, zero): &Relation| {
        extension.is_some_and(|cast| cast.input(m) == narrow)
            && matches!(known, Predicate::Ne | Predicate::Sgt | Predicate::Ugt)
            && predicate == Predicate::Ne
            && is_zero(zero)
            && is_zero(bound)
    };
    let is_implied = |known: &Relation| {
        *known == wanted
            || counts_down(known)
            || *known == Relation(start, Predicate::Ne, bound)
                && predicate == Predicate::Ult
                && is_zero(start)
    };
    [lp.0].into_iter().chain(m.ancestors(lp.0)).any(|op| {
        let known = m.parent_op(op).and_then(|parent| {
            let branch = m.cast::<If>(parent)?;
            relations(
                m,
                branch.condition(m),
                m.parent_block(op) == Some(branch.then_block(m)),
            )
        });
        known.iter().flatten().any(is_implied)
    })
}

/// The guard that ends a round, with its `break`.
fn last_guard(m: &Module, lp: Loop, latch: Continue) -> Option<(Guard, Break)> {
    let mut earlier = std::iter::successors(m.prev_op(latch.0), |&op| m.prev_op(op));
    let last = earlier.find(|&op| m.effect(op) != Effect::Pure || !m.regions(op).is_empty())?;
    let guard = Guard::of(m, last).filter(|guard| is_bare(m, guard.leaving))?;
    let exit = m.cast::<Break>(end_of(m, guard.leaving))?;
    (exit.label(m) == lp.label(m)).then_some((guard, exit))
}

/// A test of a carried value that the first round passes, and that says the same as `stays` for later ones.
fn test_at_start(m: &mut Module, lp: Loop, latch: Continue, stays: Relation) -> Option<Relation> {
    use Predicate::{Sle, Slt, Ule, Ult};
    let Relation(tested, predicate, bound) = stays;
    (is_outside(m, bound, lp.0) && m.ty(bound).is_integer()).then_some(())?;
    let next = latch.values(m).iter().position(|&value| value == tested);
    let position = next.or_else(|| lp.carried(m).iter().position(|&value| value == tested))?;
    let (counter, start) = (lp.carried(m)[position], lp.inits(m)[position]);
    if next.is_some() && is_known(m, lp, Relation(start, predicate, bound)) {
        return Some(Relation(counter, predicate, bound));
    }
    let induction = Induction::of(m, lp, latch, position)?;
    let step = induction.constant_step(m).filter(|&step| step > 0)?;
    let (is_signed, b) = (
        matches!(predicate, Slt | Sle),
        &mut Builder::before(m, lp.0),
    );
    matches!(predicate, Slt | Sle | Ult | Ule).then_some(())?;
    // These are far from where a counter of 32 bits wraps.
    let small = |value| {
        b.constant_int(value)
            .filter(|number| (0..1 << 30).contains(number))
    };
    if let (Some(first), Some(last), true) = (small(start), small(bound), step < 1 << 20) {
        (b.ty(bound).element_bits(32) >= 32 && first < last).then_some(())?;
        let bound = b.binary_int(
            BinaryKind::Add,
            bound,
            if next.is_some() { 0 } else { step },
        );
        return Some(Relation(counter, predicate, bound));
    }
    let promise = if is_signed { Flags::NSW } else { Flags::NUW };
    (next.is_some() && induction.promises(promise)).then_some(())?;
    let least = b.binary_int(
        BinaryKind::Add,
        start,
        matches!(predicate, Slt | Ult).into(),
    );
    let is_short = b.compare(if is_signed { Slt } else { Ult }, bound, least);
    Some(Relation(
        counter,
        predicate,
        b.select(is_short, least, bound),
    ))
}

fn move_test(m: &mut Module, lp: Loop) -> Option<()> {
    let latch = latch(m, lp)?;
    let (guard, exit) = last_guard(m, lp, latch)?;
    let mut constructs = m
        .ops(lp.block(m))
        .filter(|&op| m.effect(op) != Effect::Pure);
    (constructs.next() != Some(guard.op.0)).then_some(())?;
    drop(constructs);
    let ways = relations(m, guard.op.condition(m), guard.stays_if)?;
    let Relation(counter, predicate, bound) = ways
        .into_iter()
        .find_map(|stays| test_at_start(m, lp, latch, stays))?;

    // What the loop gave is now what it would have carried into the next round.
    let mut operands = vec![lp.label(m)];
    for value in exit.values(m).to_vec() {
        if !is_outside(m, value, lp.0) && !latch.values(m).contains(&value) {
            let ty = m.ty(value);
            let nothing = kiln_dialects::cir::Poison::build(&mut Builder::before(m, lp.0), ty);
            m.add_arg(lp.block(m), ty);
            m.set_operands(lp.0, &[m.operands(lp.0), &[nothing]].concat());
            m.set_operands(latch.0, &[m.operands(latch.0), &[value]].concat());
        }
        let position = latch.values(m).iter().position(|&next| next == value);
        operands.push(position.map_or(value, |position| lp.carried(m)[position]));
    }
    m.set_operands(exit.0, &operands);
    m.move_op(guard.op.0, m.start_of(lp.block(m)));
    let b = &mut Builder::before(m, guard.op.0);
    let predicate = if guard.stays_if {
        predicate
    } else {
        predicate.inverse().expect("it is of integers")
    };
    let condition = b.compare(predicate, counter, bound);
    m.set_operand(guard.op.0, 0, condition);
    Some(())
}
