//! A pointer to local memory has 32 bits on AMD's GPUs, but the module has given it 64 in every
//! struct, array and copy. So in memory it becomes an integer of that width.

use kiln_dialects::llvm::{Build, CastKind, Instruction};
use kiln_ir::{AddressSpace, Builder, Module, Op, Type, TypeData, ValueMap, with_stack};
use rustc_hash::FxHashMap;

const POINTER: Type = Type::llvm_ptr(AddressSpace::Local as u32);

pub fn widen_in_memory(module: &mut Module) {
    let known = &mut FxHashMap::default();
    for op in module.nested_ops(module.root()) {
        match Instruction::of(module, op) {
            Instruction::Alloca(slot) => {
                let ty = widened(module, slot.elem_type(module), known);
                slot.set_elem_type(module, ty);
            }
            Instruction::GetElementPtr(step) => {
                let ty = widened(module, step.elem_type(module), known);
                step.set_elem_type(module, ty);
            }
            Instruction::Global(variable) => {
                let ty = widened(module, variable.global_type(module), known);
                variable.set_global_type(module, ty);
                // No initialiser can name local memory, so such a pointer is null or undefined there.
                let parts = module.nested_ops(op).into_iter();
                for part in Vec::from_iter(parts.flat_map(|op| module.results(op).to_vec())) {
                    let ty = widened(module, module.ty(part), known);
                    module.set_type(part, ty);
                }
            }
            Instruction::Store(store) if module.ty(store.value(module)) == POINTER => {
                let (pointer, b) = (store.value(module), &mut Builder::before(module, op));
                let number = b.convert(CastKind::PtrToInt, pointer, Type::I64);
                b.set_operand(op, 0, number);
            }
            Instruction::Load(_) if module.ty(module.result(op)) == POINTER => {
                load_number(module, op)
            }
            _ => {}
        }
    }
}

fn load_number(module: &mut Module, load: Op) {
    let b = &mut Builder::before(module, load);
    let copy = b.clone_op(load, &mut ValueMap::default());
    let number = b.result(copy);
    b.set_type(number, Type::I64);
    let pointer = b.convert(CastKind::IntToPtr, number, POINTER);
    module.replace_op(load, &[pointer]);
}

fn widened(module: &mut Module, ty: Type, known: &mut FxHashMap<Type, Type>) -> Type {
    if let Some(&found) = known.get(&ty) {
        return found;
    }
    let data = module.type_data(ty).cloned();
    let mut part = |ty| with_stack(|| widened(module, ty, known));
    let wide = match data {
        Some(TypeData::Array { len, element }) => TypeData::Array {
            len,
            element: part(element),
        },
        Some(TypeData::Struct {
            name,
            fields,
            packed,
        }) => {
            let wide = Vec::from_iter(fields.iter().copied().map(part));
            TypeData::Struct {
                name: name.filter(|_| wide == fields),
                fields: wide,
                packed,
            }
        }
        _ if ty == POINTER => return Type::I64,
        _ => return ty,
    };
    let wide = module.intern_type(wide);
    known.insert(ty, wide);
    wide
}
