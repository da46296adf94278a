//! Quick ways through the commonest accesses, none of which can be a fault.

use crate::Memory;
use crate::clock::Stamp;
use crate::launch::{Event, Launch, record};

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
        let Some((memory, [reads, writes])) = self.objects.plain_cell(event.pointer, size) else {
            return false;
        };
        let last = writes.map_or(0, |writes| writes[0].max(writes[1]));
        let all_see_it = match last {
            0 => memory == Memory::Global,
            _ => clock.is_in_group(last) && clock.is_fenced(last, memory),
        };
        let is_own = clock.is_in_group(last) && clock.item_of(last) == item;
        let Some(reads) = reads.filter(|_| all_see_it || is_own) else {
            return false;
        };
        if all_see_it && clock.is_unordered(reads[0], item, memory) {
            self.settled.insert(address, size);
        }
        record(clock, reads, event, memory);
        true
    }

    /// Records a plain write of one cell with which all earlier accesses are ordered, and tells
    /// whether this is one.
    #[inline(always)]
    pub(crate) fn try_plain_write(&mut self, event: Event, address: usize, size: usize) -> bool {
        let clock = &self.judge.clock;
        let Some((memory, [reads, Some(writes)])) = self.objects.plain_cell(event.pointer, size)
        else {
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
}
