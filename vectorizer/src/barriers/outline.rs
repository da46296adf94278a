//! Moves the segments of a kernel with many barriers into functions of a bounded size.
//!
//! Each segment becomes a loop, and LLVM's analysis of a loop walks all the loops that come before
//! it in its function. So one function would take time in the square of the barriers.

use kiln_dialects::cir::{Alloca, AnyOp, Call, Func, Loop, Return, Scope};
use kiln_ir::{
    Attr, Block, Builder, Effect, InsertPoint, Module, Name, Op, Trait, Value, ValueMap, with_stack,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::slots;
use crate::structure::{body_of, has_way_out};

/// A kernel with no more segments than this stays one function.
const MANY_SEGMENTS: usize = 40;

/// A function is full once it has this many loops, and a construct with more segments is cut up.
const LOOPS_PER_PART: usize = 16;

/// The constructs that hold too many segments to move as a whole.
pub struct Crowded(FxHashSet<Op>);

const CROWDED: Name = Name("kiln.crowded");

impl Crowded {
    /// Marks them, which must be done before the segments are replaced by loops.
    pub fn mark(m: &mut Module, segments: &[Scope]) {
        let mut counts: FxHashMap<Op, usize> = FxHashMap::default();
        if segments.len() > MANY_SEGMENTS {
            for construct in segments.iter().flat_map(|segment| m.ancestors(segment.0)) {
                *counts.entry(construct).or_default() += 1;
            }
        }
        for (construct, count) in counts {
            if count > LOOPS_PER_PART && construct != m.root() {
                m.set_attr(construct, CROWDED, Attr::Unit);
            }
        }
    }

    /// Those that are marked. The marks are taken off.
    pub fn take(m: &mut Module, function: Func) -> Crowded {
        let mut marked = FxHashSet::default();
        if m.attr(function.0, CROWDED).is_some() {
            let ops = m.nested_ops(function.0).into_iter().chain([function.0]);
            marked.extend(ops.filter(|&op| m.attr(op, CROWDED).is_some()));
        }
        for &op in &marked {
            m.set_attr(op, CROWDED, None);
        }
        Crowded(marked)
    }

    /// This comes last, as the other passes take a function's pointers for a kernel's.
    pub fn outline(&self, m: &mut Module, function: Func) {
        if !self.0.contains(&function.0) {
            return;
        }
        let mut runs = Vec::new();
        self.find_runs(m, body_of(m, function.0), &mut runs);
        for (number, run) in runs.iter().enumerate() {
            extract(m, function, number, run);
        }
        kiln_optimizer::dce(m, function);
    }

    /// Stretches of ops that have loops, and that control leaves only at their end.
    fn find_runs(&self, m: &Module, block: Block, runs: &mut Vec<Vec<Op>>) {
        let (mut run, mut loops) = (Vec::new(), 0);
        // Variables stay, as they must outlive the call.
        for op in m.ops(block).filter(|&op| !m.is::<Alloca>(op)) {
            let is_crowded = self.0.contains(&op);
            let stays = is_crowded || m.has_trait(op, Trait::Terminator) || has_way_out(m, op);
            if !stays {
                run.push(op);
                let inner = m.nested_ops(op).into_iter().chain([op]);
                loops += inner.filter(|&op| m.is::<Loop>(op)).count();
            }
            if stays || loops >= LOOPS_PER_PART {
                let full = std::mem::take(&mut run);
                runs.extend((std::mem::take(&mut loops) > 0).then_some(full));
            }
            for inner in m.inner_blocks(op).filter(|_| stays) {
                with_stack(|| self.find_runs(m, inner, runs));
            }
        }
    }
}

/// Replaces `run` by a call of a new function.
fn extract(m: &mut Module, caller: Func, number: usize, run: &[Op]) {
    let mut body = leave_computations(m, run);
    let b = &mut Builder::before(m, caller.0);
    let with_nested = |m: &Module, body: &[Op]| -> Vec<Op> {
        let each = |&op| [op].into_iter().chain(m.nested_ops(op));
        body.iter().flat_map(each).collect()
    };
    let inside = with_nested(b, &body).into_iter().collect();
    pass_results_out(b, &mut body, &inside);
    let ops = with_nested(b, &body);
    let inside = ops.iter().copied().collect();
    let mut inputs = Inputs::default();
    for &operand in ops.iter().flat_map(|&op| b.operands(op)) {
        inputs.add(b, operand, &inside);
    }

    let (name, types) = (
        format!("{}.{number}", caller.name(b)),
        b.types_of(&inputs.passed),
    );
    let part = Func::declare(&mut Builder::before(b, caller.0), &name, &types, &[]);
    let (block, symbol) = (part.add_block(b), part.sym_name(b));
    let after = b.after(body[body.len() - 1]);
    Call::build(&mut b.at(after), &inputs.passed, symbol, &[]);
    let mut map = ValueMap::from_iter(inputs.passed.into_iter().zip(b.args(block).to_vec()));
    for op in inputs.copied {
        b.at_end(block).clone_op(op, &mut map);
    }
    for op in body {
        b.move_op(op, InsertPoint::End(block));
    }
    for op in ops {
        replace_operands(b, op, &map);
    }
    Return::build(&mut b.at_end(block), &[]);
}

/// The ops of `run` that are to move. Arithmetic that needs none of them stays, ahead of the call.
fn leave_computations(m: &Module, run: &[Op]) -> Vec<Op> {
    let (mut moved, mut results) = (Vec::new(), FxHashSet::default());
    for &op in run {
        let computes = m.regions(op).is_empty() && m.effect(op) <= Effect::NoMemoryEffect;
        if !computes || m.operands(op).iter().any(|value| results.contains(value)) {
            moved.push(op);
            results.extend(m.results(op).iter().copied());
        }
    }
    moved
}

/// Has later code read the results of `body` from variables, and adds the ops that write those.
fn pass_results_out(b: &mut Builder, body: &mut Vec<Op>, inside: &FxHashSet<Op>) {
    let last = body[body.len() - 1];
    let results = Vec::from_iter(body.iter().flat_map(|&op| b.results(op)).copied());
    let mut first_read = b.next_op(last).expect("a block has a terminator");
    for value in results {
        let later = Vec::from_iter(b.users(value).filter(|op| !inside.contains(op)));
        if later.is_empty() {
            continue;
        }
        let ty = b.ty(value);
        let slot = slots::variable(&mut Builder::before(b, body[0]), ty);
        let last_write = b.prev_op(first_read).expect("the body comes before it");
        let read = slots::read(&mut Builder::before(b, first_read), slot, ty);
        first_read = b.next_op(last_write).expect("a read was just made");
        slots::write(&mut Builder::before(b, first_read), slot, value);
        for user in later {
            replace_operands(b, user, &ValueMap::from_iter([(value, read)]));
        }
    }
    let following = std::iter::successors(b.next_op(last), |&op| b.next_op(op));
    body.extend(following.take_while(|&op| op != first_read));
}

/// What a run needs from the code before it.
#[derive(Default)]
struct Inputs {
    passed: Vec<Value>,
    /// Constants and addresses are made again, so that the caller need not keep them all.
    copied: Vec<Op>,
    seen: FxHashSet<Value>,
}

impl Inputs {
    fn add(&mut self, m: &Module, value: Value, inside: &FxHashSet<Op>) {
        let op = m.defining_op(value);
        let owner = op.or_else(|| m.block_owner(m.defining_block(value)?));
        if owner.is_some_and(|owner| inside.contains(&owner)) || !self.seen.insert(value) {
            return;
        }
        match op.filter(|&op| is_free(m, op)) {
            Some(op) => {
                for &operand in m.operands(op) {
                    with_stack(|| self.add(m, operand, inside));
                }
                self.copied.push(op);
            }
            None => self.passed.push(value),
        }
    }
}

/// Whether `op` makes a constant, or an address at a constant distance from another.
fn is_free(m: &Module, op: Op) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::Constant(_) | AnyOp::Poison(_) | AnyOp::AddressOf(_) => true,
        AnyOp::Offset(offset) => m.constant(offset.index(m)).is_some(),
        AnyOp::Cast(cast) => m.ty(cast.input(m)).is_pointer(),
        _ => false,
    }
}

fn replace_operands(m: &mut Module, op: Op, map: &ValueMap) {
    for (index, old) in m.operands(op).to_vec().into_iter().enumerate() {
        if let Some(&new) = map.get(&old) {
            m.set_operand(op, index, new);
        }
    }
}
