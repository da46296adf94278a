//! The `amdgcn` route: Kiln makes a code object, and ROCm's OpenCL loads it.

use kiln_compiler::{EmitKind, Program};

use super::Input;
use super::driver_objects::DriverProgram;
use super::specialised::DeviceCode;
use crate::Result;

pub struct Amdgcn;

impl DeviceCode for Amdgcn {
    type Built = DriverProgram;

    fn build(input: &Input, compiled: &Program) -> Result<DriverProgram> {
        let arch = input.context.device().arch();
        let code = compiled.emit(EmitKind::Hsaco(arch.expect("the device has the route")))?;
        DriverProgram::from_binary(&input.context, "Kiln's code object", &code)
    }
}
