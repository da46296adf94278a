//! Host code: one kernel, prepared once and then compiled for each set of launch facts.

mod alternatives;
mod baseline;
mod checked;
mod explain;

use std::sync::{Arc, OnceLock};

use kiln_abi::host::{EntryLayout, FAST_COMPILE, LaunchFacts, LaunchHints};
use kiln_abi::target::{Target, VectorIsa};
use kiln_dialects::cir;
use kiln_ir::{Module, Report, Verified};
use kiln_vectorizer::VariableBlock;
use serde::{Deserialize, Serialize};

pub use self::alternatives::Alternative;
use self::baseline::Tiering;
pub use self::explain::Explanation;
use crate::cache::Key;
use crate::{Options, stages};

/// A kernel whose code is made, or found in the cache, when a launch asks for it.
#[derive(Clone)]
pub struct HostKernel {
    /// The kernel and what it reaches, as the frontend made them.
    source: Module,
    /// The same with everything inlined. Only code that is not in the cache needs it.
    prepared: OnceLock<Result<Module, Report>>,
    /// The same for baseline code.
    baseline: OnceLock<Result<Module, Report>>,
    tiering: Tiering,
    key: Key,
    kernel: cir::Func,
    variables: Option<Arc<VariableBlock>>,
    /// Whether it runs one part of a non-uniform launch.
    is_part: bool,
    options: Options,
    isa: VectorIsa,
    /// What the vectoriser plans for.
    vectors: Option<VectorIsa>,
    hints: LaunchHints,
}

/// An x86-64 ELF object with one group function.
#[derive(Serialize, Deserialize)]
pub struct HostObject {
    #[serde(with = "serde_bytes")]
    pub object: Vec<u8>,
    pub layout: EntryLayout,
    /// It is baseline code, and [`HostKernel::compile`] would make faster code.
    pub has_successor: bool,
}

impl HostKernel {
    pub(crate) fn new(
        program: &Module,
        name: &str,
        variables: Option<Arc<VariableBlock>>,
        options: &Options,
        isa: VectorIsa,
    ) -> Result<HostKernel, Report> {
        let (source, kernel) = stages::isolate(program, name)?;
        let (isa, planned) = options.settings.isas(isa)?;
        let vectors = options.optimizes().then_some(planned);
        let mut host = HostKernel {
            key: Key::of(&source, &options.settings).and((
                name,
                options,
                isa,
                vectors,
                variables.as_ref().map(|block| block.offsets_in(&source)),
            )),
            tiering: Tiering::of(&source, kernel, variables.as_deref(), options),
            source,
            baseline: OnceLock::new(),
            prepared: OnceLock::new(),
            kernel,
            variables,
            is_part: false,
            options: options.clone(),
            isa,
            vectors,
            hints: LaunchHints::default(),
        };
        host.hints = host.key.get_or_make(|| {
            let (module, vectors) = match host.tiering {
                Tiering::Final => (host.prepared()?, vectors),
                _ => (host.baseline()?, None),
            };
            let mut hints = kiln_vectorizer::launch_hints(module, kernel, vectors);
            // Folding keeps a denormal number that the processor would flush, and which arguments
            // are fixed depends on earlier launches.
            if options.flushes_denormals {
                (hints.divisors, hints.control_args) = Default::default();
            }
            Ok(hints)
        })?;
        Ok(host)
    }

    fn prepared(&self) -> Result<&Module, Report> {
        let prepare = || {
            stages::start_llvm();
            let mut module = self.linked()?;
            if let Some(schedule) = self.options.schedule_to_run() {
                stages::optimize(&mut module, schedule, &self.options)?;
            }
            self.finish_preparing(&mut module).map(|()| module)
        };
        self.prepared
            .get_or_init(prepare)
            .as_ref()
            .map_err(Report::clone)
    }

    fn linked(&self) -> Result<Module, Report> {
        let mut module = self.source.clone();
        if self.options.approximates_functions() {
            kiln_optimizer::approximate_builtins(&mut module);
        }
        stages::link(&mut module, Target::Host(self.isa), &self.options).map(|()| module)
    }

