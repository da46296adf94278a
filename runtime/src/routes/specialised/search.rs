//! Which variant of a kernel is built next, and which is the best so far.

use std::sync::Arc;
use std::time::Duration;

use kiln_abi::host::LaunchFacts;
use kiln_abi::variant::Variant;
use kiln_compiler::Variants;
use kiln_executor::Shape;

use super::facts::{Observed, shared_by, suits};
use super::history::History;
use super::stopwatch::Stopwatch;
use super::trial::{Launch, Trial};
use super::{Build, DeviceCode, SpecialisingKernel};
use crate::routes::RouteProgram;
use crate::{Arg, Error, Event, Result};

/// More than a driver takes to build most kernels.
const REPAYING_TIME: Duration = Duration::from_millis(500);

/// How many sets of facts one kernel may get variants for.
const MOST_SEARCHES: usize = 3;

/// Of the holder's time. Less of a gain may be chance.
const WINNING_RATIO: f64 = 0.97;

#[derive(Default)]
pub struct State {
    /// The latest comes last.
    pub winners: Vec<Arc<Build>>,
    /// Those of earlier processes, until a launch suits them.
    unbuilt: Vec<Variant>,
    pub history: History,
    pub searches_left: usize,
    /// What other launches have had in common, since the last search began.
    shared: Option<LaunchFacts>,
    pub trial: Option<(Trial, Arc<Build>)>,
    pub trials: usize,
    pub stopwatch: Stopwatch,
    /// A benchmark is waiting for the best code.
    pub is_urgent: bool,
}

impl State {
    pub fn new(history: History) -> State {
        State {
            searches_left: MOST_SEARCHES,
            unbuilt: history.winners().collect(),
            history,
            ..State::default()
        }
    }

    pub fn is_searching(&self) -> bool {
        self.trial.is_some() || !self.history.waiting.list.is_empty()
    }

    pub fn best(&self, facts: &LaunchFacts, shape: &Shape) -> Option<Arc<Build>> {
        let fits = |build: &&Arc<Build>| {
            build
                .variant
                .as_ref()
                .is_some_and(|it| suits(it, facts, shape))
        };
        self.winners.iter().rev().find(fits).cloned()
    }

    pub fn stop(&mut self) {
        *self = State {
            trials: self.trials,
            ..State::default()
        };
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
        let device = self.input.context.device().traits();
        let found =
            compiled.and_then(|all| all.variants(&self.name, facts, launch.shape.global, device));
        // A trial has no copy of an image.
        let is_tried = |found: &Variants| {
            let mut args = launch.args.iter().zip(&found.written);
            !args.any(|(arg, &is_written)| is_written && matches!(arg, Arg::Image(_)))
        };
        found.filter(is_tried).unwrap_or_default()
    }

    /// Builds the latest winner of an earlier process that suits the launch, if it has no other.
    pub(super) fn revive(&self, state: &mut State, facts: &LaunchFacts, shape: &Shape) {
        let found = (state.unbuilt.iter()).rposition(|it| suits(it, facts, shape));
        if let Some(at) = found.filter(|_| state.best(facts, shape).is_none()) {
            state.winners.extend(self.build(state.unbuilt.remove(at)));
        }
    }

    /// A launch whose sizes the factors do not divide runs the plain code.
    pub(super) fn follow_schedule(
        &self,
        state: &mut State,
        facts: &LaunchFacts,
        shape: &Shape,
    ) -> Result<()> {
        // Only what seldom changes, as each change costs a build.
        let facts = LaunchFacts {
            scalars: Vec::new(),
            global_size: None,
            ..facts.clone()
        };
        if state.searches_left > 0
            && !state.history.has_searched(&facts)
            && state.best(&facts, shape).is_none()
        {
            let variant =
                (self.input.compiled()?).scheduled_variant(&self.name, &facts, shape.global)?;
            state
                .winners
                .extend(variant.map(|variant| self.build(variant)).transpose()?);
            state.history.begin(facts);
            state.searches_left -= 1;
        }
        Ok(())
    }

    /// Takes one step, if it is time for one. Gives the end of the trial that it has started.
    pub(super) fn search(
        &self,
        state: &mut State,
        launch: Launch,
        observed: &Observed,
    ) -> Option<Event> {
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
                state.history.crown(challenger.variant.clone());
                state.winners.push(challenger);
            }
            state.history.remember::<C>(&self.input, &self.name);
        }
        let is_new = state.history.is_new(facts);
        if is_new {
            let earlier = state.shared.take();
            state.shared = Some(earlier.map_or(facts.clone(), |earlier| shared_by(earlier, facts)));
        }
        let has_work = match state.history.waiting.list.last() {
            Some(next) => suits(next, facts, launch.shape) || is_new,
            None => is_new && state.searches_left > 0,
        };
        let is_ready = has_work && launch.has_place_for_marker() && state.trial.is_none();
        if !is_ready || !(state.is_urgent || state.stopwatch.take(REPAYING_TIME)) {
            return None;
        }
        if is_new {
            let shared = state.shared.take()?;
            state.history.waiting = match state.searches_left > 0 && *can_be_copied {
                true => self.variants(&shared, launch),
                false => Variants::default(),
            };
            state.history.waiting.list.reverse();
            state.history.begin(shared);
            state.searches_left = state.searches_left.saturating_sub(1);
        }
        let next = state.history.waiting.list.pop();
        let next = next.filter(|it| *can_be_copied && suits(it, facts, launch.shape));
        state.trial = next.and_then(|variant| self.challenge(state, variant, launch, facts));
        if state.trial.is_none() {
            state.history.remember::<C>(&self.input, &self.name);
        }
        state.trial.as_ref().map(|(trial, _)| trial.end.clone())
    }

    fn challenge(
        &self,
        state: &State,
        variant: Variant,
        launch: Launch,
        facts: &LaunchFacts,
    ) -> Option<(Trial, Arc<Build>)> {
        let challenger = self
            .build(variant)
            .ok()
            .filter(|build| !self.spills(build))?;
        let holder = state.best(facts, launch.shape);
        let codes = [&**holder.as_ref().unwrap_or(&self.plain), &challenger];
        let trial = Trial::start(launch, &state.history.waiting.written, codes, true).ok()?;
        Some((trial, challenger))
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
    pub(super) fn compare_variants(&self, launch: Launch, observed: &Observed) -> Result<()> {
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
