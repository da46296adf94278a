//! Guesses from the tokens alone which functions the kernels reach.
//!
//! Large programs include whole libraries. Every function is checked, but the tree of one that no
//! kernel reaches is dropped at once, which saves most of the memory.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::keyword::Keyword;
use crate::names::Symbol;
use crate::token::{Punct, Token, TokenKind};

/// A smaller source has nothing to gain.
const FEWEST_TOKENS: usize = 20_000;

/// The names of the functions that seem unused.
pub fn unused_functions(tokens: &[Token]) -> FxHashSet<Symbol> {
    if tokens.len() < FEWEST_TOKENS {
        return FxHashSet::default();
    }
    let (mut bodies, mut pending) = outline(tokens);
    if pending.is_empty() {
        return FxHashSet::default();
    }
    while let Some(name) = pending.pop() {
        for body in bodies.remove(&name).unwrap_or_default() {
            let names = tokens[body]
                .iter()
                .filter(|token| token.kind == TokenKind::Identifier);
            pending.extend(
                names
                    .map(|token| token.symbol)
                    .filter(|name| bodies.contains_key(name)),
            );
        }
    }
    bodies.into_keys().collect()
}

type Bodies = FxHashMap<Symbol, SmallVec<[Range<usize>; 1]>>;

/// The bodies of each name's functions, and the names of the kernels.
fn outline(tokens: &[Token]) -> (Bodies, Vec<Symbol>) {
    let (mut bodies, mut kernels) = (Bodies::default(), Vec::new());
    let (mut name, mut is_kernel) = (None, false);
    let (mut depth, mut start) = (0usize, 0);
    for (position, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::Punct(Punct::LeftBrace | Punct::LeftParen) => {
                if depth == 0 {
                    let before = tokens[position.saturating_sub(1)];
                    if token.is(Punct::LeftParen) && before.kind == TokenKind::Identifier {
                        name = Some(before.symbol);
                    }
                    start = position;
                }
                depth += 1;
            }
            TokenKind::Punct(Punct::RightParen) => depth = depth.saturating_sub(1),
            TokenKind::Punct(Punct::RightBrace) if depth > 1 => depth -= 1,
            TokenKind::Punct(end @ (Punct::RightBrace | Punct::Semicolon))
                if depth == 0 || end == Punct::RightBrace =>
            {
                if let Some(name) = name.take() {
                    bodies
                        .entry(name)
                        .or_default()
                        .extend((depth > 0).then_some(start..position));
                    kernels.extend(is_kernel.then_some(name));
                }
                (depth, is_kernel) = (0, false);
            }
            TokenKind::Keyword(Keyword::Kernel) => is_kernel = true,
            _ => {}
        }
    }
    (bodies, kernels)
}
