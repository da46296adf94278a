//! Judges all that a launch has touched against what lies outside it: the flags of its buffers, the
//! host's maps, and launches that nothing orders with it.

use std::ops::Range;
use std::sync::Arc;

use kiln_abi::check::{AccessKind, Plan};

use super::Launch;
use crate::buffers::{Permission, View, buffers, lock};
use crate::clock::Clock;
use crate::fault::Locate;
use crate::objects::Pointer;
use crate::shadow::Plane;
use crate::ticket::{Footprint, Stretch, Ticket};
use crate::{Argument, FaultKind};

/// A launch's arguments, with all that is known of them as it is enqueued.
pub struct Surroundings {
    pub(crate) arguments: Vec<Argument>,
    pub(crate) views: Vec<Option<View>>,
    pub(crate) ticket: Arc<Ticket>,
    rivals: Vec<Arc<Ticket>>,
}

impl Surroundings {
    pub fn of(arguments: Vec<Argument>) -> Surroundings {
        let view = |argument: &Argument| match *argument {
            Argument::Buffer { address, size } => buffers().view(address..address + size),
            _ => None,
        };
        let has_shared = arguments
            .iter()
            .any(|it| matches!(it, Argument::Shared { .. }));
        let (ticket, rivals) = Ticket::take(has_shared);
        Surroundings {
            views: arguments.iter().map(view).collect(),
            arguments,
            ticket,
            rivals,
        }
    }

    pub fn has_unwritten_bytes(&self) -> bool {
        self.views.iter().flatten().any(|view| view.marks() != 0)
    }

    /// Whether code must watch even the reads that no work-item of the launch could race with.
    pub fn has_rivals(&self) -> bool {
        self.ticket.may_have_rivals
    }

    /// Whether code with this plan would miss a read that is forbidden.
    pub fn needs_more_than(&self, plan: &Plan) -> bool {
        let mut arguments = self
            .views
            .iter()
            .zip(&plan.objects[Plan::FIRST_ARGUMENT..])
            .take(plan.arguments);
        arguments.any(|(view, object)| {
            object.has_unwatched_reads && view.as_ref().is_some_and(View::forbids_reads)
        })
    }

    /// The call that enqueued the launch may return.
    pub fn end(&self) {
        self.ticket.end();
    }
}

fn overlap(first: &Range<usize>, second: &Range<usize>) -> Option<usize> {
    Some(first.start.max(second.start)).filter(|&start| start < first.end.min(second.end))
}

impl Launch {
    pub(super) fn judge_surroundings(&mut self, surroundings: &Surroundings, locate: &Locate) {
        let known = surroundings.arguments.iter().zip(&surroundings.views);
        for (object, known) in (Plan::FIRST_ARGUMENT..)
            .zip(known)
            .take(self.judge.plan.arguments)
        {
            let (&Argument::Buffer { address, .. }, Some(view)) = known else {
                continue;
            };
            for usage in [Plane::Reads, Plane::Writes, Plane::Atomics] {
                let may_be_forbidden = match usage {
                    Plane::Reads => view.forbids_reads(),
                    _ => view.permission == Permission::ReadOnly || !view.mapped.is_empty(),
                };
                if !may_be_forbidden && !surroundings.has_rivals() {
                    continue;
                }
                let footprint = Footprint {
                    allocation: view.allocation,
                    usage,
                    stretches: self.stretches(object, address, usage),
                    kernel: self.judge.plan.kernel.clone(),
                    locate: Arc::clone(locate),
                };
                self.judge_permission((object, address), &footprint, view);
                for rival in &surroundings.rivals {
                    lock(&rival.footprints)
                        .iter()
                        .for_each(|theirs| self.judge_race((object, address), &footprint, theirs));
                }
                lock(&surroundings.ticket.footprints)
                    .extend(Some(footprint).filter(|_| surroundings.has_rivals()));
            }
        }
    }

    fn stretches(&self, object: usize, address: usize, usage: Plane) -> Vec<Stretch> {
        let (extent, mut stretches) = (self.objects.extents[object], Vec::<Stretch>::new());
        for (bytes, stamp) in self.objects.shadows[extent.shadow]
            .used(usage, extent.start..extent.start + extent.size)
        {
            let site = &self.judge.plan.sites[Clock::site_of(stamp)];
            let addresses =
                address + (bytes.start - extent.start)..address + (bytes.end - extent.start);
            match stretches.last_mut() {
                // It is as good as atomic.
                _ if site.access == AccessKind::Peek => {}
                Some(last)
                    if (last.addresses.end, last.position) == (addresses.start, site.position) =>
                {
                    last.addresses.end = addresses.end
                }
                _ => stretches.push(Stretch {
                    addresses,
                    position: site.position,
                }),
            }
        }
        stretches
    }

    fn judge_permission(&mut self, argument: (usize, usize), footprint: &Footprint, view: &View) {
        let is_read = footprint.usage == Plane::Reads;
        // Another argument for the same bytes may have other flags.
        let flag = match view.permission {
            _ if self.objects.is_shared(argument.0) => None,
            Permission::ReadOnly if !is_read => Some("CL_MEM_READ_ONLY"),
            Permission::WriteOnly if is_read => Some("CL_MEM_WRITE_ONLY"),
            _ => None,
        };
        for Stretch { addresses, .. } in &footprint.stretches {
            if let Some(flag) = flag {
                self.report_at(
                    FaultKind::Forbidden,
                    argument,
                    (footprint.usage, addresses.start),
                    || format!("but the buffer was made with {flag}"),
                );
            }
            let mut maps = view
                .mapped
                .iter()
                .filter(|(_, may_write)| *may_write || !is_read);
            if let Some(at) = maps.find_map(|(mapped, _)| overlap(mapped, addresses)) {
                self.report_at(
                    FaultKind::Forbidden,
                    argument,
                    (footprint.usage, at),
                    || "but the host has it mapped".into(),
                );
            }
        }
    }

    fn judge_race(&mut self, argument: (usize, usize), ours: &Footprint, theirs: &Footprint) {
        if ours.allocation != theirs.allocation
            || (ours.usage == theirs.usage && ours.usage != Plane::Writes)
        {
            return;
        }
        for Stretch { addresses, .. } in &ours.stretches {
            let next = theirs
                .stretches
                .partition_point(|other| other.addresses.end <= addresses.start);
            if let Some(other) = theirs.stretches.get(next)
                && let Some(at) = overlap(addresses, &other.addresses)
            {
                self.report_at(FaultKind::LaunchRace, argument, (ours.usage, at), || {
                    let (line, kernel) = ((theirs.locate)(other.position), &theirs.kernel);
                    let verb = if theirs.usage == Plane::Reads {
                        "reads"
                    } else {
                        "writes"
                    };
                    format!(
                        "and `{kernel}` {verb} it at {}:{}, in a launch \
                         that no event orders with this one",
                        line.file, line.number
                    )
                });
            }
        }
    }

    /// The fault is that of the access which is remembered at the address `at`.
    fn report_at(
        &mut self,
        kind: FaultKind,
        (object, start): (usize, usize),
        (usage, at): (Plane, usize),
        reason: impl FnOnce() -> String,
    ) {
        let (extent, offset) = (self.objects.extents[object], at - start);
        let byte = extent.start + offset;
        if let Some((_, stamp)) = self.objects.shadows[extent.shadow]
            .used(usage, byte..byte + 1)
            .next()
        {
            self.judge.add(kind, stamp, Pointer { object, offset }, || {
                super::Detail::Reason(reason())
            });
        }
    }
}
