//! A source on its way to a device. Each route's work is done when a kernel first needs it.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use kiln_abi::gpu::DeviceFacts;
use kiln_abi::signature::KernelSignature;
use kiln_compiler::{EmitKind, Options, SpirvSummary, Unit};
use kiln_ir::{Report, SourceMap};

use crate::driver::{DriverKernel, DriverProgram};
use crate::kernel::Code;
use crate::native::{NativeKernel, allocate_variables};
use crate::second_build::Rebuilt;
use crate::self_test::{Admission, Candidate};
use crate::{Buffer, Context, Error, Kernel, Result, Route, Routing, driver_source};

/// Cheap to clone: clones share what has been built.
#[derive(Clone)]
pub struct Program(Arc<Shared>);

struct Shared {
    /// At least one. SPIR-V has one with no text.
    units: Vec<Unit>,
    /// An error if the driver's compiler took the source that Kiln's refused, or there is no source.
    compiled: Result<kiln_compiler::Program>,
    reading_time: Duration,
    signatures: Vec<KernelSignature>,
    routes: Vec<Route>,
    /// Why `routes` starts with a fallback, if it does.
    fallback_cause: Option<Error>,
    /// Whether it came as SPIR-V that calls `printf`.
    spirv_prints: bool,
    /// What the self-test says, for each route.
    admissions: [OnceLock<Result<Admission>>; Route::ALL.len()],
    from_spirv: OnceLock<Result<DriverProgram>>,
    from_ptx: OnceLock<Result<DriverProgram>>,
    from_source: OnceLock<Result<DriverProgram>>,
    /// On `native`, the memory of the program's variables.
    variables: OnceLock<Result<Option<Buffer>>>,
    context: Context,
}

impl Program {
    /// Reads and checks `text`, the contents of the file `name`.
    pub fn build(
        context: &Context,
        name: &str,
        text: &str,
        options: &Options,
        routing: Routing,
    ) -> Result<Program> {
        let unit = Unit {
            name: name.into(),
            text: text.into(),
            options: options.clone(),
        };
        Program::link(context, vec![unit], routing)
    }

    /// Compiles at least one source, and links them all.
    pub fn link(context: &Context, mut units: Vec<Unit>, routing: Routing) -> Result<Program> {
        let device = context.device();
        let (routes, fallback_cause) = routing.plan(device)?;
        for Unit { options, .. } in &mut units {
            device.restrict(options, routes[0]);
            if routes.contains(&Route::Driver) {
                options.allow_refusals();
            }
        }
        let start = Instant::now();
        let compiled = kiln_compiler::Program::link(&units, device.address_bits());
        let mut program = Shared {
            reading_time: start.elapsed(),
            units,
            compiled: compiled.map_err(Error::from),
            signatures: Vec::new(),
            routes,
            fallback_cause,
            spirv_prints: false,
            admissions: Default::default(),
            from_spirv: OnceLock::new(),
            from_ptx: OnceLock::new(),
            from_source: OnceLock::new(),
            variables: OnceLock::new(),
            context: context.clone(),
        };
        match &program.compiled {
            Ok(compiled) => program.signatures = compiled.kernels().to_vec(),
            Err(refusal) => program.leave_to_driver(refusal.clone())?,
        }
        Ok(Program(Arc::new(program)))
    }

    /// The self-test's own program, which takes `route` without waiting for a verdict.
    pub(crate) fn untested(
        context: &Context,
        name: &str,
        text: &str,
        options: &Options,
        route: Route,
    ) -> Result<Program> {
        let program = Program::build(context, name, text, options, Routing::only(route))?;
        program.0.admissions[route as usize].get_or_init(|| Ok(Admission::default()));
        Ok(program)
    }

    /// Checks a source that is to be linked, and gives its warnings.
    pub fn check(context: &Context, mut unit: Unit, routing: Routing) -> Result<Report> {
        let device = context.device();
        let (routes, _) = routing.plan(device)?;
        device.restrict(&mut unit.options, routes[0]);
        unit.check(device.address_bits()).or_else(|refusal| {
            let is_driver_able = may_try_driver(&routes, refusal.is_runaway)
                && driver_source::compile(context, &unit, &[]).is_ok();
            is_driver_able.then(Report::default).ok_or(refusal.into())
        })
    }

