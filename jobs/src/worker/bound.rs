//! A job in the worker: its kernels and buffers on the device, ready to run again and again.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use kiln_abi::image::SamplerMode;
use kiln_compiler::Checked;
use kiln_exec_state::describe_launch;
use kiln_runtime::{Arg, Context, Event, Kernel, NdRange, Queue, Sampler};
use rustix::time::{ClockId, clock_gettime};

use super::explain::{Explained, Sources, locate};
use super::memory::DeviceMemory;
use super::protocol::{FirstLaunch, Start};
use crate::job::{Action, Call, Plan, Value};

/// A longer run needs no warm-up, as cold caches add next to nothing to it.
const LONG_RUN: Duration = Duration::from_millis(100);

/// Trials of host code get runs of so much time before anything is measured.
const LONGEST_TRIALS: Duration = Duration::from_secs(3);

/// The most launches that wait in the queue, so that a long repeat needs little memory.
const MOST_QUEUED: usize = 256;

/// For each call of a job, the kernel and its sizes.
pub type Code = Vec<(Arc<Kernel>, NdRange)>;

pub struct BoundJob<'a> {
    queue: &'a Queue,
    plan: Plan,
    pub code: Code,
    buffers: Vec<DeviceMemory>,
    /// By their flags.
    samplers: BTreeMap<u32, Sampler>,
    /// Empty unless the job repeats.
    first_contents: Vec<Vec<u8>>,
    /// Which buffer is at each place, after the swaps so far.
    places: Vec<usize>,
    /// The buffers that the first run changed, once that is known.
    overwritten: Option<Vec<usize>>,
    queued: Vec<Event>,
    /// The sum of the launches' times by the driver's clock, while that is wanted.
    device_time: Option<Duration>,
    /// When the making of kernels began.
    compiling_since: Instant,
    last_run: Duration,
    is_settled: bool,
    hash: OnceCell<String>,
}

