//! Other people's programs and libraries. scripts/conformance runs their whole test suites.

use std::path::PathBuf;

use super::{here, rows};
use crate::drivers;
use crate::shell::Shell;

/// Debian's PyOpenCL uses the system's loader, and the wheel brings a newer one.
#[test]
fn both_pyopencls_load_the_layer() {
    let wheel = drivers::installed_tool("pyopencl/bin/python");
    for python in [PathBuf::from("/usr/bin/python3"), wheel] {
        let shell = Shell::new();
        let mut command = shell.exec("--strict", python);
        command.env("XDG_CACHE_HOME", shell.path("cache"));
        let stderr = shell.passed(&command.arg(here().join("client.py")).output().unwrap());
        assert!(
            rows(&stderr).contains(&"square native 1".into()),
            "{stderr}"
        );
        assert!(!shell.path("cache/pyopencl").exists());
    }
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
