//! What a launch would meet on a GPU, for `kiln explain`.

use kiln_abi::host::LaunchFacts;
use kiln_abi::target::Target;
use kiln_abi::variant::DeviceTraits;
use kiln_gpu_passes::{Launch, Usage};
use kiln_ir::{Report, Span};
use kiln_optimizer::remark::{self, Remark, RemarkKind};

use super::Program;
use crate::{Explanation, stages};

impl Program {
    /// About the plain code. `occupancy` is what the driver says of that.
    pub fn explain_for_gpu(
        &self,
        name: &str,
        launch: &Launch,
        facts: &LaunchFacts,
        device: DeviceTraits,
        occupancy: Option<String>,
    ) -> Result<Explanation, Report> {
        let (mut module, _) = stages::isolate(self.cir("an explanation")?, name)?;
        stages::link(&mut module, Target::Spir(self.address_bits), &self.options)?;
        let (mut module, kernel) = self.inlined(module, name)?;
        kiln_optimizer::fix_scalars(&mut module, kernel, &facts.scalars);
        let mut remarks = kiln_gpu_passes::explain(&module, kernel, launch);
        let mut add = |kind, message| remarks.push(Remark::new(Span::UNKNOWN, kind, message));
        if let Some(occupancy) = occupancy {
            add(RemarkKind::Occupancy, occupancy);
        }
        let variants = self.variants(name, facts, launch.global.map(|size| size as usize), device);
        for variant in variants.iter().flat_map(|variants| &variants.list) {
            add(
                RemarkKind::Variant,
                format!("a variant with {variant} would be tried"),
            );
        }
        if let Some(obstacle) = Usage::of(&module, kernel).obstacle {
            add(
                RemarkKind::Missed,
                format!("not coarsened, as the kernel {obstacle}"),
            );
        }
        Ok(Explanation {
            remarks: remark::in_order(remarks, module.span(kernel.0)),
            sources: module.sources,
        })
    }
}
