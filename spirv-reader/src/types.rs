//! SPIR-V's types, and how the llvm dialect and OpenCL C spell them.

use std::fmt::{self, Display, Write};

use kiln_abi::image::ImageType;
use kiln_dialects::builtin::{Base, CType};
use kiln_dialects::llvm::TargetType;
use kiln_ir::AddressSpace;
use rspirv::spirv::{Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::Outcome;
use crate::instruction::{Id, Instruction};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Void,
    /// `bool` has one bit.
    Int(u32),
    Float(u32),
    /// With its own id, as it may be used before what it points to is known.
    Pointer(AddressSpace, Id),
    /// The number of its module, and its id.
    Aggregate(usize, Id),
    Handle(Base),
    /// One that no value has in the llvm dialect.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub lanes: u32,
}

pub const BOOL: Type = Type::of(Kind::Int(1));
pub const WORD: Type = Type::of(Kind::Int(32));
pub const VOID: Type = Type::of(Kind::Void);

impl Type {
    pub const fn of(kind: Kind) -> Type {
        Type { kind, lanes: 1 }
    }

    pub fn with(self, kind: Kind) -> Type {
        Type { kind, ..self }
    }

    pub fn element(self) -> Type {
        Type::of(self.kind)
    }

    /// Of a number's lane, or else zero.
    pub fn bits(self) -> u32 {
        match self.kind {
            Kind::Int(bits) | Kind::Float(bits) => bits,
            _ => 0,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float(_))
    }

    pub fn space(self) -> Option<AddressSpace> {
        match self.kind {
            Kind::Pointer(space, _) => Some(space),
            _ => None,
        }
    }

    /// A number or a handle, in OpenCL C.
    pub fn in_c(self, unsigned: bool) -> Option<CType> {
        let base = match self.kind {
            Kind::Int(bits) => Base::integer(bits, unsigned)?,
            Kind::Float(16) => Base::Half,
            Kind::Float(32) => Base::Float,
            Kind::Float(_) => Base::Double,
            Kind::Handle(base) => base,
            Kind::Void => Base::Void,
            _ => return None,
        };
        Some(CType::vector(base, self.lanes as u8))
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            _ if self.lanes > 1 => write!(f, "vector<{}x{}>", self.lanes, self.element()),
            Kind::Void | Kind::Other => write!(f, "()"),
            Kind::Int(bits) => write!(f, "i{bits}"),
            Kind::Float(bits) => write!(f, "f{bits}"),
            Kind::Pointer(space, _) => write!(f, "!llvm.ptr<{}>", space as u32),
            Kind::Aggregate(unit, id) => write!(f, "!t{unit}_{id}"),
            Kind::Handle(base) => {
                let target = TargetType::of_handle(base).ok_or(fmt::Error)?;
                let void = if target.void_param {
                    ", !llvm.void"
                } else {
                    ""
                };
                let numbers = String::from_iter(target.int_params.iter().map(|n| format!(", {n}")));
                write!(f, "!llvm.target<\"{}\"{void}{numbers}>", target.name)
            }
        }
    }
}

struct Aggregate {
    /// An array has one for all its elements.
    members: Vec<Type>,
    is_array: bool,
    size: u64,
    align: u64,
}

#[derive(Default)]
pub struct Types {
    pub pointer_size: u64,
    /// The text that names each aggregate.
    pub aliases: String,
    by_id: FxHashMap<Id, Type>,
    pointees: FxHashMap<Id, Id>,
    aggregates: FxHashMap<Id, Aggregate>,
}

fn space(class: u32) -> Outcome<AddressSpace> {
    use StorageClass::*;
    Ok(match StorageClass::from_u32(class) {
        Some(Function | Input) => AddressSpace::Private,
        Some(CrossWorkgroup | DeviceOnlyALTERA | HostOnlyALTERA) => AddressSpace::Global,
        Some(UniformConstant) => AddressSpace::Constant,
        Some(Workgroup) => AddressSpace::Local,
        Some(Generic) => AddressSpace::Generic,
        _ => return Err(format!("storage class {class} is not supported")),
    })
}

impl Types {
    pub fn get(&self, id: Id) -> Outcome<Type> {
        self.by_id
            .get(&id)
            .copied()
            .ok_or_else(|| format!("%{id} is not a type"))
    }

    pub fn pointee(&self, pointer: Type) -> Outcome<Type> {
        match pointer.kind {
            Kind::Pointer(_, id) if let Some(&pointee) = self.pointees.get(&id) => {
                self.get(pointee)
            }
            _ => Err("an operand is not a pointer".into()),
        }
    }

    pub fn is_struct(&self, ty: Type) -> bool {
        matches!(ty.kind, Kind::Aggregate(_, id) if !self.aggregates[&id].is_array)
    }

