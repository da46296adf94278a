//! Code for a device that is right for some launches only, and how those launches change for it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::host::LaunchFacts;

/// How many work-items one thread runs, along x and y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Coarsening {
    /// Of each of its work-groups.
    pub items: [u32; 2],
    pub groups: [u32; 2],
}

impl Coarsening {
    pub const NONE: Coarsening = Coarsening {
        items: [1, 1],
        groups: [1, 1],
    };

    /// The most work-items in all.
    pub const MOST: u32 = 64;

    pub fn factors(self) -> [u32; 4] {
        [self.items[0], self.items[1], self.groups[0], self.groups[1]]
    }

    pub fn count(self) -> u32 {
        self.factors().into_iter().product()
    }

    /// The threads that run a work-group of this size.
    pub fn threads(self, [x, y, z]: [u32; 3]) -> Option<[u32; 3]> {
        let [across, down] = self.items;
        let divides = x > 0 && x.is_multiple_of(across) && y.is_multiple_of(down);
        divides.then(|| [x / across, y / down, z])
    }
}

/// What decides which variants suit a device.
#[derive(Clone, Copy)]
pub struct DeviceTraits {
    pub processors: usize,
    /// The most that one group may have.
    pub group_threads: usize,
    /// Its own compiler acts on fast math, and might do so differently in each variant.
    pub takes_fast_math: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    /// The local size is the one that the kernel sees.
    pub facts: LaunchFacts,
    pub coarsening: Coarsening,
    /// Loads go through tiles in local memory.
    pub stages: bool,
    /// The kernel cannot observe its groups, so a launch gets that local size whatever it asks for.
    pub regroups: bool,
    /// The most rounds of an inner loop that become one. With 1, loops are as in the plain code.
    pub unrolling: u32,
}

impl Variant {
    /// Beyond this, unrolling pays only if a thread may have all the registers that it can use.
    pub const LIGHT_UNROLLING: u32 = 8;

    /// The global and the local size of the threads that run so many work-items, unless some thread
    /// would get too few.
    pub fn threads(&self, mut global: [usize; 3]) -> Option<([usize; 3], [usize; 3])> {
        let Coarsening { items, groups } = self.coarsening;
        let local = self
            .coarsening
            .threads(self.facts.local_size)?
            .map(|side| side as usize);
        for (d, side) in global.iter_mut().enumerate() {
            let factor = if d < 2 { items[d] * groups[d] } else { 1 } as usize;
            side.is_multiple_of(factor * local[d]).then_some(())?;
            *side /= factor;
        }
        Some((global, local))
    }
}

/// As in "the variant with …".
impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Coarsening { items, groups } = self.coarsening;
        let [x, y, _] = self.facts.local_size;
        if self.unrolling > 1 {
            write!(f, "loops unrolled up to {} times and ", self.unrolling)?;
        }
        if self.stages {
            f.write_str("tiles in local memory and ")?;
        }
        match self.coarsening {
            Coarsening::NONE if self.regroups => return write!(f, "groups of {x} by {y}"),
            Coarsening::NONE => return f.write_str("the facts of the launch"),
            _ => write!(f, "{} by {} work-items", items[0], items[1])?,
        }
        if groups != [1, 1] {
            write!(f, " of {} by {} groups", groups[0], groups[1])?;
        }
        f.write_str(" in each thread")
    }
}
