//! Decides whether a long launch gets vector baseline code before its optimised code.

use kiln_abi::host::LaunchFacts;
use kiln_compiler::Draft;

/// The time of scalar code over that of an optimised build, from which each draft repays.
const ROUGH_SHARE: f64 = 0.5;
const FAIR_SHARE: f64 = 12.0;

/// A rough draft gives each value a place on the stack, so a kernel that builds for longer gets none.
const LARGE_KERNEL_SECONDS: f64 = 0.25;

/// Scalar baseline code would run for `seconds`, and optimised code take `build_seconds` to make.
pub fn draft_for(facts: &LaunchFacts, seconds: f64, build_seconds: f64) -> Option<Draft> {
    match seconds / build_seconds {
        _ if facts.few_lanes || build_seconds > LARGE_KERNEL_SECONDS => None,
        FAIR_SHARE.. => Some(Draft::Fair),
        ROUGH_SHARE.. => Some(Draft::Rough),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_launch_gets_a_better_draft_unless_its_kernel_is_large() {
        let facts = LaunchFacts::usual([64, 1, 1]);
        let drafts = |build| [0.1, 2.0, 50.0].map(|share| draft_for(&facts, share * build, build));
        assert_eq!(drafts(0.02), [None, Some(Draft::Rough), Some(Draft::Fair)]);
        assert_eq!(drafts(1.0), [None; 3]);
    }
}
