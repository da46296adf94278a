//! Samplers need no side record: they never change, so the driver is asked when one is set.
#![allow(unsafe_code)]

use kiln_icd::ask_for;
use kiln_icd::boundary::{Status, require};
use kiln_icd::sys::*;
use kiln_runtime::Sampler;
use kiln_runtime::cl::ClSampler;

use crate::contexts::ContextRecord;

/// # Safety
/// `handle` is null or a live OpenCL object.
pub unsafe fn retain(handle: cl_sampler, context: &ContextRecord) -> Status<Sampler> {
    require(!handle.is_null(), CL_INVALID_SAMPLER)?;
    // SAFETY: the driver checks the handle, and an object that names the context is a sampler.
    let raw = unsafe {
        let owner: Status<cl_context> = ask_for!(clGetSamplerInfo(handle, CL_SAMPLER_CONTEXT));
        require(owner == Ok(context.raw()), CL_INVALID_SAMPLER)?;
        ClSampler::retain(handle)?
    };
    Sampler::wrap(&context.devices[0], raw).map_err(|_| CL_INVALID_SAMPLER)
}
