//! A kernel's latest launch, if that was brief. The next with the same sizes runs at once.
#![allow(unsafe_code)]

use kiln_executor::{Arg, Replay, lock};
use kiln_icd::sys::cl_device_id;
use kiln_runtime::NdRange;

use super::args::Setting;
use super::sizes::Sizes;
use super::{Kernel, State};

/// As [`ready_to_compile`](kiln_icd::boundary::ready_to_compile) leaves for any other brief launch.
const STACK: usize = 256 << 10;

pub struct Latest {
    /// An index into the context's devices.
    pub device: usize,
    pub range: NdRange,
    pub replay: Replay,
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
            replay,
        } = latest.as_mut()?;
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
}

impl Setting {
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
