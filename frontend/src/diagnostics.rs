//! Gathers the errors and warnings of one compilation.

use kiln_ir::{Diagnostic, Report, Severity, SourceMap, Span};

use crate::warning::{Warning, WarningChoices};
use crate::{Warnings, limits};

pub struct Diagnostics {
    list: Vec<Diagnostic>,
    policy: Warnings,
    pub choices: WarningChoices,
    errors: usize,
    stopped: bool,
    /// The size that the source has grown to, if that has passed a limit.
    grown_to: usize,
    /// The source is refused, and is read on only to see whether it runs away.
    is_probing: bool,
    /// While the rest of a refused function is passed over.
    pub muted: bool,
    /// Each use of a macro in a file, with the name in the macro's definition.
    expansions: Vec<(Span, Span)>,
}

impl Diagnostics {
    pub fn new(policy: Warnings, choices: WarningChoices) -> Self {
        Diagnostics {
            list: Vec::new(),
            policy,
            choices,
            errors: 0,
            stopped: false,
            grown_to: 0,
            is_probing: false,
            muted: false,
            expansions: Vec::new(),
        }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.push(Diagnostic::error(span, message));
    }

    pub fn gives(&self, warning: Warning) -> bool {
        self.policy != Warnings::Ignore && self.choices.gives(warning)
    }

    /// Whether any warning is wanted that only `-Wall` gives.
    pub fn gives_optional(&self) -> bool {
        self.choices.gives_optional()
    }

    pub fn warning(&mut self, warning: Warning, span: Span, message: impl Into<String>) {
        self.warn(warning, Diagnostic::warning(span, message));
    }

    pub fn warn(&mut self, warning: Warning, mut diagnostic: Diagnostic) {
        if self.choices.is_error(warning) || warning.is_firm() && self.policy == Warnings::AsErrors
        {
            diagnostic.severity = Severity::Error;
        } else if self.list.len() >= limits::WARNINGS {
            return;
        } else if !warning.is_firm() {
            diagnostic.help = Some(format!("`-Wno-{}` turns this off", warning.name()));
        }
        if self.gives(warning) {
            self.push(diagnostic);
        }
    }

    /// Undoes `-Werror`.
    pub fn allow_warnings(&mut self) {
        if self.policy == Warnings::AsErrors {
            self.policy = Warnings::Report;
        }
    }

    /// An error after which further ones would only mislead.
    pub fn fatal(&mut self, span: Span, message: impl Into<String>) {
        self.error(span, message);
        self.stopped |= !self.muted;
    }

    /// Stops at a limit.
    #[cold]
    pub fn refuse(&mut self, span: Span, what: &str, limit: usize) {
        self.fatal(span, format!("too many {what}: the limit is {limit}"));
    }

    /// Stops at a limit on how much the source expands to.
    #[cold]
    pub fn refuse_growth(&mut self, span: Span, what: &str, limit: usize) {
        self.grown_to = self.grown_to.max(limit);
        self.refuse(span, what, limit);
    }

    /// Reports a limit that a driver may not have, and nothing after it.
    #[cold]
    pub fn refuse_and_probe(&mut self, span: Span, what: &str, limit: usize) {
        self.error(span, format!("too many {what}: the limit is {limit}"));
        self.is_probing |= !self.muted;
    }

    /// Stops reading a source that has gone beyond what any compiler takes.
    pub fn end_probe(&mut self) {
        (self.grown_to, self.stopped) = (usize::MAX, true);
    }

    pub fn push(&mut self, mut diagnostic: Diagnostic) {
        if self.stopped() || self.is_probing || self.list.last() == Some(&diagnostic) {
            return;
        }
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        if self.errors > limits::ERRORS {
            diagnostic = Diagnostic::error(Span::UNKNOWN, "too many errors; stopping here");
            self.stopped = true;
        }
        self.list.push(diagnostic);
    }

    pub fn record_expansion(&mut self, used: Span, defined: Span) {
        self.expansions.push((used, defined));
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn stopped(&self) -> bool {
        self.stopped || self.muted
    }

    pub fn into_report(self, sources: &SourceMap) -> Report {
        let explained = self.list.into_iter().map(|diagnostic| {
            let mut expansions = self.expansions.iter();
            match expansions.find(|(used, _)| *used == diagnostic.span) {
                Some(&(_, defined)) => diagnostic.with_label(defined, "expanded from this macro"),
                None => diagnostic,
            }
        });
        // What is written out in full is merely large.
        let written: usize = sources.files().map(|file| file.text.len()).sum();
        Report {
            is_runaway: self.grown_to > written,
            ..Report::new(sources, explained)
        }
    }
}

/// The message for a call of a function or macro with too few or too many arguments.
pub fn wrong_count(callee: &str, expected: usize, given: usize) -> String {
    let plural = if expected == 1 { "" } else { "s" };
    format!("{callee} takes {expected} argument{plural}, not {given}")
}
