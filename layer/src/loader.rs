//! What the OpenCL loader calls to put the layer between a program and its drivers.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use kiln_icd::boundary::status;
use kiln_icd::dispatch::{BELOW, Dispatch, OWN, Table};
use kiln_icd::info::Info;
use kiln_icd::sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100, CL_LAYER_NAME};
use kiln_icd::sys::{CL_INVALID_VALUE, cl_int};

use crate::host::Layer;
use crate::{commands, entry_points};

const ENTRIES: usize = size_of::<Table>() / size_of::<usize>();

/// The loader fills each null entry with the function below.
static INTERCEPTED: OnceLock<Dispatch> = OnceLock::new();

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    name: u32,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    status(|| {
        let info = match name {
            CL_LAYER_API_VERSION => Info::of(CL_LAYER_API_VERSION_100),
            CL_LAYER_NAME => Info::text(concat!("Kiln ", env!("CARGO_PKG_VERSION"))),
            _ => return Err(CL_INVALID_VALUE),
        };
        // SAFETY: the loader gives room for `size` bytes.
        unsafe { info.write(size, value, size_ret) }
    })
}

/// A process may hold several loaders, as PyOpenCL's wheel brings its own, and each calls this.
/// Any loader's table leads to every driver, so the first one serves.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    entries: u32,
    target: *const Table,
    entries_ret: *mut u32,
    dispatch_ret: *mut *const Table,
) -> cl_int {
    if target.is_null() || entries_ret.is_null() || dispatch_ret.is_null() {
        return CL_INVALID_VALUE;
    }
    // Loaders' tables differ in length.
    let entries = ENTRIES.min(entries as usize);
    status(|| {
        BELOW.get_or_init(|| {
            let mut next = Dispatch::empty();
            let copy: *mut usize = (&raw mut next.0).cast();
            // SAFETY: both tables have at least that many entries.
            unsafe { ptr::copy_nonoverlapping(target.cast(), copy, entries) };
            commands::counting(next)
        });
        OWN.get_or_init(|| {
            let mut table = kiln_icd::refusals();
            kiln_programs::install(&mut table.0);
            table
        });
        kiln_programs::start(&Layer);
        let own = INTERCEPTED.get_or_init(|| {
            let mut table = Dispatch::empty();
            commands::install(&mut table.0);
            entry_points::install(&mut table.0);
            kiln_programs::observe(&mut table);
            table
        });
        // SAFETY: the loader gives room for both answers.
        unsafe { (*entries_ret, *dispatch_ret) = (entries as u32, &own.0) };
        Ok(())
    })
}

/// ocl-icd 2.3.5 silently rejects a layer that lacks this, and 2.3.1 one that lacks the other.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    entries: u32,
    target: *const Table,
    entries_ret: *mut u32,
    dispatch_ret: *mut *const Table,
    _properties: *const u64,
) -> cl_int {
    // SAFETY: the two functions ask the same of their caller.
    unsafe { clInitLayer(entries, target, entries_ret, dispatch_ret) }
}

/// The layer keeps its state, as another loader may still use it.
#[unsafe(no_mangle)]
extern "C" fn clDeinitLayer() -> cl_int {
    kiln_icd::sys::CL_SUCCESS
}
