//! The floating-point mode that kernels run in.
//!
//! A driver's thread is not in a known mode: pocl leaves flush-to-zero on after its own kernels,
//! and Intel may use the application's thread, whose mode must come back as it was.
#![allow(unsafe_code)]

use register::{Bits, DEFAULT_MODE, FLUSH_DENORMALS, swap};

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("Kiln cannot set this processor's floating-point mode");

/// Holds the thread in a kernel's mode until dropped.
pub struct FloatMode {
    saved: Bits,
}

impl FloatMode {
    pub fn enter(flushes_denormals: bool) -> FloatMode {
        let saved = swap(
            DEFAULT_MODE
                | if flushes_denormals {
                    FLUSH_DENORMALS
                } else {
                    0
                },
        );
        FloatMode { saved }
    }
}

impl Drop for FloatMode {
    fn drop(&mut self) {
        swap(self.saved);
    }
}

/// MXCSR.
#[cfg(target_arch = "x86_64")]
mod register {
    pub type Bits = u32;

    /// Round to nearest, keep denormals, and mask every exception.
    pub const DEFAULT_MODE: Bits = 0x1f80;
    /// The bits that make denormal results and operands zero.
    pub const FLUSH_DENORMALS: Bits = 0x8040;

    pub fn swap(mode: Bits) -> Bits {
        let mut old = 0u32;
        // SAFETY: both operands are `u32`s on the stack, and `mode` is made of those above or was read from
        // the register, so it has no reserved bit.
        unsafe {
            std::arch::asm!(
                "stmxcsr [{old}]",
                "ldmxcsr [{new}]",
                old = in(reg) &raw mut old,
                new = in(reg) &raw const mode,
                options(nostack),
            );
        }
        old
    }
}

/// FPCR. There is no host code for this processor, but the layer folds constants in this mode.
#[cfg(target_arch = "aarch64")]
mod register {
    pub type Bits = u64;

    pub const DEFAULT_MODE: Bits = 0;
    pub const FLUSH_DENORMALS: Bits = 1 << 24;

    pub fn swap(mode: Bits) -> Bits {
        let old;
        // SAFETY: `mode` is made of those above or was read from the register.
        unsafe {
            std::arch::asm!(
                "mrs {old}, fpcr",
                "msr fpcr, {new}",
                old = out(reg) old,
                new = in(reg) mode,
                options(nostack),
            );
        }
        old
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mode_is_set_and_restored() {
        let flush_to_zero = DEFAULT_MODE | FLUSH_DENORMALS;
        let original = swap(flush_to_zero);
        let guard = FloatMode::enter(false);
        let inside = swap(DEFAULT_MODE);
        drop(guard);
        assert_eq!((inside, swap(original)), (DEFAULT_MODE, flush_to_zero));
    }
}
