//! Puts each access under a test of its bounds and alignment, and the checker's calls around it.
//!
//! ```text
//! value = if (outside || misaligned) { refuse(…); 0 } else { watch(…); load }
//! ```

use kiln_abi::check::{AccessKind, Hook, LENGTH, Site, board};
use kiln_dialects::cir::{
    AnyOp, Barrier, BinaryKind, Build, If, Loop, Offset, Poison, Predicate, Query, Return,
    Unlikely, WorkItem, Yield,
};
use kiln_ir::{Attr, Builder, InsertPoint, Module, Op, Type, Value};

use super::hooks::{Hooks, WORD_SIZE, number};
use super::origins::{Origin, Origins};
use super::sites::{AccessSites, Touch, site};
use crate::structure::when;
use crate::tags::untagged_address;

pub struct Guards<'a> {
    origins: &'a mut Origins,
    hooks: &'a mut Hooks,
    /// How many the kernel has.
    arguments: usize,
}

impl<'a> Guards<'a> {
    pub fn new(origins: &'a mut Origins, hooks: &'a mut Hooks, arguments: usize) -> Self {
        Guards {
            origins,
            hooks,
            arguments,
        }
    }

    pub fn place(mut self, b: &mut Builder, ops: &[Op], access_sites: AccessSites) {
        // Guarding a load replaces its result, which may be the address of a later access.
        let origin_of = |touch: &Touch| self.origins.get(b.operands(touch.op)[touch.operand]);
        let origins: Vec<Origin> = access_sites.touches.iter().map(origin_of).collect();
        for (touch, origin) in access_sites.touches.into_iter().zip(origins) {
            (b.point, b.location) = (InsertPoint::Before(touch.op), b.span(touch.op));
            // Ending a work-item early would make it miss barriers.
            let may_end =
                !access_sites.has_barriers && b.ancestors(touch.op).any(|op| b.is::<Loop>(op));
            self.guard(b, touch, origin, may_end);
        }
        for &op in ops {
            (b.point, b.location) = (InsertPoint::Before(op), b.span(op));
            self.synchronisation(b, op);
        }
    }

    fn synchronisation(&mut self, b: &mut Builder, op: Op) {
        match AnyOp::of(b, op) {
            AnyOp::Fence(_) => _ = self.hooks.call(b, Hook::Fence, &[self.hooks.item]),
            AnyOp::Barrier(barrier) => self.barrier(b, barrier),
            AnyOp::SubGroupBarrier(barrier) => {
                self.hooks.call(b, Hook::JoinSubGroup, &[self.hooks.item]);
                b.point = b.after(op);
                let (dimension, flags) = (b.zero(Type::I32), barrier.flags(b));
                let size = WorkItem::build(b, dimension, Query::MaxSubGroupSize);
                self.hooks
                    .call(b, Hook::LeaveSubGroup, &[self.hooks.item, size, flags]);
            }
            _ => {}
        }
    }

    fn barrier(&mut self, b: &mut Builder, barrier: Barrier) {
        let first_word = board::first_arrival_word(self.arguments);
        let (arrival, one) = (self.hooks.own_word(b, first_word), number(b, 1));
        b.store(arrival, one, WORD_SIZE);
        b.point = b.after(barrier.0);
        let site = site(b, barrier.0, AccessKind::Barrier, 0, 1);
        let args = [self.hooks.add_site(b, site), barrier.flags(b)];
        let has_arrived = b.load(arrival, Type::INDEX, WORD_SIZE);
        let has_arrived = b.compare_int(Predicate::Ne, has_arrived, 0);
        let inside = when(b, has_arrived);
        self.hooks.call(&mut b.at(inside), Hook::Depart, &args);
    }

    /// An index may leave its row or member, and still land in the object.
    fn check_subscripts(&mut self, b: &mut Builder, op: Op, mut address: Value) {
        while let Some(offset) = b.defined_by::<Offset>(address) {
            let index = offset.index(b);
            match b.attr(offset.0, LENGTH).and_then(Attr::as_int) {
                Some(length) => {
                    let site = site(b, op, AccessKind::Subscript, length as u64, 1);
                    let args = [self.hooks.add_site(b, site), self.hooks.item, index];
                    let is_outside = b.compare_int(Predicate::Uge, index, length);
                    let inside = when(b, is_outside);
                    self.hooks.call(&mut b.at(inside), Hook::Subscript, &args);
                }
                None if b.constant_int(index) >= Some(0) => {}
                // It may lead back from a pointer to the end.
                None => return,
            }
            address = offset.base(b);
        }
    }

