//! Tables of OpenCL's functions: the layer's own, and that of what lies below it.
#![allow(unsafe_code)]

use std::mem;
use std::sync::OnceLock;

use opencl_sys::cl_icd::cl_icd_dispatch;

pub struct Dispatch(pub cl_icd_dispatch);

// SAFETY: the table holds only the addresses of functions, and never changes.
unsafe impl Send for Dispatch {}
// SAFETY: as above.
unsafe impl Sync for Dispatch {}

impl Dispatch {
    pub fn empty() -> Dispatch {
        // SAFETY: every entry may be null.
        Dispatch(unsafe { mem::zeroed() })
    }
}

/// Both are set when the first loader starts the layer.
pub static OWN: OnceLock<Dispatch> = OnceLock::new();
pub static BELOW: OnceLock<Dispatch> = OnceLock::new();

/// The loader fills each null entry with the function below.
pub fn own() -> &'static cl_icd_dispatch {
    &OWN.get().expect("the loader has set the layer up").0
}

/// The next layer's functions, or those that lead to an object's driver.
pub fn below() -> &'static cl_icd_dispatch {
    &BELOW.get().expect("the loader has set the layer up").0
}
