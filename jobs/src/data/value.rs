//! Reads the values that are no buffers: scalars, vectors, structs and local memory.

use anyhow::{Context, Result, ensure};

use super::array::Element;
use super::generate::Pattern;
use super::parameter::Parameter;
use super::scalar::{Class, Number, Scalar};
use crate::expression;

const STRUCT_FORM: &str = "a struct takes the form `struct:int=3,float2=[0.5,1]`";
const DEEPEST_STRUCT: usize = 32;

pub fn local_bytes(text: &str) -> Result<usize> {
    let bytes = text.strip_prefix("local:");
    count(bytes.context("a `local` pointer takes `local:BYTES`")?)
}

/// The bytes of a scalar, vector or struct.
pub fn by_value(parameter: &Parameter, text: &str) -> Result<Vec<u8>> {
    let bytes = match (text.strip_prefix("hex:"), parameter.element()) {
        (Some(digits), _) => hexadecimal(digits)?,
        (None, Some(element)) => return elements(element, 1, text),
        (None, None) => structure(text.strip_prefix("struct:").context(STRUCT_FORM)?, 0)?.0,
    };
    // A signature that comes from the driver has no sizes.
    ensure!(
        [0, bytes.len()].contains(&parameter.size),
        "that is {} bytes, but the kernel takes {}",
        bytes.len(),
        parameter.size
    );
    Ok(bytes)
}

pub fn count(text: &str) -> Result<usize> {
    let computed = expression::integer(text).transpose()?;
    let count = text
        .parse()
        .ok()
        .or(computed.and_then(|count| count.try_into().ok()));
    let count = count.filter(|&count| count > 0);
    count.with_context(|| format!("`{text}` is not a positive whole number"))
}

/// The bytes of `[1,2,3]`, or `None` if the text is no list.
pub fn list(scalar: Scalar, text: &str) -> Option<Result<Vec<u8>>> {
    let items = text.trim().strip_prefix('[')?.strip_suffix(']')?;
    let mut bytes = Vec::new();
    let encoded = (items.split_terminator(','))
        .try_for_each(|item| scalar.encode(Number::parse(item)?, &mut bytes));
    Some(encoded.map(|()| bytes))
}

fn hexadecimal(digits: &str) -> Result<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(&pair[0])? * 16 + digit(pair.get(1)?)?) as u8);
    let bytes: Option<Vec<u8>> = digits.as_bytes().chunks(2).map(byte).collect();
    bytes.context("`hex:` takes two hexadecimal digits for each byte")
}

/// Reads a list with a number for each component of each element, or one number for all.
fn elements(element: Element, count: u16, text: &str) -> Result<Vec<u8>> {
    let (scalar, wanted) = (element.scalar, usize::from(count) * element.components);
    let bytes = match list(scalar, text) {
        Some(bytes) => bytes?,
        None => Pattern::Fill(number(scalar, text)?).generate(scalar, wanted)?,
    };
    let given = bytes.len() / scalar.size;
    ensure!(
        given == wanted,
        "the list has {given} numbers, but the type has {wanted}"
    );
    Ok(element.pad(bytes))
}

/// A number, or arithmetic on integers.
fn number(scalar: Scalar, text: &str) -> Result<Number> {
    Number::parse(text).or_else(|error| {
        let integer = expression::integer(text).ok_or(error)??;
        ensure!(
            scalar.class != Class::Float || !text.contains('/'),
            "`/` divides integers and drops the remainder, so write a {scalar} out"
        );
        Ok(Number::Integer(integer.into()))
    })
}

/// Lays out `int=3,char[2]=[1,2],{short=4,float=5}` as C does, and gives its alignment too.
fn structure(members: &str, depth: usize) -> Result<(Vec<u8>, usize)> {
    ensure!(
        depth < DEEPEST_STRUCT,
        "structs nest more than {DEEPEST_STRUCT} deep"
    );
    let mut open = 0isize;
    let members = members.split(|c| {
        open += isize::from("[{".contains(c)) - isize::from("]}".contains(c));
        c == ',' && open == 0
    });
    let (mut bytes, mut struct_align) = (Vec::new(), 1);
    for text in members.map(str::trim) {
        let (member, align) = match text.strip_prefix('{').and_then(|t| t.strip_suffix('}')) {
            Some(inner) => structure(inner, depth + 1)?,
            None => member(text)?,
        };
        struct_align = align.max(struct_align);
        bytes.resize(bytes.len().next_multiple_of(align), 0);
        bytes.extend(member);
    }
    bytes.resize(bytes.len().next_multiple_of(struct_align), 0);
    Ok((bytes, struct_align))
}

/// The bytes and the alignment of `TYPE=VALUE` or `TYPE[N]=VALUE`.
fn member(text: &str) -> Result<(Vec<u8>, usize)> {
    let (ty, value) = text.split_once('=').context(STRUCT_FORM)?;
    let array = ty.trim().strip_suffix(']').and_then(|t| t.split_once('['));
    let (name, length) = array.unwrap_or((ty.trim(), "1"));
    let element = Element::named(name);
    let element = element.with_context(|| format!("`{name}` is no scalar or vector type"))?;
    let length = u16::try_from(count(length)?).ok();
    let length = length.context("an array in a struct has at most 65535 elements")?;
    Ok((elements(element, length, value)?, element.size))
}
