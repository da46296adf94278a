//! Arithmetic, comparisons and choices. An `i1` is a Boolean, which is no integer in SPIR-V.

use kiln_dialects::llvm::{
    Binary, BinaryKind, FCmp, FastMath, Flags, FloatPredicate, ICmp, Instruction, IntPredicate,
    Overflow, Select,
};
use kiln_ir::{Module, Value};
use rspirv::spirv::{Decoration, FPFastMathMode, Op, OpenclStd100Op};

use super::Function;
use crate::binary::Val;
use crate::{Outcome, Version};

fn opcode(kind: BinaryKind) -> Op {
    match kind {
        BinaryKind::Add => Op::IAdd,
        BinaryKind::Sub => Op::ISub,
        BinaryKind::Mul => Op::IMul,
        BinaryKind::SDiv => Op::SDiv,
        BinaryKind::UDiv => Op::UDiv,
        BinaryKind::SRem => Op::SRem,
        BinaryKind::URem => Op::UMod,
        BinaryKind::And => Op::BitwiseAnd,
        BinaryKind::Or => Op::BitwiseOr,
        BinaryKind::Xor => Op::BitwiseXor,
        BinaryKind::Shl => Op::ShiftLeftLogical,
        BinaryKind::AShr => Op::ShiftRightArithmetic,
        BinaryKind::LShr => Op::ShiftRightLogical,
        BinaryKind::FAdd => Op::FAdd,
        BinaryKind::FSub => Op::FSub,
        BinaryKind::FMul => Op::FMul,
        BinaryKind::FDiv => Op::FDiv,
        BinaryKind::FRem => Op::FRem,
    }
}

/// The Boolean instruction for an op on one bit, where the right operand matters at all.
fn logical_opcode(kind: BinaryKind) -> Option<Op> {
    match kind {
        BinaryKind::And | BinaryKind::Mul => Some(Op::LogicalAnd),
        BinaryKind::Or => Some(Op::LogicalOr),
        BinaryKind::Xor | BinaryKind::Add | BinaryKind::Sub => Some(Op::LogicalNotEqual),
        _ => None,
    }
}

fn fast_math_mode(flags: FastMath) -> FPFastMathMode {
    let mut mode = FPFastMathMode::empty();
    for (flag, bit) in [
        (FastMath::NNAN, FPFastMathMode::NOT_NAN),
        (FastMath::NINF, FPFastMathMode::NOT_INF),
        (FastMath::NSZ, FPFastMathMode::NSZ),
        (FastMath::ARCP, FPFastMathMode::ALLOW_RECIP),
        (FastMath::FAST, FPFastMathMode::FAST),
    ] {
        mode.set(bit, flags.contains(flag));
    }
    mode
}

/// Whether `op` may be contracted, and nothing but a `mad` can tell the driver so.
fn wants_fusing(module: &Module, op: Binary) -> bool {
    let flags = Flags::of(module, op.op).fast_math;
    flags.contains(FastMath::CONTRACT) && !flags.contains(FastMath::FAST)
}

fn as_binary(module: &Module, op: kiln_ir::Op) -> Option<Binary> {
    match Instruction::of(module, op) {
        Instruction::Binary(binary) => Some(binary),
        _ => None,
    }
}

/// The product that a sum or difference takes in, to become one `mad`.
fn fused_product(module: &Module, sum: Binary) -> Option<Binary> {
    if !matches!(sum.kind, BinaryKind::FAdd | BinaryKind::FSub) || !wants_fusing(module, sum) {
        return None;
    }
    module.operands(sum.op).iter().find_map(|&operand| {
        as_binary(module, module.defining_op(operand)?).filter(|&product| {
            product.kind == BinaryKind::FMul
                && module.has_one_use(operand)
                && wants_fusing(module, product)
        })
    })
}

impl Function<'_, '_> {
    /// Whether `op` is a product that its user computes.
    pub(super) fn is_fused(&self, op: Binary) -> bool {
        let module = self.module;
        let user = || as_binary(module, module.users(op.result(module)).next()?);
        op.kind == BinaryKind::FMul && user().and_then(|sum| fused_product(module, sum)) == Some(op)
    }

    pub(super) fn binary(&mut self, op: Binary) -> Outcome<Val> {
        use BinaryKind::{FAdd, FMul, FSub};
        let module = self.module;
        if let Some(product) = fused_product(module, op) {
            return self.multiply_add(op, product);
        }
        let (lhs, rhs) = (self.val(op.lhs(module))?, self.val(op.rhs(module))?);
        if self.code.writer.is_mask(lhs.ty) {
            // The only divisor that one bit can hold is one, and the only shift count zero.
            return Ok(match (logical_opcode(op.kind), op.kind) {
                (Some(opcode), _) => self.code.binary(opcode, lhs, rhs),
                (_, BinaryKind::SRem | BinaryKind::URem) => self.code.writer.zero(lhs.ty),
                _ => lhs,
            });
        }
        let result = self.code.binary(opcode(op.kind), lhs, rhs);
        let flags = Flags::of(module, op.op);
        self.forbids_contraction |=
            matches!(op.kind, FAdd | FSub | FMul) && !flags.fast_math.contains(FastMath::CONTRACT);
        self.decorate_with_flags(result, flags);
        Ok(result)
    }

    fn decorate_with_flags(&mut self, result: Val, flags: Flags) {
        for (flag, decoration) in [
            (Overflow::NSW, Decoration::NoSignedWrap),
            (Overflow::NUW, Decoration::NoUnsignedWrap),
        ] {
            if flags.overflow.contains(flag) && self.allow_version(Version::V1_4) {
                self.code.writer.decorate(result.id, decoration, &[]);
            }
        }
        let mode = fast_math_mode(flags.fast_math);
        if !mode.is_empty() {
            self.code
                .writer
                .decorate(result.id, Decoration::FPFastMathMode, &[mode.bits()]);
        }
    }

