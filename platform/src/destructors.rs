//! The callbacks that a program asks for at the end of a context or a memory object.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;

use kiln_executor::lock;
use kiln_icd::boundary::Status;
use kiln_icd::sys::CL_INVALID_VALUE;

pub type Destructor = unsafe extern "C" fn(*mut c_void, *mut c_void);

/// Dropping it calls them, the latest first. Each has the addresses of its two arguments.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<(Destructor, [usize; 2])>>);

impl Destructors {
    /// # Safety
    /// `notify` may be called with `object` and `data`, once and on any thread.
    pub unsafe fn add(
        &self,
        notify: Option<Destructor>,
        object: *mut c_void,
        data: *mut c_void,
    ) -> Status {
        let arguments = [object, data].map(|pointer| pointer.expose_provenance());
        lock(&self.0).push((notify.ok_or(CL_INVALID_VALUE)?, arguments));
        Ok(())
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        for (notify, arguments) in lock(&self.0).drain(..).rev() {
            let [object, data] = arguments.map(ptr::with_exposed_provenance_mut);
            // SAFETY: the caller of `add` said so.
            unsafe { notify(object, data) };
        }
    }
}
