//! How a test makes the driver another one. Each setting is a variable `KILN_EMULATOR_NAME`.
//!
//! | Name | Effect |
//! |---|---|
//! | `COMPILER=LIBRARY` | This CPU driver builds and runs source and SPIR-V |
//! | `FAULT=NAME` | Breaks one convention: see `faults.rs` |
//! | `KEEP=DIR` | Writes the latest program to `given.ptx`, `given.spv` or `given.cl` there |
//! | `PLATFORM`, `VERSION`, `IL`, `EXTENSIONS` | The platform's name, the driver's version and the device's lists |
//! | `CAPABILITY=90` | The compute capability |
//! | `TYPE=NUMBER` | The device's `cl_device_type`. With 0 there is no device |
//! | `PLATFORMS=0` | There is no platform |
//! | `ZEROS=1` | New buffers hold zeros, for programs that wrongly count on that |

use std::path::Path;
use std::{env, fs};

pub fn setting(name: &str) -> Option<String> {
    env::var(format!("KILN_EMULATOR_{name}")).ok()
}

pub fn number(name: &str, default: u32) -> u32 {
    setting(name).map_or(default, |text| {
        text.parse().expect("the setting is a number")
    })
}

pub fn keep(file: &str, program: &[u8]) {
    if let Some(folder) = setting("KEEP") {
        fs::write(Path::new(&folder).join(file), program).expect("the folder can be written");
    }
}
