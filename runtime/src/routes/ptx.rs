//! The `ptx` route: Kiln makes PTX, and NVIDIA's driver finishes it.
#![allow(unsafe_code)]

use kiln_abi::target::AddressBits;
use kiln_compiler::{EmitKind, Program};
use kiln_executor::Shape;

use super::Input;
use super::driver_objects::{DriverProgram, not_accepted};
use super::specialised::DeviceCode;
use crate::cl::{ClProgram, cl};
use crate::launch::check_global;
use crate::{Error, Result};

pub struct Ptx;

impl DeviceCode for Ptx {
    type Built = DriverProgram;

    /// The build options are spent, as the PTX says how each instruction rounds.
    fn build(input: &Input, compiled: &Program) -> Result<DriverProgram> {
        let context = &input.context;
        let arch = context.device().arch().expect("the device has the route");
        let mut ptx = compiled.emit(EmitKind::Gpu(arch))?;
        // In case the driver reads it as a C string.
        ptx.push(0);
        let (what, device) = ("Kiln's PTX", context.device().raw().get());
        // SAFETY: the device is the context's, and there is one binary for it.
        let program = unsafe {
            let (raw, mut start, no_status) =
                (context.raw().get(), ptx.as_ptr(), std::ptr::null_mut());
            ClProgram::create(|code| {
                cl!(clCreateProgramWithBinary(
                    raw,
                    1,
                    &device,
                    &ptx.len(),
                    &mut start,
                    no_status,
                    code
                ))
            })
        };
        let program = program.map_err(|error| not_accepted(what, error))?;
        DriverProgram::build(context, program, what, "")
    }

    fn check_shape(shape: &Shape) -> Result<()> {
        // The driver passes offsets in 32-bit registers.
        check_global(shape, AddressBits::Bits32).map_err(|_| {
            Error::Range("on the `ptx` route, every global id must fit in 32 bits".into())
        })
    }
}
