//! The `driver` route: the driver's compiler builds the source at once, or compiles its parts and
//! links them.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::path::Path;
use std::ptr;

use kiln_compiler::Unit;
use kiln_icd::boundary::as_list;
use kiln_icd::sys::CL_SUCCESS;

use super::Input;
use super::driver_objects::{DriverProgram, option_line, refusal};
use crate::cl::{ClProgram, cl};
use crate::error::During;
use crate::{Context, Error, Result};

const WHAT: &str = "the source";

pub fn build(input: &Input) -> Result<DriverProgram> {
    // Without Kiln's signatures, the driver's are needed.
    let describe = input.compiled.is_err().then_some("-cl-kernel-arg-info");
    let (context, units, options) = (&input.context, &input.units[..], describe.as_slice());
    if let [unit] = units
        && unit.options.headers_by_include_name().is_empty()
    {
        let program = create(context, &unit.text)?;
        return DriverProgram::build(context, program, WHAT, &line_for(unit, options)?);
    }
    let objects = units.iter().map(|unit| compile(context, unit, options));
    let objects = objects.collect::<Result<Vec<_>>>()?;
    let handles: Vec<_> = objects.iter().map(ClProgram::get).collect();
    let (raw, device) = (context.raw().get(), context.device().raw().get());
    let (count, handles) = as_list(&handles);
    // Only with null options does pocl go on describing arguments.
    let (options, data) = (ptr::null(), ptr::null_mut());
    // SAFETY: the context, the device and the objects are alive.
    let linked = unsafe {
        ClProgram::create(|code| {
            cl!(clLinkProgram(
                raw, 1, &device, options, count, handles, None, data, code
            ))
        })
    };
    linked
        .map(DriverProgram)
        .map_err(|code| Error::DriverBuild {
            what: WHAT,
            code,
            log: "linking failed".into(),
        })
}

/// Compiles a unit without linking it.
pub fn compile(context: &Context, unit: &Unit, options: &[&str]) -> Result<ClProgram> {
    let (mut names, mut headers) = (Vec::new(), Vec::new());
    for (name, text) in unit.options.headers_by_include_name() {
        names.push(CString::new(name.as_os_str().as_encoded_bytes()).unwrap_or_default());
        headers.push(create(context, text)?);
    }
    let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    let handles: Vec<_> = headers.iter().map(ClProgram::get).collect();
    let (device, line) = (context.device().raw().get(), line_for(unit, options)?);
    let (program, line) = (
        create(context, &unit.text)?,
        CString::new(line).unwrap_or_default(),
    );
    let ((count, handles), (_, names)) = (as_list(&handles), as_list(&names));
    let (raw, line, no_data) = (program.get(), line.as_ptr(), ptr::null_mut());
    // SAFETY: the programs are alive, and there is a name for each header.
    match unsafe {
        cl!(clCompileProgram(
            raw,
            1,
            &device,
            line,
            count,
            handles,
            names.cast_mut(),
            None,
            no_data
        ))
    } {
        CL_SUCCESS => Ok(program),
        code => Err(refusal(context, &program, WHAT, code)),
    }
}

fn create(context: &Context, text: &str) -> Result<ClProgram> {
    // A length of zero means a C string.
    let mut start = if text.is_empty() {
        c"".as_ptr()
    } else {
        text.as_ptr().cast()
    };
    // SAFETY: the driver copies that many bytes.
    let program = unsafe {
        ClProgram::create(|code| {
            cl!(clCreateProgramWithSource(
                context.raw().get(),
                1,
                &mut start,
                &text.len(),
                code
            ))
        })
    };
    program.during("create a program")
}

/// `more` comes first, where no stray quote in the program's own string can take it in.
fn line_for(unit: &Unit, more: &[&str]) -> Result<String> {
    let mut options: Vec<String> = more.iter().map(|&option| option.into()).collect();
    // The driver sees no file, so it cannot look beside it for `#include "…"`.
    let folder = Path::new(&unit.name).parent().and_then(Path::to_str);
    if let Some(folder) = folder.filter(|_| unit.text.contains("include")) {
        let folder = if folder.is_empty() { "." } else { folder };
        options.push(format!("-I{folder}"));
    }
    match &unit.options.line {
        Some(line) => Ok(format!("{} {line}", option_line(&options)?)),
        None => option_line(&[options, unit.options.to_args()].concat()),
    }
}
