//! Errors and warnings, and how a person sees them.

use std::fmt;

use annotate_snippets::{
    Annotation, AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet,
};

use crate::source::Passage;
use crate::{SourceMap, Span};

/// The bytes of source that one excerpt may span. Drawing takes time and memory for each.
const MOST_SHOWN: usize = 1 << 16;

/// A place to point at, with its text.
type Mark<'a> = (Passage<'a>, Span, Option<&'a str>);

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
            .filter_map(|(span, text)| Some((sources.passage(span)?, sources.plain(span), text)))
            .collect();
        let origin = |passage: Passage| (passage.file.start, passage.position);
        for in_one_passage in marks.chunk_by(|a, b| origin(a.0) == origin(b.0)) {
            group = match self.snippet(in_one_passage) {
                Some(snippet) => group.element(snippet),
                None => group.elements(in_one_passage.iter().map(|mark| self.lone_mark(mark))),
            };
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

    /// The lines that hold `marks`, which are in one passage, unless they are too much to show.
    fn snippet<'a>(&self, marks: &[Mark<'a>]) -> Option<Snippet<'a, Annotation<'a>>> {
        let (passage, text) = (marks[0].0, &marks[0].0.file.text);
        let range = |span: Span| {
            let start = passage.file.position(span.start);
            start..passage.file.position(span.end).max(start)
        };
        let ranges = marks.iter().map(|mark| range(mark.1));
        let first = ranges.clone().map(|range| range.start).min()?;
        let last = ranges.map(|range| range.end).max()?;
        // A mark at the very end of the file is shown on the last line.
        let before = text[..first]
            .strip_suffix('\n')
            .filter(|_| first == text.len());
        let start = before
            .unwrap_or(&text[..first])
            .rfind('\n')
            .map_or(0, |newline| newline + 1);
        let start = start.max(passage.position);
        let end = text[last..]
            .find('\n')
            .map_or(text.len(), |length| last + length + 1);
        let annotations = marks.iter().map(|&(_, span, label)| {
            let kind = match span == self.span {
                true => AnnotationKind::Primary,
                false => AnnotationKind::Context,
            };
            kind.span(range(span).start - start..range(span).end - start)
                .label(label)
        });
        (end - start <= MOST_SHOWN).then(|| {
            let lines = Snippet::source(&text[start..end]).line_start(passage.line_at(start));
            lines.path(passage.name).annotations(annotations)
        })
    }

    fn lone_mark<'a>(&self, mark: &Mark<'a>) -> Element<'a> {
        let (passage, span, _) = *mark;
        let place = || {
            let (_, column) = passage.file.line_and_column(span.start);
            let line = passage.line_at(passage.file.position(span.start));
            Origin::path(passage.name)
                .line(line)
                .char_column(column)
                .into()
        };
        self.snippet(&[*mark]).map_or_else(place, Element::from)
    }
}

/// The diagnostics of one compilation, with the sources that they point into.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub sources: SourceMap,
    pub diagnostics: Vec<Diagnostic>,
    /// A short source has grown past a limit, as a macro bomb does. It would stall any compiler.
    pub is_runaway: bool,
}

impl Report {
    pub fn new(sources: &SourceMap, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Report {
            sources: sources.clone(),
            diagnostics: diagnostics.into_iter().collect(),
            is_runaway: false,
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
