//! The commands that move a box of bytes, between images, buffers and the host's memory.

use super::events::command;
use super::images::texel_size;
use super::memory::{Mem, copy};
use super::*;

pub type Triple<'a> = &'a [usize; 3];

/// A box whose rows are `extent[0]` bytes long.
#[derive(Clone, Copy)]
pub struct Region {
    address: usize,
    /// From row to row, and from slice to slice.
    pub pitches: [usize; 2],
    pub extent: [usize; 3],
}

impl Region {
    /// A pitch of zero leaves no gaps.
    pub fn new(start: *const u8, [row, slice]: [usize; 2], extent: [usize; 3]) -> Region {
        let row = row.max(extent[0]);
        Region {
            address: start.expose_provenance(),
            pitches: [row, slice.max(row * extent[1])],
            extent,
        }
    }

    pub fn start(self) -> *mut u8 {
        self.row(0, 0)
    }

    fn row(self, y: usize, z: usize) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.address + y * self.pitches[0] + z * self.pitches[1])
    }

    /// The box with the same pitches that starts at `origin` in this one.
    pub fn at(self, [x, y, z]: [usize; 3], extent: [usize; 3]) -> Region {
        Region {
            address: self.row(y, z).addr() + x,
            extent,
            ..self
        }
    }

    /// It counts from the start of the object, and must end there.
    fn within(self, mem: &Mem) -> Outcome<Region> {
        let [len, rows, slices] = self.extent;
        if self.extent.contains(&0) {
            return Err(CL_INVALID_VALUE);
        }
        let span = self.row(rows - 1, slices - 1).addr() + len - self.address;
        let address = mem.pointer(self.address, span)?.expose_provenance();
        Ok(Region { address, ..self })
    }

    fn rows(self) -> impl Iterator<Item = *mut u8> {
        let [_, rows, slices] = self.extent;
        (0..slices).flat_map(move |z| (0..rows).map(move |y| self.row(y, z)))
    }

    pub fn copy_to(self, to: Region) -> Outcome {
        if self.extent != to.extent {
            return Err(CL_IMAGE_FORMAT_MISMATCH);
        }
        (to.rows().zip(self.rows())).try_for_each(|(to, from)| copy(to, from, self.extent[0]))
    }

    /// Where the host keeps the same texels of an image. The rows of a 1D array are its slices.
    pub fn on_host(self, image: &Mem, start: *const u8, pitches: [usize; 2]) -> Region {
        match image.image {
            Some((_, CL_MEM_OBJECT_IMAGE1D_ARRAY)) => {
                Region::new(start, [pitches[0].max(pitches[1]), 0], self.extent)
            }
            _ => Region::new(start, pitches, self.extent),
        }
    }
}

pub fn install(table: &mut [usize; ENTRIES]) {
    entries! { table:
        clEnqueueReadBufferRect => move_rectangle::<true>,
        clEnqueueWriteBufferRect => move_rectangle::<false>,
        clEnqueueCopyBufferRect => copy_rectangle,
        clEnqueueReadImage => move_image::<true>,
        clEnqueueWriteImage => move_image::<false>,
        clEnqueueCopyImage => copy_image,
        clEnqueueCopyImageToBuffer => image_to_buffer,
        clEnqueueCopyBufferToImage => buffer_to_image,
        clEnqueueFillImage => fill_image,
        clEnqueueMapImage => map_image,
    }
}

fn rectangle(start: *const u8, origin: Triple, extent: Triple, pitches: [usize; 2]) -> Region {
    Region::new(start, pitches, *extent).at(*origin, *extent)
}

fn in_bytes(mem: &Mem, &[x, y, z]: Triple) -> Outcome<[usize; 3]> {
    let (image, _) = mem.image.ok_or(CL_INVALID_MEM_OBJECT)?;
    Ok([x * texel_size(&image)?, y, z])
}

pub fn texels(mem: &Mem, origin: Triple, extent: Triple) -> Outcome<Region> {
    let (image, _) = mem.image.ok_or(CL_INVALID_MEM_OBJECT)?;
    if (0..3).any(|axis| origin[axis] + extent[axis] > image.size[axis]) {
        return Err(CL_INVALID_VALUE);
    }
    let whole = Region::new(ptr::null(), [0; 2], in_bytes(mem, &image.size)?);
    (whole.at(in_bytes(mem, origin)?, in_bytes(mem, extent)?)).within(mem)
}

