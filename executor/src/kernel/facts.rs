//! What a launch lets the compiler assume, and the local size that it runs with.

use std::ops::{Range, RangeInclusive};

use kiln_abi::host::{HandleFact, LIMIT_30_BITS, LaunchFacts, LaunchHints, MIN_PACKING_ROWS};
use kiln_abi::signature::KernelSignature;

use crate::{Arg, Shape};

/// Enough for several vectors a group, and few enough to leave a group for every core.
const DEFAULT_WIDTH: usize = 64;
/// Rows enough to share what they load.
const DEFAULT_HEIGHT: usize = 8;
/// The heights of groups that pack what their rows share: a pack is made once a group.
const PACKING_HEIGHTS: RangeInclusive<usize> = MIN_PACKING_ROWS as usize..=256;
/// Taller groups must leave the cores so many columns of vectors to share.
const MIN_PIECES: usize = 32;
/// The widths of groups that run loops in lockstep, and the bytes of a buffer for each work-item that repay it.
pub(super) const LOCKSTEP_WIDTHS: RangeInclusive<usize> = 64..=1024;
const MIN_LOCKSTEP_BYTES: usize = 64;
/// So many groups keep some cores busy.
const MIN_LOCKSTEP_GROUPS: usize = 8;
/// A loop over so many bytes fills several vectors with its rounds.
const MIN_LONG_LOOP_BYTES: usize = 512;
/// One vector of the widest kind.
const FULL_VECTOR: usize = 16;

/// Who decides how work-items are grouped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    /// The launch does, if it has a local size: the kernel can tell.
    Given,
    Free,
    /// Free, but a schedule may have been tuned with the launch's local size.
    Advised,
    /// Free, and tall groups are fastest.
    Tall,
}

impl Grouping {
    pub fn of(hints: &LaunchHints, signature: &KernelSignature, has_schedule: bool) -> Grouping {
        if hints.observes_groups || signature.required_local_size.is_some() {
            Grouping::Given
        } else if hints.packs {
            Grouping::Tall
        } else if has_schedule {
            Grouping::Advised
        } else {
            Grouping::Free
        }
    }
}

/// `shape` with the dimension that lanes run along as its first, and that dimension's number.
pub fn orient(shape: &Shape, wanted: usize, grouping: Grouping) -> (Shape, usize) {
    let local = shape.local.filter(|_| grouping == Grouping::Given);
    let extents = local.unwrap_or(shape.global);
    let is_long = extents[wanted] >= extents[0].min(FULL_VECTOR / 2);
    let is_stub = grouping != Grouping::Given && extents[0] < FULL_VECTOR / 4;
    let dimension = match extents {
        _ if wanted > 0 && is_long => wanted,
        [_, y, _] if is_stub && y >= FULL_VECTOR => 1,
        [_, _, z] if is_stub && z >= FULL_VECTOR => 2,
        _ => 0,
    };
    (swap(shape, dimension), dimension)
}

/// `shape` in which `dimension` has traded places with the first.
pub fn swap(shape: &Shape, dimension: usize) -> Shape {
    let mut turned = *shape;
    let sizes = [&mut turned.global, &mut turned.offset].into_iter();
    (sizes.chain(&mut turned.local)).for_each(|sizes| sizes.swap(0, dimension));
    turned
}

pub fn of_launch(shape: &Shape, args: &[Arg], grouping: Grouping) -> LaunchFacts {
    let buffers = args.iter().filter_map(|arg| match arg {
        &Arg::Buffer { address, size } => Some(address..address + size),
        Arg::Svm(pointer) => Some(
            pointer
                .allocation
                .map_or(0..usize::MAX, |[start, end]| start..end),
        ),
        _ => None,
    });
    let mut facts = of_ranges(shape, buffers.collect(), grouping);
    facts.fits_30_bits &= args.iter().all(|arg| match arg {
        Arg::Image(image) => image.is_some_and(|(_, at)| at.bytes() <= LIMIT_30_BITS),
        _ => true,
    });
    facts
}

pub fn of_handles(args: &[Arg]) -> Vec<HandleFact> {
    let fact = |arg: &Arg| match arg {
        Arg::Image(image) => image.map(|(format, _)| HandleFact::Image(format)),
        Arg::Sampler(mode) => Some(HandleFact::Sampler(*mode)),
        _ => None,
    };
    args.iter().filter_map(fact).collect()
}

/// Whether each group is one work-item, or fused groups leave each of `threads` only a few along x.
pub fn has_few_lanes(shape: &Shape, grouping: Grouping, threads: usize) -> bool {
    let [length, height, depth] = shape.global;
    let lanes = length / threads.div_ceil(height * depth);
    match grouping {
        Grouping::Given => local_size(shape, grouping) == [1; 3],
        _ => lanes < FULL_VECTOR / 4,
    }
}

pub fn has_long_loops(shape: &Shape, args: &[Arg]) -> bool {
    bytes_each(shape, args) >= MIN_LONG_LOOP_BYTES
}

/// A work-item's share of the largest buffer.
fn bytes_each(shape: &Shape, args: &[Arg]) -> usize {
    let size = |arg: &Arg| match arg {
        Arg::Buffer { size, .. } => *size,
        _ => 0,
    };
    args.iter().map(size).max().unwrap_or(0) / shape.global.iter().product::<usize>()
}

