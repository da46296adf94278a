//! Turns built-ins into calls of their bodies, and brings those into the module.

use kiln_abi::host::HandleFact;
use kiln_abi::image::Format;
use kiln_abi::target::Target;
use kiln_dialects::builtin::{Base, Builtin, CType, Emit, Overload};
use kiln_dialects::cir::{self, AddressOf, Build, Call, CallBuiltin, Func, Global};
use kiln_frontend::{LanguageVersion, Options};
use kiln_ir::{AddressSpace, Builder, Diagnostic, InsertPoint, Module, Span, Symbol, Type, Value};
use rustc_hash::FxHashMap;

use crate::images::{self, waits_for_launch};
use crate::machine::{Gpu, Machine};
use crate::source::{BODY, source};
use crate::{calls_in, sub_groups};

type Outcome<T> = Result<T, Box<Diagnostic>>;

pub(crate) fn link(module: &mut Module, target: Target) -> Outcome<()> {
    let calls = calls_in(module, module.root());
    Linker::new(module, target.into(), calls).finish(|overload| has_instruction(overload, target))
}

/// As [`link`], but leaves nothing out of line.
pub(crate) fn link_whole(module: &mut Module, target: Target) -> Outcome<()> {
    let calls = calls_in(module, module.root());
    Linker::new(module, target.into(), calls).finish(|overload| {
        !overload.builtin().is_out_of_line() && has_instruction(overload, target)
    })
}

pub(crate) fn link_gpu(module: &mut Module, gpu: Gpu) -> Outcome<()> {
    let calls = calls_in(module, module.root());
    Linker::new(module, Machine::Gpu(gpu), calls).finish(|overload| is_gpu_primitive(overload, gpu))
}

/// Whether the back end defines it, or leaves it to the driver.
pub(crate) fn is_gpu_primitive(overload: &Overload, gpu: Gpu) -> bool {
    use Builtin::*;
    let (builtin, element) = (overload.builtin(), overload.gentype.base);
    match builtin {
        Printf | SamplerLiteral => true,
        ReadImageH | WriteImageH => !gpu.arch.is_nvidia(),
        NativeSqrt | EstimateRecip | EstimateRsqrt | DotBytes => false,
        TimesPowerOfTwo | BinaryExponent | BinarySignificand => false,
        _ => {
            matches!(
                overload.emit(),
                Emit::WorkItem | Emit::Barrier | Emit::Fence
            ) || builtin.intrinsic(element).is_some()
                || element.image().is_some() && !builtin.is_derived()
        }
    }
}

/// Gives bodies to those that only convert what another built-in of images gives or takes.
pub(crate) fn link_image_conversions(module: &mut Module, target: Target) -> Outcome<()> {
    let calls = calls_in(module, module.root());
    Linker::new(module, target.into(), calls)
        .finish(|overload| overload.gentype.base.image().is_none() || waits_for_launch(overload))
}

/// The built-ins that the bodies call get theirs too, unless they `stay`.
pub(crate) fn link_images(
    module: &mut Module,
    kernel: Func,
    target: Target,
    facts: &[HandleFact],
    stay: bool,
) -> Outcome<()> {
    // Only the types that are about to go tell the overloads apart.
    let calls = calls_in(module, kernel.0).into_iter();
    let calls = calls.filter_map(|call| Some((call, call.overload(module)?)));
    let calls: Vec<_> = calls
        .filter(|(_, overload)| waits_for_launch(overload))
        .collect();
    let formats = images::make_plain(module, kernel, facts);
    let mut linker = Linker::new(module, target.into(), Vec::new());
    for (call, overload) in calls {
        let format = formats.get(&call.args(linker.module)[0]).copied();
        linker.replace(call, &overload, format)?;
    }
    linker.finish(|overload| stay || has_instruction(overload, target))
}

