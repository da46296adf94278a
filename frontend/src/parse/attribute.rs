//! `__attribute__((…))`.

use kiln_abi::signature::SUB_GROUP_SIZES;
use kiln_dialects::llvm::Unroll;
use kiln_ir::AddressSpace;

use super::{Parse, Parser, SyntaxError};
use crate::keyword::Keyword;
use crate::sema::Attributes;
use crate::token::{Punct, TokenKind};
use crate::warning::Warning;

/// The alignment of the largest type, which `aligned` alone asks for.
const LARGEST_ALIGNMENT: u64 = 128;

/// The attributes that change nothing that a program can observe.
const HINTS: &str = "align_value alloc_align alloc_size always_inline annotate artificial \
    assume_aligned cold const convergent deprecated endian fallthrough flatten format hot \
    internal_linkage leaf malloc may_alias minsize no_sanitize nodebug noduplicate noescape \
    nomerge nonnull noreturn nosvm nothrow optnone pure retain returns_nonnull section \
    unused used visibility warn_unused_result";

#[derive(Clone, Copy)]
enum Attribute {
    Packed,
    Aligned,
    ExtVectorType,
    VectorBytes,
    RequiredLocalSize,
    LocalSizeHint,
    VectorTypeHint,
    UnrollHint,
    Overloadable,
    Space(AddressSpace),
    SubGroupSize,
    QualcommWave,
    Mode,
    GnuInline,
    NoInline,
    Weak,
    Hint,
    /// One that it would be wrong to ignore.
    Unsupported,
}

impl Attribute {
    fn from_name(name: &str) -> Option<Attribute> {
        Some(match name.trim_matches('_') {
            "packed" => Attribute::Packed,
            "aligned" => Attribute::Aligned,
            "ext_vector_type" => Attribute::ExtVectorType,
            "vector_size" => Attribute::VectorBytes,
            "reqd_work_group_size" => Attribute::RequiredLocalSize,
            "opencl_unroll_hint" => Attribute::UnrollHint,
            "overloadable" => Attribute::Overloadable,
            "intel_reqd_sub_group_size" => Attribute::SubGroupSize,
            "qcom_reqd_sub_group_size" => Attribute::QualcommWave,
            "mode" => Attribute::Mode,
            "work_group_size_hint" => Attribute::LocalSizeHint,
            "vec_type_hint" => Attribute::VectorTypeHint,
            "gnu_inline" => Attribute::GnuInline,
            "noinline" => Attribute::NoInline,
            "weak" => Attribute::Weak,
            "alias" | "cleanup" | "enable_if" | "transparent_union" => Attribute::Unsupported,
            other if HINTS.split_whitespace().any(|hint| hint == other) => Attribute::Hint,
            other => {
                let keyword = other.strip_prefix("opencl_")?;
                let mut spaces = AddressSpace::ALL.into_iter();
                Attribute::Space(spaces.find(|space| space.keyword() == keyword)?)
            }
        })
    }
}

pub fn is_known_attribute(name: &str) -> bool {
    !matches!(
        Attribute::from_name(name),
        None | Some(Attribute::Unsupported)
    )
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
        let spelling = name.spelling(self.sema.names);
        let has_arguments = self.at(Punct::LeftParen);
        let count = |this: &mut Self| this.parenthesised(|this| this.count("this argument"));
        match Attribute::from_name(spelling) {
            Some(Attribute::Packed) => attributes.packed = true,
            Some(Attribute::Overloadable) => attributes.overloadable = true,
            Some(Attribute::Space(space)) => attributes.space = Some(space),
            Some(Attribute::ExtVectorType) => attributes.lanes = Some(count(self)?.into()),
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
            Some(Attribute::LocalSizeHint) => {
                attributes.hints.local_size = Some(self.parenthesised(Self::local_size)?);
            }
            Some(Attribute::VectorTypeHint) => {
                attributes.hints.vector_type = Some(self.parenthesised(Self::type_name)?);
            }
            Some(Attribute::SubGroupSize) => {
                let size = count(self)?;
                if !SUB_GROUP_SIZES.contains(&size) {
                    attributes.foreign_sub_group = Some(name.span);
                }
                attributes.required_sub_group_size =
                    Some(size).filter(|size| SUB_GROUP_SIZES.contains(size));
            }
            Some(Attribute::QualcommWave) => {
                attributes.foreign_sub_group = Some(name.span);
                self.skip_arguments();
            }
            Some(Attribute::Mode) => attributes.bits = Some(self.parenthesised(Self::mode)?),
            Some(Attribute::GnuInline) => attributes.gnu_inline = true,
            Some(Attribute::NoInline) => attributes.no_inline = true,
            Some(Attribute::Weak) => attributes.weak = true,
            Some(Attribute::Unsupported) => {
                let what = format!("the attribute `{spelling}`");
                self.sema.unsupported(name.span, &what);
                return Err(SyntaxError);
            }
            Some(Attribute::Hint) => {
                attributes.unused |= matches!(spelling.trim_matches('_'), "unused" | "used");
                self.skip_arguments();
            }
            None => {
                self.sema.diagnostics.warning(
                    Warning::UnknownAttributes,
                    name.span,
                    format!("unknown attribute `{spelling}` ignored"),
                );
                self.skip_arguments();
            }
        }
        Ok(())
    }

    fn mode(&mut self) -> Parse<u32> {
        let bits = match self.peek().spelling(self.sema.names).trim_matches('_') {
            "QI" | "byte" => 8,
            "HI" => 16,
            "SI" => 32,
            "DI" => 64,
            "TI" => 128,
            _ => return self.unsupported("this mode"),
        };
        self.next();
        Ok(bits)
    }

    pub(super) fn skip_arguments(&mut self) {
        let mut depth = usize::from(self.eat(Punct::LeftParen));
        while depth > 0 && !self.is_finished() {
            let token = self.next();
            depth = depth + usize::from(token.is(Punct::LeftParen))
                - usize::from(token.is(Punct::RightParen));
        }
    }

    /// A constant from one upward.
    pub(super) fn count(&mut self, what: &str) -> Parse<u32> {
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

    pub(super) fn unroll_count(&mut self) -> Parse<Unroll> {
        let start = self.peek().span;
        match u32::try_from(self.constant_expression("an unroll count")?) {
            Ok(0 | 1) => Ok(Unroll::Disable),
            Ok(count) => Ok(Unroll::Count(count)),
            Err(_) => self.fail(self.since(start), "this unroll count is out of range"),
        }
    }
}
