//! Option pricing, in double precision.

use std::f64::consts::TAU;

use super::{ROUNDING, Setting};
use crate::Outcome;
use crate::launch::Launch;

const RATE: f64 = 0.02;
const VOLATILITY: f64 = 0.3;

/// Gives a launch `count` options, and returns the spot, strike and years of each.
fn with_options(launch: Launch, setting: &mut Setting, count: usize) -> (Launch, Vec<[f64; 3]>) {
    let [spot, strike, years] =
        [5.0..30.0, 1.0..40.0, 0.25..10.0].map(|range| setting.floats(count, range));
    let launch = launch
        .buffer("spot", &spot)
        .buffer("strike", &strike)
        .buffer("years", &years);
    let options = (0..count).map(|i| [spot[i], strike[i], years[i]].map(f64::from));
    (
        launch.arg("rate", RATE).arg("volatility", VOLATILITY),
        options.collect(),
    )
}

/// Integrates the density by the midpoint rule.
fn normal_cdf(x: f64) -> f64 {
    const SLICES: u32 = 2000;
    let width = x / f64::from(SLICES);
    let density = |slice| (-((f64::from(slice) + 0.5) * width).powi(2) / 2.0).exp() / TAU.sqrt();
    0.5 + width * (0..SLICES).map(density).sum::<f64>()
}

pub fn black_scholes(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [n] = grid.extents();
    let (launch, options) = with_options(setting.launch(&grid), setting, n);
    let launch = launch
        .arg("n", n)
        .output::<f32>("call", n)
        .output::<f32>("put", n);
    let results = launch.run()?.within(ROUNDING);

    // The side is 1 for a call and -1 for a put.
    let price = |[spot, strike, years]: [f64; 3], side: f64| {
        let discounted = strike * (-RATE * years).exp();
        let spread = VOLATILITY * years.sqrt();
        let leg = |shift: f64| normal_cdf(side * ((spot / discounted).ln() / spread + shift));
        (side * (spot * leg(spread / 2.0) - discounted * leg(-spread / 2.0))) as f32
    };
    results.expect("call", grid.items().map(|i| (i, price(options[i], 1.0))))?;
    results.expect("put", grid.items().map(|i| (i, price(options[i], -1.0))))
}

pub fn binomial(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let (count, steps) = (9, grid.axes[0].extent - 1);
    let (launch, options) = with_options(setting.launch(&grid), setting, count);
    let results = launch
        .define("STEPS", steps)
        .arg("options", count)
        .output::<f32>("price", count)
        .run()?;

    // The discounted mean over the leaves, which needs no walk through the tree.
    let price = |&[spot, strike, years]: &[f64; 3]| {
        let dt = years / steps as f64;
        let up = (VOLATILITY * dt.sqrt()).exp();
        let p = ((RATE * dt).exp() - up.recip()) / (up - up.recip());
        let mut chance = (1.0 - p).powi(steps as i32);
        let mut mean = 0.0;
        for rises in 0..=steps {
            mean += chance * (spot * up.powi(2 * rises as i32 - steps as i32) - strike).max(0.0);
            chance *= p / (1.0 - p) * (steps - rises) as f64 / (rises + 1) as f64;
        }
        (mean * (-RATE * years).exp()) as f32
    };
    results
        .within(1e-3)
        .expect("price", options.iter().map(price).enumerate())
}

pub fn monte_carlo(setting: &mut Setting) -> Outcome {
    let grid = setting.shape.line();
    let [paths] = grid.extents();
    let seeds = setting.words(paths);
    let (steps, spot, strike, drift, shock) = (13, 10.0, 9.5, -0.001, 0.05);
    let launch = setting
        .launch(&grid)
        .arg("paths", paths)
        .arg("steps", steps)
        .arg("spot", spot);
    let launch = launch
        .arg("strike", strike)
        .arg("drift", drift)
        .arg("shock", shock);
    let results = launch
        .buffer("seeds", &seeds)
        .output::<f32>("payoff", paths)
        .run()?;

    let payoff = |path: usize| {
        let mut state = (u64::from(seeds[path]) << 32) + path as u64;
        let mut uniform = || {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            ((state >> 40) + 1) as f64 / f64::from(1 << 24)
        };
        let log_returns = (0..steps).scan(0.0, |sum, _| {
            *sum += drift + shock * (-2.0 * uniform().ln()).sqrt() * (TAU * uniform()).cos();
            Some(*sum)
        });
        let mean = spot * log_returns.map(f64::exp).sum::<f64>() / f64::from(steps);
        (mean - strike).max(0.0) as f32
    };
    results
        .within(ROUNDING)
        .expect("payoff", grid.items().map(|path| (path, payoff(path))))
}
