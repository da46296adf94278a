//! Images. Their texels lie in rows, as a buffer's bytes do, so a map copies nothing.

use std::ptr;

use kiln_abi::image::{ChannelOrder, Format, ImageKind};
use kiln_icd::boundary::{Status, require};
use kiln_icd::handle::Handle;
use kiln_icd::info::Info;
use kiln_icd::sys::*;

use super::{Memory, Request, Storage, formats, texel};
use crate::device::{Device, IMAGE_LAYERS, IMAGE_SIDE, VOLUME_SIDE};
use crate::transfer::{Pattern, Place, Size};

#[derive(Clone, Copy)]
pub struct Image {
    kind: ImageKind,
    pub format: Format,
    /// The width, the height, and the depth or the number of layers. Each is at least one.
    size: [usize; 3],
    /// Where all its texels lie.
    place: Place,
}

/// What a program says of a new image, besides its [`Request`].
pub struct ImageRequest<'a> {
    pub format: Option<&'a cl_image_format>,
    pub shape: &'a cl_image_desc,
    /// The object that `shape` names.
    pub parent: Option<Handle<Memory>>,
}

impl Image {
    pub fn object_type(&self) -> cl_mem_object_type {
        self.kind.object_type()
    }

    fn has_slices(&self) -> bool {
        self.kind.is_array() || self.kind == ImageKind::Volume
    }

    fn bytes(&self) -> Size {
        let [width, height, slices] = self.size;
        [width * self.format.texel_bytes(), height, slices]
    }

    /// The row pitch, and the slice pitch that queries give.
    pub fn pitches(&self) -> [usize; 2] {
        let slice_pitch = if self.has_slices() {
            self.place.slice_pitch
        } else {
            0
        };
        [self.place.row_pitch, slice_pitch]
    }

    /// The box of bytes that a command's origin and region name.
    pub fn part(&self, mut origin: [usize; 3], mut region: [usize; 3]) -> Status<(Place, Size)> {
        // Commands give the layer of a line as its second coordinate.
        if self.kind == ImageKind::LineArray {
            origin.swap(1, 2);
            region.swap(1, 2);
        }
        let fits = |axis: usize| {
            let room = self.size[axis].saturating_sub(origin[axis]);
            (1..=room).contains(&region[axis])
        };
        require((0..3).all(fits), CL_INVALID_VALUE)?;
        origin[0] *= self.format.texel_bytes();
        region[0] *= self.format.texel_bytes();
        let address = self.place.address_of(origin);
        Ok((
            Place {
                address,
                ..self.place
            },
            region,
        ))
    }

    /// As [`Image::part`], for a copy. Its region is the same in both images, whatever their kinds.
    pub fn part_to_copy(&self, origin: [usize; 3], region: [usize; 3]) -> Status<(Place, Size)> {
        let (mut place, mut size) = self.part(origin, region)?;
        if self.kind == ImageKind::LineArray {
            size.swap(1, 2);
            place.row_pitch = place.slice_pitch;
            place.slice_pitch *= size[1];
        }
        Ok((place, size))
    }

    /// Where a box of this size lies in the program's memory.
    pub fn in_host(&self, address: usize, size: Size, [row, slice]: [usize; 2]) -> Status<Place> {
        let slice = if self.has_slices() { slice } else { 0 };
        Place::pitched(address, size, [row, slice])?.part_of_host([0; 3], size)
    }

    /// `colour` is as [`texel::encode`] takes it.
    pub fn pattern(&self, colour: impl Fn(usize) -> u32) -> Status<Pattern> {
        Pattern::new(&texel::encode(self.format, colour))
    }
}

impl ImageRequest<'_> {
    /// Its place has the pitches that the program gave, and no address yet.
    fn check(&self, device: &Device, has_host: bool) -> Status<Image> {
        let (codes, shape) = (formats::check(self.format)?, self.shape);
        let kind =
            ImageKind::from_object_type(shape.image_type).ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        let has_pitch = shape.image_row_pitch != 0 || shape.image_slice_pitch != 0;
        let is_parent_right = match &self.parent {
            None => kind != ImageKind::LineBuffer,
            Some(parent) if parent.is_image() => kind == ImageKind::Plane,
            Some(_) => matches!(kind, ImageKind::LineBuffer | ImageKind::Plane),
        };
        let is_valid = is_parent_right
            && (shape.num_mip_levels, shape.num_samples) == (0, 0)
            && (!has_pitch || has_host || self.parent.is_some());
        require(is_valid, CL_INVALID_IMAGE_DESCRIPTOR)?;
        let (format, size) = (
            formats::find(codes, kind)?,
            size_of_image(kind, shape, device)?,
        );
        let place = Place::packed(0, [1; 3]);
        let mut image = Image {
            kind,
            format,
            size,
            place,
        };
        let slice_pitch = if image.has_slices() {
            shape.image_slice_pitch
        } else {
            0
        };
        let place = Place::pitched(0, image.bytes(), [shape.image_row_pitch, slice_pitch]);
        let is_whole = |place: &Place| {
            place.row_pitch.is_multiple_of(format.texel_bytes())
                && place.slice_pitch.is_multiple_of(place.row_pitch)
                && place.slice_pitch.checked_mul(size[2]).is_some()
        };
        image.place = place
            .ok()
            .filter(is_whole)
            .ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        Ok(image)
    }
}

