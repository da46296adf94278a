//! The helper program that runs LLVM for Kiln. It serves requests on its standard input and
//! output, and ends when its input closes.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::{env, thread};

/// Some of LLVM's analyses recurse as deep as a chain of instructions is long.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    if env::args_os().len() > 1 || io::stdin().is_terminal() {
        eprintln!(
            "kiln-llvm {} takes no arguments: Kiln starts it when it needs LLVM",
            env!("CARGO_PKG_VERSION")
        );
        return ExitCode::from(2);
    }
    let serve = || kiln_llvm_backend::serve(io::stdin().lock(), io::stdout().lock());
    let server = thread::Builder::new().stack_size(STACK_BYTES).spawn(serve);
    match server.and_then(|server| {
        server
            .join()
            .unwrap_or_else(|_| Err(io::Error::other("internal error")))
    }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("kiln-llvm: {error}");
            ExitCode::FAILURE
        }
    }
}
