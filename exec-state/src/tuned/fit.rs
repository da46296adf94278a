//! Whether a launch is like the one on which a tuned schedule's macros and sizes were checked.

use kiln_compiler::{Sizes, Tuning};
use kiln_runtime::{Arg, Buffer, NdRange};

/// Who chose a launch's sizes and data.
#[derive(Clone, Copy)]
pub enum Caller<'a> {
    /// It holds the whole job, whose hash this gives.
    LaunchFile(&'a dyn Fn() -> String),
    /// It may rely on its sizes in ways that the tuner has never seen.
    Program,
}

/// All that a launch gives a kernel but its sizes and the contents of its buffers: the global
/// offset, and then each argument. Schedules hold these texts.
pub fn describe_launch(args: &[Arg], range: &NdRange) -> Vec<String> {
    let offset = |dimension| range.offset.iter().flatten().nth(dimension).unwrap_or(&0);
    let mut parts = vec![format!("offset {},{},{}", offset(0), offset(1), offset(2))];
    for (index, arg) in args.iter().enumerate() {
        parts.push(match *arg {
            Arg::Buffer(buffer) => {
                let mut earlier = args[..index].iter().enumerate();
                let shared = earlier.find_map(|(index, other)| match other {
                    Arg::Buffer(other) => Some((index, distance(buffer, other)?)),
                    _ => None,
                });
                let place = shared.map(|(index, bytes)| format!(" at {bytes} in {index}"));
                format!("buffer {}{}", buffer.size(), place.unwrap_or_default())
            }
            Arg::Null => "null".into(),
            Arg::Local(bytes) => format!("local {bytes}"),
            Arg::Value(bytes) => {
                let digits = bytes.iter().map(|byte| format!("{byte:02x}"));
                format!("hex {}", digits.collect::<String>())
            }
            Arg::Image(image) => format!("image {}", image.describe()),
            Arg::Sampler(sampler) => format!("sampler {:?}", sampler.mode()),
            // No launch file has these, so they match nothing.
            Arg::Svm(_) | Arg::Object(_) => "other".into(),
        });
    }
    parts
}

/// How many bytes after `other` the `buffer` starts, if they overlap.
fn distance(buffer: &Buffer, other: &Buffer) -> Option<isize> {
    if buffer.raw().get() == other.raw().get() {
        return Some(0);
    }
    let bytes = buffer.address()?.wrapping_sub(other.address()?) as isize;
    (-(buffer.size() as isize) < bytes && bytes < other.size() as isize).then_some(bytes)
}

/// Why the results that the tuner saw say nothing about this launch, if so. `names` are those of
/// the kernel's parameters.
pub(super) fn check_inputs<'a>(
    tuning: &Tuning,
    (args, range): (&[Arg], &NdRange),
    mut names: impl Iterator<Item = &'a str>,
    caller: Caller,
    is_steered_by_data: impl FnOnce() -> bool,
) -> Result<(), String> {
    let Some(checked) = &tuning.checked else {
        return Ok(());
    };
    if matches!(caller, Caller::LaunchFile(hash) if hash() == checked.job) {
        return Ok(());
    }
    let given = describe_launch(args, range);
    let difference = given.iter().zip(&checked.launch).position(|(a, b)| a != b);
    let only_for = match difference {
        _ if given.len() != checked.launch.len() => "another job as a whole".into(),
        Some(0) => "another global offset".into(),
        Some(place) => format!("another `{}`", names.nth(place - 1).unwrap_or_default()),
        None if is_steered_by_data() => "the data of one job, which steers the kernel".into(),
        None => return Ok(()),
    };
    Err(format!(
        "its macros or sizes were checked only for {only_for}"
    ))
}

pub(super) fn is_launch(launch: &Sizes, range: &NdRange) -> bool {
    launch.global == range.global && launch.local == range.local
}

/// The sizes to launch with, or why the tuning does not hold for this launch.
pub(super) fn tuned_range(
    tuning: &Tuning,
    adds_defines: bool,
    asked: &NdRange,
    caller: Caller,
) -> Result<NdRange, String> {
    let tuned = NdRange {
        global: tuning.global.clone().unwrap_or(asked.global.clone()),
        local: tuning.local.clone().or(asked.local.clone()),
        offset: asked.offset.clone(),
    };
    let regroups = tuning.observes_groups && tuned.local != asked.local;
    let resizes = tuned.global != asked.global;
    let was_checked = tuning.launches.iter().any(|sizes| is_launch(sizes, asked));
    if (adds_defines || regroups || resizes) && !was_checked {
        return Err("its macros or sizes were checked only for launches of other sizes".into());
    }
    if matches!(caller, Caller::Program) && (resizes || (regroups && asked.local.is_some())) {
        return Err("the program's results could depend on the sizes that it changes".into());
    }
    let divides = |local: &Vec<usize>| {
        let mut pairs = tuned.global.iter().zip(local);
        local.len() == tuned.global.len() && pairs.all(|(whole, &part)| whole.is_multiple_of(part))
    };
    // A launch that is wrong must fail as it would have.
    let both_fit = [&tuned.local, &asked.local]
        .into_iter()
        .flatten()
        .all(divides);
    Ok(if was_checked || both_fit {
        tuned
    } else {
        asked.clone()
    })
}

#[cfg(test)]
mod tests {
    use kiln_compiler::Schedule;

    use super::*;

    /// The sample was tuned for 64 work-items in groups of 8, and chose groups of 16.
    fn local(observes_groups: bool, global: usize, caller: Caller) -> Option<usize> {
        let sample = Schedule::parse(
            "s.mlir",
            include_str!("../../../tests/samples/tuned-1.mlir"),
        );
        let tuning = Tuning {
            observes_groups,
            ..sample.unwrap().tuning().unwrap().clone()
        };
        let asked = NdRange::new(&[global]).with_local(&[8]);
        Some(tuned_range(&tuning, false, &asked, caller).ok()?.local?[0])
    }

    #[test]
    fn a_local_size_that_a_kernel_cannot_tell_is_replaced_where_it_fits() {
        let locals = [64, 128, 72].map(|global| local(false, global, Caller::Program));
        assert_eq!(locals, [Some(16), Some(16), Some(8)]);
    }

    #[test]
    fn one_that_it_can_tell_is_replaced_only_in_the_job_that_was_checked() {
        assert_eq!(local(true, 64, Caller::LaunchFile(&String::new)), Some(16));
        assert_eq!(local(true, 128, Caller::LaunchFile(&String::new)), None);
        assert_eq!(local(true, 64, Caller::Program), None);
    }
}
