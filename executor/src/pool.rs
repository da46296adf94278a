//! The process's one pool of threads.
//!
//! The thread that brings a job is thread 0 and works on it too. It never waits for a worker to
//! wake or to be free, only for groups that a worker has claimed. So no job waits for another.
//! Workers help with jobs in the order of their offers.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, thread};

use kiln_os::{Placement, cpu_count};

use crate::{Error, Job, Result, activity, arena, lock};

/// Work shorter than this is over before a sleeping thread could join in.
const INLINE_TIME: Duration = Duration::from_micros(20);
/// How long a thread spins before it sleeps: about the gap between back-to-back launches.
const SPIN_TIME: Duration = Duration::from_micros(100);
const WORKER_STACK: usize = 8 << 20;

static POOL: Pool = Pool {
    started: Once::new(),
    board: Mutex::new(Board {
        offers: Vec::new(),
        sleepers: 0,
        placement: Placement::new(),
    }),
    offers_made: AtomicU64::new(0),
    offered: Condvar::new(),
    finished: Condvar::new(),
};

struct Pool {
    started: Once,
    board: Mutex<Board>,
    /// Changes only under the board's lock, but is what spinning workers watch.
    offers_made: AtomicU64,
    offered: Condvar,
    finished: Condvar,
}

struct Board {
    /// The oldest comes first.
    offers: Vec<Offer>,
    sleepers: usize,
    placement: Placement,
}

struct Offer {
    job: Arc<Job>,
    /// How many offers had been made, with this one.
    serial: u64,
    /// The threads that have come to work on it.
    threads: usize,
}

impl Board {
    /// The first job after the offer `seen` that has room for another thread. `seen` moves up to it.
    fn join_next(&mut self, seen: &mut u64) -> Option<Arc<Job>> {
        let mut offers = self.offers.iter_mut();
        let found =
            offers.find(|offer| offer.serial > *seen && offer.threads < offer.job.threads());
        let Some(offer) = found else {
            *seen = POOL.offers_made.load(Ordering::Relaxed);
            return None;
        };
        *seen = offer.serial;
        offer.threads += 1;
        Some(Arc::clone(&offer.job))
    }
}

/// Gets ready to [`run`] the job. This belongs on the application's thread: under
/// `POCL_AFFINITY=1`, threads that a driver's thread starts would inherit its one CPU.
pub fn prepare(job: &Job) -> Result<()> {
    if job.threads() > 1 {
        POOL.started.call_once(start_workers);
    }
    arena::reserve(job.arena_size()).map_err(Error::Arena)
}

fn start_workers() {
    for number in 1..cpu_count() {
        let builder = thread::Builder::new().name("kiln-worker".into());
        // The shares of a worker that the system refuses are taken by the other threads.
        let _ = builder
            .stack_size(WORKER_STACK)
            .spawn(move || serve(number));
    }
}

/// Runs `first` to its end, and then each job that is [chained](Job::chain) to it. It cannot fail.
///
/// # Safety
/// The memory that the jobs' arguments name must be alive, and the kernels must stay inside it.
/// No job may be run twice.
pub unsafe fn run(first: &Arc<Job>) {
    let mut next = Some(first);
    while let Some(job) = next {
        let timer = job.counter.map(|counter| (counter, Instant::now()));
        let timed = job.time_launch();
        // SAFETY: a kernel prepares each job that it gives out, and the caller keeps the memory.
        unsafe { run_one(job) };
        drop(timed);
        if let Some((counter, start)) = timer {
            counter.add_time(start.elapsed());
        }
        next = job.next();
    }
}

/// # Safety
/// The job must have been [`prepare`]d, and its buffers must be alive.
unsafe fn run_one(job: &Arc<Job>) {
    if job.threads() == 1 || job.likely_runs_within(INLINE_TIME) {
        // The estimate comes from other arguments, so help is called after all if it was wrong.
        let patience = (job.threads() > 1).then_some(2 * INLINE_TIME);
        // SAFETY: as the caller promises.
        if unsafe { job.work(0, patience) } {
            return;
        }
    }
    let serial = offer(job);
    // SAFETY: as above.
    activity::during(|| _ = unsafe { job.work(0, None) });
    let mut board = spin_then_lock(hint::spin_loop, || job.is_done());
    while !job.is_done() {
        board = wait(&POOL.finished, board);
    }
    board.offers.retain(|offer| offer.serial != serial);
}

/// Gives the offer's serial number.
fn offer(job: &Arc<Job>) -> u64 {
    let mut board = lock(&POOL.board);
    let serial = POOL.offers_made.fetch_add(1, Ordering::Relaxed) + 1;
    // Busy workers stay where they are.
    if board.offers.is_empty() {
        board.placement.avoid_this_cpu();
    }
    board.offers.push(Offer {
        job: Arc::clone(job),
        serial,
        threads: 1,
    });
    let any_asleep = board.sleepers > 0;
    drop(board);
    if any_asleep {
        POOL.offered.notify_all();
    }
    serial
}