    pub fn member(&self, ty: Type, index: u64) -> Outcome<Type> {
        let member = match ty.kind {
            Kind::Aggregate(_, id) => {
                let index = if self.is_struct(ty) { index } else { 0 };
                self.aggregates[&id].members.get(index as usize).copied()
            }
            _ => (ty.lanes > 1).then(|| ty.element()),
        };
        member.ok_or_else(|| format!("its type has no member {index}"))
    }

    pub fn size_and_align(&self, ty: Type) -> (u64, u64) {
        let size = match ty.kind {
            Kind::Aggregate(_, id) => {
                return (self.aggregates[&id].size, self.aggregates[&id].align);
            }
            Kind::Void | Kind::Other => return (0, 1),
            Kind::Int(bits) | Kind::Float(bits) => u64::from(bits.div_ceil(8)),
            Kind::Pointer(..) | Kind::Handle(_) => self.pointer_size,
        };
        let size = (size * u64::from(ty.lanes)).next_power_of_two();
        (size, size)
    }

    /// `length` is an array's, if it is known.
    pub fn define(
        &mut self,
        unit: usize,
        it: Instruction,
        is_packed: bool,
        length: Option<u64>,
    ) -> Outcome<()> {
        let id = if it.op == Op::TypeForwardPointer {
            it.arg(0)?
        } else {
            it.id
        };
        let mut lanes = 1;
        let kind = match (it.op, it.args) {
            (Op::TypeVoid, _) => Kind::Void,
            (Op::TypeBool, _) => Kind::Int(1),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => Kind::Int(bits),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => Kind::Float(bits),
            (Op::TypeVector, &[element, count @ (2 | 3 | 4 | 8 | 16)]) => {
                lanes = count;
                let element = Some(self.get(element)?).filter(|ty| ty.bits() > 0 && ty.lanes == 1);
                element.ok_or("a vector must be of numbers")?.kind
            }
            (Op::TypeInt | Op::TypeFloat | Op::TypeVector, _) => {
                return Err("this width is not supported".into());
            }
            (Op::TypeForwardPointer, &[_, class]) => Kind::Pointer(space(class)?, id),
            (Op::TypePointer, &[class, pointee]) => {
                self.pointees.insert(id, pointee);
                space(class).map_or(Kind::Other, |space| Kind::Pointer(space, id))
            }
            (Op::TypeArray, &[element, _]) => {
                let length = length.ok_or("its length is not a plain constant")?;
                self.aggregate(unit, id, &[element], Some(length), false)?
            }
            (Op::TypeStruct, members) => self.aggregate(unit, id, members, None, is_packed)?,
            (Op::TypeEvent, _) => Kind::Handle(Base::Event),
            (Op::TypeSampler, _) => Kind::Handle(Base::Sampler),
            (Op::TypeImage, [_, operands @ ..]) => ImageType::from_spirv_operands(operands)
                .map_or(Kind::Other, |image| Kind::Handle(Base::Image(image))),
            _ => Kind::Other,
        };
        self.by_id.insert(id, Type { kind, lanes });
        Ok(())
    }

    fn aggregate(
        &mut self,
        unit: usize,
        id: Id,
        members: &[Id],
        length: Option<u64>,
        is_packed: bool,
    ) -> Outcome<Kind> {
        let members = members
            .iter()
            .map(|&id| self.get(id))
            .collect::<Outcome<Vec<_>>>()?;
        if members
            .iter()
            .any(|member| matches!(member.kind, Kind::Void | Kind::Other))
        {
            return Ok(Kind::Other);
        }
        let round = |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        let (mut size, mut align) = (0, 1);
        for &member in &members {
            let (its_size, its_align) = self.size_and_align(member);
            let its_align = if is_packed { 1 } else { its_align };
            (size, align) = (
                round(size, its_align).saturating_add(its_size),
                align.max(its_align),
            );
        }
        let list = Vec::from_iter(members.iter().map(Type::to_string)).join(", ");
        let _ = match length {
            Some(length) => writeln!(
                self.aliases,
                "!t{unit}_{id} = !llvm.array<{length} x {list}>"
            ),
            None if is_packed => writeln!(
                self.aliases,
                "!t{unit}_{id} = !llvm.struct<packed ({list})>"
            ),
            None => writeln!(self.aliases, "!t{unit}_{id} = !llvm.struct<({list})>"),
        };
        let size = round(size, align).saturating_mul(length.unwrap_or(1));
        self.aggregates.insert(
            id,
            Aggregate {
                members,
                is_array: length.is_some(),
                size,
                align,
            },
        );
        Ok(Kind::Aggregate(unit, id))
    }
}
