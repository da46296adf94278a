//! The flags of a memory object: which may stand together, and what they allow.

use kiln_icd::boundary::{Status, require};
use kiln_icd::sys::*;

const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

#[derive(Clone, Copy)]
pub struct Flags(u64);

impl Flags {
    pub fn new(bits: u64) -> Status<Flags> {
        // That one is for queries of formats, but programs pass the same flags to both calls.
        let known = KERNEL_ACCESS | HOST_ACCESS | PLACEMENT | CL_MEM_KERNEL_READ_AND_WRITE;
        let is_valid = bits & !known == 0
            && (bits & KERNEL_ACCESS).count_ones() <= 1
            && (bits & HOST_ACCESS).count_ones() <= 1
            && (bits & CL_MEM_USE_HOST_PTR == 0 || bits & PLACEMENT == CL_MEM_USE_HOST_PTR);
        require(is_valid, CL_INVALID_VALUE).map(|()| Flags(bits))
    }

    /// Those of an object in this one's memory, for which the program gave `bits`. It may allow
    /// less than this one does, and inherits what it leaves open.
    pub fn for_part(self, bits: u64) -> Status<Flags> {
        require(!Flags::new(bits)?.has(PLACEMENT), CL_INVALID_VALUE)?;
        let choose = |group: u64, widest: u64, narrowest: u64| match (self.0 & group, bits & group)
        {
            (whole, 0) => Ok(whole),
            (whole, part) if [0, widest, part].contains(&whole) || part == narrowest => Ok(part),
            _ => Err(CL_INVALID_VALUE),
        };
        let kernel = choose(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)?;
        let host = choose(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)?;
        Ok(Flags(kernel | host | self.0 & PLACEMENT))
    }

    pub fn bits(self) -> u64 {
        match self.0 {
            0 => CL_MEM_READ_WRITE,
            bits => bits,
        }
    }

    /// Whether it has any of these.
    pub fn has(self, bits: u64) -> bool {
        self.0 & bits != 0
    }

    /// `access` is what the host means to do, as the flags of a map.
    pub fn allow_host(self, access: cl_map_flags) -> Status {
        let forbidden = match self.0 & HOST_ACCESS {
            0 => 0,
            CL_MEM_HOST_READ_ONLY => !CL_MAP_READ,
            CL_MEM_HOST_WRITE_ONLY => CL_MAP_READ,
            _ => !0,
        };
        require(access & forbidden == 0, CL_INVALID_OPERATION)
    }
}
