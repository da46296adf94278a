//! Finds the tuned schedule for a launch, and builds the kernel under it.
//!
//! A schedule's passes keep any kernel's results, but its macros and sizes were checked only for
//! one source and its launches. So it is used in whole for that kernel, source, device and route.
//! Whenever one is used, or passed over although it is for a kernel of that name, the user is told.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::{fs, io};

use kiln_compiler::{Schedule, Sizes, Tuning};
use kiln_ir::Report;

use crate::{Kernel, NdRange, Result, Route, Source, lock};

/// Who chose a launch's sizes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// It holds the whole job, whose results the tuner has checked.
    LaunchFile,
    /// It may rely on its sizes in ways that the tuner has never seen.
    Program,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Origin {
    #[default]
    Store,
    Folder,
    File,
}

/// What `--schedule` names, or else the store.
#[derive(Default)]
pub struct Schedules {
    /// A script that was not tuned, which is for every kernel.
    pub plain: Option<Schedule>,
    /// Names and texts. Few are needed, so they are parsed late.
    tuned: Vec<(String, String)>,
    origin: Origin,
}

impl Schedules {
    /// As a value of `--schedule`, this turns tuned schedules off.
    pub const DEFAULT: &str = "default";

    /// Where `kiln tune` puts its winners, unless the cache is off.
    pub fn store_folder() -> Option<PathBuf> {
        Some(kiln_compiler::cache_directory()?.join("tuned"))
    }

    pub fn open(
        named: Option<&Path>,
        store: Option<&Path>,
    ) -> std::result::Result<Schedules, Report> {
        let Some(path) = named else {
            // The checker is for the program as it is written.
            let store = store.filter(|_| kiln_checker::Log::of_process().is_none());
            let tuned = store.and_then(|store| read_folder(store).ok());
            return Ok(Schedules::of(tuned.unwrap_or_default(), Origin::Store));
        };
        let unreadable =
            |cause| Report::message(format!("cannot read `{}`: {cause}", path.display()));
        if path == Path::new(Schedules::DEFAULT) {
            return Ok(Schedules::default());
        }
        if path.is_dir() {
            return Ok(Schedules::of(
                read_folder(path).map_err(unreadable)?,
                Origin::Folder,
            ));
        }
        let (name, text) = read_file(path).map_err(unreadable)?;
        let schedule = Schedule::parse(&name, &text)?;
        Ok(match schedule.tuning() {
            Some(_) => Schedules::of(vec![(name, text)], Origin::File),
            None => Schedules {
                plain: Some(schedule),
                ..Schedules::default()
            },
        })
    }

    fn of(tuned: Vec<(String, String)>, origin: Origin) -> Schedules {
        Schedules {
            plain: None,
            tuned,
            origin,
        }
    }

    /// Whether the user named a tuned schedule or a folder of them.
    pub fn are_named(&self) -> bool {
        self.origin != Origin::Store
    }

    /// `None` if no schedule is for a kernel of this name. `tell` gets lines for the user.
    pub fn for_kernel(
        &self,
        source: &Source,
        kernel: &str,
        tell: &mut dyn FnMut(String),
    ) -> Option<TunedKernel> {
        let mut offers = self.offers(kernel, tell);
        let (device, route) = (
            source.program.context().device(),
            source.program.best_route(),
        );
        let is_here =
            |tuning: &Tuning| tuning.device == device.name() && tuning.route == route.name();
        // The store is for all of this machine's devices, so the others' schedules are no surprise.
        offers.retain(|offer| {
            self.are_named() || (is_here(offer.tuning()) && source.options.optimizes())
        });
        let first = offers.first()?;
        if source.program.variable_bytes() > 0 {
            tell(format!(
                "`{}` is not used, as a tuned `{kernel}` would not share the program's variables",
                first.name
            ));
            return None;
        }
        let fingerprint = source.fingerprint(&[]);
        let fits = |offer: &Offer| {
            is_here(offer.tuning()) && offer.tuning().sources.contains(&fingerprint)
        };
        if offers.iter().any(fits) {
            offers.retain(fits);
        } else {
            let nearest = offers
                .iter()
                .find(|offer| is_here(offer.tuning()))
                .unwrap_or(first);
            let (name, tuning) = (&nearest.name, nearest.tuning());
            let other = match is_here(tuning) {
                true => "another source or other macros".into(),
                false => format!("`{}` and the {} route", tuning.device, tuning.route),
            };
            let is_forced = self.origin == Origin::File;
            let outcome = if is_forced {
                "only its passes are"
            } else {
                "it is not"
            };
            tell(format!(
                "`{name}` tunes `{kernel}` for {other}, so {outcome} used"
            ));
            offers.retain(|_| is_forced);
            offers.iter_mut().for_each(|offer| offer.only_passes = true);
        }
        Some(TunedKernel {
            source: source.clone(),
            route,
            fingerprint,
            offers,
            told: Mutex::default(),
        })
    }

