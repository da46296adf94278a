//! One kernel: its variants, and the way from a launch to a job.

mod checked;
mod comparison;
mod facts;
mod overdue;
mod parts;
mod scalars;
mod snapshot;
mod start;
mod upcoming;

use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use kiln_abi::host::{LaunchFacts, Tier};
use kiln_abi::signature::KernelSignature;
use kiln_abi::target::VectorIsa;
use kiln_checker::Log;
use kiln_compiler::{Explanation, HostKernel, Program};
use kiln_monitor::Geometry;

use checked::CheckedVariants;
use facts::Grouping;
use overdue::Overdue;
use scalars::{Scalars, Stability};
pub use upcoming::Upcoming;

use crate::replay::{self, Terms};
use crate::tiers::{Prospect, TieredCode};
use crate::variant::{Variant, Variants};
use crate::{Arg, Counter, Error, Job, Result, Shape, lock, pool};

/// It holds no arguments, so several threads may launch it at once.
///
/// If its program has variables, each launch gives their memory as one more buffer, after the others.
pub struct Kernel {
    host: Arc<HostKernel>,
    grouping: Grouping,
    variants: Mutex<Variants<TieredCode>>,
    /// Few, as each serves all launches with the same images and about the same size of group.
    baselines: Mutex<Variants<Variant>>,
    overdue: Option<Arc<Overdue>>,
    stability: Mutex<Stability>,
    check: Option<Log>,
    checked: CheckedVariants,
    /// What runs the parts of a non-uniform launch.
    for_parts: OnceLock<Box<Kernel>>,
    counter: OnceLock<&'static Counter>,
}

fn check_images(args: &[Arg]) -> Result<()> {
    match args.iter().any(|arg| matches!(arg, Arg::Image(None))) {
        true => Err(Error::Load("it cannot read the format of an image".into())),
        false => Ok(()),
    }
}

impl Kernel {
    /// With a log to `check` into, its launches run under the checker.
    pub fn new(
        program: &Program,
        signature: &KernelSignature,
        check: Option<Log>,
    ) -> Result<Kernel> {
        let isa = VectorIsa::detect();
        let isa = isa.ok_or_else(|| Error::Load("the processor is not x86-64".into()))?;
        let host = program.host_kernel(&signature.name, isa)?;
        let grouping = Grouping::of(
            host.hints(),
            signature,
            program.options().schedule.is_some(),
        );
        Ok(Kernel::of(host, grouping, check))
    }

    fn of(host: HostKernel, grouping: Grouping, check: Option<Log>) -> Kernel {
        let host = Arc::new(host);
        Kernel {
            overdue: check.is_none().then(|| Overdue::start(&host)).flatten(),
            host,
            grouping,
            variants: Mutex::default(),
            baselines: Mutex::default(),
            stability: Mutex::default(),
            check,
            checked: CheckedVariants::default(),
            for_parts: OnceLock::new(),
            counter: OnceLock::new(),
        }
    }

    /// Has later jobs add their time to `counter`. Only the first call counts.
    pub fn time_jobs(&self, counter: &'static Counter) {
        self.counter.get_or_init(|| counter);
    }

    /// Compiles code for the launch if need be, and gives a job for at most `cores` threads. For a
    /// non-uniform launch, that may be a [chain](Job::chained).
    ///
    /// Call this on the application's thread, as the pool's threads inherit the affinity of the
    /// first caller.
    pub fn job(&self, args: &[Arg], shape: &Shape, cores: usize) -> Result<Job> {
        check_images(args)?;
        let prepare = |kernel: &Kernel, args: &[Arg], part: &Shape| -> Result<Job> {
            let mut job = kernel.uniform_job(args, part, cores)?;
            self.note_given_groups(&mut job.geometry, shape);
            job.counter = self.counter.get().copied();
            pool::prepare(&job)?;
            Ok(job)
        };
        if let Some(shape) = self.as_uniform(shape) {
            return prepare(self, args, &shape);
        }
        let mut jobs = Vec::new();
        self.for_each_part(args, shape, |kernel, args, shape| {
            let mut part = prepare(kernel, args, shape)?;
            part.terms = None;
            jobs.push(part);
            Ok(())
        })?;
        let first = jobs.into_iter().rev().reduce(|next, job| {
            job.chain(&Arc::new(next));
            job
        });
        Ok(first.expect("a launch has a part"))
    }

    fn note_given_groups(&self, geometry: &mut Geometry, shape: &Shape) {
        let mut chosen = geometry.group_size;
        chosen.swap(0, geometry.lane_dimension);
        let given = shape.local.map(|local| local.map(|size| size as u64));
        geometry.given_group_size = given.or((self.grouping == Grouping::Given).then_some(chosen));
        geometry.given_offset = shape.offset.map(|offset| offset as u64);
        geometry.dimensions = shape.dimensions;
    }

