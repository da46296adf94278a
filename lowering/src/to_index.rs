//! Turns cir's scalar arithmetic on `index` into the index dialect, which has no vectors.

use kiln_dialects::cir::{self, AnyOp, BinaryKind, CastKind};
use kiln_dialects::index::{self, Arithmetic};
use kiln_ir::{Builder, Module, Op, Type, Value};

pub fn to_index(module: &mut Module) {
    for op in module.nested_ops(module.root()) {
        if let Some(value) = convert(&mut Builder::before(module, op), op) {
            module.replace_op(op, &[value]);
        }
    }
}

fn convert(b: &mut Builder, op: Op) -> Option<Value> {
    match AnyOp::of(b, op) {
        AnyOp::Constant(op) if b.ty(op.result(b)) == Type::INDEX => {
            let value = op.value(b).as_int()?;
            Some(index::Constant::build(b, value))
        }
        AnyOp::Binary(op) if b.ty(op.lhs(b)) == Type::INDEX => {
            let (lhs, rhs) = (op.lhs(b), op.rhs(b));
            Some(arithmetic(op.kind(b))?.build(b, lhs, rhs))
        }
        AnyOp::Compare(op) if b.ty(op.lhs(b)) == Type::INDEX => {
            let (lhs, rhs, predicate) = (op.lhs(b), op.rhs(b), predicate(op.predicate(b))?);
            Some(index::Cmp::build(b, lhs, rhs, predicate))
        }
        AnyOp::Cast(op) => cast(b, op),
        _ => None,
    }
}

fn cast(b: &mut Builder, op: cir::Cast) -> Option<Value> {
    let (input, to) = (op.input(b), b.ty(op.result(b)));
    if b.ty(input) != Type::INDEX && to != Type::INDEX {
        return None;
    }
    match op.kind(b) {
        CastKind::Trunc | CastKind::SExt => Some(index::CastS::build(b, input, to)),
        CastKind::ZExt => Some(index::CastU::build(b, input, to)),
        _ => None,
    }
}

fn arithmetic(kind: BinaryKind) -> Option<Arithmetic> {
    Some(match kind {
        BinaryKind::Add => Arithmetic::Add,
        BinaryKind::Sub => Arithmetic::Sub,
        BinaryKind::Mul => Arithmetic::Mul,
        BinaryKind::SDiv => Arithmetic::DivS,
        BinaryKind::UDiv => Arithmetic::DivU,
        BinaryKind::SRem => Arithmetic::RemS,
        BinaryKind::URem => Arithmetic::RemU,
        BinaryKind::And => Arithmetic::And,
        BinaryKind::Or => Arithmetic::Or,
        BinaryKind::Xor => Arithmetic::Xor,
        BinaryKind::Shl => Arithmetic::Shl,
        BinaryKind::AShr => Arithmetic::ShrS,
        BinaryKind::LShr => Arithmetic::ShrU,
        BinaryKind::FAdd | BinaryKind::FSub | BinaryKind::FMul | BinaryKind::FDiv => return None,
    })
}

/// The dialects spell the predicates on integers alike.
fn predicate(predicate: cir::Predicate) -> Option<index::Predicate> {
    let mut all = index::Predicate::ALL.iter().copied();
    all.find(|other| other.keyword() == predicate.keyword())
}