impl<'a> BoundJob<'a> {
    pub fn new(
        queue: &'a Queue,
        start: Start,
        mut contents: impl Read,
        make_code: impl FnOnce(&BoundJob) -> Result<Code>,
    ) -> Result<BoundJob<'a>> {
        let buffers = start.sizes.iter().enumerate().map(|(place, &size)| {
            DeviceMemory::new(
                queue.context(),
                size,
                &mut contents,
                start.plan.images.get(&place),
            )
        });
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        let kept = buffers.iter().filter(|_| start.repeats);
        let first_contents = kept
            .map(|buffer| buffer.read(queue))
            .collect::<Result<_>>()?;
        let samplers = samplers(queue.context(), &start.plan)?;
        // Making a kernel starts work in the background. It comes after the data, so that none of
        // that work is done while the clock is stopped.
        let compiling_since = Instant::now();
        let mut job = BoundJob {
            queue,
            code: Code::new(),
            plan: start.plan,
            places: (0..buffers.len()).collect(),
            buffers,
            samplers,
            first_contents,
            overwritten: None,
            queued: Vec::new(),
            device_time: None,
            compiling_since,
            last_run: Duration::ZERO,
            is_settled: false,
            hash: OnceCell::new(),
        };
        job.code = make_code(&job)?;
        Ok(job)
    }

    pub fn calls(&self) -> &[Call] {
        &self.plan.calls
    }

    pub fn first_contents(&self) -> &[Vec<u8>] {
        &self.first_contents
    }

    /// Of the steps and all their inputs. Unless the job repeats, ask before it runs.
    pub fn hash(&self) -> String {
        let hash = self.hash.get_or_init(|| {
            let mut hasher = blake3::Hasher::new();
            hasher.update(&postcard::to_stdvec(&self.plan).expect("it came in this form"));
            for (place, buffer) in self.buffers.iter().enumerate() {
                // A buffer that cannot be read gives a hash that no tuned schedule has.
                let read = || Cow::from(buffer.read(self.queue).unwrap_or_default());
                let bytes = self.first_contents.get(place).map_or_else(read, Cow::from);
                hasher.update(&bytes.len().to_le_bytes()).update(&bytes);
            }
            hasher.finalize().to_hex()[..16].to_owned()
        });
        hash.clone()
    }

    /// What a comparison of this job's results vouches for.
    pub fn checked(&self) -> Checked {
        let launch = match Action::launches(&self.plan.actions) {
            1 => describe_launch(&self.args(0), &self.plan.calls[0].range()),
            _ => Vec::new(),
        };
        let job = self.hash();
        Checked { job, launch }
    }

    /// Times a run as an application sees it, from the first call to the end of the wait.
    fn run(&mut self) -> Result<Duration> {
        let actions = self.plan.actions.clone();
        self.places.sort_unstable();
        let start = Instant::now();
        self.perform(&actions)?;
        self.wait()?;
        Ok(start.elapsed())
    }

    fn perform(&mut self, actions: &[Action]) -> Result<()> {
        for action in actions {
            match *action {
                Action::Launch(call) => self.launch(call)?,
                Action::Swap(first, second) => self.places.swap(first, second),
                Action::Repeat(count, ref round) => {
                    (0..count).try_for_each(|_| self.perform(round))?;
                }
            }
        }
        Ok(())
    }

    pub fn args(&self, call: usize) -> Vec<Arg<'_>> {
        let args = self.plan.calls[call].args.iter().map(|value| match value {
            Value::Buffer(place) => self.buffers[self.places[*place]].arg(),
            Value::Null => Arg::Null,
            Value::Local(bytes) => Arg::Local(*bytes),
            Value::Bytes(bytes) => Arg::Value(bytes),
            Value::Sampler(flags) => Arg::Sampler(&self.samplers[flags]),
        });
        args.collect()
    }

    pub fn explain(&self) -> Result<(Vec<Explained>, Sources)> {
        let (mut launches, mut sources) = (Vec::new(), Sources::new());
        for (call, (kernel, range)) in self.code.iter().enumerate() {
            launches.push(Explained {
                kernel: kernel.signature().name.clone(),
                route: kernel.route().to_string(),
                on_gpu: kernel.is_on_gpu(),
                remarks: locate(kernel.explain(&self.args(call), range)?, &mut sources),
            });
        }
        Ok((launches, sources))
    }

    fn launch(&mut self, call: usize) -> Result<()> {
        if self.queued.len() == MOST_QUEUED {
            self.wait()?;
        }
        let args = self.args(call);
        let (kernel, range) = &self.code[call];
        let event = match self.queue.launch(kernel, &args, range) {
            Err(error) if self.code.len() > 1 => {
                return Err(error).with_context(|| format!("in step {}", call + 1));
            }
            launched => launched?,
        };
        self.queued.push(event);
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        // The queue is in order, so with the last one first there is only one wake-up.
        for event in self.queued.drain(..).rev() {
            match &mut self.device_time {
                Some(sum) => *sum += event.duration()?,
                None => event.wait()?,
            }
        }
        Ok(())
    }

    pub fn run_first(&mut self, build_time: Duration) -> Result<FirstLaunch> {
        self.device_time = Some(Duration::ZERO);
        self.run()?;
        let compile_time = build_time + self.compiling_since.elapsed();
        let mut kernels = self.code.iter().map(|(kernel, _)| kernel);
        let fallen = kernels.clone().find(|kernel| kernel.fallback().is_some());
        let shown = fallen.or(kernels.next()).context("there is no kernel")?;
        let reasons = self.fallbacks();
        Ok(FirstLaunch {
            route: shown.route().to_string(),
            schedule: None,
            fallback: (!reasons.is_empty()).then(|| reasons.join("; ")),
            compile_seconds: compile_time.as_secs_f64(),
            run_seconds: self.device_time.take().unwrap_or_default().as_secs_f64(),
        })
    }

    /// A line for each kernel that has left the device's best route.
    fn fallbacks(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        for (kernel, _) in &self.code {
            let name = &kernel.signature().name;
            let reason = kernel
                .fallback()
                .map(|why| format!("kernel `{name}` {why}"));
            reasons.extend(reason.filter(|reason| !reasons.contains(reason)));
        }
        reasons
    }

    pub fn read(&self, place: usize) -> Result<Vec<u8>> {
        self.read_piece(place, 0..usize::MAX)
    }

    pub fn read_piece(&self, place: usize, piece: Range<usize>) -> Result<Vec<u8>> {
        let index = self.places.get(place).context("there is no such buffer")?;
        self.buffers[*index].read_piece(self.queue, piece)
    }

    pub fn read_all(&self) -> Result<Vec<Vec<u8>>> {
        (0..self.places.len())
            .map(|place| self.read(place))
            .collect()
    }

    /// Takes a turn among other workers.
    pub fn measure(&mut self, time: Duration, by_driver: bool) -> Result<Vec<f64>> {
        if !std::mem::replace(&mut self.is_settled, true) {
            self.settle()?;
        }
        let start = Instant::now();
        // Since the last turn, other workers have filled the caches.
        if self.last_run < LONG_RUN {
            self.run_afresh()?;
        }
        let samples = self.sample(time.saturating_sub(start.elapsed()), by_driver)?;
        wait_until_idle();
        Ok(samples)
    }

    /// Runs until host code is what it would be in a long program, or in a later one.
    fn settle(&mut self) -> Result<()> {
        let mut spent = Duration::ZERO;
        // Each kernel is asked, so that none waits for another.
        while self
            .code
            .iter()
            .filter(|(kernel, _)| !kernel.settle())
            .count()
            > 0
            && spent < LONGEST_TRIALS
        {
            spent += self.run_afresh()?;
        }
        Ok(())
    }

    /// The seconds of each run that starts within `time`: at least one.
    pub fn sample(&mut self, time: Duration, by_driver: bool) -> Result<Vec<f64>> {
        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.is_empty() || start.elapsed() < time {
            self.device_time = by_driver.then_some(Duration::ZERO);
            let host_time = self.run_afresh()?;
            let taken = self.device_time.take().unwrap_or(host_time);
            samples.push(taken.max(Duration::from_nanos(1)).as_secs_f64());
        }
        Ok(samples)
    }

    /// Runs on the first run's inputs, so that every run does the same work.
    fn run_afresh(&mut self) -> Result<Duration> {
        for index in self.overwritten()? {
            self.restore(index)?;
        }
        self.last_run = self.run()?;
        Ok(self.last_run)
    }

    fn restore(&self, index: usize) -> Result<()> {
        self.buffers[index].write(self.queue, &self.first_contents[index])
    }

    /// For code that may change other buffers than the first run did.
    pub fn restore_all(&self) -> Result<()> {
        (0..self.buffers.len()).try_for_each(|index| self.restore(index))
    }

    pub fn overwritten_bytes(&mut self) -> Result<usize> {
        let indices = self.overwritten()?.into_iter();
        Ok(indices.map(|index| self.first_contents[index].len()).sum())
    }

    fn overwritten(&mut self) -> Result<Vec<usize>> {
        if self.overwritten.is_none() {
            self.overwritten = Some(self.find_overwritten()?);
        }
        Ok(self.overwritten.clone().unwrap_or_default())
    }

    fn find_overwritten(&self) -> Result<Vec<usize>> {
        let mut overwritten = Vec::new();
        for (index, buffer) in self.buffers.iter().enumerate() {
            if buffer.read(self.queue)? != self.first_contents[index] {
                overwritten.push(index);
            }
        }
        Ok(overwritten)
    }
}

fn samplers(context: &Context, plan: &Plan) -> Result<BTreeMap<u32, Sampler>> {
    let mut samplers = BTreeMap::new();
    for value in plan.calls.iter().flat_map(|call| &call.args) {
        if let Value::Sampler(flags) = *value {
            let mode = SamplerMode::from_flags(flags).context("there is no such sampler")?;
            samplers.insert(flags, Sampler::new(context, mode)?);
        }
    }
    Ok(samplers)
}

/// Waits until the threads that spin for more work have gone to sleep, as they would take cores
/// from the worker whose turn is next.
fn wait_until_idle() {
    const NAP: Duration = Duration::from_millis(2);
    const MOST_NAPS: usize = 150;
    let cpu_time =
        || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
    for _ in 0..MOST_NAPS {
        let before = cpu_time();
        std::thread::sleep(NAP);
        if cpu_time().saturating_sub(before) < NAP / 10 {
            return;
        }
    }
}
