//! Kernels in which a whole work-group makes one result.

use std::f64::consts::TAU;
use std::ops::Range;

use super::{ROUNDING, Setting, total};
use crate::Outcome;
use crate::grid::Grid;

pub fn reduce(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let line = grid.axes[0];
    let data = setting.floats(line.extent, 0.5..1.5);
    let launch = setting
        .launch(&grid)
        .arg("n", data.len())
        .local("scratch", 4 * line.global);
    let results = launch
        .buffer("data", &data)
        .output::<f32>("partial", line.global)
        .run()?
        .within(ROUNDING);
    grid.check_with_local_size(|size| {
        results.expect(
            "partial",
            line.groups(size)
                .map(|group| total(data[group].iter().copied()))
                .enumerate(),
        )
    })
}

pub fn scan(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let line = grid.axes[0];
    let data = setting.words(line.extent);
    let launch = setting
        .launch(&grid)
        .arg("n", data.len())
        .local("sums", 4 * line.global)
        .buffer("in", &data);
    let results = launch
        .output::<u32>("out", data.len())
        .output::<u32>("totals", line.global)
        .run()?;

    let sum = |range: Range<usize>| data[range].iter().copied().fold(0, u32::wrapping_add);
    grid.check_with_local_size(|size| {
        let prefixes =
            |group: Range<usize>| group.clone().map(move |i| (i, sum(group.start..i + 1)));
        results.expect("out", line.groups(size).flat_map(prefixes))?;
        results.expect("totals", line.groups(size).map(sum).enumerate())
    })
}

pub fn histogram(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let length = 9 * grid.axes[0].extent + 5;
    // Mostly small values, so that neighbouring work-items often meet in one bin.
    let data = setting.many(length, |random| random.u8(..) >> random.u8(..8));
    let launch = setting.launch(&grid).arg("n", length).buffer("data", &data);
    let results = launch.buffer("counts", &[1000_u32; 256]).run()?;
    let count = |bin| {
        data[grid.axes[0].offset..]
            .iter()
            .filter(|&&byte| byte == bin)
            .count() as u32
    };
    results.expect("counts", (0..=255).map(|bin| 1000 + count(bin)).enumerate())
}

/// The elements of each group, where a work-item takes two.
fn double_blocks(grid: &Grid) -> impl Iterator<Item = Range<usize>> {
    let line = grid.axes[0];
    line.groups(line.local)
        .map(|group| 2 * group.start..2 * group.end)
}

pub fn bitonic_sort(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.blocks();
    let keys = setting.words(2 * grid.axes[0].extent);
    let launch = setting.launch(&grid).define("THREADS", grid.axes[0].local);
    let results = launch
        .buffer("keys", &keys)
        .output::<u32>("sorted", keys.len())
        .run()?;
    let sorted = double_blocks(&grid).flat_map(|block| {
        let mut sorted = keys[block.clone()].to_vec();
        sorted.sort_unstable();
        block.zip(sorted)
    });
    results.expect("sorted", sorted)
}

pub fn fft(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.blocks();
    let signals = setting.signed_floats(4 * grid.axes[0].extent);
    let launch = setting
        .launch(&grid)
        .define("POINTS", 2 * grid.axes[0].local);
    let results = launch
        .buffer("signals", &signals)
        .output::<f32>("spectra", signals.len())
        .run()?;
    let spectra = double_blocks(&grid).flat_map(|block| {
        let signal = &signals.as_chunks().0[block.clone()];
        block.zip((0..).map(|frequency| fourier_coefficient(signal, frequency)))
    });
    results.within(ROUNDING).expect_vectors("spectra", spectra)
}

/// Straight from the definition.
fn fourier_coefficient(signal: &[[f32; 2]], frequency: usize) -> [f32; 2] {
    let mut sum = [0.0; 2];
    for (time, sample) in signal.iter().enumerate() {
        let [re, im] = sample.map(f64::from);
        let (sin, cos) = (-TAU * (time * frequency) as f64 / signal.len() as f64).sin_cos();
        sum = [sum[0] + re * cos - im * sin, sum[1] + re * sin + im * cos];
    }
    sum.map(|part| part as f32)
}
