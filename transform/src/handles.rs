//! What each handle stands for, as transforms consume handles and rewrite the payload.

use std::collections::BTreeMap;

use kiln_ir::{Attr, Module, Op, OpDef, Span, Trait, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// One entry of a handle. All three belong to the payload's module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Op(Op),
    Value(Value),
    Param(Attr),
}

pub type Items = Vec<Item>;

impl Item {
    /// The op itself, or the op that defines the value or holds its block.
    pub fn owner(self, payload: &Module) -> Option<Op> {
        match self {
            Item::Op(op) => Some(op),
            Item::Value(value) => (payload.defining_op(value))
                .or_else(|| payload.block_owner(payload.defining_block(value)?)),
            Item::Param(_) => None,
        }
    }

    pub fn exists(self, payload: &Module) -> bool {
        let is_listed = || match self {
            Item::Value(value) => match payload.value_def(value) {
                kiln_ir::ValueDef::Result(op, _) => payload.results(op).contains(&value),
                kiln_ir::ValueDef::Argument(block, _) => payload.args(block).contains(&value),
            },
            _ => true,
        };
        self.owner(payload).is_none_or(|op| !payload.is_erased(op)) && is_listed()
    }
}

/// The ops of an op handle.
pub fn ops_in(items: &[Item]) -> impl Iterator<Item = Op> {
    items.iter().filter_map(|item| match item {
        Item::Op(op) => Some(*op),
        _ => None,
    })
}

/// Why a handle may no longer be used.
#[derive(Clone, Copy)]
pub struct Consumption {
    /// The transform, and which of its operands.
    pub consumer: Op,
    pub operand: usize,
    /// The consumed payload op that the handle pointed to or into.
    pub payload: Span,
}

/// A sequence is never run within itself, so each value of the script has one meaning at a time.
#[derive(Clone, Default)]
pub struct Handles(BTreeMap<Value, Result<Items, Consumption>>);

/// An op that a handle held, and that was replaced by something of another kind.
pub struct Lost {
    pub handle: Value,
    pub payload: Span,
}

impl Handles {
    pub fn bind(&mut self, handle: Value, items: Items) {
        self.0.insert(handle, Ok(items));
    }

    pub fn forget(&mut self, handles: &[Value]) {
        for handle in handles {
            self.0.remove(handle);
        }
    }

    pub fn get(&self, handle: Value) -> Result<Items, Consumption> {
        self.0[&handle].clone()
    }

    /// Ends `handle`, which held `items`, and every handle to them or to anything inside them.
    pub fn consume(&mut self, m: &Module, handle: Value, items: &[Item], user: (Op, usize)) {
        let consumption = |op: Option<Op>| Consumption {
            consumer: user.0,
            operand: user.1,
            payload: op.map_or(Span::UNKNOWN, |op| m.span(op)),
        };
        let consumed: FxHashSet<Op> = items.iter().filter_map(|item| item.owner(m)).collect();
        let consumed_around = |item: &Item| {
            let op = item.owner(m)?;
            (std::iter::once(op).chain(m.ancestors(op))).find(|op| consumed.contains(op))
        };
        for (&other, state) in &mut self.0 {
            let Ok(held) = state else { continue };
            let around = held.iter().find_map(consumed_around);
            if around.is_some() || other == handle {
                *state = Err(consumption(around));
            }
        }
    }

    /// Runs `rewrite`. A handle then holds the replacement of each value, and of each op that gave
    /// way to one of the same name or to a constant. Whatever else is gone, it no longer holds.
    pub fn follow<R>(
        &mut self,
        payload: &mut Module,
        rewrite: impl FnOnce(&mut Module) -> R,
    ) -> (R, Vec<Lost>) {
        let held = self.0.values().flatten().flat_map(|items| ops_in(items));
        let before: FxHashMap<Op, Original> =
            held.map(|op| (op, Original::of(payload, op))).collect();
        if self.0.values().flatten().all(Vec::is_empty) {
            return (rewrite(payload), Vec::new());
        }
        let (outcome, log) = payload.track_replacements(rewrite);
        let replacements = Replacements::new(&log);
        let mut lost = Vec::new();
        for (&handle, state) in &mut self.0 {
            let Ok(items) = state else { continue };
            items.retain_mut(|item| {
                match *item {
                    Item::Value(value) => *item = Item::Value(replacements.of(value)),
                    Item::Op(op) if payload.is_erased(op) => {
                        let original = &before[&op];
                        match original.successor(payload, &replacements) {
                            Successor::Op(new) => *item = Item::Op(new),
                            Successor::None => {}
                            Successor::Unlike => lost.push(Lost {
                                handle,
                                payload: original.span,
                            }),
                        }
                    }
                    _ => {}
                }
                item.exists(payload)
            });
        }
        (outcome, lost)
    }
}

/// What each replaced value came to in the end.
struct Replacements(FxHashMap<Value, Value>);

impl Replacements {
    fn new(log: &[(Value, Value)]) -> Replacements {
        let mut last = Replacements(FxHashMap::default());
        for &(old, new) in log.iter().rev() {
            last.0.insert(old, last.of(new));
        }
        last
    }

    fn of(&self, value: Value) -> Value {
        *self.0.get(&value).unwrap_or(&value)
    }
}

/// What cannot be asked of an op once it is erased.
struct Original {
    def: &'static OpDef,
    results: Vec<Value>,
    span: Span,
}

enum Successor {
    Op(Op),
    None,
    Unlike,
}

impl Original {
    fn of(m: &Module, op: Op) -> Original {
        Original {
            def: m.def(op),
            results: m.results(op).to_vec(),
            span: m.span(op),
        }
    }

    fn successor(&self, m: &Module, replacements: &Replacements) -> Successor {
        let values = self.results.iter().map(|&value| replacements.of(value));
        let mut definitions = values
            .filter(|&value| Item::Value(value).exists(m))
            .map(|value| m.defining_op(value));
        let is_alike = |op| std::ptr::eq(m.def(op), self.def) || m.has_trait(op, Trait::Constant);
        match definitions.next() {
            None => Successor::None,
            Some(Some(op)) if is_alike(op) && definitions.all(|other| other == Some(op)) => {
                Successor::Op(op)
            }
            Some(_) => Successor::Unlike,
        }
    }
}
