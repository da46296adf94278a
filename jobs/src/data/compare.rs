//! Compares a buffer with what it should hold.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::array::{Array, Element};
use super::buffer::{is_file, scalar_prefix};
use super::npy::{self, Contents};
use super::number_file::{NumberFile, Origin};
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
        let origin = &Origin {
            name,
            seed,
            folder,
            // Room for a wrong size to be told as such.
            limit: (buffer.bytes.len() as u64).max(1 << 30),
        };
        let (named, text) = scalar_prefix(text);
        let wanted = buffer.typed.then_some(buffer.element.scalar).or(named);
        let file = NumberFile::named(text).map(|file| file.read(wanted, origin));
        let (scalar, packed) = match file.transpose()? {
            Some(file) => match file.contents {
                Contents::Numbers(scalar) => (scalar, file.bytes),
                Contents::Records(_) => (Scalar::UCHAR, file.bytes),
            },
            None => from_spelling(buffer, named, text, origin)?,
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
        let mut comparison = self.compare(tolerance);
        comparison.add(bytes);
        comparison.finish()
    }

    pub fn compare(&self, tolerance: Tolerance) -> Comparison<'_> {
        Comparison {
            expectation: self,
            tolerance: tolerance.changed_by(self.own_tolerance),
            scales: None,
            compared: 0,
            wrong: 0,
            examples: String::new(),
        }
    }

    /// A piece of the buffer must have a multiple of this many bytes.
    pub fn element_size(&self) -> usize {
        self.element.size
    }

    fn scales(&self) -> Vec<Option<f64>> {
        let Element {
            scalar, components, ..
        } = self.element;
        scales((0..components).map(|member| {
            let numbers = self
                .packed
                .chunks(scalar.size)
                .skip(member)
                .step_by(components);
            numbers.map_while(move |bytes| match scalar.decode(bytes) {
                Number::Float(number) => Some(number),
                Number::Integer(_) => None,
            })
        }))
    }
}

/// It takes a buffer piece by piece, so that no second copy of it is needed.
pub struct Comparison<'a> {
    expectation: &'a Expectation,
    tolerance: Tolerance,
    scales: Option<Vec<Option<f64>>>,
    /// These count numbers.
    compared: usize,
    wrong: usize,
    examples: String,
}

impl Comparison<'_> {
    pub fn add(&mut self, piece: &[u8]) {
        let Expectation {
            name,
            element,
            packed,
            shape,
            ..
        } = self.expectation;
        let (scalar, actual, first) = (element.scalar, element.pack(piece), self.compared);
        let expected = packed.get(first * scalar.size..).unwrap_or_default();
        self.compared += actual.len() / scalar.size;
        if expected.starts_with(&actual) {
            return;
        }
        let scales = self.scales.get_or_insert_with(|| self.expectation.scales());
        let pairs = actual.chunks(scalar.size).zip(expected.chunks(scalar.size));
        for (index, (actual, expected)) in (first..).zip(pairs) {
            let scale = scales[index % scales.len()];
            if self
                .tolerance
                .allows(scalar.decode(actual), scalar.decode(expected), scale)
            {
                continue;
            }
            self.wrong += 1;
            if self.wrong <= SHOWN {
                let place = npy::subscripts(shape, index as u64);
                let (actual, expected) = (scalar.show(actual), scalar.show(expected));
                let _ = write!(
                    self.examples,
                    "\n  {name}{place} is {actual}, not {expected}"
                );
            }
        }
    }

    /// What is wrong, if anything.
    pub fn finish(self) -> Option<String> {
        let Comparison {
            compared,
            wrong,
            examples,
            ..
        } = self;
        let Expectation { name, origin, .. } = self.expectation;
        (wrong as f64 > self.tolerance.outliers * compared as f64).then(|| {
            format!("`{name}` differs from {origin} in {wrong} of {compared} numbers:{examples}")
        })
    }
}

fn from_spelling(
    buffer: &Array,
    named: Option<Scalar>,
    text: &str,
    origin: &Origin,
) -> Result<(Scalar, Vec<u8>)> {
    let element = match named {
        Some(scalar) if !buffer.typed => Element::row(scalar, buffer.element.size)?,
        _ => buffer.element,
    };
    let text = match Number::parse(text) {
        Ok(_) => &format!("fill:{}:{text}", buffer.element_count()),
        Err(_) => text,
    };
    let bytes = Array::of_type(element, text, origin)?.bytes;
    let packed = match element.pack(&bytes) {
        Cow::Borrowed(_) => bytes,
        Cow::Owned(packed) => packed,
    };
    Ok((element.scalar, packed))
}
