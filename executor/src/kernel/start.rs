//! Chooses the code that launches with new facts start on.

use std::sync::Arc;

use kiln_abi::host::{LaunchFacts, Work};
use kiln_compiler::Draft;
use kiln_os::cpu_count;

use super::Kernel;
use crate::tiers::{Start, TieredCode, draft_for};
use crate::variant::{Variant, Variants};
use crate::{Arg, Result, Shape, arena, lock};

/// After so many local sizes, further ones share their code.
const MOST_LOCAL_SIZES: usize = 4;
/// Code for any size has its lanes along x, which shorter rows would leave idle.
const LEAST_ROW: u32 = 4;

/// What baseline code takes for an op of cir.
const SECONDS_PER_OP: f64 = 0.4e-9;
/// Code changes only between groups, so with fewer one group is a large part of the launch.
const MANY_GROUPS: f64 = 128.0;
/// A loop of an unknown trip count is taken to make at least so many rounds.
const FEW_ROUNDS: f64 = 8.0;

impl Kernel {
    pub(super) fn code_for(
        &self,
        facts: &LaunchFacts,
        args: &[Arg],
        shape: &Shape,
    ) -> Result<Arc<TieredCode>> {
        let mut variants = lock(&self.variants);
        let general = generalise(&variants, facts);
        let (launched, facts) = (facts, general.as_ref().unwrap_or(facts));
        variants.get_or_make(facts, |variants| {
            if let Some(overdue) = &self.overdue {
                overdue.finish(facts);
            }
            let forecast = Forecast::of(&self.host.hints().work, args, shape, launched);
            let baseline = || match forecast.choice(facts, self.host.optimising_seconds()) {
                _ if self.host.fixed_tier().is_some() => self.baseline(facts).ok(),
                Choice::Scalar => self.baseline(facts).ok(),
                Choice::Vector(draft) => Variant::vector_baseline(&self.host, facts, draft).ok(),
                Choice::Optimised => None,
            };
            let others = || {
                variants
                    .iter()
                    .filter(|(known, _)| known.few_lanes == facts.few_lanes)
            };
            let mut lenders = others().filter(|(known, _)| known.follow_from(facts));
            let sibling = others().find(|(known, _)| known.local_size == facts.local_size);
            let start = Start {
                borrowed: lenders.find_map(|(_, code)| code.optimised()),
                sibling: sibling.map(|(_, code)| &**code),
            };
            TieredCode::new(&self.host, facts, start, baseline)
        })
    }

    /// If this fails, as it may for lack of room for groups of any size, optimised code says why.
    pub(super) fn baseline(&self, facts: &LaunchFacts) -> Result<Arc<Variant>> {
        let facts = &facts.for_baseline();
        lock(&self.baselines).get_or_make(facts, |_| {
            let code = Variant::scalar_baseline(&self.host, facts)?;
            arena::reserve(code.layout.arena_size).map_err(crate::Error::Arena)?;
            Ok(code)
        })
    }
}

/// Weaker facts to use for a launch, where its own would make one variant too many.
fn generalise(variants: &Variants<TieredCode>, facts: &LaunchFacts) -> Option<LaunchFacts> {
    let known = || variants.iter().map(|(known, _)| known);
    if known().any(|known| known == facts) {
        return None;
    }
    let ragged = LaunchFacts {
        ragged: true,
        ..facts.clone()
    };
    let mut sizes = Vec::from_iter(
        known()
            .filter(|known| !known.any_size)
            .map(|known| known.local_size),
    );
    sizes.sort_unstable();
    sizes.dedup();
    if known().any(|known| *known == ragged) {
        Some(ragged)
    } else {
        let is_one_too_many = sizes.len() >= MOST_LOCAL_SIZES && !sizes.contains(&facts.local_size);
        (is_one_too_many && facts.local_size[0] >= LEAST_ROW).then(|| facts.for_any_size())
    }
}

/// How long a launch would take as scalar baseline code, summed over threads.
struct Forecast {
    least_seconds: f64,
    /// With each loop as long as the arguments and buffers suggest.
    likely_seconds: f64,
    groups: f64,
}

impl Forecast {
    fn of(work: &Work, args: &[Arg], shape: &Shape, facts: &LaunchFacts) -> Forecast {
        let items = shape
            .global
            .iter()
            .map(|&size| size as f64)
            .product::<f64>();
        let bounds = work.bounds.iter().filter_map(|&at| args.get(at)?.integer());
        let buffers = work.buffers.iter().filter_map(|&at| args.get(at));
        let words_each = buffers.map(|arg| match *arg {
            Arg::Buffer { size, .. } => size as f64 / 4.0 / items,
            _ => 0.0,
        });
        let rounds = bounds
            .map(|bound| bound.unsigned_abs() as f64)
            .chain(words_each);
        let seconds = |rounds: f64| {
            (work.fixed as f64 + work.each_round as f64 * rounds) * items * SECONDS_PER_OP
        };
        Forecast {
            least_seconds: seconds(1.0),
            likely_seconds: seconds(rounds.fold(FEW_ROUNDS, f64::max)),
            groups: items / f64::from(facts.local_size.iter().product::<u32>()),
        }
    }

    /// The code with which the launch ends soonest, if optimised code takes so long to build.
    fn choice(&self, facts: &LaunchFacts, build_seconds: f64) -> Choice {
        let draft_for = |seconds| draft_for(facts, seconds, build_seconds);
        let (group_seconds, cpus) = (self.likely_seconds / self.groups, cpu_count() as f64);
        if self.groups < MANY_GROUPS && group_seconds > build_seconds / 2.0 {
            // Each thread keeps that code until its first group ends.
            let draft = draft_for(group_seconds * cpus).filter(|&draft| draft == Draft::Rough);
            draft.map_or(Choice::Optimised, Choice::Vector)
        } else {
            draft_for(self.least_seconds / cpus).map_or(Choice::Scalar, Choice::Vector)
        }
    }
}

enum Choice {
    /// The two kinds of baseline code.
    Scalar,
    Vector(Draft),
    Optimised,
}
