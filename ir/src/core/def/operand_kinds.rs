//! What may follow an operand's name in a declaration: a constraint such as `Any` for one
//! operand, `Maybe<Any>` for an optional one, or `Many<Any>` for any number.

use std::marker::PhantomData;

use crate::{Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Maybe,
    Many,
}

/// The types that an operand or result may have.
#[derive(Clone, Copy)]
pub struct TypeRule {
    /// Completes "must be …".
    pub description: &'static str,
    pub allows: fn(Type) -> bool,
}

/// Declare one with [`constraints!`](crate::constraints).
pub trait Constraint {
    const RULE: TypeRule;
}

/// Declares constraints on types: `pub Mask = "made of i1", |ty| ty.element() == Type::I1;`
#[macro_export]
macro_rules! constraints {
    ($($vis:vis $name:ident = $description:literal, $allows:expr;)*) => {$(
        #[doc = concat!("A value that is ", $description, ".")]
        $vis enum $name {}
        impl $crate::def::Constraint for $name {
            const RULE: $crate::def::TypeRule =
                $crate::def::TypeRule { description: $description, allows: $allows };
        }
    )*};
}

constraints! {
    pub Any = "of any type", |_| true;
}

pub struct Maybe<C>(PhantomData<C>);
pub struct Many<C>(PhantomData<C>);

/// How a group of operands looks to an accessor and to a builder.
pub trait OperandKind {
    const ARITY: Arity;
    const RULE: TypeRule;
    type Values<'a>;
    fn view(operands: &[Value]) -> Self::Values<'_>;
    fn as_slice<'a>(values: &'a Self::Values<'_>) -> &'a [Value];
}

impl<C: Constraint> OperandKind for C {
    const ARITY: Arity = Arity::One;
    const RULE: TypeRule = C::RULE;
    type Values<'a> = Value;

    fn view(operands: &[Value]) -> Value {
        operands[0]
    }

    fn as_slice(value: &Value) -> &[Value] {
        std::slice::from_ref(value)
    }
}

impl<C: Constraint> OperandKind for Maybe<C> {
    const ARITY: Arity = Arity::Maybe;
    const RULE: TypeRule = C::RULE;
    type Values<'a> = Option<Value>;

    fn view(operands: &[Value]) -> Option<Value> {
        operands.first().copied()
    }

    fn as_slice(value: &Option<Value>) -> &[Value] {
        value.as_slice()
    }
}

impl<C: Constraint> OperandKind for Many<C> {
    const ARITY: Arity = Arity::Many;
    const RULE: TypeRule = C::RULE;
    type Values<'a> = &'a [Value];

    fn view(operands: &[Value]) -> &[Value] {
        operands
    }

    fn as_slice<'a>(values: &'a Self::Values<'_>) -> &'a [Value] {
        values
    }
}
