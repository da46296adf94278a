//! Values that LLVM needs no instruction for. Each is made at its first use, at the start of the
//! function, so a block that holds only these stays empty.

use kiln_dialects::builtin::Base;
use kiln_dialects::cir::{self, AnyOp, CastKind};
use kiln_dialects::index;
use kiln_dialects::llvm;
use kiln_ir::{Attr, AttrData, Block, Module, Op, Trait, Type, Value};
use rustc_hash::FxHashMap;

use super::{Lowered, Lowering, Values};
use crate::index_to_llvm;

/// The constants and allocas that start a function.
#[derive(Default)]
pub(super) struct Prologue {
    entry: Option<Block>,
    last: Option<Op>,
    numbers: FxHashMap<Attr, Value>,
}

impl Prologue {
    pub fn of(entry: Block) -> Prologue {
        Prologue {
            entry: Some(entry),
            ..Prologue::default()
        }
    }
}

pub(super) fn is_constant(m: &Module, op: Op) -> bool {
    let has_constant_operands = || m.operands(op).iter().all(|&v| m.constant(v).is_some());
    match AnyOp::of(m, op) {
        AnyOp::Poison(_) | AnyOp::AddressOf(_) => true,
        AnyOp::Splat(_) | AnyOp::Vector(_) => has_constant_operands(),
        AnyOp::Cast(cast) => {
            cast.kind(m) == CastKind::IndexToPointer && m.constant_int(cast.input(m)) == Some(0)
        }
        _ => m.has_trait(op, Trait::Constant) || m.is::<index::SizeOf>(op),
    }
}

impl Lowering<'_> {
    /// The lowered form of a value of the source.
    pub(super) fn value(&mut self, value: Value) -> Lowered<Value> {
        if let Some(&lowered) = self.values.get(&value) {
            return Ok(lowered);
        }
        let op = self.src.defining_op(value);
        let lowered = self.constant(op.expect("only constants are put off"))?;
        self.values.insert(value, lowered);
        Ok(lowered)
    }

    pub(super) fn values_of(&mut self, values: &[Value]) -> Lowered<Values> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn constant(&mut self, op: Op) -> Lowered<Value> {
        let src = self.src;
        let source_type = src.ty(src.result(op));
        let ty = self.ty(source_type)?;
        let number = |value| match src.constant(value) {
            Some(Attr::Int(number, _)) => Attr::int(number, ty.element()),
            other => other.expect("this was found to be constant"),
        };
        let is_event = || cir::handle_base(src, source_type) == Some(Base::Event);
        Ok(match AnyOp::of(src, op) {
            AnyOp::Poison(_) if self.is_host() || is_event() => self.zero(ty),
            AnyOp::Poison(_) => self.in_prologue(|this| llvm::Undef::build(&mut this.b, ty)),
            AnyOp::Cast(_) => self.zero(ty),
            AnyOp::AddressOf(op) => self.in_prologue(|this| this.address(op.global(src), ty)),
            AnyOp::Splat(op) => self.number(number(op.input(src)), ty),
            AnyOp::Vector(op) => {
                let lanes = op.lanes(src).iter().map(|&lane| number(lane)).collect();
                let lanes = self.b.intern_attr(AttrData::Elements(ty, lanes));
                self.shared(lanes, ty)
            }
            _ => index_to_llvm::lower(self, src.parts(op), ty)
                .unwrap_or_else(|| self.number(number(src.result(op)), ty)),
        })
    }

    /// `value` in every lane of `ty`.
    pub(super) fn number(&mut self, mut value: Attr, ty: Type) -> Value {
        if ty.is_vector() {
            let lanes = vec![value; ty.lanes() as usize];
            value = self.b.intern_attr(AttrData::Elements(ty, lanes));
        }
        self.shared(value, ty)
    }

    pub(super) fn int(&mut self, value: i64, ty: Type) -> Value {
        self.number(Attr::int(value, ty.element()), ty)
    }

    pub(super) fn zero(&mut self, ty: Type) -> Value {
        if ty.is_integer() {
            self.int(0, ty)
        } else if ty.is_float() {
            self.number(Attr::Float(0, ty.element()), ty)
        } else {
            self.in_prologue(|this| llvm::Zero::build(&mut this.b, ty))
        }
    }

    fn shared(&mut self, value: Attr, ty: Type) -> Value {
        if let Some(&known) = self.prologue.numbers.get(&value) {
            return known;
        }
        let constant = self.in_prologue(|this| llvm::Constant::build(&mut this.b, value, ty));
        self.prologue.numbers.insert(value, constant);
        constant
    }

    /// Puts the one op that `build` makes at the end of the prologue.
    pub(super) fn in_prologue(&mut self, build: impl FnOnce(&mut Self) -> Value) -> Value {
        let point = match self.prologue.last {
            Some(last) => self.b.after(last),
            None => self
                .b
                .start_of(self.prologue.entry.expect("a function is at hand")),
        };
        let value = self.at(point, build);
        self.prologue.last = self.b.defining_op(value);
        value
    }

    /// A vector of lanes that are not all constant.
    pub(super) fn vector(&mut self, lanes: &[Value], ty: Type) -> Value {
        let mut vector = llvm::Poison::build(&mut self.b, ty);
        for (position, &lane) in (0..).zip(lanes) {
            let position = self.int(position, Type::I32);
            vector = llvm::InsertElement::build(&mut self.b, vector, lane, position);
        }
        vector
    }
}
