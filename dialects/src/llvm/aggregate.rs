//! The parts of vectors, arrays and structs.

use kiln_ir::def::{AttrKind, AttrShape, AttrSyntax, DenseI32};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, AttrData, Module, Name, Op, OpState, Type, TypeData};

use super::{AnyVector, DIALECT, Data, Integer, OpIndex, Scalar};
use crate::checks::{first_operand_type, lane_type, require_types, shuffled_type, verify_picks};

kiln_ir::ops! {
    /// The part of an array or struct that `position` leads to.
    ExtractValue = "llvm.extractvalue" {
        operands: { container: Data },
        attributes: { position: Position },
        result: Data = extracted_type,
        traits: [Pure],
        custom: (print_part, parse_extract),
    }

    /// An array or struct with one part replaced.
    InsertValue = "llvm.insertvalue" {
        operands: { container: Data, value: Data },
        attributes: { position: Position },
        result: Data = first_operand_type,
        traits: [Pure],
        custom: (print_part, parse_insert),
        verify: verify_insert_value,
    }

    /// One lane of a vector. A lane that it does not have gives poison.
    ExtractElement = "llvm.extractelement" {
        operands: { vector: AnyVector, lane: Integer },
        result: Scalar = lane_type,
        traits: [Pure],
        format: "$vector `[` $lane `:` type($lane) `]` attr-dict `:` type($vector)",
    }

    /// A vector with one lane replaced.
    InsertElement = "llvm.insertelement" {
        operands: { vector: AnyVector, value: Scalar, lane: Integer },
        result: AnyVector = first_operand_type,
        traits: [Pure],
        format: "$value `,` $vector `[` $lane `:` type($lane) `]` attr-dict `:` type($vector)",
        verify: verify_insert_element,
    }

    /// Lanes picked from two vectors laid end to end. The number -1 picks poison.
    ShuffleVector = "llvm.shufflevector" {
        operands: { first: AnyVector, second: AnyVector },
        attributes: { mask: DenseI32 },
        result: AnyVector = shuffle_type,
        traits: [Pure, SameOperandTypes],
        format: "$first `,` $second $mask attr-dict `:` type($first)",
        verify: verify_shuffle,
    }
}

/// An attribute with an index for each level of an array or struct: `array<i64: …>`.
pub enum Position {}

impl AttrKind for Position {
    const SHAPE: AttrShape = AttrShape::required(
        "an array of one or more i64",
        AttrSyntax::Generic,
        |module, attr| matches!(module.attr_data(attr), Some(AttrData::DenseArray(Type::I64, items)) if !items.is_empty()),
    );
    type Value<'a> = &'a [i64];

    fn read(module: &Module, attr: Option<Attr>) -> &[i64] {
        DenseI32::read(module, attr)
    }

    fn write(module: &mut Module, items: &[i64]) -> Option<Attr> {
        Some(module.intern_attr(AttrData::DenseArray(Type::I64, items.to_vec())))
    }
}

const POSITION: Name = Name("position");

/// The type of the part of `container` that `position` leads to.
pub fn part_type(module: &Module, container: Type, position: &[i64]) -> Option<Type> {
    position
        .iter()
        .try_fold(container, |ty, &index| match module.type_data(ty)? {
            TypeData::Array { len, element } => ((index as u64) < *len).then_some(*element),
            TypeData::Struct { fields, .. } => fields.get(index as usize).copied(),
            _ => None,
        })
}

fn extracted_type(module: &Module, state: &OpState) -> Type {
    let position = state
        .attr(POSITION)
        .and_then(|attr| module.attr_dense_array(attr));
    position
        .and_then(|position| part_type(module, first_operand_type(module, state), position))
        .unwrap_or(Type::VOID)
}

fn shuffle_type(module: &Module, state: &OpState) -> Type {
    shuffled_type(module, state, Name("mask"))
}

/// `%0[1, 2] : type`, with the new part before it if there is one.
fn print_part(p: &mut Printer, op: Op) {
    let m = p.module;
    p.write(" ");
    p.list(m.operands(op).iter().rev(), |p, &value| p.value(value));
    p.write("[");
    p.list(Position::read(m, m.attr(op, POSITION)), Printer::display);
    p.write("]");
    p.attr_dict(op, &[POSITION], false);
    p.write(" : ");
    p.types_of(&m.operands(op)[..1]);
}

fn parse_extract(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    let container = p.operand()?;
    state.operands.push(container);
    let start = p.mark();
    let position = p.delimited("[", "]", Parser::integer)?;
    state
        .attrs
        .extend(Position::write(&mut p.module, &position).map(|attr| (POSITION, attr)));
    p.attr_dict(state, false)?;
    p.expect(":")?;
    p.types_of(&[container])?;
    match part_type(&p.module, p.module.ty(container), &position) {
        Some(_) => Ok(()),
        None => p.error_from(start, "this type has no such part"),
    }
}

fn parse_insert(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    let value = p.operand()?;
    p.expect(",")?;
    parse_extract(p, state)?;
    state.operands.push(value);
    Ok(())
}

fn verify_insert_value(op: InsertValue, m: &Module) -> Result<(), String> {
    let part = part_type(m, m.ty(op.container(m)), op.position(m))
        .ok_or("names a part that is not there")?;
    require_types(m, &[op.value(m)], &[part], "the new part")
}

fn verify_insert_element(op: InsertElement, m: &Module) -> Result<(), String> {
    require_types(
        m,
        &[op.value(m)],
        &[m.ty(op.vector(m)).element()],
        "the new lane",
    )
}

fn verify_shuffle(op: ShuffleVector, m: &Module) -> Result<(), String> {
    verify_picks(m.ty(op.first(m)), op.mask(m))
}
