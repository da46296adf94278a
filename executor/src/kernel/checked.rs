//! Launches under the checker: instrumented code, whose groups run in order on one thread.

use std::sync::{Arc, Mutex};

use kiln_abi::host::Tier;
use kiln_checker::{Argument, Log, Range};
use kiln_compiler::HostKernel;

use super::facts::{self, Grouping};
use crate::check::{Check, CheckedVariant};
use crate::variant::{Variant, Variants};
use crate::{Arg, Job, Result, Shape, SvmPointer, lock};

#[derive(Default)]
pub struct CheckedVariants(Mutex<Variants<CheckedVariant>>);

impl CheckedVariants {
    pub fn job(&self, host: &HostKernel, args: &[Arg], shape: &Shape, log: &Log) -> Result<Job> {
        let facts = facts::of_launch(shape, args, Grouping::Given);
        let variant = lock(&self.0).get_or_make(&facts, |_| {
            let (compiled, plan) = host.compile_checked(&facts)?;
            Ok(Arc::new(CheckedVariant {
                code: Variant::of(compiled, Tier::Optimised)?,
                plan: Arc::new(plan),
                locate: Box::new(host.locator()),
            }))
        })?;
        // With a spare byte, a pointer to the end of one argument is not a pointer to the next.
        let padded = args.iter().map(|&arg| match arg {
            Arg::Local(size) => Arg::Local(size + 1),
            other => other,
        });
        let (code, padded) = (Arc::clone(&variant.code), padded.collect::<Vec<_>>());
        let local_size = facts.local_size.map(u64::from);
        let check = Check {
            variant,
            arguments: args.iter().map(argument).collect(),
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
        _ => Argument::Other,
    }
}
