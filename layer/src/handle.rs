//! The layer's own objects, as a program holds them.
//!
//! A handle is the address of an `Arc`'s contents. Like a driver's object, those start with the
//! address of a dispatch table, which tells the layer's handles from all others.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

use opencl_sys::cl_int;

use crate::boundary::{Status, require};
use crate::dispatch::Dispatch;
use crate::wrong_kind::TABLE;

pub trait Kind {
    /// The error for a handle of another kind. It also tells the kinds apart.
    const INVALID: cl_int;
}

#[repr(C)]
struct Object<T> {
    dispatch: &'static Dispatch,
    kind: cl_int,
    value: T,
}

/// One reference to an object.
pub struct Handle<T>(Arc<Object<T>>);

impl<T: Kind> Handle<T> {
    pub fn new(value: T) -> Handle<T> {
        Handle(Arc::new(Object {
            dispatch: &TABLE,
            kind: T::INVALID,
            value,
        }))
    }

    /// A further reference to the object, or `None` if it is null or a driver's.
    ///
    /// # Safety
    /// `raw` is null or a live OpenCL object of any kind.
    pub unsafe fn find(raw: *mut c_void) -> Option<Status<Handle<T>>> {
        let object: *const Object<T> = raw.cast();
        // SAFETY: every object starts with a table, and each of the layer's goes on with its kind.
        unsafe {
            if raw.is_null() || !ptr::eq(raw.cast::<*const Dispatch>().read(), &*TABLE) {
                return None;
            }
            Some(require((*object).kind == T::INVALID, T::INVALID).map(|()| {
                Arc::increment_strong_count(object);
                Handle(Arc::from_raw(object))
            }))
        }
    }

    pub fn raw(&self) -> *mut c_void {
        Arc::as_ptr(&self.0).cast_mut().cast()
    }

    /// Gives this reference to the program.
    pub fn hand_out(self) -> *mut c_void {
        Arc::into_raw(self.0).cast_mut().cast()
    }

    /// Drops a reference that was handed out, and this one.
    ///
    /// # Safety
    /// The program must hold one.
    pub unsafe fn take_back(self) {
        // SAFETY: the caller says so.
        unsafe { Arc::decrement_strong_count(Arc::as_ptr(&self.0)) }
    }

    /// How many references there are besides this one.
    pub fn other_references(&self) -> u32 {
        Arc::strong_count(&self.0) as u32 - 1
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Handle(Arc::clone(&self.0))
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}
