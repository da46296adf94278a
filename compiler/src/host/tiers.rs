//! The tiers of host code, the rivals of optimised code, and what the cache remembers of them.

use kiln_abi::host::{BASELINE, LaunchFacts, Lean, Tier, VECTOR_BASELINE};
use kiln_ir::Report;
use serde::{Deserialize, Serialize};

use super::{Fingerprint, HostKernel, HostObject, fingerprint};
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
    /// How many of [`Lean::ALL`] are dealt with, and what their code took to build.
    pub considered: usize,
    pub trial_seconds: f64,
}

/// How LLVM generates vector baseline code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Draft {
    /// By its fastest path, in about a quarter of the time of an optimised build.
    Rough,
    /// With values in registers, in about half.
    Fair,
}

impl HostKernel {
    /// The only tier that the kernel may run in, if there is no choice.
    pub fn fixed_tier(&self) -> Option<Tier> {
        // What is folded decides which denormal numbers are flushed, and the tiers fold differently.
        let must_optimise =
            self.options.flushes_denormals || !self.options.leaves_choices_to_kiln();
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

    /// Baseline code for a long launch: only the most general version of each vector loop.
    pub fn compile_vector_baseline(
        &self,
        facts: &LaunchFacts,
        draft: Draft,
    ) -> Result<HostObject, Report> {
        self.key
            .and((facts, "vector baseline", draft))
            .get_or_make(|| {
                let mut module = self.leaning(&[])?;
                kiln_vectorizer::forbid_speculation(&mut module, self.kernel);
                let (mut module, layout) = self.llvm_dialect(module, self.vectors, facts)?;
                module.set_flag(VECTOR_BASELINE);
                if draft == Draft::Rough {
                    module.set_flag(BASELINE);
                }
                self.object(&module, layout)
            })
    }

    /// Optimised code that departs from the cost model by `leans`.
    pub fn compile_leaning(
        &self,
        facts: &LaunchFacts,
        leans: &[Lean],
    ) -> Result<HostObject, Report> {
        self.key.and((facts, leans)).get_or_make(|| {
            let (module, layout) = self.llvm_dialect(self.leaning(leans)?, self.vectors, facts)?;
            self.object(&module, layout)
        })
    }

    /// The same, if it is in the cache.
    pub fn cached(&self, facts: &LaunchFacts, leans: &[Lean]) -> Option<HostObject> {
        self.key.and((facts, leans)).get()
    }

    /// The same, unless it would be the code with this fingerprint.
    pub fn compile_rival(
        &self,
        facts: &LaunchFacts,
        leans: &[Lean],
        present: Fingerprint,
    ) -> Result<Option<HostObject>, Report> {
        if !leans.iter().all(|&lean| self.may_lean(lean)) {
            return Ok(None);
        }
        let (module, layout) = self.llvm_dialect(self.leaning(leans)?, self.vectors, facts)?;
        let make = || self.object(&module, layout);
        let differs = fingerprint(&module) != present;
        (differs.then(|| self.key.and((facts, leans)).get_or_make(make))).transpose()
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

    /// Records that baseline code is hot under `facts`, in case the process ends before the build.
    pub fn save_hot_facts(&self, facts: &LaunchFacts) {
        self.key.put(facts);
    }

    /// The last such facts and their leans, if the optimised code is still missing.
    pub fn overdue_build(&self) -> Option<(LaunchFacts, Vec<Lean>)> {
        let facts = (self.was_seen_before && self.holds_trials()).then(|| self.key.get())??;
        let leans = self.profile(&facts)?.leans;
        let is_built = self.key.and((&facts, &leans[..])).has::<HostObject>();
        (!is_built).then_some((facts, leans))
    }
}
