//! Source files, and places in them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// A range of bytes in a [`SourceMap`], whose files all share one space of offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The place of something that has no source. No file starts at offset zero.
    pub const UNKNOWN: Span = Span { start: 0, end: 0 };

    pub const fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// From the start of this span to the end of `last`, or this span if `last` lies before it.
    pub fn to(self, last: Span) -> Span {
        Span::new(self.start, self.end.max(last.end))
    }
}

/// One file of a [`SourceMap`].
#[derive(Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// The offset of the file's first byte.
    pub start: u32,
    /// The position in `text` of each line but the first.
    line_starts: OnceLock<Vec<u32>>,
}

/// The line that a place is on.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub file: &'a SourceFile,
    /// Its number in the file, from one.
    pub index: usize,
    /// The file's name and its number, as `#line` has left them.
    pub name: &'a str,
    pub number: usize,
    /// The place's, in bytes from one.
    pub column: usize,
    pub text: &'a str,
}

/// What a span in the copy of an inlined function says beside its start.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InlinedCall {
    pub callee: String,
    pub callee_span: Span,
    pub site: Span,
    /// The span's own.
    pub end: u32,
}

/// No offset is so large. A span's end from here on is the number of an [`InlinedCall`].
const FIRST_CALL: u32 = 1 << 31;

impl SourceFile {
    pub fn new(name: String, text: String, start: u32) -> SourceFile {
        SourceFile {
            name,
            text,
            start,
            line_starts: OnceLock::new(),
        }
    }

    /// How many lines end before `position` in the text, and where the next one starts.
    fn lines_before(&self, position: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            self.text
                .match_indices('\n')
                .map(|(at, _)| at as u32 + 1)
                .collect()
        });
        let count = starts.partition_point(|&start| start as usize <= position);
        (
            count,
            count.checked_sub(1).map_or(0, |last| starts[last] as usize),
        )
    }

    /// The line and column of `offset`, both counted from one.
    pub fn line_and_column(&self, offset: u32) -> (usize, usize) {
        let position = self.position(offset);
        let (lines, start) = self.lines_before(position);
        (lines + 1, self.text[start..position].chars().count() + 1)
    }

    /// The position in `text` of `offset`, moved back into the file and onto a character.
    pub fn position(&self, offset: u32) -> usize {
        self.text
            .floor_char_boundary(offset.saturating_sub(self.start) as usize)
    }
}

/// Every file that a compilation has read. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<Arc<SourceFile>>,
    /// By the offset of the line that it speaks of, what each `#line` says.
    renamings: Arc<BTreeMap<u32, (usize, String)>>,
    /// `None` unless spans keep the calls that their ops were inlined at.
    calls: Option<Arc<Vec<InlinedCall>>>,
}

/// The part of a file from its start or from a `#line` on, with the name and the numbers that
/// messages give it.
#[derive(Clone, Copy)]
pub struct Passage<'a> {
    pub file: &'a SourceFile,
    /// Where it starts in the file's text.
    pub position: usize,
    pub name: &'a str,
    pub first_line: usize,
}

impl Passage<'_> {
    /// The number of the line at a position in the file's text.
    pub fn line_at(&self, position: usize) -> usize {
        self.first_line + self.file.lines_before(position).0
            - self.file.lines_before(self.position).0
    }
}

impl SourceMap {
    /// Adds a file, or returns `None` if the files together would pass 2 GiB.
    pub fn add(&mut self, name: String, text: String) -> Option<Arc<SourceFile>> {
        // One spare offset after each file lets a span point at its end.
        let previous_end = self
            .files
            .last()
            .map_or(0, |file| file.start as usize + file.text.len());
        i32::try_from(previous_end + 1 + text.len()).ok()?;
        let start = previous_end as u32 + 1;
        let file = Arc::new(SourceFile::new(name, text, start));
        self.files.push(Arc::clone(&file));
        Some(file)
    }

    /// The file in which `span` starts.
    pub fn file(&self, span: Span) -> Option<&SourceFile> {
        let after = self.files.partition_point(|file| file.start <= span.start);
        Some(&self.files[after.checked_sub(1)?])
    }

    /// Gives the line that starts at `offset`, and those after it, another number and name.
    pub fn rename_from(&mut self, offset: u32, line: usize, name: String) {
        Arc::make_mut(&mut self.renamings).insert(offset, (line, name));
    }

    /// The passage in which `span` starts.
    pub fn passage(&self, span: Span) -> Option<Passage<'_>> {
        let file = self.file(span)?;
        let (offset, first_line, name) =
            match self.renamings.range(file.start..=span.start).next_back() {
                Some((&offset, (line, name))) => (offset, *line, name),
                None => (file.start, 1, &file.name),
            };
        Some(Passage {
            file,
            position: file.position(offset),
            name,
            first_line,
        })
    }

    pub fn line(&self, offset: u32) -> Option<Line<'_>> {
        let passage = self.passage(Span::new(offset, offset))?;
        let (file, position) = (passage.file, passage.file.position(offset));
        let (before, start) = file.lines_before(position);
        let end =
            (file.line_starts.get()?.get(before)).map_or(file.text.len(), |&next| next as usize);
        Some(Line {
            file,
            index: before + 1,
            name: passage.name,
            number: passage.line_at(position),
            column: position - start + 1,
            text: file.text[start..end].trim_end_matches(['\r', '\n']),
        })
    }

    /// From now on, inlining leaves what a debugger needs to show a stack.
    pub fn keep_calls(&mut self) {
        self.calls.get_or_insert_default();
    }

    pub fn keeps_calls(&self) -> bool {
        self.calls.is_some()
    }

    /// The innermost call that `span` was inlined at.
    pub fn inlined(&self, span: Span) -> Option<&InlinedCall> {
        self.calls
            .as_ref()?
            .get(span.end.checked_sub(FIRST_CALL)? as usize)
    }

    /// `span`, which is in the text of `callee`, once that is inlined at `site`. Equal spans must
    /// stay equal, so all of one call share `known`.
    pub fn inline(
        &mut self,
        span: Span,
        call: (&str, Span, Span),
        known: &mut BTreeMap<Span, Span>,
    ) -> Span {
        if span == Span::UNKNOWN || !self.keeps_calls() {
            return span;
        }
        if let Some(&inlined) = known.get(&span) {
            return inlined;
        }
        let (callee, callee_span, site) = call;
        let entry = match self.inlined(span).cloned() {
            Some(inner) => InlinedCall {
                site: crate::with_stack(|| self.inline(inner.site, call, known)),
                ..inner
            },
            None => InlinedCall {
                callee: callee.into(),
                callee_span,
                site,
                end: span.end,
            },
        };
        let calls = Arc::make_mut(self.calls.get_or_insert_default());
        calls.push(entry);
        *known
            .entry(span)
            .or_insert(Span::new(span.start, FIRST_CALL + calls.len() as u32 - 1))
    }

    /// `span` with its own end.
    pub fn plain(&self, span: Span) -> Span {
        Span::new(
            span.start,
            self.inlined(span).map_or(span.end, |call| call.end),
        )
    }

    /// `None` if `span` is not all in one file.
    pub fn text(&self, span: Span) -> Option<&str> {
        let file = self.file(span)?;
        let end = self.plain(span).end.checked_sub(file.start)?;
        file.text
            .get((span.start - file.start) as usize..end as usize)
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().map(Arc::as_ref)
    }
}
