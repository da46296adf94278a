//! The runtime's calls of OpenCL, and its references to OpenCL's objects.
//!
//! Bindings such as opencl3's make every call through the system's loader. But Kiln's own platform
//! needs no loader, and inside the layer a loader would lead back into the layer. So the table of
//! functions is chosen for each call, by its object.
#![allow(unsafe_code)]

mod loader;

use std::ffi::c_void;
use std::sync::OnceLock;
use std::{fmt, mem, ptr};

use kiln_icd::boundary::{Status, checked};
use kiln_icd::dispatch::{Dispatch, OWN, Table, below, is_own};
use kiln_icd::info::{Info, Plain, single};
use kiln_icd::sys::*;

pub use loader::open_loader;

/// Set once this process has started Kiln's platform for itself, beside any other drivers.
static EMBEDDED: OnceLock<&Dispatch> = OnceLock::new();

pub(crate) fn embedded_platform() -> ClPlatform {
    let platform = kiln_platform::start(kiln_platform::table, Default::default());
    EMBEDDED.get_or_init(|| OWN.get().expect("the platform has started"));
    ClPlatform(platform)
}

pub(crate) fn embedded_cuda_platforms() -> impl Iterator<Item = ClPlatform> {
    embedded_platform();
    kiln_platform::cuda_platforms().into_iter().map(ClPlatform)
}

/// # Safety
/// `object` is null or a live OpenCL object.
pub(crate) unsafe fn table_for(object: *mut c_void) -> &'static Table {
    match EMBEDDED.get() {
        // SAFETY: the caller says so.
        Some(own) if unsafe { is_own(object) } => &own.0,
        _ => below(),
    }
}

/// Calls a function of the driver of its first argument, or of the object before the arrow.
macro_rules! cl {
    ($name:ident($first:expr $(, $arg:expr)* $(,)?)) => {{
        let first = $first;
        $crate::cl::cl!(first => $name(first $(, $arg)*))
    }};
    ($object:expr => $name:ident($($arg:expr),* $(,)?)) => {
        $crate::cl::table_for($object).$name.expect("the loader has this function")($($arg),*)
    };
}
pub(crate) use cl;

