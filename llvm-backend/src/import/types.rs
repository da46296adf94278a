//! The names of LLVM's types in the llvm dialect.

use super::Outcome;
use super::handles::{Shape, Type};
use crate::assembly::spelling::{quoted, when};

/// Structs are written out wherever they are used, so nesting can double their text many times.
const MAX_NAME_BYTES: usize = 1 << 16;

/// The width that holds an integer of `bits`. SPIR-V has no odd ones.
pub fn held_bits(bits: u32) -> u32 {
    if bits == 1 {
        1
    } else {
        bits.next_power_of_two().max(8)
    }
}

/// The width of an integer, or of those in a vector.
pub fn lane_bits(ty: Type) -> Option<u32> {
    match ty.shape() {
        Shape::Int(bits) => Some(bits),
        Shape::Vector(_, lane) => lane_bits(lane),
        _ => None,
    }
}

/// The width of integers that are held in wider ones.
pub fn odd_bits(ty: Type) -> Option<u32> {
    lane_bits(ty).filter(|&bits| bits < 64 && held_bits(bits) != bits)
}

/// `lane`, or a vector of it if `ty` is one.
pub fn with_lanes_of(ty: Type, lane: &str) -> String {
    match ty.shape() {
        Shape::Vector(lanes, _) => format!("vector<{lanes}x{lane}>"),
        _ => lane.into(),
    }
}

/// The type of a value inside a function.
pub fn held(ty: Type) -> Outcome<String> {
    match odd_bits(ty) {
        Some(bits) => Ok(with_lanes_of(ty, &format!("i{}", held_bits(bits)))),
        None => stored(ty),
    }
}

/// A type that must keep its exact size.
pub fn stored(ty: Type) -> Outcome<String> {
    let list = |types: Vec<Type>| types.into_iter().map(stored).collect::<Outcome<Vec<_>>>();
    let name = match ty.shape() {
        Shape::Void => "!llvm.void".into(),
        Shape::Int(bits @ (1 | 8 | 16 | 32 | 64)) => format!("i{bits}"),
        Shape::Float(bits) => format!("f{bits}"),
        Shape::Pointer(space) => format!("!llvm.ptr<{space}>"),
        Shape::Vector(lanes, element) => format!("vector<{lanes}x{}>", stored(element)?),
        Shape::Array(length, element) => format!("!llvm.array<{length} x {}>", stored(element)?),
        Shape::Struct { fields, packed } => {
            format!(
                "!llvm.struct<{}({})>",
                when(packed, "packed "),
                list(fields)?.join(", ")
            )
        }
        Shape::Function {
            result,
            params,
            variadic,
        } => {
            let mut params = list(params)?;
            params.extend(variadic.then(|| "...".into()));
            format!("!llvm.func<{} ({})>", stored(result)?, params.join(", "))
        }
        Shape::Target {
            name,
            void_param,
            int_params,
        } => {
            let numbers = int_params.iter().map(|number| format!(", {number}"));
            format!(
                "!llvm.target<{}{}{}>",
                quoted(name.as_bytes()),
                when(void_param, ", !llvm.void"),
                numbers.collect::<String>()
            )
        }
        Shape::Int(_) | Shape::Other => {
            return Err(format!("this use of the type `{}`", ty.text()));
        }
    };
    if name.len() > MAX_NAME_BYTES {
        return Err("a type with so many parts".into());
    }
    Ok(name)
}
