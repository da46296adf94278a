//! A kernel's latest launch, if the next that is like it can take a short cut. On the host that runs at
//! once, and on a device it goes straight to the driver.
#![allow(unsafe_code)]

use kiln_executor::{Arg, Counter, lock};
use kiln_icd::boundary::Status;
use kiln_icd::sys::{cl_device_id, cl_event};
use kiln_runtime::{NdRange, Queue, Repeat};

use super::args::Setting;
use super::sizes::Sizes;
use super::{Kernel, State};

/// As [`ready_to_compile`](kiln_icd::boundary::ready_to_compile) leaves for any other brief launch.
const STACK: usize = 256 << 10;

pub struct Latest {
    /// An index into the context's devices.
    pub device: usize,
    pub range: NdRange,
    pub repeat: Repeat,
    pub counter: Option<&'static Counter>,
}

impl Kernel {
    /// If this launch is like the latest, `run_now` gets what runs it, and its answer is returned.
    ///
    /// # Safety
    /// The sizes are as `clEnqueueNDRangeKernel` asks, and `device` is one of the kernel's context.
    pub unsafe fn replay<T>(
        &self,
        device: cl_device_id,
        sizes: &Sizes,
        run_now: impl FnOnce(&dyn Fn()) -> Option<T>,
    ) -> Option<T> {
        let State { settings, latest } = &mut *lock(&self.state);
        let Latest {
            device: known,
            range,
            repeat: Repeat::OnHost(replay),
            ..
        } = latest.as_mut()?
        else {
            return None;
        };
        let mut args = settings
            .iter()
            .map(|setting| setting.as_ref()?.for_replay())
            .enumerate();
        // SAFETY: the caller says so.
        let is_alike = unsafe { sizes.are(range) }
            && self.context().device_id(*known) == device
            && replay.is_brief()
            && args.all(|(position, arg)| arg.is_some_and(|arg| replay.set(position, arg)))
            && stacker::remaining_stack() >= Some(STACK);
        // SAFETY: each argument is set and alive, and the program may not release one during its
        // call.
        is_alike.then(|| run_now(&|| unsafe { replay.run() }))?
    }

    /// `None` unless this launch is like the latest, and the driver's kernel still has its arguments.
    ///
    /// # Safety
    /// As for `clEnqueueNDRangeKernel`, and `queue` is of `device`.
    pub(super) unsafe fn relaunch(
        &self,
        (queue, device): (&Queue, usize),
        range: &NdRange,
        after: &[cl_event],
        event: *mut cl_event,
    ) -> Option<Status> {
        let State { settings, latest } = &*lock(&self.state);
        let latest = latest.as_ref()?;
        let Repeat::OnDevice(relaunch) = &latest.repeat else {
            return None;
        };
        let is_alike = latest.device == device && latest.range == *range;
        (is_alike && settings.iter().flatten().all(Setting::is_alive)).then_some(())?;
        // SAFETY: the caller says so.
        let launched = unsafe { relaunch.enqueue(queue, after, event) }?;
        Some(launched.inspect(|()| _ = latest.counter.inspect(|counter| counter.add_launch())))
    }
}

impl State {
    pub(super) fn set(&mut self, index: u32, setting: Setting) {
        let is_same = match (&self.settings[index as usize], &setting) {
            (Some(Setting::Value(old)), Setting::Value(new)) => old == new,
            (Some(Setting::Local(old)), Setting::Local(new)) => old == new,
            (Some(Setting::Null), Setting::Null) => true,
            _ => false,
        };
        if !is_same {
            self.forget_relaunch();
            self.settings[index as usize] = Some(setting);
        }
    }

    /// A replay takes other arguments, but a relaunch has the old ones.
    pub(super) fn forget_relaunch(&mut self) {
        (self.latest).take_if(|latest| matches!(latest.repeat, Repeat::OnDevice(_)));
    }
}

impl Setting {
    fn is_alive(&self) -> bool {
        match self {
            Setting::Buffer(memory) | Setting::Image((memory, _)) => memory.is_alive(),
            _ => true,
        }
    }

    fn for_replay(&self) -> Option<Arg<'_>> {
        match self {
            Setting::Buffer(buffer) if buffer.is_alive() => Some(Arg::Buffer {
                address: buffer.extent.address()?,
                size: buffer.extent.size(),
            }),
            Setting::Null => Some(Arg::Null),
            Setting::Local(bytes) => Some(Arg::Local(*bytes)),
            Setting::Value(bytes) => Some(Arg::Value(bytes)),
            _ => None,
        }
    }
}
