//! What the consumer of the module can take.

use std::fmt;
use std::str::FromStr;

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

impl Version {
    pub const ALL: [Version; 5] = {
        use Version::*;
        [V1_0, V1_1, V1_2, V1_3, V1_4]
    };
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", *self as u32)
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Version, Self::Err> {
        let found = Version::ALL.into_iter().find(|v| v.to_string() == text);
        found.ok_or("expected 1.0, 1.1, 1.2, 1.3 or 1.4")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Hints that need a later version are left out. A module declares the lowest that it needs.
    pub highest_version: Version,
    /// A module declares no version below this one.
    pub lowest_version: Version,
    /// Instructions say where in the source they are from.
    pub has_lines: bool,
}
