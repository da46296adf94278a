//! What a compilation is for. Nothing here knows a device.

/// The width of pointers and of `index`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AddressBits {
    Bits32,
    #[default]
    Bits64,
}

impl AddressBits {
    pub const fn bits(self) -> u32 {
        match self {
            AddressBits::Bits32 => 32,
            AddressBits::Bits64 => 64,
        }
    }

    pub const fn bytes(self) -> u64 {
        self.bits() as u64 / 8
    }

    pub const fn from_bits(bits: u32) -> Option<Self> {
        match bits {
            32 => Some(AddressBits::Bits32),
            64 => Some(AddressBits::Bits64),
            _ => None,
        }
    }
}

/// The kind of code to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// One work-item at a time, with calls to mangled built-ins: SPIR-V, or LLVM IR for SPIR.
    Spir(AddressBits),
    /// Whole work-groups, for the processor that Kiln runs on.
    Host(VectorIsa),
}

impl Target {
    pub const fn address_bits(self) -> AddressBits {
        match self {
            Target::Spir(bits) => bits,
            Target::Host(_) => AddressBits::Bits64,
        }
    }
}

/// A family of processors. [`VectorIsa::cpu`] describes it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum VectorIsa {
    Sse2,
    /// x86-64-v3, which includes fused multiply-add.
    Avx2,
    /// x86-64-v4: AVX-512 F, BW, CD, DQ and VL.
    Avx512,
}

impl VectorIsa {
    pub const ALL: [VectorIsa; 3] = [VectorIsa::Sse2, VectorIsa::Avx2, VectorIsa::Avx512];

    /// The best that this processor has, or `None` if Kiln makes no code for it.
    pub fn detect() -> Option<VectorIsa> {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt),*) => { $(std::is_x86_feature_detected!($feature))&&* };
            }
            Some(if !has!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt") {
                VectorIsa::Sse2
            } else if has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl") {
                VectorIsa::Avx512
            } else {
                VectorIsa::Avx2
            })
        }
        #[cfg(not(target_arch = "x86_64"))]
        None
    }

    /// All that [`VectorIsa::name`] gives, for messages.
    pub const NAMES: &str = "sse2, avx2 or avx512";

    pub const fn name(self) -> &'static str {
        match self {
            VectorIsa::Sse2 => "sse2",
            VectorIsa::Avx2 => "avx2",
            VectorIsa::Avx512 => "avx512",
        }
    }
}

impl std::str::FromStr for VectorIsa {
    type Err = String;

    fn from_str(text: &str) -> Result<VectorIsa, String> {
        let mut all = VectorIsa::ALL.into_iter();
        (all.find(|isa| isa.name() == text)).ok_or_else(|| format!("expected {}", Self::NAMES))
    }
}
