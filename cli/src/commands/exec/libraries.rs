//! Finds the layer or the driver, and names it to the OpenCL loader.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

const LAYERS: &str = "OPENCL_LAYERS";
const LAYER: &str = "libkiln_layer.so";
const DRIVER: &str = "libkiln_opencl.so";

/// Where they may be, seen from the folder of `kiln`.
const FOLDERS: [&str; 3] = [".", "../lib/kiln", "../libexec"];

/// The wheel puts the driver where PyOpenCL's loader looks.
fn folders_of_pyopencl(home: &Path) -> impl Iterator<Item = PathBuf> {
    let libraries = ["../lib", "../lib64"].map(|folder| home.join(folder));
    let entries = libraries
        .into_iter()
        .flat_map(|folder| folder.read_dir())
        .flatten()
        .flatten();
    let pythons =
        entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python"));
    pythons.flat_map(|python| {
        ["site-packages", "dist-packages"]
            .map(|packages| python.path().join(packages).join("pyopencl/.libs"))
    })
}

fn find(what: &str, file: &str) -> Result<PathBuf> {
    let program = env::current_exe().context("cannot tell where kiln is installed")?;
    let home = program.parent().unwrap_or(&program);
    let folders = FOLDERS.iter().map(|folder| home.join(folder));
    let mut paths = (folders.chain(folders_of_pyopencl(home))).map(|folder| folder.join(file));
    paths.find_map(|path| path.canonicalize().ok()).with_context(|| {
        format!(
            "`kiln exec` needs the {what} {file}, which is not in {} or in ../lib/kiln from there; \
             `cargo install` leaves it out, so run `make install` in Kiln's source, or \
             `cargo build --release --workspace` and copy target/release/{file} beside kiln",
            home.display()
        )
    })
}

/// The user's own layers come after Kiln's, which puts them nearer to the program: they see its
/// calls as it made them.
pub fn add_layer(command: &mut Command) -> Result<()> {
    let ours = find("layer", LAYER)?;
    let given = env::var_os(LAYERS).unwrap_or_default();
    let others = env::split_paths(&given);
    let others = others.filter(|path| !path.ends_with(LAYER) && !path.as_os_str().is_empty());
    let all = env::join_paths([ours.clone()].into_iter().chain(others))
        .with_context(|| format!("cannot name {} in {LAYERS}", ours.display()))?;
    command.env(LAYERS, all);
    Ok(())
}

/// Has the loader see no driver but Kiln's.
pub fn use_own_driver(command: &mut Command) -> Result<()> {
    let driver = find("driver", DRIVER)?;
    // ocl-icd takes the first for a library. Khronos's loader takes it for a folder that it cannot
    // open, and then reads only the second.
    command
        .env("OCL_ICD_VENDORS", &driver)
        .env("OCL_ICD_FILENAMES", &driver);
    Ok(())
}
