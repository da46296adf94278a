//! Atomic instructions, for the built-ins and for the llvm dialect's ops alike.

use rspirv::spirv::{Capability, MemorySemantics, Op, Scope, StorageClass};

use crate::Outcome;
use crate::binary::{Code, Id, Shape, Val};

impl Code<'_> {
    /// The pointer, scope and semantics that an atomic instruction on `address` starts with.
    pub fn atomic_operands(&mut self, address: Val, order: MemorySemantics) -> Outcome<[Id; 3]> {
        let (class, ty) = self
            .writer
            .as_pointer(address.ty)
            .ok_or("an atomic operation on this operand")?;
        match self.writer.shape(ty) {
            Shape::Int(32) | Shape::Float(32) => {}
            Shape::Int(64) | Shape::Float(64) => self.writer.require(Capability::Int64Atomics),
            _ => return Err("an atomic operation on anything but a 32- or 64-bit number".into()),
        }
        if class == StorageClass::UniformConstant {
            return Err("an atomic operation on `constant` memory".into());
        }
        let scope = self.writer.word(Scope::Device as u32);
        Ok([address.id, scope, self.semantics(order)])
    }

    /// An order that holds for local and global memory alike.
    pub fn semantics(&mut self, mut order: MemorySemantics) -> Id {
        if !order.is_empty() {
            order |= MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        }
        self.writer.word(order.bits())
    }

    /// A read-modify-write. A compare-and-exchange takes the expected value, then the new one.
    pub fn atomic(
        &mut self,
        op: Op,
        address: Val,
        values: &[Val],
        order: MemorySemantics,
    ) -> Outcome<Val> {
        let mut operands = self.atomic_operands(address, order)?.to_vec();
        if op == Op::AtomicCompareExchange {
            // A failed exchange stores nothing, so it cannot release.
            let on_failure = match order {
                MemorySemantics::RELEASE => MemorySemantics::RELAXED,
                MemorySemantics::ACQUIRE_RELEASE => MemorySemantics::ACQUIRE,
                _ => order,
            };
            operands.push(self.semantics(on_failure));
        }
        operands.extend(values.iter().rev().map(|value| value.id));
        let ty = self
            .writer
            .as_pointer(address.ty)
            .map_or(address.ty, |pointer| pointer.1);
        Ok(self.value(op, ty, &operands))
    }
}
