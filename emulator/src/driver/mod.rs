//! An OpenCL driver with one device, the emulator. It describes itself as NVIDIA's does, takes PTX as
//! a program's binary, and has no compiler of its own. Each command runs as it is enqueued. `settings.rs`
//! has more variables.
//!
//! | Variable | Effect |
//! |---|---|
//! | `KILN_EMULATOR_COUNTS=FILE` | Adds a line to the file for each launch, with what it did |
#![allow(unsafe_code)]

mod device;
mod events;
mod faults;
mod hosted;
mod images;
mod memory;
mod programs;
mod regions;

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Weak};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::{Memory, settings};

type Handle = *mut c_void;
type Outcome<T = ()> = Result<T, cl_int>;

/// The device's memory. Whoever holds it has the device.
fn device_memory() -> MutexGuard<'static, Memory> {
    static MEMORY: Mutex<Memory> = Mutex::new(Memory::new());
    MEMORY.lock().expect("a panic ends the process")
}

const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();

/// Puts functions into the table, at the places of their names. All arguments and results are words,
/// so a function may leave out those at the end that it does not read.
macro_rules! entries {
    ($table:ident: $($($name:ident)|+ => $function:expr,)*) => {
        $($($table[std::mem::offset_of!(opencl_sys::cl_icd::cl_icd_dispatch, $name) / size_of::<usize>()] =
            $function as *const () as usize;)+)*
    };
}
use entries;

static TABLE: LazyLock<[usize; ENTRIES]> = LazyLock::new(|| {
    let mut table = [unsupported as *const () as usize; ENTRIES];
    entries! { table:
        clRetainContext | clRetainCommandQueue | clRetainMemObject | clRetainSampler | clRetainProgram
            | clRetainKernel | clRetainEvent => retain,
        clReleaseContext | clReleaseCommandQueue | clReleaseMemObject | clReleaseSampler | clReleaseProgram
            | clReleaseKernel | clReleaseEvent => release,
        clRetainDevice | clReleaseDevice | clFlush | clFinish | clWaitForEvents
            | clUnloadPlatformCompiler => succeed,
    }
    let installers = [
        device::install,
        events::install,
        images::install,
        memory::install,
        programs::install,
        regions::install,
        hosted::install,
    ];
    installers.iter().for_each(|install| install(&mut table));
    table
});

/// What a handle points to.
#[repr(C)]
struct Object {
    table: &'static [usize; ENTRIES],
    contents: Box<dyn Any + Send + Sync>,
}

fn create(contents: impl Any + Send + Sync) -> Handle {
    let (table, contents) = (&*TABLE, Box::new(contents));
    let object = Arc::new(Object { table, contents });
    living().insert(object.handle().addr(), Arc::downgrade(&object));
    Arc::into_raw(object).cast_mut().cast()
}

/// The objects, by their handles.
fn living() -> MutexGuard<'static, BTreeMap<usize, Weak<Object>>> {
    static OBJECTS: Mutex<BTreeMap<usize, Weak<Object>>> = Mutex::new(BTreeMap::new());
    OBJECTS.lock().expect("a panic ends the process")
}

impl Drop for Object {
    fn drop(&mut self) {
        living().remove(&self.handle().addr());
    }
}

impl Object {
    fn get<T: Any>(&self) -> Outcome<&T> {
        self.contents.downcast_ref().ok_or(CL_INVALID_VALUE)
    }

    fn handle(&self) -> Handle {
        ptr::from_ref(self).cast_mut().cast()
    }

    fn hold(&self) -> Held {
        // SAFETY: every object lies in the `Arc` that `create` made, and that gains a reference.
        unsafe {
            Arc::increment_strong_count(self);
            Arc::from_raw(self)
        }
    }
}

/// A handle that the caller gives, and keeps alive during the call.
type Given<'a> = &'a Object;

/// A reference that one object keeps to another.
type Held = Arc<Object>;

unsafe extern "C" fn retain(handle: Handle) -> cl_int {
    // SAFETY: the loader found this function through the handle.
    unsafe { Arc::increment_strong_count(handle.cast::<Object>()) };
    CL_SUCCESS
}

unsafe extern "C" fn release(handle: Handle) -> cl_int {
    // SAFETY: the caller gives up one reference.
    unsafe { Arc::decrement_strong_count(handle.cast::<Object>()) };
    CL_SUCCESS
}

extern "C" fn succeed() -> cl_int {
    CL_SUCCESS
}

/// Its caller may expect a handle or a status, so no answer would be safe.
extern "C" fn unsupported() {
    panic!("the emulator's driver does not have a function that the program called");
}

/// Where a call may put a result.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Out<T>(*mut T);

impl<T> Out<T> {
    fn put(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: these are only ever the caller's arguments, which are null or have room.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

fn status(work: impl FnOnce() -> Outcome) -> cl_int {
    work().err().unwrap_or(CL_SUCCESS)
}

fn made(code: Out<cl_int>, make: impl FnOnce() -> Outcome<Handle>) -> Handle {
    let outcome = make();
    code.put(outcome.err().unwrap_or(CL_SUCCESS));
    outcome.unwrap_or(ptr::null_mut())
}

/// The bytes of numbers or handles.
fn values<T: Copy>(values: &[T]) -> Vec<u8> {
    // SAFETY: no type that a query answers with has padding.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }.to_vec()
}

fn text(text: &str) -> Vec<u8> {
    [text.as_bytes(), &[0]].concat()
}

fn answer(
    room: usize,
    to: Out<u8>,
    size: Out<usize>,
    value: impl FnOnce() -> Outcome<Vec<u8>>,
) -> cl_int {
    status(|| {
        let bytes = value()?;
        if !to.0.is_null() && room < bytes.len() {
            return Err(CL_INVALID_VALUE);
        } else if !to.0.is_null() {
            // SAFETY: the caller has said that there is room.
            unsafe { to.0.copy_from(bytes.as_ptr(), bytes.len()) };
        }
        size.put(bytes.len());
        Ok(())
    })
}

/// # Safety
/// `name` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const () {
    // SAFETY: the caller says so.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"clIcdGetPlatformIDsKHR" => device::platforms as *const (),
        b"clGetPlatformInfo" => device::platform_info as *const (),
        _ => ptr::null(),
    }
}
