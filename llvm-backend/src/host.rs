//! Objects for the processor that Kiln runs on.

use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};
use inkwell::values::FunctionValue;
use kiln_abi::debug::DebugInfo;
use kiln_abi::host::{BASELINE, FAST_COMPILE, OUT_OF_LINE_SUFFIX, SCALAR_ITEMS, VECTOR_BASELINE};
use kiln_abi::target::VectorIsa;
use kiln_dialects::llvm::{self, FastMath, HOST_TRIPLE};
use kiln_ir::Module;

use crate::{assembly, dump, fences, load, logic, masks, run_passes, sums};

/// Kiln has already inlined, hoisted and vectorised, so this only tidies up and shapes loops.
/// LLVM's own O2 list takes several times as long.
/// `sroa` runs between each stage and the next.
const STAGES: [&str; 3] = [
    "always-inline,function(lower-expect)",
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,\
     loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion),\
     loop-vectorize,loop-unroll<O2;no-runtime;no-peeling>)",
    "function(early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)",
];

/// For work-items that run one at a time, before the stage that shapes loops. Arms that do alike
/// become selects, which no data can mispredict, and a loop is split on a condition that it does
/// not change, so that each copy may be vectorised.
const BRANCHES: &str = "function(early-cse,instcombine<no-verify-fixpoint>,\
     simplifycfg<hoist-common-insts>,mldst-motion,simplifycfg<sink-common-insts>,\
     loop-mssa(loop-rotate,licm,simple-loop-unswitch<nontrivial>))";

/// Forwards what a work-item has stored in its arrays, and joins its like operations into vectors.
const STRAIGHT_LINE: &str = "function(gvn,dse,instcombine<no-verify-fixpoint>,\
     slp-vectorizer,instcombine<no-verify-fixpoint>)";

/// For the passes only. LLVM's vectoriser would gather even every other element, at half the speed
/// of scalar code.
const NO_GATHERS: &[&str] = &["+prefer-no-gather", "+prefer-no-scatter"];

/// Neither of those runs on a function of more instructions than this.
const HUGE_FUNCTION: usize = 30_000;

/// In a module marked [`FAST_COMPILE`], a function of more instructions than this is not optimised.
const LONG_FUNCTION: usize = 6000;

pub fn initialize() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        Target::initialize_x86(&InitializationConfig {
            asm_parser: false,
            disassembler: false,
            ..InitializationConfig::default()
        });
    });
}

/// Half the time of a first small request goes to faulting LLVM's code in.
pub fn warm_up(is_idle: impl Fn() -> bool) {
    const SAMPLE: &str = "
        define void @sample(ptr %p, i64 %n) {
        entry:
          br label %loop
        loop:
          %i = phi i64 [0, %entry], [%next, %loop]
          %at = getelementptr float, ptr %p, i64 %i
          %x = load <8 x float>, ptr %at, align 4
          %y = call <8 x float> @llvm.fabs(<8 x float> %x)
          store <8 x float> %y, ptr %at, align 4
          %next = add i64 %i, 8
          %more = icmp ult i64 %next, %n
          br i1 %more, label %loop, label %end
        end:
          ret void
        }";
    let (context, isa) = (
        Context::create(),
        VectorIsa::detect().unwrap_or(VectorIsa::Sse2),
    );
    for is_baseline in [true, false].into_iter().take_while(|_| is_idle()) {
        // A failure shows again when a request comes.
        let (Ok(machine), Ok(module)) = (
            target_machine(isa, is_baseline, &[]),
            load(&context, SAMPLE.into()),
        ) else {
            return;
        };
        if is_baseline || optimize(&module, &machine, true, false).is_ok() && is_idle() {
            let _ = machine.write_to_memory_buffer(&module, FileType::Object);
        }
    }
}

