//! Host code: one kernel, prepared once and then compiled for each set of launch facts.

use kiln_dialects::cir;
use kiln_dialects::host::{EntryLayout, LaunchFacts};
use kiln_dialects::target::{Target, VectorIsa};
use kiln_ir::{Module, Report};

use crate::{Options, stages};

/// A kernel with everything that it calls inlined.
pub struct HostKernel {
    module: Module,
    kernel: cir::Func,
    options: Options,
    isa: VectorIsa,
    /// What the vectoriser plans for.
    vectors: Option<VectorIsa>,
    observes_groups: bool,
}

/// An x86-64 ELF object with one group function.
pub struct HostObject {
    pub object: Vec<u8>,
    pub layout: EntryLayout,
}

impl HostKernel {
    pub(crate) fn new(
        program: &Module,
        name: &str,
        options: &Options,
        isa: VectorIsa,
    ) -> Result<HostKernel, Report> {
        let (mut module, kernel) = stages::isolate(program, name)?;
        stages::link(&mut module, Target::Host(isa))?;
        if let Some(schedule) = options.schedule_to_run() {
            stages::optimize(&mut module, schedule)?;
        }
        stages::prepare_for_host(&mut module, kernel)?;
        Ok(HostKernel {
            observes_groups: kiln_optimizer::workgroup::observes_groups(&module, kernel),
            module,
            kernel,
            options: options.clone(),
            isa,
            vectors: options.optimizes().then_some(planned_isa(isa)?),
        })
    }

    /// If not, every local size gives the same result.
    pub fn observes_groups(&self) -> bool {
        self.observes_groups
    }

    pub fn compile(&self, facts: &LaunchFacts) -> Result<HostObject, Report> {
        let mut module = self.module.clone();
        let layout = stages::build_group_function(&mut module, self.kernel, self.vectors, facts)?;
        stages::to_index(&mut module, &self.options)?;
        let module = stages::to_llvm(&module, Target::Host(self.isa), &self.options)?;
        let object = stages::host_object(&module, self.isa)?;
        Ok(HostObject { object, layout })
    }
}

/// `KILN_VECTOR_ISA` lets tests try another processor's widths and masks. LLVM still makes only
/// instructions that this one has.
fn planned_isa(actual: VectorIsa) -> Result<VectorIsa, Report> {
    match std::env::var("KILN_VECTOR_ISA")
        .unwrap_or_default()
        .as_str()
    {
        "" => Ok(actual),
        "sse2" => Ok(VectorIsa::Sse2),
        "avx2" => Ok(VectorIsa::Avx2),
        "avx512" => Ok(VectorIsa::Avx512),
        other => Err(Report::message(format!(
            "KILN_VECTOR_ISA is `{other}`, but must be sse2, avx2 or avx512"
        ))),
    }
}
