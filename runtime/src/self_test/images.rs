//! Images and samplers, in formats that every device with images has.

use kiln_abi::image::{Addressing, ChannelOrder, ChannelType, Format, ImageKind, SamplerMode};

use super::rig::{Check, Outcome, Rig, compare, require};
use crate::{Arg, Image, Result, Sampler};

pub const CHECKS: &[Check] = &[
    ("reading images", reads),
    ("literal samplers", |rig| {
        samples(rig, "literal_samplers", &[])
    }),
    ("sampler arguments", |rig| {
        let samplers = SAMPLES.map(|(_, (normalized, addressing, linear), _)| {
            let mode = SamplerMode {
                normalized,
                addressing,
                linear,
            };
            Sampler::new(rig.context(), mode)
        });
        let samplers = samplers.into_iter().collect::<Result<Vec<_>>>()?;
        samples(rig, "sampler_arguments", &samplers)
    }),
    ("queries of images", queries),
    ("writing images", writes),
];

/// Whether coordinates are normalised, the addressing, and whether the filter is linear.
type Mode = (bool, Addressing, bool);

/// Each with the red and green that it finds in [`colours`].
const SAMPLES: [(&str, Mode, [u32; 2]); 5] = {
    use Addressing::*;
    [
        ("at the edge", (false, ClampToEdge, false), [160, 100]),
        ("of the border", (false, Clamp, false), [0, 0]),
        ("that repeats", (true, Repeat, false), [80, 100]),
        ("in a mirror", (true, MirroredRepeat, false), [120, 200]),
        ("between texels", (false, ClampToEdge, true), [100, 150]),
    ]
};

fn rgba(channel_type: ChannelType) -> Format {
    let order = ChannelOrder::Rgba;
    Format {
        order,
        channel_type,
    }
}

/// Red grows along x, and green along y.
fn colours(rig: &Rig) -> Result<Image> {
    let texels = (0..8).flat_map(|n| [40 * (n % 4 + 1), 100 * (n / 4 + 1), 7, 255]);
    let (format, texels) = (rgba(ChannelType::UnormInt8), Vec::from_iter(texels));
    Image::from_bytes(rig.context(), ImageKind::Plane, format, &[4, 2], &texels)
}

/// Each channel holds its place in memory.
fn numbered(rig: &Rig, kind: ImageKind) -> Result<Image> {
    let size = &[3, 2, 5][..kind.axes().into()];
    let texels = Vec::from_iter(0..4 * size.iter().product::<usize>() as u8);
    let format = rgba(ChannelType::UnsignedInt8);
    Image::from_bytes(rig.context(), kind, format, size, &texels)
}

fn reads(rig: &Rig) -> Outcome {
    use ImageKind::*;
    let (mut images, mut right) = (vec![colours(rig)?], vec![120, 200, 7, 255]);
    for (kind, texel) in [(Line, 2), (LineArray, 5), (PlaneArray, 23), (Volume, 13)] {
        images.push(numbered(rig, kind)?);
        right.extend(4 * texel..4 * texel + 4);
    }
    let args: Vec<Arg> = images.iter().map(Arg::Image).collect();
    compare(&rig.words("reads", &args, right.len())?, &right, |at| {
        format!("a channel of an `{}`", images[at / 4].kind().name())
    })
}

fn samples(rig: &Rig, kernel: &str, samplers: &[Sampler]) -> Outcome {
    let image = colours(rig)?;
    let mut args = vec![Arg::Image(&image)];
    args.extend(samplers.iter().map(Arg::Sampler));
    let got = rig.words(kernel, &args, 2 * SAMPLES.len())?;
    for (got, (place, _, right)) in got.chunks(2).zip(SAMPLES) {
        // Filters may round.
        let is_near = (0..2).all(|channel| got[channel].abs_diff(right[channel]) <= 2);
        require(is_near, || {
            format!("a sample {place} was {got:?}, not {right:?}")
        })?;
    }
    Ok(())
}

fn queries(rig: &Rig) -> Outcome {
    use ImageKind::*;
    let answers = [
        ("width", 3),
        ("height", 2),
        ("channel_order", ChannelOrder::Rgba as u32),
        ("channel_data_type", ChannelType::UnsignedInt8 as u32),
        ("depth", 5),
        ("array_size", 5),
    ];
    let (volume, planes) = (numbered(rig, Volume)?, numbered(rig, PlaneArray)?);
    let read = rig.words("read_queries", &[&volume, &planes].map(Arg::Image), 6)?;
    let written = rig.words("write_queries", &[Arg::Image(&numbered(rig, Plane)?)], 4)?;
    let (right, name) = (answers.map(|row| row.1), |at: usize| {
        format!("`get_image_{}`", answers[at].0)
    });
    compare(&read, &right, name).and_then(|()| compare(&written, &right, name))
}

fn writes(rig: &Rig) -> Outcome {
    let bytes = rgba(ChannelType::UnormInt8);
    let order = ChannelOrder::Bgra;
    let texels: [(Format, &[u8]); 4] = [
        (bytes, &[51, 255, 0, 102]),
        (Format { order, ..bytes }, &[0, 255, 51, 102]),
        (
            rgba(ChannelType::HalfFloat),
            bytemuck::bytes_of(&[0x3c00u16, 0xc000, 0x3800, 0]),
        ),
        (
            rgba(ChannelType::SignedInt16),
            bytemuck::bytes_of(&[1i16, -2, 300, 4]),
        ),
    ];
    let blank = |&(format, texel): &(Format, &[u8])| {
        let zeros = vec![0; 6 * texel.len()];
        Image::from_bytes(rig.context(), ImageKind::Plane, format, &[2, 3], &zeros)
    };
    let images = texels.iter().map(blank).collect::<Result<Vec<_>>>()?;
    rig.words("writes", &Vec::from_iter(images.iter().map(Arg::Image)), 1)?;
    for (image, (format, right)) in images.iter().zip(texels) {
        // The kernel writes the last texel.
        let all = rig.queue.read_image(image)?;
        let (others, got) = all.split_at(5 * right.len());
        require(got == right, || {
            format!("a texel of {format} had the bytes {got:?}, not {right:?}")
        })?;
        require(others.iter().all(|&byte| byte == 0), || {
            "a write changed another texel".into()
        })?;
    }
    Ok(())
}
