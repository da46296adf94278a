//! Cuts a kernel's body at its barriers.
//!
//! A construct that holds a barrier runs once for the whole group. The code between such
//! constructs and barriers goes into *segments*: scopes that every work-item is to run, one
//! segment after the other. What is uniform moves out of them.

mod arrays;
mod control;
mod exchange;
mod induction;
mod invariants;
mod outline;
mod values;

use kiln_dialects::cir::{self, Barrier, BinaryKind, Break, Build, Loop, Scope};
use kiln_ir::{
    AddressSpace, Block, Builder, Effect, InsertPoint, Module, Op, Trait, Type, Value, ValueMap,
    with_stack,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::invariants::hoist;
pub use self::outline::Crowded;
use crate::items::Items;
use crate::shape::{LaneSet, Shapes};
use crate::storage::Storage;
use crate::structure::local_id;

/// The ops that end a segment.
#[derive(Clone, Copy)]
pub enum Cuts {
    Barriers,
    SubGroupOps,
}

impl Cuts {
    fn contains(self, m: &Module, op: Op) -> bool {
        match self {
            Cuts::Barriers => m.is::<Barrier>(op),
            Cuts::SubGroupOps => cir::is_sub_group_op(m, op),
        }
    }
}

/// Replaces `body`, and gives the segments.
pub fn split(
    b: &mut Builder,
    body: Scope,
    cuts: Cuts,
    items: &Items,
    storage: &mut Storage,
) -> Vec<Scope> {
    let shared = shared_constructs(b, body, cuts);
    if shared.is_empty() {
        return vec![body];
    }
    arrays::replicate(b, &shared, cuts, items, storage);
    let analyse = |m: &Module| Shapes::of(m, body.0, LaneSet::Group, &FxHashSet::default());
    let mut shapes = analyse(b);
    let mut rewritten = false;
    for op in b.nested_ops(body.0) {
        if let Some(repeat) = b.cast::<Loop>(op).filter(|_| shared.contains(&op)) {
            rewritten |= induction::make_uniform(b, repeat, &shapes);
        }
    }
    if rewritten {
        shapes = analyse(b);
    }
    let mut splitter = Splitter {
        b: b.at(InsertPoint::Before(body.0)),
        shapes: &shapes,
        shared: &shared,
        cuts,
        items,
        storage,
        segments: Vec::new(),
        open: None,
        group_values: ValueMap::default(),
        origins: FxHashMap::default(),
        homes: FxHashMap::default(),
        last_reads: FxHashMap::default(),
        targets: FxHashMap::default(),
        waiting: None,
        region: None,
    };
    splitter.construct(body.0);
    splitter.close_segment();
    let segments = splitter.segments;
    b.erase(body.0);
    segments.into_iter().map(|segment| segment.scope).collect()
}

/// The constructs that run once a group: those that hold a barrier, or an exit to one that does.
fn shared_constructs(m: &Module, body: Scope, cuts: Cuts) -> FxHashSet<Op> {
    let ops = m.nested_ops(body.0);
    let mut shared = FxHashSet::default();
    let share_around = |shared: &mut FxHashSet<Op>, op| {
        for construct in m.ancestors(op) {
            if !shared.insert(construct) || construct == body.0 {
                break;
            }
        }
    };
    for &barrier in ops.iter().filter(|&&op| cuts.contains(m, op)) {
        share_around(&mut shared, barrier);
    }
    let exits: Vec<(Op, Op)> = ops
        .iter()
        .filter_map(|&op| Some((op, cir::exit_of(m, op)?.0)))
        .collect();
    let mut known = 0;
    while std::mem::replace(&mut known, shared.len()) < shared.len() {
        for &(exit, target) in &exits {
            if shared.contains(&target) {
                share_around(&mut shared, exit);
            }
        }
    }
    shared
}

/// The work-item's position in its group.
fn item_number(b: &mut Builder, items: &Items) -> Value {
    let zero = b.int(0, Type::INDEX);
    (0..3)
        .rev()
        .filter(|&dimension| items.known_extent(dimension) != Some(1))
        .fold(zero, |outer, dimension| {
            let extent = items.extent(b, dimension);
            let (before, id) = (
                b.binary(BinaryKind::Mul, outer, extent),
                local_id(b, dimension),
            );
            b.binary(BinaryKind::Add, before, id)
        })
}

#[derive(Clone, Copy)]
struct Segment {
    scope: Scope,
    /// Where its next op goes.
    end: InsertPoint,
    item_number: Value,
}

/// The last segment, while ops may still join it.
struct OpenSegment {
    values: ValueMap,
    has_written: bool,
}

struct Splitter<'a> {
    /// Builds the code that runs once a group.
    b: Builder<'a>,
    shapes: &'a Shapes,
    shared: &'a FxHashSet<Op>,
    cuts: Cuts,
    items: &'a Items,
    storage: &'a mut Storage,
    segments: Vec<Segment>,
    open: Option<OpenSegment>,
    /// The uniform values of the source that are at hand outside segments.
    group_values: ValueMap,
    /// For a value that a segment computes: that segment's number, and the value there.
    origins: FxHashMap<Value, (usize, Value)>,
    /// The arrays that hold a varying value for each work-item.
    homes: FxHashMap<Value, Value>,
    /// For each such array, the last segment that reads it.
    last_reads: FxHashMap<Value, usize>,
    targets: FxHashMap<Op, control::Target>,
    /// Inside a divergent construct: the array that says what each work-item waits for.
    waiting: Option<Value>,
    /// The label to break to once no work-item is active.
    region: Option<Value>,
}

