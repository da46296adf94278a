//! Cuts a module into instructions. rspirv's own parser panics on some ill-formed modules, so only
//! its grammar is used.

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::Outcome;

pub type Id = u32;

const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Instruction<'w> {
    pub op: Op,
    /// Its result's type and id, or zeros.
    pub ty: Id,
    pub id: Id,
    pub args: &'w [u32],
    /// Where it starts, in words.
    pub position: usize,
}

pub fn words(bytes: &[u8]) -> Outcome<Vec<u32>> {
    let (words, spare) = bytes.as_chunks();
    let read = match words.first() {
        Some(&first) if u32::from_le_bytes(first) == MAGIC_NUMBER => u32::from_le_bytes,
        Some(&first) if u32::from_be_bytes(first) == MAGIC_NUMBER => u32::from_be_bytes,
        _ => return Err("it is not SPIR-V".into()),
    };
    if !spare.is_empty() || words.len() < HEADER_WORDS {
        return Err("the module is cut short".into());
    }
    Ok(words.iter().copied().map(read).collect())
}

pub fn all(words: &[u32]) -> Outcome<Vec<Instruction<'_>>> {
    let (mut all, mut position) = (Vec::new(), HEADER_WORDS);
    while let Some(&first) = words.get(position) {
        let damaged = || format!("the module is cut short or damaged at word {position}");
        let mut args =
            (words.get(position + 1..position + (first >> 16) as usize)).ok_or_else(damaged)?;
        let grammar = INSTRUCTION_TABLE.lookup_opcode(first & 0xFFFF);
        let grammar = grammar
            .ok_or_else(|| format!("opcode {} at word {position} is not known", first as u16))?;
        let mut take = |kind| match grammar.operands.iter().any(|operand| operand.kind == kind) {
            true => args.split_off_first().copied().ok_or_else(damaged),
            false => Ok(0),
        };
        let (ty, id) = (
            take(OperandKind::IdResultType)?,
            take(OperandKind::IdResult)?,
        );
        all.push(Instruction {
            op: grammar.opcode,
            ty,
            id,
            args,
            position,
        });
        position += (first >> 16) as usize;
    }
    Ok(all)
}

impl<'w> Instruction<'w> {
    pub fn arg(&self, index: usize) -> Outcome<u32> {
        self.args
            .get(index)
            .copied()
            .ok_or_else(|| "it has too few operands".into())
    }

    pub fn args_from(&self, index: usize) -> &'w [u32] {
        self.args.get(index..).unwrap_or_default()
    }

    pub fn locate(&self, problem: &str) -> String {
        format!("Op{:?} at word {}: {problem}", self.op, self.position)
    }
}

/// The string that `words` start with, and the words after it.
pub fn string(words: &[u32]) -> (String, &[u32]) {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let bytes = Vec::from_iter(bytes.take_while(|&byte| byte != 0));
    let rest = words.get(bytes.len() / 4 + 1..).unwrap_or_default();
    (String::from_utf8_lossy(&bytes).into_owned(), rest)
}
