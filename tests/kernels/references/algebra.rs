//! Dense and sparse linear algebra.

use super::{ROUNDING, Setting, total};
use crate::Outcome;
use crate::grid::Grid;
use crate::launch::Launch;

pub fn saxpy(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [n] = grid.extents();
    let (x, y) = (setting.signed_floats(n), setting.signed_floats(n));
    let launch = setting
        .launch(&grid)
        .arg("n", n)
        .arg("a", 2.5)
        .buffer("x", &x)
        .buffer("y", &y);
    launch
        .run()?
        .within(ROUNDING)
        .expect("y", grid.items().map(|i| (i, 2.5 * x[i] + y[i])))
}

pub fn matmul(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    matrix_product(setting.launch(&grid), setting, &grid)
}

pub fn matmul_tiled(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.tiles();
    matrix_product(
        setting.launch(&grid).define("TILE", grid.axes[0].local),
        setting,
        &grid,
    )
}

fn matrix_product(launch: Launch, setting: &mut Setting, grid: &Grid) -> Outcome {
    let [n, m] = grid.extents();
    let k = n + m;
    let (a, b) = (setting.signed_floats(m * k), setting.signed_floats(k * n));
    let launch = launch.arg("M", m).arg("N", n).arg("K", k);
    let results = launch
        .buffer("A", &a)
        .buffer("B", &b)
        .output::<f32>("C", m * n)
        .run()?;
    let element = |(x, y)| {
        (
            y * n + x,
            total((0..k).map(|i| a[y * k + i] * b[i * n + x])),
        )
    };
    results
        .within(ROUNDING)
        .expect("C", grid.pixels().map(element))
}

pub fn gemv(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [rows] = grid.extents();
    let columns = rows / 4;
    let a = setting.signed_floats(rows * columns);
    let (x, y) = (setting.signed_floats(columns), setting.signed_floats(rows));
    let launch = setting.launch(&grid).arg("rows", rows).arg("cols", columns);
    let launch = launch.arg("alpha", 1.5).arg("beta", -0.5);
    let results = launch
        .buffer("A", &a)
        .buffer("x", &x)
        .buffer("y", &y)
        .run()?;
    let product = |row: usize| total(a[row * columns..].iter().zip(&x).map(|(a, x)| a * x));
    results.within(ROUNDING).expect(
        "y",
        grid.items().map(|i| (i, 1.5 * product(i) - 0.5 * y[i])),
    )
}

pub fn transpose(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.tiles();
    let [width, height] = grid.extents();
    let matrix = setting.signed_floats(width * height);
    let launch = setting.launch(&grid).define("TILE", grid.axes[0].local);
    let launch = launch.arg("width", width).arg("height", height);
    let results = launch
        .buffer("in", &matrix)
        .output::<f32>("out", matrix.len())
        .run()?;
    results.expect(
        "out",
        grid.pixels()
            .map(|(x, y)| (x * height + y, matrix[y * width + x])),
    )
}

const LONGEST_ROW: usize = 11;

/// A square matrix as each row's `(column, value)` entries. Rows differ in length; some are empty.
type Sparse = Vec<Vec<(i32, f32)>>;

fn sparse_matrix(setting: &mut Setting, size: usize) -> Sparse {
    setting.many(size, |random| {
        let length = random.usize(..=LONGEST_ROW);
        (0..length)
            .map(|_| (random.i32(0..size as i32), random.f32()))
            .collect()
    })
}

fn sparse_product(launch: Launch, setting: &mut Setting, grid: &Grid, matrix: &Sparse) -> Outcome {
    let rows = matrix.len();
    let x = setting.signed_floats(rows);
    let results = launch
        .arg("rows", rows)
        .buffer("x", &x)
        .output::<f32>("y", rows)
        .run()?;
    let product = |row: usize| {
        total(
            matrix[row]
                .iter()
                .map(|&(column, value)| value * x[column as usize]),
        )
    };
    results
        .within(ROUNDING)
        .expect("y", grid.items().map(|row| (row, product(row))))
}

pub fn spmv_csr(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let matrix = sparse_matrix(setting, grid.axes[0].extent);
    let (columns, values): (Vec<_>, Vec<_>) = matrix.iter().flatten().copied().unzip();
    let starts: Vec<_> = (0..=matrix.len())
        .map(|row| matrix[..row].iter().flatten().count() as i32)
        .collect();
    let launch = setting.launch(&grid).buffer("row_start", &starts);
    sparse_product(
        launch.buffer("columns", &columns).buffer("values", &values),
        setting,
        &grid,
        &matrix,
    )
}

pub fn spmv_ell(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let matrix = sparse_matrix(setting, grid.axes[0].extent);
    // An unused slot would fault if it were followed, and spoil the sum if it were added.
    let unused = (i32::MIN, f32::NAN);
    let (columns, values): (Vec<_>, Vec<_>) = (0..LONGEST_ROW)
        .flat_map(|slot| {
            matrix
                .iter()
                .map(move |row| row.get(slot).copied().unwrap_or(unused))
        })
        .unzip();
    let launch = setting.launch(&grid).arg("slots", LONGEST_ROW);
    sparse_product(
        launch.buffer("columns", &columns).buffer("values", &values),
        setting,
        &grid,
        &matrix,
    )
}

pub fn kmeans(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [points] = grid.extents();
    let (clusters, dimensions) = (7, 5);
    let features = setting.signed_floats(points * dimensions);
    let centres = setting.signed_floats(clusters * dimensions);
    let launch = setting
        .launch(&grid)
        .arg("points", points)
        .arg("clusters", clusters);
    let launch = launch
        .arg("dimensions", dimensions)
        .buffer("features", &features);
    let results = launch
        .buffer("centres", &centres)
        .output::<i32>("membership", points)
        .run()?;

    let nearest = |point: usize| {
        let coordinates = features[point..].iter().step_by(points);
        let distance = |centre: &[f32]| {
            total(
                coordinates
                    .clone()
                    .zip(centre)
                    .map(|(p, c)| (p - c).powi(2)),
            )
        };
        let distances = centres.chunks(dimensions).map(distance).zip(0..);
        distances
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(-1, |(_, cluster)| cluster)
    };
    results.expect(
        "membership",
        grid.items().map(|point| (point, nearest(point))),
    )
}
