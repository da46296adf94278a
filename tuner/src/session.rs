//! The search as it runs: a thread for each device asks for candidates and reports on them, until
//! the time is up, the user interrupts, or none is left.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use kiln_jobs::terminal;
use kiln_jobs::worker::{DeviceSlot, Stopped, Variant, Worker};

use crate::device_runner::DeviceRunner;
use crate::forest::Point;
use crate::journal::{Journal, Outcome, Trial};
use crate::search::{Search, Strategy};
use crate::space::Space;
use crate::summary::describe;
use crate::workload::Workload;

const TICK: Duration = Duration::from_millis(20);

pub struct Session<'a> {
    pub workload: &'a Workload,
    pub space: &'a Space,
    pub strategy: Strategy,
    pub deadline: Instant,
    pub interrupted: &'a AtomicBool,
}

struct Progress<'a> {
    search: Search<'a>,
    journal: &'a mut Journal,
    /// From the best down, and at least the default's.
    speedups: Vec<f64>,
    start: Instant,
    earlier_seconds: f64,
}

impl Session<'_> {
    /// Gives the devices that still work. `worker` has run the default on the first.
    pub fn run<'s>(
        &self,
        devices: &'s [DeviceSlot],
        mut worker: Option<Worker>,
        journal: &mut Journal,
    ) -> Result<Vec<&'s DeviceSlot>> {
        let allows = |point: &[usize]| self.space.allows(point);
        let (sizes, start) = (self.space.value_counts(), self.space.start.clone());
        let seed = self.workload.launch.seed ^ journal.trials.len() as u64;
        let mut progress = Progress {
            search: Search::new(sizes, start, &allows, self.strategy, seed),
            speedups: vec![1.0],
            start: Instant::now(),
            earlier_seconds: journal.trials.last().map_or(0.0, |last| last.at_seconds),
            journal,
        };
        for trial in progress.journal.trials.clone() {
            if let Some(point) = self.space.point(&trial.settings) {
                progress.learn(point, &trial.outcome);
            }
        }
        let (progress, halt) = (Mutex::new(progress), Arc::new(AtomicBool::new(false)));
        let alive = thread::scope(|scope| {
            let threads = devices.iter().map(|device| {
                let runner =
                    DeviceRunner::new(self.workload, device, worker.take(), Arc::clone(&halt));
                scope.spawn(|| self.work(runner, &progress))
            });
            let threads: Vec<_> = threads.collect();
            self.watch(&progress, || {
                threads.iter().all(|runner| runner.is_finished())
            });
            halt.store(true, Ordering::Relaxed);
            let ended = threads.into_iter().map(|runner| runner.join());
            let ended = ended.map(|ended| ended.expect("a runner does not panic"));
            ended.collect::<Result<Vec<bool>>>()
        })?;
        let devices = devices.iter().zip(alive).filter(|(_, is_alive)| *is_alive);
        Ok(devices.map(|(device, _)| device).collect())
    }

    fn is_over(&self) -> bool {
        Instant::now() >= self.deadline || self.interrupted.load(Ordering::Relaxed)
    }

    fn watch(&self, progress: &Mutex<Progress>, all_done: impl Fn() -> bool) {
        let start = Instant::now();
        let length = self.deadline.saturating_duration_since(start);
        let bar = terminal::progress(length.as_millis() as u64, "searching");
        while !self.is_over() && !all_done() {
            let (tried, best) = {
                let progress = lock(progress);
                (progress.journal.trials.len(), progress.speedups[0])
            };
            bar.set_message(format!("{tried} tried, best {best:.2}x"));
            bar.set_position(start.elapsed().as_millis() as u64);
            thread::sleep(TICK);
        }
    }

    /// Whether the device still works at the end.
    fn work(&self, mut runner: DeviceRunner, progress: &Mutex<Progress>) -> Result<bool> {
        while !self.is_over() {
            let Some((point, bar)) = lock(progress).next_candidate() else {
                break;
            };
            let variant = self.space.variant(&point);
            if variant == Variant::default() {
                lock(progress).search.learn(point, 0.0);
                continue;
            }
            match runner.evaluate(&variant, bar) {
                Ok(outcome) => lock(progress).record(self.space, point, outcome, runner.device)?,
                Err(error) if matches!(error.downcast_ref(), Some(Stopped::Halted)) => break,
                // No other device gets this candidate, as it may be what took the server down.
                Err(error) => {
                    runner.device.report_loss(&error);
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

fn lock<'m, 'a>(progress: &'m Mutex<Progress<'a>>) -> MutexGuard<'m, Progress<'a>> {
    progress.lock().expect("a runner does not panic")
}

impl Progress<'_> {
    /// With the speed-up to measure it against: the third best, as the very best is often luck.
    fn next_candidate(&mut self) -> Option<(Point, f64)> {
        let bar = self.speedups.get(2).map_or(1.0, |third| third.max(1.0));
        Some((self.search.propose()?, bar))
    }

    fn learn(&mut self, point: Point, outcome: &Outcome) {
        let speedup = outcome.speedup();
        (self.search).learn(point, speedup.map_or(f64::INFINITY, |s| -s.ln()));
        self.speedups.extend(speedup);
        self.speedups.sort_by(|a, b| b.total_cmp(a));
    }

    fn record(
        &mut self,
        space: &Space,
        point: Point,
        outcome: Outcome,
        device: &DeviceSlot,
    ) -> Result<()> {
        let trial = Trial {
            settings: space.settings(&point),
            at_seconds: self.earlier_seconds + self.start.elapsed().as_secs_f64(),
            device: device.name.clone(),
            outcome,
        };
        let best = self.speedups[0];
        if let Some(speedup) = trial.outcome.speedup().filter(|&s| s > 1.02 * best) {
            let (seconds, settings) = (trial.at_seconds, describe(&trial.settings));
            terminal::note(format_args!("{seconds:5.1} s  {speedup:.2}x  {settings}"));
        }
        self.learn(point, &trial.outcome);
        self.journal.add(trial)
    }
}
