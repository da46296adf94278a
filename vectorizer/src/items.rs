//! The work-items that one call of the group function runs together.

use kiln_dialects::cir::{Build, Func};
use kiln_ir::{Attr, Builder, Module, Name, Type, Value};

use crate::structure::body_of;

/// These mark the ops that compute [`Items::extents`].
const EXTENTS: [Name; 3] = [
    Name("kiln.items_along_x"),
    Name("kiln.items_along_y"),
    Name("kiln.items_along_z"),
];

/// An attribute of the kernel and the group function: the groups of one call run as one wide group.
pub const FUSE_GROUPS: Name = Name("kiln.fuse_groups");

/// The most lanes that a vector of work-items has.
pub const MAX_WIDTH: u32 = 64;

/// The work-items that one pass through the kernel's body runs.
#[derive(Clone, Copy)]
pub struct Items {
    /// The local size, for the dimensions that have no extent. Its product bounds that of a group.
    pub size: [u32; 3],
    /// The numbers of work-items that only the call knows: along x if groups are fused, along y if
    /// the last group may have fewer rows, and all three in code for any local size.
    pub extents: [Option<Value>; 3],
    /// A whole run of groups is taken as one.
    pub is_fused: bool,
}

impl Items {
    /// Those of a group function whose extents have been marked.
    pub fn of(m: &Module, function: Func, size: [u32; 3]) -> Items {
        let extents = EXTENTS.map(|name| {
            let mut ops = m.ops(body_of(m, function.0));
            let op = ops.find(|&op| m.attr(op, name).is_some())?;
            (m.results(op).first().copied()).filter(|&extent| m.ty(extent) == Type::INDEX)
        });
        Items {
            size,
            extents,
            is_fused: extents[0].is_some() && m.attr(function.0, FUSE_GROUPS).is_some(),
        }
    }

    pub fn mark_extents(&self, m: &mut Module, mark: Option<Attr>) {
        for (name, extent) in EXTENTS.into_iter().zip(self.extents) {
            if let Some(op) = extent.and_then(|extent| m.defining_op(extent)) {
                m.set_attr(op, name, mark);
            }
        }
    }

    pub fn lane_dimension(&self) -> usize {
        lane_dimension(self.size, self.is_fused)
    }

    /// The number of work-items along `dimension`, if that is known now.
    pub fn known_extent(&self, dimension: usize) -> Option<u32> {
        (self.extents[dimension].is_none()).then_some(self.size[dimension])
    }

    /// Whether tiles of `height` cover `dimension`, but for a rest that only the call knows.
    pub fn has_whole_tiles(&self, dimension: usize, height: u32) -> bool {
        (self.known_extent(dimension)).is_none_or(|extent| extent.is_multiple_of(height))
    }

    pub fn extent(&self, b: &mut Builder, dimension: usize) -> Value {
        self.extents[dimension].unwrap_or_else(|| b.int(self.size[dimension].into(), Type::INDEX))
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

/// A group whose rows have at most `narrow` work-items, with further dimensions taken into x, so that
/// a vector holds several rows. Their ids are then bits of one number.
pub fn flattened(mut size: [u32; 3], narrow: u32) -> [u32; 3] {
    if (2..=narrow).contains(&size[0]) {
        for dimension in 1..3 {
            if size[0].is_power_of_two() && size[0] < MAX_WIDTH {
                size[0] *= std::mem::replace(&mut size[dimension], 1);
            }
        }
    }
    size
}
