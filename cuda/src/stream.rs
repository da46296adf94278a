//! Streams, and the copies that go into them.

use std::sync::PoisonError;
use std::time::Duration;
use std::{mem, ptr};

use cudarc::driver::sys::{CUDA_MEMCPY2D, CUmemorytype, CUstream_flags, CUstream_st};

use crate::card::Handles;
use crate::{Card, Result, Shared, cu};

/// One thread has it, with the card's context current.
pub struct Stream<'a>(&'a Handles);

/// Rows of bytes, of the card's or of the host's.
#[derive(Clone, Copy)]
pub struct Rows {
    pub address: usize,
    pub pitch: usize,
}

impl Handles {
    /// The context is current.
    fn new() -> Result<Handles> {
        let (mut stream, mut start, mut end) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: each answer has its place.
        unsafe {
            cu!(cuStreamCreate(
                &mut stream,
                CUstream_flags::CU_STREAM_NON_BLOCKING as u32
            ))?;
            cu!(cuEventCreate(&mut start, 0))?;
            cu!(cuEventCreate(&mut end, 0))?;
        }
        Ok(Handles {
            stream: Shared(stream),
            events: [Shared(start), Shared(end)],
        })
    }
}

impl Card {
    /// Waits for all that `work` puts in a stream, and gives the card's time for it. The work of
    /// other threads goes into other streams, and may overlap.
    pub fn run(&self, work: impl FnOnce(&Stream) -> Result) -> Result<Duration> {
        let idle = || {
            self.idle_streams
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        self.within(|| {
            let spare = idle().pop();
            let handles = spare.map_or_else(Handles::new, Ok)?;
            let (stream, [start, end]) =
                (handles.stream.0, handles.events.each_ref().map(|it| it.0));
            let mut milliseconds = 0.0;
            // SAFETY: the handles are alive, and the answer has its place.
            let outcome = unsafe {
                let enqueued = cu!(cuEventRecord(start, stream))
                    .and_then(|()| work(&Stream(&handles)))
                    .and_then(|()| cu!(cuEventRecord(end, stream)));
                // Even after a failure, nothing may still be using the caller's memory.
                (enqueued.and(cu!(cuStreamSynchronize(stream))))
                    .and_then(|()| cu!(cuEventElapsedTime(&mut milliseconds, start, end)))
            };
            idle().push(handles);
            outcome.map(|()| Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
        })
    }
}

impl Stream<'_> {
    pub(crate) fn raw(&self) -> *mut CUstream_st {
        self.0.stream.0
    }

    /// # Safety
    /// Both have that many rows of that width, and stay until the stream is done.
    pub unsafe fn copy(&self, from: Rows, to: Rows, [width, height]: [usize; 2]) -> Result {
        let (source, target) = (from.address as u64, to.address as u64);
        // SAFETY: the caller says so. Every field of the description may be zero, but for the types.
        unsafe {
            if height == 1 {
                return cu!(cuMemcpyAsync(target, source, width, self.raw()));
            }
            let mut copy = mem::MaybeUninit::<CUDA_MEMCPY2D>::zeroed();
            (&raw mut (*copy.as_mut_ptr()).srcMemoryType)
                .write(CUmemorytype::CU_MEMORYTYPE_UNIFIED);
            (&raw mut (*copy.as_mut_ptr()).dstMemoryType)
                .write(CUmemorytype::CU_MEMORYTYPE_UNIFIED);
            let copy = CUDA_MEMCPY2D {
                srcDevice: source,
                srcPitch: from.pitch,
                dstDevice: target,
                dstPitch: to.pitch,
                WidthInBytes: width,
                Height: height,
                ..copy.assume_init()
            };
            // Only this call is sure to take any pitch, and it goes into the default stream.
            cu!(cuStreamSynchronize(self.raw()))?;
            cu!(cuMemcpy2DUnaligned_v2(&copy))?;
            cu!(cuStreamSynchronize(ptr::null_mut()))
        }
    }

    /// # Safety
    /// The card's memory has so many bytes there, which stay until the stream is done.
    pub unsafe fn set(&self, address: usize, byte: u8, size: usize) -> Result {
        // SAFETY: the caller says so.
        unsafe { cu!(cuMemsetD8Async(address as u64, byte, size, self.raw())) }
    }
}
