//! Measures one launch under every compiler.
//!
//! Each compiler has a fresh worker, and only one works at a time. They take many short turns, so
//! that a slow spell of the machine falls on all of them alike.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

use super::results::{Outcome, Timing};
use crate::cli::{BenchFlags, RouteChoice};
use crate::data::{Argument, Expectation};
use crate::launch::{KernelInfo, Launch};
use crate::worker::{DeviceInfo, Purpose, Worker};

/// The turns that each compiler gets if the budget allows.
const ROUNDS: u32 = 10;
/// The turns that it gets in any case.
const FEWEST_ROUNDS: usize = 3;

struct Contender {
    worker: Worker,
    device: DeviceInfo,
    /// Who is meant, in a message.
    title: String,
}

/// Kiln comes first, then the compiler of Kiln's device, then those of `--against`.
pub struct Contest(Vec<Contender>);

impl Contest {
    pub fn open(flags: &BenchFlags) -> Result<Contest> {
        let open = |drivers, device| {
            let purpose = Purpose::Bench { drivers };
            let (worker, device) = Worker::open(purpose, device, flags.device.timeout)?;
            let title = format!("the compiler of {}", device.driver);
            anyhow::Ok(Contender {
                worker,
                device,
                title,
            })
        };
        let own = flags.device.device.as_deref();
        let mut contenders = vec![open(None, own)?, open(None, own)?];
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
        Ok(Contest(contenders))
    }

    pub fn run(mut self, name: &str, launch: &Launch, flags: &BenchFlags) -> Result<Outcome> {
        let (kiln, peers) = self.0.split_first_mut().context("there is no compiler")?;
        let kernel = (kiln.worker).build(launch, flags.device.route, flags.device.strict)?;
        let arguments = launch.arguments(&kernel)?;
        let expectations = launch.expectations(&kernel, &arguments)?;
        let mut firsts = vec![kiln.worker.start(launch, &arguments)?];
        let mut mismatches = Vec::new();
        for (position, expectation) in expectations {
            mismatches.extend(expectation.mismatch(&kiln.worker.read(position)?, launch.tolerance));
        }
        for peer in peers {
            let built = peer.worker.build(launch, RouteChoice::Driver, false);
            let first = built.and_then(|_| peer.worker.start(launch, &arguments));
            firsts.push(first.with_context(|| format!("with {}", peer.title))?);
            mismatches.extend(compare(kiln, peer, launch, &kernel, &arguments)?);
        }
        let samples = self.take_turns(flags.budget)?;
        let timings = (self.0.iter().zip(firsts).zip(samples))
            .map(|((contender, first), samples)| Timing::new(&contender.device, first, samples));
        Ok(Outcome::new(
            name,
            kernel.name,
            timings.collect(),
            mismatches,
        ))
    }

    /// The seconds of each launch, for each contender.
    fn take_turns(&mut self, budget: Duration) -> Result<Vec<Vec<f64>>> {
        let count = self.0.len();
        let turn = budget / (ROUNDS * count as u32);
        let mut samples = vec![Vec::new(); count];
        let start = Instant::now();
        for round in (0..).take_while(|&round| round < FEWEST_ROUNDS || start.elapsed() < budget) {
            for index in (0..count).map(|place| (place + round) % count) {
                let Contender { worker, title, .. } = &mut self.0[index];
                let measured = worker.measure(turn);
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
    kernel: &KernelInfo,
    arguments: &[Argument],
) -> Result<Vec<String>> {
    let origin = format!("the result of {}", peer.title);
    let mut mismatches = Vec::new();
    for (position, (parameter, argument)) in kernel.parameters.iter().zip(arguments).enumerate() {
        if let Argument::Buffer(buffer) = argument {
            let theirs = peer.worker.read(position)?;
            let expectation = Expectation::new(&parameter.name, buffer, &origin, &theirs);
            mismatches.extend(expectation.mismatch(&kiln.worker.read(position)?, launch.tolerance));
        }
    }
    Ok(mismatches)
}
