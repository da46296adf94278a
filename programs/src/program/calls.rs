//! The raw arguments of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`, and their
//! callbacks.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::{c_char, c_void};
use std::ptr;

use kiln_icd::boundary::{Status, code_of, inside, list, optional_text, put, require};
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;

use super::Program;
use crate::host::host;

pub type Notify = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

/// What the three calls have in common. Its fields are as the specification asks.
pub struct Request {
    pub device_count: u32,
    pub devices: *const cl_device_id,
    pub options: *const c_char,
    pub notify: Notify,
    pub data: *mut c_void,
}

impl Request {
    unsafe fn read(&self) -> Status<(&[cl_device_id], Option<Cow<'_, str>>)> {
        require(
            self.notify.is_some() || self.data.is_null(),
            CL_INVALID_VALUE,
        )?;
        // SAFETY: the program gave these.
        unsafe {
            let options = optional_text(self.options);
            let devices = list(self.device_count, self.devices, CL_INVALID_VALUE)?;
            Ok((devices, options.map(String::from_utf8_lossy)))
        }
    }

    /// Calls back if the work was begun, whether or not it succeeded.
    unsafe fn finish(&self, program: cl_program, status: Status) -> cl_int {
        let code = code_of(&status);
        if let Some(notify) = self.notify
            && let CL_SUCCESS
            | CL_BUILD_PROGRAM_FAILURE
            | CL_COMPILE_PROGRAM_FAILURE
            | CL_LINK_PROGRAM_FAILURE = code
        {
            // SAFETY: the program gave the function for this.
            unsafe { notify(program, self.data) };
        }
        code
    }

    /// # Safety
    /// As for `clBuildProgram`.
    pub unsafe fn build(&self, program: &Handle<Program>) -> cl_int {
        // SAFETY: the caller says so.
        unsafe {
            let status = inside(|| {
                let (devices, options) = self.read()?;
                program.build(devices, options.as_deref())
            });
            self.finish(program.raw(), status)
        }
    }

    /// # Safety
    /// As for `clCompileProgram`.
    pub unsafe fn compile(
        &self,
        program: &Handle<Program>,
        count: u32,
        headers: *const cl_program,
        names: *const *const c_char,
    ) -> cl_int {
        // SAFETY: the caller says so.
        unsafe {
            let status = inside(|| {
                let (devices, options) = self.read()?;
                let names = list(count, names, CL_INVALID_VALUE)?.iter();
                let headers = names.zip(programs(count, headers)?).map(|(&name, header)| {
                    let name = optional_text(name).ok_or(CL_INVALID_VALUE)?;
                    Ok((String::from_utf8_lossy(name).into(), header.header_text()?))
                });
                program.compile(devices, options.as_deref(), headers.collect::<Status<_>>()?)
            });
            self.finish(program.raw(), status)
        }
    }

    /// # Safety
    /// As for `clLinkProgram`.
    pub unsafe fn link(
        &self,
        context: cl_context,
        count: u32,
        inputs: *const cl_program,
        code: *mut cl_int,
    ) -> cl_program {
        // SAFETY: the caller says so.
        unsafe {
            let linked = inside(|| {
                let (context, (devices, options)) = (host().context(context)?, self.read()?);
                Program::link(
                    context,
                    devices,
                    options.as_deref(),
                    &programs(count, inputs)?,
                )
            });
            let (program, status) = match linked {
                Ok((program, status)) => (program.hand_out(), status),
                Err(code) => (ptr::null_mut(), Err(code)),
            };
            put(code, self.finish(program, status));
            program
        }
    }
}

/// # Safety
/// `handles` is null or points to `count` handles, each null or alive.
unsafe fn programs(count: u32, handles: *const cl_program) -> Status<Vec<Handle<Program>>> {
    // SAFETY: the caller says so.
    unsafe {
        let handles = list(count, handles, CL_INVALID_VALUE)?.iter();
        let found = handles.map(|&handle| Handle::of(handle));
        found.collect()
    }
}

/// `None` if there are programs, and all are the driver's.
///
/// # Safety
/// As for [`programs`].
pub unsafe fn any_is_ours(count: u32, handles: *const cl_program) -> Option<()> {
    // SAFETY: the caller says so.
    unsafe {
        let handles = list(count, handles, CL_INVALID_VALUE).unwrap_or_default();
        let is_ours = |&handle: &cl_program| Handle::<Program>::find(handle).is_some();
        (handles.is_empty() || handles.iter().any(is_ours)).then_some(())
    }
}
