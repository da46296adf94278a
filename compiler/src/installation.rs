//! What the compiler needs beside its own program, and does not find.

/// What to install before host code or GPU code can be made.
pub fn missing_for_machine_code() -> Option<String> {
    let helper = kiln_llvm_client::find_helper().filter(|program| program.is_file());
    helper.is_none().then(|| {
        "the LLVM helper `kiln-llvm` is missing: build Kiln with its `llvm` feature, \
         or set KILN_LLVM to its path"
            .into()
    })
}
