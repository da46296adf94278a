//! LLVM's types in the llvm dialect.

use kiln_dialects::llvm::TargetType;
use kiln_ir::{self as ir, Module, TypeData};

use super::Outcome;
use super::handles::{Shape, Type};

/// Structs are written out wherever they are used, so nesting can double their text many times.
const MAX_PARTS: usize = 1 << 14;
/// The text of a deeper type could not be read back.
const MAX_DEPTH: usize = 100;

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

/// The type of a value inside a function.
pub fn held(m: &mut Module, ty: Type) -> Outcome<ir::Type> {
    let Some(bits) = odd_bits(ty) else {
        return stored(m, ty);
    };
    let lane = ir::Type::int(held_bits(bits));
    match ty.shape() {
        Shape::Vector(lanes @ ..=ir::Type::MAX_LANES, _) => Ok(lane.vector(lanes)),
        Shape::Vector(..) => Err(refusal(ty)),
        _ => Ok(lane),
    }
}

/// A type that must keep its exact size.
pub fn stored(m: &mut Module, ty: Type) -> Outcome<ir::Type> {
    convert(m, ty, 0, &mut 0)
}

fn convert(m: &mut Module, ty: Type, depth: usize, parts: &mut usize) -> Outcome<ir::Type> {
    *parts += 1;
    if *parts > MAX_PARTS || depth > MAX_DEPTH {
        return Err("a type with so many parts".into());
    }
    let mut part = |ty| convert(m, ty, depth + 1, parts);
    let data = match ty.shape() {
        Shape::Void => return Ok(ir::Type::VOID),
        Shape::Int(bits @ (1 | 8 | 16 | 32 | 64)) => return Ok(ir::Type::int(bits)),
        Shape::Float(16) => return Ok(ir::Type::F16),
        Shape::Float(32) => return Ok(ir::Type::F32),
        Shape::Float(64) => return Ok(ir::Type::F64),
        Shape::Pointer(space @ ..=ir::Type::MAX_PAYLOAD) => return Ok(ir::Type::llvm_ptr(space)),
        Shape::Vector(lanes @ ..=ir::Type::MAX_LANES, lane) => {
            let lane = Some(part(lane)?).filter(|lane| !lane.is_compound());
            return Ok(lane.ok_or_else(|| refusal(ty))?.vector(lanes));
        }
        Shape::Array(len, element) => TypeData::Array {
            len,
            element: part(element)?,
        },
        Shape::Struct { fields, packed } => TypeData::Struct {
            name: None,
            fields: fields.into_iter().map(part).collect::<Outcome<_>>()?,
            packed,
        },
        Shape::Function {
            result,
            params,
            variadic,
        } => TypeData::LlvmFunction {
            params: params.into_iter().map(&mut part).collect::<Outcome<_>>()?,
            result: part(result)?,
            variadic,
        },
        // The dialect keeps such a name as text, with no escapes.
        Shape::Target {
            name,
            void_param,
            int_params,
        } if !name.contains(['"', '\\']) => {
            let target = TargetType {
                name: &name,
                void_param,
                int_params,
            };
            return Ok(target.intern(m));
        }
        _ => return Err(refusal(ty)),
    };
    Ok(m.intern_type(data))
}

fn refusal(ty: Type) -> String {
    format!("this use of the type `{}`", ty.text())
}
