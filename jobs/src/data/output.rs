//! Saves a buffer as numbers or as a picture.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::array::{Array, Element};
use super::npy;
use super::number_file::has_ending;
use super::picture::Pixel;
use crate::files;

/// Made before the launch, so that a mistake in it costs no run.
pub struct Output {
    path: PathBuf,
    element: Element,
    format: Format,
}

enum Format {
    Npy(Vec<u64>),
    Png(Pixel, [u32; 2]),
}

impl Output {
    /// Reads the FILE of `--out NAME=FILE`, which is relative to `folder`.
    pub fn parse(text: &str, folder: &Path, buffer: &Array, global: &[usize]) -> Result<Output> {
        let (file, format) = if has_ending(text, ".npy") {
            (text, Format::Npy(buffer.shape.clone()))
        } else if has_ending(text, ".png") {
            let ((&[width, height], _) | (_, &[width, height])) = (&buffer.lengths()[..], global)
            else {
                bail!(
                    "neither the buffer nor the global size is two-dimensional, so add the size: \
                     `{text}:WIDTHxHEIGHT`"
                );
            };
            (text, picture(buffer, width, height)?)
        } else {
            let sized = text.rsplit_once(':').and_then(|(file, size)| {
                let (width, height) = size.split_once('x').filter(|_| has_ending(file, ".png"))?;
                Some((file, width.parse().ok()?, height.parse().ok()?))
            });
            let (file, width, height) =
                sized.context("a file is `FILE.npy`, `FILE.png` or `FILE.png:WIDTHxHEIGHT`")?;
            (file, picture(buffer, width, height)?)
        };
        Ok(Output {
            path: folder.join(file),
            element: buffer.element,
            format,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn save(&self, bytes: &[u8]) -> Result<()> {
        let packed = self.element.pack(bytes);
        let file = match &self.format {
            Format::Npy(shape) => npy::encode(self.element.scalar, shape, &packed)?,
            Format::Png(pixel, size) => pixel.to_png(*size, &packed)?,
        };
        files::write(&self.path, &file)
    }
}

fn picture(buffer: &Array, width: usize, height: usize) -> Result<Format> {
    let (pixel, pixels) = (Pixel::of(buffer.element)?, buffer.element_count());
    ensure!(
        width.checked_mul(height) == Some(pixels),
        "the buffer has {pixels} pixels, which is not {width}x{height}"
    );
    Ok(Format::Png(pixel, [width.try_into()?, height.try_into()?]))
}
