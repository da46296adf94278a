//! The checker's state during one launch, and the rules by which it finds faults.

mod copies;
mod images;
mod shortcuts;
mod surroundings;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::clock::{Clock, Stamp};
use crate::describe::{Describer, Detail, Example};
use crate::handover::Handovers;
use crate::objects::{Objects, Pointer};
use crate::shadow::{Cell, MAX_CELL_SIZE, Plane, Witnesses};
use crate::{FaultKind, Faults, Locate, Range, board::Board};
use kiln_abi::check::{AccessKind, Memory, Plan};
pub(crate) use shortcuts::OwnWrites;
use shortcuts::SettledReads;
pub use surroundings::Surroundings;

/// A work-item with so many accesses refused in a row may be searching memory without end.
const MAX_REFUSALS: u64 = 1 << 16;

pub struct Launch {
    pub(crate) objects: Objects,
    pub(crate) judge: Judge,
    pub(crate) settled: SettledReads,
    pub(crate) own: OwnWrites,
    pub(crate) board: Board,
    copies: copies::Copies,
    range: Range,
    /// The work-item that was last refused, with its phase, and how often.
    refusals: (Stamp, u64),
}

/// One access, as it is made.
#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub site: usize,
    pub item: usize,
    pub pointer: Pointer,
}

/// A write over another work-item's, which is a race unless it changes nothing.
pub(crate) struct Overwrite {
    pub address: usize,
    pub size: usize,
    pub before: [u8; MAX_CELL_SIZE],
    event: Event,
    earlier: Stamp,
}

pub(crate) struct Judge {
    plan: Arc<Plan>,
    pub clock: Clock,
    pub handovers: Handovers,
    overwrites: Vec<Overwrite>,
    /// For each site, kind and object: the first fault, and how many there were.
    found: BTreeMap<(usize, FaultKind, usize), (Example, u64)>,
}

impl Launch {
    pub fn new(plan: Arc<Plan>, surroundings: &Surroundings, range: Range) -> Launch {
        let group_size = range.local_size.iter().product::<u64>() as usize;
        surroundings.ticket.start();
        let objects = Objects::new(&plan, &surroundings.arguments, &surroundings.views);
        Launch {
            board: Board::new(&plan, &objects.extents, group_size),
            objects,
            judge: Judge {
                plan,
                clock: Clock::new(group_size),
                handovers: Handovers::default(),
                overwrites: Vec::new(),
                found: BTreeMap::new(),
            },
            settled: SettledReads::new(),
            own: OwnWrites::default(),
            copies: Default::default(),
            range,
            refusals: (0, 0),
        }
    }

    pub fn finish(mut self, surroundings: &Surroundings, locate: &Locate) -> Faults {
        self.judge_surroundings(surroundings, locate);
        let describer = Describer {
            plan: &self.judge.plan,
            clock: &self.judge.clock,
            extents: &self.objects.extents,
            range: &self.range,
            locate: &**locate,
        };
        let mut found: Vec<_> = self.judge.found.values().collect();
        found.sort_by_key(|(example, _)| example.stamp);
        let faults = found.into_iter();
        let faults = faults.map(|(example, count)| describer.fault(example, *count));
        faults.collect()
    }

    pub(crate) fn range(&self) -> Range {
        self.range
    }

    pub(crate) fn start_group(&mut self, group: u64) {
        self.judge.clock.start_group(group);
        self.settled.start_phase();
        self.judge.handovers.start_group();
    }

    /// Takes note of an access that the code did not make. Tells whether the work-item should end.
    pub(crate) fn refuse(&mut self, event: Event) -> bool {
        let Pointer { object, offset } = event.pointer;
        let end = offset.checked_add(self.judge.plan.sites[event.site].size);
        let kind = match end.is_some_and(|end| end <= self.objects.extents[object].size) {
            true => FaultKind::Misaligned,
            false => FaultKind::OutOfBounds,
        };
        self.judge.report(kind, event, 0);
        let turn = self.judge.clock.stamp(event.item, 0);
        let (last_turn, count) = self.refusals;
        self.refusals = (turn, if turn == last_turn { count + 1 } else { 1 });
        self.refusals.1 >= MAX_REFUSALS
    }

    /// Judges an access that is inside its object, and is about to be made at `address`.
    pub(crate) fn watch(&mut self, event: Event, address: usize) {
        self.watch_as(event, address, None);
    }

