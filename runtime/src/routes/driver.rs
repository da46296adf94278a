//! The `driver` route: the driver's compiler builds the source at once, or compiles its parts and
//! links them.

use std::ffi::CString;
use std::path::Path;
use std::ptr;

use kiln_compiler::Unit;
use opencl3::error_codes::{CL_COMPILER_NOT_AVAILABLE, CL_LINKER_NOT_AVAILABLE, CL_SUCCESS};
use opencl3::program::Program as ClProgram;

use super::Input;
use super::driver_objects::{DriverProgram, option_line, refusal};
use crate::error::During;
use crate::queue::as_list;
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
    let (raw, device) = (context.raw().get(), context.device().raw().id());
    let ((count, handles), mut code) = (as_list(&handles), CL_LINKER_NOT_AVAILABLE);
    // Only with null options, which cl3 cannot pass, does pocl go on describing arguments.
    let linked = loader().and_then(|loader| {
        let (options, data) = (ptr::null(), ptr::null_mut());
        loader.clLinkProgram(
            raw, 1, &device, options, count, handles, None, data, &mut code,
        )
    });
    let linked = linked.filter(|linked| !linked.is_null()).map(DriverProgram);
    linked
        .filter(|_| code == CL_SUCCESS)
        .ok_or_else(|| Error::DriverBuild {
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
    let (device, line) = (context.device().raw().id(), line_for(unit, options)?);
    let (program, line) = (
        create(context, &unit.text)?,
        CString::new(line).unwrap_or_default(),
    );
    let ((count, handles), (_, names)) = (as_list(&handles), as_list(&names));
    // opencl3 and cl3 pass `&CStr`s, which are two words each, as the array of names.
    let code = loader().and_then(|loader| {
        let (raw, line, no_data) = (program.get(), line.as_ptr(), ptr::null_mut());
        loader.clCompileProgram(raw, 1, &device, line, count, handles, names, None, no_data)
    });
    match code.unwrap_or(CL_COMPILER_NOT_AVAILABLE) {
        CL_SUCCESS => Ok(program),
        code => Err(refusal(context, &program, WHAT, code.into())),
    }
}

/// The loader's functions as they are, which only this module's own pointers are given to.
fn loader() -> Option<&'static cl3::OpenClRuntime> {
    cl3::load_library().as_ref().ok()
}

fn create(context: &Context, text: &str) -> Result<ClProgram> {
    ClProgram::create_from_source(context.raw(), text).during("create a program")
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
