//! Arithmetic, comparisons and conversions.

use kiln_dialects::builtin::Rounding;
use rspirv::spirv::{Decoration, FPFastMathMode, Op};

use super::{Code, Val, list, types_of};
use crate::Outcome;
use crate::instruction::Instruction;
use crate::types::{BOOL, Kind, Type, WORD};

const FAST_MATH: [(FPFastMathMode, &str); 7] = [
    (FPFastMathMode::NOT_NAN, "nnan"),
    (FPFastMathMode::NOT_INF, "ninf"),
    (FPFastMathMode::NSZ, "nsz"),
    (FPFastMathMode::ALLOW_RECIP, "arcp"),
    (FPFastMathMode::ALLOW_CONTRACT, "contract"),
    (FPFastMathMode::ALLOW_REASSOC, "reassoc"),
    (FPFastMathMode::FAST, "fast"),
];

fn binary_name(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::SDiv => "sdiv",
        Op::UDiv => "udiv",
        Op::SRem => "srem",
        Op::UMod => "urem",
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul | Op::VectorTimesScalar => "fmul",
        Op::FDiv => "fdiv",
        Op::FRem => "frem",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor | Op::LogicalNotEqual => "xor",
        Op::ShiftLeftLogical => "shl",
        Op::ShiftRightLogical => "lshr",
        Op::ShiftRightArithmetic => "ashr",
        _ => return None,
    })
}

fn predicate(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => "eq",
        Op::INotEqual | Op::PtrNotEqual => "ne",
        Op::SLessThan => "slt",
        Op::SLessThanEqual => "sle",
        Op::SGreaterThan => "sgt",
        Op::SGreaterThanEqual => "sge",
        Op::ULessThan | Op::FUnordLessThan => "ult",
        Op::ULessThanEqual | Op::FUnordLessThanEqual => "ule",
        Op::UGreaterThan | Op::FUnordGreaterThan => "ugt",
        Op::UGreaterThanEqual | Op::FUnordGreaterThanEqual => "uge",
        Op::FOrdEqual => "oeq",
        Op::FOrdNotEqual | Op::LessOrGreater => "one",
        Op::FOrdLessThan => "olt",
        Op::FOrdLessThanEqual => "ole",
        Op::FOrdGreaterThan => "ogt",
        Op::FOrdGreaterThanEqual => "oge",
        Op::FUnordEqual => "ueq",
        Op::FUnordNotEqual => "une",
        Op::Ordered => "ord",
        Op::Unordered => "uno",
        _ => return None,
    })
}

/// Whether the input and the result of a conversion of numbers are unsigned.
fn signs(op: Op) -> Option<(bool, bool)> {
    Some(match op {
        Op::SConvert | Op::FConvert | Op::ConvertFToS | Op::ConvertSToF => (false, false),
        Op::UConvert => (true, true),
        Op::ConvertFToU | Op::SatConvertSToU => (false, true),
        Op::ConvertUToF | Op::SatConvertUToS => (true, false),
        _ => return None,
    })
}

