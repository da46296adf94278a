//! Finds libclc, whose bitcode the helper links into code for GPUs.

use std::env;
use std::path::PathBuf;

use kiln_dialects::gpu::GpuArch;

/// Where Debian, Fedora and Arch put it, and where a build from source does.
const FOLDERS: [&str; 4] = [
    "/usr/lib/clc",
    "/usr/lib64/clc",
    "/usr/share/clc",
    "/usr/local/share/clc",
];

/// The error says what to install.
pub fn find_libclc(arch: GpuArch) -> Result<PathBuf, String> {
    let file = match arch {
        // The file for `nvidiacl` needs NVIDIA's libdevice.
        GpuArch::Nvidia(_) => "nvptx64--.bc",
        GpuArch::Amd(_) => "amdgcn-amd-amdhsa.bc",
    };
    let folders = match env::var_os("KILN_LIBCLC").filter(|name| !name.is_empty()) {
        Some(named) => vec![PathBuf::from(named)],
        None => FOLDERS.map(PathBuf::from).into(),
    };
    let mut paths = folders.iter().map(|folder| folder.join(file));
    paths.find(|path| path.is_file()).ok_or_else(|| {
        format!(
            "cannot find libclc's `{file}` in {}: install libclc 22 (on Debian, `libclc-22`), \
             or set KILN_LIBCLC to its folder",
            folders[0].display()
        )
    })
}
