//! The worker's side of tuning: variants of one kernel, which take turns on the job's buffers.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use kiln_compiler::{Checked, Schedule};
use kiln_runtime::{Error, Kernel, Route, Source};
use serde::{Deserialize, Serialize};

use super::bound::{BoundJob, Code};
use super::device_slot::DeviceSlot;
use super::protocol::Variant;

/// Where the job's own code is kept. Variants take the slots after it.
pub const DEFAULT_SLOT: usize = 0;

/// What a search needs to know of the kernel and the device.
#[derive(Default, Serialize, Deserialize)]
pub struct Properties {
    /// The source's fingerprint.
    pub source: String,
    pub checked: Checked,
    pub route: String,
    pub is_native: bool,
    pub is_gpu: bool,
    pub observes_groups: bool,
    /// For each dimension.
    pub ignores_local_size: [bool; 3],
    pub requires_local_size: bool,
    /// For each script that was asked about, whether it changes the kernel.
    pub changed_by_probe: Vec<bool>,
    pub group_limit: usize,
    pub local_limits: [usize; 3],
    /// The size of the buffers that the job changes.
    pub changed_bytes: usize,
    /// This device, and then the others that are just like it.
    pub identical_devices: Vec<DeviceSlot>,
}

/// A variant that has been built and has run once.
#[derive(Serialize, Deserialize)]
pub struct Prepared {
    /// By the driver's clock.
    pub seconds: f64,
    /// The source's fingerprint under the variant's macros.
    pub source: String,
    pub required_local: Option<Vec<usize>>,
    pub differences: Vec<Difference>,
}

/// A buffer that a variant leaves otherwise than the default does.
#[derive(Serialize, Deserialize)]
pub struct Difference {
    pub place: usize,
    #[serde(with = "serde_bytes")]
    pub default: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub candidate: Vec<u8>,
}

pub struct Trials {
    kernel: String,
    route: Route,
    slots: Vec<Code>,
    default_results: Vec<Vec<u8>>,
}

impl Trials {
    /// The job must have run just once.
    pub fn new(job: &mut BoundJob, kernel: String) -> Result<Trials> {
        let mut kernels = job.code.iter().map(|(kernel, _)| kernel);
        let own = kernels.find(|own| own.signature().name == kernel);
        Ok(Trials {
            route: own.context("the job has no such kernel")?.route(),
            kernel,
            slots: vec![job.code.clone()],
            default_results: job.read_all()?,
        })
    }

    pub fn inspect(
        &self,
        job: &mut BoundJob,
        source: &Source,
        probes: &[String],
        identical_devices: Vec<DeviceSlot>,
    ) -> Result<Properties> {
        let (device, kernel) = (source.program.context().device(), self.kernel.as_str());
        ensure!(
            source.program.variable_bytes() == 0,
            "a program with variables in `global` memory cannot be tuned, as they are not restored"
        );
        // A source that only the driver can read is taken to tell its groups apart.
        let program = source.compile(&[]).ok();
        let text = |schedule: &Schedule| program.as_ref()?.scheduled(kernel, schedule).ok();
        let standard = (self.route != Route::Driver).then(|| text(Schedule::standard()));
        let changes = |probe: &String| {
            let (standard, probe) = (standard.as_ref()?, Schedule::parse("probe", probe).ok()?);
            Some(Some(text(&probe)?) != *standard)
        };
        let hints = program
            .as_ref()
            .and_then(|program| program.launch_hints(kernel));
        let ungrouped = hints.filter(|hints| !hints.observes_groups);
        // Host code fuses such a kernel's groups along its lanes, and if it packs, picks their height.
        let is_moot = |dimension| {
            let hints = ungrouped.as_ref().filter(|_| self.route == Route::Native);
            hints.is_some_and(|hints| hints.packs || hints.lane_dimension == dimension)
        };
        Ok(Properties {
            source: source.fingerprint(&[]),
            checked: job.checked(),
            route: self.route.to_string(),
            is_native: self.route == Route::Native,
            is_gpu: device.kind() == kiln_runtime::DeviceKind::Gpu,
            changed_by_probe: probes.iter().map(|p| changes(p) == Some(true)).collect(),
            observes_groups: ungrouped.is_none(),
            ignores_local_size: std::array::from_fn(is_moot),
            requires_local_size: source
                .program
                .signature(kernel)?
                .required_local_size
                .is_some(),
            group_limit: device.limits().work_group_size,
            local_limits: device.limits().local_size,
            changed_bytes: job.overwritten_bytes()?,
            identical_devices,
        })
    }

    /// Builds `variant`, and runs it on the first contents of every buffer.
    pub fn prepare(
        &mut self,
        job: &mut BoundJob,
        source: &Source,
        slot: usize,
        variant: &Variant,
    ) -> Result<Prepared> {
        let kernel = self.build(source, variant)?;
        let (mut code, mut required_local) = (self.slots[DEFAULT_SLOT].clone(), None);
        for (own, range) in &mut code {
            if own.signature().name == self.kernel {
                *own = kernel.clone().unwrap_or(Arc::clone(own));
                let required = own.signature().required_local_size;
                let required = required.map(|size| size.map(|n| n as usize));
                required_local = required.map(|size| size[..range.global.len()].to_vec());
                range.global = variant.global.clone().unwrap_or(range.global.clone());
                range.local =
                    (variant.local.clone().or(required_local.clone())).or(range.local.take());
            }
        }
        self.slots
            .resize(self.slots.len().max(slot + 1), Code::new());
        job.code.clone_from(&code);
        self.slots[slot] = code;
        job.restore_all()?;
        let seconds = job.run_first(Duration::ZERO)?.run_seconds;
        let results = job.read_all()?.into_iter().zip(&self.default_results);
        let differing = results
            .enumerate()
            .filter(|(_, (own, default))| own != *default);
        let differences = differing.map(|(place, (candidate, default))| Difference {
            place,
            default: default.clone(),
            candidate,
        });
        Ok(Prepared {
            seconds,
            source: source.fingerprint(&variant.defines),
            required_local,
            differences: differences.collect(),
        })
    }

    /// `None` if the default's code serves.
    fn build(&self, source: &Source, variant: &Variant) -> Result<Option<Arc<Kernel>>> {
        if variant.script.is_none() && variant.defines.is_empty() {
            return Ok(None);
        }
        let schedule = (variant.script.as_ref()).map(|text| Schedule::parse("candidate", text));
        let schedule = schedule.transpose().map_err(Error::from)?;
        let kernel = source.vary(&self.kernel, schedule, &variant.defines, self.route)?;
        Ok(Some(Arc::new(kernel)))
    }

    pub fn time(&self, job: &mut BoundJob, slot: usize, time: Duration) -> Result<Vec<f64>> {
        job.code.clone_from(&self.slots[slot]);
        // The default is timed far more often than any candidate, so only it would earn a second
        // build.
        job.code
            .iter()
            .for_each(|(kernel, _)| kernel.stop_specialising());
        // A driver's clock leaves out the way to the device, which may be a network.
        job.sample(time, self.route != Route::Native)
    }
}
