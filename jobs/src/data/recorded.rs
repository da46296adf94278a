//! From the bytes that a program gave a kernel to the spellings and files that give them again.

use anyhow::Result;

use super::array::Element;
use super::npy;
use super::parameter::Parameter;
use super::scalar::{Class, Scalar};
use super::value::by_value;

/// A `.npy` file of whole elements. Structs become rows of bytes.
pub fn buffer_file(parameter: &Parameter, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    let element = match parameter.element() {
        Some(element) => element,
        None => Element::row(Scalar::UCHAR, parameter.size)?,
    };
    bytes.resize(bytes.len().next_multiple_of(element.size), 0);
    let mut shape = vec![(bytes.len() / element.size) as u64];
    shape.extend((element.components > 1).then_some(element.components as u64));
    npy::encode(element.scalar, &shape, &element.pack(&bytes))
}

/// A buffer of about so many bytes, whose contents are not known.
pub fn stand_in(parameter: &Parameter, bytes: usize) -> String {
    let count = bytes.div_ceil(parameter.size.max(1));
    match parameter
        .element()
        .is_some_and(|element| element.scalar.class == Class::Float)
    {
        true => format!("random:{count}"),
        false => format!("zeros:{count}"),
    }
}

/// As numbers, if they give exactly these bytes.
pub fn value_text(parameter: &Parameter, bytes: &[u8]) -> String {
    let as_numbers = |element: Element| {
        let packed = element.pack(bytes);
        let numbers = packed
            .chunks(element.scalar.size)
            .map(|n| element.scalar.show(n));
        let text = match &numbers.collect::<Vec<_>>()[..] {
            [only] => only.clone(),
            several => format!("[{}]", several.join(",")),
        };
        (element.pack(&by_value(parameter, &text).ok()?) == packed).then_some(text)
    };
    let element = parameter
        .element()
        .filter(|element| element.size == bytes.len());
    element.and_then(as_numbers).unwrap_or_else(|| {
        let digits = bytes.iter().map(|byte| format!("{byte:02x}"));
        format!("hex:{}", digits.collect::<String>())
    })
}