/// Where a buffer holds such texels with no gaps.
fn packed(buffer: Given, offset: usize, texels: Region) -> Outcome<Region> {
    Region::new(ptr::without_provenance(offset), [0; 2], texels.extent).within(buffer.get()?)
}

fn transfer(device: Region, host: Region, reads: bool) -> Outcome {
    match reads {
        true => device.copy_to(host),
        false => host.copy_to(device),
    }
}

extern "C" fn move_rectangle<const READS: bool>(
    queue: Given,
    buffer: Given,
    _: u32,
    origin: Triple,
    host_origin: Triple,
    extent: Triple,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: *const u8,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        let device = rectangle(ptr::null(), origin, extent, [row, slice]).within(buffer.get()?)?;
        let host = rectangle(host, host_origin, extent, [host_row, host_slice]);
        transfer(device, host, READS)
    })
}

extern "C" fn copy_rectangle(
    queue: Given,
    from: Given,
    to: Given,
    from_origin: Triple,
    to_origin: Triple,
    extent: Triple,
    from_row: usize,
    from_slice: usize,
    to_row: usize,
    to_slice: usize,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    let side = |buffer: Given, origin, pitches| {
        rectangle(ptr::null(), origin, extent, pitches).within(buffer.get()?)
    };
    command(queue, event, || {
        let to = side(to, to_origin, [to_row, to_slice])?;
        side(from, from_origin, [from_row, from_slice])?.copy_to(to)
    })
}

extern "C" fn move_image<const READS: bool>(
    queue: Given,
    image: Given,
    _: u32,
    origin: Triple,
    extent: Triple,
    row: usize,
    slice: usize,
    host: *const u8,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        let mem = image.get()?;
        let device = texels(mem, origin, extent)?;
        transfer(device, device.on_host(mem, host, [row, slice]), READS)
    })
}

extern "C" fn copy_image(
    queue: Given,
    from: Given,
    to: Given,
    from_origin: Triple,
    to_origin: Triple,
    extent: Triple,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        texels(from.get()?, from_origin, extent)?.copy_to(texels(to.get()?, to_origin, extent)?)
    })
}

extern "C" fn image_to_buffer(
    queue: Given,
    image: Given,
    buffer: Given,
    origin: Triple,
    extent: Triple,
    offset: usize,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        let from = texels(image.get()?, origin, extent)?;
        from.copy_to(packed(buffer, offset, from)?)
    })
}

extern "C" fn buffer_to_image(
    queue: Given,
    buffer: Given,
    image: Given,
    offset: usize,
    origin: Triple,
    extent: Triple,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        let to = texels(image.get()?, origin, extent)?;
        packed(buffer, offset, to)?.copy_to(to)
    })
}

extern "C" fn fill_image(
    queue: Given,
    image: Given,
    colour: &[u32; 4],
    origin: Triple,
    extent: Triple,
    _: u32,
    _: Handle,
    event: Out<Handle>,
) -> cl_int {
    command(queue, event, || {
        let mem = image.get::<Mem>()?;
        let (image, _) = mem.image.ok_or(CL_INVALID_MEM_OBJECT)?;
        let mut texel = vec![0; texel_size(&image)?];
        image.encode(&colour.map(u64::from), &mut texel);
        let (mut rows, row) = (texels(mem, origin, extent)?.rows(), texel.repeat(extent[0]));
        rows.try_for_each(|to| copy(to, row.as_ptr(), row.len()))
    })
}

extern "C" fn map_image(
    queue: Given,
    image: Given,
    _: u32,
    flags: u64,
    origin: Triple,
    extent: Triple,
    row: Out<usize>,
    slice: Out<usize>,
    _: u32,
    _: Handle,
    event: Out<Handle>,
    code: Out<cl_int>,
) -> Handle {
    made(code, || {
        let mem = image.get::<Mem>()?;
        let device = texels(mem, origin, extent)?;
        let mapped = mem.map(device, in_bytes(mem, origin)?, flags)?;
        row.put(mapped.pitches[0]);
        slice.put(match mem.image {
            Some((_, CL_MEM_OBJECT_IMAGE1D_ARRAY)) => mapped.pitches[0],
            Some((_, CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D)) => mapped.pitches[1],
            _ => 0,
        });
        command(queue, event, || Ok(()));
        Ok(mapped.start().cast())
    })
}
