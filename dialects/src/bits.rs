//! Integers of any width up to 64 bits, held in 64.

/// The low `bits` of `value`, as a signed number.
pub const fn sign_extend(value: i64, bits: u32) -> i64 {
    let unused = 64u32.saturating_sub(bits);
    value << unused >> unused
}

/// The low `bits` of `value`, as an unsigned number.
pub const fn zero_extend(value: i64, bits: u32) -> u64 {
    let unused = 64u32.saturating_sub(bits);
    (value as u64) << unused >> unused
}
