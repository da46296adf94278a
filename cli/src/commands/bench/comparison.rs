//! Measures one launch under every compiler.
//!
//! Each compiler has a fresh worker, and only one works at a time. They take many short turns, so
//! that a slow spell of the machine falls on all of them alike.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use kiln_jobs::job::Job;
use kiln_jobs::launch::Launch;
use kiln_jobs::worker::{DeviceInfo, Environment, Purpose, Worker};
use kiln_runtime::{Route, Routing};

use super::BenchFlags;
use super::results::{Outcome, Timing};

/// The turns that each compiler gets if the budget allows.
const ROUNDS: u32 = 10;
/// The turns that it gets in any case.
const FEWEST_ROUNDS: usize = 3;

const DRIVER: Routing = Routing {
    route: Some(Route::Driver),
    strict: false,
};

struct Contender {
    worker: Worker,
    device: DeviceInfo,
    /// Who is meant, in a message.
    title: String,
}

/// Kiln comes first, then any other compiler of Kiln's device, then those of `--against`.
pub struct Comparison(Vec<Contender>);

impl Comparison {
    pub fn open(flags: &BenchFlags, environment: &Environment) -> Result<Comparison> {
        let open = |drivers, device| {
            let purpose = Purpose::Bench { drivers };
            let (worker, device) =
                Worker::open(environment, purpose, device, flags.device.timeout)?;
            let title = format!("the compiler of {}", device.driver);
            anyhow::Ok(Contender {
                worker,
                device,
                title,
            })
        };
        let own = flags.device.device.as_deref();
        let mut contenders = vec![open(None, own)?];
        if !contenders[0].device.is_kilns() {
            contenders.push(open(None, own)?);
        }
        contenders[0].title = "Kiln".into();
        for peer in &flags.against {
            let path = Path::new(peer);
            let is_path = peer.ends_with(".icd") || (peer.contains('/') && path.exists());
            let contender = match is_path {
                true if !path.exists() => Err(anyhow!("there is no such file")),
                true => open(Some(path), None),
                false => open(None, Some(peer)),
            };
            contenders.push(contender.with_context(|| format!("`--against {peer}`"))?);
        }
        Ok(Comparison(contenders))
    }

    /// Kiln's device.
    pub fn device(&self) -> &DeviceInfo {
        &self.0[0].device
    }

    pub fn run(mut self, name: &str, launch: &Launch, flags: &BenchFlags) -> Result<Outcome> {
        let (kiln, peers) = self.0.split_first_mut().context("there is no compiler")?;
        let program = (kiln.worker).build(launch, flags.device.routing())?;
        let job = Job::new(launch, &program)?;
        let expectations = job.expectations(launch)?;
        let mut firsts = vec![kiln.worker.start(&job)?];
        let mut mismatches = Vec::new();
        for expectation in &expectations {
            mismatches.extend(kiln.worker.mismatch(&job, expectation, launch.tolerance)?);
        }
        for peer in peers {
            let built = peer.worker.build_untuned(launch, DRIVER);
            let first = built.and_then(|_| peer.worker.start(&job));
            firsts.push(first.with_context(|| format!("with {}", peer.title))?);
            mismatches.extend(compare(kiln, peer, launch, &job)?);
        }
        let samples = self.take_turns(flags.budget, flags.kernel_time)?;
        let timings = (self.0.iter().zip(firsts).zip(samples))
            .map(|((contender, first), samples)| Timing::new(&contender.device, first, samples));
        Ok(Outcome::new(
            name,
            job.kernels().join(", "),
            timings.collect(),
            mismatches,
        ))
    }

    /// The seconds of each launch, for each contender.
    fn take_turns(&mut self, budget: Duration, by_driver: bool) -> Result<Vec<Vec<f64>>> {
        let count = self.0.len();
        let turn = budget / (ROUNDS * count as u32);
        let mut samples = vec![Vec::new(); count];
        let start = Instant::now();
        for round in (0..).take_while(|&round| round < FEWEST_ROUNDS || start.elapsed() < budget) {
            for index in (0..count).map(|place| (place + round) % count) {
                let Contender { worker, title, .. } = &mut self.0[index];
                let measured = worker.measure(turn, by_driver);
                samples[index].extend(measured.with_context(|| format!("with {title}"))?);
            }
        }
        Ok(samples)
    }
}

/// How Kiln's buffers differ from a peer's, after one launch each.
fn compare(
    kiln: &mut Contender,
    peer: &mut Contender,
    launch: &Launch,
    job: &Job,
) -> Result<Vec<String>> {
    let origin = format!("the result of {}", peer.title);
    let mut mismatches = Vec::new();
    for (place, memory) in job.buffers.iter().enumerate() {
        let expectation = memory.expecting(&peer.worker.read(place)?, &origin, launch);
        mismatches.extend(expectation.mismatch(&kiln.worker.read(place)?, launch.tolerance));
    }
    Ok(mismatches)
}
