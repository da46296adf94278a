//! Random, well-defined kernels must give on every route what a plain interpreter gives.
//!
//! That interpreter, the model, says who is at fault. The drivers' own compilers keep it honest:
//! they may be wrong now and then, but not often. A kernel that Kiln gets wrong is printed, reduced.
//!
//! `KILN_TEST_SEEDS=FIRST..END` runs other seeds than the usual ones. If that is just one, a
//! driver's fault is reduced too.

#[allow(dead_code)]
#[path = "../../runtime/tests/it/drivers.rs"]
mod drivers;
mod generate;
mod judge;
mod model;
mod spell;
mod syntax;
mod trial;
mod types;

use std::ops::Range;

use judge::{Contestant, Faults};
use kiln_runtime::Route;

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
fn pocl(route: Route) -> Option<Contestant> {
    let driver = drivers::all().into_iter().nth(2)?;
    Some(Contestant::new("pocl 7.1", driver, route))
}

#[test]
fn native_code_agrees_with_the_model() {
    if !judge::serve() {
        let native = Contestant::new("pocl", drivers::system_pocl(), Route::Native);
        require_none(&native, &run(&native, seeds()));
    }
}

/// A driver finishes SPIR-V with its own compiler, so a module is wrong only if two drivers say so,
/// or if one does so often that Kiln must work around it.
#[test]
fn spirv_agrees_with_the_model() {
    if !judge::serve() {
        let intel = Contestant::new("Intel", drivers::intel(), Route::Spirv);
        let mut faults = run(&intel, seeds());
        let is_common = is_common(&faults);
        if let Some(pocl) = pocl(Route::Spirv).filter(|_| !is_common) {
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
    let Range { start, end } = seeds();
    let intel = || Contestant::new("Intel", drivers::intel(), Route::Driver);
    let plain = Contestant {
        name: "Intel with no optimisation",
        option: "-cl-opt-disable",
        ..intel()
    };
    assert!(
        !is_common(&run(&plain, start..end)),
        "the model is in doubt"
    );
    for contestant in [intel()].into_iter().chain(pocl(Route::Driver)) {
        run(&contestant, start..start + (end - start) / OPTIMISED_SHARE);
    }
}

/// On `native`, work-items may also skip a barrier that they do not rely on.
#[test]
fn other_processors_vectors_and_stray_barriers_change_nothing() {
    if judge::serve() {
        return;
    }
    let Range { start, end } = seeds();
    let share = (end - start) / 10;
    for (vectors, number) in ["sse2", "avx2", "avx512"].into_iter().zip(0..) {
        let native = Contestant {
            option: "-DSTRAY=barrier(CLK_LOCAL_MEM_FENCE)",
            vectors,
            ..Contestant::new(vectors, drivers::system_pocl(), Route::Native)
        };
        let first = end + number * share;
        require_none(&native, &run(&native, first..first + share));
    }
}
