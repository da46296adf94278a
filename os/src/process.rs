//! This process: its lifetime, its signals and its file.
#![allow(unsafe_code)]

use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::{fs, io};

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

/// Closes all that the parent left open but the standard streams. Nothing may have been opened yet.
pub fn close_inherited_files() {
    // SAFETY: nothing in this process owns those descriptors. An old kernel leaves them open.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
}

/// Goes on in a new process, and ends this one, so that the parent has no child to wait for. No
/// other thread may have been started.
pub fn leave_parent() {
    // SAFETY: with one thread, the new process finds no lock taken. If there is none, this goes on.
    unsafe {
        if libc::fork() > 0 {
            libc::_exit(0);
        }
    }
}

/// The signals that this process ignores: one bit for each, from signal 1 on.
pub fn ignored_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .unwrap_or(0)
}

/// The file that this code was loaded from. In the layer or the driver, that is not the running
/// program.
pub fn own_file() -> Option<PathBuf> {
    let own = (own_file as *const ()).addr();
    let maps = fs::read("/proc/self/maps").ok()?;
    String::from_utf8_lossy(&maps).lines().find_map(|line| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        let address = |digits| usize::from_str_radix(digits, 16).ok();
        let is_own = (address(start)?..address(end)?).contains(&own);
        is_own.then(|| Some(line[line.find('/')?..].into()))?
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_test_is_its_own_file() {
        assert_eq!(super::own_file(), std::env::current_exe().ok());
    }
}
