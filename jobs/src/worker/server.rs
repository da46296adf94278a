//! The worker's side: one job on one device, through the runtime.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use kiln_compiler::{Options, Schedule};
use kiln_exec_state::Schedules;
use kiln_process::message;
use kiln_runtime::{Context, Device, Error, Program, Queue, Route, Routing, Source, remote};
use rustix::process::{Signal, getpid, kill_process};
use serde::Serialize;
use serde_bytes::ByteBuf;

use super::bound::BoundJob;
use super::choice::Choice;
use super::environment::Environment;
use super::protocol::{Build, Built, DeviceInfo, Failure, Launch, Open, Request, Start};
use super::trials::Trials;
use super::{device_slot, roofline};
use crate::job::{KernelInfo, ProgramInfo};

pub fn serve(environment: &Environment) -> Result<()> {
    // A kernel that never ends must not outlive a command that is killed.
    kiln_os::die_with_parent()?;
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    remote::quieten_standard_input()?;
    let mut colour = false;
    if let Err(error) = converse(&channel, environment, &mut colour) {
        let failure = match error.downcast_ref() {
            Some(Error::Compile(report)) => Failure::Diagnostics(report.render(colour)),
            _ => Failure::Message(format!("{error:#}")),
        };
        // This fails, and need not succeed, if the error is that the command has hung up.
        let _ = message::send(&channel, &Err::<(), _>(failure));
    }
    Ok(())
}

fn answer(channel: &UnixStream, answer: impl Serialize) -> io::Result<()> {
    message::send(channel, &Ok::<_, Failure>(answer))
}

fn converse(channel: &UnixStream, environment: &Environment, colour: &mut bool) -> Result<()> {
    let open: Open = message::receive(channel)?;
    if let Some(logbook) = &open.logbook {
        kiln_monitor::open(logbook);
    }
    let device = Device::select(open.device.as_deref(), &environment.checks)?;
    // Later, a server that has gone would be missing from the list.
    let mut identical_devices = open
        .is_for_tuning
        .then(|| device_slot::identical_to(&device, &environment.servers))
        .transpose()?;
    if let Some(server) = device.server() {
        watch(server, device.clone(), channel.try_clone()?);
    }
    let queue = Queue::new(&Context::new(&device, &environment.checks)?)?;
    let info = DeviceInfo {
        device: device.name().to_owned(),
        driver: device.driver(),
    };
    answer(channel, info)?;

    let request: Build = message::receive(channel)?;
    *colour = request.colour;
    let schedules = Schedules::open(request.schedule.as_deref(), request.store.as_deref())
        .map_err(Error::from)?;
    let (source, built, build_time) =
        build(queue.context(), &request, &schedules, open.is_for_tuning)?;
    answer(channel, &built)?;

    let (start, mut choice) = (message::receive::<Start>(channel)?, Choice::default());
    let code = |job: &BoundJob| choice.code(&source, &schedules, job);
    let mut bound = BoundJob::new(&queue, start.clone(), channel, code)?;
    answer(channel, choice.notes)?;

    while let Launch::Explain = message::receive(channel)? {
        answer(channel, bound.explain()?)?;
    }
    let mut first = bound.run_first(build_time)?;
    first.schedule = Some(choice.schedules.join(", ")).filter(|names| !names.is_empty());
    answer(channel, first)?;

    let mut trials = None;
    loop {
        match (message::receive(channel)?, &mut trials) {
            (Request::Read(place, piece), _) => {
                answer(channel, ByteBuf::from(bound.read_piece(place, piece)?))?
            }
            (Request::Measure(time, by_driver), _) => {
                answer(channel, bound.measure(time, by_driver)?)?
            }
            (Request::Inspect(kernel, probes), trials) => {
                let trials = trials.insert(Trials::new(&mut bound, kernel)?);
                let identical_devices = identical_devices.take().unwrap_or_default();
                answer(
                    channel,
                    trials.inspect(&mut bound, &source, &probes, identical_devices)?,
                )?;
            }
            (Request::Prepare(slot, variant), Some(trials)) => {
                let prepared = trials.prepare(&mut bound, &source, slot, &variant);
                answer(channel, prepared.map_err(|error| format!("{error:#}")))?;
            }
            (Request::Time(slot, time), Some(trials)) => {
                answer(channel, trials.time(&mut bound, slot, time)?)?;
            }
            (Request::Roofline, _) => {
                let (changed, inputs) = (bound.overwritten_bytes()?, bound.first_contents());
                answer(
                    channel,
                    roofline::measure(&queue, &source, (start.clone(), inputs), changed)?,
                )?;
            }
            (_, None) => bail!("tuning starts by inspecting the kernel"),
        }
    }
}

/// Ends the worker with a message when the device's server goes away, as pocl would wait for it
/// for ever.
fn watch(server: String, device: Device, channel: UnixStream) {
    thread::spawn(move || {
        while device.is_available() {
            thread::sleep(Duration::from_millis(50));
        }
        let _ = message::send(&channel, &Err::<(), _>(Failure::ServerGone(server)));
        let _ = kill_process(getpid(), Signal::KILL);
    });
}

fn build(
    context: &Context,
    build: &Build,
    schedules: &Schedules,
    is_for_tuning: bool,
) -> Result<(Source, Built, Duration)> {
    let route = build.routing.route;
    // The driver's compiler would ignore the schedule.
    let strict = build.routing.strict || schedules.plain.is_some();
    let mut options = Options::parse(&build.options)?;
    // With no schedule, the default would change its code while candidates are timed against it.
    let standard = is_for_tuning.then(|| Schedule::standard().clone());
    options.schedule = schedules.plain.clone().or(standard);
    options.spirv_version = build.spirv_version.as_ref().and_then(|v| v.parse().ok());
    let mut start = Instant::now();
    let routing = Routing { route, strict };
    let mut text = String::new();
    let program =
        if Program::passes_through(context, &build.name, &build.contents, &options, routing) {
            Program::from_spirv(context, &build.name, &build.contents, &options)?
        } else {
            let read = kiln_compiler::source_text(&build.name, build.contents.clone());
            text = read.map_err(Error::from)?;
            Program::build(context, &build.name, &text, &options, routing)?
        };
    if route == Some(Route::Driver) {
        // The driver's compiler is not charged for Kiln's.
        start += program.reading_time();
    }
    let time = start.elapsed();
    program.await_self_test();
    let built = Built {
        program: ProgramInfo {
            name: build.name.clone(),
            kernels: program.kernels().iter().map(KernelInfo::new).collect(),
            buffer_limit: context.device().limits().buffer_bytes,
        },
        warnings: program.warnings().map(|report| report.render(build.colour)),
    };
    let source = Source {
        program,
        name: build.name.clone(),
        text: text.into(),
        options,
    };
    Ok((source, built, time))
}
