//! NumPy's `.npy` files.
//!
//! The header is read here, as npyz overflows on a huge shape and refuses Latin-1 field names.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, TypeChar, TypeStr, WriteOptions, WriterBuilder};
use py_literal::Value;

use super::scalar::{Class, Scalar};
use crate::files;

/// How deep a header's brackets may nest. Its parser takes exponential time in that.
const DEEPEST_HEADER: i32 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Numbers(Scalar),
    /// Structs of this many bytes.
    Records(usize),
}

pub struct NpyFile {
    pub contents: Contents,
    pub shape: Vec<u64>,
    /// Little-endian and in C order, whatever the file was.
    pub bytes: Vec<u8>,
}

pub fn numpy_name(scalar: Scalar) -> String {
    let class = match scalar.class {
        Class::Signed => "int",
        Class::Unsigned => "uint",
        Class::Float => "float",
    };
    format!("{class}{}", 8 * scalar.size)
}

pub fn read(path: &Path) -> Result<NpyFile> {
    let bytes = files::read(path)?;
    decode(bytes).with_context(|| format!("`{}` is not a usable .npy file", path.display()))
}

pub fn decode(mut file: Vec<u8>) -> Result<NpyFile> {
    let (header, data) = split_header(&file)?;
    let entries = header.as_dict().context("its header is no dictionary")?;
    let entry = |key: &str| {
        let found = (entries.iter()).find(|(name, _)| name.as_string().is_some_and(|n| n == key));
        Ok::<_, anyhow::Error>(
            &found
                .with_context(|| format!("its header has no '{key}'"))?
                .1,
        )
    };
    let item = Item::of(entry("descr")?)?;
    let mut shape = lengths(entry("shape")?).context("its shape is no list of lengths")?;
    let size = (shape.iter()).fold(item.size as u64, |size, &n| size.saturating_mul(n));
    ensure!(
        size == data.len() as u64,
        "its shape needs {size} bytes of data, but it has {}",
        data.len()
    );
    let mut bytes = match entry("fortran_order")?.as_boolean() {
        Some(false) => {
            file.drain(..file.len() - data.len());
            file
        }
        Some(true) => to_c_order(data, &shape, item.size),
        None => bail!("its 'fortran_order' is neither True nor False"),
    };
    (bytes.chunks_mut(item.size)).for_each(|bytes| item.to_little_endian(bytes));
    let contents = match item.layout {
        Layout::Numbers { scalar, .. } => {
            shape.extend((item.size > scalar.size).then_some(2));
            Contents::Numbers(scalar)
        }
        Layout::Fields(_) => Contents::Records(item.size),
    };
    Ok(NpyFile {
        contents,
        shape,
        bytes,
    })
}

