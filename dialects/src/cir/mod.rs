//! The cir dialect: OpenCL C in structured SSA form.
//!
//! Values are scalars, vectors and handles. Structs and arrays exist only in memory, laid out by
//! the frontend, so pointers are opaque and offsets count bytes. Every region has one block.

mod arithmetic;
mod build;
mod control;
mod evaluate;
mod fold;
mod function;
mod memory;
mod overload;
mod sub_group;
mod vector;
mod work_item;

use kiln_ir::{Attr, Builder, Module, Name, Type, Value};

pub use crate::bits::{sign_extend, zero_extend};
pub use arithmetic::*;
pub use build::Build;
pub use control::*;
pub use evaluate::*;
pub use fold::is_poison;
pub use function::*;
pub use memory::*;
pub use sub_group::*;
pub use vector::*;
pub use work_item::*;

use crate::builtin::Base;
use crate::checks::{first_operand_type, require, require_types};
use kiln_abi::image::ImageType;
use kiln_abi::target::AddressBits;

kiln_ir::dialect! {
    /// OpenCL C in structured SSA form. Its ops take `index` wherever they take an integer.
    "cir" {
        ops: [
            Func, Global, AddressOf, Call, CallBuiltin,
            Constant, Poison, Binary, Negate, Compare, Cast, Select,
            Splat, Vector, Extract, Insert, Shuffle,
            Alloca, Offset, Narrow, Load, Store, CopyBytes, Fill, Prefetch, Atomic, CompareExchange,
            WorkItem, Barrier, Fence,
            SubGroupShuffle, SubGroupBallot, SubGroupCombine, SubGroupBarrier,
            If, Unlikely, Scope, Loop, Yield, Break, Continue, Return, Unreachable,
        ],
        materialize: materialize,
    }
}

kiln_ir::constraints! {
    pub Bit = "an i1", |ty| ty == Type::I1;
    pub Bits = "an i1 or a vector of them", |ty| ty.element() == Type::I1;
    pub Word = "an i32", |ty| ty == Type::I32;
    pub Integer = "an integer or index", |ty| ty.is_integer() && !ty.is_vector();
    pub Indices = "an index or a vector of them", |ty| ty.element() == Type::INDEX;
    pub Floats = "a float or a vector of them", Type::is_float;
    pub Number = "a number of 8 bits or more", |ty| (ty.is_integer() || ty.is_float()) && !ty.is_vector() && ty != Type::I1;
    pub Numbers = "a number or a vector of them", |ty| ty.is_integer() || ty.is_float();
    pub Pointer = "a pointer", |ty| ty.address_space().is_some() && !ty.is_vector();
    pub Pointers = "a pointer or a vector of them", |ty| ty.address_space().is_some();
    pub Scalar = "a number or a pointer", |ty| is_plain(ty) && !ty.is_vector();
    pub AnyVector = "a vector", |ty| is_plain(ty) && ty.is_vector();
    pub Plain = "a number, a pointer or a vector of them", is_plain;
    pub Data = "a number, pointer, vector or handle", is_data;
    pub Label = "a label", |ty| ty == Type::LABEL;
}

fn is_plain(ty: Type) -> bool {
    ty.is_integer() || ty.is_float() || ty.address_space().is_some()
}

fn is_data(ty: Type) -> bool {
    is_plain(ty) || ty.is_compound()
}

const ADDRESS_BITS: Name = Name("kiln.address_bits");

/// The address width that the module's sizes and offsets were computed for.
pub fn address_bits(module: &Module) -> AddressBits {
    declared_address_bits(module).unwrap_or_default()
}

/// `None` for a module that does not say.
pub fn declared_address_bits(module: &Module) -> Option<AddressBits> {
    let bits = module
        .attr(module.root(), ADDRESS_BITS)
        .and_then(Attr::as_int);
    bits.and_then(|bits| AddressBits::from_bits(bits as u32))
}

pub fn set_address_bits(module: &mut Module, bits: AddressBits) {
    module.set_attr(
        module.root(),
        ADDRESS_BITS,
        Attr::int(bits.bits().into(), Type::I32),
    );
}

/// The bits in one lane of `ty`, at the module's address width.
pub fn element_bits(module: &Module, ty: Type) -> u32 {
    ty.element_bits(address_bits(module).bits())
}

/// The bytes that a load or store of `ty` touches.
pub fn store_size(module: &Module, ty: Type) -> u64 {
    ty.store_size(address_bits(module).bits())
}

/// The type of an image, sampler or event, such as `!cir.handle<image2d_ro_t>`.
pub fn handle_type(module: &mut Module, base: Base) -> Type {
    let name = base
        .image()
        .map_or(base.name().into(), |image| image.stem() + "_t");
    module.intern_type(kiln_ir::TypeData::Opaque(format!("cir.handle<{name}>")))
}

/// What [`handle_type`] was given.
pub fn handle_base(module: &Module, ty: Type) -> Option<Base> {
    let kiln_ir::TypeData::Opaque(text) = module.type_data(ty)? else {
        return None;
    };
    match text.strip_prefix("cir.handle<")?.strip_suffix("_t>")? {
        "event" => Some(Base::Event),
        "sampler" => Some(Base::Sampler),
        stem => ImageType::from_stem(stem).map(Base::Image),
    }
}

fn materialize(builder: &mut Builder, value: Attr, ty: Type) -> Option<Value> {
    (value.number_type() == Some(ty.element())).then(|| builder.number(value, ty))
}
