//! What the pool's threads do when they have no work, or no CPU.

use std::time::{Duration, Instant};
use std::{fs, thread};

use kiln_runtime::{Arg, NdRange, Route};
use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};

use crate::harness::{Rig, on_each_driver};

fn launch(rig: &Rig) {
    let source = "kernel void k(global int *out) { out[get_global_id(0)] = 7; }";
    let (kernel, out) = (rig.kernel(source, Route::Native), rig.buffer(&[0; 1 << 14]));
    let range = NdRange::new(&[1 << 14]);
    rig.queue
        .launch(&kernel, &[Arg::Buffer(&out)], &range)
        .unwrap();
    assert_eq!(rig.read::<i32>(&out), [7; 1 << 14]);
}

fn worker_statuses() -> Vec<String> {
    let threads = fs::read_dir("/proc/self/task").unwrap();
    let statuses = threads.flat_map(|task| fs::read_to_string(task?.path().join("status")));
    statuses
        .filter(|status| status.contains("kiln-worker"))
        .collect()
}

#[test]
fn idle_workers_sleep() {
    on_each_driver(|rig| {
        launch(rig);
        let workers = thread::available_parallelism().unwrap().get() - 1;
        let is_asleep = |status: &&String| status.contains("S (sleeping)");
        let start = Instant::now();
        while worker_statuses().iter().filter(is_asleep).count() < workers {
            assert!(start.elapsed() < Duration::from_secs(60), "a worker spins");
            thread::sleep(Duration::from_millis(1));
        }
    });
}

#[test]
fn a_program_with_one_cpu_gets_no_workers() {
    on_each_driver(|rig| {
        let mut only = CpuSet::new();
        only.set(sched_getcpu());
        sched_setaffinity(None, &only).unwrap();
        launch(rig);
        assert_eq!(worker_statuses(), [""; 0]);
    });
}
