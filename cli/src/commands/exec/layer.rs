//! Finds the layer, and names it to the OpenCL loader.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};

pub const VARIABLE: &str = "OPENCL_LAYERS";
const FILE: &str = "libkiln_layer.so";

/// Where the layer may be, seen from the folder of `kiln`.
const FOLDERS: [&str; 3] = [".", "../lib/kiln", "../libexec"];

fn find() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot tell where kiln is installed")?;
    let home = program.parent().unwrap_or(&program);
    let mut paths = FOLDERS.iter().map(|folder| home.join(folder).join(FILE));
    paths.find_map(|path| path.canonicalize().ok()).with_context(|| {
        format!(
            "`kiln exec` needs the layer {FILE}, which is not in {} or in ../lib/kiln from there; \
             `cargo install` leaves it out, so run `make install` in Kiln's source, or \
             `cargo build --release --workspace` and copy target/release/{FILE} beside kiln",
            home.display()
        )
    })
}

/// The user's own layers come after Kiln's, which puts them nearer to the program: they see its
/// calls as it made them.
pub fn with_others() -> Result<OsString> {
    let ours = find()?;
    let given = env::var_os(VARIABLE).unwrap_or_default();
    let others = env::split_paths(&given);
    let others = others.filter(|path| !path.ends_with(FILE) && !path.as_os_str().is_empty());
    env::join_paths([ours.clone()].into_iter().chain(others))
        .with_context(|| format!("cannot name {} in {VARIABLE}", ours.display()))
}
