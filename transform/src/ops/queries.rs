//! The ops that test handles and make new ones, and leave the payload alone.

use kiln_ir::def::{Any, Many};
use kiln_ir::text::{ParseResult, Parser, Printer};
use kiln_ir::{Attr, AttrData, Module, Name, Op, OpState, Symbol, Type};

use super::{DIALECT, OpIndex, Strings, TrueByDefault};

kiln_ir::enum_attr! {
    /// A comparison of signed integers.
    pub enum Predicate("") { Eq = "eq", Ne = "ne", Lt = "lt", Le = "le", Gt = "gt", Ge = "ge" }
}

kiln_ir::ops! {
    /// Fails unless the one op of `handle` has one of the names.
    MatchOperationName = "transform.match.operation_name" {
        operands: { handle: Any },
        attributes: { op_names: Strings },
        format: "$handle $op_names attr-dict `:` type($handle)",
    }

    /// Fails unless `handle`, which may hold one op, holds none.
    MatchOperationEmpty = "transform.match.operation_empty" {
        operands: { handle: Any },
        format: "$handle attr-dict `:` type($handle)",
    }

    /// Fails unless each integer of `param` compares so with its partner in `reference`.
    MatchParamCmpI = "transform.match.param.cmpi" {
        operands: { param: Any, reference: Any },
        attributes: { predicate: Predicate },
        traits: [SameOperandTypes],
        format: "$predicate $param `,` $reference attr-dict `:` type($param)",
    }

    /// The one op of `target` and those inside it, inner ones first, that have one of the names
    /// and all of the attributes.
    StructuredMatch = "transform.structured.match" {
        operands: { target: Any },
        attributes: { names as "ops": Option<Strings>, op_attrs: Option<Attr> },
        result: Any,
        format: "( `ops` `{` $ops^ `}` )? ( `attributes` $op_attrs^ )? `in` $target attr-dict `:` functional-type",
    }

    /// A parameter that holds `value`.
    ParamConstant = "transform.param.constant" {
        attributes: { value: Attr },
        result: Any,
        format: "$value attr-dict `->` type($result)",
    }

    /// The same ops under another type. Fails for good if that type cannot hold them.
    Cast = "transform.cast" {
        operands: { input: Any },
        result: Any,
        format: "$input attr-dict `:` type($input) `to` type($result)",
    }

    /// Those ops of `target` that are called `op_name`.
    Select = "transform.select" {
        operands: { target: Any },
        attributes: { op_name: Symbol },
        result: Any,
        format: "$op_name `in` $target attr-dict `:` functional-type",
    }

    /// The entries of all `handles`, in order.
    MergeHandles = "transform.merge_handles" {
        operands: { handles: Many<Any> },
        attributes: { deduplicate: bool },
        result: Any,
        traits: [SameOperandsAndResultType],
        format: "$deduplicate $handles attr-dict `:` type($result)",
    }

    /// A handle for each entry of `handle`.
    SplitHandle = "transform.split_handle" {
        operands: { handle: Any },
        attributes: {
            pass_through_empty_handle: TrueByDefault,
            fail_on_payload_too_small: TrueByDefault,
            overflow_result: Option<u64>,
        },
        results: Any,
        format: "$handle attr-dict `:` functional-type",
    }

    /// Each of `handles`, repeated as often as `pattern` has ops.
    Replicate = "transform.replicate" {
        operands: { pattern: Any, handles: Many<Any> },
        results: Any,
        custom: (print_replicate, parse_replicate),
    }

    /// How many entries `handle` has.
    NumAssociations = "transform.num_associations" {
        operands: { handle: Any },
        result: Any,
        format: "$handle attr-dict `:` functional-type",
    }

    /// For each op, the nearest op around it that meets the conditions, or the `nth_parent` such.
    GetParentOp = "transform.get_parent_op" {
        operands: { target: Any },
        attributes: {
            isolated_from_above: bool, allow_empty_results: bool, op_name: Option<Symbol>,
            deduplicate: bool, nth_parent: Option<u64>,
        },
        result: Any,
        format: "$target attr-dict `:` functional-type",
    }

    /// For each value, the op that it is a result of.
    GetDefiningOp = "transform.get_defining_op" {
        operands: { target: Any },
        result: Any,
        format: "$target attr-dict `:` functional-type",
    }

    /// For each op, the op that defines one of its operands.
    GetProducerOfOperand = "transform.get_producer_of_operand" {
        operands: { target: Any },
        attributes: { operand_number: u64 },
        result: Any,
        format: "$target `[` $operand_number `]` attr-dict `:` functional-type",
    }

    /// The users of one result of one op.
    GetConsumersOfResult = "transform.get_consumers_of_result" {
        operands: { target: Any },
        attributes: { result_number: u64 },
        result: Any,
        format: "$target `[` $result_number `]` attr-dict `:` functional-type",
    }

    /// For each op, its operands at `[0, -1]`, `[except(0)]` or `[all]`.
    GetOperand = "transform.get_operand" {
        operands: { target: Any },
        attributes: { raw_position_list: Attr, is_inverted: bool, is_all: bool },
        result: Any,
        custom: (print_positions, parse_positions),
    }

    /// For each op, its results at `[0, -1]`, `[except(0)]` or `[all]`.
    GetResult = "transform.get_result" {
        operands: { target: Any },
        attributes: { raw_position_list: Attr, is_inverted: bool, is_all: bool },
        result: Any,
        custom: (print_positions, parse_positions),
    }

    /// For each value, its type or that of its lanes.
    GetType = "transform.get_type" {
        operands: { value: Any },
        attributes: { elemental: bool },
        result: Any,
        format: "$elemental $value attr-dict `:` functional-type",
    }
}

