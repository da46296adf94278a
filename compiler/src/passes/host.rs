//! The passes of the CPU pipeline, in order, for IR that was read from text.

use kiln_abi::host::{HandleFact, LaunchFacts};
use kiln_abi::image::{ChannelOrder, ChannelType, Format, SamplerMode};
use kiln_abi::target::{AddressBits, Target, VectorIsa};
use kiln_dialects::builtin::Base;
use kiln_dialects::cir::{self, Call, Func};
use kiln_ir::{Module, Op, Pass, PassOptions, PassResult, Report};
use kiln_vectorizer::{Step, VariableBlock};

const RUN_VECTORIZER: &str = "run-vectorizer";

macro_rules! step {
    ($step:ident) => {
        Pass {
            name: Step::$step.name(),
            summary: Step::$step.summary(),
            options: &[],
            run: |m, _, _| Step::$step.run_checked(m).map(|()| true),
        }
    };
}

pub const PASSES: &[Pass] = &[
    Pass {
        name: "link-builtins",
        summary: "Give bodies to the built-ins that a processor has no instruction for",
        options: &["cpu"],
        run: link_builtins,
    },
    Pass {
        name: "prepare-for-host",
        summary: "Keep one kernel, inline all its calls and split its vectors",
        options: &["kernel", "cpu"],
        run: prepare_for_host,
    },
    Pass {
        name: "link-images",
        summary: "Inline the code for the formats of a kernel's images and the modes of its samplers",
        options: &["kernel", "cpu", "handles"],
        run: link_images,
    },
    Pass {
        name: "assume-launch",
        summary: "Record the launch facts and the processor on the kernel",
        options: &[
            "kernel",
            "local",
            "cpu",
            "disjoint",
            "fits-30-bits",
            "lockstep",
            "few-lanes",
            "long-loops",
        ],
        run: assume_launch,
    },
    step!(Specialize),
    step!(OptimizeForLaunch),
    step!(MergeAccesses),
    step!(FormGroups),
    step!(LockstepLoops),
    step!(SplitBarriers),
    step!(PlanSegments),
    step!(VectorizeSegments),
    step!(CombineAtomics),
    step!(FinishGroup),
    Pass {
        name: RUN_VECTORIZER,
        summary: "Run the passes from specialize to finish-group that are still to come",
        options: &["through"],
        run: run_vectorizer,
    },
    Pass {
        name: "link-out-of-line",
        summary: "Turn the built-ins that host code does not inline into calls",
        options: &["cpu"],
        run: link_out_of_line,
    },
];

/// Whether the pass takes a function that the vectoriser has begun on.
pub fn is_step(pass: &Pass) -> bool {
    pass.name == RUN_VECTORIZER || Step::named(pass.name).is_some()
}

/// Other passes would take a segment for code that runs once, and drop the vectoriser's marks.
pub fn require_no_pending_step(m: &Module) -> Result<(), String> {
    Step::pending(m).map_or(Ok(()), |step| {
        Err(format!(
            "the vectoriser has begun, and the pass that comes next is `{}`",
            step.name()
        ))
    })
}

fn link_builtins(m: &mut Module, _: Op, options: &PassOptions) -> PassResult {
    require_host_cir(m)?;
    kiln_vectorizer::cheapen_math(m);
    kiln_builtins::link_bodies(m, Target::Host(cpu(options)?)).map_err(first_message)?;
    Ok(true)
}

fn prepare_for_host(m: &mut Module, _: Op, options: &PassOptions) -> PassResult {
    let kernel = kernel(m, options)?;
    let variables = VariableBlock::of(m).map_err(first_message)?;
    let isa = match options.get("cpu") {
        Some(_) => cpu(options)?,
        None => VectorIsa::Avx512,
    };
    kiln_vectorizer::prepare_for_host(m, kernel, isa).map_err(first_message)?;
    if let Some(variables) = variables {
        variables.pass_to(m, kernel);
    }
    Ok(true)
}

fn link_images(m: &mut Module, _: Op, options: &PassOptions) -> PassResult {
    let (kernel, cpu) = (kernel(m, options)?, cpu(options)?);
    if m.nested_ops(kernel.0).iter().any(|&op| m.is::<Call>(op)) {
        return Err("the kernel has calls: run `prepare-for-host` first".into());
    }
    let handles = handles(m, kernel, options)?;
    if !kiln_builtins::uses_images(m, kernel) {
        return Ok(false);
    }
    crate::late_builtins::link_images(m, kernel, cpu, &handles).map_err(first_message)?;
    Ok(true)
}

fn assume_launch(m: &mut Module, _: Op, options: &PassOptions) -> PassResult {
    let kernel = kernel(m, options)?;
    if kiln_builtins::uses_images(m, kernel) {
        return Err("the kernel has images or samplers: run `link-images` first".into());
    }
    let switch = |name, default| match options.get(name) {
        Some(text) => {
            (text.parse()).map_err(|_| format!("`{name}` is `{text}`, but must be true or false"))
        }
        None => Ok(default),
    };
    let facts = LaunchFacts {
        disjoint: switch("disjoint", true)?,
        fits_30_bits: switch(
            "fits-30-bits",
            !kiln_vectorizer::follows_pointers(m, kernel),
        )?,
        lockstep: switch("lockstep", false)?,
        few_lanes: switch("few-lanes", false)?,
        long_loops: switch("long-loops", false)?,
        ..LaunchFacts::usual(local_size(options)?)
    };
    kiln_vectorizer::assume_launch(m, kernel, Some(cpu(options)?), &facts);
    Ok(true)
}

