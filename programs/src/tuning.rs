//! A program's part in tuning: it records launches, and replaces kernels by tuned ones.
#![allow(unsafe_code)]

use std::sync::{Arc, LazyLock, OnceLock};

use kiln_abi::signature::KernelSignature;
use kiln_compiler::Schedule;
use kiln_exec_state::{Caller, Recorder, Schedules, TunedKernel, TunedLaunch};
use kiln_icd::sys::cl_event;
use kiln_runtime::{Arg, Event, NdRange, Queue, Source};

use crate::report;
use crate::settings::SETTINGS;

static SCHEDULES: LazyLock<Schedules> = LazyLock::new(|| {
    let store = Schedules::store_folder();
    let schedules = Schedules::open(SETTINGS.schedule.as_deref(), store.as_deref());
    schedules
        .inspect_err(|error| report::note(error))
        .unwrap_or_default()
});

/// The script for every kernel, if `--schedule` names one that was not tuned.
pub fn plain_schedule() -> Option<Schedule> {
    SETTINGS
        .schedule
        .as_ref()
        .and_then(|_| SCHEDULES.plain.clone())
}

/// For one kernel.
pub struct Tuning {
    /// There is none for SPIR-V, or for a program that is linked from several sources.
    source: Option<Arc<Source>>,
    tuned: OnceLock<Option<TunedKernel>>,
    recorders: Vec<Recorder>,
}

impl Tuning {
    pub fn new(source: Option<Arc<Source>>) -> Tuning {
        Tuning {
            source,
            tuned: OnceLock::new(),
            recorders: [
                (&SETTINGS.record, false),
                (&SETTINGS.record_for_profile, true),
            ]
            .into_iter()
            .filter_map(|(folder, is_sparing)| Some(Recorder::new(folder.as_ref()?, is_sparing)))
            .collect(),
        }
    }

    /// What to launch instead of the program's own kernel, if anything.
    pub fn for_launch(&self, kernel: &str, launch: (&[Arg], &NdRange)) -> Option<TunedLaunch<'_>> {
        let tell = &mut |line| report::note(line);
        let find = || SCHEDULES.for_kernel(self.source.as_ref()?, kernel, tell);
        let tuned = self.tuned.get_or_init(find).as_ref()?;
        tuned.for_launch(launch, Caller::Program, tell)
    }

    /// Whether an earlier launch has found any for this kernel.
    pub fn has_schedules(&self) -> bool {
        matches!(self.tuned.get(), Some(Some(_)))
    }

    /// Gives the events that the launch must wait for instead, if any.
    ///
    /// # Safety
    /// The events in `after` are alive.
    pub unsafe fn record(
        &self,
        queue: &Queue,
        kernel: &KernelSignature,
        (args, range): (&[Arg], &NdRange),
        after: &[cl_event],
    ) -> Vec<Event> {
        let mut copies = Vec::new();
        for recorder in self.recorders.iter().filter(|each| each.wants(range)) {
            let recorded = match &self.source {
                // SAFETY: the caller says so.
                Some(source) => unsafe {
                    recorder.record(queue, (source, kernel), (args, range), after)
                },
                None => Err("its program is not built from one source".into()),
            };
            match recorded {
                Ok(events) => copies.extend(events),
                Err(_) if recorder.is_sparing() => {}
                Err(why) => report::note(format_args!(
                    "cannot record kernel `{}`: {why}",
                    kernel.name
                )),
            }
        }
        copies
    }
}
