//! The helper program that runs LLVM for Kiln. It serves requests on its standard input and
//! output, and ends when its input closes, nobody is left to read its output, or its parent ends.

use std::io::{self, IsTerminal};
use std::os::fd::OwnedFd;
use std::process::{self, ExitCode};
use std::{env, thread};

use kiln_llvm_backend::STACK_BYTES;
use kiln_llvm_client::protocol::DETACH;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;

/// What lets the program run on systems other than the one that built it.
#[allow(unsafe_code)]
mod portability {
    use std::hash::{BuildHasher, RandomState};

    // LLVM needs these. They come before its own libraries, and so take the place of the shared
    // ones.
    #[cfg(has_static_libraries)]
    #[link(name = "ffi", kind = "static", modifiers = "+whole-archive")]
    unsafe extern "C" {}
    #[cfg(has_static_libraries)]
    #[link(name = "z", kind = "static", modifiers = "+whole-archive")]
    unsafe extern "C" {}
    #[cfg(has_static_libraries)]
    #[link(name = "zstd", kind = "static", modifiers = "+whole-archive")]
    unsafe extern "C" {}

    /// LLVM names temporary files with it. glibc has it only from 2.36 on.
    #[unsafe(no_mangle)]
    extern "C" fn arc4random() -> u32 {
        RandomState::new().hash_one(()) as u32
    }
}

fn main() -> ExitCode {
    let is_detached = env::args_os().skip(1).eq([DETACH]);
    if (env::args_os().len() > 1 && !is_detached) || io::stdin().is_terminal() {
        eprintln!(
            "kiln-llvm {} takes no arguments: Kiln starts it when it needs LLVM",
            env!("CARGO_PKG_VERSION")
        );
        return ExitCode::from(2);
    }
    kiln_os::close_inherited_files();
    let parent = kiln_os::watch_parent();
    if is_detached {
        kiln_os::leave_parent();
    }
    let _ = thread::Builder::new().spawn(move || end_with_the_client(parent));
    let serve = || kiln_llvm_backend::serve(io::stdin().lock(), io::stdout().lock(), is_idle);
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

fn is_idle() -> bool {
    let input = io::stdin();
    poll(
        &mut [PollFd::new(&input, PollFlags::IN)],
        Some(&Timespec::default()),
    ) == Ok(0)
}

/// A request may take many seconds, and its client may end meanwhile. The output alone does not
/// tell, as a fork of the client keeps that open.
fn end_with_the_client(parent: Option<OwnedFd>) {
    let output = io::stdout();
    // With no events asked for, only a hang-up or an error counts.
    let mut ends = vec![PollFd::new(&output, PollFlags::empty())];
    ends.extend(
        parent
            .iter()
            .map(|parent| PollFd::new(parent, PollFlags::IN)),
    );
    if retry_on_intr(|| poll(&mut ends, None)).is_ok() {
        process::exit(0);
    }
}