    /// With a kind and a size that are `given` in place of the site's.
    #[inline(never)]
    fn watch_as(&mut self, event: Event, address: usize, given: Option<(AccessKind, usize)>) {
        let extent = self.objects.extents[event.pointer.object];
        if extent.memory == Memory::Private {
            return;
        }
        let (judge, shadow) = (&mut self.judge, &mut self.objects.shadows[extent.shadow]);
        let site = &judge.plan.sites[event.site];
        let (access, parts) =
            given.map_or((site.access, site.parts.len()), |(access, _)| (access, 1));
        if matches!(
            access,
            AccessKind::Peek | AccessKind::Atomic | AccessKind::AtomicWrite
        ) {
            judge.handovers.atomic(&judge.clock, event.item, address);
        }
        let mut visit = Visit {
            event,
            access,
            memory: extent.memory,
            rival: None,
            any_written: false,
            all_written: true,
        };
        let start = extent.start + event.pointer.offset;
        for part in 0..parts {
            let mut part = given.map_or_else(
                || judge.plan.sites[event.site].parts[part].clone(),
                |(_, size)| 0..size,
            );
            while !part.is_empty() {
                let mut cell = shadow.cell(start + part.start, start + part.end);
                judge.visit(&mut visit, &mut cell, address + part.start);
                part.start += cell.size();
            }
        }
        if let Some(earlier) = visit.rival {
            judge.overwrites.clear();
            judge.report(FaultKind::Race, event, earlier);
        } else if visit.reads_uninitialised() {
            judge.report(FaultKind::Uninitialised, event, 0);
        }
    }

    /// What the write that was last watched is about to cover.
    pub(crate) fn overwrites(&mut self) -> &mut Vec<Overwrite> {
        &mut self.judge.overwrites
    }

    pub(crate) fn report_overwrite(&mut self, changed: Overwrite) {
        (self.judge).report(FaultKind::Race, changed.event, changed.earlier);
    }

    /// Where the marks of an object are, if it lies at `start`.
    pub(crate) fn marks(&self, object: usize, start: usize) -> usize {
        let extent = &self.objects.extents[object];
        match self.judge.plan.objects[object].has_marks {
            true => start + extent.size + 1,
            false => extent.marks,
        }
    }

    /// `event` has the mark in place of an object.
    pub(crate) fn report_unset(&mut self, mut event: Event) {
        let plan = Arc::clone(&self.judge.plan);
        let source = plan
            .objects
            .get(event.pointer.object)
            .filter(|_| event.pointer.object < u8::MAX.into());
        if source.is_none() {
            event.pointer.object = Plan::NOWHERE;
        }
        self.judge.report_with(FaultKind::Uninitialised, event, || {
            let action = match plan.sites[event.site].access {
                AccessKind::Branch => "branches on",
                AccessKind::Address => "makes an address from",
                _ => "puts out",
            };
            let origin = source.map(|source| format!(", from `{}`", source.name));
            Detail::Action(format!(
                "{action} a value that was never set{}",
                origin.unwrap_or_default()
            ))
        });
    }

    pub(crate) fn report_subscript(&mut self, event: Event, index: i64) {
        let length = self.judge.plan.sites[event.site].size;
        let action = || {
            Detail::Action(format!(
                "uses index {index} of a row or member whose length is {length}"
            ))
        };
        self.judge
            .report_with(FaultKind::OutOfBounds, event, action);
    }

    pub(crate) fn fence(&mut self, item: usize) {
        self.judge.handovers.fence(item);
    }

    /// All work-items that reach a barrier arrive before any departs. The first to do so ends
    /// the phase.
    pub(crate) fn depart(&mut self, site: usize, flags: usize) {
        if let Some((absent, arrived)) = self.board.call_roll() {
            let event = Event {
                site,
                item: absent,
                pointer: Pointer {
                    object: Plan::NOWHERE,
                    offset: arrived,
                },
            };
            self.judge.report(FaultKind::DivergentBarrier, event, 0);
        }
        self.judge.clock.pass_barrier(flags);
        self.settled.start_phase();
    }
}

/// Tells whether the witnesses are now two work-items.
#[inline(always)]
pub(crate) fn record(
    clock: &Clock,
    witnesses: &mut Witnesses,
    event: Event,
    memory: Memory,
) -> bool {
    let keep_first = clock.is_unordered(witnesses[0], event.item, memory);
    witnesses[usize::from(keep_first)] = clock.stamp(event.item, event.site);
    keep_first
}

