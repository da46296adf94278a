//! The code for one set of launch facts, which gets better while launches run.
//!
//! It starts as *interim* code, which is at hand or quick to make. Once that is hot, optimised code
//! is built in the background. Once that has run for long, rivals are built and tried one by one.
//! Threads ask which code to run before each *stint* of groups, so a change takes effect within a
//! launch. All of the codes give the same bits.

mod trial;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kiln_abi::host::{LaunchFacts, Lean, Tier};
use kiln_compiler::{HostKernel, Profile};

use self::trial::{Sample, Trial};
use crate::builder::{self, Build, Urgency};
use crate::variant::Variant;
use crate::{Error, Result, lock};

/// Baseline code is hot once it runs for this share of a build's time, or for these seconds. The
/// share is small, as the build takes another core and the cache keeps the result.
const HOT_SHARE: f64 = 1.0 / 32.0;
const SURELY_HOT_SECONDS: f64 = 0.1;

/// What a launch of interim code costs beside its groups, as it cannot be replayed.
const STINT_SECONDS: f64 = 2e-6;

/// The first rival is built once the code has run for so many times its own build, and each further
/// one at twice that. So trials take at most a fifth of a kernel's time.
const TRIAL_FACTOR: f64 = 5.0;

/// A rival gets no stint longer than this share of the kernel's time so far, as it may be far slower.
const RISKED_SHARE: f64 = 0.02;

/// A thread of baseline code asks this often whether better code has come.
const BASELINE_STINT: Duration = Duration::from_micros(100);
/// A shorter stint of a trial would time the clock and the lock.
const TRIAL_STINT: Duration = Duration::from_micros(50);
/// A trial cuts a thread's part of a launch into no more stints than this.
const TRIAL_STINTS: u64 = 16;

/// The cache is told whenever the time of optimised code has doubled, from here on.
const SAVED_SECONDS: f64 = 0.02;

pub struct TieredCode {
    host: Arc<HostKernel>,
    facts: LaunchFacts,
    state: Mutex<State>,
    /// The time of interim code over that of a build, as the bits of an `f64`. Zero unless it is hot.
    heat: AtomicU64,
}

struct State {
    code: Arc<Variant>,
    phase: Phase,
    profile: Profile,
    /// A build is waiting or under way.
    is_building: bool,
    /// A launch has asked for it since [`TieredCode::take_use`].
    is_used: bool,
    build_seconds: f64,
}

enum Phase {
    /// With the seconds that it has run.
    Interim(f64),
    Optimised,
    /// With the rival's position in [`Lean::ALL`].
    OnTrial(usize, Arc<Variant>, Trial),
    Settled,
}

/// What a thread is to run before it reports back.
pub struct Stint {
    pub code: Arc<Variant>,
    /// With none, it runs the usual chunks for a while.
    pub groups: Option<u64>,
    /// In a trial, whether `code` is the rival.
    is_rival: Option<bool>,
}

impl TieredCode {
    /// Optimised code if the cache has it or calls it hot, and else what `interim` gives, if it does.
    pub fn new(
        host: &Arc<HostKernel>,
        facts: &LaunchFacts,
        interim: impl FnOnce() -> Option<Arc<Variant>>,
    ) -> Result<Arc<TieredCode>> {
        let known = host.holds_trials().then(|| host.profile(facts)).flatten();
        let (is_hot, profile) = (known.is_some(), known.unwrap_or_default());
        let optimised = |compiled| Variant::of(compiled, Tier::Optimised);
        let mut build_seconds = host.optimising_seconds();
        let cached = host.cached(facts, &profile.leans);
        let interim = match host.fixed_tier() {
            Some(Tier::Baseline) => interim(),
            None if cached.is_none() && !is_hot => interim(),
            _ => None,
        };
        let (code, phase) = match (interim, cached) {
            (Some(code), _) if host.fixed_tier().is_some() => (code, Phase::Settled),
            (Some(code), _) => (code, Phase::Interim(0.0)),
            (None, Some(cached)) => (optimised(cached)?, after_build(host, &profile)),
            (None, None) => {
                let start = Instant::now();
                let code = optimised(host.compile_leaning(facts, &profile.leans)?)?;
                build_seconds = start.elapsed().as_secs_f64();
                (code, after_build(host, &profile))
            }
        };
        // A kernel that comes back in another process is likely to come back again.
        let is_building = matches!(phase, Phase::Interim(_))
            && code.tier == Tier::Baseline
            && host.was_seen_before()
            && HOT_SHARE * build_seconds < SURELY_HOT_SECONDS;
        let state = State {
            code,
            phase,
            profile,
            is_building,
            is_used: false,
            build_seconds,
        };
        let tiered = Arc::new(TieredCode {
            host: Arc::clone(host),
            facts: facts.clone(),
            state: Mutex::new(state),
            heat: AtomicU64::new(0),
        });
        builder::prepare();
        if is_building {
            builder::submit(&tiered);
        }
        Ok(tiered)
    }

