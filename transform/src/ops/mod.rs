//! The ops. Their operands take any type here, as a handle's type is known only with its module;
//! `check` holds them to their kinds.

mod control;
mod queries;
mod rewrites;

use kiln_ir::def::{AttrKind, AttrShape, AttrSyntax};
use kiln_ir::{Attr, AttrData, Module};

pub use control::*;
pub use queries::*;
pub use rewrites::*;

kiln_ir::dialect! {
    /// Scripts that find parts of a module and transform them.
    "transform" {
        ops: [
            NamedSequence, Sequence, Include, Yield, Alternatives, Foreach, ForeachMatch,
            CollectMatching, MatchOperationName, MatchOperationEmpty, MatchParamCmpI, StructuredMatch,
            ParamConstant, Cast, Select, MergeHandles, SplitHandle, Replicate, NumAssociations,
            GetParentOp, GetDefiningOp, GetProducerOfOperand, GetConsumersOfResult, GetOperand,
            GetResult, GetType, Annotate, ApplyCse, ApplyDce, ApplyLicm, ApplyPatterns,
            Canonicalization, ApplyConversionPatterns, DialectToLlvm, LlvmTypeConverter,
            ApplyRegisteredPass, Print, Verify,
        ]
    }
}

macro_rules! array_kinds {
    ($($name:ident = $description:literal, $is_item:expr;)*) => {$(
        #[doc = concat!("An attribute that is ", $description, ".")]
        pub enum $name {}

        impl AttrKind for $name {
            const SHAPE: AttrShape = AttrShape::required($description, AttrSyntax::Generic, |m, attr| {
                let is_item: fn(&Module, Attr) -> bool = $is_item;
                m.attr_array(attr).is_some_and(|items| items.iter().all(|&item| is_item(m, item)))
            });
            type Value<'a> = &'a [Attr];

            fn read(m: &Module, attr: Option<Attr>) -> &[Attr] {
                attr.and_then(|attr| m.attr_array(attr)).unwrap_or_default()
            }

            fn write(m: &mut Module, items: &[Attr]) -> Option<Attr> {
                Some(m.intern_attr(AttrData::Array(items.to_vec())))
            }
        }
    )*};
}

array_kinds! {
    Strings = "an array of strings", |_, item| matches!(item, Attr::String(_));
    SymbolRefs = "an array of symbol references", |_, item| matches!(item, Attr::SymbolRef(_));
    Dictionaries = "an array of dictionaries",
        |m, item| matches!(m.attr_data(item), Some(AttrData::Dictionary(_)));
}

/// `true` or `false`, and true if it is left out.
pub enum TrueByDefault {}

impl AttrKind for TrueByDefault {
    const SHAPE: AttrShape =
        AttrShape::required("true or false", AttrSyntax::Generic, |_, attr| {
            attr == Attr::bool(true) || attr == Attr::bool(false)
        })
        .optional();
    type Value<'a> = bool;

    fn read(_: &Module, attr: Option<Attr>) -> bool {
        attr != Some(Attr::bool(false))
    }

    fn write(_: &mut Module, value: bool) -> Option<Attr> {
        (!value).then_some(Attr::bool(false))
    }
}

/// Whether `name` is among [`Strings`].
pub fn lists(script: &Module, strings: &[Attr], name: &str) -> bool {
    (strings.iter()).any(|&item| script.attr_str(item) == Some(name))
}
