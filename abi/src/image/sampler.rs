//! How a sampler turns coordinates into texels.

use serde::{Deserialize, Serialize};

/// What lies beyond an image's edge. The discriminants are SPIR-V's `SamplerAddressingMode`, and
/// count from `CL_ADDRESS_NONE` in the host's constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Addressing {
    #[default]
    None = 0,
    ClampToEdge = 1,
    /// The border colour.
    Clamp = 2,
    Repeat = 3,
    MirroredRepeat = 4,
}

impl Addressing {
    pub const ALL: [Addressing; 5] = {
        use Addressing::*;
        [None, ClampToEdge, Clamp, Repeat, MirroredRepeat]
    };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SamplerMode {
    /// Coordinates run from zero to one across the image.
    pub normalized: bool,
    pub addressing: Addressing,
    /// Neighbouring texels are blended.
    pub linear: bool,
}

const FILTER_NEAREST: u32 = 0x10;
const FILTER_LINEAR: u32 = 0x20;

impl SamplerMode {
    /// The `CLK_*` flags of a sampler in OpenCL C.
    pub const fn flags(self) -> u32 {
        let filter = if self.linear {
            FILTER_LINEAR
        } else {
            FILTER_NEAREST
        };
        self.normalized as u32 | (self.addressing as u32) << 1 | filter
    }

    /// `None` if they name no addressing mode.
    pub fn from_flags(flags: u32) -> Option<SamplerMode> {
        Some(SamplerMode {
            normalized: flags & 1 != 0,
            addressing: *Addressing::ALL.get(flags as usize >> 1 & 7)?,
            linear: flags & FILTER_LINEAR != 0,
        })
    }
}