/// What one access has met in its cells.
struct Visit {
    event: Event,
    access: AccessKind,
    memory: Memory,
    rival: Option<Stamp>,
    any_written: bool,
    all_written: bool,
}

impl Visit {
    fn reads_uninitialised(&self) -> bool {
        self.memory == Memory::Local
            && match self.access {
                AccessKind::Read | AccessKind::Peek | AccessKind::Atomic => !self.all_written,
                AccessKind::Copy => !self.any_written,
                _ => false,
            }
    }
}

impl Judge {
    #[inline]
    fn visit(&mut self, visit: &mut Visit, cell: &mut Cell, address: usize) {
        let (writes, atomics) = (cell.get(Plane::Writes), cell.get(Plane::Atomics));
        // A group's first access of a kind to local memory goes in the first place.
        let is_written = self.clock.is_in_group(writes[0].max(atomics[0]));
        visit.any_written |= is_written;
        visit.all_written &= is_written;
        let (plane, rival) = match visit.access {
            AccessKind::Peek => (Plane::Reads, self.unseen_write(visit, writes)),
            AccessKind::Write => (Plane::Writes, self.rival_of_write(visit, cell, address)),
            AccessKind::Atomic | AccessKind::AtomicWrite => {
                let reads = cell.get(Plane::Reads).map(|read| self.unless_peek(read));
                let rival = self.rival(visit, writes);
                (Plane::Atomics, rival.or_else(|| self.rival(visit, reads)))
            }
            _ => {
                let rival = self.unseen_write(visit, writes);
                (Plane::Reads, rival.or_else(|| self.rival(visit, atomics)))
            }
        };
        visit.rival = visit.rival.or(rival);
        record(&self.clock, cell.get_mut(plane), visit.event, visit.memory);
    }

    #[inline]
    fn is_rival(&self, visit: &Visit, earlier: Stamp) -> bool {
        let item = visit.event.item;
        self.clock.is_unordered(earlier, item, visit.memory)
            && !self.handovers.orders(&self.clock, earlier, item)
    }

    #[inline]
    fn rival(&self, visit: &Visit, witnesses: Witnesses) -> Option<Stamp> {
        let mut witnesses = witnesses.into_iter();
        witnesses.find(|&earlier| self.is_rival(visit, earlier))
    }

    /// A write that a read races with. If the reader is sure to see the last write, any other
    /// was of the same value, or has been reported.
    #[inline]
    fn unseen_write(&self, visit: &Visit, writes: Witnesses) -> Option<Stamp> {
        let last = writes[0].max(writes[1]);
        self.is_rival(visit, last).then_some(last)
    }

    fn rival_of_write(&mut self, visit: &Visit, cell: &Cell, address: usize) -> Option<Stamp> {
        let atomic = self.rival(visit, cell.get(Plane::Atomics));
        let Some(earlier) = self.rival(visit, cell.get(Plane::Writes)) else {
            return atomic.or_else(|| self.rival(visit, cell.get(Plane::Reads)));
        };
        self.overwrites.push(Overwrite {
            address,
            size: cell.size(),
            before: [0; MAX_CELL_SIZE],
            event: visit.event,
            earlier,
        });
        atomic
    }

    fn unless_peek(&self, read: Stamp) -> Stamp {
        match self.plan.sites[Clock::site_of(read)].access {
            AccessKind::Peek => 0,
            _ => read,
        }
    }

    #[cold]
    fn report(&mut self, kind: FaultKind, event: Event, earlier: Stamp) {
        self.report_with(kind, event, || Detail::Rival(earlier));
    }

    #[cold]
    fn report_with(&mut self, kind: FaultKind, event: Event, detail: impl FnOnce() -> Detail) {
        self.add(
            kind,
            self.clock.stamp(event.item, event.site),
            event.pointer,
            detail,
        );
    }

    fn add(
        &mut self,
        kind: FaultKind,
        stamp: Stamp,
        pointer: Pointer,
        detail: impl FnOnce() -> Detail,
    ) {
        let first = || {
            (
                Example {
                    kind,
                    stamp,
                    pointer,
                    detail: detail(),
                },
                0,
            )
        };
        let key = (Clock::site_of(stamp), kind, pointer.object);
        self.found.entry(key).or_insert_with(first).1 += 1;
    }
}
