//! Devices and their sub-devices.

mod card;
mod info;

use std::ptr;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use kiln_icd::boundary::{Status, require};
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::sys::*;

pub use info::{IMAGE_LAYERS, IMAGE_SIDE, PROFILE, VENDOR, VERSION, VERSION_TEXT, VOLUME_SIDE};

use crate::backend::{Backend, Traits};

pub struct Device {
    pub backend: Arc<dyn Backend>,
    /// A sub-device has fewer than its back end. They bound the threads of each of its commands.
    pub units: usize,
    platform: usize,
    device_type: cl_device_type,
    parent: Option<Handle<Device>>,
    /// How the parent was divided.
    partition: Vec<usize>,
}

impl Kind for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

/// The nanoseconds of every device's timer, and of the host's.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    // Programs take zero for no time at all.
    START.elapsed().as_nanos() as u64 + 1
}

/// # Safety
/// `device` is null or a live OpenCL object.
#[allow(unsafe_code)]
pub unsafe fn card_of(device: cl_device_id) -> Option<&'static kiln_cuda::Card> {
    // SAFETY: the caller says so.
    unsafe { Handle::<Device>::of(device) }.ok()?.traits().card
}

impl Device {
    /// It says that it is of the type `shown`, if there is one.
    pub fn root(
        platform: cl_platform_id,
        backend: Box<dyn Backend>,
        shown: Option<cl_device_type>,
    ) -> Handle<Device> {
        Handle::new(Device {
            units: backend.traits().compute_units,
            platform: platform.expose_provenance(),
            device_type: shown.unwrap_or(backend.traits().device_type),
            parent: None,
            partition: Vec::new(),
            backend: backend.into(),
        })
    }

    pub fn traits(&self) -> &Traits {
        self.backend.traits()
    }

    /// Whether it and the host can reach each other's memory.
    pub fn shares_memory(&self) -> bool {
        self.traits().card.is_none()
    }

    /// Only the CPU can be held to some of its compute units.
    fn is_divisible(&self) -> bool {
        self.units > 1 && self.shares_memory()
    }

    pub fn device_type(&self) -> cl_device_type {
        self.device_type
    }

    pub fn platform(&self) -> cl_platform_id {
        ptr::with_exposed_provenance_mut(self.platform)
    }

    pub fn parent(&self) -> Option<&Handle<Device>> {
        self.parent.as_ref()
    }

    /// `partition` is the program's list of properties, with its last zero.
    pub fn divide(this: &Handle<Device>, partition: &[usize]) -> Status<Vec<Handle<Device>>> {
        require(this.is_divisible(), CL_INVALID_VALUE)?;
        const EQUALLY: usize = CL_DEVICE_PARTITION_EQUALLY as usize;
        const BY_COUNTS: usize = CL_DEVICE_PARTITION_BY_COUNTS as usize;
        let counts = match *partition {
            [EQUALLY, each @ (1..), 0] => {
                require(each <= this.units, CL_INVALID_DEVICE_PARTITION_COUNT)?;
                require(each < this.units, CL_DEVICE_PARTITION_FAILED)?;
                vec![each; this.units / each]
            }
            [BY_COUNTS, ref counts @ .., 0, 0] => {
                let all = counts.iter().copied().fold(0, usize::saturating_add);
                require(
                    (1..=this.units).contains(&all),
                    CL_INVALID_DEVICE_PARTITION_COUNT,
                )?;
                counts.to_vec()
            }
            _ => return Err(CL_INVALID_VALUE),
        };
        let part = |units| {
            Handle::new(Device {
                backend: Arc::clone(&this.backend),
                units,
                parent: Some(this.clone()),
                partition: partition.to_vec(),
                ..**this
            })
        };
        Ok(counts.into_iter().map(part).collect())
    }
}
