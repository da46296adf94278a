//! What a launch on a device lets code assume.

use kiln_abi::host::LaunchFacts;
use kiln_abi::variant::Variant;
use kiln_executor::{Shape, integer};
use kiln_icd::sys::{CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_FLAGS, CL_MEM_USE_HOST_PTR, cl_mem};

use crate::{Arg, Buffer};

pub struct Observed {
    pub facts: LaunchFacts,
    /// Copies of its buffers overlap just as they do, and it has no other memory.
    pub can_be_copied: bool,
}

pub fn observe(args: &[Arg], shape: &Shape) -> Observed {
    let local = shape.local.filter(|_| shape.is_uniform());
    let scalars = args.iter().enumerate().filter_map(|(at, arg)| match arg {
        Arg::Value(bytes) => Some((at, integer(bytes)?)),
        _ => None,
    });
    let buffers = Vec::from_iter(args.iter().filter_map(|arg| match arg {
        Arg::Buffer(buffer) => Some(*buffer),
        _ => None,
    }));
    // A device's buffers have no addresses, so two parts of one buffer are taken to overlap.
    let mut parts = Vec::from_iter(
        buffers
            .iter()
            .map(|buffer| (whole_of(buffer), buffer.raw().get())),
    );
    parts.sort_unstable();
    let overlapping = || parts.windows(2).filter(|pair| pair[0].0 == pair[1].0);
    let has = |is_kind: fn(&Arg) -> bool| args.iter().any(is_kind);
    let is_known = !has(|arg| matches!(arg, Arg::Svm(_) | Arg::Object(_)));
    let is_plain = is_known && !has(|arg| matches!(arg, Arg::Image(_)));
    // The driver aligns its own memory, and sub-buffers.
    let is_drivers = |buffer: &&Buffer| {
        (buffer.raw().ask::<u64>(CL_MEM_FLAGS)).is_ok_and(|flags| flags & CL_MEM_USE_HOST_PTR == 0)
    };
    Observed {
        facts: LaunchFacts {
            local_size: local.map_or(LaunchFacts::ANY_LOCAL_SIZE, |sizes| {
                sizes.map(|size| size as u32)
            }),
            global_size: Some(shape.global),
            disjoint: is_plain && overlapping().next().is_none(),
            aligned: is_known && buffers.iter().all(is_drivers),
            scalars: scalars.collect(),
            ..LaunchFacts::default()
        },
        can_be_copied: is_known && overlapping().all(|pair| pair[0].1 == pair[1].1),
    }
}

fn whole_of(buffer: &Buffer) -> cl_mem {
    match buffer.raw().ask::<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT) {
        Ok(parent) if !parent.is_null() => parent,
        _ => buffer.raw().get(),
    }
}

/// What is true of both, of the kinds of fact that [`observe`] gives.
pub fn shared_by(mut facts: LaunchFacts, other: &LaunchFacts) -> LaunchFacts {
    if facts.local_size != other.local_size {
        facts.local_size = LaunchFacts::ANY_LOCAL_SIZE;
    }
    facts
        .global_size
        .take_if(|size| Some(*size) != other.global_size);
    facts.disjoint &= other.disjoint;
    facts.aligned &= other.aligned;
    (facts.scalars).retain(|scalar| other.scalars.contains(scalar));
    facts
}

/// Whether `variant` is right for a launch with these facts.
pub fn suits(variant: &Variant, facts: &LaunchFacts, shape: &Shape) -> bool {
    let mut kept = shared_by(variant.facts.clone(), facts);
    if variant.regroups {
        kept.local_size = variant.facts.local_size;
    }
    kept == variant.facts && shape_of(variant, shape).is_some()
}

/// The launch of threads that runs the work-items of `shape`.
pub fn shape_of(variant: &Variant, shape: &Shape) -> Option<Shape> {
    if variant.facts.local_size == LaunchFacts::ANY_LOCAL_SIZE {
        return Some(*shape);
    }
    let (global, local) = variant.threads(shape.global)?;
    Some(Shape {
        global,
        local: Some(local),
        ..*shape
    })
}
