//! From the llvm dialect's types to SPIR-V's.

use kiln_dialects::builtin::Base;
use kiln_dialects::llvm::target_type;
use kiln_ir::{AddressSpace, Module, Type, TypeData, TypeKind};
use rspirv::spirv::StorageClass;
use rustc_hash::FxHashMap;

use crate::Outcome;
use crate::binary::{Shape, Ty, Writer};

pub struct Types<'m> {
    module: &'m Module,
    known: FxHashMap<Type, Ty>,
}

pub fn storage_class(space: u32) -> Outcome<StorageClass> {
    use AddressSpace::*;
    Ok(match AddressSpace::from_number(space) {
        Some(Private) => StorageClass::Function,
        Some(Global | GlobalDevice | GlobalHost) => StorageClass::CrossWorkgroup,
        Some(Constant) => StorageClass::UniformConstant,
        Some(Local) => StorageClass::Workgroup,
        Some(Generic) => StorageClass::Generic,
        None => return Err(format!("address space {space}")),
    })
}

pub fn handle_shape(base: Base) -> Option<Shape> {
    match base {
        Base::Event => Some(Shape::Event),
        Base::Sampler => Some(Shape::Sampler),
        _ => base.image().map(Shape::Image),
    }
}

impl<'m> Types<'m> {
    pub fn new(module: &'m Module) -> Types<'m> {
        let known = FxHashMap::default();
        Types { module, known }
    }

    /// An opaque pointer becomes a pointer to bytes.
    pub fn convert(&mut self, writer: &mut Writer, ty: Type) -> Outcome<Ty> {
        if let Some(&known) = self.known.get(&ty) {
            return Ok(known);
        }
        let shape = kiln_ir::with_stack(|| self.shape(writer, ty))?;
        let converted = writer.ty(shape);
        self.known.insert(ty, converted);
        Ok(converted)
    }

    /// As [`Self::convert`], for what is kept in memory, where a Boolean has no form.
    pub fn stored(&mut self, writer: &mut Writer, ty: Type) -> Outcome<Ty> {
        if ty.element() == Type::I1 {
            return Err(format!("`{ty}` in memory"));
        }
        self.convert(writer, ty)
    }

    fn shape(&mut self, writer: &mut Writer, ty: Type) -> Outcome<Shape> {
        let module = self.module;
        let refusal = || format!("the type `{}`", module.type_text(ty));
        if ty.is_vector() {
            if ty.is_pointer() || !matches!(ty.lanes(), 2..=4 | 8 | 16) {
                return Err(refusal());
            }
            let element = self.convert(writer, ty.element())?;
            return Ok(Shape::Vector(element, ty.lanes()));
        }
        Ok(match (ty.kind(), module.type_data(ty)) {
            (TypeKind::Void, _) => Shape::Void,
            (TypeKind::Int(1), _) => Shape::Bool,
            (TypeKind::Int(bits @ (8 | 16 | 32 | 64)), _) => Shape::Int(bits),
            (TypeKind::Float(bits), _) => Shape::Float(bits),
            (TypeKind::LlvmPtr(space), _) => {
                Shape::Pointer(storage_class(space)?, writer.int_type(8))
            }
            // SPIR-V has no empty array, but an empty struct takes as little room.
            (_, Some(TypeData::Array { len: 0, .. })) => Shape::Struct {
                fields: Vec::new(),
                packed: false,
            },
            (_, Some(&TypeData::Array { len, element })) => {
                Shape::Array(self.stored(writer, element)?, len)
            }
            (_, Some(TypeData::Struct { fields, packed, .. })) => Shape::Struct {
                fields: fields
                    .iter()
                    .map(|&field| self.convert(writer, field))
                    .collect::<Outcome<_>>()?,
                packed: *packed,
            },
            _ => (target_type(module, ty).and_then(|ty| handle_shape(ty.handle()?)))
                .ok_or_else(refusal)?,
        })
    }
}
