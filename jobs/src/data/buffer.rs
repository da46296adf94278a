//! Reads the value of a buffer: a file, a list or a pattern.

use anyhow::{Result, bail, ensure};

use super::array::{Array, Element};
use super::generate::{self, Pattern};
use super::npy::{self, Contents, NpyFile};
use super::number_file::{NumberFile, Origin, has_ending};
use super::parameter::Parameter;
use super::picture;
use super::scalar::{Class, Number, Scalar};
use super::value::{count, list};

pub fn is_file(text: &str) -> bool {
    NumberFile::named(text).is_some() || has_ending(text, ".png")
}

impl Array {
    pub fn parse(parameter: &Parameter, text: &str, origin: &Origin) -> Result<Array> {
        let (named, text) = scalar_prefix(text);
        let scalar = named.or(parameter.element().map(|element| element.scalar));
        if let Some(file) = NumberFile::named(text) {
            return from_npy(parameter, file.read(scalar, origin)?);
        }
        let element = element_for(parameter, scalar.unwrap_or(Scalar::UCHAR))?;
        let array = Array::of_type(element, text, origin)?;
        if parameter.has_unknown_size() && !text.starts_with('[') && !is_file(text) {
            let scalar = element.scalar;
            crate::terminal::note(format_args!(
                "warning: the size of what {parameter} points to is not known, so `{text}` counts {scalar}s"
            ));
        }
        let typed = scalar.is_some();
        ensure!(
            typed || text.starts_with("zeros:"),
            "the kernel does not say what numbers it holds, so name their type, as in \
             `float:{text}`"
        );
        Ok(Array { typed, ..array })
    }

    /// Reads any spelling but a [`NumberFile`].
    pub(super) fn of_type(element: Element, text: &str, origin: &Origin) -> Result<Array> {
        if has_ending(text, ".png") {
            return picture::read(&origin.folder.join(text), element, origin.limit);
        }
        match list(element.scalar, text) {
            Some(bytes) => Array::new(element, bytes?),
            None => generated(element, text, origin),
        }
    }

    /// Kernels may see the same integers at different widths, as with pixels, but it is a mistake
    /// to see them as floating-point numbers.
    pub fn check_suits(&self, parameter: &Parameter) -> Result<()> {
        let (Some(Element { scalar: wanted, .. }), true) = (parameter.element(), self.typed) else {
            return Ok(());
        };
        let held = self.element.scalar;
        ensure!(
            held == wanted || ![held.class, wanted.class].contains(&Class::Float),
            "that buffer holds {held} numbers, but the kernel takes {wanted}"
        );
        Ok(())
    }
}

/// Splits `float:zeros:8` after the type.
pub fn scalar_prefix(text: &str) -> (Option<Scalar>, &str) {
    let prefixed = text.split_once(':');
    let prefixed = prefixed.and_then(|(name, rest)| Some((Scalar::named(name)?, rest)));
    prefixed.map_or((None, text), |(scalar, rest)| (Some(scalar), rest))
}

/// The element of a buffer whose numbers are of type `given`.
fn element_for(parameter: &Parameter, given: Scalar) -> Result<Element> {
    let Some(element) = parameter.element() else {
        return Element::row(given, parameter.size);
    };
    ensure!(
        element.scalar == given,
        "it holds {given} numbers ({}), but the kernel takes {} ({})",
        npy::numpy_name(given),
        element.scalar,
        npy::numpy_name(element.scalar)
    );
    Ok(element)
}

fn from_npy(parameter: &Parameter, file: NpyFile) -> Result<Array> {
    let scalar = match file.contents {
        Contents::Numbers(scalar) => scalar,
        Contents::Records(size) => {
            ensure!(
                parameter.element().is_none() && [0, size].contains(&parameter.size),
                "it holds records of {size} bytes, and the kernel takes no such struct"
            );
            let array = Array::new(Element::row(Scalar::UCHAR, size)?, file.bytes)?;
            return Ok(Array {
                typed: false,
                ..array
            });
        }
    };
    let element = element_for(parameter, scalar)?;
    ensure!(
        !(element.components == 3 && matches!(file.shape[..], [_, .., 4])),
        "its rows have 4 numbers, but an element takes 3, with no padding"
    );
    let shape = file.shape;
    Ok(Array {
        shape,
        ..Array::new(element, file.bytes)?
    })
}

fn generated(element: Element, text: &str, origin: &Origin) -> Result<Array> {
    let words: Vec<&str> = text.split(':').collect();
    let number = Number::parse;
    let (zero, one) = (Number::Integer(0), Number::Integer(1));
    let state = generate::first_state(origin.name, origin.seed);
    let pattern = match words[..] {
        ["zeros", _] => Pattern::Fill(zero),
        ["fill", _, value] => Pattern::Fill(number(value)?),
        ["range", _] => Pattern::Range(zero, one),
        ["range", _, start, step] => Pattern::Range(number(start)?, number(step)?),
        ["random", _] => Pattern::Random(state, None),
        ["random", _, low, high] => Pattern::Random(state, Some((number(low)?, number(high)?))),
        _ => bail!(
            "a buffer is `FILE.npy`, `FILE.npz`, `FILE.csv`, `FILE.png`, `[1,2,3]`, `zeros:N`, `fill:N:V`, \
             `range:N[:START:STEP]`, `random:N[:LOW:HIGH]`, `@NAME` or `null`"
        ),
    };
    let lengths: Vec<usize> = words[1].split('x').map(count).collect::<Result<_>>()?;
    let size = element.check_size(&lengths, origin.limit)?;
    let bytes = pattern.generate(element.scalar, size / element.size * element.components)?;
    Array::shaped(element, &lengths, bytes)
}
