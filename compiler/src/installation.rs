//! What the compiler needs beside its own program, and does not find.

use kiln_dialects::gpu::GpuArch;

/// What to install before host code can be made.
pub fn missing_for_host() -> Option<String> {
    let helper = kiln_llvm_client::find_helper().filter(|program| program.is_file());
    helper.is_none().then(|| {
        "the LLVM helper `kiln-llvm` is missing: build Kiln with its `llvm` feature, \
         or set KILN_LLVM to its path"
            .into()
    })
}

/// What to install before every kernel can be compiled for `arch`.
pub fn missing_for_gpu(arch: GpuArch) -> Option<String> {
    missing_for_host().or_else(|| kiln_llvm_client::find_libclc(arch).err())
}
