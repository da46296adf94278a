//! One op, or a few, for each instruction or constant expression.

use inkwell::llvm_sys::LLVMOpcode::{self, *};

use super::body::Body;
use super::handles::{Shape, Value};
use super::{Outcome, types};
use crate::assembly::spelling::{commas, when};

/// In the order of LLVM's numbers for them. Those for integers start at 32.
const INT_PREDICATES: [&str; 10] = [
    "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
];
const FLOAT_PREDICATES: [&str; 16] = [
    "_false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "_true",
];
const FAST_MATH_BITS: [&str; 7] = ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];

/// The largest index that `llvm.getelementptr` holds as a constant.
const MAX_INLINE_INDEX: u64 = (1 << 28) - 1;

/// LLVM's C names are the mnemonics, but for case and a prefix.
fn mnemonic(opcode: LLVMOpcode) -> String {
    format!("{opcode:?}")["LLVM".len()..].to_lowercase()
}

/// A dictionary with a space before it, or nothing.
pub fn fast_math(instruction: Value) -> String {
    let bits = instruction.fast_math();
    let flags = FAST_MATH_BITS
        .iter()
        .zip(0..)
        .filter(|(_, bit)| bits >> bit & 1 != 0);
    let flags = commas(flags.map(|flag| flag.0));
    when(
        !flags.is_empty(),
        &format!(" {{fastmathFlags = #llvm.fastmath<{flags}>}}"),
    )
    .into()
}

impl<'m> Body<'m, '_> {
    /// Gives the name of the result, if there is one. Branches and phis are not for this.
    pub fn instruction(&mut self, it: Value<'m>) -> Outcome<Option<String>> {
        let opcode = it.opcode().ok_or("this value")?;
        let op = mnemonic(opcode);
        Ok(Some(match opcode {
            LLVMCall => return self.call(it),
            LLVMLoad | LLVMStore => return self.access(it),
            LLVMRet | LLVMUnreachable => return self.exit(it).map(|()| None),
            LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMShl
            | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor => self.integer_binary(&op, it)?,
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP
            | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast
            | LLVMAddrSpaceCast => self.cast(&op, it)?,
            LLVMICmp => self.compare_integers(it)?,
            LLVMGetElementPtr => self.address(it)?,
            _ => {
                let text = self.plain(it, opcode)?;
                self.value(format_args!("llvm.{op} {text}"))
            }
        }))
    }

    /// What follows the name of an op that takes its operands as they are.
    fn plain(&mut self, it: Value<'m>, opcode: LLVMOpcode) -> Outcome<String> {
        let (values, flags) = (it.operands(), fast_math(it));
        let ty = |index: usize| types::held(values[index].ty());
        let mut names = || self.operands(&values);
        Ok(match opcode {
            LLVMFNeg | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem | LLVMFreeze => {
                format!("{}{flags} : {}", commas(names()?), ty(0)?)
            }
            LLVMFCmp => {
                let predicate = FLOAT_PREDICATES[it.float_predicate() as usize];
                format!("\"{predicate}\" {}{flags} : {}", commas(names()?), ty(0)?)
            }
            LLVMSelect => format!("{}{flags} : {}, {}", commas(names()?), ty(0)?, ty(1)?),
            LLVMAlloca => format!(
                "{} x {} {{alignment = {}}} : ({}) -> {}",
                names()?[0],
                types::stored(it.allocated_type())?,
                it.alignment(),
                ty(0)?,
                types::stored(it.ty())?
            ),
            LLVMExtractElement => {
                let names = names()?;
                format!("{}[{} : {}] : {}", names[0], names[1], ty(1)?, ty(0)?)
            }
            LLVMInsertElement => {
                let names = names()?;
                format!(
                    "{}, {}[{} : {}] : {}",
                    names[1],
                    names[0],
                    names[2],
                    ty(2)?,
                    ty(0)?
                )
            }
            LLVMShuffleVector => format!("{} {:?} : {}", commas(names()?), it.mask(), ty(0)?),
            LLVMExtractValue | LLVMInsertValue => {
                format!(
                    "{}{:?} : {}",
                    commas(names()?.iter().rev()),
                    it.position(),
                    ty(0)?
                )
            }
            _ => return Err("this instruction".into()),
        })
    }

    fn compare_integers(&mut self, it: Value<'m>) -> Outcome<String> {
        let (values, predicate) = (
            it.operands(),
            INT_PREDICATES[it.int_predicate() as usize - 32],
        );
        let lhs = self.extended(values[0], predicate.starts_with('s'))?;
        let rhs = self.extended(values[1], predicate.starts_with('s'))?;
        let ty = types::held(values[0].ty())?;
        Ok(self.value(format_args!(
            "llvm.icmp \"{predicate}\" {lhs}, {rhs} : {ty}"
        )))
    }

    fn address(&mut self, it: Value<'m>) -> Outcome<String> {
        let (values, (element, in_bounds)) = (it.operands(), it.stepping());
        let (base, mut indices) = (self.operand(values[0])?, Vec::new());
        let mut operand_types = vec![types::held(values[0].ty())?];
        for &index in &values[1..] {
            // In a narrower type, a small number may be a negative one.
            let is_wide = matches!(index.ty().shape(), Shape::Int(32..));
            if let Some(number) = index
                .bits()
                .filter(|&number| is_wide && number <= MAX_INLINE_INDEX)
            {
                indices.push(number.to_string());
            } else {
                indices.push(self.extended(index, true)?);
                operand_types.push(types::held(index.ty())?);
            }
        }
        if indices.is_empty() {
            return Ok(base);
        }
        Ok(self.value(format_args!(
            "llvm.getelementptr {}{base}[{}] : ({}) -> {}, {}",
            when(in_bounds, "inbounds "),
            commas(indices),
            commas(operand_types),
            types::held(it.ty())?,
            types::stored(element)?
        )))
    }

    fn access(&mut self, it: Value<'m>) -> Outcome<Option<String>> {
        if it.is_atomic() {
            return Err("an atomic load or store".into());
        }
        let values = it.operands();
        let types = values.iter().map(|value| types::stored(value.ty()));
        let text = format!(
            "{}{} {{{}alignment = {}}} : {}",
            when(it.is_volatile(), "volatile "),
            commas(self.operands(&values)?),
            self.loops.of_access(it),
            it.alignment(),
            commas(types.collect::<Outcome<Vec<_>>>()?)
        );
        if it.opcode() == Some(LLVMStore) {
            self.effect(format_args!("llvm.store {text}"));
            return Ok(None);
        }
        Ok(Some(self.value(format_args!(
            "llvm.load {text} -> {}",
            types::stored(it.ty())?
        ))))
    }

    fn exit(&mut self, it: Value<'m>) -> Outcome<()> {
        let text = match it.operands().first() {
            Some(&value) => format!(
                "llvm.return {} : {}",
                self.operand(value)?,
                types::stored(value.ty())?
            ),
            None if it.opcode() == Some(LLVMRet) => "llvm.return".into(),
            None => "llvm.unreachable".into(),
        };
        self.effect(text);
        Ok(())
    }
}
