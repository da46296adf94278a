//! A driver's context, on one device.

use std::sync::Arc;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context as ClContext;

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
        let raw = ClContext::from_device(&device.raw()).during("create a context")?;
        Context::wrap(raw, checks)
    }

    /// Takes over a context, to work on its first device.
    pub fn wrap(raw: ClContext, checks: &Checks) -> Result<Context> {
        let device = Device::wrap(raw.default_device().into())?;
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
    pub(crate) fn private_queue(&self) -> Result<CommandQueue> {
        create_queue(self.raw(), 0)
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Context) -> bool {
        self.raw().get() == other.raw().get()
    }
}

pub(crate) fn create_queue(context: &ClContext, properties: u64) -> Result<CommandQueue> {
    // The call that replaces this one is missing from OpenCL 1.2 drivers.
    #[allow(deprecated)]
    CommandQueue::create_default(context, properties).during("create a queue")
}