/// Each is a live object, which answers queries.
macro_rules! objects {
    ($($(#[$derive:meta])* $name:ident: $query:ident;)*) => {$(
        $(#[$derive])*
        #[derive(PartialEq, Eq)]
        pub struct $name(*mut c_void);

        // SAFETY: OpenCL lets any thread use its objects. A kernel's arguments are set under a
        // lock.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl $name {
            /// It takes over a reference, if this kind of object has them.
            ///
            /// # Safety
            /// `raw` is a live object of this kind.
            pub unsafe fn new(raw: *mut c_void) -> $name {
                $name(raw)
            }

            pub fn get(&self) -> *mut c_void {
                self.0
            }

            pub fn ask<T: Plain>(&self, name: u32) -> Status<T> {
                // SAFETY: the object is alive, and there is room for `size` bytes.
                single(|size, value| unsafe {
                    cl!($query(self.0, name, size, value, ptr::null_mut()))
                })
            }

            pub fn ask_all(&self, name: u32) -> Status<Info> {
                // SAFETY: as above.
                Info::ask(|size, value, size_ret| unsafe {
                    cl!($query(self.0, name, size, value, size_ret))
                })
            }

            pub fn ask_text(&self, name: u32) -> Status<String> {
                self.ask_all(name).map(Info::into_text)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

/// Each is one reference to an object.
macro_rules! references {
    ($($name:ident: $query:ident $retain:ident $release:ident;)*) => {$(
        objects!($name: $query;);

        impl $name {
            /// Takes a reference of its own.
            ///
            /// # Safety
            /// `raw` is a live object of this kind.
            pub unsafe fn retain(raw: *mut c_void) -> Status<$name> {
                // SAFETY: the caller says so.
                checked(unsafe { cl!($retain(raw)) }).map(|()| $name(raw))
            }

            /// The object that `call` returns, if it sets no error code.
            ///
            /// # Safety
            /// That is a new reference to an object of this kind.
            pub unsafe fn create(call: impl FnOnce(*mut cl_int) -> *mut c_void) -> Status<$name> {
                kiln_icd::boundary::try_create(call).map($name)
            }

            /// Gives the reference to the caller.
            pub fn into_raw(self) -> *mut c_void {
                mem::ManuallyDrop::new(self).0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: the reference is this value's. A failure leaves nothing to be done.
                unsafe { cl!($release(self.0)) };
            }
        }
    )*};
}

objects! {
    #[derive(Clone, Copy)]
    ClPlatform: clGetPlatformInfo;
    #[derive(Clone, Copy)]
    ClDevice: clGetDeviceInfo;
}

references! {
    ClContext: clGetContextInfo clRetainContext clReleaseContext;
    ClQueue: clGetCommandQueueInfo clRetainCommandQueue clReleaseCommandQueue;
    ClMemory: clGetMemObjectInfo clRetainMemObject clReleaseMemObject;
    ClSampler: clGetSamplerInfo clRetainSampler clReleaseSampler;
    ClProgram: clGetProgramInfo clRetainProgram clReleaseProgram;
    ClKernel: clGetKernelInfo clRetainKernel clReleaseKernel;
    ClEvent: clGetEventInfo clRetainEvent clReleaseEvent;
}

/// The handles that `list` gives, which gets the last three arguments of its call.
pub(crate) fn handles(
    list: impl Fn(u32, *mut *mut c_void, *mut u32) -> cl_int,
) -> Status<Vec<*mut c_void>> {
    let mut count = 0;
    checked(list(0, ptr::null_mut(), &mut count))?;
    let mut handles = vec![ptr::null_mut(); count as usize];
    if count > 0 {
        checked(list(count, handles.as_mut_ptr(), ptr::null_mut()))?;
    }
    Ok(handles)
}

impl ClPlatform {
    /// Those of the system's loader: none if there is no loader, or no driver.
    pub(crate) fn all() -> Status<Vec<ClPlatform>> {
        if !open_loader() {
            return Ok(Vec::new());
        }
        // SAFETY: there is room for as many as is said.
        match handles(|room, place, count| unsafe {
            kiln_icd::driver!(clGetPlatformIDs(room, place, count))
        }) {
            Err(CL_PLATFORM_NOT_FOUND_KHR) => Ok(Vec::new()),
            all => Ok(all?.into_iter().map(ClPlatform).collect()),
        }
    }

    /// A driver whose hardware is missing fails here, and must not hide the others.
    pub(crate) fn devices(self) -> Vec<ClDevice> {
        // SAFETY: the platform is alive, and there is room for as many as is said.
        let all = handles(|room, place, count| unsafe {
            cl!(clGetDeviceIDs(
                self.0,
                CL_DEVICE_TYPE_ALL,
                room,
                place,
                count
            ))
        });
        all.into_iter().flatten().map(ClDevice).collect()
    }
}

impl ClDevice {
    /// A query that the driver does not know counts as a no.
    pub(crate) fn has(self, name: u32) -> bool {
        self.ask(name)
            .is_ok_and(|answer: cl_bool| answer != CL_FALSE)
    }
}

impl ClMemory {
    pub(crate) fn ask_image<T: Plain>(&self, name: u32) -> Status<T> {
        // SAFETY: the object is alive, and there is room for `size` bytes.
        single(|size, value| unsafe {
            cl!(clGetImageInfo(self.0, name, size, value, ptr::null_mut()))
        })
    }
}

impl ClEvent {
    /// The event of the command that `call` enqueues.
    ///
    /// # Safety
    /// `call` writes a new reference to an event if it succeeds.
    pub(crate) unsafe fn of(call: impl FnOnce(*mut cl_event) -> cl_int) -> Status<ClEvent> {
        let mut event = ptr::null_mut();
        checked(call(&mut event)).map(|()| ClEvent(event))
    }

    pub(crate) fn wait(&self) -> Status {
        // SAFETY: the event is alive.
        checked(unsafe { cl!(self.0 => clWaitForEvents(1, &self.0)) })
    }

    pub fn time(&self, name: u32) -> Status<u64> {
        // SAFETY: the event is alive, and there is room for `size` bytes.
        single(|size, value| unsafe {
            cl!(clGetEventProfilingInfo(
                self.0,
                name,
                size,
                value,
                ptr::null_mut()
            ))
        })
    }

    /// # Safety
    /// `notify` may be called with `data`, once and on any thread.
    pub unsafe fn on_end(
        &self,
        notify: unsafe extern "C" fn(cl_event, cl_int, *mut c_void),
        data: *mut c_void,
    ) -> Status {
        // SAFETY: the caller says so.
        checked(unsafe { cl!(clSetEventCallback(self.0, CL_COMPLETE, Some(notify), data)) })
    }
}
