//! What the consumer of the module can take.

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Version {
    /// What every OpenCL driver that takes SPIR-V reads.
    #[default]
    V1_0,
    V1_1,
    V1_2,
    V1_3,
    V1_4,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Hints that need a later version are left out. A module declares the lowest that it needs.
    pub highest_version: Version,
}
