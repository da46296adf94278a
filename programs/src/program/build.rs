//! Building, compiling and linking. Each is over when its call returns.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use kiln_compiler::{Options, decode_source};
use kiln_executor::lock;
use kiln_icd::boundary::{Status, inside, ready_to_compile, require};
use kiln_icd::handle::Handle;
use kiln_icd::sys::*;
use kiln_monitor::{Activity, timed};
use kiln_runtime::{Context, Error, Route, Routing};

use super::binary::{Binary, SOURCE_NAME, Unit};
use super::executable::Executable;
use super::{Origin, Program, Slot, options, spirv};
use crate::contexts::ContextRecord;
use crate::settings;

/// The frontend recurses as deep as the source nests, and a program's thread may have little stack.
const BUILD_STACK: usize = 16 << 20;

/// What one step made for one device.
struct Product {
    binary: Binary,
    executable: Option<Executable>,
    log: String,
}

/// The error is the log.
type Outcome = Result<Product, String>;

/// The device that a step works for.
struct Target<'a> {
    context: &'a Context,
    device: usize,
    routing: Routing,
}

impl Program {
    pub fn build(&self, devices: &[cl_device_id], line: Option<&str>) -> Status {
        let slots = self.slots_to_change(devices)?;
        let (words, failure) = parse(line, CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS);
        let inputs = slots.iter().map(|slot| match &self.origin {
            Origin::Binary => lock(&slot.state).binary.clone().ok_or(CL_INVALID_BINARY),
            _ => self.as_input(line, Vec::new()).map(Arc::new),
        });
        let mut inputs = inputs.collect::<Status<Vec<_>>>()?.into_iter();
        let has_built = self.run_step(&slots, line, |target| {
            let input = inputs.next().expect("there is one for each slot");
            let are_known = input.units().iter().any(|unit| unit.options == words);
            if matches!(self.origin, Origin::Binary) && !are_known {
                // The options are spent, but must be valid all the same.
                Options::parse(&words).map_err(|error| format!("error: {error}"))?;
            }
            target.executable(Arc::unwrap_or_clone(input))
        });
        require(has_built, failure)
    }

    pub fn compile(
        &self,
        devices: &[cl_device_id],
        line: Option<&str>,
        headers: Vec<(String, String)>,
    ) -> Status {
        let slots = self.slots_to_change(devices)?;
        let (_, failure) = parse(
            line,
            CL_COMPILE_PROGRAM_FAILURE,
            CL_INVALID_COMPILER_OPTIONS,
        );
        let input = self.as_input(line, headers)?;
        let has_compiled = self.run_step(&slots, line, |target| target.object(input.clone()));
        require(has_compiled, failure)
    }

    /// The new program has the log, so it comes with the status even if linking fails.
    pub fn link(
        context: Arc<ContextRecord>,
        devices: &[cl_device_id],
        line: Option<&str>,
        inputs: &[Handle<Program>],
    ) -> Status<(Handle<Program>, Status)> {
        require(!inputs.is_empty(), CL_INVALID_VALUE)?;
        let is_ours = |input: &Handle<Program>| input.context.raw() == context.raw();
        require(inputs.iter().all(is_ours), CL_INVALID_PROGRAM)?;
        let mut devices = match devices {
            [] => (0..context.devices.len()).collect(),
            _ => (devices.iter().map(|&device| context.index_of(device)))
                .collect::<Status<Vec<_>>>()?,
        };
        // On pocl, sub-devices share their parent's slot.
        devices.dedup();
        let is_library =
            options::makes_library(line.unwrap_or_default()).ok_or(CL_INVALID_LINKER_OPTIONS)?;
        let slots = devices.into_iter().map(|device| Slot::new(device, None));
        let program = Program::new(context, Origin::Link, slots.collect());
        let (mut slots, mut merged) = (Vec::new(), Vec::new());
        for slot in &program.slots {
            if let Some(binary) = merge(inputs, program.context.device_id(slot.device))? {
                slots.push(slot);
                merged.push(binary);
            }
        }
        require(!slots.is_empty(), CL_INVALID_OPERATION)?;
        let mut merged = merged.into_iter();
        let has_linked = program.run_step(&slots, line, |target| {
            let binary = merged.next().expect("there is one for each slot")?;
            match is_library {
                true => Ok(Product::without_code(binary)),
                false => target.executable(binary),
            }
        });
        Ok((program, require(has_linked, CL_LINK_PROGRAM_FAILURE)))
    }

