//! Finds the accesses of a kernel, and which of them work-items could race on.

use std::ops::Range;

use kiln_abi::check::{AccessKind, Site};
use kiln_dialects::cir::{AnyOp, AtomicKind, Func, exit_of, receivers_of, store_size};
use kiln_ir::{AddressSpace, Effect, Module, Op, Value};

use kiln_optimizer::alias::{Aliases, Object};

/// How many values or ops are searched for the atomic that a read prepares.
const SEARCH_LIMIT: usize = 64;

/// One use of memory by an op. A copy has two.
pub struct Touch {
    pub op: Op,
    /// The position of the address among the op's operands.
    pub operand: usize,
    pub site: Site,
    /// Whether shadow memory must see it.
    pub is_shared: bool,
}

pub struct AccessSites {
    pub touches: Vec<Touch>,
    pub has_barriers: bool,
}

impl AccessSites {
    pub fn of(m: &Module, kernel: Func, ops: &[Op], disjoint: bool) -> AccessSites {
        let aliases = &Aliases::of(m, kernel);
        let mut touches: Vec<Touch> = ops.iter().flat_map(|&op| touches(m, aliases, op)).collect();
        let places = touches.iter().map(|touch| {
            let place = aliases.place(m, m.operands(touch.op)[touch.operand], None);
            (place.space, place.object, touch.site.access.writes())
        });
        let places: Vec<_> = places.collect();
        let is_private =
            |space, object| space == AddressSpace::Private || matches!(object, Object::Alloca(_));
        let mut written = Vec::new();
        for &(space, object, writes) in &places {
            let may_be_global = !is_private(space, object) && space != AddressSpace::Local;
            if writes && may_be_global && !written.contains(&object) {
                written.push(object);
            }
        }
        let writes_anywhere = !disjoint || written.contains(&Object::Unknown);
        for (touch, (space, object, _)) in touches.iter_mut().zip(places) {
            touch.is_shared = match space {
                _ if is_private(space, object) => false,
                AddressSpace::Local | AddressSpace::Generic => true,
                AddressSpace::Constant => !disjoint,
                _ => writes_anywhere || object == Object::Unknown || written.contains(&object),
            };
        }
        AccessSites {
            touches,
            has_barriers: (ops.iter()).any(|&op| kiln_dialects::cir::is_convergent(m, op)),
        }
    }
}

pub fn site(m: &Module, op: Op, access: AccessKind, size: u64, align: u64) -> Site {
    Site {
        position: m.span(op).start,
        access,
        size: size as usize,
        align: align as usize,
        parts: std::iter::once(0..size as usize).collect(),
    }
}

fn touches(m: &Module, aliases: &Aliases, op: Op) -> Vec<Touch> {
    let touch = |operand, access, size, align| Touch {
        op,
        operand,
        site: site(m, op, access, size, align),
        is_shared: true,
    };
    let size_of = |value| store_size(m, m.ty(value));
    let atomic = |access| touch(0, access, size_of(m.result(op)), size_of(m.result(op)));
    match AnyOp::of(m, op) {
        AnyOp::Load(load) => {
            let access = match prepares_atomic(m, aliases, load.address(m), load.result(m)) {
                true => AccessKind::Peek,
                false => AccessKind::Read,
            };
            let mut read = touch(0, access, size_of(load.result(m)), load.align(m));
            if let Some(lanes) = used_lanes(m, load.result(m)) {
                read.site.parts = lanes;
            }
            vec![read]
        }
        AnyOp::Store(store) => vec![touch(
            0,
            AccessKind::Write,
            size_of(store.value(m)),
            store.align(m),
        )],
        AnyOp::Fill(fill) => vec![touch(0, AccessKind::Write, fill.size(m), fill.align(m))],
        AnyOp::CopyBytes(copy) => vec![
            touch(1, AccessKind::Copy, copy.size(m), copy.align(m)),
            touch(0, AccessKind::Write, copy.size(m), copy.align(m)),
        ],
        AnyOp::Atomic(update) => vec![atomic(match update.kind(m) {
            AtomicKind::Exchange if !m.is_used(m.result(op)) => AccessKind::AtomicWrite,
            AtomicKind::Add | AtomicKind::Or if m.constant_int(update.value(m)) == Some(0) => {
                AccessKind::Peek
            }
            _ => AccessKind::Atomic,
        })],
        AnyOp::CompareExchange(_) => vec![atomic(AccessKind::Atomic)],
        _ => Vec::new(),
    }
}

/// The bytes of the lanes that are taken from `vector`, if nothing uses it whole.
fn used_lanes(m: &Module, vector: Value) -> Option<Vec<Range<usize>>> {
    let (ty, mut lanes) = (m.ty(vector), Vec::new());
    let count = i64::from(ty.lanes());
    for found in m.uses(vector) {
        match AnyOp::of(m, found.op) {
            AnyOp::Extract(extract) if found.index == 0 => {
                lanes.push(m.constant_int(extract.lane(m))?);
            }
            AnyOp::Shuffle(shuffle) => {
                let picks = shuffle.picks(m).iter();
                lanes.extend(picks.map(|pick| pick - count * found.index as i64));
            }
            _ => return None,
        }
    }
    let size = store_size(m, ty.element()) as usize;
    let used = (0..count).filter(|lane| lanes.contains(lane));
    let parts: Vec<_> = used
        .map(|lane| lane as usize * size..(lane as usize + 1) * size)
        .collect();
    Some(parts).filter(|parts| (1..count as usize).contains(&parts.len()))
}

/// Whether `value`, read from `address`, is what a compare-and-exchange on that object expects, or
/// decides whether an atomic on it is worth making. A stale value does no harm there.
fn prepares_atomic(m: &Module, aliases: &Aliases, address: Value, value: Value) -> bool {
    let is_atomic_there = |op| {
        let place = |address| aliases.place(m, address, None);
        matches!(
            AnyOp::of(m, op),
            AnyOp::Atomic(_) | AnyOp::CompareExchange(_)
        ) && place(m.operands(op)[0]).object == place(address).object
    };
    let (mut values, mut next) = (vec![value], 0);
    while let Some(&value) = values.get(next).filter(|_| next < SEARCH_LIMIT) {
        next += 1;
        for found in m.uses(value).take(SEARCH_LIMIT) {
            let (op, index) = (found.op, found.index);
            let decides = match AnyOp::of(m, op) {
                AnyOp::CompareExchange(_) => index == 1 && is_atomic_there(op),
                AnyOp::If(_) => (m.inner_blocks(op))
                    .any(|arm| m.ops(arm).take(SEARCH_LIMIT).any(is_atomic_there)),
                _ => false,
            };
            if decides {
                return true;
            }
            values.extend(successor(m, op, index));
        }
    }
    false
}

/// The value that `op` makes from its operand number `index`, without touching memory.
fn successor(m: &Module, op: Op, index: usize) -> Option<Value> {
    if let Some((target, values)) = exit_of(m, op) {
        let receivers = receivers_of(m, op, target);
        return Some(receivers[index + values.len() - m.operands(op).len()]);
    }
    match AnyOp::of(m, op) {
        AnyOp::Loop(repeat) => Some(repeat.carried(m)[index]),
        AnyOp::If(_) => m.results(op).first().copied(),
        AnyOp::Offset(_) => None,
        _ if m.effect(op) <= Effect::NoMemoryEffect => m.results(op).first().copied(),
        _ => None,
    }
}
