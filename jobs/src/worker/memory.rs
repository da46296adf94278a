//! A job's buffer or image on the device.

use std::io::Read;
use std::ops::Range;

use anyhow::{Context as _, Result};
use kiln_runtime::{Arg, Buffer, Context, Image, Queue};

use crate::data::ImageLayout;

pub enum DeviceMemory {
    Buffer(Buffer),
    Image(Image),
}

impl DeviceMemory {
    pub fn new(
        context: &Context,
        size: usize,
        mut contents: impl Read,
        image: Option<&ImageLayout>,
    ) -> Result<Self> {
        let Some(layout) = image else {
            return Ok(DeviceMemory::Buffer(Buffer::from_reader(
                context, size, contents,
            )?));
        };
        let mut bytes = vec![0; size];
        contents.read_exact(&mut bytes)?;
        let (kind, format) = layout.kind_and_format().context("there is no such image")?;
        let image = Image::from_bytes(context, kind, format, &layout.size, &bytes);
        let described = || format!("an `{}` of {format} cannot be made", kind.name());
        Ok(DeviceMemory::Image(image.with_context(described)?))
    }

    pub fn arg(&self) -> Arg<'_> {
        match self {
            DeviceMemory::Buffer(buffer) => Arg::Buffer(buffer),
            DeviceMemory::Image(image) => Arg::Image(image),
        }
    }

    pub fn read(&self, queue: &Queue) -> Result<Vec<u8>> {
        Ok(match self {
            DeviceMemory::Buffer(buffer) => queue.read(buffer)?,
            DeviceMemory::Image(image) => queue.read_image(image)?,
        })
    }

    /// An image can only be read whole.
    pub fn read_piece(&self, queue: &Queue, piece: Range<usize>) -> Result<Vec<u8>> {
        let DeviceMemory::Buffer(buffer) = self else {
            return self.read(queue);
        };
        let mut bytes = vec![0; piece.end.min(buffer.size()) - piece.start];
        queue.read_at(buffer, piece.start, &mut bytes)?;
        Ok(bytes)
    }

    pub fn write(&self, queue: &Queue, bytes: &[u8]) -> Result<()> {
        match self {
            DeviceMemory::Buffer(buffer) => queue.write(buffer, bytes)?,
            DeviceMemory::Image(image) => queue.write_image(image, bytes)?,
        }
        Ok(())
    }
}
