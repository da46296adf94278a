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

use kiln_abi::signature::KernelArg;
use kiln_runtime::opencl3::memory::{Buffer as ClBuffer, Image as ClImage};
use kiln_runtime::{Buffer, Context, Extent, HostMemory, Image, ImageLayout};
use opencl_sys::*;

use crate::boundary::{Status, aside, checked, driver_code, require, try_create};
use crate::contexts::ContextRecord;
use crate::forward::driver;
use crate::info::{Info, Plain, ask_for};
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
        Extent::in_host_memory(self.memory.start().expose_provenance(), self.size)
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
    handle: usize,
    context: usize,
    extent: Extent,
    image: Option<ImageLayout>,
    /// Its own, or that of the buffer which it is made from.
    backing: Option<Arc<Backing>>,
}

impl Record {
    /// Puts the record in the table until the driver destroys its object.
    ///
    /// # Safety
    /// `handle` is the record's, and alive.
    unsafe fn keep(self, handle: cl_mem) -> Status<Arc<Record>> {
        extern "C" fn forget(handle: cl_mem, _: *mut c_void) {
            aside(|| _ = BUFFERS.remove(handle));
        }
        // SAFETY: the caller says so.
        checked(unsafe {
            driver!(clSetMemObjectDestructorCallback(
                handle,
                Some(forget),
                ptr::null_mut()
            ))
        })?;
        Ok(BUFFERS.get_or_insert(handle, &Arc::new(self)))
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

    /// The handle, with a new reference.
    fn retain(&self) -> Status<cl_mem> {
        let handle = ptr::with_exposed_provenance_mut(self.handle);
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

/// Makes a buffer, sub-buffer or image with `create`. If its address must be asked for, now is the
/// time: later it may have a sub-buffer, which crashes pocl 7.1, or be in use by a command that waits.
pub fn create(create: impl FnOnce(*mut cl_int) -> cl_mem) -> Status<cl_mem> {
    let handle = try_create(create)?;
    // SAFETY: the object is new, and on failure nobody else learns of it.
    unsafe { new_record(handle).inspect_err(|_| _ = driver!(clReleaseMemObject(handle))) }?;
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
            handle: handle.expose_provenance(),
            context: context.addr(),
            extent,
            image,
            backing: Some(Arc::clone(&backing)),
        };
        // SAFETY: the caller says so.
        unsafe { record.keep(handle) }
    };
    let kept = (is_image.then(|| layout_of(handle, extent)).transpose()).and_then(keep);
    // SAFETY: the caller says so, and the backing is still there.
    kept.inspect_err(|_| _ = unsafe { driver!(clReleaseMemObject(handle)) })?;
    Ok(handle)
}

fn layout_of(image: cl_mem, extent: Extent) -> Status<ImageLayout> {
    ImageLayout::of(&ManuallyDrop::new(ClImage::new(image)), extent).map_err(driver_code)
}

/// A buffer that an extension made gets its record on first use.
///
/// # Safety
/// `handle` is a live OpenCL object.
unsafe fn record_of(handle: cl_mem) -> Status<Arc<Record>> {
    // SAFETY: the caller says so.
    (BUFFERS.get(handle)).map_or_else(|| unsafe { new_record(handle) }, Ok)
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
        } else if let Some(context) = ContextRecord::of(context)?.native_device() {
            let borrowed = ManuallyDrop::new(ClBuffer::<u8>::new(handle));
            Extent::of_new(context, &*borrowed).map_err(driver_code)?
        } else {
            Extent::unknown(size)
        };
        let record = Record {
            image: (!is_buffer)
                .then(|| layout_of(handle, extent))
                .transpose()?,
            handle: handle.expose_provenance(),
            context: context.addr(),
            extent,
            backing: parent.and_then(|parent| parent.backing.clone()),
        };
        record.keep(handle)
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
