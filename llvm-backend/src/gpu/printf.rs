//! `printf` on NVIDIA's GPUs: calls of the driver's `vprintf`, which knows only C's formats.

use kiln_abi::printf::{self, Class, Conversion, Piece};
use kiln_dialects::builtin::Builtin;
use kiln_dialects::llvm::{self, Build, CallConv, CastKind, Func, Linkage, NoWrap};
use kiln_ir::{AddressSpace, Builder, InsertPoint, Module, Span, Type, Value};

pub const VPRINTF: &str = "vprintf";
/// `vprintf` prints no more than this.
const MOST_VALUES: usize = 32;
/// Defined in nvidia.ll.
const COPY_STRING: &str = "kiln.copy_string";
/// A string may lie in an argument too, and then no literal tells how long it is.
const LEAST_ROOM: usize = 256;
const FLAT: Type = Type::llvm_ptr(0);
const CONSTANT: Type = Type::llvm_ptr(AddressSpace::Constant as u32);

/// How strings get from constant memory to where `vprintf` can read them.
#[derive(Clone, Copy)]
struct Strings {
    copy: Func,
    room: i64,
}

/// One call of `vprintf`.
#[derive(Default)]
struct Part {
    format: Vec<u8>,
    values: Vec<Value>,
}

pub fn rewrite_calls(module: &mut Module) -> Result<(), String> {
    let declared = module
        .lookup(Builtin::Printf.name())
        .and_then(|op| module.cast::<Func>(op));
    let Some(declared) = declared.filter(|function| function.entry_block(module).is_none()) else {
        return Ok(());
    };
    let b = &mut Builder::new(module, InsertPoint::Before(declared.0), Span::UNKNOWN);
    let vprintf = Func::declare(b, VPRINTF, &[FLAT, FLAT], Some(Type::I32), CallConv::C);
    let (symbols, mut count) = (b.symbol_table(), 0);
    let literals = symbols.values().filter_map(|&op| text_of(b, b.cast(op)?));
    let room = literals.map(<[u8]>::len).fold(LEAST_ROOM, usize::max);
    let types = [FLAT, CONSTANT, Type::I64];
    let copy = Func::declare(b, COPY_STRING, &types, None, CallConv::C);
    let strings = Strings {
        copy,
        room: room as i64,
    };
    for op in b.nested_ops(b.root()) {
        let call = b.cast::<llvm::Call>(op);
        let Some(call) = call.filter(|call| call.callee(b) == declared.sym_name(b)) else {
            continue;
        };
        let args = call.args(b).to_vec();
        let address = args
            .first()
            .and_then(|&arg| b.defined_by::<llvm::AddressOf>(arg));
        let global = address.and_then(|it| b.cast::<llvm::Global>(symbols[&it.global_name(b)]));
        let format = global.and_then(|global| text_of(b, global));
        let format = format
            .ok_or("in PTX, the format of `printf` must be a literal")?
            .to_vec();
        b.point = InsertPoint::Before(op);
        let lanes = kiln_dialects::llvm::widened_lanes(b, &args[1..]);
        let parts = split(b, &format, &lanes, strings);
        let mut outcome = b.int(if parts.is_some() { 0 } else { -1 }, Type::I32);
        for part in parts.unwrap_or_default() {
            count += 1;
            let args = [literal(b, count, part.format), pack(b, &part.values)];
            let printed = b.call(vprintf, &args).expect("it has a result");
            outcome = b.binary(llvm::BinaryKind::Or, outcome, printed);
        }
        // A count stands for success, and any negative number for failure.
        let sign = b.int(31, Type::I32);
        let outcome = b.binary(llvm::BinaryKind::AShr, outcome, sign);
        let results = vec![outcome; call.results(b).len()];
        b.replace_op(op, &results);
    }
    b.erase(declared.0);
    Ok(())
}

fn text_of(module: &Module, global: llvm::Global) -> Option<&[u8]> {
    if let Some(value) = global.value(module) {
        return module.attr_bytes(value);
    }
    let mut ops = module.nested_ops(global.0);
    ops.retain(|&op| !module.results(op).is_empty());
    match ops[..] {
        // An empty string is written as a zero.
        [op] if module.is::<llvm::Zero>(op) => Some(&[]),
        [op] => module.attr_bytes(module.cast::<llvm::Constant>(op)?.value(module)),
        _ => None,
    }
}

