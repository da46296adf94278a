//! Buffers that know the type of their elements.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use opencl3::memory::Buffer as ClBuffer;

use super::View;
use crate::{Error, Queue, Result};

/// Elements of type `T` in a device's memory. A clone is another handle to the same memory.
pub struct Buffer<T> {
    pub(super) inner: kiln_runtime::Buffer,
    view: View<ClBuffer<u8>>,
    element: PhantomData<fn() -> T>,
}

impl<T> Buffer<T> {
    pub(super) fn wrap(inner: kiln_runtime::Result<kiln_runtime::Buffer>) -> Result<Buffer<T>> {
        let inner = inner.map_err(Error::runtime)?;
        let (bytes, each) = (inner.size(), size_of::<T>());
        if !bytes.is_multiple_of(each) {
            return Err(Error::Memory(format!(
                "a buffer of {bytes} bytes holds no whole number of elements of {each} bytes"
            )));
        }
        Ok(Buffer::of(inner))
    }

    fn of(inner: kiln_runtime::Buffer) -> Buffer<T> {
        let view = View::new(ClBuffer::new(inner.raw().get()));
        let element = PhantomData;
        Buffer {
            inner,
            view,
            element,
        }
    }

    /// The number of elements, which is never zero.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.inner.size() / size_of::<T>()
    }

    /// The same memory as elements of another type, if it holds a whole number of those.
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>> {
        Buffer::wrap(Ok(self.inner.clone()))
    }

    /// The buffer's bytes as `opencl3` sees them, for the commands that Kiln does not have.
    pub fn as_opencl3(&self) -> &ClBuffer<u8> {
        &self.view
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Buffer<T> {
        Buffer::of(self.inner.clone())
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>({})", std::any::type_name::<T>(), self.len())
    }
}

impl Queue {
    /// A buffer that starts as a copy of `data`, which must not be empty.
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::wrap(kiln_runtime::Buffer::from_slice(self.inner.context(), data))
    }

    /// A buffer of `length` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        let limit = self.inner.context().device().limits().buffer_bytes;
        let fits = length as u128 * size_of::<T>() as u128 <= limit.into();
        let zeros = fits.then(|| bytemuck::try_zeroed_vec(length).ok());
        self.buffer(&zeros.flatten().ok_or_else(|| {
            Error::Memory(format!(
                "there is no room for {length} elements: a buffer on this device has at most \
                 {limit} bytes"
            ))
        })?)
    }

    /// Waits for every command so far, and copies the buffer out.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        // The queue may be one that runs commands out of order.
        self.finish()?;
        self.inner.read(&buffer.inner).map_err(Error::runtime)
    }

    /// Waits for every command so far, and copies `data` to the start of the buffer.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, data: &[T]) -> Result<()> {
        self.finish()?;
        match data {
            [] => Ok(()),
            _ => (self.inner.write(&buffer.inner, data)).map_err(Error::runtime),
        }
    }
}
