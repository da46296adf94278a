//! The llvm type for each type of cir.

use kiln_dialects::cir;
use kiln_dialects::llvm::TargetType;
use kiln_ir::{AddressSpace, Type, TypeKind};

use super::{Lowered, Lowering};

impl Lowering<'_> {
    pub(super) fn index_type(&self) -> Type {
        Type::int(self.target.address_bits().bits())
    }

    pub(super) fn space_number(&self, space: AddressSpace) -> u32 {
        if self.is_host() { 0 } else { space as u32 }
    }

    pub(super) fn ty(&mut self, ty: Type) -> Lowered<Type> {
        Ok(match ty.kind() {
            TypeKind::Index => ty.with_element(self.index_type()),
            TypeKind::Ptr(space) => ty.with_element(Type::llvm_ptr(self.space_number(space))),
            TypeKind::Int(_) | TypeKind::Float(_) => ty,
            _ => match cir::handle_base(self.src, ty).and_then(TargetType::of_handle) {
                Some(_) if self.is_host() => Type::llvm_ptr(0),
                Some(handle) => handle.intern(&mut self.b),
                None => {
                    let text = self.src.type_text(ty);
                    return Err(self.error(format!("the type {text} has no form in LLVM")));
                }
            },
        })
    }

    pub(super) fn types(&mut self, types: &[Type]) -> Lowered<Vec<Type>> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }
}
