//! Tells when a segment runs along more rows of memory at once than a processor's own prefetcher
//! follows, as one does that walks down a column. Each vector then fetches ahead for a later one.

use kiln_dialects::cir::{Load, Loop, Scope};
use kiln_ir::{AddressSpace, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::items::Items;
use crate::items::MAX_WIDTH;
use crate::row_loops::RowLoop;
use crate::shape::Shapes;
use crate::structure::accessed;
use crate::vectorize::{AccessPattern, BLOCK_SIZE, Lead, has_blocks};
use kiln_optimizer::address::Sum;
use kiln_optimizer::constructs::is_outside;
use kiln_optimizer::loops::latch;

const MANY_STREAMS: usize = 12;
/// Long rows, of which every byte is read, are followed in greater numbers.
const FOLLOWED_ROWS: usize = 16;

/// Places that are less far apart are in one stream.
const NEAR: i32 = 1024;

/// The accesses that are to fetch ahead: one for each stream, or none.
pub fn leaders(
    m: &Module,
    segment: Scope,
    shapes: &Shapes,
    items: &Items,
    width: u32,
) -> FxHashMap<Op, Lead> {
    let (mut seen, mut leaders, mut count) = (FxHashSet::default(), FxHashMap::default(), 0);
    for op in m.nested_ops(segment.0) {
        let Some(sum) = stream(m, op, shapes) else {
            continue;
        };
        let mut outer = m.ancestors(op).take_while(|&outer| outer != segment.0);
        let weight = match outer.find_map(|outer| m.cast::<Loop>(outer)) {
            None => 1,
            Some(lp) if sum.terms.iter().any(|&term| leaps(m, lp, term)) => MANY_STREAMS,
            Some(_) => continue,
        };
        if seen.insert((sum.terms, sum.offset.saturating_add(NEAR / 2) / NEAR)) {
            leaders.insert(op, Lead::AllLanes);
            count += weight;
        }
    }
    // The next group, and not the next vector, goes on along the rows of a group that is not fused.
    let rows = match items.is_fused {
        true => usize::from(items.size[1] == 1),
        false => items.size[1] as usize,
    };
    if count * rows < MANY_STREAMS {
        leaders.clear();
    }
    if items.count() >= MANY_STREAMS as u64 {
        let ops = m.nested_ops(segment.0).into_iter();
        let tile_rows = ops.filter(|&op| loads_tile_rows(m, segment, op, shapes));
        leaders.extend(tile_rows.map(|op| (op, Lead::AllLanes)));
    }
    let ops = m.nested_ops(segment.0).into_iter();
    let own_rows = Vec::from_iter(ops.filter(|&op| walks_own_row(m, op, shapes)));
    if own_rows.len() * width as usize > FOLLOWED_ROWS {
        leaders.extend(own_rows.into_iter().map(|op| (op, Lead::LanesInTurn)));
    }
    leaders
}

/// Whether each lane loads the next block of a row of its own in each round of the loop around `op`.
fn walks_own_row(m: &Module, op: Op, shapes: &Shapes) -> bool {
    let pace = |address| RowLoop::of(m, m.cast(m.parent_op(op)?)?)?.pace(m, address);
    address_of_blocks(m, op, shapes).and_then(pace) == Some(BLOCK_SIZE as i32)
}

/// That of a load which gives each lane blocks from a place of its own in global memory.
fn address_of_blocks(m: &Module, op: Op, shapes: &Shapes) -> Option<Value> {
    let (address, ty) = accessed(m, op)?;
    let loads_blocks = m.is::<Load>(op)
        && m.ty(address).address_space() == Some(AddressSpace::Global)
        && AccessPattern::of(shapes.get(address), ty, false) == AccessPattern::PerLane
        && has_blocks(ty, MAX_WIDTH);
    loads_blocks.then_some(address)
}

/// Whether each lane loads blocks from a row of its own, further along it in each round of a loop
/// around barriers.
fn loads_tile_rows(m: &Module, segment: Scope, op: Op, shapes: &Shapes) -> bool {
    let mut loops = m.ancestors(segment.0).filter(|&outer| m.is::<Loop>(outer));
    // The outermost loop is that over the groups.
    let (Some(address), Some(lp), Some(_)) =
        (address_of_blocks(m, op, shapes), loops.next(), loops.next())
    else {
        return false;
    };
    let advances = |&(term, factor): &(Value, i32)| {
        (1..NEAR).contains(&factor) && is_outside(m, term, segment.0) && !is_outside(m, term, lp)
    };
    Sum::modulo_32(m, address).terms.iter().any(advances)
}

/// The address of an access that goes along a row of global memory from lane to lane.
fn stream(m: &Module, op: Op, shapes: &Shapes) -> Option<Sum<i32>> {
    let (address, ty) = accessed(m, op)?;
    let access = AccessPattern::of(shapes.get(address), ty, false);
    let is_global = m.ty(address).address_space() == Some(AddressSpace::Global);
    (is_global && matches!(access, AccessPattern::Span { step: 1.. }))
        .then(|| Sum::modulo_32(m, address))
}

/// Whether `op` is such an access, in another row in each round of `lp`.
pub fn walks_column(m: &Module, lp: Loop, op: Op, shapes: &Shapes) -> bool {
    stream(m, op, shapes).is_some_and(|sum| sum.terms.iter().any(|&term| leaps(m, lp, term)))
}

/// Whether a term of an address takes it far in each round of `lp`.
fn leaps(m: &Module, lp: Loop, (term, factor): (Value, i32)) -> bool {
    let Some(position) = lp.carried(m).iter().position(|&carried| carried == term) else {
        return !is_outside(m, term, lp.0);
    };
    latch(m, lp).is_some_and(|latch| {
        let next = Sum::modulo_32(m, latch.values(m)[position]);
        next.terms.len() > 1 || next.offset.wrapping_mul(factor).unsigned_abs() >= NEAR as u32
    })
}
