//! cir's arithmetic, comparisons and conversions.

use kiln_abi::target::Target;
use kiln_dialects::cir::{self, Flags, Predicate};
use kiln_dialects::llvm::{
    self, BinaryKind, Build, CastKind, FastMath, FloatPredicate, IntPredicate, Overflow,
};
use kiln_ir::{Builder, Op, Type, Value};

use super::{Lowering, host_floats};
use crate::shared::same_cases;

const OVERFLOW: [(Flags, Overflow); 2] = [(Flags::NSW, Overflow::NSW), (Flags::NUW, Overflow::NUW)];

const FAST_MATH: [(Flags, FastMath); 7] = [
    (Flags::NNAN, FastMath::NNAN),
    (Flags::NINF, FastMath::NINF),
    (Flags::NSZ, FastMath::NSZ),
    (Flags::ARCP, FastMath::ARCP),
    (Flags::CONTRACT, FastMath::CONTRACT),
    (Flags::AFN, FastMath::AFN),
    (Flags::REASSOC, FastMath::REASSOC),
];

impl Lowering<'_> {
    pub(super) fn binary(&mut self, op: cir::Binary, lhs: Value, rhs: Value) -> Value {
        let (kind, mut flags) = (op.kind(self.src), op.flags(self.src));
        if kind.is_integer_division() {
            return self.divide(binary_kind(kind), lhs, rhs);
        }
        // An inactive lane need not keep a promise about the operands. And LLVM would use a float's
        // flags differently at each width, while all variants must give the same bits.
        if self.is_host() && (self.b.ty(lhs).is_vector() || kind.is_float()) {
            flags = Flags::NONE;
        }
        let flags = llvm::Flags {
            overflow: translate(flags, &OVERFLOW),
            fast_math: translate(flags, &FAST_MATH),
            ..llvm::Flags::default()
        };
        llvm::Binary::build(&mut self.b, binary_kind(kind), lhs, rhs, flags)
    }

    /// `(float)(int)x` in host code, if nothing else wants the integer.
    pub(super) fn round_trip(&mut self, op: Op) -> Option<Value> {
        let m = self.src;
        let input_of = |op, kind| {
            let cast = m
                .cast::<cir::Cast>(op)
                .filter(|cast| cast.kind(m) == kind)?;
            Some(cast.input(m))
        };
        let integer = input_of(op, cir::CastKind::SignedToFloat)?;
        let number = input_of(m.defining_op(integer)?, cir::CastKind::FloatToSigned)?;
        let is_possible = matches!(self.target, Target::Host(isa) if isa.cpu().has_rounding)
            && m.ty(number) == m.ty(m.result(op))
            && m.ty(number).element() != Type::F16
            && matches!(m.ty(integer).element(), Type::I32 | Type::I64);
        (is_possible && m.has_one_use(integer))
            .then(|| host_floats::round_trip(&mut self.b, self.values[&number], m.ty(integer)))
    }

    pub(super) fn cast(&mut self, kind: cir::CastKind, input: Value, ty: Type) -> Value {
        use cir::CastKind::*;
        if let (FloatToSigned | FloatToUnsigned, Target::Host(isa)) = (kind, self.target) {
            return host_floats::to_integer(&mut self.b, input, ty, kind == FloatToSigned, isa);
        }
        let narrows = self.b.ty(input).element_bits(0) > ty.element_bits(0);
        let lowered = match kind {
            Trunc | SExt | ZExt => return self.b.resize(input, ty, kind != ZExt),
            FloatToFloat if narrows => CastKind::FpTrunc,
            FloatToFloat => CastKind::FpExt,
            SignedToFloat => CastKind::SiToFp,
            UnsignedToFloat => CastKind::UiToFp,
            FloatToSigned => CastKind::FpToSi,
            FloatToUnsigned => CastKind::FpToUi,
            Bitcast => CastKind::Bitcast,
            PointerToIndex => CastKind::PtrToInt,
            IndexToPointer => CastKind::IntToPtr,
            AddressSpace => CastKind::AddrSpaceCast,
        };
        self.b.convert(lowered, input, ty)
    }
}

fn translate<T: Copy + Default + std::ops::BitOr<Output = T>>(
    flags: Flags,
    table: &[(Flags, T)],
) -> T {
    let set = table.iter().filter(|entry| flags.contains(entry.0));
    set.fold(T::default(), |all, entry| all | entry.1)
}

fn binary_kind(kind: cir::BinaryKind) -> BinaryKind {
    same_cases!(kind, cir::BinaryKind => BinaryKind:
        Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, AShr, LShr, FAdd, FSub, FMul, FDiv)
}

pub(super) fn compare(b: &mut Builder, predicate: Predicate, lhs: Value, rhs: Value) -> Value {
    let integer = same_cases!(predicate, Predicate => IntPredicate:
        Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge;
        _ => return llvm::FCmp::build(b, lhs, rhs, float_predicate(predicate)));
    llvm::ICmp::build(b, lhs, rhs, integer)
}

fn float_predicate(predicate: Predicate) -> FloatPredicate {
    same_cases!(predicate, Predicate => FloatPredicate:
        Oeq, One, Olt, Ole, Ogt, Oge, Ord, Une, Uno;
        _ => unreachable!("{predicate:?} is for integers"))
}
