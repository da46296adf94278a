//! A roofline, and what it says in words.

use super::plot::{Axis, Plot, WIDE};
use crate::worker::Roofline;

/// Each run has a class, a label and its seconds. There is at least one, and the slowest is first.
pub fn roofline(roofline: &Roofline, runs: &[(&str, &str, f64)]) -> String {
    const GIGA: f64 = 1e9;
    let (peak, bandwidth) = (roofline.peak_rate / GIGA, roofline.bandwidth / GIGA);
    let (intensity, ridge) = (roofline.operations / roofline.bytes, peak / bandwidth);
    let kind = if roofline.counts_floats {
        "floating-point"
    } else {
        "integer"
    };
    let rate = |seconds: f64| roofline.operations / seconds / GIGA;
    let (slowest, fastest) = (rate(runs[0].2), rate(runs[runs.len() - 1].2));
    let across = [intensity.min(ridge) / 4.0, intensity.max(ridge) * 4.0];
    let x = Axis::logarithmic("operations per byte", across.into_iter());
    let up = [slowest.min(x.low * bandwidth), fastest.max(peak) * 1.2];
    let y = Axis::logarithmic("billions of operations a second", up.into_iter());
    let mut plot = Plot::new(WIDE, x, y);
    let (left, right) = (plot.x.low, plot.x.high);
    plot.line(
        "roof",
        &[(left, left * bandwidth), (ridge, peak), (right, peak)],
    );
    plot.text(
        (ridge, peak),
        [0.0, -7.0],
        "start",
        "label",
        &format!("{peak:.0} billion a second"),
    );
    let memory = format!("{bandwidth:.1} GB/s");
    plot.text(
        (left, left * bandwidth),
        [30.0, 8.0],
        "start",
        "label",
        &memory,
    );
    // Labels stand on alternate sides, as dots may lie close together.
    let sides = [([9.0, 13.0], "start"), ([-9.0, 4.0], "end")]
        .into_iter()
        .cycle();
    for (&(class, label, seconds), (shift, anchor)) in runs.iter().zip(sides) {
        plot.dot(
            class,
            (intensity, rate(seconds)),
            5.0,
            &format!("{:.2}", rate(seconds)),
        );
        plot.text((intensity, rate(seconds)), shift, anchor, "label", label);
    }
    let share = 100.0 * fastest / peak.min(intensity * bandwidth);
    let bound = if intensity < ridge {
        "memory"
    } else {
        "arithmetic"
    };
    format!(
        "<p class=\"note\">The job does {:.3e} {kind} operations, counted as it ran, and moves at \
         least {:.3e} bytes if it uses all of its buffers. So {bound} sets its roof, and it \
         reaches {share:.0}% of that. The roof was measured on this device: 32-bit arithmetic with \
         no memory, and a pass over as much memory as the job has.</p>\n{}",
        roofline.operations,
        roofline.bytes,
        plot.finish("roofline")
    )
}
