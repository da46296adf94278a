//! Runs two codes of a kernel on copies of a launch's buffers, to compare their bits and their times.
//!
//! A trial takes its place just before the launch, on a queue of its own that has profiling on.
//! Nobody waits for it on the host, as the launch may itself be waiting for the program.
#![allow(unsafe_code)]

use std::ptr;
use std::time::Duration;

use kiln_executor::Shape;
use kiln_icd::sys::cl_event;

use super::Build;
use crate::cl::cl;
use crate::error::During;
use crate::{Arg, Buffer, Event, LaunchOrder, Queue, Result};

/// Some drivers finish a build in its first launch.
const ROUNDS: usize = 3;

/// A launch, and where it goes in the program's queue.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub queue: &'a Queue,
    pub args: &'a [Arg<'a>],
    pub shape: &'a Shape,
    pub after: &'a [cl_event],
}

impl Launch<'_> {
    /// With no wait list, a marker in a queue that is out of order waits for more than the launch.
    pub fn has_place_for_marker(&self) -> bool {
        self.queue.is_in_order() || !self.after.is_empty()
    }
}

pub struct Trial {
    queue: Queue,
    /// The holder's, and the challenger's.
    sides: [Side; 2],
    /// Whether all its commands were taken. A code may need more registers than a group can have.
    enqueued: Result<()>,
    pub end: Event,
}

#[derive(Default)]
struct Side {
    /// One for each buffer that the kernel may write.
    copies: Vec<Buffer>,
    runs: Vec<Event>,
}

pub struct Verdict {
    pub has_same_bits: bool,
    /// The challenger's time over the holder's.
    pub ratio: f64,
}

impl Trial {
    /// The launch must then wait for [`Trial::end`]. No two of its buffers overlap, unless they are
    /// one. `written` says which arguments the kernel may write through.
    pub fn start(
        launch: Launch,
        written: &[bool],
        codes: [&Build; 2],
        is_timed: bool,
    ) -> Result<Trial> {
        let context = launch.queue.context();
        let mut originals: Vec<&Buffer> = Vec::new();
        for (arg, _) in launch
            .args
            .iter()
            .zip(written)
            .filter(|(_, written)| **written)
        {
            match arg {
                Arg::Buffer(buffer) if position(&originals, buffer).is_none() => {
                    originals.push(buffer)
                }
                _ => {}
            }
        }
        let bytes: usize = originals.iter().map(|buffer| 2 * buffer.size()).sum();
        // That is at least a quarter of the device's memory, and the program may need the rest.
        if bytes as u64 > context.device().limits().buffer_bytes / 2 {
            return Err(crate::Error::Argument(
                "the buffers are too large to copy".into(),
            ));
        }
        let mut sides: [Side; 2] = Default::default();
        for side in &mut sides {
            let copies = originals
                .iter()
                .map(|buffer| Buffer::on_device(context, buffer.size()));
            side.copies = copies.collect::<Result<_>>()?;
        }
        let (queue, ready) = (Queue::new(context)?, launch.queue.marker(launch.after)?);
        launch.queue.flush()?;
        let mut enqueue = || {
            for _ in 0..if is_timed { ROUNDS } else { 1 } {
                for (side, code) in sides.iter_mut().zip(codes) {
                    side.run(&queue, &ready, &originals, code, launch)?;
                }
            }
            Ok(())
        };
        let enqueued = enqueue();
        let end = queue.marker(&[])?;
        queue.flush()?;
        Ok(Trial {
            queue,
            sides,
            enqueued,
            end,
        })
    }

    /// Waits for its end.
    pub fn verdict(self) -> Result<Verdict> {
        self.end.wait().and(self.enqueued)?;
        let [holder, challenger] = &self.sides;
        let mut has_same_bits = true;
        for (ours, theirs) in holder.copies.iter().zip(&challenger.copies) {
            has_same_bits &= self.queue.read::<u8>(ours)? == self.queue.read::<u8>(theirs)?;
        }
        Ok(Verdict {
            has_same_bits,
            ratio: challenger
                .least_time()?
                .div_duration_f64(holder.least_time()?),
        })
    }
}

impl Side {
    fn run(
        &mut self,
        queue: &Queue,
        ready: &Event,
        originals: &[&Buffer],
        code: &Build,
        launch: Launch,
    ) -> Result<()> {
        let ready = [ready.raw().get()];
        for (from, to) in originals.iter().zip(&self.copies) {
            let (raw, size) = (queue.raw().get(), from.size());
            let (from, to) = (from.raw().get(), to.raw().get());
            // SAFETY: all are alive, and both buffers have that size.
            let copy = unsafe {
                cl!(clEnqueueCopyBuffer(
                    raw,
                    from,
                    to,
                    0,
                    0,
                    size,
                    1,
                    ready.as_ptr(),
                    ptr::null_mut()
                ))
            };
            kiln_icd::boundary::checked(copy).during("copy a buffer")?;
        }
        let args = Vec::from_iter(launch.args.iter().map(|&arg| match arg {
            Arg::Buffer(buffer) if let Some(at) = position(originals, buffer) => {
                Arg::Buffer(&self.copies[at])
            }
            other => other,
        }));
        let order = &mut LaunchOrder::After(&ready);
        self.runs
            .push(code.enqueue(queue, &args, launch.shape, order)?);
        Ok(())
    }

    fn least_time(&self) -> Result<Duration> {
        let mut times = self.runs.iter().map(Event::duration);
        times.try_fold(Duration::MAX, |least, time| Ok(least.min(time?)))
    }
}

fn position(buffers: &[&Buffer], wanted: &Buffer) -> Option<usize> {
    let mut handles = buffers.iter().map(|buffer| buffer.raw().get());
    handles.position(|handle| handle == wanted.raw().get())
}
