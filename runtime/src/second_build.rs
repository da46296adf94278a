//! Second builds on the `spirv` and `ptx` routes, under the facts that a kernel's launches share.
//!
//! A driver's build is slow, so a kernel starts with code that takes any launch. Once that has kept
//! the device busy for longer than a build takes, the kernel is built again for all that those
//! launches had in common. A later launch takes that code if it has the same facts.

mod stopwatch;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use kiln_abi::gpu::DeviceFacts;
use kiln_executor::{Shape, integer, lock};
use opencl3::memory::ClMem;
use opencl3::types::cl_event;

use crate::driver::DriverKernel;
use crate::{Arg, Event, Queue, Result};
use stopwatch::Stopwatch;

/// More than a driver takes to build most kernels.
const REPAYING_TIME: Duration = Duration::from_millis(500);

/// The builds that one kernel may get after its first.
const MOST_BUILDS: usize = 3;

/// A driver's kernel, with its later builds.
pub(crate) struct Rebuilt {
    pub general: DriverKernel,
    state: Mutex<State>,
    stopwatch: Arc<Stopwatch>,
}

struct State {
    /// The latest comes last.
    builds: Vec<(DeviceFacts, Arc<DriverKernel>)>,
    builds_left: usize,
    /// What the launches of the general code have had in common since the last build.
    shared: Option<DeviceFacts>,
}

impl Rebuilt {
    pub fn new(general: DriverKernel, may_build: bool) -> Rebuilt {
        let state = State {
            builds: Vec::new(),
            builds_left: if may_build { MOST_BUILDS } else { 0 },
            shared: None,
        };
        Rebuilt {
            general,
            state: Mutex::new(state),
            stopwatch: Arc::default(),
        }
    }

    pub fn later_builds(&self) -> usize {
        lock(&self.state).builds.len()
    }

    /// From now on, every launch takes the general code.
    pub fn keep_general(&self) {
        let mut state = lock(&self.state);
        state.builds.clear();
        state.builds_left = 0;
    }

    /// `build` gives `None` if the kernel cannot be built for the facts.
    pub fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        after: &[cl_event],
        build: impl FnOnce(&DeviceFacts) -> Option<DriverKernel>,
    ) -> Result<Event> {
        let mut state = lock(&self.state);
        let is_idle = state.builds_left == 0 && state.builds.is_empty();
        let special = (!is_idle).then(|| self.choose(&mut state, facts_of(args, shape), build));
        let is_watched = state.builds_left > 0;
        drop(state);
        if let Some(kernel) = special.flatten() {
            match kernel.enqueue(queue, args, shape, after) {
                Ok(event) => return Ok(event),
                // It may need more registers than the group can have. If the launch is at fault,
                // the general code reports that.
                Err(_) => self.keep_general(),
            }
        }
        let launch = || self.general.enqueue(queue, args, shape, after);
        if is_watched {
            self.stopwatch.time(launch)
        } else {
            launch()
        }
    }

    fn choose(
        &self,
        state: &mut State,
        facts: DeviceFacts,
        build: impl FnOnce(&DeviceFacts) -> Option<DriverKernel>,
    ) -> Option<Arc<DriverKernel>> {
        let mut builds = state.builds.iter().rev();
        if let Some((_, kernel)) = builds.find(|(assumed, _)| facts.imply(assumed)) {
            return Some(kernel.clone());
        }
        let shared = match state.shared.take() {
            Some(earlier) => facts.shared_with(&earlier),
            None => facts,
        };
        if state.builds_left == 0 || !self.stopwatch.take(REPAYING_TIME) {
            state.shared = Some(shared);
            return None;
        }
        let kernel = (shared != DeviceFacts::default()).then(|| build(&shared));
        let Some(kernel) = kernel?.map(Arc::new) else {
            state.builds_left = 0;
            return None;
        };
        state.builds_left -= 1;
        state.builds.push((shared, kernel.clone()));
        Some(kernel)
    }
}

fn facts_of(args: &[Arg], shape: &Shape) -> DeviceFacts {
    let local = shape.local.filter(|_| shape.is_uniform());
    let scalars = args.iter().enumerate();
    DeviceFacts {
        local_size: local.map(|sizes| sizes.map(|size| size as u32)),
        disjoint: are_disjoint(args),
        scalars: scalars
            .filter_map(|(at, arg)| match arg {
                Arg::Value(bytes) => Some((at, integer(bytes)?)),
                _ => None,
            })
            .collect(),
    }
}

/// A device's buffers have no addresses, so two parts of one buffer are taken to overlap.
fn are_disjoint(args: &[Arg]) -> bool {
    let mut wholes = Vec::new();
    for arg in args {
        match arg {
            Arg::Buffer(buffer) => match buffer.raw().associated_memobject() {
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
