//! Arms of divergent branches that run as scalar code, once for each lane that takes them. A vector
//! of tests then replaces a branch for each work-item, and idle lanes cost nothing.

use kiln_dialects::cir::{self, AnyOp, BinaryKind, Break, If, Predicate, Yield, is_sub_group_op};
use kiln_ir::{Attr, Block, Module, Name, Op, Value};
use kiln_optimizer::constructs::{end_of, exit_values, is_outside};

use crate::shape::Shapes;

/// How many `&&` a condition is followed through.
const MAX_DEPTH: u32 = 3;

/// On a branch, for each of its arms.
const MARKS: [Name; 2] = [Name("kiln.scalar_then"), Name("kiln.scalar_else")];

fn mark_of(m: &Module, branch: If, arm: Block) -> Name {
    MARKS[usize::from(arm == branch.else_block(m))]
}

pub fn mark(m: &mut Module, arms: &[Block]) {
    for &arm in arms {
        let branch = If(m.block_owner(arm).expect("an arm has a branch"));
        m.set_attr(branch.0, mark_of(m, branch, arm), Attr::Unit);
    }
}

pub fn copy_marks(m: &mut Module, from: Op, to: Op) {
    for name in MARKS {
        m.set_attr(to, name, m.attr(from, name));
    }
}

/// A mark may have been written by hand, so it counts only where it can be followed.
pub fn is_marked(m: &Module, branch: If, arm: Block) -> bool {
    m.attr(branch.0, mark_of(m, branch, arm)).is_some() && is_possible(m, branch, arm)
}

pub fn marked(m: &Module, root: Op) -> Vec<Block> {
    let branches = m.nested_ops(root).into_iter().filter_map(|op| m.cast(op));
    let arms = |it: If| {
        m.inner_blocks(it.0)
            .filter(move |&arm| is_marked(m, it, arm))
    };
    branches.flat_map(arms).collect()
}

/// Whether nothing comes out of `arm` but its effects, and all lanes go on from its end.
pub fn is_possible(m: &Module, branch: If, arm: Block) -> bool {
    let end = end_of(m, arm);
    let gives_nothing = (exit_values(m, end).iter()).all(|&value| is_outside(m, value, branch.0));
    let ends_alike = |exit| m.is::<Break>(exit) && Some(target(m, exit)) == destination(m, end);
    gives_nothing
        && ops(m, arm).all(|op| !is_sub_group_op(m, op))
        && early_exits(m, branch, arm).all(ends_alike)
}

/// All ops in `arm`, at any depth, but for its terminator.
pub fn ops(m: &Module, arm: Block) -> impl Iterator<Item = Op> {
    let body = m.ops(arm).filter(move |&op| op != end_of(m, arm));
    body.flat_map(|op| [op].into_iter().chain(m.nested_ops(op)))
}

/// Those of them that leave `branch`.
pub fn early_exits(m: &Module, branch: If, arm: Block) -> impl Iterator<Item = Op> {
    ops(m, arm).filter(move |&op| {
        cir::exit_of(m, op).is_some_and(|(to, _)| !m.ancestors(to).any(|outer| outer == branch.0))
    })
}

fn target(m: &Module, exit: Op) -> Op {
    cir::exit_of(m, exit).expect("it is an exit").0
}

/// The construct that the terminator `end` leads straight out of, with no values.
fn destination(m: &Module, mut end: Op) -> Option<Op> {
    while m.is::<Yield>(end) {
        end = m.next_op(m.parent_op(end)?)?;
    }
    (m.is::<Break>(end) && exit_values(m, end).is_empty()).then(|| target(m, end))
}

/// Whether at most one lane takes `arm`, as under `if (get_local_id(0) == 0)`.
pub fn has_one_lane(m: &Module, branch: If, arm: Block, shapes: &Shapes) -> bool {
    let truth = arm == branch.then_block(m);
    picks_one_lane(m, branch.condition(m), truth, shapes, MAX_DEPTH)
}

fn picks_one_lane(m: &Module, test: Value, truth: bool, shapes: &Shapes, depth: u32) -> bool {
    let Some(op) = m.defining_op(test).filter(|_| depth > 0) else {
        return false;
    };
    let picks = |part| picks_one_lane(m, part, truth, shapes, depth - 1);
    match (AnyOp::of(m, op), m.operands(op)) {
        (AnyOp::Compare(compare), &[a, b]) => {
            let strides = shapes.get(a).stride().zip(shapes.get(b).stride());
            compare.predicate(m) == if truth { Predicate::Eq } else { Predicate::Ne }
                && strides.is_some_and(|(a, b)| a != b)
        }
        (AnyOp::Binary(binary), &[a, b]) if truth && binary.kind(m) == BinaryKind::And => {
            picks(a) || picks(b)
        }
        (AnyOp::Select(_), &[a, b, c]) if truth && m.constant_int(c) == Some(0) => {
            picks(a) || picks(b)
        }
        _ => false,
    }
}
