//! Turns the copy of a small struct into loads and stores, which have vector forms.

use kiln_dialects::cir::{Build, CopyBytes, Func};
use kiln_ir::{AddressSpace, Builder, Module, Type};

use crate::vectorize::BLOCK_SIZE;

/// A longer copy is as fast lane by lane.
const MAX_BYTES: u64 = 64;
const WORD: u64 = 4;

/// Copies of private variables stay, for promotion and interleaving to find.
pub fn expand(m: &mut Module, kernel: Func) {
    for op in m.nested_ops(kernel.0) {
        let Some(copy) = m.cast::<CopyBytes>(op) else {
            continue;
        };
        let (size, align) = (copy.size(m), copy.align(m));
        let ends = [copy.destination(m), copy.source(m)];
        let is_private = |&end| m.ty(end).address_space() == Some(AddressSpace::Private);
        if size > MAX_BYTES || !size.is_multiple_of(WORD) || ends.iter().any(is_private) {
            continue;
        }
        let b = &mut Builder::before(m, op);
        for offset in (0..size).step_by(BLOCK_SIZE as usize) {
            let ty = match (size - offset).min(BLOCK_SIZE) / WORD {
                1 => Type::I32,
                words => Type::I32.vector(words as u32),
            };
            let [destination, source] = ends.map(|end| b.offset_bytes(end, offset as i64));
            let words = b.load(source, ty, align.min(WORD));
            b.store(destination, words, align.min(WORD));
        }
        b.erase(op);
    }
}
