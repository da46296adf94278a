//! Fields that are stepped through time, and particles in boxes.

use std::array;

use super::{ROUNDING, Setting, clamped, total};
use crate::Outcome;

/// The values north, south, west and east of a cell, or its own at an edge.
fn around(field: &[f32], width: usize, cell: usize) -> [f32; 4] {
    let (x, y, height) = (cell % width, cell / width, field.len() / width);
    [(0, -1), (0, 1), (-1, 0), (1, 0)]
        .map(|(dx, dy)| field[clamped(y, dy, height) * width + clamped(x, dx, width)])
}

pub fn fdtd(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let [cols, rows] = grid.extents();
    let [ex, ey, hz] = array::from_fn(|_| setting.signed_floats(rows * cols));
    let launch = setting.launch(&grid).arg("rows", rows).arg("cols", cols);
    let launch = launch.buffer("source", &[1.0, 2.0, 3.0_f32]).arg("t", 1);
    let launch = launch.buffer("ex", &ex).buffer("ey", &ey).buffer("hz", &hz);
    let results = launch.run()?.within(ROUNDING);

    let cells = || grid.pixels().map(|(x, y)| y * cols + x);
    let curl = |cell: usize, side: usize| (around(&hz, cols, cell)[side] - hz[cell]) / 2.0;
    results.expect("ex", cells().map(|cell| (cell, ex[cell] + curl(cell, 2))))?;
    let driven = |cell: usize| {
        if cell < cols {
            2.0
        } else {
            ey[cell] + curl(cell, 0)
        }
    };
    results.expect("ey", cells().map(|cell| (cell, driven(cell))))
}

pub fn hotspot(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.tiles().with_local_size();
    let tile = grid.axes[0].local;
    let steps = (tile / 4).min(3);
    // The last groups reach past the chip.
    let [cols, rows] = [0, 1].map(|axis| grid.axes[axis].global / tile * (tile - 2 * steps) - 1);
    let power = setting.floats(cols * rows, 0.0..1.0);
    let mut heat = setting.floats(cols * rows, 60.0..100.0);
    let launch = setting.launch(&grid).define("TILE", tile);
    let launch = launch
        .arg("cols", cols)
        .arg("rows", rows)
        .arg("steps", steps);
    let launch = launch
        .arg("rate", 0.25)
        .arg("conduction", 0.5)
        .arg("cooling", 0.125);
    let launch = launch.buffer("power", &power).buffer("before", &heat);
    let results = launch.output::<f32>("after", heat.len()).run()?;

    for _ in 0..steps {
        let step = |(cell, &own): (usize, &f32)| {
            let inflow = total(around(&heat, cols, cell).map(|other| other - own));
            own + (power[cell] + inflow / 2.0 + (80.0 - own) / 8.0) / 4.0
        };
        heat = heat.iter().enumerate().map(step).collect();
    }
    results
        .within(ROUNDING)
        .expect("after", heat.into_iter().enumerate())
}

pub fn srad(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let (rows, speckle) = (19, 0.1);
    let pixels = grid.axes[0].extent / rows * rows;
    let image = setting.floats(pixels, 1.0..3.0);
    let launch = setting
        .launch(&grid)
        .arg("rows", rows)
        .arg("cols", pixels / rows);
    let mut launch = launch.arg("speckle", speckle).buffer("image", &image);
    // As the image lies column by column, its columns are the rows of `around`.
    let sides = ["west", "east", "north", "south"];
    for name in sides.into_iter().chain(["coefficient"]) {
        launch = launch.output::<f32>(name, pixels);
    }
    let results = launch.run()?.within(ROUNDING);

    let covered = || grid.items().filter(|&pixel| pixel < pixels);
    let differences = |pixel| around(&image, rows, pixel).map(|other| other - image[pixel]);
    for (side, name) in sides.into_iter().enumerate() {
        results.expect(
            name,
            covered().map(|pixel| (pixel, differences(pixel)[side])),
        )?;
    }
    let coefficient = |pixel| {
        let (squares, sum) = (
            total(differences(pixel).map(|d| d * d)),
            total(differences(pixel)),
        );
        let variation = (8.0 * squares - sum * sum) / total(around(&image, rows, pixel)).powi(2);
        (
            pixel,
            (speckle * (1.0 + speckle) / (speckle * speckle + variation)).min(1.0),
        )
    };
    results.expect("coefficient", covered().map(coefficient))
}

pub fn lavamd(setting: &mut Setting) -> Outcome {
    const PARTICLES: usize = 27;
    const NEAR: usize = 3;
    let grid = setting.shape.line().with_local_size();
    let boxes = grid.axes[0].global / grid.axes[0].local;
    let count = boxes * PARTICLES;
    let [particles, charges, forces] =
        [4 * count, count, 4 * count].map(|n| setting.signed_floats(n));
    let near = setting.many(boxes * NEAR, |random| random.i32(0..boxes as i32));
    let launch = setting.launch(&grid).define("PARTICLES", PARTICLES);
    let launch = launch
        .buffer("particles", &particles)
        .buffer("charges", &charges);
    let launch = launch.buffer("near", &near).arg("near_count", NEAR);
    let results = launch.arg("alpha", 0.5).buffer("forces", &forces).run()?;

    let force = |particle: usize, part: usize| {
        let (home, own) = (particle / PARTICLES, &particles[4 * particle..]);
        let boxes = near[home * NEAR..][..NEAR]
            .iter()
            .map(|&near| near as usize);
        let others = boxes
            .chain([home])
            .flat_map(|at| at * PARTICLES..(at + 1) * PARTICLES);
        let terms = others.map(|at| {
            let other = &particles[4 * at..];
            let dot = total((1..4).map(|axis| own[axis] * other[axis]));
            let energy = charges[at] * ((dot - own[0] - other[0]) / 2.0).exp();
            energy
                * if part == 0 {
                    1.0
                } else {
                    2.0 * (own[part] - other[part])
                }
        });
        forces[4 * particle + part] + total(terms)
    };
    let expected = (0..4 * count).map(|at| (at, force(at / 4, at % 4)));
    results.within(ROUNDING).expect("forces", expected)
}
