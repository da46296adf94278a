//! The ops that end a block, and hints for loops.

use kiln_ir::def::{Many, Maybe};
use kiln_ir::{Attr, AttrData, Block, Module, Name, Op, Type, Value};

use super::{Bit, DIALECT, Data, Func, Global, OpIndex};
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

/// A hint on the branch that goes back to the start of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Disable,
    /// By as much as seems best.
    Enable,
    Full,
    Count(u32),
}

const LOOP_ANNOTATION: Name = Name("loop_annotation");

impl Unroll {
    pub fn of(module: &Module, branch: Op) -> Option<Unroll> {
        let unroll = module.attr_entry(module.attr(branch, LOOP_ANNOTATION)?, "unroll")?;
        let number = |key| module.attr_entry(unroll, key).and_then(Attr::as_int);
        match (number("disable"), number("count"), number("full")) {
            (Some(-1), ..) => Some(Unroll::Disable),
            (_, Some(count), _) => u32::try_from(count).ok().map(Unroll::Count),
            (.., Some(-1)) => Some(Unroll::Full),
            (disable, ..) => disable.map(|_| Unroll::Enable),
        }
    }

    pub fn attach(self, module: &mut Module, branch: Op) {
        let (key, value) = match self {
            Unroll::Disable => ("disable", Attr::bool(true)),
            Unroll::Enable => ("disable", Attr::bool(false)),
            Unroll::Full => ("full", Attr::bool(true)),
            Unroll::Count(count) => ("count", Attr::int(count.into(), Type::I32)),
        };
        let mut wrap = |name, key, value| {
            module.intern_attr(AttrData::Dialect {
                name: Name(name),
                params: vec![(Some(Name(key)), value)],
            })
        };
        let unroll = wrap("", key, value);
        let annotation = wrap("llvm.loop_annotation", "unroll", unroll);
        module.set_attr(branch, LOOP_ANNOTATION, annotation);
    }
}

fn verify_branch(op: impl Into<Op>, m: &Module) -> Result<(), String> {
    edges(m, op.into()).try_for_each(|(block, args)| {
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
