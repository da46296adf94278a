//! cargo-fuzz reaches only libraries, so under it the library holds the command's modules too.

#![allow(unused)]

#[path = "."]
pub(crate) mod command {
    pub mod cli;
    pub mod commands;
    pub mod data;
    pub mod files;
    pub mod job;
    pub mod launch;
    pub mod statistics;
    pub mod terminal;
    pub mod worker;
}

use kiln_abi::signature::KernelSignature;
use kiln_ir::Module;

use crate::job::{Job, KernelInfo, ProgramInfo};

/// Does what `kiln run` does with a launch file before it needs a device, but opens no file.
pub fn prepare_launch_file(text: &str, program: &Module) -> anyhow::Result<()> {
    let launch = crate::launch::file::parse(text, "/nonexistent".as_ref())?;
    // A path could lead out of that folder, and TOML's escapes could hide one.
    if text.contains(['/', '\\']) {
        return Ok(());
    }
    let signatures =
        (program.ops(program.body())).filter_map(|op| KernelSignature::of(program, op));
    let program = ProgramInfo {
        name: "job.cl".into(),
        kernels: signatures.map(|kernel| KernelInfo::new(&kernel)).collect(),
        buffer_limit: 1 << 16,
    };
    Job::new(&launch, &program)?.expectations(&launch).map(drop)
}
