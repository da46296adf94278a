//! Small pieces of structured code that several steps build or look for.

use kiln_dialects::builtin::Builtin;
use kiln_dialects::cir::{
    self, AnyOp, Binary, BinaryKind, Break, Build, CallBuiltin, Continue, Flags, If, Loop,
    Predicate, Query, Scope, Unlikely, WorkItem, Yield,
};
use kiln_dialects::llvm::{LoopHints, Unroll};
use kiln_ir::{Block, Builder, InsertPoint, Module, Op, OpState, Trait, Type, Value, ValueMap};
use kiln_optimizer::address::base;
use kiln_optimizer::constructs::is_outside;

pub fn local_id(b: &mut Builder, dimension: usize) -> Value {
    let dimension = b.int(dimension as i64, Type::I32);
    WorkItem::build(b, dimension, Query::LocalId)
}

/// The dimension, if `op` is a local id. No other query outlives the entry wrapper.
pub fn local_id_dimension(module: &Module, op: Op) -> Option<usize> {
    let dimension = module.cast::<WorkItem>(op)?.dimension(module);
    module
        .constant_int(dimension)
        .map(|dimension| dimension as usize)
}

/// Makes the code in `root` that of the work-item with the local `ids`.
pub fn fix_local_ids(m: &mut Module, root: Op, ids: [Value; 3]) {
    for op in m.nested_ops(root) {
        if let Some(dimension) = local_id_dimension(m, op) {
            m.replace_op(op, &[ids[dimension]]);
        }
    }
}

/// The op that `address` is an offset from, such as an alloca.
pub fn base_op(module: &Module, address: Value) -> Option<Op> {
    module.defining_op(base(module, address))
}

/// The ops that use `start` or an address made from it. `None` if one goes where it cannot be followed.
pub fn all_users(m: &Module, start: Value) -> Option<Vec<Op>> {
    let (mut users, mut pending) = (Vec::new(), vec![start]);
    while let Some(address) = pending.pop() {
        for user in m.users(address) {
            match AnyOp::of(m, user) {
                AnyOp::Offset(offset) => pending.push(offset.result(m)),
                AnyOp::Cast(_) if m.ty(m.result(user)).is_pointer() => pending.push(m.result(user)),
                AnyOp::Store(store) if store.value(m) != address => {}
                AnyOp::Load(_) | AnyOp::Fill(_) | AnyOp::CopyBytes(_) => {}
                _ => return None,
            }
            users.push(user);
        }
    }
    Some(users)
}

/// `if (condition) break label;`
pub fn break_if(b: &mut Builder, condition: Value, label: Value) {
    break_with_if(b, condition, label, &[]);
}

pub fn break_with_if(b: &mut Builder, condition: Value, label: Value, values: &[Value]) {
    let branch = If::create(b, condition, &[]);
    let (taken, not_taken) = (branch.then_block(b), branch.else_block(b));
    Break::build(&mut b.at_end(taken), label, values);
    Yield::build(&mut b.at_end(not_taken), &[]);
}

/// The same for a condition that seldom holds, so that the code it leads to gets no registers
/// at the cost of the code that goes on.
pub fn give_up_if(b: &mut Builder, condition: Value, label: Value) {
    let condition = Unlikely::build(b, condition);
    break_if(b, condition, label);
}

/// `if (condition) { }`, and the place inside it.
pub fn when(b: &mut Builder, condition: Value) -> InsertPoint {
    let branch = If::create(b, condition, &[]);
    let (taken, not_taken) = (branch.then_block(b), branch.else_block(b));
    Yield::build(&mut b.at_end(not_taken), &[]);
    InsertPoint::Before(Yield::build(&mut b.at_end(taken), &[]).0)
}

/// `do { } while ((counter += step) < end)` from `start`: the counter, and the place inside.
pub fn counted_loop(b: &mut Builder, start: Value, end: Value, step: u32) -> (Value, InsertPoint) {
    let repeat = Loop::create(b, &[start], &[]);
    let (block, label, counter) = (repeat.block(b), repeat.label(b), repeat.carried(b)[0]);
    let b = &mut b.at_end(block);
    let next = b.binary_int(BinaryKind::Add, counter, step.into());
    let done = b.compare(Predicate::Uge, next, end);
    break_if(b, done, label);
    Continue::build(b, label, &[next]);
    // Kiln has weighed both in choosing the step, and more copies cost time to compile.
    LoopHints {
        vectorize: Some(false),
        unroll: (step > 1).then_some(Unroll::Disable),
        ..LoopHints::default()
    }
    .attach(b, repeat.0);
    (counter, b.start_of(block))
}

