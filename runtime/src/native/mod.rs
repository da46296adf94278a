//! The `native` route: Kiln's own host code, run from the driver's queue on the driver's buffers.
//!
//! A launch works out its facts, finds or compiles the variant for them, and packs all that its
//! run needs into a job. Everything that can fail has then happened. The job is enqueued as a
//! native kernel, and the driver's thread that receives it shares it with the pool.

mod arena;
mod batch;
mod checked;
mod comparison;
mod edition;
mod enqueue;
mod facts;
mod float_mode;
mod in_flight;
mod job;
mod loader;
mod mapping;
mod parts;
mod placement;
mod pool;
mod printf;
mod scalars;
mod schedule;
mod snapshot;
mod symbols;
#[cfg(test)]
mod test_objects;
mod variant;

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use kiln_abi::host::{LaunchFacts, Variables};
use kiln_abi::signature::KernelSignature;
use kiln_abi::target::VectorIsa;
use kiln_compiler::{Explanation, HostKernel, Program};
use opencl3::types::cl_event;

pub use batch::{Batch, Turn};
use checked::CheckedVariants;
use edition::Edition;
pub(crate) use enqueue::buffer_address;
use facts::Grouping;
pub use float_mode::FloatMode;
pub use in_flight::InFlight;
use job::Job;
pub(crate) use scalars::integer;
use scalars::{Scalars, Stability};
use variant::{Variant, Variants};

use crate::exec::Counter;
use crate::launch::Shape;
use crate::{Arg, Buffer, Context, Error, Event, Queue, Result, lock};

pub(crate) struct NativeKernel {
    host: Arc<HostKernel>,
    grouping: Grouping,
    variants: Mutex<Variants<Edition>>,
    stability: Mutex<Stability>,
    checked: CheckedVariants,
    /// The program's variables.
    variables: Option<Buffer>,
    /// What runs the parts of a non-uniform launch.
    for_parts: OnceLock<Box<NativeKernel>>,
    /// Where the time of its launches is added up.
    pub counter: OnceLock<&'static Counter>,
}

pub(crate) fn allocate_variables(context: &Context, contents: &Variables) -> Result<Buffer> {
    let mut bytes = Cow::from(&contents.bytes);
    let mut memory = Buffer::allocate(context, bytes.len())?;
    let start = memory.start().expose_provenance();
    for &(place, target) in &contents.pointers {
        let address = start.wrapping_add(target).to_ne_bytes();
        bytes.to_mut()[place..][..address.len()].copy_from_slice(&address);
    }
    memory.fill(&bytes);
    Buffer::over(context, memory, bytes.len())
}

impl NativeKernel {
    pub fn new(
        program: &Program,
        signature: &KernelSignature,
        variables: Option<Buffer>,
    ) -> Result<NativeKernel> {
        let isa = VectorIsa::detect();
        let isa = isa.ok_or_else(|| Error::Load("the processor is not x86-64".into()))?;
        let host = program.host_kernel(&signature.name, isa)?;
        Ok(NativeKernel {
            grouping: Grouping::of(host.hints(), signature),
            host: Arc::new(host),
            variants: Mutex::default(),
            stability: Mutex::default(),
            checked: CheckedVariants::default(),
            variables,
            for_parts: OnceLock::new(),
            counter: OnceLock::new(),
        })
    }

    pub fn enqueue(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        turn: &mut Turn,
    ) -> Result<Event> {
        if args
            .iter()
            .any(|arg| matches!(arg, Arg::Image(image) if image.native().is_none()))
        {
            return Err(Error::Load("it cannot read the format of an image".into()));
        }
        if comparison::is_wanted() {
            comparison::await_turn(queue, turn)?;
        }
        let mut args = Cow::from(args);
        if let Some(variables) = &self.variables {
            args.to_mut().push(Arg::Buffer(variables));
        }
        let mut job = match shape.local.filter(|_| !shape.is_uniform()) {
            None => self.job(queue, &args, shape)?,
            Some(_) if self.grouping != Grouping::Given => self.job(
                queue,
                &args,
                &Shape {
                    local: None,
                    ..*shape
                },
            )?,
            Some(local) => return self.enqueue_parts(queue, &args, shape, local, turn.alone()),
        };
        job.counter = self.counter.get().copied();
        enqueue::submit(queue, job, &args, turn)
    }

