//! How the two programs are linked.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    // Relocating `kiln` would take a third of the time that it needs to compile a small kernel,
    // and relocating `kiln-llvm` half of the time that it needs to start.
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rustc-check-cfg=cfg(has_static_libraries)");
    if ["libffi.a", "libz.a", "libzstd.a"]
        .into_iter()
        .all(has_library)
    {
        println!("cargo::rustc-cfg=has_static_libraries");
    }
}

fn has_library(file: &str) -> bool {
    let found = Command::new("cc")
        .arg(format!("-print-file-name={file}"))
        .output();
    found.is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_absolute())
}
