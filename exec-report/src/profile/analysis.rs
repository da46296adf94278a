//! What the compiler says of a program's slowest kernels, and their rooflines. A worker finds both
//! from a recorded launch once the program has ended, so they cost that nothing.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use kiln_exec_state::Recording;
use kiln_jobs::job::Job;
use kiln_jobs::worker::{Environment, Purpose, Remark, Roofline, Worker};
use kiln_jobs::{launch, statistics};
use kiln_monitor::{Profile, Source};
use kiln_runtime::{Route, Routing};

use crate::record::Records;

const MOST_KERNELS: usize = 5;
const TIME_LIMIT: Duration = Duration::from_secs(20);

pub struct Analysis {
    pub kernel: &'static str,
    /// The text that the remarks are about.
    pub source: String,
    pub remarks: Vec<Remark>,
    /// With the launch's global size and its seconds.
    pub roofline: Result<(Roofline, Vec<usize>, f64)>,
}

pub fn remarks_on<'a>(analyses: &'a [Analysis], kernel: &str, source: Source) -> Vec<&'a Remark> {
    let fitting = analyses
        .iter()
        .filter(|it| it.kernel == kernel && it.source == source.text);
    fitting.flat_map(|analysis| &analysis.remarks).collect()
}

pub fn of_slowest(
    profile: &Profile,
    environment: &Environment,
    records: &Records,
) -> Vec<Analysis> {
    let mut samples = BTreeMap::<_, u64>::new();
    for line in &profile.lines {
        *samples.entry(line.kernel).or_default() += line.samples;
    }
    let mut kernels = Vec::from_iter(samples);
    kernels.sort_by_key(|&(_, samples)| Reverse(samples));
    let recordings = records.recordings().unwrap_or_default();
    let analyse = |(kernel, _)| {
        let hottest = profile
            .lines
            .iter()
            .filter(|line| line.kernel == kernel)
            .find_map(|line| line.place);
        // Programs may have several kernels of one name.
        let rank = |it: &&Recording| {
            (
                hottest.is_some_and(|(source, _)| source.text == it.source),
                it.global.iter().product::<usize>(),
            )
        };
        let recording = recordings
            .iter()
            .filter(|recording| recording.kernel == kernel)
            .max_by_key(rank);
        let mut remarks = Vec::new();
        let roofline = recording
            .context(
                "no launch of it could be recorded: that takes one source, \
                 and only buffers and values as arguments",
            )
            .and_then(|recording| replay(recording, environment, records, &mut remarks));
        Analysis {
            kernel,
            source: recording.map_or(String::new(), |it| it.source.clone()),
            remarks,
            roofline,
        }
    };
    kernels
        .into_iter()
        .take(MOST_KERNELS)
        .map(analyse)
        .collect()
}

fn replay(
    recording: &Recording,
    environment: &Environment,
    records: &Records,
    remarks: &mut Vec<Remark>,
) -> Result<(Roofline, Vec<usize>, f64)> {
    let mut launch = launch::file::read(&records.write(recording)?)?;
    // The program has been given the warnings.
    launch.add_options(vec!["-w".into()]);
    let (mut worker, _) = Worker::open(
        environment,
        Purpose::Explain,
        Some("Kiln"),
        Some(TIME_LIMIT),
    )?;
    let job = Job::new(
        &launch,
        &worker.build(&launch, Routing::only(Route::Native))?,
    )?;
    remarks.extend(
        worker
            .explain(&job)?
            .0
            .into_iter()
            .flat_map(|launch| launch.remarks),
    );
    worker.run()?;
    let seconds = statistics::median(&worker.measure(Duration::from_millis(100), false)?);
    Ok((
        worker.roofline(TIME_LIMIT)?,
        recording.global.clone(),
        seconds,
    ))
}
