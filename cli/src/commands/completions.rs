//! `kiln completions`

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

use crate::output;

/// Print a script with which a shell completes kiln's commands and flags
#[derive(Args)]
#[command(
    after_help = "Example:\n  kiln completions bash > ~/.local/share/bash-completion/completions/kiln"
)]
pub struct CompletionsFlags {
    /// The shell that is to read the script
    shell: Shell,
}

pub fn completions(flags: &CompletionsFlags, all: &Command) -> Result<()> {
    // The generators would offer hidden commands too.
    let shown = all.get_subcommands().filter(|each| !each.is_hide_set());
    let mut command = Command::new("kiln")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut command, "kiln", &mut script);
    output::print_bytes(&script)
}
