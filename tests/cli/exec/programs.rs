//! Other people's programs and libraries. scripts/conformance runs their whole test suites.

use std::path::PathBuf;
use std::process::Command;

use super::{here, rows};
use crate::drivers;
use crate::shell::Shell;

/// Debian's PyOpenCL uses the system's loader, and the wheel brings a newer one.
#[test]
fn both_pyopencls_load_the_layer_and_keep_its_binaries_from_the_driver() {
    let wheel = drivers::installed_tool("pyopencl/bin/python");
    for python in [PathBuf::from("/usr/bin/python3"), wheel] {
        let shell = Shell::new();
        let run = |mut command: Command| {
            command.env("XDG_CACHE_HOME", shell.path("cache"));
            command.args(["-Werror::UserWarning".into(), here().join("client.py")]);
            shell.passed(&command.output().unwrap())
        };
        for _cold_and_warm in 0..2 {
            let stderr = run(shell.exec("--strict", &python));
            let has_run = rows(&stderr).contains(&"square native 1".into());
            assert!(has_run, "{stderr}");
        }
        run(shell.command(&python));
    }
}

/// An empty file stands for the system's loader, and nothing can load that.
#[test]
fn a_programs_own_loader_is_enough() {
    let shell = Shell::new();
    shell.write("lib/libOpenCL.so.1", "");
    let mut command = shell.exec("--strict", drivers::installed_tool("pyopencl/bin/python"));
    command.env("PYOPENCL_NO_CACHE", "1");
    let stderr = shell.passed(&command.arg(here().join("client.py")).output().unwrap());
    assert!(
        rows(&stderr).contains(&"square native 1".into()),
        "{stderr}"
    );
}

#[test]
fn clblasts_test_of_dot_passes() {
    let shell = Shell::new();
    let stderr = shell.passed(
        &shell
            .exec("--strict", "clblast_test_xdot")
            .output()
            .unwrap(),
    );
    assert!(rows(&stderr)[0].starts_with("Xdot native "), "{stderr}");
}
