//! Shared virtual memory, and Intel's unified shared memory. Only the CPU has them. It shares
//! all memory with the host at all times, so this only allocates.

use std::ffi::c_void;
use std::ptr;

use kiln_executor::SvmPointer;
use kiln_icd::Allocations;
use kiln_icd::boundary::{Properties, Status, require};
use kiln_icd::handle::Handle;
use kiln_icd::info::Info;
use kiln_icd::sys::*;

use crate::backend::Allocation;
use crate::context::Context;
use crate::device::Device;

static ALLOCATIONS: Allocations<(Box<dyn Allocation>, Option<Unified>)> = Allocations::new();

/// What a program may ask of an allocation of unified memory.
#[derive(Clone, Copy, Default)]
struct Unified {
    kind: u32,
    context: usize,
    device: usize,
    flags: u64,
}

pub fn allocate(context: &Context, flags: u64, size: usize, align: usize) -> Option<*mut c_void> {
    const ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
    let sharing = flags & !ACCESS;
    let is_valid = (flags & ACCESS).count_ones() <= 1
        && (sharing == 0 || sharing & !CL_MEM_SVM_ATOMICS == CL_MEM_SVM_FINE_GRAIN_BUFFER);
    is_valid.then(|| add(context, size, align, None).ok())?
}

/// `kind` is one of the `CL_MEM_TYPE_…_INTEL`.
pub fn allocate_unified(
    (context, device): (Handle<Context>, Option<Handle<Device>>),
    kind: u32,
    properties: Properties,
    size: usize,
    align: usize,
) -> Status<*mut c_void> {
    let is_known = device.as_ref().is_none_or(|device| context.has(device));
    require(is_known, CL_INVALID_DEVICE)?;
    let [flags] = properties.values([CL_MEM_ALLOC_FLAGS_INTEL as u32], CL_INVALID_PROPERTY)?;
    let flags = flags.unwrap_or(0);
    let placement = flags & !CL_MEM_ALLOC_WRITE_COMBINED_INTEL;
    let is_placed = matches!(
        placement,
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL
    );
    let is_valid = placement == 0 || (is_placed && kind == CL_MEM_TYPE_SHARED_INTEL);
    require(is_valid, CL_INVALID_PROPERTY)?;
    let unified = Unified {
        kind,
        context: context.raw().addr(),
        device: device.map_or(0, |device| device.raw().expose_provenance()),
        flags,
    };
    add(&context, size, align, Some(unified))
}

fn add(
    context: &Context,
    size: usize,
    align: usize,
    unified: Option<Unified>,
) -> Status<*mut c_void> {
    let device = context.first_device();
    require(device.shares_memory(), CL_INVALID_OPERATION)?;
    let (traits, align) = (device.traits(), align.max(1));
    let can_align = align.is_power_of_two() && align <= traits.largest_align;
    require(can_align, CL_INVALID_VALUE)?;
    let fits = (1..=traits.allocation_bytes).contains(&(size as u64));
    require(fits, CL_INVALID_BUFFER_SIZE)?;
    let memory = (device.backend.allocate(size, align)).ok_or(CL_OUT_OF_RESOURCES)?;
    let start = ptr::with_exposed_provenance_mut(memory.address());
    Ok(ALLOCATIONS.add(start, size, (memory, unified)))
}

/// An address that starts no allocation is ignored.
pub fn free(address: usize) {
    ALLOCATIONS.remove(address);
}

/// `wait` comes first, if there is anything to free.
pub fn free_unified(context: &Handle<Context>, address: usize, wait: impl FnOnce()) -> Status {
    if address != 0 {
        let is_start =
            find_unified(context, address).is_some_and(|([start, _], _)| start == address);
        require(is_start, CL_INVALID_VALUE)?;
        wait();
        free(address);
    }
    Ok(())
}

fn find_unified(context: &Handle<Context>, address: usize) -> Option<([usize; 2], Unified)> {
    let found = ALLOCATIONS.find(address, |bounds, &(_, unified)| Some((bounds, unified?)))?;
    found.filter(|(_, unified)| unified.context == context.raw().addr())
}

pub fn unified_info(context: &Handle<Context>, address: usize, name: u32) -> Status<Info> {
    let found = find_unified(context, address);
    let ([start, end], unified) = found.unwrap_or_default();
    Ok(match name {
        CL_MEM_ALLOC_TYPE_INTEL if found.is_none() => Info::of(CL_MEM_TYPE_UNKNOWN_INTEL),
        CL_MEM_ALLOC_TYPE_INTEL => Info::of(unified.kind),
        CL_MEM_ALLOC_BASE_PTR_INTEL => Info::of(start),
        CL_MEM_ALLOC_SIZE_INTEL => Info::of(end - start),
        CL_MEM_ALLOC_DEVICE_INTEL => Info::of(unified.device),
        _ if name == CL_MEM_ALLOC_FLAGS_INTEL as u32 => Info::of(unified.flags),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn describe(pointer: *const c_void) -> SvmPointer {
    ALLOCATIONS.describe(pointer)
}
