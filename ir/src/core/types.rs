//! Types. Scalars, pointers and vectors of them are encoded in the [`Type`] itself, so passes
//! can make and inspect them with no module at hand. Other types are interned in the module.

use std::fmt;

use crate::{AddressSpace, Module};

/// A type in 32 bits: a tag, a payload, and a lane count that is zero for scalars.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u32);

/// What a type, or each lane of a vector type, is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// `!llvm.void`.
    Void,
    /// A signless integer of so many bits.
    Int(u32),
    /// An IEEE float of 16, 32 or 64 bits.
    Float(u32),
    /// An integer as wide as an address.
    Index,
    /// `!cir.ptr<global>`.
    Ptr(AddressSpace),
    /// `!llvm.ptr<1>`, in the target's own numbering.
    LlvmPtr(u32),
    /// `!cir.label`: names a construct to break out of or to continue.
    Label,
    /// See [`Module::type_data`].
    Compound,
}

/// A type that does not fit in a [`Type`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeData {
    /// `(i32, f32) -> f32`
    Function {
        params: Vec<Type>,
        results: Vec<Type>,
    },
    /// `!llvm.func<void (i32, ...)>`
    LlvmFunction {
        result: Type,
        params: Vec<Type>,
        variadic: bool,
    },
    /// `!llvm.array<4 x f32>`
    Array { len: u64, element: Type },
    /// `!llvm.struct<"name", packed (i8, f32)>`
    Struct {
        name: Option<String>,
        fields: Vec<Type>,
        packed: bool,
    },
    /// Any other dialect type, as its text after the `!`, such as `cir.handle<sampler_t>`.
    Opaque(String),
}

const TAG_BITS: u32 = 3;
const LANES_SHIFT: u32 = 20;
const COMPOUND_TAG: u32 = 7;

impl Type {
    pub const VOID: Type = Type::scalar(0, 0);
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const F16: Type = Type::scalar(2, 16);
    pub const F32: Type = Type::scalar(2, 32);
    pub const F64: Type = Type::scalar(2, 64);
    pub const INDEX: Type = Type::scalar(3, 0);
    pub const LABEL: Type = Type::scalar(6, 0);

    pub const MAX_LANES: u32 = (1 << (32 - LANES_SHIFT)) - 1;
    /// The largest integer width, and the largest number of an LLVM address space.
    pub const MAX_PAYLOAD: u32 = (1 << (LANES_SHIFT - TAG_BITS)) - 1;

    const fn scalar(tag: u32, payload: u32) -> Type {
        assert!(payload <= Type::MAX_PAYLOAD);
        Type(tag | payload << TAG_BITS)
    }

    pub const fn int(bits: u32) -> Type {
        Type::scalar(1, bits)
    }

    pub const fn ptr(space: AddressSpace) -> Type {
        Type::scalar(4, space as u32)
    }

    pub const fn llvm_ptr(space: u32) -> Type {
        Type::scalar(5, space)
    }

    /// A vector of `lanes` of this type's element.
    pub const fn vector(self, lanes: u32) -> Type {
        assert!(lanes >= 1 && lanes <= Type::MAX_LANES && !self.is_compound());
        Type(self.element().0 | lanes << LANES_SHIFT)
    }

    /// This type's shape, scalar or vector, with another element.
    pub const fn with_element(self, element: Type) -> Type {
        if self.is_vector() {
            element.vector(self.lanes())
        } else {
            element
        }
    }

    pub const fn kind(self) -> TypeKind {
        let payload = (self.0 >> TAG_BITS) & Type::MAX_PAYLOAD;
        match self.0 & COMPOUND_TAG {
            0 => TypeKind::Void,
            1 => TypeKind::Int(payload),
            2 => TypeKind::Float(payload),
            3 => TypeKind::Index,
            4 => TypeKind::Ptr(AddressSpace::ALL[payload as usize]),
            5 => TypeKind::LlvmPtr(payload),
            6 => TypeKind::Label,
            _ => TypeKind::Compound,
        }
    }

    pub const fn is_compound(self) -> bool {
        self.0 & COMPOUND_TAG == COMPOUND_TAG
    }

