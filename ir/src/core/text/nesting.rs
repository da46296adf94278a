//! Bounds on types and attributes, which the verifier and the printer walk as trees.
//!
//! An alias counts as all that it stands for. Otherwise a chain of aliases could nest without
//! limit, and one in which each names the last twice would double with every line.

use super::{ParseResult, Parser};
use crate::with_stack;

const MAX_DEPTH: usize = 100;
const MAX_ALIAS_PARTS: usize = 1 << 20;

/// How large a type or attribute is once its aliases are written out.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    depth: usize,
    parts: usize,
}

/// What `!name` or `#name` stands for.
#[derive(Clone, Copy)]
pub(super) struct Alias<T> {
    value: T,
    extent: Extent,
}

impl Parser<'_> {
    /// Parses a type or attribute that may hold others.
    pub(super) fn nested<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<T> {
        let start = self.mark();
        self.count(start, self.attr_depth + 1, 1)?;
        self.attr_depth += 1;
        let parsed = with_stack(|| parse(self));
        self.attr_depth -= 1;
        parsed
    }

    /// Parses what follows the `=` of an alias.
    pub(super) fn define_alias<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Alias<T>> {
        let start = self.mark();
        self.extent = Extent::default();
        let (value, extent) = (parse(self)?, self.extent);
        if extent.parts > MAX_ALIAS_PARTS {
            let message =
                format!("an alias may stand for only {MAX_ALIAS_PARTS} types and attributes");
            return self.error_from(start, message);
        }
        Ok(Alias { value, extent })
    }

    /// What the alias that was read from `start` on stands for. Its name has counted as one level.
    pub(super) fn expand_alias<T>(&mut self, start: usize, alias: Alias<T>) -> ParseResult<T> {
        let Extent { depth, parts } = alias.extent;
        self.count(start, self.attr_depth + depth - 1, parts - 1)?;
        Ok(alias.value)
    }

    fn count(&mut self, start: usize, depth: usize, parts: usize) -> ParseResult<()> {
        if depth > MAX_DEPTH {
            let message = format!("types and attributes may nest only {MAX_DEPTH} deep");
            return self.error_from(start, message);
        }
        self.extent.depth = self.extent.depth.max(depth);
        self.extent.parts = self.extent.parts.saturating_add(parts);
        Ok(())
    }
}
