//! Reads the VALUE of `--arg NAME=VALUE`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use kiln_runtime::ArgKind;

use super::array::{Array, Element};
use super::generate::Pattern;
use super::npy::{self, Contents};
use super::parameter::Parameter;
use super::scalar::{Number, Scalar};

pub enum Argument {
    Buffer(Array),
    Null,
    Local(usize),
    Value(Vec<u8>),
}

impl Argument {
    /// A path is relative to `folder`, and a buffer may have `limit` bytes.
    pub fn parse(parameter: &Parameter, text: &str, folder: &Path, limit: u64) -> Result<Argument> {
        Ok(match parameter.kind {
            ArgKind::Buffer if text == "null" => Argument::Null,
            ArgKind::Buffer if text.ends_with(".npy") => {
                Argument::Buffer(from_file(parameter, &folder.join(text))?)
            }
            ArgKind::Buffer => Argument::Buffer(from_spelling(parameter, text, limit)?),
            ArgKind::Local => {
                let bytes = text.strip_prefix("local:");
                Argument::Local(count(
                    bytes.context("a `local` pointer takes `local:BYTES`")?,
                )?)
            }
            ArgKind::Value => Argument::Value(match parameter.element() {
                Some(element) => scalar_or_vector(element, text)?,
                None => structure(text, parameter.size)?,
            }),
            ArgKind::Handle => bail!("the command line has no values for images and samplers"),
        })
    }

    pub fn buffer(&self) -> Result<&Array> {
        match self {
            Argument::Buffer(array) => Ok(array),
            _ => bail!("the argument is not a buffer"),
        }
    }
}

fn count(text: &str) -> Result<usize> {
    let count = text.parse().ok().filter(|&count| count > 0);
    count.with_context(|| format!("`{text}` is not a positive whole number"))
}

/// The bytes of `[1,2,3]`, or `None` if the text is no list.
fn list(scalar: Scalar, text: &str) -> Option<Result<Vec<u8>>> {
    let items = text.trim().strip_prefix('[')?.strip_suffix(']')?;
    let mut bytes = Vec::new();
    let encoded = (items.split_terminator(','))
        .try_for_each(|item| scalar.encode(Number::parse(item)?, &mut bytes));
    Some(encoded.map(|()| bytes))
}

fn scalar_or_vector(element: Element, text: &str) -> Result<Vec<u8>> {
    let Element {
        scalar, components, ..
    } = element;
    let bytes = match list(scalar, text) {
        Some(bytes) => bytes?,
        None => Pattern::Fill(Number::parse(text)?).generate(scalar, components)?,
    };
    let given = bytes.len() / scalar.size;
    ensure!(
        given == components,
        "the list has {given} numbers, but the type has {components}"
    );
    Ok(element.pad(bytes))
}

/// Lays out `struct:int=3,float2=[0.5,1]` as C does. A `size` of zero is unknown.
fn structure(text: &str, size: usize) -> Result<Vec<u8>> {
    const FORM: &str = "a struct takes the form `struct:int=3,float2=[0.5,1]`";
    let members = text.strip_prefix("struct:").context(FORM)?;
    let mut in_list = false;
    let members = members.split(|c| {
        in_list = c == '[' || (in_list && c != ']');
        c == ',' && !in_list
    });
    let (mut bytes, mut align) = (Vec::new(), 1);
    for member in members {
        let (name, value) = member.split_once('=').context(FORM)?;
        let element = Element::named(name.trim());
        let element = element.with_context(|| format!("`{name}` is no scalar or vector type"))?;
        align = element.size.max(align);
        bytes.resize(bytes.len().next_multiple_of(element.size), 0);
        bytes.extend(scalar_or_vector(element, value)?);
    }
    bytes.resize(bytes.len().next_multiple_of(align), 0);
    ensure!(
        size == 0 || size == bytes.len(),
        "these members take {} bytes, but the kernel's struct has {size}",
        bytes.len()
    );
    Ok(bytes)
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

fn from_file(parameter: &Parameter, path: &Path) -> Result<Array> {
    let file = npy::read(path)?;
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

fn from_spelling(parameter: &Parameter, text: &str, limit: u64) -> Result<Array> {
    let prefixed = text.split_once(':');
    let prefixed = prefixed.and_then(|(name, rest)| Some((Scalar::named(name)?, rest)));
    let text = prefixed.map_or(text, |(_, rest)| rest);
    let scalar = prefixed.map(|(scalar, _)| scalar);
    let scalar = scalar.or(parameter.element().map(|element| element.scalar));
    let element = element_for(parameter, scalar.unwrap_or(Scalar::UCHAR))?;
    let bytes = match list(element.scalar, text) {
        Some(bytes) => bytes?,
        None => generated(element, text, &parameter.name, limit)?,
    };
    let typed = scalar.is_some();
    ensure!(
        typed || text.starts_with("zeros:"),
        "the kernel does not say what numbers it holds, so name their type, as in `float:{text}`"
    );
    Ok(Array {
        typed,
        ..Array::new(element, bytes)?
    })
}

fn generated(element: Element, text: &str, name: &str, limit: u64) -> Result<Vec<u8>> {
    let words: Vec<&str> = text.split(':').collect();
    let number = Number::parse;
    let (zero, one) = (Number::Integer(0), Number::Integer(1));
    let pattern = match words[..] {
        ["zeros", _] => Pattern::Fill(zero),
        ["fill", _, value] => Pattern::Fill(number(value)?),
        ["range", _] => Pattern::Range(zero, one),
        ["range", _, start, step] => Pattern::Range(number(start)?, number(step)?),
        ["random", _] => Pattern::Random(name, None),
        ["random", _, low, high] => Pattern::Random(name, Some((number(low)?, number(high)?))),
        _ => bail!(
            "a buffer is `FILE.npy`, `[1,2,3]`, `zeros:N`, `fill:N:V`, `range:N[:START:STEP]`, \
             `random:N[:LOW:HIGH]` or `null`"
        ),
    };
    let elements = count(words[1])?;
    let size = elements as u128 * element.size as u128;
    ensure!(
        size <= limit.into(),
        "that is {size} bytes, but a buffer on this device has at most {limit}"
    );
    pattern.generate(element.scalar, elements * element.components)
}
