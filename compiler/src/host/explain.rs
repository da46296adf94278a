//! What the pipeline decides about a kernel, for `kiln explain`.

use kiln_abi::host::LaunchFacts;
use kiln_ir::{Report, SourceMap};
use kiln_optimizer::remark::Remark;

use super::HostKernel;

pub struct Explanation {
    pub sources: SourceMap,
    pub remarks: Vec<Remark>,
}

impl HostKernel {
    /// Builds the group function that [`HostKernel::compile`] would, and stops there.
    pub fn explain(&self, facts: &LaunchFacts) -> Result<Explanation, Report> {
        let mut module = self.prepared()?.clone();
        let facts = &self.meet_launch(&mut module, facts)?;
        kiln_vectorizer::assume_launch(&mut module, self.kernel, self.vectors, facts);
        let mut remarks = kiln_vectorizer::explain(&mut module, self.kernel)?;
        remarks.extend(kiln_optimizer::costly_ops(&self.source));
        remarks.sort_by_key(|remark| remark.span.start);
        Ok(Explanation {
            remarks,
            sources: module.sources,
        })
    }
}
