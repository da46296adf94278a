//! Writes a checked tree as cir.
//!
//! Every variable gets memory, which the optimiser turns into values. Functions and static
//! variables are written when something first refers to them, so unused ones cost nothing here.

mod atomic;
mod builtin;
mod bytes;
mod debug;
mod expression;
mod function;
mod global;
mod goto;
mod handle;
mod memory;
mod numbers;
mod recursion;
mod refusal;
mod signature;
mod statement;
mod switch;
mod wide;

use cranelift_entity::SecondaryMap;
use kiln_abi::debug::Declarations;
use kiln_dialects::cir::{self, Break, Flags, If, Scope, Yield};
use kiln_ir::{Block, Builder, InsertPoint, Module, Op, Span, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use self::function::Frame;
use self::goto::Jump;
use self::memory::Place;
use self::recursion::Calls;
pub use self::refusal::Refusal;
use crate::diagnostics::Diagnostics;
use crate::names::{Names, Symbol};
use crate::tree::{FunctionId, LabelId, Tree, VariableId};
use crate::types::{Kind, Scalar, Type};
use crate::{Options, limits};

struct Emitter<'a> {
    b: Builder<'a>,
    tree: &'a Tree,
    names: &'a Names,
    diagnostics: &'a mut Diagnostics,
    options: &'a Options,
    float_flags: Flags,
    functions: SecondaryMap<FunctionId, Option<cir::Func>>,
    /// The functions that have been declared, in that order.
    declared: Vec<FunctionId>,
    calls: Calls,
    globals: SecondaryMap<VariableId, Option<kiln_ir::Symbol>>,
    /// Globals that have a name, but no definition yet.
    wanted_globals: Vec<VariableId>,
    used_names: FxHashSet<kiln_ir::Symbol>,
    /// The memory of each automatic variable.
    slots: SecondaryMap<VariableId, Option<Place>>,
    /// How a `goto` here reaches each label.
    routes: SecondaryMap<LabelId, Option<Jump>>,
    frame: Frame,
    declarations: &'a mut Declarations,
    debug_types: FxHashMap<Kind, u32>,
    /// The blocks around the current one, outermost first.
    outer_blocks: Vec<Block>,
    block: Block,
}

/// What the module itself does not tell.
pub struct Emitted {
    pub weak_functions: Vec<Op>,
    pub refusals: Vec<Refusal>,
}

/// A function is needed whose tree was not kept.
pub struct MissingBody;