    /// The text of a program that serves as a header.
    pub fn header_text(&self) -> Status<String> {
        match &self.origin {
            Origin::Source(source) => Ok(decode_source(source.clone())),
            _ => Err(CL_INVALID_OPERATION),
        }
    }

    fn as_input(&self, line: Option<&str>, headers: Vec<(String, String)>) -> Status<Binary> {
        match &self.origin {
            Origin::Source(source) => Ok(Binary::Object(Unit::new(
                decode_source(source.clone()),
                line,
                headers,
            ))),
            Origin::Spirv(il) => Ok(Binary::Spirv {
                first: lock(il).clone(),
                others: Vec::new(),
                stage: CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            }),
            Origin::Binary | Origin::Link => Err(CL_INVALID_OPERATION),
        }
    }

    /// No devices means all.
    fn slots_to_change(&self, devices: &[cl_device_id]) -> Status<Vec<&Slot>> {
        let mut slots: Vec<&Slot> = match devices {
            [] => self.slots.iter().collect(),
            _ => (devices.iter().map(|&device| self.slot(device))).collect::<Status<_>>()?,
        };
        slots.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let is_busy = |slot: &&Slot| lock(&slot.state).status == CL_BUILD_IN_PROGRESS;
        let is_free = self.kernels.load(Ordering::Relaxed) == 0 && !slots.iter().any(is_busy);
        require(is_free, CL_INVALID_OPERATION).map(|()| slots)
    }

    /// Runs `step` for each slot in order, and tells whether all succeeded.
    fn run_step(
        &self,
        slots: &[&Slot],
        line: Option<&str>,
        mut step: impl FnMut(Target) -> Outcome,
    ) -> bool {
        let mut has_succeeded = true;
        for slot in slots {
            lock(&slot.state).status = CL_BUILD_IN_PROGRESS;
            let target = Target {
                context: &self.context.devices[slot.device],
                device: slot.device,
                routing: self.context.routing(slot.device),
            };
            let _timed = timed(Activity::Compilation, "build a program");
            let outcome = inside(|| {
                if let Some(obstacle) = target.obstacle() {
                    return Ok(Err(format!("error: {obstacle}")));
                }
                Ok(stacker::grow(BUILD_STACK, || {
                    ready_to_compile(|| step(target))
                }))
            });
            let outcome = outcome.unwrap_or_else(|_| Err("error: a fault in Kiln".into()));
            has_succeeded &= outcome.is_ok();
            self.keep(slot, line, outcome);
        }
        has_succeeded
    }

    fn keep(&self, slot: &Slot, line: Option<&str>, outcome: Outcome) {
        let mut state = lock(&slot.state);
        state.options = line.map(String::from);
        match outcome {
            Ok(product) => {
                (state.status, state.log) = (CL_BUILD_SUCCESS, product.log);
                state.binary = Some(Arc::new(product.binary));
                state.executable = product.executable.map(Arc::new);
            }
            Err(log) => {
                let first_error = log.lines().find_map(|line| line.strip_prefix("error: "));
                crate::report::bypass(format_args!(
                    "a build failed: {}",
                    first_error.unwrap_or(&log)
                ));
                (state.status, state.log, state.executable) = (CL_BUILD_ERROR, log, None);
                state
                    .binary
                    .take_if(|_| !matches!(self.origin, Origin::Binary));
            }
        }
    }
}

/// The options' words, and the code for a failure: `invalid` if Kiln does not know them all. The
/// driver's compiler may, so that alone is no failure yet.
fn parse(line: Option<&str>, failure: cl_int, invalid: cl_int) -> (Vec<String>, cl_int) {
    let words = options::words(line.unwrap_or_default());
    let code = Options::parse(&words).map_or(invalid, |_| failure);
    (words, code)
}

