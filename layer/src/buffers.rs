//! Where each of the driver's buffers and images lies, from its creation until the driver
//! destroys it.
//!
//! A record holds no reference, so a buffer ends when the program expects it to. A launch takes
//! its own.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::{Arc, Weak};

use kiln_icd::ask_for;
use kiln_icd::boundary::{Status, aside, checked, require, try_create};
use kiln_icd::driver;
use kiln_icd::info::{Info, Plain};
use kiln_icd::sys::*;
use kiln_os::HostMemory;
use kiln_programs::{ContextRecord, MemoryArg};
use kiln_runtime::cl::ClMemory;
use kiln_runtime::{Extent, ImageLayout};

use crate::contexts;
use crate::table::Table;

static BUFFERS: Table<Arc<Record>> = Table::new();

/// The flags that `CL_MEM_USE_HOST_PTR` stands in for.
pub const REPLACED: cl_mem_flags = CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR;

/// The layer's own memory, in which an object lies.
pub struct Backing {
    pub memory: HostMemory,
    pub size: usize,
    /// What the program asked for.
    pub flags: cl_mem_flags,
}

impl Backing {
    pub fn extent(&self) -> Extent {
        Extent::in_host_memory(self.memory.address(), self.size)
    }

    /// What to show for the driver's flags of the object, or of one that is made from it.
    pub fn flags_to_show(&self, flags: cl_mem_flags) -> cl_mem_flags {
        match flags & !CL_MEM_USE_HOST_PTR | self.flags & REPLACED {
            0 => CL_MEM_READ_WRITE,
            shown => shown,
        }
    }
}

struct Record {
    context: usize,
    extent: Extent,
    image: Option<ImageLayout>,
    /// Its own, or that of the buffer which it is made from.
    backing: Option<Arc<Backing>>,
}

impl Record {
    /// Has the record taken out of the table when the driver destroys its object. NVIDIA's tells of that
    /// so late that a new object may have the handle by then, and its record must take this one's place.
    ///
    /// # Safety
    /// `handle` is the record's, and alive.
    unsafe fn watch(self, handle: cl_mem) -> Status<Arc<Record>> {
        type Watched = (Weak<Record>, Option<Arc<Backing>>);
        extern "C" fn forget(handle: cl_mem, watched: *mut c_void) {
            // SAFETY: this is the box that was given to the driver, which calls only once.
            let (record, _backing) = *unsafe { Box::from_raw(watched.cast::<Watched>()) };
            aside(|| _ = BUFFERS.remove_if(handle, |kept| Arc::as_ptr(kept) == record.as_ptr()));
        }
        let record = Arc::new(self);
        let watched: Watched = (Arc::downgrade(&record), record.backing.clone());
        let watched = Box::into_raw(Box::new(watched));
        // SAFETY: the caller says so, and a driver that refuses has not taken the box.
        unsafe {
            checked(driver!(clSetMemObjectDestructorCallback(
                handle,
                Some(forget),
                watched.cast()
            )))
            .inspect_err(|_| drop(Box::from_raw(watched)))?;
        }
        Ok(record)
    }

    /// # Safety
    /// `handle` is a live OpenCL object.
    unsafe fn in_context(handle: cl_mem, context: &ContextRecord) -> Status<Arc<Record>> {
        let record = BUFFERS.get(handle).or_else(|| {
            // SAFETY: the caller says so. Few drivers check an object's kind, so nothing else is
            // asked of one that names no such context.
            unsafe {
                let owner: cl_context = field(handle, CL_MEM_CONTEXT).ok()?;
                (owner == context.raw()).then(|| record_of(handle).ok())?
            }
        });
        let record = record.filter(|record| record.context == context.raw().addr());
        record.ok_or(CL_INVALID_MEM_OBJECT)
    }
}

/// # Safety
/// `handle` is a live OpenCL object.
pub unsafe fn as_argument(handle: cl_mem, context: &ContextRecord) -> Status<MemoryArg> {
    // SAFETY: the caller says so, and a record lasts as long as its object.
    unsafe {
        let record = Record::in_context(handle, context)?;
        let alive = Arc::<Record>::downgrade(&record);
        Ok(MemoryArg::new(handle, alive, record.extent, record.image))
    }
}

/// Makes a buffer, sub-buffer or image with `create`. If its address must be asked for, now is the
/// time: later it may have a sub-buffer, which crashes pocl 7.1, or be in use by a command that waits.
pub fn create(create: impl FnOnce(*mut cl_int) -> cl_mem) -> Status<cl_mem> {
    let handle = try_create(create)?;
    // SAFETY: the object is new, and on failure nobody else learns of it.
    let record =
        unsafe { new_record(handle).inspect_err(|_| _ = driver!(clReleaseMemObject(handle))) }?;
    BUFFERS.insert(handle, record);
    Ok(handle)
}

