//! The driver's images, each with what native code must know to reach its texels.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use kiln_abi::host::ImageDescriptor;
use kiln_abi::image::{ChannelOrder, ChannelType, Format, ImageKind};
use kiln_abi::signature::KernelArg;
use kiln_icd::boundary::{Status, image_shape};
use kiln_icd::sys::*;
use kiln_os::HostMemory;

use crate::buffer::give_to;
use crate::cl::{ClMemory, cl};
use crate::error::During;
use crate::{Buffer, Context, Error, Extent, Result};

/// Cheap to clone: clones share the memory.
#[derive(Clone, Debug)]
pub struct Image(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    raw: ClMemory,
    layout: ImageLayout,
    context: Context,
}

/// What an image is, and where its texels lie.
#[derive(Clone, Copy, Debug)]
pub struct ImageLayout {
    kind: ImageKind,
    /// Along each axis, and then ones.
    region: [usize; 3],
    texel_bytes: usize,
    /// Known on devices with the native route, for the formats that it reads.
    native: Option<(Format, ImageDescriptor)>,
}

impl ImageLayout {
    pub(crate) fn native(&self) -> Option<(Format, ImageDescriptor)> {
        self.native
    }

    /// `memory` is the extent of the image itself or, if it was made over a buffer, of that.
    pub fn of(raw: &ClMemory, memory: Extent) -> Result<ImageLayout> {
        const ACTION: &str = "describe an image";
        let kind = ImageKind::from_object_type(raw.ask(CL_MEM_TYPE).during(ACTION)?);
        let kind = kind.ok_or_else(|| Error::Argument("this is no image".into()))?;
        let [width, height, slices] = sizes(raw, kind).during(ACTION)?;
        let mut native = None;
        if let Some((address, format)) = memory.address.zip(known_format(raw).during(ACTION)?) {
            let descriptor = ImageDescriptor {
                address: address as u64,
                row_pitch: raw.ask_image(CL_IMAGE_ROW_PITCH).during(ACTION)?,
                slice_pitch: raw.ask_image(CL_IMAGE_SLICE_PITCH).during(ACTION)?,
                size: [width, height, slices].map(|size| size as u32),
                order: format.order as u32,
                channel_type: format.channel_type as u32,
            };
            native = Some((format, descriptor));
        }
        Ok(ImageLayout {
            kind,
            region: match kind {
                ImageKind::LineArray => [width, slices, 1],
                _ => [width, height, slices],
            },
            texel_bytes: raw.ask_image(CL_IMAGE_ELEMENT_SIZE).during(ACTION)?,
            native,
        })
    }

    /// Whether the image is of the parameter's kind. A driver's signature may hide that in a typedef.
    pub fn fits(&self, parameter: &KernelArg) -> bool {
        match ImageKind::from_name(&parameter.base_type_name) {
            Some(kind) => kind.without_depth() == self.kind,
            None => parameter.access_qualifier != "none",
        }
    }
}

impl Image {
    /// An image that starts as a copy of `texels`, which lie with no gaps, x changing fastest.
    /// `size` has a number for each of the kind's [axes](ImageKind::axes), x first.
    pub fn from_bytes(
        context: &Context,
        kind: ImageKind,
        format: Format,
        size: &[usize],
        texels: &[u8],
    ) -> Result<Image> {
        check_size(kind, format, size, texels.len())?;
        let buffer = (kind == ImageKind::LineBuffer).then(|| Buffer::from_slice(context, texels));
        let buffer = buffer.transpose()?;
        let is_own = buffer.is_none() && context.has_native_route();
        let own = is_own.then(|| HostMemory::copy_of(texels)).flatten();
        let (placement, source) = match (&buffer, &own) {
            (Some(_), _) => (0, ptr::null_mut()),
            (None, Some(own)) => (CL_MEM_USE_HOST_PTR, own.start()),
            (None, None) => (CL_MEM_COPY_HOST_PTR, texels.as_ptr().cast_mut().cast()),
        };
        let flags = CL_MEM_READ_WRITE | placement;
        let codes = cl_image_format {
            image_channel_order: format.order as u32,
            image_channel_data_type: format.channel_type as u32,
        };
        let memory = buffer
            .as_ref()
            .map_or(ptr::null_mut(), |buffer| buffer.raw().get());
        let description = description(kind, size, memory);
        // SAFETY: the size is checked. The driver only copies `texels`, and `own` outlives the image.
        let raw = unsafe {
            ClMemory::create(|code| {
                cl!(clCreateImage(
                    context.raw().get(),
                    flags,
                    &codes,
                    &description,
                    source,
                    code
                ))
            })
        };
        let mut raw = raw.during("create an image")?;
        if let Some(own) = own {
            raw = give_to(raw, own)?;
        }
        let memory = match &buffer {
            Some(buffer) => buffer.extent(),
            None => Extent::of_new(context, &raw)?,
        };
        let layout = ImageLayout::of(&raw, memory)?;
        Ok(Image::at(context, raw, layout))
    }

