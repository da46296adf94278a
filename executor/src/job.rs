//! One launch, with all that threads need to run it. It holds only addresses of the arguments'
//! memory, so any thread may be the last to drop it.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use kiln_abi::host::{BLOCK_ALIGN, EntryLayout, Grid, SLACK};
use kiln_monitor::{Geometry, Timed};
use kiln_os::{cpu_count, page_size};

use crate::block::Block;
use crate::check::Check;
use crate::partition::{Grain, Partition, Run};
use crate::replay::{Replay, Terms};
use crate::tiers::TieredCode;
use crate::variant::Variant;
use crate::{Arg, Counter, FloatMode, Shape, arena, builder, printf};

/// Claiming a chunk of groups costs about a twentieth of this.
const SHORTEST_CHUNK: Duration = Duration::from_micros(2);

/// It would cost more than this to hand a launch to another thread, and to learn of its end.
const BRIEF: Duration = Duration::from_micros(20);

/// About what it costs to end a command and wake a thread for the next.
const LINGER_TIME: Duration = Duration::from_micros(5);

/// Code that may yet change reports its time this often.
const LONGEST_STINT: Duration = Duration::from_millis(2);

/// A thread that leaves its core to a build looks in this often.
const NAP: Duration = Duration::from_micros(250);

/// A launch that is ready to [`run`](crate::run), once.
pub struct Job {
    /// The best code when the job was made.
    variant: Arc<Variant>,
    /// Where better code may come from.
    pub(crate) tiers: Option<Arc<TieredCode>>,
    args: Block,
    grid: Grid,
    pub(crate) geometry: Geometry,
    locals_size: usize,
    partition: Partition,
    groups_left: AtomicU64,
    check: Option<Box<Check>>,
    /// The job that the same call of `run` runs next. It is `None` once it is too late for one.
    next: OnceLock<Option<Arc<Job>>>,
    /// A next job is likely to come, so `run` waits a moment for one.
    pub lingers: bool,
    pub(crate) flushes_denormals: bool,
    pub(crate) has_fixed_cost: bool,
    /// There are some only if the job may be replayed.
    pub(crate) terms: Option<Terms>,
    /// Where its time is added up.
    pub(crate) counter: Option<&'static Counter>,
}

impl Job {
    /// `args` must have been checked against the kernel that `variant` was made from.
    pub(crate) fn new(
        variant: Arc<Variant>,
        args: &[Arg],
        shape: &Shape,
        local_size: [u32; 3],
        cores: usize,
    ) -> Job {
        let (args, locals_size) = pack(&variant.layout, args);
        let grid = Grid {
            global_size: shape.global.map(|size| size as u64),
            num_groups: std::array::from_fn(|d| {
                (shape.global[d] as u64).div_ceil(local_size[d].into())
            }),
            global_offset: shape.offset.map(|offset| offset as u64),
            work_dim: shape.dimensions as u64,
            local_size: local_size.map(u64::from),
        };
        let threads = cores.min(cpu_count());
        let mut partition = Partition::new(grid.num_groups, variant.layout.groups_per_run, threads);
        partition.coarsen(variant.groups_within(SHORTEST_CHUNK));
        Job {
            variant,
            args,
            grid,
            geometry: Geometry {
                group_size: grid.local_size,
                global_size: grid.global_size,
                offset: grid.global_offset,
                ..Geometry::default()
            },
            locals_size,
            tiers: None,
            groups_left: AtomicU64::new(partition.group_count()),
            partition,
            check: None,
            next: OnceLock::new(),
            lingers: false,
            flushes_denormals: false,
            has_fixed_cost: false,
            terms: None,
            counter: None,
        }
    }

    /// For instrumented code. The job must have been made for one core.
    pub(crate) fn with_check(mut self, check: Check) -> Job {
        self.check = Some(Box::new(check));
        self
    }

    /// Has `next` run after this job, and tells whether it will. It is too late once this job has
    /// ended, or has a next one.
    pub fn chain(&self, next: &Arc<Job>) -> bool {
        self.next.set(Some(Arc::clone(next))).is_ok()
    }

    /// The job that has been chained to this one so far.
    pub fn chained(&self) -> Option<&Arc<Job>> {
        self.next.get()?.as_ref()
    }

    pub(crate) fn next(&self) -> Option<&Arc<Job>> {
        if self.lingers && self.next.get().is_none() {
            let start = Instant::now();
            while self.next.get().is_none() && start.elapsed() < LINGER_TIME {
                std::hint::spin_loop();
            }
        }
        self.next.get_or_init(|| None).as_ref()
    }

    pub(crate) fn time_launch(&self) -> Option<Timed<&str>> {
        self.variant.map.as_ref()?.time_launch()
    }

    pub(crate) fn arena_size(&self) -> usize {
        self.locals_size + self.variant.layout.arena_size
    }

    /// How many threads may work on the job, each from a share with a lower number than this.
    pub(crate) fn threads(&self) -> usize {
        self.partition.threads()
    }

