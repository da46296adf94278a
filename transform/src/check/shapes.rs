//! Checks each op alone: where it stands, the kinds of its handles, its regions and attributes.

use kiln_ir::{AttrData, Module, Op, Pass, Type, Value};

use super::{Check, require};
use crate::ops::{
    AnyOp, ApplyConversionPatterns, ApplyPatterns, ApplyRegisteredPass, Canonicalization,
    DialectToLlvm, LlvmTypeConverter, NamedSequence, Positions, option_parts, param_operand,
    yielded,
};
use crate::types::{HandleType, Kind};

pub fn handle_types(m: &Module, op: Op) -> Check {
    let args = m.inner_blocks(op).flat_map(|block| m.args(block));
    let mut types: Vec<Type> = args.chain(m.results(op)).map(|&v| m.ty(v)).collect();
    if let Some(sequence) = m.cast::<NamedSequence>(op) {
        let (params, results) = sequence.types(m);
        types.extend(params.iter().chain(results));
    }
    match types.iter().find(|&&ty| HandleType::of(m, ty).is_none()) {
        Some(&ty) => Err(format!(
            "uses {}, which is no type of handle",
            m.type_text(ty)
        )),
        None => Ok(()),
    }
}

pub fn kinds(m: &Module, types: &[Type]) -> Vec<Kind> {
    let handles = types.iter().filter_map(|&ty| HandleType::of(m, ty));
    handles.map(HandleType::kind).collect()
}

pub fn kinds_of(m: &Module, values: &[Value]) -> Vec<Kind> {
    kinds(m, &m.types_of(values))
}

/// The last of `wanted` stands for all further values. If there is none, any kind will do.
fn require_kinds(m: &Module, what: &str, values: &[Value], wanted: &[Kind]) -> Check {
    let wanted = wanted.iter().chain(wanted.last().into_iter().cycle());
    let mut pairs = kinds_of(m, values).into_iter().zip(wanted).enumerate();
    match pairs.find(|(_, (actual, wanted))| actual != *wanted) {
        Some((index, (_, wanted))) => {
            Err(format!("{what} #{index} must be {}", wanted.description()))
        }
        None => Ok(()),
    }
}

/// The kinds of the operands and of the results, where those are fixed.
fn signature(op: AnyOp) -> (&'static [Kind], &'static [Kind]) {
    use AnyOp::*;
    use Kind::{Op, Param, Value};
    match op {
        NamedSequence(_) | Sequence(_) | Include(_) | Yield(_) | Foreach(_) | ForeachMatch(_)
        | MergeHandles(_) | SplitHandle(_) | Replicate(_) => (&[], &[]),
        Alternatives(_) | CollectMatching(_) => (&[Op], &[]),
        MatchParamCmpI(_) | ParamConstant(_) => (&[Param], &[Param]),
        NumAssociations(_) => (&[], &[Param]),
        GetDefiningOp(_) => (&[Value], &[Op]),
        GetOperand(_) | GetResult(_) => (&[Op], &[Value]),
        GetType(_) => (&[Value], &[Param]),
        Annotate(_) | ApplyRegisteredPass(_) => (&[Op, Param], &[Op]),
        _ => (&[Op], &[Op]),
    }
}

pub fn shape(m: &Module, op: Op, passes: &[Pass]) -> Check {
    let (any, operands, results) = (AnyOp::of(m, op), m.operands(op), m.results(op));
    place(m, op)?;
    require_kinds(m, "operand", operands, signature(any).0)?;
    require_kinds(m, "result", results, signature(any).1)?;
    let leads_with_op = |what, values: &[Value]| {
        require(
            !values.is_empty(),
            &format!("needs an op handle as its first {what}"),
        )?;
        require_kinds(m, what, &values[..1], &[Kind::Op])
    };
    let like_operands = |m: &Module| (kinds_of(m, operands), kinds_of(m, results));
    match any {
        AnyOp::NamedSequence(op) => named_sequence(m, op),
        AnyOp::Sequence(_) => {
            leads_with_op("operand", operands)?;
            bodies(m, op, like_operands(m))
        }
        AnyOp::Foreach(_) => {
            require(!operands.is_empty(), "needs a handle to go through")?;
            bodies(m, op, like_operands(m))
        }
        AnyOp::Alternatives(_) => bodies(m, op, (vec![Kind::Op], kinds_of(m, results))),
        AnyOp::ForeachMatch(_) => {
            leads_with_op("operand", operands)?;
            leads_with_op("result", results)
        }
        AnyOp::MergeHandles(_) => require(!operands.is_empty(), "needs a handle"),
        AnyOp::SplitHandle(split) => {
            require_kinds(m, "result", results, &kinds_of(m, operands))?;
            let exists = |index| index < results.len() as u64;
            require(
                split.overflow_result(m).is_none_or(exists),
                "has no such 'overflow_result'",
            )
        }
        AnyOp::Replicate(_) => {
            leads_with_op("operand", operands)?;
            let mirrors = kinds_of(m, &operands[1..]) == kinds_of(m, results);
            require(mirrors, "needs a result like each handle")
        }
        AnyOp::GetParentOp(op) => {
            let is_positive = |nth: u64| nth as i64 > 0;
            require(
                op.nth_parent(m).is_none_or(is_positive),
                "needs a positive 'nth_parent'",
            )
        }
        AnyOp::GetOperand(_) | AnyOp::GetResult(_) => require(
            Positions::of(m, op).is_some(),
            "needs either 'all' or a list of positions",
        ),
        AnyOp::StructuredMatch(op) => {
            let is_dictionary = |attrs| matches!(m.attr_data(attrs), Some(AttrData::Dictionary(_)));
            require(
                op.op_attrs(m).is_none_or(is_dictionary),
                "needs a dictionary of attributes",
            )
        }
        AnyOp::ApplyPatterns(op) => patterns(m, op),
        AnyOp::ApplyConversionPatterns(op) => conversion(m, op),
        AnyOp::DialectToLlvm(op) => pass(passes, &op.pass_name(m)).map(drop),
        AnyOp::ApplyRegisteredPass(op) => options(m, op, passes),
        _ => Ok(()),
    }
}

