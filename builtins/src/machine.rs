//! Where a body runs.

use kiln_abi::gpu::GpuArch;
use kiln_abi::target::Target;

/// What bodies for a GPU are compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    pub arch: GpuArch,
    /// The build options allow the bounds of fast math.
    pub is_relaxed: bool,
}

/// What bodies may ask about where they run.
#[derive(Clone, Copy)]
pub(crate) enum Machine {
    Other(Target),
    Gpu(Gpu),
}

impl Machine {
    pub fn is_fused(self) -> bool {
        match self {
            Machine::Other(target) => matches!(target, Target::Host(isa) if isa.cpu().has_fma),
            Machine::Gpu(_) => true,
        }
    }

    pub fn has_exponent_ops(self) -> bool {
        matches!(self, Machine::Other(Target::Host(isa)) if isa.cpu().has_exponent_ops)
    }

    /// Whether a tag of a section's heading holds, if it is one about the machine.
    pub fn has_tag(self, tag: &str) -> Option<bool> {
        let gpu = match self {
            Machine::Gpu(gpu) => Some(gpu),
            Machine::Other(_) => None,
        };
        Some(match tag {
            "host" => matches!(self, Machine::Other(Target::Host(_))),
            "gpu" => gpu.is_some(),
            "nvidia" => gpu.is_some_and(|gpu| gpu.arch.is_nvidia()),
            "amd" => gpu.is_some_and(|gpu| !gpu.arch.is_nvidia()),
            "relaxed" => gpu.is_some_and(|gpu| gpu.is_relaxed),
            _ => return None,
        })
    }
}

impl From<Target> for Machine {
    fn from(target: Target) -> Machine {
        Machine::Other(target)
    }
}