/// The inputs as one library, or `None` if none is compiled for the device. The inner error is
/// for the log.
fn merge(
    inputs: &[Handle<Program>],
    device: cl_device_id,
) -> Status<Option<Result<Binary, String>>> {
    let binaries = inputs.iter().filter_map(|input| {
        let binary = lock(&input.built_slot(device).ok()?.state).binary.clone()?;
        (binary.binary_type() != CL_PROGRAM_BINARY_TYPE_EXECUTABLE).then_some(binary)
    });
    let binaries: Vec<Arc<Binary>> = binaries.collect();
    if binaries.is_empty() {
        return Ok(None);
    }
    require(binaries.len() == inputs.len(), CL_INVALID_OPERATION)?;
    let is_spirv = |binary: &Arc<Binary>| matches!(**binary, Binary::Spirv { .. });
    Ok(Some(match &*binaries[0] {
        Binary::Spirv { first, .. } if binaries.iter().all(is_spirv) => Ok(Binary::Spirv {
            first: first.clone(),
            others: binaries
                .iter()
                .flat_map(|binary| binary.modules())
                .skip(1)
                .collect(),
            stage: CL_PROGRAM_BINARY_TYPE_LIBRARY,
        }),
        _ if binaries.iter().any(is_spirv) => {
            Err("error: Kiln cannot link SPIR-V with source".into())
        }
        _ => {
            let units = binaries.iter().flat_map(|binary| binary.units());
            Ok(Binary::Library(units.cloned().collect()))
        }
    }))
}

impl Product {
    fn without_code(binary: Binary) -> Product {
        Product {
            binary,
            executable: None,
            log: String::new(),
        }
    }
}

impl Target<'_> {
    /// Why nothing can be built. With no fallback, a missing helper is better told now than at a
    /// launch.
    fn obstacle(&self) -> Option<String> {
        let device = self.context.device();
        let missing = || match device.is_cuda() {
            true => device.why_not(Route::Ptx),
            false => device.why_not(Route::Native),
        };
        (settings::problem().map(String::from))
            .or_else(|| (!settings::has_fallback()).then(missing)?)
    }

    fn object(&self, input: Binary) -> Outcome {
        let Binary::Object(mut unit) = input else {
            return Ok(Product::without_code(input));
        };
        let checked = kiln_runtime::Program::check(self.context, unit.for_compiler(), self.routing);
        let warnings = checked.map_err(log_of)?;
        unit.embed(kiln_compiler::included_files(
            &warnings.sources,
            SOURCE_NAME,
        ));
        Ok(Product {
            log: warnings.to_string(),
            ..Product::without_code(Binary::Object(unit))
        })
    }

    fn executable(&self, input: Binary) -> Outcome {
        let modules = input.modules();
        let (program, binary) = match input {
            Binary::Spirv { first, others, .. } => {
                let program = spirv::build(self.context, &modules, self.routing).map_err(log_of)?;
                let stage = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
                (
                    program,
                    Binary::Spirv {
                        first,
                        others,
                        stage,
                    },
                )
            }
            _ => {
                let mut units = input.units().to_vec();
                let sources = units.iter().map(Unit::for_compiler).collect();
                let program = kiln_runtime::Program::link(self.context, sources, self.routing);
                let program = program.map_err(log_of)?;
                if let ([unit], Some(sources)) = (&mut units[..], program.sources()) {
                    unit.embed(kiln_compiler::included_files(sources, SOURCE_NAME));
                }
                (program, Binary::Executable(units))
            }
        };
        let executable = Executable::new(program.clone(), binary.units(), self.device);
        Ok(Product {
            binary,
            log: program
                .warnings()
                .map(ToString::to_string)
                .unwrap_or_default(),
            executable: Some(executable.map_err(log_of)?),
        })
    }
}

fn log_of(error: Error) -> String {
    match error {
        Error::Compile(report) => report.to_string(),
        other => format!("error: {other}"),
    }
}
