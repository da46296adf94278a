//! Escape-time fractals. Their orbits are chaotic, so these round exactly as the kernels ask to.

use std::iter::successors;

use super::Setting;
use crate::Outcome;

/// `|z|²` along the orbit of `z² + c`.
fn squared_norms(z: (f32, f32), (re, im): (f32, f32)) -> impl Iterator<Item = f32> {
    let next =
        move |&(x, y): &(f32, f32)| Some((x.mul_add(x, y.mul_add(-y, re)), y.mul_add(2.0 * x, im)));
    successors(Some(z), next).map(|(x, y)| x.mul_add(x, y * y))
}

pub fn mandelbrot(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let [width, height] = grid.extents();
    let (centre_x, centre_y, pixel, limit) = (-0.7453_f32, 0.1127_f32, 3e-4_f32, 300);
    let launch = setting.launch_over_image(&grid).arg("limit", limit);
    let launch = launch
        .arg("centre_x", centre_x)
        .arg("centre_y", centre_y)
        .arg("pixel", pixel);
    let results = launch.output::<u8>("picture", 4 * width * height).run()?;

    let colours = grid.pixels().map(|(column, row)| {
        let re = pixel.mul_add(column as f32 - (width / 2) as f32, centre_x);
        let im = pixel.mul_add((height / 2) as f32 - row as f32, centre_y);
        let escape = squared_norms((0.0, 0.0), (re, im))
            .take(limit)
            .zip(0..)
            .find(|&(norm, _)| norm > 256.0);
        let [red, green, blue] = escape.map_or([0; 3], |(norm, n): (f32, i32)| {
            let time = f64::from(n + 4) - f64::from(norm).log2().log2();
            [3.0, 3.6, 4.1].map(|phase| {
                (127.5 * (1.0 + (2.0 * time.log2() - 4.0 + phase).cos())).round() as u8
            })
        });
        (row * width + column, [red, green, blue, 255])
    });
    results.within(1.0).expect_vectors("picture", colours)
}

pub fn julia(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let [width, height] = grid.extents();
    let (left, top, pixel, re, im, limit) = (-1.2_f32, 0.4_f32, 0.04_f32, -0.8_f32, 0.156_f32, 300);
    let launch = setting.launch_over_image(&grid).arg("limit", limit);
    let launch = launch
        .arg("left", left)
        .arg("top", top)
        .arg("pixel", pixel)
        .arg("c_re", re)
        .arg("c_im", im);
    let results = launch.output::<u16>("times", width * height).run()?;

    let times = grid.pixels().map(|(column, row)| {
        let start = (
            pixel.mul_add(column as f32, left),
            pixel.mul_add(-(row as f32), top),
        );
        let time = squared_norms(start, (re, im))
            .take(limit)
            .take_while(|&norm| norm <= 4.0)
            .count();
        (row * width + column, time as u16)
    });
    results.expect("times", times)
}
