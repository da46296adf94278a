//! Coarsening: each thread runs several work-items in step, and so loads once what they all load.
//!
//! Any order of work-items between two barriers is one that OpenCL allows, and each work-item keeps
//! the order of its own operations. The launch shrinks to match: see [`Variant::threads`].
//!
//! [`Variant::threads`]: kiln_abi::variant::Variant::threads

mod ids;
mod jam;

use kiln_abi::variant::Coarsening;
use kiln_dialects::cir::{
    self, Barrier, BinaryKind, Break, Build, Func, Global, If, Return, Scope, Yield,
};
use kiln_ir::{
    AddressSpace, Attr, Block, Builder, InsertPoint, Module, Name, Type, Value, ValueMap,
};
use kiln_optimizer::constructs::move_ops;
use kiln_optimizer::{hoist, simplify};

use self::ids::Layout;
use self::jam::Jam;
use crate::Usage;
use crate::axes::{Dependence, ITEMS};
use crate::facts::edit_signature;
use crate::guards::Guards;

/// What a schedule has asked for: the factors of items and of groups, each along x and y.
const CHOICE: [Name; 4] = [
    Name("kiln.coarsen_items_x"),
    Name("kiln.coarsen_items_y"),
    Name("kiln.coarsen_groups_x"),
    Name("kiln.coarsen_groups_y"),
];

/// Records a schedule's choice, which takes effect once a launch gives the local size.
pub fn choose_coarsening(m: &mut Module, kernel: Func, factors: Coarsening) -> Result<(), String> {
    let each = factors.factors();
    let count = each.into_iter().fold(1, u32::saturating_mul);
    if !(1..=Coarsening::MOST).contains(&count) {
        return Err(format!(
            "a thread can run 1 to {} work-items",
            Coarsening::MOST
        ));
    }
    for (name, factor) in CHOICE.into_iter().zip(each) {
        m.set_attr(kernel.0, name, Attr::int(factor.into(), Type::I32));
    }
    Ok(())
}

pub(crate) fn chosen_coarsening(m: &Module, kernel: Func) -> Option<Coarsening> {
    let [a, b, c, d] = CHOICE.map(|name| {
        let factor = m.attr(kernel.0, name)?.as_int()?;
        u32::try_from(factor)
            .ok()
            .filter(|factor| (1..=Coarsening::MOST).contains(factor))
    });
    Some(Coarsening {
        items: [a?, b?],
        groups: [c?, d?],
    })
}

/// `kernel` is the module's only function, and has a required local size. The error completes "the
/// kernel …", and leaves it unfit for use.
pub fn coarsen(m: &mut Module, kernel: Func, factors: Coarsening) -> Result<(), &'static str> {
    if factors == Coarsening::NONE {
        return Ok(());
    }
    Usage::of(m, kernel).obstacle.map_or(Ok(()), Err)?;
    let signature = kernel.signature(m).expect("a kernel has a signature");
    let local = signature
        .required_local_size
        .ok_or("has no fixed local size")?;
    let threads = factors
        .threads(local)
        .ok_or("has a local size that the factors do not divide")?;
    if factors.groups != [1, 1] {
        if signature
            .args
            .iter()
            .any(|arg| arg.address_space == AddressSpace::Local)
        {
            return Err("takes local memory as an argument");
        }
        ids::give_each_group_its_variables(m, factors);
    }
    let layout = Layout { factors, local };
    let body = kernel.block(m).expect("a kernel has a body");
    let has_barriers = m
        .nested_ops(kernel.0)
        .into_iter()
        .any(|op| m.is::<Barrier>(op));
    let params = m.args(body).to_vec();
    let general = take_body(m, kernel);
    let general_body = general.block(m).expect("it has a body");
    let dependence = Dependence::of(m, general, layout.axes());
    let splits_barrier =
        |op| m.is::<Barrier>(op) && dependence.of_op(op) & (ITEMS[0] | ITEMS[1]) != 0;
    if m.nested_ops(general.0).into_iter().any(splits_barrier) {
        return Err("has a barrier under a condition that depends on a local id");
    }
    // The threads of a group must all meet the same barriers.
    let guards = match has_barriers {
        true => Guards::default(),
        false => Guards::of(m, general_body),
    };

    let b = &mut Builder::before(m, kernel.0);
    let b = &mut b.at_end(body);
    let jam_into = |b: &mut Builder, block: Block, source: Func| {
        let dependence = Dependence::of(b, source, layout.axes());
        let from = source.block(b).expect("it has a body");
        Jam::new(b, layout, &dependence, from, &params).body(&mut b.at_end(block), from);
    };
    if guards.conditions.is_empty() {
        jam_into(b, body, general);
    } else {
        let mut jam = Jam::new(b, layout, &dependence, general_body, &params);
        let passes = all_pass(b, &mut jam, &guards);
        let (branch, unguarded) = (If::create(b, passes, &[]), without(b, general, &guards));
        for (arm, source) in [
            (branch.then_block(b), unguarded),
            (branch.else_block(b), general),
        ] {
            jam_into(b, arm, source);
            Yield::build(&mut b.at_end(arm), &[]);
        }
        b.erase(unguarded.0);
    }
    Return::build(b, &[]);
    m.erase(general.0);
    edit_signature(m, kernel, |signature| {
        signature.required_local_size = Some(threads)
    });
    simplify(m, kernel);
    Ok(())
}

