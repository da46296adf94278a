//! A pool of helpers: one for each request under way, up to twice the number of processors.
//! Builds in the background take at most half, so they hold up no launch.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

use kiln_abi::debug::DebugInfo;
use kiln_ir::{Diagnostic, Report, SourceMap, Span, Verified};

use crate::helper::Helper;
use crate::locate::find_helper;
use crate::protocol::{Answer, Output, Request, Translation};
use crate::relay_client;

/// If this many fresh helpers die of a request too, it is what kills them.
const MOST_RETRIES: usize = 3;

thread_local! {
    static IS_AT_LEISURE: Cell<bool> = const { Cell::new(false) };
}

/// Says whether this thread's further translations are to give way to other work. The thread keeps
/// its own priority, as a helper that it starts would inherit a lower one for good.
pub fn set_at_leisure(is_at_leisure: bool) {
    IS_AT_LEISURE.set(is_at_leisure);
}

/// Its helpers end when it is dropped. The default one looks for the program by itself.
#[derive(Default)]
pub struct Client {
    program: Option<PathBuf>,
    pub(crate) relay: OnceLock<PathBuf>,
    pub(crate) detaches: AtomicBool,
    pool: Mutex<Pool>,
    place_freed: Condvar,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Helper>,
    busy: usize,
}

impl Client {
    pub fn with_program(program: impl Into<PathBuf>) -> Client {
        Client {
            program: Some(program.into()),
            ..Client::default()
        }
    }

    /// See [`crate::prestart`]. A failure is left for the first request to report.
    pub fn prestart(&self) {
        if let Some(Ok(())) = self
            .relay
            .get()
            .map(|socket| relay_client::prestart(socket))
        {
            return;
        }
        let mut pool = self.pool();
        if pool.busy == 0 && pool.idle.is_empty() {
            pool.idle.extend(self.start_helper().ok());
        }
    }

    /// See [`crate::translate`].
    pub fn translate(&self, module: &Verified, output: Output) -> Result<Vec<u8>, Report> {
        self.translate_with(module, None, output)
    }

    pub(crate) fn translate_with(
        &self,
        module: &Verified,
        info: Option<&DebugInfo>,
        output: Output,
    ) -> Result<Vec<u8>, Report> {
        let (text, mut debug_info) = (&module.to_string(), Vec::new());
        if let Some(info) = info {
            kiln_process::message::send(&mut debug_info, info).expect("a vector takes any bytes");
        }
        let request = Request::Translate(Translation {
            text,
            output,
            debug_info: &debug_info,
            is_at_leisure: IS_AT_LEISURE.get(),
        });
        Ok(self.request(request)?.bytes)
    }

    pub(crate) fn request(&self, request: Request) -> Result<Answer, Report> {
        if let Some(socket) = self.relay.get()
            && let Ok(response) = relay_client::request(socket, request)
        {
            return response.map_err(Report::message);
        }
        let outcome = self.ask(self.take_place(), request);
        self.pool().busy -= 1;
        self.place_freed.notify_one();
        outcome
    }

    /// Callers take an error for the module's fault and keep it, so a helper that is killed is
    /// replaced here.
    fn ask(&self, mut idle: Option<Helper>, request: Request) -> Result<Answer, Report> {
        let mut retries = 0;
        loop {
            let mut helper = idle.take().map_or_else(|| self.start_helper(), Ok)?;
            match helper.request(request) {
                Ok(response) => {
                    self.pool().idle.push(helper);
                    return response.map_err(Report::message);
                }
                Err(failure) if failure.was_killed && retries < MOST_RETRIES => retries += 1,
                Err(failure) => return Err(Report::message(failure.message)),
            }
        }
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until another request may run, and gives an idle helper if there is one.
    fn take_place(&self) -> Option<Helper> {
        let is_full = |pool: &mut Pool| {
            pool.busy > 0
                && pool.busy >= 2 * std::thread::available_parallelism().map_or(1, usize::from)
        };
        let mut pool = self
            .place_freed
            .wait_while(self.pool(), is_full)
            .unwrap_or_else(PoisonError::into_inner);
        pool.busy += 1;
        pool.idle.retain_mut(Helper::is_usable);
        pool.idle.pop()
    }

    fn start_helper(&self) -> Result<Helper, Report> {
        let Some(program) = self.program.clone().or_else(find_helper) else {
            return Err(no_helper(
                "cannot find the LLVM helper `kiln-llvm` beside this program or on PATH".into(),
            ));
        };
        Helper::start(program.clone(), self.detaches.load(Ordering::Relaxed)).map_err(|error| {
            no_helper(format!(
                "cannot start the LLVM helper {}: {error}",
                program.display()
            ))
        })
    }
}

fn no_helper(message: String) -> Report {
    let help = "build Kiln with its `llvm` feature, or set KILN_LLVM to the path of `kiln-llvm`";
    Report::new(
        &SourceMap::default(),
        [Diagnostic::error(Span::UNKNOWN, message).with_help(help)],
    )
}
