//! Runs the ops that test handles and make new ones.

use kiln_ir::{Attr, AttrData, Module, Op, Trait, Type, Value};
use rustc_hash::FxHashSet;

use super::control::inner_first;
use super::{Interpreter, require_room};
use crate::failure::{Failure, Outcome};
use crate::handles::{Item, Items, ops_in};
use crate::ops::{
    AnyOp, GetParentOp, MatchOperationName, Positions, Predicate, SplitHandle, StructuredMatch,
    lists,
};
use crate::types::HandleType;

impl Interpreter<'_> {
    /// `None` if `op` is no query.
    pub(super) fn query(&mut self, op: Op, inputs: &[Items]) -> Option<Outcome<Vec<Items>>> {
        let script = self.script;
        let nothing = |()| Vec::new();
        Some(match AnyOp::of(script, op) {
            AnyOp::MatchOperationName(op) => self.match_name(op, &inputs[0]).map(nothing),
            AnyOp::MatchOperationEmpty(_) => self.match_empty(&inputs[0]).map(nothing),
            AnyOp::MatchParamCmpI(op) => {
                compare(op.predicate(script), &inputs[0], &inputs[1]).map(nothing)
            }
            AnyOp::StructuredMatch(op) => self.find(op, &inputs[0]).map(|found| vec![found]),
            AnyOp::SplitHandle(op) => split(script, op, &inputs[0]),
            AnyOp::Replicate(_) => {
                let times = inputs[0].len();
                let repeat =
                    |items: &Items| require_room(items.len() * times).map(|()| items.repeat(times));
                inputs[1..].iter().map(repeat).collect()
            }
            AnyOp::ParamConstant(op) => {
                let value = self.payload.import_attr(script, op.value(script));
                Ok(vec![vec![Item::Param(value)]])
            }
            _ => self.derive(op, inputs)?.map(|items| vec![items]),
        })
    }

    /// The queries that make one handle from others.
    fn derive(&self, op: Op, inputs: &[Items]) -> Option<Outcome<Items>> {
        let (script, m, first) = (self.script, &*self.payload, inputs.first()?);
        Some(match AnyOp::of(script, op) {
            AnyOp::Cast(_) => Ok(first.clone()),
            AnyOp::Select(op) => {
                let name = script.str(op.op_name(script));
                Ok(ops_in(first)
                    .filter(|&op| m.def(op).name == name)
                    .map(Item::Op)
                    .collect())
            }
            AnyOp::MergeHandles(op) => {
                Ok(without_repeats_if(op.deduplicate(script), inputs.concat()))
            }
            AnyOp::NumAssociations(op) => {
                let ty = match self.type_of(op.result(script)) {
                    HandleType::Integer(ty) => ty,
                    _ => Type::I64,
                };
                Ok(vec![Item::Param(Attr::int(first.len() as i64, ty))])
            }
            AnyOp::GetParentOp(op) => self.parents(op, first),
            AnyOp::GetDefiningOp(_) => values_in(first)
                .map(|value| self.definition(value))
                .collect(),
            AnyOp::GetProducerOfOperand(op) => {
                let number = op.operand_number(script);
                ops_in(first)
                    .map(|target| self.producer(target, number))
                    .collect()
            }
            AnyOp::GetConsumersOfResult(op) => self.consumers(first, op.result_number(script)),
            AnyOp::GetOperand(_) => self.pick(op, first, "operand", Module::operands),
            AnyOp::GetResult(_) => self.pick(op, first, "result", Module::results),
            AnyOp::GetType(op) => {
                let types = values_in(first).map(|value| m.ty(value));
                let types = types.map(|ty| {
                    if op.elemental(script) {
                        ty.element()
                    } else {
                        ty
                    }
                });
                Ok(types.map(|ty| Item::Param(Attr::Type(ty))).collect())
            }
            _ => return None,
        })
    }

    fn match_name(&self, op: MatchOperationName, items: &[Item]) -> Outcome<()> {
        let target = at_most_one(items)?.ok_or_else(|| wrong_count(0))?;
        let name = self.payload.def(target).name;
        if lists(self.script, op.op_names(self.script), name) {
            return Ok(());
        }
        Err(self.refusal(target, format!("'{name}' is not among the names")))
    }

    fn find(&mut self, op: StructuredMatch, roots: &[Item]) -> Outcome<Items> {
        at_most_one(roots)?.ok_or_else(|| wrong_count(0))?;
        let script = self.script;
        let wanted = (op.op_attrs(script)).map(|attrs| self.payload.import_attr(script, attrs));
        let m = &*self.payload;
        let wanted = match wanted.and_then(|attrs| m.attr_data(attrs)) {
            Some(AttrData::Dictionary(entries)) => &entries[..],
            _ => &[],
        };
        let fits = |&candidate: &Op| {
            (op.names(script)).is_none_or(|names| lists(script, names, m.def(candidate).name))
                && wanted
                    .iter()
                    .all(|entry| m.attrs(candidate).contains(entry))
        };
        let found = inner_first(m, roots, true).into_iter().filter(fits);
        Ok(found.map(Item::Op).collect())
    }

    fn match_empty(&self, items: &[Item]) -> Outcome<()> {
        at_most_one(items)?.map_or(
            Ok(()),
            |op| Err(self.refusal(op, "the handle is not empty")),
        )
    }

    fn parents(&self, op: GetParentOp, targets: &[Item]) -> Outcome<Items> {
        let (script, m) = (self.script, &*self.payload);
        let name = op.op_name(script).map(|name| script.str(name));
        let fits = |&parent: &Op| {
            name.is_none_or(|name| m.def(parent).name == name)
                && (!op.isolated_from_above(script)
                    || m.has_trait(parent, Trait::IsolatedFromAbove))
        };
        let skipped = op.nth_parent(script).unwrap_or(1) as usize - 1;
        let mut parents = Items::new();
        for target in ops_in(targets) {
            match m.ancestors(target).filter(fits).nth(skipped) {
                Some(parent) => parents.push(Item::Op(parent)),
                // MLIR too stops at the first op that has none.
                None if op.allow_empty_results(script) => break,
                None => {
                    return Err(self.refusal(target, "no op around this one meets the conditions"));
                }
            }
        }
        Ok(without_repeats_if(op.deduplicate(script), parents))
    }

    fn definition(&self, value: Value) -> Outcome<Item> {
        self.payload
            .defining_op(value)
            .map(Item::Op)
            .ok_or_else(|| {
                Failure::silenceable("no op defines a block argument")
                    .in_payload(self.span_of(Item::Value(value)), "an argument in this op")
            })
    }

    fn producer(&self, target: Op, number: u64) -> Outcome<Item> {
        let operand = self.payload.operands(target).get(number as usize);
        let producer = operand.and_then(|&value| self.payload.defining_op(value));
        producer
            .map(Item::Op)
            .ok_or_else(|| self.refusal(target, format!("no op produces operand #{number}")))
    }

    fn consumers(&self, targets: &[Item], number: u64) -> Outcome<Items> {
        let Some(target) = at_most_one(targets)? else {
            return Ok(Items::new());
        };
        match self.payload.results(target).get(number as usize) {
            Some(&result) => Ok(self.payload.users(result).map(Item::Op).collect()),
            None => Err(Failure::definite(format!("there is no result #{number}"))
                .in_payload(self.payload.span(target), "this op")),
        }
    }

    fn pick(
        &self,
        op: Op,
        targets: &[Item],
        what: &str,
        values: fn(&Module, Op) -> &[Value],
    ) -> Outcome<Items> {
        let positions = Positions::of(self.script, op).expect("the script was checked");
        let mut picked = Items::new();
        for target in ops_in(targets) {
            let values = values(self.payload, target);
            let indices = resolve(&positions, values.len())
                .map_err(|problem| self.refusal(target, format!("{what} {problem}")))?;
            picked.extend(indices.into_iter().map(|index| Item::Value(values[index])));
        }
        Ok(picked)
    }
}

