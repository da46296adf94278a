//! Contexts.

use std::sync::{Mutex, Weak};

use kiln_executor::lock;
use kiln_icd::boundary::{Properties, Status, require};
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::info::Info;
use kiln_icd::sys::*;

use crate::destructors::Destructors;
use crate::device::Device;
use crate::identity::Platform;

/// Those of one queue.
pub trait Commands: Send + Sync {
    /// Waits for all so far.
    fn finish(&self);
}

pub struct Context {
    pub destructors: Destructors,
    queues: Mutex<Vec<Weak<dyn Commands>>>,
    /// At least one, and none twice.
    devices: Vec<Handle<Device>>,
    properties: Properties,
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Context {
    /// `choose` gives the devices, of the platform that the properties name.
    pub fn new(
        properties: Properties,
        choose: impl FnOnce(&Handle<Platform>) -> Status<Vec<Handle<Device>>>,
    ) -> Status<Handle<Context>> {
        let names = [CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC].map(|name| name as u32);
        let [platform, user_sync] = properties.values(names, CL_INVALID_PROPERTY)?;
        require(platform != Some(0), CL_INVALID_PLATFORM)?;
        require(user_sync <= Some(CL_TRUE.into()), CL_INVALID_PROPERTY)?;
        let platform = Platform::of(std::ptr::without_provenance_mut(
            platform.unwrap_or(0) as usize
        ))?;
        let mut devices = Vec::new();
        for device in choose(platform)? {
            if !devices.contains(&device) {
                devices.push(device);
            }
        }
        require(!devices.is_empty(), CL_INVALID_VALUE)?;
        let is_alike = |device: &Handle<Device>| device.platform() == devices[0].platform();
        require(devices.iter().all(is_alike), CL_INVALID_DEVICE)?;
        Ok(Handle::new(Context {
            destructors: Destructors::default(),
            queues: Mutex::default(),
            devices,
            properties,
        }))
    }

    pub fn add_queue(&self, queue: Weak<dyn Commands>) {
        let mut all = lock(&self.queues);
        if all.len() == all.capacity() {
            all.retain(|queue| queue.strong_count() > 0);
        }
        all.push(queue);
    }

    /// Waits for every command so far, in all its queues.
    pub fn finish(&self) {
        let all = Vec::from_iter(lock(&self.queues).iter().filter_map(Weak::upgrade));
        all.iter().for_each(|queue| queue.finish());
    }

    /// The one whose back end allocates for all, and whose limits hold for all.
    pub fn first_device(&self) -> &Device {
        &self.devices[0]
    }

    /// Whether it is one of the context's devices, or was split from one.
    pub fn has(&self, device: &Handle<Device>) -> bool {
        let mut lineage = std::iter::successors(Some(device), |device| device.parent());
        lineage.any(|device| self.devices.contains(device))
    }

    pub fn info(this: &Handle<Context>, name: u32) -> Status<Info> {
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => Info::of(this.handed_out()),
            CL_CONTEXT_NUM_DEVICES => Info::of(this.devices.len() as u32),
            CL_CONTEXT_DEVICES => Info::list(&Vec::from_iter(this.devices.iter().map(Handle::raw))),
            CL_CONTEXT_PROPERTIES => Info::list(this.properties.words()),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
