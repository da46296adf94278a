//! `kiln explain`

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use kiln_exec_report::Ranking;
use kiln_jobs::job::Job;
use kiln_jobs::terminal;
use kiln_jobs::worker::{Environment, Explained, Purpose, Remark, Sources};
use kiln_monitor::Profile;
use serde::Serialize;

use crate::flags::{DeviceFlags, LaunchFlags, after_help, seconds};
use crate::output;

/// A longer run of lines with no remark is left out.
const LONGEST_GAP: usize = 12;

/// A line is cut short at this column, and remarks further right are not marked.
const MAX_COLUMN: usize = 200;

/// With no `--timeout`, a run that takes longer is stopped.
const PATIENCE: Duration = Duration::from_secs(10);

/// Show which lines of a kernel take the time, how each was compiled, and what to change
#[derive(Args)]
#[command(after_help = after_help("kiln explain kernels/matmul.toml"))]
pub struct ExplainFlags {
    /// A source (.cl) or a launch file (.toml)
    file: PathBuf,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    device: DeviceFlags,
    /// How long to run it for, to time its lines. With 0, nothing is run
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = budget)]
    budget: Duration,
    /// Print the remarks and the times as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary<'a> {
    launches: &'a [Explained],
    #[serde(flatten)]
    ranking: &'a Ranking<'a>,
}

fn budget(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(0.0) => Ok(Duration::ZERO),
        _ => seconds(text),
    }
}

fn rank<'a>(profile: &Profile, launches: &'a [Explained]) -> Ranking<'a> {
    Ranking::new(profile, |kernel, source| {
        let of_kernel = launches.iter().filter(|launch| launch.kernel == kernel);
        let remarks = of_kernel.flat_map(|launch| &launch.remarks);
        remarks
            .filter(|remark| remark.file == source.name)
            .collect()
    })
}

pub fn explain(
    flags: &ExplainFlags,
    build_options: &[String],
    environment: &Environment,
) -> Result<()> {
    let launch = flags.launch.read(&flags.file, build_options)?;
    let (json, choice) = (flags.json, &flags.device);
    let (mut worker, _) = choice.open_worker(environment, Purpose::Explain)?;
    let program = worker.build(&launch, choice.routing())?;
    let (mut launches, sources) = worker.explain(&Job::new(&launch, &program)?)?;
    if let Some(other) = (launches.iter()).find(|launch| launch.route != "native" && !launch.on_gpu)
    {
        terminal::note(format_args!(
            "note: on the {} route the driver's compiler decides; this is what the native route \
             would do",
            other.route
        ));
    }
    let is_timed =
        !flags.budget.is_zero() && launches.iter().all(|launch| launch.route == "native");
    if is_timed && let Err(error) = worker.sample(flags.budget, PATIENCE) {
        terminal::note(format_args!(
            "warning: the lines' times are of a part of the job: {error:#}"
        ));
    }
    let profile = worker.profile()?;
    let times = rank(&profile, &[]);
    for launch in &mut launches {
        (launch.remarks)
            .retain(|remark| times.is_worth_showing(remark, |line| line.file == remark.file));
    }
    let (launches, ranking) = (&launches[..], &rank(&profile, &launches));
    if json {
        return output::print_json(&Summary { launches, ranking });
    }
    let mut listings: Vec<String> = Vec::new();
    for launch in launches {
        let listing = Listing(launch, &sources).to_string();
        if !listings.contains(&listing) {
            listings.push(listing);
        }
    }
    listings.extend(is_timed.then(|| ranking.to_string()));
    output::print(listings.join("\n").trim_end())
}

/// A kernel's source, with each remark under its line.
struct Listing<'a>(&'a Explained, &'a Sources);

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Listing(
            Explained {
                kernel, remarks, ..
            },
            sources,
        ) = self;
        for in_file in remarks.chunk_by(|a, b| a.file == b.file) {
            writeln!(f, "kernel `{kernel}`, in {}", in_file[0].file)?;
            let lines: Vec<&str> = sources[&in_file[0].file].lines().collect();
            write_file(f, &lines, in_file)?;
        }
        Ok(())
    }
}

fn write_file(f: &mut fmt::Formatter<'_>, lines: &[&str], remarks: &[Remark]) -> fmt::Result {
    let margin = lines.len().to_string().len();
    let text = |number: usize| lines.get(number - 1).copied().unwrap_or_default();
    let write_line = |f: &mut fmt::Formatter<'_>, number| {
        let line = format!("{number:margin$} | {}", shown(text(number), MAX_COLUMN));
        writeln!(f, "{}", line.trim_end())
    };
    let mut next = remarks[0].line;
    for on_line in remarks.chunk_by(|a, b| a.line == b.line) {
        let number = on_line[0].line;
        if number > next + LONGEST_GAP {
            writeln!(f, "{:margin$} ...", "")?;
            next = number;
        }
        (next.min(number)..=number).try_for_each(|number| write_line(f, number))?;
        next = number + 1;
        for remark in on_line {
            let (indent, marks) = underline(text(number), remark);
            let (indent, length) = (" ".repeat(indent), marks.len());
            writeln!(f, "{:margin$} | {indent}{marks} {}", "", remark.message)?;
            if let Some(advice) = &remark.advice {
                writeln!(f, "{:margin$} | {indent}{:length$} help: {advice}", "", "")?;
            }
        }
    }
    // The function most likely ends at the next brace that starts a line.
    let mut rest = next..=lines.len().min(next + LONGEST_GAP);
    let end = rest.find(|&number| text(number).starts_with('}'));
    (next..=end.unwrap_or(0)).try_for_each(|number| write_line(f, number))
}

/// The first `count` characters, with nothing that a terminal would act on.
fn shown(line: &str, count: usize) -> String {
    let start: String = line.chars().take(count).collect();
    start.replace('\t', "    ").replace(char::is_control, " ")
}

/// How far in a remark's marks start, and the marks.
fn underline(line: &str, remark: &Remark) -> (usize, String) {
    let width = |count: usize| shown(line, count.min(MAX_COLUMN)).chars().count();
    let (start, end) = (
        width(remark.column - 1),
        width(remark.column - 1 + remark.length),
    );
    match remark.column <= MAX_COLUMN {
        true => (start, "^".repeat((end - start).max(1))),
        false => (0, String::new()),
    }
}
