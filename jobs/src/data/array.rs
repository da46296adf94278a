//! The contents of a buffer, and how numbers lie in it.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};

use super::scalar::Scalar;

/// A scalar, a vector, or a struct that is seen as a row of scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub scalar: Scalar,
    pub components: usize,
    /// In bytes, with the padding of a 3-component vector.
    pub size: usize,
}

impl Element {
    /// A built-in type, such as `uint` or `float4`.
    pub fn named(name: &str) -> Option<Element> {
        let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let components: usize = match &name[scalar.len()..] {
            "" => 1,
            digits => digits
                .parse()
                .ok()
                .filter(|n| [2, 3, 4, 8, 16].contains(n))?,
        };
        let scalar = Scalar::named(scalar)?;
        Some(Element {
            scalar,
            components,
            size: scalar.size * components.next_power_of_two(),
        })
    }

    /// A struct of `size` bytes as a row of scalars. Size zero stands for `void`.
    pub fn row(scalar: Scalar, size: usize) -> Result<Element> {
        let size = if size == 0 { scalar.size } else { size };
        ensure!(
            size.is_multiple_of(scalar.size),
            "an element has {size} bytes, which is no whole number of {scalar}s"
        );
        Ok(Element {
            scalar,
            components: size / scalar.size,
            size,
        })
    }

    /// The bytes in an array with these lengths, if they are at most `limit`.
    pub fn check_size(self, lengths: &[usize], limit: u64) -> Result<usize> {
        let lengths = lengths.iter().map(|&length| length as u128);
        let size = lengths.fold(self.size as u128, u128::saturating_mul);
        ensure!(
            size <= limit.into(),
            "that is {size} bytes, but a buffer on this device has at most {limit}"
        );
        Ok(size.try_into()?)
    }

    fn packed_size(self) -> usize {
        self.components * self.scalar.size
    }

    /// Adds the padding to whole elements that have none.
    pub fn pad(self, packed: Vec<u8>) -> Vec<u8> {
        if self.packed_size() == self.size {
            return packed;
        }
        let mut padded = Vec::new();
        for element in packed.chunks(self.packed_size()) {
            padded.extend_from_slice(element);
            padded.resize(padded.len() + self.size - element.len(), 0);
        }
        padded
    }

    /// Removes the padding, whose bytes a kernel may leave in any state.
    pub fn pack(self, padded: &[u8]) -> Cow<'_, [u8]> {
        if self.packed_size() == self.size {
            return padded.into();
        }
        let elements = padded.chunks(self.size);
        let numbers = elements.flat_map(|element| &element[..self.packed_size()]);
        numbers.copied().collect()
    }
}

#[derive(Clone)]
pub struct Array {
    pub element: Element,
    /// False if the element is bytes only for want of a scalar type.
    pub typed: bool,
    /// As in a `.npy` file, counting scalars.
    pub shape: Vec<u64>,
    /// As the kernel sees them.
    pub bytes: Vec<u8>,
}

impl Array {
    /// Takes numbers with no padding between them.
    pub fn new(element: Element, packed: Vec<u8>) -> Result<Array> {
        let (numbers, components) = (packed.len() / element.scalar.size, element.components);
        ensure!(numbers > 0, "a buffer cannot be empty");
        ensure!(
            numbers.is_multiple_of(components),
            "{numbers} numbers do not make whole elements of {components} each"
        );
        let mut shape = vec![(numbers / components) as u64];
        shape.extend((components > 1).then_some(components as u64));
        Ok(Array {
            element,
            typed: true,
            shape,
            bytes: element.pad(packed),
        })
    }

    /// As [`Array::new`], with these lengths in elements, width first.
    pub fn shaped(element: Element, lengths: &[usize], packed: Vec<u8>) -> Result<Array> {
        let mut array = Array::new(element, packed)?;
        let lengths = lengths.iter().rev().map(|&length| length as u64);
        array.shape.splice(..1, lengths);
        Ok(array)
    }

    /// The lengths in elements, width first.
    pub fn lengths(&self) -> Vec<usize> {
        let lengths: Vec<usize> = self.shape.iter().rev().map(|&n| n as usize).collect();
        match (self.element.components, &lengths[..]) {
            (1, [_, ..]) => lengths,
            (components, [innermost, rest @ ..])
                if *innermost == components && !rest.is_empty() =>
            {
                rest.to_vec()
            }
            _ => vec![self.element_count()],
        }
    }

    /// What `@NAME.PROPERTY` stands for. With no property that is the shape, such as `640x480`.
    pub fn property(&self, property: Option<&str>) -> Result<String> {
        let lengths: Vec<String> = self.lengths().iter().map(usize::to_string).collect();
        let length = |index| lengths.get(index).map_or("1".into(), String::clone);
        Ok(match property {
            None => lengths.join("x"),
            Some("width") => length(0),
            Some("height") => length(1),
            Some("depth") => length(2),
            Some("count") => self.element_count().to_string(),
            Some(other) => {
                bail!("a buffer has a `width`, `height`, `depth` and `count`, but no `{other}`")
            }
        })
    }

    /// Whether a kernel can take one in place of the other.
    pub fn is_like(&self, other: &Array) -> bool {
        (self.element.scalar, self.bytes.len()) == (other.element.scalar, other.bytes.len())
    }

    pub fn describe(&self) -> String {
        let scalar = self.element.scalar;
        format!("{} {scalar} numbers", self.bytes.len() / scalar.size)
    }

    pub fn element_count(&self) -> usize {
        self.bytes.len() / self.element.size
    }
}
