//! The platforms: the CPU's, and one for each of NVIDIA's cards.

use std::sync::{LazyLock, OnceLock};

use kiln_cuda::Card;
use kiln_icd::boundary::{Status, require};
use kiln_icd::dispatch::{Dispatch, OWN};
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::info::Info;
use kiln_icd::sys::*;

use crate::backend::Backend;
use crate::cpu::Cpu;
use crate::cuda::Cuda;
use crate::device::{self, Device};

pub const NAME: &str = device::VENDOR;

pub const CUDA_NAME: &str = "Kiln CUDA";

static OF_CPU: OnceLock<Handle<Platform>> = OnceLock::new();

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// The CPU says that it is a GPU, for programs that ask for nothing else.
    pub as_gpu: bool,
    /// A program sees the platforms of NVIDIA's cards too.
    pub lists_cards: bool,
}

/// Each has one device, as no two share their memory.
pub struct Platform {
    options: Options,
    card: Option<&'static Card>,
    devices: OnceLock<Vec<Handle<Device>>>,
}

impl Kind for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

/// Gives the CPU's platform. All objects have the functions that `table` gives. Only the first call
/// starts it.
pub fn start(table: fn() -> Dispatch, options: Options) -> cl_platform_id {
    let platform = OF_CPU.get_or_init(|| {
        OWN.get_or_init(table);
        Platform::new(options, None)
    });
    platform.raw()
}

fn of_cards() -> &'static [Handle<Platform>] {
    static ALL: LazyLock<Vec<Handle<Platform>>> = LazyLock::new(|| {
        let cards = Card::all().iter();
        Vec::from_iter(cards.map(|card| Platform::new(Options::default(), Some(card))))
    });
    &ALL
}

/// It comes after [`start`].
pub fn cuda_platforms() -> Vec<cl_platform_id> {
    of_cards().iter().map(Handle::raw).collect()
}

impl Platform {
    fn new(options: Options, card: Option<&'static Card>) -> Handle<Platform> {
        let devices = OnceLock::new();
        Handle::new(Platform {
            options,
            card,
            devices,
        })
    }

    /// Those that a program sees, with the GPUs first.
    pub fn listed() -> impl Iterator<Item = &'static Handle<Platform>> {
        let lists_cards = OF_CPU.get().is_some_and(|cpu| cpu.options.lists_cards);
        lists_cards
            .then(of_cards)
            .into_iter()
            .flatten()
            .chain(OF_CPU.get())
    }

    /// Null stands for the first.
    pub fn of(raw: cl_platform_id) -> Status<&'static Handle<Platform>> {
        let is_wanted = |platform: &&Handle<Platform>| raw.is_null() || raw == platform.raw();
        let unlisted = || of_cards().iter().find(is_wanted);
        Platform::listed()
            .find(is_wanted)
            .or_else(unlisted)
            .ok_or(CL_INVALID_PLATFORM)
    }

    /// At least one.
    pub fn devices(this: &Handle<Platform>, wanted: u64) -> Status<Vec<Handle<Device>>> {
        let is_valid =
            wanted == CL_DEVICE_TYPE_ALL || (1..2 * CL_DEVICE_TYPE_CUSTOM).contains(&wanted);
        require(is_valid, CL_INVALID_DEVICE_TYPE)?;
        let all = this.devices.get_or_init(|| {
            let shown = this.options.as_gpu.then_some(CL_DEVICE_TYPE_GPU);
            let backend: Option<Box<dyn Backend>> = match this.card {
                Some(card) => Some(Box::new(Cuda::new(card))),
                None => Cpu::detect().map(|cpu| Box::new(cpu) as _),
            };
            Vec::from_iter(backend.map(|backend| Device::root(this.raw(), backend, shown)))
        });
        let found = all.iter().filter(|&device| {
            wanted & device.device_type() != 0
                || (wanted & CL_DEVICE_TYPE_DEFAULT != 0 && *device == all[0])
        });
        let found: Vec<_> = found.cloned().collect();
        require(!found.is_empty(), CL_DEVICE_NOT_FOUND).map(|()| found)
    }
}

pub fn info(platform: &Platform, name: u32) -> Status<Info> {
    const EXTENSIONS: [&str; 2] = ["cl_khr_icd", "cl_khr_extended_versioning"];
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(device::PROFILE),
        CL_PLATFORM_VERSION => Info::text(device::VERSION_TEXT),
        CL_PLATFORM_NUMERIC_VERSION => Info::of(device::VERSION),
        CL_PLATFORM_NAME if platform.card.is_some() => Info::text(CUDA_NAME),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Info::text(NAME),
        CL_PLATFORM_EXTENSIONS => Info::text(EXTENSIONS.join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            Info::versioned(EXTENSIONS.map(|name| (name, make_version(1, 0, 0))))
        }
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::of(1u64),
        CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("KILN"),
        _ => return Err(CL_INVALID_VALUE),
    })
}
