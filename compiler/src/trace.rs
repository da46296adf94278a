//! Watches the IR between passes: writes it out if asked to, and verifies it in a debug build.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use kiln_ir::{Diagnostic, Module, Report, Span};

use crate::settings::Settings;

/// Follows one stage, which is one pass or several.
pub(crate) struct Trace<'a> {
    directory: Option<&'a Path>,
    pass_start: Instant,
    /// Why a file could not be written.
    fault: Option<String>,
}

impl Trace<'_> {
    pub fn start(settings: &Settings) -> Trace<'_> {
        Trace {
            directory: settings.dump_ir.as_deref(),
            pass_start: Instant::now(),
            fault: None,
        }
    }

    /// The files are numbered in the order in which the process ran the passes.
    pub fn after_pass(&mut self, name: &str, module: &Module) {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let Some(directory) = self.directory else {
            return;
        };
        let milliseconds = self.pass_start.elapsed().as_secs_f64() * 1e3;
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let path = directory.join(format!("{number:03}-{name}.mlir"));
        let text = format!("// {name} took {milliseconds:.3} ms\n{module}");
        if let Err(error) = fs::create_dir_all(directory).and_then(|()| fs::write(&path, text)) {
            self.fault
                .get_or_insert(format!("cannot dump the IR to {}: {error}", path.display()));
        }
        self.pass_start = Instant::now();
    }

    /// Ends a stage that is the one pass `name`.
    pub fn finish(mut self, name: &str, module: &Module) -> Result<(), Report> {
        self.after_pass(name, module);
        self.finish_passes(name, module)
    }

    /// Ends a stage whose passes have each been through [`Trace::after_pass`].
    pub fn finish_passes(self, stage: &str, module: &Module) -> Result<(), Report> {
        if let Some(fault) = self.fault {
            return Err(Report::message(fault));
        }
        if cfg!(debug_assertions)
            && let Err(mut report) = kiln_ir::verify(module)
        {
            let message = format!("a fault in Kiln: the stage `{stage}` left invalid IR");
            report
                .diagnostics
                .insert(0, Diagnostic::error(Span::UNKNOWN, message));
            return Err(report);
        }
        Ok(())
    }
}
