//! `kiln devices`

use std::collections::BTreeMap;

use anyhow::Result;
use clap::Args;
use kiln_jobs::terminal;
use kiln_runtime::{Checks, Device, Route, SelfTest, SelfTestFailure, driver_problems, remote};
use serde::Serialize;

use crate::output;

/// List the OpenCL devices and the routes to each
#[derive(Args)]
#[command(after_help = "Example:\n  kiln devices --json")]
pub struct DevicesFlags {
    /// Print the list as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
struct Listed<'a> {
    index: usize,
    device: &'a str,
    driver: String,
    platform: &'a str,
    server: Option<String>,
    kind: &'static str,
    compute_units: usize,
    routes: Vec<&'static str>,
    /// The reason for each other route.
    missing_routes: BTreeMap<&'static str, String>,
    /// For each route that has one.
    self_test: BTreeMap<&'static str, Vec<Tested>>,
    arch: Option<String>,
    spirv_version: Option<String>,
    default: bool,
}

/// One part of a route's self-test.
#[derive(Serialize)]
struct Tested {
    part: &'static str,
    verdict: &'static str,
    /// The one that failed.
    convention: Option<String>,
    reason: Option<String>,
    #[serde(skip)]
    text: String,
}

impl Tested {
    /// The other parts would tell nothing if the first has not passed.
    fn all(device: &Device, route: Route) -> Vec<Tested> {
        let mut tested = Vec::new();
        for &part in SelfTest::parts(device, route) {
            let failure = part.verdict(device, route).err();
            let is_last = part == SelfTest::Core && failure.is_some();
            tested.push(Tested::new(part, failure));
            if is_last {
                break;
            }
        }
        tested
    }

    fn new(part: SelfTest, failure: Option<SelfTestFailure>) -> Tested {
        let text = failure
            .as_ref()
            .map_or("passed".into(), ToString::to_string);
        let (verdict, convention, reason) = match failure {
            None => ("passed", None, None),
            Some(SelfTestFailure::Broken(breach)) => {
                ("failed", Some(breach.convention), Some(breach.evidence))
            }
            Some(SelfTestFailure::NotRun(obstacle)) => ("not run", None, Some(obstacle)),
        };
        Tested {
            part: part.name(),
            verdict,
            convention,
            reason,
            text,
        }
    }
}

pub fn devices(flags: &DevicesFlags) -> Result<()> {
    remote::quieten_standard_input()?;
    let devices = Device::all();
    for problem in driver_problems(devices.as_deref().unwrap_or_default()) {
        terminal::note(format_args!("warning: {problem}"));
    }
    let (devices, default) = (devices?, Device::select(None, &Checks::from_environment())?);
    let listed = devices.iter().enumerate();
    let listed = listed.map(|(index, device)| Listed::new(index, device, &default));
    let listed: Vec<Listed> = listed.collect();
    if flags.json {
        return output::print_json(&listed);
    }
    listed.iter().try_for_each(Listed::print)
}

impl<'a> Listed<'a> {
    fn new(index: usize, device: &'a Device, default: &Device) -> Listed<'a> {
        let (mut routes, mut missing_routes) = (Vec::new(), BTreeMap::new());
        let mut self_test = BTreeMap::new();
        for route in Route::ALL {
            let unless_named = || {
                (!route.is_default()).then(|| format!("it is taken only with `--route {route}`"))
            };
            match device.why_not(route).or_else(unless_named) {
                Some(reason) => drop(missing_routes.insert(route.name(), reason)),
                None => {
                    routes.push(route.name());
                    self_test.insert(route.name(), Tested::all(device, route));
                }
            }
        }
        self_test.retain(|_, parts| !parts.is_empty());
        Listed {
            index,
            device: device.name(),
            driver: device.driver(),
            platform: device.platform(),
            server: device.server(),
            kind: device.kind().name(),
            compute_units: device.limits().compute_units,
            routes,
            missing_routes,
            self_test,
            arch: device.arch().map(|arch| arch.to_string()),
            spirv_version: device.spirv_version().map(|version| version.to_string()),
            default: device.raw() == default.raw(),
        }
    }

    fn print(&self) -> Result<()> {
        let spirv = self.spirv_version.iter().map(|v| format!(", SPIR-V {v}"));
        let server = self.server.as_ref().map(|at| format!("\n   server: {at}"));
        let arch = self.arch.iter().map(|arch| format!(", {arch}"));
        output::print(format_args!(
            "{}: {}{}\n   driver: {} ({}){}\n   kind:   {}, {} compute units{}\n   routes: {}",
            self.index,
            self.device,
            if self.default { " (default)" } else { "" },
            self.driver,
            self.platform,
            server.unwrap_or_default(),
            self.kind,
            self.compute_units,
            arch.chain(spirv).collect::<String>(),
            self.routes.join(", ")
        ))?;
        for (route, parts) in &self.self_test {
            for Tested { part, text, .. } in parts {
                output::print(format_args!("   {route} self-test, {part}: {text}"))?;
            }
        }
        let mut missing = self.missing_routes.iter();
        missing.try_for_each(|(route, why)| output::print(format_args!("   no {route}: {why}")))
    }
}
