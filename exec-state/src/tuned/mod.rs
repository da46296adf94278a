//! Finds the tuned schedule for a launch, and builds the kernel under it.
//!
//! A schedule's passes keep any kernel's results, but its macros and sizes were checked only for
//! one source and its launches. So it is used in whole only for a launch that is a `fit`.
//! Whenever one is used, or passed over although it is for a kernel of that name, the user is told.

mod fit;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::{fs, io};

use kiln_compiler::{Schedule, Sizes, Tuning};
use kiln_executor::lock;
use kiln_ir::Report;
use kiln_runtime::{Arg, Kernel, NdRange, Result, Route, Source};

pub use self::fit::{Caller, describe_launch};
use self::fit::{check_inputs, is_launch, tuned_range};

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
        // The checker is for the program as it is written.
        if !self.are_named() && source.program.context().checks().fault_log.is_some() {
            return None;
        }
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
        for offer in offers.iter_mut().filter(|offer| !offer.only_passes) {
            let tuning = offer.tuning();
            let changes_work = !tuning.defines.is_empty() || tuning.global.is_some();
            if changes_work && tuning.checked.is_none() {
                tell(format!(
                    "`{}` does not say for which arguments its macros and sizes were checked, so \
                     only its passes are used; `kiln tune` replaces it",
                    offer.name
                ));
                offer.only_passes = true;
            }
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
                        is_steered_by_data: OnceLock::new(),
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
    /// With its macros or without.
    is_steered_by_data: OnceLock<bool>,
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
    /// The macros that `offer` adds.
    fn defines<'a>(&self, offer: &'a Offer) -> &'a [String] {
        let tuning = offer.tuning();
        match offer.only_passes || tuning.sources.last() == Some(&self.fingerprint) {
            true => &[],
            false => &tuning.defines,
        }
    }

    /// The sizes to launch with under `offer`, or why it does not hold for this launch.
    fn fit(
        &self,
        offer: &Offer,
        (args, asked): (&[Arg], &NdRange),
        caller: Caller,
    ) -> std::result::Result<NdRange, String> {
        if offer.only_passes {
            return Ok(asked.clone());
        }
        let (tuning, defines) = (offer.tuning(), self.defines(offer));
        let range = tuned_range(tuning, !defines.is_empty(), asked, caller)?;
        let regroups = tuning.observes_groups && range.local != asked.local;
        if !defines.is_empty() || regroups || range.global != asked.global {
            let is_steered = |defines: &[String]| {
                let program = self.source.compile(defines).ok();
                let found = program.and_then(|p| p.is_steered_by_data(&tuning.kernel).ok());
                found.unwrap_or(true)
            };
            let either = || is_steered(&[]) || is_steered(defines);
            let is_steered = || *offer.is_steered_by_data.get_or_init(either);
            let signature = self.source.program.signature(&tuning.kernel);
            let parameters = signature.iter().flat_map(|signature| &signature.args);
            let names = parameters.map(|parameter| parameter.name.as_str());
            check_inputs(tuning, (args, asked), names, caller, is_steered)?;
        }
        Ok(range)
    }

    /// What to launch instead, if anything.
    pub fn for_launch(
        &self,
        (args, asked): (&[Arg], &NdRange),
        caller: Caller,
        tell: &mut dyn FnMut(String),
    ) -> Option<TunedLaunch<'_>> {
        let offers = self.offers.iter();
        let (offer, range) = offers
            .map(|offer| (offer, self.fit(offer, (args, asked), caller)))
            .min_by_key(|(offer, range)| (offer.distance(asked), range.is_err()))?;
        let (tuning, schedule, defines) =
            (offer.tuning(), offer.name.as_str(), self.defines(offer));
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
