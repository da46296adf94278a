//! Why a transform stopped, with places in both the script and the payload.

use kiln_ir::{Diagnostic, Module, Report, Span};

pub type Outcome<T> = Result<T, Failure>;

pub struct Failure {
    /// The payload is still valid, so an enclosing op may go on.
    pub silenceable: bool,
    message: String,
    /// The transform that failed. The interpreter fills it in.
    place: Option<Span>,
    script_notes: Vec<(Span, String)>,
    payload_notes: Vec<(Span, String)>,
}

impl Failure {
    pub fn silenceable(message: impl Into<String>) -> Failure {
        Failure {
            silenceable: true,
            message: message.into(),
            place: None,
            script_notes: Vec::new(),
            payload_notes: Vec::new(),
        }
    }

    pub fn definite(message: impl Into<String>) -> Failure {
        Failure {
            silenceable: false,
            ..Failure::silenceable(message)
        }
    }

    /// Places the failure at `span` of the script, unless an inner op has placed it.
    pub fn at(mut self, span: Span) -> Failure {
        self.place.get_or_insert(span);
        self
    }

    pub fn in_script(mut self, span: Span, note: impl Into<String>) -> Failure {
        self.script_notes.push((span, note.into()));
        self
    }

    pub fn in_payload(mut self, span: Span, note: impl Into<String>) -> Failure {
        self.payload_notes.push((span, note.into()));
        self
    }

    /// Adds an inner failure as a note.
    pub fn caused_by(self, cause: Failure) -> Failure {
        self.in_script(cause.place.unwrap_or_default(), cause.message)
    }

    /// The report's sources are the payload's, and then the script if that is not among them.
    pub fn into_report(self, script: &Module, payload: &Module) -> Report {
        let mut sources = payload.sources.clone();
        let shift = script.sources.files().next().and_then(|file| {
            if payload
                .sources
                .files()
                .any(|other| std::ptr::eq(other, file))
            {
                return Some(0);
            }
            Some(sources.add(file.name.clone(), file.text.clone())?.start - file.start)
        });
        let moved = |span: Span| match shift {
            Some(shift) if span != Span::UNKNOWN => Span::new(span.start + shift, span.end + shift),
            _ => Span::UNKNOWN,
        };
        let mut error = Diagnostic::error(moved(self.place.unwrap_or_default()), self.message);
        let script_notes = self.script_notes.into_iter();
        error.labels = script_notes
            .map(|(span, note)| (moved(span), note))
            .chain(self.payload_notes)
            .collect();
        Report::new(&sources, [error])
    }
}
