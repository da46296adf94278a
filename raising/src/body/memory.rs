//! Addresses and accesses.

use kiln_dialects::cir::{
    self, AtomicKind, BinaryKind, Break, Build, Continue, Loop, Offset, Predicate,
};
use kiln_dialects::llvm::{self, AtomicOrdering, GepIndex, Instruction, ParamAttrs};
use kiln_ir::{Op, Type, TypeData, Value};

use super::Body;
use crate::Outcome;

/// That of a place `offset` bytes after one that has `align`.
fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

impl Body<'_, '_> {
    pub(super) fn memory(&mut self, op: Op, args: &[Value]) -> Outcome<Vec<Value>> {
        let m = self.m;
        let pointer_align = |index| ParamAttrs::of(m, op, index).align.unwrap_or(1);
        Ok(match Instruction::of(m, op) {
            Instruction::Alloca(alloca) => {
                let Some(count) = m.constant_int(alloca.count(m)) else {
                    return self.refuse("an array whose length is not constant");
                };
                let each = self.layout.extent(alloca.elem_type(m));
                let align = alloca.alignment(m).unwrap_or(each.align);
                vec![self.allocate(each.size.saturating_mul(count as u64), align)]
            }
            Instruction::GetElementPtr(gep) => vec![self.element(gep, args)],
            Instruction::Load(load) if load.ordering(m) != AtomicOrdering::NotAtomic => {
                let ty = self.layout.leaf_type(&mut self.b, m.ty(load.result(m)))?;
                let zero = self.b.zero(ty);
                vec![self.atomic(AtomicKind::Or, args[0], zero, load.ordering(m))]
            }
            Instruction::Store(store) if store.ordering(m) != AtomicOrdering::NotAtomic => {
                self.atomic(AtomicKind::Exchange, args[1], args[0], store.ordering(m));
                Vec::new()
            }
            Instruction::Load(load) => {
                let places = self.places(args[0], m.ty(load.result(m)), load.alignment(m))?;
                let read = |(address, ty, align)| self.read(address, ty, align, load.volatile(m));
                places.into_iter().map(read).collect()
            }
            Instruction::Store(store) => {
                let (address, ty) = (args[args.len() - 1], m.ty(store.value(m)));
                let places = self.places(address, ty, store.alignment(m))?;
                for ((address, _, align), &leaf) in places.into_iter().zip(args) {
                    self.write(address, leaf, align, store.volatile(m));
                }
                Vec::new()
            }
            Instruction::Memcpy(_) => {
                match self.b.constant_int(args[2]) {
                    Some(0) => {}
                    Some(size) => {
                        let align = pointer_align(0).min(pointer_align(1));
                        cir::CopyBytes::build(&mut self.b, args[0], args[1], size as u64, align);
                    }
                    None => self.each_byte(args[0], args[1], args[2])?,
                }
                Vec::new()
            }
            Instruction::Memset(_) => {
                match (self.b.constant_int(args[1]), self.b.constant_int(args[2])) {
                    (Some(0), Some(size @ 1..)) => {
                        cir::Fill::build(&mut self.b, args[0], size as u64, pointer_align(0));
                    }
                    _ => self.each_byte(args[0], args[1], args[2])?,
                }
                Vec::new()
            }
            Instruction::AtomicRmw(update) => {
                vec![self.update(update.kind(m), args[0], args[1], update.ordering(m))?]
            }
            Instruction::CmpXchg(exchange) => {
                self.fence(exchange.success_ordering(m));
                let old = cir::CompareExchange::build(&mut self.b, args[0], args[1], args[2]);
                self.fence(exchange.success_ordering(m));
                vec![old, self.b.compare(Predicate::Eq, old, args[1])]
            }
            Instruction::Fence(_) => {
                self.fence(AtomicOrdering::SeqCst);
                Vec::new()
            }
            _ => return self.refuse(&format!("'{}'", m.def(op).name)),
        })
    }

    /// The address, type and alignment of each leaf of a value in memory.
    fn places(
        &mut self,
        address: Value,
        ty: Type,
        align: Option<u64>,
    ) -> Outcome<Vec<(Value, Type, u64)>> {
        let align = align.unwrap_or_else(|| self.layout.extent(ty).align);
        let leaves = self.layout.leaves(&mut self.b, ty)?.into_iter();
        Ok(Vec::from_iter(leaves.map(|(offset, ty)| {
            (
                self.b.offset_bytes(address, offset as i64),
                ty,
                align_at(align, offset),
            )
        })))
    }

    fn element(&mut self, gep: llvm::GetElementPtr, args: &[Value]) -> Value {
        let (m, mut address, mut dynamic) = (self.m, args[0], args[1..].iter());
        let mut ty = gep.elem_type(m);
        for (position, index) in gep.indices(m).enumerate() {
            let value = match index {
                GepIndex::Constant(number) => self.b.int(number.into(), Type::INDEX),
                GepIndex::Dynamic(_) => *dynamic.next().expect("each is an operand"),
            };
            if position > 0 {
                let is_struct = matches!(m.type_data(ty), Some(TypeData::Struct { .. }));
                let member = self.layout.member(ty, index.constant(m).unwrap_or(0));
                ty = member.ty;
                if is_struct {
                    address = self.b.offset_bytes(address, member.offset as i64);
                    continue;
                }
            }
            let wide = self.b.ty(value).with_element(Type::INDEX);
            let (value, scale) = (
                self.b.resize(value, wide, true),
                self.layout.extent(ty).size,
            );
            address = Offset::build(&mut self.b, address, value, scale);
        }
        address
    }

    /// Writes `count` bytes: those that `source` points to, or `source` itself.
    fn each_byte(&mut self, destination: Value, source: Value, count: Value) -> Outcome<()> {
        let (zero, count) = (
            self.b.zero(Type::INDEX),
            self.b.resize(count, Type::INDEX, false),
        );
        let repeat = Loop::create(&mut self.b, &[zero], &[]);
        let (label, at) = (repeat.label(&self.b), repeat.carried(&self.b)[0]);
        self.within(repeat.block(&self.b), |this| {
            let is_left = this.b.compare(Predicate::Ult, at, count);
            this.when(is_left, false, |this| {
                Break::build(&mut this.b, label, &[]);
                Ok(())
            })?;
            let b = &mut this.b;
            let mut byte = source;
            if b.ty(source).is_pointer() {
                let address = Offset::build(b, source, at, 1);
                byte = b.load(address, Type::I8, 1);
            }
            let address = Offset::build(b, destination, at, 1);
            b.store(address, byte, 1);
            let next = b.binary_int(BinaryKind::Add, at, 1);
            Continue::build(b, label, &[next]);
            Ok(())
        })
    }
}
