//! The runtime's view of a driver's context: one [`Context`] for each of its devices.
#![allow(unsafe_code)]

use std::iter;

use kiln_icd::boundary::Status;
use kiln_icd::sys::*;
use kiln_icd::{ask, ask_for};
use kiln_runtime::cl::{ClContext, ClDevice};
use kiln_runtime::{Context, DeviceKind, Route, Routing};

use crate::settings::{CHECKS, SETTINGS, has_fallback};

/// It holds references to the context.
pub struct ContextRecord {
    /// At least one.
    pub devices: Vec<Context>,
}

impl ContextRecord {
    /// # Safety
    /// `handle` is null or a live OpenCL object.
    pub unsafe fn new(handle: cl_context) -> Status<ContextRecord> {
        // SAFETY: the driver checks the handle.
        let devices = unsafe { ask!(clGetContextInfo(handle, CL_CONTEXT_DEVICES)) }?;
        // SAFETY: it is a context, as the driver has just described it.
        let devices = (devices.items()).map(|device| unsafe { on_device(handle, device) });
        let devices = devices.collect::<Status<_>>()?;
        Ok(ContextRecord { devices })
    }

    pub fn raw(&self) -> cl_context {
        self.devices[0].raw().get()
    }

    pub fn device_id(&self, index: usize) -> cl_device_id {
        self.devices[index].device().raw().get()
    }

    /// Where `device` is in [`ContextRecord::devices`], and then each device that it was split from.
    /// A sub-device runs what was built for those, and pocl lists only them.
    pub fn lineage(&self, device: cl_device_id) -> impl Iterator<Item = usize> {
        let parent = |&device: &cl_device_id| {
            // SAFETY: the driver checks the handle.
            let parent = unsafe { ask_for!(clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE)) };
            parent
                .ok()
                .filter(|parent: &cl_device_id| !parent.is_null())
        };
        iter::successors(Some(device), parent)
            .filter_map(|id| (0..self.devices.len()).find(|&index| self.device_id(index) == id))
    }

    /// The first of [`ContextRecord::lineage`].
    pub fn index_of(&self, device: cl_device_id) -> Status<usize> {
        self.lineage(device).next().ok_or(CL_INVALID_DEVICE)
    }

    /// For a queue, whose device may be one that pocl does not list.
    ///
    /// # Safety
    /// `device` is that of one of the context's queues.
    pub unsafe fn for_queue(&self, device: cl_device_id) -> Status<Context> {
        let mut listed = self.devices.iter();
        match listed.find(|context| context.device().raw().get() == device) {
            Some(context) => Ok(context.clone()),
            // SAFETY: the record keeps the context alive, and the caller the device.
            None => unsafe { on_device(self.raw(), device) },
        }
    }

    /// Whether any device lists an intermediate language.
    pub fn takes_il(&self) -> bool {
        let mut devices = self.devices.iter();
        !has_fallback() || devices.any(|context| context.device().spirv_version().is_some())
    }

    /// A native launch does not tell the driver which buffers it uses, so nothing would move
    /// them to and from the memory of another kind of device.
    fn allows_native(&self) -> bool {
        (self.devices.iter()).all(|context| context.device().kind() == DeviceKind::Cpu)
    }

    pub fn routing(&self, index: usize) -> Routing {
        let mut routing = SETTINGS.routing;
        if let [Route::Native, others @ ..] = self.devices[index].device().routes()
            && !self.allows_native()
        {
            let is_allowed = |route: &Route| *route != Route::Driver || !routing.strict;
            let other = others.iter().copied().find(is_allowed);
            let asked = routing.route.filter(|&route| route != Route::Native);
            routing.route = asked.or(other).or(Some(Route::Spirv));
        }
        routing
    }

    /// A device on which kernels may take the `native` route.
    pub fn native_device(&self) -> Option<&Context> {
        let mut devices = self.devices.iter().enumerate();
        let found = devices.find(|&(index, context)| {
            context.device().routes().contains(&Route::Native)
                && matches!(self.routing(index).route, None | Some(Route::Native))
        });
        found.map(|(_, context)| context)
    }
}

/// # Safety
/// `handle` is a live context, and `device` one of its devices.
unsafe fn on_device(handle: cl_context, device: cl_device_id) -> Status<Context> {
    // SAFETY: the caller says so.
    let (raw, device) = unsafe { (ClContext::retain(handle)?, ClDevice::new(device)) };
    Context::wrap(raw, device, &CHECKS).map_err(|error| error.code())
}
