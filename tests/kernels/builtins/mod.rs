//! Runs the overloads in the table of built-ins against references, on edge values and random ones.
//!
//! To stay quick, this takes a sample of the overloads. `KILN_TEST_EVERY_BUILTIN=1` takes them all,
//! with more values.

mod batch;
mod exact;
mod math;
mod number;
mod precise;
mod reference;
mod relaxed;

use std::env;

use kiln_dialects::builtin::{Base, Builtin, CType, Name, Overload};
use kiln_ir::AddressSpace;
use libtest_mimic::Trial;

use crate::device::{Device, Driver, Route};
use batch::{Batch, Mode};

/// Larger kernels take the compilers disproportionately long.
const CALLS_PER_KERNEL: usize = 128;

/// A run of rows of the table.
struct Family {
    name: &'static str,
    first: Builtin,
    last: Builtin,
    /// How many values each argument takes.
    values: usize,
    /// One in so many of the vector overloads is in the sample.
    vector_odds: usize,
}

const FAMILIES: [Family; 7] = {
    use Builtin::*;
    const fn family(
        name: &'static str,
        first: Builtin,
        last: Builtin,
        values: usize,
        vector_odds: usize,
    ) -> Family {
        Family {
            name,
            first,
            last,
            values,
            vector_odds,
        }
    }
    [
        family("math", Acos, NativeTan, 1536, 24),
        family("integer", Abs, Mul24, 384, 24),
        family("common", Clamp, FastNormalize, 1152, 6),
        family("relational", IsEqual, Select, 1152, 12),
        family("conversion", Convert, Convert, 192, 48),
        family("shuffle", Shuffle, Shuffle2, 48, 16),
        family("half", VloadHalf, VstoreaHalf, 768, 6),
    ]
};

fn is_testable(overload: &Overload) -> bool {
    let is_aligned = matches!(
        overload.builtin(),
        Builtin::VloadaHalf | Builtin::VstoreaHalf
    );
    // The pointers of loads and stores go to the buffers, and the others to a variable.
    let is_in_place = |param: &CType| {
        let space = if overload.builtin().name().starts_with('v') {
            AddressSpace::Global
        } else {
            AddressSpace::Private
        };
        param.pointer.is_none_or(|pointer| pointer.space == space)
    };
    // Between integers, a rounding mode changes nothing.
    let is_repeat = overload.name.rounding.is_some()
        && overload.gentype.base.is_integer()
        && overload.result.base.is_integer();
    // These are padded, or are not declared by clang. A case covers the padding.
    let is_unpacked = is_aligned && matches!(overload.gentype.lanes, 1 | 3);
    overload.params.iter().all(is_in_place) && !(is_repeat || is_unpacked)
}

/// Only host code and PTX have bodies of Kiln's for these, and pocl has no `cl_khr_fp16`.
fn computes_in_half(overload: &Overload) -> bool {
    [overload.gentype.base, overload.result.base].contains(&Base::Half)
}

impl Family {
    /// The scalar overloads and the vector ones, each with a chance of one in so many.
    fn sample(&self, device: Device, scalar_odds: usize, vector_odds: usize) -> [Vec<Overload>; 2] {
        let builtins = &Builtin::ALL[self.first.index()..=self.last.index()];
        let names = builtins.iter().flat_map(|&builtin| Name::all(builtin));
        let all = names.flat_map(Overload::all).filter(is_testable);
        let all = all.filter(|overload| {
            !computes_in_half(overload) || matches!(device.route, Route::Native | Route::Ptx)
        });
        let (mut scalars, mut vectors): (Vec<_>, Vec<_>) =
            all.partition(|overload| overload.gentype.lanes == 1);
        let mut rng = fastrand::Rng::with_seed(0);
        scalars.retain(|_| rng.usize(..scalar_odds) == 0);
        vectors.retain(|_| rng.usize(..vector_odds) == 0);
        vectors.sort_by_key(|overload| overload.gentype.lanes);
        [scalars, vectors]
    }
}

/// The scalar math functions, wherever the bodies are Kiln's.
fn other_modes(device: Device, scale: usize) -> Vec<Trial> {
    let modes: &[Mode] = match device.route {
        Route::Native => &[Mode::FastMath, Mode::WithoutFma],
        Route::Ptx | Route::Auto => &[Mode::FastMath],
        Route::Spirv | Route::Driver => &[],
    };
    let [math, ..] = &FAMILIES;
    let [mut overloads, _] = math.sample(device, 1, 1);
    overloads.retain(|overload| !computes_in_half(overload));
    let trial = |&mode: &Mode| {
        let (overloads, values) = (overloads.clone(), math.values * scale);
        let name = format!("builtins::math::{mode:?}::{}", device.name());
        Trial::test(name, move || {
            Batch::new(&overloads, values, mode).run(device)
        })
    };
    modes.iter().map(trial).collect()
}

pub fn trials() -> Vec<Trial> {
    let is_exhaustive = env::var_os("KILN_TEST_EVERY_BUILTIN").is_some();
    let mut trials = Vec::new();
    for device in Device::all() {
        // Host code does not depend on the driver, and drivers compile SPIR-V slowly.
        let (scalar_odds, vector_odds) = match (device.route, device.driver) {
            // The CUDA device has the same built-ins as the other way to the emulator.
            (Route::Native, Driver::Pocl7) | (_, Driver::Cuda) => continue,
            (_, Driver::Pocl7) => (8, 4),
            (Route::Spirv, _) => (2, 2),
            _ => (1, 1),
        };
        trials.extend(other_modes(device, if is_exhaustive { 16 } else { 1 }));
        for family in &FAMILIES {
            let (samples, values) = if is_exhaustive {
                (family.sample(device, 1, 1), family.values * 16)
            } else {
                (
                    family.sample(device, scalar_odds, vector_odds * family.vector_odds),
                    family.values,
                )
            };
            for (shape, mut overloads) in ["scalar", "vector"].into_iter().zip(samples) {
                // A GPU's instructions have only the absolute bound that `Mode::FastMath` checks.
                let circular = [Builtin::NativeCos, Builtin::NativeSin, Builtin::NativeTan];
                overloads.retain(|overload| {
                    matches!(device.route, Route::Native | Route::Spirv)
                        || !circular.contains(&overload.builtin())
                });
                for (at, overloads) in overloads.chunks(CALLS_PER_KERNEL).enumerate() {
                    let name =
                        format!("builtins::{}::{shape}-{at}::{}", family.name, device.name());
                    let overloads = overloads.to_vec();
                    trials.push(Trial::test(name, move || {
                        Batch::new(&overloads, values, Mode::Usual).run(device)
                    }));
                }
            }
        }
    }
    trials
}
