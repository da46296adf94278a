//! What the platform asks of one kind of device.
//!
//! The platform checks each call, orders the commands and keeps their memory alive. A back end only
//! describes its device, allocates, and moves bytes. Its addresses share one space with the host's.

use kiln_icd::sys::cl_device_type;

use crate::transfer::Transfer;

pub trait Backend: Send + Sync {
    fn traits(&self) -> &Traits;

    /// What is slow to find out, and seldom asked for.
    fn details(&self) -> &Details;

    /// `None` if there is no room. `align` is a power of two, up to [`Traits::largest_align`].
    fn allocate(&self, size: usize, align: usize) -> Option<Box<dyn Allocation>>;

    /// Whether the transfer costs less than it would to hand it to another thread.
    fn is_brief(&self, transfer: &Transfer) -> bool;

    /// Returns when it is done. It may use so many compute units.
    ///
    /// # Safety
    /// The transfer's memory is alive.
    #[allow(unsafe_code)]
    unsafe fn transfer(&self, transfer: &Transfer, units: usize);
}

/// Memory that is freed when this is dropped.
pub trait Allocation: Send + Sync {
    fn address(&self) -> usize;
}

pub struct Traits {
    pub device_type: cl_device_type,
    pub name: String,
    pub compute_units: usize,
    pub work_group_size: usize,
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