    /// Takes `bytes`, the contents of the file `name`: SPIR-V that Kiln wrote.
    pub fn from_spirv(
        context: &Context,
        name: &str,
        bytes: &[u8],
        options: &Options,
        routing: Routing,
    ) -> Result<Program> {
        let no_source = Error::Spirv(format!(
            "`{name}` is SPIR-V, so it takes only the `spirv` route"
        ));
        if routing.route.is_some_and(|route| route != Route::Spirv) {
            return Err(no_source);
        }
        if kiln_checker::Log::of_process().is_some() {
            let message = format!("`{name}` is SPIR-V, and `--check` needs the source");
            return Err(Error::Spirv(message));
        }
        let (routes, _) = Routing::only(Route::Spirv).plan(context.device())?;
        let summary = check_spirv(context, &format!("`{name}`"), bytes)?;
        if summary.kernels.is_empty() {
            return Err(Error::Spirv(format!(
                "`{name}` describes no kernels: Kiln runs only SPIR-V that `kiln compile` wrote"
            )));
        }
        let built = DriverProgram::from_spirv(context, bytes, options.to_args())?;
        Ok(Program(Arc::new(Shared {
            units: vec![Unit {
                name: name.into(),
                text: String::new(),
                options: options.clone(),
            }],
            compiled: Err(no_source),
            reading_time: Duration::ZERO,
            signatures: summary.kernels,
            routes,
            fallback_cause: None,
            spirv_prints: summary.prints,
            admissions: Default::default(),
            from_spirv: OnceLock::from(Ok(built)),
            from_ptx: OnceLock::new(),
            from_source: OnceLock::new(),
            variables: OnceLock::new(),
            context: context.clone(),
        })))
    }

    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// How long Kiln's compiler took to read the source. It does so on the `driver` route too, as
    /// only it knows the arguments' sizes and sees through their typedefs.
    pub fn reading_time(&self) -> Duration {
        self.0.reading_time
    }

    pub fn warnings(&self) -> Option<&Report> {
        let compiled = self.0.compiled.as_ref().ok()?;
        Some(compiled.warnings()).filter(|report| !report.diagnostics.is_empty())
    }

    /// The files that Kiln's compiler read, if it took the source.
    pub fn sources(&self) -> Option<&SourceMap> {
        Some(&self.0.compiled.as_ref().ok()?.warnings().sources)
    }

    pub fn best_route(&self) -> Route {
        self.0.routes[0]
    }

    /// Has the best route tested now, for a caller that times its first kernel.
    pub fn await_self_test(&self) {
        let _ = self.0.admission(self.best_route());
    }

    /// The size of the program's variables in `global` memory.
    pub fn variable_bytes(&self) -> usize {
        let variables = self
            .0
            .compiled
            .as_ref()
            .ok()
            .and_then(|compiled| compiled.variables().ok()?);
        variables.map_or(0, |variables| variables.bytes.len())
    }

    /// Nothing, if Kiln's compiler has not read the kernel.
    pub fn memory_use(&self, kernel: &str) -> kiln_compiler::MemoryUse {
        let compiled = self.0.compiled.as_ref().ok();
        (compiled.map(|compiled| compiled.memory_use(kernel))).unwrap_or_default()
    }

    pub fn kernels(&self) -> &[KernelSignature] {
        &self.0.signatures
    }

    /// The names of the kernels, for a message.
    pub fn kernel_list(&self) -> String {
        let names = self.kernels().iter();
        let names: Vec<_> = names.map(|kernel| format!("`{}`", kernel.name)).collect();
        match names.is_empty() {
            true => "no kernels".into(),
            false => names.join(", "),
        }
    }

    pub fn signature(&self, name: &str) -> Result<&KernelSignature> {
        let signature = self.kernels().iter().find(|kernel| kernel.name == name);
        signature.ok_or_else(|| Error::NoSuchKernel {
            program: self.0.units[0].name.clone(),
            wanted: name.to_owned(),
            kernels: self.kernel_list(),
        })
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let cause = self.0.fallback_cause.clone();
        Kernel::new(self.clone(), self.signature(name)?.clone(), cause)
    }

    /// Whether the local size of a launch need not divide its global size. Where Kiln has no say,
    /// the driver decides.
    pub(crate) fn has_non_uniform_groups(&self) -> bool {
        let compiled = self.0.compiled.as_ref();
        compiled.map_or(true, |compiled| compiled.options().has_non_uniform_groups())
    }

    pub(crate) fn compiled(&self) -> Result<&kiln_compiler::Program> {
        self.0.compiled()
    }

    /// The routes that a kernel may take, best first.
    pub(crate) fn routes(&self) -> &[Route] {
        &self.0.routes
    }

    pub(crate) fn code(&self, kernel: &KernelSignature, route: Route) -> Result<Code> {
        let refusal = self
            .0
            .compiled
            .as_ref()
            .ok()
            .and_then(|compiled| compiled.refusal(&kernel.name));
        if let Some(refusal) = refusal.filter(|_| route != Route::Driver) {
            return Err(refusal.into());
        }
        self.0.admission(route)?.allows(&kernel.name)?;
        let built = match route {
            Route::Native => {
                let kernel = NativeKernel::new(self.0.compiled()?, kernel, self.0.variables()?)?;
                return Ok(Code::Native(Box::new(kernel)));
            }
            Route::Spirv => self.0.spirv_program()?,
            Route::Ptx => self.0.ptx_program()?,
            Route::Driver => self.0.source_program()?,
        };
        let general = built.kernel(kernel, route)?;
        Ok(Code::Driver(Rebuilt::new(general, route != Route::Driver)))
    }

