//! The code for one set of launch facts, which gets better while launches run.
//!
//! It starts as *interim* code, which is at hand or quick to make. Once that is hot, optimised code
//! is built in the background, after a vector *draft* if the launch under way is long.
//! Once optimised code has run for long, rivals are built and tried one by one.
//! Threads ask which code to run before each *stint* of groups, so a change takes effect within a
//! launch. All of the codes give the same bits.

mod budget;
mod drafts;
mod trial;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kiln_abi::host::{LaunchFacts, Lean, Tier};
use kiln_compiler::{Draft, HostKernel, Profile};

use self::budget::Heat;
pub use self::drafts::draft_for;
use self::trial::{Sample, Trial};
use crate::builder::{self, Build, Urgency};
use crate::variant::Variant;
use crate::{Error, Result, lock};

/// What a launch of interim code costs beside its groups, as it cannot be replayed.
const STINT_SECONDS: f64 = 2e-6;

/// Vector code that the model has passed over takes about so many times as long to build.
const VECTOR_FACTOR: f64 = 6.0;

/// A rival may be far slower. This share of the kernel's time so far bounds a stint, and what a
/// rival may waste.
const RISKED_SHARE: f64 = 0.02;

/// A thread of baseline code asks this often whether better code has come.
const BASELINE_STINT: Duration = Duration::from_micros(100);
/// A shorter stint of a trial would time the clock and the lock, and a longer one risks more.
const TRIAL_STINT: [Duration; 2] = [Duration::from_micros(50), Duration::from_micros(500)];
/// Within those bounds, a trial cuts a thread's part of a launch into so many stints.
const TRIAL_STINTS: u64 = 16;

/// The cache is told whenever the time of optimised code has doubled, from here on.
const SAVED_SECONDS: f64 = 0.02;

pub struct TieredCode {
    host: Arc<HostKernel>,
    facts: LaunchFacts,
    state: Mutex<State>,
    /// The time of interim code over that of a build, as the bits of an `f64`. Zero unless it is hot.
    heat: AtomicU64,
    /// The build that waits is only for the sake of later processes.
    is_for_later: AtomicBool,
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
    /// The part of the profile's seconds that is from other processes.
    earlier_seconds: f64,
}

enum Phase {
    /// With the seconds that it has run.
    Interim(f64),
    Optimised,
    OnTrial(Arc<Variant>, Trial),
    Settled,
}

