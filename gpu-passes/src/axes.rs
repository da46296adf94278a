//! Which values differ between the work-items that one thread runs.
//!
//! Those work-items form a box with four axes: within a group along x and y, and from group to
//! group along x and y. A value is computed once for each place on the axes that it depends on, so
//! whatever does not depend on an axis is shared along it.

use kiln_dialects::cir::{self, AnyOp, Func, Query};
use kiln_ir::{AddressSpace, Block, Effect, Module, Op, Value, with_stack};
use rustc_hash::FxHashMap;

use crate::usage::is_in;

/// A set of axes, a bit for each.
pub type Axes = u8;

pub const ITEMS: [Axes; 2] = [0b0001, 0b0010];
pub const GROUPS: [Axes; 2] = [0b0100, 0b1000];
pub const ALL: Axes = 0b1111;

#[derive(Default)]
pub struct Dependence {
    /// Those along which there is more than one work-item.
    used: Axes,
    values: FxHashMap<Value, Axes>,
    /// For an op, those along which it is repeated. For a construct, those along which work-items
    /// may take different ways through it, or to it.
    ops: FxHashMap<Op, Axes>,
    has_changed: bool,
}

impl Dependence {
    /// `function` returns only at its end.
    pub fn of(m: &Module, function: Func, used: Axes) -> Dependence {
        let mut found = Dependence {
            used,
            has_changed: true,
            ..Dependence::default()
        };
        while std::mem::take(&mut found.has_changed) {
            found.block(m, function.block(m).expect("it has a body"), 0);
        }
        found
    }

    pub fn of_value(&self, value: Value) -> Axes {
        self.values.get(&value).copied().unwrap_or(0)
    }

    pub fn of_op(&self, op: Op) -> Axes {
        self.ops.get(&op).copied().unwrap_or(0)
    }

    fn widen_value(&mut self, value: Value, axes: Axes) {
        let known = self.values.entry(value).or_default();
        self.has_changed |= axes & !*known != 0;
        *known |= axes;
    }

    fn widen_op(&mut self, op: Op, axes: Axes) -> Axes {
        let known = self.ops.entry(op).or_default();
        self.has_changed |= axes & !*known != 0;
        *known |= axes;
        *known
    }

    fn pass(&mut self, given: &[Value], taken: &[Value]) {
        for (&given, &taken) in given.iter().zip(taken) {
            self.widen_value(taken, self.of_value(given));
        }
    }

    /// The block runs once for each place on the axes of `context`.
    fn block(&mut self, m: &Module, block: Block, context: Axes) {
        for &arg in m.args(block) {
            self.widen_value(arg, context);
        }
        for op in m.ops(block) {
            let own = match (AnyOp::of(m, op), cir::exit_of(m, op)) {
                (_, Some((target, given))) => {
                    self.widen_op(target, context);
                    self.pass(given, cir::receivers_of(m, op, target));
                    0
                }
                (AnyOp::Loop(lp), _) => {
                    self.pass(lp.inits(m), lp.carried(m));
                    0
                }
                _ => {
                    let operands = m.operands(op).iter();
                    operands.fold(source(m, op), |all, &value| all | self.of_value(value))
                }
            };
            let axes = self.widen_op(op, own & self.used | context);
            for &result in m.results(op) {
                self.widen_value(result, axes);
            }
            for inner in m.inner_blocks(op) {
                with_stack(|| self.block(m, inner, axes));
            }
        }
    }
}

/// What an op depends on besides its operands.
fn source(m: &Module, op: Op) -> Axes {
    match AnyOp::of(m, op) {
        AnyOp::WorkItem(item) => match (item.query(m), m.constant_int(item.dimension(m))) {
            (Query::LocalId, Some(d @ 0..2)) => ITEMS[d as usize],
            (Query::GroupId, Some(d @ 0..2)) => GROUPS[d as usize],
            (Query::GlobalId, Some(d @ 0..2)) => ITEMS[d as usize] | GROUPS[d as usize],
            _ => 0,
        },
        AnyOp::AddressOf(address) if is_in(m, address.result(m), AddressSpace::Local) => {
            GROUPS[0] | GROUPS[1]
        }
        AnyOp::Alloca(_) => ALL,
        AnyOp::Store(store) if !store.volatile(m) => 0,
        AnyOp::Barrier(_) | AnyOp::Fence(_) => 0,
        _ if m.regions(op).is_empty() && m.effect(op) > Effect::Reads => ALL,
        _ => 0,
    }
}
