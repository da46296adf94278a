//! The functions that instrumented code calls.

/// Every parameter and result is a 64-bit integer. `item` is a work-item's position in its group,
/// and `site` and `object` are positions in the [`Plan`](super::Plan).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hook {
    /// `(object) -> size`
    Size,
    /// `() -> address`, of the launch's [board](super::board).
    Board,
    /// `(site, item, object, offset) -> stop`, in place of an access that must not be made.
    Refuse,
    /// `(site, item, object, offset, address)`, before a read or atomic that others may race with.
    Watch,
    /// As `Watch`, with the `size` too, before a plain read of bytes that all matter.
    WatchRead,
    /// As `WatchRead`, before a plain write.
    WatchWrite,
    /// `()`, after such a write.
    Written,
    /// As `WatchRead`, before an atomic that reads and writes.
    WatchAtomic,
    /// `(address, object, offset)`, when a pointer is stored or becomes an integer.
    Escape,
    /// `(address) -> object`, when one comes back.
    FindObject,
    /// `(address) -> offset`
    FindOffset,
    /// `(item)`
    Fence,
    /// `(site, flags)`, after a barrier, by a work-item whose arrival is still on the board.
    Depart,
    /// `(item)`, before a sub-group's barrier.
    JoinSubGroup,
    /// `(item, size, flags)`, after it, with the size of a whole sub-group.
    LeaveSubGroup,
}

impl Hook {
    pub const ALL: [Hook; 15] = {
        use Hook::*;
        [
            Size,
            Board,
            Refuse,
            Watch,
            WatchRead,
            WatchWrite,
            Written,
            WatchAtomic,
            Escape,
            FindObject,
            FindOffset,
            Fence,
            Depart,
            JoinSubGroup,
            LeaveSubGroup,
        ]
    };

    pub const fn symbol(self) -> &'static str {
        match self {
            Hook::Size => "kiln.check.size",
            Hook::Board => "kiln.check.board",
            Hook::Refuse => "kiln.check.refuse",
            Hook::Watch => "kiln.check.watch",
            Hook::WatchRead => "kiln.check.watch_read",
            Hook::WatchWrite => "kiln.check.watch_write",
            Hook::Written => "kiln.check.written",
            Hook::WatchAtomic => "kiln.check.watch_atomic",
            Hook::Escape => "kiln.check.escape",
            Hook::FindObject => "kiln.check.find_object",
            Hook::FindOffset => "kiln.check.find_offset",
            Hook::Fence => "kiln.check.fence",
            Hook::Depart => "kiln.check.depart",
            Hook::JoinSubGroup => "kiln.check.join_sub_group",
            Hook::LeaveSubGroup => "kiln.check.leave_sub_group",
        }
    }

    pub const fn has_result(self) -> bool {
        use Hook::*;
        matches!(self, Size | Board | Refuse | FindObject | FindOffset)
    }
}
