//! Keeps the workers off the CPU of the thread that brings a job.
//!
//! Linux likes to wake a thread on its waker's CPU, above all in a virtual machine, and takes
//! milliseconds to move it. Many launches are over by then, having used one core.

use rustix::thread::{CpuSet, Pid, gettid, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// The CPUs that a thread may run on.
#[derive(Clone, Copy)]
pub struct Affinity(CpuSet);

impl Affinity {
    pub fn of_this_thread() -> Option<Affinity> {
        sched_getaffinity(None).ok().map(Affinity)
    }

    /// A refusal leaves the thread where it may run now.
    pub fn adopt(&self) {
        let _ = sched_setaffinity(None, &self.0);
    }
}

#[derive(Default)]
pub struct Placement {
    /// Each worker, with the CPUs that it was started on.
    workers: Vec<(Pid, CpuSet)>,
    avoided: Option<usize>,
}

impl Placement {
    pub const fn new() -> Placement {
        Placement {
            workers: Vec::new(),
            avoided: None,
        }
    }

    pub fn add_this_thread(&mut self) {
        if let Ok(allowed) = sched_getaffinity(None) {
            self.workers.push((gettid(), allowed));
            self.avoided = None;
        }
    }

    pub fn avoid_this_cpu(&mut self) {
        let cpu = sched_getcpu();
        if self.avoided.replace(cpu) == Some(cpu) || cpu >= CpuSet::MAX_CPU {
            return;
        }
        for &(worker, mut allowed) in &self.workers {
            allowed.unset(cpu);
            // A refusal, as of an empty set, only leaves the choice to the scheduler.
            let _ = sched_setaffinity(Some(worker), &allowed);
        }
    }
}

/// Leaves this thread about a thirtieth of a core that another thread wants too.
pub fn give_way() {
    // On Linux that is the thread's, and not the process's. If it is refused, the work only comes sooner.
    let _ = rustix::process::nice(15);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_keeps_every_cpu_but_that_of_the_latest_job() {
        let allowed = sched_getaffinity(None).unwrap();
        let placement = &mut Placement::new();
        placement.add_this_thread();
        for cpu in (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)) {
            let bring_job = || {
                let mut only = CpuSet::new();
                only.set(cpu);
                sched_setaffinity(None, &only).unwrap();
                placement.avoid_this_cpu();
            };
            std::thread::scope(|scope| scope.spawn(bring_job).join().unwrap());
            let mut expected = allowed;
            if allowed.count() > 1 {
                expected.unset(cpu);
            }
            assert_eq!(sched_getaffinity(None).unwrap(), expected);
        }
        sched_setaffinity(None, &allowed).unwrap();
    }
}
