//! The instructions of a function's body.

use rspirv::spirv::{Decoration, MemoryAccess, Op, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Id, Section, Shape, Ty, Val, Writer};

/// How a load, store or copy touches memory.
#[derive(Clone, Copy)]
pub struct MemoryOperands {
    pub align: u64,
    pub is_volatile: bool,
}

impl MemoryOperands {
    fn operands(self) -> [u32; 2] {
        let mut mask = MemoryAccess::ALIGNED;
        mask.set(MemoryAccess::VOLATILE, self.is_volatile);
        [mask.bits(), alignment_literal(self.align)]
    }
}

fn alignment_literal(align: u64) -> u32 {
    align.clamp(1, 1 << 31) as u32
}

impl Writer {
    /// Says how a variable or a pointer parameter is aligned.
    pub fn align(&mut self, pointer: Val, align: u64) {
        self.decorate(
            pointer.id,
            Decoration::Alignment,
            &[alignment_literal(align)],
        );
    }
}

/// Appends instructions to a function.
pub struct Code<'w> {
    pub writer: &'w mut Writer,
    /// Private variables, which open the function's first block.
    pub variables: Section,
    pub body: Section,
    /// The block that instructions now go to.
    pub label: Id,
    /// The variables at module scope that the function names.
    pub interface: Vec<Val>,
    /// The casts of pointers that have been made in this block.
    casts: FxHashMap<(Id, Ty), Val>,
}

