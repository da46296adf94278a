//! Works out which facts of a launch would make better code of a kernel.

use kiln_abi::host::{LaunchFacts, LaunchHints, Work};
use kiln_abi::target::VectorIsa;
use kiln_dialects::cir::{AnyOp, BinaryKind, Func, Query, WorkItem};
use kiln_ir::{AddressSpace, Effect, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::cost::CostEstimate;
use crate::shape::speculation_sites;
use crate::shape::{LaneSet, Shapes};
use crate::structure::{ends_loop, is_id};
use crate::{entry, lockstep, packing, plan, specialize, sub_groups, work};
use kiln_optimizer::alias::assume_disjoint;
use kiln_optimizer::hoist;
use kiln_optimizer::induction::trip_count;

/// Another dimension than 0 must be this much cheaper, as the estimates are rough.
const CLEAR_GAIN: f32 = 1.5;

/// Counting a loop's trips takes a step for each.
const MOST_COUNTED_TRIPS: usize = 64;

/// `kernel` must have been prepared. With no `vectors` it is not to be optimised.
pub fn launch_hints(m: &Module, kernel: Func, vectors: Option<VectorIsa>) -> LaunchHints {
    let roles = Roles::of(m, kernel);
    let mut hints = LaunchHints {
        work: Work {
            bounds: positions(roles.bounds),
            ..work::of(m, kernel)
        },
        observes_groups: observes_groups(m, kernel),
        has_fixed_cost: vectors.is_some() && has_fixed_cost(m, kernel),
        ..LaunchHints::default()
    };
    // A second variant of a large kernel would cost seconds.
    if let Some(isa) = vectors.filter(|_| !plan::is_large(m, kernel)) {
        hints.divisors = positions(roles.divisors);
        hints.control_args = positions(roles.control_args & !roles.divisors);
        if sub_groups::observed_size(m, kernel).is_none() {
            (hints.lane_dimension, hints.packs) = lanes_and_packs(m, kernel, isa);
            hints.lockstep = !lockstep::find(m, kernel).is_empty();
            hints.has_own_loops =
                !hints.has_fixed_cost && !hints.lockstep && !hints.packs && !cooperates(m, kernel);
            hints.packs &= !hints.observes_groups;
        }
    }
    hints
}

fn cooperates(m: &Module, kernel: Func) -> bool {
    (m.nested_ops(kernel.0).into_iter()).any(|op| kiln_dialects::cir::is_convergent(m, op))
}

fn has_fixed_cost(m: &Module, kernel: Func) -> bool {
    let is_fixed = |op| match AnyOp::of(m, op) {
        AnyOp::Loop(lp) => trip_count(m, lp, MOST_COUNTED_TRIPS).is_some(),
        other => !matches!(other, AnyOp::Call(_)),
    };
    m.nested_ops(kernel.0).into_iter().all(is_fixed)
}

/// Whether `kernel` can tell how its work-items are grouped. It must have been prepared.
pub(super) fn observes_groups(module: &Module, kernel: Func) -> bool {
    let is_local = |ty: Type| ty.address_space() == Some(AddressSpace::Local);
    let observes = |op| match AnyOp::of(module, op) {
        AnyOp::WorkItem(item) => {
            matches!(
                item.query(module),
                Query::LocalId
                    | Query::GroupId
                    | Query::LocalSize
                    | Query::EnqueuedLocalSize
                    | Query::NumGroups
            )
        }
        AnyOp::AddressOf(address) => is_local(module.ty(address.result(module))),
        other => matches!(other, AnyOp::Barrier(_)),
    };
    kernel.param_types(module).iter().copied().any(is_local)
        || module.nested_ops(kernel.0).into_iter().any(observes)
        || sub_groups::observed_size(module, kernel).is_some()
}

fn lanes_and_packs(m: &Module, kernel: Func, isa: VectorIsa) -> (usize, bool) {
    let ops = m.nested_ops(kernel.0);
    let has_ids = |&dimension: &usize| {
        let mut items = ops.iter().filter_map(|&op| m.cast::<WorkItem>(op));
        items.any(|item| {
            is_id(m, item) && m.constant_int(item.dimension(m)) == Some(dimension as i64)
        })
    };
    let others: Vec<usize> = (1..3).filter(has_ids).collect();
    if others.is_empty() {
        return (0, false);
    }
    let along_x = Trial::of(m, kernel, 0, isa);
    let mut best = (along_x.cost() / CLEAR_GAIN, (0, along_x.packs));
    let scatters = along_x.estimate.scatters || along_x.estimate.arm_cost > 0.0;
    for dimension in others.into_iter().filter(|_| scatters) {
        let trial = Trial::of(m, kernel, dimension, isa);
        if trial.cost() < best.0 {
            best = (trial.cost(), (dimension, trial.packs));
        }
    }
    best.1
}

/// How an everyday launch would go with lanes along one dimension.
struct Trial {
    estimate: CostEstimate,
    packs: bool,
}

impl Trial {
    /// Lanes that evict each other's lines count twice.
    fn cost(&self) -> f32 {
        self.estimate.total() + self.estimate.conflict_cost
    }

    fn of(m: &Module, kernel: Func, lane_dimension: usize, isa: VectorIsa) -> Trial {
        let facts = LaunchFacts {
            lane_dimension,
            ..LaunchFacts::usual([16; 3])
        };
        let m = &mut m.clone();
        specialize::apply(m, kernel, &facts);
        assume_disjoint(m, kernel);
        hoist(m, kernel);
        specialize::see_through_narrowed_ids(m, kernel, &facts);
        let body = entry::wrap(m, kernel, &facts, facts.local_size, false).body;
        let (dimension, fits_30_bits) = (0, true);
        let candidates = speculation_sites::candidates(m, body.0, fits_30_bits);
        let shapes = Shapes::of(
            m,
            body.0,
            LaneSet::Lanes {
                dimension,
                fits_30_bits,
            },
            &candidates,
        );
        Trial {
            estimate: CostEstimate::of(m, body.0, &shapes, None, None, isa.cpu()),
            packs: !packing::find(m, body, &shapes).is_empty(),
        }
    }
}

/// A set of parameters, with one bit for each of the first 64.
type Parameters = u64;

fn positions(set: Parameters) -> Vec<usize> {
    (0..64).filter(|bit| set >> bit & 1 == 1).collect()
}

/// What a value is computed from.
#[derive(Clone, Copy, Default)]
struct Sources {
    parameters: Parameters,
    /// The id along x, or along any dimension if the kernel is asked at run time.
    first_id: bool,
    other_ids: bool,
    /// What a loop carries.
    counter: bool,
    /// What a construct or memory gives.
    unknown: bool,
}

impl Sources {
    fn with(self, other: Sources) -> Sources {
        Sources {
            parameters: self.parameters | other.parameters,
            first_id: self.first_id | other.first_id,
            other_ids: self.other_ids | other.other_ids,
            counter: self.counter | other.counter,
            unknown: self.unknown | other.unknown,
        }
    }

    /// The parameters that would decide each round's value, if they were constants.
    fn deciding_rounds(self) -> Parameters {
        match self.first_id || self.other_ids || self.unknown {
            true => 0,
            false => self.parameters,
        }
    }

    /// The parameters that would make the value a constant.
    fn deciding(self) -> Parameters {
        if self.counter {
            0
        } else {
            self.deciding_rounds()
        }
    }
}

/// What the integer parameters are used for.
#[derive(Default)]
struct Roles {
    sources: FxHashMap<Value, Sources>,
    divisors: Parameters,
    control_args: Parameters,
    /// Those that any loop's end depends on.
    bounds: Parameters,
}

impl Roles {
    fn of(m: &Module, kernel: Func) -> Roles {
        let mut roles = Roles::default();
        let parameters = kernel.block(m).map_or(&[][..], |block| m.args(block));
        for (position, &parameter) in parameters.iter().enumerate().take(64) {
            let ty = m.ty(parameter);
            if ty.is_integer() && !ty.is_vector() {
                roles.sources.entry(parameter).or_default().parameters = 1 << position;
            }
        }
        for op in m.nested_ops(kernel.0) {
            roles.note_use(m, op);
            roles.note_sources(m, op);
        }
        roles
    }

    fn get(&self, value: Value) -> Sources {
        let unknown = Sources {
            unknown: true,
            ..Sources::default()
        };
        self.sources.get(&value).copied().unwrap_or(unknown)
    }

    fn note_use(&mut self, m: &Module, op: Op) {
        match AnyOp::of(m, op) {
            AnyOp::Binary(binary) => {
                let (lhs, rhs) = (self.get(binary.lhs(m)), self.get(binary.rhs(m)));
                match binary.kind(m) {
                    BinaryKind::SDiv | BinaryKind::UDiv | BinaryKind::SRem | BinaryKind::URem
                        if lhs.first_id || lhs.other_ids || lhs.unknown =>
                    {
                        self.divisors |= rhs.deciding();
                    }
                    BinaryKind::Mul | BinaryKind::Shl if lhs.first_id => {
                        self.control_args |= rhs.deciding();
                    }
                    BinaryKind::Mul if rhs.first_id => self.control_args |= lhs.deciding(),
                    _ => {}
                }
            }
            AnyOp::If(branch) => {
                let condition = self.get(branch.condition(m));
                if ends_loop(m, op) {
                    self.bounds |= condition.parameters;
                    self.control_args |= condition.deciding_rounds();
                } else {
                    self.control_args |= condition.deciding();
                }
            }
            AnyOp::Select(select) => self.control_args |= self.get(select.condition(m)).deciding(),
            _ => {}
        }
    }

    fn note_sources(&mut self, m: &Module, op: Op) {
        let mut estimate = Sources::default();
        match AnyOp::of(m, op) {
            AnyOp::Loop(repeat) => {
                for (&carried, &init) in repeat.carried(m).iter().zip(repeat.inits(m)) {
                    let counter = true;
                    let sources = self.get(init).with(Sources {
                        counter,
                        ..estimate
                    });
                    self.sources.insert(carried, sources);
                }
                return;
            }
            AnyOp::WorkItem(item) => {
                let is_other = m.constant_int(item.dimension(m)).is_some_and(|d| d != 0);
                estimate.first_id = is_id(m, item) && !is_other;
                estimate.other_ids = item.query(m) != Query::LocalSize;
            }
            _ if m.effect(op) <= Effect::NoMemoryEffect && m.regions(op).is_empty() => {
                let operands = m.operands(op).iter();
                estimate = operands.fold(estimate, |estimate, &operand| {
                    estimate.with(self.get(operand))
                });
            }
            _ => return,
        }
        if let &[result] = m.results(op) {
            self.sources.insert(result, estimate);
        }
    }
}
