//! Starts the LLVM helper program, `kiln-llvm`, and talks to it.
//!
//! LLVM runs in a process of its own, so that it cannot clash with a driver's copy or end the
//! user's program. A helper is started on first need and kept; it ends when its standard input
//! closes or its parent ends. If it is killed, another takes over its request. If LLVM fails, that
//! request fails and the next one starts another helper.
//!
//! The helper is the program that `KILN_LLVM` names. Without that variable it is looked for beside
//! the running program, in `../libexec` from there, and on `PATH`. The layer and the driver first
//! look beside themselves, and in the `bin` of their prefix.
//!
//! Internal to Kiln: this interface may change in any release.

mod client;
mod helper;
mod locate;
pub mod protocol;
mod relay;
mod relay_client;

use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

pub use client::{Client, set_at_leisure};
use kiln_abi::debug::DebugInfo;
use kiln_ir::{Report, Verified};
pub use locate::find_helper;
use protocol::Request;
pub use protocol::{File, GpuJob, Output};

static SHARED: LazyLock<Client> = LazyLock::new(Client::default);

/// Turns a module of the llvm dialect into `output`. Any thread may call this at any time.
pub fn translate(module: &Verified, output: Output) -> Result<Vec<u8>, Report> {
    SHARED.translate(module, output)
}

/// As [`translate`], with what ties the code to its source.
pub fn translate_with(
    module: &Verified,
    info: Option<&DebugInfo>,
    output: Output,
) -> Result<Vec<u8>, Report> {
    SHARED.translate_with(module, info, output)
}

/// LLVM's bitcode as assembly.
pub fn disassemble(file: File) -> Result<String, Report> {
    let answer = SHARED.request(Request::Disassemble(file))?;
    Ok(String::from_utf8_lossy(&answer.bytes).into_owned())
}

/// The text of LLVM IR in the llvm dialect, and the warnings.
pub fn import(file: File) -> Result<(String, Vec<String>), Report> {
    let answer = SHARED.request(Request::Import(file))?;
    let text = String::from_utf8_lossy(&answer.bytes).into_owned();
    Ok((text, answer.warnings))
}

/// Starts the helper without waiting for it, so that it is ready when [`translate`] is called.
pub fn prestart() {
    SHARED.prestart();
}

/// Runs helpers for the processes that connect to `listener`. It never returns.
pub fn serve_relay(listener: &UnixListener) {
    relay::serve(listener, &SHARED);
}

/// Sends requests to the process that serves `socket`, for as long as that answers.
pub fn use_relay(socket: PathBuf) {
    SHARED.relay.get_or_init(|| socket);
}

/// Has helpers leave the process that starts them. That is for somebody else's program, which a
/// child would hold up if it waited for all its children.
pub fn detach_helpers() {
    SHARED.detaches.store(true, Ordering::Relaxed);
}
