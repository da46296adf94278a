//! A reference for each kernel in kernels/: it makes the inputs, launches the kernel, and works out
//! what must have been written, by another method than the kernel's wherever there is one.

mod algebra;
mod fields;
mod finance;
mod fractals;
mod groups;
mod hashing;
mod images;
mod physics;
mod products;
mod rows;
mod searches;
mod tiles;

use std::ops::Range;
use std::path::PathBuf;

use libtest_mimic::Trial;

use crate::device::{Device, Driver};
use crate::grid::{Grid, Shape};
use crate::launch::Launch;
use crate::{Outcome, tool};

/// Room for single-precision rounding in any order, fused or not.
const ROUNDING: f64 = 1e-4;

type Reference = fn(&mut Setting) -> Outcome;

fn reference_for(kernel: &str) -> Option<Reference> {
    Some(match kernel {
        "atax" => products::atax,
        "bfs" => searches::bfs,
        "bilateral" => images::bilateral,
        "binomial" => finance::binomial,
        "bitonic_sort" => groups::bitonic_sort,
        "black_scholes" => finance::black_scholes,
        "chunked_rows" => rows::chunked_rows,
        "clamped_tile" => tiles::clamped_tile,
        "convolve" => images::convolve,
        "coulomb" => physics::coulomb,
        "covariance" => products::covariance,
        "fdtd" => fields::fdtd,
        "few_active_lanes" => searches::few_active_lanes,
        "fft" => groups::fft,
        "gemm" => products::gemm,
        "gemv" => algebra::gemv,
        "gesummv" => products::gesummv,
        "heat3d" => physics::heat3d,
        "histogram" => groups::histogram,
        "hotspot" => fields::hotspot,
        "jacobi" => physics::jacobi,
        "julia" => fractals::julia,
        "kmeans" => algebra::kmeans,
        "lavamd" => fields::lavamd,
        "lifted_rows" => rows::lifted_rows,
        "line_of_records" => rows::line_of_records,
        "mandelbrot" => fractals::mandelbrot,
        "matmul" => algebra::matmul,
        "matmul_tiled" => algebra::matmul_tiled,
        "median" => images::median,
        "monte_carlo" => finance::monte_carlo,
        "mostly_idle" => rows::mostly_idle,
        "murmur3" => hashing::murmur3,
        "narrow_groups" => tiles::narrow_groups,
        "native_roots" => physics::native_roots,
        "nbody" => physics::nbody,
        "nearest" => searches::nearest,
        "pagerank" => searches::pagerank,
        "pathfinder" => searches::pathfinder,
        "phasor_sum" => physics::phasor_sum,
        "pointer_two_steps" => rows::pointer_two_steps,
        "reduce" => groups::reduce,
        "relaxed_sum" => rows::relaxed_sum,
        "row_recurrence" => rows::row_recurrence,
        "same_in_every_group" => tiles::same_in_every_group,
        "saxpy" => algebra::saxpy,
        "scan" => groups::scan,
        "sha256" => hashing::sha256,
        "small_table_search" => searches::small_table_search,
        "sobel" => images::sobel,
        "split_ids" => tiles::split_ids,
        "spmv_csr" => algebra::spmv_csr,
        "spmv_ell" => algebra::spmv_ell,
        "srad" => fields::srad,
        "syrk" => products::syrk,
        "transpose" => algebra::transpose,
        _ => return None,
    })
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (nth_kernel, (kernel, source)) in tool::files_in("kernels", "cl").into_iter().enumerate() {
        for (nth_device, device) in Device::all().into_iter().enumerate() {
            for (shape, shape_name) in shapes(nth_kernel, nth_device, device) {
                let name = format!("kernel::{kernel}::{}::{shape_name}", device.name());
                let reference = reference_for(&kernel);
                let random = fastrand::Rng::with_seed(shape as u64);
                let mut setting = Setting {
                    source: source.clone(),
                    device,
                    shape,
                    random,
                };
                trials.push(Trial::test(name, move || {
                    reference.ok_or("this kernel has no reference")?(&mut setting)
                }));
            }
        }
    }
    trials
}

/// The first device takes every shape. On the others the shape matters only to the driver, whose
/// builds are slow, so each takes one, in rotation. So does a card, which starts few processes a second.
fn shapes(nth_kernel: usize, nth_device: usize, device: Device) -> Vec<(Shape, &'static str)> {
    let nth_device = match device.driver {
        Driver::Default => 1,
        Driver::Card => 2,
        _ => nth_device,
    };
    match nth_device {
        0 => Shape::ALL.to_vec(),
        _ => vec![Shape::ALL[(nth_kernel + nth_device) % Shape::ALL.len()]],
    }
}

/// What a reference is given: where to run, in what shape, and a source of inputs.
struct Setting {
    source: PathBuf,
    device: Device,
    shape: Shape,
    random: fastrand::Rng,
}

impl Setting {
    fn launch(&self, grid: &Grid) -> Launch {
        Launch::new(&self.source, self.device).over(grid)
    }

    fn launch_over_image(&self, grid: &Grid) -> Launch {
        let [width, height] = grid.extents();
        self.launch(grid).arg("width", width).arg("height", height)
    }

    fn many<T>(&mut self, count: usize, one: impl Fn(&mut fastrand::Rng) -> T) -> Vec<T> {
        (0..count).map(|_| one(&mut self.random)).collect()
    }

    fn floats(&mut self, count: usize, range: Range<f32>) -> Vec<f32> {
        self.many(count, |random| {
            range.start + random.f32() * (range.end - range.start)
        })
    }

    fn signed_floats(&mut self, count: usize) -> Vec<f32> {
        self.floats(count, -1.0..1.0)
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        self.many(count, |random| random.u8(..))
    }

    fn words(&mut self, count: usize) -> Vec<u32> {
        self.many(count, |random| random.u32(..))
    }
}

/// Adds in double precision.
fn total(terms: impl IntoIterator<Item = f32>) -> f32 {
    terms.into_iter().map(f64::from).sum::<f64>() as f32
}

/// The index `step` away from `at`, kept inside `0..extent`.
fn clamped(at: usize, step: isize, extent: usize) -> usize {
    at.saturating_add_signed(step).min(extent - 1)
}
