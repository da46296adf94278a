//! Asynchronous copies, which all work-items of a group must make alike, and wait for.

use kiln_abi::check::Plan;

use super::{Detail, Event, Launch};
use crate::FaultKind;
use crate::objects::Pointer;

/// Those of the group that is running.
#[derive(Default)]
pub struct Copies {
    /// The site and the arguments of each, as the first work-item to come has made it.
    made: Vec<(usize, [usize; 4])>,
    /// For each work-item, how many it has made, and the site of one that it has not waited for.
    items: Vec<(usize, Option<usize>)>,
    /// The phase and the site of the last wait, and the events that its first work-item named.
    wait: ((u64, usize), [usize; 2]),
}

impl Launch {
    pub(crate) fn start_copy(&mut self, site: usize, item: usize, arguments: [usize; 4]) {
        let Copies { made, items, .. } = &mut self.copies;
        items.resize(
            self.range.local_size.iter().product::<u64>() as usize,
            (0, None),
        );
        let count = items[item].0;
        items[item] = (count + 1, Some(site));
        match made.get(count) {
            None => made.push((site, arguments)),
            Some(&first) if first == (site, arguments) => {}
            Some(_) => self.report_copy(
                site,
                item,
                "makes another copy here than the rest of its group",
            ),
        }
    }

    pub(crate) fn await_copies(&mut self, site: usize, item: usize, events: [usize; 2]) {
        let Copies { made, items, wait } = &mut self.copies;
        if let Some((_, pending)) = items.get_mut(item) {
            *pending = None;
        }
        // A wait is a barrier, so those of one phase belong together.
        let phase = self.judge.clock.phase();
        if wait.0 != (phase, site) {
            *wait = ((phase, site), events);
        }
        if made.is_empty() && events[0] != 0 {
            self.report_copy(site, item, "waits for an event that is of no copy");
        } else if wait.1 != events {
            self.report_copy(
                site,
                item,
                "waits for other events than the rest of its group",
            );
        }
    }

    pub(crate) fn end_group(&mut self) {
        let Copies { made, items, .. } = std::mem::take(&mut self.copies);
        let mut items = items.into_iter().enumerate();
        if let Some((item, (count, _))) = items.clone().find(|(_, (count, _))| *count < made.len())
        {
            self.report_copy(
                made[count].0,
                item,
                "does not make this copy with the rest of its group",
            );
        }
        if let Some((item, site)) = items.find_map(|(item, (_, pending))| Some((item, pending?))) {
            self.report_copy(site, item, "ends without `wait_group_events` for this copy");
        }
    }

    fn report_copy(&mut self, site: usize, item: usize, action: &str) {
        let pointer = Pointer {
            object: Plan::NOWHERE,
            offset: 0,
        };
        self.judge.report_with(
            FaultKind::AsyncCopy,
            Event {
                site,
                item,
                pointer,
            },
            || Detail::Action(action.into()),
        );
    }
}
