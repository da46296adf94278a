//! The formats of images: those that OpenCL has, and those among them that host code reads.

use kiln_abi::image::{ChannelOrder, ChannelType, Format, ImageKind};
use kiln_icd::boundary::{Status, require};
use kiln_icd::sys::*;

pub fn supported(kind: ImageKind) -> impl Iterator<Item = Format> {
    let with_order = |&order| {
        (ChannelType::ALL.iter()).map(move |&channel_type| Format {
            order,
            channel_type,
        })
    };
    let all = ChannelOrder::ALL.iter().flat_map(with_order);
    all.filter(move |format| {
        is_defined(codes(*format))
            && (format.order != ChannelOrder::Depth || kind.dimensions() == 2)
    })
}

pub fn codes(format: Format) -> cl_image_format {
    cl_image_format {
        image_channel_order: format.order as u32,
        image_channel_data_type: format.channel_type as u32,
    }
}

pub fn check(given: Option<&cl_image_format>) -> Status<cl_image_format> {
    let given = *given.ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    require(is_defined(given), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR).map(|()| given)
}

pub fn find(wanted: cl_image_format, kind: ImageKind) -> Status<Format> {
    let found = supported(kind).find(|format| {
        format.order as u32 == wanted.image_channel_order
            && format.channel_type as u32 == wanted.image_channel_data_type
    });
    found.ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)
}

/// Whether OpenCL lets the order and the type stand together.
#[expect(non_upper_case_globals, reason = "these are OpenCL's names")]
fn is_defined(format: cl_image_format) -> bool {
    let (order, ty) = (format.image_channel_order, format.image_channel_data_type);
    let is_normalised = (CL_SNORM_INT8..=CL_UNORM_INT16).contains(&ty);
    let is_float = matches!(ty, CL_HALF_FLOAT | CL_FLOAT);
    let is_plain = is_normalised || (CL_SIGNED_INT8..=CL_FLOAT).contains(&ty);
    match order {
        CL_R | CL_A | CL_RG | CL_RA | CL_Rx | CL_RGx => is_plain,
        CL_RGBA => is_plain || ty == CL_UNORM_INT_101010_2,
        CL_RGB | CL_RGBx => (CL_UNORM_SHORT_565..=CL_UNORM_INT_101010).contains(&ty),
        CL_BGRA | CL_ARGB | CL_ABGR => matches!(
            ty,
            CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8
        ),
        CL_INTENSITY | CL_LUMINANCE => is_normalised || is_float,
        CL_DEPTH => matches!(ty, CL_UNORM_INT16 | CL_FLOAT),
        CL_sRGB | CL_sRGBx | CL_sRGBA | CL_sBGRA => ty == CL_UNORM_INT8,
        _ => false,
    }
}
