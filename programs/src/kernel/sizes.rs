//! The sizes of a launch, as the program gave them.
#![allow(unsafe_code)]

use std::ptr;

use kiln_icd::boundary::{Status, optional_slice, require};
use kiln_icd::sys::*;
use kiln_runtime::NdRange;

pub struct Sizes {
    command: cl_command_type,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
}

impl Sizes {
    pub const TASK: Sizes = Sizes {
        command: CL_COMMAND_TASK,
        dimensions: 1,
        offset: ptr::null(),
        global: &1,
        local: &1,
    };

    pub fn of_range(dimensions: u32, [offset, global, local]: [*const usize; 3]) -> Sizes {
        let command = CL_COMMAND_NDRANGE_KERNEL;
        Sizes {
            command,
            dimensions,
            offset,
            global,
            local,
        }
    }

    pub fn command(&self) -> cl_command_type {
        self.command
    }

    /// # Safety
    /// As for [`Sizes::range`].
    pub(super) unsafe fn are(&self, range: &NdRange) -> bool {
        let dimensions = range.global.len();
        let is = |sizes, known: Option<&Vec<usize>>| {
            // SAFETY: the caller says so, and the numbers of dimensions are compared first.
            let given = unsafe { optional_slice(sizes, dimensions) };
            given == known.map(Vec::as_slice)
        };
        self.dimensions as usize == dimensions
            && is(self.global, Some(&range.global))
            && is(self.local, range.local.as_ref())
            && is(self.offset, range.offset.as_ref())
    }

    /// `None` if there are no work-items.
    ///
    /// # Safety
    /// Each pointer is null or points to a size for each dimension.
    pub(super) unsafe fn range(&self) -> Status<Option<NdRange>> {
        require(matches!(self.dimensions, 1..=3), CL_INVALID_WORK_DIMENSION)?;
        // SAFETY: the caller says so.
        let read = |sizes| unsafe { optional_slice(sizes, self.dimensions as usize) };
        let global = read(self.global).filter(|global| !global.contains(&0));
        Ok(global.map(|global| NdRange {
            global: global.to_vec(),
            local: read(self.local).map(<[usize]>::to_vec),
            offset: read(self.offset).map(<[usize]>::to_vec),
        }))
    }
}
