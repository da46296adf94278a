//! The vectoriser's passes on text. The IR is printed and read back between any two, so a pass that
//! kept something to itself would fail here.

use std::fs;
use std::path::Path;

use kiln_abi::host::{HandleFact, LaunchFacts};
use kiln_abi::image::{ChannelOrder, ChannelType, Format, SamplerMode};
use kiln_abi::target::{AddressBits, VectorIsa};
use kiln_compiler::{EmitKind, Options, PassList, Program, Schedule, Settings, parse_with_scripts};
use kiln_ir::Report;
use kiln_testing::file_test::{self, Diagnostic};
use kiln_vectorizer::Step;

fn run(text: &str, passes: &str) -> Result<String, Report> {
    let mut module = parse_with_scripts("input.mlir", text)?;
    let passes: PassList = passes.parse().unwrap();
    passes.run(&mut module, &Settings::default())?;
    Ok(module.to_string())
}

/// Takes cir through the pass `last`. `launch` are the options of `assume-launch`.
fn run_through(cir: &str, launch: &str, last: Step) -> Result<String, Report> {
    let start = run(cir, &format!("assume-launch{{{launch}}}"))?;
    let mut steps = Step::ALL.into_iter().filter(|&step| step <= last);
    steps.try_fold(start, |text, step| run(&text, step.name()))
}

fn compile(name: &str, source: &str) -> Program {
    Program::compile(name, source, &Options::default(), AddressBits::Bits64).unwrap()
}

fn cir_of(program: &Program) -> String {
    String::from_utf8(program.emit(EmitKind::Cir).unwrap()).unwrap()
}

/// Linked for AVX2, and after the standard schedule.
fn scheduled_cir(program: &Program) -> String {
    let linked = run(&cir_of(program), "link-builtins{cpu=avx2}").unwrap();
    let module = &mut parse_with_scripts("linked.mlir", &linked).unwrap();
    (Schedule::standard().apply(module, &Settings::default())).unwrap();
    module.to_string()
}

/// A `RUN` line is a list of passes, which for OpenCL C follow `prepare-for-host`. Or it is the last
/// pass of the vectoriser to run, and then the options of `assume-launch`.
#[test]
fn each_pass_does_what_its_file_says() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/vectorizer");
    for step in Step::ALL {
        assert!(folder.join(format!("{}.cl", step.name())).exists());
    }
    file_test::run(folder, |case, line| {
        let outcome = if case.name().ends_with(".mlir") {
            run(&case.text, line)
        } else {
            let cir = cir_of(&compile(case.name(), &case.text));
            let (last, launch) = line.split_once(' ').unwrap_or((line, ""));
            run(&cir, "link-builtins{cpu=avx2},prepare-for-host{cpu=avx2}").and_then(|cir| {
                match Step::named(last) {
                    Some(last) => run_through(&cir, launch, last),
                    None => run(&cir, line),
                }
            })
        };
        match outcome {
            Ok(text) => text.into(),
            Err(report) => vec![Diagnostic::new("error", None, &report.to_string())].into(),
        }
    });
}

#[test]
fn the_passes_on_text_make_what_the_real_pipeline_does() {
    let kernels = Path::new(env!("CARGO_MANIFEST_DIR")).join("../kernels");
    let mut compared = 0;
    for path in file_test::files(kernels) {
        if path.extension().is_none_or(|extension| extension != "cl") {
            continue;
        }
        let program = compile(path.to_str().unwrap(), &fs::read_to_string(&path).unwrap());
        let kernel = &program.kernels()[0];
        let local @ [x, y, z] = kernel.required_local_size.unwrap_or([16, 16, 1]);
        let host = program.host_kernel(&kernel.name, VectorIsa::Avx2).unwrap();
        let real = host.vectorized_text(&LaunchFacts::usual(local)).unwrap();

        let prepare = format!("prepare-for-host{{kernel={} cpu=avx2}}", kernel.name);
        let prepared = run(&scheduled_cir(&program), &prepare).unwrap();
        let launch = format!("local={x},{y},{z} cpu=avx2");
        let text = run_through(&prepared, &launch, Step::FinishGroup).unwrap();
        assert!(text.as_bytes() == real, "{}", path.display());
        compared += 1;
    }
    assert!(compared > 10);
}

#[test]
fn that_holds_for_images() {
    let source = "kernel void k(read_only image2d_t in, sampler_t s, global float4 *out) {
        int x = get_global_id(0);
        out[x] = read_imagef(in, s, (int2)(x, 3));
    }";
    let program = compile("k.cl", source);
    let mut facts = LaunchFacts::usual([16, 1, 1]);
    facts.handles = vec![
        HandleFact::Image(Format {
            order: ChannelOrder::Rgba,
            channel_type: ChannelType::UnormInt8,
        }),
        HandleFact::Sampler(SamplerMode::from_flags(18).unwrap()),
    ];
    let host = program.host_kernel("k", VectorIsa::Avx2).unwrap();
    let real = String::from_utf8(host.vectorized_text(&facts).unwrap()).unwrap();

    let passes = "prepare-for-host{cpu=avx2},link-images{cpu=avx2 handles=RGBA/UNORM_INT8,18}";
    let prepared = run(&scheduled_cir(&program), passes).unwrap();
    let launch = "local=16 cpu=avx2 fits-30-bits=true";
    let text = run_through(&prepared, launch, Step::FinishGroup).unwrap();
    assert_eq!(text, real);
}
