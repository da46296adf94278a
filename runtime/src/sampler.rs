//! The driver's samplers. Native code needs only their modes.
#![allow(unsafe_code)]

use std::sync::Arc;

use kiln_abi::image::{Addressing, SamplerMode};
use opencl3::memory::{CL_ADDRESS_NONE, CL_FILTER_LINEAR, CL_FILTER_NEAREST, Sampler as ClSampler};

use crate::error::During;
use crate::{Context, Error, Result};

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Sampler(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    raw: ClSampler,
    mode: SamplerMode,
    context: Context,
}

// SAFETY: OpenCL lets any thread use a sampler at any time.
unsafe impl Sync for Shared {}

impl Sampler {
    pub fn new(context: &Context, mode: SamplerMode) -> Result<Sampler> {
        let addressing = CL_ADDRESS_NONE + mode.addressing as u32;
        let filter = if mode.linear {
            CL_FILTER_LINEAR
        } else {
            CL_FILTER_NEAREST
        };
        // The call that replaces this one is missing from OpenCL 1.2 drivers.
        #[allow(deprecated)]
        let raw = ClSampler::create(context.raw(), mode.normalized.into(), addressing, filter);
        Sampler::wrap(context, raw.during("create a sampler")?)
    }

    /// Takes over a sampler of `context`.
    pub fn wrap(context: &Context, raw: ClSampler) -> Result<Sampler> {
        const ACTION: &str = "describe a sampler";
        let code = raw.addressing_mode().during(ACTION)?;
        let addressing = Addressing::ALL.get(code.wrapping_sub(CL_ADDRESS_NONE) as usize);
        let unknown = || Error::Argument(format!("{code:#x} is no addressing mode"));
        Ok(Sampler(Arc::new(Shared {
            mode: SamplerMode {
                normalized: raw.normalized_coords().during(ACTION)?,
                addressing: *addressing.ok_or_else(unknown)?,
                linear: raw.filter_mode().during(ACTION)? == CL_FILTER_LINEAR,
            },
            raw,
            context: context.clone(),
        })))
    }

    pub fn mode(&self) -> SamplerMode {
        self.0.mode
    }

    pub fn context(&self) -> &Context {
        &self.0.context
    }

    pub fn raw(&self) -> &ClSampler {
        &self.0.raw
    }
}
