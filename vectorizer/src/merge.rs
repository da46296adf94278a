//! Merges a work-item's accesses to neighbouring elements, such as the members of a struct or the
//! channels of a pixel, into one access to a vector. Apart, each would go lane by lane.

use kiln_dialects::cir::{AnyOp, Build, Vector};
use kiln_ir::{AddressSpace, Block, Builder, Effect, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::row_loops::is_independent_row_loop;
use crate::shape::{Shape, Shapes};
use crate::structure::has_way_out;
use crate::vectorize::{self, BLOCK_SIZE};
use kiln_optimizer::address::Sum;
use kiln_optimizer::alias::{Aliases, Place};

/// The accesses that are compared with each other.
const WINDOW: usize = 128;

/// The fact `fits_30_bits` must hold. Two places in one object are then less than 2^30 bytes apart,
/// so their distance can be worked out modulo 2^32, whatever the types and wrapping of the indices.
pub fn merge_neighbours(m: &mut Module, root: Op, aliases: &Aliases, shapes: &Shapes) {
    let constructs = m.nested_ops(root).into_iter().chain([root]);
    let constructs = constructs.filter(|&op| !is_independent_row_loop(m, op));
    let blocks: Vec<Block> = constructs.flat_map(|op| m.inner_blocks(op)).collect();
    for block in blocks {
        for run in runs(m, block, aliases, shapes) {
            let run = without_repeated_loads(m, run);
            for window in run.chunks(WINDOW) {
                merge_within(m, window);
            }
        }
    }
}

struct Candidate {
    op: Op,
    is_store: bool,
    ty: Type,
    align: u64,
    shape: Shape,
    has_pieces: bool,
    sum: Sum<i32>,
    place: Place,
}

impl Candidate {
    fn of(m: &Module, op: Op, aliases: &Aliases, shapes: &Shapes) -> Option<Candidate> {
        let (value, align) = match AnyOp::of(m, op) {
            AnyOp::Load(op) if !op.volatile(m) => (op.result(m), op.align(m)),
            AnyOp::Store(op) if !op.volatile(m) => (op.value(m), op.align(m)),
            _ => return None,
        };
        let address = m.operands(op)[0];
        Some(Candidate {
            op,
            is_store: m.results(op).is_empty(),
            ty: m.ty(value),
            align,
            shape: shapes.get(address),
            has_pieces: (shapes.pieces(address, m.ty(value), m.results(op).is_empty(), 16))
                .is_some(),
            sum: Sum::modulo_32(m, address),
            place: aliases.place_of(m, address, value),
        })
    }

    fn size(&self) -> u64 {
        self.ty.store_size(64)
    }

    /// Private arrays are interleaved instead.
    fn would_gain(&self) -> bool {
        let is_number = !self.ty.is_vector() && (self.ty.is_float() || self.ty.is_integer());
        let access = vectorize::AccessPattern::of(self.shape, self.ty, self.is_store);
        is_number
            && !self.has_pieces
            && access == vectorize::AccessPattern::PerLane
            && !matches!(
                self.place.space,
                AddressSpace::Private | AddressSpace::Generic
            )
    }

    fn conflicts_with(&self, other: &Candidate) -> bool {
        let is_apart = || {
            self.sum
                .is_apart_from(self.size(), &other.sum, other.size())
        };
        (self.is_store || other.is_store) && self.place.may_overlap(&other.place) && !is_apart()
    }
}

/// The block's plain accesses, cut wherever something else touches memory or may leave.
fn runs(m: &Module, block: Block, aliases: &Aliases, shapes: &Shapes) -> Vec<Vec<Candidate>> {
    let (mut runs, mut run) = (Vec::new(), Vec::new());
    for op in m.ops(block) {
        if let Some(access) = Candidate::of(m, op, aliases, shapes) {
            run.push(access);
        } else if m.effect(op) >= Effect::Reads || has_way_out(m, op) {
            runs.push(std::mem::take(&mut run));
        }
    }
    runs.push(run);
    runs
}

/// Replaces each load of what has just been loaded or stored, however its address is spelled.
fn without_repeated_loads(m: &mut Module, run: Vec<Candidate>) -> Vec<Candidate> {
    let mut kept: Vec<Candidate> = Vec::new();
    for access in run {
        let is_same = |other: &Candidate| other.ty == access.ty && other.sum == access.sum;
        let mut earlier = kept.iter().rev().take(WINDOW);
        let nearest = earlier.find(|other| is_same(other) || other.conflicts_with(&access));
        match nearest.filter(|other| is_same(other) && !access.is_store) {
            Some(other) => {
                let value = match other.is_store {
                    true => m.operands(other.op)[1],
                    false => m.result(other.op),
                };
                m.replace_op(access.op, &[value]);
            }
            None => kept.push(access),
        }
    }
    kept
}

/// Loads move up to the first of them, and stores down to the last.
fn merge_within(m: &mut Module, accesses: &[Candidate]) {
    let mut numbers = FxHashMap::default();
    let mut families: Vec<Vec<usize>> = Vec::new();
    for (position, access) in accesses.iter().enumerate() {
        if access.would_gain() {
            let key = (access.is_store, access.ty, &access.sum.terms);
            let number = *numbers.entry(key).or_insert(families.len());
            families.resize_with(families.len().max(number + 1), Vec::new);
            families[number].push(position);
        }
    }
    let mut places: Vec<usize> = (0..accesses.len()).collect();
    for mut family in families {
        family.sort_by_key(|&position| accesses[position].sum.offset);
        let follows = |&a: &usize, &b: &usize| {
            let (a, b) = (&accesses[a], &accesses[b]);
            i64::from(b.sum.offset) - i64::from(a.sum.offset) == a.size() as i64
        };
        for mut rest in family.chunk_by(follows) {
            while rest.len() > 1 {
                let members;
                (members, rest) = rest.split_at(piece_length(&accesses[rest[0]], rest.len()));
                if can_meet(accesses, members, &places) {
                    merge(m, accesses, members);
                    let point = meeting_point(accesses, members);
                    members.iter().for_each(|&member| places[member] = point);
                }
            }
        }
    }
}

/// How many of `count` neighbours to take: all if the lanes' pieces then tile a short span.
fn piece_length(first: &Candidate, count: usize) -> usize {
    let tiles = first.shape == Shape::Linear(count as i64 * first.size() as i64);
    let most = (BLOCK_SIZE / first.size()) as usize;
    match tiles && count <= 4 {
        true => count,
        false => (1 << count.ilog2()).min(most),
    }
}

fn meeting_point(accesses: &[Candidate], members: &[usize]) -> usize {
    let members = members.iter().copied();
    let point = members.reduce(|a, b| {
        if accesses[a].is_store {
            a.max(b)
        } else {
            a.min(b)
        }
    });
    point.expect("a piece has members")
}

/// Whether no member must pass an access that it conflicts with. `places` says where each is now.
fn can_meet(accesses: &[Candidate], members: &[usize], places: &[usize]) -> bool {
    let point = meeting_point(accesses, members);
    members.iter().all(|&member| {
        let way = member.min(point)..=member.max(point);
        let mut passed = (0..accesses.len()).filter(|&other| way.contains(&places[other]));
        passed.all(|other| other == member || !accesses[member].conflicts_with(&accesses[other]))
    })
}

/// `members` are in the order of their addresses.
fn merge(m: &mut Module, accesses: &[Candidate], members: &[usize]) {
    let (anchor, lowest) = (
        &accesses[meeting_point(accesses, members)],
        &accesses[members[0]],
    );
    let ops: Vec<Op> = members.iter().map(|&member| accesses[member].op).collect();
    let b = &mut Builder::before(m, anchor.op);
    let distance = lowest.sum.offset - anchor.sum.offset;
    let address = b.offset_bytes(b.operands(anchor.op)[0], distance.into());
    let ty = anchor.ty.vector(ops.len() as u32);
    if anchor.is_store {
        let values: Vec<Value> = ops.iter().map(|&store| b.operands(store)[1]).collect();
        let whole = Vector::build(b, &values, ty);
        b.store(address, whole, lowest.align);
        ops.into_iter().for_each(|store| b.erase(store));
    } else {
        let whole = b.load(address, ty, lowest.align);
        let parts: Vec<Value> = (0..ty.lanes()).map(|part| b.lane(whole, part)).collect();
        for (load, part) in ops.into_iter().zip(parts) {
            b.replace_op(load, &[part]);
        }
    }
}
