//! `@NAME`, by which one value of a launch refers to another.

use anyhow::{Context, Result, bail};

use crate::data::is_file;
use crate::launch::{Entries, Entry};
use crate::spelling;

/// How many values may refer to each other in a row. Any cycle comes to this.
pub const LONGEST_CHAIN: usize = 32;

/// Part of a value's text.
pub enum Piece<'a> {
    Text(&'a str),
    /// `@NAME`, or `@NAME.PROPERTY`.
    Reference(&'a str, Option<&'a str>),
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    fn word(text: &str) -> (&str, &str) {
        let end = text.find(|c: char| !c.is_alphanumeric() && c != '_');
        text.split_at(end.unwrap_or(text.len()))
    }
    if is_file(text) {
        return vec![Piece::Text(text)];
    }
    let mut parts = text.split('@');
    let mut pieces = Vec::from_iter(parts.next().map(Piece::Text));
    for (name, rest) in parts.map(word) {
        let property = rest.strip_prefix('.').map(word);
        pieces.push(Piece::Reference(name, property.map(|(word, _)| word)));
        pieces.push(Piece::Text(property.map_or(rest, |(_, rest)| rest)));
    }
    pieces
}

/// The names that `text` refers to.
pub fn mentions(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).into_iter().filter_map(|piece| match piece {
        Piece::Reference(name, _) => Some(name),
        Piece::Text(_) => None,
    })
}

/// The name in `text`, if that is `@NAME` and no more.
pub fn alias(text: &str) -> Option<&str> {
    match pieces(text)[..] {
        [
            Piece::Text(""),
            Piece::Reference(name, None),
            Piece::Text(""),
        ] => Some(name),
        _ => None,
    }
}

/// The entry that `name` stands for, and its own name, once all aliases are followed.
pub fn resolve<'a>(args: &'a Entries, start: &str) -> Result<(&'a str, &'a Entry)> {
    let mut name = start;
    for _ in 0..LONGEST_CHAIN {
        let known = args.keys().map(String::as_str);
        let (key, entry) = (args.get_key_value(name)).with_context(|| unknown(name, known))?;
        match alias(&entry.text) {
            Some(next) => name = next,
            None => return Ok((key, entry)),
        }
    }
    bail!(circular(start))
}

pub fn circular(name: &str) -> String {
    format!("`@{name}` leads back to itself, or through more than {LONGEST_CHAIN} other values")
}

pub fn unknown<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match spelling::nearest(name, known.clone()) {
        Some(nearest) => format!("there is no argument `{name}`; did you mean `{nearest}`?"),
        None => format!("there is no argument `{name}`; there are {}", quoted(known)),
    }
}

pub fn quoted<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    match names.is_empty() {
        true => "none".into(),
        false => names.join(", "),
    }
}
