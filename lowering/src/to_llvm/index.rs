//! The index dialect, at the target's width. Its constants are in `constants.rs`.

use kiln_dialects::index::{AnyOp, Arithmetic, Predicate};
use kiln_dialects::llvm::{self, BinaryKind, Build, IntPredicate};
use kiln_ir::{Op, Type, Value};

use super::arithmetic::{choose, same_cases};
use super::{Lowered, Lowering};

impl Lowering<'_> {
    pub(super) fn index_op(&mut self, op: Op, args: &[Value], ty: Type) -> Lowered<Value> {
        Ok(match AnyOp::of(self.src, op) {
            AnyOp::CastS(_) => self.b.resize(args[0], ty, true),
            AnyOp::CastU(_) => self.b.resize(args[0], ty, false),
            AnyOp::Cmp(op) => {
                let predicate = same_cases!(op.pred(self.src), Predicate => IntPredicate:
                    Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge);
                llvm::ICmp::build(&mut self.b, args[0], args[1], predicate)
            }
            _ => {
                let kind = Arithmetic::of(self.src, op).ok_or_else(|| self.misplaced(op))?;
                self.index_arithmetic(kind, args[0], args[1])
            }
        })
    }

    fn index_arithmetic(&mut self, kind: Arithmetic, lhs: Value, rhs: Value) -> Value {
        use Arithmetic::*;
        let b = &mut self.b;
        match kind {
            Add => b.binary(BinaryKind::Add, lhs, rhs),
            Sub => b.binary(BinaryKind::Sub, lhs, rhs),
            Mul => b.binary(BinaryKind::Mul, lhs, rhs),
            Shl => b.binary(BinaryKind::Shl, lhs, rhs),
            ShrS => b.binary(BinaryKind::AShr, lhs, rhs),
            ShrU => b.binary(BinaryKind::LShr, lhs, rhs),
            And => b.binary(BinaryKind::And, lhs, rhs),
            Or => b.binary(BinaryKind::Or, lhs, rhs),
            Xor => b.binary(BinaryKind::Xor, lhs, rhs),
            MaxS => choose(b, IntPredicate::Sgt, lhs, rhs),
            MaxU => choose(b, IntPredicate::Ugt, lhs, rhs),
            MinS => choose(b, IntPredicate::Slt, lhs, rhs),
            MinU => choose(b, IntPredicate::Ult, lhs, rhs),
            DivS => self.divide(BinaryKind::SDiv, lhs, rhs),
            DivU => self.divide(BinaryKind::UDiv, lhs, rhs),
            RemS => self.divide(BinaryKind::SRem, lhs, rhs),
            RemU => self.divide(BinaryKind::URem, lhs, rhs),
            CeilDivS | CeilDivU | FloorDivS => self.rounded_quotient(kind, lhs, rhs),
        }
    }

    /// The truncated quotient, moved by one if it is inexact and truncating went the wrong way.
    fn rounded_quotient(&mut self, kind: Arithmetic, lhs: Value, rhs: Value) -> Value {
        let (division, sign_test, step) = match kind {
            Arithmetic::CeilDivU => (BinaryKind::UDiv, None, BinaryKind::Add),
            Arithmetic::CeilDivS => (BinaryKind::SDiv, Some(IntPredicate::Sge), BinaryKind::Add),
            _ => (BinaryKind::SDiv, Some(IntPredicate::Slt), BinaryKind::Sub),
        };
        let (ty, quotient) = (self.b.ty(lhs), self.divide(division, lhs, rhs));
        let product = self.b.binary(BinaryKind::Mul, quotient, rhs);
        let mut moves = llvm::ICmp::build(&mut self.b, product, lhs, IntPredicate::Ne);
        if let Some(test) = sign_test {
            let (sign, zero) = (self.b.binary(BinaryKind::Xor, lhs, rhs), self.zero(ty));
            let went_wrong = llvm::ICmp::build(&mut self.b, sign, zero, test);
            moves = self.b.binary(BinaryKind::And, moves, went_wrong);
        }
        let distance = self.b.resize(moves, ty, false);
        self.b.binary(step, quotient, distance)
    }
}
