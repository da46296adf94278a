//! What the compiler needs beside its own program.

use std::sync::Once;
use std::{env, thread};

use crate::cache::{keeps_code, remembered};

/// What to install before host code or GPU code can be made.
pub fn missing_for_machine_code() -> Option<String> {
    let helper = kiln_llvm_client::find_helper().filter(|program| program.is_file());
    helper.is_none().then(|| {
        "the LLVM helper `kiln-llvm` is missing: build Kiln with its `llvm` feature, \
         or set KILN_LLVM to its path"
            .into()
    })
}

/// Starts the LLVM helper in the background, unless this command line has run before and so is
/// likely to find its code in the cache. Other drivers load their compilers as early.
pub fn expect_compilation() {
    static ONCE: Once = Once::new();
    let start = || {
        if !keeps_code() {
            return kiln_llvm_client::prestart();
        }
        let command = (env::current_exe().ok(), Vec::from_iter(env::args_os()));
        let _ = remembered(("has run", command), || {
            kiln_llvm_client::prestart();
            Ok::<(), ()>(())
        });
    };
    ONCE.call_once(|| {
        drop(
            thread::Builder::new()
                .name("kiln-build".into())
                .spawn(start),
        )
    });
}
