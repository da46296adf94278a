//! One device's share of the work: a worker that builds, checks and times candidates, and that is
//! replaced when a candidate takes it down.
//!
//! A candidate is always timed in turn with the default, on the same buffers. So its speed-up
//! holds while the machine's speed drifts, and can be compared with those from other devices.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::Result;
use kiln_jobs::worker::{DEFAULT_SLOT, DeviceSlot, Prepared, Stopped, Variant, Worker};

use crate::journal::Outcome;
use crate::workload::{TURN, Workload};

/// After each round, a candidate goes on only if it has reached this share of the bar. So the more
/// a figure matters, the less of it is luck.
const KEEP_ABOVE: [f64; 8] = [0.4, 0.65, 0.8, 0.9, 0.95, 1.0, 1.0, 1.0];
/// With fewer rounds, it counts as dropped.
const FULL_ROUNDS: usize = 4;
/// Two rounds are enough if they take this long.
const LONG_MEASUREMENT: Duration = Duration::from_millis(200);
/// A run of this many seconds is not chance, so one is enough to drop a candidate.
const LONG_RUN: f64 = 0.02;

const CANDIDATE_SLOT: usize = DEFAULT_SLOT + 1;

pub struct DeviceRunner<'a> {
    workload: &'a Workload,
    pub device: &'a DeviceSlot,
    worker: Option<Worker>,
    /// Ends whatever the worker is doing.
    halt: Arc<AtomicBool>,
}

impl<'a> DeviceRunner<'a> {
    /// A `worker` must have run the workload's job on `device`. Otherwise one is started when needed.
    pub fn new(
        workload: &'a Workload,
        device: &'a DeviceSlot,
        mut worker: Option<Worker>,
        halt: Arc<AtomicBool>,
    ) -> DeviceRunner<'a> {
        if let Some(worker) = &mut worker {
            worker.halt_on(Arc::clone(&halt));
        }
        DeviceRunner {
            workload,
            device,
            worker,
            halt,
        }
    }

    /// Runs `work`, which may leave the worker dead or damaged if it fails. That is then the
    /// candidate's outcome, while an error means that the runner cannot go on.
    fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Worker) -> Result<T>,
    ) -> Result<Result<T, Outcome>> {
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => self.start_worker()?,
        };
        match work(&mut worker) {
            Ok(done) => {
                self.worker = Some(worker);
                Ok(Ok(done))
            }
            Err(error) => match error.downcast_ref() {
                Some(Stopped::Halted | Stopped::ServerGone(_)) => Err(error),
                _ => {
                    // A server's end can look like the candidate's failure, until nothing runs.
                    if self.device.server.is_some() {
                        self.worker = Some(self.start_worker()?);
                    }
                    Ok(Err(failure(format!("{error:#}"))))
                }
            },
        }
    }

    fn start_worker(&self) -> Result<Worker> {
        let started = (self.workload).start_worker(self.device, Arc::clone(&self.halt));
        started.map_err(|error| match &self.device.server {
            Some(server) if !error.is::<Stopped>() => {
                error.context(Stopped::ServerGone(server.clone()))
            }
            _ => error.context("the default no longer runs"),
        })
    }

    /// Builds `variant` into `slot`, runs it once on the first inputs, and checks its results.
    pub fn prepare(&mut self, slot: usize, variant: &Variant) -> Result<Result<Prepared, Outcome>> {
        let workload = self.workload;
        let answer = self.attempt(|worker| worker.prepare(slot, variant, workload.time_limit))?;
        let prepared = match answer.and_then(|built| built.map_err(failure)) {
            Ok(prepared) => prepared,
            Err(outcome) => return Ok(Err(outcome)),
        };
        let Some(reason) = workload.mismatch(variant, &prepared) else {
            return Ok(Ok(prepared));
        };
        // It may have written outside its buffers too.
        self.worker = None;
        Ok(Err(Outcome::Wrong { reason }))
    }

    /// The seconds of each run in one turn.
    pub fn time(&mut self, slot: usize) -> Result<Result<Vec<f64>, Outcome>> {
        let time_limit = self.workload.time_limit;
        self.attempt(|worker| worker.time(slot, TURN, time_limit))
    }

    /// `bar` is the speed-up that a candidate needs to be of interest.
    pub fn evaluate(&mut self, variant: &Variant, bar: f64) -> Result<Outcome> {
        let first_run = match self.prepare(CANDIDATE_SLOT, variant)? {
            Ok(prepared) => prepared.seconds,
            Err(outcome) => return Ok(outcome),
        };
        // Elsewhere a driver may count its own compiling as part of the first run.
        if let Some(outcome) = self
            .hopeless(first_run, bar)
            .filter(|_| self.workload.is_native())
        {
            return Ok(outcome);
        }
        // The best times are those that other work on the machine has disturbed least.
        let (start, mut best) = (Instant::now(), [f64::INFINITY; 2]);
        for (share, round) in KEEP_ABOVE.into_iter().zip(1..) {
            for (slot, best) in [CANDIDATE_SLOT, DEFAULT_SLOT].into_iter().zip(&mut best) {
                match self.time(slot)? {
                    Ok(samples) => *best = samples.into_iter().fold(*best, f64::min),
                    Err(outcome) => return Ok(outcome),
                }
            }
            let speedup = best[1] / best[0];
            if speedup < share * bar && round < FULL_ROUNDS {
                return Ok(Outcome::Dropped { speedup });
            }
            if speedup < share * bar || (round > 1 && start.elapsed() > LONG_MEASUREMENT) {
                break;
            }
        }
        let speedup = best[1] / best[0];
        Ok(Outcome::Measured { speedup })
    }

    fn hopeless(&self, seconds: f64, bar: f64) -> Option<Outcome> {
        let speedup = self.workload.default_seconds / seconds;
        (seconds > LONG_RUN && speedup < bar / 4.0).then_some(Outcome::Dropped { speedup })
    }
}

/// A compiler's message may run to pages.
fn failure(message: String) -> Outcome {
    let reason = message.lines().take(6).collect::<Vec<_>>().join("\n");
    Outcome::Failed { reason }
}
