//! `__attribute__((…))`, and the pragmas that the preprocessor passes on.

use kiln_dialects::llvm::Unroll;
use kiln_ir::{AddressSpace, Span};

use super::{Parse, Parser};
use crate::check::Attributes;
use crate::token::{Keyword, Pragma, Punct, TokenKind};

/// The alignment of the largest type, which `aligned` alone asks for.
const LARGEST_ALIGNMENT: u64 = 128;

#[derive(Clone, Copy)]
enum Attribute {
    Packed,
    Aligned,
    Lanes,
    VectorBytes,
    RequiredLocalSize,
    UnrollHint,
    Overloadable,
    Space(AddressSpace),
    SubGroupSize,
    Mode,
    /// One that changes nothing that a program can observe.
    Hint,
}

impl Attribute {
    fn from_name(name: &str) -> Option<Attribute> {
        Some(match name.trim_matches('_') {
            "packed" => Attribute::Packed,
            "aligned" => Attribute::Aligned,
            "ext_vector_type" => Attribute::Lanes,
            "vector_size" => Attribute::VectorBytes,
            "reqd_work_group_size" => Attribute::RequiredLocalSize,
            "opencl_unroll_hint" => Attribute::UnrollHint,
            "overloadable" => Attribute::Overloadable,
            "intel_reqd_sub_group_size" | "qcom_reqd_sub_group_size" => Attribute::SubGroupSize,
            "mode" => Attribute::Mode,
            "work_group_size_hint"
            | "vec_type_hint"
            | "endian"
            | "nosvm"
            | "always_inline"
            | "noinline"
            | "const"
            | "pure"
            | "unused"
            | "used"
            | "noreturn"
            | "convergent"
            | "noduplicate"
            | "nothrow"
            | "deprecated"
            | "fallthrough"
            | "may_alias"
            | "nonnull"
            | "visibility"
            | "flatten"
            | "hot"
            | "cold"
            | "warn_unused_result" => Attribute::Hint,
            other => {
                let keyword = other.strip_prefix("opencl_")?;
                let mut spaces = AddressSpace::ALL.into_iter();
                Attribute::Space(spaces.find(|space| space.keyword() == keyword)?)
            }
        })
    }
}

pub fn is_known_attribute(name: &str) -> bool {
    Attribute::from_name(name).is_some()
}

