//! The devices among which a search may share its work.

use anyhow::Result;
use kiln_runtime::{Device, remote};
use serde::{Deserialize, Serialize};

use crate::terminal;

/// How a new worker gets to one device.
#[derive(Serialize, Deserialize)]
pub struct Seat {
    /// As `--device` takes it.
    pub name: String,
    /// As pocl-remote takes it.
    pub server: Option<String>,
}

impl Seat {
    pub fn report_loss(&self, error: &anyhow::Error) {
        terminal::note(format_args!(
            "error: device {} is lost: {error:#}",
            self.name
        ));
    }
}

/// `own`, and then the other devices that are just like it.
pub fn equals(own: &Device) -> Result<Vec<Seat>> {
    let traits = |device: &Device| {
        let (name, routes) = (device.name().to_owned(), device.routes().to_vec());
        (name, device.driver(), routes, device.limits().compute_units)
    };
    let (mut servers, mut seats) = (remote::named_servers().into_iter(), Vec::new());
    for (index, device) in Device::all()?.iter().enumerate() {
        let address = device.server();
        let seat = Seat {
            server: address.as_ref().and_then(|_| servers.next()),
            name: address.unwrap_or(index.to_string()),
        };
        if device.raw().id() == own.raw().id() {
            seats.insert(0, seat);
        } else if traits(device) == traits(own) {
            seats.push(seat);
        }
    }
    Ok(seats)
}
