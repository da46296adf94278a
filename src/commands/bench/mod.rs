//! `kiln bench`: Kiln against drivers' own compilers, launch by launch.

mod contest;
mod results;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cli::BenchFlags;
use crate::launch::{Launch, is_launch_file};
use crate::terminal;
use contest::Contest;
use results::Results;
use table::Table;

pub fn bench(flags: &BenchFlags, build_options: &[String]) -> Result<()> {
    let files = expand_folders(&flags.files)?;
    let names: Vec<String> = files.iter().map(|file| name_of(file)).collect();
    let mut table = (!flags.json).then(|| Table::new(&names));
    let mut results = Results::default();
    let bar = terminal::progress(files.len() as u64, "timing");
    for (file, name) in bar.wrap_iter(files.iter().zip(names)) {
        bar.set_message(name.clone());
        // A missing device would fail every launch alike, so it ends the command.
        let contest = Contest::open(flags)?;
        let launch = Launch::new(file, &flags.launch, build_options);
        match launch.and_then(|launch| contest.run(&name, &launch, flags)) {
            Ok(outcome) => {
                if let Some(table) = &mut table {
                    table.print_row(&outcome)?;
                }
                for mismatch in &outcome.mismatches {
                    terminal::note(format_args!("error: {name}: {mismatch}"));
                }
                results.add(outcome);
            }
            Err(error) if files.len() == 1 => return Err(error),
            Err(error) => {
                results.add_failure(&name, &error);
                terminal::report(&error.context(name));
            }
        }
    }
    match table {
        Some(table) => table.print_end(&results)?,
        None => terminal::print_json(&results)?,
    }
    let faulty = results.faulty().join(", ");
    ensure!(
        faulty.is_empty(),
        "these failed or gave different results: {faulty}"
    );
    Ok(())
}

fn name_of(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default();
    stem.to_string_lossy().into_owned()
}

fn expand_folders(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = path
            .read_dir()
            .and_then(|entries| entries.map(|e| Ok(e?.path())).collect());
        let mut found: Vec<PathBuf> =
            entries.with_context(|| format!("cannot read `{}`", path.display()))?;
        found.retain(|file| is_launch_file(file));
        ensure!(
            !found.is_empty(),
            "`{}` has no launch files",
            path.display()
        );
        found.sort();
        files.append(&mut found);
    }
    Ok(files)
}
