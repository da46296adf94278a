//! The `ptx` route: Kiln makes PTX, and NVIDIA's driver finishes it.

use kiln_abi::target::AddressBits;
use kiln_compiler::{EmitKind, Program};
use kiln_executor::Shape;

use super::Input;
use super::driver_objects::DriverProgram;
use super::specialised::DeviceCode;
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
        DriverProgram::from_binary(context, "Kiln's PTX", &ptx)
    }

    fn check_shape(shape: &Shape) -> Result<()> {
        // The driver passes offsets in 32-bit registers.
        check_global(shape, AddressBits::Bits32).map_err(|_| {
            Error::Range("on the `ptx` route, every global id must fit in 32 bits".into())
        })
    }
}
