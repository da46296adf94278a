//! Who made an access and when, in one word, and whether that is ordered with the present.
//!
//! Time goes in *phases*: a new one starts with each group and after each barrier. Two accesses
//! are ordered if one work-item made both, or a barrier of their group or sub-group fenced them apart.

use kiln_abi::check::{Memory, Plan};

const SITE_BITS: u32 = Plan::MAX_SITES.ilog2();

const LOCAL_FENCE: usize = 1;
const GLOBAL_FENCE: usize = 2;

/// From the highest bits down: a phase, a work-item of the group, and a site. Zero is no access.
pub type Stamp = u64;

pub struct Clock {
    phase_shift: u32,
    item_mask: Stamp,
    /// The first stamps of this phase, of this group, and after the last fence of each memory.
    phase_start: Stamp,
    group_start: Stamp,
    local_fence: Stamp,
    global_fence: Stamp,
    /// Empty until the first barrier of a sub-group.
    members: Vec<Member>,
    group: u64,
    /// Groups with their first phases. One that is left out starts a phase after the one before.
    starts: Vec<(u64, u64)>,
}

/// A work-item, as its sub-group's barriers have left it.
#[derive(Clone, Copy, Default)]
struct Member {
    is_waiting: bool,
    sub_group: usize,
    local_fence: Stamp,
    global_fence: Stamp,
}

impl Clock {
    pub fn new(group_size: usize) -> Clock {
        let item_bits = group_size.next_power_of_two().ilog2();
        Clock {
            phase_shift: SITE_BITS + item_bits,
            item_mask: ((1 << item_bits) - 1) << SITE_BITS,
            phase_start: 0,
            group_start: 0,
            local_fence: 0,
            global_fence: 0,
            members: Vec::new(),
            group: 0,
            starts: Vec::new(),
        }
    }

    /// Groups are numbered from zero, in the order in which they run.
    pub fn start_group(&mut self, group: u64) {
        let had_barriers = self.phase_start != self.group_start;
        self.pass_barrier(LOCAL_FENCE | GLOBAL_FENCE);
        (self.group, self.group_start) = (group, self.phase_start);
        if had_barriers || group == 0 {
            self.starts.push((group, self.phase()));
        }
    }

    pub fn pass_barrier(&mut self, flags: usize) {
        self.phase_start = self.phase_start.wrapping_add(1 << self.phase_shift);
        if flags & LOCAL_FENCE != 0 {
            self.local_fence = self.phase_start;
        }
        if flags & GLOBAL_FENCE != 0 {
            self.global_fence = self.phase_start;
        }
    }

    pub fn join_sub_group(&mut self, item: usize) {
        let most = self.item_of(self.item_mask) + 1;
        self.members.resize(most, Member::default());
        self.members[item].is_waiting = true;
    }

    /// All work-items of a sub-group join its barrier before any leaves. The first to do so ends
    /// the phase.
    pub fn leave_sub_group(&mut self, item: usize, size: usize, flags: usize) {
        if !self.members[item].is_waiting {
            return;
        }
        self.pass_barrier(0);
        let members = self.members.iter_mut().skip(item / size * size).take(size);
        for member in members.filter(|member| member.is_waiting) {
            (member.is_waiting, member.sub_group) = (false, item / size);
            if flags & LOCAL_FENCE != 0 {
                member.local_fence = self.phase_start;
            }
            if flags & GLOBAL_FENCE != 0 {
                member.global_fence = self.phase_start;
            }
        }
    }

    /// Whether both work-items have passed a barrier of their sub-group since `earlier`.
    fn is_fenced_in_sub_group(&self, earlier: Stamp, item: usize, memory: Memory) -> bool {
        let both = (self.members.get(item)).zip(self.members.get(self.item_of(earlier)));
        let fence = |member: &Member| match memory {
            Memory::Global => member.global_fence,
            _ => member.local_fence,
        };
        both.is_some_and(|(ours, theirs)| {
            ours.sub_group == theirs.sub_group && earlier < fence(ours).min(fence(theirs))
        })
    }

    pub fn group(&self) -> u64 {
        self.group
    }

    pub fn phase(&self) -> u64 {
        self.phase_of(self.phase_start)
    }

    pub fn stamp(&self, item: usize, site: usize) -> Stamp {
        self.phase_start | (item as u64) << SITE_BITS | site as u64
    }

    pub fn phase_of(&self, stamp: Stamp) -> u64 {
        stamp >> self.phase_shift
    }

    pub fn item_of(&self, stamp: Stamp) -> usize {
        ((stamp & self.item_mask) >> SITE_BITS) as usize
    }

    pub fn is_by(&self, stamp: Stamp, item: usize) -> bool {
        stamp & self.item_mask == (item as u64) << SITE_BITS
    }

    pub fn site_of(stamp: Stamp) -> usize {
        stamp as usize % Plan::MAX_SITES
    }

    pub fn group_of(&self, stamp: Stamp) -> u64 {
        let phase = self.phase_of(stamp);
        let next = self.starts.partition_point(|start| start.1 <= phase);
        let (group, first_phase) = self.starts[next.saturating_sub(1)];
        let last = self.starts.get(next).map_or(self.group, |next| next.0 - 1);
        last.min(group + phase.saturating_sub(first_phase))
    }

    pub fn is_in_group(&self, stamp: Stamp) -> bool {
        stamp >= self.group_start
    }

    /// Whether nothing orders `earlier` before what `item` does now.
    #[inline]
    pub fn is_unordered(&self, earlier: Stamp, item: usize, memory: Memory) -> bool {
        if !self.is_in_group(earlier) {
            return memory == Memory::Global && earlier != 0;
        }
        !self.is_fenced(earlier, memory)
            && !self.is_by(earlier, item)
            && !self.is_fenced_in_sub_group(earlier, item, memory)
    }

    /// Whether a barrier has ordered `earlier`, which is of this group, before all that is to come.
    pub fn is_fenced(&self, earlier: Stamp, memory: Memory) -> bool {
        match memory {
            Memory::Global => earlier < self.global_fence,
            _ => earlier < self.local_fence,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_tells_its_group_however_many_barriers_each_had() {
        let (mut clock, mut stamps) = (Clock::new(48), Vec::new());
        for (group, barriers) in (0..).zip([0, 0, 3, 0, 1, 1, 0, 0, 2]) {
            clock.start_group(group);
            stamps.push((group, clock.stamp(47, 5)));
            for _ in 0..barriers {
                clock.pass_barrier(LOCAL_FENCE);
                stamps.push((group, clock.stamp(47, 5)));
            }
        }
        for (group, stamp) in stamps {
            let parts = (clock.item_of(stamp), Clock::site_of(stamp));
            assert_eq!((clock.group_of(stamp), parts), (group, (47, 5)));
        }
    }
}
