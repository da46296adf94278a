//! The driver's buffers, each with the address at which native code finds it.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use bytemuck::NoUninit;
use kiln_icd::boundary::checked;
use kiln_icd::sys::*;
use kiln_os::HostMemory;

use crate::cl::{ClMemory, cl};
use crate::error::During;
use crate::{Context, Error, Result, address_probe};

/// Cheap to clone: clones share the memory.
#[derive(Clone, Debug)]
pub struct Buffer(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    raw: ClMemory,
    extent: Extent,
    /// For a sub-buffer, the whole buffer and the offset into it.
    parent: Option<(Buffer, usize)>,
    context: Context,
}

/// Where a buffer lies.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// Known on devices with the native route.
    pub(crate) address: Option<usize>,
    pub(crate) size: usize,
}

impl Extent {
    /// Asks the driver, about an image, or a buffer that neither is a sub-buffer nor has one yet: pocl 3.1
    /// gives a wrong address for the first, and pocl 7.1 crashes on the second.
    pub fn of_new(context: &Context, raw: &ClMemory) -> Result<Extent> {
        const ACTION: &str = "describe a buffer";
        let address = || match raw.ask::<u64>(CL_MEM_FLAGS).during(ACTION)? & CL_MEM_USE_HOST_PTR {
            0 => address_probe::ask(&context.private_queue()?, raw),
            _ => raw.ask(CL_MEM_HOST_PTR).during(ACTION),
        };
        Ok(Extent {
            address: context.has_native_route().then(address).transpose()?,
            size: raw.ask(CL_MEM_SIZE).during(ACTION)?,
        })
    }

    /// For an object that uses the host's memory at `address`.
    pub fn in_host_memory(address: usize, size: usize) -> Extent {
        let address = Some(address);
        Extent { address, size }
    }

    /// Known on devices with the `native` route.
    pub fn address(self) -> Option<usize> {
        self.address
    }

    pub fn size(self) -> usize {
        self.size
    }

    /// For a buffer that no native kernel will get.
    pub fn unknown(size: usize) -> Extent {
        let address = None;
        Extent { address, size }
    }

    /// That of a sub-buffer.
    pub fn part(self, offset: usize, size: usize) -> Extent {
        let address = self.address.map(|address| address + offset);
        Extent { address, size }
    }
}

impl Buffer {
    /// A buffer that starts as a copy of `data`.
    pub fn from_slice<T: NoUninit>(context: &Context, data: &[T]) -> Result<Buffer> {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        let size = bytes.len();
        if context.has_native_route() {
            let memory = Buffer::allocate(context, size, || HostMemory::copy_of(bytes))?;
            return Buffer::over(context, memory, size);
        }
        check_size(context, size)?;
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        let source: *mut c_void = bytes.as_ptr().cast_mut().cast();
        // SAFETY: the driver only reads `size` bytes at `source`, and does so during the call.
        Buffer::wrap(context, unsafe { create(context, flags, size, source) }?)
    }

    /// A buffer with the next `size` bytes of `source`, which go straight to it where they can.
    pub fn from_reader(context: &Context, size: usize, mut source: impl Read) -> Result<Buffer> {
        let memory = Buffer::allocate(context, size, || HostMemory::new(size))?;
        // SAFETY: the memory has that many bytes, and nobody else knows it yet.
        let bytes = unsafe {
            memory.start::<u8>().write_bytes(0, size);
            std::slice::from_raw_parts_mut(memory.start(), size)
        };
        (source.read_exact(bytes))
            .map_err(|error| Error::system("read a buffer's contents", error))?;
        match context.has_native_route() {
            true => Buffer::over(context, memory, size),
            false => Buffer::from_slice(context, bytes),
        }
    }

    /// A buffer that holds anything, and that no native kernel will get.
    pub(crate) fn on_device(context: &Context, size: usize) -> Result<Buffer> {
        // SAFETY: there is no memory of the host's.
        let raw = unsafe { create(context, CL_MEM_READ_WRITE, size, std::ptr::null_mut()) }?;
        Ok(Buffer::at(context, raw, Extent::unknown(size)))
    }

    /// Memory of `size` bytes for [`Buffer::over`].
    pub(crate) fn allocate(
        context: &Context,
        size: usize,
        allocate: impl FnOnce() -> Option<HostMemory>,
    ) -> Result<HostMemory> {
        check_size(context, size)?;
        allocate()
            .ok_or_else(|| Error::system("allocate a buffer", io::ErrorKind::OutOfMemory.into()))
    }