/// Gives each lane a conversion of its own. `None` if the format is wrong, or needs more values.
fn split(
    b: &mut Builder,
    format: &[u8],
    mut lanes: &[Value],
    strings: Strings,
) -> Option<Vec<Part>> {
    let (mut parts, mut part) = (Vec::new(), Part::default());
    for piece in printf::parse(format).ok()? {
        let conversion = match piece {
            Piece::Conversion(conversion) => conversion,
            Piece::Text(text) => {
                part.format.extend(if text == b"%" { b"%%" } else { text });
                continue;
            }
        };
        let stars = lanes.split_off(..conversion.stars())?;
        for (at, &lane) in lanes
            .split_off(..conversion.lanes.into())?
            .iter()
            .enumerate()
        {
            if part.values.len() + stars.len() >= MOST_VALUES {
                parts.push(std::mem::take(&mut part));
            }
            part.format.extend((at > 0).then_some(b','));
            part.format.extend(conversion.for_one_lane().bytes());
            for &star in stars {
                part.values.push(narrowed(b, star, 32)?);
            }
            part.values.push(as_printed(b, lane, &conversion, strings)?);
        }
    }
    parts.push(part);
    Some(parts)
}

fn narrowed(b: &mut Builder, lane: Value, bits: u32) -> Option<Value> {
    (b.ty(lane).is_integer()).then(|| b.resize(lane, Type::int(bits), true))
}

/// The value that [`Conversion::for_one_lane`] takes.
fn as_printed(
    b: &mut Builder,
    lane: Value,
    conversion: &Conversion,
    strings: Strings,
) -> Option<Value> {
    Some(match conversion.class() {
        class @ (Class::Signed | Class::Unsigned) => {
            let value = narrowed(b, lane, conversion.bits)?;
            b.resize(value, Type::I64, class == Class::Signed)
        }
        Class::Character => narrowed(b, lane, 32)?,
        Class::String if b.ty(lane) == CONSTANT => {
            let (copy, last) = (
                variable(b, strings.room, Type::I8),
                b.int(strings.room - 1, Type::I64),
            );
            b.call(strings.copy, &[copy, lane, last]);
            copy
        }
        _ if b.ty(lane) == CONSTANT => b.convert(CastKind::PtrToInt, lane, Type::I64),
        _ if b.ty(lane).is_pointer() => b.convert(CastKind::AddrSpaceCast, lane, FLAT),
        _ => lane,
    })
}

fn literal(b: &mut Builder, number: usize, mut bytes: Vec<u8>) -> Value {
    bytes.push(0);
    let (name, value) = (
        b.symbol(&format!("kiln.format.{number}")),
        b.bytes_attr(&bytes),
    );
    let (len, element, space) = (bytes.len() as u64, Type::I8, AddressSpace::Global as u32);
    let ty = b.intern_type(kiln_ir::TypeData::Array { len, element });
    let end = InsertPoint::End(b.body());
    llvm::Global::build(
        &mut b.at(end),
        name,
        ty,
        space,
        Linkage::Private,
        true,
        None,
        Some(value),
    );
    let address = llvm::AddressOf::build(b, name, Type::llvm_ptr(space));
    b.convert(CastKind::AddrSpaceCast, address, FLAT)
}

/// Private memory for so many values of `ty`.
fn variable(b: &mut Builder, count: i64, ty: Type) -> Value {
    let InsertPoint::Before(call) = b.point else {
        unreachable!("the builder stands before the call")
    };
    let function = b.parent_op(call).and_then(|op| b.cast::<Func>(op));
    let entry = function.and_then(|function| function.entry_block(b));
    let start = b.start_of(entry.expect("a call is in a function"));
    let count = b.at(start).int(count, Type::I32);
    llvm::Alloca::build(&mut b.at(start), count, ty, Some(8), FLAT)
}

/// The address of the values, each aligned to its size.
fn pack(b: &mut Builder, values: &[Value]) -> Value {
    let room = variable(b, values.len().max(1) as i64, Type::I64);
    let mut end = 0u64;
    for &value in values {
        let size = if b.ty(value) == Type::I32 { 4 } else { 8 };
        let offset = end.next_multiple_of(size);
        end = offset + size;
        let offset = b.int(offset as i64, Type::I64);
        let address = b.offset(room, offset, Type::I8, NoWrap::NONE);
        llvm::Store::build(b, value, address, Some(size), false);
    }
    room
}
