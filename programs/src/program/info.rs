//! What a program tells of itself.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use kiln_executor::lock;
use kiln_icd::boundary::{Status, put, require};
use kiln_icd::handle::Handle;
use kiln_icd::info::Info;
use kiln_icd::sys::*;

use super::{Origin, Program, Slot};

/// # Safety
/// As for `clGetProgramInfo`.
pub unsafe fn write(
    program: &Handle<Program>,
    name: u32,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> Status {
    if name != CL_PROGRAM_BINARIES {
        // SAFETY: the caller says so.
        return unsafe { general(program, name)?.write(size, value, size_ret) };
    }
    let needed = program.slots.len() * size_of::<*mut u8>();
    require(value.is_null() || size >= needed, CL_INVALID_VALUE)?;
    let slots = program.slots.iter().filter(|_| !value.is_null());
    // SAFETY: `value` holds a pointer for each device, which is null or has room for its binary.
    unsafe {
        for (index, slot) in slots.enumerate() {
            let place = value.cast::<*mut u8>().add(index).read_unaligned();
            if !place.is_null() {
                let bytes = binary(program, slot);
                ptr::copy_nonoverlapping(bytes.as_ptr(), place, bytes.len());
            }
        }
        put(size_ret, needed);
    }
    Ok(())
}

fn binary(program: &Program, slot: &Slot) -> Vec<u8> {
    let built = program.built_slot(program.context.device_id(slot.device));
    let binary = lock(&built.unwrap_or(slot).state).binary.clone();
    binary.map(|binary| binary.to_bytes()).unwrap_or_default()
}

fn general(program: &Handle<Program>, name: u32) -> Status<Info> {
    let (context, slots) = (&program.context, program.slots.iter());
    let names = || -> Status<Vec<String>> {
        let executables = program.executables()?;
        let kernels = executables[0].kernels.iter();
        Ok(kernels.map(|code| code.signature.name.clone()).collect())
    };
    Ok(match (name, &program.origin) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => Info::of(program.other_references()),
        (CL_PROGRAM_CONTEXT, _) => Info::of(context.raw()),
        (CL_PROGRAM_NUM_DEVICES, _) => Info::of(slots.len() as u32),
        (CL_PROGRAM_DEVICES, _) => Info::list(&Vec::from_iter(
            slots.map(|slot| context.device_id(slot.device)),
        )),
        (CL_PROGRAM_SOURCE, Origin::Source(source)) => Info::text(source),
        (CL_PROGRAM_SOURCE, _) => Info::text(""),
        (CL_PROGRAM_IL, Origin::Spirv(il)) => Info::list(&lock(il).module),
        (CL_PROGRAM_IL, _) => Info(Vec::new()),
        (CL_PROGRAM_BINARY_SIZES, _) => Info::list(&Vec::from_iter(
            slots.map(|slot| binary(program, slot).len()),
        )),
        (CL_PROGRAM_NUM_KERNELS, _) => Info::of(names()?.len()),
        (CL_PROGRAM_KERNEL_NAMES, _) => Info::text(names()?.join(";")),
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
            program.executables().map(|_| Info::of(CL_FALSE))?
        }
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn of_build(program: &Program, device: cl_device_id, name: u32) -> Status<Info> {
    let state = lock(&program.built_slot(device)?.state);
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Info::of(state.status),
        CL_PROGRAM_BUILD_OPTIONS => Info::text(state.options.as_deref().unwrap_or_default()),
        CL_PROGRAM_BUILD_LOG => Info::text(&state.log),
        CL_PROGRAM_BINARY_TYPE => {
            let binary_type = state.binary.as_ref().map(|binary| binary.binary_type());
            Info::of(binary_type.unwrap_or(CL_PROGRAM_BINARY_TYPE_NONE))
        }
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Info::of(
            state
                .executable
                .as_ref()
                .map_or(0, |built| built.program.variable_bytes()),
        ),
        _ => return Err(CL_INVALID_VALUE),
    })
}
