//! The helper program that runs LLVM for Kiln. It serves requests on its standard input and
//! output, and ends when its input closes or nobody is left to read its output.

use std::io::{self, IsTerminal};
use std::process::{self, ExitCode};
use std::{env, thread};

use rustix::event::{PollFd, PollFlags, poll};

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
    let _ = thread::Builder::new().spawn(end_with_the_client);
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

/// A request may take many seconds, and its client may end meanwhile.
fn end_with_the_client() {
    let output = io::stdout();
    // With no events asked for, this returns only for a hang-up or an error.
    if poll(&mut [PollFd::new(&output, PollFlags::empty())], None).is_ok() {
        process::exit(0);
    }
}
