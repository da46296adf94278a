//! Cuts variables into slots, each of which becomes one SSA value.
//!
//! Accesses that overlap form a cluster. If they all touch the same bytes, those are one slot.
//! If not, as in a union, the cluster is cut into equal slots, and an access covers several.

use std::ops::Range;

use kiln_dialects::cir::store_size;
use kiln_ir::{Module, Op, Type};
use rustc_hash::FxHashMap;

use super::accesses::{SlotAccess, Variable};

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub ty: Type,
    pub alloca: Op,
    /// Whether it may be read as a part of a larger number, which poison would spoil.
    pub is_part: bool,
}

#[derive(Default)]
pub(super) struct Slots {
    pub slots: Vec<Slot>,
    /// The slots of each alloca, load and store.
    pub covered: FxHashMap<Op, Range<usize>>,
}

impl Slots {
    /// Says whether the variable could be cut.
    pub fn add(&mut self, m: &Module, variable: &Variable) -> bool {
        if !variable.transfers.is_empty() {
            return false;
        }
        let mut accesses = variable.accesses.clone();
        accesses.sort_unstable_by_key(|access| (access.offset, access.op));
        let cut = |cluster| Some((cluster, slot_type(m, cluster)?));
        let Some(clusters) = clusters(&accesses).map(cut).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let (alloca, first) = (variable.alloca.0, self.slots.len());
        for (cluster, ty) in clusters {
            let (size, base) = (store_size(m, ty), self.slots.len());
            let is_part = cluster.iter().any(|access| access.size > size);
            for access in cluster {
                let start = base + ((access.offset - cluster[0].offset) / size) as usize;
                let end = start + (access.size / size) as usize;
                self.slots.resize(
                    end.max(self.slots.len()),
                    Slot {
                        ty,
                        alloca,
                        is_part,
                    },
                );
                self.covered.insert(access.op, start..end);
            }
        }
        self.covered.insert(alloca, first..self.slots.len());
        true
    }
}

fn clusters(mut sorted: &[SlotAccess]) -> impl Iterator<Item = &[SlotAccess]> {
    std::iter::from_fn(move || {
        let mut end = sorted.first()?.offset + 1;
        let overlapping = sorted.iter().take_while(|access| {
            let overlaps = access.offset < end;
            end = end.max(access.offset + access.size);
            overlaps
        });
        sorted.split_off(..overlapping.count())
    })
}

fn slot_type(m: &Module, cluster: &[SlotAccess]) -> Option<Type> {
    let first = cluster[0];
    if cluster
        .iter()
        .all(|access| (access.offset, access.ty) == (first.offset, first.ty))
    {
        return Some(first.ty);
    }
    let has_plain_bytes = |ty: Type| !ty.is_compound() && ty.element_bits(64).is_multiple_of(8);
    if !cluster.iter().all(|access| has_plain_bytes(access.ty)) {
        return None;
    }
    if cluster
        .iter()
        .all(|access| (access.offset, access.size) == (first.offset, first.size))
    {
        return Some(first.ty);
    }
    let lane_size = |access: &SlotAccess| store_size(m, access.ty.element());
    let all_sizes = cluster.iter().fold(8, |bits, access| {
        bits | (access.offset - first.offset) | lane_size(access)
    });
    let size = 1 << all_sizes.trailing_zeros();
    let is_vector_size = |access: &SlotAccess| matches!(access.size / size, 1..=4 | 8 | 16);
    let fitting = cluster
        .iter()
        .find(|access| lane_size(access) == size && !access.ty.is_pointer());
    let ty = fitting.map_or(Type::int(8 * size as u32), |access| access.ty.element());
    cluster.iter().all(is_vector_size).then_some(ty)
}