    fn offers(&self, kernel: &str, tell: &mut dyn FnMut(String)) -> Vec<Offer> {
        let quoted = format!("\"{kernel}\"");
        let mentions = |text: &str| text.contains(&quoted) || !kernel.is_ascii();
        let mut offers = Vec::new();
        for (name, text) in self.tuned.iter().filter(|(_, text)| mentions(text)) {
            match Schedule::parse(name, text) {
                Ok(schedule) if schedule.tuning().is_some_and(|t| t.kernel == kernel) => {
                    offers.push(Offer {
                        name: name.clone(),
                        schedule,
                        only_passes: false,
                        kernel: OnceLock::new(),
                    });
                }
                Ok(_) => {}
                Err(report) => {
                    let fault = report
                        .diagnostics
                        .first()
                        .map_or("", |first| &first.message);
                    tell(format!("`{name}` is not used: {fault}"));
                }
            }
        }
        offers
    }
}

fn read_file(path: &Path) -> io::Result<(String, String)> {
    let text = kiln_compiler::decode_source(fs::read(path)?);
    Ok((path.display().to_string(), text))
}

fn read_folder(folder: &Path) -> io::Result<Vec<(String, String)>> {
    let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "mlir") && path.is_file());
    paths.sort();
    paths.iter().map(|path| read_file(path)).collect()
}

struct Offer {
    name: String,
    schedule: Schedule,
    only_passes: bool,
    kernel: OnceLock<Result<Arc<Kernel>>>,
}

impl Offer {
    fn tuning(&self) -> &Tuning {
        self.schedule.tuning().expect("only tuned ones are offered")
    }

    /// Nothing if the launch is one that was tuned, and else more as its size is further off.
    fn distance(&self, range: &NdRange) -> u64 {
        let bits = |global: &[usize]| global.iter().map(|&n| (n as f64).log2()).sum::<f64>();
        let from = |launch: &Sizes| match is_launch(launch, range) {
            true => 0,
            false => 1 + (100.0 * (bits(&launch.global) - bits(&range.global)).abs()) as u64,
        };
        self.tuning().launches.iter().map(from).min().unwrap_or(0)
    }
}

/// One kernel's tuned schedules, each for launches of other sizes.
pub struct TunedKernel {
    source: Source,
    route: Route,
    fingerprint: String,
    offers: Vec<Offer>,
    /// Nothing is said twice.
    told: Mutex<Vec<String>>,
}

pub struct TunedLaunch<'a> {
    pub kernel: &'a Arc<Kernel>,
    pub range: NdRange,
    /// The file's name.
    pub schedule: &'a str,
}

impl TunedKernel {
    /// What to launch instead, if anything.
    pub fn for_launch(
        &self,
        range: &NdRange,
        caller: Caller,
        tell: &mut dyn FnMut(String),
    ) -> Option<TunedLaunch<'_>> {
        let offer = self
            .offers
            .iter()
            .min_by_key(|offer| offer.distance(range))?;
        let (tuning, schedule) = (offer.tuning(), offer.name.as_str());
        let has_defines = tuning.sources.last() == Some(&self.fingerprint);
        let (defines, range) = match offer.only_passes {
            true => (&[][..], Ok(range.clone())),
            false if has_defines => (&[][..], tuned_range(tuning, false, range, caller)),
            false => (
                &tuning.defines[..],
                tuned_range(tuning, true, range, caller),
            ),
        };
        let launch = range.and_then(|range| {
            let script = || Some(offer.schedule.clone());
            let build = || {
                self.source
                    .vary(&tuning.kernel, script(), defines, self.route)
            };
            let kernel = offer.kernel.get_or_init(|| build().map(Arc::new)).as_ref();
            Ok(TunedLaunch {
                kernel: kernel.map_err(|error| error.to_string())?,
                range,
                schedule,
            })
        });
        let mut told = lock(&self.told);
        let (kernel, macros) = (&tuning.kernel, defines.iter());
        let line = match &launch {
            Ok(_) => macros.fold(
                format!("`{kernel}` is tuned by `{schedule}`"),
                |line, define| format!("{line}, -D{define}"),
            ),
            Err(why) => format!("`{schedule}` is not used for `{kernel}`: {why}"),
        };
        if !told.contains(&line) {
            told.push(line.clone());
            tell(line);
        }
        launch.ok()
    }
}

fn is_launch(launch: &Sizes, range: &NdRange) -> bool {
    launch.global == range.global && launch.local == range.local
}

/// The sizes to launch with, or why the tuning does not hold for this launch.
fn tuned_range(
    tuning: &Tuning,
    adds_defines: bool,
    asked: &NdRange,
    caller: Caller,
) -> std::result::Result<NdRange, String> {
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
    if caller == Caller::Program && (resizes || (regroups && asked.local.is_some())) {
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
    use super::*;

    /// The sample was tuned for 64 work-items in groups of 8, and chose groups of 16.
    fn local(observes_groups: bool, global: usize, caller: Caller) -> Option<usize> {
        let sample = Schedule::parse("s.mlir", include_str!("../../tests/samples/tuned-1.mlir"));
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
        assert_eq!(local(true, 64, Caller::LaunchFile), Some(16));
        assert_eq!(local(true, 128, Caller::LaunchFile), None);
        assert_eq!(local(true, 64, Caller::Program), None);
    }
}
