//! The `spirv` route: Kiln makes SPIR-V, and the driver finishes it.
#![allow(unsafe_code)]

use kiln_compiler::{Program, SpirvSummary};

use super::Input;
use super::driver_objects::{DriverProgram, not_accepted, option_line};
use super::specialised::DeviceCode;
use crate::cl::{ClProgram, cl};
use crate::{Context, Error, Result};

pub struct Spirv;

impl DeviceCode for Spirv {
    type Built = DriverProgram;

    fn build(input: &Input, compiled: &Program) -> Result<DriverProgram> {
        let context = &input.context;
        let spirv = compiled.spirv(context.device().spirv_version().unwrap_or_default())?;
        check(context, "Kiln's SPIR-V", &spirv)?;
        load(context, &spirv, input.units[0].options.to_args())
    }
}

/// `title` names the module in a message.
pub fn check(context: &Context, title: &str, bytes: &[u8]) -> Result<SpirvSummary> {
    let abilities = context.device().abilities();
    SpirvSummary::read(bytes)
        .and_then(|summary| abilities.check_spirv(&summary).map(|()| summary))
        .map_err(|problem| Error::Spirv(format!("{title} {problem}")))
}

pub fn load(context: &Context, spirv: &[u8], mut options: Vec<String>) -> Result<DriverProgram> {
    // The other options were for the source, and are spent.
    // A later version of the language also allows non-uniform work-groups.
    options.retain(|option| option.starts_with("-cl-") && !option.starts_with("-cl-std=CL1"));
    // The module has nothing of 3.1 or of C++, which few drivers know.
    for version in options
        .iter_mut()
        .filter(|option| *option == "-cl-std=CL3.1" || option.contains("++"))
    {
        *version = "-cl-std=CL3.0".into();
    }
    let what = "Kiln's SPIR-V";
    let (raw, start) = (context.raw().get(), spirv.as_ptr().cast());
    // SAFETY: the driver copies that many bytes.
    let program = unsafe {
        ClProgram::create(|code| cl!(clCreateProgramWithIL(raw, start, spirv.len(), code)))
    };
    let program = program.map_err(|error| not_accepted(what, error))?;
    DriverProgram::build(context, program, what, &option_line(&options)?)
}