    pub fn optimised(&self) -> Option<Arc<Variant>> {
        let code = Arc::clone(&lock(&self.state).code);
        (code.tier == Tier::Optimised).then_some(code)
    }

    pub fn take_use(&self) -> bool {
        std::mem::take(&mut lock(&self.state).is_used)
    }

    /// The best code so far, for a launch.
    pub fn present(&self) -> (Arc<Variant>, Prospect) {
        let mut state = lock(&self.state);
        state.is_used = true;
        let prospect = match state.phase {
            Phase::Settled => Prospect::Settled,
            Phase::Optimised => Prospect::Good,
            Phase::Interim(_) | Phase::OnTrial(..) => Prospect::Changing,
        };
        (Arc::clone(&state.code), prospect)
    }

    /// `share` is how many groups of the launch there are for each thread.
    pub fn stint(&self, thread: usize, share: u64) -> Stint {
        let state = lock(&self.state);
        let mut stint = Stint {
            code: Arc::clone(&state.code),
            groups: None,
            is_rival: None,
        };
        if state.code.tier == Tier::Baseline {
            stint.groups = Some(state.code.groups_within(BASELINE_STINT));
        } else if let Phase::OnTrial(_, rival, trial) = &state.phase {
            let vectors = (state.code.layout.groups_per_run).max(rival.layout.groups_per_run);
            let groups = (share / TRIAL_STINTS).max(state.code.groups_within(TRIAL_STINT));
            let groups = groups.next_multiple_of(vectors.max(1));
            let seconds = state.code.likely_seconds(groups.min(share));
            if seconds.is_some_and(|seconds| seconds <= RISKED_SHARE * state.profile.seconds) {
                let is_rival = trial.is_rivals_turn(thread);
                (stint.groups, stint.is_rival) = (Some(groups), Some(is_rival));
                if is_rival {
                    stint.code = Arc::clone(rival);
                }
            }
        }
        stint
    }

    /// Notes that a stint ran `groups` in `time`, and that its launch has `left` more.
    pub fn record(self: &Arc<Self>, stint: &Stint, thread: usize, [groups, left]: [u64; 2], time: Duration) {
        let (seconds, state) = (time.as_secs_f64(), &mut *lock(&self.state));
        let is_present = Arc::ptr_eq(&stint.code, &state.code);
        match &mut state.phase {
            Phase::Interim(spent) => {
                *spent += seconds + STINT_SECONDS;
                // The first groups of all also fault their code and memory in.
                let is_typical = *spent > 4.0 * BASELINE_STINT.as_secs_f64();
                let ahead = if is_typical { left as f64 / groups as f64 } else { 0.0 };
                let expected = *spent + seconds * ahead;
                self.expect_in(state, expected);
            }
            Phase::Optimised if is_present => {
                let doublings = |seconds: f64| (seconds / SAVED_SECONDS + 1.0) as u64;
                let before = doublings(state.profile.seconds).ilog2();
                state.profile.seconds += seconds;
                if doublings(state.profile.seconds).ilog2() > before {
                    self.host.save_profile(&self.facts, &state.profile);
                }
                if state.profile.seconds >= state.trial_threshold() {
                    self.start_build(state);
                }
            }
            Phase::OnTrial(position, rival, trial) => {
                state.profile.seconds += seconds;
                let is_current = is_present || Arc::ptr_eq(&stint.code, rival);
                let sample = stint.is_rival.filter(|_| is_current).map(|is_rival| Sample {
                    is_rival,
                    groups,
                    seconds,
                });
                let Some(has_won) = sample.and_then(|sample| trial.record(thread, sample)) else {
                    return;
                };
                if has_won {
                    state.code = Arc::clone(rival);
                    state.profile.leans.push(Lean::ALL[*position]);
                }
                state.profile.considered = *position + 1;
                state.profile.trials += 1;
                state.phase = after_build(&self.host, &state.profile);
                self.host.save_profile(&self.facts, &state.profile);
            }
            Phase::Optimised | Phase::Settled => {}
        }
    }

