//! Draws a plot as SVG. Classes of the page's style sheet give the colours.

use std::fmt::Write;

/// The size of a plot that fills the page.
pub const WIDE: [f64; 2] = [900.0, 330.0];

/// Left, right, top and bottom.
const MARGINS: [f64; 4] = [58.0, 16.0, 12.0, 42.0];

/// Makes text safe to stand in an element or an attribute.
pub fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    text.replace('>', "&gt;").replace('"', "&quot;")
}

#[derive(Clone)]
pub struct Axis {
    title: String,
    pub low: f64,
    pub high: f64,
    is_logarithmic: bool,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// From zero to `high`.
    pub fn linear(title: &str, high: f64) -> Axis {
        let high = high.max(1e-3);
        let decade = 10f64.powf((high / 8.0).log10().floor());
        let steps = [1.0, 2.0, 5.0, 10.0].map(|digit| digit * decade);
        let step = steps
            .into_iter()
            .find(|step| high / step <= 8.0)
            .unwrap_or(high);
        let ticks = (0..=(high / step) as u32).map(|index| f64::from(index) * step);
        Axis::new(title, [0.0, high], false, ticks.map(labelled))
    }

    /// Around `values`, which must be positive, and of which there must be one.
    pub fn logarithmic(title: &str, values: impl Iterator<Item = f64> + Clone) -> Axis {
        let low = values.clone().fold(f64::INFINITY, f64::min);
        let high = values.fold(0.0, f64::max);
        let margin = (high / low).powf(0.08).max(1.05);
        let (low, high) = (low / margin, high * margin);
        let digits: &[f64] = match high / low {
            ..2.5 => &[
                1.0, 1.1, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0,
            ],
            ..20.0 => &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0],
            ..1000.0 => &[1.0, 2.0, 5.0],
            _ => &[1.0],
        };
        let ticks = (-6..9).flat_map(|power| digits.iter().map(move |d| d * 10f64.powi(power)));
        let ticks = ticks.filter(|tick| (low..=high).contains(tick));
        Axis::new(title, [low, high], true, ticks.map(labelled))
    }

    /// The categories stand at 0, 1, 2 and so on.
    pub fn categories(title: &str, names: &[String]) -> Axis {
        let ticks = names
            .iter()
            .zip(0u32..)
            .map(|(name, at)| (at.into(), name.clone()));
        Axis::new(title, [-0.5, names.len() as f64 - 0.5], false, ticks)
    }

    fn new(
        title: &str,
        [low, high]: [f64; 2],
        is_logarithmic: bool,
        ticks: impl Iterator<Item = (f64, String)>,
    ) -> Axis {
        Axis {
            title: title.to_owned(),
            low,
            high,
            is_logarithmic,
            ticks: ticks.collect(),
        }
    }

    /// From 0 to 1.
    fn share(&self, value: f64) -> f64 {
        let scale = |value: f64| {
            if self.is_logarithmic {
                value.ln()
            } else {
                value
            }
        };
        let share = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low));
        share.clamp(0.0, 1.0)
    }
}

fn labelled(value: f64) -> (f64, String) {
    let digits = format!("{value:.6}");
    (
        value,
        digits
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned(),
    )
}

pub struct Plot {
    size: [f64; 2],
    pub x: Axis,
    pub y: Axis,
    shapes: String,
}

impl Plot {
    pub fn new(size: [f64; 2], x: Axis, y: Axis) -> Plot {
        let shapes = String::new();
        let mut plot = Plot { size, x, y, shapes };
        for (value, name) in plot.y.ticks.clone() {
            plot.line("grid", &[(plot.x.low, value), (plot.x.high, value)]);
            plot.text((plot.x.low, value), [-6.0, 4.0], "end", "", &name);
        }
        for (value, name) in plot.x.ticks.clone() {
            plot.line("grid", &[(value, plot.y.low), (value, plot.y.high)]);
            plot.text((value, plot.y.low), [0.0, 16.0], "middle", "", &name);
        }
        plot
    }

    fn place(&self, (x, y): (f64, f64)) -> [f64; 2] {
        let ([left, right, top, bottom], [width, height]) = (MARGINS, self.size);
        [
            left + self.x.share(x) * (width - left - right),
            height - bottom - self.y.share(y) * (height - top - bottom),
        ]
    }

    pub fn line(&mut self, class: &str, points: &[(f64, f64)]) {
        let points = points.iter().map(|&point| self.place(point));
        let points: Vec<String> = points.map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
        let points = points.join(" ");
        let _ = writeln!(
            self.shapes,
            r#"<polyline class="{class}" points="{points}"/>"#
        );
    }

    /// The browser shows `tip` under the pointer.
    pub fn dot(&mut self, class: &str, point: (f64, f64), radius: f64, tip: &str) {
        let ([x, y], tip) = (self.place(point), escape(tip));
        let _ = writeln!(
            self.shapes,
            r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="{radius}"><title>{tip}</title></circle>"#
        );
    }

    pub fn text(
        &mut self,
        point: (f64, f64),
        [dx, dy]: [f64; 2],
        anchor: &str,
        class: &str,
        text: &str,
    ) {
        let ([x, y], text) = (self.place(point), escape(text));
        let (x, y) = (x + dx, y + dy);
        let _ = writeln!(
            self.shapes,
            r#"<text class="{class}" x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{text}</text>"#
        );
    }

    pub fn finish(self, class: &str) -> String {
        let ([left, right, top, bottom], [width, height]) = (MARGINS, self.size);
        let (across, up) = ((width + left - right) / 2.0, (height + top - bottom) / 2.0);
        let (x, y, shapes) = (escape(&self.x.title), escape(&self.y.title), self.shapes);
        let foot = height - 6.0;
        format!(
            r#"<svg class="{class}" viewBox="0 0 {width} {height}" role="img" aria-label="{y} by {x}">
{shapes}<text class="label" x="{across}" y="{foot}" text-anchor="middle">{x}</text>
<text class="label" transform="translate(13 {up}) rotate(-90)" text-anchor="middle">{y}</text>
</svg>
"#
        )
    }
}
