//! POSIX's calls for signals. A handler may make them all.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::{mem, ptr};

pub type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

pub fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid action, and the call only writes it.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

/// It keeps the mask and the flags of `like`.
pub fn handle(signal: c_int, handler: Handler, mut like: libc::sigaction) {
    like.sa_sigaction = handler as usize;
    like.sa_flags |= libc::SA_SIGINFO;
    // SAFETY: the handler has the type that the flag says, and Kiln's libraries are never unloaded.
    unsafe { libc::sigaction(signal, &like, ptr::null_mut()) };
}

pub fn unblock(signal: c_int) {
    // SAFETY: zeros are an empty set.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigaddset(&mut set, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, ptr::null_mut());
    }
}
