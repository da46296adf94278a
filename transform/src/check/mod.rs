//! What makes a script well-formed, beyond the verifier's rules. The interpreter trusts all of it.

mod calls;
mod shapes;

use kiln_ir::builtin::ModuleOp;
use kiln_ir::{Diagnostic, Module, Op, Pass, Span, SymbolTable};
use rustc_hash::FxHashSet;

pub use calls::named;

use crate::ops::{AnyOp, NamedSequence};
use crate::types::{HandleType, Kind};

type Checked<T> = Result<T, Box<Diagnostic>>;

/// A problem completes "'transform.x' op …".
type Check = Result<(), String>;

fn require(holds: bool, problem: &str) -> Check {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn error(m: &Module, op: Op, problem: &str) -> Diagnostic {
    Diagnostic::error(m.span(op), format!("'{}' op {problem}", m.def(op).name))
}

/// The modules in `m`, outer ones first. Each may hold a script beside other things.
pub fn libraries(m: &Module) -> Vec<Op> {
    let (mut found, mut next) = (vec![m.root()], 0);
    while let Some(&module) = found.get(next) {
        found.extend(m.children(module).filter(|&op| m.is::<ModuleOp>(op)));
        next += 1;
    }
    found
}

/// A script stands directly in a module, and not in a function.
pub fn no_strays(m: &Module) -> Checked<()> {
    let holders = libraries(m)
        .into_iter()
        .flat_map(|library| m.children(library));
    let holders = holders.filter(|&op| !m.is::<ModuleOp>(op) && AnyOp::of(m, op) == AnyOp::Foreign);
    let mut inner = holders.flat_map(|op| m.nested_ops(op));
    match inner.find(|&op| AnyOp::of(m, op) != AnyOp::Foreign) {
        Some(op) => Err(error(m, op, "must be in a 'transform.named_sequence'").into()),
        None => Ok(()),
    }
}

/// Checks the script in `library`. Gives each op with the position of each operand that it consumes.
pub fn script(
    m: &Module,
    library: Op,
    sequences: &SymbolTable,
    passes: &[Pass],
) -> Checked<FxHashSet<(Op, usize)>> {
    let outermost: Vec<Op> = (m.children(library))
        .filter(|&op| AnyOp::of(m, op) != AnyOp::Foreign)
        .collect();
    let ops: Vec<Op> = (outermost.iter())
        .flat_map(|&op| std::iter::once(op).chain(m.nested_ops(op)))
        .collect();
    let each = |check: &mut dyn FnMut(Op) -> Check| -> Checked<()> {
        (ops.iter()).try_for_each(|&op| Ok(check(op).map_err(|problem| error(m, op, &problem))?))
    };
    each(&mut |op| shapes::handle_types(m, op))?;
    each(&mut |op| shapes::shape(m, op, passes))?;
    each(&mut |op| calls::signatures(m, sequences, op))?;
    calls::refuse_recursion(m, sequences, &outermost)?;
    let consumed = calls::consumed_operands(m, sequences, &ops);
    each(&mut |op| calls::marks(m, op, &consumed))?;
    Ok(consumed)
}

/// The first sequence called `name`, after the module that holds it.
pub fn entry(m: &Module, name: &str) -> Checked<(Op, Op)> {
    let mut sequences = libraries(m).into_iter().flat_map(|library| {
        (m.children(library)).filter_map(move |op| Some((library, m.cast::<NamedSequence>(op)?)))
    });
    let Some((library, entry)) = sequences.find(|found| m.str(found.1.sym_name(m)) == name) else {
        let file = m.sources.files().next().map_or("", |file| &file.name);
        let message = format!("{file} has no 'transform.named_sequence @{name}'");
        return Err(Diagnostic::error(Span::UNKNOWN, message).into());
    };
    match (entry.types(m).0, entry.block(m)) {
        (&[root], Some(_)) if HandleType::of(m, root).map(HandleType::kind) == Some(Kind::Op) => {
            Ok((library, entry.0))
        }
        _ => Err(error(
            m,
            entry.0,
            "needs a body and one op handle to be the entry point",
        )
        .into()),
    }
}
