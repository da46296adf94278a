//! One source, and the code that is made from it.

mod explain;
mod gpu;
mod specialized;
mod subset;

pub use self::specialized::Variants;

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use kiln_abi::debug::{DebugInfo, Declarations};
use kiln_abi::gpu::GpuArch;
use kiln_abi::host::{LaunchHints, Variables};
use kiln_abi::signature::KernelSignature;
use kiln_abi::target::{AddressBits, Target, VectorIsa};
use kiln_dialects::cir::{Alloca, Global};
use kiln_frontend::{Compiled, Refusal};
use kiln_ir::{AddressSpace, Diagnostic, Module, Report, Span, Verified};
use kiln_llvm_client::Output;
use kiln_vectorizer::VariableBlock;
use serde_bytes::ByteBuf;

use crate::cache::Key;
use crate::debug_info::Describer;
use crate::import::{import, is_llvm_ir, is_spirv};
use crate::stages::{self, Stage};
use crate::trace::Trace;
use crate::{HostKernel, Options, Schedule, SpirvVersion, Unit, cpp};

/// What [`Program::emit`] can make. All run one work-item at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmitKind {
    Spirv,
    SpirvAsm,
    Llvm,
    Bitcode,
    /// PTX for NVIDIA, or a relocatable code object for AMD.
    Gpu(GpuArch),
    /// That object for AMD, linked.
    Hsaco(GpuArch),
    /// What the frontend made.
    Cir,
    /// Optimised cir with index ops.
    Index,
    /// The llvm dialect.
    Mlir,
}

/// The bytes of the variables that a kernel and its functions declare, before optimisation.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryUse {
    pub local: u64,
    /// For each work-item.
    pub private: u64,
}

/// A source that has passed the frontend, or the verifier if it is IR text.
pub struct Program {
    module: Module,
    stage: Stage,
    options: Options,
    address_bits: AddressBits,
    warnings: Report,
    kernels: Vec<KernelSignature>,
    refusals: Vec<Refusal>,
    declarations: Arc<Declarations>,
    variables: OnceLock<Result<Option<Arc<VariableBlock>>, Report>>,
    /// The cir of a module of the llvm dialect.
    raised: OnceLock<Result<Module, Report>>,
    lowered: OnceLock<Result<Verified, Report>>,
    key: OnceLock<Key>,
}

impl Program {
    /// Reads OpenCL C, IR text if `name` ends in `.mlir`, or the [`source_text`](crate::source_text)
    /// of a `.ll`, `.bc` or `.spv` file.
    pub fn compile(
        name: &str,
        text: &str,
        options: &Options,
        address_bits: AddressBits,
    ) -> Result<Program, Report> {
        let (mut refusals, mut declarations) = Default::default();
        let (mut module, warnings) = if name.ends_with(".mlir") {
            (
                stages::read_ir(name, text, address_bits)?,
                Report::default(),
            )
        } else if is_spirv(name) {
            let read = stages::read_ir(&format!("{name} (as read)"), text, address_bits)?;
            (stages::raise(&read, options)?, Report::default())
        } else if is_llvm_ir(name) {
            import(name, text, address_bits)?
        } else if cpp::is_cpp(name, options) {
            let (assembly, said) = cpp::compile(name, text, options)?;
            let (imported, mut warnings) = import(name, &assembly, address_bits)?;
            let said = Some(said.trim_end()).filter(|said| !said.is_empty());
            warnings.diagnostics.extend(
                said.map(|said| Diagnostic::warning(Span::UNKNOWN, format!("clang says:\n{said}"))),
            );
            (stages::raise(&imported, options)?, warnings)
        } else {
            let compiled = stages::frontend(name, text, options, address_bits)?;
            (refusals, declarations) = (compiled.refusals, compiled.declarations);
            (compiled.module, compiled.warnings)
        };
        if Stage::of(&module) == Stage::Llvm && options.schedule.is_some() {
            module = stages::raise(&module, options)?;
        }
        let stage = Stage::of(&module);
        if stage > Stage::Cir && options.schedule.is_some() {
            let stage = stage.name();
            return Err(Report::message(format!(
                "a schedule works on cir, but {name} is already at the `{stage}` stage"
            )));
        }
        let compiled = Compiled {
            module,
            warnings,
            refusals,
            declarations,
        };
        Ok(Program::new(compiled, stage, options, address_bits))
    }

