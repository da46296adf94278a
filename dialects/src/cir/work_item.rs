//! Where a work-item is in its launch, and how it keeps in step with others.

use kiln_ir::{Module, OpState, Type};

use super::{DIALECT, Indices, OpIndex, Word};

kiln_ir::enum_attr! {
    pub enum Query("#cir.query<") {
        GlobalId = "global_id", LocalId = "local_id", GroupId = "group_id",
        GlobalSize = "global_size", LocalSize = "local_size", NumGroups = "num_groups",
        GlobalOffset = "global_offset",
        /// The local size of all groups but those at the far edges of a non-uniform launch.
        EnqueuedLocalSize = "enqueued_local_size",
        /// The same in every dimension.
        WorkDim = "work_dim",
        /// These three have no dimension either. All sub-groups of a group but the last are whole.
        SubGroupId = "sub_group_id",
        SubGroupLocalId = "sub_group_local_id",
        MaxSubGroupSize = "max_sub_group_size",
    }

    pub enum FenceKind("#cir.fence<") {
        ReadWrite = "read_write", Read = "read", Write = "write",
        /// As other work-groups see them. A store may still pass a later load, unless one is atomic.
        Device = "device",
        /// As other work-groups see them, with no exception.
        Total = "total",
    }
}

kiln_ir::ops! {
    /// `get_global_id` and its kin. Past the launch's dimensions, sizes are one and ids zero.
    WorkItem = "cir.work_item" {
        operands: { dimension: Word },
        attributes: { query: Query },
        result: Indices = index_type,
        traits: [Pure],
        format: "$query $dimension attr-dict",
    }

    /// Waits for the whole work-group. `flags` are the `CLK_*_MEM_FENCE` bits.
    Barrier = "cir.barrier" {
        operands: { flags: Word },
        format: "$flags attr-dict",
    }

    /// Orders this work-item's accesses. `flags` are the `CLK_*_MEM_FENCE` bits.
    Fence = "cir.fence" {
        operands: { flags: Word },
        attributes: { kind: FenceKind },
        format: "$kind $flags attr-dict",
    }
}

impl Query {
    pub fn is_of_sub_group(self) -> bool {
        matches!(
            self,
            Query::SubGroupId | Query::SubGroupLocalId | Query::MaxSubGroupSize
        )
    }

    pub fn has_dimension(self) -> bool {
        self != Query::WorkDim && !self.is_of_sub_group()
    }
}

fn index_type(_: &Module, _: &OpState) -> Type {
    Type::INDEX
}