    /// The kernel has code already, so a failure is no error.
    pub(crate) fn second_build(
        &self,
        kernel: &KernelSignature,
        route: Route,
        facts: &DeviceFacts,
    ) -> Option<DriverKernel> {
        let compiled = self.0.compiled().ok()?.with_facts(&kernel.name, facts)?;
        let built = match route {
            Route::Ptx => self.0.build_ptx(&compiled),
            _ => self.0.build_spirv(&compiled),
        };
        built.ok()?.kernel(kernel, route).ok()
    }
}

/// Whether the driver gets a source that Kiln has refused. One that runs away would stall it, so
/// that is done only if the user asked for the driver.
fn may_try_driver(routes: &[Route], is_runaway: bool) -> bool {
    routes == [Route::Driver] || (routes.contains(&Route::Driver) && !is_runaway)
}

/// `title` names the module in a message.
fn check_spirv(context: &Context, title: &str, bytes: &[u8]) -> Result<SpirvSummary> {
    let abilities = context.device().abilities();
    SpirvSummary::read(bytes)
        .and_then(|summary| abilities.check_spirv(&summary).map(|()| summary))
        .map_err(|problem| Error::Spirv(format!("{title} {problem}")))
}

impl Shared {
    fn compiled(&self) -> Result<&kiln_compiler::Program> {
        self.compiled.as_ref().map_err(Error::clone)
    }

    fn admission(&self, route: Route) -> Result<&Admission> {
        let candidate = Candidate {
            kernels: &self.signatures,
            compiled: self.compiled.as_ref().ok(),
            spirv_prints: self.spirv_prints,
        };
        let admit = || candidate.admit(self.context.device(), route);
        let admission = self.admissions[route as usize].get_or_init(admit);
        admission.as_ref().map_err(Error::clone)
    }

    /// The kernels that may take `route`.
    fn admitted(&self, route: Route) -> Result<&kiln_compiler::Program> {
        let rest = self.admission(route)?.rest.as_ref();
        rest.map_or_else(|| self.compiled(), Ok)
    }

    fn variables(&self) -> Result<Option<Buffer>> {
        let allocate = |contents| allocate_variables(&self.context, contents);
        let buffer = self
            .variables
            .get_or_init(|| self.compiled()?.variables()?.map(allocate).transpose());
        buffer.clone()
    }

    fn spirv_program(&self) -> Result<&DriverProgram> {
        let built = self
            .from_spirv
            .get_or_init(|| self.build_spirv(self.admitted(Route::Spirv)?));
        built.as_ref().map_err(Error::clone)
    }

    fn build_spirv(&self, compiled: &kiln_compiler::Program) -> Result<DriverProgram> {
        let version = self.context.device().spirv_version().unwrap_or_default();
        let spirv = compiled.spirv(version)?;
        check_spirv(&self.context, "Kiln's SPIR-V", &spirv)?;
        DriverProgram::from_spirv(&self.context, &spirv, self.units[0].options.to_args())
    }

    fn ptx_program(&self) -> Result<&DriverProgram> {
        let built = self
            .from_ptx
            .get_or_init(|| self.build_ptx(self.admitted(Route::Ptx)?));
        built.as_ref().map_err(Error::clone)
    }

    fn build_ptx(&self, compiled: &kiln_compiler::Program) -> Result<DriverProgram> {
        let arch = self
            .context
            .device()
            .arch()
            .expect("the device has the route");
        DriverProgram::from_ptx(&self.context, compiled.emit(EmitKind::Gpu(arch))?)
    }

    fn source_program(&self) -> Result<&DriverProgram> {
        let built = self.from_source.get_or_init(|| {
            // Without Kiln's signatures, the driver's are needed.
            let describe = self.compiled.is_err().then_some("-cl-kernel-arg-info");
            DriverProgram::from_source(&self.context, &self.units, describe.as_slice())
        });
        built.as_ref().map_err(Error::clone)
    }

    /// Gives the driver a source that Kiln refused, if the routing allows.
    fn leave_to_driver(&mut self, refusal: Error) -> Result<()> {
        let is_runaway = matches!(&refusal, Error::Compile(report) if report.is_runaway);
        if !may_try_driver(&self.routes, is_runaway) {
            return Err(refusal);
        }
        let is_fallback = self.routes != [Route::Driver];
        self.routes = vec![Route::Driver];
        self.signatures = match self.source_program() {
            Ok(program) => program.signatures(&self.context)?,
            // Both compilers refuse, so the source is at fault, and Kiln's message names the file.
            Err(_) if is_fallback => return Err(refusal),
            Err(error) => return Err(error),
        };
        if is_fallback {
            self.fallback_cause = Some(refusal);
        }
        Ok(())
    }
}