impl Splitter<'_> {
    fn block(&mut self, block: Block) {
        for op in self.b.op_list(block) {
            self.b.location = self.b.span(op);
            if self.cuts.contains(&self.b, op) {
                self.exchange(op);
            } else if self.b.has_trait(op, Trait::Terminator) {
                self.terminator(op);
            } else if self.shared.contains(&op) {
                with_stack(|| self.construct(op));
            } else if self.can_run_once(op) {
                self.run_once(op);
            } else {
                self.run_for_each_item(op);
            }
        }
    }

    fn can_run_once(&self, op: Op) -> bool {
        let (m, open) = (&self.b, self.open.as_ref());
        let limit = if open.is_some_and(|open| open.has_written) {
            Effect::NoMemoryEffect
        } else {
            Effect::Reads
        };
        m.effect(op) <= limit
            && !self.is_broadcast(op)
            && m.results(op)
                .iter()
                .all(|&result| self.shapes.is_uniform(result))
            && m.operands(op).iter().all(|&operand| {
                self.shapes.is_uniform(operand) && !self.is_from_open_segment(operand)
            })
    }

    /// Whether `op` loads from local memory for vectors alone. It stays in their segment, which may have
    /// no register to keep it in.
    fn is_broadcast(&self, op: Op) -> bool {
        let m = &self.b;
        let is_varying = |user| {
            let results = m.results(user);
            !results.is_empty() && !results.iter().any(|&it| self.shapes.is_uniform(it))
        };
        m.cast::<cir::Load>(op).is_some_and(|load| {
            m.ty(load.address(m)).address_space() == Some(AddressSpace::Local)
                && m.users(load.result(m)).all(is_varying)
        })
    }

    fn is_from_open_segment(&self, value: Value) -> bool {
        self.open.is_some()
            && self
                .origins
                .get(&value)
                .is_some_and(|origin| origin.0 + 1 == self.segments.len())
    }

    fn run_once(&mut self, op: Op) {
        for operand in self.b.operands(op).to_vec() {
            self.group_value(operand);
        }
        let before_open = self
            .open
            .as_ref()
            .and(self.segments.last())
            .map(|open| InsertPoint::Before(open.scope.0));
        let point = before_open.unwrap_or(self.b.point);
        self.b.at(point).clone_op(op, &mut self.group_values);
    }

    fn run_for_each_item(&mut self, op: Op) {
        let inner = self.b.nested_ops(op);
        let is_inside: FxHashSet<Op> = inner.iter().copied().chain([op]).collect();
        for &user in std::iter::once(&op).chain(&inner) {
            for operand in self.b.operands(user).to_vec() {
                let owner = self
                    .b
                    .defining_block(operand)
                    .and_then(|block| self.b.block_owner(block));
                if !owner.is_some_and(|owner| is_inside.contains(&owner)) {
                    self.item_value(operand);
                }
            }
        }
        let end = self.open_segment().end;
        let open = self.open.as_mut().expect("it was just opened");
        open.has_written |= self.b.effect(op) == Effect::Writes;
        self.b.at(end).clone_op(op, &mut open.values);
        for &result in self.b.results(op) {
            self.origins
                .insert(result, (self.segments.len() - 1, open.values[&result]));
        }
    }

    /// The segment that ops are joining; a new one if there is none. Only active items run it.
    fn open_segment(&mut self) -> Segment {
        if self.open.is_none() {
            let mut segment = self.segment_for_all();
            if let Some(waiting) = self.waiting {
                segment.end = self.when_waiting_for(segment, waiting, control::NOTHING);
            }
            *self.segments.last_mut().expect("one was just made") = segment;
            self.open = Some(OpenSegment {
                values: ValueMap::default(),
                has_written: false,
            });
        }
        self.segments[self.segments.len() - 1]
    }

    /// A new segment that every work-item runs, and that no further op joins.
    fn segment_for_all(&mut self) -> Segment {
        self.close_segment();
        let scope = Scope::create(&mut self.b, &[]);
        let (block, label) = (scope.block(&self.b), scope.label(&self.b));
        let inside = &mut self.b.at_end(block);
        let item_number = item_number(inside, self.items);
        let segment = Segment {
            scope,
            end: InsertPoint::Before(Break::build(inside, label, &[]).0),
            item_number,
        };
        self.segments.push(segment);
        segment
    }

    fn close_segment(&mut self) {
        self.open = None;
    }
}
