//! The `native` route: Kiln's own host code, run from the driver's queue on the driver's buffers.
//!
//! A launch works out its facts, finds or compiles the variant for them, and packs all that its
//! run needs into a job. Everything that can fail has then happened. The job is enqueued as a
//! native kernel, and the driver's thread that receives it shares it with the pool.

mod enqueue;
mod facts;
mod float_mode;
mod job;
mod loader;
mod mapping;
mod placement;
mod pool;
mod schedule;
mod symbols;
#[cfg(test)]
mod test_objects;
mod variant;

use std::sync::Mutex;

use kiln_compiler::{HostKernel, Program};
use kiln_dialects::signature::KernelSignature;
use kiln_dialects::target::VectorIsa;
use opencl3::types::cl_event;

pub(crate) use enqueue::{InFlight, buffer_address};
use job::Job;
use variant::{Variant, Variants};

use crate::launch::Shape;
use crate::{Arg, Error, Event, Queue, Result, lock};

pub(crate) struct NativeKernel {
    host: HostKernel,
    /// Whether the kernel cannot tell how its work-items are grouped.
    free_grouping: bool,
    variants: Mutex<Variants<Variant>>,
}

impl NativeKernel {
    pub fn new(program: &Program, signature: &KernelSignature) -> Result<NativeKernel> {
        let isa = VectorIsa::detect();
        let isa = isa.ok_or_else(|| Error::Load("the processor is not x86-64".into()))?;
        let host = program.host_kernel(&signature.name, isa)?;
        Ok(NativeKernel {
            free_grouping: !host.observes_groups() && signature.required_local_size.is_none(),
            host,
            variants: Mutex::default(),
        })
    }

    pub fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        after: &[cl_event],
    ) -> Result<Event> {
        let facts = facts::of_launch(shape, args, self.free_grouping);
        let variant = lock(&self.variants).get_or_make(&facts, || {
            let compiled = self.host.compile(&facts)?;
            Variant::load(&compiled.object, compiled.layout)
        })?;
        let cores = queue.context().device().limits().compute_units;
        let job = Job::new(variant, args, shape, facts.local_size, cores);
        enqueue::submit(queue, job, args, after)
    }
}