impl<'w> Code<'w> {
    pub fn new(writer: &'w mut Writer) -> Code<'w> {
        Code {
            writer,
            variables: Section::default(),
            body: Section::default(),
            label: 0,
            interface: Vec::new(),
            casts: FxHashMap::default(),
        }
    }

    /// Notes that a block begins whose `OpLabel` the caller writes.
    pub fn enter(&mut self, label: Id) {
        self.label = label;
        self.casts = FxHashMap::default();
    }

    pub fn start_block(&mut self, label: Id) {
        self.effect(Op::Label, &[label]);
        self.enter(label);
    }

    /// An instruction with no result.
    pub fn effect(&mut self, op: Op, operands: &[u32]) {
        self.body.push(op, &[operands]);
    }

    /// An instruction whose result was named beforehand.
    pub fn define(&mut self, op: Op, result: Val, operands: &[u32]) -> Val {
        let type_id = self.writer.value_type_id(result.ty);
        self.body.push(op, &[&[type_id, result.id], operands]);
        result
    }

    pub fn value(&mut self, op: Op, ty: Ty, operands: &[u32]) -> Val {
        let result = self.writer.new_val(ty);
        self.define(op, result, operands)
    }

    /// An instruction of OpenCL.std.
    pub fn extended(&mut self, number: u32, ty: Ty, operands: &[u32]) -> Val {
        let mut all = SmallVec::<[u32; 8]>::from_slice(&[self.writer.opencl_std(), number]);
        all.extend_from_slice(operands);
        self.value(Op::ExtInst, ty, &all)
    }

    /// An instruction whose result has the type of its operands.
    pub fn binary(&mut self, op: Op, lhs: Val, rhs: Val) -> Val {
        self.value(op, lhs.ty, &[lhs.id, rhs.id])
    }

    pub fn binary_with(&mut self, op: Op, lhs: Val, rhs: u64) -> Val {
        let rhs = self.writer.number(lhs.ty, rhs);
        self.binary(op, lhs, rhs)
    }

    /// An instruction that gives a Boolean for each lane.
    pub fn compare(&mut self, op: Op, lhs: Val, rhs: Val) -> Val {
        let ty = self.writer.mask_type(lhs.ty);
        self.value(op, ty, &[lhs.id, rhs.id])
    }

    pub fn compare_with(&mut self, op: Op, lhs: Val, rhs: u64) -> Val {
        let rhs = self.writer.number(lhs.ty, rhs);
        self.compare(op, lhs, rhs)
    }

    pub fn select(&mut self, mask: Val, if_true: Val, if_false: Val) -> Val {
        // Before SPIR-V 1.4 one Boolean cannot choose between vectors.
        let mask = self.splat(mask, self.writer.lanes(if_true.ty));
        let if_false = self.cast(if_false, if_true.ty);
        self.value(Op::Select, if_true.ty, &[mask.id, if_true.id, if_false.id])
    }

    /// Before SPIR-V 1.4, `OpSelect` takes no struct or array.
    pub fn select_by_branching(&mut self, condition: Val, if_true: Val, if_false: Val) -> Val {
        let [entry, detour, join] = [self.label, self.writer.new_id(), self.writer.new_id()];
        self.effect(Op::BranchConditional, &[condition.id, join, detour]);
        self.start_block(detour);
        self.effect(Op::Branch, &[join]);
        self.start_block(join);
        self.value(
            Op::Phi,
            if_true.ty,
            &[if_true.id, entry, if_false.id, detour],
        )
    }

    /// Integers that are zero where `mask` is clear, and else one or, if signed, minus one.
    pub fn extend_mask(&mut self, mask: Val, ty: Ty, is_signed: bool) -> Val {
        let bits = if is_signed { u64::MAX } else { 1 };
        let (set, clear) = (self.writer.number(ty, bits), self.writer.zero(ty));
        self.select(mask, set, clear)
    }

    /// `value` in each of `lanes` lanes, unless it has that many already.
    pub fn splat(&mut self, value: Val, lanes: u32) -> Val {
        if self.writer.lanes(value.ty) == lanes {
            return value;
        }
        let ty = self.writer.vector_type(value.ty, lanes);
        let rest = self.writer.undefined(ty).id;
        // Some drivers take `OpCompositeConstruct` only of constants.
        let first = self.value(Op::CompositeInsert, ty, &[value.id, rest, 0]);
        let mut operands = vec![first.id, rest];
        operands.resize(2 + lanes as usize, 0);
        self.value(Op::VectorShuffle, ty, &operands)
    }

    /// The same bits as a `ty`.
    pub fn cast(&mut self, value: Val, ty: Ty) -> Val {
        if value.ty == ty {
            return value;
        }
        if let Some(&earlier) = self.casts.get(&(value.id, ty)) {
            return earlier;
        }
        let cast = self.value(Op::Bitcast, ty, &[value.id]);
        self.casts.insert((value.id, ty), cast);
        cast
    }

    /// The same address, as a pointer to `pointee`.
    pub fn point_to(&mut self, pointer: Val, pointee: Ty) -> Val {
        let Some((class, _)) = self.writer.as_pointer(pointer.ty) else {
            return pointer;
        };
        let ty = self.writer.pointer_type(class, pointee);
        self.cast(pointer, ty)
    }

    /// An integer as a `ty`, extended by `OpSConvert` or `OpUConvert` if that is wider.
    pub fn resize(&mut self, op: Op, value: Val, ty: Ty) -> Val {
        if value.ty == ty {
            return value;
        }
        self.value(op, ty, &[value.id])
    }

    pub fn variable(&mut self, ty: Ty, align: u64) -> Val {
        let class = StorageClass::Function;
        let pointer = self.writer.ty(Shape::Pointer(class, ty));
        let (type_id, variable) = (self.writer.type_id(pointer), self.writer.new_val(pointer));
        self.variables
            .push(Op::Variable, &[&[type_id, variable.id, class as u32]]);
        self.writer.align(variable, align);
        variable
    }

    pub fn load(&mut self, ty: Ty, address: Val, access: MemoryOperands) -> Val {
        let address = self.point_to(address, ty);
        let [mask, align] = access.operands();
        self.value(Op::Load, ty, &[address.id, mask, align])
    }

    pub fn store(&mut self, value: Val, address: Val, access: MemoryOperands) {
        let address = self.point_to(address, value.ty);
        self.body
            .push(Op::Store, &[&[address.id, value.id], &access.operands()]);
    }

    pub fn copy(&mut self, to: Val, from: Val, size: Val, access: MemoryOperands) {
        self.body.push(
            Op::CopyMemorySized,
            &[&[to.id, from.id, size.id], &access.operands()],
        );
    }

    /// Runs what `step` emits once for each index below `count`.
    pub fn repeat(&mut self, count: Val, step: impl FnOnce(&mut Self, Val)) {
        let [header, body, exit] = [(); 3].map(|()| self.writer.new_id());
        let (entry, next) = (self.label, self.writer.new_val(count.ty));
        let [zero, one] = [0, 1].map(|bits| self.writer.number(count.ty, bits).id);
        self.effect(Op::Branch, &[header]);
        self.start_block(header);
        let index = self.value(Op::Phi, count.ty, &[zero, entry, next.id, body]);
        let more = self.compare(Op::ULessThan, index, count);
        self.effect(Op::BranchConditional, &[more.id, body, exit]);
        self.start_block(body);
        step(self, index);
        self.define(Op::IAdd, next, &[index.id, one]);
        self.effect(Op::Branch, &[header]);
        self.start_block(exit);
    }
}
