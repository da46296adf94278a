//! Quick ways through the commonest accesses, none of which can be a fault.

use super::{Event, Launch, record};
use crate::clock::Stamp;
use kiln_abi::check::Memory;

const SLOTS: usize = 1 << 12;

/// An entry holds an address, above that a size, and above that the low bits of a phase.
const SIZE_SHIFT: u32 = 47;
const PHASE_SHIFT: u32 = 55;

/// The reads that need no more attention in this phase: every work-item may see what they read, and
/// two have, so whichever writes there will be found out.
pub struct SettledReads {
    phase_bits: usize,
    entries: [usize; SLOTS],
}

impl SettledReads {
    pub const fn new() -> SettledReads {
        SettledReads {
            phase_bits: 0,
            entries: [0; SLOTS],
        }
    }

    pub fn start_phase(&mut self) {
        self.phase_bits = self.phase_bits.wrapping_add(1 << PHASE_SHIFT);
        if self.phase_bits == 0 {
            self.entries.fill(0);
        }
    }

    const fn slot_and_entry(&self, address: usize, size: usize) -> (usize, usize) {
        let entry = address ^ (size << SIZE_SHIFT) ^ self.phase_bits;
        (address / 4 % SLOTS, entry)
    }

    #[inline(always)]
    pub fn contains(&self, address: usize, size: usize) -> bool {
        let (slot, entry) = self.slot_and_entry(address, size);
        self.entries[slot] == entry
    }

    fn insert(&mut self, address: usize, size: usize) {
        let (slot, entry) = self.slot_and_entry(address, size);
        self.entries[slot] = entry;
    }
}

/// Recent writes that raced with nothing. Until its next barrier, the writer may use those bytes
/// unwatched, as whoever could race with that would race with the write.
#[derive(Default)]
pub struct OwnWrites([(usize, usize, Stamp); 16]);

impl OwnWrites {
    const fn slot(&self, address: usize) -> usize {
        address / 4 % self.0.len()
    }
}

impl Launch {
    #[inline(always)]
    pub(crate) fn is_own(&self, item: usize, address: usize, size: usize) -> bool {
        self.own.0[self.own.slot(address)] == (address, size, self.judge.clock.stamp(item, 0))
    }

    /// Records a plain read of one cell whose last write the reader is sure to see, and tells
    /// whether this is one.
    #[inline(always)]
    pub(crate) fn try_plain_read(&mut self, event: Event, address: usize, size: usize) -> bool {
        let (clock, item) = (&self.judge.clock, event.item);
        let cell = self.objects.whole_cell(event.pointer, size);
        let Some((memory, [Some(reads), writes, None])) = cell else {
            return false;
        };
        let last = writes.map_or(0, |writes| writes[0].max(writes[1]));
        let (all_see_it, is_own) = match clock.is_in_group(last) {
            true => (clock.is_fenced(last, memory), clock.is_by(last, item)),
            false => (last == 0 && memory == Memory::Global, false),
        };
        if !all_see_it && !is_own {
            return false;
        }
        if record(clock, reads, event, memory) && all_see_it {
            self.settled.insert(address, size);
        }
        true
    }

    /// Records a plain write of one cell with which all earlier accesses are ordered, and tells
    /// whether this is one.
    #[inline(always)]
    pub(crate) fn try_plain_write(&mut self, event: Event, address: usize, size: usize) -> bool {
        let clock = &self.judge.clock;
        let cell = self.objects.whole_cell(event.pointer, size);
        let Some((memory, [reads, Some(writes), None])) = cell else {
            return false;
        };
        let is_unordered = |&earlier| clock.is_unordered(earlier, event.item, memory);
        if writes.iter().any(is_unordered)
            || reads.is_some_and(|reads| reads.iter().any(is_unordered))
        {
            return false;
        }
        writes[0] = clock.stamp(event.item, event.site);
        self.own.0[self.own.slot(address)] = (address, size, clock.stamp(event.item, 0));
        true
    }

    /// Records an atomic update of one initialised cell with which all plain accesses are ordered,
    /// and tells whether this is one.
    #[inline(always)]
    pub(crate) fn try_atomic(&mut self, event: Event, size: usize) -> bool {
        let clock = &self.judge.clock;
        let cell = self.objects.whole_cell(event.pointer, size);
        let Some((memory, [reads, writes, Some(atomics)])) = cell else {
            return false;
        };
        let [reads, writes] = [reads, writes].map(|plane| plane.map_or([0; 2], |seen| *seen));
        let is_unordered = |earlier| clock.is_unordered(earlier, event.item, memory);
        let is_harmless = self.judge.handovers.is_idle()
            && (memory == Memory::Global || clock.is_in_group(writes[0].max(atomics[0])))
            && !reads.into_iter().chain(writes).any(is_unordered);
        if is_harmless {
            record(clock, atomics, event, memory);
        }
        is_harmless
    }
}
