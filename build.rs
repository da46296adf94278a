//! Links the `kiln` command at a fixed address. Relocating it would take a third of the time that
//! it needs to compile a small kernel.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) && !is_static {
        println!("cargo::rustc-link-arg-bin=kiln=-no-pie");
    }
}
