//! Writes one body for several work-items. A construct that they run in step is written once, with
//! a copy of each op inside for each value that the op has among them.

use kiln_dialects::cir::{self, AnyOp, Break, Build, Continue, Flags, If, Loop, Scope, Yield};
use kiln_ir::{AddressSpace, Block, Builder, Module, Op, Value, ValueMap, with_stack};
use rustc_hash::FxHashMap;

use super::ids::{Layout, Place};
use crate::axes::{Axes, Dependence};
use crate::usage::is_in;

/// The work-items that run a block: those that differ from `first` only off the axes of `fixed`.
#[derive(Clone, Copy, Default)]
struct Team {
    first: Place,
    fixed: Axes,
}

pub struct Jam<'a> {
    layout: Layout,
    dependence: &'a Dependence,
    /// A value's place is zero on the axes that it does not depend on.
    copies: FxHashMap<(Value, Place), Value>,
}

impl<'a> Jam<'a> {
    /// `params` stand for those of `source`.
    pub fn new(
        m: &Module,
        layout: Layout,
        dependence: &'a Dependence,
        source: Block,
        params: &[Value],
    ) -> Jam<'a> {
        let keys = m
            .args(source)
            .iter()
            .map(|&param| (param, Place::default()));
        Jam {
            layout,
            dependence,
            copies: keys.zip(params.iter().copied()).collect(),
        }
    }

    /// All of a function's but its last `return`.
    pub fn body(&mut self, b: &mut Builder, source: Block) {
        let mut ops = b.op_list(source);
        ops.pop();
        ops.into_iter()
            .for_each(|op| self.op(b, op, Team::default()));
    }

    /// Copies an op that only computes, to a place where its promises may not hold.
    pub fn speculate(&mut self, b: &mut Builder, op: Op) {
        self.op(b, op, Team::default());
        for copy in self.instances_of(b.result(op)) {
            if let Some(binary) = b.defined_by::<cir::Binary>(copy) {
                binary.set_flags(b, Flags::NONE);
            }
        }
    }

    pub fn instances_of(&self, value: Value) -> Vec<Value> {
        self.spread(&[value], &[value], Team::default())
    }

    fn key(&self, value: Value, place: Place) -> (Value, Place) {
        let axes = self.dependence.of_value(value);
        (
            value,
            std::array::from_fn(|axis| place[axis] * u32::from(axes >> axis & 1)),
        )
    }

    fn places(&self, axes: Axes, team: Team) -> Vec<Place> {
        self.layout.places(team.first, axes & !team.fixed)
    }

    /// What to pass for `given`, where each of `taken` has a copy for each of its values.
    fn spread(&self, given: &[Value], taken: &[Value], team: Team) -> Vec<Value> {
        let each = given.iter().zip(taken).flat_map(|(&given, &taken)| {
            let places = self
                .places(self.dependence.of_value(taken), team)
                .into_iter();
            places.map(move |place| self.copies[&self.key(given, place)])
        });
        each.collect()
    }

    fn keys(&self, values: &[Value], team: Team) -> Vec<(Value, Place)> {
        let each = values.iter().flat_map(|&value| {
            let places = self
                .places(self.dependence.of_value(value), team)
                .into_iter();
            places.map(move |place| self.key(value, place))
        });
        each.collect()
    }

    fn op(&mut self, b: &mut Builder, op: Op, team: Team) {
        b.location = b.span(op);
        if let Some((target, given)) = cir::exit_of(b, op) {
            let taken = cir::receivers_of(b, op, target);
            let values = self.spread(given, taken, team);
            let label = || self.copies[&self.key(b.operands(op)[0], team.first)];
            match (AnyOp::of(b, op), (!b.is::<Yield>(op)).then(label)) {
                (AnyOp::Continue(_), Some(label)) => _ = Continue::build(b, label, &values),
                (_, Some(label)) => _ = Break::build(b, label, &values),
                (_, None) => _ = Yield::build(b, &values),
            }
            return;
        }
        let axes = self.dependence.of_op(op);
        for first in self.places(axes, team) {
            if b.regions(op).is_empty() {
                self.simple(b, op, first);
            } else {
                let fixed = team.fixed | axes;
                with_stack(|| self.construct(b, op, Team { first, fixed }));
            }
        }
    }

    fn simple(&mut self, b: &mut Builder, op: Op, place: Place) {
        let mut results = match b.cast::<cir::WorkItem>(op) {
            Some(item) => {
                let dimension = b
                    .constant_int(item.dimension(b))
                    .expect("`Usage` has checked");
                vec![
                    self.layout
                        .answer(b, item.query(b), dimension as usize, place),
                ]
            }
            None => {
                let copy_of = |&value: &Value| (value, self.copies[&self.key(value, place)]);
                let mut map = ValueMap::from_iter(b.operands(op).iter().map(copy_of));
                let copy = b.clone_op(op, &mut map);
                b.results(copy).to_vec()
            }
        };
        if let Some(address) = b.cast::<cir::AddressOf>(op)
            && is_in(b, results[0], AddressSpace::Local)
        {
            let offset = self.layout.offset_of(b, address, place);
            results[0] = b.offset_bytes(results[0], offset as i64);
        }
        for (&result, copy) in b.results(op).iter().zip(results) {
            self.copies.insert(self.key(result, place), copy);
        }
    }

    fn construct(&mut self, b: &mut Builder, op: Op, team: Team) {
        let results = self.keys(b.results(op), team);
        let types = Vec::from_iter(results.iter().map(|&(result, _)| b.ty(result)));
        let copy = match AnyOp::of(b, op) {
            AnyOp::If(branch) => {
                let condition = self.copies[&self.key(branch.condition(b), team.first)];
                If::create(b, condition, &types).0
            }
            AnyOp::Loop(lp) => {
                let inits = self.spread(lp.inits(b), lp.carried(b), team);
                let copy = Loop::create(b, &inits, &types);
                let annotation = lp.annotation(b);
                copy.set_annotation(b, annotation);
                copy.0
            }
            _ => Scope::create(b, &types).0,
        };
        let blocks = Vec::from_iter(b.inner_blocks(op).zip(b.inner_blocks(copy)));
        for (from, to) in blocks {
            let args = self.keys(b.args(from), team).into_iter();
            self.copies.extend(args.zip(b.args(to).iter().copied()));
            for inner in b.op_list(from) {
                self.op(&mut b.at_end(to), inner, team);
            }
        }
        self.copies
            .extend(results.into_iter().zip(b.results(copy).iter().copied()));
    }
}
