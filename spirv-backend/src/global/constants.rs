//! Constants for attributes, arrays and structs.
//!
//! Every use of a pointer casts it as needed, so a variable may have any type with the right
//! layout. That lets long arrays be cut into pieces that fit an instruction.

use kiln_ir::{Attr, AttrData, Module};
use rspirv::spirv::Op as Opcode;

use crate::binary::{Id, MAX_OPERANDS, Shape, Ty, Val, Writer};

/// A composite constant also holds its type and its id.
const MAX_MEMBERS: usize = MAX_OPERANDS - 2;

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
pub fn bytes_constant(writer: &mut Writer, bytes: &[u8], align: u64) -> Val {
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
pub struct Constant {
    pub val: Val,
    /// SPIR-V counts what is computed from an address as a specialisation constant.
    pub has_address: bool,
}

impl Constant {
    pub fn plain(val: Val) -> Constant {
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

pub fn structure(writer: &mut Writer, members: &[Constant], packed: bool) -> Constant {
    let fields = members.iter().map(|member| member.val.ty).collect();
    composite(writer, Shape::Struct { fields, packed }, members)
}

/// A constant that is laid out as an array of `members`.
pub fn array(writer: &mut Writer, members: &[Constant]) -> Constant {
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