    /// `None` if the launch has groups of several sizes, and the kernel can tell.
    fn as_uniform(&self, shape: &Shape) -> Option<Shape> {
        if shape.is_uniform() {
            return Some(*shape);
        }
        (self.grouping != Grouping::Given).then_some(Shape {
            local: None,
            ..*shape
        })
    }

    /// Calls `visit` for each uniform launch that this one is made of.
    fn for_each_part(
        &self,
        args: &[Arg],
        shape: &Shape,
        mut visit: impl FnMut(&Kernel, &[Arg], &Shape) -> Result<()>,
    ) -> Result<()> {
        if let Some(shape) = self.as_uniform(shape) {
            return visit(self, args, &shape);
        }
        let make = || Kernel::of(self.host.for_parts(), Grouping::Given, self.check.clone());
        let kernel = self.for_parts.get_or_init(|| Box::new(make()));
        parts::of(shape).into_iter().try_for_each(|(part, whole)| {
            let words = whole.words().map(|field| field.map(u64::to_ne_bytes));
            let whole = Arg::Value(words.as_flattened().as_flattened());
            visit(kernel, &[args, &[whole]].concat(), &part)
        })
    }

    /// What the compiler would make of this launch, or of its full groups if it is not uniform.
    pub fn explain(&self, args: &[Arg], shape: &Shape) -> Result<Explanation> {
        let shape = self
            .as_uniform(shape)
            .unwrap_or_else(|| parts::of(shape)[0].0);
        Ok(self.host.explain(&self.facts(args, &shape).1)?)
    }

    /// The launch as the code sees it, and the facts that earlier launches have no say in.
    fn facts_but_scalars(&self, args: &[Arg], shape: &Shape) -> (Shape, LaunchFacts) {
        let hints = self.host.hints();
        let (shape, dimension) = &facts::orient(shape, hints.lane_dimension, self.grouping);
        let mut facts = facts::of_launch(shape, args, self.grouping);
        facts.lane_dimension = *dimension;
        facts.few_lanes = facts::has_few_lanes(shape, self.grouping, kiln_os::cpu_count());
        facts.long_loops =
            hints.has_own_loops && !facts.few_lanes && facts::has_long_loops(shape, args);
        facts.handles = facts::of_handles(args);
        if hints.lockstep {
            facts::try_lockstep(&mut facts, shape, args, self.grouping);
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

    fn uniform_job(&self, args: &[Arg], shape: &Shape, cores: usize) -> Result<Job> {
        let Some(log) = &self.check else {
            return self.unchecked_job(args, shape, cores);
        };
        if !log.policy().covers(self.host.name()) {
            checked::leave_out(args);
            let mut job = self.unchecked_job(args, shape, cores)?;
            job.terms = None;
            return Ok(job);
        }
        let mut job = self.checked.job(&self.host, args, shape, log)?;
        job.flushes_denormals = self.host.flushes_denormals();
        Ok(job)
    }

    fn job_for(
        &self,
        code: Arc<Variant>,
        args: &[Arg],
        shape: &Shape,
        local_size: [u32; 3],
        cores: usize,
    ) -> Job {
        let mut job = Job::new(code, args, shape, local_size, cores);
        job.flushes_denormals = self.host.flushes_denormals();
        job
    }

    fn unchecked_job(&self, args: &[Arg], shape: &Shape, cores: usize) -> Result<Job> {
        let (shape, facts, offered) = self.facts(args, shape);
        let tiers = self.code_for(&facts, args, &shape)?;
        let (code, prospect) = tiers.present();
        let is_baseline = code.tier == Tier::Baseline;
        let mut job = self.job_for(code, args, &shape, facts.local_size, cores);
        job.geometry.lane_dimension = facts.lane_dimension;
        job.tiers = (prospect != Prospect::Settled).then_some(tiers);
        job.has_fixed_cost = self.host.hints().has_fixed_cost;
        if let Some(seconds) = job.likely_seconds() {
            let is_brief = job.has_fixed_cost && job.likely_runs_within(replay::LONGEST);
            if is_brief && prospect != Prospect::Changing {
                job.terms = Terms::of(args, &facts);
            }
            if facts.scalars != offered && !is_baseline {
                lock(&self.stability).charge(offered, seconds);
            }
        }
        Ok(job)
    }

    /// For those who time the kernel: makes what launches so far would get in the long run, without
    /// waiting for that to repay. Tells whether it is done. If not, trials need more launches.
    pub fn settle(&self) -> bool {
        let codes = Vec::from_iter(lock(&self.variants).iter().map(|(_, code)| code.clone()));
        let in_use = codes.iter().filter(|code| code.take_use());
        let unsettled = Vec::from_iter(in_use.filter(|code| !code.hasten()));
        while unsettled.iter().any(|code| code.is_building()) {
            thread::sleep(Duration::from_millis(1));
        }
        self.for_parts.get().is_none_or(|parts| parts.settle()) && unsettled.is_empty()
    }
}
