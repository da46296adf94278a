//! The arguments and sizes of a launch. The caller has checked them against the kernel.

use kiln_abi::host::ImageDescriptor;
use kiln_abi::image::{Format, SamplerMode};

#[derive(Clone, Copy, Debug)]
pub enum Arg<'a> {
    Buffer {
        address: usize,
        size: usize,
    },
    /// A null `global` or `constant` pointer.
    Null,
    /// This many bytes of local memory.
    Local(usize),
    /// The bytes of a scalar, vector or struct.
    Value(&'a [u8]),
    /// `None` if host code cannot read its format. Such a launch can be explained, but not run.
    Image(Option<(Format, ImageDescriptor)>),
    Sampler(SamplerMode),
    Svm(SvmPointer),
}

/// A pointer into shared virtual memory.
#[derive(Clone, Copy, Debug)]
pub struct SvmPointer {
    pub address: usize,
    /// The start and end of what it points into, if that is known.
    pub allocation: Option<[usize; 2]>,
}

/// The value of an argument with these bytes, if it could be a signed integer.
pub fn integer(bytes: &[u8]) -> Option<i64> {
    let mut extended = [if *bytes.last()? < 0x80 { 0 } else { 0xff }; 8];
    extended.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(i64::from_le_bytes(extended))
}

impl Arg<'_> {
    pub(crate) fn integer(&self) -> Option<i64> {
        match self {
            Arg::Value(bytes) => integer(bytes),
            _ => None,
        }
    }
}

/// The work-items of a launch, of which there is at least one. Unused dimensions have size one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub dimensions: usize,
    pub global: [usize; 3],
    /// Left to Kiln or the driver if `None`.
    pub local: Option<[usize; 3]>,
    pub offset: [usize; 3],
}

impl Shape {
    /// Whether all work-groups have one size.
    pub fn is_uniform(&self) -> bool {
        self.local
            .is_none_or(|local| (0..3).all(|d| self.global[d].is_multiple_of(local[d])))
    }
}
