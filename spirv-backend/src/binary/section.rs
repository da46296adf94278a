//! Instructions as words.

use rspirv::spirv::Op;

use crate::Outcome;

/// An instruction's length is held in 16 bits, and counts the word that holds it.
pub const MAX_OPERANDS: usize = u16::MAX as usize - 1;

/// A run of instructions.
#[derive(Default)]
pub struct Section {
    words: Vec<u32>,
    /// The first instruction that could not be encoded.
    too_long: Option<Op>,
}

impl Section {
    /// Adds an instruction whose operands are all of `parts`, one after another.
    pub fn push(&mut self, op: Op, parts: &[&[u32]]) {
        let count: usize = parts.iter().map(|part| part.len()).sum();
        if count > MAX_OPERANDS {
            self.too_long.get_or_insert(op);
            return;
        }
        self.words.push((count as u32 + 1) << 16 | op as u32);
        for part in parts {
            self.words.extend_from_slice(part);
        }
    }

    pub fn append(&mut self, other: Section) {
        self.words.extend(other.words);
        self.too_long = self.too_long.or(other.too_long);
    }

    pub fn words(&self) -> Outcome<&[u32]> {
        match self.too_long {
            Some(op) => Err(format!("an Op{op:?} of more than {MAX_OPERANDS} words")),
            None => Ok(&self.words),
        }
    }
}

/// A literal string: its bytes and a zero, padded to whole words.
pub fn string(text: &str) -> Vec<u32> {
    let mut words = vec![0; text.len() / 4 + 1];
    for (at, byte) in text.bytes().enumerate() {
        words[at / 4] |= u32::from(byte) << (at % 4 * 8);
    }
    words
}
