//! Semantic analysis: gives meaning to what the parser finds, and builds the tree.
//!
//! C cannot be parsed without knowing its declarations, so the parser calls [`Sema`] as it
//! goes. What is wrong is reported once, and then has the type `Invalid`, which fits anywhere.

mod assembly;
mod atomic;
mod bits;
mod bytes;
mod call;
mod conversion;
mod cursor;
mod declaration;
mod dot;
mod evaluate;
mod function;
mod groups;
mod initialiser;
mod intrinsic;
mod jump;
mod operators;
mod place;
mod primary;
mod printf;
mod prototype;
mod scope;
mod spaces;
mod sync;
mod tag;

use kiln_ir::{AddressSpace, Diagnostic, Span};

pub use self::assembly::Operand;
pub use self::cursor::Cursor;
pub use self::declaration::{Attributes, Declaration, Name, StorageClass};
pub use self::intrinsic::is_compiler_builtin;
pub use self::jump::Construct;
pub use self::scope::Entity;
pub use self::tag::{Members, TagKind};
use self::{call::Resolved, jump::Jumps, scope::Scopes};
use crate::constant::Constant;
use crate::diagnostics::Diagnostics;
use crate::lint::Linter;
use crate::names::Names;
use crate::tree::{Expr, ExprId, ExprKind, FunctionId, Stmt, StmtId, StmtKind, Tree};
use crate::types::{Kind, Scalar, Type, Types};
use crate::{Options, limits};

pub struct Sema<'a> {
    pub options: &'a Options,
    pub names: &'a mut Names,
    pub diagnostics: &'a mut Diagnostics,
    pub tree: Tree,
    /// `#pragma OPENCL FP_CONTRACT`
    pub contract: bool,
    /// The function whose body is being read.
    pub function: Option<FunctionId>,
    has_double: bool,
    has_half: bool,
    /// Where a pointer points if its type does not say.
    default_space: AddressSpace,
    /// The size of all static data so far.
    static_bytes: u64,
    repeated_parts: u64,
    scopes: Scopes,
    jumps: Jumps,
    resolved: Resolved,
    linter: Linter,
}

impl<'a> Sema<'a> {
    pub fn new(
        options: &'a Options,
        names: &'a mut Names,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Sema {
            options,
            scopes: Scopes::new(names.len()),
            names,
            diagnostics,
            tree: Tree::new(Types::new(options.address_bits)),
            contract: options.contract,
            function: None,
            has_double: options.accepts("cl_khr_fp64"),
            has_half: options.accepts("cl_khr_fp16"),
            default_space: if options.has_generic_space() {
                AddressSpace::Generic
            } else {
                AddressSpace::Private
            },
            static_bytes: 0,
            repeated_parts: 0,
            jumps: Jumps::default(),
            resolved: Resolved::default(),
            linter: Linter::default(),
        }
    }

    pub fn ty(&self, expr: ExprId) -> Type {
        self.tree.ty(expr)
    }

    pub fn span(&self, expr: ExprId) -> Span {
        self.tree.exprs[expr].span
    }

    fn kind(&self, expr: ExprId) -> ExprKind {
        self.tree.exprs[expr].kind
    }

    fn add(&mut self, kind: ExprKind, ty: impl Into<Type>, span: Span) -> ExprId {
        if self.tree.exprs.len() == limits::EXPRESSIONS {
            self.diagnostics
                .refuse_growth(span, "expressions", limits::EXPRESSIONS);
        }
        self.tree.exprs.push(Expr {
            kind,
            ty: ty.into(),
            span,
        })
    }

    /// `value` has the fixed form of `scalar`.
    fn add_constant(&mut self, value: Constant, scalar: Scalar, span: Span) -> ExprId {
        self.add(ExprKind::Constant(value), scalar, span)
    }

    pub fn integer(&mut self, value: i64, scalar: Scalar, span: Span) -> ExprId {
        let value = Constant::from_bits(Scalar::Long, value as u128);
        self.add_constant(value.convert(self.tree.types.fixed(scalar)), scalar, span)
    }

    pub fn invalid(&mut self, span: Span) -> ExprId {
        self.add(ExprKind::Invalid, Kind::Invalid, span)
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> ExprId {
        self.diagnostics.error(span, message);
        self.invalid(span)
    }

    /// Reports that an operand's type does not fit, unless that has been reported.
    /// `{}` in the message stands for the type.
    fn type_error(&mut self, span: Span, ty: Type, message: &str) -> ExprId {
        if !ty.is_invalid() {
            self.diagnostics
                .error(span, message.replace("{}", &self.show(ty)));
        }
        self.invalid(span)
    }

    /// Reports that Kiln lacks `what`. In a function that refuses only the kernels which reach it,
    /// and the rest of its body is not checked.
    pub fn unsupported(&mut self, span: Span, what: &str) {
        let error = Diagnostic::error(span, format!("{what} is not supported"));
        match self.function {
            Some(_) if self.diagnostics.stopped() => {}
            Some(id) => {
                self.tree.functions[id].refusal = Some(Box::new(error));
                self.diagnostics.muted = true;
            }
            None => self.diagnostics.push(error),
        }
    }

    fn show(&self, ty: Type) -> String {
        format!("`{}`", self.tree.types.display(ty, self.names))
    }

    /// The position that the next label or jump will have.
    pub fn next_mark(&self) -> u32 {
        self.tree.marks.len() as u32
    }

    /// Adds a statement that holds the marks from `first_mark` on.
    pub fn statement(&mut self, kind: StmtKind, span: Span, first_mark: u32) -> StmtId {
        let marks = first_mark..self.next_mark();
        self.tree.stmts.push(Stmt { kind, span, marks })
    }
}
