//! Spares global atomics whose results are not used, as cores would fight over their cache lines.
//!
//! Where a kernel does nothing with a buffer but add to it, it cannot tell when a sum arrives. So
//! each call gathers its sums in a small table, by address, and adds one only when its slot is
//! needed or the call ends. A minimum or the like is skipped if it would change nothing.
//!
//! Both are for relaxed atomics only. One with an order, or a scope that takes in the host, stands
//! beside a fence, so a kernel with a fence gets neither.

use kiln_dialects::cir::{
    AnyOp, Atomic, AtomicKind, BinaryKind, Build, CastKind, Fence, Fill, Func, Load, Offset,
    Predicate, Unlikely,
};
use kiln_ir::{AddressSpace, Attr, Builder, Effect, InsertPoint, Module, Name, Op, Type, Value};

use crate::order::polls;
use crate::storage::Storage;
use crate::structure::{body_of, counted_loop, when};
use kiln_optimizer::alias::{Aliases, Place};

const DEFERRED: Name = Name("kiln.deferred");

const SLOTS: u64 = 2048;

/// Each is checked against every access.
const MAX_DEFERRED: usize = 64;

fn unobserved(m: &Module, op: Op) -> Option<Atomic> {
    m.cast::<Atomic>(op).filter(|atomic| {
        m.ty(atomic.address(m)).address_space() == Some(AddressSpace::Global)
            && !m.is_used(atomic.result(m))
    })
}

fn is_plain_sum(m: &Module, op: Op) -> bool {
    unobserved(m, op).is_some_and(|atomic| {
        matches!(atomic.kind(m), AtomicKind::Add | AtomicKind::Sub)
            && m.ty(atomic.value(m)) == Type::I32
    })
}

fn has_fence(m: &Module) -> bool {
    let mut ops = m.nested_ops(m.root()).into_iter();
    ops.any(|op| m.is::<Fence>(op))
}

/// Marks the sums that may wait, while `kernel` still shows which buffer each pointer is into.
pub fn mark_deferrable(m: &mut Module, kernel: Func) {
    let ops = m.nested_ops(kernel.0).into_iter();
    let (sums, others): (Vec<Op>, Vec<Op>) = ops.partition(|&op| is_plain_sum(m, op));
    if sums.is_empty() || sums.len() > MAX_DEFERRED {
        return;
    }
    if has_fence(m) || polls(m, kernel, &[AddressSpace::Global]) {
        return;
    }
    let aliases = Aliases::of(m, kernel);
    let accesses = others.into_iter().filter(|&op| {
        m.effect(op) >= Effect::Reads
            && !matches!(AnyOp::of(m, op), AnyOp::Loop(_) | AnyOp::Continue(_))
    });
    let pointers = accesses.flat_map(|op| m.operands(op).iter().filter(|&&v| m.ty(v).is_pointer()));
    let places: Vec<Place> = pointers
        .map(|&pointer| aliases.place(m, pointer, None))
        .collect();
    for sum in sums {
        let own = aliases.place(m, Atomic(sum).address(m), None);
        if !places.iter().any(|place| place.may_overlap(&own)) {
            m.set_attr(sum, DEFERRED, Attr::Unit);
        }
    }
}

/// `function` is a finished group function.
pub fn spare(m: &mut Module, function: Func, storage: &mut Storage) {
    if has_fence(m) {
        return;
    }
    let mut table = None;
    for op in m.nested_ops(function.0) {
        if m.attr(op, DEFERRED).is_some() {
            let table = *table.get_or_insert_with(|| Table::new(m, function, storage));
            table.add(&mut Builder::before(m, op), Atomic(op));
            m.erase(op);
        } else if let Some(atomic) = unobserved(m, op) {
            skip_if_idle(&mut Builder::before(m, op), atomic);
        }
    }
}

fn skip_if_idle(b: &mut Builder, atomic: Atomic) {
    let changes_if = match atomic.kind(b) {
        AtomicKind::SMin => Predicate::Slt,
        AtomicKind::SMax => Predicate::Sgt,
        AtomicKind::UMin => Predicate::Ult,
        AtomicKind::UMax => Predicate::Ugt,
        _ => return,
    };
    let (address, value) = (atomic.address(b), atomic.value(b));
    let ty = b.ty(value);
    let current = Load::build(b, address, None, ty.store_size(64), true, ty);
    let changes = b.compare(changes_if, value, current);
    let inside = when(b, changes);
    b.move_op(atomic.0, inside);
}

/// A slot whose sum is zero is free, whatever its address.
#[derive(Clone, Copy)]
struct Table {
    addresses: Value,
    sums: Value,
}

impl Table {
    /// Builds what empties the table at the start of `function`, and delivers it at the end.
    fn new(m: &mut Module, function: Func, storage: &mut Storage) -> Table {
        let top = body_of(m, function.0);
        let (start, end) = (m.start_of(top), m.last_op(top).expect("it returns"));
        let b = &mut Builder::before(m, end);
        b.point = start;
        let table = Table {
            addresses: storage.allocate_in_arena(b, 8 * SLOTS, 64),
            sums: storage.allocate_in_arena(b, 4 * SLOTS, 64),
        };
        Fill::build(b, table.sums, 4 * SLOTS, 64);

        b.point = InsertPoint::Before(end);
        let (zero, count) = (b.int(0, Type::INDEX), b.int(SLOTS as i64, Type::INDEX));
        let (slot, inside) = counted_loop(b, zero, count, 1);
        table.deliver(&mut b.at(inside), slot);
        table
    }

    fn fields(self, b: &mut Builder, slot: Value) -> (Value, Value) {
        (
            Offset::build(b, self.addresses, slot, 8),
            Offset::build(b, self.sums, slot, 4),
        )
    }

    fn deliver(self, b: &mut Builder, slot: Value) {
        let (owner, sum) = self.fields(b, slot);
        let sum = b.load(sum, Type::I32, 4);
        let is_due = b.compare_int(Predicate::Ne, sum, 0);
        let inside = when(b, is_due);
        let b = &mut b.at(inside);
        let address = b.load(owner, Type::INDEX, 8);
        let address = b.convert(
            CastKind::IndexToPointer,
            address,
            Type::ptr(AddressSpace::Global),
        );
        Atomic::build(b, address, sum, AtomicKind::Add);
    }

    fn add(self, b: &mut Builder, atomic: Atomic) {
        let (address, term) = (atomic.address(b), atomic.value(b));
        let address = b.convert(CastKind::PointerToIndex, address, Type::INDEX);
        let word = b.binary_int(BinaryKind::LShr, address, 2);
        let slot = b.binary_int(BinaryKind::And, word, SLOTS as i64 - 1);
        let (owner, sum) = self.fields(b, slot);
        let known = b.load(owner, Type::INDEX, 8);
        let is_taken = b.compare(Predicate::Ne, known, address);
        let is_taken = Unlikely::build(b, is_taken);
        let inside = when(b, is_taken);
        let evict = &mut b.at(inside);
        self.deliver(evict, slot);
        let zero = evict.int(0, Type::I32);
        evict.store(sum, zero, 4);
        evict.store(owner, address, 8);

        let kind = match atomic.kind(b) {
            AtomicKind::Sub => BinaryKind::Sub,
            _ => BinaryKind::Add,
        };
        let before = b.load(sum, Type::I32, 4);
        let after = b.binary(kind, before, term);
        b.store(sum, after, 4);
    }
}
