//! When a kernel has run for long enough to repay a build.

use kiln_abi::host::Tier;
use kiln_compiler::Profile;

/// Baseline code is hot once it runs for this share of a build's time, or for these seconds. The
/// share is small, as the build takes another core and the cache keeps the result.
const HOT_SHARE: f64 = 1.0 / 32.0;
const SURELY_HOT_SECONDS: f64 = 0.1;
/// From this share on, a build repays over later processes.
const WARM_SHARE: f64 = 1.0 / 1000.0;
/// Optimised code has a rival or a successor built only once it has run for so many times what all
/// such builds take.
const TRIAL_FACTOR: f64 = 5.0;
/// The process that builds a rival pays for it, so the time of earlier ones counts for this little.
const EARLIER_SHARE: f64 = 0.125;
/// A rival whose build was cut off is built again once the kernel has run for so many times as long.
const RETRY_FACTOR: f64 = 3.0;

#[derive(Debug, PartialEq, Eq)]
pub enum Heat {
    Cold,
    /// A build repays only in later processes.
    Warm,
    Hot,
}

/// That of interim code of `tier` which runs for `seconds`.
pub fn heat(tier: Tier, seconds: f64, build_seconds: f64, was_seen_before: bool) -> Heat {
    match tier {
        Tier::Optimised if seconds >= TRIAL_FACTOR * build_seconds => Heat::Hot,
        Tier::Baseline if seconds >= (HOT_SHARE * build_seconds).min(SURELY_HOT_SECONDS) => {
            Heat::Hot
        }
        // A kernel that comes back in another process is likely to come back again.
        Tier::Baseline if was_seen_before && seconds >= WARM_SHARE * build_seconds => Heat::Warm,
        _ => Heat::Cold,
    }
}

/// `earlier_seconds` of the profile's are from other processes.
pub fn affords_rival(profile: &Profile, earlier_seconds: f64, build_seconds: f64) -> bool {
    let own = profile.seconds - (1.0 - EARLIER_SHARE) * earlier_seconds;
    profile.seconds >= TRIAL_FACTOR * (profile.trial_seconds + build_seconds)
        && own >= TRIAL_FACTOR * build_seconds
}

/// If the process ends during a rival's build, later ones must not all begin it in vain.
pub fn charge_for_cut_off(profile: &mut Profile) {
    profile.trial_seconds = RETRY_FACTOR * profile.seconds / TRIAL_FACTOR;
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ran(seconds: f64) -> Profile {
        Profile {
            seconds,
            ..Profile::default()
        }
    }

    #[test]
    fn a_brief_kernel_is_built_only_if_it_comes_back() {
        let of = |seconds, was_seen_before| heat(Tier::Baseline, seconds, 1.0, was_seen_before);
        assert_eq!(of(0.002, false), Heat::Cold);
        assert_eq!(of(0.002, true), Heat::Warm);
        assert_eq!(of(0.0005, true), Heat::Cold);
        assert_eq!(of(0.04, false), Heat::Hot);
        assert_eq!(heat(Tier::Optimised, 4.0, 1.0, true), Heat::Cold);
    }

    #[test]
    fn a_short_process_does_not_pay_for_a_rival_with_the_time_of_others() {
        assert!(affords_rival(&ran(6.0), 0.0, 1.0));
        assert!(!affords_rival(&ran(6.0), 5.0, 1.0));
        assert!(affords_rival(&ran(41.0), 40.0, 1.0));
    }

    #[test]
    fn a_build_that_was_cut_off_waits_for_three_times_as_long() {
        let mut profile = ran(100.0);
        charge_for_cut_off(&mut profile);
        let affords = |seconds| {
            affords_rival(
                &Profile {
                    seconds,
                    ..profile.clone()
                },
                100.0,
                1.0,
            )
        };
        assert!(!affords(290.0));
        assert!(affords(310.0));
    }
}
