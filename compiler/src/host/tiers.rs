//! The tiers of host code, the rivals of optimised code, and what the cache remembers of them.

use kiln_abi::host::{BASELINE, LaunchFacts, Lean, Tier};
use kiln_ir::{Report, Verified};
use serde::{Deserialize, Serialize};

use super::{HostKernel, HostObject};
use crate::stages;

/// What LLVM takes for any optimised code, and for each op of the kernel.
const LEAST_SECONDS: f64 = 0.015;
const SECONDS_PER_OP: f64 = 60e-6;

/// What runs have shown of a kernel under one set of facts. Only a hot one has a profile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// How long its optimised code has run, summed over threads and processes.
    pub seconds: f64,
    /// Those that have won a trial.
    pub leans: Vec<Lean>,
    /// How many of [`Lean::ALL`] are dealt with, and how many of them took a trial.
    pub considered: usize,
    pub trials: u32,
}

impl HostKernel {
    /// The only tier that the kernel may run in, if there is no choice.
    pub fn fixed_tier(&self) -> Option<Tier> {
        // What is folded decides which denormal numbers are flushed, and the tiers fold differently.
        let must_optimise = self.options.flushes_denormals || !self.options.leaves_choices_to_kiln();
        must_optimise.then_some(Tier::Optimised).or(self.tier)
    }

    /// Whether timing may overrule the cost model.
    pub fn holds_trials(&self) -> bool {
        self.tier.is_none() && self.options.leaves_choices_to_kiln()
    }

    /// Whether the cache knew the kernel before this was made.
    pub fn was_seen_before(&self) -> bool {
        self.was_seen_before
    }

    /// About how long optimised code takes to make.
    pub fn optimising_seconds(&self) -> f64 {
        LEAST_SECONDS + SECONDS_PER_OP * self.survey.ops as f64
    }

    /// Scalar code from LLVM's fastest path. `facts` should be [few](LaunchFacts::for_baseline).
    pub fn compile_baseline(&self, facts: &LaunchFacts) -> Result<HostObject, Report> {
        self.key.and((facts, Tier::Baseline)).get_or_make(|| {
            stages::start_llvm();
            let (mut module, layout) = self.llvm_dialect(self.shared()?.clone(), None, facts)?;
            module.set_flag(BASELINE);
            self.object(&module, layout)
        })
    }

    /// Optimised code that departs from the cost model by `leans`.
    pub fn compile_leaning(&self, facts: &LaunchFacts, leans: &[Lean]) -> Result<HostObject, Report> {
        self.key.and((facts, leans)).get_or_make(|| {
            let (module, layout) = self.llvm_dialect(self.leaning(leans)?, self.vectors, facts)?;
            self.object(&module, layout)
        })
    }

    /// The same, if it is in the cache.
    pub fn cached(&self, facts: &LaunchFacts, leans: &[Lean]) -> Option<HostObject> {
        self.key.and((facts, leans)).get()
    }

    /// The next lean that would change the profile's code, as a position in [`Lean::ALL`], with
    /// that code.
    pub fn next_rival(
        &self,
        facts: &LaunchFacts,
        profile: &Profile,
    ) -> Result<Option<(usize, HostObject)>, Report> {
        let lowered = |leans: &[Lean]| self.llvm_dialect(self.leaning(leans)?, self.vectors, facts);
        let text = |module: &Verified| module.to_string();
        let mut present = None;
        for (position, &lean) in Lean::ALL.iter().enumerate().skip(profile.considered) {
            if !self.may_lean(lean) || profile.leans.iter().any(|&won| won.excludes(lean)) {
                continue;
            }
            let leans = &[&profile.leans[..], &[lean]].concat()[..];
            if let Some(rival) = self.cached(facts, leans) {
                return Ok(Some((position, rival)));
            }
            let present = match &present {
                Some(known) => known,
                None => present.insert(text(&lowered(&profile.leans)?.0)),
            };
            let (module, layout) = lowered(leans)?;
            if text(&module) != *present {
                let make = || self.object(&module, layout);
                return Ok(Some((position, self.key.and((facts, leans)).get_or_make(make)?)));
            }
        }
        Ok(None)
    }

    /// What fast math fuses depends on whether vectors are split.
    pub(super) fn may_lean(&self, lean: Lean) -> bool {
        lean != Lean::OtherVectors || self.survey.may_keep_vectors
    }

    pub fn profile(&self, facts: &LaunchFacts) -> Option<Profile> {
        self.key.and(facts).get()
    }

    pub fn save_profile(&self, facts: &LaunchFacts, profile: &Profile) {
        self.key.and(facts).put(profile);
    }
}