/// The life of a worker.
fn serve(number: usize) {
    let offers_made = || POOL.offers_made.load(Ordering::Relaxed);
    let mut seen = 0;
    lock(&POOL.board).placement.add_this_thread();
    loop {
        // Between two launches, the driver's and the application's threads need a core.
        let mut board = spin_then_lock(thread::yield_now, || offers_made() != seen);
        board.sleepers += 1;
        while offers_made() == seen {
            board = wait(&POOL.offered, board);
        }
        board.sleepers -= 1;
        let job = board.join_next(&mut seen);
        drop(board);
        // The share of a worker that gets no arena is taken by the other threads.
        let Some(job) = job.filter(|job| arena::own(job.arena_size()).is_some()) else {
            continue;
        };
        // A worker starts at the same share in each launch, as its cache may still have the data.
        let share = 1 + (number - 1) % (job.threads() - 1);
        // SAFETY: the job is prepared, and `run` returns only when the job is done.
        if unsafe { job.work(share, None) } {
            // Taking the lock puts this after the waiter's last look at the job.
            drop(lock(&POOL.board));
            POOL.finished.notify_all();
        }
    }
}

/// Gives `ready` a short while to become true, and locks the board either way.
fn spin_then_lock(pause: fn(), ready: impl Fn() -> bool) -> MutexGuard<'static, Board> {
    let start = Instant::now();
    while !ready() && start.elapsed() < SPIN_TIME {
        pause();
    }
    lock(&POOL.board)
}

fn wait<'a>(signal: &Condvar, board: MutexGuard<'a, Board>) -> MutexGuard<'a, Board> {
    signal.wait(board).unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU32;

    use kiln_abi::host::EntryLayout;

    use super::*;
    use crate::test_objects::compile_c;
    use crate::variant::Variant;
    use crate::{Arg, Shape};

    /// Each group adds 1 to its counter if its arena stayed its own and is aligned. With
    /// `meet`, it first waits until the other of two groups has started.
    const COUNT: &str = r#"
        typedef unsigned long ulong;
        struct args { _Atomic unsigned *counts; ulong scratch; unsigned words, meet; };
        void count(struct args *a, ulong *grid, char *arena, ulong x, ulong end, ulong y, ulong z) {
            for (; x < end; x++) {
                ulong id = x + grid[0] * (y + grid[1] * z), intact = 1;
                volatile ulong *scratch = (ulong *)(arena + a->scratch);
                for (unsigned i = 0; i < a->words; i++) scratch[i] = id;
                if (a->meet) for (a->counts[2]++; a->counts[2] < 2;) {}
                for (unsigned i = 0; i < a->words; i++) intact &= scratch[i] == id;
                a->counts[id] += intact && (ulong)scratch % 128 == 0 && (long)a->scratch < 0;
            }
        }"#;

    fn counting_variant() -> Arc<Variant> {
        let layout = EntryLayout {
            symbol: "count".into(),
            arg_offsets: vec![0, 8, 16, 20],
            args_size: 24,
            arena_size: 256,
            groups_per_run: 1,
        };
        Arc::new(Variant::load(&compile_c(COUNT, &["-O1"]), layout).unwrap())
    }

    fn each_group_runs_once(variant: &Arc<Variant>, global: [usize; 3], words: u32, meet: bool) {
        let groups: usize = global.iter().product();
        let counts: Vec<_> = (0..=groups).map(|_| AtomicU32::new(0)).collect();
        let (address, meet) = (counts.as_ptr().expose_provenance(), u32::from(meet));
        let args = [
            Arg::Value(&address.to_ne_bytes()),
            Arg::Local(words as usize * 8),
            Arg::Value(&words.to_ne_bytes()),
            Arg::Value(&meet.to_ne_bytes()),
        ];
        let shape = Shape {
            dimensions: 3,
            global,
            local: None,
            offset: [0; 3],
        };
        let job = Arc::new(Job::new(variant.clone(), &args, &shape, [1; 3], 64));
        prepare(&job).unwrap();
        // SAFETY: the job is prepared, and `counts` outlives it.
        unsafe { run(&job) };
        let mut counts = counts[..groups].iter();
        assert!(counts.all(|count| count.load(Ordering::Relaxed) == 1));
    }

    #[test]
    fn jobs_from_several_threads_keep_their_arenas_apart() {
        let variant = &counting_variant();
        thread::scope(|scope| {
            for caller in 1..=4 {
                scope.spawn(move || {
                    for round in 0..60 {
                        let global = [1 + round * 7 % 50, 1 + round % 5, caller];
                        each_group_runs_once(variant, global, 1 << (round % 12), false);
                    }
                });
            }
        });
    }

    #[test]
    fn a_sleeping_worker_joins_in() {
        for _ in 0..3 {
            // With one CPU there is no worker to meet.
            each_group_runs_once(&counting_variant(), [2, 1, 1], 64, cpu_count() > 1);
        }
    }
}
