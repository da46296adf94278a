//! What the fuzz target for launch files calls. It is here so that every test run compiles it.

use kiln_abi::signature::KernelSignature;
use kiln_ir::Module;
use kiln_jobs::job::{Job, KernelInfo, ProgramInfo};

/// Does what `kiln run` does with a launch file before it needs a device, but opens no file.
pub fn prepare_launch_file(text: &str, program: &Module) -> anyhow::Result<()> {
    let launch = kiln_jobs::launch::file::parse(text, "/nonexistent".as_ref())?;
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
