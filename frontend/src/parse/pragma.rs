//! The pragmas that the preprocessor passes on: loop hints, `pack` and `FP_CONTRACT`.

use kiln_dialects::llvm::Unroll;
use kiln_ir::Span;

use super::{Parse, Parser};
use crate::token::{Pragma, Punct, TokenKind};
use crate::warning::Warning;

impl Parser<'_> {
    /// Obeys the pragma that comes next, if one does.
    pub(super) fn pragma(&mut self) -> Parse<bool> {
        let TokenKind::Pragma(pragma) = self.peek().kind else {
            return Ok(false);
        };
        let span = self.next().span;
        match pragma {
            Pragma::NoUnroll => self.hints.unroll = Some(Unroll::Disable),
            Pragma::Unroll if self.peek().kind == TokenKind::End => {
                self.hints.unroll = Some(Unroll::Enable)
            }
            Pragma::Unroll => self.hints.unroll = Some(self.unroll_count()?),
            Pragma::ClangLoop => self.loop_options()?,
            Pragma::Pack => self.pack(span),
            Pragma::Contract => self.contract_state(span),
        }
        while !self.is_finished() && self.next().kind != TokenKind::End {}
        Ok(true)
    }

    /// The options of `#pragma clang loop`. As in clang, some imply that the loop is vectorised.
    fn loop_options(&mut self) -> Parse<()> {
        while let Some(option) = self.optional_name() {
            let state = self.peek_at(1).spelling(self.sema.names);
            let is_on = state != "disable";
            let mut hints = self.hints;
            match (self.sema.names.get(option.symbol), state) {
                ("unroll_count", _) => hints.unroll = Some(self.parenthesised(Self::unroll_count)?),
                ("unroll", "enable") => hints.unroll = Some(Unroll::Enable),
                ("unroll", "full") => hints.unroll = Some(Unroll::Full),
                ("unroll", "disable") => hints.unroll = Some(Unroll::Disable),
                ("vectorize", "disable") => hints.width = Some(1),
                ("interleave", "disable") => hints.interleave_count = Some(1),
                ("vectorize" | "interleave", _) | ("vectorize_width", "fixed" | "scalable") => {
                    hints.vectorize = Some(true)
                }
                ("vectorize_width", _) => hints.width = Some(self.loop_count()?),
                ("vectorize_predicate", _) => hints.predicate = Some(is_on),
                ("interleave_count", _) => hints.interleave_count = Some(self.loop_count()?),
                ("distribute", _) => hints.distribute = Some(is_on),
                ("pipeline", _) => hints.pipeline = Some(is_on),
                ("pipeline_initiation_interval", _) => {
                    hints.initiation_interval = Some(self.loop_count()?)
                }
                _ => self.sema.diagnostics.warning(
                    Warning::IgnoredPragmas,
                    option.span,
                    "this loop option is unknown, so it is ignored",
                ),
            }
            if hints.width > Some(1) || hints.width.is_none() && hints.predicate == Some(true) {
                hints.vectorize = Some(true);
            }
            self.hints = hints;
            self.skip_arguments();
        }
        Ok(())
    }

    /// `(4)`, or `(4, fixed)` for a width. Kiln has no target whose vectors are scalable.
    fn loop_count(&mut self) -> Parse<u32> {
        self.parenthesised(|this| {
            let count = this.count("the value of a loop option")?;
            if this.eat(Punct::Comma) {
                this.optional_name();
            }
            Ok(count)
        })
    }

    fn contract_state(&mut self, span: Span) {
        match self.peek().spelling(self.sema.names) {
            "ON" => self.sema.contract = true,
            "OFF" => self.sema.contract = false,
            "DEFAULT" => self.sema.contract = self.sema.options.contract,
            _ => self.sema.diagnostics.warning(
                Warning::IgnoredPragmas,
                span,
                "`FP_CONTRACT` takes `ON`, `OFF` or `DEFAULT`",
            ),
        }
    }
}
