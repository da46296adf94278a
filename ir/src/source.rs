//! Source files, and places in them.

use std::collections::BTreeMap;
use std::sync::Arc;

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
}

impl SourceFile {
    /// The line and column of `offset`, both counted from one. Scans the text up to there.
    pub fn line_and_column(&self, offset: u32) -> (usize, usize) {
        let before = &self.text[..self.position(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = count_newlines(before) + 1;
        (line, before[line_start..].chars().count() + 1)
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
        self.first_line + count_newlines(&self.file.text[self.position..position])
    }
}

/// In small runs, whose sums fit the bytes of a vector.
fn count_newlines(text: &str) -> usize {
    let count = |run: &[u8]| run.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>();
    text.as_bytes()
        .chunks(128)
        .map(|run| usize::from(count(run)))
        .sum()
}

impl SourceMap {
    /// Adds a file, or returns `None` if the files together would pass 4 GiB.
    pub fn add(&mut self, name: String, text: String) -> Option<Arc<SourceFile>> {
        // One spare offset after each file lets a span point at its end.
        let previous_end = self
            .files
            .last()
            .map_or(0, |file| file.start as usize + file.text.len());
        u32::try_from(previous_end + 1 + text.len()).ok()?;
        let start = previous_end as u32 + 1;
        let file = Arc::new(SourceFile { name, text, start });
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

    /// `None` if `span` is not all in one file.
    pub fn text(&self, span: Span) -> Option<&str> {
        let file = self.file(span)?;
        let end = span.end.checked_sub(file.start)?;
        file.text
            .get((span.start - file.start) as usize..end as usize)
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().map(Arc::as_ref)
    }
}
