//! The drivers that the tests run on, and the routes that each is tested with.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{drivers, tool};

#[derive(Clone, Copy, PartialEq)]
pub enum Driver {
    /// The system's pocl: 3.1 on Debian 12.
    SystemPocl,
    Pocl7,
    Intel,
    /// Mesa's, over llvmpipe.
    Rusticl,
    /// The PTX emulator.
    Emulator,
    /// The same, as the `libcuda` of Kiln's CUDA device.
    Cuda,
    /// That device, on this machine's card.
    Card,
    /// Whichever Kiln takes on this machine.
    Default,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Auto,
    Native,
    Spirv,
    Ptx,
    Driver,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Device {
    pub driver: Driver,
    pub route: Route,
}

impl Driver {
    fn name(self) -> &'static str {
        match self {
            Self::SystemPocl => "pocl",
            Self::Pocl7 => "pocl-7.1",
            Self::Intel => "intel",
            Self::Rusticl => "rusticl",
            Self::Emulator => "emulator",
            Self::Cuda => "cuda",
            Self::Card => "card",
            Self::Default => "default",
        }
    }

    /// What `OCL_ICD_VENDORS` must be for the loader to find this driver alone.
    fn vendors(self) -> PathBuf {
        match self {
            Self::SystemPocl => drivers::system_pocl(),
            Self::Emulator => drivers::emulator(),
            Self::Cuda => drivers::cuda(),
            Self::Rusticl => drivers::installed_tool("mesa/etc/OpenCL/vendors"),
            _ => drivers::installed_tool(&format!("{}/etc/OpenCL/vendors", self.name())),
        }
    }
}

impl Route {
    fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Native => "native",
            Self::Spirv => "spirv",
            Self::Ptx => "ptx",
            Self::Driver => "driver",
        }
    }
}

impl Device {
    pub const DEFAULT: Self = Self::new(Driver::SystemPocl, Route::Native);
    pub const EMULATOR: Self = Self::new(Driver::Emulator, Route::Ptx);
    pub const CUDA: Self = Self::new(Driver::Cuda, Route::Ptx);
    pub const RUSTICL: Self = Self::new(Driver::Rusticl, Route::Spirv);

    pub const fn new(driver: Driver, route: Route) -> Self {
        Self { driver, route }
    }

    pub fn all() -> Vec<Self> {
        if tool::bundle().is_some() {
            let is_of_card = env::var("KILN_TEST_DEVICE").is_ok_and(|name| name == "ptx@card");
            return vec![match is_of_card {
                true => Self::new(Driver::Card, Route::Ptx),
                false => Self::new(Driver::Default, Route::Auto),
            }];
        }
        if let Ok(name) = env::var("KILN_TEST_DEVICE") {
            let known = [Self::EMULATOR, Self::CUDA, Self::RUSTICL]
                .into_iter()
                .find(|device| device.name() == name);
            return vec![
                known.expect("KILN_TEST_DEVICE is ptx@emulator, ptx@cuda or spirv@rusticl"),
            ];
        }
        let mut devices = if env::var_os("KILN_TEST_DRIVER_ROUTE").is_some() {
            [Driver::SystemPocl, Driver::Pocl7, Driver::Intel]
                .map(|driver| Self::new(driver, Route::Driver))
                .to_vec()
        } else {
            vec![
                Self::DEFAULT,
                Self::new(Driver::Pocl7, Route::Native),
                Self::new(Driver::Pocl7, Route::Spirv),
                Self::new(Driver::Intel, Route::Spirv),
                Self::EMULATOR,
                Self::CUDA,
            ]
        };
        // `make test` sets this, and says so, where it has no way to install pocl 7.1.
        if env::var_os("KILN_TEST_WITHOUT_POCL_7").is_some() {
            devices.retain(|device| device.driver != Driver::Pocl7);
        }
        devices
    }

    pub fn name(self) -> String {
        format!("{}@{}", self.route.name(), self.driver.name())
    }

    /// `kiln SUBCOMMAND FILE` on this device.
    pub fn kiln(self, subcommand: &str, file: &Path) -> Command {
        let mut command = tool::kiln(subcommand, file);
        command.args(["--strict", "--route", self.route.name()]);
        if matches!(self.driver, Driver::Cuda | Driver::Card) {
            command
                .args(["--device", "cuda"])
                .env("KILN_COMPARE_VARIANTS", "1");
        }
        if matches!(self.driver, Driver::Default | Driver::Card) {
            // So that not every process runs the route's self-test.
            command.env("KILN_CACHE", "1");
            return command;
        }
        if self.driver == Driver::Cuda {
            command.env("LD_LIBRARY_PATH", drivers::cuda());
        }
        if matches!(self.driver, Driver::Emulator | Driver::Cuda) {
            // So that not every process runs the route's self-test.
            let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/emulator");
            command.envs([("KILN_CACHE", "1"), ("KILN_CACHE_DIR", cache)]);
        }
        command.env("OCL_ICD_VENDORS", self.driver.vendors()).env(
            "POCL_CACHE_DIR",
            concat!(env!("CARGO_TARGET_TMPDIR"), "/pocl"),
        );
        command
    }
}
