//! The threads that compile in the background. They end when nothing is left to build, and nobody
//! waits for them at exit.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use kiln_os::{Affinity, cpu_count};

use crate::{FloatMode, activity, lock};

/// Each has an LLVM helper of its own.
const MOST_BUILDERS: usize = 4;
const STACK_BYTES: usize = 8 << 20;
/// The cores count as idle once no launch has been shared out for so long.
const LULL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Urgency {
    /// It gains less in this process than it would take from launches, so it waits for idle cores.
    Idle,
    /// It may repay in a later launch or process, so it gives way to the launches of this one.
    Low,
    /// An earlier process ended without it, so a launch will wait for it, and perhaps for long.
    Overdue,
    /// A launch is likely to wait for it.
    Soon,
    /// Launches run slowly for lack of it. The number is their time over that of the build.
    Hot(f64),
}

pub trait Build: Send + Sync {
    fn urgency(&self) -> Urgency;

    fn run(self: Arc<Self>);
}

struct Queue {
    /// What nobody holds any longer is not built.
    waiting: Vec<Weak<dyn Build>>,
    builders: usize,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue {
    waiting: Vec::new(),
    builders: 0,
});
static SUBMITTED: Condvar = Condvar::new();
static HOT_BUILDS: AtomicUsize = AtomicUsize::new(0);
static AFFINITY: OnceLock<Option<Affinity>> = OnceLock::new();

/// This belongs on the application's thread. Builders may be started by threads that are held to
/// one CPU, and their helpers would inherit that.
pub fn prepare() {
    AFFINITY.get_or_init(Affinity::of_this_thread);
}

/// How many builds are under way that launches should leave a core for.
pub fn hot_builds() -> usize {
    HOT_BUILDS.load(Ordering::Relaxed)
}

pub fn submit(build: &Arc<impl Build + 'static>) {
    let (urgency, mut queue) = (build.urgency(), lock(&QUEUE));
    queue.waiting.push(Arc::downgrade(build) as _);
    SUBMITTED.notify_one();
    add_builder(&mut queue, urgency);
}

fn add_builder(queue: &mut Queue, urgency: Urgency) {
    if queue.builders < most_builders(urgency) {
        let builder = thread::Builder::new().name("kiln-build".into());
        // If the system refuses, the next call tries again.
        queue.builders += usize::from(builder.stack_size(STACK_BYTES).spawn(serve).is_ok());
    }
}

fn most_builders(urgency: Urgency) -> usize {
    match urgency {
        Urgency::Idle | Urgency::Low => 1,
        Urgency::Soon => (cpu_count() - 1).clamp(1, MOST_BUILDERS),
        Urgency::Overdue | Urgency::Hot(_) => cpu_count().min(MOST_BUILDERS),
    }
}

/// The most urgent build, and of equals the oldest. With none, this thread is no longer counted.
fn take() -> Option<(Arc<dyn Build>, Urgency)> {
    let mut queue = lock(&QUEUE);
    let mut is_lull = false;
    loop {
        queue.waiting.retain(|build| build.strong_count() > 0);
        let builds = queue.waiting.iter().enumerate();
        let builds = builds.filter_map(|(position, build)| Some((position, build.upgrade()?)));
        let best = (builds.map(|(position, build)| (build.urgency(), position, build)))
            .reduce(|best, next| if next.0 > best.0 { next } else { best })
            .filter(|best| queue.builders <= most_builders(best.0));
        let Some((urgency, position, build)) = best else {
            queue.builders -= 1;
            return None;
        };
        if is_lull || urgency > Urgency::Idle {
            queue.waiting.remove(position);
            // Builders may have left while work for fewer of them came first.
            if !queue.waiting.is_empty() {
                add_builder(&mut queue, urgency);
            }
            return Some((build, urgency));
        }
        drop(build);
        let (before, waited) = (activity::now(), SUBMITTED.wait_timeout(queue, LULL));
        let (guard, timeout) = waited.unwrap_or_else(PoisonError::into_inner);
        (queue, is_lull) = (
            guard,
            timeout.timed_out() && activity::is_idle_since(before),
        );
    }
}

fn serve() {
    let _mode = FloatMode::enter(false);
    if let Some(Some(affinity)) = AFFINITY.get() {
        affinity.adopt();
    }
    while let Some((build, urgency)) = take() {
        let is_hot = usize::from(matches!(urgency, Urgency::Hot(_)));
        kiln_compiler::set_at_leisure(urgency <= Urgency::Low);
        HOT_BUILDS.fetch_add(is_hot, Ordering::Relaxed);
        // The panic has been printed, and the code that was to be replaced goes on serving.
        let _ = panic::catch_unwind(AssertUnwindSafe(|| build.run()));
        HOT_BUILDS.fetch_sub(is_hot, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Sender};

    use super::*;

    struct Signal(Urgency, Sender<Urgency>);

    impl Build for Signal {
        fn urgency(&self) -> Urgency {
            self.0
        }

        fn run(self: Arc<Self>) {
            self.1.send(self.0).unwrap();
        }
    }

    #[test]
    fn an_idle_build_waits_for_launches_to_end_and_holds_up_no_other() {
        let (sender, built) = mpsc::channel();
        let builds = [Urgency::Idle, Urgency::Low].map(|urgency| Signal(urgency, sender.clone()));
        let builds = builds.map(Arc::new);
        activity::during(|| {
            builds.iter().for_each(submit);
            assert!(built.recv() == Ok(Urgency::Low));
            assert!(built.recv_timeout(5 * LULL).is_err());
        });
        assert!(built.recv() == Ok(Urgency::Idle));
    }
}
