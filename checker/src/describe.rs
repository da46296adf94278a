//! Puts a fault into the terms of the source: work-items, names, indices and lines.

use crate::clock::{Clock, Stamp};
use crate::fault::counted;
use crate::objects::{Extent, Pointer};
use crate::{Fault, FaultKind, SourceLine};
use kiln_abi::check::{AccessKind, Memory, Plan, Site, TexelAccess};
use kiln_abi::host::ImageDescriptor;
use kiln_abi::image::Format;

/// An address below this is taken for an offset from null.
const NULL_PAGE: usize = 1 << 16;

/// The work-items of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub dimensions: usize,
    pub groups: [u64; 3],
    pub local_size: [u64; 3],
    pub offset: [u64; 3],
}

fn position(number: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    let row = number / width;
    [number % width, row % height, row / height]
}

impl Range {
    pub(crate) fn group_id(&self, number: u64) -> [u64; 3] {
        position(number, self.groups)
    }

    fn global_id(&self, group: u64, item: usize) -> Vec<u64> {
        let (group, item) = (self.group_id(group), position(item as u64, self.local_size));
        let id = |d: usize| self.offset[d] + group[d] * self.local_size[d] + item[d];
        (0..self.dimensions).map(id).collect()
    }
}

pub(crate) struct Example {
    pub kind: FaultKind,
    pub stamp: Stamp,
    /// For a barrier, the offset is the number of work-items that reached it.
    pub pointer: Pointer,
    pub detail: Detail,
}

pub(crate) enum Detail {
    /// The other access of a race, or zero.
    Rival(Stamp),
    /// What is wrong with the access.
    Reason(String),
    /// All that the work-item does. The pointer names only an object.
    Action(String),
}

pub(crate) struct Describer<'a> {
    pub plan: &'a Plan,
    pub clock: &'a Clock,
    pub extents: &'a [Extent],
    pub range: &'a Range,
    pub locate: &'a dyn Fn(u32) -> SourceLine,
}

/// An access, counted in elements.
struct Indices {
    first: i64,
    last: i64,
    length: u64,
}

fn texel_at(format: Format, image: ImageDescriptor, offset: u64) -> String {
    let slice = if image.size[2] > 1 {
        image.slice_pitch
    } else {
        u64::MAX
    };
    let row = if image.size[1] > 1 {
        image.row_pitch
    } else {
        u64::MAX
    };
    let (x, y) = (
        offset % slice % row / format.texel_bytes() as u64,
        offset % slice / row,
    );
    match image.size[2] {
        1 => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {})", offset / slice),
    }
}

