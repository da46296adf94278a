//! `memset`, for which SPIR-V has no instruction.

use rspirv::spirv::Op;

use crate::binary::{Code, MemoryOperands, Shape, Val};
use crate::builtins::Argument;

/// Up to this many zeros are one store, which a driver can split into registers.
const LONGEST_STORE: u64 = 256;

impl Code<'_> {
    pub fn fill(&mut self, address: Val, byte: Argument, size: Argument, access: MemoryOperands) {
        // Whole words can be stored where the pattern is known and nothing is left over.
        let in_words = byte.known.is_some()
            && access.align >= 4
            && size.known.is_some_and(|size| size.is_multiple_of(4));
        let unit: u64 = if in_words { 4 } else { 1 };
        let ty = self.writer.int_type(unit as u32 * 8);
        if let (Some(0), Some(size @ 1..=LONGEST_STORE)) = (byte.known, size.known) {
            let array = self.writer.ty(Shape::Array(ty, size / unit));
            let zeros = self.writer.zero(array);
            return self.store(zeros, address, access);
        }
        let pattern = match byte.known {
            Some(byte) => self.writer.number(ty, (byte & 0xff) * 0x0101_0101),
            None => byte.val,
        };
        let count = match size.known {
            Some(size) => self.writer.size(size / unit),
            None => {
                let size_type = self.writer.size_type();
                self.resize(Op::UConvert, size.val, size_type)
            }
        };
        let first = self.point_to(address, ty);
        self.repeat(count, |code, index| {
            let address = code.binary(Op::InBoundsPtrAccessChain, first, index);
            let access = MemoryOperands {
                align: unit,
                ..access
            };
            code.store(pattern, address, access);
        });
    }
}
