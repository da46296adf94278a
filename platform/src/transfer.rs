//! Every read, write, copy and fill, of a buffer or an image, as a box of bytes to be moved.

use std::ops::Range;

use kiln_icd::boundary::{Status, require};
use kiln_icd::sys::CL_INVALID_VALUE;

/// The bytes in a row, the rows in a slice, and the slices. None is zero.
pub type Size = [usize; 3];

/// Where a box lies in memory. Its rows come in order, and do not overlap.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub address: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Place {
    /// A box with no gaps.
    pub fn packed(address: usize, [width, height, _]: Size) -> Place {
        Place {
            address,
            row_pitch: width,
            slice_pitch: width * height,
        }
    }

    /// For the pitches that a program gives, of which zero means no gap.
    pub fn pitched(address: usize, [width, height, _]: Size, pitches: [usize; 2]) -> Status<Place> {
        let at_least = |given, least| match given {
            0 => Ok(least),
            _ => require(given >= least, CL_INVALID_VALUE).map(|()| given),
        };
        let row_pitch = at_least(pitches[0], width)?;
        let slice = row_pitch.checked_mul(height).ok_or(CL_INVALID_VALUE)?;
        Ok(Place {
            address,
            row_pitch,
            slice_pitch: at_least(pitches[1], slice)?,
        })
    }

    pub fn address_of(&self, [x, y, z]: [usize; 3]) -> usize {
        self.address + z * self.slice_pitch + y * self.row_pitch + x
    }

    /// The place of a box at `origin`, which must end within `room` bytes of this place's start.
    pub fn part(self, origin: [usize; 3], size: Size, room: usize) -> Status<Place> {
        let steps = [1, self.row_pitch, self.slice_pitch];
        let end = (0..3).try_fold(1usize, |end, axis| {
            let last = origin[axis].checked_add(size[axis].checked_sub(1)?)?;
            end.checked_add(last.checked_mul(steps[axis])?)
        });
        require(end.is_some_and(|end| end <= room), CL_INVALID_VALUE)?;
        let address = self.address_of(origin);
        Ok(Place { address, ..self })
    }

    /// As [`Place::part`], in the program's own memory, whose end is not known.
    pub fn part_of_host(self, origin: [usize; 3], size: Size) -> Status<Place> {
        require(self.address != 0, CL_INVALID_VALUE)?;
        self.part(origin, size, usize::MAX - self.address)
    }

    /// The bytes from the start of a box here to its end.
    pub fn reach(&self, [width, height, depth]: Size) -> usize {
        self.address_of([width, height - 1, depth - 1]) - self.address
    }

    /// Whether boxes of one size here and at `other` share a byte.
    pub fn overlaps(&self, other: &Place, size @ [width, height, depth]: Size) -> bool {
        let starts_before_end = |a: &Place, b: &Place| a.address < b.address + b.reach(size);
        // Of the other's rows, only the last that starts before this one ends can reach it.
        let meets = |start: usize| {
            let last = (start + width - 1).checked_sub(other.address)?;
            let z = (last / other.slice_pitch).min(depth - 1);
            let y = ((last - z * other.slice_pitch) / other.row_pitch).min(height - 1);
            Some(other.address_of([width, y, z]) > start)
        };
        let mut rows = (0..height * depth).map(|row| [0, row % height, row / height]);
        starts_before_end(self, other)
            && starts_before_end(other, self)
            && rows.any(|row| meets(self.address_of(row)) == Some(true))
    }

    fn is_packed(&self, size: Size) -> bool {
        self.reach(size) == size.iter().product::<usize>()
    }
}

/// A fill's pattern, repeated up to the size of the largest.
pub struct Pattern(pub [u8; 128]);

impl Pattern {
    pub fn new(bytes: &[u8]) -> Status<Pattern> {
        let is_valid = bytes.len().is_power_of_two() && bytes.len() <= size_of::<Pattern>();
        require(is_valid, CL_INVALID_VALUE)?;
        Ok(Pattern(std::array::from_fn(|at| {
            bytes[at & (bytes.len() - 1)]
        })))
    }
}

