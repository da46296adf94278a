//! `kiln devices`

use anyhow::Result;
use kiln_runtime::Device;
use serde::Serialize;

use crate::cli::DevicesFlags;
use crate::terminal;

#[derive(Serialize)]
struct Listed<'a> {
    index: usize,
    device: &'a str,
    driver: String,
    platform: &'a str,
    kind: &'static str,
    compute_units: usize,
    routes: Vec<&'static str>,
    default: bool,
}

pub fn devices(flags: &DevicesFlags) -> Result<()> {
    let (devices, default) = (Device::all()?, Device::select(None)?);
    let listed = devices.iter().enumerate().map(|(index, device)| Listed {
        index,
        device: device.name(),
        driver: device.driver(),
        platform: device.platform(),
        kind: device.kind().name(),
        compute_units: device.limits().compute_units,
        routes: device.routes().iter().map(|route| route.name()).collect(),
        default: device.raw().id() == default.raw().id(),
    });
    let listed: Vec<Listed> = listed.collect();
    if flags.json {
        return terminal::print_json(&listed);
    }
    listed.iter().try_for_each(|entry| {
        terminal::print(format_args!(
            "{}: {}{}\n   driver: {} ({})\n   kind:   {}, {} compute units\n   routes: {}",
            entry.index,
            entry.device,
            if entry.default { " (default)" } else { "" },
            entry.driver,
            entry.platform,
            entry.kind,
            entry.compute_units,
            entry.routes.join(", ")
        ))
    })
}
