//! The stack of open files, and `#include`.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use kiln_ir::{SourceFile, Span};

use super::Preprocessor;
use crate::encoding::decode_source;
use crate::lexer::Lexer;
use crate::limits;
use crate::token::{Punct, Token, TokenKind};

pub struct OpenFile {
    pub lexer: Lexer,
    /// How many conditionals were open when this file was entered.
    pub outer_conditionals: usize,
    /// The offset of each newline; found when a line number is first wanted.
    newlines: Option<Vec<u32>>,
    /// What `#line` has added to the line numbers, and made the name.
    line_shift: i64,
    presumed_name: Option<String>,
}

impl OpenFile {
    pub fn new(file: Arc<SourceFile>, outer_conditionals: usize) -> OpenFile {
        OpenFile {
            lexer: Lexer::new(file),
            outer_conditionals,
            newlines: None,
            line_shift: 0,
            presumed_name: None,
        }
    }

    pub fn presumed_name(&self) -> &str {
        self.presumed_name.as_ref().unwrap_or(&self.lexer.file.name)
    }

    pub fn presumed_line(&mut self, offset: u32) -> i64 {
        let file = &self.lexer.file;
        let newlines = self.newlines.get_or_insert_with(|| {
            file.text
                .match_indices('\n')
                .map(|(at, _)| file.start + at as u32)
                .collect()
        });
        newlines.partition_point(|&newline| newline < offset) as i64 + 1 + self.line_shift
    }

    /// Gives the line after the one at `offset` a number, and the file a name.
    pub fn presume(&mut self, offset: u32, line: u32, name: Option<String>) {
        self.line_shift += i64::from(line) - 1 - self.presumed_line(offset);
        self.presumed_name = name.or(self.presumed_name.take());
    }
}

/// A file that has been included, and is read from disk only once.
pub struct Header {
    file: Arc<SourceFile>,
    once: bool,
}

pub struct HeaderName {
    name: String,
    /// `"name"` rather than `<name>`.
    quoted: bool,
}

fn read_source(path: &Path) -> io::Result<String> {
    if path.metadata()?.len() > limits::SOURCE_BYTES {
        let limit = limits::SOURCE_BYTES >> 20;
        return Err(io::Error::other(format!("it is larger than {limit} MiB")));
    }
    std::fs::read(path).map(decode_source)
}

/// The path without its `.` and `..`, as far as its spelling tells.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            _ => tidy.push(part),
        }
    }
    tidy
}

impl<'a> Preprocessor<'a> {
    pub(super) fn enter_file(&mut self, file: Arc<SourceFile>) {
        let file = OpenFile::new(file, self.conditionals.len());
        self.includers.push(std::mem::replace(&mut self.file, file));
    }

    /// Returns to the including file. False if there is none.
    pub(super) fn leave_file(&mut self) -> bool {
        if let Some(span) = self.file.lexer.open_comment {
            self.diagnostics
                .error(span, "this comment has no closing `*/`");
        }
        for conditional in self.conditionals.drain(self.file.outer_conditionals..) {
            self.diagnostics
                .error(conditional.span, "this conditional has no `#endif`");
        }
        self.includers.pop().map(|file| self.file = file).is_some()
    }

    pub(super) fn include(&mut self, mut span: Span) {
        let header = match self.file.lexer.angled_name() {
            Some(name) => Some(HeaderName {
                name,
                quoted: false,
            }),
            None => {
                let line = self.line();
                span = line.last().map_or(span, |last| span.to(last.span));
                let tokens = self.expand_line(&line, span);
                self.header_name(&tokens, span)
            }
        };
        self.file.lexer.skip_line();
        let Some(header) = header else {
            return;
        };
        self.includes += 1;
        if self.includers.len() >= limits::INCLUDE_DEPTH {
            return self.refuse(span, "includes within one another", limits::INCLUDE_DEPTH);
        }
        if self.includes > limits::INCLUDES {
            return self
                .diagnostics
                .refuse_growth(span, "includes", limits::INCLUDES);
        }
        let name = &header.name;
        let Some(path) = self.find_header(&header) else {
            let message = format!("cannot find `{name}`; name its folder with `-I`");
            return self.diagnostics.fatal(span, message);
        };
        match self.load_header(&path) {
            Ok(Header { once: true, .. }) => {}
            Ok(Header { file, .. }) => {
                let file = Arc::clone(file);
                // Even a file that is skipped whole takes time to read.
                self.spend(file.text.len() / 64, span);
                self.enter_file(file);
            }
            Err(error) => self
                .diagnostics
                .fatal(span, format!("cannot read `{name}`: {error}")),
        }
    }

