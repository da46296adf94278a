//! Compares a buffer with what it should hold.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::array::{Array, Element};
use super::buffer::{Origin, has_ending, is_file, scalar_prefix};
use super::npy::{self, Contents};
use super::scalar::{Number, Scalar};
use super::tolerance::{Tolerance, ToleranceOverride, scales};

/// How many mismatches a message lists.
const SHOWN: usize = 5;

pub struct Expectation {
    /// The buffer's name.
    name: String,
    /// Where the expected numbers come from.
    origin: String,
    element: Element,
    packed: Vec<u8>,
    /// For naming a number, as in a `.npy` file.
    shape: Vec<u64>,
    own_tolerance: ToleranceOverride,
}

impl Expectation {
    /// That `buffer` ends up with `bytes` in it, as it did at `origin`.
    pub fn new(name: &str, buffer: &Array, origin: &str, bytes: &[u8]) -> Expectation {
        Expectation {
            name: name.to_owned(),
            origin: origin.to_owned(),
            element: buffer.element,
            packed: buffer.element.pack(bytes).into_owned(),
            shape: buffer.shape.clone(),
            own_tolerance: ToleranceOverride::default(),
        }
    }

    pub fn allowing(self, own_tolerance: Option<&ToleranceOverride>) -> Expectation {
        let own_tolerance = own_tolerance.copied().unwrap_or_default();
        Expectation {
            own_tolerance,
            ..self
        }
    }

    /// Reads the VALUE of `--expect NAME=VALUE`. A path is relative to `folder`.
    pub fn parse(
        name: &str,
        buffer: &Array,
        text: &str,
        folder: &Path,
        seed: u64,
    ) -> Result<Expectation> {
        let (scalar, packed) = match has_ending(text, ".npy") {
            true => from_npy(&folder.join(text))?,
            false => from_spelling(name, buffer, text, folder, seed)?,
        };
        let (holder, origin) = match is_file(text) {
            true => ("the file", format!("`{}`", folder.join(text).display())),
            false => ("the value", "what is expected".into()),
        };
        let element = match buffer.element {
            element if element.scalar == scalar => element,
            element if !buffer.typed => {
                Element::row(scalar, element.size).or_else(|_| Element::row(scalar, 0))?
            }
            element => bail!(
                "{holder} holds {scalar} numbers ({}), but the buffer holds {} ({})",
                npy::numpy_name(scalar),
                element.scalar,
                npy::numpy_name(element.scalar)
            ),
        };
        let size = element.pack(&buffer.bytes).len();
        ensure!(
            size == packed.len(),
            "{holder} has {} numbers, but the buffer has {}",
            packed.len() / scalar.size,
            size / scalar.size
        );
        Ok(Expectation {
            name: name.to_owned(),
            origin,
            element,
            shape: match element == buffer.element {
                true => buffer.shape.clone(),
                false => Vec::new(),
            },
            packed,
            own_tolerance: ToleranceOverride::default(),
        })
    }

    /// What is wrong with the buffer's final bytes, if anything.
    pub fn mismatch(&self, bytes: &[u8], tolerance: Tolerance) -> Option<String> {
        let tolerance = tolerance.changed_by(self.own_tolerance);
        let (scalar, actual) = (self.element.scalar, self.element.pack(bytes));
        if *actual == *self.packed {
            return None;
        }
        let pairs = actual
            .chunks(scalar.size)
            .zip(self.packed.chunks(scalar.size));
        let total = pairs.len();
        let floats =
            self.packed
                .chunks(scalar.size)
                .map_while(|bytes| match scalar.decode(bytes) {
                    Number::Float(number) => Some(number),
                    Number::Integer(_) => None,
                });
        let scales = scales(floats, self.element.components);
        let mut wrong = pairs.enumerate().filter(|(index, (actual, expected))| {
            let scale = scales[index % scales.len()];
            !tolerance.allows(scalar.decode(actual), scalar.decode(expected), scale)
        });
        let first: Vec<_> = wrong.by_ref().take(SHOWN).collect();
        let count = first.len() + wrong.count();
        if count as f64 <= tolerance.outliers * total as f64 {
            return None;
        }
        let Expectation { name, origin, .. } = self;
        let mut message = format!("`{name}` differs from {origin} in {count} of {total} numbers:");
        for (index, (actual, expected)) in first {
            let place = self.subscripts(index as u64);
            let (actual, expected) = (scalar.show(actual), scalar.show(expected));
            let _ = write!(message, "\n  {name}{place} is {actual}, not {expected}");
        }
        Some(message)
    }

    fn subscripts(&self, mut index: u64) -> String {
        let mut inner = String::new();
        for &length in self.shape.iter().skip(1).rev() {
            inner = format!("[{}]{inner}", index % length);
            index /= length;
        }
        format!("[{index}]{inner}")
    }
}

fn from_npy(path: &Path) -> Result<(Scalar, Vec<u8>)> {
    let file = npy::read(path)?;
    Ok(match file.contents {
        Contents::Numbers(scalar) => (scalar, file.bytes),
        Contents::Records(_) => (Scalar::UCHAR, file.bytes),
    })
}

fn from_spelling(
    name: &str,
    buffer: &Array,
    text: &str,
    folder: &Path,
    seed: u64,
) -> Result<(Scalar, Vec<u8>)> {
    let (element, text) = match scalar_prefix(text) {
        (Some(scalar), text) if !buffer.typed => (Element::row(scalar, buffer.element.size)?, text),
        (_, text) => (buffer.element, text),
    };
    let text = match Number::parse(text) {
        Ok(_) => &format!("fill:{}:{text}", buffer.element_count()),
        Err(_) => text,
    };
    let origin = Origin {
        name,
        seed,
        folder,
        // Room for a wrong size to be told as such.
        limit: (buffer.bytes.len() as u64).max(1 << 30),
    };
    let expected = Array::of_type(element, text, &origin)?;
    Ok((element.scalar, element.pack(&expected.bytes).into_owned()))
}
