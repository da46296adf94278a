//! The process's one pool of threads, and their arenas.
//!
//! The thread that brings a job is thread 0 and works on it too. It never waits for a worker to
//! wake, only for groups that a worker has claimed. Jobs take turns, as each can fill every core.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, io, ptr, thread};

use super::job::Job;
use super::mapping::{Mapping, PAGE};
use super::placement::Placement;
use crate::{Error, Result, lock};

/// Work shorter than this is over before a sleeping thread could join in.
const INLINE_TIME: Duration = Duration::from_micros(20);
/// How long a thread spins before it sleeps: about the gap between back-to-back launches.
const SPIN_TIME: Duration = Duration::from_micros(100);
const WORKER_STACK: usize = 8 << 20;

static POOL: Pool = Pool {
    started: Once::new(),
    turn: Mutex::new(None),
    arena_size: AtomicUsize::new(0),
    board: Mutex::new(Board {
        offer: None,
        sleepers: 0,
        placement: Placement::new(),
    }),
    offers_made: AtomicU64::new(0),
    offered: Condvar::new(),
    finished: Condvar::new(),
};

struct Pool {
    started: Once,
    /// Held for the length of a job that uses workers or arenas.
    turn: Mutex<Option<Arenas>>,
    /// The size of each arena, which never shrinks. It can be read without waiting for a turn.
    arena_size: AtomicUsize,
    board: Mutex<Board>,
    /// Changes only under the board's lock, but is what spinning workers watch.
    offers_made: AtomicU64,
    offered: Condvar,
    finished: Condvar,
}

struct Board {
    offer: Option<(Arc<Job>, Option<Arenas>)>,
    sleepers: usize,
    placement: Placement,
}

/// One arena for each thread.
#[derive(Clone)]
struct Arenas {
    memory: Arc<Mapping>,
    stride: usize,
}

fn arena(arenas: &Option<Arenas>, thread: usize) -> *mut u8 {
    arenas.as_ref().map_or(ptr::null_mut(), |arenas| {
        arenas.memory.start().wrapping_add(thread * arenas.stride)
    })
}

/// The number of threads, with the one that brings the job: as many as the affinity mask and the
/// cgroup's quota allow.
pub fn size() -> usize {
    static SIZE: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *SIZE
}

/// Gets ready to [`run`] the job. This belongs on the application's thread: under
/// `POCL_AFFINITY=1`, threads that a driver's thread starts would inherit its one CPU.
pub fn prepare(job: &Job) -> Result<()> {
    if job.threads() > 1 {
        POOL.started.call_once(start_workers);
    }
    if job.arena_size() > POOL.arena_size.load(Ordering::Acquire) {
        grow_arenas(job.arena_size())
            .map_err(|error| Error::system("allocate local and private memory", error))?;
    }
    Ok(())
}

fn start_workers() {
    for number in 1..size() {
        let builder = thread::Builder::new().name("kiln-worker".into());
        // The shares of a worker that the system refuses are taken by the other threads.
        let _ = builder
            .stack_size(WORKER_STACK)
            .spawn(move || serve(number));
    }
}

fn grow_arenas(needed: usize) -> io::Result<()> {
    let mut arenas = lock(&POOL.turn);
    if needed > POOL.arena_size.load(Ordering::Acquire) {
        // A spare page keeps one thread's prefetches off the next thread's lines.
        let stride = needed.checked_next_multiple_of(PAGE);
        let stride = stride.and_then(|stride| stride.checked_add(PAGE));
        let total = stride.and_then(|stride| stride.checked_mul(size()));
        let (stride, total) = stride.zip(total).ok_or(io::ErrorKind::OutOfMemory)?;
        let memory = Arc::new(Mapping::new(total)?);
        *arenas = Some(Arenas { memory, stride });
        POOL.arena_size.store(stride - PAGE, Ordering::Release);
    }
    Ok(())
}

/// Runs the job to its end. It neither fails nor allocates.
///
/// # Safety
/// The job must have been [`prepare`]d, and its buffers must be alive.
pub unsafe fn run(job: &Arc<Job>) {
    let turn = (job.arena_size() > 0).then(|| lock(&POOL.turn));
    if job.threads() == 1 || job.likely_runs_within(INLINE_TIME) {
        // The guess comes from other arguments, so help is called after all if it was wrong.
        let patience = (job.threads() > 1).then_some(2 * INLINE_TIME);
        let own = turn.as_ref().map_or(ptr::null_mut(), |turn| arena(turn, 0));
        // SAFETY: the job needs no arena, or the turn makes the prepared arena 0 this thread's.
        if unsafe { job.work(0, own, patience) } {
            return;
        }
    }
    let turn = turn.unwrap_or_else(|| lock(&POOL.turn));
    offer(job, &turn);
    // SAFETY: the turn makes the prepared arena 0 this thread's.
    unsafe { job.work(0, arena(&turn, 0), None) };
    let mut board = spin_then_lock(hint::spin_loop, || job.is_done());
    while !job.is_done() {
        board = wait(&POOL.finished, board);
    }
    board.offer = None;
}

fn offer(job: &Arc<Job>, arenas: &Option<Arenas>) {
    let mut board = lock(&POOL.board);
    board.offer = Some((Arc::clone(job), arenas.clone()));
    POOL.offers_made.fetch_add(1, Ordering::Relaxed);
    board.placement.avoid_this_cpu();
    let any_asleep = board.sleepers > 0;
    drop(board);
    if any_asleep {
        POOL.offered.notify_all();
    }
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
        seen = offers_made();
        let offer = board.offer.clone();
        drop(board);
        let Some((job, arenas)) = offer.filter(|(job, _)| number < job.threads()) else {
            continue;
        };
        // SAFETY: `run` holds the turn until the job is done, and only this thread has `number`.
        if unsafe { job.work(number, arena(&arenas, number), None) } {
            // Taking the lock puts this after the waiter's last look at the job.
            drop(lock(&POOL.board));
            POOL.finished.notify_one();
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

    use kiln_dialects::host::EntryLayout;

    use super::super::test_objects::compile_c;
    use super::super::variant::Variant;
    use super::*;
    use crate::Arg;
    use crate::launch::Shape;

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
                a->counts[id] += intact && (ulong)scratch % 128 == 0 && a->scratch == 256;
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
            Arg::value(&address),
            Arg::Local(words as usize * 8),
            Arg::value(&words),
            Arg::value(&meet),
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
            each_group_runs_once(&counting_variant(), [2, 1, 1], 64, size() > 1);
        }
    }
}
