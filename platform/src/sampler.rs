//! Samplers. A kernel asks for their modes when it is given one.

use kiln_icd::boundary::{Properties, Status, require};
use kiln_icd::handle::{Handle, Kind};
use kiln_icd::info::Info;
use kiln_icd::sys::*;

use crate::context::Context;

const MODES: [u32; 3] = [
    CL_SAMPLER_NORMALIZED_COORDS,
    CL_SAMPLER_ADDRESSING_MODE,
    CL_SAMPLER_FILTER_MODE,
];

pub struct Sampler {
    context: Handle<Context>,
    /// The value of each of [`MODES`].
    modes: [u32; 3],
    properties: Properties,
}

impl Kind for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

impl Sampler {
    pub fn new(
        context: Handle<Context>,
        modes @ [normalized, addressing, filter]: [u32; 3],
        properties: Properties,
    ) -> Status<Handle<Sampler>> {
        let is_valid = normalized <= CL_TRUE
            && (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&addressing)
            && (CL_FILTER_NEAREST..=CL_FILTER_LINEAR).contains(&filter);
        require(is_valid, CL_INVALID_VALUE)?;
        Ok(Handle::new(Sampler {
            context,
            modes,
            properties,
        }))
    }

    pub fn with_properties(
        context: Handle<Context>,
        properties: Properties,
    ) -> Status<Handle<Sampler>> {
        let given = properties.values(MODES, CL_INVALID_VALUE)?;
        let mut modes = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
        for (mode, given) in modes.iter_mut().zip(given) {
            *mode = given
                .map_or(Ok(*mode), u32::try_from)
                .or(Err(CL_INVALID_VALUE))?;
        }
        Sampler::new(context, modes, properties)
    }

    pub fn info(this: &Handle<Sampler>, name: u32) -> Status<Info> {
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => Info::of(this.handed_out()),
            CL_SAMPLER_CONTEXT => Info::of(this.context.raw()),
            CL_SAMPLER_PROPERTIES => Info::list(this.properties.words()),
            _ => {
                let position = MODES.iter().position(|&mode| mode == name);
                Info::of(this.modes[position.ok_or(CL_INVALID_VALUE)?])
            }
        })
    }
}