    /// Compiles at least one source, and links them all. What the options say of the stages after
    /// the frontend is taken from the first.
    pub fn link(units: &[Unit], address_bits: AddressBits) -> Result<Program, Report> {
        let Unit {
            name,
            text,
            options,
        } = &units[0];
        if units.len() == 1 {
            return Program::compile(name, text, options, address_bits);
        }
        let trace = Trace::start(&options.settings);
        let parts = units.iter().map(|unit| unit.for_frontend(address_bits));
        let compiled = kiln_frontend::link(&parts.collect::<Result<Vec<_>, _>>()?)?;
        trace.finish("frontend", &compiled.module)?;
        Ok(Program::new(compiled, Stage::Cir, options, address_bits))
    }

    fn new(
        compiled: Compiled,
        stage: Stage,
        options: &Options,
        address_bits: AddressBits,
    ) -> Program {
        let Compiled {
            module,
            warnings,
            refusals,
            declarations,
        } = compiled;
        let kernels = module.ops(module.body());
        let mut kernels: Vec<_> = kernels
            .filter_map(|op| KernelSignature::of(&module, op))
            .collect();
        for refusal in &refusals {
            kernels.insert(refusal.position, refusal.signature.clone());
        }
        Program {
            kernels,
            refusals,
            declarations: Arc::new(declarations),
            variables: OnceLock::new(),
            stage,
            module,
            options: options.clone(),
            address_bits,
            warnings,
            raised: OnceLock::new(),
            lowered: OnceLock::new(),
            key: OnceLock::new(),
        }
    }

    /// A program of some of this one's kernels. `module` is still at the same stage.
    fn part(&self, module: Module, kernels: Vec<KernelSignature>) -> Program {
        Program {
            module,
            kernels,
            stage: self.stage,
            options: self.options.clone(),
            address_bits: self.address_bits,
            warnings: Report::default(),
            refusals: Vec::new(),
            declarations: Arc::clone(&self.declarations),
            variables: OnceLock::new(),
            raised: OnceLock::new(),
            lowered: OnceLock::new(),
            key: OnceLock::new(),
        }
    }

    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    pub fn kernels(&self) -> &[KernelSignature] {
        &self.kernels
    }

    /// Why no code can be made for a kernel. See [`Options::allow_refusals`].
    pub fn refusal(&self, kernel: &str) -> Option<Report> {
        let refusal = self
            .refusals
            .iter()
            .find(|found| found.signature.name == kernel)?;
        Some(Report::new(&self.module.sources, [refusal.cause.clone()]))
    }

    /// The initial contents of the program's variables, if it has any. Host code takes them as one
    /// buffer, after the kernel's own arguments.
    pub fn variables(&self) -> Result<Option<&Variables>, Report> {
        Ok(self.variable_block()?.map(|block| &block.contents))
    }

