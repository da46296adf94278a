//! Launches under the checker: instrumented code, whose groups run in order on one thread.

use std::sync::{Arc, Mutex};

use kiln_abi::host::LaunchFacts;
use kiln_checker::{Argument, Log, Range, Surroundings, buffers};
use kiln_compiler::HostKernel;

use super::facts::{self, Grouping};
use crate::check::{Check, CheckedVariant};
use crate::variant::{Variant, Variants};
use crate::{Arg, Job, Result, Shape, SvmPointer, lock};

/// For launches whose buffers are wholly written, and for others.
#[derive(Default)]
pub struct CheckedVariants([Mutex<Variants<CheckedVariant>>; 2]);

impl CheckedVariants {
    fn variant(
        &self,
        host: &HostKernel,
        facts: &LaunchFacts,
        follows_buffers: bool,
    ) -> Result<Arc<CheckedVariant>> {
        lock(&self.0[usize::from(follows_buffers)]).get_or_make(facts, |_| {
            let (compiled, plan) = host.compile_checked(facts, follows_buffers)?;
            Ok(Arc::new(CheckedVariant {
                code: Variant::optimised(host, compiled)?,
                plan: Arc::new(plan),
                locate: Arc::new(host.locator()),
            }))
        })
    }

    pub fn job(&self, host: &HostKernel, args: &[Arg], shape: &Shape, log: &Log) -> Result<Job> {
        let mut facts = facts::of_launch(shape, args, Grouping::Given);
        let surroundings = Surroundings::of(args.iter().map(argument).collect());
        let follows_buffers = surroundings.has_unwritten_bytes();
        // Code for buffers that may overlap watches every read.
        facts.disjoint &= !surroundings.has_rivals();
        let mut variant = self.variant(host, &facts, follows_buffers)?;
        if surroundings.needs_more_than(&variant.plan) {
            facts.disjoint = false;
            variant = self.variant(host, &facts, follows_buffers)?;
        }
        // With a spare byte, a pointer to the end of one argument is not a pointer to the next.
        let padded = args.iter().map(|&arg| match arg {
            Arg::Local(size) => Arg::Local(size + 1),
            other => other,
        });
        let (code, padded) = (Arc::clone(&variant.code), padded.collect::<Vec<_>>());
        let local_size = facts.local_size.map(u64::from);
        let check = Check {
            variant,
            surroundings,
            range: Range {
                dimensions: shape.dimensions,
                groups: std::array::from_fn(|d| shape.global[d] as u64 / local_size[d]),
                local_size,
                offset: shape.offset.map(|offset| offset as u64),
            },
            log: log.clone(),
        };
        Ok(Job::new(code, &padded, shape, facts.local_size, 1).with_check(check))
    }
}

/// A launch that the checker leaves out may write any byte of its buffers.
pub fn leave_out(args: &[Arg]) {
    for arg in args {
        if let Arg::Buffer { address, size } = *arg {
            buffers().write_at(address..address + size);
        }
    }
}

fn argument(arg: &Arg) -> Argument {
    match *arg {
        Arg::Buffer { address, size } => Argument::Buffer { address, size },
        Arg::Local(size) => Argument::Local { size },
        Arg::Svm(SvmPointer {
            address,
            allocation,
        }) => Argument::Shared {
            address,
            allocation,
        },
        Arg::Image(Some((format, image))) => Argument::Image(format, image),
        Arg::Sampler(mode) => Argument::Sampler(mode),
        _ => Argument::Other,
    }
}
