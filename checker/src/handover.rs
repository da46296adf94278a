//! Order that comes from a fence and an atomic, as in a lock or a "last group sums up".
//!
//! A work-item *releases* what it has done by a fence and then an atomic. Another *acquires* all
//! that has been released by an atomic at an address where some release was made. That is coarser
//! than the truth, so it can excuse a race but never invents one.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::clock::{Clock, Stamp};

#[derive(Default)]
pub struct Handovers {
    /// The work-items of this group that have passed a fence, and those that have acquired.
    fenced: FxHashSet<usize>,
    acquired: FxHashSet<usize>,
    /// The first phase in which any work-item of this group acquired.
    first_acquisition: Option<u64>,
    addresses: FxHashSet<usize>,
    /// The phase of the last release by each work-item, and by anyone in each group.
    item_releases: FxHashMap<(u64, usize), u64>,
    group_releases: FxHashMap<u64, u64>,
}

impl Handovers {
    pub fn start_group(&mut self) {
        self.fenced.clear();
        self.acquired.clear();
        self.first_acquisition = None;
    }

    /// Whether an atomic can neither release nor acquire.
    pub fn is_idle(&self) -> bool {
        self.fenced.is_empty() && self.addresses.is_empty()
    }

    pub fn fence(&mut self, item: usize) {
        self.fenced.insert(item);
    }

    pub fn atomic(&mut self, clock: &Clock, item: usize, address: usize) {
        if self.addresses.contains(&address) {
            self.acquired.insert(item);
            self.first_acquisition.get_or_insert(clock.phase());
        }
        if self.fenced.contains(&item) {
            let (group, phase) = (clock.group(), clock.phase());
            self.addresses.insert(address);
            self.item_releases.insert((group, item), phase);
            self.group_releases.insert(group, phase);
        }
    }

    /// Whether `earlier` has been handed over to `item`. A barrier passes a release or an
    /// acquisition on to the rest of its group.
    pub fn orders(&self, clock: &Clock, earlier: Stamp, item: usize) -> bool {
        let Some(first) = self.first_acquisition else {
            return false;
        };
        let (group, phase) = (clock.group_of(earlier), clock.phase_of(earlier));
        let own_release = self.item_releases.get(&(group, clock.item_of(earlier)));
        (first < clock.phase() || self.acquired.contains(&item))
            && (own_release >= Some(&phase) || self.group_releases.get(&group) > Some(&phase))
    }
}
