//! The work-items that one call of the group function runs together.

use kiln_dialects::cir::Func;
use kiln_ir::{Attr, Module, Name, Type, Value};

use crate::structure::body_of;

/// These mark the ops that compute [`Items::fused_extent`] and [`Items::ragged_rows`].
const EXTENTS: [Name; 2] = [Name("kiln.items_along_x"), Name("kiln.items_along_y")];

/// The most lanes that a vector of work-items has.
pub const MAX_WIDTH: u32 = 64;

/// The work-items that one pass through the kernel's body runs.
#[derive(Clone, Copy)]
pub struct Items {
    /// The local size. If groups are fused, see `fused_extent` instead of the first entry.
    pub size: [u32; 3],
    /// The number of work-items along x, when a whole run of groups is taken as one.
    pub fused_extent: Option<Value>,
    /// The number along y, when the last group may have fewer than its size.
    pub ragged_rows: Option<Value>,
}

impl Items {
    /// Those of a group function whose extents have been marked.
    pub fn of(m: &Module, function: Func, size: [u32; 3]) -> Items {
        let [fused_extent, ragged_rows] = EXTENTS.map(|name| {
            let mut ops = m.ops(body_of(m, function.0));
            let op = ops.find(|&op| m.attr(op, name).is_some())?;
            (m.results(op).first().copied()).filter(|&extent| m.ty(extent) == Type::INDEX)
        });
        Items {
            size,
            fused_extent,
            ragged_rows,
        }
    }

    pub fn mark_extents(&self, m: &mut Module, mark: Option<Attr>) {
        for (name, extent) in EXTENTS
            .into_iter()
            .zip([self.fused_extent, self.ragged_rows])
        {
            if let Some(op) = extent.and_then(|extent| m.defining_op(extent)) {
                m.set_attr(op, name, mark);
            }
        }
    }

    pub fn lane_dimension(&self) -> usize {
        lane_dimension(self.size, self.fused_extent.is_some())
    }

    /// The number of work-items along `dimension`, if that is known now.
    pub fn known_extent(&self, dimension: usize) -> Option<u32> {
        self.varying_extent(dimension)
            .is_none()
            .then_some(self.size[dimension])
    }

    pub fn varying_extent(&self, dimension: usize) -> Option<Value> {
        [self.fused_extent, self.ragged_rows, None][dimension]
    }

    pub fn count(&self) -> u64 {
        self.size.iter().map(|&size| u64::from(size)).product()
    }
}

/// The dimension along which neighbouring work-items share a vector.
pub fn lane_dimension(local_size: [u32; 3], fuse_groups: bool) -> usize {
    let first_long = local_size.iter().position(|&size| size > 1);
    first_long.filter(|_| !fuse_groups).unwrap_or(0)
}
