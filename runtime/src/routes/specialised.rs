//! Variants of a kernel on the routes whose code a driver finishes.
//!
//! A driver's build is slow, so a kernel starts with plain code, which takes any launch. While it
//! keeps the device busy, variants are built one at a time, for all that its launches have had in
//! common. Each meets the best code so far in a trial, and takes its place if it leaves the same bits
//! in less time. The cache keeps how far that has come, so the next process goes on from there.

mod facts;
mod history;
mod search;
mod stopwatch;
mod trial;

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use kiln_abi::signature::KernelSignature;
use kiln_abi::variant::Variant;
use kiln_compiler::Program;
use kiln_executor::{Shape, lock};
use kiln_icd::sys::{cl_event, cl_kernel};

pub(super) use self::facts::observe;
use self::facts::shape_of;
use self::history::History;
use self::search::State;
use self::trial::Launch;
use super::{Input, KernelLimits, RouteKernel, RouteProgram};
use crate::{Arg, Event, LaunchOrder, Queue, Repeat, Result};

/// Code of Kiln's that a driver finishes.
pub trait DeviceCode: Send + Sync + 'static {
    type Built: RouteProgram;

    fn build(input: &Input, compiled: &Program) -> Result<Self::Built>;

    /// An error if the device allows the launch, but this kind of code does not.
    fn check_shape(_shape: &Shape) -> Result<()> {
        Ok(())
    }
}

pub struct SpecialisingProgram<C: DeviceCode> {
    plain: C::Built,
    input: Arc<Input>,
    code: PhantomData<C>,
}

impl<C: DeviceCode> SpecialisingProgram<C> {
    pub fn build(input: &Arc<Input>, subset: Option<&Program>) -> Result<Self> {
        Ok(SpecialisingProgram {
            plain: C::build(input, subset.map_or_else(|| input.compiled(), Ok)?)?,
            input: Arc::clone(input),
            code: PhantomData,
        })
    }
}

impl<C: DeviceCode> RouteProgram for SpecialisingProgram<C> {
    fn kernel(&self, signature: &KernelSignature) -> Result<Box<dyn RouteKernel>> {
        let compiled = self.input.compiled()?;
        let plain = Build {
            kernel: self.plain.kernel(signature)?,
            variant: None,
        };
        let is_scheduled = compiled.has_scheduled_variant(&signature.name);
        let is_tried = !is_scheduled && !self.input.context.checks().compare_variants;
        let history = is_tried.then(|| History::recall::<C>(&self.input, &signature.name));
        Ok(Box::new(SpecialisingKernel {
            plain: Arc::new(plain),
            is_scheduled,
            state: Mutex::new(State::new(history.flatten().unwrap_or_default())),
            name: signature.name.clone(),
            input: Arc::clone(&self.input),
            code: self.code,
        }))
    }
}

struct Build {
    kernel: Box<dyn RouteKernel>,
    /// `None` for the plain code.
    variant: Option<Variant>,
}

impl Build {
    /// `shape` is the program's.
    fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        order: &mut LaunchOrder,
    ) -> Result<Event> {
        let threads = self
            .variant
            .as_ref()
            .and_then(|variant| shape_of(variant, shape));
        (self.kernel).enqueue(queue, args, threads.as_ref().unwrap_or(shape), order)
    }
}

/// A driver's kernel, with its variants.
struct SpecialisingKernel<C> {
    plain: Arc<Build>,
    /// A schedule has chosen its variant, so there are no trials.
    is_scheduled: bool,
    state: Mutex<State>,
    name: String,
    input: Arc<Input>,
    code: PhantomData<C>,
}

impl<C: DeviceCode> RouteKernel for SpecialisingKernel<C> {
    fn limits(&self, input: &Input, signature: &KernelSignature) -> Result<KernelLimits> {
        self.plain.kernel.limits(input, signature)
    }

    fn occupancy(&self, args: &[Arg], threads: u32) -> Option<kiln_cuda::Occupancy> {
        self.plain.kernel.occupancy(args, threads)
    }

    fn with_raw(&self, call: &mut dyn FnMut(cl_kernel)) {
        lock(&self.state).stop();
        self.plain.kernel.with_raw(call);
    }

    fn stop_specialising(&self) {
        if !self.is_scheduled {
            lock(&self.state).stop();
        }
    }

    fn settle(&self) -> bool {
        let mut state = lock(&self.state);
        state.is_urgent = true;
        let has_searched = !state.history.is_empty() || state.searches_left == 0;
        self.is_scheduled || has_searched && !state.is_searching()
    }

    fn trials(&self) -> usize {
        lock(&self.state).trials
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
        let is_watched = state.searches_left > 0 || state.is_searching();
        if !is_watched && state.winners.is_empty() {
            drop(state);
            return self.plain.enqueue(queue, args, shape, order);
        }
        let (observed, after) = (observe(args, shape), order.alone());
        let launch = Launch {
            queue,
            args,
            shape,
            after,
        };
        let compares = self.input.context.checks().compare_variants;
        let mut trial_end = None;
        state.stopwatch.count();
        self.revive(&mut state, &observed.facts, shape);
        if self.is_scheduled {
            self.follow_schedule(&mut state, &observed.facts, shape)?;
        } else if compares {
            self.compare_variants(launch, &observed)?;
        } else {
            trial_end = self.search(&mut state, launch, &observed);
        }
        let best = state.best(&observed.facts, shape);
        let code = best.as_ref().unwrap_or(&self.plain);
        let run = |queue: &Queue, after: &[cl_event]| {
            code.enqueue(queue, args, shape, &mut LaunchOrder::After(after))
        };
        let is_timed = !self.is_scheduled
            && (state.is_searching()
                || state.searches_left > 0 && state.history.is_new(&observed.facts));
        if is_timed
            && trial_end.is_none()
            && state.stopwatch.is_due()
            && launch.has_place_for_marker()
        {
            return state.stopwatch.time(queue, after, run);
        }
        let allowance = is_timed.then(|| state.stopwatch.allow());
        drop(state);
        if compares || trial_end.is_some() {
            let end = trial_end.as_ref().map(|end| end.raw().get());
            return run(queue, &[after, end.as_slice()].concat());
        }
        let event = code.enqueue(queue, args, shape, order)?;
        if let LaunchOrder::Repeatable(_, Some(Repeat::OnDevice(relaunch))) = order {
            relaunch.allowance = allowance;
        }
        Ok(event)
    }
}
