//! The small words of LLVM's assembly language. Those that may be absent bring their own space.

use std::fmt::{self, Display, Write};

use kiln_dialects::llvm::{CallConv, FastMath, Flags, Overflow, UnnamedAddr};
use kiln_ir::def::EnumAttr;
use kiln_ir::{Attr, Type};

pub fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

pub fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut text = String::new();
    for (index, item) in items.into_iter().enumerate() {
        put!(text, "{}{item}", when(index > 0, ", "));
    }
    text
}

pub fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            match byte {
                b' '..=b'~' if !matches!(byte, b'"' | b'\\') => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

pub fn global_name(name: &str) -> impl Display {
    fmt::from_fn(move |f| write!(f, "@{}", quoted(name.as_bytes())))
}

pub fn align(alignment: Option<u64>) -> impl Display {
    fmt::from_fn(move |f| alignment.map_or(Ok(()), |bytes| write!(f, ", align {bytes}")))
}

pub fn call_conv(convention: CallConv) -> impl Display {
    fmt::from_fn(move |f| write!(f, "cc {}", convention.number()))
}

pub fn unnamed_addr(kind: UnnamedAddr) -> &'static str {
    match kind {
        UnnamedAddr::None => "",
        UnnamedAddr::Local => " local_unnamed_addr",
        UnnamedAddr::Global => " unnamed_addr",
    }
}

pub fn flags(flags: Flags, ignored: FastMath) -> String {
    let mut text = [
        when(flags.overflow.contains(Overflow::NUW), " nuw"),
        when(flags.overflow.contains(Overflow::NSW), " nsw"),
        when(flags.exact, " exact"),
        when(flags.disjoint, " disjoint"),
        when(flags.non_negative, " nneg"),
    ]
    .concat();
    text += &flag_words(FastMath::from_number(
        flags.fast_math.number() & !ignored.number(),
    ));
    text
}

/// The keyword of every flag that is set. MLIR's are LLVM's.
pub fn flag_words<E: EnumAttr>(set: E) -> String {
    let mut text = String::new();
    for &(keyword, bits) in E::DEF.cases {
        if bits != 0 && set.number() & bits == bits {
            put!(text, " {keyword}");
        }
    }
    text
}

/// LLVM spells a `float` as the `double` of the same value.
pub fn number(attr: Attr) -> impl Display {
    fmt::from_fn(move |f| match attr {
        Attr::Int(value, Type::I1) => write!(f, "{}", value != 0),
        Attr::Int(value, _) => write!(f, "{value}"),
        Attr::Float(bits, Type::F16) => write!(f, "0xH{bits:04X}"),
        Attr::Float(bits, Type::F32) => write!(f, "0x{:016X}", widen(bits as u32)),
        Attr::Float(bits, _) => write!(f, "0x{bits:016X}"),
        _ => unreachable!("a verified constant is made of numbers"),
    })
}

/// Unlike the processor's conversion, this keeps a signalling NaN as it is.
fn widen(bits: u32) -> u64 {
    let (value, bits) = (f32::from_bits(bits), u64::from(bits));
    if value.is_nan() {
        (bits >> 31) << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29
    } else {
        f64::from(value).to_bits()
    }
}
