//! Follows one warp through a kernel, with its ids and the scalar arguments but with no memory.
//! Where data decides a branch, the warp takes both ways.

use kiln_dialects::cir::{self, AnyOp, Func, If, Loop, Query, WorkItem};
use kiln_ir::{Block, Effect, Module, Op, Value, with_stack};
use rustc_hash::FxHashMap;

use super::values::{Certainty, Lanes, Mask, WARP, compute, lanes_of};
use super::{Launch, Tally};

/// After so many rounds of one loop, or ops in all, a loop gets one more round for all that remain.
const MOST_ROUNDS: usize = 64;
const MOST_OPS: usize = 10_000;

/// Far enough apart for any index, and aligned as a buffer is.
const OBJECT_SPACING: u64 = 1 << 44;

/// The lanes that have left by some exit, and what they carry.
#[derive(Default)]
struct Arrival {
    mask: Mask,
    values: Vec<Lanes>,
}

pub struct Warp<'a> {
    m: &'a Module,
    launch: &'a Launch,
    group: [u64; 3],
    number: u64,
    values: FxHashMap<Value, Lanes>,
    /// By construct, and whether they go round it again.
    arrivals: FxHashMap<(Op, bool), Arrival>,
    ops: usize,
    tally: &'a mut Tally,
}

impl<'a> Warp<'a> {
    /// `number` counts the warps of `group`.
    pub fn follow(
        m: &'a Module,
        kernel: Func,
        launch: &'a Launch,
        (group, number): ([u64; 3], u64),
        tally: &'a mut Tally,
    ) {
        let body = kernel.block(m).expect("a kernel has a body");
        let params = m.args(body).iter().zip(1..).map(|(&param, object)| {
            let lanes = match m.ty(param) {
                ty if ty.is_pointer() => Lanes::index(|_| object * OBJECT_SPACING),
                ty => Lanes::data(ty, true),
            };
            (param, lanes)
        });
        let mut warp = Warp {
            m,
            launch,
            group,
            number,
            values: params.collect(),
            arrivals: FxHashMap::default(),
            ops: 0,
            tally,
        };
        let exists = |&lane: &usize| {
            let global = |d| group[d] * launch.local[d] + warp.local_id(lane, d);
            number * (WARP as u64) + (lane as u64) < launch.group_size()
                && (0..3).all(|d| global(d) < launch.global[d])
        };
        let mask = (0..WARP).filter(exists).map(|lane| 1 << lane).sum();
        warp.block(body, mask);
    }

    fn local_id(&self, lane: usize, dimension: usize) -> u64 {
        let sizes = self.launch.local;
        let before: u64 = sizes[..dimension].iter().product();
        (self.number * WARP as u64 + lane as u64) / before % sizes[dimension]
    }

    fn block(&mut self, block: Block, mut mask: Mask) {
        let m = self.m;
        for op in m.ops(block) {
            if mask == 0 {
                return;
            }
            self.ops += 1;
            match (AnyOp::of(m, op), cir::exit_of(m, op)) {
                (kind, Some((target, given))) => {
                    self.arrive((target, matches!(kind, AnyOp::Continue(_))), given, mask);
                }
                (AnyOp::If(branch), _) => with_stack(|| self.branch(branch, mask)),
                (AnyOp::Scope(scope), _) => with_stack(|| self.block(scope.block(m), mask)),
                (AnyOp::Loop(lp), _) => with_stack(|| self.repeat(lp, mask)),
                _ => self.step(op, mask),
            }
            if !m.regions(op).is_empty() {
                let arrival = self.arrivals.remove(&(op, false)).unwrap_or_default();
                mask = arrival.mask;
                (self.values).extend(m.results(op).iter().copied().zip(arrival.values));
            }
        }
    }

    fn arrive(&mut self, place: (Op, bool), given: &[Value], mask: Mask) {
        let arrival = self.arrivals.entry(place).or_default();
        let given = given.iter().map(|value| &self.values[value]);
        match arrival.mask {
            0 => arrival.values = given.cloned().collect(),
            own => (arrival.values.iter_mut().zip(given))
                .for_each(|(value, other)| value.join(own, other, mask)),
        }
        arrival.mask |= mask;
    }

