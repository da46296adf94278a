//! Kernels in which each work-item walks along a row or a column of its own.

use std::iter::zip;

use super::{ROUNDING, Setting, total};
use crate::Outcome;

const DOUBLE_ROUNDING: f64 = 1e-12;

fn doubles(setting: &mut Setting, count: usize) -> Vec<f64> {
    setting.many(count, |random| 2.0 * random.f64() - 1.0)
}

pub fn chunked_rows(setting: &mut Setting) -> Outcome {
    let (grid, length) = (setting.shape.exact(), 19);
    let rows = 11 * grid.items().len();
    let (value, x) = (doubles(setting, rows * length), doubles(setting, 50));
    let column = setting.many(rows * length, |random| random.i32(0..50));
    let launch = setting
        .launch(&grid)
        .arg("rows", rows)
        .arg("length", length);
    let launch = launch.buffer("value", &value).buffer("column", &column);
    let results = launch.buffer("x", &x).output::<f64>("y", rows).run()?;

    let products: Vec<_> = zip(value, column).map(|(v, c)| v * x[c as usize]).collect();
    let sums = products.chunks(length).map(|row| row.iter().sum::<f64>());
    results
        .within(DOUBLE_ROUNDING)
        .expect("y", sums.enumerate())
}

pub fn lifted_rows(setting: &mut Setting) -> Outcome {
    let (grid, length) = (setting.shape.exact(), 16);
    let pitch = 2 * (length + 1);
    let mut sound = doubles(setting, grid.items().len() * pitch);
    let launch = setting.launch(&grid).arg("length", length);
    let launch = launch.buffer("sound", &sound);
    let results = launch.output::<f64>("room", sound.len()).run()?;

    for row in sound.chunks_mut(pitch) {
        for samples in [16, 8, 4, 2] {
            let pairs = row[..2 * samples].as_chunks::<4>().0;
            let means = pairs
                .iter()
                .flat_map(|[a, b, c, d]| [(a + c) / 2.0, (b + d) / 2.0]);
            let details = pairs.iter().flat_map(|[a, b, c, d]| {
                [0.8 * (c - a) - 0.6 * (d - b), 0.8 * (d - b) + 0.6 * (c - a)]
            });
            let level: Vec<_> = means.chain(details).collect();
            row[..2 * samples].copy_from_slice(&level);
        }
    }
    results
        .within(DOUBLE_ROUNDING)
        .expect("sound", sound.into_iter().enumerate())
}

pub fn line_of_records(setting: &mut Setting) -> Outcome {
    let (grid, n, c) = (setting.shape.exact(), 9, 0.25);
    let cells = grid.items().len() * n;
    let [state, rate] = [(); 2].map(|()| doubles(setting, 5 * cells));
    let launch = setting.launch(&grid).arg("n", n).arg("c", c);
    let launch = launch.buffer("state", &state).buffer("rate", &rate);
    let results = launch.output::<f64>("scratch", 5 * cells).run()?;

    let s = state.as_chunks::<5>().0;
    let flux = |cell: usize, field: usize| {
        let speed = s[cell][1] * s[cell][0];
        let load = c * (s[cell][4] - 0.5 * speed * s[cell][1]);
        s[cell][field] * speed + if field % 3 == 1 { load } else { 0.0 }
    };
    let changed = |at: usize| {
        let (cell, field) = (at / 5, at % 5);
        let from_end = (cell % n).min(n - 1 - cell % n);
        let stencil = |weights: &[f64], term: &dyn Fn(usize) -> f64| -> f64 {
            let reach = weights.len() / 2;
            match from_end >= reach {
                true => zip(weights, cell - reach..)
                    .map(|(w, near)| w * term(near))
                    .sum(),
                false => 0.0,
            }
        };
        let change = stencil(&[c, 0.0, -c], &|near| flux(near, field))
            + c * stencil(&[0.0, c, -2.0 * c, c, 0.0], &|near| {
                s[near][field] * s[near][0]
            })
            - 0.01 * stencil(&[1.0, -4.0, 6.0, -4.0, 1.0], &|near| s[near][field]);
        (at, rate[at] + change)
    };
    results
        .within(DOUBLE_ROUNDING)
        .expect("rate", (0..5 * cells).map(changed))
}

pub fn mostly_idle(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.plane();
    let (n, done) = (50, 41);
    let m = setting.signed_floats(n * n);
    let [column, row] = [(); 2].map(|()| setting.signed_floats(n));
    let launch = setting.launch(&grid).arg("n", n).arg("done", done);
    let launch = launch.buffer("column", &column).buffer("row", &row);
    let results = launch.buffer("m", &m).run()?;

    let active = grid.pixels().filter(|&(x, y)| x.max(y) < n - done);
    let eliminated = active.map(|(x, y)| {
        let at = (y + done) * n + x + done;
        (at, m[at] - column[y] * row[x])
    });
    results.within(ROUNDING).expect("m", eliminated)
}

pub fn pointer_two_steps(setting: &mut Setting) -> Outcome {
    let (grid, rounds) = (setting.shape.groups_of(&[48]), 3);
    let pitch = grid.items().len() + 5;
    let weights = setting.signed_floats(16 * rounds);
    let a = setting.signed_floats(weights.len() * pitch);
    let launch = setting
        .launch(&grid)
        .arg("pitch", pitch)
        .arg("rounds", rounds);
    let launch = launch.buffer("a", &a).buffer("weights", &weights);
    let results = launch.output::<f32>("out", grid.items().len()).run()?;

    let sum = |x| {
        (
            x,
            total(zip(&weights, a.chunks(pitch)).map(|(w, row)| w * row[x])),
        )
    };
    results
        .within(ROUNDING)
        .expect("out", grid.items().map(sum))
}

pub fn relaxed_sum(setting: &mut Setting) -> Outcome {
    let (grid, each) = (setting.shape.exact(), 203);
    let [a, b] = [(); 2].map(|()| setting.signed_floats(grid.items().len() * each));
    let launch = setting.launch(&grid).option("-cl-fast-relaxed-math");
    let launch = launch.arg("each", each).buffer("a", &a).buffer("b", &b);
    let results = launch.output::<f32>("partial", grid.items().len()).run()?;

    let sums =
        zip(a.chunks(each), b.chunks(each)).map(|(a, b)| total(zip(a, b).map(|(a, b)| a * b)));
    results.within(ROUNDING).expect("partial", sums.enumerate())
}

pub fn row_recurrence(setting: &mut Setting) -> Outcome {
    const PITCH: usize = 1024;
    let grid = setting.shape.exact();
    let count = grid.items().len() * PITCH;
    let [lower, mut rhs] = [(); 2].map(|()| setting.signed_floats(count));
    let mut diagonal = setting.floats(count, 3.0..4.0);
    let launch = setting.launch(&grid).buffer("lower", &lower);
    let launch = launch.buffer("diagonal", &diagonal).buffer("rhs", &rhs);
    let results = launch.run()?.within(ROUNDING);

    for at in (0..count).filter(|at| at % PITCH > 0) {
        rhs[at] -= lower[at] * rhs[at - 1] / diagonal[at - 1];
        diagonal[at] -= lower[at].powi(2) / diagonal[at - 1];
    }
    results.expect("rhs", rhs.into_iter().enumerate())?;
    results.expect("diagonal", diagonal.into_iter().enumerate())
}
