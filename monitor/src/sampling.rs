//! Counts where a timer's signal finds host code.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use kiln_os::ThreadTimer;

use crate::logbook::is_profiling;
use crate::running::Run;
use crate::signals;

/// One that the program does not use, as it may `SIGPROF`. Programs count from the lowest.
static SIGNAL: LazyLock<Option<c_int>> = LazyLock::new(|| {
    let mut real_time = (libc::SIGRTMIN()..libc::SIGRTMAX()).rev();
    let signal =
        real_time.find(|&signal| signals::action_of(signal).sa_sigaction == libc::SIG_DFL)?;
    let mut action = signals::action_of(signal);
    action.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK;
    signals::handle(signal, on_tick, action);
    Some(signal)
});

#[inline]
pub fn start_on_this_thread() {
    thread_local! {
        static TIMER: Option<ThreadTimer> =
            SIGNAL.inspect(|&it| signals::unblock(it)).and_then(ThreadTimer::start);
    }
    if is_profiling() {
        // A thread that is ending goes without.
        let _ = TIMER.try_with(|_| ());
    }
}

unsafe extern "C" fn on_tick(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: this is a handler.
    if let Some((run, address)) = unsafe { Run::interrupted(context) } {
        // The processor ends the instruction that it waits for, and then takes the interrupt.
        run.map.count_sample(address.wrapping_sub(1));
    }
}
