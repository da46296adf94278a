//! A launch on a GPU, as `kiln explain` needs it.

use kiln_abi::signature::KernelSignature;
use kiln_compiler::{Explanation, GpuLaunch};
use kiln_cuda::Occupancy;
use kiln_executor::Shape;

use super::specialised::observe;
use super::{Input, RouteKernel};
use crate::{Arg, Result};

/// Where the launch leaves the local size to the driver, a group is taken to be a row of at most so
/// many.
const USUAL_ROW: usize = 128;

pub fn explain_for_gpu(
    input: &Input,
    signature: &KernelSignature,
    code: &dyn RouteKernel,
    args: &[Arg],
    shape: &Shape,
) -> Result<Explanation> {
    let row = (1..=USUAL_ROW).rfind(|&size| shape.global[0].is_multiple_of(size));
    let local = shape.local.unwrap_or([row.unwrap_or(1), 1, 1]);
    let sizes = |sizes: [usize; 3]| sizes.map(|size| size.max(1) as u64);
    let launch = GpuLaunch {
        dimensions: shape.dimensions as u64,
        global: sizes(shape.global),
        local: sizes(local),
        offset: shape.offset.map(|offset| offset as u64),
    };
    let describe = |Occupancy {
                        registers,
                        threads,
                        most_threads,
                    }| {
        let share = 100 * threads / most_threads.max(1);
        format!(
            "{registers} registers for each work-item; a processor holds {threads} work-items, \
             which is {share}% of its most"
        )
    };
    let occupancy = code
        .occupancy(args, launch.group_size() as u32)
        .map(describe);
    let facts = observe(args, shape).facts;
    let device = input.context.device().traits();
    Ok((input.compiled()?).explain_for_gpu(&signature.name, &launch, &facts, device, occupancy)?)
}