const LIST: Name = Name("raw_position_list");
const INVERTED: Name = Name("is_inverted");
const ALL: Name = Name("is_all");

/// What a [`GetOperand`] or [`GetResult`] picks. A negative position counts from the end.
pub enum Positions<'m> {
    Only(&'m [i64]),
    Except(&'m [i64]),
}

impl<'m> Positions<'m> {
    /// `None` if the attributes contradict each other.
    pub fn of(m: &'m Module, op: Op) -> Option<Positions<'m>> {
        let list = m.attr_dense_array(m.attr(op, LIST)?)?;
        match (m.attr(op, ALL), m.attr(op, INVERTED), list) {
            (Some(_), None, []) | (None, Some(_), [_, ..]) => Some(Positions::Except(list)),
            (None, None, [_, ..]) => Some(Positions::Only(list)),
            _ => None,
        }
    }
}

fn print_positions(p: &mut Printer, op: Op) {
    let m = p.module;
    p.write(" ");
    p.values(m.operands(op));
    let (open, list, close) = match Positions::of(m, op) {
        Some(Positions::Only(list)) => ("[", list, "]"),
        Some(Positions::Except(list @ [_, ..])) => ("[except(", list, ")]"),
        _ => ("[all", &[][..], "]"),
    };
    p.write(open);
    p.list(list, |p, position| p.display(position));
    p.write(close);
    p.attr_dict(op, &[LIST, INVERTED, ALL], false);
    p.write(" : ");
    p.signature_of(op);
}

fn parse_positions(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    state.operands.push(p.operand()?);
    p.expect("[")?;
    let mut list = Vec::new();
    if p.eat("all") {
        state.attrs.push((ALL, Attr::Unit));
    } else if p.eat("except") {
        state.attrs.push((INVERTED, Attr::Unit));
        list = p.delimited("(", ")", Parser::integer)?;
    } else {
        while list.is_empty() || p.eat(",") {
            list.push(p.integer()?);
        }
    }
    p.expect("]")?;
    state.attrs.push((
        LIST,
        p.module.intern_attr(AttrData::DenseArray(Type::I64, list)),
    ));
    p.attr_dict(state, false)?;
    p.expect(":")?;
    state.result_types = p.signature_of(&state.operands)?.into();
    Ok(())
}

fn print_replicate(p: &mut Printer, op: Op) {
    let m = p.module;
    p.write(" num(");
    p.value(Replicate(op).pattern(m));
    p.write(") ");
    p.values(Replicate(op).handles(m));
    p.attr_dict(op, &[], false);
    p.write(" : ");
    p.types_of(m.operands(op));
}

fn parse_replicate(p: &mut Parser, state: &mut OpState) -> ParseResult<()> {
    p.expect("num")?;
    p.expect("(")?;
    state.operands.push(p.operand()?);
    p.expect(")")?;
    state.operands.extend(p.operands()?);
    p.attr_dict(state, false)?;
    p.expect(":")?;
    p.types_of(&state.operands)?;
    state.result_types = p.module.types_of(&state.operands[1..]).into();
    Ok(())
}
