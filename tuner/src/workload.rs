//! What is being tuned: the job, one kernel of it, and what its default did.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use kiln_compiler::Sizes;
use kiln_jobs::data::{Tolerance, ToleranceOverride};
use kiln_jobs::job::Job;
use kiln_jobs::launch::Launch;
use kiln_jobs::statistics::median;
use kiln_jobs::terminal;
use kiln_jobs::worker::{
    DEFAULT_SLOT, DeviceInfo, DeviceSlot, Environment, Prepared, Properties, Purpose, Variant,
    Worker,
};
use kiln_runtime::Routing;

use crate::options::Options;
use crate::space;

/// How long one side is timed before it is the other's turn. It runs at least once.
pub const TURN: Duration = Duration::from_millis(3);

/// A candidate that takes this many times as long as the default to give a result has hung.
const TIME_LIMIT_FACTOR: u32 = 5;
const LEAST_TIME_LIMIT: Duration = Duration::from_secs(2);

pub struct Workload {
    pub launch: Launch,
    pub job: Job,
    pub kernel: String,
    /// The different sizes that the kernel is launched with.
    pub launches: Vec<Sizes>,
    pub device: DeviceInfo,
    pub properties: Properties,
    /// The time of one run of the job.
    pub default_seconds: f64,
    /// What a turn of timing it costs.
    pub turn_time: Duration,
    /// From the source to the first result.
    pub build_time: Duration,
    /// The same from the start of a worker.
    pub start_time: Duration,
    /// The longest that a candidate may take to give a result.
    pub time_limit: Duration,
    pub environment: Environment,
    routing: Routing,
}

impl Workload {
    /// Runs the launch as it stands, and gives the worker that did so too.
    pub fn new(launch: Launch, options: &Options) -> Result<(Workload, Worker)> {
        let start = Instant::now();
        let purpose = Purpose::Tune { server: None };
        let (mut worker, device) = Worker::open(
            options.environment,
            purpose,
            options.device,
            options.timeout,
        )?;
        let program = worker.build(&launch, options.routing)?;
        let job = Job::new(&launch, &program)?;
        let kernel = choose_kernel(&job, options.kernel)?;
        let expectations = job.expectations(&launch)?;
        let first = worker.start(&job)?;
        let start_time = start.elapsed();
        for expectation in &expectations {
            if let Some(mismatch) = worker.mismatch(&job, expectation, launch.tolerance)? {
                bail!("the launch is wrong as it stands: {mismatch}");
            }
        }
        let properties = worker.inspect(&kernel, space::probes())?;
        let build_time = Duration::from_secs_f64(first.compile_seconds);
        let time_limit =
            (options.timeout).unwrap_or(LEAST_TIME_LIMIT.max(TIME_LIMIT_FACTOR * build_time));
        let again = worker.prepare(DEFAULT_SLOT, &Variant::default(), time_limit)?;
        let turn = Instant::now();
        let workload = Workload {
            default_seconds: median(&worker.time(DEFAULT_SLOT, TURN, time_limit)?),
            turn_time: turn.elapsed(),
            launches: launches_of(&job, &kernel),
            environment: options.environment.clone(),
            routing: options.routing,
            launch,
            job,
            kernel,
            device,
            properties,
            build_time,
            start_time,
            time_limit,
        };
        workload.check_repeatable(&again.map_err(anyhow::Error::msg)?)?;
        Ok((workload, worker))
    }

    fn check_repeatable(&self, again: &Prepared) -> Result<()> {
        if let Some(mismatch) = self.mismatch(&Variant::default(), again) {
            bail!(
                "two runs on the same inputs disagree, so no candidate could be checked; \
                 `--tolerance` and `--outliers` allow for that: {mismatch}"
            );
        }
        if self.properties.changed_bytes == 0 {
            terminal::note("warning: the launch changes no buffer, so little can be checked");
        }
        Ok(())
    }

    pub fn is_native(&self) -> bool {
        self.properties.is_native
    }

    /// A new worker that has run the default.
    pub fn start_worker(&self, device: &DeviceSlot, halt: Arc<AtomicBool>) -> Result<Worker> {
        let server = device.server.as_deref();
        let limit = self.time_limit + self.start_time;
        let (mut worker, _) = Worker::open(
            &self.environment,
            Purpose::Tune { server },
            Some(&device.name),
            Some(limit),
        )?;
        worker.halt_on(halt);
        worker.build_untuned(&self.launch, self.routing)?;
        worker.start(&self.job)?;
        worker.inspect(&self.kernel, Vec::new())?;
        Ok(worker)
    }

    /// How a candidate's results differ from the default's, beyond what the launch allows.
    pub fn mismatch(&self, variant: &Variant, prepared: &Prepared) -> Option<String> {
        // Nobody has said that this kernel may have another local size, so it must prove that.
        let must_be_exact = variant.local.is_some()
            && self.properties.observes_groups
            && variant.defines.is_empty();
        let exact = ToleranceOverride {
            tolerance: Some(0.0),
            outliers: Some(0.0),
            within: None,
        };
        let tolerance = match must_be_exact && self.launches[0].local.is_none() {
            true => Tolerance::default().with(exact).ok()?,
            false => self.launch.tolerance,
        };
        prepared.differences.iter().find_map(|difference| {
            let memory = &self.job.buffers[difference.place];
            let expected = memory.expecting(&difference.default, "the default's", &self.launch);
            expected.mismatch(&difference.candidate, tolerance)
        })
    }

    /// Names what a tuned schedule is for, so that a newer one replaces it.
    pub fn identity(&self) -> blake3::Hasher {
        let Properties { source, route, .. } = &self.properties;
        let parts = (&self.kernel, source, &self.device.device, route);
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{parts:?}").as_bytes());
        for Sizes { global, local } in &self.launches {
            hasher.update(format!("{global:?} {local:?}").as_bytes());
        }
        hasher
    }

    /// Names all that a measurement depends on.
    pub fn conditions(&self) -> Result<String> {
        let (launch, mut hasher) = (&self.launch, self.identity());
        let release = env!("CARGO_PKG_VERSION");
        let rules = (&launch.options, &launch.tune, launch.tolerance);
        hasher.update(format!("{release} {} {rules:?}", self.device.driver).as_bytes());
        hasher.update(&postcard::to_stdvec(&self.job.plan)?);
        for memory in &self.job.buffers {
            hasher.update(&memory.array.bytes);
        }
        Ok(hasher.finalize().to_hex()[..32].to_owned())
    }
}

fn choose_kernel(job: &Job, wanted: Option<&str>) -> Result<String> {
    let kernels = job.kernels();
    let list = kernels.join("`, `");
    ensure!(
        wanted.is_some() || kernels.len() == 1,
        "the job has several kernels, so choose the one to tune with `--kernel`: `{list}`"
    );
    let wanted = wanted.unwrap_or(kernels[0]);
    (kernels.contains(&wanted).then(|| wanted.to_owned()))
        .with_context(|| format!("the job launches no kernel `{wanted}`, only `{list}`"))
}

fn launches_of(job: &Job, kernel: &str) -> Vec<Sizes> {
    let mut launches = Vec::new();
    for call in job.plan.calls.iter().filter(|call| call.kernel == kernel) {
        let (global, local) = (call.global.clone(), call.local.clone());
        let sizes = Sizes { global, local };
        if !launches.contains(&sizes) {
            launches.push(sizes);
        }
    }
    launches
}
