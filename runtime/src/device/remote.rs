//! Devices that pocl-remote serves from other machines. Its driver does all the talking; this only
//! works around what that does when things go wrong.

use std::env;
use std::io;
use std::os::fd::IntoRawFd;

use kiln_icd::sys::{CL_DEVICE_AVAILABLE, CL_DEVICE_VERSION};

use crate::{Device, Error, Result};

/// `CL_DEVICE_REMOTE_SERVER_IP_POCL` and `CL_DEVICE_REMOTE_SERVER_PORT_POCL`.
const SERVER_ADDRESS: u32 = 0x4503;
const SERVER_PORT: u32 = 0x4504;

/// The server of each remote device that the environment names, as `HOST:PORT/DEVICE`.
pub fn named_servers() -> Vec<String> {
    let drivers = env::var("POCL_DEVICES").unwrap_or_default();
    let count = drivers.split(' ').filter(|&name| name == "remote").count();
    let server = |index| env::var(format!("POCL_REMOTE{index}_PARAMETERS")).unwrap_or_default();
    (0..count).map(server).collect()
}

/// The environment under which pocl knows only one of [`named_servers`]. It offers no device at
/// all if any server that it knows of is down.
pub fn only_server(server: &str) -> [(&'static str, &str); 2] {
    [
        ("POCL_DEVICES", "remote"),
        ("POCL_REMOTE0_PARAMETERS", server),
    ]
}

/// Makes standard input a pipe that stays empty and open, if there are servers. With anything else
/// there, the client of pocl 7.1 hangs.
pub fn quieten_standard_input() -> Result<()> {
    let replace = || {
        let (reader, writer) = io::pipe()?;
        // It must stay open for as long as the process lives.
        let _ = writer.into_raw_fd();
        Ok(rustix::stdio::dup2_stdin(reader)?)
    };
    match named_servers().is_empty() {
        true => Ok(()),
        false => replace().map_err(|cause| Error::system("replace standard input", cause)),
    }
}

impl Device {
    /// `ADDRESS:PORT`, if the device is on a server.
    pub fn server(&self) -> Option<String> {
        if !self
            .raw()
            .ask_text(CL_DEVICE_VERSION)
            .ok()?
            .contains("pocl-remote")
        {
            return None;
        }
        let address = self.raw().ask_text(SERVER_ADDRESS).ok()?;
        let port = self.raw().ask_all(SERVER_PORT).ok()?;
        let port = u16::from_ne_bytes(*port.0.first_chunk()?);
        Some(format!("{address}:{port}"))
    }

    /// Once a server has gone, calls on its device never return, but this one does.
    pub fn is_available(&self) -> bool {
        self.raw().has(CL_DEVICE_AVAILABLE)
    }
}
