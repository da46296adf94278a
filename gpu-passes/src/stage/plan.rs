//! Which loads of a kernel go through tiles, and the shape of each tile.

use kiln_dialects::cir::{self, AnyOp, Func, Load, Loop, Query};
use kiln_ir::{AddressSpace, Effect, Module, Op, Value, with_stack};
use kiln_optimizer::address::{Sum, base};
use kiln_optimizer::constructs::is_outside;
use kiln_optimizer::induction::Counted;

use crate::Usage;
use crate::axes::{Dependence, ITEMS};
use crate::usage::is_in;

/// For all tiles of a kernel. Several groups still fit on one processor.
const MOST_BYTES: u64 = 24 << 10;

/// How many rounds a tile may hold, the best first.
const DEPTHS: [u64; 3] = [32, 16, 8];

/// Of the ops that make an address.
const MOST_OPS: usize = 32;

/// Addresses that are at most so many bytes apart often share a sector.
const NEAR: i64 = 16;

pub struct StagedLoop {
    pub counted: Counted,
    pub tiles: Vec<Tile>,
    pub depth: u64,
}

/// A row for each work-item whose address differs, and a column for each round.
pub struct Tile {
    pub load: Load,
    /// How many differ, along x and y.
    pub sides: [u64; 2],
    /// Rounds read neighbouring elements. Otherwise rows are taken to.
    pub runs_along_rounds: bool,
    /// The ops that make the address from ids, the counter and what the group shares, in order.
    pub ops: Vec<Op>,
}

impl Tile {
    pub fn rows(&self) -> u64 {
        self.sides[0] * self.sides[1]
    }

    pub fn element_bytes(&self, m: &Module) -> u64 {
        cir::store_size(m, m.ty(self.load.result(m))).next_power_of_two()
    }

    /// A row has one element more, so that a column lies in many banks.
    pub fn bytes(&self, m: &Module, depth: u64) -> u64 {
        self.rows() * (depth + 1) * self.element_bytes(m)
    }
}

struct Planner<'a> {
    m: &'a Module,
    dependence: Dependence,
    local: [u64; 2],
    read_only: Vec<Value>,
}

/// `function` returns only at its end, and its buffers are disjoint.
pub fn plan(m: &Module, function: Func, local: [u64; 2]) -> Vec<StagedLoop> {
    let params = m.args(function.block(m).expect("it has a body"));
    let written = params.iter().zip(Usage::of(m, function).written);
    let used = (0..2).filter(|&d| local[d] > 1).map(|d| ITEMS[d]).sum();
    let planner = Planner {
        m,
        dependence: Dependence::of(m, function, used),
        local,
        read_only: written.filter(|it| !it.1).map(|it| *it.0).collect(),
    };
    let ops = m.nested_ops(function.0);
    let mut loads = ops.iter().filter_map(|&op| m.cast::<Load>(op));
    // With a race on it, work-items could take different ways round a barrier.
    if loads.any(|load| planner.is_shared(load.result(m)) && !planner.is_read_only(load)) {
        return Vec::new();
    }
    let mut room = MOST_BYTES;
    let loops = ops.iter().filter_map(|&op| m.cast::<Loop>(op));
    loops
        .filter_map(|lp| planner.for_loop(lp, &mut room))
        .collect()
}

impl Planner<'_> {
    fn is_shared(&self, value: Value) -> bool {
        self.dependence.of_value(value) == 0
    }

    fn is_read_only(&self, load: Load) -> bool {
        let address = load.address(self.m);
        is_in(self.m, address, AddressSpace::Constant)
            || self.read_only.contains(&base(self.m, address))
    }

    /// Every work-item must make every round, so that a tile holds only what would be read.
    fn for_loop(&self, lp: Loop, room: &mut u64) -> Option<StagedLoop> {
        let (m, counted) = (self.m, Counted::of(self.m, lp).ok()?);
        let is_regular = self.dependence.of_op(lp.0) == 0
            && (1..1 << 16).contains(&counted.step)
            && counted.bits(m) >= 32
            && m.ty(counted.bound) == m.ty(counted.counter)
            && is_outside(m, counted.bound, lp.0);
        is_regular.then_some(())?;
        let body = m.ops(lp.block(m)).skip_while(|&op| op != counted.guard);
        let loads = body.filter_map(|op| m.cast::<Load>(op));
        let tiles = Vec::from_iter(loads.filter_map(|load| self.for_load(load, counted)));
        let bytes = |depth| -> u64 { tiles.iter().map(|tile| tile.bytes(m, depth)).sum() };
        let depth = (DEPTHS.into_iter()).find(|&depth| (1..=*room).contains(&bytes(depth)))?;
        *room -= bytes(depth);
        Some(StagedLoop {
            counted,
            tiles,
            depth,
        })
    }

    fn for_load(&self, load: Load, counted: Counted) -> Option<Tile> {
        let (m, address) = (self.m, load.address(self.m));
        let is_plain = is_in(m, address, AddressSpace::Global) && load.mask(m).is_none();
        let mut ops = Vec::new();
        (is_plain && self.is_read_only(load) && self.follow(address, counted, &mut ops))
            .then_some(())?;
        let uses_counter = |&op: &Op| m.operands(op).contains(&counted.counter);
        ops.iter().any(uses_counter).then_some(())?;

        let axes = self.dependence.of_value(address);
        let sides = [0, 1].map(|d| {
            if axes & ITEMS[d] != 0 {
                self.local[d]
            } else {
                1
            }
        });
        let terms = Sum::modulo_32(m, address).terms;
        let is_near = |bytes: i64| (1..=NEAR).contains(&bytes.abs());
        let runs_along_rounds = (terms.iter()).any(|&(term, bytes)| {
            term == counted.counter && is_near(i64::from(bytes) * counted.step)
        });
        let is_coalesced =
            (terms.iter()).any(|&(term, bytes)| self.is_x(term) && is_near(bytes.into()));
        (sides != self.local || runs_along_rounds && !is_coalesced).then_some(Tile {
            load,
            sides,
            runs_along_rounds,
            ops,
        })
    }

    fn is_x(&self, value: Value) -> bool {
        self.m
            .defined_by::<cir::WorkItem>(value)
            .is_some_and(|item| {
                matches!(item.query(self.m), Query::GlobalId | Query::LocalId)
                    && self.m.constant_int(item.dimension(self.m)) == Some(0)
            })
    }

    /// Whether one work-item can work `value` out for another, and for another round.
    fn follow(&self, value: Value, counted: Counted, ops: &mut Vec<Op>) -> bool {
        let m = self.m;
        if value == counted.counter || self.is_shared(value) && is_outside(m, value, counted.lp.0) {
            return true;
        }
        let Some(op) = m.defining_op(value) else {
            return false;
        };
        if ops.contains(&op) {
            return true;
        }
        let only_computes = matches!(AnyOp::of(m, op), AnyOp::Binary(_))
            || m.regions(op).is_empty() && m.effect(op) < Effect::Reads;
        let is_known = only_computes
            && ops.len() < MOST_OPS
            && (m.operands(op).iter())
                .all(|&operand| with_stack(|| self.follow(operand, counted, ops)));
        ops.push(op);
        is_known
    }
}
