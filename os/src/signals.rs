//! What handlers of signals need. Unless it says otherwise, each function here may be called in one.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::fs::{self, File};
use std::io::Read;
use std::{mem, ptr};

use crate::Mapping;

/// The program counter and the stack pointer at which a signal came.
///
/// # Safety
/// `context` is the third argument of a handler.
pub unsafe fn interrupted_at(context: *mut c_void) -> [usize; 2] {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the caller says so.
    return [libc::REG_RIP, libc::REG_RSP].map(|name| unsafe {
        (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[name as usize] as usize
    });
    // Only x86-64 has host code.
    #[cfg(not(target_arch = "x86_64"))]
    [context.addr(); 2]
}

/// The number that the system and its tools know this thread by.
pub fn thread_id() -> u32 {
    rustix::thread::gettid().as_raw_nonzero().get() as u32
}

/// Whether a debugger is attached. Not for a handler.
pub fn is_traced() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let tracer = status
        .lines()
        .find_map(|line| line.strip_prefix("TracerPid:"));
    tracer.is_some_and(|tracer| tracer.trim() != "0")
}

/// Signals the thread that made it, each time that has used a millisecond of the processor or, if
/// that is longer, a tick of the system's clock. So it never interrupts a wait.
pub struct ThreadTimer(libc::timer_t);

impl ThreadTimer {
    /// Not for a handler.
    pub fn start(signal: c_int) -> Option<ThreadTimer> {
        let period = libc::timespec {
            tv_sec: 0,
            tv_nsec: 1_000_000,
        };
        let times = libc::itimerspec {
            it_interval: period,
            it_value: period,
        };
        // SAFETY: zeros are a valid event, and each call gets pointers to what is on this stack.
        unsafe {
            let (mut event, mut timer) = (mem::zeroed::<libc::sigevent>(), ptr::null_mut());
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal);
            event.sigev_notify_thread_id = thread_id() as c_int;
            (libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer) == 0).then(
                || {
                    libc::timer_settime(timer, 0, &times, ptr::null_mut());
                    ThreadTimer(timer)
                },
            )
        }
    }
}

impl Drop for ThreadTimer {
    fn drop(&mut self) {
        // SAFETY: the timer is this one's own.
        unsafe { libc::timer_delete(self.0) };
    }
}

/// Runs `work` in a copy of this process, which has only this thread and changes nothing outside
/// itself. The program gets no signal for it. Tells whether the copy ended with status zero.
///
/// # Safety
/// `work` takes no lock that another thread may hold, and so allocates nothing.
pub unsafe fn in_scratch_process(work: impl FnOnce()) -> bool {
    // SAFETY: with no flags, `clone` is a `fork` that runs no handlers and sends no `SIGCHLD`.
    unsafe {
        let (child, mut status) = (libc::syscall(libc::SYS_clone, 0, 0, 0, 0, 0) as c_int, 1);
        if child == 0 {
            libc::close(libc::STDOUT_FILENO);
            if protect_shared_pages().is_some() {
                work();
            }
            libc::_exit(1);
        }
        child > 0 && libc::waitpid(child, &mut status, libc::__WALL) == child && status == 0
    }
}

fn protect_shared_pages() -> Option<()> {
    let room = Mapping::new(16 << 20).ok()?;
    // SAFETY: the pages are new.
    let text = unsafe { std::slice::from_raw_parts_mut(room.start(), room.size()) };
    let (mut maps, mut length) = (File::open("/proc/self/maps").ok()?, 0);
    while let count @ 1.. = maps.read(&mut text[length..]).ok()? {
        length += count;
    }
    for line in text[..length].split(|&byte| byte == b'\n') {
        let mut words = line.split(|byte| b"- ".contains(byte));
        let mut address = || usize::from_str_radix(str::from_utf8(words.next()?).ok()?, 16).ok();
        if let (Some(start), Some(end)) = (address(), address())
            && line.windows(6).any(|access| access == b" rw-s ")
        {
            let pages = ptr::without_provenance_mut(start);
            // SAFETY: a write there now ends the copy, which is what is wanted.
            (unsafe { libc::mprotect(pages, end - start, libc::PROT_READ) } == 0).then_some(())?;
        }
    }
    Some(())
}