/// Gives its record to an object that lies in `backing`, or releases it.
///
/// # Safety
/// `handle` is a new object of `context`, whose one reference is the caller's.
pub unsafe fn adopt(
    handle: cl_mem,
    context: cl_context,
    backing: Backing,
    is_image: bool,
) -> Status<cl_mem> {
    let (extent, backing) = (backing.extent(), Arc::new(backing));
    let keep = |image| {
        let record = Record {
            context: context.addr(),
            extent,
            image,
            backing: Some(Arc::clone(&backing)),
        };
        // SAFETY: the caller says so.
        unsafe { record.watch(handle) }
    };
    // SAFETY: the caller says so.
    let kept = (is_image
        .then(|| unsafe { layout_of(handle, extent) })
        .transpose())
    .and_then(keep);
    // SAFETY: the caller says so, and the backing is still there.
    let record = kept.inspect_err(|_| _ = unsafe { driver!(clReleaseMemObject(handle)) })?;
    BUFFERS.insert(handle, record);
    Ok(handle)
}

/// # Safety
/// `image` is a live image.
unsafe fn layout_of(image: cl_mem, extent: Extent) -> Status<ImageLayout> {
    // SAFETY: the caller says so.
    ImageLayout::of(&ManuallyDrop::new(unsafe { ClMemory::new(image) }), extent)
        .map_err(|error| error.code())
}

/// A buffer that an extension made gets its record on first use.
///
/// # Safety
/// `handle` is a live OpenCL object.
unsafe fn record_of(handle: cl_mem) -> Status<Arc<Record>> {
    // SAFETY: the caller says so.
    let make = || Ok(BUFFERS.get_or_insert(handle, &unsafe { new_record(handle) }?));
    BUFFERS.get(handle).map_or_else(make, Ok)
}

/// # Safety
/// `handle` is a live OpenCL object.
unsafe fn new_record(handle: cl_mem) -> Status<Arc<Record>> {
    // SAFETY: the driver checks the handle, and a live buffer keeps its parent and context alive.
    unsafe {
        let kind = field(handle, CL_MEM_TYPE)?;
        require(
            (CL_MEM_OBJECT_BUFFER..CL_MEM_OBJECT_PIPE).contains(&kind),
            CL_INVALID_MEM_OBJECT,
        )?;
        let is_buffer = kind == CL_MEM_OBJECT_BUFFER;
        let (context, size) = (field(handle, CL_MEM_CONTEXT)?, field(handle, CL_MEM_SIZE)?);
        let parent: cl_mem = field(handle, CL_MEM_ASSOCIATED_MEMOBJECT)?;
        // For a buffer over shared virtual memory, Intel's runtime names a parent that it then
        // does not know.
        let parent = (!parent.is_null())
            .then(|| record_of(parent).ok())
            .flatten();
        let extent = if let Some(parent) = &parent {
            let offset = is_buffer.then(|| field(handle, CL_MEM_OFFSET));
            parent.extent.part(offset.unwrap_or(Ok(0))?, size)
        } else if let Some(context) = contexts::record_of(context)?.native_device() {
            let borrowed = ManuallyDrop::new(ClMemory::new(handle));
            Extent::of_new(context, &borrowed).map_err(|error| error.code())?
        } else {
            Extent::unknown(size)
        };
        let record = Record {
            image: (!is_buffer)
                .then(|| layout_of(handle, extent))
                .transpose()?,
            context: context.addr(),
            extent,
            backing: parent.and_then(|parent| parent.backing.clone()),
        };
        record.watch(handle)
    }
}

pub fn bytes_of(handle: cl_mem) -> Option<usize> {
    Some(BUFFERS.get(handle)?.extent.size())
}

/// Intel's runtime would describe a buffer or an image as a pipe.
pub fn is_buffer_or_image(handle: cl_mem) -> bool {
    BUFFERS.get(handle).is_some()
}

/// The layer's memory behind an object, if that would show in the answer to the query `name`.
pub fn backing_to_hide(handle: cl_mem, name: u32) -> Option<Arc<Backing>> {
    matches!(name, CL_MEM_FLAGS | CL_MEM_HOST_PTR).then(|| BUFFERS.get(handle)?.backing.clone())?
}

/// # Safety
/// `handle` is a live OpenCL object.
pub unsafe fn info_without(backing: &Backing, handle: cl_mem, name: u32) -> Status<Info> {
    Ok(match name {
        // SAFETY: the caller says so.
        CL_MEM_FLAGS => Info::of(backing.flags_to_show(unsafe { field(handle, name) }?)),
        _ => Info::of(ptr::null_mut::<c_void>()),
    })
}

/// # Safety
/// `handle` is a live OpenCL object.
unsafe fn field<T: Plain>(handle: cl_mem, name: u32) -> Status<T> {
    // SAFETY: the driver checks the handle.
    unsafe { ask_for!(clGetMemObjectInfo(handle, name)) }
}
