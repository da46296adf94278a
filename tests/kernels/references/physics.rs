//! Stencils and forces.

use std::array;

use super::{ROUNDING, Setting, clamped, total};
use crate::Outcome;

pub fn jacobi(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let [nx, ny] = grid.extents();
    let (u, f) = (
        setting.signed_floats(nx * ny),
        setting.signed_floats(nx * ny),
    );
    let launch = setting
        .launch(&grid)
        .arg("nx", nx)
        .arg("ny", ny)
        .arg("h2", 0.25);
    let results = launch
        .buffer("u", &u)
        .buffer("f", &f)
        .output::<f32>("next", u.len())
        .run()?;
    let interior = grid
        .pixels()
        .filter(|(x, y)| (1..nx - 1).contains(x) && (1..ny - 1).contains(y));
    let relaxed = |i: usize| {
        (
            i,
            total([u[i - 1], u[i + 1], u[i - nx], u[i + nx], f[i] / 4.0]) / 4.0,
        )
    };
    results
        .within(ROUNDING)
        .expect("next", interior.map(|(x, y)| relaxed(y * nx + x)))
}

pub fn heat3d(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.volume();
    let extents @ [nx, ny, nz] = grid.extents();
    let heat = setting.signed_floats(nx * ny * nz);
    let launch = setting
        .launch(&grid)
        .arg("nx", nx)
        .arg("ny", ny)
        .arg("nz", nz)
        .arg("rate", 0.125);
    let results = launch
        .buffer("in", &heat)
        .output::<f32>("out", heat.len())
        .run()?;

    let index = |[x, y, z]: [usize; 3]| (z * ny + y) * nx + x;
    let diffused = grid.cells().map(|cell| {
        let inflow = |axis: usize, step| {
            let mut neighbour = cell;
            neighbour[axis] = clamped(cell[axis], step, extents[axis]);
            heat[index(neighbour)] - heat[index(cell)]
        };
        let change = total((0..3).flat_map(|axis| [inflow(axis, -1), inflow(axis, 1)]));
        (index(cell), heat[index(cell)] + change / 8.0)
    });
    results.within(ROUNDING).expect("out", diffused)
}

fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    total((0..3).map(|axis| (a[axis] - b[axis]).powi(2)))
}

pub fn nbody(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [n] = grid.extents();
    let (position, velocity) = (
        setting.floats(4 * n, 0.0..1.0),
        setting.signed_floats(4 * n),
    );
    let (dt, softening) = (0.01, 0.05);
    let launch = setting
        .launch(&grid)
        .arg("n", n)
        .arg("dt", dt)
        .arg("softening", softening);
    let launch = launch
        .buffer("position", &position)
        .buffer("velocity", &velocity);
    let launch = launch
        .output::<f32>("new_position", 4 * n)
        .output::<f32>("new_velocity", 4 * n);
    let results = launch
        .local("tile", 16 * grid.axes[0].global)
        .run()?
        .within(ROUNDING);

    let acceleration = |body: usize, axis: usize| {
        let own = &position[4 * body..];
        let pull = |other: &[f32]| {
            other[3] * (other[axis] - own[axis])
                / (squared_distance(own, other) + softening).powf(1.5)
        };
        total(position.chunks(4).map(pull))
    };
    // The fourth component is carried over unchanged.
    let advance = |old: &[f32], body: usize, rate: &dyn Fn(usize) -> f32| -> [f32; 4] {
        array::from_fn(|axis| old[4 * body + axis] + if axis < 3 { dt * rate(axis) } else { 0.0 })
    };
    let new_velocity = |body| advance(&velocity, body, &|axis| acceleration(body, axis));
    let new_position = |body| advance(&position, body, &|axis| new_velocity(body)[axis]);
    results.expect_vectors(
        "new_velocity",
        grid.items().map(|body| (body, new_velocity(body))),
    )?;
    results.expect_vectors(
        "new_position",
        grid.items().map(|body| (body, new_position(body))),
    )
}

pub fn coulomb(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let [width, height] = grid.extents();
    let (count, spacing, z, cutoff) = (29, 0.03, 1.1, 0.9_f32);
    let atoms = setting.signed_floats(4 * count);
    let launch = setting.launch_over_image(&grid).arg("count", count);
    let launch = launch
        .arg("spacing", spacing)
        .arg("z", z)
        .arg("cutoff", cutoff);
    let results = launch
        .buffer("atoms", &atoms)
        .output::<f32>("grid", width * height)
        .run()?;

    let potentials = grid.pixels().map(|(x, y)| {
        let potential = |atom: &[f32]| {
            let r = squared_distance(atom, &[x as f32 * spacing, y as f32 * spacing, z]).sqrt();
            atom[3] / r * (1.0 - (r / cutoff).powi(2)).max(0.0).powi(2)
        };
        (y * width + x, total(atoms.chunks(4).map(potential)))
    });
    results.within(ROUNDING).expect("grid", potentials)
}

pub fn native_roots(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.exact();
    let n = grid.items().len();
    let at = setting.signed_floats(2 * n);
    let launch = setting.launch(&grid).arg("n", n).buffer("at", &at);
    let results = launch.output::<f32>("out", n).run()?;

    let sums = at.chunks(2).map(|me| {
        let squared = |other: &[f32]| (other[0] - me[0]).hypot(other[1] - me[1]).powi(2) + 0.01;
        total(at.chunks(2).map(squared).map(|r2| r2.powf(-0.5) + 1.0 / r2))
    });
    results.within(1e-3).expect("out", sums.enumerate())
}

pub fn phasor_sum(setting: &mut Setting) -> Outcome {
    let (grid, n) = (setting.shape.exact(), 23);
    let mut place = setting.floats(grid.items().len(), -3.0..3.0);
    // Its angles need the long range reduction.
    place[1] = 3e9;
    let wave = setting.floats(2 * n, 0.0..4.0);
    let launch = setting.launch(&grid).arg("n", n).buffer("place", &place);
    let launch = launch.buffer("wave", &wave);
    let results = launch.output::<f32>("field", 2 * place.len()).run()?;

    let part = |x: f32, f: fn(f32) -> f32| total(wave.chunks(2).map(|w| w[1] * f(w[0] * x)));
    let field = place
        .iter()
        .map(|&x| [f32::cos, f32::sin].map(|f| part(x, f)));
    results
        .within(ROUNDING)
        .expect_vectors("field", field.enumerate())
}