    /// The parts run one after another in one command, so that its event times them all.
    fn enqueue_parts(
        &self,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        local: [usize; 3],
        after: &[cl_event],
    ) -> Result<Event> {
        let kernel = self.for_parts.get_or_init(|| {
            Box::new(NativeKernel {
                host: Arc::new(self.host.for_parts()),
                grouping: Grouping::Given,
                variants: Mutex::default(),
                stability: Mutex::default(),
                checked: CheckedVariants::default(),
                variables: None,
                for_parts: OnceLock::new(),
                counter: OnceLock::new(),
            })
        });
        let jobs = parts::of(shape, local).into_iter().map(|(part, whole)| {
            let words = whole.words();
            kernel.job(queue, &[args, &[Arg::value(&words)]].concat(), &part)
        });
        let mut first: Option<Job> = None;
        for mut job in jobs.collect::<Result<Vec<_>>>()?.into_iter().rev() {
            job.counter = self.counter.get().copied();
            if let Some(next) = first {
                job.chain(&Arc::new(next));
            }
            first = Some(job);
        }
        let first = first.expect("a launch has a part");
        enqueue::submit(queue, first, args, &mut Turn::After(after))
    }

    /// What the compiler would make of this launch, or of its full groups if it is not uniform.
    pub fn explain(&self, args: &[Arg], shape: &Shape) -> Result<Explanation> {
        let shape = match shape.local.filter(|_| !shape.is_uniform()) {
            None => *shape,
            Some(_) if self.grouping != Grouping::Given => Shape {
                local: None,
                ..*shape
            },
            Some(local) => parts::of(shape, local)[0].0,
        };
        Ok(self.host.explain(&self.facts(args, &shape).1)?)
    }

    /// The launch as the code sees it, and the facts that earlier launches have no say in.
    fn facts_but_scalars(&self, args: &[Arg], shape: &Shape) -> (Shape, LaunchFacts) {
        let hints = self.host.hints();
        let (shape, dimension) = &facts::turn(shape, hints.lane_dimension, self.grouping);
        let mut facts = facts::of_launch(shape, args, self.grouping);
        facts.lane_dimension = *dimension;
        facts.handles = facts::of_handles(args);
        if hints.lockstep {
            facts::try_sweeping(&mut facts, shape, args, self.grouping);
        }
        (*shape, facts)
    }

    /// The launch as the code sees it, its facts, and all the scalars that are worth fixing.
    fn facts(&self, args: &[Arg], shape: &Shape) -> (Shape, LaunchFacts, Scalars) {
        let (shape, mut facts) = self.facts_but_scalars(args, shape);
        let offered = scalars::worth_fixing(self.host.hints(), args);
        if !offered.is_empty() {
            facts.scalars = lock(&self.stability).choose(&offered, shape.global.iter().product());
        }
        (shape, facts, offered)
    }

    fn job(&self, queue: &Queue, args: &[Arg], shape: &Shape) -> Result<Job> {
        if comparison::is_wanted() {
            self.compare_variants(queue, args, shape)?;
        }
        let Some(log) = kiln_checker::Log::of_process() else {
            return self.unchecked_job(queue, args, shape);
        };
        let mut job = self.checked.job(&self.host, args, shape, log)?;
        job.flushes_denormals = self.host.flushes_denormals();
        Ok(job)
    }

    fn job_for(
        &self,
        code: Arc<Variant>,
        queue: &Queue,
        args: &[Arg],
        shape: &Shape,
        facts: &LaunchFacts,
    ) -> Job {
        let cores = queue.context().device().limits().compute_units;
        let mut job = Job::new(code, args, shape, facts.local_size, cores);
        job.flushes_denormals = self.host.flushes_denormals();
        job
    }

    fn unchecked_job(&self, queue: &Queue, args: &[Arg], shape: &Shape) -> Result<Job> {
        let (shape, facts, offered) = self.facts(args, shape);
        let edition =
            lock(&self.variants).get_or_make(&facts, || Edition::new(&self.host, &facts))?;
        let job = self.job_for(edition.best(), queue, args, &shape, &facts);
        if let Some(seconds) = job.likely_seconds() {
            edition.charge(seconds, &self.host, &facts);
            if facts.scalars != offered {
                lock(&self.stability).charge(offered, seconds);
            }
        }
        Ok(job)
    }
}
