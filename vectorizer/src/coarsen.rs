//! Runs several rows of work-items in one pass through a segment, so that what does not depend on
//! y is done once for all of them. In a matrix product that is the load of the second matrix.
//!
//! The result is scalar code again, which the vectoriser widens along x into a register tile.

use kiln_dialects::cir::{
    self, AnyOp, BinaryKind, Break, Build, Compare, Continue, If, Loop, Predicate, Scope, Store,
};
use kiln_ir::{
    Block, Builder, Effect, Module, Op, OpState, Trait, Type, Value, ValueMap, with_stack,
};
use rustc_hash::FxHashSet;

use crate::scalar_arms;
use crate::shape::{LaneSet, Shapes, speculation_sites};
use crate::slots;
use crate::structure::{body_of, compute_ahead, give_up_if, local_id_dimension};
use kiln_optimizer::constructs::{is_construct, is_outside};

/// The most ops that a test such as `row < height` may take to compute ahead of the segment.
const MAX_TEST_OPS: usize = 16;

/// How a segment's values differ from row to row.
pub struct Rows {
    /// The one that rows follow each other along.
    pub dimension: usize,
    /// A row is one work-item.
    is_scalar: bool,
    pub shapes: Shapes,
    /// The comparisons that are taken to be the same in all rows.
    tests: Vec<Op>,
}

impl Rows {
    /// `lanes` are the shapes along x, and `candidates` the ops that control branches and accesses.
    pub fn of(m: &Module, segment: Scope, lanes: &Shapes, candidates: &FxHashSet<Op>) -> Rows {
        Rows::along(m, segment, 1, |value| lanes.is_uniform(value), candidates)
    }

    /// For scalar code, in which a row is one work-item.
    pub fn of_items(m: &Module, segment: Scope, dimension: usize) -> Rows {
        let candidates = speculation_sites::ops(m, segment.0, true);
        Rows {
            is_scalar: true,
            ..Rows::along(m, segment, dimension, |_| true, &candidates)
        }
    }

    fn along(
        m: &Module,
        segment: Scope,
        dimension: usize,
        is_one_in_row: impl Fn(Value) -> bool,
        candidates: &FxHashSet<Op>,
    ) -> Rows {
        let is_test = |&op: &Op| {
            m.is::<Compare>(op)
                && is_known_ahead(m, segment.0, &is_one_in_row, m.result(op), &mut {
                    MAX_TEST_OPS
                })
        };
        let candidates: FxHashSet<Op> = candidates.iter().copied().filter(is_test).collect();
        let shapes = Shapes::of(
            m,
            segment.0,
            LaneSet::Lanes {
                dimension,
                fits_30_bits: false,
            },
            &candidates,
        );
        let tests = m
            .nested_ops(segment.0)
            .into_iter()
            .filter(|&op| shapes.speculation(op).is_some())
            .collect();
        Rows {
            dimension,
            is_scalar: false,
            shapes,
            tests,
        }
    }

    /// Breaks to `give_up` unless the tests agree in the `count` rows from `ids` on.
    pub fn check(
        &self,
        b: &mut Builder,
        segment: Scope,
        ids: [Value; 3],
        count: u32,
        give_up: Value,
    ) {
        for &test in &self.tests {
            let first = compute_ahead(b, segment, ids, b.result(test));
            for row in 1..count {
                let mut ids = ids;
                ids[self.dimension] =
                    b.binary_int(BinaryKind::Add, ids[self.dimension], row.into());
                let other = compute_ahead(b, segment, ids, b.result(test));
                let differs = b.compare(Predicate::Ne, first, other);
                give_up_if(b, differs, give_up);
            }
        }
    }

    /// A new segment that does the work of `count` rows, if [`Self::check`] passes.
    pub fn jam(&self, b: &mut Builder, segment: Scope, count: u32) -> Scope {
        let mut jammer = Jammer {
            dimension: self.dimension,
            is_scalar: self.is_scalar,
            shapes: &self.shapes,
            rows: vec![ValueMap::default(); count as usize],
        };
        Scope(jammer.construct(b, segment.0))
    }
}

/// Whether [`compute_ahead`] can take `value`.
pub fn comes_from_ids(m: &Module, root: Op, value: Value) -> bool {
    is_known_ahead(m, root, &|_| true, value, &mut { MAX_TEST_OPS })
}

/// Whether `value` comes from ids and outer values by at most `budget` ops, all of which are `allowed`.
fn is_known_ahead(
    m: &Module,
    root: Op,
    allowed: &impl Fn(Value) -> bool,
    value: Value,
    budget: &mut usize,
) -> bool {
    if is_outside(m, value, root) || m.args(body_of(m, root)).contains(&value) {
        return true;
    }
    let Some(op) = m
        .defining_op(value)
        .filter(|_| *budget > 0 && allowed(value))
    else {
        return false;
    };
    *budget -= 1;
    m.effect(op) <= Effect::NoMemoryEffect
        && m.regions(op).is_empty()
        && m.operands(op)
            .iter()
            .all(|&operand| is_known_ahead(m, root, allowed, operand, budget))
}

