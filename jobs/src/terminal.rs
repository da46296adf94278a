//! Notes and progress bars, which go to standard error while a job runs.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use kiln_ir::Report;

/// The progress bars, which step aside for all that is printed.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static COLOUR: AtomicBool = AtomicBool::new(false);

/// A compiler's diagnostics, which carry their own `error:` lines.
#[derive(Debug)]
pub struct Rendered(pub String);

impl Display for Rendered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Rendered {}

impl From<Report> for Rendered {
    fn from(report: Report) -> Rendered {
        Rendered(report.render(colour()))
    }
}

/// Lets diagnostics be coloured from now on.
pub fn allow_colour() {
    COLOUR.store(true, Ordering::Relaxed);
}

pub fn colour() -> bool {
    COLOUR.load(Ordering::Relaxed)
}

/// Writes a line to standard error.
pub fn note(line: impl Display) {
    // There is nowhere to report a failure to.
    let _ = suspend_progress(|| writeln!(io::stderr(), "{line}"));
}

/// Hides the progress bars while `write` writes to the terminal.
pub fn suspend_progress<T>(write: impl FnOnce() -> T) -> T {
    BARS.suspend(write)
}

/// A bar of `length` steps, which shows only on a terminal and leaves no trace.
pub fn progress(length: u64, title: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:24}] {percent}% {elapsed} {wide_msg}");
    let bar = ProgressBar::new(length)
        .with_style(style.expect("the template is right").progress_chars("=> "))
        .with_prefix(title.to_owned())
        .with_finish(ProgressFinish::AndClear);
    let bar = BARS.add(bar);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(500));
    }
    bar
}

/// A time with three significant digits and a unit to suit.
pub fn duration(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..0.9995e-3 => (seconds * 1e6, "µs"),
        ..0.9995 => (seconds * 1e3, "ms"),
        _ => (seconds, "s"),
    };
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {unit}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations_have_three_digits() {
        let shown = [1.234e-6, 0.99999e-3, 0.04567, 0.1234, 1234.0].map(super::duration);
        assert_eq!(shown, ["1.23 µs", "1.00 ms", "45.7 ms", "123 ms", "1234 s"]);
    }
}