fn has_instruction(overload: &Overload, target: Target) -> bool {
    let element = overload.gentype.base;
    match (target, overload.builtin()) {
        (Target::Host(_), builtin) if builtin.is_out_of_line() => element != Base::Half,
        (Target::Host(_), builtin) if builtin.intrinsic(element).is_some() => true,
        (Target::Host(_), _) if waits_for_launch(overload) => true,
        (_, builtin) if builtin.is_derived() => false,
        (Target::Host(_), Builtin::Printf) => true,
        (Target::Host(_), _) => false,
        // Intel's CPU runtime gets these wrong: a sum that overflows, a mask with high bits set,
        // and the direction of zero.
        (Target::Spir(_), Builtin::MadSat) => element.bits() < Some(32),
        (Target::Spir(_), Builtin::Shuffle | Builtin::Shuffle2) => element.bits() < Some(64),
        (Target::Spir(_), Builtin::Normalize) => overload.gentype != CType::vector(Base::Float, 2),
        // Not every device moves vectors.
        (Target::Spir(_), Builtin::SubGroupShuffle | Builtin::SubGroupBroadcast) => {
            overload.gentype.lanes == 1
        }
        (Target::Spir(_), _) => true,
    }
}

struct Linker<'m> {
    module: &'m mut Module,
    machine: Machine,
    options: Options,
    bodies: FxHashMap<Symbol, Func>,
    pending: Vec<CallBuiltin>,
}

impl<'m> Linker<'m> {
    fn new(module: &'m mut Module, machine: Machine, pending: Vec<CallBuiltin>) -> Self {
        Linker {
            machine,
            options: Options {
                address_bits: cir::address_bits(module),
                // Bodies say `mad` where they want it: their error bounds depend on that.
                contract: false,
                is_builtin: true,
                ..Options::default()
            },
            bodies: cir::functions(module)
                .into_iter()
                .map(|function| (function.sym_name(module), function))
                .collect(),
            pending,
            module,
        }
    }

    /// Replaces each pending call, unless it `stays`. Bodies add their own calls to the end.
    fn finish(mut self, stays: impl Fn(&Overload) -> bool) -> Outcome<()> {
        let mut done = 0;
        while let Some(&call) = self.pending.get(done) {
            let overload = if call
                .builtin(self.module)
                .is_some_and(Builtin::is_elementwise)
            {
                call.lane_overload(self.module)
            } else {
                call.overload(self.module)
            };
            let overload = overload.ok_or_else(|| mismatch(self.module, call))?;
            if !stays(&overload) {
                self.replace(call, &overload, None)?;
            }
            done += 1;
        }
        Ok(())
    }

    fn replace(
        &mut self,
        call: CallBuiltin,
        overload: &Overload,
        format: Option<Format>,
    ) -> Outcome<()> {
        if self.machine.has_tag("host") == Some(true) {
            let args = call.args(self.module).to_vec();
            let builder = &mut Builder::before(self.module, call.0);
            if let Some(values) = sub_groups::as_op(builder, overload, &args) {
                self.module.replace_op(call.0, &values);
                return Ok(());
            }
        }
        let is_elementwise = overload.builtin().is_elementwise();
        let body = self.body(overload, format, self.module.span(call.0))?;
        let (args, results) = (
            call.args(self.module).to_vec(),
            self.module.types_of(call.results(self.module)),
        );
        let builder = &mut Builder::before(self.module, call.0);
        let values = match results[..] {
            [ty] if is_elementwise && ty.is_vector() => {
                call_each_lane(builder, body, &args, ty).map(|value| vec![value])
            }
            _ => call_body(builder, body, &args, &results),
        };
        let values = values.ok_or_else(|| mismatch(self.module, call))?;
        self.module.replace_op(call.0, &values);
        Ok(())
    }

    /// The function for an overload. Its name has a dot, so it is no name of the user's.
    fn body(&mut self, overload: &Overload, format: Option<Format>, span: Span) -> Outcome<Func> {
        let mut prefix = overload.mangle(self.options.address_bits);
        prefix.extend(format.map(|format| format!(".{format}")));
        let rename = |module: &mut Module, name: &str| module.symbol(&format!("{prefix}.{name}"));
        let name = rename(self.module, BODY);
        if let Some(&body) = self.bodies.get(&name) {
            return Ok(body);
        }
        let library = self.compile(overload, format, span)?;
        for op in library.ops(library.body()) {
            if let Some(original) = library.cast::<Global>(op) {
                let start = self.module.start_of(self.module.body());
                let copy = Global(Builder::new(self.module, start, span).import_op(&library, op));
                let name = rename(self.module, library.str(original.sym_name(&library)));
                copy.set_sym_name(self.module, name);
            }
        }
        for original in cir::functions(&library) {
            let end = InsertPoint::End(self.module.body());
            let copy = Func(Builder::new(self.module, end, span).import_op(&library, original.0));
            let name = rename(self.module, original.name(&library));
            copy.set_sym_name(self.module, name);
            self.bodies.insert(name, copy);
            for op in self.module.nested_ops(copy.0) {
                if let Some(call) = self.module.cast::<Call>(op) {
                    let callee = self.module.str(call.callee(self.module)).to_owned();
                    let callee = rename(self.module, &callee);
                    call.set_callee(self.module, callee);
                }
                if let Some(address) = self.module.cast::<AddressOf>(op) {
                    let global = self.module.str(address.global(self.module)).to_owned();
                    let global = rename(self.module, &global);
                    address.set_global(self.module, global);
                }
                self.pending.extend(self.module.cast::<CallBuiltin>(op));
            }
        }
        Ok(self.bodies[&name])
    }

