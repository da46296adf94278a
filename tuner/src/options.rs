//! What the user can say about a search.

use std::path::Path;
use std::time::Duration;

use kiln_jobs::worker::Environment;
use kiln_runtime::Routing;

use crate::search::Strategy;

/// How to search, and where the results go.
pub struct Options<'a> {
    pub environment: &'a Environment,
    /// The one to tune, if the job has several.
    pub kernel: Option<&'a str>,
    /// As `--device` takes it.
    pub device: Option<&'a str>,
    pub routing: Routing,
    /// For each build and each run of the job.
    pub timeout: Option<Duration>,
    /// The time to spend in all.
    pub budget: Duration,
    pub strategy: Strategy,
    /// Whether the measurements of earlier runs count.
    pub resume: bool,
    /// A file or a folder that gets the winning schedule too.
    pub output: Option<&'a Path>,
    /// Where a page with plots goes.
    pub report: Option<&'a Path>,
}
