//! Warnings about a function that is valid, but likely not what was meant.
//!
//! Each looks at one function, in time linear in its size, and says nothing where it is in doubt.

mod barriers;
mod flow;
mod slips;

use cranelift_entity::EntityRef;
use kiln_ir::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use crate::diagnostics::Diagnostics;
use crate::names::Names;
use crate::tree::{ExprId, ExprKind, Function, FunctionId, Linkage, StmtId, Tree, VariableId};
use crate::warning::Warning;

/// What is known of the functions so far.
#[derive(Default)]
pub struct Linter {
    with_barriers: FxHashSet<FunctionId>,
    called: FxHashSet<FunctionId>,
    /// The first expression and statement of the function that is being read.
    start: (usize, usize),
}

struct Lint<'a> {
    tree: &'a Tree,
    names: &'a Names,
    diagnostics: &'a mut Diagnostics,
    function: &'a Function,
    start: (usize, usize),
}

impl Linter {
    pub fn enter_function(&mut self, tree: &Tree) {
        self.start = (tree.exprs.len(), tree.stmts.len());
    }

    pub fn leave_function(
        &mut self,
        id: FunctionId,
        tree: &Tree,
        names: &Names,
        diagnostics: &mut Diagnostics,
    ) {
        let function = &tree.functions[id];
        let Some(body) = function.body.filter(|_| !diagnostics.has_errors()) else {
            return;
        };
        let mut lint = Lint {
            tree,
            names,
            diagnostics,
            function,
            start: self.start,
        };
        for expr in lint.exprs() {
            if let ExprKind::Call(callee, _) = tree.exprs[expr].kind {
                self.called.insert(callee);
            }
            if barriers::is_barrier(tree, expr, &self.with_barriers) {
                self.with_barriers.insert(id);
            }
        }
        lint.follow_flow(body);
        if self.with_barriers.contains(&id) {
            lint.find_divergent_barriers(body, &self.with_barriers);
        }
        lint.find_slips();
    }

    pub fn finish(&self, tree: &Tree, names: &Names, diagnostics: &mut Diagnostics) {
        for (id, function) in &tree.functions {
            let is_own = function.linkage == Linkage::Static && function.body.is_some();
            if is_own
                && !function.may_be_unused
                && !self.called.contains(&id)
                && !diagnostics.has_errors()
            {
                let message = format!(
                    "the function `{}` is never called",
                    names.get(function.name)
                );
                diagnostics.warning(Warning::UnusedFunction, function.span, message);
            }
        }
    }
}

impl<'a> Lint<'a> {
    /// The function's, in the order in which they were made.
    fn exprs(&self) -> impl Iterator<Item = ExprId> + use<> {
        (self.start.0..self.tree.exprs.len()).map(ExprId::new)
    }

    fn stmts(&self) -> impl Iterator<Item = StmtId> + use<> {
        (self.start.1..self.tree.stmts.len()).map(StmtId::new)
    }

    fn kind(&self, expr: ExprId) -> ExprKind {
        self.tree.exprs[expr].kind
    }

    fn span(&self, expr: ExprId) -> Span {
        self.tree.exprs[expr].span
    }

    fn name(&self, variable: VariableId) -> &'a str {
        self.names.get(self.tree.variables[variable].name)
    }

    /// The variable that `expr` is, or is the value of.
    fn variable(&self, expr: ExprId) -> Option<VariableId> {
        match self.kind(expr) {
            ExprKind::Variable(variable) => Some(variable),
            ExprKind::Load(place) => self.variable(place),
            _ => None,
        }
    }

    /// The variable that `place` is a part of, or all.
    fn root(&self, mut place: ExprId) -> Option<VariableId> {
        loop {
            place = match self.kind(place) {
                ExprKind::Variable(variable) => return Some(variable),
                ExprKind::Member(whole, _)
                | ExprKind::Swizzle(whole, _)
                | ExprKind::Lane(whole, _) => whole,
                _ => self.tree.subscript(place)?.array,
            };
        }
    }

    fn warn(&mut self, warning: Warning, span: Span, message: impl Into<String>) {
        self.diagnostics.warning(warning, span, message);
    }

    fn warn_with(
        &mut self,
        warning: Warning,
        (span, message): (Span, String),
        (other, label): (Span, &str),
    ) {
        self.diagnostics.warn(
            warning,
            Diagnostic::warning(span, message).with_label(other, label),
        );
    }
}
