//! `--profile`: the slowest lines on the terminal, a page, and a timeline.

mod analysis;
mod page;
mod ranking;
mod timeline;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use kiln_exec_state::Row;
use kiln_jobs::worker::Environment;
use kiln_jobs::{files, terminal};
use kiln_monitor::Profile;

pub use ranking::Ranking;

use crate::record::Records;

/// It comes before the program runs, so that a mistake costs no run.
pub fn prepare(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make `{}`", folder.display()))
}

/// With an `environment` for workers, the slowest kernels' launches are explained and measured.
pub fn save(
    folder: &Path,
    profile: &Profile,
    rows: &[Row],
    replay: Option<(&Environment, &Records)>,
) -> Result<()> {
    let analyses = replay.map_or(Vec::new(), |(environment, records)| {
        analysis::of_slowest(profile, environment, records)
    });
    let ranking = Ranking::new(profile, |kernel, source| {
        analysis::remarks_on(&analyses, kernel, source)
    });
    let (page, timeline) = (folder.join("profile.html"), folder.join("timeline.json"));
    files::write(
        &page,
        page::page(profile, &ranking, rows, &analyses).as_bytes(),
    )?;
    files::write(&timeline, &timeline::trace_events(profile))?;
    terminal::note(format_args!(
        "\n{ranking}\n\nkiln: wrote {} and {}",
        page.display(),
        timeline.display()
    ));
    Ok(())
}
