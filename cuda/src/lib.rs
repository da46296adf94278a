//! NVIDIA's cards, through the `libcuda` that their driver installs. It is loaded on first use.
//!
//! Any thread may make any call. Each makes the card's primary context current, and puts back what
//! was, as the program may use CUDA too.
//!
//! Internal to Kiln: this interface may change in any release.
#![allow(unsafe_code)]

mod card;
mod memory;
mod module;
mod stream;

use std::fmt;

use cudarc::driver::sys::CUresult;

pub use card::{Card, Properties};
pub use memory::Memory;
pub use module::{Function, Grid, Module, Occupancy};
pub use stream::{Rows, Stream};

#[derive(Clone, Debug)]
pub struct Error {
    call: &'static str,
    code: u32,
    /// What the driver's compiler said.
    pub log: String,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub fn is_out_of_memory(&self) -> bool {
        self.code == CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let meaning = match self.code {
            2 => " (out of memory)",
            700 => " (a kernel has left its memory; `--check` on the CPU finds where)",
            701 => " (the group needs too many registers)",
            702 => " (a kernel ran for longer than a card with a display allows)",
            716 => " (a kernel's access was not aligned)",
            _ => "",
        };
        write!(
            f,
            "`{}` failed with CUDA's error {}{meaning}",
            self.call, self.code
        )
    }
}

/// Calls a function of `libcuda`.
macro_rules! cu {
    ($name:ident($($arg:expr),* $(,)?)) => {
        match cudarc::driver::sys::$name($($arg),*) as u32 {
            0 => Ok(()),
            code => Err($crate::Error { call: stringify!($name), code, log: String::new() }),
        }
    };
}
pub(crate) use cu;

/// A handle of the driver's, which any thread may use.
#[derive(Clone, Copy)]
struct Shared<T>(*mut T);

// SAFETY: `libcuda` is safe for threads.
unsafe impl<T> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Shared<T> {}
