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
    /// `(object, start) -> address`, of the marks of an object that starts there, or zero.
    Marks,
    /// `(site, item, mark)`, when a value that was never set is used.
    Unset,
    /// `(to, from, size, mark)`, with the addresses of marks. With no `from`, all are set. What was
    /// never written gets `mark`.
    CopyMarks,
    /// `(site, item, index)`, when that is past the end of a row or a member.
    Subscript,
    /// `(site, item, object, sampler, x, y, z)`, before a read or a write of an image.
    Texel,
    /// `(site, item, to, from, count, stride)`
    AsyncCopy,
    /// `(site, item, count of events, offset of their list)`
    AsyncWait,
}

impl Hook {
    pub const ALL: [Hook; 22] = {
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
            Marks,
            Unset,
            CopyMarks,
            Subscript,
            Texel,
            AsyncCopy,
            AsyncWait,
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
            Hook::Marks => "kiln.check.marks",
            Hook::Unset => "kiln.check.unset",
            Hook::CopyMarks => "kiln.check.copy_marks",
            Hook::Subscript => "kiln.check.subscript",
            Hook::Texel => "kiln.check.texel",
            Hook::AsyncCopy => "kiln.check.async_copy",
            Hook::AsyncWait => "kiln.check.async_wait",
        }
    }

    pub const fn has_result(self) -> bool {
        use Hook::*;
        matches!(
            self,
            Size | Board | Refuse | FindObject | FindOffset | Marks
        )
    }
}
