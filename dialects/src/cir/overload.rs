//! From a `cir.builtin` to its overload.

use kiln_ir::{Module, Type, TypeKind};
use smallvec::SmallVec;

use super::{CallBuiltin, address_bits, handle_base};
use crate::builtin::{Base, CType, Overload};

impl CallBuiltin {
    /// `None` if no overload takes the operands, as for vectors of more than 16 lanes.
    pub fn overload(self, module: &Module) -> Option<Overload> {
        self.overload_for(module, |ty| ty)
    }

    /// The overload for one lane of an elementwise call.
    pub fn lane_overload(self, module: &Module) -> Option<Overload> {
        self.overload_for(module, Type::element)
    }

    fn overload_for(self, module: &Module, adjust: fn(Type) -> Type) -> Option<Overload> {
        let operands = self
            .args(module)
            .iter()
            .map(|&arg| signless(module, adjust(module.ty(arg))));
        Overload::recover(
            module.str(self.name(module)),
            self.unsigned(module),
            &operands.collect::<Option<SmallVec<[_; 5]>>>()?,
            address_bits(module),
        )
    }
}

fn signless(module: &Module, ty: Type) -> Option<CType> {
    let base = match ty.kind() {
        TypeKind::Ptr(space) => return Some(CType::scalar(Base::Void).pointer_in(space)),
        TypeKind::Int(bits) => Base::integer(bits, false)?,
        TypeKind::Index => Base::PtrDiff,
        TypeKind::Float(16) => Base::Half,
        TypeKind::Float(32) => Base::Float,
        TypeKind::Float(64) => Base::Double,
        TypeKind::Compound => handle_base(module, ty)?,
        _ => return None,
    };
    Some(CType::vector(base, ty.lanes().try_into().ok()?))
}
