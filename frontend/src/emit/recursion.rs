//! OpenCL C has no recursion: finds the cycles among calls.

use cranelift_entity::SecondaryMap;
use kiln_ir::{Diagnostic, Span};

use crate::diagnostics::Diagnostics;
use crate::names::Names;
use crate::tree::{FunctionId, Tree};

/// For each function, whom it calls and where.
pub type Calls = SecondaryMap<FunctionId, Vec<(FunctionId, Span)>>;

#[derive(Clone, Copy, Default)]
enum Visit {
    #[default]
    NotYet,
    /// At this position of the path.
    OnPath(usize),
    Done,
}

pub fn report_cycles(tree: &Tree, calls: &Calls, names: &Names, diagnostics: &mut Diagnostics) {
    let mut visits: SecondaryMap<FunctionId, Visit> = SecondaryMap::new();
    for root in tree.functions.keys() {
        if !matches!(visits[root], Visit::NotYet) {
            continue;
        }
        // Each function on the path, with how many of its calls have been followed.
        let mut path = vec![(root, 0)];
        visits[root] = Visit::OnPath(0);
        while let Some((caller, followed)) = path.last_mut() {
            let Some(&(callee, _)) = calls[*caller].get(*followed) else {
                visits[*caller] = Visit::Done;
                path.pop();
                continue;
            };
            *followed += 1;
            match visits[callee] {
                Visit::NotYet => {
                    visits[callee] = Visit::OnPath(path.len());
                    path.push((callee, 0));
                }
                Visit::OnPath(start) => {
                    diagnostics.push(cycle_error(&path[start..], tree, calls, names));
                    // One error for each function, however often it is called.
                    visits[callee] = Visit::Done;
                }
                Visit::Done => {}
            }
            if diagnostics.stopped() {
                return;
            }
        }
    }
}

fn cycle_error(
    cycle: &[(FunctionId, usize)],
    tree: &Tree,
    calls: &Calls,
    names: &Names,
) -> Diagnostic {
    const MOST_MARKED: usize = 8;
    let name = |id: FunctionId| format!("`{}`", names.get(tree.functions[id].name));
    let call = |&(caller, followed): &(FunctionId, usize)| calls[caller][followed - 1];
    let chain: Vec<String> = cycle
        .iter()
        .chain(&cycle[..1])
        .map(|step| name(step.0))
        .collect();
    let message = format!("OpenCL C does not allow recursion: {}", chain.join(" -> "));
    let error = Diagnostic::error(call(&cycle[0]).1, message);
    cycle.iter().take(MOST_MARKED).fold(error, |error, step| {
        let (callee, span) = call(step);
        error.with_label(span, format!("{} calls {}", name(step.0), name(callee)))
    })
}
