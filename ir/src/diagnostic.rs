//! Errors and warnings, and how a person sees them.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::source::Passage;
use crate::{SourceMap, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Error,
}

/// What is wrong, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    /// Marked places, each with its text. One at `span` explains the main mark.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Error,
            message: message.into(),
            span,
            labels: Vec::new(),
            help: None,
        }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::error(span, message)
        }
    }

    pub fn with_label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// The message with its file, line, column and source lines, without a final newline.
    pub fn render(&self, sources: &SourceMap, colour: bool) -> String {
        let level = match self.severity {
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        let main_label = self.labels.iter().find(|(span, _)| *span == self.span);
        let main = (self.span, main_label.map(|(_, text)| text.as_str()));
        let others = self.labels.iter().filter(|(span, _)| *span != self.span);
        let marks: Vec<_> = std::iter::once(main)
            .chain(others.map(|(span, text)| (*span, Some(text.as_str()))))
            .filter_map(|(span, text)| Some((sources.passage(span)?, span, text)))
            .collect();
        let origin = |passage: Passage| (passage.file.start, passage.position);
        for in_one_passage in marks.chunk_by(|a, b| origin(a.0) == origin(b.0)) {
            let Passage {
                file,
                position,
                name,
                first_line,
            } = in_one_passage[0].0;
            let annotations = in_one_passage.iter().map(|&(_, span, text)| {
                let kind = if span == self.span {
                    AnnotationKind::Primary
                } else {
                    AnnotationKind::Context
                };
                let start = file.position(span.start);
                kind.span(start - position..file.position(span.end).max(start) - position)
                    .label(text)
            });
            let snippet = Snippet::source(&file.text[position..])
                .line_start(first_line)
                .path(name);
            group = group.element(snippet.annotations(annotations));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        let renderer = if colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group])
    }
}

/// The diagnostics of one compilation, with the sources that they point into.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub sources: SourceMap,
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    pub fn new(sources: &SourceMap, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Report {
            sources: sources.clone(),
            diagnostics: diagnostics.into_iter().collect(),
        }
    }

    /// One error that has no place in any source.
    pub fn message(text: impl Into<String>) -> Self {
        Report::new(
            &SourceMap::default(),
            [Diagnostic::error(Span::UNKNOWN, text)],
        )
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics
            .iter()
            .any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Every diagnostic, with a blank line between them.
    pub fn render(&self, colour: bool) -> String {
        let rendered: Vec<String> = self
            .diagnostics
            .iter()
            .map(|diagnostic| diagnostic.render(&self.sources, colour))
            .collect();
        rendered.join("\n\n")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Report {}
