//! Host code: one kernel, prepared once and then compiled for each set of launch facts.

mod alternatives;
mod checked;
mod explain;
mod lines;
mod preparation;
mod tiers;

use std::sync::{Arc, OnceLock};

use kiln_abi::debug::Declarations;
use kiln_abi::host::{
    BASELINE, EntryLayout, FAST_COMPILE, LaunchFacts, LaunchHints, SCALAR_ITEMS, Tier,
    VECTOR_BASELINE,
};
use kiln_abi::target::{Target, VectorIsa};
use kiln_dialects::cir;
use kiln_ir::{Module, Report, Verified};
use kiln_monitor::{Activity, timed};
use kiln_vectorizer::{FrameSlot, VariableBlock};
use serde::{Deserialize, Serialize};

pub use self::alternatives::Alternative;
pub use self::explain::Explanation;
use self::preparation::MOST_INLINED;
pub use self::tiers::{Draft, Profile};
use crate::cache::Key;
use crate::{Options, stages};

/// A kernel whose code is made, or found in the cache, when a launch asks for it.
#[derive(Clone)]
pub struct HostKernel {
    /// The kernel and what it reaches, as the frontend made them.
    source: Module,
    /// Only code that is not in the cache needs these.
    shared: OnceLock<Result<Module, Report>>,
    prepared: OnceLock<Result<Module, Report>>,
    inlined_size: usize,
    /// The one that the settings ask for.
    tier: Option<Tier>,
    was_seen_before: bool,
    key: Key,
    kernel: cir::Func,
    variables: Option<Arc<VariableBlock>>,
    /// Whether it runs one part of a non-uniform launch.
    is_part: bool,
    options: Options,
    isa: VectorIsa,
    /// What the vectoriser plans for.
    vectors: Option<VectorIsa>,
    survey: Survey,
    /// Whether its code says which line each instruction is from.
    has_lines: bool,
    /// Where each op of `source` starts.
    positions: OnceLock<Vec<u32>>,
    declarations: Arc<Declarations>,
    /// Set with `shared`, if variables are described.
    frame: OnceLock<Vec<FrameSlot>>,
}

/// What is known of a kernel without preparing it again.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Survey {
    hints: LaunchHints,
    /// About how many its optimised code is made from.
    ops: usize,
    /// It has vectors, and gives the same bits whether they are kept or split.
    may_keep_vectors: bool,
}

/// An x86-64 ELF object with one group function.
#[derive(Clone, Serialize, Deserialize)]
pub struct HostObject {
    #[serde(with = "serde_bytes")]
    pub object: Vec<u8>,
    pub layout: EntryLayout,
    pub fingerprint: Fingerprint,
    rows: Vec<lines::Row>,
}

/// Of what LLVM was given. Baseline code has zeros.
pub type Fingerprint = [u8; 32];

fn fingerprint(module: &Module) -> Fingerprint {
    blake3::hash(module.to_string().as_bytes()).into()
}

impl HostKernel {
    pub(crate) fn new(
        (program, declarations): (&Module, &Arc<Declarations>),
        name: &str,
        variables: Option<Arc<VariableBlock>>,
        options: &Options,
        isa: VectorIsa,
    ) -> Result<HostKernel, Report> {
        let (source, kernel) = stages::isolate(program, name)?;
        let (isa, planned) = options.settings.isas(isa)?;
        let vectors = options.optimizes().then_some(planned);
        let has_lines = options.has_debug_info() || kiln_monitor::wants_lines();
        let mut host = HostKernel {
            key: Key::for_build(&source, options).and((
                name,
                has_lines,
                isa,
                vectors,
                variables.as_ref().map(|block| block.offsets_in(&source)),
            )),
            inlined_size: kiln_optimizer::inlined_size(&source, kernel),
            tier: options.settings.tier()?,
            was_seen_before: false,
            source,
            shared: OnceLock::new(),
            prepared: OnceLock::new(),
            kernel,
            variables,
            is_part: false,
            options: options.clone(),
            isa,
            vectors,
            survey: Survey::default(),
            has_lines,
            positions: OnceLock::new(),
            declarations: Arc::clone(declarations),
            frame: OnceLock::new(),
        };
        let known = host.key.get();
        host.was_seen_before = known.is_some();
        let make = || host.make_survey().inspect(|survey| host.key.put(survey));
        host.survey = known.map_or_else(make, Ok)?;
        Ok(host)
    }

