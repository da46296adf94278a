//! Gathers whose lanes turn out to lie close together, as when a tile's rows are loaded by a flat
//! id, or a picture is scaled. Each register then picks its lanes from two *windows* of memory: one
//! that starts at its first lane, and one that ends at its last.

use kiln_dialects::cir::{
    BinaryKind, Break, Build, CastKind, Load, Predicate, Scope, Splat, Store,
};
use kiln_ir::{Module, Type, Value};

use super::Vectorizer;
use super::access::Site;
use super::tables::may_be_table;
use crate::shape::{Shape, Shapes};
use crate::structure::break_if;

/// A gather looks for windows while it has credit, which it gets anew with each run of groups. A hit
/// adds one, and a miss takes more, as it has wasted the test and misled the branch predictor.
const FIRST_CREDIT: i64 = 32;
const MISS_COST: i64 = 3;

/// With more gathers in a segment, their windows would take too long to compile.
const MAX_GATHERS: usize = 24;

pub fn repays_windows(m: &Module, segment: Scope, shapes: &Shapes) -> bool {
    let sites = m.nested_ops(segment.0).into_iter();
    let sites = sites.filter_map(|op| Site::of(m, op));
    let gathers = sites.filter(|site| !site.is_store && shapes.get(site.address) == Shape::Varying);
    gathers.count() <= MAX_GATHERS
}

/// Where one register's lanes are.
struct Windows {
    addresses: [Value; 2],
    /// In bytes, as if the second window came right after the first.
    positions: Value,
    /// Whether they hold all of its active lanes.
    suffice: Value,
}