pub fn compile(
    context: &Context,
    source: &Module,
    debug_info: Option<&DebugInfo>,
    isa: VectorIsa,
    form: FileType,
) -> Result<Vec<u8>, String> {
    if let Some(triple) = llvm::triple(source).filter(|triple| !triple.starts_with("x86_64")) {
        return Err(format!(
            "cannot make a host object of a module for {triple}"
        ));
    }
    let has = |flag| source.attr(source.root(), flag).is_some();
    let is_baseline = has(BASELINE);
    let machine = target_machine(isa, is_baseline, &[])?;
    let layout = machine.get_target_data().get_data_layout();
    let options = assembly::Options {
        target: Some((HOST_TRIPLE, &layout.as_str().to_string_lossy())),
        debug_info,
        function_attributes: &function_attributes(isa),
        // LLVM acts on these differently in scalar, vector and unrolled code, and all variants of
        // a kernel must give the same bits.
        ignored_fast_math: FastMath::CONTRACT | FastMath::REASSOC | FastMath::ARCP | FastMath::AFN,
        ..assembly::Options::default()
    };
    let optimized = |splits_variables| {
        let module = load(context, assembly::write(source, &options)?)?;
        if has(VECTOR_BASELINE) {
            // Further passes would cost its launch more than they save.
            run_stage(&module, &machine, STAGES[0], splits_variables)?;
            return Ok(module);
        }
        if has(FAST_COMPILE) {
            spare_long_functions(context, &module);
        }
        fences::hide_origins(context, &module).map_err(|error| error.to_string())?;
        let machine = target_machine(isa, is_baseline, NO_GATHERS)?;
        optimize(&module, &machine, splits_variables, has(SCALAR_ITEMS)).map(|()| module)
    };
    let emit = |module: &inkwell::module::Module| {
        let functions = module.get_functions();
        for function in functions.filter(|&function| is_baseline || is_spared(function)) {
            fences::hide_float_loads(function).map_err(|error| error.to_string())?;
        }
        dump::save_if_asked(module, &machine)?;
        let code = machine.write_to_memory_buffer(module, form);
        Ok(code.map_err(|error| error.to_string())?.as_slice().to_vec())
    };
    if is_baseline && !has(VECTOR_BASELINE) {
        return emit(&load(context, assembly::write(source, &options)?)?);
    }
    // Where it joins short vectors that are stored out of order, LLVM 22's `sroa` uses a value
    // before its definition. Nothing after it notices, and the code is silently wrong.
    let module = optimized(true).or_else(|_| optimized(false))?;
    if !has(VECTOR_BASELINE) {
        preserve_registers(context, &module, isa);
        sums::shorten(context, &module).map_err(|error| error.to_string())?;
        if isa.cpu().has_ternary_logic {
            logic::join(context, &module).map_err(|error| error.to_string())?;
        }
        fences::hide_quotients(context, &module).map_err(|error| error.to_string())?;
    }
    if isa.cpu().has_mask_registers {
        fences::hide_masked_loads(context, &module).map_err(|error| error.to_string())?;
    } else {
        masks::widen(context, &module).map_err(|error| error.to_string())?;
    }
    // Kiln's own rewrites are held to the rule of LLVM's: an error, rather than wrong code.
    module.verify().map_err(|error| error.to_string())?;
    emit(&module)
}

fn optimize(
    module: &inkwell::module::Module,
    machine: &TargetMachine,
    splits_variables: bool,
    has_scalar_items: bool,
) -> Result<(), String> {
    let run = |passes: &str| run_passes(module, passes, machine);
    let run_and_split = |stage: &str| run_stage(module, machine, stage, splits_variables);
    let is_huge = || (module.get_functions()).any(|function| length(function) > HUGE_FUNCTION);
    let run_on_scalars = |passes: &str| match has_scalar_items && !is_huge() {
        true => run(passes),
        false => Ok(()),
    };
    let [first, loops, last] = STAGES;
    run_and_split(first)?;
    run_on_scalars(BRANCHES)?;
    run_and_split(loops)?;
    run(last)?;
    run_on_scalars(STRAIGHT_LINE)?;
    // The code generator would crash on what is not valid, or make wrong code of it.
    module.verify().map_err(|error| error.to_string())
}