    /// Takes over a reference to an image of `context`.
    pub fn at(context: &Context, raw: ClMemory, layout: ImageLayout) -> Image {
        let context = context.clone();
        Image(Arc::new(Shared {
            raw,
            layout,
            context,
        }))
    }

    /// A depth image is of the kind without depth.
    pub fn kind(&self) -> ImageKind {
        self.0.layout.kind
    }

    pub fn context(&self) -> &Context {
        &self.0.context
    }

    pub fn raw(&self) -> &ClMemory {
        &self.0.raw
    }

    /// The bytes that the texels take with no gaps.
    pub fn packed_size(&self) -> usize {
        self.0.layout.region.iter().product::<usize>() * self.0.layout.texel_bytes
    }

    pub(crate) fn region(&self) -> [usize; 3] {
        self.0.layout.region
    }

    pub(crate) fn layout(&self) -> &ImageLayout {
        &self.0.layout
    }

    pub(crate) fn native(&self) -> Option<(Format, ImageDescriptor)> {
        self.0.layout.native
    }

    /// Its size and format.
    pub fn describe(&self) -> String {
        let codes = self
            .raw()
            .ask_image::<[u32; 2]>(CL_IMAGE_FORMAT)
            .into_iter();
        format!(
            "{:?} {:x?}",
            self.0.layout.region,
            Vec::from_iter(codes.flatten())
        )
    }
}

fn check_size(kind: ImageKind, format: Format, size: &[usize], bytes: usize) -> Result<()> {
    let (name, axes) = (kind.name(), usize::from(kind.axes()));
    let mut sizes = size.iter();
    let needed = sizes.try_fold(format.texel_bytes(), |all, &size| all.checked_mul(size));
    Err(Error::Argument(
        if size.len() != axes || size.contains(&0) {
            format!("an `{name}` needs {axes} sizes above zero, unlike {size:?}")
        } else if needed != Some(bytes) {
            format!("{bytes} bytes do not make {size:?} texels of {format}")
        } else {
            return Ok(());
        },
    ))
}

fn description(kind: ImageKind, size: &[usize], buffer: cl_mem) -> cl_image_desc {
    let (dimensions, layers) = size.split_at(kind.dimensions().into());
    let along = |axis| dimensions.get(axis).copied().unwrap_or(0);
    cl_image_desc {
        image_array_size: layers.first().copied().unwrap_or(0),
        buffer,
        ..image_shape(kind.object_type(), [0, 1, 2].map(along), [0, 0])
    }
}

/// As [`ImageDescriptor::size`]. Drivers differ in what they say of an axis that the kind lacks.
fn sizes(raw: &ClMemory, kind: ImageKind) -> Status<[usize; 3]> {
    let height = match kind.dimensions() {
        1 => 1,
        _ => raw.ask_image(CL_IMAGE_HEIGHT)?,
    };
    let slices = match kind {
        ImageKind::Volume => raw.ask_image(CL_IMAGE_DEPTH)?,
        _ if kind.is_array() => raw.ask_image(CL_IMAGE_ARRAY_SIZE)?,
        _ => 1,
    };
    Ok([raw.ask_image(CL_IMAGE_WIDTH)?, height, slices])
}

fn known_format(raw: &ClMemory) -> Status<Option<Format>> {
    let [order, channel_type] = raw.ask_image(CL_IMAGE_FORMAT)?;
    let known = ChannelOrder::from_code(order).zip(ChannelType::from_code(channel_type));
    Ok(known.map(|(order, channel_type)| Format {
        order,
        channel_type,
    }))
}
