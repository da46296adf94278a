//! Names host code for perf, which reads `/tmp/perf-PID.map`. Each line of a kernel is a symbol.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::LazyLock;
use std::{env, process};

use kiln_ir::Line;

/// perf sets the second variable for the programs that it starts.
pub fn is_wanted() -> bool {
    static IS_WANTED: LazyLock<bool> = LazyLock::new(|| match env::var_os("KILN_PERF") {
        Some(choice) => choice == "1",
        None => env::var_os("PERF_BUILDID_DIR").is_some(),
    });
    *IS_WANTED
}

/// Each of `lines` starts at its address.
pub fn add(kernel: &str, lines: &[(usize, Option<Line>)], end: usize) {
    if !is_wanted() {
        return;
    }
    let ends = lines.iter().skip(1).map(|next| next.0).chain([end]);
    let symbols = lines
        .iter()
        .zip(ends)
        .filter(|&(line, end)| line.0 < end)
        .map(|(&(start, line), end)| {
            let place = line.map(|line| format!(" ({}:{})", line.name, line.number));
            format!(
                "{start:x} {:x} {kernel}{}\n",
                end - start,
                place.unwrap_or_default().replace(char::is_control, " ")
            )
        });
    let (text, mut options) = (String::from_iter(symbols), File::options());
    // Anybody may have put a link or a pipe there.
    options
        .append(true)
        .create(true)
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let file = options.open(format!("/tmp/perf-{}.map", process::id()));
    // Without it, perf shows addresses.
    let _ = file.and_then(|mut file| file.write_all(text.as_bytes()));
}
