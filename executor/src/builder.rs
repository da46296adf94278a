//! The threads that compile in the background. They end when nothing is left to build, and nobody
//! waits for them at exit.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::thread;

use kiln_os::{Affinity, cpu_count};

use crate::{FloatMode, lock};

/// Each has an LLVM helper of its own.
const MOST_BUILDERS: usize = 4;
const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Urgency {
    /// It may repay in a later launch or process, so it gives way to the launches of this one.
    Low,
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
    if queue.builders < most_builders(urgency) {
        let builder = thread::Builder::new().name("kiln-build".into());
        // If the system refuses, the next call tries again.
        queue.builders += usize::from(builder.stack_size(STACK_BYTES).spawn(serve).is_ok());
    }
}

fn most_builders(urgency: Urgency) -> usize {
    match urgency {
        Urgency::Low => 1,
        Urgency::Soon => (cpu_count() - 1).clamp(1, MOST_BUILDERS),
        Urgency::Hot(_) => cpu_count().min(MOST_BUILDERS),
    }
}

/// The most urgent build, and of equals the oldest. With none, this thread is no longer counted.
fn take() -> Option<(Arc<dyn Build>, Urgency)> {
    let mut queue = lock(&QUEUE);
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
    queue.waiting.remove(position);
    Some((build, urgency))
}

fn serve() {
    let _mode = FloatMode::enter(false);
    if let Some(Some(affinity)) = AFFINITY.get() {
        affinity.adopt();
    }
    while let Some((build, urgency)) = take() {
        let is_hot = usize::from(matches!(urgency, Urgency::Hot(_)));
        kiln_compiler::set_at_leisure(urgency == Urgency::Low);
        HOT_BUILDS.fetch_add(is_hot, Ordering::Relaxed);
        // The panic has been printed, and the code that was to be replaced goes on serving.
        let _ = panic::catch_unwind(AssertUnwindSafe(|| build.run()));
        HOT_BUILDS.fetch_sub(is_hot, Ordering::Relaxed);
    }
}
