//! What starting and ending processes takes beyond POSIX. Another system needs its own of these.

use std::io;
use std::os::fd::OwnedFd;

use rustix::process::{self, PidfdFlags, Signal};

/// Has this process killed when the thread that started it ends. It is one system call, so it may
/// run between `fork` and `exec`.
pub fn die_with_parent() -> io::Result<()> {
    Ok(process::set_parent_process_death_signal(Some(
        Signal::KILL,
    ))?)
}

/// A descriptor that becomes readable when the whole parent process has ended.
pub fn watch_parent() -> Option<OwnedFd> {
    process::pidfd_open(process::getppid()?, PidfdFlags::empty()).ok()
}

/// The signals that this process ignores: one bit for each, from signal 1 on.
pub fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .unwrap_or(0)
}