    pub const fn is_vector(self) -> bool {
        !self.is_compound() && self.0 >> LANES_SHIFT != 0
    }

    /// One for anything but a vector.
    pub const fn lanes(self) -> u32 {
        if self.is_vector() {
            self.0 >> LANES_SHIFT
        } else {
            1
        }
    }

    /// The type of a vector's lanes; any other type itself.
    pub const fn element(self) -> Type {
        if self.is_vector() {
            Type(self.0 & ((1 << LANES_SHIFT) - 1))
        } else {
            self
        }
    }

    /// An integer or `index`, or a vector of those.
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), TypeKind::Int(_) | TypeKind::Index)
    }

    /// A float or a vector of floats.
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), TypeKind::Float(_))
    }

    /// A pointer of either dialect, or a vector of pointers.
    pub const fn is_pointer(self) -> bool {
        matches!(self.kind(), TypeKind::Ptr(_) | TypeKind::LlvmPtr(_))
    }

    /// What a `!cir.ptr`, or a vector of them, points into.
    pub const fn address_space(self) -> Option<AddressSpace> {
        match self.kind() {
            TypeKind::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// The bits in one lane. Pointers, `index` and handles are as wide as an address.
    pub const fn element_bits(self, address_bits: u32) -> u32 {
        match self.kind() {
            TypeKind::Int(bits) | TypeKind::Float(bits) => bits,
            _ => address_bits,
        }
    }

    /// The bytes that a load or store of this scalar or vector touches: 12 for three floats.
    pub const fn store_size(self, address_bits: u32) -> u64 {
        (self.element_bits(address_bits) as u64 * self.lanes() as u64).div_ceil(8)
    }

    fn compound_number(self) -> Option<u32> {
        self.is_compound().then_some(self.0 >> TAG_BITS)
    }
}

/// The text form. A compound type needs its module: see [`Module::type_text`].
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            return write!(f, "vector<{}x{}>", self.lanes(), self.element());
        }
        match self.kind() {
            TypeKind::Void => f.write_str("!llvm.void"),
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Float(bits) => write!(f, "f{bits}"),
            TypeKind::Index => f.write_str("index"),
            TypeKind::Ptr(space) => write!(f, "!cir.ptr<{}>", space.keyword()),
            TypeKind::LlvmPtr(0) => f.write_str("!llvm.ptr"),
            TypeKind::LlvmPtr(space) => write!(f, "!llvm.ptr<{space}>"),
            TypeKind::Label => f.write_str("!cir.label"),
            TypeKind::Compound => f.write_str("a compound type"),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Module {
    pub fn intern_type(&mut self, data: TypeData) -> Type {
        Type(COMPOUND_TAG | self.types.intern(data) << TAG_BITS)
    }

    pub fn type_data(&self, ty: Type) -> Option<&TypeData> {
        Some(self.types.get(ty.compound_number()?))
    }

    pub fn function_type(&mut self, params: &[Type], results: &[Type]) -> Type {
        self.intern_type(TypeData::Function {
            params: params.to_vec(),
            results: results.to_vec(),
        })
    }

    /// What [`Self::function_type`] was given, or `None` for any other type.
    pub fn params_and_results(&self, ty: Type) -> Option<(&[Type], &[Type])> {
        match self.type_data(ty)? {
            TypeData::Function { params, results } => Some((params, results)),
            _ => None,
        }
    }

    /// This module's name for `ty` of `source`.
    pub fn import_type(&mut self, source: &Module, ty: Type) -> Type {
        let Some(mut data) = source.type_data(ty).cloned() else {
            return ty;
        };
        let parts: Vec<&mut Type> = match &mut data {
            TypeData::Function { params, results } => params.iter_mut().chain(results).collect(),
            TypeData::LlvmFunction { result, params, .. } => {
                params.iter_mut().chain([result]).collect()
            }
            TypeData::Array { element, .. } => vec![element],
            TypeData::Struct { fields, .. } => fields.iter_mut().collect(),
            TypeData::Opaque(_) => Vec::new(),
        };
        for part in parts {
            *part = self.import_type(source, *part);
        }
        self.intern_type(data)
    }
}
