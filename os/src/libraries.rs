//! The system's libraries. Those that kernels call are opened on first need, and stay open.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::sync::OnceLock;

use libloading::Library;

struct LazyLibrary {
    file: &'static str,
    opened: OnceLock<Option<Library>>,
}

/// A search of libm goes on to the C library, which it depends on.
static LIBM: LazyLibrary = LazyLibrary::new("libm.so.6");
/// The helpers that LLVM expects of compiler-rt, such as conversions of `half`.
static LIBGCC: LazyLibrary = LazyLibrary::new("libgcc_s.so.1");

impl LazyLibrary {
    const fn new(file: &'static str) -> LazyLibrary {
        LazyLibrary {
            file,
            opened: OnceLock::new(),
        }
    }

    fn open(&self) -> Option<&Library> {
        // SAFETY: these are system libraries whose initialisers ask nothing of the caller.
        let open = || unsafe { Library::new(self.file) }.ok();
        self.opened.get_or_init(open).as_ref()
    }

    fn find(&self, name: &str) -> Option<usize> {
        // SAFETY: the symbol is only taken as an address.
        let symbol = unsafe { self.open()?.get::<*const u8>(name) }.ok()?;
        Some(symbol.expose_provenance())
    }
}

/// The address of a function of the C library, the maths library or the compiler's runtime.
pub fn library_function(name: &str) -> Option<usize> {
    LIBM.find(name).or_else(|| LIBGCC.find(name))
}

/// Whether this process has loaded the library of this name or path.
pub fn is_loaded(name: &OsStr) -> bool {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
    // SAFETY: nothing is loaded, so no initialiser runs.
    unsafe { libloading::os::unix::Library::open(Some(name), flags) }.is_ok()
}
