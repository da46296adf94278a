//! `--check`: what the checker did not see, without which "no faults" would mislead.

use kiln_exec_state::{Row, Totals};
use kiln_runtime::Route;

/// `None` if there were launches, and all were checked to their end.
pub fn message(totals: &Totals) -> Option<String> {
    let mut gaps = totals.bypasses.clone();
    gaps.extend(totals.rows.iter().filter_map(gap));
    match gaps.is_empty() {
        false => Some(format!(
            "error: not every kernel was checked:\n  {}",
            gaps.join("\n  ")
        )),
        true if totals.rows.is_empty() => {
            Some("error: nothing was checked, as no kernel was launched".into())
        }
        true => None,
    }
}

fn gap(row: &Row) -> Option<String> {
    let Row { kernel, route, .. } = row;
    if route != Route::Native.name() {
        return Some(format!("`{kernel}` ran on the `{route}` route"));
    }
    (row.finished < row.launches).then(|| format!("a launch of `{kernel}` did not finish"))
}
