//! The script that says how cir is optimised: Kiln's own, or one that replaces it.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use kiln_ir::{Module, Report};

use crate::passes::{PASSES, require_no_pending_step};
use crate::settings::Settings;
use crate::trace::Trace;
use crate::tuning::Tuning;

/// Cheap to clone. Two are equal if their texts are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    script: Arc<kiln_transform::Schedule>,
    tuning: Option<Arc<Tuning>>,
}

impl Schedule {
    pub(crate) const STANDARD_TEXT: &str = include_str!("default-schedule.mlir");

    /// `name` is for messages.
    pub fn parse(name: &str, text: &str) -> Result<Schedule, Report> {
        let script = Arc::new(kiln_transform::Schedule::parse(name, text, PASSES)?);
        let tuning = Tuning::read(script.script());
        let tuning = tuning.map_err(|fault| Report::message(format!("{name}: {fault}")))?;
        let tuning = tuning.map(Arc::new);
        Ok(Schedule { script, tuning })
    }

    pub fn script(&self) -> &Module {
        self.script.script()
    }

    /// What it was tuned for, if it was.
    pub fn tuning(&self) -> Option<&Tuning> {
        self.tuning.as_deref()
    }

    /// The script in `payload` that starts at the sequence `entry`.
    pub(crate) fn within(payload: &Module, entry: &str) -> Result<Schedule, Report> {
        let script = Arc::new(kiln_transform::Schedule::within(
            payload.clone(),
            entry,
            PASSES,
        )?);
        Ok(Schedule {
            script,
            tuning: None,
        })
    }

    /// The default, which is read once a process.
    pub fn standard() -> &'static Schedule {
        static STANDARD: LazyLock<Schedule> = LazyLock::new(|| {
            Schedule::parse("default-schedule.mlir", Schedule::STANDARD_TEXT)
                .expect("the default schedule is valid")
        });
        &STANDARD
    }

    /// `transform.print` writes to standard error, as standard output may carry the result.
    pub fn apply(&self, module: &mut Module, settings: &Settings) -> Result<(), Report> {
        require_no_pending_step(module)
            .map_err(|why| Report::message(format!("cannot apply a schedule: {why}")))?;
        let mut trace = Trace::start(settings);
        // A closed standard error is no reason to fail a build.
        let mut print = |text: &str| drop(io::stderr().write_all(text.as_bytes()));
        let mut after_pass = |name: &str, module: &Module| trace.after_pass(name, module);
        self.script.apply(module, &mut print, &mut after_pass)?;
        trace.finish_passes("schedule", module)
    }
}
