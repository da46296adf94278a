//! One op, or a few, for each instruction or constant expression.

use inkwell::llvm_sys::LLVMOpcode::{self, *};
use kiln_dialects::llvm::loop_annotation::ACCESS_GROUPS;
use kiln_dialects::llvm::{
    Alloca, AtomicOrdering, BinaryKind, Build, CastKind, ExtractElement, ExtractValue, FCmp, FNeg,
    FastMath, Flags, FloatPredicate, Freeze, GepIndex, GetElementPtr, ICmp, InsertElement,
    InsertValue, IntPredicate, Load, NoWrap, Return, Select, ShuffleVector, Store, Unreachable,
};
use kiln_ir::{self as ir, Builder, Op};

use super::body::Body;
use super::handles::{Shape, Value};
use super::{Outcome, atomics, types};

/// In the order of LLVM's numbers for them. Those for integers start at 32.
const INT_PREDICATES: [IntPredicate; 10] = {
    use IntPredicate::*;
    [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
};
const FLOAT_PREDICATES: [FloatPredicate; 16] = {
    use FloatPredicate::*;
    [
        False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True,
    ]
};
const FAST_MATH_BITS: [FastMath; 7] = [
    FastMath::REASSOC,
    FastMath::NNAN,
    FastMath::NINF,
    FastMath::NSZ,
    FastMath::ARCP,
    FastMath::CONTRACT,
    FastMath::AFN,
];

/// The largest index that `llvm.getelementptr` holds as a constant.
const MAX_INLINE_INDEX: u64 = (1 << 28) - 1;

fn integer_kind(opcode: LLVMOpcode) -> Option<BinaryKind> {
    Some(match opcode {
        LLVMAdd => BinaryKind::Add,
        LLVMSub => BinaryKind::Sub,
        LLVMMul => BinaryKind::Mul,
        LLVMUDiv => BinaryKind::UDiv,
        LLVMSDiv => BinaryKind::SDiv,
        LLVMURem => BinaryKind::URem,
        LLVMSRem => BinaryKind::SRem,
        LLVMShl => BinaryKind::Shl,
        LLVMLShr => BinaryKind::LShr,
        LLVMAShr => BinaryKind::AShr,
        LLVMAnd => BinaryKind::And,
        LLVMOr => BinaryKind::Or,
        LLVMXor => BinaryKind::Xor,
        _ => return None,
    })
}

fn cast_kind(opcode: LLVMOpcode) -> Option<CastKind> {
    Some(match opcode {
        LLVMTrunc => CastKind::Trunc,
        LLVMZExt => CastKind::ZExt,
        LLVMSExt => CastKind::SExt,
        LLVMFPToUI => CastKind::FpToUi,
        LLVMFPToSI => CastKind::FpToSi,
        LLVMUIToFP => CastKind::UiToFp,
        LLVMSIToFP => CastKind::SiToFp,
        LLVMFPTrunc => CastKind::FpTrunc,
        LLVMFPExt => CastKind::FpExt,
        LLVMPtrToInt => CastKind::PtrToInt,
        LLVMIntToPtr => CastKind::IntToPtr,
        LLVMBitCast => CastKind::Bitcast,
        LLVMAddrSpaceCast => CastKind::AddrSpaceCast,
        _ => return None,
    })
}

fn widened(numbers: Vec<impl Into<i64>>) -> Vec<i64> {
    numbers.into_iter().map(Into::into).collect()
}

impl<'m> Body<'m, '_> {
    /// Gives the result, if there is one. Branches and phis are not for this.
    pub fn instruction(&mut self, it: Value<'m>) -> Outcome<Option<ir::Value>> {
        let opcode = it.opcode().ok_or("this value")?;
        if let Some(kind) = integer_kind(opcode) {
            return self.integer_binary(kind, it).map(Some);
        }
        if let Some(kind) = cast_kind(opcode) {
            return self.cast(kind, it).map(Some);
        }
        match opcode {
            LLVMCall => self.call(it),
            LLVMLoad | LLVMStore => self.access(it),
            LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence => self.atomic(it),
            LLVMRet | LLVMUnreachable => self.exit(it).map(|()| None),
            LLVMICmp => self.compare_integers(it).map(Some),
            LLVMGetElementPtr => self.address(it).map(Some),
            _ => self.plain(it, opcode).map(Some),
        }
    }

    pub fn copy_fast_math(&mut self, from: Value<'m>, to: Op) {
        let bits = from.fast_math();
        let set = (0..).zip(FAST_MATH_BITS);
        let set = set.filter(|(bit, _)| bits >> bit & 1 != 0);
        let flags = Flags {
            fast_math: set.fold(FastMath::NONE, |all, (_, flag)| all | flag),
            ..Flags::default()
        };
        flags.apply(&mut self.b, to);
    }

    /// An op that takes its operands as they are.
    fn plain(&mut self, it: Value<'m>, opcode: LLVMOpcode) -> Outcome<ir::Value> {
        type Make = fn(&mut Builder, &[ir::Value], Value) -> Outcome<ir::Value>;
        let make: Make = match opcode {
            LLVMFAdd => |b, v, _| Ok(b.binary(BinaryKind::FAdd, v[0], v[1])),
            LLVMFSub => |b, v, _| Ok(b.binary(BinaryKind::FSub, v[0], v[1])),
            LLVMFMul => |b, v, _| Ok(b.binary(BinaryKind::FMul, v[0], v[1])),
            LLVMFDiv => |b, v, _| Ok(b.binary(BinaryKind::FDiv, v[0], v[1])),
            LLVMFRem => |b, v, _| Ok(b.binary(BinaryKind::FRem, v[0], v[1])),
            LLVMFNeg => |b, v, _| Ok(FNeg::build(b, v[0])),
            LLVMFreeze => |b, v, _| Ok(Freeze::build(b, v[0])),
            LLVMFCmp => |b, v, it| {
                let predicate = FLOAT_PREDICATES[it.float_predicate() as usize];
                Ok(FCmp::build(b, v[0], v[1], predicate))
            },
            LLVMSelect => |b, v, _| Ok(Select::build(b, v[0], v[1], v[2])),
            LLVMAlloca => |b, v, it| {
                let element = types::stored(b, it.allocated_type())?;
                let (alignment, ty) = (it.alignment().into(), types::stored(b, it.ty())?);
                Ok(Alloca::build(b, v[0], element, Some(alignment), ty))
            },
            LLVMExtractElement => |b, v, _| Ok(ExtractElement::build(b, v[0], v[1])),
            LLVMInsertElement => |b, v, _| Ok(InsertElement::build(b, v[0], v[1], v[2])),
            LLVMShuffleVector => |b, v, it| {
                // The result may have more lanes than a type can.
                types::held(b, it.ty())?;
                Ok(ShuffleVector::build(b, v[0], v[1], &widened(it.mask())))
            },
            LLVMExtractValue => {
                |b, v, it| Ok(ExtractValue::build(b, v[0], &widened(it.position())))
            }
            LLVMInsertValue => {
                |b, v, it| Ok(InsertValue::build(b, v[0], v[1], &widened(it.position())))
            }
            _ => return Err("this instruction".into()),
        };
        let operands = self.operands(&it.operands())?;
        let result = make(&mut self.b, &operands, it)?;
        let op = self.b.defining_op(result).expect("it is a result");
        self.copy_fast_math(it, op);
        Ok(result)
    }

    fn compare_integers(&mut self, it: Value<'m>) -> Outcome<ir::Value> {
        use IntPredicate::{Sge, Sgt, Sle, Slt};
        let (values, predicate) = (
            it.operands(),
            INT_PREDICATES[it.int_predicate() as usize - 32],
        );
        let is_signed = matches!(predicate, Sgt | Sge | Slt | Sle);
        let lhs = self.extended(values[0], is_signed)?;
        let rhs = self.extended(values[1], is_signed)?;
        Ok(ICmp::build(&mut self.b, lhs, rhs, predicate))
    }

    fn address(&mut self, it: Value<'m>) -> Outcome<ir::Value> {
        let (values, (element, in_bounds)) = (it.operands(), it.stepping());
        let (base, mut indices) = (self.operand(values[0])?, Vec::new());
        for &index in &values[1..] {
            // In a narrower type, a small number may be a negative one.
            let is_wide = matches!(index.ty().shape(), Shape::Int(32..));
            indices.push(match index.bits() {
                Some(number @ ..=MAX_INLINE_INDEX) if is_wide => GepIndex::Constant(number as i32),
                _ => GepIndex::Dynamic(self.extended(index, true)?),
            });
        }
        if indices.is_empty() {
            return Ok(base);
        }
        let no_wrap = match in_bounds {
            true => NoWrap::INBOUNDS,
            false => NoWrap::NONE,
        };
        let b = &mut self.b;
        let element = types::stored(b, element)?;
        Ok(GetElementPtr::with_indices(
            b, base, &indices, element, no_wrap,
        ))
    }

    fn access(&mut self, it: Value<'m>) -> Outcome<Option<ir::Value>> {
        self.require_stored(&it.operands())?;
        let values = self.operands(&it.operands())?;
        let (alignment, is_volatile) = (Some(it.alignment().into()), it.is_volatile());
        let b = &mut self.b;
        let op = match values[..] {
            [value, address] => Store::build(b, value, address, alignment, is_volatile).0,
            _ => {
                let ty = types::stored(b, it.ty())?;
                let value = Load::build(b, values[0], alignment, is_volatile, ty);
                b.defining_op(value).expect("it is a result")
            }
        };
        let ordering = atomics::ordering(it.ordering());
        if ordering != AtomicOrdering::NotAtomic {
            atomics::require_word(b.ty(*b.results(op).first().unwrap_or(&values[0])))?;
            match values.len() {
                1 => Load(op).set_ordering(b, ordering),
                _ => Store(op).set_ordering(b, ordering),
            }
        }
        let groups = self.loops.of_access(b, it);
        b.set_attr(op, ACCESS_GROUPS, groups);
        Ok(b.results(op).first().copied())
    }

    fn exit(&mut self, it: Value<'m>) -> Outcome<()> {
        self.require_stored(&it.operands())?;
        let value = self.operands(&it.operands())?.pop();
        if it.opcode() == Some(LLVMRet) {
            Return::build(&mut self.b, value);
        } else {
            Unreachable::build(&mut self.b);
        }
        Ok(())
    }
}
