//! The time that each stage of the compiler takes over all of kernels/.
//!
//! `cargo bench --bench compile_time`

use std::fs;
use std::path::Path;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, criterion_group, criterion_main};
use kiln_abi::host::LaunchFacts;
use kiln_abi::signature::KernelSignature;
use kiln_abi::target::{AddressBits, Target, VectorIsa};
use kiln_compiler::{Options, Schedule, SpirvVersion, stages};
use kiln_ir::{Module, Report, Verified};

type Group<'a> = BenchmarkGroup<'a, WallTime>;

/// Times a stage over all of its inputs, and returns the inputs of the next.
fn stage<In: Clone, Out>(
    group: &mut Group,
    name: &str,
    inputs: Vec<In>,
    run: impl Fn(In) -> Result<Out, Report>,
) -> Vec<Out> {
    let run_all = |inputs: Vec<In>| {
        let outputs = inputs.into_iter().map(&run).collect::<Result<_, _>>();
        outputs.unwrap_or_else(|report| panic!("{report}"))
    };
    group.bench_function(name, |bencher| {
        bencher.iter_batched(|| inputs.clone(), run_all, BatchSize::LargeInput);
    });
    run_all(inputs)
}

/// Like [`stage`], for one that changes a module where it is.
fn pass(
    group: &mut Group,
    name: &str,
    modules: Vec<Module>,
    run: impl Fn(&mut Module) -> Result<(), Report>,
) -> Vec<Module> {
    stage(group, name, modules, |mut module| {
        run(&mut module).map(|()| module)
    })
}

/// Each kernel's name, which is also its file's, and its source.
fn sources() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let entries = fs::read_dir(folder).expect("kernels/ is in the repository");
    let sources = entries.flatten().filter_map(|entry| {
        let name = entry.file_name().to_str()?.strip_suffix(".cl")?.to_owned();
        Some((
            name,
            fs::read_to_string(entry.path()).expect("the kernel can be read"),
        ))
    });
    sources.collect()
}

fn frontend(name: &str, text: &str) -> Result<Module, Report> {
    stages::frontend(name, text, &Options::default(), AddressBits::Bits64)
        .map(|compiled| compiled.module)
}

fn lower(group: &mut Group, modules: Vec<Module>, target: Target) -> Vec<Verified> {
    let modules = pass(group, "to_index", modules, |module| {
        stages::to_index(module, &Options::default())
    });
    stage(group, "to_llvm", modules, |module| {
        stages::to_llvm(&module, target, &Options::default())
    })
}

fn to_spirv(criterion: &mut Criterion) {
    let group = &mut criterion.benchmark_group("spirv");
    let target = Target::Spir(AddressBits::Bits64);
    let modules = stage(group, "frontend", sources(), |(name, text)| {
        frontend(&name, &text)
    });
    let modules = pass(group, "link", modules, |module| {
        stages::link(module, target, &Options::default())
    });
    let modules = pass(group, "optimize", modules, |module| {
        stages::optimize(module, Schedule::standard(), &Options::default())
    });
    let modules = lower(group, modules, target);
    stage(group, "emit", modules, |module| {
        stages::spirv(&module, SpirvVersion::V1_0..=SpirvVersion::V1_0, false)
    });
}

fn to_host_code(criterion: &mut Criterion) {
    let group = &mut criterion.benchmark_group("native");
    group.sample_size(10);
    let isa = VectorIsa::detect().expect("the native route needs an x86-64 CPU");
    let target = Target::Host(isa);

    let kernels = stage(group, "to_inlined_kernel", sources(), |(name, text)| {
        let (mut module, kernel) = stages::isolate(&frontend(&name, &text)?, &name)?;
        stages::link(&mut module, target, &Options::default())?;
        stages::optimize(&mut module, Schedule::standard(), &Options::default())?;
        stages::prepare_for_host(&mut module, kernel, isa, &Options::default())?;
        Ok((module, kernel))
    });
    let modules = stage(group, "vectorize", kernels, |(mut module, kernel)| {
        let signature = KernelSignature::of(&module, kernel.0);
        let required = signature.and_then(|signature| signature.required_local_size);
        let facts = LaunchFacts::usual(required.unwrap_or([64, 1, 1]));
        stages::build_group_function(&mut module, kernel, Some(isa), &facts, &Options::default())?;
        stages::link_out_of_line(&mut module, isa, &Options::default())?;
        Ok(module)
    });
    let modules = lower(group, modules, target);
    stage(group, "emit", modules, |module| {
        stages::host_object(&module, None, isa)
    });
}

criterion_group!(benches, to_spirv, to_host_code);
criterion_main!(benches);
