//! The script that says how cir is optimised: Kiln's own, or one that replaces it.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use kiln_ir::{Module, Report};

/// Cheap to clone. Two are equal if their texts are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Schedule(Arc<kiln_transform::Schedule>);

impl Schedule {
    /// `name` is for messages.
    pub fn parse(name: &str, text: &str) -> Result<Schedule, Report> {
        kiln_transform::Schedule::parse(name, text).map(|schedule| Schedule(Arc::new(schedule)))
    }

    /// The script in `payload` that starts at the sequence `entry`.
    pub(crate) fn within(payload: &Module, entry: &str) -> Result<Schedule, Report> {
        let schedule = kiln_transform::Schedule::within(payload.clone(), entry)?;
        Ok(Schedule(Arc::new(schedule)))
    }

    /// The default, which is read once a process.
    pub fn standard() -> &'static Schedule {
        static STANDARD: LazyLock<Schedule> = LazyLock::new(|| {
            Schedule::parse(
                "default-schedule.mlir",
                include_str!("default-schedule.mlir"),
            )
            .expect("the default schedule is valid")
        });
        &STANDARD
    }

    /// `transform.print` writes to standard error, as standard output may carry the result.
    pub fn apply(&self, module: &mut Module) -> Result<(), Report> {
        // A closed standard error is no reason to fail a build.
        let mut print = |text: &str| drop(io::stderr().write_all(text.as_bytes()));
        self.0.apply(module, &mut print)
    }
}
