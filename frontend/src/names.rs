//! Interned spellings. Every identifier and literal is stored once and compared as a number.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::keyword::Keyword;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    /// The empty spelling.
    pub const EMPTY: Symbol = Symbol(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

struct Entry {
    start: usize,
    end: usize,
    keyword: Option<Keyword>,
}

pub struct Names {
    text: String,
    entries: Vec<Entry>,
    table: HashTable<(u64, Symbol)>,
}

impl Names {
    pub fn new() -> Self {
        let mut names = Names {
            text: String::with_capacity(2048),
            entries: Vec::with_capacity(256),
            table: HashTable::with_capacity(256),
        };
        names.intern("");
        names
    }

    pub fn intern(&mut self, spelling: &str) -> Symbol {
        let hash = FxBuildHasher.hash_one(spelling);
        let same = |&(other, symbol): &(u64, Symbol)| other == hash && self.get(symbol) == spelling;
        if let Some(&(_, symbol)) = self.table.find(hash, same) {
            return symbol;
        }
        let symbol = Symbol(self.entries.len() as u32);
        let start = self.text.len();
        self.text.push_str(spelling);
        self.entries.push(Entry {
            start,
            end: self.text.len(),
            keyword: Keyword::from_spelling(spelling),
        });
        self.table
            .insert_unique(hash, (hash, symbol), |entry| entry.0);
        symbol
    }

    pub fn get(&self, symbol: Symbol) -> &str {
        let entry = &self.entries[symbol.index()];
        &self.text[entry.start..entry.end]
    }

    pub fn keyword(&self, symbol: Symbol) -> Option<Keyword> {
        self.entries[symbol.index()].keyword
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }
}
