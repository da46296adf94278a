//! The shapes of launch that every kernel is tried with.

use std::ops::Range;

use crate::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Sizes that every vector width divides.
    Whole,
    /// Odd sizes, with more work-items than elements.
    Ragged,
    /// A global offset, which leaves the first elements alone.
    Offset,
    /// No local size.
    Free,
}

/// One dimension of a launch over `extent` elements.
#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: usize,
    pub offset: usize,
    pub global: usize,
    pub local: usize,
}

pub struct Grid {
    pub axes: Vec<Axis>,
    pub gives_local_size: bool,
}

impl Shape {
    pub const ALL: [(Self, &str); 4] = [
        (Self::Whole, "whole"),
        (Self::Ragged, "ragged"),
        (Self::Offset, "offset"),
        (Self::Free, "no-local-size"),
    ];

    pub fn line(self) -> Grid {
        self.grid(match self {
            Self::Whole => &[(256, 0, 64)],
            Self::Ragged => &[(101, 0, 21)],
            Self::Offset => &[(173, 13, 48)],
            Self::Free => &[(150, 0, 1)],
        })
    }

    pub fn plane(self) -> Grid {
        self.grid(match self {
            Self::Whole => &[(64, 0, 32), (16, 0, 4)],
            Self::Ragged => &[(37, 0, 19), (11, 0, 3)],
            Self::Offset => &[(45, 5, 16), (13, 3, 2)],
            Self::Free => &[(42, 0, 1), (15, 0, 1)],
        })
    }

    pub fn volume(self) -> Grid {
        self.grid(match self {
            Self::Whole => &[(32, 0, 16), (8, 0, 4), (4, 0, 2)],
            Self::Ragged => &[(23, 0, 13), (5, 0, 3), (7, 0, 2)],
            Self::Offset => &[(29, 3, 16), (6, 2, 2), (5, 1, 1)],
            Self::Free => &[(21, 0, 1), (6, 0, 1), (5, 0, 1)],
        })
    }

    /// For a kernel that requires square groups.
    pub fn tiles(self) -> Grid {
        self.grid(match self {
            Self::Whole => &[(48, 0, 16), (32, 0, 16)],
            Self::Ragged => &[(23, 0, 5), (11, 0, 5)],
            Self::Offset => &[(35, 5, 8), (21, 3, 8)],
            Self::Free => &[(26, 0, 12), (15, 0, 12)],
        })
    }

    /// For a kernel that requires whole groups whose size is a power of two.
    pub fn blocks(self) -> Grid {
        self.grid(match self {
            Self::Whole => &[(256, 0, 128)],
            Self::Ragged => &[(14, 0, 2)],
            Self::Offset => &[(53, 5, 16)],
            Self::Free => &[(96, 0, 32)],
        })
    }

    /// For a kernel with no guard, which takes neither an offset nor spare work-items.
    pub fn exact(self) -> Grid {
        self.grid(match self {
            Self::Whole => &[(64, 0, 32)],
            Self::Ragged => &[(39, 0, 13)],
            Self::Offset => &[(2, 0, 1)],
            Self::Free => &[(22, 0, 1)],
        })
    }

    /// The same for a kernel that is written for groups of one size. Only their number differs.
    pub fn groups_of(self, local: &[usize]) -> Grid {
        let groups = |axis| if axis == 0 { self as usize + 1 } else { 1 };
        let axis = |(axis, &size): (usize, &usize)| (size * groups(axis), 0, size);
        let axes: Vec<_> = local.iter().enumerate().map(axis).collect();
        self.grid(&axes).with_local_size()
    }

    /// Takes the extent, offset and local size of each axis.
    fn grid(self, axes: &[(usize, usize, usize)]) -> Grid {
        let axis = |&(extent, offset, local): &(usize, usize, usize)| Axis {
            extent,
            offset,
            global: (extent - offset).next_multiple_of(local),
            local,
        };
        Grid {
            axes: axes.iter().map(axis).collect(),
            gives_local_size: self != Self::Free,
        }
    }
}

impl Axis {
    /// The elements that have a work-item.
    fn covered(self) -> Range<usize> {
        self.offset..self.extent
    }

    /// The elements of each group, if groups have `size` work-items.
    pub fn groups(self, size: usize) -> impl Iterator<Item = Range<usize>> {
        self.covered()
            .step_by(size)
            .map(move |first| first..self.extent.min(first + size))
    }
}

impl Grid {
    pub fn extents<const N: usize>(&self) -> [usize; N] {
        std::array::from_fn(|axis| self.axes[axis].extent)
    }

    /// For a kernel whose work is laid out by its groups.
    pub fn with_local_size(mut self) -> Grid {
        if !self.gives_local_size && self.axes[0].local == 1 {
            self.axes[0].local = self.axes[0].global;
        }
        self.gives_local_size = true;
        self
    }

    /// The elements along the first axis that have a work-item.
    pub fn items(&self) -> Range<usize> {
        self.axes[0].covered()
    }

    /// The same along the first two axes, as `(x, y)`.
    pub fn pixels(&self) -> impl Iterator<Item = (usize, usize)> {
        self.axes[1]
            .covered()
            .flat_map(|y| self.items().map(move |x| (x, y)))
    }

    /// The same along all three.
    pub fn cells(&self) -> impl Iterator<Item = [usize; 3]> {
        self.axes[2]
            .covered()
            .flat_map(|z| self.pixels().map(move |(x, y)| [x, y, z]))
    }

    /// Checks a result that depends on the local size. Where none was given, any that divides the
    /// global size may have been chosen, and the result must be wholly right for one of them.
    pub fn check_with_local_size(&self, check: impl Fn(usize) -> Outcome) -> Outcome {
        let Axis { global, local, .. } = self.axes[0];
        if self.gives_local_size {
            check(local)
        } else if (1..=global).any(|size| global.is_multiple_of(size) && check(size).is_ok()) {
            Ok(())
        } else {
            Err("the result is right for no local size".into())
        }
    }
}
