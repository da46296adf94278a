//! Dense products that keep their sums in memory.

use super::{ROUNDING, Setting, total};
use crate::Outcome;

const ALPHA: f32 = 1.5;
const BETA: f32 = -0.5;

fn dot<'a>(a: impl IntoIterator<Item = &'a f32>, b: impl IntoIterator<Item = &'a f32>) -> f32 {
    total(a.into_iter().zip(b).map(|(a, b)| a * b))
}

fn row(matrix: &[f32], width: usize, at: usize) -> &[f32] {
    &matrix[at * width..][..width]
}

fn column(matrix: &[f32], width: usize, at: usize) -> impl Iterator<Item = &f32> {
    matrix[at..].iter().step_by(width)
}

pub fn gemm(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let [nj, ni] = grid.extents();
    let nk = ni + 6;
    let [a, b, c] = [ni * nk, nk * nj, ni * nj].map(|count| setting.signed_floats(count));
    let launch = setting.launch(&grid).arg("alpha", ALPHA).arg("beta", BETA);
    let launch = launch.arg("ni", ni).arg("nj", nj).arg("nk", nk);
    let results = launch
        .buffer("a", &a)
        .buffer("b", &b)
        .buffer("c", &c)
        .run()?;
    let updated = grid.pixels().map(|(j, i)| {
        let product = dot(row(&a, nk, i), column(&b, nj, j));
        (i * nj + j, ALPHA * product + BETA * c[i * nj + j])
    });
    results.within(ROUNDING).expect("c", updated)
}

pub fn syrk(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let [n, m] = grid.extents();
    let [a, c] = [n * m, n * n].map(|count| setting.signed_floats(count));
    let launch = setting.launch(&grid).arg("alpha", ALPHA).arg("beta", BETA);
    let launch = launch.arg("n", n).arg("m", m);
    let results = launch.buffer("a", &a).buffer("c", &c).run()?;
    // The matrix is square, so it has a row for every work-item of the second axis.
    let rows = grid.axes[1].offset..grid.axes[1].offset + grid.axes[1].global;
    let elements = rows.flat_map(|i| grid.items().map(move |j| (i, j)));
    let updated = elements.map(|(i, j)| {
        let product = dot(row(&a, m, i), row(&a, m, j));
        (i * n + j, ALPHA * product + BETA * c[i * n + j])
    });
    results.within(ROUNDING).expect("c", updated)
}

pub fn gesummv(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [n] = grid.extents();
    let [a, b, x] = [n * n, n * n, n].map(|count| setting.signed_floats(count));
    let launch = setting.launch(&grid).arg("alpha", ALPHA).arg("beta", BETA);
    let launch = launch.buffer("a", &a).buffer("b", &b).buffer("x", &x);
    let launch = launch.output::<f32>("y", n).output::<f32>("ax", n);
    let results = launch.arg("n", n).run()?.within(ROUNDING);
    let times_x = |matrix, i| dot(row(matrix, n, i), &x);
    results.expect("ax", grid.items().map(|i| (i, times_x(&a, i))))?;
    let sum = |i| (i, ALPHA * times_x(&a, i) + BETA * times_x(&b, i));
    results.expect("y", grid.items().map(sum))
}

pub fn atax(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [cols] = grid.extents();
    let rows = cols / 4;
    let [a, ax, y] = [rows * cols, rows, cols].map(|count| setting.signed_floats(count));
    let launch = setting.launch(&grid).arg("rows", rows).arg("cols", cols);
    let results = launch
        .buffer("a", &a)
        .buffer("ax", &ax)
        .buffer("y", &y)
        .run()?;
    let sum = |j| (j, y[j] + dot(column(&a, cols, j), &ax));
    results.within(ROUNDING).expect("y", grid.items().map(sum))
}

pub fn covariance(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [m] = grid.extents();
    let n = 9;
    let data = setting.signed_floats(n * m);
    let launch = setting.launch(&grid).arg("m", m).arg("n", n);
    let results = launch
        .buffer("data", &data)
        .output::<f32>("cov", m * m)
        .run()?;
    let pairs = grid.items().flat_map(|p| grid.items().map(move |q| (p, q)));
    let covariances = pairs.map(|(p, q)| {
        let sum = dot(column(&data, m, p), column(&data, m, q));
        (p * m + q, sum / (n - 1) as f32)
    });
    results.within(ROUNDING).expect("cov", covariances)
}
