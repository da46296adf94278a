//! How an image keeps its texels: the formats that drivers for processors offer.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Declares an enum whose discriminants are OpenCL's constants, named as those are without `CL_`.
macro_rules! constants {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal = $code:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($variant = $code,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $($name::$variant => $text,)*
                }
            }

            pub fn from_code(code: u32) -> Option<$name> {
                $name::ALL.iter().copied().find(|&known| known as u32 == code)
            }

            /// Takes small letters too.
            pub fn from_name(name: &str) -> Option<$name> {
                $name::ALL.iter().copied().find(|known| known.name().eq_ignore_ascii_case(name))
            }
        }
    };
}

constants! {
    /// Which channels a texel has, in the order of memory.
    ChannelOrder {
        R "R" = 0x10B0,
        A "A" = 0x10B1,
        Rg "RG" = 0x10B2,
        Ra "RA" = 0x10B3,
        Rgba "RGBA" = 0x10B5,
        Bgra "BGRA" = 0x10B6,
        Argb "ARGB" = 0x10B7,
        Intensity "INTENSITY" = 0x10B8,
        Luminance "LUMINANCE" = 0x10B9,
        Depth "DEPTH" = 0x10BD,
    }
}

constants! {
    /// How each channel is encoded.
    ChannelType {
        SnormInt8 "SNORM_INT8" = 0x10D0,
        SnormInt16 "SNORM_INT16" = 0x10D1,
        UnormInt8 "UNORM_INT8" = 0x10D2,
        UnormInt16 "UNORM_INT16" = 0x10D3,
        SignedInt8 "SIGNED_INT8" = 0x10D7,
        SignedInt16 "SIGNED_INT16" = 0x10D8,
        SignedInt32 "SIGNED_INT32" = 0x10D9,
        UnsignedInt8 "UNSIGNED_INT8" = 0x10DA,
        UnsignedInt16 "UNSIGNED_INT16" = 0x10DB,
        UnsignedInt32 "UNSIGNED_INT32" = 0x10DC,
        HalfFloat "HALF_FLOAT" = 0x10DD,
        Float "FLOAT" = 0x10DE,
    }
}

impl ChannelOrder {
    pub const fn channels(self) -> usize {
        match self {
            ChannelOrder::Rgba | ChannelOrder::Bgra | ChannelOrder::Argb => 4,
            ChannelOrder::Rg | ChannelOrder::Ra => 2,
            _ => 1,
        }
    }
}

impl ChannelType {
    pub const fn bytes(self) -> usize {
        use ChannelType::*;
        match self {
            SnormInt8 | UnormInt8 | SignedInt8 | UnsignedInt8 => 1,
            SignedInt32 | UnsignedInt32 | Float => 4,
            _ => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Format {
    pub order: ChannelOrder,
    pub channel_type: ChannelType,
}

impl Format {
    pub const fn texel_bytes(self) -> usize {
        self.order.channels() * self.channel_type.bytes()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.order.name(), self.channel_type.name())
    }
}
