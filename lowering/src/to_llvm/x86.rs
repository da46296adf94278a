//! The primitives that are instructions of x86, for which LLVM has an intrinsic of each width.

use std::ops::Range;

use kiln_abi::target::VectorIsa;
use kiln_dialects::builtin::Intrinsic;
use kiln_dialects::llvm::{BinaryKind, Build, CastKind, ExtractElement, ShuffleVector};
use kiln_ir::{Builder, Type, Value};

/// The operand that leaves rounding and exceptions as they are set.
const CURRENT_DIRECTION: i64 = 4;

/// `rcp` or `rsqrt`, which gives the same bits at every width.
pub(super) fn estimate(b: &mut Builder, instruction: &str, x: Value, isa: VectorIsa) -> Value {
    by_register(b, [x], isa, |b, [x], bits| {
        let ty = b.ty(x);
        match isa {
            VectorIsa::Avx512 => {
                let all = b.int(-1, Type::int(ty.lanes().max(8)));
                let name = format!("llvm.x86.avx512.{instruction}14.ps.{bits}");
                b.intrinsic(&name, &[x, x, all], ty)
            }
            _ if bits == 128 => b.intrinsic(&format!("llvm.x86.sse.{instruction}.ps"), &[x], ty),
            _ => b.intrinsic(&format!("llvm.x86.avx.{instruction}.ps.256"), &[x], ty),
        }
    })
}

/// `scalef`, `getexp` or `getmant`. Only the first takes both operands.
pub(super) fn exponent_op(
    b: &mut Builder,
    which: Intrinsic,
    operands: [Value; 2],
    isa: VectorIsa,
) -> Value {
    /// From 1 up to 2, and NaN for a negative number.
    const SIGNIFICAND_FORM: i64 = 0b1100;
    by_register(b, operands, isa, |b, [x, y], bits| {
        let ty = b.ty(x);
        let mut args = match which {
            Intrinsic::Scale => vec![x, y],
            Intrinsic::Significand => vec![x, b.int(SIGNIFICAND_FORM, Type::I32)],
            _ => vec![x],
        };
        args.extend([x, b.int(-1, Type::int(ty.lanes().max(8)))]);
        args.extend((bits == 512).then(|| b.int(CURRENT_DIRECTION, Type::I32)));
        let kind = if ty.element() == Type::F32 {
            "ps"
        } else {
            "pd"
        };
        b.intrinsic(
            &format!("llvm.x86.avx512.mask.{}.{kind}.{bits}", which.name()),
            &args,
            ty,
        )
    })
}

/// Floats or doubles as `int`s, rounded toward zero, if they fill at least 256 bits. What is out
/// of range comes to the least `int`.
pub(super) fn truncate(b: &mut Builder, x: Value, isa: VectorIsa) -> Option<Value> {
    let ty = b.ty(x);
    let bits = (ty.element_bits(0) * ty.lanes()).min(isa.cpu().register_bits);
    let (width, from) = match ty.element() {
        Type::F32 => (bits / 32, "ps"),
        _ => (bits / 64, "pd"),
    };
    (bits >= 256 && ty.lanes().is_power_of_two()).then(|| {
        let words = Type::I32.vector(width);
        let of_register = |start: u32| {
            let part = pick(b, [x; 2], start..start + width);
            if bits == 256 {
                return b.intrinsic(&format!("llvm.x86.avx.cvtt.{from}2dq.256"), &[part], words);
            }
            let (unused, all) = (b.int(0, words), b.int(-1, Type::int(width)));
            let operands = [part, unused, all, b.int(CURRENT_DIRECTION, Type::I32)];
            let name = format!("llvm.x86.avx512.mask.cvtt{from}2dq.512");
            b.intrinsic(&name, &operands, words)
        };
        let parts = Vec::from_iter((0..ty.lanes()).step_by(width as usize).map(of_register));
        join(b, parts)
    })
}

pub(super) fn dot_bytes(b: &mut Builder, words: [Value; 2], isa: VectorIsa) -> Value {
    by_register(b, words, isa, |b, words, bits| {
        let ty = b.ty(words[0]);
        let mut split = |part: Type| {
            let parts = part.vector(bits / part.element_bits(0));
            words.map(|word| b.convert(CastKind::Bitcast, word, parts))
        };
        if isa.cpu().has_byte_dots {
            let ([unsigned, signed], zero) = (split(Type::I8), b.int(0, ty));
            let name = format!("llvm.x86.avx512.vpdpbusd.{bits}");
            return b.intrinsic(&name, &[zero, unsigned, signed], ty);
        }
        // `pmaddubsw` would saturate, so the even and the odd bytes each become shorts.
        let high = split(Type::I16);
        let eight = b.int(8, b.ty(high[0]));
        let low = high.map(|shorts| b.binary(BinaryKind::Shl, shorts, eight));
        let name = match bits {
            128 => "llvm.x86.sse2.pmadd.wd",
            256 => "llvm.x86.avx2.pmadd.wd",
            _ => "llvm.x86.avx512.pmaddw.d.512",
        };
        let [even, odd] = [low, high].map(|[unsigned, signed]| {
            let unsigned = b.binary(BinaryKind::LShr, unsigned, eight);
            let signed = b.binary(BinaryKind::AShr, signed, eight);
            b.intrinsic(name, &[unsigned, signed], ty)
        });
        b.binary(BinaryKind::Add, even, odd)
    })
}

/// Applies `instruction` to whole registers of the operands. It gets the register's bits too.
fn by_register<const N: usize>(
    b: &mut Builder,
    operands: [Value; N],
    isa: VectorIsa,
    instruction: impl Fn(&mut Builder, [Value; N], u32) -> Value,
) -> Value {
    let ty = b.ty(operands[0]);
    let whole = operands.map(|x| if ty.is_vector() { x } else { b.splat(x, 4) });
    let (lanes, bits) = (ty.lanes().next_power_of_two(), ty.element_bits(0));
    let width = lanes.clamp(128 / bits, isa.cpu().register_bits / bits);
    let of_register = |start: u32| {
        let parts = whole.map(|x| pick(b, [x; 2], start..start + width));
        instruction(b, parts, bits * width)
    };
    let parts = Vec::from_iter((0..lanes).step_by(width as usize).map(of_register));
    let all = join(b, parts);
    if ty.is_vector() {
        return pick(b, [all; 2], 0..ty.lanes());
    }
    let first = b.int(0, Type::I32);
    ExtractElement::build(b, all, first)
}

/// A power of two of vectors, end to end.
fn join(b: &mut Builder, mut parts: Vec<Value>) -> Value {
    while let [first, _, ..] = parts[..] {
        let (pairs, joined) = (parts.as_chunks().0.iter(), 0..2 * b.ty(first).lanes());
        parts = Vec::from_iter(pairs.map(|&pair| pick(b, pair, joined.clone())));
    }
    parts[0]
}

fn pick(b: &mut Builder, [first, second]: [Value; 2], lanes: Range<u32>) -> Value {
    let last = 2 * b.ty(first).lanes() - 1;
    let picks = Vec::from_iter(lanes.map(|lane| i64::from(lane.min(last))));
    ShuffleVector::build(b, first, second, &picks)
}
