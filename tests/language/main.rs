//! The meaning of OpenCL C: each kernel must give what clang, or the driver's own compiler, makes
//! it give. `KILN_TEST_SEEDS=FIRST..END` generates other programs than the usual ones.

mod builds;
mod constants;
mod edges;
mod initialisers;
mod judge;
mod jumps;
mod lanes;
mod layouts;
mod loops;
mod numbers;
mod operators;
mod rounds;

use std::path::Path;
use std::process::Command;

use kiln_testing::drivers;

const ITEMS: usize = 64;

/// A generator of random numbers for each seed, and the seed.
fn seeds(usual: u64) -> impl Iterator<Item = (u64, fastrand::Rng)> {
    let text = std::env::var("KILN_TEST_SEEDS").unwrap_or(format!("0..{usual}"));
    let (first, end) = text.split_once("..").expect("seeds are FIRST..END");
    (first.parse().unwrap()..end.parse().unwrap())
        .map(|seed| (seed, fastrand::Rng::with_seed(seed)))
}

fn pick<T: Copy>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// A kernel that writes its argument `out`, and what `kiln run` needs to know of it.
struct Launch<'a> {
    name: &'a str,
    source: &'a str,
    flags: &'a [&'a str],
}

/// `isas` are values of `KILN_VECTOR_ISA`.
fn compare_routes(launch: Launch, isas: &[&str]) {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(launch.name);
    let (file, results) = (path.with_extension("cl"), path.with_extension("npy"));
    std::fs::write(&file, launch.source).unwrap();
    let run = |route: &[&str], isa: &str| {
        let output = Command::new(env!("CARGO_BIN_EXE_kiln"))
            .envs([
                ("KILN_CACHE", "0"),
                ("KILN_TIER", "optimised"),
                ("KILN_VECTOR_ISA", isa),
            ])
            .arg("run")
            .arg(&file)
            .args(launch.flags)
            .args(route)
            .arg(format!("out={}", results.display()))
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success(),
            "{} {isa}: {errors}",
            file.display()
        );
    };
    run(&["--route", "driver", "--out"], "");
    for isa in isas {
        run(&["--route", "native", "--strict", "--expect"], isa);
    }
}

/// Runs `kernel void k(global uint *out)`, in which each work-item writes `slots` numbers.
fn agrees_with_driver(name: &str, source: &str, slots: usize) {
    let (items, out) = (ITEMS.to_string(), format!("out=zeros:{}", ITEMS * slots));
    let flags = &["--global", &items, "--local", "16", "--arg", &out];
    compare_routes(
        Launch {
            name,
            source,
            flags,
        },
        &["sse2", "avx2", "avx512"],
    );
}

#[test]
fn expressions() {
    agrees_with_driver("expressions", include_str!("expressions.cl"), 100);
}

#[test]
fn clangs_extensions() {
    agrees_with_driver("clang", include_str!("clang.cl"), 100);
}

#[test]
fn long_long() {
    judge::compare_file("wide", include_str!("wide.cl"));
}

#[test]
fn gnu_extensions() {
    judge::compare_file("gnu", include_str!("gnu.cl"));
}

#[test]
fn declarations() {
    judge::compare_file("declarations", include_str!("declarations.cl"));
}

#[test]
fn objects() {
    agrees_with_driver("objects", include_str!("objects.cl"), 100);
}

#[test]
fn gathers_and_scatters() {
    agrees_with_driver("scatters", include_str!("scatters.cl"), 16);
}

#[test]
fn random_jumps() {
    const FUNCTIONS: usize = 24;
    agrees_with_driver("jumps", &jumps::program(FUNCTIONS), FUNCTIONS);
}
