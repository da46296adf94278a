//! The floating-point mode that kernels run in.
//!
//! A driver's thread is not in a known mode: pocl leaves flush-to-zero on after its own kernels,
//! and Intel may use the application's thread, whose mode must come back as it was.
#![allow(unsafe_code)]

/// Round to nearest, keep denormals, and mask every exception.
const DEFAULT_MODE: u32 = 0x1f80;

/// The bits that make denormal results and operands zero.
const FLUSH_DENORMALS: u32 = 0x8040;

/// Holds the thread in a kernel's mode until dropped.
pub struct FloatMode {
    saved: u32,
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

#[cfg(target_arch = "x86_64")]
fn swap(mode: u32) -> u32 {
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

/// Other processors have no native route.
#[cfg(not(target_arch = "x86_64"))]
fn swap(mode: u32) -> u32 {
    mode
}

#[cfg(all(test, target_arch = "x86_64"))]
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
