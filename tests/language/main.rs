//! The meaning of OpenCL C: each kernel must give what the driver's own compiler makes it give.

mod jumps;

use std::path::Path;
use std::process::Command;

const ITEMS: usize = 64;

/// Runs `kernel void k(global uint *out)`, in which each work-item writes `slots` numbers.
fn agrees_with_driver(name: &str, source: &str, slots: usize) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (file, results) = (
        folder.join(format!("{name}.cl")),
        folder.join(format!("{name}.npy")),
    );
    std::fs::write(&file, source).unwrap();
    let (reference, ours) = (
        ["--route", "driver", "--out"],
        ["--route", "native", "--strict", "--expect"],
    );
    for arguments in [&reference[..], &ours] {
        let output = Command::new(env!("CARGO_BIN_EXE_kiln"))
            .env("KILN_CACHE", "0")
            .arg("run")
            .arg(&file)
            .args(["--global", &ITEMS.to_string(), "--local", "16"])
            .args(["--arg", &format!("out=zeros:{}", ITEMS * slots)])
            .args(arguments)
            .arg(format!("out={}", results.display()))
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}: {}",
            file.display(),
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn expressions() {
    agrees_with_driver("expressions", include_str!("expressions.cl"), 100);
}

#[test]
fn objects() {
    agrees_with_driver("objects", include_str!("objects.cl"), 100);
}

#[test]
fn random_jumps() {
    const FUNCTIONS: usize = 24;
    agrees_with_driver("jumps", &jumps::program(FUNCTIONS), FUNCTIONS);
}
