//! The threads that run long commands and callbacks.
//!
//! A runner works on one command, and the executor's pool helps it. Runners start when they are
//! first needed, and sleep when there is nothing to do.
//!
//! Most programs wait for a command right after they enqueue it. Their own thread then runs it, and
//! waking a runner would only disturb that. So once a thread has taken a command back, one runner
//! looks in by itself after [`NAP`], and until then a new command wakes nobody.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, mem, thread};

use kiln_executor::lock;
use kiln_icd::boundary::aside;
use kiln_icd::handle::Handle;

use super::Event;

pub const STACK: usize = 8 << 20;

/// The longest that a command lies ready if the program neither waits for it nor flushes its queue.
const NAP: Duration = Duration::from_millis(1);
/// How long a thread spins before it sleeps: about what it costs to be woken.
const SPIN_TIME: Duration = Duration::from_micros(50);
/// A spinning runner leaves the program this long to take a new command back.
const GRACE: Duration = Duration::from_micros(2);

static BOARD: Mutex<Board> = Mutex::new(Board {
    tasks: BTreeMap::new(),
    latest: 0,
    runners: 0,
    sleepers: 0,
    is_one_coming: false,
    is_one_napping: false,
    was_one_taken_back: false,
});
static POSTED: Condvar = Condvar::new();
/// Changes only under the board's lock, but is what spinning runners watch.
static HAS_TASKS: AtomicBool = AtomicBool::new(false);

pub enum Task {
    Command(Handle<Event>),
    Call(Box<dyn FnOnce() + Send>),
}

/// A command's number on the board, or zero if it has never been there.
pub type Ticket = AtomicU64;

struct Board {
    tasks: BTreeMap<u64, Task>,
    latest: u64,
    runners: usize,
    sleepers: usize,
    /// A runner is spinning, waking or starting, and will soon look here.
    is_one_coming: bool,
    is_one_napping: bool,
    /// Since the last nap began.
    was_one_taken_back: bool,
}

type Guard = MutexGuard<'static, Board>;

impl Board {
    fn post(&mut self, task: Task) {
        self.latest += 1;
        if let Task::Command(event) = &task {
            event.ticket().store(self.latest, Ordering::Relaxed);
        }
        self.tasks.insert(self.latest, task);
        HAS_TASKS.store(true, Ordering::Relaxed);
    }
}

/// Unlocks the board, and has a runner come for what is on it.
fn call_runner(mut board: Guard) {
    HAS_TASKS.store(!board.tasks.is_empty(), Ordering::Relaxed);
    if board.tasks.is_empty() || board.is_one_coming {
        return;
    }
    // A few more than there are cores let commands overlap with ones that wait for the host.
    let most_runners = kiln_os::cpu_count() + 4;
    if board.sleepers > 0 {
        board.is_one_coming = true;
        drop(board);
        POSTED.notify_one();
    } else if board.runners < most_runners {
        let builder = thread::Builder::new().name("kiln-runner".into());
        // If the system refuses, the next flush or wait tries again.
        board.is_one_coming = builder.stack_size(STACK).spawn(serve).is_ok();
        board.runners += usize::from(board.is_one_coming);
    }
}

/// Has a runner start on the task now.
pub fn start(task: Task) {
    let mut board = lock(&BOARD);
    board.post(task);
    call_runner(board);
}

/// Has a runner start on the task within a [`NAP`], unless it is taken back.
pub fn defer(task: Task) {
    let mut board = lock(&BOARD);
    board.post(task);
    if !board.is_one_napping {
        call_runner(board);
    }
}

/// Has runners start on all that was deferred.
pub fn flush() {
    if HAS_TASKS.load(Ordering::Relaxed) {
        call_runner(lock(&BOARD));
    }
}

/// Tells whether the command was on the board. If so, the caller must run it.
pub fn take_back(event: &Event) -> bool {
    let mut board = lock(&BOARD);
    let task = board.tasks.remove(&event.ticket().load(Ordering::Relaxed));
    board.was_one_taken_back |= task.is_some();
    call_runner(board);
    task.is_some()
}

/// Gives `ready` a short while to become true, and tells whether it has.
pub fn spin_until(ready: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !ready() && start.elapsed() < SPIN_TIME {
        thread::yield_now();
    }
    ready()
}

/// The life of a runner.
fn serve() {
    let mut has_worked = false;
    let mut board = lock(&BOARD);
    loop {
        board.is_one_coming = false;
        if let Some((_, task)) = board.tasks.pop_first() {
            call_runner(board);
            aside(|| match task {
                Task::Command(event) => Event::run_chain(&event, |_| true),
                Task::Call(call) => call(),
            });
            (board, has_worked) = (lock(&BOARD), true);
        } else if mem::take(&mut has_worked) {
            board = linger(board);
        } else {
            board = sleep(board);
        }
    }
}

/// Another task is likely to follow the last.
fn linger(mut board: Guard) -> Guard {
    board.is_one_coming = true;
    drop(board);
    if spin_until(|| HAS_TASKS.load(Ordering::Relaxed)) {
        let start = Instant::now();
        while start.elapsed() < GRACE {
            hint::spin_loop();
        }
    }
    lock(&BOARD)
}

fn sleep(mut board: Guard) -> Guard {
    board.sleepers += 1;
    if !board.is_one_napping && mem::take(&mut board.was_one_taken_back) {
        board.is_one_napping = true;
        (board, _) = (POSTED.wait_timeout(board, NAP)).unwrap_or_else(PoisonError::into_inner);
        board.is_one_napping = false;
    } else {
        board = POSTED.wait(board).unwrap_or_else(PoisonError::into_inner);
    }
    board.sleepers -= 1;
    board
}
