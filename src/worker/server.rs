//! The worker's side: one kernel on one device, through the runtime.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use kiln_compiler::{Options, Schedule};
use kiln_runtime::{
    Arg, Buffer, Context, Device, Error, Event, Kernel, NdRange, Program, Queue, Route, Routing,
};
use rustix::process::{Signal, set_parent_process_death_signal};
use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;
use serde_bytes::ByteBuf;

use super::protocol::{
    Build, Built, Channel, DeviceInfo, Failure, FirstLaunch, Launch, Open, Request, Start, Value,
};
use crate::cli::RouteChoice;
use crate::data::Parameter;
use crate::launch::KernelInfo;

/// Against the length of a launch that is longer than this, cold caches do not count.
const LONG_LAUNCH: Duration = Duration::from_millis(100);

pub fn serve() -> Result<()> {
    // A kernel that never ends must not outlive a command that is killed.
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let channel = Channel(io::stdin().as_fd().try_clone_to_owned()?.into());
    let mut colour = false;
    if let Err(error) = converse(&channel, &mut colour) {
        let failure = match error.downcast_ref() {
            Some(Error::Compile(report)) => Failure::Diagnostics(report.render(colour)),
            _ => Failure::Message(format!("{error:#}")),
        };
        // This fails, and need not succeed, if the error is that the command has hung up.
        let _ = channel.send(&Err::<(), _>(failure));
    }
    Ok(())
}

fn answer(channel: &Channel, answer: impl Serialize) -> io::Result<()> {
    channel.send(&Ok::<_, Failure>(answer))
}

fn converse(channel: &Channel, colour: &mut bool) -> Result<()> {
    let open: Open = channel.receive()?;
    let device = Device::select(open.device.as_deref())?;
    let queue = Queue::new(&Context::new(&device)?)?;
    let info = DeviceInfo {
        device: device.name().to_owned(),
        driver: device.driver(),
    };
    answer(channel, info)?;

    let request: Build = channel.receive()?;
    *colour = request.colour;
    let (program, built, build_time) = build(queue.context(), &request)?;
    answer(channel, &built)?;

    let start = channel.receive_bytes()?;
    let start: Start = postcard::from_bytes(&start)?;
    let buffers = create_buffers(queue.context(), &start)?;
    // Making a kernel starts work in the background. It comes after the data, so that none of that
    // work is done while the clock is stopped.
    let clock = Instant::now();
    let kernel = program.kernel(&built.kernel.name)?;
    answer(channel, ())?;

    channel.receive::<Launch>()?;
    let mut bound = BoundKernel::new(queue, kernel, start, buffers);
    answer(channel, bound.launch_first(build_time + clock.elapsed())?)?;

    loop {
        match channel.receive()? {
            Request::Read(position) => answer(channel, ByteBuf::from(bound.read(position)?))?,
            Request::Measure(time) => answer(channel, bound.measure(time)?)?,
        }
    }
}

fn build(context: &Context, build: &Build) -> Result<(Program, Built, Duration)> {
    let route = match build.route {
        RouteChoice::Auto => None,
        RouteChoice::Native => Some(Route::Native),
        RouteChoice::Spirv => Some(Route::Spirv),
        RouteChoice::Ptx => Some(Route::Ptx),
        RouteChoice::Driver => Some(Route::Driver),
    };
    let strict = build.strict;
    let mut options = Options::parse(&build.options)?;
    let schedule = (build.schedule.as_ref()).map(|(name, text)| Schedule::parse(name, text));
    options.schedule = schedule.transpose().map_err(Error::from)?;
    options.spirv_version = build.spirv_version.as_ref().and_then(|v| v.parse().ok());
    let mut start = Instant::now();
    let routing = Routing { route, strict };
    let program = if build.name.ends_with(".spv") {
        Program::from_spirv(context, &build.name, &build.contents, &options, routing)?
    } else {
        let text = kiln_compiler::source_text(&build.name, build.contents.clone());
        let text = text.map_err(kiln_runtime::Error::from)?;
        Program::build(context, &build.name, &text, &options, routing)?
    };
    if route == Some(Route::Driver) {
        // The driver's compiler is not charged for Kiln's.
        start += program.reading_time();
    }
    let kernel = match (&build.kernel, program.kernels()) {
        (Some(name), _) => program.signature(name)?,
        (None, [only]) => only,
        (None, []) => bail!("`{}` has no kernels", build.name),
        (None, _) => bail!(
            "`{}` has several kernels, so choose one with `--kernel`: {}",
            build.name,
            program.kernel_list()
        ),
    };
    let time = start.elapsed();
    let built = Built {
        kernel: KernelInfo {
            name: kernel.name.clone(),
            parameters: kernel.args.iter().map(Parameter::new).collect(),
            buffer_limit: context.device().limits().buffer_bytes,
        },
        warnings: program.warnings().map(|report| report.render(build.colour)),
    };
    Ok((program, built, time))
}

