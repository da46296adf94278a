//! What a launch lets the compiler assume, and the local size that it runs with.

use std::ops::Range;

use kiln_dialects::host::{LaunchFacts, SMALL_LIMIT};

use crate::Arg;
use crate::launch::Shape;

/// Enough for several vectors a group, and few enough to leave a group for every core.
const DEFAULT_WIDTH: usize = 64;
/// Rows enough to share what they load.
const DEFAULT_HEIGHT: usize = 8;
/// One vector of the widest kind.
const FULL_VECTOR: usize = 16;

pub fn of_launch(shape: &Shape, args: &[Arg], free_grouping: bool) -> LaunchFacts {
    let buffers = args.iter().filter_map(|arg| match arg {
        Arg::Buffer(buffer) => buffer.address().map(|start| start..start + buffer.size()),
        _ => None,
    });
    of_ranges(shape, buffers.collect(), free_grouping)
}

fn of_ranges(shape: &Shape, mut buffers: Vec<Range<usize>>, free_grouping: bool) -> LaunchFacts {
    buffers.sort_unstable_by_key(|buffer| buffer.start);
    let ends = (0..3).map(|d| shape.offset[d] + shape.global[d]);
    let mut sizes = ends.chain(buffers.iter().map(Range::len));
    LaunchFacts {
        local_size: local_size(shape, free_grouping).map(|size| size as u32),
        small: sizes.all(|size| size as u64 <= SMALL_LIMIT),
        disjoint: buffers.windows(2).all(|pair| pair[0].end <= pair[1].start),
    }
}

/// Each local size costs a compilation, so few different ones are chosen.
fn local_size(shape: &Shape, free_grouping: bool) -> [usize; 3] {
    match shape.local {
        // Such code fuses groups along x, so width 1 serves every launch and splits any finely.
        Some([_, y, z]) if free_grouping => [1, y, z],
        None if free_grouping => [
            1,
            DEFAULT_HEIGHT.min(1 << shape.global[1].trailing_zeros()),
            1,
        ],
        Some(local) => local,
        None => [group_width(shape.global[0]), 1, 1],
    }
}

fn group_width(global: usize) -> usize {
    let power_of_two = 1 << global.trailing_zeros();
    if power_of_two >= FULL_VECTOR {
        return DEFAULT_WIDTH.min(power_of_two);
    }
    let mut widths = (1..=DEFAULT_WIDTH).rev();
    widths.find(|&w| global.is_multiple_of(w)).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(global: usize, offset: usize) -> Shape {
        Shape {
            dimensions: 1,
            global: [global, 1, 1],
            local: None,
            offset: [offset, 0, 0],
        }
    }

    #[test]
    fn a_chosen_width_divides_the_global_size() {
        assert!((1..2000usize).all(|global| global.is_multiple_of(group_width(global))));
        assert_eq!([1 << 20, 48, 1000, 1009].map(group_width), [64, 16, 50, 1]);
    }

    #[test]
    fn a_given_local_size_is_kept_unless_the_kernel_cannot_tell() {
        let shape = Shape {
            dimensions: 2,
            global: [64, 64, 1],
            local: Some([16, 8, 1]),
            offset: [0; 3],
        };
        assert_eq!(local_size(&shape, false), [16, 8, 1]);
        assert_eq!(local_size(&shape, true), [1, 8, 1]);
    }

    #[test]
    fn buffers_are_disjoint_unless_they_share_a_byte() {
        let disjoint = |buffers| of_ranges(&line(1, 0), buffers, true).disjoint;
        assert!(disjoint(vec![]));
        assert!(disjoint(vec![20..30, 0..10, 10..20]));
        assert!(!disjoint(vec![20..30, 0..10, 9..20]));
        assert!(!disjoint(vec![0..10, 50..60, 0..10]));
        assert!(!disjoint(vec![40..50, 200..300, 0..100]));
    }

    #[test]
    fn a_launch_is_small_up_to_the_limit() {
        let limit = SMALL_LIMIT as usize;
        let small = |shape, size| of_ranges(&shape, vec![0..8, 8..8 + size], true).small;
        assert!(small(line(limit - 5, 5), limit));
        assert!(!small(line(limit - 5, 6), 1));
        assert!(!small(line(1, 0), limit + 1));
    }
}
