//! The accesses that are remembered for each piece of memory.
//!
//! Memory is cut into pages, which cost nothing until they are touched. A page is cut into cells
//! as large as the accesses to it allow, and is cut finer when a smaller access comes.

use std::ops::Range;

use crate::clock::Stamp;

const PAGE_SIZE: usize = 4096;
pub const MAX_CELL_SIZE: usize = 16;

/// Two accesses of one kind. If several work-items made such accesses with no order among them,
/// these are by two of those, so any later access can be matched with another work-item's.
pub type Witnesses = [Stamp; 2];

/// A cell's part of each [`Plane`]. That is `None` until its page has had such an access.
pub type WholeCell<'a> = [Option<&'a mut Witnesses>; 3];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Plane {
    Reads,
    Writes,
    Atomics,
}

#[derive(Default)]
pub struct Shadow(Vec<Page>);

struct Page {
    cell_bits: u32,
    /// Each is empty until it has something to hold.
    planes: [Box<[Witnesses]>; 3],
}

pub struct Cell<'a> {
    page: &'a mut Page,
    number: usize,
}

impl Shadow {
    /// A cell that starts at `offset` and ends at or before `end`.
    #[inline]
    pub fn cell(&mut self, offset: usize, end: usize) -> Cell<'_> {
        if offset / PAGE_SIZE >= self.0.len() {
            self.grow(offset / PAGE_SIZE + 1);
        }
        let page = &mut self.0[offset / PAGE_SIZE];
        let fitting_bits = (offset | end).trailing_zeros();
        if fitting_bits < page.cell_bits {
            page.refine(fitting_bits);
        }
        let number = (offset % PAGE_SIZE) >> page.cell_bits;
        Cell { page, number }
    }

    /// The cell that is just these bytes.
    #[inline(always)]
    pub fn whole_cell(&mut self, offset: usize, size: usize) -> Option<WholeCell<'_>> {
        let page = self.0.get_mut(offset / PAGE_SIZE)?;
        if size != 1 << page.cell_bits || offset & (size - 1) != 0 {
            return None;
        }
        let number = (offset % PAGE_SIZE) >> page.cell_bits;
        let [reads, writes, atomics] = &mut page.planes;
        Some([
            reads.get_mut(number),
            writes.get_mut(number),
            atomics.get_mut(number),
        ])
    }

    /// The parts of `bytes` that have had such an access, in order, each with one.
    pub fn used(
        &self,
        plane: Plane,
        bytes: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, Stamp)> {
        let Range { start, end } = bytes;
        let pages = self
            .0
            .iter()
            .enumerate()
            .take(end.div_ceil(PAGE_SIZE))
            .skip(start / PAGE_SIZE);
        pages.flat_map(move |(number, page)| {
            let (first, bits) = (number * PAGE_SIZE, page.cell_bits);
            let cells = page.planes[plane as usize]
                .iter()
                .enumerate()
                .skip(start.saturating_sub(first) >> bits);
            let cells =
                cells.map(move |(cell, seen)| (first + (cell << bits), seen[0].max(seen[1])));
            let used = cells
                .take_while(move |&(at, _)| at < end)
                .filter(|&(_, stamp)| stamp != 0);
            used.map(move |(at, stamp)| (at.max(start)..end.min(at + (1 << bits)), stamp))
        })
    }

    #[cold]
    fn grow(&mut self, pages: usize) {
        self.0.resize_with(pages, || Page {
            cell_bits: MAX_CELL_SIZE.ilog2(),
            planes: Default::default(),
        });
    }
}

impl Page {
    #[cold]
    fn refine(&mut self, cell_bits: u32) {
        let pieces = 1 << (self.cell_bits - cell_bits);
        for plane in &mut self.planes {
            let split = |&cell| std::iter::repeat_n(cell, pieces);
            *plane = plane.iter().flat_map(split).collect();
        }
        self.cell_bits = cell_bits;
    }

    #[cold]
    fn allocate(&mut self, plane: Plane) {
        self.planes[plane as usize] = vec![[0; 2]; PAGE_SIZE >> self.cell_bits].into();
    }
}

impl Cell<'_> {
    pub fn size(&self) -> usize {
        1 << self.page.cell_bits
    }

    #[inline]
    pub fn get(&self, plane: Plane) -> Witnesses {
        let plane = &self.page.planes[plane as usize];
        plane.get(self.number).copied().unwrap_or_default()
    }

    #[inline]
    pub fn get_mut(&mut self, plane: Plane) -> &mut Witnesses {
        if self.page.planes[plane as usize].is_empty() {
            self.page.allocate(plane);
        }
        &mut self.page.planes[plane as usize][self.number]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finer_access_keeps_what_the_coarse_cell_knew() {
        let mut shadow = Shadow::default();
        *shadow.cell(8192, 8200).get_mut(Plane::Writes) = [7, 9];
        let seen = [8192, 8199, 8200].map(|at| shadow.cell(at, at + 1).get(Plane::Writes));
        assert_eq!(seen, [[7, 9], [7, 9], [0, 0]]);
        assert_eq!(shadow.cell(0, 64).size(), MAX_CELL_SIZE);
    }
}
