//! The arithmetic types, and literals of them, for generated programs.

use fastrand::Rng;

use crate::pick;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    pub name: &'static str,
    pub class: Class,
    pub bits: u32,
}

const fn scalar(name: &'static str, class: Class, bits: u32) -> Scalar {
    Scalar { name, class, bits }
}

/// Those that vectors have come first.
pub const SCALARS: [Scalar; 15] = [
    scalar("char", Class::Signed, 8),
    scalar("uchar", Class::Unsigned, 8),
    scalar("short", Class::Signed, 16),
    scalar("ushort", Class::Unsigned, 16),
    scalar("int", Class::Signed, 32),
    scalar("uint", Class::Unsigned, 32),
    scalar("long", Class::Signed, 64),
    scalar("ulong", Class::Unsigned, 64),
    scalar("half", Class::Float, 16),
    scalar("float", Class::Float, 32),
    scalar("double", Class::Float, 64),
    scalar("bool", Class::Bool, 1),
    scalar("long long", Class::Signed, 128),
    scalar("unsigned long long", Class::Unsigned, 128),
    scalar("size_t", Class::Unsigned, 64),
];

pub const ELEMENTS: &[Scalar] = SCALARS.split_at(11).0;
pub const LANES: [usize; 5] = [2, 3, 4, 8, 16];

/// The values that an operand may have without making the result undefined.
#[derive(Clone, Copy)]
pub struct Range {
    /// The magnitude is below two to this power.
    pub bits: u32,
    pub has_negatives: bool,
    /// Whether to leave out 0 and -1.
    pub is_divisor: bool,
}

impl Range {
    pub const ANY: Range = Range {
        bits: 128,
        has_negatives: true,
        is_divisor: false,
    };
}

/// A number below `2^bits`, often at or beside a power of two.
pub fn magnitude(random: &mut Rng, bits: u32) -> u128 {
    let length = if random.bool() {
        bits
    } else {
        random.u32(1..=bits)
    };
    let (ones, top) = (u128::MAX >> (128 - length), 1 << (length - 1));
    match random.u8(..8) {
        0 => ones,
        1 => top,
        2 => 0,
        // Just past the middle of two floating-point numbers.
        3 => top | (top >> pick(random, &[11, 24, 53])) | 1,
        _ => random.u128(..) & ones,
    }
}

impl Scalar {
    /// A constant expression of this type.
    pub fn literal(self, random: &mut Rng, range: Range) -> String {
        let is_negative = range.has_negatives && self.class != Class::Unsigned && random.bool();
        let sign = if is_negative { "-" } else { "" };
        let number = match self.class {
            Class::Bool => u8::from(range.is_divisor || random.bool()).to_string(),
            Class::Float => {
                let top = range.bits.min([15, 127][usize::from(self.bits > 16)]) as i32;
                let exponent = random.i32(-2..top - 1);
                format!("0x1.{:013x}p{exponent}", random.u64(..) >> 12)
            }
            class => {
                let bits = range
                    .bits
                    .min(self.bits - u32::from(class == Class::Signed));
                let value = magnitude(random, bits);
                let value = if range.is_divisor {
                    value & !1 | 2
                } else {
                    value
                };
                format!("{value:#x}ULL")
            }
        };
        format!("({}){sign}{number}", self.name)
    }
}

/// On one line, the overloads of `ulong digest(T)`, which depends on the type and on all of the
/// value. NaNs count as one value.
pub fn digests() -> String {
    let mut text = String::new();
    let mut define = |ty: &str, body: String| {
        text += &format!(
            "static __attribute__((overloadable)) ulong digest({ty} x) {{ return {body}; }} "
        );
    };
    // `size_t` is `ulong` by another name.
    for (number, scalar) in SCALARS[..14].iter().enumerate() {
        let bits = match (scalar.class, scalar.bits) {
            (Class::Float, 16) => "x != x ? 1 : as_ushort(x)",
            (Class::Float, 32) => "x != x ? 1 : as_uint(x)",
            (Class::Float, _) => "x != x ? 1 : as_ulong(x)",
            (_, 128) => "(ulong)x + (ulong)(x >> 64) * 0x9e3779b97f4a7c15",
            _ => "x",
        };
        define(scalar.name, format!("(ulong)({bits}) + ({number}UL << 56)"));
    }
    for element in ELEMENTS {
        for lanes in LANES {
            let body = match lanes {
                3 => "digest(x.xy) * 3 + digest(x.z)".into(),
                _ => format!("digest(x.lo) * {} + digest(x.hi)", 2 * lanes + 1),
            };
            define(&format!("{}{lanes}", element.name), body);
        }
    }
    text
}
