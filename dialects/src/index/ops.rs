//! The declarations of the ops.

use kiln_ir::def::{AttrKind, AttrShape, AttrSyntax};
use kiln_ir::{Attr, Builder, Module, Op, OpDef, OpState, Type, Value};

use super::{DIALECT, OpIndex, fold};
use crate::cir::{Bit, Integer};

kiln_ir::constraints! {
    pub Index = "an index", |ty| ty == Type::INDEX;
}

kiln_ir::enum_attr! {
    pub enum Predicate("#index<cmp_predicate ") {
        Eq = "eq", Ne = "ne",
        Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    }
}

/// Declares the ops that take two indices and give one, and [`Arithmetic`] to tell them apart.
macro_rules! arithmetic {
    ($($(#[doc = $doc:literal])* $name:ident = $text:literal [$($trait:ident),*];)*) => {
        kiln_ir::ops! {$(
            $(#[doc = $doc])*
            $name = $text {
                operands: { lhs: Index, rhs: Index },
                result: Index = index_type,
                traits: [$($trait),*],
                format: "$lhs `,` $rhs attr-dict",
                fold: fold::arithmetic,
            }
        )*}

        /// One of the ops that take two indices and give one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Arithmetic {
            $($name),*
        }

        impl Arithmetic {
            pub const ALL: &[Arithmetic] = &[$(Arithmetic::$name),*];

            pub fn of(module: &Module, op: Op) -> Option<Arithmetic> {
                Arithmetic::of_def(module.def(op))
            }

            pub fn of_def(def: &OpDef) -> Option<Arithmetic> {
                match OpIndex::of(def)? {
                    $(OpIndex::$name => Some(Arithmetic::$name),)*
                    _ => None,
                }
            }

            pub fn build(self, builder: &mut Builder, lhs: Value, rhs: Value) -> Value {
                match self {
                    $(Arithmetic::$name => $name::build(builder, lhs, rhs),)*
                }
            }
        }
    };
}

arithmetic! {
    /// The sum, which wraps.
    Add = "index.add" [Pure, Commutative];
    /// The difference, which wraps.
    Sub = "index.sub" [Pure];
    /// The product, which wraps.
    Mul = "index.mul" [Pure, Commutative];
    /// The signed quotient, rounded toward zero. A zero divisor and overflow are undefined.
    DivS = "index.divs" [NoMemoryEffect];
    /// The unsigned quotient, rounded down. A zero divisor is undefined.
    DivU = "index.divu" [NoMemoryEffect];
    /// The signed quotient, rounded up. A zero divisor and overflow are undefined.
    CeilDivS = "index.ceildivs" [NoMemoryEffect];
    /// The unsigned quotient, rounded up. A zero divisor is undefined.
    CeilDivU = "index.ceildivu" [NoMemoryEffect];
    /// The signed quotient, rounded down. A zero divisor and overflow are undefined.
    FloorDivS = "index.floordivs" [NoMemoryEffect];
    /// What `index.divs` leaves over, which has the sign of `lhs`.
    RemS = "index.rems" [NoMemoryEffect];
    /// What `index.divu` leaves over.
    RemU = "index.remu" [NoMemoryEffect];
    /// The greater, as signed numbers.
    MaxS = "index.maxs" [Pure, Commutative];
    /// The greater, as unsigned numbers.
    MaxU = "index.maxu" [Pure, Commutative];
    /// The lesser, as signed numbers.
    MinS = "index.mins" [Pure, Commutative];
    /// The lesser, as unsigned numbers.
    MinU = "index.minu" [Pure, Commutative];
    /// Shifts left. A count of the width or more gives poison.
    Shl = "index.shl" [Pure];
    /// Shifts right, bringing in copies of the sign. A count of the width or more gives poison.
    ShrS = "index.shrs" [Pure];
    /// Shifts right, bringing in zeros. A count of the width or more gives poison.
    ShrU = "index.shru" [Pure];
    /// The bits that are set in both.
    And = "index.and" [Pure, Commutative];
    /// The bits that are set in either.
    Or = "index.or" [Pure, Commutative];
    /// The bits that are set in just one.
    Xor = "index.xor" [Pure, Commutative];
}

kiln_ir::ops! {
    /// Between `index` and an integer: truncates, or extends with the sign.
    CastS = "index.casts" {
        operands: { input: Integer },
        result: Integer,
        traits: [Pure],
        format: "$input attr-dict `:` type($input) `to` type($result)",
        verify: verify_cast,
        fold: fold::cast,
    }

    /// Between `index` and an integer: truncates, or extends with zeros.
    CastU = "index.castu" {
        operands: { input: Integer },
        result: Integer,
        traits: [Pure],
        format: "$input attr-dict `:` type($input) `to` type($result)",
        verify: verify_cast,
        fold: fold::cast,
    }

    /// Compares two indices.
    Cmp = "index.cmp" {
        operands: { lhs: Index, rhs: Index },
        attributes: { pred: Predicate },
        result: Bit = bit_type,
        traits: [Pure],
        format: "$pred `(` $lhs `,` $rhs `)` attr-dict",
        fold: fold::compare,
    }

    /// The width of `index` in bits.
    SizeOf = "index.sizeof" {
        result: Index = index_type,
        traits: [Pure],
        format: "attr-dict",
    }

    /// A number, which is truncated if `index` has 32 bits.
    Constant = "index.constant" {
        attributes: { value: IndexValue },
        result: Index = index_type,
        traits: [Pure, Constant],
        format: "attr-dict $value",
    }

    /// `true` or `false`: what a comparison folds to.
    BoolConstant = "index.bool.constant" {
        attributes: { value: BoolValue },
        result: Bit = bit_type,
        traits: [Pure, Constant],
        format: "attr-dict $value",
    }
}

/// Declares a kind of attribute that is an integer of one type, written without that type.
macro_rules! bare_integer {
    ($(#[$doc:meta])* $kind:ident: $ty:path as $value:ty, $description:literal, $read:expr) => {
        $(#[$doc])*
        pub enum $kind {}

        impl AttrKind for $kind {
            const SHAPE: AttrShape =
                AttrShape::required($description, AttrSyntax::Integer($ty), |_, attr| {
                    matches!(attr, Attr::Int(_, $ty))
                });
            type Value<'a> = $value;

            fn read(_: &Module, attr: Option<Attr>) -> $value {
                let read: fn(i64) -> $value = $read;
                read(attr.and_then(Attr::as_int).expect("a verified op has its value"))
            }

            fn write(_: &mut Module, value: $value) -> Option<Attr> {
                Some(Attr::int(value.into(), $ty))
            }
        }
    };
}

bare_integer! {
    /// The attribute `5 : index`.
    IndexValue: Type::INDEX as i64, "an index", |number| number
}

bare_integer! {
    /// The attribute `true` or `false`.
    BoolValue: Type::I1 as bool, "true or false", |number| number != 0
}

fn index_type(_: &Module, _: &OpState) -> Type {
    Type::INDEX
}

fn bit_type(_: &Module, _: &OpState) -> Type {
    Type::I1
}

fn verify_cast(op: impl Into<Op>, m: &Module) -> Result<(), String> {
    let op = op.into();
    let (from, to) = (m.ty(m.operands(op)[0]), m.ty(m.result(op)));
    if (from == Type::INDEX) == (to == Type::INDEX) {
        return Err(format!(
            "must be between index and an integer, not {from} and {to}"
        ));
    }
    Ok(())
}
