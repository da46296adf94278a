//! The driver's buffers, each with the address at which native code finds it.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::NoUninit;
use opencl3::memory::{
    Buffer as ClBuffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, ClMem,
};

use crate::error::During;
use crate::{Context, Error, HostMemory, Result, address_probe};

/// Cheap to clone: clones share the memory.
#[derive(Clone, Debug)]
pub struct Buffer(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    raw: ClBuffer<u8>,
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
    pub fn of_new(context: &Context, raw: &impl ClMem) -> Result<Extent> {
        const ACTION: &str = "describe a buffer";
        let address = || match raw.flags().during(ACTION)? & CL_MEM_USE_HOST_PTR {
            0 => address_probe::ask(&context.private_queue()?, raw),
            _ => Ok(raw.host_ptr().during(ACTION)? as usize),
        };
        Ok(Extent {
            address: context.has_native_route().then(address).transpose()?,
            size: raw.size().during(ACTION)?,
        })
    }

    /// For an object that uses the host's memory at `address`.
    pub fn in_host_memory(address: usize, size: usize) -> Extent {
        let address = Some(address);
        Extent { address, size }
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
            let mut memory = Buffer::allocate(context, size)?;
            memory.fill(bytes);
            return Buffer::over(context, memory, size);
        }
        check_size(context, size)?;
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        let source: *mut c_void = bytes.as_ptr().cast_mut().cast();
        // SAFETY: the driver only reads `size` bytes at `source`, and does so during the call.
        let raw = unsafe { ClBuffer::create(context.raw(), flags, size, source) };
        Buffer::wrap(context, raw.during("create a buffer")?)
    }

    /// Memory for [`Buffer::over`].
    pub(crate) fn allocate(context: &Context, size: usize) -> Result<HostMemory> {
        check_size(context, size)?;
        HostMemory::new(size)
            .ok_or_else(|| Error::system("allocate a buffer", io::ErrorKind::OutOfMemory.into()))
    }

    /// `size` is what `memory` was allocated with.
    pub(crate) fn over(context: &Context, memory: HostMemory, size: usize) -> Result<Buffer> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
        // SAFETY: the memory has `size` bytes, and lasts as long as the buffer.
        let raw = unsafe { ClBuffer::create(context.raw(), flags, size, memory.start()) };
        Buffer::wrap(context, memory.give_to(raw.during("create a buffer")?)?)
    }

    /// Takes over a buffer of `context`, which must be as new as [`Extent::of_new`] asks.
    pub fn wrap(context: &Context, raw: ClBuffer<u8>) -> Result<Buffer> {
        let extent = Extent::of_new(context, &raw)?;
        Ok(Buffer::at(context, raw, extent))
    }

    /// Takes over a reference to any buffer of `context` whose extent is known.
    pub fn at(context: &Context, raw: ClBuffer<u8>, extent: Extent) -> Buffer {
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
        // SAFETY: the range lies in the buffer, and no flags means those of the parent.
        let raw = unsafe { root.raw().create_sub_buffer(0, offset, bytes.len()) };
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

    pub fn raw(&self) -> &ClBuffer<u8> {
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

fn check_size(context: &Context, size: usize) -> Result<()> {
    let limit = context.device().limits().buffer_bytes;
    if size == 0 || size as u64 > limit {
        return Err(Error::Argument(format!(
            "a buffer on this device has 1 to {limit} bytes, not {size}"
        )));
    }
    Ok(())
}
