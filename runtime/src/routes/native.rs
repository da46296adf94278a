//! The `native` route: Kiln's own host code, run from the driver's queue on the driver's buffers.
//!
//! The executor makes a job of each launch. That is enqueued as a command, and the driver's
//! thread that receives it shares it with the executor's pool.
#![allow(unsafe_code)]

mod enqueue;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use kiln_abi::host::Variables;
use kiln_abi::signature::KernelSignature;
use kiln_abi::target::VectorIsa;
use kiln_compiler::{Explanation, Program};
use kiln_executor::{Arg as HostArg, Counter, Shape, Upcoming, lock};
use kiln_icd::boundary::{as_list, checked};
use kiln_os::HostMemory;
use smallvec::SmallVec;

use super::{Input, KernelLimits, RouteKernel, RouteProgram};
use crate::cl::cl;
use crate::error::During;
use crate::{Arg, Buffer, Context, Event, LaunchOrder, Queue, Result};

/// So many arguments are translated with no allocation.
const INLINE_ARGS: usize = 32;

pub struct NativeProgram {
    /// The memory of the program's variables, which all its kernels share.
    variables: Option<Buffer>,
    input: Arc<Input>,
    /// By name.
    upcoming: Mutex<HashMap<String, Arc<Upcoming>>>,
}

struct NativeKernel {
    host: Arc<kiln_executor::Kernel>,
    variables: Option<Buffer>,
}

fn allocate_variables(context: &Context, contents: &Variables) -> Result<Buffer> {
    let size = contents.bytes.len();
    let memory = Buffer::allocate(context, size, || HostMemory::copy_of(&contents.bytes))?;
    // SAFETY: the memory has that many bytes, and nobody else knows it yet.
    let bytes = unsafe { std::slice::from_raw_parts_mut(memory.start::<u8>(), size) };
    for &(place, target) in &contents.pointers {
        let address = memory.address().wrapping_add(target).to_ne_bytes();
        bytes[place..][..address.len()].copy_from_slice(&address);
    }
    Buffer::over(context, memory, size)
}

impl NativeProgram {
    pub fn build(input: &Arc<Input>) -> Result<NativeProgram> {
        let allocate = |contents| allocate_variables(&input.context, contents);
        Ok(NativeProgram {
            variables: input.compiled()?.variables()?.map(allocate).transpose()?,
            input: Arc::clone(input),
            upcoming: Mutex::default(),
        })
    }
}

impl RouteProgram for NativeProgram {
    fn kernel(&self, signature: &KernelSignature) -> Result<Box<dyn RouteKernel>> {
        let log = self.input.context.checks().fault_log.clone();
        let upcoming = lock(&self.upcoming).remove(&signature.name);
        let host = match upcoming.and_then(|upcoming| upcoming.kernel()) {
            Some(host) => host,
            None => Arc::new(kiln_executor::Kernel::new(
                self.input.compiled()?,
                signature,
                log,
            )?),
        };
        let variables = self.variables.clone();
        Ok(Box::new(NativeKernel { host, variables }))
    }

    fn anticipate(&self, signature: &KernelSignature) {
        if let (Ok(program), None) = (&self.input.compiled, &self.input.context.checks().fault_log)
        {
            let upcoming = Upcoming::start(program, signature);
            lock(&self.upcoming).insert(signature.name.clone(), upcoming);
        }
    }
}

/// They follow from the source, so nobody needs to wait for the kernel.
pub fn limits(input: &Input, signature: &KernelSignature) -> Result<KernelLimits> {
    let device = input.context.device();
    let required = signature.required_local_size;
    let required = required.map(|size| {
        size.iter()
            .fold(1, |all, &n| (n as usize).saturating_mul(all))
    });
    let memory = input.compiled()?.memory_use(&signature.name);
    Ok(KernelLimits {
        work_group_size: device
            .limits()
            .work_group_size
            .min(required.unwrap_or(usize::MAX)),
        preferred_multiple: VectorIsa::detect()
            .map_or(1, |isa| isa.cpu().register_bits as usize / 32),
        local_bytes: memory.local,
        private_bytes: memory.private,
    })
}

impl RouteKernel for NativeKernel {
    fn limits(&self, input: &Input, signature: &KernelSignature) -> Result<KernelLimits> {
        limits(input, signature)
    }

    fn time_launches(&self, counter: &'static Counter) {
        self.host.time_jobs(counter);
    }

    fn settle(&self) -> bool {
        self.host.settle()
    }

    fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        order: &mut LaunchOrder,
    ) -> Result<Event> {
        let mut args = Cow::from(args);
        if let Some(variables) = &self.variables {
            args.to_mut().push(Arg::Buffer(variables));
        }
        let mut host_args = SmallVec::<[HostArg; INLINE_ARGS]>::new();
        host_args.extend(args.iter().map(|arg| host_arg(arg, address)));
        let cores = queue.compute_units();
        if queue.context().checks().compare_variants {
            await_earlier(queue, order)?;
            // SAFETY: `args` keep the memory, and the commands before this launch are over.
            unsafe { self.host.compare_variants(&host_args, shape, cores) }?;
        }
        let job = self.host.job(&host_args, shape, cores)?;
        enqueue::submit(queue, job, &args, order)
    }
}

/// What the route would make of a first launch like this. The device need not have the route, and
/// its buffers are then taken to lie apart.
pub fn explain(
    program: &Program,
    signature: &KernelSignature,
    args: &[Arg],
    shape: &Shape,
) -> Result<Explanation> {
    let mut end = 0;
    let mut place = |buffer: &Buffer| {
        end += buffer.size();
        buffer.address().unwrap_or(end - buffer.size())
    };
    let args: Vec<_> = args.iter().map(|arg| host_arg(arg, &mut place)).collect();
    Ok(kiln_executor::Kernel::new(program, signature, None)?.explain(&args, shape)?)
}

fn address(buffer: &Buffer) -> usize {
    buffer.address().expect("the device has the native route")
}

fn host_arg<'a>(arg: &Arg<'a>, address: impl FnOnce(&Buffer) -> usize) -> HostArg<'a> {
    match *arg {
        Arg::Buffer(buffer) => HostArg::Buffer {
            address: address(buffer),
            size: buffer.size(),
        },
        Arg::Null | Arg::Object(_) => HostArg::Null,
        Arg::Local(size) => HostArg::Local(size),
        Arg::Value(bytes) => HostArg::Value(bytes),
        Arg::Image(image) => HostArg::Image(image.native()),
        Arg::Sampler(sampler) => HostArg::Sampler(sampler.mode()),
        Arg::Svm(pointer) => HostArg::Svm(pointer),
    }
}

/// Waits until the launch's memory is as the launch will find it.
fn await_earlier(queue: &Queue, order: &mut LaunchOrder) -> Result<()> {
    let after = order.alone();
    if !after.is_empty() {
        let (count, events) = as_list(after);
        // SAFETY: a launch's events are alive.
        let code = unsafe { cl!(queue.raw().get() => clWaitForEvents(count, events)) };
        checked(code).during("wait for a launch's events")?;
    }
    queue.finish()
}