    fn variable_block(&self) -> Result<Option<&Arc<VariableBlock>>, Report> {
        let block = self
            .variables
            .get_or_init(|| Ok(VariableBlock::of(self.cir("host code")?)?.map(Arc::new)));
        block.as_ref().map(Option::as_ref).map_err(Report::clone)
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn memory_use(&self, kernel: &str) -> MemoryUse {
        let cir = self.cir("a kernel");
        let Ok((module, _)) = cir.and_then(|module| stages::isolate(module, kernel)) else {
            return MemoryUse::default();
        };
        let globals = module
            .ops(module.body())
            .filter_map(|op| module.cast::<Global>(op));
        let is_local = |global: &Global| {
            global.pointer_type(&module).address_space() == Some(AddressSpace::Local)
        };
        let locals = globals.filter(is_local).map(|global| global.size(&module));
        let ops = (module.ops(module.body())).flat_map(|function| module.nested_ops(function));
        let privates = ops.filter_map(|op| Some(module.cast::<Alloca>(op)?.size(&module)));
        MemoryUse {
            local: locals.fold(0, u64::saturating_add),
            private: privates.fold(0, u64::saturating_add),
        }
    }

    pub fn emit(&self, kind: EmitKind) -> Result<Vec<u8>, Report> {
        let text = |module: &Module| module.to_string().into_bytes();
        match kind {
            EmitKind::Cir => self.cir("cir").map(text),
            EmitKind::Index => {
                self.require_stage(Stage::Index, "cir with index")?;
                Ok(text(&self.with_index(self.linked_for_spir()?, |_| ())?))
            }
            EmitKind::Mlir => self.lowered().map(|module| text(module)),
            EmitKind::Spirv => self.spirv_bytes(SpirvVersion::default()),
            EmitKind::SpirvAsm => {
                let words = self.spirv_words(SpirvVersion::default())?;
                Ok(kiln_spirv_backend::disassemble(&words).into_bytes())
            }
            EmitKind::Llvm => self.through_llvm(Output::Text),
            EmitKind::Bitcode => self.through_llvm(Output::Bitcode),
            EmitKind::Hsaco(arch) => crate::code_object::link(&self.emit(EmitKind::Gpu(arch))?)
                .map_err(|why| {
                    Report::message(format!("cannot link Kiln's code for {arch}: {why}"))
                }),
            EmitKind::Gpu(arch) => {
                self.cached(("gpu", arch), || self.for_gpu(self.options.for_gpu(arch)))
            }
        }
    }

    /// SPIR-V with every hint that a reader of `highest_version` knows, unless the options name
    /// a version.
    pub fn spirv(&self, highest_version: SpirvVersion) -> Result<Vec<u8>, Report> {
        self.cached(("spirv", highest_version), || {
            self.spirv_bytes(highest_version)
        })
    }

    fn cached(
        &self,
        product: impl Hash,
        make: impl FnOnce() -> Result<Vec<u8>, Report>,
    ) -> Result<Vec<u8>, Report> {
        (self.key().and(product))
            .get_or_make(|| make().map(ByteBuf::from))
            .map(ByteBuf::into_vec)
    }

    fn key(&self) -> &Key {
        (self.key)
            .get_or_init(|| Key::for_build(&self.module, &self.options).and(self.address_bits))
    }

    fn spirv_bytes(&self, highest_version: SpirvVersion) -> Result<Vec<u8>, Report> {
        let words = self.spirv_words(highest_version)?;
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }

    fn spirv_words(&self, highest_version: SpirvVersion) -> Result<Vec<u32>, Report> {
        let versions = match self.options.spirv_version {
            Some(chosen) => chosen..=chosen,
            None => SpirvVersion::default()..=highest_version,
        };
        stages::spirv(self.lowered()?, versions, self.options.has_debug_info())
    }

    fn through_llvm(&self, output: Output) -> Result<Vec<u8>, Report> {
        stages::start_llvm();
        self.translate(self.lowered()?, output)
    }

    fn translate(&self, module: &Verified, output: Output) -> Result<Vec<u8>, Report> {
        let describe = || Describer::new(&module.sources, None).describe(module);
        let info: Option<DebugInfo> = self.options.has_debug_info().then(describe);
        kiln_llvm_client::translate_with(module, info.as_ref(), output)
    }

    /// Does the work on host code that no launch can change.
    pub fn host_kernel(&self, kernel: &str, isa: VectorIsa) -> Result<HostKernel, Report> {
        let module = self.cir("host code")?;
        if self.address_bits != Target::Host(isa).address_bits() {
            return Err(Report::message("host code needs 64-bit addresses"));
        }
        HostKernel::new(
            (module, &self.declarations),
            kernel,
            self.variable_block()?.cloned(),
            &self.options,
            isa,
        )
    }

    /// `None` if there can be no host code for the kernel.
    pub fn launch_hints(&self, kernel: &str) -> Option<LaunchHints> {
        let host = self.host_kernel(kernel, VectorIsa::detect().unwrap_or(VectorIsa::Sse2));
        Some(host.ok()?.hints().clone())
    }

    /// Whether the contents of its buffers may decide which way `kernel` goes or what it accesses.
    pub fn is_steered_by_data(&self, kernel: &str) -> Result<bool, Report> {
        let (mut module, kernel) = stages::isolate(self.cir("cir")?, kernel)?;
        stages::optimize(&mut module, Schedule::standard(), &self.options)?;
        stages::prepare_for_host(&mut module, kernel, VectorIsa::Sse2, &self.options)?;
        Ok(crate::data_flow::is_steered_by_data(&module, kernel))
    }

    /// The text of one kernel as `schedule` leaves it.
    pub fn scheduled(&self, kernel: &str, schedule: &Schedule) -> Result<String, Report> {
        let (mut module, _) = stages::isolate(self.cir("cir")?, kernel)?;
        stages::optimize(&mut module, schedule, &self.options)?;
        Ok(module.to_string())
    }

    /// The text of one kernel that [counts its operations](kiln_optimizer::count_operations).
    pub fn counting(&self, kernel: &str) -> Result<String, Report> {
        let (mut module, kernel) = stages::isolate(self.cir("cir")?, kernel)?;
        kiln_optimizer::count_operations(&mut module, kernel)?;
        Ok(module.to_string())
    }

    fn cir(&self, product: &str) -> Result<&Module, Report> {
        if self.stage != Stage::Llvm {
            return self.require_stage(Stage::Cir, product);
        }
        let raised = self
            .raised
            .get_or_init(|| stages::raise(&self.module, &self.options));
        raised.as_ref().map_err(Report::clone)
    }

    /// The module, unless it is past `latest`.
    fn require_stage(&self, latest: Stage, product: &str) -> Result<&Module, Report> {
        if self.stage <= latest {
            return Ok(&self.module);
        }
        Err(Report::message(format!(
            "cannot make {product} from IR that is already at the `{}` stage",
            self.stage.name()
        )))
    }

    fn linked_for_spir(&self) -> Result<Module, Report> {
        let mut module = self.module.clone();
        if self.stage == Stage::Cir {
            stages::link(&mut module, Target::Spir(self.address_bits), &self.options)?;
        }
        Ok(module)
    }

    /// Takes a copy of the module, which is not yet of the llvm dialect.
    /// `then` follows the schedule, if one runs.
    fn with_index(
        &self,
        mut module: Module,
        then: impl FnOnce(&mut Module),
    ) -> Result<Module, Report> {
        if let (Stage::Cir, Some(schedule)) = (self.stage, self.options.schedule_to_run()) {
            stages::optimize(&mut module, schedule, &self.options)?;
            then(&mut module);
        }
        stages::to_index(&mut module, &self.options)?;
        Ok(module)
    }

    /// `module` is what [`Program::with_index`] gave.
    fn lower(&self, module: &Module) -> Result<Verified, Report> {
        stages::to_llvm(module, Target::Spir(self.address_bits), &self.options)
    }

    fn lowered(&self) -> Result<&Verified, Report> {
        let lower = || match self.stage {
            // The parser has verified it.
            Stage::Llvm => Ok(Verified::trusted(self.module.clone())),
            _ => self.lower(&self.with_index(self.linked_for_spir()?, |_| ())?),
        };
        self.lowered
            .get_or_init(lower)
            .as_ref()
            .map_err(Report::clone)
    }
}
