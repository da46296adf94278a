//! Variables at program scope, and their first values.
//!
//! Every use of a pointer casts it as needed, so a variable may have any type with the right
//! layout. That lets long arrays be cut into pieces that fit an instruction.

use std::collections::BTreeMap;

use kiln_dialects::llvm::{CastKind, GetElementPtr, Global, Instruction};
use kiln_ir::{Attr, AttrData, Block, Module, Op, Value};
use rspirv::spirv::{Decoration, Op as Opcode, StorageClass};
use rustc_hash::FxHashMap;

use crate::binary::{Id, MAX_OPERANDS, Shape, Ty, Val, Writer};
use crate::program::Program;
use crate::types::storage_class;
use crate::{Located, Outcome};

/// A composite constant also holds its type and its id.
const MAX_MEMBERS: usize = MAX_OPERANDS - 2;
/// Zeros cost nothing, but each member of an array that is partly set must be written out.
const MAX_SPELLED_OUT: u64 = 1 << 24;

pub fn define(writer: &mut Writer, program: &mut Program, global: Global) -> Located<Val> {
    let module = program.module;
    let here = |what| (module.span(global.0), what);
    let name = global.name(module);
    let class = storage_class(global.addr_space(module)).map_err(here)?;
    let ty = program.types.stored(writer, global.global_type(module));
    let ty = ty.map_err(here)?;
    let align = global.alignment(module).unwrap_or(writer.align_of(ty));
    let initial = match (
        class,
        global.value(module),
        global.initializer_block(module),
    ) {
        (StorageClass::Workgroup, ..) => None,
        (StorageClass::Function | StorageClass::Generic, ..) => {
            return Err(here(format!("`{name}`, which is in no memory that lasts")));
        }
        (_, None, None) => return Err(here(format!("`{name}`, which is not defined"))),
        (_, Some(value), _) => Some(match module.attr_bytes(value) {
            Some(bytes) => bytes_constant(writer, bytes, align),
            None => attr_constant(writer, module, value, ty),
        }),
        (_, _, Some(block)) => {
            let image = Evaluator::run(writer, program, block)?;
            Some(image.write(writer, module, ty).map_err(here)?.val)
        }
    };
    let ty = initial.map_or(ty, |initial| initial.ty);
    let variable = writer.variable(class, ty, initial.map(|initial| initial.id));
    writer.name(variable.id, name);
    writer.align(variable, align);
    if global.constant(module) {
        writer.decorate(variable.id, Decoration::Constant, &[]);
    }
    Ok(variable)
}

/// A number, a vector or a string, as `llvm.mlir.constant` holds them.
pub fn attr_constant(writer: &mut Writer, module: &Module, attr: Attr, ty: Ty) -> Val {
    match (attr, module.attr_data(attr)) {
        (Attr::Int(value, _), _) => writer.number(ty, value as u64),
        (Attr::Float(bits, _), _) => writer.number(ty, bits),
        (_, Some(AttrData::Elements(_, lanes))) => {
            let element = writer.element(ty);
            let lane = |&lane| attr_constant(writer, module, lane, element).id;
            let lanes: Vec<Id> = lanes.iter().map(lane).collect();
            writer.constant(Opcode::ConstantComposite, ty, &lanes)
        }
        _ => bytes_constant(writer, module.attr_bytes(attr).unwrap_or_default(), 1),
    }
}

/// An array with those bytes, of whole words if `align` allows: that is a quarter as long.
fn bytes_constant(writer: &mut Writer, bytes: &[u8], align: u64) -> Val {
    let unit = if align >= 4 && bytes.len().is_multiple_of(4) {
        4
    } else {
        1
    };
    let ty = writer.int_type(unit as u32 * 8);
    let member = |bytes: &[u8]| {
        let little_endian = bytes
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Constant::plain(writer.number(ty, little_endian))
    };
    let members: Vec<Constant> = bytes.chunks(unit).map(member).collect();
    array(writer, &members).val
}

#[derive(Clone, Copy)]
struct Constant {
    val: Val,
    /// SPIR-V counts what is computed from an address as a specialisation constant.
    has_address: bool,
}

impl Constant {
    fn plain(val: Val) -> Constant {
        let has_address = false;
        Constant { val, has_address }
    }
}

