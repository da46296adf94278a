//! Puts what is known about a launch into the kernel.

use kiln_abi::host::LaunchFacts;
use kiln_dialects::cir::{Build, Cast, CastKind, Func, Predicate, Query, WorkItem};
use kiln_ir::{Builder, Module, Op, Rewriter, Type, Value, rewrite_greedily};

use kiln_optimizer::fix_scalars;

/// Makes local sizes and fixed scalars constants. It leaves only queries of dimension 0, 1 or 2,
/// numbered as the facts number them.
pub fn apply(module: &mut Module, kernel: Func, facts: &LaunchFacts) {
    fix_scalars(module, kernel, &facts.scalars);
    for op in module.nested_ops(kernel.0) {
        let Some(item) = module.cast::<WorkItem>(op) else {
            continue;
        };
        let b = &mut Builder::before(module, op);
        let (query, dimension) = (item.query(b), item.dimension(b));
        let answer = match b.constant_int(dimension) {
            Some(dimension) => answer(b, query, dimension as usize, facts),
            None => (0..3).fold(answer(b, query, 3, facts), |otherwise, candidate| {
                let chosen = b.compare_int(Predicate::Eq, dimension, candidate as i64);
                let value = answer(b, query, candidate, facts);
                b.select(chosen, value, otherwise)
            }),
        };
        module.replace_op(op, &[answer]);
    }
}

fn answer(b: &mut Builder, query: Query, dimension: usize, facts: &LaunchFacts) -> Value {
    if !query.has_dimension() {
        let dimension = b.int(0, Type::I32);
        return WorkItem::build(b, dimension, query);
    }
    let dimension = match dimension {
        0 => facts.lane_dimension,
        _ if dimension == facts.lane_dimension => 0,
        _ => dimension,
    };
    let known = match (query, facts.local_size.get(dimension)) {
        (_, Some(_)) if facts.any_size => None,
        (Query::EnqueuedLocalSize, size) => size.copied().or(Some(1)),
        (Query::LocalSize, Some(&size)) => Some(size),
        (Query::LocalId, Some(1)) => Some(0),
        (Query::GlobalSize | Query::LocalSize | Query::NumGroups, None) => Some(1),
        (_, None) => Some(0),
        _ => None,
    };
    if let Some(value) = known {
        return b.int(value.into(), Type::INDEX);
    }
    let dimension = b.int(dimension as i64, Type::I32);
    WorkItem::build(b, dimension, query)
}

/// An id that fits in 31 bits survives `int i = get_global_id(0)`, and converts to a float as an
/// `int` does, which vectors do far faster.
pub fn see_through_narrowed_ids(module: &mut Module, kernel: Func, facts: &LaunchFacts) {
    let fits = |m: &Module, value| {
        m.defined_by::<WorkItem>(value)
            .is_some_and(|item| facts.fits_30_bits || item.query(m) == Query::LocalId)
    };
    let narrowed_id = |m: &Module, value| {
        let cast = m
            .defined_by::<Cast>(value)
            .filter(|_| m.ty(value) == Type::I32)?;
        Some(cast.input(m)).filter(|&id| cast.kind(m) == CastKind::Trunc && fits(m, id))
    };
    let pattern = |rw: &mut Rewriter, op: Op| {
        let Some(cast) = rw.cast::<Cast>(op) else {
            return false;
        };
        let (input, ty) = (cast.input(rw), rw.ty(cast.result(rw)));
        let better = match (cast.kind(rw), narrowed_id(rw, input)) {
            (CastKind::SExt | CastKind::ZExt, Some(id)) => rw.resize(id, ty, true),
            (CastKind::UnsignedToFloat, Some(_)) => rw.convert(CastKind::SignedToFloat, input, ty),
            (CastKind::UnsignedToFloat | CastKind::SignedToFloat, None) if fits(rw, input) => {
                let narrow = rw.resize(input, Type::I32, true);
                rw.convert(CastKind::SignedToFloat, narrow, ty)
            }
            _ => return false,
        };
        rw.replace_op(op, &[better]);
        true
    };
    rewrite_greedily(module, kernel.0, &[&pattern]);
}
