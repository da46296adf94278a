//! What the platform asks of one kind of device.
//!
//! The platform checks each call, orders the commands and keeps their memory alive. A back end only
//! describes its device, allocates, and moves bytes. Its addresses share one space with the host's, though
//! the host may be unable to reach them.

use std::time::Duration;

use kiln_cuda::Card;
use kiln_icd::boundary::Status;
use kiln_icd::sys::cl_device_type;

use crate::transfer::Transfer;

pub trait Backend: Send + Sync {
    fn traits(&self) -> &Traits;

    /// What is slow to find out, and seldom asked for.
    fn details(&self) -> &Details;

    /// `None` if there is no room. `align` is a power of two, up to [`Traits::largest_align`].
    fn allocate(&self, size: usize, align: usize) -> Option<Box<dyn Allocation>>;

    /// The host's memory, for the maps of an object that the host cannot reach.
    fn allocate_mirror(&self, size: usize) -> Option<Box<dyn Allocation>> {
        self.allocate(size, self.traits().align)
    }

    /// Whether the transfer costs less than it would to hand it to another thread.
    fn is_brief(&self, transfer: &Transfer) -> bool;

    /// Returns when it is done, with its time if the device has a timer of its own. It may use so many compute units.
    ///
    /// # Safety
    /// The transfer's memory is alive.
    #[allow(unsafe_code)]
    unsafe fn transfer(&self, transfer: &Transfer, units: usize) -> Status<Option<Duration>>;
}

/// Memory that is freed when this is dropped.
pub trait Allocation: Send + Sync {
    fn address(&self) -> usize;
}

pub struct Traits {
    pub device_type: cl_device_type,
    pub name: String,
    /// `None` for the CPU, whose memory is the host's.
    pub card: Option<&'static Card>,
    pub compute_units: usize,
    pub work_group_size: usize,
    pub local_size: [usize; 3],
    pub least_sub_group: u32,
    pub vector_bytes: u32,
    pub cache_line_bytes: u32,
    pub memory_bytes: u64,
    /// The most that one object may have.
    pub allocation_bytes: u64,
    pub constant_bytes: u64,
    pub local_bytes: u64,
    /// Every buffer starts at a multiple of this, and every sub-buffer must.
    pub align: usize,
    pub largest_align: usize,
    /// The extensions and features of OpenCL C.
    pub language: Vec<&'static str>,
}

pub struct Details {
    pub megahertz: u32,
    pub cache_bytes: u64,
}
