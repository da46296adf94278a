//! The table of kernels that `kiln exec` prints at the end.

use kiln_exec_state::Row;
use kiln_jobs::terminal::duration;

pub fn table(rows: &[Row]) -> String {
    if rows.is_empty() {
        return "kiln: no kernel was launched".into();
    }
    let width = rows.iter().map(|row| row.kernel.chars().count());
    let width = width.fold("kernel".len(), usize::max);
    let line = |[kernel, route, launches, time]: [&str; 4]| {
        format!("kiln: {kernel:width$}  {route:6}  {launches:>9}  {time:>8}")
    };
    let mut lines = vec![line(["kernel", "route", "launches", "time"])];
    lines.extend(rows.iter().map(|row| {
        let (launches, time) = (row.launches.to_string(), duration(row.time.as_secs_f64()));
        line([&row.kernel, &row.route, &launches, &time])
    }));
    lines.join("\n")
}
