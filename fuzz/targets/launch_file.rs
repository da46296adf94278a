//! Any text is refused, or becomes a job for the kernels of `seeds/job.cl`.

#![no_main]

use std::sync::LazyLock;

use kiln_frontend::Options;
use kiln_ir::Module;

static PROGRAM: LazyLock<Module> = LazyLock::new(|| {
    let source = include_str!("../seeds/job.cl");
    kiln_frontend::compile("job.cl", source, &Options::default())
        .unwrap()
        .module
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = kiln::prepare_launch_file(text, &PROGRAM) {
        assert!(!format!("{error:#}").is_empty());
    }
});
