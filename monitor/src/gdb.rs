//! gdb's interface for code that is made at run time: a list of objects in memory, and a function
//! in which it keeps a breakpoint.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::{LazyLock, Mutex, PoisonError};

#[repr(C)]
struct CodeEntry {
    next: *mut CodeEntry,
    previous: *mut CodeEntry,
    object: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut CodeEntry,
    first: *mut CodeEntry,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[used]
#[unsafe(no_mangle)]
static mut __jit_debug_descriptor: Descriptor = Descriptor {
    version: 1,
    action: 0,
    relevant: ptr::null_mut(),
    first: ptr::null_mut(),
};

#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn __jit_debug_register_code() {
    // SAFETY: it does nothing, but keeps the call and the stores before it.
    unsafe { std::arch::asm!("nop") };
}

static LIST: Mutex<()> = Mutex::new(());

/// Whether a debugger was attached when this was first asked.
pub fn is_debugged() -> bool {
    static IS_DEBUGGED: LazyLock<bool> = LazyLock::new(kiln_os::is_traced);
    *IS_DEBUGGED
}

/// The debugger knows an object for as long as this lives.
pub struct Registration {
    entry: usize,
    _object: Vec<u8>,
}

impl Registration {
    /// The headers of `object`'s sections hold the addresses that they are loaded at.
    pub fn new(object: Vec<u8>) -> Registration {
        let _lock = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        let list = &raw mut __jit_debug_descriptor;
        // SAFETY: the list is changed only under the lock, and holds only live entries.
        unsafe {
            let (next, size) = ((*list).first, object.len() as u64);
            let entry = Box::into_raw(Box::new(CodeEntry {
                next,
                previous: ptr::null_mut(),
                object: object.as_ptr(),
                size,
            }));
            if let Some(next) = next.as_mut() {
                next.previous = entry;
            }
            ((*list).first, (*list).relevant, (*list).action) = (entry, entry, REGISTER);
            __jit_debug_register_code();
            Registration {
                entry: entry.expose_provenance(),
                _object: object,
            }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _lock = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        let (list, entry) = (
            &raw mut __jit_debug_descriptor,
            ptr::with_exposed_provenance_mut::<CodeEntry>(self.entry),
        );
        // SAFETY: as in `new`, and the entry is this one's own.
        unsafe {
            let CodeEntry { next, previous, .. } = *entry;
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            *previous
                .as_mut()
                .map_or(&mut (*list).first, |previous| &mut previous.next) = next;
            ((*list).relevant, (*list).action) = (entry, UNREGISTER);
            __jit_debug_register_code();
            drop(Box::from_raw(entry));
        }
    }
}
