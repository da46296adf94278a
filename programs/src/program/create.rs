//! The ways to create a program. Kiln reads source, its own binaries and SPIR-V. Any other
//! program is the driver's altogether, so `--strict` refuses it.
#![allow(unsafe_code)]

use std::ffi::c_char;
use std::sync::Arc;

use kiln_compiler::{SpirvSummary, specialisation_sizes};
use kiln_icd::boundary::{
    Status, code_of, inside, list, optional_slice, optional_text, put, require, try_create,
};
use kiln_icd::sys::*;
use kiln_runtime::Route;

use super::binary::{Binary, Il};
use super::{Origin, Program, Slot, spirv};
use crate::contexts::ContextRecord;
use crate::host::host;
use crate::report;
use crate::settings::{SETTINGS, allows_foreign_programs, has_fallback};

fn for_all_devices(context: Arc<ContextRecord>, origin: Origin) -> cl_program {
    let slots = (0..context.devices.len()).map(|device| Slot::new(device, None));
    Program::new(context, origin, slots.collect()).hand_out()
}

/// # Safety
/// As for `clCreateProgramWithSource`.
pub unsafe fn with_source(
    context: cl_context,
    count: u32,
    strings: *const *const c_char,
    lengths: *const usize,
) -> Status<cl_program> {
    let mut source = Vec::new();
    // SAFETY: the caller says so.
    unsafe {
        let context = host().context(context)?;
        require(count > 0, CL_INVALID_VALUE)?;
        let lengths = optional_slice(lengths, count as usize);
        for (index, &string) in list(count, strings, CL_INVALID_VALUE)?.iter().enumerate() {
            let piece = match lengths.map_or(0, |lengths| lengths[index]) {
                0 => optional_text(string),
                length => optional_slice(string.cast(), length),
            };
            // Programs often count a string's NUL, or give the size of a larger array.
            let mut pieces = piece.ok_or(CL_INVALID_VALUE)?.split(|&byte| byte == 0);
            source.extend_from_slice(pieces.next().unwrap_or_default());
        }
        Ok(for_all_devices(context, Origin::Source(source)))
    }
}

/// `in_driver` makes the same call of the driver.
///
/// # Safety
/// As for `clCreateProgramWithBinary`.
pub unsafe fn with_binary(
    context: cl_context,
    count: u32,
    devices: *const cl_device_id,
    lengths: *const usize,
    binaries: *const *const u8,
    statuses: *mut cl_int,
    in_driver: impl FnOnce(*mut cl_int) -> cl_program,
) -> Status<cl_program> {
    let report_status = |index: usize, code| {
        if !statuses.is_null() {
            // SAFETY: there is room for a status for each device.
            unsafe { put(statuses.add(index), code) };
        }
    };
    // SAFETY: the caller says so.
    let (context, devices, binaries) = unsafe {
        let context = host().context(context)?;
        require(count > 0, CL_INVALID_VALUE)?;
        let devices = list(count, devices, CL_INVALID_VALUE)?.iter();
        let devices = devices.map(|&device| context.index_of(device));
        let devices: Vec<usize> = devices.collect::<Status<_>>()?;
        let pairs = list(count, binaries, CL_INVALID_VALUE)?.iter();
        let pairs = pairs.zip(list(count, lengths, CL_INVALID_VALUE)?);
        let binaries = pairs.map(|(&start, &length)| optional_slice(start, length));
        let binaries: Vec<&[u8]> = binaries.map(Option::unwrap_or_default).collect();
        (context, devices, binaries)
    };
    if (binaries.iter()).all(|bytes| !bytes.is_empty() && !Binary::is_ours(bytes)) {
        (0..binaries.len()).for_each(|index| report_status(index, CL_INVALID_BINARY));
        return leave_to_driver(
            "a binary that Kiln did not make",
            CL_INVALID_BINARY,
            in_driver,
        );
    }
    let slots = binaries.iter().enumerate().map(|(index, bytes)| {
        let binary = require(!bytes.is_empty(), CL_INVALID_VALUE)
            .and_then(|()| Binary::from_bytes(bytes).ok_or(CL_INVALID_BINARY));
        report_status(index, code_of(&binary));
        Ok(Slot::new(devices[index], Some(binary?)))
    });
    // Each binary gets its status, even after one has failed.
    let slots: Vec<Status<Slot>> = slots.collect();
    let slots = slots.into_iter().collect::<Status<_>>()?;
    Ok(Program::new(context, Origin::Binary, slots).hand_out())
}

/// `in_driver` makes the same call of the driver.
pub fn with_il(
    context: Arc<ContextRecord>,
    module: Option<&[u8]>,
    in_driver: impl FnOnce(*mut cl_int) -> cl_program,
) -> Status<cl_program> {
    require(context.takes_il(), CL_INVALID_OPERATION)?;
    let module = (module.filter(|module| !module.is_empty())).ok_or(CL_INVALID_VALUE)?;
    let il = Il {
        module: module.to_vec(),
        constants: Vec::new(),
    };
    let is_ours = SpirvSummary::read(module).is_ok_and(|summary| !summary.kernels.is_empty());
    let is_for_driver = SETTINGS.routing.route == Some(Route::Driver);
    if has_fallback() && allows_foreign_programs() && (is_for_driver || !is_ours) {
        // A driver that takes SPIR-V gains nothing if Kiln writes it anew.
        let obstacle = match context.native_device().filter(|_| !is_for_driver) {
            Some(device) => {
                inside(|| Ok(spirv::obstacle(device, &il)))?.map(|cause| format!(" ({cause})"))
            }
            None => Some(String::new()),
        };
        if let Some(cause) = obstacle {
            let what = format!("SPIR-V that Kiln does not compile{cause}");
            return leave_to_driver(&what, CL_INVALID_VALUE, in_driver);
        }
    }
    require(specialisation_sizes(module).is_ok(), CL_INVALID_VALUE)?;
    Ok(for_all_devices(context, Origin::Spirv(il.into())))
}

/// `what` is what the program is made of, and `refusal` the error under `--strict`.
pub fn leave_to_driver(
    what: &str,
    refusal: cl_int,
    in_driver: impl FnOnce(*mut cl_int) -> cl_program,
) -> Status<cl_program> {
    require(has_fallback(), refusal)?;
    if !allows_foreign_programs() {
        report::note(format_args!("--strict refuses a program made of {what}"));
        return Err(refusal);
    }
    let program = try_create(in_driver)?;
    report::bypass(format_args!("the driver got a program made of {what}"));
    if SETTINGS.routing.route != Some(Route::Driver) {
        report::note(format_args!(
            "a program fell back to the driver: it is made of {what}"
        ));
    }
    Ok(program)
}
