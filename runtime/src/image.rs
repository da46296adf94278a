//! The driver's images, each with what native code must know to reach its texels.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use kiln_abi::host::ImageDescriptor;
use kiln_abi::image::{ChannelOrder, ChannelType, Format, ImageKind};
use kiln_abi::signature::KernelArg;
use opencl3::memory::{self as cl, ClMem, Image as ClImage};
use opencl3::types::{cl_image_desc, cl_image_format, cl_mem, cl_mem_object_type};

use crate::error::During;
use crate::{Buffer, Context, Error, Extent, HostMemory, Result};

const OBJECT_TYPES: [(ImageKind, cl_mem_object_type); 6] = [
    (ImageKind::Line, cl::CL_MEM_OBJECT_IMAGE1D),
    (ImageKind::LineArray, cl::CL_MEM_OBJECT_IMAGE1D_ARRAY),
    (ImageKind::LineBuffer, cl::CL_MEM_OBJECT_IMAGE1D_BUFFER),
    (ImageKind::Plane, cl::CL_MEM_OBJECT_IMAGE2D),
    (ImageKind::PlaneArray, cl::CL_MEM_OBJECT_IMAGE2D_ARRAY),
    (ImageKind::Volume, cl::CL_MEM_OBJECT_IMAGE3D),
];

/// Cheap to clone: clones share the memory.
#[derive(Clone, Debug)]
pub struct Image(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    raw: ClImage,
    layout: ImageLayout,
    context: Context,
}

// SAFETY: OpenCL lets any thread use a memory object at any time.
unsafe impl Sync for Shared {}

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
    /// `memory` is the extent of the image itself or, if it was made over a buffer, of that.
    pub fn of(raw: &ClImage, memory: Extent) -> Result<ImageLayout> {
        const ACTION: &str = "describe an image";
        let object_type = raw.mem_type().during(ACTION)?;
        let found = OBJECT_TYPES.into_iter().find(|row| row.1 == object_type);
        let (kind, _) = found.ok_or_else(|| Error::Argument("this is no image".into()))?;
        let [width, height, slices] = sizes(raw, kind).during(ACTION)?;
        let mut native = None;
        if let Some((address, format)) = memory.address.zip(known_format(raw).during(ACTION)?) {
            let descriptor = ImageDescriptor {
                address: address as u64,
                row_pitch: raw.row_pitch().during(ACTION)? as u64,
                slice_pitch: raw.slice_pitch().during(ACTION)? as u64,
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
            texel_bytes: raw.element_size().during(ACTION)?,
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
        let mut own = is_own.then(|| HostMemory::new(texels.len())).flatten();
        let (placement, source) = match (&buffer, &mut own) {
            (Some(_), _) => (0, ptr::null_mut()),
            (None, Some(own)) => {
                own.fill(texels);
                (cl::CL_MEM_USE_HOST_PTR, own.start())
            }
            (None, None) => (cl::CL_MEM_COPY_HOST_PTR, texels.as_ptr().cast_mut().cast()),
        };
        let flags = cl::CL_MEM_READ_WRITE | placement;
        let codes = cl_image_format {
            image_channel_order: format.order as u32,
            image_channel_data_type: format.channel_type as u32,
        };
        let memory = buffer
            .as_ref()
            .map_or(ptr::null_mut(), |buffer| buffer.raw().get());
        let description = description(kind, size, memory);
        // SAFETY: the size is checked. The driver only copies `texels`, and `own` outlives the image.
        let raw = unsafe { ClImage::create(context.raw(), flags, &codes, &description, source) };
        let mut raw = raw.during("create an image")?;
        if let Some(own) = own {
            raw = own.give_to(raw)?;
        }
        let memory = match &buffer {
            Some(buffer) => buffer.extent(),
            None => Extent::of_new(context, &raw)?,
        };
        let layout = ImageLayout::of(&raw, memory)?;
        Ok(Image::at(context, raw, layout))
    }

    /// Takes over a reference to an image of `context`.
    pub fn at(context: &Context, raw: ClImage, layout: ImageLayout) -> Image {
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

    pub fn raw(&self) -> &ClImage {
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
        let formats = self.raw().format().unwrap_or_default().into_iter();
        let codes = formats.map(|codes| [codes.image_channel_order, codes.image_channel_data_type]);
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
    let found = OBJECT_TYPES
        .iter()
        .find(|row| row.0 == kind.without_depth());
    cl_image_desc {
        image_type: found.expect("each kind without depth has a row").1,
        image_width: along(0),
        image_height: along(1),
        image_depth: along(2),
        image_array_size: layers.first().copied().unwrap_or(0),
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer,
    }
}

/// As [`ImageDescriptor::size`]. Drivers differ in what they say of an axis that the kind lacks.
fn sizes(raw: &ClImage, kind: ImageKind) -> opencl3::Result<[usize; 3]> {
    let height = match kind.dimensions() {
        1 => 1,
        _ => raw.height()?,
    };
    let slices = match kind {
        ImageKind::Volume => raw.depth()?,
        _ if kind.is_array() => raw.array_size()?,
        _ => 1,
    };
    Ok([raw.width()?, height, slices])
}

fn known_format(raw: &ClImage) -> opencl3::Result<Option<Format>> {
    Ok(raw.format()?.first().and_then(|codes| {
        Some(Format {
            order: ChannelOrder::from_code(codes.image_channel_order)?,
            channel_type: ChannelType::from_code(codes.image_channel_data_type)?,
        })
    }))
}