fn run_vectorizer(m: &mut Module, _: Op, options: &PassOptions) -> PassResult {
    let name = options.get("through").unwrap_or(Step::FinishGroup.name());
    let last = Step::named(name).ok_or_else(|| {
        format!(
            "`through` is `{name}`, but must be one of {}",
            Step::ALL.map(Step::name).join(", ")
        )
    })?;
    while let Some(step) = Step::pending(m).filter(|&step| step < last) {
        step.run_checked(m)?;
    }
    last.run_checked(m).map(|()| true)
}

fn link_out_of_line(m: &mut Module, _: Op, options: &PassOptions) -> PassResult {
    require_host_cir(m)?;
    crate::late_builtins::link_out_of_line(m, cpu(options)?).map_err(first_message)?;
    Ok(true)
}

fn require_host_cir(m: &Module) -> Result<(), String> {
    if cir::address_bits(m) != AddressBits::Bits64 {
        return Err("host code needs 64-bit addresses".into());
    }
    let mut ops = m.nested_ops(m.root()).into_iter();
    match ops.find(|&op| op != m.root() && m.def(op).dialect.name != "cir") {
        Some(op) => Err(format!("it works only on cir, not on '{}'", m.def(op).name)),
        None => Ok(()),
    }
}

/// The kernel that the options name, or the module's only one.
fn kernel(m: &Module, options: &PassOptions) -> Result<Func, String> {
    require_host_cir(m)?;
    let (mut kernels, name) = (cir::functions(m), options.get("kernel"));
    kernels.retain(|func| func.is_kernel(m) && func.block(m).is_some());
    kernels.retain(|func| name.is_none_or(|name| func.name(m) == name));
    match (&kernels[..], name) {
        (&[kernel], _) => Ok(kernel),
        (_, Some(name)) => Err(format!("there is no kernel called `{name}`")),
        ([], None) => Err("the module has no kernel".into()),
        (_, None) => Err("the module has several kernels: name one with `kernel=NAME`".into()),
    }
}

fn cpu(options: &PassOptions) -> Result<VectorIsa, String> {
    let names = VectorIsa::NAMES;
    let name = options
        .get("cpu")
        .ok_or_else(|| format!("it needs the option `cpu`: {names}"))?;
    name.parse()
        .map_err(|_| format!("`cpu` is `{name}`, but must be {names}"))
}

/// `RGBA/FLOAT,18`: a format for each image argument, and the `CLK_*` flags of each sampler.
fn handles(m: &Module, kernel: Func, options: &PassOptions) -> Result<Vec<HandleFact>, String> {
    let bases = (kernel.param_types(m).iter()).filter_map(|&ty| cir::handle_base(m, ty));
    let bases = Vec::from_iter(bases.filter(|base| matches!(base, Base::Image(_) | Base::Sampler)));
    let words = Vec::from_iter(options.get("handles").unwrap_or("").split_terminator(','));
    if words.len() != bases.len() {
        return Err(format!(
            "`handles` must have an entry for each image or sampler argument: {}, not {}",
            bases.len(),
            words.len()
        ));
    }
    let image = |word: &str| {
        let (order, channel_type) = word.split_once('/')?;
        Some(HandleFact::Image(Format {
            order: ChannelOrder::from_name(order)?,
            channel_type: ChannelType::from_name(channel_type)?,
        }))
    };
    let sampler = |word: &str| SamplerMode::from_flags(word.parse().ok()?).map(HandleFact::Sampler);
    let fact = |(base, word): (Base, &str)| match base {
        Base::Sampler => sampler(word)
            .ok_or_else(|| format!("`{word}` is not the number of a sampler's `CLK_*` flags")),
        _ => image(word)
            .ok_or_else(|| format!("`{word}` is not an image format, such as `RGBA/FLOAT`")),
    };
    bases.into_iter().zip(words).map(fact).collect()
}

fn local_size(options: &PassOptions) -> Result<[u32; 3], String> {
    let text = options
        .get("local")
        .ok_or("it needs a local size, as in `local=64` or `local=16,16`")?;
    let fault = || format!("`local` is `{text}`, but must be one to three positive numbers");
    let mut size = [1; 3];
    for (dimension, word) in text.split(',').enumerate() {
        let extent = word.parse().ok().filter(|&extent| extent > 0);
        *size.get_mut(dimension).ok_or_else(fault)? = extent.ok_or_else(fault)?;
    }
    Ok(size)
}

fn first_message(report: Report) -> String {
    let first = report.diagnostics.into_iter().next();
    first
        .map(|diagnostic| diagnostic.message)
        .unwrap_or_default()
}