    /// Notes that interim code is about to run for so long.
    pub fn expect(self: &Arc<Self>, seconds: f64) {
        let state = &mut *lock(&self.state);
        if let Phase::Interim(_) = state.phase {
            self.expect_in(state, seconds);
        }
    }

    fn expect_in(self: &Arc<Self>, state: &mut State, seconds: f64) {
        let least = match state.code.tier {
            Tier::Baseline => (HOT_SHARE * state.build_seconds).min(SURELY_HOT_SECONDS),
            Tier::Optimised => state.build_seconds,
        };
        if seconds < least {
            return;
        }
        let heat = (seconds / state.build_seconds).to_bits();
        if self.heat.swap(heat, Ordering::Relaxed) == 0 {
            // The process may end before the build does, and the next one then builds first.
            self.host.save_profile(&self.facts, &state.profile);
            self.start_build(state);
        }
    }

    /// Takes the next step now, however short the code has run. Tells whether there is none left.
    pub fn hasten(self: &Arc<Self>) -> bool {
        let state = &mut *lock(&self.state);
        match state.phase {
            Phase::Interim(_) | Phase::Optimised => self.start_build(state),
            Phase::OnTrial(..) => {}
            Phase::Settled => return true,
        }
        false
    }

    pub fn is_building(&self) -> bool {
        lock(&self.state).is_building
    }

    fn start_build(self: &Arc<Self>, state: &mut State) {
        if !std::mem::replace(&mut state.is_building, true) {
            builder::submit(self);
        }
    }

    fn optimise(&self) -> Result<()> {
        let start = Instant::now();
        let code = Variant::of(self.host.compile(&self.facts)?, Tier::Optimised)?;
        let mut state = lock(&self.state);
        (state.code, state.build_seconds) = (code, start.elapsed().as_secs_f64());
        state.phase = after_build(&self.host, &state.profile);
        Ok(())
    }

    fn build_rival(&self, profile: &Profile) -> Result<()> {
        let rival = match self.host.next_rival(&self.facts, profile)? {
            Some((position, rival)) => Some((position, Variant::of(rival, Tier::Optimised)?)),
            None => None,
        };
        let state = &mut *lock(&self.state);
        let Some((position, rival)) = rival else {
            (state.profile.considered, state.phase) = (Lean::ALL.len(), Phase::Settled);
            self.host.save_profile(&self.facts, &state.profile);
            return Ok(());
        };
        state.phase = Phase::OnTrial(position, rival, Trial::default());
        Ok(())
    }
}

/// How a kernel's code is likely to go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prospect {
    Changing,
    /// It changes only if it runs for long.
    Good,
    Settled,
}

impl State {
    fn trial_threshold(&self) -> f64 {
        TRIAL_FACTOR * self.build_seconds * f64::from(1 << self.profile.trials.min(16))
    }
}

fn after_build(host: &HostKernel, profile: &Profile) -> Phase {
    match host.holds_trials() && profile.considered < Lean::ALL.len() {
        true => Phase::Optimised,
        false => Phase::Settled,
    }
}

impl Build for TieredCode {
    fn urgency(&self) -> Urgency {
        match self.heat.load(Ordering::Relaxed) {
            0 => Urgency::Low,
            heat => Urgency::Hot(f64::from_bits(heat)),
        }
    }

    fn run(self: Arc<Self>) {
        /// Also after a panic, nothing is left to wait for.
        struct Ending<'a>(&'a TieredCode, bool);
        impl Drop for Ending<'_> {
            fn drop(&mut self) {
                let mut state = lock(&self.0.state);
                self.0.heat.store(0, Ordering::Relaxed);
                state.is_building = false;
                if !self.1 {
                    state.phase = Phase::Settled;
                }
            }
        }
        let mut ending = Ending(&self, false);
        let profile = {
            let state = lock(&self.state);
            matches!(state.phase, Phase::Optimised).then(|| state.profile.clone())
        };
        let outcome = profile.map_or_else(|| self.optimise(), |known| self.build_rival(&known));
        ending.1 = outcome.inspect_err(|error| self.report(error)).is_ok();
    }
}

impl TieredCode {
    /// No call of the program's is left to fail, but a fault of the compiler must not stay hidden.
    fn report(&self, error: &Error) {
        use std::io::Write;
        let name = self.host.signature().name;
        let _ = writeln!(std::io::stderr(), "kiln: `{name}` gets no faster code: {error}");
    }
}
