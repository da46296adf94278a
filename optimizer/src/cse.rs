//! Uses a value that is already there instead of computing or loading it again.
//!
//! One walk keeps what is known at each point: the ops seen so far, the conditions of the ifs that
//! led here, and the contents of a few places in memory. Constants move to the function's start.

use std::hash::{Hash, Hasher};

use kiln_dialects::cir::{AnyOp, Binary, Build, Func, If, Load, Loop, splat_constant};
use kiln_ir::{Block, Builder, Effect, InsertPoint, Module, Op, Trait, Type, Value, with_stack};
use rustc_hash::{FxHashMap, FxHasher};

use crate::alias::Place;
use crate::clobbers::Clobbers;
use crate::constructs::does_alike;
use crate::constructs::{blocks_of, is_construct, yields};

/// How many places in memory are remembered, since each write is checked against them all.
const MAX_CONTENTS: usize = 48;

/// Removes repeated computations, tests and loads.
pub fn cse(m: &mut Module, func: Func) -> bool {
    let Some(body) = func.block(m) else {
        return false;
    };
    let mut pass = Cse {
        clobbers: Clobbers::of(m, func),
        body,
        last_constant: None,
        ops: FxHashMap::default(),
        conditions: FxHashMap::default(),
        learned: Vec::new(),
        changed: false,
    };
    pass.block(m, body, Vec::new());
    pass.changed
}

/// What a load would give.
#[derive(Clone)]
struct Content {
    place: Place,
    address: Value,
    mask: Option<Value>,
    value: Value,
}

/// What is to be forgotten at the end of a block.
enum Fact {
    Op(u64),
    Condition(Value),
}

struct Cse {
    clobbers: Clobbers,
    body: Block,
    last_constant: Option<Op>,
    /// By fingerprint. Of two different ops with the same one, only the first is kept.
    ops: FxHashMap<u64, Op>,
    conditions: FxHashMap<Value, bool>,
    learned: Vec<Fact>,
    changed: bool,
}

impl Cse {
    fn block(&mut self, m: &mut Module, block: Block, mut memory: Vec<Content>) {
        let mut next = m.first_op(block);
        while let Some(op) = next {
            next = m.next_op(op);
            self.apply_conditions(m, op);
            if is_construct(m, op) {
                with_stack(|| self.construct(m, op, &mut memory));
                continue;
            }
            match m.effect(op) {
                Effect::Pure | Effect::NoMemoryEffect => self.computation(m, op),
                Effect::Reads => m
                    .cast(op)
                    .into_iter()
                    .for_each(|load| self.load(m, load, &mut memory)),
                Effect::Writes => self.write(m, op, &mut memory),
            }
        }
    }

    fn construct(&mut self, m: &mut Module, op: Op, memory: &mut Vec<Content>) {
        let is_loop = m.is::<Loop>(op);
        if is_loop {
            self.forget_written(m, op, memory);
        }
        let condition = m.cast::<If>(op).map(|op| op.condition(m));
        let blocks = blocks_of(m, op);
        for (&block, truth) in blocks.iter().zip([true, false]) {
            let known = self.learned.len();
            condition
                .into_iter()
                .for_each(|condition| self.learn(m, condition, truth));
            self.block(m, block, memory.clone());
            for fact in self.learned.drain(known..) {
                match fact {
                    Fact::Op(key) => drop(self.ops.remove(&key)),
                    Fact::Condition(value) => drop(self.conditions.remove(&value)),
                }
            }
        }
        if let Some(condition) = condition.filter(|_| yields(m, blocks[0]) != yields(m, blocks[1]))
        {
            self.learn(m, condition, yields(m, blocks[0]));
        }
        if !is_loop {
            self.forget_written(m, op, memory);
        }
    }

    fn learn(&mut self, m: &Module, condition: Value, truth: bool) {
        if m.constant(condition).is_none() && self.conditions.insert(condition, truth).is_none() {
            self.learned.push(Fact::Condition(condition));
        }
    }

    fn apply_conditions(&mut self, m: &mut Module, op: Op) {
        for position in 0..m.operands(op).len() {
            let operand = m.operands(op)[position];
            if m.ty(operand) == Type::I1
                && let Some(&truth) = self.conditions.get(&operand)
            {
                let constant = Builder::before(m, op).int(truth.into(), Type::I1);
                m.set_operand(op, position, constant);
                self.changed = true;
            }
        }
    }

