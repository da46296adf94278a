//! What each instruction means.

mod approximate;
mod convert;
mod float;
mod integer;
mod types;

use std::ops::Range;

pub use self::convert::{half_to_single, single_to_half};
use self::types::Modifiers;
pub use self::types::{Kind, Type};
use crate::memory::{Space, window};
use crate::operand::{Argument, CARRY, Operand};

/// Gives the result and, above its 64 bits, the carry.
pub type Formula = Box<dyn Fn([u64; 4]) -> u128 + Send + Sync>;

fn formula(result: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) -> Option<Formula> {
    Some(Box::new(move |inputs| result(inputs).into()))
}

/// Its address is the instruction's first input.
#[derive(Clone, Copy)]
pub struct MemoryOperand {
    pub space: Space,
    pub ty: Type,
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub struct Geometry {
    pub dimensions: usize,
    /// The layer is then the first coordinate.
    pub is_array: bool,
}

pub enum Action {
    /// With `masks`, the result may be defined though some bits of an input are not.
    Compute {
        formula: Formula,
        masks: bool,
    },
    Select,
    /// The inputs, side by side, are cut up among the results. The number is the bits in all.
    Regroup(u32),
    Load(MemoryOperand),
    Store(MemoryOperand),
    /// The formula takes what was in memory in place of the address.
    Atomic(MemoryOperand, Formula),
    /// The input picks among the targets.
    Jump(Vec<usize>),
    /// The places are in the caller's frame.
    Call {
        callee: usize,
        arguments: Vec<Range<usize>>,
        returns: Vec<Range<usize>>,
    },
    Return,
    Exit,
    Trap,
    /// Threads take turns, so memory is always in order.
    Fence,
    Barrier,
    ActiveMask,
    /// The last input is the mask of the lanes that take part.
    Warp(String),
    Fetch {
        geometry: Geometry,
        texel: Type,
        coordinates: Type,
    },
    Write {
        geometry: Geometry,
        traps: bool,
    },
    Query {
        is_texture: bool,
        property: String,
    },
}

/// The action, the results and the inputs. `None` for an instruction that is not known.
pub fn decode(
    opcode: &str,
    arguments: Vec<Argument>,
) -> Option<(Action, Vec<Operand>, Vec<Operand>)> {
    let mut words = opcode.split('.');
    let (name, modifiers) = (words.next()?, &mut Modifiers(words.collect()));
    let has_result = !matches!(name, "st" | "red" | "sust" | "bar" | "barrier");
    let (mut results, mut inputs, mut offset) = (Vec::new(), Vec::new(), 0);
    for (position, argument) in arguments.into_iter().enumerate() {
        let list = if position == 0 && has_result {
            &mut results
        } else {
            &mut inputs
        };
        match argument {
            Argument::Value(operand) => list.push(operand),
            Argument::Vector(operands) => list.extend(operands),
            Argument::Texel(handles, coordinates) => list.extend([handles, coordinates].concat()),
            Argument::Address(base, distance) => {
                list.push(base);
                offset = distance;
            }
        }
    }
    let action = match name {
        "mov" if results.len() + inputs.len() > 2 => Action::Regroup(modifiers.ty()?.bits),
        "activemask" => modifiers.ty().map(|_| Action::ActiveMask)?,
        "selp" => modifiers.ty().map(|_| Action::Select)?,
        "ld" | "ldu" => Action::Load(access(modifiers, offset, results.len())?),
        "st" => Action::Store(access(modifiers, offset, inputs.len() - 1)?),
        "atom" | "red" => {
            let access = access(modifiers, offset, 1)?;
            Action::Atomic(access, atomic(modifiers, access.ty)?)
        }
        "tex" | "sust" | "txq" | "suq" => image(name, modifiers)?,
        "ret" | "exit" | "trap" | "membar" | "fence" | "bar" | "barrier" | "shfl" | "vote" => {
            control(name, modifiers, &inputs)?
        }
        _ => {
            if modifiers.take("cc") {
                results.push(CARRY);
            }
            if matches!(name, "addc" | "subc" | "madc") {
                inputs.push(CARRY);
            }
            let masks = matches!(
                name,
                "and" | "or" | "prmt" | "bfi" | "shl" | "shr" | "shf" | "lop3"
            );
            let is_pair = results.len() > 1 && !opcode.contains(".cc");
            let formula = compute(name, modifiers).filter(|_| !is_pair && inputs.len() <= 4)?;
            Action::Compute { formula, masks }
        }
    };
    modifiers.0.is_empty().then_some((action, results, inputs))
}

fn compute(name: &str, modifiers: &mut Modifiers) -> Option<Formula> {
    match name {
        "cvt" => convert::formula_for(modifiers),
        "isspacep" => {
            let wanted = window(modifiers.take_with(Space::named)?);
            formula(move |[address, ..]| (address >> 60 << 60 == wanted).into())
        }
        "cvta" => {
            let (is_reverse, space) = (modifiers.take("to"), modifiers.take_with(Space::named)?);
            modifiers.take("u64").then_some(())?;
            // Other addresses hold their window already.
            let base = if matches!(space, Space::Shared | Space::Local) {
                window(space)
            } else {
                0
            };
            let distance = if is_reverse {
                base.wrapping_neg()
            } else {
                base
            };
            formula(move |[address, ..]| address.wrapping_add(distance))
        }
        _ => match modifiers.ty()? {
            ty if name == "mov" => formula(move |[bits, ..]| ty.extend(bits)),
            ty if ty.is_float() => float::formula_for(name, ty, modifiers),
            ty => integer::formula_for(name, ty, modifiers),
        },
    }
}

fn take_order_and_scope(modifiers: &mut Modifiers) {
    modifiers.one_of(&[
        "weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc",
    ]);
    modifiers.one_of(&["cta", "gl", "gpu", "sys"]);
}

fn access(modifiers: &mut Modifiers, offset: u64, lanes: usize) -> Option<MemoryOperand> {
    take_order_and_scope(modifiers);
    let space = modifiers.take_with(Space::named).unwrap_or(Space::Generic);
    if space == Space::Global {
        modifiers.take("nc");
    }
    let (ty, fits) = (
        modifiers.ty()?,
        lanes == 1 || modifiers.take(&format!("v{lanes}")),
    );
    fits.then_some(MemoryOperand { space, ty, offset })
}

fn atomic(modifiers: &mut Modifiers, ty: Type) -> Option<Formula> {
    let names = [
        "and", "or", "xor", "add", "min", "max", "cas", "exch", "inc", "dec",
    ];
    let same = move |a, b| ty.unsigned(a) == ty.unsigned(b);
    let reaches = move |a, b| ty.unsigned(a) >= ty.unsigned(b);
    match modifiers.one_of(&names)? {
        "exch" => formula(|[_, new, ..]| new),
        "cas" => {
            formula(move |[old, expected, new, _]| if same(old, expected) { new } else { old })
        }
        "inc" => formula(move |[old, top, ..]| if reaches(old, top) { 0 } else { old + 1 }),
        "dec" => formula(move |[old, top, ..]| {
            if old == 0 || !reaches(top, old) {
                top
            } else {
                old - 1
            }
        }),
        "add" if ty.is_float() => {
            let flushes = if ty == Type::F32 {
                vec!["ftz"]
            } else {
                Vec::new()
            };
            float::formula_for("add", ty, &mut Modifiers(flushes))
        }
        name => integer::formula_for(name, ty, modifiers),
    }
}

fn control(name: &str, modifiers: &mut Modifiers, inputs: &[Operand]) -> Option<Action> {
    Some(match name {
        "ret" => Action::Return,
        "exit" => Action::Exit,
        "trap" => Action::Trap,
        "membar" | "fence" => {
            take_order_and_scope(modifiers);
            Action::Fence
        }
        _ if !modifiers.take("sync") => return None,
        "bar" if modifiers.take("warp") => Action::Warp("sync".into()),
        "bar" | "barrier" => {
            let is_aligned = name == "bar" || modifiers.take("aligned");
            (is_aligned && matches!(inputs, [Operand::Number(0)])).then_some(Action::Barrier)?
        }
        _ => {
            let modes = ["up", "down", "bfly", "idx", "all", "any", "uni", "ballot"];
            Action::Warp(modifiers.ty().and(modifiers.one_of(&modes))?.into())
        }
    })
}

fn image(name: &str, modifiers: &mut Modifiers) -> Option<Action> {
    if matches!(name, "txq" | "suq") {
        let properties = [
            "width",
            "height",
            "depth",
            "array_size",
            "channel_order",
            "channel_data_type",
        ];
        let property = modifiers.ty().and(modifiers.one_of(&properties))?.into();
        return Some(Action::Query {
            is_texture: name == "txq",
            property,
        });
    }
    let shape = modifiers.one_of(&["1d", "2d", "3d", "a1d", "a2d"])?;
    let geometry = Geometry {
        dimensions: shape.trim_matches(['a', 'd']).parse().ok()?,
        is_array: shape.starts_with('a'),
    };
    let texel = modifiers.one_of(&["v4"]).and(modifiers.ty())?;
    if name == "tex" {
        return Some(Action::Fetch {
            geometry,
            texel,
            coordinates: modifiers.ty()?,
        });
    }
    let traps = modifiers.one_of(&["trap", "zero"])? == "trap";
    modifiers
        .take("p")
        .then_some(Action::Write { geometry, traps })
}
