//! Images and samplers: their types in a kernel, and the formats and modes that a launch gives them.

mod format;
mod sampler;

pub use format::{ChannelOrder, ChannelType, Format};
pub use sampler::{Addressing, SamplerMode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    Line,
    LineArray,
    LineBuffer,
    Plane,
    PlaneArray,
    /// A plane whose texels are one `float`, from `cl_khr_depth_images`.
    DepthPlane,
    DepthPlaneArray,
    Volume,
}

/// The discriminants are SPIR-V's `AccessQualifier`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessQualifier {
    ReadOnly = 0,
    WriteOnly = 1,
    ReadWrite = 2,
}

/// Images that differ only in access are of different types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub kind: ImageKind,
    pub access: AccessQualifier,
}

impl ImageKind {
    pub const ALL: [ImageKind; 8] = {
        use ImageKind::*;
        [
            Line,
            LineArray,
            LineBuffer,
            Plane,
            PlaneArray,
            DepthPlane,
            DepthPlaneArray,
            Volume,
        ]
    };

    /// The type's name in OpenCL C.
    pub const fn name(self) -> &'static str {
        match self {
            ImageKind::Line => "image1d_t",
            ImageKind::LineArray => "image1d_array_t",
            ImageKind::LineBuffer => "image1d_buffer_t",
            ImageKind::Plane => "image2d_t",
            ImageKind::PlaneArray => "image2d_array_t",
            ImageKind::DepthPlane => "image2d_depth_t",
            ImageKind::DepthPlaneArray => "image2d_array_depth_t",
            ImageKind::Volume => "image3d_t",
        }
    }

    pub fn from_name(name: &str) -> Option<ImageKind> {
        ImageKind::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// Its `cl_mem_object_type`.
    pub const fn object_type(self) -> u32 {
        match self {
            ImageKind::Plane | ImageKind::DepthPlane => 0x10F1,
            ImageKind::Volume => 0x10F2,
            ImageKind::PlaneArray | ImageKind::DepthPlaneArray => 0x10F3,
            ImageKind::Line => 0x10F4,
            ImageKind::LineArray => 0x10F5,
            ImageKind::LineBuffer => 0x10F6,
        }
    }

    /// It is never one with depth.
    pub fn from_object_type(code: u32) -> Option<ImageKind> {
        (ImageKind::ALL.into_iter()).find(|kind| kind.object_type() == code)
    }

    /// The layers of an array do not count.
    pub const fn dimensions(self) -> u8 {
        match self {
            ImageKind::Line | ImageKind::LineArray | ImageKind::LineBuffer => 1,
            ImageKind::Volume => 3,
            _ => 2,
        }
    }

    pub const fn is_array(self) -> bool {
        use ImageKind::*;
        matches!(self, LineArray | PlaneArray | DepthPlaneArray)
    }

    pub const fn is_depth(self) -> bool {
        matches!(self, ImageKind::DepthPlane | ImageKind::DepthPlaneArray)
    }

    /// How many numbers place a texel: one for each dimension, and then the layer.
    pub const fn axes(self) -> u8 {
        self.dimensions() + self.is_array() as u8
    }

    /// To the host, a depth image is a plane with a certain channel order.
    pub const fn without_depth(self) -> ImageKind {
        match self {
            ImageKind::DepthPlane => ImageKind::Plane,
            ImageKind::DepthPlaneArray => ImageKind::PlaneArray,
            other => other,
        }
    }
}

impl AccessQualifier {
    pub const ALL: [AccessQualifier; 3] = [
        AccessQualifier::ReadOnly,
        AccessQualifier::WriteOnly,
        AccessQualifier::ReadWrite,
    ];

    pub const fn keyword(self) -> &'static str {
        match self {
            AccessQualifier::ReadOnly => "read_only",
            AccessQualifier::WriteOnly => "write_only",
            AccessQualifier::ReadWrite => "read_write",
        }
    }
}

impl ImageType {
    pub const ALL: [ImageType; ImageKind::ALL.len() * AccessQualifier::ALL.len()] = {
        let (kind, access) = (ImageKind::Line, AccessQualifier::ReadOnly);
        let mut all = [ImageType { kind, access }; _];
        let mut at = 0;
        while at < ImageKind::ALL.len() * AccessQualifier::ALL.len() {
            all[at].kind = ImageKind::ALL[at / AccessQualifier::ALL.len()];
            all[at].access = AccessQualifier::ALL[at % AccessQualifier::ALL.len()];
            at += 1;
        }
        all
    };

    /// One word for the kind and the access, as clang has it in symbols: `image2d_ro`.
    pub fn stem(self) -> String {
        let kind = self.kind.name().trim_end_matches("_t");
        format!("{kind}_{}", ["ro", "wo", "rw"][self.access as usize])
    }

    pub fn from_stem(stem: &str) -> Option<ImageType> {
        let (kind, access) = stem.rsplit_once('_')?;
        let mut kinds = ImageKind::ALL.into_iter();
        Some(ImageType {
            kind: kinds.find(|found| found.name().strip_suffix("_t") == Some(kind))?,
            access: AccessQualifier::ALL
                [["ro", "wo", "rw"].iter().position(|&end| end == access)?],
        })
    }

    /// The operands of `OpTypeImage` after the sampled type, which LLVM's `spirv.Image` has too.
    pub fn spirv_operands(self) -> [u32; 7] {
        const DIM_BUFFER: u32 = 5;
        let dim = match self.kind {
            ImageKind::LineBuffer => DIM_BUFFER,
            kind => u32::from(kind.dimensions()) - 1,
        };
        let (depth, arrayed) = (self.kind.is_depth().into(), self.kind.is_array().into());
        [dim, depth, arrayed, 0, 0, 0, self.access as u32]
    }

    pub fn from_spirv_operands(operands: &[u32]) -> Option<ImageType> {
        (ImageType::ALL.into_iter()).find(|image| image.spirv_operands() == operands)
    }
}
