//! Where each of the driver's buffers and images lies, from its creation until the driver destroys it.
//!
//! A record holds no reference, so a buffer ends when the program expects it to. A launch takes
//! its own.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Weak};

use kiln_dialects::signature::KernelArg;
use kiln_runtime::opencl3::memory::{Buffer as ClBuffer, Image as ClImage};
use kiln_runtime::{Buffer, Context, Extent, Image, ImageLayout};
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
    image: Option<ImageLayout>,
}

impl Record {
    /// # Safety
    /// `handle` is a live OpenCL object.
    unsafe fn in_context(handle: cl_mem, context: &ContextRecord) -> Status<Arc<Record>> {
        // SAFETY: the caller says so.
        let record = unsafe { record_of(handle) }.ok();
        let record = record.filter(|record| record.context == context.raw().addr());
        record.ok_or(CL_INVALID_MEM_OBJECT)
    }

    /// The handle, with a new reference.
    fn retain(&self) -> Status<cl_mem> {
        let handle = std::ptr::with_exposed_provenance_mut(self.handle);
        // SAFETY: the object is alive, as it has its record.
        checked(unsafe { driver!(clRetainMemObject(handle)) }).map(|()| handle)
    }
}

/// A kernel's argument. As in OpenCL, it does not keep the buffer alive.
#[derive(Clone)]
pub struct BufferArg(Weak<Record>);

impl BufferArg {
    /// # Safety
    /// `handle` is a live OpenCL object.
    pub unsafe fn new(handle: cl_mem, context: &ContextRecord) -> Status<BufferArg> {
        // SAFETY: the caller says so.
        let record = unsafe { Record::in_context(handle, context) }?;
        require(record.image.is_none(), CL_INVALID_MEM_OBJECT)?;
        Ok(BufferArg(Arc::downgrade(&record)))
    }

    pub fn retain(&self, context: &Context) -> Status<Buffer> {
        let record = self.0.upgrade().ok_or(CL_INVALID_MEM_OBJECT)?;
        Ok(Buffer::at(
            context,
            ClBuffer::new(record.retain()?),
            record.extent,
        ))
    }
}

/// As [`BufferArg`].
#[derive(Clone)]
pub struct ImageArg(Weak<Record>, ImageLayout);

impl ImageArg {
    /// # Safety
    /// `handle` is a live OpenCL object.
    pub unsafe fn new(
        handle: cl_mem,
        context: &ContextRecord,
        parameter: &KernelArg,
    ) -> Status<ImageArg> {
        // SAFETY: the caller says so.
        let record = unsafe { Record::in_context(handle, context) }?;
        let layout = record.image.ok_or(CL_INVALID_MEM_OBJECT)?;
        // SAFETY: as above.
        let flags: u64 = unsafe { field(handle, CL_MEM_FLAGS) }?;
        let forbidden = match parameter.access_qualifier.as_str() {
            "read_only" => CL_MEM_WRITE_ONLY,
            "write_only" => CL_MEM_READ_ONLY,
            _ => 0,
        };
        require(
            layout.fits(parameter) && flags & forbidden == 0,
            CL_INVALID_ARG_VALUE,
        )?;
        Ok(ImageArg(Arc::downgrade(&record), layout))
    }

    pub fn retain(&self, context: &Context) -> Status<Image> {
        let record = self.0.upgrade().ok_or(CL_INVALID_MEM_OBJECT)?;
        Ok(Image::at(context, ClImage::new(record.retain()?), self.1))
    }
}

/// Makes a buffer, sub-buffer or image with `create`. Its address must be asked for now: later it may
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
        let (context, size) = (field(handle, CL_MEM_CONTEXT)?, field(handle, CL_MEM_SIZE)?);
        let parent: cl_mem = field(handle, CL_MEM_ASSOCIATED_MEMOBJECT)?;
        let extent = if !parent.is_null() {
            let offset = if is_buffer {
                field(handle, CL_MEM_OFFSET)?
            } else {
                0
            };
            (record_of(parent)?.extent).part(offset, size)
        } else if let Some(context) = ContextRecord::of(context)?.native_device() {
            let borrowed = ManuallyDrop::new(ClBuffer::<u8>::new(handle));
            Extent::of_new(context, &*borrowed).map_err(driver_code)?
        } else {
            Extent::unknown(size)
        };
        let image =
            (!is_buffer).then(|| ImageLayout::of(&ManuallyDrop::new(ClImage::new(handle)), extent));
        let record = Arc::new(Record {
            image: image.transpose().map_err(driver_code)?,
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