fn composite(writer: &mut Writer, shape: Shape, members: &[Constant]) -> Constant {
    let has_address = members.iter().any(|member| member.has_address);
    let op = match members {
        [] => Opcode::ConstantNull,
        _ if has_address => Opcode::SpecConstantComposite,
        _ => Opcode::ConstantComposite,
    };
    let ids: Vec<Id> = members.iter().map(|member| member.val.id).collect();
    let ty = writer.ty(shape);
    let val = writer.constant(op, ty, &ids);
    Constant { val, has_address }
}

fn structure(writer: &mut Writer, members: &[Constant], packed: bool) -> Constant {
    let fields = members.iter().map(|member| member.val.ty).collect();
    composite(writer, Shape::Struct { fields, packed }, members)
}

/// A constant that is laid out as an array of `members`.
fn array(writer: &mut Writer, members: &[Constant]) -> Constant {
    if members.len() > MAX_MEMBERS {
        let pieces: Vec<Constant> = members
            .chunks(MAX_MEMBERS)
            .map(|piece| array(writer, piece))
            .collect();
        return structure(writer, &pieces, false);
    }
    match members.first().map(|first| first.val.ty) {
        Some(ty) if members.iter().all(|member| member.val.ty == ty) => {
            composite(writer, Shape::Array(ty, members.len() as u64), members)
        }
        _ => structure(writer, members, false),
    }
}

/// A value of an initializer, before any of it is written.
#[derive(Clone, Default)]
enum Image {
    /// Also stands for poison.
    #[default]
    Zero,
    Attr(Attr),
    /// A pointer to bytes, or an integer made from one.
    Address(Val),
    /// The members of an array or struct that are not zero.
    Members(BTreeMap<u64, Image>),
}

impl Image {
    fn member_mut(&mut self, module: &Module, index: u64) -> &mut Image {
        if let Image::Members(members) = self {
            return members.entry(index).or_default();
        }
        let bytes = match *self {
            Image::Attr(attr) => module.attr_bytes(attr).unwrap_or_default(),
            _ => &[],
        };
        let byte = |&byte: &u8| Image::Attr(Attr::int(byte.into(), kiln_ir::Type::I8));
        *self = Image::Members((0..).zip(bytes.iter().map(byte)).collect());
        self.member_mut(module, index)
    }

    fn write(&self, writer: &mut Writer, module: &Module, ty: Ty) -> Outcome<Constant> {
        let members = match *self {
            Image::Zero => return Ok(Constant::plain(writer.zero(ty))),
            Image::Attr(attr) => {
                return Ok(Constant::plain(attr_constant(writer, module, attr, ty)));
            }
            Image::Address(val) => {
                return Ok(Constant {
                    val,
                    has_address: true,
                });
            }
            Image::Members(ref members) => members,
        };
        let (count, packed) = match *writer.shape(ty) {
            Shape::Struct { ref fields, packed } => (fields.len() as u64, Some(packed)),
            Shape::Array(_, len) if len <= MAX_SPELLED_OUT => (len, None),
            _ => {
                return Err(format!(
                    "an initializer of more than {MAX_SPELLED_OUT} members"
                ));
            }
        };
        let member = |index| {
            let image = members.get(&index).unwrap_or(&Image::Zero);
            let ty = writer
                .member(ty, index)
                .expect("the index is below the count");
            kiln_ir::with_stack(|| image.write(writer, module, ty))
        };
        let members = (0..count).map(member).collect::<Outcome<Vec<_>>>()?;
        Ok(match packed {
            Some(packed) => structure(writer, &members, packed),
            None => array(writer, &members),
        })
    }
}

/// Runs the ops of an initializer.
struct Evaluator<'a, 'm> {
    writer: &'a mut Writer,
    program: &'a mut Program<'m>,
    module: &'m Module,
    images: FxHashMap<Value, Image>,
}

