//! NumPy's `.npy` files.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::scalar::{Class, Scalar};
use crate::files;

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
    decode(&bytes).with_context(|| format!("`{}` is not a usable .npy file", path.display()))
}

fn decode(mut data: &[u8]) -> Result<NpyFile> {
    let header = NpyHeader::from_reader(&mut data)?;
    let (dtype, shape) = (header.dtype(), header.shape().to_vec());
    let (contents, item) = match contents(&dtype) {
        Some(Contents::Numbers(scalar)) => (Contents::Numbers(scalar), scalar.size),
        Some(Contents::Records(size)) => (Contents::Records(size), size),
        None => bail!("OpenCL has no type like {}", dtype.descr()),
    };
    let size = (shape.iter()).fold(item as u64, |size, &length| size.saturating_mul(length));
    ensure!(
        size == data.len() as u64,
        "its shape needs {size} bytes of data, but it has {}",
        data.len()
    );
    let mut bytes = match header.order() {
        Order::C => data.to_vec(),
        Order::Fortran => to_c_order(data, &shape, item),
    };
    if is_big_endian(&dtype) {
        bytes.chunks_mut(item).for_each(<[u8]>::reverse);
    }
    Ok(NpyFile {
        contents,
        shape,
        bytes,
    })
}

fn contents(dtype: &DType) -> Option<Contents> {
    let size = dtype.num_bytes().filter(|&size| size > 0)?;
    let DType::Plain(plain) = dtype else {
        return (!is_big_endian(dtype)).then_some(Contents::Records(size));
    };
    let class = match plain.type_char() {
        TypeChar::Int => Class::Signed,
        TypeChar::Uint | TypeChar::Bool => Class::Unsigned,
        TypeChar::Float => Class::Float,
        _ => return None,
    };
    Scalar::of(class, size).map(Contents::Numbers)
}

fn is_big_endian(dtype: &DType) -> bool {
    match dtype {
        DType::Plain(plain) => plain.endianness() == Endianness::Big,
        DType::Array(_, item) => is_big_endian(item),
        DType::Record(fields) => fields.iter().any(|field| is_big_endian(&field.dtype)),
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
        decode(&[b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat())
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
    fn bad_files_are_refused() {
        let refusal = |descr, shape| {
            file(descr, "False", shape, &[0; 8])
                .err()
                .unwrap()
                .to_string()
        };
        assert_eq!(refusal("'<c8'", "(1,)"), "OpenCL has no type like '<c8'");
        assert_eq!(
            refusal("'<f4'", "(3,)"),
            "its shape needs 12 bytes of data, but it has 8"
        );
    }
}
