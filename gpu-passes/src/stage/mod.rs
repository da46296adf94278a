//! Staging: a group copies what a loop will read to tiles in local memory, some rounds at a time.
//!
//! That pays where several work-items read one element, or where each walks along a row of its own
//! and so a warp's accesses are not coalesced. A tile holds just what its work-items would have
//! read, from buffers that the kernel does not write.

mod plan;
mod tiles;

use kiln_abi::host::LaunchFacts;
use kiln_dialects::cir::{
    self, Binary, BinaryKind, Build, Flags, Func, If, Predicate, Return, Yield,
};
use kiln_ir::{Attr, Block, Builder, InsertPoint, Module, Name, Type, Value, ValueMap};
use kiln_optimizer::constructs::move_body;
use kiln_optimizer::{hoist, simplify};

use self::tiles::{barrier, local_variable, stage_loop};
use crate::Usage;
use crate::coarsen::{take_body, without};
use crate::guards::Guards;

const CHOICE: Name = Name("kiln.stage_loads");

/// Records a schedule's choice, which takes effect once a launch gives the local size.
pub fn choose_staging(m: &mut Module, kernel: Func) {
    m.set_attr(kernel.0, CHOICE, Attr::Unit);
}

pub(crate) fn is_staging_chosen(m: &Module, kernel: Func) -> bool {
    m.attr(kernel.0, CHOICE).is_some()
}

/// `kernel` is the module's only function, and has been given `facts`. The error completes "the
/// kernel …", and leaves it unfit for use.
pub fn stage(m: &mut Module, kernel: Func, facts: &LaunchFacts) -> Result<(), &'static str> {
    let usage = Usage::of(m, kernel);
    usage.obstacle.map_or(Ok(()), Err)?;
    if !facts.disjoint || usage.has_other_effects {
        return Err("may write what it reads");
    }
    let local = match facts.local_size {
        [x, y, 1] if x * y > 1 => [x, y].map(u64::from),
        _ => return Err("has no fixed, flat local size"),
    };
    if (m.nested_ops(kernel.0).into_iter()).any(|op| cir::is_convergent(m, op)) {
        return Err("has barriers of its own");
    }
    let general = take_body(m, kernel);
    let guards = Guards::of(m, general.block(m).expect("it has a body"));
    let staged = without(m, general, &guards);
    let loops = plan::plan(m, staged, local);
    if loops.is_empty() {
        return Err("has no loop whose loads a group could share");
    }
    for lp in &loops {
        stage_loop(&mut Builder::before(m, lp.counted.guard), lp, local);
    }

    let body = kernel.block(m).expect("a kernel has a body");
    let params = m.args(body).to_vec();
    for copy in [general, staged] {
        let theirs = m.args(copy.block(m).expect("it has a body")).to_vec();
        for (&theirs, &ours) in theirs.iter().zip(&params) {
            m.replace_all_uses(theirs, ours);
        }
    }
    let b = &mut Builder::before(m, kernel.0);
    let b = &mut b.at_end(body);
    let passes = group_passes(b, &guards);
    let branch = If::create(b, passes, &[]);
    let arms = [branch.then_block(b), branch.else_block(b)];
    for (arm, copy) in arms.into_iter().zip([staged, general]) {
        let from: Block = copy.block(b).expect("it has a body");
        move_body(b, from, InsertPoint::End(arm));
        Yield::build(&mut b.at_end(arm), &[]);
        b.erase(copy.0);
    }
    Return::build(b, &[]);
    simplify(m, kernel);
    hoist(m, kernel);
    Ok(())
}

/// Whether all work-items of the group pass the guards.
fn group_passes(b: &mut Builder, guards: &Guards) -> Value {
    let mut passes = b.int(1, Type::I1);
    if guards.conditions.is_empty() {
        return passes;
    }
    let map = &mut ValueMap::default();
    for &op in &guards.ops {
        let copy = b.clone_op(op, map);
        // Here it also runs for the work-items that an earlier guard keeps out.
        if let Some(binary) = b.cast::<Binary>(copy).filter(|it| !it.kind(b).is_float()) {
            binary.set_flags(b, Flags::NONE);
        }
    }
    for &(condition, truth) in &guards.conditions {
        let condition = map.get(&condition).copied().unwrap_or(condition);
        let holds = if truth { condition } else { b.not(condition) };
        passes = b.binary(BinaryKind::And, passes, holds);
    }
    let (flag, yes, no) = (
        local_variable(b, 4, 4),
        b.int(1, Type::I32),
        b.int(0, Type::I32),
    );
    b.store(flag, yes, 4);
    barrier(b);
    let branch = If::create(b, passes, &[]);
    let (then, otherwise) = (branch.then_block(b), branch.else_block(b));
    b.at_end(otherwise).store(flag, no, 4);
    for arm in [then, otherwise] {
        Yield::build(&mut b.at_end(arm), &[]);
    }
    barrier(b);
    let found = b.load(flag, Type::I32, 4);
    b.compare_int(Predicate::Ne, found, 0)
}
