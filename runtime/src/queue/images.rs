//! Copies of images to and from the host.

use std::ptr;

use kiln_icd::sys::CL_BLOCKING;

use super::Queue;
use crate::cl::{ClEvent, cl};
use crate::error::During;
use crate::{Error, Event, Image, Result};

impl Queue {
    /// Waits for earlier commands, and copies the texels out, with no gaps.
    pub fn read_image(&self, image: &Image) -> Result<Vec<u8>> {
        let mut texels = vec![0u8; image.packed_size()];
        let (queue, memory, region) = (self.raw().get(), image.raw().get(), image.region());
        let (origin, to, none) = ([0; 3], texels.as_mut_ptr().cast(), ptr::null());
        // SAFETY: the read blocks, and `texels` has room for the region.
        let event = unsafe {
            ClEvent::of(|event| {
                cl!(clEnqueueReadImage(
                    queue,
                    memory,
                    CL_BLOCKING,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    to,
                    0,
                    none,
                    event
                ))
            })
        };
        event.during("read an image")?;
        Ok(texels)
    }

    /// Waits for earlier commands, and replaces all texels.
    pub fn write_image(&self, image: &Image, texels: &[u8]) -> Result<()> {
        if texels.len() != image.packed_size() {
            let (size, given) = (image.packed_size(), texels.len());
            return Err(Error::Argument(format!(
                "the image has {size} bytes, not {given}"
            )));
        }
        let (queue, memory, region) = (self.raw().get(), image.raw().get(), image.region());
        let (origin, from, none) = ([0; 3], texels.as_ptr().cast(), ptr::null());
        // SAFETY: the write blocks, and only reads `texels`, which fill the region.
        let event = unsafe {
            ClEvent::of(|event| {
                cl!(clEnqueueWriteImage(
                    queue,
                    memory,
                    CL_BLOCKING,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    from,
                    0,
                    none,
                    event
                ))
            })
        };
        Event::wrap(event.during("write an image")?).wait()
    }
}
