//! PNG files as buffers of pixels.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail};
use png::{BitDepth, ColorType, Decoder, Transformations};

use super::array::{Array, Element};
use super::scalar::{Class, Number, Scalar};
use crate::files;

/// How a buffer holds a pixel: with one channel it is grey, and a second or fourth is alpha.
#[derive(Clone, Copy)]
pub struct Pixel {
    channel: Scalar,
    channels: usize,
}

impl Pixel {
    pub fn of(element: Element) -> Result<Pixel> {
        let (channel, channels) = match (element.scalar.name, element.components) {
            ("uint", 1) => (Scalar::UCHAR, 4),
            ("uchar" | "ushort" | "half" | "float" | "double", count @ 1..=4) => {
                (element.scalar, count)
            }
            _ => bail!(
                "a picture needs a buffer of `uint`, or of one to four `uchar`, `ushort` or \
                 floating-point numbers for each pixel"
            ),
        };
        Ok(Pixel { channel, channels })
    }

    /// What a channel holds at its brightest.
    fn white(self) -> f64 {
        match self.channel.class {
            Class::Float => 1.0,
            _ => (self.channel.integers().end - 1) as f64,
        }
    }

    /// Appends a pixel whose channels go from 0 to 1.
    fn encode(self, given: &[f64], bytes: &mut Vec<u8>) -> Result<()> {
        let (colour, alpha) = given.split_at(if given.len() < 3 { 1 } else { 3 });
        let alpha = alpha.first().copied().unwrap_or(1.0);
        let channels = match (colour, self.channels) {
            (&[r, g, b], 1 | 2) => [0.299 * r + 0.587 * g + 0.114 * b, alpha, 0.0, 0.0],
            (&[r, g, b], _) => [r, g, b, alpha],
            (_, 1 | 2) => [colour[0], alpha, 0.0, 0.0],
            _ => [colour[0], colour[0], colour[0], alpha],
        };
        channels[..self.channels].iter().try_for_each(|&value| {
            let number = match self.channel.class {
                Class::Float => Number::Float(value),
                _ => Number::Integer((value * self.white()).round() as i128),
            };
            self.channel.encode(number, bytes)
        })
    }

    /// The file for pixels that have no padding between them.
    pub fn to_png(self, [width, height]: [u32; 2], pixels: &[u8]) -> Result<Vec<u8>> {
        let to_byte = |bytes| (self.channel.decode(bytes).to_f64() * 255.0).round() as u8;
        let channels = pixels.chunks(self.channel.size);
        let (depth, samples) = match (self.channel.class, self.channel.size) {
            (Class::Float, _) => (BitDepth::Eight, channels.map(to_byte).collect()),
            (_, 2) => (
                BitDepth::Sixteen,
                channels.flat_map(|bytes| [bytes[1], bytes[0]]).collect(),
            ),
            _ => (BitDepth::Eight, pixels.to_vec()),
        };
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_depth(depth);
        encoder.set_color(match self.channels {
            1 => ColorType::Grayscale,
            2 => ColorType::GrayscaleAlpha,
            3 => ColorType::Rgb,
            _ => ColorType::Rgba,
        });
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&samples)?;
        writer.finish()?;
        Ok(file)
    }
}

/// Reads a picture of any depth and colour type. The buffer may have `limit` bytes.
pub fn read(path: &Path, element: Element, limit: u64) -> Result<Array> {
    let pixel = Pixel::of(element)?;
    let unusable = || format!("`{}` is not a usable PNG file", path.display());
    let mut decoder = Decoder::new(Cursor::new(files::read(path)?));
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().with_context(unusable)?;
    let lengths = [reader.info().width, reader.info().height].map(|length| length as usize);
    let mut bytes = Vec::with_capacity(element.check_size(&lengths, limit)?);
    let mut samples = vec![0; reader.output_buffer_size().with_context(unusable)?];
    let frame = reader.next_frame(&mut samples).with_context(unusable)?;

    let (channels, size) = (frame.color_type.samples(), frame.bit_depth as usize / 8);
    let mut values = [0.0; 4];
    for stored in samples.chunks(channels * size) {
        for (value, sample) in values.iter_mut().zip(stored.chunks(size)) {
            // One byte taken twice is the same share of 65535 as it is of 255.
            *value = f64::from(u16::from_be_bytes([sample[0], sample[size - 1]])) / 65535.0;
        }
        pixel.encode(&values[..channels], &mut bytes)?;
    }
    Array::shaped(element, &lengths, bytes)
}