impl Evaluator<'_, '_> {
    fn run(writer: &mut Writer, program: &mut Program, block: Block) -> Located<Image> {
        let module = program.module;
        let mut evaluator = Evaluator {
            writer,
            program,
            module,
            images: FxHashMap::default(),
        };
        let mut last = Image::Zero;
        for op in module.ops(block) {
            let image = evaluator
                .evaluate(op)
                .map_err(|what| (module.span(op), what))?;
            match module.results(op) {
                &[result] => drop(evaluator.images.insert(result, image)),
                _ => last = image,
            }
        }
        Ok(last)
    }

    /// Moves the image where it can, or a chain of insertions would take quadratic time.
    fn take(&mut self, value: Value) -> Image {
        let image = self.images.entry(value).or_default();
        if self.module.has_one_use(value) {
            std::mem::take(image)
        } else {
            image.clone()
        }
    }

    fn scalar(&mut self, value: Value) -> Outcome<Val> {
        let ty = self
            .program
            .types
            .convert(self.writer, self.module.ty(value))?;
        Ok(self.take(value).write(self.writer, self.module, ty)?.val)
    }

    fn evaluate(&mut self, op: Op) -> Outcome<Image> {
        let module = self.module;
        let refusal = || format!("`{}` in an initializer", module.def(op).name);
        let (opcode, operands) = match Instruction::of(module, op) {
            Instruction::Zero(_) | Instruction::Undef(_) | Instruction::Poison(_) => {
                return Ok(Image::Zero);
            }
            Instruction::Constant(constant) => return Ok(Image::Attr(constant.value(module))),
            Instruction::Return(_) => {
                let value = module.operands(op).first();
                return value.map(|&value| self.take(value)).ok_or_else(refusal);
            }
            Instruction::InsertValue(insert) => {
                let mut whole = self.take(insert.container(module));
                let path = insert.position(module).iter();
                let part = path.fold(&mut whole, |part, &at| part.member_mut(module, at as u64));
                *part = self.take(insert.value(module));
                return Ok(whole);
            }
            Instruction::AddressOf(address) => {
                let variable = self.program.address_of(address.global_name(module))?;
                (Opcode::Bitcast, vec![variable.id])
            }
            Instruction::GetElementPtr(gep) => (Opcode::PtrAccessChain, self.access_chain(gep)?),
            Instruction::Cast(cast) => {
                let opcode = match cast.kind {
                    CastKind::PtrToInt => Opcode::ConvertPtrToU,
                    CastKind::IntToPtr => Opcode::ConvertUToPtr,
                    _ => return Err(refusal()),
                };
                (opcode, vec![self.scalar(cast.input(module))?.id])
            }
            _ => return Err(refusal()),
        };
        let ty = self
            .program
            .types
            .stored(self.writer, module.ty(module.result(op)))?;
        Ok(Image::Address(self.compute(opcode, ty, &operands)))
    }

    fn compute(&mut self, opcode: Opcode, ty: Ty, operands: &[Id]) -> Val {
        let operands = [&[opcode as u32], operands].concat();
        self.writer.constant(Opcode::SpecConstantOp, ty, &operands)
    }

    /// Steps over arrays of one byte, because rspirv reads back only a chain with one last index.
    fn access_chain(&mut self, gep: GetElementPtr) -> Outcome<Vec<Id>> {
        let (base, offset) = (self.scalar(gep.base(self.module))?, self.byte_offset(gep)?);
        let (class, byte) = self.writer.as_pointer(base.ty).ok_or("this address")?;
        let array = self.writer.ty(Shape::Array(byte, 1));
        let ty = self.writer.pointer_type(class, array);
        let base = self.compute(Opcode::Bitcast, ty, &[base.id]);
        Ok(vec![
            base.id,
            self.writer.size(offset).id,
            self.writer.size(0).id,
        ])
    }

    fn byte_offset(&mut self, gep: GetElementPtr) -> Outcome<u64> {
        let element = self
            .program
            .types
            .stored(self.writer, gep.elem_type(self.module))?;
        let (mut ty, mut offset) = (self.writer.ty(Shape::Array(element, 1)), 0u64);
        for index in gep.indices(self.module) {
            let index = index.constant(self.module);
            let index = index.ok_or("a computed index in an initializer")? as u64;
            offset = offset.wrapping_add(self.writer.offset_of(ty, index));
            ty = self
                .writer
                .member(ty, index)
                .ok_or("an index into an empty array")?;
        }
        Ok(offset)
    }
}
