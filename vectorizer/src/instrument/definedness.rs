//! Follows values that were never set, and reports those that decide a branch, an address or an output.
//!
//! A value that may be one gets a *mark*: a byte for each lane, which is [`SET`] or else the object
//! that it came from. In memory, each byte has such a mark, and zero for one that was never written.
//! A lane goes by its first byte, so a number that is filled piece by piece raises no alarm.

use kiln_abi::check::{AccessKind, Hook, Memory, SET};
use kiln_dialects::cir::{
    AnyOp, Atomic, AtomicKind, BinaryKind, Build, CastKind, Extract, If, Insert, Loop, Predicate,
    Shuffle, Splat, Vector, Yield, exit_of, receivers_of, store_size,
};
use kiln_ir::{AddressSpace, Builder, Effect, InsertPoint, Module, Op, Type, Value};
use kiln_optimizer::constructs::{append_operands, destinations, is_construct};
use rustc_hash::{FxHashMap, FxHashSet};

use super::hooks::{Hooks, number};
use super::origins::{Origin, Origins, name_at};
use super::prepare::{is_trusted, is_unset};
use super::sites::site;
use crate::structure::when;

/// The values that need marks, and the memory that has them.
pub struct Suspects {
    values: FxHashSet<Value>,
    pub in_local_memory: bool,
    in_global_memory: bool,
}

impl Suspects {
    pub fn of(m: &Module, ops: &[Op], in_global_memory: bool) -> Suspects {
        let mut suspects = Suspects {
            values: FxHashSet::default(),
            in_local_memory: false,
            in_global_memory,
        };
        suspects.spread(m, ops);
        // The checker itself finds reads of local memory that was never written.
        let may_bring_one = |&op: &Op| match AnyOp::of(m, op) {
            AnyOp::Store(store) => {
                suspects.values.contains(&store.value(m)) && may_be_local(m, store.address(m))
            }
            AnyOp::CopyBytes(copy) => may_be_local(m, copy.destination(m)),
            _ => false,
        };
        if ops.iter().any(may_bring_one) {
            suspects.in_local_memory = true;
            suspects.spread(m, ops);
        }
        suspects
    }

    fn has_marks(&self, m: &Module, pointer: Value) -> bool {
        match m.ty(pointer).address_space() {
            Some(AddressSpace::Local) => self.in_local_memory,
            Some(AddressSpace::Global | AddressSpace::Constant) => self.in_global_memory,
            _ => true,
        }
    }

    fn spread(&mut self, m: &Module, ops: &[Op]) {
        let is_source = |&&op: &&Op| match AnyOp::of(m, op) {
            AnyOp::Load(load) => self.has_marks(m, load.address(m)),
            _ => is_unset(m, op),
        };
        let mut pending = Vec::from_iter(ops.iter().filter(is_source).map(|&op| m.result(op)));
        while let Some(value) = pending.pop() {
            if self.values.insert(value) {
                pending.extend(m.users(value).flat_map(|user| destinations(m, user, value)));
            }
        }
    }
}

fn may_be_local(m: &Module, pointer: Value) -> bool {
    matches!(
        m.ty(pointer).address_space(),
        Some(AddressSpace::Local | AddressSpace::Generic)
    )
}

pub struct Marks<'a> {
    suspects: &'a Suspects,
    origins: &'a mut Origins,
    hooks: &'a mut Hooks,
    /// A value that is not here is set.
    of: FxHashMap<Value, Value>,
    /// The object for each variable that has no memory, by its place in the source.
    variables: FxHashMap<u32, usize>,
}

fn mark_type(ty: Type) -> Type {
    if ty.is_vector() {
        ty.with_element(Type::I8)
    } else {
        Type::I8
    }
}

fn worse(b: &mut Builder, first: Value, second: Value) -> Value {
    let is_first = b.compare(Predicate::Ugt, first, second);
    b.select(is_first, first, second)
}

/// With other lanes than it has, each gets the worst of all.
fn reshape(b: &mut Builder, mark: Value, ty: Type) -> Value {
    let own = b.ty(mark);
    if own == ty {
        return mark;
    }
    let mut all = if own.is_vector() {
        b.lane(mark, 0)
    } else {
        mark
    };
    for lane in 1..own.lanes() {
        let next = b.lane(mark, lane);
        all = worse(b, all, next);
    }
    if ty.is_vector() {
        Splat::build(b, all, ty)
    } else {
        all
    }
}