fn create_buffers(context: &Context, start: &Start) -> Result<Vec<Option<Buffer>>, Error> {
    let buffers = start.args.iter().map(|value| match value {
        Value::Buffer(bytes) => Buffer::from_slice(context, bytes).map(Some),
        _ => Ok(None),
    });
    buffers.collect()
}

/// A kernel with all that it needs to be launched.
struct BoundKernel<'a> {
    queue: Queue,
    kernel: Kernel,
    range: NdRange,
    values: Vec<Value<'a>>,
    /// One for each value that is a buffer.
    buffers: Vec<Option<Buffer>>,
    /// The buffers that the first launch changed, with their first contents, once that is known.
    overwritten: Option<Vec<(Buffer, &'a [u8])>>,
    last_launch: Duration,
}

impl<'a> BoundKernel<'a> {
    fn new(queue: Queue, kernel: Kernel, start: Start<'a>, buffers: Vec<Option<Buffer>>) -> Self {
        BoundKernel {
            buffers,
            queue,
            kernel,
            range: NdRange {
                global: start.global,
                local: start.local,
                offset: start.offset,
            },
            values: start.args,
            overwritten: None,
            last_launch: Duration::ZERO,
        }
    }

    /// Times a launch as the application sees it, from the call to the end of the wait.
    fn launch(&self) -> Result<(Event, Duration)> {
        let args = self.values.iter().zip(&self.buffers);
        let args = args.map(|(value, buffer)| match (value, buffer) {
            (_, Some(buffer)) => Arg::Buffer(buffer),
            (Value::Local(bytes), _) => Arg::Local(*bytes),
            (Value::Bytes(bytes), _) => Arg::Value(bytes),
            _ => Arg::Null,
        });
        let args: Vec<Arg> = args.collect();
        let start = Instant::now();
        let event = self.queue.launch(&self.kernel, &args, &self.range)?;
        event.wait()?;
        Ok((event, start.elapsed()))
    }

    fn launch_first(&self, build_time: Duration) -> Result<FirstLaunch> {
        let (event, time) = self.launch()?;
        let name = &self.kernel.signature().name;
        let fallback = self.kernel.fallback();
        Ok(FirstLaunch {
            route: self.kernel.route().to_string(),
            fallback: fallback.map(|fallback| format!("kernel `{name}` {fallback}")),
            compile_seconds: (build_time + time).as_secs_f64(),
            run_seconds: event.duration()?.as_secs_f64(),
        })
    }

    fn read(&self, position: usize) -> Result<Vec<u8>> {
        let buffer = self.buffers.get(position).and_then(Option::as_ref);
        Ok(self
            .queue
            .read(buffer.context("there is no such buffer")?)?)
    }

    fn measure(&mut self, time: Duration) -> Result<Vec<f64>> {
        let start = Instant::now();
        // Since the last turn, other workers have filled the caches.
        if self.last_launch < LONG_LAUNCH {
            self.launch_afresh()?;
        }
        let mut samples = Vec::new();
        while samples.is_empty() || start.elapsed() < time {
            samples.push(self.launch_afresh()?.as_secs_f64());
        }
        wait_until_idle();
        Ok(samples)
    }

    /// Launches on the first launch's inputs, so that every launch does the same work.
    fn launch_afresh(&mut self) -> Result<Duration> {
        if self.overwritten.is_none() {
            self.overwritten = Some(self.find_overwritten()?);
        }
        for (buffer, bytes) in self.overwritten.iter().flatten() {
            self.queue.write(buffer, bytes)?;
        }
        self.last_launch = self.launch()?.1;
        Ok(self.last_launch)
    }

    fn find_overwritten(&self) -> Result<Vec<(Buffer, &'a [u8])>> {
        let mut overwritten = Vec::new();
        for (value, buffer) in self.values.iter().zip(&self.buffers) {
            if let (&Value::Buffer(first), Some(buffer)) = (value, buffer)
                && self.queue.read::<u8>(buffer)? != first
            {
                overwritten.push((buffer.clone(), first));
            }
        }
        Ok(overwritten)
    }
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