    fn compile(
        &mut self,
        overload: &Overload,
        format: Option<Format>,
        span: Span,
    ) -> Outcome<Module> {
        let unsupported = || {
            Diagnostic::error(
                span,
                format!("`{overload}` is not supported on this target"),
            )
        };
        let text = source(overload, self.machine, format).ok_or_else(unsupported)?;
        let mut pointers = overload.params.iter().filter_map(|param| param.pointer);
        let has_generic = pointers.any(|pointer| pointer.space == AddressSpace::Generic);
        // `get_enqueued_local_size`, which `get_enqueued_num_sub_groups` calls, differs from
        // `get_local_size` only from OpenCL C 2.0 on.
        self.options.version =
            if has_generic || overload.builtin() == Builtin::GetEnqueuedNumSubGroups {
                LanguageVersion::Cl20
            } else {
                LanguageVersion::Cl12
            };
        match kiln_frontend::compile(overload.builtin().name(), &text, &self.options) {
            Ok(compiled) => Ok(compiled.module),
            Err(report) => Err(unsupported()
                .with_help(format!(
                    "Kiln's body for it does not compile:\n{}",
                    report.render(false)
                ))
                .into()),
        }
    }
}

fn mismatch(module: &Module, call: CallBuiltin) -> Box<Diagnostic> {
    let name = module.str(call.name(module));
    let message = format!("no overload of `{name}` has these types");
    Box::new(Diagnostic::error(module.span(call.0), message))
}

/// `None` if the types do not fit, which hand-written IR can cause.
fn call_body(
    builder: &mut Builder,
    body: Func,
    args: &[Value],
    results: &[Type],
) -> Option<Vec<Value>> {
    let (params, returned) = (
        body.param_types(builder).to_vec(),
        body.result_types(builder).to_vec(),
    );
    let args = args
        .iter()
        .zip(params)
        .map(|(&arg, ty)| retype(builder, arg, ty));
    let args: Vec<_> = args.collect::<Option<_>>()?;
    let callee = body.sym_name(builder);
    let call = Call::build(builder, &args, callee, &returned);
    let values = call.results(builder).to_vec();
    (values.len() == results.len()).then_some(())?;
    values
        .into_iter()
        .zip(results)
        .map(|(value, &ty)| retype(builder, value, ty))
        .collect()
}

fn call_each_lane(builder: &mut Builder, body: Func, args: &[Value], ty: Type) -> Option<Value> {
    args.iter()
        .all(|&arg| builder.ty(arg).is_vector() && builder.ty(arg).lanes() == ty.lanes())
        .then_some(())?;
    let lanes = (0..ty.lanes()).map(|lane| {
        let args: Vec<_> = args.iter().map(|&arg| builder.lane(arg, lane)).collect();
        Some(call_body(builder, body, &args, &[ty.element()])?[0])
    });
    let lanes: Vec<_> = lanes.collect::<Option<_>>()?;
    Some(cir::Vector::build(builder, &lanes, ty))
}

/// An `index` and the integer of its width stand for each other.
fn retype(builder: &mut Builder, value: Value, ty: Type) -> Option<Value> {
    let shape = |ty: Type| {
        ty.is_integer()
            .then(|| (ty.lanes(), cir::element_bits(builder, ty)))
    };
    if builder.ty(value) == ty {
        return Some(value);
    }
    (shape(builder.ty(value))? == shape(ty)?).then(|| builder.resize(value, ty, true))
}