fn run_stage(
    module: &inkwell::module::Module,
    machine: &TargetMachine,
    stage: &str,
    splits_variables: bool,
) -> Result<(), String> {
    if !splits_variables {
        return run_passes(module, stage, machine);
    }
    run_passes(module, &format!("{stage},function(sroa)"), machine)?;
    module.verify().map_err(|error| error.to_string())
}

fn length(function: FunctionValue) -> usize {
    let blocks = function.get_basic_block_iter();
    blocks.flat_map(|block| block.get_instructions()).count()
}

/// Several of LLVM's passes take quadratic time in the length of a function.
fn spare_long_functions(context: &Context, module: &inkwell::module::Module) {
    for function in module.get_functions() {
        if length(function) > LONG_FUNCTION {
            for name in ["optnone", "noinline"] {
                let attribute =
                    context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
                function.add_attribute(AttributeLoc::Function, attribute);
            }
        }
    }
}

/// Has the built-ins that seldom run save every register. Otherwise the loop around a call of one
/// would keep its vectors on the stack.
fn preserve_registers(context: &Context, module: &inkwell::module::Module, isa: VectorIsa) {
    // On return, `vzeroupper` would clear what has just been restored.
    let features = features(isa, &["-vzeroupper"]);
    let attributes = [
        ("no_caller_saved_registers", ""),
        ("target-features", &features),
    ];
    let is_rare = |function: &FunctionValue| {
        function
            .get_name()
            .to_bytes()
            .ends_with(OUT_OF_LINE_SUFFIX.as_bytes())
    };
    for function in module.get_functions().filter(is_rare) {
        for (key, value) in attributes {
            let attribute = context.create_string_attribute(key, value);
            function.add_attribute(AttributeLoc::Function, attribute);
        }
    }
}

fn is_spared(function: FunctionValue) -> bool {
    let kind = Attribute::get_named_enum_kind_id("optnone");
    function
        .get_enum_attribute(AttributeLoc::Function, kind)
        .is_some()
}

/// With no optimisation, LLVM takes its fast instruction selector and register allocator.
fn target_machine(
    isa: VectorIsa,
    is_baseline: bool,
    tuning: &[&str],
) -> Result<TargetMachine, String> {
    let cpu = isa.cpu().llvm_name;
    let triple = TargetTriple::create(HOST_TRIPLE);
    Target::from_triple(&triple)
        .map_err(|error| error.to_string())?
        .create_target_machine(
            &triple,
            cpu,
            &features(isa, tuning),
            match is_baseline {
                true => OptimizationLevel::None,
                false => OptimizationLevel::Default,
            },
            RelocMode::PIC,
            CodeModel::Small,
        )
        .ok_or_else(|| format!("LLVM cannot make code for {cpu}"))
}

fn features(isa: VectorIsa, tuning: &[&str]) -> String {
    [isa.cpu().llvm_features, tuning].concat().join(",")
}

fn function_attributes(isa: VectorIsa) -> String {
    let (tuning, width) = (
        TargetMachine::get_host_cpu_name().to_string(),
        isa.cpu().register_bits,
    );
    // Tuned for most processors with AVX-512, LLVM would split vectors into halves of 256 bits.
    // With an aligned frame, no spilled vector straddles two cache lines.
    // Probes make a frame too large for the stack hit the guard page instead of jumping over it.
    format!(
        "nounwind alignstack(64) \"tune-cpu\"=\"{tuning}\" \"prefer-vector-width\"=\"{width}\" \
         \"min-legal-vector-width\"=\"{width}\" \"probe-stack\"=\"inline-asm\""
    )
}
