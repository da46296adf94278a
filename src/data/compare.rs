//! Compares a buffer with what it should hold.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::array::{Array, Element};
use super::npy::{self, Contents};
use super::scalar::{Number, Scalar};

/// How many mismatches a message lists.
const SHOWN: usize = 5;

#[derive(Clone, Copy)]
pub struct Tolerance {
    /// Absolute below 1, and relative above.
    error: f64,
    /// The share of numbers that may be further off.
    outliers: f64,
}

impl Default for Tolerance {
    fn default() -> Tolerance {
        Tolerance {
            error: 1e-4,
            outliers: 0.0,
        }
    }
}

impl Tolerance {
    pub fn with(self, error: Option<f64>, outliers: Option<f64>) -> Result<Tolerance> {
        let error = error.unwrap_or(self.error);
        let outliers = outliers.unwrap_or(self.outliers);
        ensure!(error >= 0.0, "`tolerance` must be 0 or more, not {error}");
        ensure!(
            (0.0..=1.0).contains(&outliers),
            "`outliers` must be from 0 to 1, not {outliers}"
        );
        Ok(Tolerance { error, outliers })
    }

    fn allows(self, actual: Number, expected: Number) -> bool {
        let (Number::Float(actual), Number::Float(expected)) = (actual, expected) else {
            return actual == expected;
        };
        if !(actual.is_finite() && expected.is_finite()) {
            return actual == expected || (actual.is_nan() && expected.is_nan());
        }
        (actual - expected).abs() <= self.error * expected.abs().max(1.0)
    }
}

pub struct Expectation {
    /// The buffer's name.
    name: String,
    /// Where the expected numbers come from.
    origin: String,
    element: Element,
    packed: Vec<u8>,
}

impl Expectation {
    /// That `buffer` ends up with `bytes` in it, as it did at `origin`.
    pub fn new(name: &str, buffer: &Array, origin: &str, bytes: &[u8]) -> Expectation {
        Expectation {
            name: name.to_owned(),
            origin: origin.to_owned(),
            element: buffer.element,
            packed: buffer.element.pack(bytes).into_owned(),
        }
    }

    pub fn from_file(name: &str, buffer: &Array, path: &Path) -> Result<Expectation> {
        let file = npy::read(path)?;
        let scalar = match file.contents {
            Contents::Numbers(scalar) => scalar,
            Contents::Records(_) => Scalar::UCHAR,
        };
        let element = match buffer.element {
            element if element.scalar == scalar => element,
            _ if !buffer.typed => Element::row(scalar, 0)?,
            element => bail!(
                "the file holds {scalar} numbers ({}), but the buffer holds {} ({})",
                npy::numpy_name(scalar),
                element.scalar,
                npy::numpy_name(element.scalar)
            ),
        };
        let size = element.pack(&buffer.bytes).len();
        ensure!(
            size == file.bytes.len(),
            "the file has {} numbers, but the buffer has {}",
            file.bytes.len() / scalar.size,
            size / scalar.size
        );
        Ok(Expectation {
            name: name.to_owned(),
            origin: format!("`{}`", path.display()),
            element,
            packed: file.bytes,
        })
    }

    /// What is wrong with the buffer's final bytes, if anything.
    pub fn mismatch(&self, bytes: &[u8], tolerance: Tolerance) -> Option<String> {
        let (scalar, actual) = (self.element.scalar, self.element.pack(bytes));
        if *actual == *self.packed {
            return None;
        }
        let pairs = actual
            .chunks(scalar.size)
            .zip(self.packed.chunks(scalar.size));
        let total = pairs.len();
        let mut wrong = pairs.enumerate().filter(|(_, (actual, expected))| {
            !tolerance.allows(scalar.decode(actual), scalar.decode(expected))
        });
        let first: Vec<_> = wrong.by_ref().take(SHOWN).collect();
        let count = first.len() + wrong.count();
        if count as f64 <= tolerance.outliers * total as f64 {
            return None;
        }
        let Expectation { name, origin, .. } = self;
        let mut message = format!("`{name}` differs from {origin} in {count} of {total} numbers:");
        for (index, (actual, expected)) in first {
            let place = match self.element.components {
                1 => format!("[{index}]"),
                components => format!("[{}][{}]", index / components, index % components),
            };
            let (actual, expected) = (scalar.show(actual), scalar.show(expected));
            let _ = write!(message, "\n  {name}{place} is {actual}, not {expected}");
        }
        Some(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_values_match_only_themselves() {
        let allows = |a, b| Tolerance::default().allows(Number::Float(a), Number::Float(b));
        let (nan, inf) = (f64::NAN, f64::INFINITY);
        assert!(allows(nan, nan) && allows(inf, inf) && allows(0.0, -0.0));
        assert!(!allows(nan, 1.0) && !allows(1.0, nan) && !allows(1.0, inf) && !allows(-inf, inf));
        assert!(allows(1e-5, 0.0) && allows(1e6 + 50.0, 1e6) && !allows(1.001, 1.0));
    }
}
