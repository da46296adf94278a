//! Saves a buffer as numbers or as a picture.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use png::ColorType;

use super::array::{Array, Element};
use super::npy;
use crate::files;

/// Made before the launch, so that a mistake in it costs no run.
pub struct Output {
    path: PathBuf,
    format: Format,
}

enum Format {
    Npy(Element, Vec<u64>),
    Png(ColorType, [u32; 2]),
}

impl Output {
    /// Reads the FILE of `--out NAME=FILE`, which is relative to `folder`.
    pub fn parse(text: &str, folder: &Path, buffer: &Array, global: &[usize]) -> Result<Output> {
        let (file, format) = if text.ends_with(".npy") {
            (text, Format::Npy(buffer.element, buffer.shape.clone()))
        } else if text.ends_with(".png") {
            let &[width, height] = global else {
                bail!(
                    "the global size is not two-dimensional, so add the size: `{text}:WIDTHxHEIGHT`"
                );
            };
            (text, picture(buffer, width, height)?)
        } else {
            let sized = text.rsplit_once(':').and_then(|(file, size)| {
                let (width, height) = size.split_once('x').filter(|_| file.ends_with(".png"))?;
                Some((file, width.parse().ok()?, height.parse().ok()?))
            });
            let (file, width, height) =
                sized.context("a file is `FILE.npy`, `FILE.png` or `FILE.png:WIDTHxHEIGHT`")?;
            (file, picture(buffer, width, height)?)
        };
        let path = folder.join(file);
        Ok(Output { path, format })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn save(&self, bytes: &[u8]) -> Result<()> {
        let file = match self.format {
            Format::Npy(element, ref shape) => {
                npy::encode(element.scalar, shape, &element.pack(bytes))?
            }
            Format::Png(colour, [width, height]) => {
                let mut file = Vec::new();
                let mut encoder = png::Encoder::new(&mut file, width, height);
                encoder.set_color(colour);
                let mut writer = encoder.write_header()?;
                writer.write_image_data(bytes)?;
                writer.finish()?;
                file
            }
        };
        files::write(&self.path, &file)
    }
}

fn picture(buffer: &Array, width: usize, height: usize) -> Result<Format> {
    let colour = match (buffer.element.scalar.name, buffer.element.components) {
        ("uchar", 1) => ColorType::Grayscale,
        ("uchar", 4) | ("uint", 1) => ColorType::Rgba,
        _ => bail!("a picture needs a buffer of `uchar`, `uchar4` or `uint`"),
    };
    let pixels = buffer.element_count();
    ensure!(
        width.checked_mul(height) == Some(pixels),
        "the buffer has {pixels} pixels, which is not {width}x{height}"
    );
    Ok(Format::Png(colour, [width.try_into()?, height.try_into()?]))
}
