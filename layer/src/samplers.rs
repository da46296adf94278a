//! Samplers need no side record: they never change, so the driver is asked when one is set.
#![allow(unsafe_code)]

use kiln_runtime::Sampler;
use kiln_runtime::opencl3::memory::Sampler as ClSampler;
use opencl_sys::*;

use crate::boundary::{Status, checked, require};
use crate::contexts::ContextRecord;
use crate::forward::driver;
use crate::info::ask_for;

/// # Safety
/// `handle` is null or a live OpenCL object.
pub unsafe fn retain(handle: cl_sampler, context: &ContextRecord) -> Status<Sampler> {
    require(!handle.is_null(), CL_INVALID_SAMPLER)?;
    // SAFETY: the driver checks the handle, and an object that names the context is a sampler.
    unsafe {
        let owner: Status<cl_context> = ask_for!(clGetSamplerInfo(handle, CL_SAMPLER_CONTEXT));
        require(owner == Ok(context.raw()), CL_INVALID_SAMPLER)?;
        checked(driver!(clRetainSampler(handle)))?;
    }
    let raw = ClSampler::new(handle);
    Sampler::wrap(&context.devices[0], raw).map_err(|_| CL_INVALID_SAMPLER)
}
