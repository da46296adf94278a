//! How ops are declared. [`ops!`](crate::ops) turns one declaration into an [`OpDef`], which
//! drives the verifier, parser and printer, and a typed handle with a builder and accessors.

mod adaptor;
mod attr_kinds;
mod enums;
mod macros;
mod operand_kinds;

use std::ops::Range;
use std::sync::OnceLock;

pub use adaptor::Parts;
pub use attr_kinds::{AttrKind, AttrShape, AttrSyntax, DenseI32, OrDefault, SymbolName, SymbolRef};
pub use enums::{EnumAttr, EnumDef};
pub use operand_kinds::{Any, Arity, Constraint, Many, Maybe, OperandKind, TypeRule};

use crate::text::{Element, ParseResult, Parser, Printer};
use crate::{Attr, Builder, Module, Name, NamedAttr, Op, OpState, SymbolTable, Type, Value};

/// The attribute that splits the operands of an op with several groups of variable size.
pub const SEGMENT_SIZES: Name = Name("operandSegmentSizes");

pub type MaterializeFn = fn(&mut Builder, Attr, Type) -> Option<Value>;

/// A family of ops.
pub struct Dialect {
    pub name: &'static str,
    pub doc: &'static str,
    pub ops: &'static [fn() -> &'static OpDef],
    /// Makes the constant that a fold gave.
    pub materialize: Option<MaterializeFn>,
}

/// A typed handle to an op.
pub trait OpHandle: Copy + Into<Op> {
    /// Has the getters for operands and attributes, but no op.
    type Adaptor<'a>: Copy;

    fn def() -> &'static OpDef;
    fn wrap(op: Op) -> Self;
    /// `parts` must be those of this kind of op.
    fn adapt(parts: Parts<'_>) -> Self::Adaptor<'_>;

    /// A view of this op as if it had `operands`.
    fn with_operands<'a>(self, module: &'a Module, operands: &'a [Value]) -> Self::Adaptor<'a> {
        Self::adapt(module.parts_with(self.into(), operands))
    }
}

/// What running an op may do. Each allows all that the ones before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Nothing: it may run where it otherwise would not.
    Pure,
    /// It touches no memory but is undefined for some operands, so it may not be hoisted.
    NoMemoryEffect,
    Reads,
    /// Anything, control flow included.
    Writes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// See [`Effect`]. An op with none of these three writes.
    Pure,
    NoMemoryEffect,
    Reads,
    /// Its result is its attribute `value`.
    Constant,
    Commutative,
    Terminator,
    SameOperandTypes,
    SameOperandsAndResultType,
    /// Its regions use no value from outside.
    IsolatedFromAbove,
    /// Each of its regions has at most one block.
    SingleBlock,
    /// Its blocks need no terminator.
    NoTerminator,
    /// More regions may follow the declared ones.
    VariadicRegions,
}

/// A named run of operands, or the results.
#[derive(Clone, Copy)]
pub struct GroupDef {
    pub name: &'static str,
    pub arity: Arity,
    pub rule: TypeRule,
}

#[derive(Clone, Copy)]
pub struct AttrDef {
    pub name: Name,
    pub shape: AttrShape,
}

/// The text that follows an op's name.
#[derive(Clone, Copy)]
pub enum Syntax {
    /// A declarative format: see [`crate::text::Element`].
    Format(&'static str),
    Custom {
        print: fn(&mut Printer, Op),
        parse: fn(&mut Parser, &mut OpState) -> ParseResult<()>,
    },
}

/// What an op with one result comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    Value(Value),
    Constant(Attr),
}

/// Checks what the declaration cannot say. It runs only on an op that has the declared shape.
pub type VerifyFn = fn(&Module, Op) -> Result<(), String>;

/// Checks an op against the functions and globals that it names.
pub type VerifySymbolsFn = fn(&Module, Op, &SymbolTable) -> Result<(), String>;

