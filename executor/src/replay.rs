//! A brief launch that can run again on the calling thread, with other arguments.
//!
//! Such a launch takes less time to run than its facts take to work out and its job to make.
//! Programs make them by the thousand, and change only a counter or swap two buffers.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::time::{Duration, Instant};

use kiln_abi::host::{Grid, LaunchFacts};
use kiln_monitor::{CodeMap, Geometry};

use crate::block::Block;
use crate::variant::Variant;
use crate::{Arg, Counter, FloatMode, arena, printf};

/// Beside a longer launch a job costs little, and it can call on other threads.
pub(crate) const LONGEST: Duration = Duration::from_micros(2);

pub struct Replay {
    pub(crate) variant: Arc<Variant>,
    pub(crate) args: Block,
    pub(crate) grid: Grid,
    pub(crate) geometry: Geometry,
    pub(crate) locals_size: usize,
    pub(crate) flushes_denormals: bool,
    pub(crate) counter: Option<&'static Counter>,
    pub(crate) terms: Terms,
}

/// What the code takes for granted of the arguments.
pub(crate) struct Terms {
    each: Vec<Term>,
    disjoint: bool,
}

#[derive(Clone, Copy)]
enum Term {
    /// With its size, and where the latest one lay.
    Buffer {
        size: usize,
        address: usize,
    },
    Null,
    Local(usize),
    Value {
        fixed: Option<i64>,
    },
}

impl Terms {
    /// `None` if an argument is of a kind that is not replayed.
    pub(crate) fn of(args: &[Arg], facts: &LaunchFacts) -> Option<Terms> {
        let each = args.iter().enumerate().map(|(position, arg)| match *arg {
            Arg::Buffer { size, address } => Some(Term::Buffer { size, address }),
            Arg::Null => Some(Term::Null),
            Arg::Local(size) => Some(Term::Local(size)),
            Arg::Value(_) => {
                let fixed = facts.scalars.iter().find(|scalar| scalar.0 == position);
                let fixed = fixed.map(|&(_, value)| value);
                Some(Term::Value { fixed })
            }
            Arg::Image(_) | Arg::Sampler(_) | Arg::Svm(_) => None,
        });
        Some(Terms {
            each: each.collect::<Option<_>>()?,
            disjoint: facts.disjoint,
        })
    }

    fn overlaps_earlier(&self, position: usize, start: usize, bytes: usize) -> bool {
        self.each[..position].iter().any(|term| match *term {
            Term::Buffer { size, address } => start < address + size && address < start + bytes,
            _ => false,
        })
    }
}

impl Replay {
    /// It may cease to be, as when the data lets more work-items past a guard.
    pub fn is_brief(&self) -> bool {
        self.variant.likely_runs_within(self.groups(), LONGEST)
    }

    fn groups(&self) -> u64 {
        self.grid.num_groups.iter().product()
    }

    /// Replaces one argument, and tells whether the code is right for it. Before each run, all that
    /// the kernel declares must be given, in their order.
    #[inline]
    pub fn set(&mut self, position: usize, arg: Arg) -> bool {
        let offset = self.variant.layout.arg_offsets[position];
        match (self.terms.each[position], arg) {
            (Term::Buffer { size: known, .. }, Arg::Buffer { size, address }) if size == known => {
                self.terms.each[position] = Term::Buffer { size, address };
                self.args.put(offset, &address.to_ne_bytes());
                !(self.terms.disjoint && self.terms.overlaps_earlier(position, address, size))
            }
            (Term::Value { fixed }, Arg::Value(bytes)) => {
                self.args.put(offset, bytes);
                fixed.is_none() || fixed == arg.integer()
            }
            (Term::Local(known), Arg::Local(size)) => size == known,
            (Term::Null, Arg::Null) => true,
            _ => false,
        }
    }

    /// Runs every group on this thread.
    ///
    /// # Safety
    /// Each argument has been [`set`](Replay::set) with success, their memory is alive, and the
    /// kernel stays inside it.
    pub unsafe fn run(&self) {
        let _mode = FloatMode::enter(self.flushes_denormals);
        let [width, height, depth] = self.grid.num_groups;
        let _timed = self.variant.map.as_ref().and_then(CodeMap::time_launch);
        let start = Instant::now();
        arena::with(self.locals_size + self.variant.layout.arena_size, |arena| {
            let arena = arena.wrapping_add(self.locals_size);
            for z in 0..depth {
                for y in 0..height {
                    // SAFETY: the block follows the variant's layout, and the arena is this
                    // thread's.
                    unsafe {
                        (self.variant).run(
                            &self.args,
                            (&self.grid, &self.geometry),
                            arena,
                            (0..width, y, z),
                        )
                    };
                }
            }
        });
        printf::flush();
        let time = start.elapsed();
        self.variant.record_speed(self.groups(), time);
        if let Some(counter) = self.counter {
            counter.add_launch();
            counter.add_tier(self.variant.tier);
            counter.add_time(time);
        }
    }
}
