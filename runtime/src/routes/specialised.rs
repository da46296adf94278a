//! Specialised builds on the `spirv` and `ptx` routes, under the facts that a kernel's launches share.
//!
//! A driver's build is slow, so a kernel starts with code that takes any launch. Once that has kept
//! the device busy for longer than a build takes, the kernel is built again for all that those
//! launches had in common. A later launch takes that code if it has the same facts.

mod stopwatch;

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kiln_abi::host::LaunchFacts;
use kiln_abi::signature::KernelSignature;
use kiln_compiler::Program;
use kiln_executor::{Shape, integer, lock};
use kiln_icd::sys::{CL_MEM_ASSOCIATED_MEMOBJECT, cl_kernel, cl_mem};

use super::driver_objects::{DriverKernel, DriverProgram};
use super::{Input, KernelLimits, RouteKernel, RouteProgram};
use crate::{Arg, Event, LaunchOrder, Queue, Result};
use stopwatch::Stopwatch;

/// More than a driver takes to build most kernels.
const REPAYING_TIME: Duration = Duration::from_millis(500);

/// The builds that one kernel may get after its first.
const MOST_BUILDS: usize = 3;

/// Code of Kiln's that a driver finishes.
pub trait DeviceCode: Send + Sync + 'static {
    fn build(input: &Input, compiled: &Program) -> Result<DriverProgram>;

    /// An error if the device allows the launch, but this kind of code does not.
    fn check_shape(_shape: &Shape) -> Result<()> {
        Ok(())
    }
}

pub struct SpecialisingProgram<C> {
    general: DriverProgram,
    input: Arc<Input>,
    code: PhantomData<C>,
}

impl<C: DeviceCode> SpecialisingProgram<C> {
    pub fn build(input: &Arc<Input>, subset: Option<&Program>) -> Result<Self> {
        Ok(SpecialisingProgram {
            general: C::build(input, subset.map_or_else(|| input.compiled(), Ok)?)?,
            input: Arc::clone(input),
            code: PhantomData,
        })
    }
}

impl<C: DeviceCode> RouteProgram for SpecialisingProgram<C> {
    fn kernel(&self, signature: &KernelSignature) -> Result<Box<dyn RouteKernel>> {
        let state = State {
            builds: Vec::new(),
            builds_left: MOST_BUILDS,
            shared: None,
        };
        Ok(Box::new(SpecialisingKernel {
            general: self.general.driver_kernel(&signature.name)?,
            state: Mutex::new(state),
            stopwatch: Arc::default(),
            name: signature.name.clone(),
            input: Arc::clone(&self.input),
            code: self.code,
        }))
    }
}

/// A driver's kernel, with its specialised builds.
struct SpecialisingKernel<C> {
    general: DriverKernel,
    state: Mutex<State>,
    stopwatch: Arc<Stopwatch>,
    name: String,
    input: Arc<Input>,
    code: PhantomData<C>,
}

struct State {
    /// The latest comes last.
    builds: Vec<(LaunchFacts, Arc<DriverKernel>)>,
    builds_left: usize,
    /// What the launches of the general code have had in common since the last build.
    shared: Option<LaunchFacts>,
}

impl<C: DeviceCode> RouteKernel for SpecialisingKernel<C> {
    fn limits(&self, input: &Input, signature: &KernelSignature) -> Result<KernelLimits> {
        self.general.limits(input, signature)
    }

    fn with_raw(&self, call: &mut dyn FnMut(cl_kernel)) {
        self.stop_specialising();
        self.general.with_raw(call);
    }

    fn stop_specialising(&self) {
        let mut state = lock(&self.state);
        state.builds.clear();
        state.builds_left = 0;
    }

    fn specialised_builds(&self) -> usize {
        lock(&self.state).builds.len()
    }

    fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        order: &mut LaunchOrder,
    ) -> Result<Event> {
        C::check_shape(shape)?;
        let mut state = lock(&self.state);
        let is_idle = state.builds_left == 0 && state.builds.is_empty();
        let special = (!is_idle).then(|| self.choose(&mut state, facts_of(args, shape)));
        let is_watched = state.builds_left > 0;
        drop(state);
        if let Some(kernel) = special.flatten() {
            match kernel.enqueue(queue, args, shape, order) {
                Ok(event) => return Ok(event),
                // It may need more registers than the group can have. If the launch is at fault,
                // the general code reports that.
                Err(_) => self.stop_specialising(),
            }
        }
        let mut launch = || self.general.enqueue(queue, args, shape, order);
        if is_watched {
            self.stopwatch.time(launch)
        } else {
            launch()
        }
    }
}

impl<C: DeviceCode> SpecialisingKernel<C> {
    /// The kernel has code already, so a failure is no error.
    fn build(&self, facts: &LaunchFacts) -> Option<DriverKernel> {
        let compiled = self.input.compiled().ok()?.with_facts(&self.name, facts)?;
        let built = C::build(&self.input, &compiled).ok()?;
        built.driver_kernel(&self.name).ok()
    }

    fn choose(&self, state: &mut State, facts: LaunchFacts) -> Option<Arc<DriverKernel>> {
        let mut builds = state.builds.iter().rev();
        if let Some((_, kernel)) =
            builds.find(|(assumed, _)| shared_by(assumed.clone(), &facts) == *assumed)
        {
            return Some(kernel.clone());
        }
        let shared = match state.shared.take() {
            Some(earlier) => shared_by(facts, &earlier),
            None => facts,
        };
        if state.builds_left == 0 || !self.stopwatch.take(REPAYING_TIME) {
            state.shared = Some(shared);
            return None;
        }
        let kernel = (shared != LaunchFacts::default()).then(|| self.build(&shared));
        let Some(kernel) = kernel?.map(Arc::new) else {
            state.builds_left = 0;
            return None;
        };
        state.builds_left -= 1;
        state.builds.push((shared, kernel.clone()));
        Some(kernel)
    }
}

fn facts_of(args: &[Arg], shape: &Shape) -> LaunchFacts {
    let local = shape.local.filter(|_| shape.is_uniform());
    let scalars = args.iter().enumerate();
    LaunchFacts {
        local_size: local.map_or(LaunchFacts::ANY_LOCAL_SIZE, |sizes| {
            sizes.map(|size| size as u32)
        }),
        disjoint: are_disjoint(args),
        scalars: scalars
            .filter_map(|(at, arg)| match arg {
                Arg::Value(bytes) => Some((at, integer(bytes)?)),
                _ => None,
            })
            .collect(),
        ..LaunchFacts::default()
    }
}

/// What is true of both, of the kinds of fact that [`facts_of`] gives.
fn shared_by(mut facts: LaunchFacts, other: &LaunchFacts) -> LaunchFacts {
    if facts.local_size != other.local_size {
        facts.local_size = LaunchFacts::ANY_LOCAL_SIZE;
    }
    facts.disjoint &= other.disjoint;
    facts
        .scalars
        .retain(|scalar| other.scalars.contains(scalar));
    facts
}

/// A device's buffers have no addresses, so two parts of one buffer are taken to overlap.
fn are_disjoint(args: &[Arg]) -> bool {
    let mut wholes = Vec::new();
    for arg in args {
        match arg {
            Arg::Buffer(buffer) => match buffer.raw().ask::<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT) {
                Ok(parent) if parent.is_null() => wholes.push(buffer.raw().get()),
                Ok(parent) => wholes.push(parent),
                Err(_) => return false,
            },
            Arg::Null | Arg::Local(_) | Arg::Value(_) => {}
            _ => return false,
        }
    }
    wholes.sort_unstable();
    wholes.windows(2).all(|pair| pair[0] != pair[1])
}
