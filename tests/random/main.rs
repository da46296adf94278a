//! Random, well-defined kernels must give on every route what a plain interpreter gives.
//!
//! That interpreter, the model, says who is at fault. The drivers' own compilers keep it honest:
//! they may be wrong now and then, but not often. A kernel that Kiln gets wrong is printed, reduced.
//!
//! There are two families of kernels, `control` and `grids`, each with a model of its own.
//!
//! `KILN_TEST_SEEDS=FIRST..END` runs other seeds than the usual ones. If that is just one, a
//! driver's fault is reduced too.

mod control;
mod grids;
mod judge;
mod random;
mod trial;

use std::ops::Range;

use judge::{Contestant, Faults};
use kiln_runtime::Route;
use kiln_testing::drivers;
use trial::Family::{self, Control, Grids};

/// The drivers' optimisers are slow, so they get one seed in so many.
const OPTIMISED_SHARE: u64 = 20;

fn seeds() -> Range<u64> {
    let text = std::env::var("KILN_TEST_SEEDS").unwrap_or("0..200".into());
    let (first, end) = text.split_once("..").expect("seeds are FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn run(contestant: &Contestant, seeds: Range<u64>) -> Faults {
    let faults = contestant.faults(seeds.clone());
    for (seed, fault) in &faults {
        println!("{contestant}, seed {seed}: {fault}");
        if self::seeds().count() == 1 {
            println!("{}", contestant.reduced(*seed));
        }
    }
    println!(
        "{contestant}: {} of {seeds:?} differ from the model",
        faults.len()
    );
    faults
}

fn is_common(faults: &Faults) -> bool {
    faults.len() > 1 + seeds().count() / 50
}

fn require_none(contestant: &Contestant, faults: &Faults) {
    if let Some(&seed) = faults.keys().next() {
        panic!(
            "{contestant} is wrong on seed {seed}, and on this part of it:\n{}",
            contestant.reduced(seed)
        );
    }
}

/// pocl 7.1, unless the tests do without it.
fn pocl(family: Family, route: Route) -> Option<Contestant> {
    let driver = drivers::all().into_iter().nth(2)?;
    Some(Contestant::new(family, "pocl 7.1", driver, route))
}

fn native(family: Family) -> Contestant {
    Contestant::new(family, "pocl", drivers::system_pocl(), Route::Native)
}

/// One in so many of the seeds.
fn share(one_in: u64) -> Range<u64> {
    let Range { start, end } = seeds();
    start..start + (end - start).div_ceil(one_in)
}

fn require_right(contestant: Contestant, seeds: Range<u64>) {
    if !judge::serve() {
        require_none(&contestant, &run(&contestant, seeds));
    }
}

#[test]
fn native_code_agrees_with_the_model() {
    require_right(native(Control), seeds());
}

#[test]
fn native_code_agrees_with_the_model_on_grids() {
    let contestant = Contestant {
        vectors: &["", "avx2", "avx512", "sse2"],
        ..native(Grids)
    };
    require_right(contestant, seeds());
}

/// On `native`, work-items may also skip a barrier that they do not rely on.
#[test]
fn other_processors_vectors_and_stray_barriers_change_nothing() {
    let contestant = Contestant {
        option: "-DSTRAY=barrier(CLK_LOCAL_MEM_FENCE)",
        vectors: &["sse2", "avx2", "avx512", "avx2"],
        ..native(Control)
    };
    require_right(contestant, share(4));
}

#[test]
fn baseline_code_agrees_with_the_model() {
    if judge::serve() {
        return;
    }
    for family in [Control, Grids] {
        let contestant = Contestant {
            tier: "baseline",
            ..native(family)
        };
        require_right(contestant, share(3));
    }
}

fn require_right_through(clang: &'static str, families: &[Family]) {
    for &family in families {
        require_right(
            Contestant {
                clang,
                ..native(family)
            },
            share(10),
        );
    }
}

/// LLVM 22's back end miscompiles some kernels of the other family.
#[test]
fn clangs_spirv_agrees_with_the_model() {
    if !judge::serve() {
        require_right_through("clang-22 --target=spirv64 -O0", &[Grids]);
    }
}

#[test]
fn clangs_bitcode_agrees_with_the_model() {
    if !judge::serve() {
        require_right_through("clang-22 --target=spir64 -emit-llvm -O0", &[Control, Grids]);
        require_right_through("clang-22 --target=spir64 -emit-llvm -O2", &[Control, Grids]);
    }
}

#[test]
fn other_compilers_spirv_agrees_with_the_model() {
    if judge::serve() {
        return;
    }
    // Khronos's translator writes the SPIR-V for this clang. It fails on the odd widths that -O2 makes of `control`.
    require_right_through(
        "clang-15 --target=spirv64 -emit-llvm -O0",
        &[Control, Grids],
    );
    require_right_through("clang-15 --target=spirv64 -emit-llvm -O2", &[Grids]);
    // LLVM 22's own back end gives `convert_ulong2` of a `uint2` a sign, and `control` has many of those.
    require_right_through("clang-22 --target=spirv64 -O0", &[Grids]);
    require_right_through("clang-22 --target=spirv64 -O2", &[Grids]);
}

#[test]
fn functions_that_stay_calls_change_nothing() {
    let contestant = Contestant {
        option: "-DHELPER=__attribute__((noinline))",
        vectors: &["", "avx2"],
        ..native(Control)
    };
    require_right(contestant, share(3));
}

#[test]
fn all_variants_give_the_same_bits() {
    let trials = [
        (Control, "-w", 50),
        (Grids, "-w", 10),
        (Grids, grids::FAST_MATH, 20),
    ];
    if judge::serve() {
        return;
    }
    for (family, option, one_in) in trials {
        let contestant = Contestant {
            option,
            compares_variants: true,
            ..native(family)
        };
        require_right(contestant, share(one_in));
    }
}

#[test]
fn ptx_agrees_with_the_model() {
    if judge::serve() {
        return;
    }
    for family in [Control, Grids] {
        let contestant = Contestant {
            option: "-cl-fp32-correctly-rounded-divide-sqrt",
            compares_variants: true,
            ..Contestant::new(family, "the emulator", drivers::emulator(), Route::Ptx)
        };
        require_right(contestant, share(5));
    }
}

/// A driver finishes SPIR-V with its own compiler, so a module is wrong only if two drivers say so,
/// or if one does so often that Kiln must work around it.
#[test]
fn spirv_agrees_with_the_model() {
    if judge::serve() {
        return;
    }
    for (family, seeds) in [(Control, seeds()), (Grids, share(4))] {
        let intel = Contestant::new(family, "Intel", drivers::intel(), Route::Spirv);
        let mut faults = run(&intel, seeds);
        let is_common = is_common(&faults);
        if let Some(pocl) = pocl(family, Route::Spirv).filter(|_| !is_common) {
            faults.retain(|&seed, _| !run(&pocl, seed..seed + 1).is_empty());
        }
        require_none(&intel, &faults);
    }
}

#[test]
fn the_drivers_compilers_nearly_always_agree_with_the_model() {
    if judge::serve() {
        return;
    }
    for family in [Control, Grids] {
        let intel = || Contestant::new(family, "Intel", drivers::intel(), Route::Driver);
        let plain = Contestant {
            name: "Intel with no optimisation",
            option: "-cl-opt-disable",
            ..intel()
        };
        assert!(!is_common(&run(&plain, seeds())), "the model is in doubt");
        for contestant in [intel()].into_iter().chain(pocl(family, Route::Driver)) {
            run(&contestant, share(OPTIMISED_SHARE));
        }
    }
}
