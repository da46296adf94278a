//! What makes a script well-formed, beyond the verifier's rules. The interpreter trusts all of it.

mod calls;
mod shapes;

use kiln_ir::{Diagnostic, Module, Op, Span, SymbolTable};
use rustc_hash::FxHashSet;

pub use calls::named;

use crate::ops::NamedSequence;
use crate::types::{HandleType, Kind};

type Checked<T> = Result<T, Box<Diagnostic>>;

/// A problem completes "'transform.x' op …".
type Check = Result<(), String>;

const ENTRY: &str = "__transform_main";

fn require(holds: bool, problem: &str) -> Check {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn error(m: &Module, op: Op, problem: &str) -> Diagnostic {
    Diagnostic::error(m.span(op), format!("'{}' op {problem}", m.def(op).name))
}

/// Gives each op with the position of each operand that it consumes.
pub fn script(m: &Module, sequences: &SymbolTable) -> Checked<FxHashSet<(Op, usize)>> {
    let ops = m.nested_ops(m.root());
    let each = |check: &mut dyn FnMut(Op) -> Check| -> Checked<()> {
        (ops.iter()).try_for_each(|&op| Ok(check(op).map_err(|problem| error(m, op, &problem))?))
    };
    each(&mut |op| shapes::handle_types(m, op))?;
    each(&mut |op| shapes::shape(m, op))?;
    each(&mut |op| calls::signatures(m, sequences, op))?;
    calls::refuse_recursion(m, sequences)?;
    let consumed = calls::consumed_operands(m, sequences, &ops);
    each(&mut |op| calls::marks(m, op, &consumed))?;
    Ok(consumed)
}

/// The sequence that a schedule starts at. `file` is for the message.
pub fn entry(m: &Module, file: &str) -> Checked<Op> {
    let Some(entry) = m.lookup(ENTRY).and_then(|op| m.cast::<NamedSequence>(op)) else {
        let message = format!("{file} has no 'transform.named_sequence @{ENTRY}'");
        return Err(Diagnostic::error(Span::UNKNOWN, message).into());
    };
    match (entry.types(m).0, entry.block(m)) {
        (&[root], Some(_)) if HandleType::of(m, root).map(HandleType::kind) == Some(Kind::Op) => {
            Ok(entry.0)
        }
        _ => Err(error(
            m,
            entry.0,
            "needs a body and one op handle to be the entry point",
        )
        .into()),
    }
}
