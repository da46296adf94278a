//! Notes which kernel, line and work-group a fault came from, and then lets it take its course.
//!
//! Nothing here allocates or takes a lock: the kernel may have overwritten the heap.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Once, OnceLock};
use std::time::Duration;
use std::{mem, ptr, thread};

use kiln_os::{Mapping, page_size};

use crate::logbook::{self, CRASH_BYTES};
use crate::running::Run;
use crate::signals::{self, Handler};

const SIGNALS: [c_int; 3] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL];

/// How long the search for the work-group may take, and on how large a stack.
const SEARCH_SECONDS: u32 = 3;
const SEARCH_STACK: usize = 16 << 20;

/// The program's own, for each of [`SIGNALS`].
static EARLIER: OnceLock<[libc::sigaction; 3]> = OnceLock::new();

/// Only the first fault is reported. A program that survives one is taken to make them on purpose.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);
static IS_WRITTEN: AtomicBool = AtomicBool::new(false);

/// It comes with the first launch, so after the handlers that drivers and runtimes set at their start.
#[inline]
pub fn install() {
    // No other thread may run a kernel until it is done.
    static INSTALLED: Once = Once::new();
    if logbook::opened().is_none() {
        return;
    }
    INSTALLED.call_once(|| {
        let earlier = *EARLIER.get_or_init(|| SIGNALS.map(signals::action_of));
        for (signal, mut action) in SIGNALS.into_iter().zip(earlier) {
            if action.sa_sigaction == libc::SIG_DFL {
                action.sa_flags = libc::SA_ONSTACK;
            }
            // That would let a second thread's fault end the process before the report is made.
            action.sa_flags &= !libc::SA_RESETHAND;
            if action.sa_sigaction != libc::SIG_IGN {
                signals::handle(signal, on_fault, action);
            }
        }
    });
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let earlier = EARLIER
        .get()
        .zip(SIGNALS.iter().position(|&known| known == signal));
    let Some(earlier) = earlier.map(|(actions, position)| &actions[position]) else {
        return;
    };
    // SAFETY: this is a handler, and the earlier one has the type that its flags say.
    unsafe {
        let is_fault = (*info).si_code > 0;
        let run = Run::interrupted(context).filter(|_| is_fault);
        let has_reported =
            run.is_some_and(|(run, at)| report_once(run, at, signal, (*info).si_addr().addr()));
        if earlier.sa_flags & libc::SA_RESETHAND != 0 {
            libc::signal(signal, libc::SIG_DFL);
        }
        match earlier.sa_sigaction {
            libc::SIG_DFL => {
                libc::sigaction(signal, earlier, ptr::null_mut());
                // A fault comes again by itself.
                if !is_fault {
                    libc::raise(signal);
                }
            }
            handler if earlier.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, Handler>(handler)(signal, info, context)
            }
            handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
        if has_reported && signals::action_of(signal).sa_sigaction == on_fault as Handler as usize {
            publish(&[0]);
        }
    }
}

/// Another thread's fault waits, or it would end the process first.
fn report_once(run: &Run, instruction: usize, signal: c_int, address: usize) -> bool {
    if IS_TAKEN.swap(true, SeqCst) {
        while !IS_WRITTEN.load(SeqCst) {
            thread::sleep(Duration::from_millis(1));
        }
        return false;
    }
    // A handler's own stack may have only a few pages.
    if let Ok(stack) = Mapping::new(SEARCH_STACK) {
        let report = || {
            let groups = find_group(run, signal, address).map_or(run.x.clone(), |x| x..x + 1);
            write_report(run, groups, instruction, signal, address);
        };
        // SAFETY: the pages are new and aligned, and nothing there unwinds.
        unsafe { psm::on_stack(stack.start(), stack.size(), report) };
    }
    IS_WRITTEN.store(true, SeqCst);
    true
}

fn write_report(run: &Run, groups: Range<u64>, instruction: usize, signal: c_int, address: usize) {
    let mut text = [0; CRASH_BYTES];
    let out = &mut &mut text[..CRASH_BYTES - 1];
    let kernel = run.map.kernel();
    let kernel = &kernel[..kernel.floor_char_boundary(CRASH_BYTES / 2)];
    // What does not fit is left out.
    let _ = write!(
        out,
        "kernel `{kernel}` crashed in {}: ",
        run.describe(groups)
    );
    let _ = match (signal, address) {
        (libc::SIGILL, _) => write!(out, "it met an illegal instruction"),
        (_, 0) => write!(out, "it used a null or wild pointer"),
        _ => write!(out, "it may not use the address {address:#x}"),
    };
    let _ = write!(
        out,
        "{}\n  = help: `--check` finds the access that is at fault",
        run.map.excerpt(instruction)
    );
    publish(&text);
}

fn publish(text: &[u8]) {
    let room = logbook::opened()
        .into_iter()
        .flat_map(|pages| &pages.header().crash);
    room.zip(text)
        .for_each(|(place, &byte)| place.store(byte, SeqCst));
}

/// Code does not keep count of its groups. So a copy of the process runs them again, one at a time,
/// until one faults on the same page.
fn find_group(run: &Run, signal: c_int, address: usize) -> Option<u64> {
    static GROUP: AtomicU64 = AtomicU64::new(0);
    static PAGE: AtomicUsize = AtomicUsize::new(0);
    static PIPE: AtomicI32 = AtomicI32::new(0);

    unsafe extern "C" fn on_fault_in_copy(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: this is a handler, and the group's number has eight bytes.
        unsafe {
            let is_same = (*info).si_addr().addr() / page_size() == PAGE.load(SeqCst);
            let is_sent = is_same && libc::write(PIPE.load(SeqCst), GROUP.as_ptr().cast(), 8) == 8;
            libc::_exit((!is_sent).into());
        }
    }

    if run.x.end - run.x.start == 1 {
        return None;
    }
    let (mut reader, writer) = io::pipe().ok()?;
    PAGE.store(address / page_size(), SeqCst);
    PIPE.store(writer.as_raw_fd(), SeqCst);
    let search = || {
        for known in SIGNALS {
            signals::handle(known, on_fault_in_copy, signals::action_of(signal));
            signals::unblock(known);
        }
        signals::unblock(libc::SIGALRM);
        // SAFETY: only the copy is ended by it.
        unsafe {
            libc::signal(libc::SIGALRM, libc::SIG_DFL);
            libc::alarm(SEARCH_SECONDS);
        }
        for x in run.x.clone() {
            GROUP.store(x, SeqCst);
            (run.again)(x);
        }
    };
    let mut group = [0; 8];
    // SAFETY: host code allocates only to print, and if that blocks, the alarm ends it.
    unsafe { kiln_os::in_scratch_process(search) }
        .then(|| reader.read_exact(&mut group).ok())??;
    Some(u64::from_ne_bytes(group))
}
