//! The routes from source to a device, each in a file of its own behind two traits.
//!
//! [`build`] gives a program's form on one route, and that gives kernels which take launches.

mod amdgcn;
mod cuda;
pub mod driver;
mod driver_kernel;
mod driver_objects;
mod explain;
mod input;
pub mod native;
mod ptx;
mod specialised;
pub mod spirv;

use std::sync::Arc;

use kiln_abi::signature::KernelSignature;
use kiln_cuda::Occupancy;
use kiln_executor::{Counter, Shape};
use kiln_icd::sys::cl_kernel;

use amdgcn::Amdgcn;
use cuda::Cuda;
pub use explain::explain_for_gpu;
pub use input::Input;
use native::NativeProgram;
pub use native::limits as native_limits;
use ptx::Ptx;
use specialised::SpecialisingProgram;
use spirv::Spirv;

use crate::{Arg, Context, Error, Event, LaunchOrder, Queue, Result, Route, Routing};

/// A program on one route.
pub trait RouteProgram: Send + Sync {
    fn kernel(&self, signature: &KernelSignature) -> Result<Box<dyn RouteKernel>>;

    fn anticipate(&self, _signature: &KernelSignature) {}
}

/// A kernel on one route. [`Kernel`](crate::Kernel) describes the methods that it passes on.
pub trait RouteKernel: Send + Sync {
    /// The launch has passed [`Input::check_launch`].
    fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        order: &mut LaunchOrder,
    ) -> Result<Event>;

    fn limits(&self, input: &Input, signature: &KernelSignature) -> Result<KernelLimits>;

    /// Does nothing if the driver has no kernel for it.
    fn with_raw(&self, _call: &mut dyn FnMut(cl_kernel)) {}

    /// Does nothing if only the driver knows when a launch runs.
    fn time_launches(&self, _counter: &'static Counter) {}

    /// For groups of this size, if the driver tells.
    fn occupancy(&self, _args: &[Arg], _threads: u32) -> Option<Occupancy> {
        None
    }

    fn stop_specialising(&self) {}

    fn settle(&self) -> bool {
        true
    }

    fn trials(&self) -> usize {
        0
    }
}

/// What a kernel needs and allows on its device.
#[derive(Clone, Copy, Debug)]
pub struct KernelLimits {
    pub work_group_size: usize,
    pub preferred_multiple: usize,
    /// Without that of the arguments.
    pub local_bytes: u64,
    pub private_bytes: u64,
}

/// If only some of the program's kernels may take the route, `subset` has those.
pub fn build(
    route: Route,
    input: &Arc<Input>,
    subset: Option<&kiln_compiler::Program>,
) -> Result<Box<dyn RouteProgram>> {
    Ok(match route {
        Route::Native => Box::new(NativeProgram::build(input)?),
        Route::Spirv => Box::new(SpecialisingProgram::<Spirv>::build(input, subset)?),
        Route::Ptx if input.context.device().is_cuda() => {
            Box::new(SpecialisingProgram::<Cuda>::build(input, subset)?)
        }
        Route::Ptx => Box::new(SpecialisingProgram::<Ptx>::build(input, subset)?),
        Route::Amdgcn => Box::new(SpecialisingProgram::<Amdgcn>::build(input, subset)?),
        Route::Driver => Box::new(driver::build(input)?),
    })
}

/// The routes to try, in order: at least one. If the device itself forces a fallback, the
/// reason comes with them.
pub fn plan(routing: Routing, context: &Context) -> Result<(Vec<Route>, Option<Error>)> {
    let device = context.device();
    let mut routes = device.routes().to_vec();
    let (abilities, device) = (device.abilities(), device.name().to_owned());
    // A kernel that fell back would go unchecked.
    let checked = context.checks().fault_log.as_ref().map(|_| Route::Native);
    if let Some(route) = routing.route.or(checked) {
        if let Some(reason) = abilities.obstacle(route) {
            return Err(Error::NoSuchRoute {
                device,
                route,
                reason,
            });
        }
        // It is the only way to ask for that route, so it does not also mean "or fail".
        let fallback = (!route.is_default() && !routing.strict).then_some(Route::Driver);
        return Ok((Vec::from_iter([route].into_iter().chain(fallback)), None));
    }
    if routing.strict {
        routes.retain(|&route| route != Route::Driver);
    }
    match routes.first() {
        None => Err(Error::OnlyDriverRoute { device }),
        Some(Route::Driver) => Ok((routes, Some(Error::OnlyDriverRoute { device }))),
        Some(_) => Ok((routes, None)),
    }
}
