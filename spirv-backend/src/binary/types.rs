//! Types and their layout. A type is declared only once an instruction names it, so one that is
//! merely considered costs no capability.

use kiln_abi::image::{AccessQualifier, ImageKind, ImageType};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass};
use rustc_hash::FxHashMap;

use super::{Id, Writer};

/// An interned [`Shape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    Vector(Ty, u32),
    Pointer(StorageClass, Ty),
    /// Never empty.
    Array(Ty, u64),
    Struct {
        fields: Vec<Ty>,
        packed: bool,
    },
    /// The result, then the parameters.
    Function(Vec<Ty>),
    Event,
    Sampler,
    Image(ImageType),
    SampledImage(Ty),
}

struct Entry {
    shape: Shape,
    size: u64,
    align: u64,
    id: Option<Id>,
}

#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    by_shape: FxHashMap<Shape, Ty>,
}

fn round_up(size: u64, align: u64) -> u64 {
    size.div_ceil(align).saturating_mul(align)
}

impl Writer {
    pub fn ty(&mut self, shape: Shape) -> Ty {
        if let Some(&ty) = self.types.by_shape.get(&shape) {
            return ty;
        }
        let ty = Ty(self.types.entries.len() as u32);
        let (size, align) = self.layout(&shape);
        self.types.by_shape.insert(shape.clone(), ty);
        self.types.entries.push(Entry {
            shape,
            size,
            align,
            id: None,
        });
        ty
    }

    pub fn int_type(&mut self, bits: u32) -> Ty {
        self.ty(Shape::Int(bits))
    }

    /// `size_t`.
    pub fn size_type(&mut self) -> Ty {
        self.int_type(self.address_bits.bits())
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Ty) -> Ty {
        self.ty(Shape::Pointer(class, pointee))
    }

    /// A vector, or for one lane the element itself.
    pub fn vector_type(&mut self, element: Ty, lanes: u32) -> Ty {
        match lanes {
            1 => element,
            _ => self.ty(Shape::Vector(element, lanes)),
        }
    }

    /// A Boolean for each lane of `ty`.
    pub fn mask_type(&mut self, ty: Ty) -> Ty {
        let bool = self.ty(Shape::Bool);
        self.vector_type(bool, self.lanes(ty))
    }

    /// A 32-bit integer for each lane of `ty`.
    pub fn words_like(&mut self, ty: Ty) -> Ty {
        let word = self.int_type(32);
        self.vector_type(word, self.lanes(ty))
    }

    fn entry(&self, ty: Ty) -> &Entry {
        &self.types.entries[ty.0 as usize]
    }

    pub fn shape(&self, ty: Ty) -> &Shape {
        &self.entry(ty).shape
    }

    /// One for anything but a vector.
    pub fn lanes(&self, ty: Ty) -> u32 {
        match *self.shape(ty) {
            Shape::Vector(_, lanes) => lanes,
            _ => 1,
        }
    }

    /// The type of a vector's lanes; any other type itself.
    pub fn element(&self, ty: Ty) -> Ty {
        match *self.shape(ty) {
            Shape::Vector(element, _) => element,
            _ => ty,
        }
    }

    /// A Boolean or a vector of them.
    pub fn is_mask(&self, ty: Ty) -> bool {
        *self.shape(self.element(ty)) == Shape::Bool
    }

    pub fn as_pointer(&self, ty: Ty) -> Option<(StorageClass, Ty)> {
        match *self.shape(ty) {
            Shape::Pointer(class, pointee) => Some((class, pointee)),
            _ => None,
        }
    }

    /// The type of a member of a vector, array or struct.
    pub fn member(&self, ty: Ty, index: u64) -> Option<Ty> {
        match self.shape(ty) {
            &Shape::Vector(element, _) | &Shape::Array(element, _) => Some(element),
            Shape::Struct { fields, .. } => fields.get(index as usize).copied(),
            _ => None,
        }
    }

    /// `sizeof`, in which a vector of three takes the room of four.
    pub fn size_of(&self, ty: Ty) -> u64 {
        self.entry(ty).size
    }

    pub fn align_of(&self, ty: Ty) -> u64 {
        self.entry(ty).align
    }

    /// Where a member of a vector, array or struct starts. The index of an array may be negative.
    pub fn offset_of(&self, ty: Ty, index: u64) -> u64 {
        let Some(member) = self.member(ty, index) else {
            return 0;
        };
        match *self.shape(ty) {
            Shape::Struct { ref fields, packed } => {
                let (end, _) = self.end_and_align(&fields[..index as usize], packed);
                round_up(end, if packed { 1 } else { self.align_of(member) })
            }
            _ => self.size_of(member).wrapping_mul(index),
        }
    }