/// The object's number as a mark. All from the highest on share that.
fn mark_of_object(b: &mut Builder, object: Value) -> Value {
    let (fits, highest) = (
        b.compare_int(Predicate::Ult, object, u8::MAX.into()),
        number(b, u8::MAX.into()),
    );
    let object = b.select(fits, object, highest);
    b.resize(object, Type::I8, false)
}

/// Where the marks of `size` bytes at a pointer lie. It is zero if they have none, or are outside.
fn marks_at(b: &mut Builder, origin: Origin, size: u64) -> Value {
    let (is_outside, has_none) = (
        origin.is_outside(b, size as usize),
        b.compare_int(Predicate::Eq, origin.marks, 0),
    );
    let (is_off, nowhere) = (b.binary(BinaryKind::Or, is_outside, has_none), number(b, 0));
    let address = b.binary(BinaryKind::Add, origin.marks, origin.offset);
    b.select(is_off, nowhere, address)
}

/// As wide in each lane as `ty`.
fn stored_type(m: &Module, ty: Type) -> Type {
    ty.with_element(Type::int(8 * store_size(m, ty.element()) as u32))
}

impl<'a> Marks<'a> {
    pub fn new(
        suspects: &'a Suspects,
        origins: &'a mut Origins,
        hooks: &'a mut Hooks,
    ) -> Marks<'a> {
        Marks {
            suspects,
            origins,
            hooks,
            of: FxHashMap::default(),
            variables: FxHashMap::default(),
        }
    }

    pub fn follow(mut self, b: &mut Builder, ops: &[Op]) {
        for &op in ops {
            (b.point, b.location) = (InsertPoint::Before(op), b.span(op));
            if is_construct(b, op) {
                self.construct(b, op);
            } else if let Some((target, values)) = exit_of(b, op) {
                let values = values.to_vec();
                self.exit(b, op, target, &values);
            } else if !self.access(b, op)
                && let Some(&result) = b
                    .results(op)
                    .first()
                    .filter(|result| self.suspects.values.contains(result))
                && let Some(mark) = self.derive(b, op, mark_type(b.ty(result)))
            {
                self.of.insert(result, mark);
            }
        }
    }

    fn mark(&self, b: &mut Builder, value: Value) -> Value {
        let ty = mark_type(b.ty(value));
        self.of
            .get(&value)
            .copied()
            .unwrap_or_else(|| b.int(SET.into(), ty))
    }

    fn worst(&self, b: &mut Builder, values: &[Value], ty: Type) -> Option<Value> {
        let marks = values
            .iter()
            .filter_map(|value| self.of.get(value).copied());
        marks.fold(None, |so_far, mark| {
            let mark = reshape(b, mark, ty);
            Some(so_far.map_or(mark, |so_far| worse(b, so_far, mark)))
        })
    }

    fn require(&mut self, b: &mut Builder, op: Op, values: &[Value], usage: AccessKind) {
        if let Some(mark) = self.worst(b, values, Type::I8) {
            self.require_mark(b, op, mark, usage);
        }
    }

    fn require_mark(&mut self, b: &mut Builder, op: Op, mark: Value, usage: AccessKind) {
        let (site, mark) = (site(b, op, usage, 0, 1), reshape(b, mark, Type::I8));
        let (args, is_unset) = (
            [self.hooks.add_site(b, site), self.hooks.item, mark],
            b.compare_int(Predicate::Ne, mark, SET.into()),
        );
        let inside = when(b, is_unset);
        self.hooks.call(&mut b.at(inside), Hook::Unset, &args);
    }

    fn construct(&mut self, b: &mut Builder, op: Op) {
        for result in b.results(op).to_vec() {
            if self.suspects.values.contains(&result) {
                let ty = mark_type(b.ty(result));
                self.of.insert(result, b.add_result(op, ty));
            }
        }
        if let Some(branch) = b.cast::<If>(op).filter(|_| !is_trusted(b, op)) {
            self.require(b, op, &[branch.condition(b)], AccessKind::Branch);
        }
        let Some(repeat) = b.cast::<Loop>(op) else {
            return;
        };
        for (init, carried) in repeat
            .inits(b)
            .to_vec()
            .into_iter()
            .zip(repeat.carried(b).to_vec())
        {
            if self.suspects.values.contains(&carried) {
                let (mark, block) = (self.mark(b, init), repeat.block(b));
                let ty = b.ty(mark);
                append_operands(b, op, &[mark]);
                self.of.insert(carried, b.add_arg(block, ty));
            }
        }
    }

    /// A branch inside a built-in is no fault yet, but spoils what the built-in gives.
    fn exit(&mut self, b: &mut Builder, op: Op, target: Op, values: &[Value]) {
        let receivers = receivers_of(b, op, target).to_vec();
        let condition = b
            .cast::<If>(target)
            .filter(|_| is_trusted(b, target))
            .map(|it| it.condition(b));
        for (&value, receiver) in values.iter().zip(receivers) {
            if self.suspects.values.contains(&receiver) {
                let (inputs, ty) = (
                    Vec::from_iter(condition.into_iter().chain([value])),
                    mark_type(b.ty(value)),
                );
                let mark = self
                    .worst(b, &inputs, ty)
                    .unwrap_or_else(|| self.mark(b, value));
                append_operands(b, op, &[mark]);
            }
        }
    }

    /// Tells whether `op` is one.
    fn access(&mut self, b: &mut Builder, op: Op) -> bool {
        let operands = b.operands(op).to_vec();
        match AnyOp::of(b, op) {
            AnyOp::Load(load) => {
                let (result, space) = (load.result(b), b.ty(operands[0]).address_space());
                let ty = mark_type(b.ty(result));
                let mut mark = self.load(b, operands[0], b.ty(result));
                // A built-in looks numbers up in tables of its own.
                if is_trusted(b, op)
                    && matches!(space, Some(AddressSpace::Constant | AddressSpace::Private))
                {
                    mark = mark
                        .into_iter()
                        .chain(self.worst(b, &operands, ty))
                        .reduce(|x, y| worse(b, x, y));
                } else {
                    self.require(b, op, &operands, AccessKind::Address);
                }
                self.of.extend(mark.map(|mark| (result, mark)));
            }
            AnyOp::Store(_) => {
                self.require(b, op, &operands[..1], AccessKind::Address);
                let is_output = b.ty(operands[0]).address_space() == Some(AddressSpace::Global);
                if is_output {
                    self.require(b, op, &operands[1..], AccessKind::Output);
                }
                self.store(
                    b,
                    operands[0],
                    b.ty(operands[1]),
                    self.of.get(&operands[1]).copied().filter(|_| !is_output),
                );
            }
            AnyOp::Atomic(_) | AnyOp::CompareExchange(_) => {
                self.require(b, op, &operands[..1], AccessKind::Address);
                self.require(b, op, &operands[1..], AccessKind::Output);
                let is_exchange =
                    b.cast::<Atomic>(op).map(|it| it.kind(b)) == Some(AtomicKind::Exchange);
                let ty = b.ty(operands[1]);
                if !is_exchange && let Some(mark) = self.load(b, operands[0], ty) {
                    self.require_mark(b, op, mark, AccessKind::Output);
                }
                self.store(b, operands[0], ty, None);
            }
            AnyOp::CopyBytes(copy) => self.copy(b, op, copy.size(b)),
            AnyOp::Fill(fill) => self.copy(b, op, fill.size(b)),
            AnyOp::CallBuiltin(_) if b.effect(op) == Effect::Writes => {
                self.require(b, op, &operands, AccessKind::Output)
            }
            _ => return false,
        }
        true
    }

    fn load(&self, b: &mut Builder, pointer: Value, ty: Type) -> Option<Value> {
        if !self.suspects.has_marks(b, pointer) || ty.is_compound() {
            return None;
        }
        let (origin, stored, size) = (
            self.origins.get(pointer),
            stored_type(b, ty),
            store_size(b, ty),
        );
        let (address, ty) = (marks_at(b, origin, size), mark_type(ty));
        let is_there = b.compare_int(Predicate::Ne, address, 0);
        let branch = If::create(b, is_there, &[ty]);
        let (taken, not_taken, result) = (
            branch.then_block(b),
            branch.else_block(b),
            branch.results(b)[0],
        );
        let set = b.at_end(not_taken).int(SET.into(), ty);
        Yield::build(&mut b.at_end(not_taken), &[set]);

        let b = &mut b.at_end(taken);
        let address = b.convert(
            CastKind::IndexToPointer,
            address,
            Type::ptr(AddressSpace::Global),
        );
        let (bytes, object) = (b.load(address, stored, 1), mark_of_object(b, origin.object));
        let (mark, object) = (b.resize(bytes, ty, false), reshape(b, object, ty));
        let is_unwritten = b.compare_int(Predicate::Eq, mark, 0);
        let mark = b.select(is_unwritten, object, mark);
        Yield::build(b, &[mark]);
        Some(result)
    }

    fn store(&self, b: &mut Builder, pointer: Value, ty: Type, mark: Option<Value>) {
        if !self.suspects.has_marks(b, pointer) || ty.is_compound() {
            return;
        }
        let (stored, size) = (stored_type(b, ty), store_size(b, ty));
        let address = marks_at(b, self.origins.get(pointer), size);
        let is_there = b.compare_int(Predicate::Ne, address, 0);
        let inside = when(b, is_there);
        let b = &mut b.at(inside);
        let mark = mark.unwrap_or_else(|| b.int(SET.into(), mark_type(ty)));
        let (wide, each_byte) = (
            b.resize(mark, stored, false),
            0x0101_0101_0101_0101 >> (64 - stored.element_bits(64)),
        );
        let bytes = b.binary_int(BinaryKind::Mul, wide, each_byte);
        let address = b.convert(
            CastKind::IndexToPointer,
            address,
            Type::ptr(AddressSpace::Global),
        );
        b.store(address, bytes, 1);
    }

    /// A struct has padding, and members that nobody needs. So it is no fault to put out a whole one.
    fn copy(&mut self, b: &mut Builder, op: Op, size: u64) {
        let operands = b.operands(op).to_vec();
        self.require(b, op, &operands, AccessKind::Address);
        if !self.suspects.has_marks(b, operands[0]) {
            return;
        }
        let is_output = b.ty(operands[0]).address_space() == Some(AddressSpace::Global);
        let source = operands
            .get(1)
            .filter(|&&source| !is_output && self.suspects.has_marks(b, source));
        let [from, object] = match source.map(|&source| self.origins.get(source)) {
            Some(origin) => [marks_at(b, origin, size), mark_of_object(b, origin.object)],
            None => [number(b, 0); 2],
        };
        let args = [
            marks_at(b, self.origins.get(operands[0]), size),
            from,
            number(b, size as usize),
            object,
        ];
        self.hooks.call(b, Hook::CopyMarks, &args);
    }

    fn derive(&mut self, b: &mut Builder, op: Op, ty: Type) -> Option<Value> {
        if is_unset(b, op) {
            let add = || self.origins.add_object(name_at(b, op), Memory::Private, 0);
            let object = *self.variables.entry(b.span(op).start).or_insert_with(add);
            return Some(b.int(object.min(u8::MAX.into()) as u8 as i8 as i64, ty));
        }
        let operands = b.operands(op).to_vec();
        let marks =
            |b: &mut Builder| Vec::from_iter(operands.iter().map(|&operand| self.mark(b, operand)));
        Some(match AnyOp::of(b, op) {
            AnyOp::Vector(_) => {
                let lanes = marks(b);
                Vector::build(b, &lanes, ty)
            }
            AnyOp::Extract(_) => {
                let whole = marks(b)[0];
                Extract::build(b, whole, operands[1])
            }
            AnyOp::Insert(_) => {
                let marks = marks(b);
                Insert::build(b, marks[0], operands[1], marks[2])
            }
            AnyOp::Shuffle(shuffle) => {
                let (picks, marks) = (
                    Vec::from_iter(shuffle.picks(b).iter().map(|&pick| pick.max(0))),
                    marks(b),
                );
                Shuffle::build(b, marks[0], marks[1], &picks)
            }
            AnyOp::Select(_) => {
                let marks = marks(b);
                let (chosen, condition) = (
                    b.select(operands[0], marks[1], marks[2]),
                    reshape(b, marks[0], ty),
                );
                worse(b, chosen, condition)
            }
            AnyOp::Cast(_)
                if b.ty(operands[0]).is_vector() && b.ty(operands[0]).lanes() != ty.lanes() =>
            {
                let (whole, lanes) = (marks(b)[0], b.ty(operands[0]).lanes());
                let firsts = Vec::from_iter(
                    (0..ty.lanes()).map(|lane| b.lane(whole, lane * lanes / ty.lanes())),
                );
                if ty.is_vector() {
                    Vector::build(b, &firsts, ty)
                } else {
                    firsts[0]
                }
            }
            // A zero that is set decides the result by itself.
            AnyOp::Binary(binary) if binary.kind(b) == BinaryKind::And => {
                let marks = marks(b);
                let either = worse(b, marks[0], marks[1]);
                (0..2).fold(either, |mark, side| {
                    let is_zero = b.compare_int(Predicate::Eq, operands[side], 0);
                    let is_set = b.compare_int(Predicate::Eq, marks[side], SET.into());
                    let decides = b.binary(BinaryKind::And, is_zero, is_set);
                    b.select(decides, marks[side], mark)
                })
            }
            // The value is another work-item's.
            AnyOp::SubGroupShuffle(_) => return None,
            _ => self.worst(b, &operands, ty)?,
        })
    }
}