    fn computation(&mut self, m: &mut Module, op: Op) {
        let &[result] = m.results(op) else {
            return;
        };
        let key = fingerprint(m, op);
        if let Some(&earlier) = self.ops.get(&key) {
            if are_alike(m, earlier, op) {
                m.replace_op(op, &[m.result(earlier)]);
                self.changed = true;
            }
            return;
        }
        self.ops.insert(key, op);
        let is_placed = |&operand: &Value| m.defining_block(operand) == Some(self.body);
        let is_constant =
            splat_constant(m, result).is_some() || matches!(AnyOp::of(m, op), AnyOp::Poison(_));
        if is_constant && m.operands(op).iter().all(is_placed) {
            self.move_to_start(m, op);
        } else {
            self.learned.push(Fact::Op(key));
        }
    }

    fn move_to_start(&mut self, m: &mut Module, constant: Op) {
        let point: InsertPoint = self
            .last_constant
            .map_or(m.start_of(self.body), |last| m.after(last));
        self.changed |= m.parent_block(constant) != Some(self.body);
        m.move_op(constant, point);
        self.last_constant = Some(constant);
    }

    fn load(&mut self, m: &mut Module, load: Load, memory: &mut Vec<Content>) {
        let (address, mask, value) = (load.address(m), load.mask(m), load.result(m));
        let place = self.clobbers.aliases.place_of(m, address, value);
        let known = memory.iter().find(|content| {
            let same_place =
                content.address == address || (place.extent.is_some() && content.place == place);
            same_place && content.mask == mask && m.ty(content.value) == m.ty(value)
        });
        match known {
            Some(content) => {
                m.replace_op(load.0, &[content.value]);
                self.changed = true;
            }
            None => remember(
                memory,
                Content {
                    place,
                    address,
                    mask,
                    value,
                },
            ),
        }
    }

    fn write(&mut self, m: &Module, op: Op, memory: &mut Vec<Content>) {
        self.forget_written(m, op, memory);
        // A masked load gives zeros where the store had other lanes, and lanes of a scatter may meet.
        if let AnyOp::Store(store) = AnyOp::of(m, op)
            && !store.volatile(m)
            && store.mask(m).is_none()
            && !m.ty(store.address(m)).is_vector()
        {
            let (address, value) = (store.address(m), store.value(m));
            let place = self.clobbers.aliases.place_of(m, address, value);
            remember(
                memory,
                Content {
                    place,
                    address,
                    mask: None,
                    value,
                },
            );
        }
    }

    fn forget_written(&mut self, m: &Module, op: Op, memory: &mut Vec<Content>) {
        if !memory.is_empty() {
            let writes = self.clobbers.writes(m, op);
            memory.retain(|content| !writes.may_change(&content.place));
        }
    }
}

fn remember(memory: &mut Vec<Content>, content: Content) {
    if memory.len() == MAX_CONTENTS {
        memory.drain(..MAX_CONTENTS / 4);
    }
    memory.push(content);
}

/// The operands of a commutative op, in one fixed order.
fn unordered_operands(m: &Module, op: Op) -> Option<[Value; 2]> {
    let commutes = m.has_trait(op, Trait::Commutative)
        || m.cast::<Binary>(op)
            .is_some_and(|op| op.kind(m).is_commutative());
    let [lhs, rhs] = *m.operands(op).as_array().filter(|_| commutes)?;
    Some([lhs.min(rhs), lhs.max(rhs)])
}

pub(crate) fn fingerprint(m: &Module, op: Op) -> u64 {
    let mut hasher = FxHasher::default();
    (std::ptr::from_ref(m.def(op)), m.ty(m.result(op))).hash(&mut hasher);
    let unordered = unordered_operands(m, op);
    unordered
        .as_ref()
        .map_or(m.operands(op), |pair| pair)
        .hash(&mut hasher);
    m.attrs(op)
        .iter()
        .for_each(|(_, attr)| attr.hash(&mut hasher));
    hasher.finish()
}

pub(crate) fn are_alike(m: &Module, first: Op, second: Op) -> bool {
    let swapped = || {
        unordered_operands(m, first).is_some_and(|pair| Some(pair) == unordered_operands(m, second))
    };
    does_alike(m, first, second) && (m.operands(first) == m.operands(second) || swapped())
}
