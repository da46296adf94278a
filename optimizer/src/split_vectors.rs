//! Replaces each vector by one scalar for each lane.
//!
//! Vectors remain only at the borders that need them whole: parameters, loads, stores, calls, and
//! built-ins that are not elementwise. There a vector comes from `cir.vector` and goes only to
//! `cir.extract`s with constant lanes.

use kiln_dialects::cir::{
    AnyOp, BinaryKind, Build, Cast, CastKind, Func, Loop, Poison, Predicate, Vector, element_bits,
};
use kiln_ir::{Builder, Module, Op, OpState, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::canonicalize::constant_lane;
use crate::constructs::{Removal, Values, append_operands, exit_values, is_construct};

/// Makes all arithmetic, results and carried values scalar.
pub fn split_vectors(m: &mut Module, func: Func) -> bool {
    let mut splitter = Splitter::default();
    let ops = m.nested_ops(func.0);
    for &op in &ops {
        if m.operands(op)
            .iter()
            .chain(m.results(op))
            .any(|&value| m.ty(value).is_vector())
        {
            splitter.split(&mut Builder::before(m, op), op);
        }
    }
    let mut removal = Removal::default();
    for op in ops {
        if is_construct(m, op) {
            removal.disconnect(m, op, |m, value| m.ty(value).is_vector());
        }
    }
    for &op in &splitter.replaced {
        m.erase(op);
    }
    removal.finish(m) || !splitter.replaced.is_empty() || splitter.changed
}

#[derive(Default)]
struct Splitter {
    lanes: FxHashMap<Value, Values>,
    /// The vectors that will be gone, or that `cir.vector` makes.
    split: FxHashSet<Value>,
    replaced: Vec<Op>,
    changed: bool,
}

impl Splitter {
    fn split(&mut self, b: &mut Builder, op: Op) {
        let lanes = match AnyOp::of(b, op) {
            AnyOp::If(_) | AnyOp::Scope(_) | AnyOp::Loop(_) => return self.construct(b, op),
            AnyOp::Yield(_) | AnyOp::Break(_) | AnyOp::Continue(_) => {
                let values = Values::from(exit_values(b, op));
                return self.pass_lanes(b, op, &values);
            }
            AnyOp::Vector(vector) => return self.define(vector.result(b), vector.lanes(b).into()),
            AnyOp::Extract(extract) => {
                let (vector, lane) = (extract.vector(b), extract.lane(b));
                if !self.split.contains(&vector) && constant_lane(b, vector, lane).is_some() {
                    return;
                }
                Values::from_elem(self.extract(b, vector, lane), 1)
            }
            AnyOp::Splat(splat) => {
                Values::from_elem(splat.input(b), b.ty(splat.result(b)).lanes() as usize)
            }
            AnyOp::Insert(insert) => {
                let old = self.lanes_of(b, insert.vector(b));
                let (lane, value) = (insert.lane(b), insert.value(b));
                (0..)
                    .zip(old)
                    .map(|(number, old)| choose(b, lane, number, value, old))
                    .collect()
            }
            AnyOp::Shuffle(shuffle) => {
                let mut sources = self.lanes_of(b, shuffle.first(b));
                sources.extend(self.lanes_of(b, shuffle.second(b)));
                let (picks, ty) = (shuffle.picks(b).to_vec(), b.ty(sources[0]));
                let pick = |pick: i64| {
                    sources
                        .get(pick as usize)
                        .copied()
                        .unwrap_or_else(|| Poison::build(b, ty))
                };
                picks.into_iter().map(pick).collect()
            }
            AnyOp::Cast(cast) if cast.kind(b) == CastKind::Bitcast => self.bitcast(b, cast),
            _ if is_elementwise(b, op) => self.lane_by_lane(b, op),
            _ => return self.assemble_operands(b, op),
        };
        let result = b.result(op);
        if b.ty(result).is_vector() {
            self.define(result, lanes);
        } else {
            b.replace_all_uses(result, lanes[0]);
        }
        self.replaced.push(op);
    }

    fn define(&mut self, vector: Value, lanes: Values) {
        self.lanes.insert(vector, lanes);
        self.split.insert(vector);
    }

    /// A scalar is its own only lane.
    fn lanes_of(&mut self, b: &mut Builder, value: Value) -> Values {
        if !b.ty(value).is_vector() {
            return Values::from_elem(value, 1);
        }
        let extract_all = || {
            let (point, count) = (b.after_definition(value), b.ty(value).lanes());
            (0..count)
                .map(|lane| b.at(point).lane(value, lane))
                .collect()
        };
        self.lanes.entry(value).or_insert_with(extract_all).clone()
    }

    /// The lanes come after the construct's other values, until the vectors are removed.
    fn construct(&mut self, b: &mut Builder, op: Op) {
        for result in Values::from(b.results(op)) {
            self.add_lanes(b, result, |m, ty| m.add_result(op, ty));
        }
        if let Some(lp) = b.cast::<Loop>(op) {
            let (inits, body) = (Values::from(lp.inits(b)), lp.block(b));
            for carried in Values::from(lp.carried(b)) {
                self.add_lanes(b, carried, |m, ty| m.add_arg(body, ty));
            }
            self.pass_lanes(b, op, &inits);
        }
    }

    fn add_lanes(
        &mut self,
        m: &mut Module,
        value: Value,
        add: impl Fn(&mut Module, Type) -> Value,
    ) {
        let ty = m.ty(value);
        if ty.is_vector() {
            self.define(
                value,
                (0..ty.lanes()).map(|_| add(m, ty.element())).collect(),
            );
        }
    }

    fn pass_lanes(&mut self, b: &mut Builder, op: Op, values: &[Value]) {
        let mut lanes = Values::new();
        for &value in values {
            if b.ty(value).is_vector() {
                lanes.extend(self.lanes_of(b, value));
            }
        }
        append_operands(b, op, &lanes);
    }

    fn extract(&mut self, b: &mut Builder, vector: Value, lane: Value) -> Value {
        let lanes = self.lanes_of(b, vector);
        let others = (1..).zip(&lanes[1..]);
        others.fold(lanes[0], |so_far, (number, &value)| {
            choose(b, lane, number, value, so_far)
        })
    }

    fn lane_by_lane(&mut self, b: &mut Builder, op: Op) -> Values {
        let mut state = OpState::like(b, op);
        let operands: Vec<Values> = state
            .operands
            .iter()
            .map(|&value| self.lanes_of(b, value))
            .collect();
        let ty = state.result_types[0];
        state.result_types[0] = ty.element();
        let lane = |lane: usize| {
            state.operands = operands
                .iter()
                .map(|lanes| *lanes.get(lane).unwrap_or(&lanes[0]))
                .collect();
            let scalar = b.insert(state.clone());
            b.result(scalar)
        };
        (0..ty.lanes() as usize).map(lane).collect()
    }

    /// Lane 0 holds the lowest bits.
    fn bitcast(&mut self, b: &mut Builder, cast: Cast) -> Values {
        let (sources, to) = (self.lanes_of(b, cast.input(b)), b.ty(cast.result(b)));
        let (from_bits, to_bits) = (element_bits(b, b.ty(sources[0])), element_bits(b, to));
        let lane = |lane: u32| {
            let (start, mut bits) = (lane * to_bits, None);
            if from_bits == to_bits {
                return b.convert(CastKind::Bitcast, sources[lane as usize], to.element());
            }
            for source in start / from_bits..(start + to_bits).div_ceil(from_bits) {
                let shift = i64::from(source * from_bits) - i64::from(start);
                let part = shifted(b, sources[source as usize], shift, Type::int(to_bits));
                bits = Some(bits.map_or(part, |bits| b.binary(BinaryKind::Or, bits, part)));
            }
            b.convert(
                CastKind::Bitcast,
                bits.expect("a lane has bits"),
                to.element(),
            )
        };
        (0..to.lanes()).map(lane).collect()
    }

    fn assemble_operands(&mut self, b: &mut Builder, op: Op) {
        for (position, value) in Values::from(b.operands(op)).into_iter().enumerate() {
            if b.ty(value).is_vector() && b.defined_by::<Vector>(value).is_none() {
                let lanes = self.lanes_of(b, value);
                let vector = Vector::build(b, &lanes, b.ty(value));
                b.set_operand(op, position, vector);
                self.changed = true;
            }
        }
    }
}

fn is_elementwise(m: &Module, op: Op) -> bool {
    match AnyOp::of(m, op) {
        AnyOp::Poison(_) | AnyOp::Binary(_) | AnyOp::Negate(_) | AnyOp::Compare(_) => true,
        AnyOp::Cast(_) | AnyOp::Select(_) | AnyOp::Offset(_) => true,
        AnyOp::CallBuiltin(call) => call.builtin(m).is_some_and(|entry| entry.is_elementwise()),
        _ => false,
    }
}

/// `value` if `lane` is `number`, and else `otherwise`.
fn choose(b: &mut Builder, lane: Value, number: i64, value: Value, otherwise: Value) -> Value {
    if let Some(known) = b.constant_int(lane) {
        return if known == number { value } else { otherwise };
    }
    let is_chosen = b.compare_int(Predicate::Eq, lane, number);
    b.select(is_chosen, value, otherwise)
}

/// The bits of `value` as the integer type `to`, moved left by `shift`, or right if it is negative.
fn shifted(b: &mut Builder, value: Value, shift: i64, to: Type) -> Value {
    let mut bits = b.convert(
        CastKind::Bitcast,
        value,
        Type::int(element_bits(b, b.ty(value))),
    );
    if shift < 0 {
        bits = b.binary_int(BinaryKind::LShr, bits, -shift);
    }
    bits = b.resize(bits, to, false);
    if shift > 0 {
        b.binary_int(BinaryKind::Shl, bits, shift)
    } else {
        bits
    }
}
