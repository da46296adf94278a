//! The worker's side: one job on one device, through the runtime.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::Result;
use kiln_compiler::{Options, Schedule};
use kiln_dialects::signature::KernelSignature;
use kiln_runtime::{Context, Device, Error, Program, Queue, Route, Routing};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::Serialize;
use serde_bytes::ByteBuf;

use super::bound::BoundJob;
use super::protocol::{Build, Built, Channel, DeviceInfo, Failure, Launch, Open, Request};
use crate::data::Parameter;
use crate::job::{KernelInfo, ProgramInfo};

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
    let mut bound = BoundJob::new(&queue, &program, postcard::from_bytes(&start)?)?;
    answer(channel, ())?;

    channel.receive::<Launch>()?;
    answer(channel, bound.run_first(build_time)?)?;

    loop {
        match channel.receive()? {
            Request::Read(place) => answer(channel, ByteBuf::from(bound.read(place)?))?,
            Request::Measure(time) => answer(channel, bound.measure(time)?)?,
        }
    }
}

fn build(context: &Context, build: &Build) -> Result<(Program, Built, Duration)> {
    let route = build.route.route();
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
    let time = start.elapsed();
    let describe = |kernel: &KernelSignature| KernelInfo {
        name: kernel.name.clone(),
        parameters: kernel.args.iter().map(Parameter::new).collect(),
    };
    let built = Built {
        program: ProgramInfo {
            name: build.name.clone(),
            kernels: program.kernels().iter().map(describe).collect(),
            buffer_limit: context.device().limits().buffer_bytes,
        },
        warnings: program.warnings().map(|report| report.render(build.colour)),
    };
    Ok((program, built, time))
}
