//! Images and samplers.

use super::memory::Mem;
use super::regions::texels;
use super::*;
use crate::machine::Image;
use crate::sampler::{Sampler, Wrap};

pub struct SamplerObject {
    pub sampler: Sampler,
    /// As they were given: whether coordinates are normalised, the addressing and the filter.
    modes: [u32; 3],
    context: Held,
}

pub fn install(table: &mut [usize; ENTRIES]) {
    entries! { table:
        clGetSupportedImageFormats => formats,
        clCreateImage => image,
        clCreateImage2D => plane,
        clGetImageInfo => info,
        clCreateSampler => sampler,
        clCreateSamplerWithProperties => sampler_with_properties,
        clGetSamplerInfo => sampler_info,
    }
}

extern "C" fn formats(
    _: Given,
    _: u64,
    _: u32,
    room: u32,
    list: Out<[u32; 2]>,
    count: Out<u32>,
) -> cl_int {
    let all = (CL_R..=CL_LUMINANCE)
        .flat_map(|order| (CL_SNORM_INT8..=CL_FLOAT).map(move |ty| [order, ty]));
    let known: Vec<_> = all
        .filter(|&[order, ty]| Image::texel_size(order, ty).is_some())
        .collect();
    count.put(known.len() as u32);
    for (position, &format) in known.iter().enumerate().take(room as usize) {
        Out(list.0.wrapping_add(position)).put(format);
    }
    CL_SUCCESS
}

pub fn texel_size(image: &Image) -> Outcome<usize> {
    Image::texel_size(image.order, image.channel_type).ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)
}

fn new_image(
    context: Given,
    flags: u64,
    [order, channel_type]: [u32; 2],
    kind: u32,
    size: [usize; 3],
    pitches: [usize; 2],
    host: *const u8,
) -> Outcome<Handle> {
    let (dimensions, is_array) = match kind {
        CL_MEM_OBJECT_IMAGE1D => (1, false),
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (1, true),
        CL_MEM_OBJECT_IMAGE2D => (2, false),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (2, true),
        CL_MEM_OBJECT_IMAGE3D => (3, false),
        _ => return Err(CL_INVALID_IMAGE_DESCRIPTOR),
    };
    let image = Image {
        address: 0,
        size,
        dimensions,
        is_array,
        order,
        channel_type,
    };
    let mut mem = Mem::new(
        context,
        flags,
        size.iter().product::<usize>() * texel_size(&image)?,
    );
    mem.image = Some((
        Image {
            address: mem.address,
            ..image
        },
        kind,
    ));
    let whole = texels(&mem, &[0; 3], &size)?;
    mem.start_from(whole.on_host(&mem, host, pitches), whole)?;
    Ok(create(mem))
}

extern "C" fn image(
    context: Given,
    flags: u64,
    format: &[u32; 2],
    shape: &cl_image_desc,
    host: *const u8,
    code: Out<cl_int>,
) -> Handle {
    let (width, height, layers) = (
        shape.image_width,
        shape.image_height,
        shape.image_array_size,
    );
    let size = match shape.image_type {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, layers, 1],
        CL_MEM_OBJECT_IMAGE2D => [width, height, 1],
        CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, height, layers],
        CL_MEM_OBJECT_IMAGE3D => [width, height, shape.image_depth],
        _ => [width, 1, 1],
    };
    let pitches = [shape.image_row_pitch, shape.image_slice_pitch];
    made(code, || {
        new_image(
            context,
            flags,
            *format,
            shape.image_type,
            size,
            pitches,
            host,
        )
    })
}

extern "C" fn plane(
    context: Given,
    flags: u64,
    format: &[u32; 2],
    width: usize,
    height: usize,
    pitch: usize,
    host: *const u8,
    code: Out<cl_int>,
) -> Handle {
    made(code, || {
        new_image(
            context,
            flags,
            *format,
            CL_MEM_OBJECT_IMAGE2D,
            [width, height, 1],
            [pitch, 0],
            host,
        )
    })
}

extern "C" fn info(object: Given, name: u32, room: usize, to: Out<u8>, size: Out<usize>) -> cl_int {
    answer(room, to, size, || {
        let (image, _) = object.get::<Mem>()?.image.ok_or(CL_INVALID_MEM_OBJECT)?;
        let (extent, texel) = (
            |axis| {
                if axis < image.dimensions {
                    image.size[axis]
                } else {
                    0
                }
            },
            texel_size(&image)?,
        );
        Ok(values(&[match name {
            CL_IMAGE_FORMAT => return Ok(values(&[image.order, image.channel_type])),
            CL_IMAGE_ELEMENT_SIZE => texel,
            CL_IMAGE_ROW_PITCH => texel * image.size[0],
            CL_IMAGE_SLICE_PITCH if image.is_array || image.dimensions == 3 => {
                texel * image.size[0] * extent(1).max(1)
            }
            CL_IMAGE_WIDTH => extent(0),
            CL_IMAGE_HEIGHT => extent(1),
            CL_IMAGE_DEPTH => extent(2),
            CL_IMAGE_ARRAY_SIZE if image.is_array => image.size[image.dimensions],
            CL_IMAGE_SLICE_PITCH | CL_IMAGE_ARRAY_SIZE | CL_IMAGE_BUFFER => 0,
            _ => return Err(CL_INVALID_VALUE),
        }]))
    })
}

extern "C" fn sampler(
    context: Given,
    normalized: u32,
    addressing: u32,
    filter: u32,
    code: Out<cl_int>,
) -> Handle {
    let wrap = match addressing {
        CL_ADDRESS_CLAMP => Wrap::Border,
        CL_ADDRESS_REPEAT => Wrap::Repeat,
        CL_ADDRESS_MIRRORED_REPEAT => Wrap::Mirror,
        _ => Wrap::Edge,
    };
    let sampler = Sampler {
        wrap,
        linear: filter == CL_FILTER_LINEAR,
        normalized: normalized != 0,
    };
    let (modes, context) = ([normalized, addressing, filter], context.hold());
    made(code, || {
        Ok(create(SamplerObject {
            sampler,
            modes,
            context,
        }))
    })
}

extern "C" fn sampler_with_properties(
    context: Given,
    mut list: *const u64,
    code: Out<cl_int>,
) -> Handle {
    let mut modes = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
    // SAFETY: the list is null, or holds pairs and then a zero.
    unsafe {
        while let Some(&name @ 1..) = list.as_ref() {
            modes[(name as u32 - CL_SAMPLER_NORMALIZED_COORDS) as usize] = *list.add(1) as u32;
            list = list.add(2);
        }
    }
    sampler(context, modes[0], modes[1], modes[2], code)
}

extern "C" fn sampler_info(
    object: Given,
    name: u32,
    room: usize,
    to: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, to, size, || {
        let SamplerObject { modes, context, .. } = object.get()?;
        match name {
            CL_SAMPLER_CONTEXT => Ok(values(&[context.handle()])),
            CL_SAMPLER_NORMALIZED_COORDS..=CL_SAMPLER_FILTER_MODE => Ok(values(&[
                modes[(name - CL_SAMPLER_NORMALIZED_COORDS) as usize]
            ])),
            _ => Err(CL_INVALID_VALUE),
        }
    })
}
