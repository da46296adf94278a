//! The checked program. Every expression has its type, and every conversion is spelled out.

use std::ops::Range;

use cranelift_entity::{EntityList, ListPool, PrimaryMap, entity_impl};
use kiln_dialects::builtin::Overload;
use kiln_dialects::cir::{AtomicKind, FenceKind};
use kiln_dialects::llvm::LoopHints;
use kiln_ir::{AddressSpace, Diagnostic, Span};
use smallvec::{SmallVec, smallvec};

use crate::constant::Constant;
use crate::names::Symbol;
use crate::operator::{Arithmetic, Comparison, Logical};
use crate::types::{Type, Types, ids};

ids!(ExprId, StmtId, VariableId, FunctionId, LabelId, OverloadId);

pub struct Tree {
    pub types: Types,
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub lists: ListPool<ExprId>,
    pub stmts: PrimaryMap<StmtId, Stmt>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub overloads: PrimaryMap<OverloadId, Overload>,
    pub labels: PrimaryMap<LabelId, Label>,
    /// Every label and jump to one, in source order.
    pub marks: Vec<Mark>,
}

/// Arenas for the expressions and statements of one function.
#[derive(Default)]
pub struct Code {
    exprs: PrimaryMap<ExprId, Expr>,
    lists: ListPool<ExprId>,
    stmts: PrimaryMap<StmtId, Stmt>,
}

impl Code {
    pub fn clear(&mut self) {
        self.exprs.clear();
        self.lists.clear();
        self.stmts.clear();
    }
}

impl Tree {
    pub fn swap_code(&mut self, other: &mut Code) {
        std::mem::swap(&mut self.exprs, &mut other.exprs);
        std::mem::swap(&mut self.lists, &mut other.lists);
        std::mem::swap(&mut self.stmts, &mut other.stmts);
    }

    pub fn new(types: Types) -> Tree {
        Tree {
            types,
            exprs: PrimaryMap::new(),
            lists: ListPool::new(),
            stmts: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            functions: PrimaryMap::new(),
            overloads: PrimaryMap::new(),
            labels: PrimaryMap::new(),
            marks: Vec::new(),
        }
    }

    pub fn ty(&self, expr: ExprId) -> Type {
        self.exprs[expr].ty
    }

    pub fn list(&self, list: EntityList<ExprId>) -> &[ExprId] {
        list.as_slice(&self.lists)
    }

