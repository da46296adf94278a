//! Builds a module of the llvm dialect from one of cir and index.
//!
//! Code for SPIR means what clang's would. Host code runs lanes whose work-items are not active,
//! on whatever values they hold, so there no operand may make an op trap or give poison.

mod arithmetic;
mod builtins;
mod constants;
mod control;
mod division;
mod exponents;
mod functions;
mod globals;
mod host_builtins;
mod host_floats;
mod layout;
mod memory;
mod printf;
mod types;
mod x86;

use kiln_abi::target::Target;
use kiln_dialects::cir::{self, AnyOp};
use kiln_dialects::llvm::{self, Build};
use kiln_ir::{
    Builder, Diagnostic, InsertPoint, Module, Op, OpHandle, Report, Span, Symbol, SymbolTable,
    Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::index_to_llvm::{self, Emitter};

type Lowered<T> = Result<T, Diagnostic>;
type Values = SmallVec<[Value; 4]>;

/// `source` must be verified, and for the host hold no op that only a work-item can run.
pub fn to_llvm(source: &Module, target: Target) -> Result<Module, Report> {
    let mut module = Module::new(source.sources.clone());
    llvm::set_target(&mut module, target);
    let end = InsertPoint::End(module.body());
    let mut lowering = Lowering {
        src: source,
        b: Builder::new(&mut module, end, Span::UNKNOWN),
        target,
        symbols: source.symbol_table(),
        accesses: layout::Accesses::of(source),
        callees: FxHashMap::default(),
        externals: FxHashMap::default(),
        values: FxHashMap::default(),
        prologue: constants::Prologue::default(),
        flow: control::Flow::default(),
    };
    let outcome = lowering.module();
    outcome.map_err(|error| Report::new(&source.sources, [error]))?;
    Ok(module)
}

struct Lowering<'a> {
    src: &'a Module,
    b: Builder<'a>,
    target: Target,
    symbols: SymbolTable,
    accesses: layout::Accesses,
    /// What a call of each function of the source goes to.
    callees: FxHashMap<Symbol, llvm::Func>,
    /// The built-in and library functions that are declared so far.
    externals: FxHashMap<String, llvm::Func>,
    /// From the values of the function at hand to their lowered forms.
    values: FxHashMap<Value, Value>,
    prologue: constants::Prologue,
    flow: control::Flow,
}

impl Lowering<'_> {
    fn module(&mut self) -> Lowered<()> {
        let (src, bits) = (self.src, self.target.address_bits());
        if cir::declared_address_bits(src).is_some_and(|declared| declared != bits) {
            let message = format!("the IR was not made for {}-bit addresses", bits.bits());
            return Err(Diagnostic::error(Span::UNKNOWN, message));
        }
        let called = functions::called_functions(src);
        let mut bodies = Vec::new();
        for op in src.ops(src.body()) {
            self.b.location = src.span(op);
            match AnyOp::of(src, op) {
                AnyOp::Global(global) => self.global(global)?,
                AnyOp::Func(function) => bodies.extend(self.declare(function, &called)?),
                _ => return Err(self.misplaced(op)),
            }
        }
        bodies.into_iter().try_for_each(|body| self.define(body))
    }

    /// Lowers an op that neither holds a region nor ends one.
    fn plain_op(&mut self, op: Op) -> Lowered<()> {
        let src = self.src;
        let args = self.values_of(src.operands(op))?;
        let result = src.results(op).first().copied();
        let ty = result.map(|result| self.ty(src.ty(result))).transpose()?;
        let lowered = match (AnyOp::of(src, op), ty) {
            (AnyOp::Call(call), _) => self.call(call, &args)?,
            (AnyOp::CallBuiltin(call), _) => self.builtin(call, &args, ty)?,
            (AnyOp::Barrier(_), _) => self.barrier(args[0])?,
            (AnyOp::Fence(fence), _) => self.fence(fence.kind(src), args[0])?,
            (AnyOp::Prefetch(_), _) => {
                self.prefetch(args[0]);
                None
            }
            (_, Some(ty)) => Some(self.expression(op, &args, ty)?),
            (_, None) => return self.write(op, &args),
        };
        self.values.extend(result.zip(lowered));
        Ok(())
    }

    fn expression(&mut self, op: Op, args: &[Value], ty: Type) -> Lowered<Value> {
        if let Some(whole) = self.round_trip(op) {
            return Ok(whole);
        }
        let (src, b) = (self.src, &mut self.b);
        Ok(match AnyOp::of(src, op) {
            AnyOp::Binary(op) => self.binary(op, args[0], args[1]),
            AnyOp::Negate(_) => llvm::FNeg::build(b, args[0]),
            AnyOp::Compare(op) => arithmetic::compare(b, op.predicate(src), args[0], args[1]),
            AnyOp::Cast(op) => self.cast(op.kind(src), args[0], ty),
            AnyOp::Select(_) => llvm::Select::build(b, args[0], args[1], args[2]),
            AnyOp::Unlikely(_) => self.unlikely(args[0]),
            AnyOp::Splat(_) => b.splat(args[0], ty.lanes()),
            AnyOp::Vector(_) => self.vector(args, ty),
            AnyOp::Extract(_) => llvm::ExtractElement::build(b, args[0], args[1]),
            AnyOp::Insert(_) => llvm::InsertElement::build(b, args[0], args[2], args[1]),
            AnyOp::Shuffle(op) => llvm::ShuffleVector::build(b, args[0], args[1], op.picks(src)),
            AnyOp::Alloca(op) => self.alloca(op)?,
            AnyOp::Offset(op) => self.offset(op, args[0], args[1])?,
            AnyOp::Narrow(op) => self.narrow(op, args[0], ty)?,
            AnyOp::Load(op) => {
                let lowered = op.with_operands(src, args);
                self.load(op, lowered.address(src), lowered.mask(src), ty)
            }
            AnyOp::Atomic(op) => self.atomic(op, args[0], args[1]),
            AnyOp::CompareExchange(op) => self.compare_exchange(op, args[0], args[1], args[2]),
            AnyOp::WorkItem(op) => self.work_item(op.query(src), args[0], ty)?,
            _ => return self.index_op(op, args, ty),
        })
    }

    fn index_op(&mut self, op: Op, args: &[Value], ty: Type) -> Lowered<Value> {
        let parts = self.src.parts_with(op, args);
        index_to_llvm::lower(self, parts, ty).ok_or_else(|| self.misplaced(op))
    }

    fn is_host(&self) -> bool {
        matches!(self.target, Target::Host(_))
    }

    /// An error at the op that is being lowered.
    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.b.location, message)
    }

    fn misplaced(&self, op: Op) -> Diagnostic {
        let name = self.src.def(op).name;
        self.error(format!("'{name}' op cannot be lowered where it stands"))
    }

    /// Runs `build` with the builder at `point`.
    fn at<T>(&mut self, point: InsertPoint, build: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.b.point, point);
        let built = build(self);
        self.b.point = before;
        built
    }
}

impl<'a> Emitter<'a> for Lowering<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.b
    }

    fn integer(&mut self, value: i64, ty: Type) -> Value {
        self.int(value, ty)
    }

    fn division(&mut self, kind: llvm::BinaryKind, lhs: Value, rhs: Value) -> Value {
        self.divide(kind, lhs, rhs)
    }
}
