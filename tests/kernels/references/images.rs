//! Image filters.

use std::array;

use super::{ROUNDING, Setting, clamped, total};
use crate::Outcome;
use crate::grid::Grid;

/// Each covered pixel's index, with the indices of the square around it, row by row.
fn windows(grid: &Grid, radius: isize) -> impl Iterator<Item = (usize, Vec<usize>)> {
    let [width, height] = grid.extents();
    grid.pixels().map(move |(x, y)| {
        let row = |dy| {
            (-radius..=radius).map(move |dx| clamped(y, dy, height) * width + clamped(x, dx, width))
        };
        (y * width + x, (-radius..=radius).flat_map(row).collect())
    })
}

pub fn convolve(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let [width, height] = grid.extents();
    let (image, mask) = (
        setting.signed_floats(width * height),
        setting.signed_floats(25),
    );
    let launch = setting
        .launch_over_image(&grid)
        .arg("radius", 2)
        .buffer("mask", &mask);
    let results = launch
        .buffer("image", &image)
        .output::<f32>("result", image.len())
        .run()?;
    let filtered = windows(&grid, 2).map(|(at, window)| {
        (
            at,
            total(
                window
                    .iter()
                    .zip(&mask)
                    .map(|(&i, weight)| image[i] * weight),
            ),
        )
    });
    results.within(ROUNDING).expect("result", filtered)
}

pub fn sobel(setting: &mut Setting) -> Outcome {
    const ACROSS: [f32; 9] = [-1.0, 0.0, 1.0, -2.0, 0.0, 2.0, -1.0, 0.0, 1.0];
    const DOWN: [f32; 9] = [-1.0, -2.0, -1.0, 0.0, 0.0, 0.0, 1.0, 2.0, 1.0];
    let grid = setting.shape.plane();
    let [width, height] = grid.extents();
    let image = setting.bytes(width * height);
    let launch = setting.launch_over_image(&grid).buffer("src", &image);
    let results = launch.output::<u8>("dst", image.len()).run()?;

    let edges = windows(&grid, 1).map(|(at, window)| {
        let gradient = |mask: [f32; 9]| {
            total(
                window
                    .iter()
                    .zip(mask)
                    .map(|(&i, m)| f32::from(image[i]) * m),
            )
        };
        let on_border = window.iter().filter(|&&i| i == at).count() > 1;
        (
            at,
            if on_border {
                0
            } else {
                (gradient(ACROSS).hypot(gradient(DOWN)) / 2.0) as u8
            },
        )
    });
    results.within(1.0).expect("dst", edges)
}

pub fn median(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let [width, height] = grid.extents();
    let image = setting.bytes(4 * width * height);
    let launch = setting.launch_over_image(&grid).buffer("src", &image);
    let results = launch.output::<u8>("dst", image.len()).run()?;

    let medians = windows(&grid, 1).map(|(at, window)| {
        let median = |channel| {
            let mut values: Vec<_> = window.iter().map(|i| image[4 * i + channel]).collect();
            values.sort_unstable();
            values[4]
        };
        (at, array::from_fn::<_, 4, _>(median))
    });
    results.expect_vectors("dst", medians)
}

pub fn bilateral(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let [width, height] = grid.extents();
    let image = setting.floats(4 * width * height, 0.0..1.0);
    let (space, colour) = (1.5, 0.4);
    let launch = setting
        .launch_over_image(&grid)
        .arg("sigma_space", space)
        .arg("sigma_colour", colour);
    let results = launch
        .buffer("src", &image)
        .output::<f32>("dst", image.len())
        .run()?;

    let bell = |distance: f32, sigma: f32| (-(distance / sigma).powi(2) / 2.0).exp();
    let smoothed = windows(&grid, 2).map(|(at, window)| {
        let weight = |tap: usize| {
            let near = bell((tap % 5) as f32 - 2.0, space) * bell((tap / 5) as f32 - 2.0, space);
            let alike =
                (0..3).map(|c| bell(image[4 * window[tap] + c] - image[4 * at + c], colour));
            near * alike.product::<f32>()
        };
        let weighted = |c| total((0..25).map(|tap| weight(tap) * image[4 * window[tap] + c]));
        (
            at,
            array::from_fn::<_, 4, _>(|c| weighted(c) / total((0..25).map(weight))),
        )
    });
    results.within(ROUNDING).expect_vectors("dst", smoothed)
}