/// Has groups run long loops in lockstep, if the launch is one that gains from it.
pub fn try_lockstep(facts: &mut LaunchFacts, shape: &Shape, args: &[Arg], grouping: Grouping) {
    let [length, height, depth] = shape.global;
    let width = match grouping {
        Grouping::Given => facts.local_size[0] as usize,
        _ if length <= *LOCKSTEP_WIDTHS.end() && height * depth >= MIN_LOCKSTEP_GROUPS => length,
        _ => (1 << length.trailing_zeros())
            .min(*LOCKSTEP_WIDTHS.end())
            .min((length * height * depth / MIN_LOCKSTEP_GROUPS + 1).next_power_of_two() / 2),
    };
    if width >= *LOCKSTEP_WIDTHS.start()
        && bytes_each(shape, args) >= MIN_LOCKSTEP_BYTES
        && facts.lane_dimension == 0
    {
        facts.lockstep = true;
        if grouping != Grouping::Given {
            (facts.local_size, facts.ragged) = ([width as u32, 1, 1], false);
        }
    }
}

fn of_ranges(shape: &Shape, mut buffers: Vec<Range<usize>>, grouping: Grouping) -> LaunchFacts {
    buffers.sort_unstable_by_key(|buffer| buffer.start);
    let ends = (0..3).map(|d| shape.offset[d] + shape.global[d]);
    let mut sizes = ends.chain(buffers.iter().map(Range::len));
    let local = local_size(shape, grouping);
    LaunchFacts {
        ragged: !shape.global[1].is_multiple_of(local[1]),
        fits_30_bits: sizes.all(|size| size as u64 <= LIMIT_30_BITS),
        disjoint: buffers.windows(2).all(|pair| pair[0].end <= pair[1].start),
        ..LaunchFacts::usual(local.map(|size| size as u32))
    }
}

/// Each local size costs a compilation, so few different ones are chosen.
fn local_size(shape: &Shape, grouping: Grouping) -> [usize; 3] {
    let height = shape.global[1];
    // Code that cannot tell fuses groups along x, so width 1 serves every launch and splits any finely.
    match (grouping, shape.local) {
        (Grouping::Given, Some(local)) => local,
        (Grouping::Given, None) => [group_width(shape.global[0]), 1, 1],
        (Grouping::Tall, _) if height >= *PACKING_HEIGHTS.start() => [1, packing_height(shape), 1],
        (Grouping::Advised, Some([_, y, z])) => [1, y, z],
        (_, Some([_, y, _])) if y >= 2 * DEFAULT_HEIGHT => [1, 2 * DEFAULT_HEIGHT, 1],
        _ if height >= DEFAULT_HEIGHT => [1, DEFAULT_HEIGHT, 1],
        _ => [1, 1, 1],
    }
}

fn packing_height(shape: &Shape) -> usize {
    let ([x, y, z], tallest) = (shape.global, *PACKING_HEIGHTS.end());
    let pieces = x.div_ceil(FULL_VECTOR) * y.div_ceil(tallest) * z;
    if pieces >= MIN_PIECES {
        tallest
    } else {
        2 * PACKING_HEIGHTS.start()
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
    use super::Grouping::*;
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
        assert_eq!(local_size(&shape, Given), [16, 8, 1]);
        assert_eq!(local_size(&shape, Free), [1, 8, 1]);
        assert_eq!(local_size(&shape, Tall), [1, 32, 1]);
        let shape = Shape {
            global: [512, 64, 1],
            ..shape
        };
        assert_eq!(local_size(&shape, Tall), [1, 256, 1]);
        assert!(of_ranges(&shape, Vec::new(), Tall).ragged);
    }

    #[test]
    fn lanes_run_along_the_wanted_dimension_if_it_is_long_enough() {
        let turned = |global, local, wanted, free| {
            let (dimensions, offset) = (3, [1, 2, 3]);
            let shape = Shape {
                dimensions,
                global,
                local,
                offset,
            };
            let (shape, dimension) = orient(&shape, wanted, free);
            (dimension, shape.global, shape.offset)
        };
        assert_eq!(
            turned([64, 32, 1], None, 1, Free),
            (1, [32, 64, 1], [2, 1, 3])
        );
        assert_eq!(turned([64, 2, 1], None, 1, Free).0, 0);
        assert_eq!(turned([64, 64, 1], Some([64, 1, 1]), 1, Given).0, 0);
        assert_eq!(turned([64, 64, 1], Some([64, 1, 1]), 1, Free).0, 1);
        assert_eq!(
            turned([1, 2, 64], None, 0, Free),
            (2, [64, 2, 1], [3, 2, 1])
        );
    }

    #[test]
    fn buffers_are_disjoint_unless_they_share_a_byte() {
        let disjoint = |buffers| of_ranges(&line(1, 0), buffers, Free).disjoint;
        assert!(disjoint(vec![]));
        assert!(disjoint(vec![20..30, 0..10, 10..20]));
        assert!(!disjoint(vec![20..30, 0..10, 9..20]));
        assert!(!disjoint(vec![0..10, 50..60, 0..10]));
        assert!(!disjoint(vec![40..50, 200..300, 0..100]));
    }

    #[test]
    fn a_launch_fits_30_bits_up_to_the_limit() {
        let limit = LIMIT_30_BITS as usize;
        let fits = |shape, size| of_ranges(&shape, vec![0..8, 8..8 + size], Free).fits_30_bits;
        assert!(fits(line(limit - 5, 5), limit));
        assert!(!fits(line(limit - 5, 6), 1));
        assert!(!fits(line(1, 0), limit + 1));
    }
}
