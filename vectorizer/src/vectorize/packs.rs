//! Fills and reads the [`Pack`] of a loop.
//!
//! ```text
//! if (owner != this vector's x) { copy the loads of each round, if they fit; owner = x }
//! if (they fit) the loop, reading the pack; else the loop as it was
//! ```

use kiln_dialects::cir::{BinaryKind, Break, Build, Continue, If, Loop, Offset, Predicate, Yield};
use kiln_ir::{Op, Type, Value};

use super::Vectorizer;
use super::values::Lanes;
use crate::packing::Pack;
use crate::slots::slot;
use crate::structure::{break_if, when};
use kiln_optimizer::loops::Guard;

/// The bytes of a pack. Only those that are used are ever touched.
const CAPACITY: u64 = 1 << 20;

/// A pack while its loop is being emitted.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pack: &'a Pack,
    /// A variable: the address of the next vector.
    cursor: Value,
}

impl<'a> Vectorizer<'a> {
    pub(super) fn repeat_from_pack(&mut self, repeat: Loop, pack: &'a Pack) {
        let memory = self.storage.allocate(&mut self.b, CAPACITY, 1);
        let owner = self.storage.variable(&mut self.b, -1);
        let fits = self.storage.variable(&mut self.b, 0);
        let pointer = self.b.ty(memory);
        let cursor = slot(&mut self.b, pointer);

        let [x, _, z] = self.lane_block.ids;
        let z = self.b.binary_int(BinaryKind::Shl, z, 48);
        let column = self.b.binary(BinaryKind::Add, x, z);
        let known = self.b.load(owner, Type::INDEX, 8);
        let is_stale = self.b.compare(Predicate::Ne, known, column);
        let (refill, after) = (when(&mut self.b, is_stale), self.b.point);
        self.b.point = refill;
        self.fill_pack(repeat, pack, memory, fits);
        self.b.store(owner, column, 8);
        self.b.point = after;

        self.b.store(cursor, memory, 8);
        let fits = self.b.load(fits, Type::INDEX, 8);
        let fits = self.b.compare_int(Predicate::Ne, fits, 0);
        let branch = If::create(&mut self.b, fits, &[]);
        let arms = [branch.then_block(&self.b), branch.else_block(&self.b)];
        for (arm, reader) in arms.into_iter().zip([Some(Reader { pack, cursor }), None]) {
            self.reader = reader;
            self.fill(arm, |v| {
                v.repeat(repeat);
                Yield::build(&mut v.b, &[]);
            });
        }
    }

    /// Runs the loop's slice, and leaves in `fits` whether it came to an end in time.
    fn fill_pack(&mut self, repeat: Loop, pack: &Pack, memory: Value, fits: Value) {
        let m = &self.b;
        let needed = |all: &[Value]| Vec::from_iter(pack.carried.iter().map(|&at| all[at]));
        let (carried, inits) = (needed(repeat.carried(m)), needed(repeat.inits(m)));
        let next = needed(pack.latch.values(m));
        let sizes = pack
            .loads
            .iter()
            .map(|&load| m.ty(m.result(load)).store_size(64));
        let round_size = sizes.sum::<u64>() * u64::from(self.lane_block.width);

        let variables = self.variables_for(&carried);
        self.assign(&variables, &inits, false);
        let (zero, one) = (self.b.int(0, Type::INDEX), self.b.int(1, Type::INDEX));
        self.b.store(fits, one, 8);
        let copy = Loop::create(&mut self.b, &[zero], &[]);
        let (label, mut used) = (copy.label(&self.b), copy.carried(&self.b)[0]);
        self.fill(copy.block(&self.b), |v| {
            let last_start = CAPACITY as i64 - round_size as i64;
            let is_full = v.b.compare_int(Predicate::Sgt, used, last_start);
            let branch = If::create(&mut v.b, is_full, &[]);
            v.fill(branch.then_block(&v.b), |v| {
                v.b.store(fits, zero, 8);
                Break::build(&mut v.b, label, &[]);
            });
            v.fill(branch.else_block(&v.b), |v| {
                Yield::build(&mut v.b, &[]);
            });
            v.bind(&carried, &variables);
            for &op in &pack.slice {
                match Guard::of(&v.b, op) {
                    Some(guard) => v.leave_at(guard, label),
                    None => v.op(op),
                }
                if pack.loads.contains(&op) {
                    used = v.append(v.b.result(op), memory, used);
                }
            }
            v.assign(&variables, &next, false);
            Continue::build(&mut v.b, label, &[used]);
        });
    }

    fn leave_at(&mut self, guard: Guard, label: Value) {
        let mut leaves = self.first(guard.op.condition(&self.b));
        if guard.stays_if {
            leaves = self.b.not(leaves);
        }
        break_if(&mut self.b, leaves, label);
    }

    /// Gives the bytes in use after `value` is added to them.
    fn append(&mut self, value: Value, memory: Value, mut used: Value) -> Value {
        for part in self.parts(value) {
            let address = Offset::build(&mut self.b, memory, used, 1);
            let size = self.b.ty(part).store_size(64);
            self.b.store(address, part, 1);
            used = self.b.binary_int(BinaryKind::Add, used, size as i64);
        }
        used
    }

    /// The result of `load`, if it is in the pack that is being read.
    pub(super) fn read_from_pack(&mut self, load: Op) -> Option<Lanes> {
        let reader = self
            .reader
            .filter(|reader| reader.pack.loads.contains(&load))?;
        let ty = self.b.ty(self.b.result(load));
        let (wide, pointer) = (self.wide(ty.element()), self.b.ty(reader.cursor));
        let mut address = self.b.load(reader.cursor, pointer, 8);
        let read = |_| {
            let part = self.b.load(address, wide, 1);
            address = self.b.offset_bytes(address, wide.store_size(64) as i64);
            part
        };
        let parts = (0..ty.lanes()).map(read).collect();
        self.b.store(reader.cursor, address, 8);
        Some(Lanes::of(ty, parts))
    }
}
