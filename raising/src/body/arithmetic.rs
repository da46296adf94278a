//! The ops that only compute.

use kiln_dialects::cir::{self, BinaryKind, Build, CastKind, Flags, Predicate};
use kiln_dialects::llvm::{self, FastMath, FloatPredicate, Instruction, IntPredicate, Overflow};
use kiln_ir::{Builder, Module, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::Body;

const FAST_MATH: [(FastMath, Flags); 7] = [
    (FastMath::NNAN, Flags::NNAN),
    (FastMath::NINF, Flags::NINF),
    (FastMath::NSZ, Flags::NSZ),
    (FastMath::ARCP, Flags::ARCP),
    (FastMath::CONTRACT, Flags::CONTRACT),
    (FastMath::AFN, Flags::AFN),
    (FastMath::REASSOC, Flags::REASSOC),
];

/// cir has no `freeze`, so the ops that one follows from may promise nothing.
pub fn frozen(m: &Module, function: llvm::Func) -> FxHashSet<Op> {
    let mut pending = m.nested_ops(function.0);
    pending.retain(|&op| m.is::<llvm::Freeze>(op));
    let mut frozen = FxHashSet::default();
    while let Some(op) = pending.pop() {
        if frozen.insert(op) && !m.is::<llvm::Load>(op) {
            pending.extend(
                m.operands(op)
                    .iter()
                    .filter_map(|&operand| m.defining_op(operand)),
            );
        }
    }
    frozen
}

impl Body<'_, '_> {
    /// `None` if `op` is of another sort.
    pub(super) fn arithmetic(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        let (m, b) = (self.m, &mut self.b);
        Some(match Instruction::of(m, op) {
            Instruction::Binary(binary) => self.binary(binary, args[0], args[1]),
            Instruction::Cast(cast) => self.cast(cast, args[0], ty),
            Instruction::FNeg(_) => cir::Negate::build(b, args[0]),
            Instruction::ICmp(compare) => {
                b.compare(of_integers(compare.predicate(m)), args[0], args[1])
            }
            Instruction::FCmp(compare) => match of_floats(compare.predicate(m)) {
                (Some(predicate), false) => b.compare(predicate, args[0], args[1]),
                (Some(predicate), true) => {
                    let opposite = b.compare(predicate, args[0], args[1]);
                    b.not(opposite)
                }
                (None, truth) => b.int(truth.into(), ty),
            },
            Instruction::ExtractElement(_) => cir::Extract::build(b, args[0], args[1]),
            Instruction::InsertElement(_) => cir::Insert::build(b, args[0], args[2], args[1]),
            Instruction::ShuffleVector(shuffle) => {
                let picks = Vec::from_iter(shuffle.mask(m).iter().map(|&pick| pick.max(0)));
                cir::Shuffle::build(b, args[0], args[1], &picks)
            }
            _ => return None,
        })
    }

    fn flags(&self, op: Op) -> Flags {
        let given = llvm::Flags::of(self.m, op);
        let may_promise = !self.frozen.contains(&op);
        let wraps = [(Overflow::NSW, Flags::NSW), (Overflow::NUW, Flags::NUW)].into_iter();
        let wraps =
            wraps.filter(|row| may_promise && (given.disjoint || given.overflow.contains(row.0)));
        let math = FAST_MATH
            .into_iter()
            .filter(|row| given.fast_math.contains(row.0));
        (wraps.map(|row| row.1).chain(math.map(|row| row.1)))
            .fold(Flags::NONE, |all, flag| all | flag)
    }

    /// LLVM writes the extension of a `long`'s low half as a mask or as two shifts. The vectoriser
    /// follows an index only through the casts.
    fn as_extension(&mut self, kind: llvm::BinaryKind, lhs: Value, rhs: Value) -> Option<Value> {
        let b = &mut self.b;
        let number = b.constant_int(rhs).filter(|_| b.ty(lhs) == Type::I64)?;
        match kind {
            llvm::BinaryKind::And if number >> 31 == 1 => {
                let low = b.resize(lhs, Type::I32, false);
                let low = b.binary_int(BinaryKind::And, low, number);
                Some(b.resize(low, Type::I64, false))
            }
            llvm::BinaryKind::AShr if (1..=32).contains(&number) => {
                let low = high_half(b, lhs, 2)?;
                let wide = b.resize(low, Type::I64, true);
                Some(b.binary_int(BinaryKind::Shl, wide, 32 - number))
            }
            _ => None,
        }
    }

    /// Whether the operands of an `or` have no bit in common. SPIR-V has no flag for that.
    fn is_sum(&self, or: llvm::Binary) -> bool {
        let m = self.m;
        let [lhs, rhs] = [or.lhs(m), or.rhs(m)].map(|operand| possible_bits(m, operand, 3));
        llvm::Flags::of(m, or.op).disjoint && !self.frozen.contains(&or.op) || lhs & rhs == 0
    }

    fn binary(&mut self, binary: llvm::Binary, lhs: Value, mut rhs: Value) -> Value {
        use llvm::BinaryKind as Theirs;
        if let Some(extended) = self.as_extension(binary.kind, lhs, rhs) {
            return extended;
        }
        let kind = match binary.kind {
            Theirs::Or if self.is_sum(binary) => BinaryKind::Add,
            Theirs::Add => BinaryKind::Add,
            Theirs::Sub => BinaryKind::Sub,
            Theirs::Mul => BinaryKind::Mul,
            Theirs::SDiv => BinaryKind::SDiv,
            Theirs::UDiv => BinaryKind::UDiv,
            Theirs::SRem => BinaryKind::SRem,
            Theirs::URem => BinaryKind::URem,
            Theirs::And => BinaryKind::And,
            Theirs::Or => BinaryKind::Or,
            Theirs::Xor => BinaryKind::Xor,
            Theirs::Shl => BinaryKind::Shl,
            Theirs::AShr => BinaryKind::AShr,
            Theirs::LShr => BinaryKind::LShr,
            Theirs::FAdd => BinaryKind::FAdd,
            Theirs::FSub => BinaryKind::FSub,
            Theirs::FMul => BinaryKind::FMul,
            Theirs::FDiv => BinaryKind::FDiv,
            Theirs::FRem => return self.builtin("fmod", false, &[lhs, rhs]),
        };
        if matches!(kind, BinaryKind::Shl | BinaryKind::AShr | BinaryKind::LShr) {
            let last = i64::from(cir::element_bits(&self.b, self.b.ty(lhs))) - 1;
            if self
                .b
                .constant_int(rhs)
                .is_none_or(|count| count & last != count)
            {
                rhs = self.b.binary_int(BinaryKind::And, rhs, last);
            }
        }
        let flags = self.flags(binary.op);
        cir::Binary::build(&mut self.b, lhs, rhs, kind, flags)
    }

    fn cast(&mut self, cast: llvm::Cast, input: Value, ty: Type) -> Value {
        use llvm::CastKind as Theirs;
        let (b, index) = (&mut self.b, ty.with_element(Type::INDEX));
        let is_small = llvm::Flags::of(self.m, cast.op).non_negative;
        let kind = match cast.kind {
            Theirs::Trunc => CastKind::Trunc,
            Theirs::ZExt if !is_small => CastKind::ZExt,
            Theirs::SExt | Theirs::ZExt => CastKind::SExt,
            Theirs::FpTrunc | Theirs::FpExt => CastKind::FloatToFloat,
            Theirs::UiToFp if !is_small => CastKind::UnsignedToFloat,
            Theirs::SiToFp | Theirs::UiToFp => CastKind::SignedToFloat,
            Theirs::FpToSi => CastKind::FloatToSigned,
            Theirs::FpToUi => CastKind::FloatToUnsigned,
            Theirs::Bitcast => CastKind::Bitcast,
            Theirs::AddrSpaceCast => CastKind::AddressSpace,
            Theirs::PtrToInt => {
                let address = b.convert(CastKind::PointerToIndex, input, index);
                return b.resize(address, ty, false);
            }
            Theirs::IntToPtr => {
                let address = b.resize(input, index, false);
                return b.convert(CastKind::IndexToPointer, address, ty);
            }
        };
        b.convert(kind, input, ty)
    }
}

/// The bits that `value` may have set, going by `depth` ops.
fn possible_bits(m: &Module, value: Value, depth: u32) -> i64 {
    use llvm::BinaryKind::{Add, And, Mul, Or, Shl};
    let op = m
        .defining_op(value)
        .filter(|_| depth > 0 && !m.ty(value).is_vector());
    let Some(Instruction::Binary(binary)) = op.map(|op| Instruction::of(m, op)) else {
        return m.constant_int(value).unwrap_or(-1);
    };
    let [lhs, rhs] =
        [binary.lhs(m), binary.rhs(m)].map(|operand| possible_bits(m, operand, depth - 1));
    let from = |zeros: u32| (-1i64).checked_shl(zeros).unwrap_or(0);
    match (binary.kind, m.constant_int(binary.rhs(m))) {
        (And, _) => lhs & rhs,
        (Or, _) => lhs | rhs,
        (Shl, Some(count @ 0..32)) if count < m.ty(value).element_bits(64).into() => {
            from(lhs.trailing_zeros() + count as u32)
        }
        (Mul, _) => from(lhs.trailing_zeros() + rhs.trailing_zeros()),
        (Add, _) => from((lhs | rhs).trailing_zeros()),
        _ => -1,
    }
}

/// The high half of `value`, if at most `depth` ops show that its low half is zero.
fn high_half(b: &mut Builder, value: Value, depth: u32) -> Option<Value> {
    let op = b.defined_by::<cir::Binary>(value).filter(|_| depth > 0)?;
    let (lhs, number) = (op.lhs(b), b.constant_int(op.rhs(b))?);
    let factor = match op.kind(b) {
        BinaryKind::Shl if number >= 32 => 1 << (number - 32),
        BinaryKind::Mul if number as i32 == 0 => number >> 32,
        BinaryKind::Add if number as i32 == 0 => {
            let half = high_half(b, lhs, depth - 1)?;
            return Some(b.binary_int(BinaryKind::Add, half, number >> 32));
        }
        _ => return None,
    };
    let low = b.resize(lhs, Type::I32, false);
    Some(b.binary_int(BinaryKind::Mul, low, factor))
}

fn of_integers(predicate: IntPredicate) -> Predicate {
    match predicate {
        IntPredicate::Eq => Predicate::Eq,
        IntPredicate::Ne => Predicate::Ne,
        IntPredicate::Slt => Predicate::Slt,
        IntPredicate::Sle => Predicate::Sle,
        IntPredicate::Sgt => Predicate::Sgt,
        IntPredicate::Sge => Predicate::Sge,
        IntPredicate::Ult => Predicate::Ult,
        IntPredicate::Ule => Predicate::Ule,
        IntPredicate::Ugt => Predicate::Ugt,
        IntPredicate::Uge => Predicate::Uge,
    }
}

/// A test, of which `None` never holds, and whether the predicate is its opposite.
fn of_floats(predicate: FloatPredicate) -> (Option<Predicate>, bool) {
    match predicate {
        FloatPredicate::False => (None, false),
        FloatPredicate::True => (None, true),
        FloatPredicate::Oeq => (Some(Predicate::Oeq), false),
        FloatPredicate::Ogt => (Some(Predicate::Ogt), false),
        FloatPredicate::Oge => (Some(Predicate::Oge), false),
        FloatPredicate::Olt => (Some(Predicate::Olt), false),
        FloatPredicate::Ole => (Some(Predicate::Ole), false),
        FloatPredicate::One => (Some(Predicate::One), false),
        FloatPredicate::Ord => (Some(Predicate::Ord), false),
        FloatPredicate::Une => (Some(Predicate::Une), false),
        FloatPredicate::Uno => (Some(Predicate::Uno), false),
        FloatPredicate::Ueq => (Some(Predicate::One), true),
        FloatPredicate::Ugt => (Some(Predicate::Ole), true),
        FloatPredicate::Uge => (Some(Predicate::Olt), true),
        FloatPredicate::Ult => (Some(Predicate::Oge), true),
        FloatPredicate::Ule => (Some(Predicate::Ogt), true),
    }
}
