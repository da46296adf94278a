//! The table of kernels that `kiln exec` prints at the end.

use kiln_exec_state::Row;
use kiln_jobs::terminal::duration;

pub fn table(rows: &[Row]) -> String {
    if rows.is_empty() {
        return "kiln: no kernel was launched".into();
    }
    let width = rows.iter().map(|row| row.kernel.chars().count());
    let width = width.fold("kernel".len(), usize::max);
    let line = |[kernel, route, launches, time, tiers]: [&str; 5]| {
        let line = format!("kiln: {kernel:width$}  {route:6}  {launches:>9}  {time:>8}  {tiers}");
        line.trim_end().to_owned()
    };
    let has_tiers = rows.iter().any(|row| !row.tiers.is_empty());
    let tiers = if has_tiers { "tiers" } else { "" };
    let mut lines = vec![line(["kernel", "route", "launches", "time", tiers])];
    lines.extend(rows.iter().map(|row| {
        let launches = row.launches.to_string();
        let time = match row.time.is_zero() {
            true => "-".into(),
            false => duration(row.time.as_secs_f64()),
        };
        let tiers = Vec::from_iter(row.tiers.iter().map(|tier| tier.name())).join(", ");
        line([&row.kernel, &row.route, &launches, &time, &tiers])
    }));
    lines.join("\n")
}
