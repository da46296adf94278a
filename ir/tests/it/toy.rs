//! A dialect with one op of each shape that the tests need.

use kiln_ir::def::{Any, Many, SymbolName, SymbolRef};
use kiln_ir::{Attr, Builder, Folded, Module, Type, Value};

kiln_ir::dialect! {
    /// For tests.
    "toy" { ops: [Func, Scope, Constant, Add, Use, Call, Jump, Fork, End], materialize: materialize }
}

kiln_ir::ops! {
    /// A function, whose parameters are the arguments of its first block.
    Func = "toy.func" {
        attributes: { sym_name: SymbolName },
        regions: [body],
        traits: [IsolatedFromAbove],
        format: "$sym_name attr-dict-with-keyword $body",
    }

    /// Holds ops that may use the values around it.
    Scope = "toy.scope" {
        regions: [body],
        traits: [SingleBlock, NoTerminator],
        format: "attr-dict-with-keyword $body",
    }

    /// An `i32`.
    Constant = "toy.constant" {
        attributes: { value: Attr },
        result: Any,
        traits: [Pure, Constant],
        format: "attr-dict `:` type($result)",
    }

    /// A sum, which folds.
    Add = "toy.add" {
        operands: { lhs: Any, rhs: Any },
        result: Any,
        traits: [Pure, SameOperandsAndResultType],
        format: "$lhs `,` $rhs attr-dict `:` type($result)",
        fold: fold_add,
    }

    /// Keeps values alive.
    Use = "toy.use" {
        operands: { values: Many<Any> },
        format: "`(` $values `)` attr-dict",
    }

    /// Names a symbol.
    Call = "toy.call" {
        attributes: { callee: SymbolRef },
        format: "$callee attr-dict",
    }

    /// Goes to a block.
    Jump = "toy.jump" {
        successors: [dest],
        traits: [Terminator],
        format: "$dest attr-dict",
    }

    /// Goes to either block.
    Fork = "toy.fork" {
        successors: [left, right],
        traits: [Terminator],
        format: "$left `,` $right attr-dict",
    }

    /// Leaves a function.
    End = "toy.end" {
        traits: [Terminator],
        format: "attr-dict",
    }
}

fn materialize(b: &mut Builder, value: Attr, ty: Type) -> Option<Value> {
    Some(Constant::build(b, value, ty))
}

fn fold_add(op: Add, m: &Module) -> Option<Folded> {
    let (lhs, rhs) = (op.lhs(m), m.constant_int(op.rhs(m))?);
    match m.constant_int(lhs) {
        Some(number) => Some(Folded::Constant(Attr::int(number + rhs, m.ty(lhs)))),
        None => (rhs == 0).then_some(Folded::Value(lhs)),
    }
}
