//! The llvm type for each type of cir.

use kiln_dialects::cir;
use kiln_dialects::llvm::TargetType;
use kiln_ir::{AddressSpace, Type, TypeKind};

use super::{Lowered, Lowering};

/// Each kind of image, with SPIR-V's dimension, depth and arrayed operands.
const IMAGES: [(&str, [u32; 3]); 8] = [
    ("image1d", [0, 0, 0]),
    ("image1d_array", [0, 0, 1]),
    ("image1d_buffer", [5, 0, 0]),
    ("image2d", [1, 0, 0]),
    ("image2d_array", [1, 0, 1]),
    ("image2d_depth", [1, 1, 0]),
    ("image2d_array_depth", [1, 1, 1]),
    ("image3d", [2, 0, 0]),
];

/// The endings of an image's name, in the order of SPIR-V's access qualifiers.
const ACCESSES: [&str; 3] = ["_ro_t", "_wo_t", "_rw_t"];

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
            _ => match cir::handle_name(self.src, ty).and_then(target_type) {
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

/// What clang makes of a handle.
fn target_type(handle: &str) -> Option<TargetType<'static>> {
    let (name, int_params) = match handle {
        "event_t" => ("spirv.Event", Vec::new()),
        "sampler_t" => ("spirv.Sampler", Vec::new()),
        _ => ("spirv.Image", image_params(handle)?),
    };
    Some(TargetType {
        name,
        void_param: !int_params.is_empty(),
        int_params,
    })
}

fn image_params(handle: &str) -> Option<Vec<u32>> {
    let mut endings = ACCESSES.iter().zip(0..);
    let (kind, access) =
        endings.find_map(|(ending, access)| Some((handle.strip_suffix(ending)?, access)))?;
    let [dimension, depth, arrayed] = IMAGES.iter().find(|image| image.0 == kind)?.1;
    Some(vec![dimension, depth, arrayed, 0, 0, 0, access])
}
