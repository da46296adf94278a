//! Runs the command so that its caller cannot tell `kiln` stands between them.
#![allow(unsafe_code)]

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use signal_hook::consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

const PASSED_ON: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

pub fn run(mut command: Command) -> Result<ExitStatus> {
    // SIGKILL cannot be passed on, so the command asks to share it.
    // SAFETY: that is one system call, which is allowed between fork and exec.
    unsafe { command.pre_exec(kiln_os::die_with_parent) };
    // An ignored signal gets no handler, so that the command inherits it as ignored.
    let ignored = kiln_os::ignored_signals();
    let caught = PASSED_ON
        .into_iter()
        .filter(|signal| ignored >> (signal - 1) & 1 == 0);
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(caught.chain([SIGCHLD]))?;
    let name = command.get_program().display().to_string();
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run `{name}`"))?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for info in signals.wait() {
            // The terminal sends these two to the whole process group, and so to the command.
            let is_from_keyboard = info.si_code > 0 && matches!(info.si_signo, SIGINT | SIGQUIT);
            if let Some(signal) = Signal::from_named_raw(info.si_signo)
                && signal != Signal::CHILD
                && !is_from_keyboard
            {
                // It fails only if the command has just ended.
                let _ = process::kill_process(Pid::from_child(&child), signal);
            }
        }
    }
}

/// The command's exit code. If a signal ended it, the same signal ends this process.
pub fn pass_on(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    // A core dump of `kiln` would replace the command's. If either call fails, the shell's code
    // for the signal is the next best.
    let (current, maximum) = (Some(0), Some(0));
    let _ = process::setrlimit(Resource::Core, Rlimit { current, maximum });
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    ExitCode::from(128 + signal as u8)
}
