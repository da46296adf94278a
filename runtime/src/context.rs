//! A driver's context, on one device.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use crate::cl::{ClContext, ClDevice, ClQueue, cl};
use crate::error::During;
use crate::{Checks, Device, Result, Route};

/// Cheap to clone: clones share the driver's context.
#[derive(Clone, Debug)]
pub struct Context(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    raw: ClContext,
    device: Device,
    checks: Checks,
}

impl Context {
    /// On the device that [`Device::select`] gives.
    pub fn select(wanted: Option<&str>, checks: &Checks) -> Result<Context> {
        Context::new(&Device::select(wanted, checks)?, checks)
    }

    pub fn new(device: &Device, checks: &Checks) -> Result<Context> {
        let (id, no_data) = (device.raw().get(), ptr::null_mut());
        // SAFETY: the device is alive.
        let raw = unsafe {
            ClContext::create(
                |code| cl!(id => clCreateContext(ptr::null(), 1, &id, None, no_data, code)),
            )
        };
        Context::wrap(raw.during("create a context")?, device.raw(), checks)
    }

    /// Takes over a context, to work on one of its devices.
    pub fn wrap(raw: ClContext, device: ClDevice, checks: &Checks) -> Result<Context> {
        let device = Device::wrap(device)?;
        if device.routes().first() == Some(&Route::Native) {
            kiln_compiler::expect_compilation();
        }
        Ok(Context(Arc::new(Shared {
            raw,
            device,
            checks: checks.clone(),
        })))
    }

    pub fn raw(&self) -> &ClContext {
        &self.0.raw
    }

    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub fn checks(&self) -> &Checks {
        &self.0.checks
    }

    /// Whether host code may run on its buffers, and so needs their addresses.
    pub(crate) fn has_native_route(&self) -> bool {
        self.device().routes().contains(&Route::Native)
    }

    /// A queue in which nothing waits behind the user's commands.
    pub(crate) fn private_queue(&self) -> Result<ClQueue> {
        self.create_queue(0)
    }

    pub(crate) fn create_queue(&self, properties: u64) -> Result<ClQueue> {
        let (context, device) = (self.raw().get(), self.device().raw().get());
        // SAFETY: both are alive. The call that replaces this one is missing from OpenCL 1.2.
        unsafe {
            ClQueue::create(|code| cl!(clCreateCommandQueue(context, device, properties, code)))
        }
        .during("create a queue")
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Context) -> bool {
        self.raw().get() == other.raw().get()
    }
}
