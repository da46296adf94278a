//! Where each of the driver's buffers lies, from its creation until the driver destroys it.
//!
//! A record holds no reference, so a buffer ends when the program expects it to. A launch takes
//! its own.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Weak};

use kiln_runtime::opencl3::memory::Buffer as ClBuffer;
use kiln_runtime::{Buffer, Context, Extent};
use opencl_sys::*;

use crate::boundary::{Status, checked, driver_code, require, status, try_create};
use crate::contexts::ContextRecord;
use crate::info::{Plain, ask};
use crate::loader::driver;
use crate::table::Table;

static BUFFERS: Table<Arc<Record>> = Table::new();

struct Record {
    handle: usize,
    context: usize,
    extent: Extent,
}

/// A kernel's argument. As in OpenCL, it does not keep the buffer alive.
#[derive(Clone)]
pub struct BufferArg(Weak<Record>);

impl BufferArg {
    /// # Safety
    /// `handle` is a live OpenCL object.
    pub unsafe fn new(handle: cl_mem, context: &ContextRecord) -> Status<BufferArg> {
        // SAFETY: the caller says so.
        let record = unsafe { record_of(handle) }.map_err(|_| CL_INVALID_MEM_OBJECT)?;
        require(
            record.context == context.raw().addr(),
            CL_INVALID_MEM_OBJECT,
        )?;
        Ok(BufferArg(Arc::downgrade(&record)))
    }

    pub fn retain(&self, context: &Context) -> Status<Buffer> {
        let record = self.0.upgrade().ok_or(CL_INVALID_MEM_OBJECT)?;
        let handle = std::ptr::with_exposed_provenance_mut(record.handle);
        // SAFETY: the buffer is alive, as it has its record.
        checked(unsafe { driver!(clRetainMemObject(handle)) })?;
        Ok(Buffer::at(context, ClBuffer::new(handle), record.extent))
    }
}

/// Makes a buffer or sub-buffer with `create`. Its address must be asked for now: later it may
/// have a sub-buffer, which crashes pocl 7.1, or be in use by a command that waits.
pub fn create(create: impl FnOnce(*mut cl_int) -> cl_mem) -> Status<cl_mem> {
    let handle = try_create(create)?;
    // SAFETY: the buffer is new, and on failure nobody else learns of it.
    unsafe { record_of(handle).inspect_err(|_| _ = driver!(clReleaseMemObject(handle))) }?;
    Ok(handle)
}

/// A buffer that an extension made gets its record on first use.
///
/// # Safety
/// `handle` is a live OpenCL object.
unsafe fn record_of(handle: cl_mem) -> Status<Arc<Record>> {
    extern "C" fn forget(handle: cl_mem, _: *mut c_void) {
        status(|| Ok(drop(BUFFERS.remove(handle))));
    }
    if let Some(record) = BUFFERS.get(handle) {
        return Ok(record);
    }
    // SAFETY: the driver checks the handle, and a live buffer keeps its parent and context alive.
    unsafe {
        let is_buffer = field::<u32>(handle, CL_MEM_TYPE)? == CL_MEM_OBJECT_BUFFER;
        require(is_buffer, CL_INVALID_MEM_OBJECT)?;
        let (context, size) = (field(handle, CL_MEM_CONTEXT)?, field(handle, CL_MEM_SIZE)?);
        let parent: cl_mem = field(handle, CL_MEM_ASSOCIATED_MEMOBJECT)?;
        let extent = if !parent.is_null() {
            (record_of(parent)?.extent).part(field(handle, CL_MEM_OFFSET)?, size)
        } else if let Some(context) = ContextRecord::of(context)?.native_device() {
            let borrowed = ManuallyDrop::new(ClBuffer::new(handle));
            Extent::of_new(context, &borrowed).map_err(driver_code)?
        } else {
            Extent::unknown(size)
        };
        let record = Arc::new(Record {
            handle: handle.expose_provenance(),
            context: context.addr(),
            extent,
        });
        let nothing = std::ptr::null_mut();
        checked(driver!(clSetMemObjectDestructorCallback(
            handle,
            Some(forget),
            nothing
        )))?;
        Ok(BUFFERS.get_or_insert(handle, &record))
    }
}

/// # Safety
/// `handle` is a live OpenCL object.
unsafe fn field<T: Plain>(handle: cl_mem, name: u32) -> Status<T> {
    // SAFETY: the driver checks the handle.
    unsafe { ask!(clGetMemObjectInfo(handle, name)) }?.first()
}