/// Whether an arm of `branch` leaves a round of a loop.
pub fn ends_loop(m: &Module, branch: Op) -> bool {
    let exits = m.inner_blocks(branch).filter_map(|block| m.last_op(block));
    let mut targets = exits.filter_map(|exit| cir::exit_of(m, exit));
    targets.any(|(target, _)| m.is::<Loop>(target))
}

/// Whether control may leave `op` for somewhere other than the op after it.
pub fn has_way_out(m: &Module, op: Op) -> bool {
    let leaves = |&inner: &Op| match cir::exit_of(m, inner) {
        Some((target, _)) => target != op && !m.ancestors(target).any(|outer| outer == op),
        None => m.has_trait(inner, Trait::Terminator),
    };
    m.nested_ops(op).iter().any(leaves)
}

pub fn is_id(m: &Module, item: WorkItem) -> bool {
    matches!(
        item.query(m),
        Query::GlobalId | Query::LocalId | Query::SubGroupLocalId
    )
}

/// The ops of `block` but for its terminator.
pub fn before_end(m: &Module, block: Block) -> Vec<Op> {
    let mut ops = m.op_list(block);
    ops.pop();
    ops
}

/// The one block of a scope or a kernel.
pub fn body_of(m: &Module, op: Op) -> Block {
    m.inner_blocks(op).next().expect("it has a body")
}

/// The address and type of a load or store.
pub fn accessed(m: &Module, op: Op) -> Option<(Value, Type)> {
    match AnyOp::of(m, op) {
        AnyOp::Load(load) => Some((load.address(m), m.ty(load.result(m)))),
        AnyOp::Store(store) => Some((store.address(m), m.ty(store.value(m)))),
        _ => None,
    }
}

pub fn prints(m: &Module, op: Op) -> bool {
    m.cast::<CallBuiltin>(op).and_then(|call| call.builtin(m)) == Some(Builtin::Printf)
}

pub fn is_out_of_line(m: &Module, op: Op) -> bool {
    let builtin = m.cast::<CallBuiltin>(op).and_then(|call| call.builtin(m));
    builtin.is_some_and(Builtin::is_out_of_line)
}

/// Copies `ops` of a loop's body for a round that starts with `values`, and gives the next round's.
pub fn copy_round(b: &mut Builder, latch: Continue, ops: &[Op], values: &[Value]) -> Vec<Value> {
    let carried = Loop(cir::labelled_op(b, latch.label(b))).carried(b).iter();
    let mut map = ValueMap::from_iter(carried.copied().zip(values.iter().copied()));
    for &op in ops {
        b.clone_op(op, &mut map);
    }
    let next = latch.values(b).iter();
    next.map(|value| *map.get(value).unwrap_or(value)).collect()
}

/// A copy of a value of `segment`, for the work-item with the local `ids`.
pub fn compute_ahead(b: &mut Builder, segment: Scope, ids: [Value; 3], value: Value) -> Value {
    compute_outside(b, segment.0, Some(ids), value)
}

/// Computes again, at the builder's place, what of `value` is computed in `root`.
pub fn compute_outside(b: &mut Builder, root: Op, ids: Option<[Value; 3]>, value: Value) -> Value {
    let Some(op) = b.defining_op(value).filter(|_| !is_outside(b, value, root)) else {
        return value;
    };
    if let Some(ids) = ids
        && let Some(dimension) = local_id_dimension(b, op)
    {
        return ids[dimension];
    }
    let mut state = OpState::like(b, op);
    for operand in &mut state.operands {
        *operand = compute_outside(b, root, ids, *operand);
    }
    let copy = b.insert(state);
    // For other ids, it may lack a condition that kept it from overflowing.
    if ids.is_some() {
        allow_wrapping(b, copy);
    }
    b.result(copy)
}

pub fn allow_wrapping(m: &mut Module, op: Op) {
    if let Some(binary) = m.cast::<Binary>(op).filter(|it| !it.kind(m).is_float()) {
        binary.set_flags(m, Flags::NONE);
    }
}