pub enum Source {
    Memory(Place),
    /// It starts anew in each row.
    Pattern(Pattern),
}

pub struct Transfer {
    pub from: Source,
    pub to: Place,
    pub size: Size,
}

/// Part of one row.
pub struct Span {
    pub start: [usize; 3],
    pub bytes: usize,
}

impl Transfer {
    pub fn copy(from: Place, to: Place, size: Size) -> Transfer {
        Transfer::new(Source::Memory(from), to, size)
    }

    pub fn fill(pattern: Pattern, to: Place, size: Size) -> Transfer {
        Transfer::new(Source::Pattern(pattern), to, size)
    }

    fn new(from: Source, to: Place, size: Size) -> Transfer {
        let is_one_row = to.is_packed(size)
            && match &from {
                Source::Memory(from) => from.is_packed(size),
                Source::Pattern(_) => true,
            };
        let size = match is_one_row {
            true => [size.iter().product(), 1, 1],
            false => size,
        };
        Transfer { from, to, size }
    }

    pub fn bytes(&self) -> usize {
        self.size.iter().product()
    }

    /// The spans that hold these of its bytes, which are counted row by row.
    pub fn spans(&self, mut bytes: Range<usize>) -> impl Iterator<Item = Span> {
        let [width, height, _] = self.size;
        let row = bytes.start / width;
        let mut next = [bytes.start % width, row % height, row / height];
        std::iter::from_fn(move || {
            let start @ [x, y, z] = next;
            let length = bytes.len().min(width - x);
            bytes.start += length;
            next = match y + 1 == height {
                true => [0, 0, z + 1],
                false => [0, y + 1, z],
            };
            (length > 0).then_some(Span {
                start,
                bytes: length,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn addresses(place: Place, [width, height, depth]: Size) -> Vec<usize> {
        let point = |n| [n % width, n / width % height, n / width / height];
        Vec::from_iter((0..width * height * depth).map(|n| place.address_of(point(n))))
    }

    fn random_place(random: &mut fastrand::Rng, size: Size) -> Place {
        let row = size[0] + random.usize(..4);
        let slice = row * size[1] + random.usize(..9);
        Place::pitched(random.usize(1..60), size, [row, slice]).unwrap()
    }

    #[test]
    fn boxes_overlap_only_if_they_share_a_byte() {
        let random = &mut fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let size = [(); 3].map(|()| random.usize(1..4));
            let [a, b] = [(); 2].map(|()| random_place(random, size));
            let [of_a, of_b] = [a, b].map(|place| BTreeSet::from_iter(addresses(place, size)));
            let is_shared = !of_a.is_disjoint(&of_b);
            assert_eq!(a.overlaps(&b, size), is_shared, "{a:?} {b:?} {size:?}");
        }
    }

    #[test]
    fn spans_cover_the_box_however_it_is_cut() {
        let random = &mut fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let size = [(); 3].map(|()| random.usize(1..5));
            let to = random_place(random, size);
            let transfer = Transfer::copy(Place::packed(1, size), to, size);
            let cut = random.usize(..=transfer.bytes());
            let spans = (transfer.spans(0..cut)).chain(transfer.spans(cut..transfer.bytes()));
            let found = spans.flat_map(|span| (to.address_of(span.start)..).take(span.bytes));
            assert_eq!(Vec::from_iter(found), addresses(to, size));
        }
    }

    #[test]
    fn a_part_must_fit_and_no_sum_wraps() {
        let place = Place::packed(100, [10, 10, 10]);
        assert_eq!(place.part([1, 2, 3], [9, 8, 7], 1000).unwrap().address, 421);
        assert!(place.part([1, 2, 3], [9, 8, 7], 999).is_err());
        assert!(place.part([0, 0, 0], [1, 0, 1], 1000).is_err());
        assert!(place.part([usize::MAX, 0, 0], [2, 1, 1], 1000).is_err());
        assert!(place.part([0, 0, 1 << 62], [1, 1, 1], 1000).is_err());
    }
}
