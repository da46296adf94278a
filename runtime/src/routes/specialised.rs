//! Variants of a kernel on the routes whose code a driver finishes.
//!
//! A driver's build is slow, so a kernel starts with plain code, which takes any launch. While it
//! keeps the device busy, variants are built one at a time, for all that its launches have had in
//! common. Each meets the best code so far in a trial, and takes its place if it leaves the same bits
//! in less time.

mod facts;
mod stopwatch;
mod trial;

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use kiln_abi::host::LaunchFacts;
use kiln_abi::signature::KernelSignature;
use kiln_abi::variant::Variant;
use kiln_compiler::{Program, Variants};
use kiln_executor::{Shape, lock};
use kiln_icd::sys::cl_kernel;

pub(super) use self::facts::observe;
use self::facts::{Observed, shape_of, shared_by, suits};
use self::stopwatch::Stopwatch;
use self::trial::{Launch, Trial};
use super::{Input, KernelLimits, RouteKernel, RouteProgram};
use crate::{Arg, Error, Event, LaunchOrder, Queue, Result};

/// More than a driver takes to build most kernels.
const REPAYING_TIME: Duration = Duration::from_millis(500);

/// How many sets of facts one kernel may get variants for.
const MOST_SEARCHES: usize = 3;

/// Of the holder's time. Less of a gain may be chance.
const WINNING_RATIO: f64 = 0.97;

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
        Ok(Box::new(SpecialisingKernel {
            plain: Arc::new(plain),
            is_scheduled: compiled.has_scheduled_variant(&signature.name),
            state: Mutex::new(State {
                searches_left: MOST_SEARCHES,
                ..State::default()
            }),
            stopwatch: Arc::default(),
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
    stopwatch: Arc<Stopwatch>,
    name: String,
    input: Arc<Input>,
    code: PhantomData<C>,
}

#[derive(Default)]
struct State {
    /// The latest comes last.
    winners: Vec<Arc<Build>>,
    /// The facts that have had a search, or are having one.
    searched: Vec<LaunchFacts>,
    searches_left: usize,
    /// What other launches have had in common, since the last search began.
    shared: Option<LaunchFacts>,
    /// Those that are still to be tried, the next one last.
    waiting: Variants,
    trial: Option<(Trial, Arc<Build>)>,
    trials: usize,
    /// A benchmark is waiting for the best code.
    is_urgent: bool,
}

impl State {
    fn is_searching(&self) -> bool {
        self.trial.is_some() || !self.waiting.list.is_empty()
    }

    /// Whether no search has been for launches like this one.
    fn is_new(&self, facts: &LaunchFacts) -> bool {
        !(self.searched.iter()).any(|known| shared_by(known.clone(), facts) == *known)
    }

    fn best(&self, facts: &LaunchFacts, shape: &Shape) -> Option<Arc<Build>> {
        let fits = |build: &&Arc<Build>| {
            build
                .variant
                .as_ref()
                .is_some_and(|it| suits(it, facts, shape))
        };
        self.winners.iter().rev().find(fits).cloned()
    }

    fn stop(&mut self) {
        *self = State {
            trials: self.trials,
            ..State::default()
        };
    }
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
        let has_searched = !state.searched.is_empty() || state.searches_left == 0;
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
        let mut after = after.to_vec();
        if self.is_scheduled {
            self.follow_schedule(&mut state, &observed.facts, shape)?;
        } else if self.input.context.checks().compare_variants {
            self.compare_variants(launch, &observed)?;
        } else if let Some(trial) = self.search(&mut state, launch, &observed) {
            after.push(trial.end.raw().get());
        }
        let best = state.best(&observed.facts, shape);
        // Following a launch costs time, and only a search needs it.
        let is_timed =
            state.is_searching() || state.searches_left > 0 && state.is_new(&observed.facts);
        // The trial's event must outlive the call.
        let held = state.trial.as_ref().map(|(trial, _)| trial.end.clone());
        drop(state);
        let run = || {
            let order = &mut LaunchOrder::After(&after);
            let code = best.as_ref().unwrap_or(&self.plain);
            code.enqueue(queue, args, shape, order)
        };
        let launched = if is_timed {
            self.stopwatch.time(run)
        } else {
            run()
        };
        drop(held);
        launched
    }
}

impl<C: DeviceCode> SpecialisingKernel<C> {
    fn build(&self, variant: Variant) -> Result<Arc<Build>> {
        let compiled = self.input.compiled()?.with_variant(&self.name, &variant)?;
        let kernel = C::build(&self.input, &compiled)?.kernel(self.input.signature(&self.name)?)?;
        let variant = Some(variant);
        Ok(Arc::new(Build { kernel, variant }))
    }

    fn variants(&self, facts: &LaunchFacts, launch: Launch) -> Variants {
        let compiled = self.input.compiled().ok();
        let found = compiled.and_then(|all| all.variants(&self.name, facts, launch.shape.global));
        // A trial has no copy of an image.
        let is_tried = |found: &Variants| {
            let mut args = launch.args.iter().zip(&found.written);
            !args.any(|(arg, &is_written)| is_written && matches!(arg, Arg::Image(_)))
        };
        found.filter(is_tried).unwrap_or_default()
    }

    /// A launch whose sizes the factors do not divide runs the plain code.
    fn follow_schedule(&self, state: &mut State, facts: &LaunchFacts, shape: &Shape) -> Result<()> {
        // Only what seldom changes, as each change costs a build.
        let facts = LaunchFacts {
            scalars: Vec::new(),
            ..facts.clone()
        };
        if state.searches_left > 0
            && !state.searched.contains(&facts)
            && state.best(&facts, shape).is_none()
        {
            let variant =
                (self.input.compiled()?).scheduled_variant(&self.name, &facts, shape.global)?;
            state
                .winners
                .extend(variant.map(|variant| self.build(variant)).transpose()?);
            state.searched.push(facts);
            state.searches_left -= 1;
        }
        Ok(())
    }

    /// Takes one step, if it is time for one. Gives the trial that it has started.
    fn search<'s>(
        &self,
        state: &'s mut State,
        launch: Launch,
        observed: &Observed,
    ) -> Option<&'s Trial> {
        let Observed {
            facts,
            can_be_copied,
        } = observed;
        if let Some((trial, challenger)) = state.trial.take_if(|(trial, _)| trial.end.is_over()) {
            state.trials += 1;
            // The kernel has code already, so a failure is no error.
            if trial
                .verdict()
                .is_ok_and(|it| it.has_same_bits && it.ratio < WINNING_RATIO)
            {
                state.winners.push(challenger);
            }
        }
        let is_new = state.is_new(facts);
        if is_new {
            let earlier = state.shared.take();
            state.shared = Some(earlier.map_or(facts.clone(), |earlier| shared_by(earlier, facts)));
        }
        let has_work = match state.waiting.list.last() {
            Some(next) => suits(next, facts, launch.shape) || is_new,
            None => is_new && state.searches_left > 0,
        };
        // With no wait list, a marker would wait for more than the launch does.
        let has_place = launch.queue.is_in_order() || !launch.after.is_empty();
        let is_ready = has_work && has_place && state.trial.is_none();
        if !is_ready || !(state.is_urgent || self.stopwatch.take(REPAYING_TIME)) {
            return None;
        }
        if is_new {
            let shared = state.shared.take()?;
            state.waiting = match state.searches_left > 0 && *can_be_copied {
                true => self.variants(&shared, launch),
                false => Variants::default(),
            };
            state.waiting.list.reverse();
            state.searched.push(shared);
            state.searches_left = state.searches_left.saturating_sub(1);
        }
        let variant = state
            .waiting
            .list
            .pop()
            .filter(|it| *can_be_copied && suits(it, facts, launch.shape))?;
        let challenger = self
            .build(variant)
            .ok()
            .filter(|build| !self.spills(build))?;
        let holder = state
            .best(facts, launch.shape)
            .unwrap_or_else(|| self.plain.clone());
        let trial =
            Trial::start(launch, &state.waiting.written, [&holder, &challenger], true).ok()?;
        Some(&state.trial.insert((trial, challenger)).0)
    }

    /// Whether it keeps more in memory, for each of its work-items, than the plain code does.
    fn spills(&self, build: &Build) -> bool {
        let bytes = |build: &Build| {
            let limits = self
                .input
                .signature(&self.name)
                .and_then(|it| build.kernel.limits(&self.input, it));
            limits.map_or(0, |limits| limits.private_bytes)
        };
        let count = build
            .variant
            .as_ref()
            .map_or(1, |variant| variant.coarsening.count());
        bytes(build) > bytes(&self.plain) * u64::from(count)
    }

    /// Runs each variant that would be tried, and waits for it.
    fn compare_variants(&self, launch: Launch, observed: &Observed) -> Result<()> {
        let variants = self.variants(&observed.facts, launch);
        if variants.depends_on_order || !observed.can_be_copied {
            return Ok(());
        }
        for variant in variants.list {
            let (name, build) = (variant.to_string(), self.build(variant)?);
            let trial = Trial::start(launch, &variants.written, [&self.plain, &build], false)?;
            if !trial.verdict()?.has_same_bits {
                let kernel = &self.name;
                return Err(Error::VariantsDiffer(format!(
                    "kernel `{kernel}`, with {name} and with its plain code"
                )));
            }
        }
        Ok(())
    }
}
