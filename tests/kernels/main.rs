//! End-to-end tests, through the `kiln` command. `make test` installs the drivers and tools they use.
//!
//! To tell a fault of Kiln's from a fault in a test, set `KILN_TEST_DRIVER_ROUTE=1`: kernels are then
//! compiled by each driver's own compiler. `KILN_TEST_BINARY` names another `kiln` to test.
//! `KILN_TEST_DEVICE`, which is `ptx@emulator`, `ptx@cuda` or `spirv@rusticl`, gives that device all the work.

mod builtins;
mod cases;
mod checkers;
mod checks;
mod device;
mod grid;
mod launch;
mod launch_files;
mod piglit;
mod references;
mod tool;

use std::process::ExitCode;

use kiln_testing::drivers;
use libtest_mimic::{Arguments, Failed};

type Outcome = Result<(), Failed>;

fn main() -> ExitCode {
    let trials = [
        checkers::trials,
        cases::trials,
        checks::trials,
        builtins::trials,
        references::trials,
        launch_files::trials,
    ];
    libtest_mimic::run(
        &Arguments::from_args(),
        trials.iter().flat_map(|list| list()).collect(),
    )
    .exit_code()
}