fn resolve(positions: &Positions, count: usize) -> Result<Vec<usize>, String> {
    let (Positions::Only(list) | Positions::Except(list)) = *positions;
    let (mut listed, mut is_listed) = (Vec::new(), vec![false; count]);
    for &position in list {
        let index = if position < 0 {
            position + count as i64
        } else {
            position
        } as usize;
        match is_listed.get_mut(index) {
            None => return Err(format!("#{position} does not exist: there are {count}")),
            Some(true) => return Err(format!("#{index} is named twice")),
            Some(flag) => *flag = true,
        }
        listed.push(index);
    }
    Ok(match positions {
        Positions::Only(_) => listed,
        Positions::Except(_) => (0..count).filter(|&index| !is_listed[index]).collect(),
    })
}

fn values_in(items: &[Item]) -> impl Iterator<Item = Value> {
    items.iter().filter_map(|item| match item {
        Item::Value(value) => Some(*value),
        _ => None,
    })
}

fn wrong_count(count: usize) -> Failure {
    Failure::definite(format!("the handle must hold one op, but holds {count}"))
}

fn at_most_one(items: &[Item]) -> Outcome<Option<Op>> {
    match items.len() {
        0 | 1 => Ok(ops_in(items).next()),
        count => Err(wrong_count(count)),
    }
}

fn without_repeats_if(deduplicate: bool, mut items: Items) -> Items {
    if deduplicate {
        let mut seen = FxHashSet::default();
        items.retain(|&item| seen.insert(item));
    }
    items
}

fn compare(predicate: Predicate, params: &[Item], references: &[Item]) -> Outcome<()> {
    if params.len() != references.len() {
        let (left, right) = (params.len(), references.len());
        return Err(Failure::silenceable(format!(
            "cannot compare {left} numbers with {right}"
        )));
    }
    params.iter().zip(references).try_for_each(|pair| {
        let (left, right) = match pair {
            (&Item::Param(Attr::Int(left, a)), &Item::Param(Attr::Int(right, b))) if a == b => {
                (left, right)
            }
            _ => {
                return Err(Failure::definite(
                    "only integers of one type can be compared",
                ));
            }
        };
        let holds = match predicate {
            Predicate::Eq => left == right,
            Predicate::Ne => left != right,
            Predicate::Lt => left < right,
            Predicate::Le => left <= right,
            Predicate::Gt => left > right,
            Predicate::Ge => left >= right,
        };
        let failure = || {
            Failure::silenceable(format!(
                "{left} {} {right} does not hold",
                predicate.keyword()
            ))
        };
        holds.then_some(()).ok_or_else(failure)
    })
}

fn split(script: &Module, op: SplitHandle, items: &[Item]) -> Outcome<Vec<Items>> {
    let (wanted, count) = (op.results(script).len(), items.len());
    let may_be_short = !op.fail_on_payload_too_small(script)
        || (count == 0 && op.pass_through_empty_handle(script));
    let overflow = op.overflow_result(script);
    if (count < wanted && !may_be_short) || (count > wanted && overflow.is_none()) {
        return Err(Failure::silenceable(format!(
            "cannot split {count} entries into {wanted} handles"
        )));
    }
    let mut results = vec![Items::new(); wanted];
    for (index, &item) in items.iter().enumerate() {
        let result = overflow
            .filter(|_| index >= wanted)
            .map_or(index, |result| result as usize);
        results[result].push(item);
    }
    Ok(results)
}
