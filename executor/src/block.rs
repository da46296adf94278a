//! The memory of a launch's arguments.

use kiln_abi::host::BLOCK_ALIGN;

/// Zeroed bytes that start at a multiple of [`BLOCK_ALIGN`]. Asking glibc for that alignment would
/// cost more than the rest of a launch.
pub struct Block {
    memory: Box<[u8]>,
    start: usize,
}

impl Block {
    pub fn new(size: usize) -> Block {
        let memory: Box<[u8]> = vec![0; size + BLOCK_ALIGN].into();
        let start = memory.as_ptr().addr().wrapping_neg() % BLOCK_ALIGN;
        Block { memory, start }
    }

    pub fn start(&self) -> *const u8 {
        self.memory[self.start..].as_ptr()
    }

    #[inline]
    pub fn put(&mut self, offset: usize, value: &[u8]) {
        self.memory[self.start + offset..][..value.len()].copy_from_slice(value);
    }
}

impl Clone for Block {
    fn clone(&self) -> Block {
        let size = self.memory.len() - BLOCK_ALIGN;
        let mut copy = Block::new(size);
        copy.put(0, &self.memory[self.start..][..size]);
        copy
    }
}