impl Describer<'_> {
    pub fn fault(&self, example: &Example, count: u64) -> Fault {
        let site = self.site(example.stamp);
        let line = (self.locate)(site.position);
        let indices = self.indices(site, example.pointer);
        let indices = indices.filter(|_| !matches!(example.detail, Detail::Action(_)));
        let object = &self.plan.objects[example.pointer.object];
        Fault {
            kind: example.kind,
            kernel: self.plan.kernel.clone(),
            file: line.file,
            line: line.number,
            source: line.text,
            count,
            work_item: self.global_id(example.stamp),
            object: (example.pointer.object >= Plan::FIRST_ARGUMENT).then(|| object.name.clone()),
            index: indices.as_ref().map(|indices| indices.first),
            length: indices.as_ref().map(|indices| indices.length),
            message: self.message(example, indices.as_ref()),
        }
    }

    fn site(&self, stamp: Stamp) -> &Site {
        &self.plan.sites[Clock::site_of(stamp)]
    }

    fn global_id(&self, stamp: Stamp) -> Vec<u64> {
        (self.range).global_id(self.clock.group_of(stamp), self.clock.item_of(stamp))
    }

    /// Such as `work-item (3, 4) reads`.
    fn action(&self, stamp: Stamp) -> String {
        let verb = match self.site(stamp).access {
            AccessKind::Write | AccessKind::Texel(TexelAccess { writes: true, .. }) => "writes",
            AccessKind::Atomic | AccessKind::AtomicWrite => "atomically updates",
            AccessKind::Barrier => "does not reach",
            _ => "reads",
        };
        self.by_item(stamp, verb)
    }

    fn by_item(&self, stamp: Stamp, verb: &str) -> String {
        let id: Vec<_> = self.global_id(stamp).iter().map(u64::to_string).collect();
        match &id[..] {
            [only] => format!("work-item {only} {verb}"),
            _ => format!("work-item ({}) {verb}", id.join(", ")),
        }
    }

    fn indices(&self, site: &Site, Pointer { object, offset }: Pointer) -> Option<Indices> {
        if object < Plan::FIRST_ARGUMENT {
            return None;
        }
        let texel = self.extents[object]
            .image
            .map(|(format, _)| format.texel_bytes());
        let element = texel.or(self.plan.objects[object].element);
        let element = element.unwrap_or(site.align).max(1) as i64;
        let last_byte = offset.wrapping_add(site.size.saturating_sub(1));
        Some(Indices {
            first: (offset as i64).div_euclid(element),
            last: (last_byte as i64).div_euclid(element),
            length: self.extents[object].size as u64 / element as u64,
        })
    }

    fn message(&self, example: &Example, indices: Option<&Indices>) -> String {
        if let Detail::Action(action) = &example.detail {
            return self.by_item(example.stamp, action);
        }
        let (action, Pointer { object, offset }) = (self.action(example.stamp), example.pointer);
        let Some(&Indices {
            first,
            last,
            length,
        }) = indices
        else {
            return self.without_object(example.kind, &action, offset);
        };
        let name = &self.plan.objects[object].name;
        let place = match self.extents[object].image {
            Some((format, image)) => {
                format!("`{name}` at {}", texel_at(format, image, offset as u64))
            }
            None if first == last => format!("`{name}` at index {first}"),
            None => format!("`{name}` at indices {first} to {last}"),
        };
        let access = format!("{action} {place}");
        let of_all = self.extents[object]
            .image
            .map_or(format!(" of {length}"), |_| String::new());
        match example.kind {
            _ if let Detail::Reason(reason) = &example.detail => {
                format!("{access}{of_all}, {reason}")
            }
            FaultKind::Race if let Detail::Rival(earlier) = example.detail => {
                format!("{access}{of_all}, {}", self.rival(example, earlier))
            }
            FaultKind::OutOfBounds if self.extents[object].size == 0 => {
                format!("{access}, but `{name}` is null, with length 0")
            }
            FaultKind::OutOfBounds => format!("{access}, but its length is {length}"),
            FaultKind::Misaligned => format!(
                "{access} of {length}, but byte {offset} is not a multiple of {}",
                self.site(example.stamp).align
            ),
            _ => format!("{access} of {length}, which its group has not written"),
        }
    }

    fn without_object(&self, kind: FaultKind, action: &str, offset: usize) -> String {
        match kind {
            FaultKind::DivergentBarrier => format!(
                "{action} this barrier with the rest: it is reached by {offset} of the group's {}",
                counted(self.range.local_size.iter().product(), "work-item")
            ),
            _ if offset < NULL_PAGE => format!("{action} through a null or unset pointer"),
            _ => format!("{action} through a pointer that is in no buffer or variable"),
        }
    }

    fn rival(&self, &Example { stamp, pointer, .. }: &Example, earlier: Stamp) -> String {
        let (clock, line) = (self.clock, (self.locate)(self.site(earlier).position));
        let reason = if clock.group_of(earlier) != clock.group_of(stamp) {
            "from another group"
        } else if clock.phase_of(earlier) == clock.phase_of(stamp) {
            "with no barrier between"
        } else if self.extents[pointer.object].memory == Memory::Local {
            "with no barrier between that has CLK_LOCAL_MEM_FENCE"
        } else {
            "with no barrier between that has CLK_GLOBAL_MEM_FENCE"
        };
        let action = self.action(earlier);
        format!("and {action} it at {}:{}, {reason}", line.file, line.number)
    }
}
