//! A copy of the memory that a launch's arguments name, for [comparing variants](super::comparison).
#![allow(unsafe_code)]

use kiln_abi::signature::{KernelArg, KernelSignature};
use kiln_dialects::builtin::Base;
use kiln_dialects::builtin::pointee;

use crate::Arg;

pub struct Snapshot {
    regions: Vec<Region>,
}

struct Region {
    name: String,
    address: usize,
    bytes: Vec<u8>,
    /// The sizes of the floating-point numbers that it may hold.
    float_sizes: &'static [usize],
}

impl Region {
    fn memory(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    fn now(&self) -> &[u8] {
        // SAFETY: whoever took the snapshot keeps these bytes, and runs no kernel on them now.
        unsafe { std::slice::from_raw_parts(self.memory(), self.bytes.len()) }
    }
}

fn float_sizes(parameter: &KernelArg) -> &'static [usize] {
    match pointee(&parameter.base_type_name).map(|ty| ty.base) {
        Some(Base::Half) => &[2],
        Some(Base::Float) => &[4],
        Some(Base::Double) => &[8],
        Some(_) => &[],
        None => &[2, 4, 8],
    }
}

impl Snapshot {
    /// The error says why there can be none.
    ///
    /// # Safety
    /// While the snapshot or a copy is in use, the memory is alive and no kernel runs on it.
    pub unsafe fn of(signature: &KernelSignature, args: &[Arg]) -> Result<Self, &'static str> {
        let mut regions = Vec::new();
        for (position, arg) in args.iter().enumerate() {
            let extent = match arg {
                &Arg::Buffer { address, size } => Some((address, size)),
                Arg::Svm(pointer) => (pointer.allocation).map(|[start, end]| (start, end - start)),
                Arg::Image(image) => {
                    image.map(|(_, at)| (at.address as usize, at.bytes() as usize))
                }
                _ => continue,
            };
            let (address, size) = extent.ok_or("the size of an argument's memory is unknown")?;
            let parameter = signature.args.get(position);
            regions.push(Region {
                name: parameter.map_or("the program's variables".into(), |parameter| {
                    format!("`{}`", parameter.name)
                }),
                address,
                bytes: vec![0; size],
                float_sizes: parameter.map_or(&[2, 4, 8], float_sizes),
            });
        }
        Ok(Snapshot { regions }.again())
    }

    /// The same memory, as it is now.
    pub fn again(&self) -> Self {
        let copy = |region: &Region| Region {
            name: region.name.clone(),
            bytes: region.now().to_vec(),
            ..*region
        };
        let regions = self.regions.iter().map(copy).collect();
        Snapshot { regions }
    }

    /// What has not changed is not written, as it may be mapped for reading only.
    pub fn restore(&self) {
        for region in self
            .regions
            .iter()
            .filter(|region| region.now() != region.bytes)
        {
            // SAFETY: as for reading, and a kernel has just written there.
            unsafe { (region.memory()).copy_from(region.bytes.as_ptr(), region.bytes.len()) };
        }
    }

    /// The first place where memory is not as it was. Any NaN equals any NaN.
    pub fn difference(&self) -> Option<String> {
        self.regions.iter().find_map(|region| {
            let (found, wanted) = (region.now(), &region.bytes);
            let at = first_difference(found, wanted, region.float_sizes)?;
            Some(format!(
                "byte {at} of {} is {:#04x}, not {:#04x}",
                region.name, found[at], wanted[at]
            ))
        })
    }
}

fn first_difference(found: &[u8], wanted: &[u8], float_sizes: &[usize]) -> Option<usize> {
    if found == wanted {
        return None;
    }
    let are_nans = |at: usize, size: usize| {
        let number = at - at % size..at - at % size + size;
        [found, wanted].map(|bytes| bytes.get(number.clone()).is_some_and(is_nan)) == [true; 2]
    };
    let differs = |&at: &usize| {
        found[at] != wanted[at] && !float_sizes.iter().any(|&size| are_nans(at, size))
    };
    (0..wanted.len()).find(differs)
}

fn is_nan(bytes: &[u8]) -> bool {
    match *bytes {
        [low, high] => u16::from_le_bytes([low, high]) & 0x7fff > 0x7c00,
        [a, b, c, d] => f32::from_le_bytes([a, b, c, d]).is_nan(),
        _ => bytes
            .try_into()
            .is_ok_and(|bytes| f64::from_le_bytes(bytes).is_nan()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_nans_may_differ_and_only_among_floats() {
        let bytes = |numbers: [f32; 2]| numbers.map(f32::to_le_bytes).concat();
        let differs = |a, b, sizes| first_difference(&bytes(a), &bytes(b), sizes);
        assert_eq!(differs([1.0, f32::NAN], [1.0, -f32::NAN], &[4]), None);
        assert_eq!(differs([1.0, f32::NAN], [1.0, -f32::NAN], &[]), Some(7));
        assert_eq!(
            differs([1.0, f32::NAN], [1.0, f32::INFINITY], &[4]),
            Some(6)
        );
        assert_eq!(differs([0.0, 1.0], [-0.0, 1.0], &[4]), Some(3));
    }
}