    fn finish_preparing(&self, module: &mut Module) -> Result<(), Report> {
        stages::prepare_for_host(module, self.kernel, &self.options)?;
        self.pass_variables(module);
        Ok(())
    }

    fn pass_variables(&self, module: &mut Module) {
        if let Some(variables) = &self.variables {
            variables.pass_to(module, self.kernel);
        }
    }

    /// Whether the code is to run in the mode that takes denormal numbers for zero.
    pub fn flushes_denormals(&self) -> bool {
        self.options.flushes_denormals
    }

    pub fn hints(&self) -> &LaunchHints {
        &self.hints
    }

    /// The kernel that runs one uniform part of a non-uniform launch. It takes a
    /// [`WholeLaunch`](kiln_abi::host::WholeLaunch) as a last argument.
    pub fn for_parts(&self) -> HostKernel {
        HostKernel {
            key: self.key.and("part"),
            is_part: true,
            ..self.clone()
        }
    }

    pub fn compile(&self, facts: &LaunchFacts) -> Result<HostObject, Report> {
        let generate = || self.lower(self.prepared()?.clone(), self.vectors, facts);
        self.key.and(facts).get_or_make(generate)
    }

    /// Links the code for the launch's images, and gives the facts that hold of all that the kernel
    /// can reach.
    fn meet_launch(&self, module: &mut Module, facts: &LaunchFacts) -> Result<LaunchFacts, Report> {
        let fits_30_bits =
            facts.fits_30_bits && !kiln_vectorizer::follows_pointers(module, self.kernel);
        stages::link_images(module, self.kernel, self.isa, facts, &self.options)?;
        Ok(LaunchFacts {
            fits_30_bits,
            ..facts.clone()
        })
    }

    /// The text of the vectorised cir that [`HostKernel::compile`] would lower.
    pub fn vectorized_text(&self, facts: &LaunchFacts) -> Result<Vec<u8>, Report> {
        let mut module = self.prepared()?.clone();
        self.vectorize(&mut module, self.vectors, facts)?;
        Ok(module.to_string().into_bytes())
    }

    /// The assembly text of the object that [`HostKernel::compile`] would make.
    pub fn assembly(&self, facts: &LaunchFacts) -> Result<Vec<u8>, Report> {
        let (module, _) = self.llvm_dialect(self.prepared()?.clone(), self.vectors, facts)?;
        stages::host_assembly(&module, self.isa)
    }

    fn vectorize(
        &self,
        module: &mut Module,
        vectors: Option<VectorIsa>,
        facts: &LaunchFacts,
    ) -> Result<EntryLayout, Report> {
        if self.is_part {
            kiln_vectorizer::run_as_part(module, self.kernel);
        }
        let facts = &self.meet_launch(module, facts)?;
        stages::build_group_function(module, self.kernel, vectors, facts, &self.options)
    }

    fn llvm_dialect(
        &self,
        mut module: Module,
        vectors: Option<VectorIsa>,
        facts: &LaunchFacts,
    ) -> Result<(Verified, EntryLayout), Report> {
        let layout = self.vectorize(&mut module, vectors, facts)?;
        stages::link_out_of_line(&mut module, self.isa, &self.options)?;
        stages::to_index(&mut module, &self.options)?;
        let mut module = stages::to_llvm(&module, Target::Host(self.isa), &self.options)?;
        if vectors.is_none() {
            module.set_flag(FAST_COMPILE);
        }
        Ok((module, layout))
    }

    fn lower(
        &self,
        module: Module,
        vectors: Option<VectorIsa>,
        facts: &LaunchFacts,
    ) -> Result<HostObject, Report> {
        let (module, layout) = self.llvm_dialect(module, vectors, facts)?;
        Ok(HostObject {
            object: stages::host_object(&module, self.isa)?,
            layout,
            has_successor: false,
        })
    }
}