/// What a kernel's code for other facts can give to that for new ones.
#[derive(Default)]
pub struct Start<'a> {
    /// Optimised code that is right for the new facts too.
    pub borrowed: Option<Arc<Variant>>,
    /// Code for the same groups, whose trials need not be held again.
    pub sibling: Option<&'a TieredCode>,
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
    /// Takes the first that there is of: optimised code in the cache, borrowed code, what `baseline`
    /// gives unless the cache calls the kernel hot, and new optimised code.
    pub fn new(
        host: &Arc<HostKernel>,
        facts: &LaunchFacts,
        start: Start,
        baseline: impl FnOnce() -> Option<Arc<Variant>>,
    ) -> Result<Arc<TieredCode>> {
        let known = host.holds_trials().then(|| host.profile(facts)).flatten();
        let is_hot = known.is_some();
        let (inherited, mut build_seconds) = match start.sibling.map(|code| lock(&code.state)) {
            Some(state) => (state.profile.clone(), state.build_seconds),
            None => (Profile::default(), host.optimising_seconds()),
        };
        let profile = known.unwrap_or(Profile {
            seconds: 0.0,
            trial_seconds: 0.0,
            ..inherited
        });
        let optimised = |compiled| Variant::optimised(host, compiled);
        let cached = host.cached(facts, &profile.leans);
        let interim = match host.fixed_tier() {
            Some(Tier::Baseline) => baseline(),
            None if cached.is_none() => start.borrowed.or_else(|| (!is_hot).then(baseline)?),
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
        let is_building = matches!(phase, Phase::Interim(_)) && is_hot;
        let state = State {
            code,
            phase,
            earlier_seconds: profile.seconds,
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
            is_for_later: AtomicBool::new(false),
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
        } else if let Phase::OnTrial(rival, trial) = &state.phase {
            let vectors = (state.code.layout.groups_per_run).max(rival.layout.groups_per_run);
            let [fewest, most] = TRIAL_STINT.map(|time| state.code.groups_within(time));
            let groups = (share / TRIAL_STINTS).min(most).max(fewest);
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
    pub fn record(
        self: &Arc<Self>,
        stint: &Stint,
        thread: usize,
        [groups, left]: [u64; 2],
        time: Duration,
    ) {
        let (seconds, state) = (time.as_secs_f64(), &mut *lock(&self.state));
        let is_present = Arc::ptr_eq(&stint.code, &state.code);
        match &mut state.phase {
            Phase::Interim(spent) => {
                *spent += seconds + STINT_SECONDS;
                // The first groups of all also fault their code and memory in.
                let is_typical = *spent > 4.0 * BASELINE_STINT.as_secs_f64();
                let ahead = if is_typical {
                    left as f64 / groups as f64
                } else {
                    0.0
                };
                let expected = *spent + seconds * ahead;
                self.expect(state, expected);
            }
            Phase::Optimised if is_present => {
                let doublings = |seconds: f64| (seconds / SAVED_SECONDS + 1.0) as u64;
                let before = doublings(state.profile.seconds).ilog2();
                state.profile.seconds += seconds;
                if doublings(state.profile.seconds).ilog2() > before {
                    self.host.save_profile(&self.facts, &state.profile);
                }
                if self.may_afford_rival(state) {
                    self.start_build(state);
                }
            }
            Phase::OnTrial(rival, trial) => {
                state.profile.seconds += seconds;
                let stake = RISKED_SHARE * state.profile.seconds;
                let is_current = is_present || Arc::ptr_eq(&stint.code, rival);
                let sample = stint
                    .is_rival
                    .filter(|_| is_current)
                    .map(|is_rival| Sample {
                        is_rival,
                        groups,
                        seconds,
                    });
                let Some(has_won) = sample.and_then(|sample| trial.record(thread, sample, stake))
                else {
                    return;
                };
                if has_won {
                    state.code = Arc::clone(rival);
                    state
                        .profile
                        .leans
                        .push(Lean::ALL[state.profile.considered]);
                }
                self.end_trial(state);
            }
            Phase::Optimised | Phase::Settled => {}
        }
    }

    fn expect(self: &Arc<Self>, state: &mut State, seconds: f64) {
        let was_seen_before = self.host.was_seen_before();
        match budget::heat(
            state.code.tier,
            seconds,
            state.build_seconds,
            was_seen_before,
        ) {
            Heat::Cold => return,
            Heat::Warm => return self.submit(state, true),
            Heat::Hot => {}
        }
        let heat = (seconds / state.build_seconds).to_bits();
        if self.heat.swap(heat, Ordering::Relaxed) == 0 {
            // The process may end before the build does, and the next one then builds first.
            self.host.save_profile(&self.facts, &state.profile);
            if state.code.tier == Tier::Baseline {
                self.host.save_hot_facts(&self.facts);
            }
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

    /// Whether launches run slowly for lack of a build that is waiting or under way.
    pub fn is_hot(&self) -> bool {
        self.heat.load(Ordering::Relaxed) != 0
    }

    pub fn is_building(&self) -> bool {
        lock(&self.state).is_building
    }

    fn start_build(self: &Arc<Self>, state: &mut State) {
        self.is_for_later.store(false, Ordering::Relaxed);
        self.submit(state, false);
    }

    fn submit(self: &Arc<Self>, state: &mut State, is_for_later: bool) {
        if !std::mem::replace(&mut state.is_building, true) {
            self.is_for_later.store(is_for_later, Ordering::Relaxed);
            builder::submit(self);
        }
    }

    /// The vector baseline code that the launch under way would end sooner with.
    fn wanted_draft(&self) -> Option<Draft> {
        let state = lock(&self.state);
        let seconds = f64::from_bits(self.heat.load(Ordering::Relaxed)) * state.build_seconds;
        draft_for(&self.facts, seconds, state.build_seconds).filter(|_| state.code.is_crude)
    }

    fn optimise(&self, profile: &Profile) -> Result<()> {
        if let Some(draft) = self.wanted_draft() {
            match Variant::vector_baseline(&self.host, &self.facts, draft) {
                Ok(code) => lock(&self.state).code = code,
                Err(error) => self.report("vector baseline", &error),
            }
        }
        let start = Instant::now();
        let compiled = self.host.compile_leaning(&self.facts, &profile.leans)?;
        let code = Variant::optimised(&self.host, compiled)?;
        let mut state = lock(&self.state);
        (state.code, state.build_seconds) = (code, start.elapsed().as_secs_f64());
        state.phase = after_build(&self.host, &state.profile);
        Ok(())
    }

    fn may_afford_rival(&self, state: &State) -> bool {
        let scalar = self.host.optimising_seconds();
        let next = match Lean::ALL[state.profile.considered] {
            Lean::Scalar => scalar.min(state.build_seconds),
            Lean::Vector | Lean::OtherVectors => VECTOR_FACTOR * scalar,
            _ => state.build_seconds,
        };
        budget::affords_rival(&state.profile, state.earlier_seconds, next)
    }

    fn build_rival(&self, profile: &Profile, present: &Variant) -> Result<()> {
        let (lean, start) = (Lean::ALL[profile.considered], Instant::now());
        let leans = [&profile.leans[..], &[lean]].concat();
        {
            let state = &mut *lock(&self.state);
            budget::charge_for_cut_off(&mut state.profile);
            self.host.save_profile(&self.facts, &state.profile);
        }
        let rival = match profile.leans.iter().any(|won| won.excludes(lean)) {
            true => None,
            false => (self.host).compile_rival(&self.facts, &leans, present.fingerprint)?,
        };
        let rival = rival
            .map(|rival| Variant::optimised(&self.host, rival))
            .transpose()?;
        let state = &mut *lock(&self.state);
        state.profile.trial_seconds = profile.trial_seconds + start.elapsed().as_secs_f64();
        match rival {
            Some(rival) => {
                state.phase = Phase::OnTrial(rival, Trial::default());
                self.host.save_profile(&self.facts, &state.profile);
            }
            None => self.end_trial(state),
        }
        Ok(())
    }

    fn end_trial(&self, state: &mut State) {
        state.profile.considered += 1;
        state.phase = after_build(&self.host, &state.profile);
        self.host.save_profile(&self.facts, &state.profile);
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

fn after_build(host: &HostKernel, profile: &Profile) -> Phase {
    match host.holds_trials() && profile.considered < Lean::ALL.len() {
        true => Phase::Optimised,
        false => Phase::Settled,
    }
}

impl Build for TieredCode {
    fn urgency(&self) -> Urgency {
        match self.heat.load(Ordering::Relaxed) {
            0 if self.is_for_later.load(Ordering::Relaxed) => Urgency::Idle,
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
        let state = lock(&self.state);
        let (profile, is_interim) = (
            state.profile.clone(),
            matches!(state.phase, Phase::Interim(_)),
        );
        let present = Arc::clone(&state.code);
        drop(state);
        let outcome = match is_interim {
            true => self.optimise(&profile),
            false => self.build_rival(&profile, &present),
        };
        ending.1 = outcome
            .inspect_err(|error| self.report("faster", error))
            .is_ok();
    }
}

impl TieredCode {
    /// No call of the program's is left to fail, but a fault of the compiler must not stay hidden.
    fn report(&self, kind: &str, error: &Error) {
        use std::io::Write;
        let name = self.host.signature().name;
        let _ = writeln!(
            std::io::stderr(),
            "kiln: `{name}` gets no {kind} code: {error}"
        );
    }
}