fn place(m: &Module, op: Op) -> Check {
    let (any, parent) = (AnyOp::of(m, op), m.parent_op(op).unwrap_or(op));
    let is_first_region = || m.parent_block(op) == m.entry_block(m.regions(parent)[0]);
    let is_allowed = match AnyOp::of(m, parent) {
        AnyOp::Foreign => matches!(any, AnyOp::NamedSequence(_)),
        AnyOp::ApplyPatterns(_) => m.is::<Canonicalization>(op),
        AnyOp::ApplyConversionPatterns(_) if is_first_region() => m.is::<DialectToLlvm>(op),
        AnyOp::ApplyConversionPatterns(_) => m.is::<LlvmTypeConverter>(op),
        _ => !matches!(
            any,
            AnyOp::NamedSequence(_)
                | AnyOp::Canonicalization(_)
                | AnyOp::DialectToLlvm(_)
                | AnyOp::LlvmTypeConverter(_)
                | AnyOp::Foreign
        ),
    };
    require(
        is_allowed,
        &format!("may not stand here, in '{}'", m.def(parent).name),
    )
}

fn named_sequence(m: &Module, op: NamedSequence) -> Check {
    let (params, results) = op.types(m);
    op.block(m).map_or(Ok(()), |block| {
        require(
            m.types_of(m.args(block)) == params,
            "has arguments unlike its type",
        )?;
        require(
            m.types_of(yielded(m, block)) == results,
            "must yield handles of its result types",
        )
    })
}

fn bodies(m: &Module, op: Op, (args, results): (Vec<Kind>, Vec<Kind>)) -> Check {
    m.regions(op).iter().try_for_each(|&region| {
        let block = m
            .entry_block(region)
            .filter(|&block| kinds_of(m, m.args(block)) == args);
        let block = block.ok_or("needs a block argument for each handle that it is given")?;
        require(
            kinds_of(m, yielded(m, block)) == results,
            "must yield a handle for each result",
        )
    })
}

fn patterns(m: &Module, op: ApplyPatterns) -> Check {
    let limits = [op.max_iterations(m), op.max_num_rewrites(m)];
    require(
        limits.into_iter().flatten().all(|limit| limit as i64 == -1),
        "cannot be given a limit: Kiln applies patterns until nothing changes",
    )
}

fn conversion(m: &Module, op: ApplyConversionPatterns) -> Check {
    let inner = m.nested_ops(op.0);
    let converters = inner.iter().filter(|&&op| m.is::<LlvmTypeConverter>(op));
    require(
        converters.count() == 1 && m.regions(op.0).len() == 2,
        "needs one type converter",
    )?;
    let legal_ops = op.legal_ops(m).unwrap_or_default().iter();
    let mut dialects = legal_ops.filter_map(|&name| Some(m.attr_str(name)?.split_once('.')?.0));
    let is_converted = |dialect| {
        let mut patterns = inner.iter().filter_map(|&op| m.cast::<DialectToLlvm>(op));
        patterns.any(|op| m.str(op.dialect_name(m)) == dialect)
    };
    require(
        !dialects.any(is_converted),
        "cannot keep some ops of a dialect: Kiln converts a dialect as a whole",
    )
}

fn pass<'a>(passes: &'a [Pass], name: &str) -> Result<&'a Pass, String> {
    Pass::find(passes, name).map_err(|problem| format!("cannot run: {problem}"))
}

fn options(m: &Module, op: ApplyRegisteredPass, passes: &[Pass]) -> Check {
    let options = op.option_list(m).ok_or("needs a dictionary of options")?;
    let Pass {
        name,
        options: known,
        ..
    } = pass(passes, m.str(op.pass_name(m)))?;
    if let Some((option, _)) = options.iter().find(|entry| !known.contains(&entry.0.0)) {
        let known = if known.is_empty() {
            "none".into()
        } else {
            known.join(", ")
        };
        return Err(format!(
            "gives `{name}` the option `{option}`, but it has {known}"
        ));
    }
    let is_unique = options.windows(2).all(|pair| pair[0].0 != pair[1].0);
    require(is_unique, "is given an option twice")?;
    let parts = options.iter().flat_map(|(_, value)| option_parts(m, value));
    let mut operands = parts.filter_map(|&part| param_operand(m, part));
    let count = op.dynamic_options(m).len();
    require(
        operands.all(|index| index < count),
        "has an option that names no operand",
    )
}
