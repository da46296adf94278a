//! Kiln's own objects, as a program holds them.
//!
//! A handle is the address of an `Arc`'s contents. Like any driver's object, those start with the
//! address of a dispatch table, which tells Kiln's handles from all others.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use opencl_sys::{CL_SUCCESS, cl_int};

use crate::boundary::{Status, require, status};
use crate::dispatch::{Dispatch, OWN, is_own};

pub trait Kind: Send + Sync + 'static {
    /// The error for a handle of another kind. It also tells the kinds apart.
    const INVALID: cl_int;
}

#[repr(C)]
struct Object<T> {
    dispatch: &'static Dispatch,
    kind: cl_int,
    /// How many of the `Arc`'s references are the program's.
    handed_out: AtomicU32,
    value: T,
}

/// A handle that is used after its end is then refused, for as long as its memory lies unused.
impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        // SAFETY: it is this object's own field.
        unsafe { (&raw mut self.kind).write_volatile(CL_SUCCESS) };
    }
}

/// One reference to an object.
pub struct Handle<T>(Arc<Object<T>>);

pub type Borrowed<T> = ManuallyDrop<Handle<T>>;

impl<T: Kind> Handle<T> {
    pub fn new(value: T) -> Handle<T> {
        Handle(Arc::new(Object {
            dispatch: OWN.get().expect("it is set before the first object"),
            kind: T::INVALID,
            handed_out: AtomicU32::new(0),
            value,
        }))
    }

    /// A further reference to the object, or `None` if it is null or another driver's.
    ///
    /// # Safety
    /// `raw` is null or a live OpenCL object of any kind.
    pub unsafe fn find(raw: *mut c_void) -> Option<Status<Handle<T>>> {
        // SAFETY: the caller says so.
        Some(unsafe { Handle::find_borrowed(raw) }?.map(|found| Handle::clone(&found)))
    }

    /// # Safety
    /// As for [`Handle::borrow`].
    pub unsafe fn find_borrowed(raw: *mut c_void) -> Option<Status<Borrowed<T>>> {
        let object: *const Object<T> = raw.cast();
        // SAFETY: each of Kiln's objects has its kind after its table.
        unsafe {
            is_own(raw).then(|| {
                require((*object).kind == T::INVALID, T::INVALID)?;
                Ok(ManuallyDrop::new(Handle(Arc::from_raw(object))))
            })
        }
    }

    /// As [`Handle::find`], where no other driver's object is right.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn of(raw: *mut c_void) -> Status<Handle<T>> {
        // SAFETY: the caller says so.
        unsafe { Handle::find(raw) }.unwrap_or(Err(T::INVALID))
    }

    /// As [`Handle::of`], but it takes no reference, which the busiest calls would feel.
    ///
    /// # Safety
    /// `raw` is null, or an OpenCL object that outlives the result.
    pub unsafe fn borrow(raw: *mut c_void) -> Status<Borrowed<T>> {
        // SAFETY: the caller says so.
        unsafe { Handle::find_borrowed(raw) }.unwrap_or(Err(T::INVALID))
    }

    /// `clRetain…`
    ///
    /// # Safety
    /// As for [`Handle::find`].
    pub unsafe fn retain(raw: *mut c_void) -> cl_int {
        // SAFETY: the caller says so.
        status(|| unsafe { Handle::<T>::of(raw) }.map(|handle| _ = handle.hand_out()))
    }

    /// `clRelease…`
    ///
    /// # Safety
    /// As for [`Handle::find`].
    pub unsafe fn release(raw: *mut c_void) -> cl_int {
        // SAFETY: the caller says so.
        status(|| unsafe { Handle::<T>::of(raw) }?.take_back())
    }

    pub fn raw(&self) -> *mut c_void {
        Arc::as_ptr(&self.0).cast_mut().cast()
    }

    /// Gives this reference to the program.
    pub fn hand_out(self) -> *mut c_void {
        self.0.handed_out.fetch_add(1, Ordering::Relaxed);
        Arc::into_raw(self.0).cast_mut().cast()
    }

    /// Drops a reference that was handed out, and this one. It is an error if there is none.
    pub fn take_back(self) -> Status {
        let one_less = |count: u32| count.checked_sub(1);
        let before =
            (self.0.handed_out).fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_less);
        // SAFETY: `hand_out` has left that reference to the count.
        let release = |_| unsafe { Arc::decrement_strong_count(Arc::as_ptr(&self.0)) };
        before.map(release).map_err(|_| T::INVALID)
    }

    /// How many references the program holds.
    pub fn handed_out(&self) -> u32 {
        self.0.handed_out.load(Ordering::Relaxed)
    }

    /// How many references there are besides this one, Kiln's own included.
    pub fn other_references(&self) -> u32 {
        Arc::strong_count(&self.0) as u32 - 1
    }

    /// Tells whether the object is still alive, and can keep it so.
    pub fn watch(&self) -> Weak<dyn Send + Sync> {
        Arc::<Object<T>>::downgrade(&self.0)
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Handle(Arc::clone(&self.0))
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}
