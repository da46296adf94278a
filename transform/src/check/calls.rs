//! Checks that span sequences: callers against callees, recursion, and who consumes what.

use kiln_ir::{Attr, Module, Op, SymbolTable, Value, with_stack};
use rustc_hash::{FxHashMap, FxHashSet};

use super::shapes::{kinds, kinds_of};
use super::{Check, Checked, error, require};
use crate::ops::{AnyOp, NamedSequence};
use crate::types::Kind;

const CONSUMED: &str = "transform.consumed";
const READONLY: &str = "transform.readonly";

/// The sequence that a symbol reference names.
pub fn named(m: &Module, sequences: &SymbolTable, reference: Attr) -> Option<NamedSequence> {
    match reference {
        Attr::SymbolRef(name) => m.cast(*sequences.get(&name)?),
        _ => None,
    }
}

fn references(m: &Module, op: Op) -> Vec<Attr> {
    match AnyOp::of(m, op) {
        AnyOp::Include(op) => vec![Attr::SymbolRef(op.target(m))],
        AnyOp::CollectMatching(op) => vec![Attr::SymbolRef(op.matcher(m))],
        AnyOp::ForeachMatch(op) => [op.matchers(m), op.actions(m)].concat(),
        _ => Vec::new(),
    }
}

pub fn signatures(m: &Module, sequences: &SymbolTable, op: Op) -> Check {
    let callees = references(m, op).into_iter().map(|reference| {
        let callee = named(m, sequences, reference).filter(|callee| callee.block(m).is_some());
        callee.ok_or_else(|| {
            format!(
                "refers to '{}', which is no sequence with a body",
                m.attr_text(reference)
            )
        })
    });
    let callees = callees.collect::<Result<Vec<_>, _>>()?;
    let (operands, results) = (kinds_of(m, m.operands(op)), kinds_of(m, m.results(op)));
    match AnyOp::of(m, op) {
        AnyOp::Include(_) => call(m, callees[0], &operands, &results),
        AnyOp::CollectMatching(_) => matcher(m, callees[0], &operands, &results),
        AnyOp::ForeachMatch(op) => {
            let (matchers, actions) = callees.split_at(op.matchers(m).len());
            require(
                matchers.len() == actions.len(),
                "needs an action for each matcher",
            )?;
            matchers
                .iter()
                .zip(actions)
                .try_for_each(|(&first, &action)| {
                    let passed = kinds(m, first.types(m).1);
                    matcher(m, first, &operands, &passed)?;
                    call(m, action, &passed, &results[1..])
                })
        }
        _ => Ok(()),
    }
}

fn call(m: &Module, callee: NamedSequence, given: &[Kind], wanted: &[Kind]) -> Check {
    let (name, (params, results)) = (m.str(callee.sym_name(m)), callee.types(m));
    require(
        kinds(m, params) == given,
        &format!("gives '@{name}' other handles than it takes"),
    )?;
    require(
        kinds(m, results) == wanted,
        &format!("wants other handles than '@{name}' yields"),
    )?;
    let is_marked = |index| callee.marks(m, index, CONSUMED) != callee.marks(m, index, READONLY);
    require(
        (0..params.len()).all(is_marked),
        &format!("needs each argument of '@{name}' marked {{{READONLY}}} or {{{CONSUMED}}}"),
    )
}

fn matcher(m: &Module, callee: NamedSequence, given: &[Kind], wanted: &[Kind]) -> Check {
    call(m, callee, given, wanted)?;
    let only_reads = (0..given.len()).all(|index| callee.marks(m, index, READONLY));
    require(only_reads, "needs matchers that consume nothing")
}

pub fn refuse_recursion(m: &Module, sequences: &SymbolTable, all: &[Op]) -> Checked<()> {
    let mut finished = FxHashMap::default();
    all.iter()
        .try_for_each(|&sequence| visit(m, sequences, sequence, &mut finished))
}

/// `finished` is false for the sequences on the path to this one.
fn visit(
    m: &Module,
    sequences: &SymbolTable,
    sequence: Op,
    finished: &mut FxHashMap<Op, bool>,
) -> Checked<()> {
    if finished.contains_key(&sequence) {
        return Ok(());
    }
    finished.insert(sequence, false);
    for op in m.nested_ops(sequence) {
        for callee in references(m, op)
            .into_iter()
            .filter_map(|name| named(m, sequences, name))
        {
            if finished.get(&callee.0) == Some(&false) {
                let name = m.str(callee.sym_name(m));
                let error = error(m, op, &format!("makes '@{name}' recursive"));
                return Err(error
                    .with_label(m.span(callee.0), "this sequence reaches itself")
                    .into());
            }
            with_stack(|| visit(m, sequences, callee.0, finished))?;
        }
    }
    finished.insert(sequence, true);
    Ok(())
}

fn is_consumed(m: &Module, handle: Value, consumed: &FxHashSet<(Op, usize)>) -> bool {
    (m.uses(handle)).any(|found| consumed.contains(&(found.op, found.index)))
}

/// An op with a body consumes what that body does, so `ops`, which has outer ops first, is gone
/// through backwards.
pub fn consumed_operands(
    m: &Module,
    sequences: &SymbolTable,
    ops: &[Op],
) -> FxHashSet<(Op, usize)> {
    let mut consumed = FxHashSet::default();
    for &op in ops.iter().rev() {
        for index in 0..m.operands(op).len() {
            let consumes = match AnyOp::of(m, op) {
                AnyOp::Alternatives(_) | AnyOp::ForeachMatch(_) | AnyOp::ApplyRegisteredPass(_) => {
                    index == 0
                }
                AnyOp::ApplyConversionPatterns(op) => !op.preserve_handles(m),
                AnyOp::Include(op) => {
                    NamedSequence(sequences[&op.target(m)]).marks(m, index, CONSUMED)
                }
                AnyOp::Sequence(_) | AnyOp::Foreach(_) => (m.inner_blocks(op))
                    .any(|block| is_consumed(m, m.args(block)[index], &consumed)),
                _ => false,
            };
            if consumes {
                consumed.insert((op, index));
            }
        }
    }
    consumed
}

pub fn marks(m: &Module, op: Op, consumed: &FxHashSet<(Op, usize)>) -> Check {
    let Some(sequence) = m.cast::<NamedSequence>(op) else {
        return Ok(());
    };
    let args = sequence.block(m).map_or(&[][..], |block| m.args(block));
    let is_wrong = |&index: &usize| {
        sequence.marks(m, index, READONLY) && is_consumed(m, args[index], consumed)
    };
    match (0..args.len()).find(is_wrong) {
        Some(index) => Err(format!(
            "consumes argument #{index}, which is marked {{{READONLY}}}"
        )),
        None => Ok(()),
    }
}
