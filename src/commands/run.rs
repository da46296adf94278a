//! `kiln run`

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::cli::RunFlags;
use crate::data::{Argument, Output};
use crate::launch::{Entry, KernelInfo, Launch, override_entries};
use crate::terminal;
use crate::worker::{DeviceInfo, FirstLaunch, Purpose, Worker};

#[derive(Serialize)]
struct Summary {
    kernel: String,
    #[serde(flatten)]
    device: DeviceInfo,
    #[serde(flatten)]
    launch: FirstLaunch,
    outputs: Vec<String>,
    mismatches: Vec<String>,
}

pub fn run(flags: &RunFlags, build_options: &[String]) -> Result<()> {
    let mut launch = Launch::new(&flags.file, &flags.launch, build_options)?;
    override_entries(&mut launch.out, "--out", &flags.out)?;
    let (purpose, choice) = (Purpose::Run { json: flags.json }, &flags.device);
    let (mut worker, device) = Worker::open(purpose, choice.device.as_deref(), choice.timeout)?;
    let kernel = worker.build(&launch, choice.route, choice.strict)?;
    let arguments = launch.arguments(&kernel)?;
    let outputs = outputs(&launch, &kernel, &arguments)?;
    let expectations = launch.expectations(&kernel, &arguments)?;

    let mut summary = Summary {
        kernel: kernel.name,
        device,
        launch: worker.start(&launch, &arguments)?,
        outputs: Vec::new(),
        mismatches: Vec::new(),
    };
    for (position, output) in outputs {
        output.save(&worker.read(position)?)?;
        summary.outputs.push(output.path().display().to_string());
    }
    for (position, expectation) in expectations {
        let mismatch = expectation.mismatch(&worker.read(position)?, launch.tolerance);
        summary.mismatches.extend(mismatch);
    }
    if flags.json {
        terminal::print_json(&summary)?;
    } else if summary.mismatches.is_empty() {
        summary.tell();
    }
    ensure!(summary.mismatches.is_empty(), summary.mismatches.join("\n"));
    Ok(())
}

/// The files to write, each with the position of its buffer.
fn outputs(
    launch: &Launch,
    kernel: &KernelInfo,
    arguments: &[Argument],
) -> Result<Vec<(usize, Output)>> {
    let parse = |(name, Entry { text, folder }): (&String, &Entry)| {
        let position = kernel.position(name)?;
        let output = (arguments[position].buffer())
            .and_then(|buffer| Output::parse(text, folder, buffer, &launch.global))
            .with_context(|| format!("cannot save `{name}` as `{text}`"))?;
        Ok((position, output))
    };
    launch.out.iter().map(parse).collect()
}

impl Summary {
    /// On standard error, as standard output is the kernel's.
    fn tell(&self) {
        terminal::note(format_args!(
            "ran `{}` in {} on {} ({}), by the {} route",
            self.kernel,
            terminal::duration(self.launch.run_seconds),
            self.device.device,
            self.device.driver,
            self.launch.route
        ));
        for path in &self.outputs {
            terminal::note(format_args!("wrote {path}"));
        }
    }
}