    pub(super) fn header_name(&mut self, tokens: &[Token], span: Span) -> Option<HeaderName> {
        match tokens {
            [string, ..] if string.kind == TokenKind::String => {
                let spelling = string.spelling(self.names);
                Some(HeaderName {
                    name: spelling[1..spelling.len() - 1].to_owned(),
                    quoted: true,
                })
            }
            [open, inner @ .., close] if open.is(Punct::Less) && close.is(Punct::Greater) => {
                let mut name = String::new();
                for token in inner {
                    if token.has(Token::SPACE_BEFORE) && !name.is_empty() {
                        name.push(' ');
                    }
                    name += token.spelling(self.names);
                }
                Some(HeaderName {
                    name,
                    quoted: false,
                })
            }
            _ => {
                self.diagnostics
                    .error(span, "expected a file name, as `\"file\"` or `<file>`");
                None
            }
        }
    }

    /// `__has_include`. A file that is found joins the sources, so that a program's binary has it.
    pub(super) fn has_header(&mut self, header: &HeaderName) -> bool {
        let path = self.find_header(header);
        let counts =
            |path: &PathBuf| !self.options.has_settled_headers || self.embedded(path).is_some();
        let Some(path) = path.filter(counts) else {
            return false;
        };
        let text = self
            .load_header(&path)
            .map(|header| header.file.text.clone());
        let name = path.display().to_string();
        // It may have been read under another name, or be unreadable.
        if self.sources.files().all(|file| file.name != name) {
            self.sources.add(name, text.unwrap_or_default());
        }
        true
    }

    fn find_header(&self, header: &HeaderName) -> Option<PathBuf> {
        let beside = Path::new(&self.file.lexer.file.name)
            .parent()
            .filter(|_| header.quoted);
        let folders = beside
            .into_iter()
            .chain(self.options.include_dirs.iter().map(PathBuf::as_path));
        // Joining an absolute name replaces the folder, but there may be no folder to join it to.
        let absolute = Some(PathBuf::from(&header.name)).filter(|path| path.is_absolute());
        let paths = folders
            .map(|folder| folder.join(&header.name))
            .chain(absolute);
        let in_memory = paths
            .clone()
            .chain([PathBuf::from(&header.name)])
            .find(|path| self.embedded(path).is_some());
        in_memory.or_else(|| { paths }.find(|path| path.is_file()))
    }

    fn embedded(&self, path: &Path) -> Option<&'a str> {
        let mut headers = self.options.headers.iter();
        let found = headers.find(|(name, _)| name == path || tidy(name) == tidy(path));
        found.map(|(_, text)| &**text)
    }

    /// What all names of one file have in common.
    fn identity(&self, path: &Path) -> io::Result<PathBuf> {
        match self.embedded(path) {
            Some(_) => Ok(tidy(path)),
            None => path.canonicalize(),
        }
    }

    fn load_header(&mut self, path: &Path) -> io::Result<&Header> {
        use std::collections::hash_map::Entry;
        let embedded = self.embedded(path);
        Ok(match self.headers.entry(self.identity(path)?) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let text = embedded.map_or_else(|| read_source(path), |text| Ok(text.into()))?;
                let file = self.sources.add(path.display().to_string(), text);
                let file = file.ok_or_else(|| io::Error::other("the sources pass 4 GiB"))?;
                entry.insert(Header { file, once: false })
            }
        })
    }

    /// `#pragma once`
    pub(super) fn include_only_once(&mut self) {
        let file = Arc::clone(&self.file.lexer.file);
        if let Ok(path) = self.identity(Path::new(&file.name)) {
            self.headers.insert(path, Header { file, once: true });
        }
    }
}