    fn layout(&self, shape: &Shape) -> (u64, u64) {
        let size = match *shape {
            Shape::Void | Shape::Function(_) => return (0, 1),
            Shape::Bool => 1,
            Shape::Int(bits) | Shape::Float(bits) => u64::from(bits / 8),
            Shape::Vector(element, lanes) => {
                self.size_of(element) * u64::from(lanes.next_power_of_two())
            }
            Shape::Pointer(..)
            | Shape::Event
            | Shape::Sampler
            | Shape::Image(_)
            | Shape::SampledImage(_) => self.address_bits.bytes(),
            Shape::Array(element, len) => {
                let size = self.size_of(element).saturating_mul(len);
                return (size, self.align_of(element));
            }
            Shape::Struct { ref fields, packed } => {
                let (end, align) = self.end_and_align(fields, packed);
                return (round_up(end, align), align);
            }
        };
        (size, size)
    }

    fn end_and_align(&self, fields: &[Ty], packed: bool) -> (u64, u64) {
        let (mut size, mut align) = (0, 1);
        for &field in fields {
            let field_align = if packed { 1 } else { self.align_of(field) };
            size = round_up(size, field_align).saturating_add(self.size_of(field));
            align = align.max(field_align);
        }
        (size, align)
    }

    /// The type's id, declaring it if this is its first use.
    pub fn type_id(&mut self, ty: Ty) -> Id {
        if let Some(id) = self.entry(ty).id {
            return id;
        }
        let shape = self.shape(ty).clone();
        let (op, operands) = kiln_ir::with_stack(|| self.declaration(&shape));
        let id = self.new_id();
        self.declarations.push(op, &[&[id], &operands]);
        self.capabilities.extend(capability_for(&shape));
        if let Shape::Struct { packed: true, .. } = shape {
            self.decorate(id, Decoration::CPacked, &[]);
        }
        self.types.entries[ty.0 as usize].id = Some(id);
        id
    }

    /// The id of the type of a value. To point to a `half` takes less than to hold one.
    pub fn value_type_id(&mut self, ty: Ty) -> Id {
        if *self.shape(self.element(ty)) == Shape::Float(16) {
            self.require(Capability::Float16);
        }
        self.type_id(ty)
    }

    fn declaration(&mut self, shape: &Shape) -> (Op, Vec<u32>) {
        let mut ids = |types: &[Ty]| types.iter().map(|&ty| self.type_id(ty)).collect();
        match *shape {
            Shape::Void => (Op::TypeVoid, vec![]),
            Shape::Bool => (Op::TypeBool, vec![]),
            Shape::Int(bits) => (Op::TypeInt, vec![bits, 0]),
            Shape::Float(bits) => (Op::TypeFloat, vec![bits]),
            Shape::Event => (Op::TypeEvent, vec![]),
            Shape::Sampler => (Op::TypeSampler, vec![]),
            Shape::SampledImage(image) => (Op::TypeSampledImage, ids(&[image])),
            Shape::Image(image) => {
                self.capabilities.extend(capabilities_for(image));
                let void = self.ty(Shape::Void);
                let operands = [self.type_id(void)]
                    .into_iter()
                    .chain(image.spirv_operands());
                (Op::TypeImage, operands.collect())
            }
            Shape::Struct { ref fields, .. } => (Op::TypeStruct, ids(fields)),
            Shape::Function(ref parts) => (Op::TypeFunction, ids(parts)),
            Shape::Vector(element, lanes) => (Op::TypeVector, vec![self.type_id(element), lanes]),
            Shape::Pointer(class, pointee) => {
                (Op::TypePointer, vec![class as u32, self.type_id(pointee)])
            }
            Shape::Array(element, len) => {
                let len_type = self.int_type(if len >> 31 == 0 { 32 } else { 64 });
                let len = self.number(len_type, len);
                (Op::TypeArray, vec![self.type_id(element), len.id])
            }
        }
    }
}

fn capability_for(shape: &Shape) -> Option<Capability> {
    Some(match shape {
        Shape::Int(8) => Capability::Int8,
        Shape::Int(16) => Capability::Int16,
        Shape::Int(64) => Capability::Int64,
        Shape::Float(16) => Capability::Float16Buffer,
        Shape::Float(64) => Capability::Float64,
        Shape::Sampler | Shape::Image(_) => Capability::ImageBasic,
        Shape::Vector(_, 8 | 16) => Capability::Vector16,
        Shape::Pointer(StorageClass::Generic, _) => Capability::GenericPointer,
        _ => return None,
    })
}

fn capabilities_for(image: ImageType) -> impl Iterator<Item = Capability> {
    let of_kind = match image.kind {
        ImageKind::Line | ImageKind::LineArray => Some(Capability::Sampled1D),
        ImageKind::LineBuffer => Some(Capability::SampledBuffer),
        _ => None,
    };
    let of_access =
        (image.access == AccessQualifier::ReadWrite).then_some(Capability::ImageReadWrite);
    of_kind.into_iter().chain(of_access)
}
