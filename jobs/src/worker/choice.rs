//! The kernel that each call of a job gets: the default, or a tuned one.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use kiln_exec_state::{Caller, Schedules};
use kiln_runtime::{Kernel, Source};

use super::bound::{BoundJob, Code};

#[derive(Default)]
pub struct Choice {
    /// Lines for the user.
    pub notes: Vec<String>,
    /// The tuned schedules in use.
    pub schedules: Vec<String>,
}

impl Choice {
    pub fn code(&mut self, source: &Source, schedules: &Schedules, job: &BoundJob) -> Result<Code> {
        let tell = &mut |line| self.notes.push(line);
        let mut defaults: HashMap<&str, Arc<Kernel>> = HashMap::new();
        let (mut tuned, mut code) = (HashMap::new(), Code::new());
        let hash = || job.hash();
        for (index, call) in job.calls().iter().enumerate() {
            let (name, range) = (call.kernel.as_str(), call.range());
            let offers =
                (tuned.entry(name)).or_insert_with(|| schedules.for_kernel(source, name, tell));
            let offers = offers.as_ref();
            if let Some(launch) = offers.and_then(|o| {
                o.for_launch((&job.args(index), &range), Caller::LaunchFile(&hash), tell)
            }) {
                code.push((Arc::clone(launch.kernel), launch.range));
                if !self.schedules.iter().any(|known| known == launch.schedule) {
                    self.schedules.push(launch.schedule.to_owned());
                }
                continue;
            }
            if !defaults.contains_key(name) {
                defaults.insert(name, Arc::new(source.program.kernel(name)?));
            }
            code.push((Arc::clone(&defaults[name]), range));
        }
        if schedules.are_named() && tuned.values().all(Option::is_none) {
            tell("`--schedule` names none that was tuned for this job's kernels".into());
        }
        Ok(code)
    }
}