    /// SPIR-V permits contraction for whole kernels only, and drivers make no use of that.
    fn multiply_add(&mut self, sum: Binary, product: Binary) -> Outcome<Val> {
        let module = self.module;
        let (factor, lhs, rhs) = (product.lhs(module), sum.lhs(module), sum.rhs(module));
        let (factor, addend) = match (sum.kind, lhs == product.result(module)) {
            (BinaryKind::FAdd, true) => (self.val(factor)?, self.val(rhs)?),
            (BinaryKind::FAdd, false) => (self.val(factor)?, self.val(lhs)?),
            (_, true) => (self.val(factor)?, self.negate(rhs)?),
            (_, false) => (self.negate(factor)?, self.val(lhs)?),
        };
        let operands = [factor.id, self.val(product.rhs(module))?.id, addend.id];
        Ok(self
            .code
            .extended(OpenclStd100Op::mad as u32, factor.ty, &operands))
    }

    pub(super) fn negate(&mut self, input: Value) -> Outcome<Val> {
        let input = self.val(input)?;
        Ok(self.code.value(Op::FNegate, input.ty, &[input.id]))
    }

    /// `value` as integers: a pointer gives its address, and a Boolean is extended.
    pub(super) fn integer(&mut self, value: Value, is_signed: bool) -> Outcome<Val> {
        let val = self.val(value)?;
        let writer = &mut *self.code.writer;
        Ok(if writer.as_pointer(val.ty).is_some() {
            let ty = writer.size_type();
            self.code.value(Op::ConvertPtrToU, ty, &[val.id])
        } else if writer.is_mask(val.ty) {
            let ty = writer.words_like(val.ty);
            self.code.extend_mask(val, ty, is_signed)
        } else {
            val
        })
    }

    pub(super) fn compare_integers(&mut self, op: ICmp) -> Outcome<Val> {
        let module = self.module;
        let (opcode, is_signed) = match op.predicate(module) {
            IntPredicate::Eq => (Op::IEqual, false),
            IntPredicate::Ne => (Op::INotEqual, false),
            IntPredicate::Slt => (Op::SLessThan, true),
            IntPredicate::Sle => (Op::SLessThanEqual, true),
            IntPredicate::Sgt => (Op::SGreaterThan, true),
            IntPredicate::Sge => (Op::SGreaterThanEqual, true),
            IntPredicate::Ult => (Op::ULessThan, false),
            IntPredicate::Ule => (Op::ULessThanEqual, false),
            IntPredicate::Ugt => (Op::UGreaterThan, false),
            IntPredicate::Uge => (Op::UGreaterThanEqual, false),
        };
        let lhs = self.integer(op.lhs(module), is_signed)?;
        let rhs = self.integer(op.rhs(module), is_signed)?;
        Ok(self.code.compare(opcode, lhs, rhs))
    }

    pub(super) fn compare_floats(&mut self, op: FCmp) -> Outcome<Val> {
        let module = self.module;
        let opcode = match op.predicate(module) {
            FloatPredicate::Oeq => Op::FOrdEqual,
            FloatPredicate::Ogt => Op::FOrdGreaterThan,
            FloatPredicate::Oge => Op::FOrdGreaterThanEqual,
            FloatPredicate::Olt => Op::FOrdLessThan,
            FloatPredicate::Ole => Op::FOrdLessThanEqual,
            FloatPredicate::One => Op::FOrdNotEqual,
            FloatPredicate::Ord => Op::Ordered,
            FloatPredicate::Ueq => Op::FUnordEqual,
            FloatPredicate::Ugt => Op::FUnordGreaterThan,
            FloatPredicate::Uge => Op::FUnordGreaterThanEqual,
            FloatPredicate::Ult => Op::FUnordLessThan,
            FloatPredicate::Ule => Op::FUnordLessThanEqual,
            FloatPredicate::Une => Op::FUnordNotEqual,
            FloatPredicate::Uno => Op::Unordered,
            always @ (FloatPredicate::False | FloatPredicate::True) => {
                let ty = self.result_type(op.0)?;
                return Ok(self
                    .code
                    .writer
                    .number(ty, (always == FloatPredicate::True).into()));
            }
        };
        let (lhs, rhs) = (self.val(op.lhs(module))?, self.val(op.rhs(module))?);
        Ok(self.code.compare(opcode, lhs, rhs))
    }

    pub(super) fn select(&mut self, op: Select) -> Outcome<Val> {
        let module = self.module;
        let condition = self.val(op.condition(module))?;
        let (if_true, if_false) = (
            self.val(op.if_true(module))?,
            self.val(op.if_false(module))?,
        );
        Ok(if module.ty(op.result(module)).is_compound() {
            self.code.select_by_branching(condition, if_true, if_false)
        } else {
            self.code.select(condition, if_true, if_false)
        })
    }

    /// SPIR-V has no poison, but an `OpUndef` may differ from one use to the next.
    pub(super) fn freeze(&mut self, input: Value) -> Outcome<Val> {
        let definition = self.module.defining_op(input);
        match definition.map(|op| Instruction::of(self.module, op)) {
            Some(Instruction::Undef(_) | Instruction::Poison(_)) => {
                let ty = self.convert(self.module.ty(input))?;
                Ok(self.code.writer.zero(ty))
            }
            _ => self.val(input),
        }
    }
}