    /// How long it would keep one thread busy.
    pub(crate) fn likely_seconds(&self) -> Option<f64> {
        self.variant.likely_seconds(self.partition.group_count())
    }

    pub(crate) fn likely_runs_within(&self, time: Duration) -> bool {
        (self.variant).likely_runs_within(self.partition.group_count(), time)
    }

    /// Whether it is soon over, with all that is chained to it, whatever its arguments and its
    /// memory hold.
    pub fn is_brief(&self) -> bool {
        let mut jobs = std::iter::successors(Some(self), |job| job.chained().map(Arc::as_ref));
        jobs.all(|job| job.has_fixed_cost && job.likely_runs_within(BRIEF))
    }

    /// `None` unless the job is very brief, and all of its launch.
    pub fn take_replay(&mut self) -> Option<Replay> {
        Some(Replay {
            terms: self.terms.take()?,
            variant: Arc::clone(&self.variant),
            args: self.args.clone(),
            grid: self.grid,
            geometry: self.geometry,
            locals_size: self.locals_size,
            flushes_denormals: self.flushes_denormals,
            counter: self.counter,
        })
    }

    /// Once this is true, all that the kernel wrote is visible to the thread that asked.
    pub fn is_done(&self) -> bool {
        self.groups_left.load(Ordering::Acquire) == 0
    }

    /// Runs groups until none is unclaimed or `patience` is spent. Tells whether this call
    /// finished the job.
    ///
    /// # Safety
    /// Until the job is done, its buffers must be alive. Its arena must have been reserved.
    pub(crate) unsafe fn work(&self, thread: usize, patience: Option<Duration>) -> bool {
        let _mode = FloatMode::enter(self.flushes_denormals);
        if let Some(check) = &self.check {
            self.with_arena(&self.variant, |arena| {
                // SAFETY: as in `run_chunks`, and only this thread works on a checked job.
                check.run(&mut |[x, y, z]| unsafe {
                    (self.variant).run(
                        &self.args,
                        (&self.grid, &self.geometry),
                        arena,
                        (x..x + 1, y, z),
                    )
                })
            });
            return self.count(self.partition.group_count()) == 0;
        }
        let Some(tiers) = &self.tiers else {
            // SAFETY: as the caller promises.
            let (groups, _) = unsafe { self.run_chunks(&self.variant, thread, None, patience) };
            return groups > 0 && self.count(groups) == 0;
        };
        let (start, share) = (
            Instant::now(),
            self.partition.group_count() / self.threads() as u64,
        );
        while self.partition.has_unclaimed() {
            let mut stint = tiers.stint(thread, share);
            // Its own build may have begun before it was hot.
            let builds = builder::hot_builds().max(tiers.is_hot().into());
            if stint.code.is_crude && thread > 0 && thread + builds >= cpu_count() {
                // The build gains more from this core than baseline code would.
                thread::sleep(NAP);
                continue;
            }
            if arena::own(self.locals_size + stint.code.layout.arena_size).is_none() {
                stint.code = Arc::clone(&self.variant);
            }
            let longest = Some(patience.unwrap_or(LONGEST_STINT));
            // SAFETY: as the caller promises, and all tiers take the same arguments and grid.
            let (groups, time) =
                unsafe { self.run_chunks(&stint.code, thread, stint.groups, longest) };
            if groups == 0 {
                break;
            }
            let left = self.groups_left.load(Ordering::Relaxed) - groups;
            tiers.record(&stint, thread, [groups, left], time);
            if self.count(groups) == 0 {
                return true;
            }
            if patience.is_some_and(|patience| start.elapsed() > patience) {
                break;
            }
        }
        false
    }

    /// Runs one chunk of about so many `groups`, or else the usual chunks until `patience` is spent.
    /// Gives how many groups ran, and in what time.
    ///
    /// # Safety
    /// As for [`Job::work`], and `code` must be right for the launch.
    unsafe fn run_chunks(
        &self,
        code: &Variant,
        thread: usize,
        groups: Option<u64>,
        patience: Option<Duration>,
    ) -> (u64, Duration) {
        let grain = Grain {
            groups,
            groups_per_run: code.layout.groups_per_run,
        };
        let (start, mut done) = (Instant::now(), 0);
        self.with_arena(code, |arena| {
            while let Some(chunk) = self.partition.claim(thread, grain) {
                for Run { x, y, z } in self.partition.runs(chunk) {
                    // SAFETY: the block follows the code's layout, the run lies in the grid, and
                    // the job is not done while this thread holds groups that it has not counted.
                    unsafe {
                        code.run(
                            &self.args,
                            (&self.grid, &self.geometry),
                            arena,
                            (x.clone(), y, z),
                        )
                    };
                    done += x.end - x.start;
                }
                if groups.is_some() || patience.is_some_and(|patience| start.elapsed() > patience) {
                    break;
                }
            }
        });
        let time = start.elapsed();
        if thread == 0 || groups.is_some() {
            code.record_speed(done, time);
        }
        if let Some(counter) = self.counter.filter(|_| done > 0) {
            counter.add_tier(code.tier);
        }
        (done, time)
    }