    fn guard(&mut self, b: &mut Builder, touch: Touch, origin: Origin, may_end: bool) {
        let (op, access) = (touch.op, touch.site.access);
        let (address, results) = (b.operands(op)[touch.operand], b.results(op).to_vec());
        let (is_faulty, types) = (is_faulty(b, origin, &touch.site), b.types_of(&results));
        let size = touch.site.size;
        let is_whole = touch.site.parts[0].len() == size;
        let site = self.hooks.add_site(b, touch.site);
        let address = untagged_address(b, address);
        let args = [site, self.hooks.item, origin.object, origin.offset, address];
        let branch = If::create(b, is_faulty, &types);
        for (position, &result) in results.iter().enumerate() {
            let guarded = b.results(branch.0)[position];
            b.replace_all_uses(result, guarded);
        }

        b.point = InsertPoint::End(branch.then_block(b));
        let stop = self.hooks.ask(b, Hook::Refuse, &args[..4]);
        if may_end && !access.writes() {
            return_if_set(b, stop);
        }
        let nothing: Vec<Value> = types.iter().map(|&ty| nothing(b, ty)).collect();
        Yield::build(b, &nothing);

        let end = InsertPoint::End(branch.else_block(b));
        b.point = end;
        self.check_subscripts(b, op, b.operands(op)[touch.operand]);
        if let Some(object) = b.constant_int(origin.object).filter(|_| !touch.is_shared) {
            self.origins.objects[object as usize].has_unwatched_reads = true;
        }
        if touch.is_shared {
            let with_size = [&args[..], &[number(b, size)]].concat();
            match access {
                AccessKind::Read if is_whole => self.hooks.call(b, Hook::WatchRead, &with_size),
                AccessKind::Write => self.hooks.call(b, Hook::WatchWrite, &with_size),
                AccessKind::Atomic => self.hooks.call(b, Hook::WatchAtomic, &with_size),
                _ => self.hooks.call(b, Hook::Watch, &args),
            };
        }
        b.move_op(op, end);
        forget_alignment(b, op);
        if touch.is_shared && access == AccessKind::Write {
            self.hooks.call(b, Hook::Written, &[]);
        }
        Yield::build(b, &results);
    }
}

fn is_faulty(b: &mut Builder, origin: Origin, site: &Site) -> Value {
    let outside = origin.is_outside(b, site.size);
    let excess = b.binary_int(BinaryKind::And, origin.offset, site.align as i64 - 1);
    let misaligned = b.compare_int(Predicate::Ne, excess, 0);
    let either = b.binary(BinaryKind::Or, outside, misaligned);
    Unlikely::build(b, either)
}

fn return_if_set(b: &mut Builder, flag: Value) {
    let is_set = b.compare_int(Predicate::Ne, flag, 0);
    let branch = If::create(b, is_set, &[]);
    let (taken, not_taken) = (branch.then_block(b), branch.else_block(b));
    Return::build(&mut b.at_end(taken), &[]);
    Yield::build(&mut b.at_end(not_taken), &[]);
}

/// What a refused read gives.
fn nothing(b: &mut Builder, ty: Type) -> Value {
    match ty.is_compound() {
        true => Poison::build(b, ty),
        false => b.zero(ty),
    }
}

/// An offset that is aligned says nothing of a buffer on the application's own memory.
fn forget_alignment(m: &mut Module, op: Op) {
    match AnyOp::of(m, op) {
        AnyOp::Load(load) => load.set_align(m, 1),
        AnyOp::Store(store) => store.set_align(m, 1),
        AnyOp::CopyBytes(copy) => copy.set_align(m, 1),
        AnyOp::Fill(fill) => fill.set_align(m, 1),
        _ => {}
    }
}