    fn make_survey(&self) -> Result<Survey, Report> {
        let module = self.shared()?;
        // Another variant of a huge kernel would cost seconds.
        let vectors = self.vectors.filter(|_| !self.is_huge());
        let mut hints = kiln_vectorizer::launch_hints(module, self.kernel, vectors);
        // Folding keeps a denormal number that the processor would flush, and which arguments
        // are fixed depends on earlier launches.
        if self.options.flushes_denormals {
            (hints.divisors, hints.control_args) = Default::default();
        }
        let ops = module.nested_ops(module.root()).len();
        Ok(Survey {
            hints,
            ops: match self.inlined_size {
                // Most of what the frontend emits is loads and stores of variables.
                size if self.is_huge() && size <= MOST_INLINED => ops.max(size / 4),
                _ => ops,
            },
            may_keep_vectors: !kiln_optimizer::has_fast_math(&self.source)
                && !self.options.approximates_functions()
                && !self.options.flushes_denormals
                && kiln_vectorizer::has_own_vectors(&self.source),
        })
    }

    /// Whether the code is to run in the mode that takes denormal numbers for zero.
    pub fn flushes_denormals(&self) -> bool {
        self.options.flushes_denormals
    }

    pub fn name(&self) -> &str {
        self.kernel.name(&self.source)
    }

    pub fn has_lines(&self) -> bool {
        self.has_lines
    }

    /// Whether a debugger can make use of its code.
    pub fn has_debug_info(&self) -> bool {
        self.options.has_debug_info()
    }

    pub fn hints(&self) -> &LaunchHints {
        &self.survey.hints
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

    /// Optimised code, as the cost model has it.
    pub fn compile(&self, facts: &LaunchFacts) -> Result<HostObject, Report> {
        self.compile_leaning(facts, &[])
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
        let _timed = timed(
            Activity::Compilation,
            format_args!("vectorise {}", self.name()),
        );
        let layout = self.vectorize(&mut module, vectors, facts)?;
        stages::link_out_of_line(&mut module, self.isa, &self.options)?;
        stages::to_index(&mut module, &self.options)?;
        let has_scalar_items = module.attr(module.root(), SCALAR_ITEMS).is_some();
        let mut module = stages::to_llvm(&module, Target::Host(self.isa), &self.options)?;
        if has_scalar_items {
            module.set_flag(SCALAR_ITEMS);
        }
        if vectors.is_none() {
            module.set_flag(FAST_COMPILE);
        }
        if self.frame.get().is_some() {
            module.set_flag(BASELINE);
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
        self.object(&module, layout)
    }

    fn object(&self, module: &Verified, layout: EntryLayout) -> Result<HostObject, Report> {
        // Baseline code has no rivals, and no time to lose.
        let is_baseline = [BASELINE, VECTOR_BASELINE]
            .into_iter()
            .any(|flag| module.attr(module.root(), flag).is_some());
        let fingerprint = if is_baseline {
            [0; 32]
        } else {
            fingerprint(module)
        };
        let _timed = timed(
            Activity::Compilation,
            format_args!("generate code for {}", self.name()),
        );
        let (info, ops) = self.debug_info(module).unzip();
        let object = stages::host_object(module, info.as_ref(), self.isa)?;
        Ok(HostObject {
            rows: ops
                .and_then(|ops| lines::rows(&object, &ops))
                .unwrap_or_default(),
            object,
            layout,
            fingerprint,
        })
    }
}