/// All that is known about one kind of op.
pub struct OpDef {
    pub name: &'static str,
    pub doc: &'static str,
    pub dialect: &'static Dialect,
    /// The position in the dialect's list of ops.
    pub index: usize,
    pub operands: &'static [GroupDef],
    pub results: Option<GroupDef>,
    /// Sorted by name, like the attributes of an op.
    pub attrs: &'static [AttrDef],
    pub regions: &'static [&'static str],
    pub successors: &'static [&'static str],
    /// Bit `n` is set for the [`Trait`] numbered `n`.
    pub traits: u32,
    pub syntax: Syntax,
    /// The result's type, from the operands and attributes.
    pub infer: Option<fn(&Module, &OpState) -> Type>,
    pub verify: Option<VerifyFn>,
    pub verify_symbols: Option<VerifySymbolsFn>,
    pub fold: Option<fn(&Module, Op) -> Option<Folded>>,
    /// For an op whose effect depends on its operands or attributes.
    pub effect: Option<fn(&Module, Op) -> Effect>,
    #[doc(hidden)]
    pub format_cache: OnceLock<Vec<Element>>,
}

impl OpDef {
    pub const fn has(&self, wanted: Trait) -> bool {
        self.traits & (1 << wanted as u32) != 0
    }

    pub(crate) const fn declared_effect(&self) -> Effect {
        if self.has(Trait::Pure) {
            Effect::Pure
        } else if self.has(Trait::NoMemoryEffect) {
            Effect::NoMemoryEffect
        } else if self.has(Trait::Reads) {
            Effect::Reads
        } else {
            Effect::Writes
        }
    }

    pub fn attr_def(&self, name: &str) -> Option<&'static AttrDef> {
        self.attrs.iter().find(|attr| attr.name.0 == name)
    }

    pub fn has_segments(&self) -> bool {
        self.operands
            .iter()
            .filter(|group| group.arity != Arity::One)
            .count()
            > 1
    }

    /// The positions of `op`'s operands in group number `group`.
    pub fn operand_range(&self, module: &Module, op: Op, group: usize) -> Range<usize> {
        module.parts(op).range(module, group)
    }
}

/// The part of an op's sorted attributes where one declared attribute can be: required
/// attributes that sort before or after it are sure to take up the two ends.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct AttrPlace {
    name: Name,
    required: bool,
    before: usize,
    after: usize,
}

impl AttrPlace {
    pub const fn of(name: &'static str, declared: &[AttrDef]) -> AttrPlace {
        let mut place = AttrPlace {
            name: Name(name),
            required: false,
            before: 0,
            after: 0,
        };
        let mut index = 0;
        while index < declared.len() {
            let other = &declared[index];
            if other.shape.required {
                let (before, after) = (
                    sorts_before(other.name.0, name),
                    sorts_before(name, other.name.0),
                );
                place.before += before as usize;
                place.after += after as usize;
                place.required |= !before && !after;
            }
            index += 1;
        }
        place
    }

    #[inline]
    pub fn find(self, attrs: &[NamedAttr]) -> Option<Attr> {
        let candidates = &attrs[self.before..attrs.len() - self.after];
        let (last, others) = candidates.split_last()?;
        let found = others.iter().find(|entry| entry.0 == self.name);
        // A required attribute that is none of the others needs no comparing.
        let found = found.or((self.required || last.0 == self.name).then_some(last));
        found.map(|entry| entry.1)
    }
}

const fn sorts_before(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let mut index = 0;
    while index < a.len() && index < b.len() {
        if a[index] != b[index] {
            return a[index] < b[index];
        }
        index += 1;
    }
    a.len() < b.len()
}

#[doc(hidden)]
pub const fn sorted<const N: usize>(mut attrs: [AttrDef; N]) -> [AttrDef; N] {
    let mut index = 1;
    while index < N {
        if index > 0 && sorts_before(attrs[index].name.0, attrs[index - 1].name.0) {
            attrs.swap(index, index - 1);
            index -= 1;
        } else {
            index += 1;
        }
    }
    attrs
}

/// The position of `name` in `names`, found while compiling.
#[doc(hidden)]
pub const fn position(name: &str, names: &[&str]) -> usize {
    let mut index = 0;
    while sorts_before(name, names[index]) || sorts_before(names[index], name) {
        index += 1;
    }
    index
}
