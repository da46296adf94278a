//! Gives each of the work-items that are alive together its own copy of a private array.
//!
//! Copies are interleaved element by element where that can be done, so that `a[i]` with a
//! uniform `i` is one contiguous access.

use kiln_dialects::cir::{Alloca, AnyOp, Offset, Scope};
use kiln_ir::{Builder, Module, Op, Type, Value};

use crate::items::MAX_WIDTH;
use crate::storage::Storage;
use crate::structure::all_users;

/// Copies of arrays are avoided where they would take more than this.
const COPIES_BUDGET: u64 = 64 << 20;

/// Whether so many `copies` of the arrays among `ops` would be a burden.
pub fn are_too_large(m: &Module, ops: &[Op], copies: u64) -> bool {
    let allocas = ops.iter().filter_map(|&op| m.cast::<Alloca>(op));
    let sizes = allocas.map(|alloca| padded_size(m, alloca).saturating_mul(copies));
    sizes.fold(0, u64::saturating_add) > COPIES_BUDGET
}

/// Whether each lane of `segment` can have its own arrays. Vector code may index memory by 32 bits,
/// so the arena must stay small too.
pub fn allows_vectors(m: &Module, segment: Scope, storage: &Storage) -> bool {
    storage.arena_size < 1 << 29 && !are_too_large(m, &m.nested_ops(segment.0), MAX_WIDTH.into())
}

/// The bytes from one work-item's copy to the next one's.
pub fn lane_stride(m: &Module, alloca: Alloca) -> u64 {
    interleaving(m, alloca).map_or_else(|| padded_size(m, alloca), |found| found.element_size)
}

fn padded_size(m: &Module, alloca: Alloca) -> u64 {
    alloca.size(m).next_multiple_of(alloca.align(m))
}

struct Interleaving {
    element_size: u64,
    /// Every address that is computed from the alloca.
    offsets: Vec<Offset>,
}

/// Possible if the memory is only loaded and stored, as aligned scalars of one size.
fn interleaving(m: &Module, alloca: Alloca) -> Option<Interleaving> {
    let (mut element_size, mut offsets) = (None, Vec::new());
    for user in all_users(m, alloca.result(m))? {
        let (ty, align): (Type, u64) = match AnyOp::of(m, user) {
            AnyOp::Offset(offset) => {
                offsets.push(offset);
                continue;
            }
            AnyOp::Load(load) => (m.ty(load.result(m)), load.align(m)),
            AnyOp::Store(store) => (m.ty(store.value(m)), store.align(m)),
            _ => return None,
        };
        let size = ty.store_size(64);
        if ty.is_vector() || align < size || *element_size.get_or_insert(size) != size {
            return None;
        }
    }
    Some(Interleaving {
        element_size: element_size?,
        offsets,
    })
}

/// Replaces `alloca` by copy number `which` of `copies`.
pub fn replicate(
    b: &mut Builder,
    alloca: Alloca,
    copies: u64,
    which: Value,
    storage: &mut Storage,
) {
    let memory = storage.allocate(
        b,
        padded_size(b, alloca).saturating_mul(copies),
        alloca.align(b),
    );
    let stride = match interleaving(b, alloca) {
        Some(Interleaving {
            element_size,
            offsets,
        }) => {
            for address in offsets
                .iter()
                .map(|offset| offset.result(b))
                .chain([alloca.result(b)])
                .collect::<Vec<_>>()
            {
                lower_alignment(b, address, element_size);
            }
            for offset in offsets {
                let scale = offset.scale(b).wrapping_mul(copies);
                offset.set_scale(b, scale);
            }
            element_size
        }
        None => padded_size(b, alloca),
    };
    let copy = Offset::build(&mut Builder::before(b, alloca.0), memory, which, stride);
    b.replace_op(alloca.0, &[copy]);
}

fn lower_alignment(m: &mut Module, address: Value, align: u64) {
    for user in m.users(address).collect::<Vec<_>>() {
        match AnyOp::of(m, user) {
            AnyOp::Load(load) => load.set_align(m, align),
            AnyOp::Store(store) => store.set_align(m, align),
            _ => {}
        }
    }
}
