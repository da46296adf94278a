//! The text form, which `spirv-as` reads back.

use rspirv::binary::Disassemble;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

/// The text form of what [`translate`](crate::translate) made.
pub fn disassemble(words: &[u32]) -> String {
    let module = match rspirv::dr::load_words(words) {
        Ok(module) => module,
        Err(error) => return format!("; not SPIR-V: {error}\n"),
    };
    let (text, corrections) = (module.disassemble(), corrections(&module));
    let lines = text.lines().map(|line| {
        let result = line.strip_prefix('%').and_then(|rest| rest.split_once(' '));
        let correction = result.and_then(|(id, _)| corrections.get(&id.parse().ok()?));
        correction.map_or(line, String::as_str)
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// By id, lines for the constants that rspirv misprints: halves, infinities and NaNs.
fn corrections(module: &Module) -> FxHashMap<u32, String> {
    let literal = |instruction: &Instruction| match instruction.operands[..] {
        [Operand::LiteralBit32(bits)] => Some(u64::from(bits)),
        [Operand::LiteralBit64(bits)] => Some(bits),
        _ => None,
    };
    let declared = |op| {
        let all = module.types_global_values.iter();
        all.filter(move |instruction| instruction.class.opcode == op)
    };
    let widths: FxHashMap<u32, u64> = declared(Op::TypeFloat)
        .filter_map(|ty| Some((ty.result_id?, literal(ty)?)))
        .collect();
    let correction = |constant: &Instruction| {
        let (id, ty) = (constant.result_id?, constant.result_type?);
        let number = hexadecimal(literal(constant)?, *widths.get(&ty)?)?;
        Some((id, format!("%{id} = OpConstant  %{ty}  {number}")))
    };
    declared(Op::Constant).filter_map(correction).collect()
}

/// Such as `0x1.8p+128` for a NaN. `None` for a finite `float` or `double`.
fn hexadecimal(bits: u64, width: u64) -> Option<String> {
    let fraction_bits: u64 = match width {
        16 => 10,
        32 => 23,
        _ => 52,
    };
    let all_ones = (1 << (width - 1 - fraction_bits)) - 1;
    let exponent = (bits >> fraction_bits) as i64 & all_ones;
    if width != 16 && exponent != all_ones {
        return None;
    }
    let sign = if bits >> (width - 1) == 0 { "" } else { "-" };
    let digits = fraction_bits.div_ceil(4) as usize;
    let fraction = (bits & ((1 << fraction_bits) - 1)) << (digits as u64 * 4 - fraction_bits);
    let (whole, power) = (exponent.min(1), exponent.max(1) - all_ones / 2);
    Some(format!("{sign}0x{whole}.{fraction:0digits$x}p{power:+}"))
}
