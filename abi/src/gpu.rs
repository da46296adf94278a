//! The GPUs that Kiln makes machine-specific code for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Each generation of NVIDIA's GPUs, with the version of PTX to write for it, both in tenths.
/// That is the first version that knows the generation, so any driver that runs the card reads it,
/// but none before 6.2, which added `activemask`.
const SM: [(u32, u32); 17] = [
    (50, 62),
    (52, 62),
    (53, 62),
    (60, 62),
    (61, 62),
    (62, 62),
    (70, 62),
    (72, 62),
    (75, 63),
    (80, 70),
    (86, 71),
    (87, 74),
    (89, 78),
    (90, 78),
    (100, 86),
    (103, 88),
    (120, 87),
];

/// The processors that AMD's HSA runtime has run on, as LLVM 22 names them.
const GFX: &str = "gfx801 gfx802 gfx803 gfx805 gfx810 \
    gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c gfx942 gfx950 \
    gfx1010 gfx1011 gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 \
    gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GpuArch {
    Nvidia(Sm),
    Amd(&'static str),
}

/// A generation of NVIDIA's GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sm {
    number: u32,
    ptx_version: u32,
}

impl Sm {
    fn all() -> impl DoubleEndedIterator<Item = Sm> {
        SM.into_iter().map(|(number, ptx_version)| Sm {
            number,
            ptx_version,
        })
    }

    pub fn oldest() -> Sm {
        Sm::all().next().expect("the table has rows")
    }

    /// The newest generation whose PTX runs at this compute capability, as all older PTX does.
    pub fn for_capability(major: u32, minor: u32) -> Option<Sm> {
        Sm::all().rfind(|sm| (sm.number / 10, sm.number % 10) <= (major, minor))
    }

    /// In tenths: 78 is PTX 7.8.
    pub fn ptx_version(self) -> u32 {
        self.ptx_version
    }
}

impl GpuArch {
    pub fn all() -> impl Iterator<Item = GpuArch> {
        let amd = GFX.split(' ').map(GpuArch::Amd);
        Sm::all().map(GpuArch::Nvidia).chain(amd)
    }

    /// The size of a warp or a wavefront.
    pub fn sub_group_size(self) -> u32 {
        match self {
            GpuArch::Amd(name) if !name.starts_with("gfx1") => 64,
            _ => 32,
        }
    }

    pub fn is_nvidia(self) -> bool {
        matches!(self, GpuArch::Nvidia(_))
    }
}

impl fmt::Display for GpuArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            GpuArch::Nvidia(sm) => write!(f, "sm_{}", sm.number),
            GpuArch::Amd(name) => f.write_str(name),
        }
    }
}

impl FromStr for GpuArch {
    type Err = String;

    fn from_str(name: &str) -> Result<GpuArch, String> {
        let found = GpuArch::all().find(|arch| arch.to_string() == name);
        found.ok_or_else(|| {
            let known: Vec<_> = GpuArch::all().map(|arch| arch.to_string()).collect();
            format!("expected one of {}", known.join(", "))
        })
    }
}

impl Serialize for GpuArch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for GpuArch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<GpuArch, D::Error> {
        let name = String::deserialize(deserializer)?;
        name.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_gets_the_newest_generation_that_it_runs() {
        let name = |major, minor| {
            Sm::for_capability(major, minor).map(|sm| GpuArch::Nvidia(sm).to_string())
        };
        assert_eq!(name(9, 0).unwrap(), "sm_90");
        assert_eq!(name(8, 8).unwrap(), "sm_87");
        assert_eq!(name(15, 0).unwrap(), "sm_120");
        assert_eq!(name(3, 7), None);
    }
}