fn split_header(file: &[u8]) -> Result<(Value, &[u8])> {
    let (length, rest) = match *file
        .strip_prefix(b"\x93NUMPY")
        .context("it does not start as one")?
    {
        [1, 0, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [2 | 3, 0, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        [major @ 4..=u8::MAX, minor, ..] => {
            bail!("it has version {major}.{minor}, and Kiln reads up to 3.0")
        }
        _ => bail!("its header is damaged"),
    };
    let (header, data) = (rest.split_at_checked(length as usize)).context("it is cut short")?;
    ensure!(
        nesting(header) <= DEEPEST_HEADER,
        "its header nests more than {DEEPEST_HEADER} deep"
    );
    // Only the names of fields can be other than ASCII, and those do not matter.
    let header = String::from_utf8_lossy(header).trim().parse().ok();
    Ok((header.context("its header is damaged")?, data))
}

/// How deep the brackets outside strings nest.
fn nesting(header: &[u8]) -> i32 {
    let (mut depth, mut deepest, mut quote) = (0, 0, None);
    let mut bytes = header.iter();
    while let Some(&byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', Some(_)) => _ = bytes.next(),
            (_, Some(end)) => quote = (byte != end).then_some(end),
            (b'\'' | b'"', None) => quote = Some(byte),
            (b'(' | b'[' | b'{', None) => depth += 1,
            (b')' | b']' | b'}', None) => depth -= 1,
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

fn lengths(value: &Value) -> Option<Vec<u64>> {
    let items = value.as_tuple().or(value.as_list())?.iter();
    items
        .map(|item| item.as_integer()?.try_into().ok())
        .collect()
}

/// A NumPy `dtype`.
struct Item {
    size: usize,
    layout: Layout,
}

enum Layout {
    /// One number, or the two of a complex one.
    Numbers { scalar: Scalar, big_endian: bool },
    /// Each with its count. With none, the item is raw bytes, as padding is.
    Fields(Vec<(Item, usize)>),
}

impl Item {
    fn of(descr: &Value) -> Result<Item> {
        let item = match descr {
            Value::String(text) => Item::plain(text),
            Value::List(fields) => Item::record(fields),
            _ => None,
        };
        let item = item.filter(|item| item.size > 0);
        item.with_context(|| format!("OpenCL has no type like {descr}"))
    }

    fn plain(text: &str) -> Option<Item> {
        let plain: TypeStr = text.parse().ok()?;
        let size = usize::try_from(plain.size_field()).ok()?;
        let scalar = match plain.type_char() {
            TypeChar::Int => Scalar::of(Class::Signed, size)?,
            TypeChar::Uint | TypeChar::Bool => Scalar::of(Class::Unsigned, size)?,
            TypeChar::Float => Scalar::of(Class::Float, size)?,
            TypeChar::Complex => Scalar::of(Class::Float, size / 2)?,
            TypeChar::RawData | TypeChar::ByteStr => {
                let layout = Layout::Fields(Vec::new());
                return Some(Item { size, layout });
            }
            _ => return None,
        };
        let big_endian = plain.endianness() == Endianness::Big;
        let layout = Layout::Numbers { scalar, big_endian };
        Some(Item { size, layout })
    }

    fn record(descrs: &[Value]) -> Option<Item> {
        let (mut size, mut fields) = (0usize, Vec::new());
        for descr in descrs {
            let (item, shape) = match &descr.as_tuple()?[..] {
                [_, item] => (item, Vec::new()),
                [_, item, shape] => (item, lengths(shape)?),
                _ => return None,
            };
            let count = (shape.iter()).try_fold(1usize, |all, &n| all.checked_mul(n as usize))?;
            let item = Item::of(item).ok()?;
            size = size.checked_add(item.size.checked_mul(count)?)?;
            fields.push((item, count));
        }
        let layout = Layout::Fields(fields);
        Some(Item { size, layout })
    }

    fn to_little_endian(&self, mut bytes: &mut [u8]) {
        match &self.layout {
            Layout::Numbers {
                big_endian: false, ..
            } => {}
            Layout::Numbers { scalar, .. } => {
                bytes.chunks_mut(scalar.size).for_each(<[u8]>::reverse)
            }
            Layout::Fields(fields) => {
                for (item, count) in fields {
                    let field;
                    (field, bytes) = bytes.split_at_mut(item.size * count);
                    (field.chunks_mut(item.size)).for_each(|bytes| item.to_little_endian(bytes));
                }
            }
        }
    }
}

fn to_c_order(data: &[u8], shape: &[u64], item: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(data.len());
    for mut rest in 0..data.len() / item {
        // The last index varies fastest in C order, and slowest in the file.
        let mut position = 0;
        for &length in shape.iter().rev() {
            position = position * length as usize + rest % length as usize;
            rest /= length as usize;
        }
        bytes.extend_from_slice(&data[position * item..][..item]);
    }
    bytes
}

/// Such as `[2][0]`, for the number at `index`.
pub fn subscripts(shape: &[u64], mut index: u64) -> String {
    let mut inner = String::new();
    for &length in shape.iter().skip(1).rev() {
        inner = format!("[{}]{inner}", index % length);
        index /= length;
    }
    format!("[{index}]{inner}")
}

pub fn encode(scalar: Scalar, shape: &[u64], data: &[u8]) -> Result<Vec<u8>> {
    let order = if scalar.size == 1 { '|' } else { '<' };
    let letter = &numpy_name(scalar)[..1];
    let dtype = DType::Plain(format!("{order}{letter}{}", scalar.size).parse()?);
    let options = WriteOptions::new_header_only().dtype(dtype).shape(shape);
    let mut file = options.writer(Vec::new()).write_header_only()?;
    file.extend_from_slice(data);
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Result<NpyFile> {
        let header =
            format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}}}\n");
        let length = (header.len() as u16).to_le_bytes();
        decode([b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat())
    }

    #[test]
    fn byte_order_and_fortran_order_are_undone() {
        let data = [0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6];
        let read = file("'>i2'", "True", "(2, 3)", &data).unwrap();
        assert_eq!(read.bytes, [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]);
    }

    #[test]
    fn records_are_taken_as_they_are() {
        let read = file("[('a', '<i2'), ('b', '|u1')]", "False", "(1,)", &[1, 2, 3]).unwrap();
        assert!(read.contents == Contents::Records(3) && read.bytes == [1, 2, 3]);
    }

    #[test]
    fn each_field_of_a_record_has_its_own_byte_order() {
        let descr = "[('é', '>i2', (2,)), ('', '|V1'), ('in', [('b', '<u2'), ('c', '>u2')])]";
        let read = file(descr, "False", "()", &[1, 2, 3, 4, 5, 6, 7, 8, 9]).unwrap();
        assert_eq!(read.bytes, [2, 1, 4, 3, 5, 6, 7, 9, 8]);
    }

    #[test]
    fn a_complex_number_is_two() {
        let read = file("'>c8'", "False", "(1,)", &[1, 2, 3, 4, 5, 6, 7, 8]).unwrap();
        assert_eq!(
            (read.shape, read.bytes),
            (vec![1, 2], vec![4, 3, 2, 1, 8, 7, 6, 5])
        );
    }

    #[test]
    fn later_versions_have_a_longer_length() {
        let header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }   \n";
        let length = (header.len() as u32).to_le_bytes();
        for version in [2, 3] {
            let parts = [
                b"\x93NUMPY",
                &[version, 0][..],
                &length,
                header.as_bytes(),
                &[7, 8],
            ];
            assert_eq!(decode(parts.concat()).unwrap().bytes, [7, 8]);
        }
    }

    #[test]
    fn bad_files_are_refused() {
        let refusal = |descr, shape| {
            file(descr, "False", shape, &[0; 8])
                .err()
                .unwrap()
                .to_string()
        };
        assert_eq!(refusal("'<U2'", "(1,)"), "OpenCL has no type like '<U2'");
        assert_eq!(
            refusal("'<f4'", "(4294967296, 4294967296, 2)"),
            "its shape needs 18446744073709551615 bytes of data, but it has 8"
        );
        assert_eq!(
            refusal(r"'\')))))'", "((((((((((((2))))))))))))"),
            "its header nests more than 10 deep"
        );
        assert_eq!(
            refusal("'<f4'", "(3,)"),
            "its shape needs 12 bytes of data, but it has 8"
        );
    }
}