pub fn emit(
    (module, declarations): (&mut Module, &mut Declarations),
    tree: &Tree,
    names: &Names,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<Emitted, MissingBody> {
    cir::set_address_bits(module, options.address_bits);
    let block = module.body();
    let mut emitter = Emitter {
        b: Builder::new(module, InsertPoint::End(block), Span::UNKNOWN),
        tree,
        names,
        diagnostics,
        options,
        float_flags: options.all_float_flags(),
        functions: SecondaryMap::new(),
        declared: Vec::new(),
        calls: Calls::new(),
        globals: SecondaryMap::new(),
        wanted_globals: Vec::new(),
        used_names: FxHashSet::default(),
        slots: SecondaryMap::new(),
        routes: SecondaryMap::new(),
        frame: Frame::default(),
        declarations,
        debug_types: FxHashMap::default(),
        outer_blocks: Vec::new(),
        block,
    };
    emitter.define_functions()?;
    emitter.define_globals();
    recursion::report_cycles(tree, &emitter.calls, names, emitter.diagnostics);
    Ok(Emitted {
        weak_functions: emitter.weak_functions(),
        refusals: emitter.remove_refused(),
    })
}

impl Emitter<'_> {
    /// The type of a value. A struct or union is handled by its address.
    fn ir_type(&mut self, ty: Type) -> kiln_ir::Type {
        match ty.kind {
            Kind::Scalar(scalar) => scalar_type(scalar),
            Kind::Vector(scalar, lanes) => scalar_type(scalar).vector(lanes.into()),
            Kind::Handle(handle) => cir::handle_type(&mut self.b, handle.base()),
            _ => kiln_ir::Type::ptr(
                self.tree
                    .types
                    .pointee(ty)
                    .unwrap_or(ty.unqualified())
                    .address_space(),
            ),
        }
    }

    /// `name` if it is free, and else with a number that no C name can have.
    fn unique_name(&mut self, name: Symbol) -> String {
        let is_unnamed = name == Symbol::EMPTY;
        let stem = if is_unnamed {
            "literal"
        } else {
            self.names.get(name)
        };
        let number = self.used_names.len();
        let text = match self.options.part {
            Some(part) => format!("{stem}.{part}.{number}"),
            None if is_unnamed || self.used_names.contains(&self.b.symbol(stem)) => {
                format!("{stem}.{number}")
            }
            None => stem.to_owned(),
        };
        self.used_names.insert(self.b.symbol(&text));
        text
    }

    /// Whether this is one of several sources, so that names with external linkage matter.
    fn is_part(&self) -> bool {
        self.options.part.is_some()
    }

    /// Whether the current block has its terminator, so that what follows cannot run.
    fn has_ended(&self) -> bool {
        self.b.terminator(self.block).is_some()
    }

    fn enter(&mut self, block: Block) {
        if self.outer_blocks.len() == limits::REGION_NESTING {
            let message = format!(
                "control flow is nested too deeply: the limit is {}",
                limits::REGION_NESTING
            );
            self.diagnostics.fatal(self.b.location, message);
        }
        self.outer_blocks
            .push(std::mem::replace(&mut self.block, block));
        self.b.point = InsertPoint::End(block);
    }

    /// Returns to the outer block, having ended this one with `end` unless it has ended.
    fn leave(&mut self, end: impl FnOnce(&mut Builder)) {
        if !self.has_ended() {
            end(&mut self.b);
        }
        self.block = self.outer_blocks.pop().unwrap_or(self.block);
        self.b.point = InsertPoint::End(self.block);
    }

    /// Opens a scope, and gives its label.
    fn open_scope(&mut self) -> Value {
        let scope = Scope::create(&mut self.b, &[]);
        self.enter(scope.block(&self.b));
        scope.label(&self.b)
    }

    fn close_scope(&mut self, label: Value) {
        self.leave(|b| _ = Break::build(b, label, &[]));
    }

    fn scope(&mut self, body: impl FnOnce(&mut Self, Value)) {
        let label = self.open_scope();
        body(self, label);
        self.close_scope(label);
    }

    /// An `if`. `arm` writes the side for true and then the one for false, and gives the result.
    fn branch(
        &mut self,
        condition: Value,
        ty: Option<kiln_ir::Type>,
        mut arm: impl FnMut(&mut Self, bool) -> Option<Value>,
    ) -> If {
        let op = If::create(&mut self.b, condition, ty.as_slice());
        for (side, block) in [
            (true, op.then_block(&self.b)),
            (false, op.else_block(&self.b)),
        ] {
            self.enter(block);
            let result = arm(self, side);
            self.leave(|b| _ = Yield::build(b, result.as_slice()));
        }
        op
    }

    /// An `if` that has a result.
    fn choose(
        &mut self,
        condition: Value,
        ty: kiln_ir::Type,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let op = self.branch(condition, Some(ty), |this, side| Some(arm(this, side)));
        op.results(&self.b)[0]
    }

    /// An `if` without a result.
    fn either(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool)) {
        self.branch(condition, None, |this, side| {
            arm(this, side);
            None
        });
    }

    /// Runs `body` only if `condition` is `wanted`.
    fn when(&mut self, condition: Value, wanted: bool, mut body: impl FnMut(&mut Self)) {
        self.either(condition, |this, side| {
            if side == wanted {
                body(this);
            }
        });
    }
}

/// A `bool` is a byte that holds zero or one, and a `long long` a vector of its two words.
fn scalar_type(scalar: Scalar) -> kiln_ir::Type {
    match scalar {
        Scalar::Size | Scalar::PtrDiff => kiln_ir::Type::INDEX,
        Scalar::Half => kiln_ir::Type::F16,
        Scalar::Float => kiln_ir::Type::F32,
        Scalar::Double => kiln_ir::Type::F64,
        Scalar::LongLong | Scalar::ULongLong => kiln_ir::Type::I64.vector(2),
        _ => kiln_ir::Type::int(scalar.fixed_bits()),
    }
}