/// Empties `kernel`, and gives a copy of it that returns only at its end.
pub(crate) fn take_body(m: &mut Module, kernel: Func) -> Func {
    return_at_end(m, kernel);
    let copy = Func(Builder::before(m, kernel.0).clone_op(kernel.0, &mut ValueMap::default()));
    let body = kernel.block(m).expect("a kernel has a body");
    while let Some(op) = m.last_op(body) {
        m.erase(op);
    }
    copy
}

pub(crate) fn return_at_end(m: &mut Module, function: Func) {
    let body = function.block(m).expect("it has a body");
    let first = m.first_op(body).expect("a block has a terminator");
    let returns = m.nested_ops(function.0).into_iter();
    let returns = Vec::from_iter(returns.filter(|&op| m.is::<Return>(op)));
    if returns.iter().all(|&op| m.parent_block(op) == Some(body)) && !returns.is_empty() {
        return;
    }
    let scope = Scope::create(&mut Builder::before(m, first), &[]);
    move_ops(m, Some(first), None, InsertPoint::End(scope.block(m)));
    for op in returns {
        let label = scope.label(m);
        Break::build(&mut Builder::before(m, op), label, &[]);
        m.erase(op);
    }
    Return::build(&mut Builder::before(m, scope.0).at_end(body), &[]);
    // What no loop or branch holds must stay outside, for all to share.
    let inside = scope.block(m);
    while let Some(op) = m
        .first_op(inside)
        .filter(|&op| m.regions(op).is_empty() && Some(op) != m.last_op(inside))
    {
        m.move_op(op, InsertPoint::Before(scope.0));
    }
}

/// Whether each of the thread's work-items passes each guard.
fn all_pass(b: &mut Builder, jam: &mut Jam, guards: &Guards) -> Value {
    guards.ops.iter().for_each(|&op| jam.speculate(b, op));
    let mut passes = b.int(1, Type::I1);
    for &(condition, truth) in &guards.conditions {
        for each in jam.instances_of(condition) {
            let holds = if truth { each } else { b.not(each) };
            passes = b.binary(BinaryKind::And, passes, holds);
        }
    }
    passes
}

/// A copy of `function` for the work-items that pass its guards.
pub(crate) fn without(m: &mut Module, function: Func, guards: &Guards) -> Func {
    let map = &mut ValueMap::default();
    let copy = Func(Builder::before(m, function.0).clone_op(function.0, map));
    let start = m.start_of(copy.block(m).expect("it has a body"));
    for &(condition, truth) in &guards.conditions {
        let truth = Builder::before(m, copy.0)
            .at(start)
            .int(truth.into(), Type::I1);
        m.replace_all_uses(map[&condition], truth);
    }
    simplify(m, copy);
    hoist(m, copy);
    return_at_end(m, copy);
    copy
}

/// The variables in local memory.
pub(crate) fn local_variables(m: &Module) -> Vec<Global> {
    let globals = m.ops(m.body()).filter_map(|op| m.cast::<cir::Global>(op));
    Vec::from_iter(
        globals
            .filter(|global| global.pointer_type(m).address_space() == Some(AddressSpace::Local)),
    )
}
