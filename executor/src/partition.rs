//! Deals the work-groups of a launch out to threads.
//!
//! Each row of groups along x is cut into units of the length that the code likes, and the units
//! are numbered row by row. Every thread has a contiguous share of them, so that it meets the same
//! memory launch after launch. It takes ever smaller chunks from its own share and then from the
//! others', which evens out groups of uneven cost and threads that start late or never.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;

/// A chunk is this fraction of what is left of its share…
const CHUNKS_OF_REST: u64 = 4;
/// …but no less than this fraction of the whole share.
const CHUNKS_OF_SHARE: u64 = 128;

/// Each is written by a different thread, so they are a cache line apart. They are padded rather
/// than aligned, as aligned memory is slow to allocate.
struct Share {
    next: AtomicU64,
    end: u64,
    _padding: [u64; 14],
}

pub struct Partition {
    groups: [u64; 3],
    unit: u64,
    units_per_row: u64,
    smallest_chunk: u64,
    /// A lone one is inline, which spares the smallest launches an allocation and a miss.
    shares: SmallVec<[Share; 1]>,
}

/// The groups `(x, y, z)` for each `x`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub x: Range<u64>,
    pub y: u64,
    pub z: u64,
}

/// How large a chunk is to be.
#[derive(Clone, Copy, Default)]
pub struct Grain {
    /// With none, chunks get smaller as the share does.
    pub groups: Option<u64>,
    /// That of the code which is to run it, which may have changed since the partition was made.
    pub groups_per_run: u64,
}

impl Partition {
    pub fn new(groups: [u64; 3], groups_per_run: u64, threads: usize) -> Partition {
        let unit = groups_per_run.max(1);
        let units_per_row = groups[0].div_ceil(unit);
        let units = units_per_row * groups[1] * groups[2];
        let threads = (threads as u64).clamp(1, units);
        let bound = |thread: u64| (units as u128 * thread as u128 / threads as u128) as u64;
        let shares = (0..threads).map(|thread| Share {
            next: AtomicU64::new(bound(thread)),
            end: bound(thread + 1),
            _padding: [0; 14],
        });
        Partition {
            groups,
            unit,
            units_per_row,
            smallest_chunk: match threads {
                1 => units,
                _ => (units / threads).div_ceil(CHUNKS_OF_SHARE),
            },
            shares: shares.collect(),
        }
    }

    /// Makes no chunk shorter than `groups`, unless that is more than a thread's first.
    pub fn coarsen(&mut self, groups: u64) {
        let first = self.shares[0].end / CHUNKS_OF_REST;
        self.smallest_chunk = (groups / self.unit).min(first).max(self.smallest_chunk);
    }

    /// How many threads can be kept busy.
    pub fn threads(&self) -> usize {
        self.shares.len()
    }

    pub fn group_count(&self) -> u64 {
        self.groups.iter().product()
    }

    /// The next chunk of units that `thread` wins.
    pub fn claim(&self, thread: usize, grain: Grain) -> Option<Range<u64>> {
        let (before, from_own) = self.shares.split_at(thread);
        (from_own.iter().chain(before)).find_map(|share| self.claim_from(share, grain))
    }

    pub fn has_unclaimed(&self) -> bool {
        (self.shares.iter()).any(|share| share.next.load(Ordering::Relaxed) < share.end)
    }

    fn claim_from(&self, share: &Share, grain: Grain) -> Option<Range<u64>> {
        let multiple = grain.groups_per_run.div_ceil(self.unit).max(1);
        let end_from = |start: u64| {
            let size = match grain.groups {
                Some(groups) => groups.div_ceil(self.unit),
                None => ((share.end - start) / CHUNKS_OF_REST).max(self.smallest_chunk),
            };
            let (end, row) = (start + size, self.units_per_row);
            let in_row = end % row;
            // A chunk that is longer than a row ends with one, so that runs stay whole.
            let kept = match size > row {
                true => 0,
                false => in_row.next_multiple_of(multiple).min(row),
            };
            (end - in_row + kept).min(share.end)
        };
        let advance = |start| (start < share.end).then(|| end_from(start));
        let start = (share.next).fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance);
        start.ok().map(|start| start..end_from(start))
    }

    /// The groups of a chunk, as one run for each row that it touches.
    pub fn runs(&self, chunk: Range<u64>) -> impl Iterator<Item = Run> {
        let mut left = chunk.end - chunk.start;
        let (row, mut first) = (
            chunk.start / self.units_per_row,
            chunk.start % self.units_per_row,
        );
        let (mut y, mut z) = (row % self.groups[1], row / self.groups[1]);
        std::iter::from_fn(move || {
            let units = left.min(self.units_per_row - first);
            let x = first * self.unit..((first + units) * self.unit).min(self.groups[0]);
            let run = (units > 0).then_some(Run { x, y, z });
            (left, first, y) = (left - units, 0, y + 1);
            if y == self.groups[1] {
                (y, z) = (0, z + 1);
            }
            run
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The runs of `working` threads that take a chunk each in turn.
    fn deal(partition: &Partition, working: usize) -> Vec<Run> {
        deal_in(partition, working, &[Grain::default()])
    }

    /// The grain changes from each turn to the next.
    fn deal_in(partition: &Partition, working: usize, grains: &[Grain]) -> Vec<Run> {
        let (mut runs, mut grains) = (Vec::new(), grains.iter().cycle());
        loop {
            let claim = |thread| partition.claim(thread, *grains.next().unwrap());
            let chunks: Vec<_> = (0..working).filter_map(claim).collect();
            if chunks.is_empty() {
                return runs;
            }
            runs.extend(chunks.into_iter().flat_map(|chunk| partition.runs(chunk)));
        }
    }

    #[test]
    fn every_group_runs_once_however_many_threads_turn_up() {
        let grains = [
            (None, 1),
            (Some(1), 1),
            (Some(5), 16),
            (None, 64),
            (Some(70), 3),
        ];
        let grains = grains.map(|(groups, groups_per_run)| Grain {
            groups,
            groups_per_run,
        });
        for groups in [[1, 1, 1], [1000, 1, 1], [37, 11, 3], [1, 97, 2], [64, 5, 1]] {
            for (unit, threads) in [(1, 1), (16, 2), (3, 7), (1, 64), (100, 3)] {
                for all_turn_up in [false, true] {
                    let partition = Partition::new(groups, unit, threads);
                    let working = if all_turn_up { partition.threads() } else { 1 };
                    let mut seen = vec![0; partition.group_count() as usize];
                    for Run { x, y, z } in deal_in(&partition, working, &grains) {
                        assert!(!x.is_empty() && x.end <= groups[0] && y < groups[1]);
                        assert!(x.start % unit == 0 && (x.end % unit == 0 || x.end == groups[0]));
                        x.for_each(|x| seen[(x + groups[0] * (y + groups[1] * z)) as usize] += 1);
                    }
                    assert!(seen.iter().all(|&count| count == 1), "{groups:?} {unit}");
                }
            }
        }
    }

    #[test]
    fn runs_are_few_and_long() {
        let line = deal(&Partition::new([1 << 24, 1, 1], 16, 2), 2);
        assert!((8..64).contains(&line.len()), "{}", line.len());
        let mut short = Partition::new([4096, 1, 1], 16, 2);
        short.coarsen(u64::MAX);
        assert_eq!(deal(&short, 1).len(), 8);
        let plane = deal(&Partition::new([1024, 1024, 1], 16, 2), 2);
        assert!(plane.iter().all(|run| run.x == (0..1024)));
    }
}
