//! A source on its way to a device. Each route's work is done when a kernel first needs it.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use kiln_abi::signature::KernelSignature;
use kiln_compiler::{Options, SpirvSummary, Unit};
use kiln_ir::{Report, SourceMap};

use crate::routes::{self, Input, KernelLimits, RouteKernel, RouteProgram, driver, spirv};
use crate::self_test::{Admission, Candidate};
use crate::{Context, Error, Result, Route, Routing};

/// Cheap to clone: clones share what has been built.
#[derive(Clone)]
pub struct Program(Arc<Shared>);

type ByRoute<T> = [OnceLock<Result<T>>; Route::ALL.len()];

struct Shared {
    reading_time: Duration,
    routes: Vec<Route>,
    /// Why `routes` starts with a fallback, if it does.
    fallback_cause: Option<Error>,
    /// Whether it came as SPIR-V that calls `printf`.
    spirv_prints: bool,
    /// What the self-test says.
    admissions: ByRoute<Admission>,
    built: ByRoute<Box<dyn RouteProgram>>,
    input: Arc<Input>,
}

/// For a program that has been built on `route` already.
fn built_on(route: Route, program: impl RouteProgram + 'static) -> ByRoute<Box<dyn RouteProgram>> {
    let mut built = ByRoute::<Box<dyn RouteProgram>>::default();
    built[route as usize] = OnceLock::from(Ok(Box::new(program) as _));
    built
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
    pub fn link(context: &Context, units: Vec<Unit>, routing: Routing) -> Result<Program> {
        if let Some(module) = units.iter().find(|unit| unit.name.ends_with(".spv"))
            && routing.route == Some(Route::Driver)
        {
            let name = &module.name;
            return Err(Error::Spirv(format!(
                "`{name}` is SPIR-V, but the `driver` route takes only source"
            )));
        }
        let (mut routes, mut fallback_cause) = routes::plan(routing, context)?;
        let start = Instant::now();
        let mut input = Input::link(context, units, &routes);
        let reading_time = start.elapsed();
        let mut built = ByRoute::default();
        if let Err(refusal) = input.compiled() {
            let is_runaway = matches!(&refusal, Error::Compile(report) if report.is_runaway);
            if !may_try_driver(&routes, is_runaway) {
                return Err(refusal);
            }
            let is_fallback = routes != [Route::Driver];
            let program = match driver::build(&input) {
                // Both compilers refuse, so the source is at fault, and Kiln's message names the file.
                Err(_) if is_fallback => return Err(refusal),
                other => other?,
            };
            if is_fallback {
                (routes, fallback_cause) = (vec![Route::Driver], Some(refusal));
            }
            input.signatures = program.signatures(context)?;
            built = built_on(Route::Driver, program);
        }
        Ok(Program(Arc::new(Shared {
            reading_time,
            routes,
            fallback_cause,
            spirv_prints: false,
            admissions: ByRoute::default(),
            built,
            input: Arc::new(input),
        })))
    }

    /// Checks a source that is to be linked, and gives its warnings.
    pub fn check(context: &Context, mut unit: Unit, routing: Routing) -> Result<Report> {
        let device = context.device();
        let (routes, _) = routes::plan(routing, context)?;
        device.restrict(&mut unit.options, routes[0]);
        unit.check(device.address_bits()).or_else(|refusal| {
            let is_driver_able = may_try_driver(&routes, refusal.is_runaway)
                && driver::compile(context, &unit, &[]).is_ok();
            is_driver_able.then(Report::default).ok_or(refusal.into())
        })
    }

    /// Whether the file is SPIR-V that Kiln wrote, which is to go to the driver as it is.
    pub fn passes_through(
        context: &Context,
        name: &str,
        bytes: &[u8],
        options: &Options,
        routing: Routing,
    ) -> bool {
        let best = routing.route.or(context.device().routes().first().copied());
        let is_foreign =
            || SpirvSummary::read(bytes).is_ok_and(|summary| summary.kernels.is_empty());
        name.ends_with(".spv")
            && best == Some(Route::Spirv)
            && options.schedule.is_none()
            && context.checks().fault_log.is_none()
            && !is_foreign()
    }

    /// Takes `bytes`, the contents of the file `name`, if it [passes through](Self::passes_through).
    pub fn from_spirv(
        context: &Context,
        name: &str,
        bytes: &[u8],
        options: &Options,
    ) -> Result<Program> {
        let no_source = Error::Spirv(format!("`{name}` went to the driver as it is"));
        let (routes, _) = routes::plan(Routing::only(Route::Spirv), context)?;
        let summary = spirv::check(context, &format!("`{name}`"), bytes)?;
        let built = spirv::load(context, bytes, options.to_args())?;
        let input = Input {
            units: vec![Unit {
                name: name.into(),
                text: String::new(),
                options: options.clone(),
            }],
            compiled: Err(no_source),
            signatures: summary.kernels,
            context: context.clone(),
        };
        Ok(Program(Arc::new(Shared {
            reading_time: Duration::ZERO,
            routes,
            fallback_cause: None,
            spirv_prints: summary.prints,
            admissions: ByRoute::default(),
            built: built_on(Route::Spirv, built),
            input: Arc::new(input),
        })))
    }

    pub fn context(&self) -> &Context {
        &self.0.input.context
    }

    /// How long Kiln's compiler took to read the source. It does so on the `driver` route too, as
    /// only it knows the arguments' sizes and sees through their typedefs.
    pub fn reading_time(&self) -> Duration {
        self.0.reading_time
    }

    pub fn warnings(&self) -> Option<&Report> {
        let compiled = self.compiled()?;
        Some(compiled.warnings()).filter(|report| !report.diagnostics.is_empty())
    }

    /// The files that Kiln's compiler read, if it took the source.
    pub fn sources(&self) -> Option<&SourceMap> {
        Some(&self.compiled()?.warnings().sources)
    }

    pub fn best_route(&self) -> Route {
        self.0.routes[0]
    }

    /// Has the best route tested now, for a caller that times its first kernel.
    pub fn await_self_test(&self) {
        let _ = self.admission(self.best_route());
    }

    /// The size of the program's variables in `global` memory.
    pub fn variable_bytes(&self) -> usize {
        let variables = self
            .compiled()
            .and_then(|compiled| compiled.variables().ok()?);
        variables.map_or(0, |variables| variables.bytes.len())
    }

    /// Nothing, if Kiln's compiler has not read the kernel.
    pub fn memory_use(&self, kernel: &str) -> kiln_compiler::MemoryUse {
        let compiled = self.compiled();
        (compiled.map(|compiled| compiled.memory_use(kernel))).unwrap_or_default()
    }

    /// Those of a kernel that has yet to be made, if no fallback could change them.
    pub fn early_limits(&self, kernel: &KernelSignature) -> Option<Result<KernelLimits>> {
        (self.0.routes == [Route::Native]).then(|| routes::native_limits(&self.0.input, kernel))
    }

    pub fn kernels(&self) -> &[KernelSignature] {
        &self.0.input.signatures
    }

    /// The names of the kernels, for a message.
    pub fn kernel_list(&self) -> String {
        self.0.input.kernel_list()
    }

    pub fn signature(&self, name: &str) -> Result<&KernelSignature> {
        self.0.input.signature(name)
    }

    pub(crate) fn input(&self) -> &Input {
        &self.0.input
    }

    /// Why even the best of [`Program::routes`] is a fallback, if it is.
    pub(crate) fn fallback_cause(&self) -> Option<Error> {
        self.0.fallback_cause.clone()
    }

    /// The routes that a kernel may take, best first.
    pub(crate) fn routes(&self) -> &[Route] {
        &self.0.routes
    }

    pub(crate) fn code(
        &self,
        kernel: &KernelSignature,
        route: Route,
    ) -> Result<Box<dyn RouteKernel>> {
        let refusal = self.compiled().and_then(|all| all.refusal(&kernel.name));
        if let Some(refusal) = refusal.filter(|_| route != Route::Driver) {
            return Err(refusal.into());
        }
        let admission = self.admission(route)?;
        admission.allows(&kernel.name)?;
        let build = || routes::build(route, &self.0.input, admission.rest.as_ref());
        let built = self.0.built[route as usize].get_or_init(build);
        built.as_ref().map_err(Error::clone)?.kernel(kernel)
    }

    /// Says that the kernel is likely to be launched soon, so that work on it may start now.
    pub fn anticipate(&self, kernel: &KernelSignature) {
        if self.best_route() == Route::Native {
            let build = || routes::build(Route::Native, &self.0.input, None);
            if let Ok(built) = self.0.built[Route::Native as usize].get_or_init(build) {
                built.anticipate(kernel);
            }
        }
    }

    fn compiled(&self) -> Option<&kiln_compiler::Program> {
        self.0.input.compiled().ok()
    }

    fn admission(&self, route: Route) -> Result<&Admission> {
        let candidate = Candidate {
            kernels: self.kernels(),
            compiled: self.compiled(),
            spirv_prints: self.0.spirv_prints,
        };
        let admit = || candidate.admit(self.context().device(), route);
        let admission = self.0.admissions[route as usize].get_or_init(admit);
        admission.as_ref().map_err(Error::clone)
    }
}

/// Whether the driver gets a source that Kiln has refused. One that runs away would stall it, so
/// that is done only if the user asked for the driver.
fn may_try_driver(routes: &[Route], is_runaway: bool) -> bool {
    routes == [Route::Driver] || (routes.contains(&Route::Driver) && !is_runaway)
}
