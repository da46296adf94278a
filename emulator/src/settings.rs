//! How a test makes the driver another one. Each setting is a variable `KILN_EMULATOR_NAME`.
//!
//! | Name | Effect |
//! |---|---|
//! | `COMPILER=LIBRARY` | This CPU driver builds and runs source and SPIR-V |
//! | `FAULT=NAME` | Breaks one convention: see `faults.rs` |
//! | `KEEP=DIR` | Writes the latest program to `given.ptx`, `given.hsaco`, `given.spv` or `given.cl` there, and each one of PTX to `given-NUMBER.ptx` |
//! | `PLATFORM`, `NAME`, `VERSION`, `IL`, `EXTENSIONS` | The platform's name, the device's, the driver's version and the device's lists |
//! | `CAPABILITY=90` | The compute capability |
//! | `TYPE=NUMBER` | The device's `cl_device_type`. With 0 there is no device |
//! | `PLATFORMS=0` | There is no platform |
//! | `CARDS=0`, `CUDA_VERSION=12040` | As `libcuda`: there is no card, and the version |
//! | `TICK=NANOSECONDS` | The OpenCL driver's clock goes by instructions, so that the same code always wins |
//! | `ZEROS=1` | New buffers hold zeros, for programs that wrongly count on that |

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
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

pub fn keep_ptx(text: &str) {
    static GIVEN: AtomicUsize = AtomicUsize::new(0);
    let number = GIVEN.fetch_add(1, Ordering::Relaxed);
    for name in ["given.ptx", &format!("given-{number}.ptx")] {
        keep(name, text.as_bytes());
    }
}