struct Jammer<'a> {
    dimension: usize,
    is_scalar: bool,
    shapes: &'a Shapes,
    /// For each row, what the values of the segment have become.
    rows: Vec<ValueMap>,
}

impl Jammer<'_> {
    fn block(&mut self, b: &mut Builder, source: Block) {
        for op in b.op_list(source) {
            b.location = b.span(op);
            if b.has_trait(op, Trait::Terminator) {
                self.terminator(b, op);
            } else if is_construct(b, op) && !self.shapes.is_divergent(op) {
                with_stack(|| self.construct(b, op));
            } else if b.results(op).len() == 1
                && b.regions(op).is_empty()
                && self.shapes.is_uniform(b.result(op))
            {
                let copy = b.clone_op(op, &mut self.rows[0]);
                self.bind(&[b.result(op)], b.results(copy));
            } else {
                if let Some(branch) = b.cast::<If>(op).filter(|_| self.is_scalar) {
                    self.pin(b, branch.condition(b));
                }
                (0..self.rows.len()).for_each(|row| self.copy_for_row(b, op, row));
            }
        }
    }

    /// LLVM would put off the later rows' work for `value` until their own branches.
    fn pin(&self, b: &mut Builder, value: Value) {
        let slot = slots::slot(b, Type::I8);
        for row in &self.rows[1..] {
            let bit = b.resize(*row.get(&value).unwrap_or(&value), Type::I8, false);
            Store::build(b, slot, bit, None, 1, true);
        }
    }

    fn copy_for_row(&mut self, b: &mut Builder, op: Op, row: usize) {
        let copy = b.clone_op(op, &mut self.rows[row]);
        let ids = b
            .nested_ops(copy)
            .into_iter()
            .chain([copy])
            .filter(|&op| local_id_dimension(b, op) == Some(self.dimension));
        for id in ids.collect::<Vec<_>>() {
            let (first_row, after) = (b.result(id), b.after(id));
            let uses: Vec<_> = b.uses(first_row).collect();
            let own_row = b
                .at(after)
                .binary_int(BinaryKind::Add, first_row, row as i64);
            for found in uses {
                b.set_operand(found.op, found.index, own_row);
            }
            if id == copy {
                self.rows[row].insert(b.result(op), own_row);
            }
        }
    }

    /// The rows that have a copy of their own of `value`.
    fn owners(&self, value: Value) -> std::ops::Range<usize> {
        0..if self.shapes.is_uniform(value) {
            1
        } else {
            self.rows.len()
        }
    }

    /// What to pass to the copies of `receivers`.
    fn spread(&self, receivers: &[Value], values: &[Value]) -> Vec<Value> {
        let copies = |(&receiver, value)| {
            self.owners(receiver)
                .map(move |row| *self.rows[row].get(value).unwrap_or(value))
        };
        receivers.iter().zip(values).flat_map(copies).collect()
    }

    fn bind(&mut self, values: &[Value], mut copies: &[Value]) {
        for &value in values {
            let own;
            (own, copies) = copies.split_at(self.owners(value).len());
            for (row, &copy) in self.rows.iter_mut().zip(own.iter().cycle()) {
                row.insert(value, copy);
            }
        }
    }

    fn construct(&mut self, b: &mut Builder, op: Op) -> Op {
        let results = b.results(op).to_vec();
        let types: Vec<Type> = results
            .iter()
            .flat_map(|&result| self.owners(result).map(move |_| result))
            .map(|result| b.ty(result))
            .collect();
        let copy = match AnyOp::of(b, op) {
            AnyOp::If(branch) => {
                let condition = [branch.condition(b)];
                let copy = If::create(b, self.spread(&condition, &condition)[0], &types).0;
                scalar_arms::copy_marks(b, op, copy);
                copy
            }
            AnyOp::Loop(repeat) => {
                let inits = self.spread(repeat.carried(b), repeat.inits(b));
                let (copy, annotation) = (Loop::create(b, &inits, &types), repeat.annotation(b));
                copy.set_annotation(b, annotation);
                copy.0
            }
            _ => Scope::create(b, &types).0,
        };
        for (source, block) in b
            .inner_blocks(op)
            .zip(b.inner_blocks(copy))
            .collect::<Vec<_>>()
        {
            self.bind(b.args(source), b.args(block));
            self.block(&mut b.at_end(block), source);
        }
        self.bind(&results, b.results(copy));
        copy
    }

    fn terminator(&mut self, b: &mut Builder, exit: Op) {
        let mut state = OpState::like(b, exit);
        if let Some((target, values)) = cir::exit_of(b, exit) {
            let receivers = cir::receivers_of(b, exit, target);
            let label =
                &b.operands(exit)[..usize::from(b.is::<Continue>(exit) || b.is::<Break>(exit))];
            state.operands = [self.spread(label, label), self.spread(receivers, values)]
                .concat()
                .into();
        }
        b.insert(state);
    }
}