    /// `size` is what `memory` was allocated with.
    pub(crate) fn over(context: &Context, memory: HostMemory, size: usize) -> Result<Buffer> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
        // SAFETY: the memory has `size` bytes, and lasts as long as the buffer.
        let raw = unsafe { create(context, flags, size, memory.start()) }?;
        Buffer::wrap(context, give_to(raw, memory)?)
    }

    /// Takes over a buffer of `context`, which must be as new as [`Extent::of_new`] asks.
    pub fn wrap(context: &Context, raw: ClMemory) -> Result<Buffer> {
        let extent = Extent::of_new(context, &raw)?;
        Ok(Buffer::at(context, raw, extent))
    }

    /// Takes over a reference to any buffer of `context` whose extent is known.
    pub fn at(context: &Context, raw: ClMemory, extent: Extent) -> Buffer {
        Buffer(Arc::new(Shared {
            raw,
            extent,
            parent: None,
            context: context.clone(),
        }))
    }

    /// A view of some of this buffer's bytes. It must start at a multiple of
    /// [`Limits::sub_buffer_align`](crate::Limits::sub_buffer_align).
    pub fn sub_buffer(&self, bytes: Range<usize>) -> Result<Buffer> {
        let align = self.context().device().limits().sub_buffer_align;
        if bytes.is_empty() || bytes.end > self.size() || !bytes.start.is_multiple_of(align) {
            return Err(Error::Argument(format!(
                "a sub-buffer must lie in its buffer of {} bytes, start at a multiple of {align} \
                 and not be empty, unlike {bytes:?}",
                self.size()
            )));
        }
        // OpenCL has no sub-buffers of sub-buffers.
        let (root, base) = self.0.parent.clone().unwrap_or((self.clone(), 0));
        let offset = base + bytes.start;
        let region = cl_buffer_region {
            origin: offset,
            size: bytes.len(),
        };
        let (whole, region) = (root.raw().get(), (&raw const region).cast());
        // SAFETY: the range lies in the buffer, and no flags means those of the parent.
        let raw = unsafe {
            ClMemory::create(|code| {
                cl!(clCreateSubBuffer(
                    whole,
                    0,
                    CL_BUFFER_CREATE_TYPE_REGION,
                    region,
                    code
                ))
            })
        };
        Ok(Buffer(Arc::new(Shared {
            raw: raw.during("create a sub-buffer")?,
            extent: root.0.extent.part(offset, bytes.len()),
            parent: Some((root, offset)),
            context: self.context().clone(),
        })))
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.0.extent.size
    }

    pub fn context(&self) -> &Context {
        &self.0.context
    }

    pub fn raw(&self) -> &ClMemory {
        &self.0.raw
    }

    pub(crate) fn extent(&self) -> Extent {
        self.0.extent
    }

    /// Known on devices with the `native` route.
    pub fn address(&self) -> Option<usize> {
        self.0.extent.address
    }
}

/// # Safety
/// `host` is as `clCreateBuffer` asks for these flags.
unsafe fn create(
    context: &Context,
    flags: u64,
    size: usize,
    host: *mut c_void,
) -> Result<ClMemory> {
    // SAFETY: the caller says so.
    unsafe {
        ClMemory::create(|code| cl!(clCreateBuffer(context.raw().get(), flags, size, host, code)))
    }
    .during("create a buffer")
}

/// Has the driver free `memory` when it destroys `object`, which was made over it.
///
/// Host code needs each object's address. To ask the driver takes a command, which waits for one of
/// its threads: for long if kernels keep them busy, and for ever if they are all in callbacks that
/// ask. An object that uses the host's memory lies just there, so nobody need ask.
pub(crate) fn give_to(object: ClMemory, memory: HostMemory) -> Result<ClMemory> {
    extern "C" fn free(_: cl_mem, memory: *mut c_void) {
        // SAFETY: this is the box that was given to the driver, which calls only once.
        drop(unsafe { Box::<HostMemory>::from_raw(memory.cast()) });
    }
    let memory = Box::into_raw(Box::new(memory)).cast();
    // SAFETY: the object is alive. On failure the memory stays, as the driver may yet use it.
    let code = unsafe {
        cl!(clSetMemObjectDestructorCallback(
            object.get(),
            Some(free),
            memory
        ))
    };
    checked(code).during("watch a buffer").map(|()| object)
}

fn check_size(context: &Context, size: usize) -> Result<()> {
    let limit = context.device().limits().buffer_bytes;
    if size == 0 || size as u64 > limit {
        return Err(Error::Argument(format!(
            "a buffer on this device has 1 to {limit} bytes, not {size}"
        )));
    }
    Ok(())
}
