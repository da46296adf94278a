//! The calls of contexts and samplers.

use std::ffi::{c_char, c_void};

use kiln_icd::boundary::*;
use kiln_icd::entry_points;
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use crate::context::Context;
use crate::destructors::Destructor;
use crate::identity::Platform;
use crate::sampler::Sampler;

/// It is never called, as every error is found before the call that causes it returns.
type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, Value)>;

entry_points! {
    fn clCreateContext(
        properties: *const isize, count: u32, devices: *const cl_device_id, notify: Notify,
        data: Value, code: Code,
    ) -> cl_context
    => created(code, || {
        require(notify.is_some() || data.is_null(), CL_INVALID_VALUE)?;
        let devices = list(count, devices, CL_INVALID_VALUE)?.iter();
        let choose = |_: &_| devices.map(|&device| Handle::of(device)).collect();
        Context::new(Properties::read(properties.cast()), choose).map(Handle::hand_out)
    });

    fn clCreateContextFromType(
        properties: *const isize, wanted: u64, notify: Notify, data: Value, code: Code,
    ) -> cl_context
    => created(code, || {
        require(notify.is_some() || data.is_null(), CL_INVALID_VALUE)?;
        let choose = |platform: &_| Platform::devices(platform, wanted);
        Context::new(Properties::read(properties.cast()), choose).map(Handle::hand_out)
    });

    fn clRetainContext(context: cl_context) -> cl_int => Handle::<Context>::retain(context);

    fn clReleaseContext(context: cl_context) -> cl_int => Handle::<Context>::release(context);

    fn clGetContextInfo(
        context: cl_context, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| Context::info(&Handle::of(context)?, name)?.write(size, value, size_ret));

    fn clSetContextDestructorCallback(
        context: cl_context, notify: Option<Destructor>, data: Value,
    ) -> cl_int
    => status(|| Handle::<Context>::of(context)?.destructors.add(notify, context, data));

    fn clCreateSampler(
        context: cl_context, normalized: u32, addressing: u32, filter: u32, code: Code,
    ) -> cl_sampler
    => created(code, || {
        let modes = [normalized, addressing, filter];
        Sampler::new(Handle::of(context)?, modes, Properties::default()).map(Handle::hand_out)
    });

    fn clCreateSamplerWithProperties(
        context: cl_context, properties: *const u64, code: Code,
    ) -> cl_sampler
    => created(code, || {
        let sampler = Sampler::with_properties(Handle::of(context)?, Properties::read(properties));
        sampler.map(Handle::hand_out)
    });

    fn clRetainSampler(sampler: cl_sampler) -> cl_int => Handle::<Sampler>::retain(sampler);

    fn clReleaseSampler(sampler: cl_sampler) -> cl_int => Handle::<Sampler>::release(sampler);

    fn clGetSamplerInfo(
        sampler: cl_sampler, name: u32, size: usize, value: Value, size_ret: *mut usize,
    ) -> cl_int
    => status(|| Sampler::info(&Handle::of(sampler)?, name)?.write(size, value, size_ret));
}
