//! Has kernels tried in other processes: the loader picks its driver once in each, and a driver's
//! crash must not end the sweep.

use std::collections::BTreeMap;
use std::env;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;

use kiln_runtime::Route;

use crate::trial::{self, BATCH, Family};

/// What is wrong with each seed that has a fault.
pub type Faults = BTreeMap<u64, String>;

/// What a process that was started for a trial is to run.
const ORDER: &str = "KILN_TEST_TRIAL";

/// One way to run kernels.
pub struct Contestant {
    pub name: &'static str,
    pub driver: PathBuf,
    pub route: Route,
    pub family: Family,
    pub option: &'static str,
    /// For `KILN_VECTOR_ISA`. Batches take them in turn.
    pub vectors: &'static [&'static str],
    /// clang's command, if it is to compile the source first.
    pub clang: &'static str,
    /// For `KILN_TIER`.
    pub tier: &'static str,
    /// Each launch also runs under every variant.
    pub compares_variants: bool,
}

impl Display for Contestant {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{:?} by {} on {}", self.family, self.route, self.name)
    }
}

/// If this process was started for a trial, runs that and returns true.
pub fn serve() -> bool {
    let Ok(order) = env::var(ORDER) else {
        return false;
    };
    let (family, route, option, seeds, removed): (Family, String, String, Range<u64>, Vec<usize>) =
        serde_json::from_str(&order).unwrap();
    let route = Route::ALL
        .into_iter()
        .find(|known| known.to_string() == route);
    trial::run(family, route.unwrap(), &option, seeds, &removed);
    true
}

impl Contestant {
    pub fn new(family: Family, name: &'static str, driver: PathBuf, route: Route) -> Contestant {
        Contestant {
            name,
            driver,
            route,
            family,
            option: "-w",
            vectors: &[""],
            clang: "",
            tier: "optimised",
            compares_variants: false,
        }
    }

    pub fn faults(&self, seeds: Range<u64>) -> Faults {
        let batches = seeds.start / BATCH..seeds.end.div_ceil(BATCH);
        let part = |batch: u64| seeds.start.max(batch * BATCH)..seeds.end.min((batch + 1) * BATCH);
        batches
            .flat_map(|batch| self.try_batch(part(batch), &[]))
            .collect()
    }

    /// A process that dies has the seeds that it did not finish tried one by one.
    fn try_batch(&self, seeds: Range<u64>, removed: &[usize]) -> Faults {
        let route = self.route.to_string();
        let vectors = self.vectors[(seeds.start / BATCH) as usize % self.vectors.len()];
        let order = serde_json::json!([self.family, route, self.option, seeds, removed]);
        let output = Command::new("timeout")
            .arg("300")
            .arg(env::current_exe().unwrap())
            .args([
                "--exact",
                "--nocapture",
                std::thread::current().name().unwrap(),
            ])
            .env(ORDER, order.to_string())
            .env(trial::CLANG, self.clang)
            .env("OCL_ICD_VENDORS", &self.driver)
            .envs([("KILN_VECTOR_ISA", vectors), ("KILN_TIER", self.tier)])
            .env(
                "KILN_COMPARE_VARIANTS",
                u8::from(self.compares_variants).to_string(),
            )
            .envs([("KILN_CACHE", "0"), ("POCL_KERNEL_CACHE", "0")])
            .env("POCL_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"))
            .output()
            .unwrap();
        let (mut faults, mut next) = (Faults::new(), seeds.start);
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            if let Some(fault) = line.strip_prefix(&format!("verdict {next} ")) {
                faults.extend((!fault.is_empty()).then(|| (next, fault.to_owned())));
                next += 1;
            }
        }
        if self.compares_variants && self.route == Route::Native {
            let said = String::from_utf8_lossy(&output.stderr);
            let compared = said.matches(" agree\n").count() as u64;
            assert!(compared >= next - seeds.start, "not compared: {said}");
        }
        for seed in next..seeds.end {
            if seeds.end - seeds.start > 1 {
                faults.extend(self.try_batch(seed..seed + 1, removed));
            } else {
                let errors = String::from_utf8_lossy(&output.stderr);
                let errors: String = errors.trim().chars().take(1000).collect();
                faults.insert(seed, format!("{}: {errors}", output.status));
            }
        }
        faults
    }

    /// The kernel of `seed`, less each statement that it goes wrong without.
    pub fn reduced(&self, seed: u64) -> String {
        let case = |removed: &[usize]| {
            self.family
                .case(seed, removed, self.route, self.option, self.clang)
        };
        let (mut removed, mut left) = (Vec::new(), case(&[]).source());
        for number in 0..case(&[]).statements() {
            removed.push(number);
            let text = case(&removed).source();
            if text == left || !self.try_batch(seed..seed + 1, &removed).is_empty() {
                left = text;
            } else {
                removed.pop();
            }
        }
        self.family.prelude(self.route, self.clang) + &left
    }
}
