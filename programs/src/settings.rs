//! What the process was started with. The layer and the driver read their environment only here.
#![allow(unsafe_code)]

use std::fmt::Display;
use std::process;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock};

use kiln_exec_report::{Choices, Supervisor};
use kiln_exec_state::Settings;
use kiln_executor::lock;
use kiln_icd::boundary::inside;
use kiln_runtime::{Checks, Route};

static HAS_FALLBACK: AtomicBool = AtomicBool::new(false);

/// `None` if `kiln exec` did not start this process.
pub static FROM_EXEC: LazyLock<Option<Settings>> = LazyLock::new(Settings::from_environment);

/// What `kiln exec` was told, or else what the variables say.
pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let mut settings = FROM_EXEC.clone().or_else(supervise).unwrap_or_default();
    settings.routing.strict |= !has_fallback();
    if let Some(logbook) = &settings.logbook {
        kiln_monitor::open(logbook);
    }
    match &settings.llvm_relay {
        Some(relay) => kiln_llvm_client::use_relay(relay.clone()),
        None => kiln_llvm_client::detach_helpers(),
    }
    settings
});

pub static CHECKS: LazyLock<Checks> = LazyLock::new(|| {
    let mut checks = Checks::from_environment();
    checks.fault_log = SETTINGS.fault_log().or(checks.fault_log);
    checks
});

/// What is wrong with the variables.
static PROBLEM: OnceLock<String> = OnceLock::new();

/// With the process that it is for, as a fork must leave it alone.
static SUPERVISOR: Mutex<Option<(u32, Supervisor)>> = Mutex::new(None);

pub fn set_fallback(has_fallback: bool) {
    HAS_FALLBACK.store(has_fallback, Ordering::Relaxed);
}

pub fn has_fallback() -> bool {
    HAS_FALLBACK.load(Ordering::Relaxed)
}

pub fn allows_foreign_programs() -> bool {
    !SETTINGS.routing.strict || SETTINGS.routing.route == Some(Route::Driver)
}

/// As for [`wants_gpu`].
pub fn wants_checks() -> bool {
    Checks::from_environment().fault_log.is_some() || choices().is_some_and(|choices| choices.check)
}

/// As for [`wants_gpu`].
pub fn wants_profile() -> bool {
    match &*FROM_EXEC {
        Some(settings) => settings.record_for_profile.is_some(),
        None => choices().is_some_and(|choices| choices.profile.is_some()),
    }
}

/// This does not start a report, so a process that never uses Kiln's device has none.
pub fn wants_gpu() -> bool {
    match &*FROM_EXEC {
        Some(settings) => settings.as_gpu,
        None => choices().is_some_and(|choices| choices.as_gpu),
    }
}

/// Nothing is built while a variable is wrong, or the user would take it to be in force.
pub fn problem() -> Option<&'static str> {
    LazyLock::force(&SETTINGS);
    PROBLEM.get().map(String::as_str)
}

fn choices() -> Option<Choices> {
    or_complain(Choices::from_environment())
}

fn or_complain<T>(outcome: Result<T, impl Display>) -> Option<T> {
    let complain = |error| {
        kiln_exec_report::note(format_args!("kiln: error: {error:#}"));
        format!("{error:#}")
    };
    (outcome.map_err(|error| PROBLEM.get_or_init(|| complain(error)))).ok()
}

/// Does for this process what `kiln exec` would. `None` if a variable is wrong.
fn supervise() -> Option<Settings> {
    let choices = choices()?;
    if !choices.needs_supervisor() {
        return or_complain(choices.settings());
    }
    let supervisor = or_complain(Supervisor::start(choices, None))?;
    let settings = supervisor.settings.clone();
    *lock(&SUPERVISOR) = Some((process::id(), supervisor));
    // SAFETY: the library is never unloaded.
    unsafe { libc::atexit(finish) };
    Some(settings)
}

extern "C" fn finish() {
    let own = lock(&SUPERVISOR).take_if(|(owner, _)| *owner == process::id());
    let Some((_, supervisor)) = own else {
        return;
    };
    let tell = |error| kiln_exec_report::note(format_args!("{error:#}"));
    if inside(|| Ok(supervisor.finish().map_err(tell))) != Ok(Ok(true)) {
        // SAFETY: glibc lets a handler call this. It runs the other handlers, and takes this
        // status.
        unsafe { libc::exit(1) };
    }
}
