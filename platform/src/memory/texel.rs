//! A colour as the bytes of one texel, converted as `write_image` converts it.

use half::f16;
use kiln_abi::image::{ChannelOrder, ChannelType, Format};

/// `colour` gives the bits of the component with an index: a `float`, an `int` or a `uint`, as the
/// format has it. A depth has only one component.
pub fn encode(format: Format, colour: impl Fn(usize) -> u32) -> Vec<u8> {
    use ChannelOrder::*;
    let components: &[usize] = match format.order {
        R | Intensity | Luminance | Depth => &[0],
        A => &[3],
        Rg => &[0, 1],
        Ra => &[0, 3],
        Rgba => &[0, 1, 2, 3],
        Bgra => &[2, 1, 0, 3],
        Argb => &[3, 0, 1, 2],
    };
    let ty = format.channel_type;
    let bytes = |&index| {
        channel(ty, colour(index))
            .to_le_bytes()
            .into_iter()
            .take(ty.bytes())
    };
    components.iter().flat_map(bytes).collect()
}

fn channel(ty: ChannelType, bits: u32) -> u32 {
    use ChannelType::*;
    let unsigned = u32::MAX >> (32 - 8 * ty.bytes());
    let (signed, float) = ((unsigned >> 1) as i32, f32::from_bits(bits));
    let scaled = |largest: f32| (float * largest).round_ties_even();
    match ty {
        SnormInt8 | SnormInt16 => (scaled(signed as f32) as i32).clamp(!signed, signed) as u32,
        UnormInt8 | UnormInt16 => (scaled(unsigned as f32) as u32).min(unsigned),
        SignedInt8 | SignedInt16 | SignedInt32 => (bits as i32).clamp(!signed, signed) as u32,
        UnsignedInt8 | UnsignedInt16 | UnsignedInt32 => bits.min(unsigned),
        HalfFloat => f16::from_f32(float).to_bits().into(),
        Float => bits,
    }
}

#[cfg(test)]
mod tests {
    use ChannelOrder::*;
    use ChannelType::*;

    use super::*;

    fn bytes(order: ChannelOrder, channel_type: ChannelType, colour: [u32; 4]) -> Vec<u8> {
        let format = Format {
            order,
            channel_type,
        };
        encode(format, |index| colour[index])
    }

    #[test]
    fn channels_are_ordered_rounded_and_saturated() {
        let floats = [0.5, 2.0, -2.0, f32::NAN].map(f32::to_bits);
        assert_eq!(bytes(Bgra, UnormInt8, floats), [0, 255, 128, 0]);
        assert_eq!(bytes(Argb, SnormInt8, floats), [0, 64, 127, 128]);
        assert_eq!(bytes(Rg, HalfFloat, floats), [0, 0x38, 0, 0x40]);
        let integers = [70_000, 1, 2, -70_000i32 as u32];
        assert_eq!(bytes(Ra, SignedInt16, integers), [255, 127, 0, 128]);
        assert_eq!(bytes(Rg, UnsignedInt8, integers), [255, 1]);
    }
}