impl Vectorizer<'_> {
    /// The load at `site` by way of windows, where it could have such.
    pub(super) fn load_from_windows(&mut self, site: Site) -> Option<Vec<Value>> {
        let (cpu, width) = (self.lane_block.isa.cpu(), self.lane_block.width);
        let lanes = cpu.table_words? / 2;
        let may_repay = self.lane_block.tries_windows
            && width >= lanes
            && size_of(site) <= 4
            && self.word_for(site).is_some()
            && self.shapes.get(site.address) == Shape::Varying
            && !may_be_table(&self.b, cpu, site.address, site.ty);
        may_repay.then_some(())?;
        let (start, offsets, _) = self.indices(site.address, 1)?;

        let credit = self.storage.variable(&mut self.b, FIRST_CREDIT);
        // Unless it is volatile, it takes a register in every loop around this.
        let left = Load::build(&mut self.b, credit, None, 8, true, Type::INDEX);
        let has_credit = self.b.compare_int(Predicate::Sgt, left, 0);
        let change_credit = |v: &mut Self, by: i64| {
            let left = v.b.binary_int(BinaryKind::Add, left, by);
            Store::build(&mut v.b, credit, left, None, 8, true);
        };
        let words = self.attempt(
            Type::I32.vector(width),
            |v, give_up| {
                v.give_up_unless(has_credit, give_up);
                change_credit(v, -MISS_COST);
                let registers = (0..width).step_by(lanes as usize);
                let all = Vec::from_iter(
                    registers.map(|first| v.windows(site, start, offsets, first..first + lanes)),
                );
                for windows in &all {
                    v.give_up_unless(windows.suffice, give_up);
                }
                change_credit(v, 1);
                let words = Vec::from_iter(all.iter().map(|it| v.pick_words(site, it)));
                v.concatenate(&words)
            },
            |v| v.gather_words(site).expect("it has a word and indices"),
        );
        Some(self.components(site, words))
    }

    /// The value that `fast` gives, or if it breaks to its label that of `slow`.
    fn attempt(
        &mut self,
        ty: Type,
        fast: impl FnOnce(&mut Self, Value) -> Value,
        slow: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let whole = Scope::create(&mut self.b, &[ty]);
        let done = whole.label(&self.b);
        self.fill(whole.block(&self.b), |v| {
            let attempt = Scope::create(&mut v.b, &[]);
            v.fill(attempt.block(&v.b), |v| {
                let value = fast(v, attempt.label(&v.b));
                Break::build(&mut v.b, done, &[value]);
            });
            let value = slow(v);
            Break::build(&mut v.b, done, &[value]);
        });
        self.b.result(whole.0)
    }

    fn give_up_unless(&mut self, condition: Value, give_up: Value) {
        let fails = self.b.compare_int(Predicate::Eq, condition, 0);
        break_if(&mut self.b, fails, give_up);
    }

    fn windows(
        &mut self,
        site: Site,
        start: Value,
        offsets: Value,
        lanes: std::ops::Range<u32>,
    ) -> Windows {
        let page = i64::from(self.lane_block.isa.cpu().page_bytes);
        let (size, bytes) = (size_of(site), 4 * lanes.len() as i64);
        let ends = [lanes.start, lanes.end - 1];
        let [mut first, mut last] = ends.map(|lane| self.b.lane(offsets, lane));
        let has_end = self.mask.map(|mask| {
            let [has_first, has_last] = ends.map(|lane| self.is_active(mask, lane));
            first = self.b.select(has_first, first, last);
            last = self.b.select(has_last, last, first);
            self.b.binary(BinaryKind::Or, has_first, has_last)
        });
        let own = |v: &mut Self, all| v.pick(all, all, lanes.clone().map(i64::from));
        let (offsets, mask) = (own(self, offsets), self.mask.map(|mask| own(self, mask)));

        let b = &mut self.b;
        let (ty, start) = (
            b.ty(offsets),
            b.convert(CastKind::PointerToIndex, start, Type::INDEX),
        );
        let low_bits = b.resize(start, Type::I32, false);
        // A window stays in the page of its lane, so it cannot fault.
        let [low, high] = [(first, 0), (last, bytes - size)].map(|(offset, before)| {
            let address = b.binary(BinaryKind::Add, low_bits, offset);
            let in_page = b.binary_int(BinaryKind::And, address, page - 1);
            let wanted = b.binary_int(BinaryKind::Sub, in_page, before);
            let [least, most] = [0, page - bytes].map(|end| b.int(end, Type::I32));
            let is_early = b.compare(Predicate::Slt, wanted, least);
            let place = b.select(is_early, least, wanted);
            let is_late = b.compare(Predicate::Sgt, place, most);
            let place = b.select(is_late, most, place);
            let lead = b.binary(BinaryKind::Sub, in_page, place);
            b.binary(BinaryKind::Sub, offset, lead)
        });
        let [(in_low, from_low), (in_high, from_high)] = [low, high].map(|window| {
            let window = Splat::build(b, window, ty);
            let distance = b.binary(BinaryKind::Sub, offsets, window);
            let is_inside = match may_straddle(site) {
                true => b.compare_int(Predicate::Ule, distance, bytes - size),
                false => {
                    let stray = b.binary_int(BinaryKind::And, distance, !(bytes - size));
                    b.compare_int(Predicate::Eq, stray, 0)
                }
            };
            (is_inside, distance)
        });
        let from_high = b.binary_int(BinaryKind::Add, from_high, bytes);
        let mut is_held = b.binary(BinaryKind::Or, in_low, in_high);
        if let Some(mask) = mask {
            let always = b.int(-1, b.ty(mask));
            is_held = b.select(mask, is_held, always);
        }
        let bits = b.convert(CastKind::Bitcast, is_held, Type::int(ty.lanes()));
        let (all_are, never) = (b.compare_int(Predicate::Eq, bits, -1), b.int(0, Type::I1));
        Windows {
            addresses: [low, high].map(|window| {
                let window = b.resize(window, Type::INDEX, true);
                b.binary(BinaryKind::Add, start, window)
            }),
            positions: b.select(in_low, from_low, from_high),
            suffice: has_end.map_or(all_are, |has_end| b.select(has_end, all_are, never)),
        }
    }

    /// Words that start with the bytes of each lane.
    fn pick_words(&mut self, site: Site, windows: &Windows) -> Value {
        let (ty, positions) = (self.b.ty(windows.positions), windows.positions);
        let table = windows.addresses.map(|it| self.read_register(site, it, ty));
        let index = self.b.binary_int(BinaryKind::LShr, positions, 2);
        let words = self.permute(table, index);
        if size_of(site) == 4 && !may_straddle(site) {
            return words;
        }
        let byte = self.b.binary_int(BinaryKind::And, positions, 3);
        let shift = self.b.binary_int(BinaryKind::Shl, byte, 3);
        let low = self.b.binary(BinaryKind::LShr, words, shift);
        if !may_straddle(site) {
            return low;
        }
        let next = self.b.binary_int(BinaryKind::Add, index, 1);
        let (next, b) = (self.permute(table, next), &mut self.b);
        // In two steps, as no shift takes all the bits.
        let (next, rest) = (
            b.binary_int(BinaryKind::Shl, next, 1),
            b.binary_int(BinaryKind::Xor, shift, 31),
        );
        let high = b.binary(BinaryKind::Shl, next, rest);
        b.binary(BinaryKind::Or, low, high)
    }
}

fn size_of(site: Site) -> i64 {
    site.ty.element().store_size(64) as i64 * i64::from(site.ty.lanes())
}

/// Whether the bytes of a lane may lie in two words.
fn may_straddle(site: Site) -> bool {
    site.align < (size_of(site) as u64).next_power_of_two() || size_of(site) == 3
}