fn size_of_image(kind: ImageKind, shape: &cl_image_desc, device: &Device) -> Status<[usize; 3]> {
    let height = if kind.dimensions() > 1 {
        shape.image_height
    } else {
        1
    };
    let (slices, limits) = match kind {
        ImageKind::Volume => (shape.image_depth, [VOLUME_SIDE; 3]),
        ImageKind::LineBuffer => (1, [device.image_buffer_texels(), 1, 1]),
        _ if kind.is_array() => (
            shape.image_array_size,
            [IMAGE_SIDE, IMAGE_SIDE, IMAGE_LAYERS],
        ),
        _ => (1, [IMAGE_SIDE, IMAGE_SIDE, 1]),
    };
    let size = [shape.image_width, height, slices];
    let fits = (0..3).all(|axis| (1..=limits[axis]).contains(&size[axis]));
    require(fits, CL_INVALID_IMAGE_SIZE).map(|()| size)
}

impl Memory {
    /// # Safety
    /// The request's host memory holds an image of that shape.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn image(request: Request, wanted: ImageRequest) -> Status<Handle<Memory>> {
        if let Some(parent) = &wanted.parent {
            return Memory::image_over(parent, request, &wanted);
        }
        let (flags, device) = (request.checked_flags()?, request.context.first_device());
        let mut image = wanted.check(device, request.host != 0)?;
        let (bytes, address) = (image.bytes(), request.host);
        let given = Place {
            address,
            ..image.place
        };
        if !flags.has(CL_MEM_USE_HOST_PTR) {
            image.place = Place::packed(0, bytes);
        }
        let size = image.place.slice_pitch * image.size[2];
        require(
            size as u64 <= device.traits().allocation_bytes,
            CL_INVALID_IMAGE_SIZE,
        )?;
        let mut memory = request.finish(flags, size)?;
        image.place.address = memory.address;
        memory.image = Some(image);
        // SAFETY: the caller says so.
        unsafe { memory.initialise(given, image.place, bytes) }?;
        Ok(Handle::new(memory))
    }

    fn image_over(
        parent: &Handle<Memory>,
        request: Request,
        wanted: &ImageRequest,
    ) -> Status<Handle<Memory>> {
        request.check_properties()?;
        require(
            parent.context == request.context,
            CL_INVALID_IMAGE_DESCRIPTOR,
        )?;
        let flags = parent.flags.for_part(request.flags)?;
        require(request.host == 0, CL_INVALID_HOST_PTR)?;
        let mut image = wanted.check(request.context.first_device(), false)?;
        image.place.address = parent.address;
        if let Some(whole) = parent.image {
            let as_colour = |format: Format| match format.order {
                ChannelOrder::Depth => (ChannelOrder::R, format.channel_type),
                order => (order, format.channel_type),
            };
            let is_same = (whole.kind, whole.size) == (image.kind, image.size)
                && [0, whole.place.row_pitch].contains(&wanted.shape.image_row_pitch)
                && as_colour(whole.format) == as_colour(image.format);
            require(is_same, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
            image.place = whole.place;
        }
        let size = image.place.slice_pitch;
        require(size <= parent.size, CL_INVALID_IMAGE_SIZE)?;
        let mut memory = request.over(Storage::Part(parent.clone()), flags, parent.address, size);
        memory.image = Some(image);
        Ok(Handle::new(memory))
    }

    pub(crate) fn image_info(&self, name: u32) -> Status<Info> {
        let image = self.image.ok_or(CL_INVALID_MEM_OBJECT)?;
        let ([width, height, slices], kind) = (image.size, image.kind);
        let only_if = |has_axis: bool, size: usize| Info::of(if has_axis { size } else { 0 });
        let buffer = self.parent().filter(|parent| !parent.is_image());
        Ok(match name {
            CL_IMAGE_FORMAT => {
                Info::of([image.format.order as u32, image.format.channel_type as u32])
            }
            CL_IMAGE_ELEMENT_SIZE => Info::of(image.format.texel_bytes()),
            CL_IMAGE_ROW_PITCH => Info::of(image.pitches()[0]),
            CL_IMAGE_SLICE_PITCH => Info::of(image.pitches()[1]),
            CL_IMAGE_WIDTH => Info::of(width),
            CL_IMAGE_HEIGHT => only_if(kind.dimensions() > 1, height),
            CL_IMAGE_DEPTH => only_if(kind == ImageKind::Volume, slices),
            CL_IMAGE_ARRAY_SIZE => only_if(kind.is_array(), slices),
            CL_IMAGE_BUFFER => Info::of(buffer.map_or(ptr::null_mut(), Handle::raw)),
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::of(0u32),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
