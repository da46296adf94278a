//! The state spaces, global memory, and the windows of the generic address space.

/// A state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Const,
    Shared,
    Local,
    Param,
    Generic,
}

impl Space {
    /// All but `Generic`, in the order of their windows.
    pub const WINDOWED: [Space; 5] = [
        Space::Global,
        Space::Const,
        Space::Shared,
        Space::Local,
        Space::Param,
    ];

    pub fn named(name: &str) -> Option<Space> {
        let names = ["global", "const", "shared", "local", "param"];
        Some(Space::WINDOWED[names.iter().position(|&known| known == name)?])
    }
}

/// Each allocation has so many bits of addresses to itself, so that no overrun reaches the next.
const OFFSET_BITS: u32 = 36;

/// Where the shared memory starts that a launch asks for: past any that a module can declare.
pub const DYNAMIC_SHARED: usize = 64 << 10;

/// What memory and registers hold before they are written.
pub const GARBAGE: u8 = 0xcd;

/// Where a space starts among generic addresses. Addresses of constants and of a kernel's
/// parameters always hold this, and those of shared and local memory only when they are generic.
pub fn window(space: Space) -> u64 {
    (space as u64) << 60
}

#[derive(Default)]
pub struct Memory {
    /// One that has been freed is empty.
    allocations: Vec<Vec<u8>>,
}

impl Memory {
    pub const fn new() -> Memory {
        Memory {
            allocations: Vec::new(),
        }
    }

    /// Gives the global address.
    pub fn allocate(&mut self, bytes: Vec<u8>) -> u64 {
        self.allocations.push(bytes);
        (self.allocations.len() as u64) << OFFSET_BITS
    }

    pub fn free(&mut self, address: u64) {
        self.allocations[(address >> OFFSET_BITS) as usize - 1] = Vec::new();
    }

    /// `None` unless they lie in one allocation.
    pub fn bytes(&mut self, address: u64, len: usize) -> Option<&mut [u8]> {
        let number = ((address >> OFFSET_BITS) as usize).checked_sub(1)?;
        let start = (address % (1 << OFFSET_BITS)) as usize;
        self.allocations
            .get_mut(number)?
            .get_mut(start..start.checked_add(len)?)
    }
}

/// Up to eight bytes, as a number.
pub fn number(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rfold(0, |high, &low| high << 8 | u64::from(low))
}
