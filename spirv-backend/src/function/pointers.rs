//! Gives opaque pointers their types.
//!
//! A pointer takes the type of the op that defines it, and is cast where a use differs. Where
//! that op says only how many bytes are meant, or nothing, the pointer's uses decide.

use kiln_dialects::llvm::{Alloca, GepIndex, GetElementPtr, Instruction, NoWrap};
use kiln_ir::{Module, Type, TypeData, Use, Value};
use rspirv::spirv::Op;
use smallvec::SmallVec;

use super::Function;
use crate::Outcome;
use crate::binary::{Id, Shape, Ty, Val};

/// Whether `ty` tells only a size.
fn is_bytes(module: &Module, ty: Type) -> bool {
    match module.type_data(ty) {
        Some(&TypeData::Array { element, .. }) => element == Type::I8,
        _ => ty == Type::I8,
    }
}

/// The type that a use takes its pointer to point to.
fn pointee_at(module: &Module, Use { op, index }: Use) -> Option<Type> {
    match (Instruction::of(module, op), index) {
        (Instruction::Load(load), _) => Some(module.ty(load.result(module))),
        (Instruction::Store(store), 1) => Some(module.ty(store.value(module))),
        (Instruction::GetElementPtr(gep), 0) => {
            Some(gep.elem_type(module)).filter(|&ty| !is_bytes(module, ty))
        }
        _ => None,
    }
}

impl Function<'_, '_> {
    /// What some use of `value` takes it to point to, if it is a pointer.
    pub(super) fn pointee_wanted(&mut self, value: Value) -> Option<Ty> {
        let module = self.module;
        if !module.ty(value).is_pointer() {
            return None;
        }
        let ty = module.uses(value).find_map(|at| pointee_at(module, at))?;
        // A type that SPIR-V lacks is reported at that use.
        self.stored(ty).ok()
    }

    /// The type of `value`, which if it is a pointer points to `pointee` or else to bytes.
    pub(super) fn type_with_pointee(&mut self, value: Value, pointee: Option<Ty>) -> Outcome<Ty> {
        let ty = self.convert(self.module.ty(value))?;
        Ok(match (self.code.writer.as_pointer(ty), pointee) {
            (Some((class, _)), Some(pointee)) => self.code.writer.pointer_type(class, pointee),
            _ => ty,
        })
    }

    /// `ty`, or a type of its size that the uses of `pointer` would have no need to cast from.
    fn fitting_pointee(&mut self, pointer: Value, ty: Ty) -> Ty {
        let wanted = self.pointee_wanted(pointer);
        let writer = &self.code.writer;
        wanted
            .filter(|&wanted| writer.size_of(wanted) == writer.size_of(ty))
            .unwrap_or(ty)
    }

    pub(super) fn alloca(&mut self, op: Alloca) -> Outcome<Val> {
        let module = self.module;
        if module.parent_block(op.0) != self.func.entry_block(module) {
            return Err("`llvm.alloca` outside the first block".into());
        }
        let element = self.stored(op.elem_type(module))?;
        let align = op
            .alignment(module)
            .unwrap_or(self.code.writer.align_of(element));
        let ty = match module.constant_int(op.count(module)) {
            Some(0 | 1) => element,
            Some(count @ 2..) => self.code.writer.ty(Shape::Array(element, count as u64)),
            _ => return Err("`llvm.alloca` of a size that is not known".into()),
        };
        let ty = self.fitting_pointee(op.result(module), ty);
        let variable = self.code.variable(ty, align);
        // clang always says this. Without it, Intel's CPU compiler clears only a part of an array
        // when it gives each lane of a vector its own.
        if matches!(self.code.writer.shape(ty), Shape::Array(..)) {
            self.code.effect(Op::LifetimeStart, &[variable.id, 0]);
        }
        Ok(variable)
    }

    pub(super) fn element_pointer(&mut self, op: GetElementPtr) -> Outcome<Val> {
        let module = self.module;
        // This refuses vectors of pointers.
        self.result_type(op.0)?;
        let mut base = self.val(op.base(module))?;
        let mut pointee = self.stored(op.elem_type(module))?;
        let mut indices = op.indices(module);
        let mut operands = SmallVec::<[Id; 4]>::from_slice(&[base.id]);
        let Some(first) = indices.next() else {
            return Ok(base);
        };
        if op.raw_indices(module).len() == 1 {
            // A step over whole values depends only on their size.
            let writer = &self.code.writer;
            let own = writer
                .as_pointer(base.ty)
                .map_or(pointee, |pointer| pointer.1);
            let fits = |ty| writer.size_of(ty) == writer.size_of(pointee);
            match *writer.shape(own) {
                _ if fits(own) => pointee = own,
                Shape::Array(element, _) if fits(element) => {
                    operands.push(self.code.writer.size(0).id);
                    pointee = element;
                }
                _ => pointee = self.fitting_pointee(op.result(module), pointee),
            }
        }
        if operands.len() == 1 {
            base = self.code.point_to(base, pointee);
            operands[0] = base.id;
        }
        operands.push(self.index(first, None)?);
        for index in indices {
            operands.push(self.index(index, Some(pointee))?);
            let member = self
                .code
                .writer
                .member(pointee, index.constant(module).unwrap_or(0) as u64);
            pointee = member.ok_or("an index into an empty array")?;
        }
        let opcode = if op.no_wrap(module).contains(NoWrap::INBOUNDS) {
            Op::InBoundsPtrAccessChain
        } else {
            Op::PtrAccessChain
        };
        let ty = self.type_with_pointee(op.result(module), Some(pointee))?;
        Ok(self.code.value(opcode, ty, &operands))
    }

    fn index(&mut self, index: GepIndex, into: Option<Ty>) -> Outcome<Id> {
        let writer = &mut *self.code.writer;
        let is_field = into.is_some_and(|ty| matches!(writer.shape(ty), Shape::Struct { .. }));
        Ok(match index {
            GepIndex::Constant(field) if is_field => writer.word(field as u32),
            GepIndex::Constant(index) => writer.size(i64::from(index) as u64).id,
            GepIndex::Dynamic(value) => self.integer(value, true)?.id,
        })
    }
}
