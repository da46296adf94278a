//! The ops that end a block.

use kiln_ir::def::{Many, Maybe};
use kiln_ir::{Attr, Block, Module, Op, Value};

use super::{Bit, DIALECT, Data, Func, Global, OpIndex, loop_annotation};
use crate::checks::require_types;

kiln_ir::ops! {
    /// Goes to a block, and gives it its arguments.
    Br = "llvm.br" {
        operands: { args: Many<Data> },
        extras: { loop_annotation: Option<Attr> },
        successors: [dest],
        traits: [Terminator],
        format: "$dest ( `(` $args^ `:` type($args) `)` )? attr-dict",
        verify: verify_branch,
    }

    /// Goes to one of two blocks, which may be the same one with different arguments.
    CondBr = "llvm.cond_br" {
        operands: { condition: Bit, true_args: Many<Data>, false_args: Many<Data> },
        extras: { loop_annotation: Option<Attr> },
        successors: [true_dest, false_dest],
        traits: [Terminator],
        format: "$condition `,` $true_dest ( `(` $true_args^ `:` type($true_args) `)` )? \
            `,` $false_dest ( `(` $false_args^ `:` type($false_args) `)` )? attr-dict",
        verify: verify_branch,
    }

    /// Leaves a function, or gives a global its first value.
    Return = "llvm.return" {
        operands: { value: Maybe<Data> },
        traits: [Terminator],
        format: "attr-dict ( $value^ `:` type($value) )?",
        verify: verify_return,
    }

    /// A place that is never reached.
    Unreachable = "llvm.unreachable" {
        traits: [Terminator],
        format: "attr-dict",
    }
}

/// The blocks that `op` may go to, each with the arguments that it gets.
pub fn edges(module: &Module, op: Op) -> impl Iterator<Item = (Block, &[Value])> {
    let args = match module.cast::<CondBr>(op) {
        Some(branch) => [branch.true_args(module), branch.false_args(module)],
        None => [module.operands(op), &[]],
    };
    module.successors(op).iter().copied().zip(args)
}

fn verify_branch(op: impl Into<Op>, m: &Module) -> Result<(), String> {
    let op = op.into();
    loop_annotation::verify(m, op)?;
    edges(m, op).try_for_each(|(block, args)| {
        require_types(m, args, &m.types_of(m.args(block)), "the block's arguments")
    })
}

fn verify_return(op: Return, m: &Module) -> Result<(), String> {
    let owner = m.parent_op(op.0).unwrap_or(op.0);
    let wanted = match (m.cast::<Func>(owner), m.cast::<Global>(owner)) {
        (Some(func), _) => func.result_type(m),
        (_, Some(global)) => Some(global.global_type(m)),
        _ => return Err("must be in an 'llvm.func' or 'llvm.mlir.global'".into()),
    };
    require_types(m, m.operands(op.0), wanted.as_slice(), "the result")
}
