//! The devices among which a search may share its work.

use anyhow::Result;
use kiln_runtime::Device;
use serde::{Deserialize, Serialize};

use crate::terminal;

/// How a new worker gets to one device.
#[derive(Serialize, Deserialize)]
pub struct DeviceSlot {
    /// As `--device` takes it.
    pub name: String,
    /// As pocl-remote takes it.
    pub server: Option<String>,
}

impl DeviceSlot {
    pub fn report_loss(&self, error: &anyhow::Error) {
        terminal::note(format_args!(
            "error: device {} is lost: {error:#}",
            self.name
        ));
    }
}

/// `own`, and then the other devices that are just like it.
pub fn identical_to(own: &Device, servers: &[String]) -> Result<Vec<DeviceSlot>> {
    let traits = |device: &Device| {
        let (name, routes) = (device.name().to_owned(), device.routes().to_vec());
        (name, device.driver(), routes, device.limits().compute_units)
    };
    let (mut servers, mut devices) = (servers.iter().cloned(), Vec::new());
    for (index, device) in Device::all()?.iter().enumerate() {
        let address = device.server();
        let device_slot = DeviceSlot {
            server: address.as_ref().and_then(|_| servers.next()),
            name: address.unwrap_or(index.to_string()),
        };
        if device.raw() == own.raw() {
            devices.insert(0, device_slot);
        } else if traits(device) == traits(own) {
            devices.push(device_slot);
        }
    }
    Ok(devices)
}