    fn branch(&mut self, branch: If, mask: Mask) {
        let (m, condition) = (self.m, &self.values[&branch.condition(self.m)]);
        self.tally.branch(m, branch, condition, mask);
        let holds = lanes_of(mask).filter(|&lane| condition.integer(lane) != 0);
        let taken: Mask = holds.map(|lane| 1 << lane).sum();
        let (certainty, is_uniform) = (condition.certainty, condition.is_uniform(mask));
        let (then, otherwise) = match certainty {
            Certainty::Exact => (taken, mask & !taken),
            _ => (mask, mask),
        };
        self.block(branch.then_block(m), then);
        self.block(branch.else_block(m), otherwise);
        if certainty != Certainty::Exact && !is_uniform {
            let arrival = self.arrivals.get_mut(&(branch.0, false));
            for value in arrival.into_iter().flat_map(|arrival| &mut arrival.values) {
                if value.certainty == Certainty::Relative {
                    value.certainty = Certainty::Unknown;
                }
            }
        }
    }

    fn repeat(&mut self, lp: Loop, mask: Mask) {
        let m = self.m;
        self.arrive((lp.0, true), lp.inits(m), mask);
        for round in 0.. {
            let Some(next) = self.arrivals.remove(&(lp.0, true)) else {
                return;
            };
            let left = self.arrivals.get(&(lp.0, false)).map_or(0, |it| it.mask);
            let is_last = round == MOST_ROUNDS || self.ops > MOST_OPS || left & next.mask != 0;
            let at_best = if is_last {
                Certainty::Relative
            } else {
                Certainty::Exact
            };
            let carried = next.values.into_iter().map(|value| value.at_best(at_best));
            (self.values).extend(lp.carried(m).iter().copied().zip(carried));
            self.block(lp.block(m), next.mask);
            if is_last {
                self.arrivals.remove(&(lp.0, true));
            }
        }
    }

    fn step(&mut self, op: Op, mask: Mask) {
        let m = self.m;
        let operands = Vec::from_iter(m.operands(op).iter().map(|value| &self.values[value]));
        self.tally.access(m, op, &operands, mask);
        let &[result] = m.results(op) else {
            return;
        };
        let is_own =
            |pointer| m.ty(pointer).address_space() == Some(kiln_ir::AddressSpace::Private);
        let lanes = match AnyOp::of(m, op) {
            AnyOp::WorkItem(item) => self.answer(item, operands[0], mask),
            AnyOp::AddressOf(_) => Lanes::index(|_| 0),
            AnyOp::Alloca(_) => Lanes::data(m.ty(result), false),
            // A struct that is an argument is the same in all lanes.
            AnyOp::Load(load) if is_own(load.address(m)) || !load.volatile(m) => {
                Lanes::data(m.ty(result), operands[0].is_uniform(mask))
            }
            _ if m.effect(op) > Effect::Reads => Lanes::data(m.ty(result), false),
            _ => compute(m, op, &operands, mask),
        };
        self.values.insert(result, lanes);
    }

    fn answer(&self, item: WorkItem, dimension: &Lanes, mask: Mask) -> Lanes {
        let Launch {
            global,
            local,
            offset,
            dimensions,
        } = *self.launch;
        let d = lanes_of(mask)
            .next()
            .map_or(0, |lane| dimension.integer(lane)) as usize;
        if dimension.certainty != Certainty::Exact || !dimension.is_uniform(mask) || d > 2 {
            return Lanes::data(kiln_ir::Type::INDEX, false);
        }
        let first = self.group[d] * local[d];
        Lanes::index(|lane| match item.query(self.m) {
            Query::GlobalId => offset[d] + first + self.local_id(lane, d),
            Query::LocalId => self.local_id(lane, d),
            Query::GroupId => self.group[d],
            Query::GlobalSize => global[d],
            Query::LocalSize => local[d].min(global[d] - first),
            Query::EnqueuedLocalSize => local[d],
            Query::NumGroups => global[d].div_ceil(local[d]),
            Query::GlobalOffset => offset[d],
            Query::WorkDim => dimensions,
            Query::SubGroupId => self.number,
            Query::SubGroupLocalId => lane as u64,
            Query::MaxSubGroupSize => WARP as u64,
        })
    }
}