    pub fn constant(&self, expr: ExprId) -> Option<Constant> {
        match self.exprs[expr].kind {
            ExprKind::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The expressions that `expr` is made of, in the order of the source.
    pub fn operands(&self, expr: ExprId) -> SmallVec<[ExprId; 4]> {
        use ExprKind::*;
        match self.exprs[expr].kind {
            Invalid | Constant(_) | Variable(_) | Literal(..) | Previous | Fence(_) | Block(..) => {
                smallvec![]
            }
            Deref(a)
            | Member(a, _)
            | Swizzle(a, _)
            | Load(a)
            | AddressOf(a)
            | Convert(a)
            | Reinterpret(a)
            | Splat(a)
            | Negate(a)
            | Narrow(a) => smallvec![a],
            Lane(a, b)
            | Arithmetic {
                left: a, right: b, ..
            }
            | Compare(_, a, b)
            | Logical(_, a, b)
            | Comma(a, b)
            | Offset(a, b)
            | Distance(a, b)
            | Assign(a, b)
            | Update {
                target: a,
                value: b,
                ..
            } => smallvec![a, b],
            Conditional {
                test: a,
                then: b,
                otherwise: c,
            }
            | Bytes(_, [a, b, c]) => smallvec![a, b, c],
            Vector(list) | Call(_, list) | Builtin(_, list) | Atomic(_, list) => {
                self.list(list).into()
            }
        }
    }

    /// `None` unless `place` is an element of an array whose length is known.
    pub fn subscript(&self, place: ExprId) -> Option<Subscript> {
        let ExprKind::Deref(pointer) = self.exprs[place].kind else {
            return None;
        };
        let (start, index) = match self.exprs[pointer].kind {
            ExprKind::Offset(start, index) => (start, Some(index)),
            _ => (pointer, None),
        };
        let ExprKind::AddressOf(array) = self.exprs[start].kind else {
            return None;
        };
        let (element, length) = self.types.array(self.ty(array))?;
        (element.kind == self.ty(place).kind).then_some(Subscript {
            array,
            index,
            length: length?,
        })
    }

    /// Whether the expression stands for memory.
    pub fn is_place(&self, mut expr: ExprId) -> bool {
        loop {
            expr = match self.exprs[expr].kind {
                ExprKind::Variable(_) | ExprKind::Deref(_) | ExprKind::Literal(..) => return true,
                ExprKind::Member(whole, _)
                | ExprKind::Swizzle(whole, _)
                | ExprKind::Lane(whole, _) => whole,
                _ => return false,
            };
        }
    }
}

pub struct Subscript {
    pub array: ExprId,
    /// `None` for `*array`.
    pub index: Option<ExprId>,
    pub length: u64,
}

#[derive(Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum ExprKind {
    Invalid,
    Constant(Constant),
    Variable(VariableId),
    /// A compound literal, and the statement that fills it.
    Literal(VariableId, StmtId),
    Deref(ExprId),
    /// The part of a struct or union at a byte offset.
    Member(ExprId, u64),
    Swizzle(ExprId, SwizzleMask),
    /// `vector[index]`
    Lane(ExprId, ExprId),
    Load(ExprId),
    AddressOf(ExprId),
    /// To this expression's type; lane by lane for vectors.
    Convert(ExprId),
    Reinterpret(ExprId),
    Splat(ExprId),
    /// The lanes of these scalars and vectors, one after another.
    Vector(EntityList<ExprId>),
    Negate(ExprId),
    /// Both operands have the result's type.
    Arithmetic {
        operator: Arithmetic,
        left: ExprId,
        right: ExprId,
        may_contract: bool,
    },
    Compare(Comparison, ExprId, ExprId),
    Logical(Logical, ExprId, ExprId),
    /// With a vector as the test, both sides are computed and each lane picks one.
    Conditional {
        test: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Comma(ExprId, ExprId),
    /// A pointer, moved by a number of elements.
    Offset(ExprId, ExprId),
    /// The number of elements from the second pointer to the first.
    Distance(ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// Stores `value`, in which `Previous` stands for what `target` held.
    Update {
        target: ExprId,
        value: ExprId,
        yields_previous: bool,
    },
    Previous,
    Call(FunctionId, EntityList<ExprId>),
    Builtin(OverloadId, EntityList<ExprId>),
    Atomic(AtomicCall, EntityList<ExprId>),
    /// Takes the target, the source or the byte to fill with, and the size. Gives the target.
    Bytes(ByteOperation, [ExprId; 3]),
    /// Orders this work-item's accesses to local and global memory.
    Fence(FenceKind),
    /// A generic pointer as one of this expression's type, or null if it points elsewhere.
    Narrow(ExprId),
    /// `({ … })`, and the variable in which the block leaves its value.
    Block(StmtId, Option<VariableId>),
}

/// `memcpy`, `memmove` and `memset`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ByteOperation {
    Copy,
    Move,
    Fill,
}

/// One of C11's atomic functions. Its operands are the object's address and the values.
#[derive(Clone, Copy)]
pub struct AtomicCall {
    pub operation: AtomicOperation,
    /// What keeps earlier accesses before it, and later ones after it.
    pub before: Option<FenceKind>,
    pub after: Option<FenceKind>,
}

#[derive(Clone, Copy)]
pub enum AtomicOperation {
    /// Gives the old value. For a float, a minimum or maximum counts as signed.
    Update(AtomicKind),
    /// Stores `~(old & value)`, and gives the old value.
    Nand,
    /// `(object, expected, desired)`; gives whether it wrote.
    CompareExchange,
}

/// Up to sixteen lane numbers. In a vector of three, lane 3 has no value.
#[derive(Clone, Copy, Default)]
pub struct SwizzleMask(u64);

impl SwizzleMask {
    pub fn get(self, position: u8) -> u8 {
        (self.0 >> (4 * position) & 15) as u8
    }

    pub fn take(self, count: u8) -> impl Iterator<Item = u8> {
        (0..count).map(move |position| self.get(position))
    }
}

impl FromIterator<u8> for SwizzleMask {
    fn from_iter<I: IntoIterator<Item = u8>>(lanes: I) -> SwizzleMask {
        let shifted = lanes
            .into_iter()
            .zip(0..16)
            .map(|(lane, at)| u64::from(lane) << (4 * at));
        SwizzleMask(shifted.sum())
    }
}

pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
    /// The part of [`Tree::marks`] that lies within it.
    pub marks: Range<u32>,
}

pub enum StmtKind {
    Expression(ExprId),
    Initialise(VariableId, Initialiser),
    /// The variable starts as a copy of one that has static data.
    Copy {
        to: VariableId,
        from: VariableId,
    },
    Block(Vec<StmtId>),
    /// A whole chain of `else if`, so that its length adds no depth.
    If {
        arms: Vec<(ExprId, StmtId)>,
        otherwise: Option<StmtId>,
    },
    Loop(Loop),
    Switch(Switch),
    /// Only the label; what it marks is the next statement of the block.
    Label(LabelId),
    Goto(LabelId),
    Break,
    Continue,
    Return(Option<ExprId>),
}

pub struct Loop {
    pub test: Option<ExprId>,
    /// `do … while`
    pub tests_last: bool,
    pub step: Option<ExprId>,
    pub body: StmtId,
    pub hints: LoopHints,
}

pub struct Switch {
    pub value: ExprId,
    pub body: StmtId,
    pub cases: Vec<LabelId>,
    /// Whether the body is a block whose only labels are its cases, none of them nested.
    pub is_flat: bool,
}

pub struct Label {
    pub kind: LabelKind,
    /// Its own position among the marks, once it is defined.
    pub mark: Option<u32>,
    /// The positions of the first and the last jump to it.
    pub jumps: Option<(u32, u32)>,
}

impl Label {
    pub fn is_entered_from_outside(&self, marks: &Range<u32>) -> bool {
        self.jumps
            .is_some_and(|(first, last)| first < marks.start || last >= marks.end)
    }
}

#[derive(Clone, Copy)]
pub enum LabelKind {
    Named,
    Default,
    /// The lowest and the highest value, which differ in `case 1 ... 5`.
    Case(Constant, Constant),
}

#[derive(Clone, Copy)]
pub enum Mark {
    Label(LabelId),
    Goto(LabelId),
    Switch,
}

/// Parts of an object, at byte offsets. Later ones overwrite earlier ones, and the rest is zero.
pub type Initialiser = Vec<(u64, Part)>;

#[derive(Clone, Copy)]
pub enum Part {
    Value(ExprId),
    Zeros(Type),
}

pub struct Variable {
    pub name: Symbol,
    pub ty: Type,
    pub span: Span,
    pub align: Option<u64>,
    pub storage: Storage,
    /// Whether other sources of the program can name it.
    pub is_external: bool,
    /// The value of a scalar that can never change.
    pub constant: Option<Constant>,
    /// What an attribute said. Types do not tell `global_device` and `global_host` from `global`.
    pub declared_space: Option<AddressSpace>,
    /// How often the source names it. The attribute `unused` counts as once.
    pub mentions: u32,
    /// Where its block ends, unless that is the function's.
    pub scope_end: Option<u32>,
}

pub enum Storage {
    /// One for each call of the function.
    Automatic,
    /// `local` memory, shared by a work-group.
    Group,
    Static(StaticData),
    /// Static, but not defined so far.
    External,
}

/// The initial contents of a static variable.
#[derive(Default)]
pub struct StaticData {
    pub bytes: Vec<u8>,
    /// By byte offset, the pointers in it: a variable and a byte offset into that.
    pub pointers: std::collections::BTreeMap<u64, (VariableId, i64)>,
}

/// Who can call a function's body. Of all its declarations, the greatest holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    /// Only this source, while others may have their own.
    Inline,
    /// Every source of the program.
    External,
    /// Every source, unless one has an external body.
    Weak,
    /// Only this source.
    Static,
}

impl Linkage {
    pub fn is_shared(self) -> bool {
        matches!(self, Linkage::External | Linkage::Weak)
    }
}

/// `work_group_size_hint` and `vec_type_hint`, which only the host can ask about.
#[derive(Clone, Copy, Default)]
pub struct KernelHints {
    pub local_size: Option<[u32; 3]>,
    pub vector_type: Option<Type>,
}

pub struct Function {
    pub name: Symbol,
    pub span: Span,
    pub result: Type,
    pub parameters: Vec<VariableId>,
    pub body: Option<StmtId>,
    /// The named variables that its body declares.
    pub locals: Vec<VariableId>,
    pub may_be_unused: bool,
    pub is_kernel: bool,
    pub linkage: Linkage,
    pub is_overloadable: bool,
    pub no_inline: bool,
    /// The function of the same name that was declared before this one.
    pub overloads: Option<FunctionId>,
    pub required_local_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    pub hints: KernelHints,
    /// Whether `body` has been dropped, as nothing seemed to call it.
    pub is_dropped: bool,
    /// What it uses that Kiln does not support. Then its body is empty.
    pub refusal: Option<Box<Diagnostic>>,
}