    fn with_arena(&self, code: &Variant, work: impl FnOnce(*mut u8)) {
        let size = self.locals_size + code.layout.arena_size;
        arena::with(size, |start| work(start.wrapping_add(self.locals_size)));
    }

    /// Counts groups as done, and gives how many are left.
    fn count(&self, groups: u64) -> u64 {
        printf::flush();
        self.groups_left.fetch_sub(groups, Ordering::AcqRel) - groups
    }
}

/// The argument block, and the bytes that the `local` arguments take before the arena.
fn pack(layout: &EntryLayout, args: &[Arg]) -> (Block, usize) {
    let mut block = Block::new(layout.args_size);
    let room = |arg: &Arg| match arg {
        Arg::Local(size) => size.next_multiple_of(BLOCK_ALIGN),
        _ => 0,
    };
    let reach = args.iter().map(room).sum::<usize>() + SLACK;
    let mut next_local = reach.wrapping_neg();
    for (arg, &offset) in args.iter().zip(&layout.arg_offsets) {
        let mut put = |value: &[u8]| block.put(offset, value);
        match *arg {
            Arg::Buffer { address, .. } => put(&address.to_ne_bytes()),
            Arg::Svm(pointer) => put(&pointer.address.to_ne_bytes()),
            Arg::Null => {}
            Arg::Local(_) => {
                put(&next_local.to_ne_bytes());
                next_local += room(arg);
            }
            Arg::Value(value) => put(value),
            Arg::Image(image) => put(&image.expect("the launch was checked").1.to_bytes()),
            Arg::Sampler(mode) => put(&mode.flags().to_ne_bytes()),
        }
    }
    // The arena's own variables may ask for the alignment of a page.
    (block, (reach + SLACK).next_multiple_of(page_size()))
}

#[cfg(test)]
mod tests {
    use kiln_abi::host::Tier;
    use kiln_abi::target::AddressBits;
    use kiln_compiler::{Options, Program};

    use super::*;
    use crate::Kernel;

    /// A job whose code seems to take no time.
    fn quick_job(body: &str, args: &[Arg]) -> Job {
        let source = format!(
            "kernel void k(global int *to, global int *from, int divisor, int more) {{
                int i = get_global_id(0);
                {body}
            }}"
        );
        let mut options = Options::default();
        options.settings.fix_tier(Some(Tier::Optimised));
        let program = Program::compile("k.cl", &source, &options, AddressBits::Bits64);
        let program = program.unwrap();
        let kernel = Kernel::new(&program, &program.kernels()[0], None).unwrap();
        let shape = Shape {
            dimensions: 1,
            global: [256, 1, 1],
            local: None,
            offset: [0; 3],
        };
        let job = || kernel.job(args, &shape, 2).unwrap();
        assert!(!job().is_brief());
        job().variant.record_speed(1000, Duration::from_nanos(1));
        job()
    }

    fn buffer(words: &mut [i32]) -> Arg<'static> {
        let (address, size) = (words.as_mut_ptr().expose_provenance(), size_of_val(words));
        Arg::Buffer { address, size }
    }

    #[test]
    fn a_replay_takes_only_arguments_that_its_code_is_right_for() {
        let (mut first, mut second, mut longer) = ([50; 256], [0; 256], [0; 257]);
        let [a, b, c] = [&mut first[..], &mut second, &mut longer].map(buffer);
        let [five, nine] = [&[5, 0, 0, 0], &[9, 0, 0, 0]].map(|bytes| Arg::Value(bytes));
        let mut job = quick_job("to[i] = from[i] / divisor + more;", &[a, b, five, five]);
        let mut replay = job.take_replay().unwrap();
        let mut takes = |args: [Arg; 4]| (0..4).all(|at| replay.set(at, args[at]));
        assert!(!takes([a, a, five, five]) && !takes([a, c, five, five]));
        assert!(!takes([a, b, nine, five]) && !takes([a, Arg::Null, five, five]));
        assert!(takes([b, a, five, nine]) && replay.is_brief());
        // SAFETY: each argument is set, and the kernel stays inside the arrays.
        unsafe { replay.run() };
        assert_eq!(second, [19; 256]);

        job.variant.record_speed(1, Duration::from_secs(1));
        assert!(!replay.is_brief());
    }

    #[test]
    fn a_loop_is_brief_only_if_its_trip_count_is_constant() {
        let [a, b] = [&mut [0; 256][..], &mut [0; 256]].map(buffer);
        let args = [a, b, Arg::Value(&[1; 4]), Arg::Value(&[1; 4])];
        let is_brief = |bound| {
            let body = format!("for (int n = 0; n < {bound}; n++) to[i] = to[i] * 3 + from[n];");
            quick_job(&body, &args).is_brief()
        };
        assert_eq!(
            ["40", "more", "from[i]"].map(is_brief),
            [true, false, false]
        );
    }
}
