//! What the compiler may ask about a processor. Passes ask this record, and never which family it is.

use crate::target::VectorIsa;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    /// The least processor of the family, as LLVM names it.
    pub llvm_name: &'static str,
    /// What it has beyond that one, as LLVM spells it.
    pub llvm_features: &'static [&'static str],
    pub register_bits: u32,
    /// How many vector registers there are.
    pub registers: usize,
    /// Whether a mask has a register of its own, with a bit for each lane. Else it is a vector.
    pub has_mask_registers: bool,
    /// The narrowest element that a load or store takes a mask for, if any does.
    pub masked_access_bits: Option<u32>,
    /// Whether gathers and scatters beat an access for each lane that takes its address from a vector.
    pub has_fast_gathers: bool,
    /// How many 32-bit words one instruction picks from by a vector of indices, if that is worth using.
    pub table_words: Option<u32>,
    pub has_fma: bool,
    /// Whether one instruction rounds a floating-point number to a whole one.
    pub has_rounding: bool,
    /// Whether one instruction adds up the products of four unsigned and four signed bytes.
    pub has_byte_dots: bool,
    /// Whether one instruction converts a floating-point number to an unsigned integer.
    pub has_unsigned_conversions: bool,
    /// Whether one instruction scales a floating-point number by a power of two, and others take it apart.
    pub has_exponent_ops: bool,
    /// Whether one instruction computes any bitwise function of three registers.
    pub has_ternary_logic: bool,
    /// The least size of a page. An access that stays within one faults in all lanes or in none.
    pub page_bytes: u32,
    pub cache_line_bytes: u32,
    /// Whether no access passes an atomic update, whatever order that asks for.
    pub has_fencing_atomics: bool,
}

const SSE2: Cpu = Cpu {
    llvm_name: "x86-64",
    llvm_features: &[],
    register_bits: 128,
    registers: 16,
    has_mask_registers: false,
    masked_access_bits: None,
    has_fast_gathers: false,
    table_words: None,
    has_fma: false,
    has_rounding: false,
    has_byte_dots: false,
    has_unsigned_conversions: false,
    has_exponent_ops: false,
    has_ternary_logic: false,
    page_bytes: 4096,
    cache_line_bytes: 64,
    has_fencing_atomics: true,
};

const AVX2: Cpu = Cpu {
    llvm_name: "x86-64-v3",
    register_bits: 256,
    masked_access_bits: Some(32),
    has_fma: true,
    has_rounding: true,
    ..SSE2
};

const AVX512: Cpu = Cpu {
    llvm_name: "x86-64-v4",
    register_bits: 512,
    registers: 32,
    has_mask_registers: true,
    masked_access_bits: Some(1),
    has_fast_gathers: true,
    table_words: Some(32),
    has_unsigned_conversions: true,
    has_exponent_ops: true,
    has_ternary_logic: true,
    ..AVX2
};

const AVX512_VNNI: Cpu = Cpu {
    llvm_features: &["+avx512vnni"],
    has_byte_dots: true,
    ..AVX512
};

impl VectorIsa {
    /// It has the extensions of this processor that change no result and no plan.
    pub fn cpu(self) -> &'static Cpu {
        match self {
            VectorIsa::Sse2 => &SSE2,
            VectorIsa::Avx2 => &AVX2,
            #[cfg(target_arch = "x86_64")]
            VectorIsa::Avx512 if std::is_x86_feature_detected!("avx512vnni") => &AVX512_VNNI,
            VectorIsa::Avx512 => &AVX512,
        }
    }
}
