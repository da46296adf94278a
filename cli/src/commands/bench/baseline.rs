//! Kiln's times from an earlier `kiln bench`, and the launches that have become slower since.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use kiln_jobs::files;
use kiln_jobs::terminal::duration;
use kiln_jobs::worker::DeviceInfo;
use serde::{Deserialize, Serialize};

use super::results::Outcome;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    #[serde(flatten)]
    device: DeviceInfo,
    launches: Vec<Record>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    name: String,
    median_seconds: f64,
    spread: f64,
}

/// One launch against its record.
#[derive(Serialize)]
pub struct Change {
    median_seconds: f64,
    /// The new median over the baseline's: above 1 when the launch has become slower.
    pub ratio: f64,
    pub regressed: bool,
}

impl Baseline {
    /// There must be at least one outcome.
    pub fn of(outcomes: &[Outcome]) -> Baseline {
        let record = |outcome: &Outcome| Record {
            name: outcome.name.clone(),
            median_seconds: outcome.kiln.median_seconds,
            spread: outcome.kiln.spread,
        };
        Baseline {
            version: VERSION,
            device: outcomes[0].kiln.device.clone(),
            launches: outcomes.iter().map(record).collect(),
        }
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write(
            path,
            (serde_json::to_string_pretty(self)? + "\n").as_bytes(),
        )
    }

    /// Reads a baseline, which must know at least one of the launches with these `names`.
    pub fn read(path: &Path, names: &[String]) -> Result<Baseline> {
        let text = files::read_text(path)?;
        let baseline = Baseline::parse(&text)
            .with_context(|| format!("`{}` is not a usable baseline", path.display()))?;
        ensure!(
            names.iter().any(|name| baseline.record(name).is_some()),
            "the baseline `{}` has none of these launches",
            path.display()
        );
        Ok(baseline)
    }

    fn parse(text: &str) -> Result<Baseline> {
        let json: serde_json::Value = serde_json::from_str(text)?;
        let version = json.get("version");
        let version = version.context("`--save-baseline` writes those, and not `--json`")?;
        ensure!(
            version == VERSION,
            "it has version {version}, but this Kiln reads only version {VERSION}"
        );
        let baseline: Baseline = serde_json::from_str(text)?;
        for Record {
            name,
            median_seconds,
            spread,
        } in &baseline.launches
        {
            ensure!(
                *median_seconds > 0.0 && *spread >= 0.0,
                "`{name}` has no real time"
            );
        }
        Ok(baseline)
    }

    fn record(&self, name: &str) -> Option<&Record> {
        self.launches.iter().find(|record| record.name == name)
    }

    /// A driver's new version may well be what is being tried, but another device's times tell
    /// nothing.
    pub fn check_device(&self, device: &DeviceInfo) -> Result<()> {
        let (then, now) = (&self.device.device, &device.device);
        ensure!(
            then == now,
            "the baseline is of the device `{then}`, but this is `{now}`"
        );
        Ok(())
    }

    /// `allowed` is the share by which a launch may be slower.
    pub fn compare(&self, outcome: &Outcome, allowed: f64) -> Option<Change> {
        let (record, now) = (self.record(&outcome.name)?, &outcome.kiln);
        let ratio = now.median_seconds / record.median_seconds;
        Some(Change {
            median_seconds: record.median_seconds,
            ratio,
            regressed: ratio > limit(allowed, [record.spread, now.spread]),
        })
    }
}

/// The ratio of medians beyond which a launch is slower, and not only noisy: each median may be
/// off by half of its spread.
fn limit(allowed: f64, spreads: [f64; 2]) -> f64 {
    let doubt: f64 = spreads.iter().map(|spread| 1.0 + spread / 2.0).product();
    (1.0 + allowed) * doubt
}

impl Change {
    pub fn describe(&self) -> String {
        let (ratio, before) = (self.ratio, self.median_seconds);
        let (now, before) = (duration(ratio * before), duration(before));
        format!("takes {now}, which is {ratio:.2} times the baseline's {before}")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn noise_raises_the_limit() {
        assert_eq!(super::limit(0.25, [0.0, 0.0]), 1.25);
        assert_eq!(super::limit(0.25, [1.0, 2.0]), 3.75);
    }
}
