//! The driver's samplers. Native code needs only their modes.
#![allow(unsafe_code)]

use std::sync::Arc;

use kiln_abi::image::{Addressing, SamplerMode};
use kiln_icd::sys::*;

use crate::cl::{ClSampler, cl};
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

impl Sampler {
    pub fn new(context: &Context, mode: SamplerMode) -> Result<Sampler> {
        let addressing = CL_ADDRESS_NONE + mode.addressing as u32;
        let filter = if mode.linear {
            CL_FILTER_LINEAR
        } else {
            CL_FILTER_NEAREST
        };
        let (raw, normalized) = (context.raw().get(), mode.normalized.into());
        // SAFETY: the context is alive. The call that replaces this one is missing from OpenCL 1.2.
        let raw = unsafe {
            ClSampler::create(|code| {
                cl!(clCreateSampler(raw, normalized, addressing, filter, code))
            })
        };
        Sampler::wrap(context, raw.during("create a sampler")?)
    }

    /// Takes over a sampler of `context`.
    pub fn wrap(context: &Context, raw: ClSampler) -> Result<Sampler> {
        const ACTION: &str = "describe a sampler";
        let ask = |name| raw.ask::<u32>(name).during(ACTION);
        let code = ask(CL_SAMPLER_ADDRESSING_MODE)?;
        let addressing = Addressing::ALL.get(code.wrapping_sub(CL_ADDRESS_NONE) as usize);
        let unknown = || Error::Argument(format!("{code:#x} is no addressing mode"));
        Ok(Sampler(Arc::new(Shared {
            mode: SamplerMode {
                normalized: ask(CL_SAMPLER_NORMALIZED_COORDS)? != CL_FALSE,
                addressing: *addressing.ok_or_else(unknown)?,
                linear: ask(CL_SAMPLER_FILTER_MODE)? == CL_FILTER_LINEAR,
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
