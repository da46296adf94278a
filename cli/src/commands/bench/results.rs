//! What `kiln bench` found, in the form that `--json` prints.

use kiln_jobs::statistics::{median, spread};
use kiln_jobs::worker::{DeviceInfo, FirstLaunch};
use serde::Serialize;

use super::baseline::Change;

/// One launch under one compiler.
#[derive(Serialize)]
pub struct Timing {
    #[serde(flatten)]
    pub device: DeviceInfo,
    pub route: String,
    pub fallback: Option<String>,
    pub schedule: Option<String>,
    pub median_seconds: f64,
    /// The distance between the quartiles, as a share of the median.
    pub spread: f64,
    pub samples: usize,
    pub compile_seconds: f64,
}

impl Timing {
    /// There must be at least one sample.
    pub fn new(device: &DeviceInfo, first: FirstLaunch, samples: Vec<f64>) -> Timing {
        Timing {
            device: device.clone(),
            route: first.route,
            fallback: first.fallback,
            schedule: first.schedule,
            median_seconds: median(&samples),
            spread: spread(&samples),
            samples: samples.len(),
            compile_seconds: first.compile_seconds,
        }
    }
}

#[derive(Serialize)]
pub struct Peer {
    #[serde(flatten)]
    pub timing: Timing,
    /// The peer's median over Kiln's: above 1 when Kiln is faster.
    pub ratio: f64,
}

/// One launch under every compiler.
#[derive(Serialize)]
pub struct Outcome {
    pub name: String,
    pub kernel: String,
    pub kiln: Timing,
    pub peers: Vec<Peer>,
    pub mismatches: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Change>,
}

impl Outcome {
    /// Kiln's timing comes first.
    pub fn new(
        name: &str,
        kernel: String,
        mut timings: Vec<Timing>,
        mismatches: Vec<String>,
    ) -> Outcome {
        let kiln = timings.remove(0);
        let peers = timings.into_iter().map(|timing| Peer {
            ratio: timing.median_seconds / kiln.median_seconds,
            timing,
        });
        Outcome {
            name: name.to_owned(),
            kernel,
            peers: peers.collect(),
            kiln,
            mismatches,
            baseline: None,
        }
    }
}

/// One peer against Kiln, over all launches.
#[derive(Serialize)]
pub struct Mean {
    #[serde(flatten)]
    pub device: DeviceInfo,
    pub ratio: f64,
    pub compile_ratio: f64,
}

#[derive(Serialize)]
struct Failure {
    name: String,
    error: String,
}

#[derive(Default, Serialize)]
pub struct Results {
    pub launches: Vec<Outcome>,
    pub geometric_means: Vec<Mean>,
    failures: Vec<Failure>,
}

impl Results {
    pub fn add(&mut self, outcome: Outcome) {
        self.launches.push(outcome);
        let launches = &self.launches;
        let means = launches[0].peers.iter().enumerate().map(|(index, peer)| {
            let compile_ratio = |outcome: &Outcome| {
                outcome.peers[index].timing.compile_seconds / outcome.kiln.compile_seconds
            };
            Mean {
                device: peer.timing.device.clone(),
                ratio: geometric_mean(launches.iter().map(|outcome| outcome.peers[index].ratio)),
                compile_ratio: geometric_mean(launches.iter().map(compile_ratio)),
            }
        });
        self.geometric_means = means.collect();
    }

    pub fn add_failure(&mut self, name: &str, error: &anyhow::Error) {
        let (name, error) = (name.to_owned(), format!("{error:#}"));
        self.failures.push(Failure { name, error });
    }

    /// The launches that are slower than their baseline.
    pub fn regressed(&self) -> Vec<&str> {
        let is_slower = |o: &&Outcome| o.baseline.as_ref().is_some_and(|change| change.regressed);
        let slower = self.launches.iter().filter(is_slower);
        slower.map(|outcome| outcome.name.as_str()).collect()
    }

    /// The launches that failed, and those whose results differ.
    pub fn faulty(&self) -> Vec<&str> {
        let differing = self.launches.iter().filter(|o| !o.mismatches.is_empty());
        let failed = self.failures.iter().map(|failure| failure.name.as_str());
        failed.chain(differing.map(|o| o.name.as_str())).collect()
    }
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opposite_ratios_cancel_in_the_mean() {
        assert!((geometric_mean([8.0, 0.125, 27.0].into_iter()) - 3.0).abs() < 1e-12);
    }
}