impl Parser<'_> {
    /// Any number of attribute lists.
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Parse<()> {
        while self.eat_keyword(Keyword::Attribute) {
            self.parenthesised(|this| {
                this.parenthesised(|this| {
                    while !this.at(Punct::RightParen) {
                        if !this.eat(Punct::Comma) {
                            this.attribute(attributes)?;
                        }
                    }
                    Ok(())
                })
            })?;
        }
        Ok(())
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Parse<()> {
        if !matches!(
            self.peek().kind,
            TokenKind::Identifier | TokenKind::Keyword(_)
        ) {
            return self.expected("an attribute");
        }
        let name = self.next();
        let spelling = name.spelling(self.check.names);
        let has_arguments = self.at(Punct::LeftParen);
        let count = |this: &mut Self| this.parenthesised(|this| this.count("this argument"));
        match Attribute::from_name(spelling) {
            Some(Attribute::Packed) => attributes.packed = true,
            Some(Attribute::Overloadable) => attributes.overloadable = true,
            Some(Attribute::Space(space)) => attributes.space = Some(space),
            Some(Attribute::Lanes) => attributes.lanes = Some(count(self)?.into()),
            Some(Attribute::VectorBytes) => attributes.vector_bytes = Some(count(self)?.into()),
            Some(Attribute::Aligned) => {
                let align = if has_arguments {
                    self.parenthesised(Self::alignment)?
                } else {
                    LARGEST_ALIGNMENT
                };
                attributes.align = attributes.align.max(Some(align));
            }
            Some(Attribute::UnrollHint) => {
                attributes.unroll = Some(if has_arguments {
                    self.unroll_count()?
                } else {
                    Unroll::Enable
                });
            }
            Some(Attribute::RequiredLocalSize) => {
                attributes.required_local_size = Some(self.parenthesised(Self::local_size)?);
            }
            Some(Attribute::SubGroupSize) => {
                attributes.sub_group_size = Some(name.span);
                self.skip_arguments();
            }
            Some(Attribute::Mode) => attributes.bits = Some(self.parenthesised(Self::mode)?),
            Some(Attribute::Hint) => self.skip_arguments(),
            None => {
                self.check
                    .diagnostics
                    .warning(name.span, format!("unknown attribute `{spelling}` ignored"));
                self.skip_arguments();
            }
        }
        Ok(())
    }

    fn mode(&mut self) -> Parse<u32> {
        let bits = match self.peek().spelling(self.check.names).trim_matches('_') {
            "QI" | "byte" => 8,
            "HI" => 16,
            "SI" => 32,
            "DI" => 64,
            _ => return self.unsupported("this mode"),
        };
        self.next();
        Ok(bits)
    }

    fn skip_arguments(&mut self) {
        let mut depth = usize::from(self.eat(Punct::LeftParen));
        while depth > 0 && !self.is_finished() {
            let token = self.next();
            depth = depth + usize::from(token.is(Punct::LeftParen))
                - usize::from(token.is(Punct::RightParen));
        }
    }

    /// A constant from one upward.
    fn count(&mut self, what: &str) -> Parse<u32> {
        let start = self.peek().span;
        match u32::try_from(self.constant_expression(what)?) {
            Ok(count @ 1..) => Ok(count),
            _ => self.fail(
                self.since(start),
                format!("{what} must be between 1 and {}", u32::MAX),
            ),
        }
    }

    pub(super) fn alignment(&mut self) -> Parse<u64> {
        const MOST: u32 = 1 << 28;
        let start = self.peek().span;
        let align = self.count("an alignment")?;
        if !align.is_power_of_two() || align > MOST {
            return self.fail(
                self.since(start),
                format!("an alignment must be a power of two up to {MOST}"),
            );
        }
        Ok(align.into())
    }

    fn local_size(&mut self) -> Parse<[u32; 3]> {
        let mut size = [1; 3];
        for (dimension, extent) in size.iter_mut().enumerate() {
            if dimension > 0 {
                self.expect(Punct::Comma)?;
            }
            *extent = self.count("a work-group size")?;
        }
        Ok(size)
    }

    fn unroll_count(&mut self) -> Parse<Unroll> {
        let start = self.peek().span;
        match u32::try_from(self.constant_expression("an unroll count")?) {
            Ok(0 | 1) => Ok(Unroll::Disable),
            Ok(count) => Ok(Unroll::Count(count)),
            Err(_) => self.fail(self.since(start), "this unroll count is out of range"),
        }
    }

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
            Pragma::Pack => self.parenthesised(Self::pack_arguments)?,
            Pragma::Contract => self.contract_state(span),
        }
        while !self.is_finished() && self.next().kind != TokenKind::End {}
        Ok(true)
    }

    /// The options of `#pragma clang loop`. As in clang, some imply that the loop is vectorised.
    fn loop_options(&mut self) -> Parse<()> {
        while let Some(option) = self.optional_name() {
            let state = self.peek_at(1).spelling(self.check.names);
            let is_on = state != "disable";
            let mut hints = self.hints;
            match (self.check.names.get(option.symbol), state) {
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
                _ => self
                    .check
                    .diagnostics
                    .warning(option.span, "this loop option is unknown, so it is ignored"),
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

    fn pack_arguments(&mut self) -> Parse<()> {
        let action = self
            .optional_name()
            .map(|name| self.check.names.get(name.symbol));
        match action {
            Some("push") => self.saved_packs.push(self.pack),
            Some("pop") => self.pack = self.saved_packs.pop().flatten(),
            Some(_) => {}
            None => self.pack = None,
        }
        self.eat(Punct::Comma);
        if !self.at(Punct::RightParen) {
            self.pack = Some(self.alignment()?);
        }
        Ok(())
    }

    fn contract_state(&mut self, span: Span) {
        match self.peek().spelling(self.check.names) {
            "ON" => self.check.contract = true,
            "OFF" => self.check.contract = false,
            "DEFAULT" => self.check.contract = self.check.options.contract,
            _ => self
                .check
                .diagnostics
                .warning(span, "`FP_CONTRACT` takes `ON`, `OFF` or `DEFAULT`"),
        }
    }
}