impl Code<'_, '_, '_> {
    pub(super) fn binary(&mut self, name: &str, lhs: Val, rhs: Val) -> Val {
        self.op(
            lhs.ty,
            format_args!("llvm.{name} {lhs}, {rhs} : {}", lhs.ty),
        )
    }

    pub(super) fn compare(&mut self, predicate: &str, lhs: Val, rhs: Val) -> Val {
        let name = if lhs.ty.is_float() { "fcmp" } else { "icmp" };
        let text = format!("llvm.{name} \"{predicate}\" {lhs}, {rhs} : {}", lhs.ty);
        self.op(lhs.ty.with(BOOL.kind), text)
    }

    pub(super) fn compare_with(&mut self, predicate: &str, lhs: Val, bits: u64) -> Val {
        let rhs = self.number(bits, lhs.ty);
        self.compare(predicate, lhs, rhs)
    }

    pub(super) fn select(&mut self, condition: Val, yes: Val, no: Val) -> Val {
        self.op(
            yes.ty,
            format_args!(
                "llvm.select {condition}, {yes}, {no} : {}, {}",
                condition.ty, yes.ty
            ),
        )
    }

    pub(super) fn cast(&mut self, name: &str, input: Val, ty: Type) -> Val {
        match input.ty == ty || ty.space().is_some() && input.ty.space() == ty.space() {
            true => Val { ty, ..input },
            false => self.op(
                ty,
                format_args!("llvm.{name} {input} : {} to {ty}", input.ty),
            ),
        }
    }

    /// To a narrower or wider number of the same sort.
    pub(super) fn resize(&mut self, input: Val, ty: Type, unsigned: bool) -> Val {
        let name = match (ty.is_float(), ty.bits() < input.ty.bits()) {
            (true, true) => "fptrunc",
            (true, false) => "fpext",
            (false, true) => "trunc",
            (false, false) if unsigned => "zext",
            (false, false) => "sext",
        };
        self.cast(name, input, ty)
    }

    fn intrinsic(&mut self, name: &str, args: &[Val], ty: Type) -> Val {
        self.op(
            ty,
            format_args!(
                "llvm.call_intrinsic \"llvm.{name}\"({}) : ({}) -> {ty}",
                list(args),
                types_of(args)
            ),
        )
    }

    fn flags(&self, it: &Instruction, ty: Type) -> String {
        let has = |decoration| self.unit.decoration(it.id, decoration).is_some();
        if ty.is_float() {
            let mode = self
                .unit
                .decoration(it.id, Decoration::FPFastMathMode)
                .and_then(|mode| mode.first());
            let mut mode = FPFastMathMode::from_bits_retain(mode.copied().unwrap_or(0));
            if !self.unit.forbids_contraction && !has(Decoration::NoContraction) {
                mode |= FPFastMathMode::ALLOW_CONTRACT;
            }
            let names = list(
                FAST_MATH
                    .iter()
                    .filter(|row| mode.contains(row.0))
                    .map(|row| row.1),
            );
            return if names.is_empty() {
                names
            } else {
                format!("{{fastmathFlags = #llvm.fastmath<{names}>}}")
            };
        }
        let promises = [
            (Decoration::NoSignedWrap, "nsw"),
            (Decoration::NoUnsignedWrap, "nuw"),
        ];
        let names = list(promises.iter().filter(|row| has(row.0)).map(|row| row.1));
        if names.is_empty() {
            names
        } else {
            format!("overflow<{names}>")
        }
    }

    pub(super) fn arithmetic(&mut self, it: &Instruction, ty: Type) -> Outcome<Option<Val>> {
        if let Some(name) = binary_name(it.op) {
            let (lhs, rhs) = (self.operand(it, 0)?, self.operand(it, 1)?);
            let rhs = match it.op {
                Op::VectorTimesScalar => self.splat(rhs, ty),
                _ if name.contains("sh") => self.resize(rhs, ty, true),
                _ => rhs,
            };
            let flags = self.flags(it, ty);
            return Ok(Some(
                self.op(ty, format_args!("llvm.{name} {lhs}, {rhs} {flags} : {ty}")),
            ));
        }
        if let Some(predicate) = predicate(it.op) {
            let (lhs, rhs) = (self.operand(it, 0)?, self.operand(it, 1)?);
            return Ok(Some(self.compare(predicate, lhs, rhs)));
        }
        if let Some(signs) = signs(it.op) {
            return self.convert(it, signs, ty).map(Some);
        }
        let mut first = || self.operand(it, 0);
        Ok(Some(match it.op {
            Op::CopyObject | Op::ExpectKHR => first()?,
            // In the llvm dialect, aggregates with the same members are of one type.
            Op::CopyLogical => Val { ty, ..first()? },
            Op::Undef => self.zero(ty),
            Op::FNegate => {
                let input = first()?;
                self.op(ty, format_args!("llvm.fneg {input} : {ty}"))
            }
            Op::SNegate | Op::Not | Op::LogicalNot => {
                let input = first()?;
                let (name, bits) = if it.op == Op::SNegate {
                    ("sub", 0)
                } else {
                    ("xor", u64::MAX)
                };
                let number = self.number(bits, ty);
                self.binary(name, number, input)
            }
            Op::Select => {
                let (condition, yes, no) = (first()?, self.operand(it, 1)?, self.operand(it, 2)?);
                self.select(condition, yes, no)
            }
            Op::SMod | Op::FMod => {
                let (lhs, rhs) = (first()?, self.operand(it, 1)?);
                self.modulo(lhs, rhs)
            }
            Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal => {
                let input = first()?;
                let classes = [0x3, 0x204, 0x1F8, 0x108][it.op as usize - Op::IsNan as usize];
                let classes = self.number(classes, WORD);
                self.intrinsic("is.fpclass", &[input, classes], ty)
            }
            Op::SignBitSet => {
                let input = first()?;
                let bits = self.cast("bitcast", input, input.ty.with(Kind::Int(input.ty.bits())));
                self.compare_with("slt", bits, 0)
            }
            Op::Any | Op::All => {
                let mut input = first()?;
                // LLVM's back end passes on the integers of OpenCL C's `any` and `all`.
                if input.ty.bits() > 1 {
                    input = self.compare_with("slt", input, 0);
                }
                let lanes = self.lanes(input).into_iter();
                let name = if it.op == Op::Any { "or" } else { "and" };
                lanes
                    .reduce(|all, lane| self.binary(name, all, lane))
                    .expect("it has a lane")
            }
            Op::BitCount => {
                let input = first()?;
                let count = self.intrinsic("ctpop", &[input], input.ty);
                self.resize(count, ty, true)
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let (lhs, rhs) = (first()?, self.operand(it, 1)?);
                let parts = self.extended(it.op, lhs, rhs)?;
                self.assemble(&parts, ty)
            }
            _ => return Ok(None),
        }))
    }

    /// The remainder that has the sign of the divisor.
    fn modulo(&mut self, lhs: Val, rhs: Val) -> Val {
        let [remainder, sum, less, unequal] = match lhs.ty.is_float() {
            true => ["frem", "fadd", "olt", "one"],
            false => ["srem", "add", "slt", "ne"],
        };
        let rest = self.binary(remainder, lhs, rhs);
        let [ours, theirs] = [rest, rhs].map(|value| self.compare_with(less, value, 0));
        let (differs, is_any) = (
            self.binary("xor", ours, theirs),
            self.compare_with(unequal, rest, 0),
        );
        let (is_wrong, mended) = (
            self.binary("and", differs, is_any),
            self.binary(sum, rest, rhs),
        );
        let result = self.select(is_wrong, mended, rest);
        match lhs.ty.is_float() {
            true => self.intrinsic("copysign", &[result, rhs], lhs.ty),
            false => result,
        }
    }

    /// The low and the high half of a result.
    fn extended(&mut self, op: Op, lhs: Val, rhs: Val) -> Outcome<[Val; 2]> {
        let (low, carry) = match op {
            Op::IAddCarry => {
                let sum = self.binary("add", lhs, rhs);
                (sum, self.compare("ult", sum, lhs))
            }
            Op::ISubBorrow => (self.binary("sub", lhs, rhs), self.compare("ult", lhs, rhs)),
            _ => {
                let high = self.call("mul_hi", &[lhs, rhs], op == Op::UMulExtended, lhs.ty)?;
                return Ok([self.binary("mul", lhs, rhs), high]);
            }
        };
        Ok([low, self.resize(carry, lhs.ty, true)])
    }

    fn convert(
        &mut self,
        it: &Instruction,
        (from_unsigned, to_unsigned): (bool, bool),
        ty: Type,
    ) -> Outcome<Val> {
        let input = self.operand(it, 0)?;
        let saturates = matches!(it.op, Op::SatConvertSToU | Op::SatConvertUToS)
            || self
                .unit
                .decoration(it.id, Decoration::SaturatedConversion)
                .is_some();
        let mode = self.unit.decoration(it.id, Decoration::FPRoundingMode);
        let rounding = mode.and_then(|mode| Rounding::ALL.get(*mode.first()? as usize));
        if saturates || rounding.is_some() {
            let to = ty.in_c(to_unsigned).ok_or("its result is no number")?;
            let (saturation, rounding) = (
                if saturates { "_sat" } else { "" },
                rounding.map_or("", |it| it.suffix()),
            );
            return self.call(
                &format!("convert_{to}{saturation}{rounding}"),
                &[input],
                from_unsigned,
                ty,
            );
        }
        Ok(match it.op {
            Op::ConvertFToS => self.cast("fptosi", input, ty),
            Op::ConvertFToU => self.cast("fptoui", input, ty),
            Op::ConvertSToF => self.cast("sitofp", input, ty),
            Op::ConvertUToF => self.cast("uitofp", input, ty),
            _ => self.resize(input, ty, from_unsigned),
        })
    }
}
