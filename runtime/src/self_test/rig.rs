//! Runs the kernels of one part of the self-test, and tells a driver's fault from bad luck.

use std::sync::Arc;

use kiln_abi::signature::KernelSignature;
use kiln_compiler::{Options, Unit};
use kiln_icd::sys::{
    CL_DEVICE_NOT_AVAILABLE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY,
    CL_OUT_OF_RESOURCES,
};

use crate::routes::{self, Input, RouteKernel, RouteProgram};
use crate::{
    Arg, Breach, Buffer, Checks, Context, Device, Error, Event, LaunchOrder, NdRange, Queue, Route,
    Routing, SelfTestFailure,
};

/// A convention, and what tests it.
pub type Check = (&'static str, fn(&Rig) -> Outcome);

pub type Outcome<T = ()> = Result<T, Problem>;

pub enum Problem {
    /// What was seen.
    Wrong(String),
    /// The driver would not build or run a kernel.
    Refused(Error),
    /// An error that says nothing of the route.
    Obstacle(Error),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Problem {
        Problem::Obstacle(error)
    }
}

impl Problem {
    /// For an error from building or running a kernel. A kernel's fault shows as
    /// `CL_OUT_OF_RESOURCES`, but in a build that can only mean what it says.
    fn of_kernel(error: Error) -> Problem {
        const PASSING: [i32; 3] = [
            CL_DEVICE_NOT_AVAILABLE,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            CL_OUT_OF_HOST_MEMORY,
        ];
        let is_refusal = match error {
            Error::DriverBuild { code, .. } => {
                !PASSING.contains(&code) && code != CL_OUT_OF_RESOURCES
            }
            Error::OpenCl { code, .. } => !PASSING.contains(&code),
            _ => false,
        };
        match is_refusal {
            true => Problem::Refused(error),
            false => Problem::Obstacle(error),
        }
    }

    pub fn blame(self, convention: &str) -> SelfTestFailure {
        let breach = |evidence| Breach {
            convention: convention.into(),
            evidence,
        };
        match self {
            Problem::Wrong(evidence) => SelfTestFailure::Broken(breach(evidence)),
            Problem::Refused(error) => SelfTestFailure::Broken(breach(one_line(&error))),
            Problem::Obstacle(error) => SelfTestFailure::NotRun(one_line(&error)),
        }
    }
}

/// The second line of a message is the first of a driver's log, or Kiln's advice.
fn one_line(error: &Error) -> String {
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().map(str::trim);
    let lines = lines.filter(|line| line.contains(char::is_alphanumeric));
    Vec::from_iter(lines.take(2)).join(" ")
}

pub fn require(holds: bool, evidence: impl FnOnce() -> String) -> Outcome {
    holds
        .then_some(())
        .ok_or_else(|| Problem::Wrong(evidence()))
}

/// `what` names the place of the first word that differs.
pub fn compare(got: &[u32], right: &[u32], what: impl FnOnce(usize) -> String) -> Outcome {
    match got.iter().zip(right).position(|(got, right)| got != right) {
        None => Ok(()),
        Some(at) => Err(Problem::Wrong(format!(
            "{} was {}, not {}",
            what(at),
            got[at],
            right[at]
        ))),
    }
}

type RigKernel<'a> = (&'a KernelSignature, Box<dyn RouteKernel>);

/// A program that takes its route as any does, but without waiting for a verdict.
pub struct Rig {
    program: Box<dyn RouteProgram>,
    pub input: Arc<Input>,
    pub queue: Queue,
    pub route: Route,
}

impl Rig {
    /// It has a context of its own, as a kernel's fault leaves a context useless.
    pub fn new(device: &Device, route: Route, source: &str) -> Outcome<Rig> {
        let context = Context::new(device, &Checks::default())?;
        let language = match device.version() {
            _ if !device.has_non_uniform_groups() => None,
            ..300 => Some("-cl-std=CL2.0".to_owned()),
            _ => Some("-cl-std=CL3.0".to_owned()),
        };
        let options = Options::parse(language.as_slice()).expect("Kiln knows both versions");
        let unit = Unit {
            name: "self-test".into(),
            text: format!("kernel void idle(void) {{}}\n{source}"),
            options,
        };
        let (routes, _) = routes::plan(Routing::only(route), &context)?;
        let input = Arc::new(Input::link(&context, vec![unit], &routes));
        input.compiled()?;
        let rig = Rig {
            queue: Queue::new(&context)?,
            program: routes::build(route, &input, None).map_err(Problem::of_kernel)?,
            input,
            route,
        };
        let idle = rig.kernel("idle").map_err(Problem::of_kernel)?;
        // A kernel that does nothing cannot fault, so the device must really be short of something.
        let launched = rig.enqueue(&idle, &[], &NdRange::new(&[1]));
        let finished = launched.and_then(|event| event.wait());
        drop(idle);
        match finished {
            Ok(()) => Ok(rig),
            Err(error @ Error::OpenCl { code, .. }) if code == CL_OUT_OF_RESOURCES => {
                Err(Problem::Obstacle(error))
            }
            Err(error) => Err(Problem::of_kernel(error)),
        }
    }

    pub fn context(&self) -> &Context {
        self.queue.context()
    }

    fn kernel(&self, name: &str) -> crate::Result<RigKernel<'_>> {
        let signature = self.input.signature(name)?;
        Ok((signature, self.program.kernel(signature)?))
    }

    fn enqueue(
        &self,
        (signature, code): &RigKernel,
        args: &[Arg],
        range: &NdRange,
    ) -> crate::Result<Event> {
        let shape = self.input.check_launch(signature, args, range)?;
        code.enqueue(&self.queue, args, &shape, &mut LaunchOrder::After(&[]))
    }

    pub fn largest_group(&self, kernel: &str) -> Outcome<usize> {
        let (signature, code) = self.kernel(kernel)?;
        Ok(code.limits(&self.input, signature)?.work_group_size)
    }

    /// Launches a kernel whose first argument is a buffer of `count` zeros, and gives that back.
    pub fn launch(
        &self,
        kernel: &str,
        args: &[Arg],
        range: &NdRange,
        count: usize,
    ) -> Outcome<Vec<u32>> {
        let out = Buffer::from_slice(self.context(), &vec![0u32; count])?;
        let run = || {
            let args = [&[Arg::Buffer(&out)], args].concat();
            let kernel = self.kernel(kernel)?;
            self.enqueue(&kernel, &args, range)?.wait()?;
            self.queue.read(&out)
        };
        run().map_err(Problem::of_kernel)
    }

    /// Likewise, with one work-item.
    pub fn words(&self, kernel: &str, args: &[Arg], count: usize) -> Outcome<Vec<u32>> {
        self.launch(kernel, args, &NdRange::new(&[1]).with_local(&[1]), count)
    }
}
