//! Symbols of built-ins: Itanium mangling, as clang does it for SPIR.
//!
//! A compound type that has appeared before is written as a back reference: `S_`, `S0_`, ….

use kiln_ir::AddressSpace;
use smallvec::SmallVec;

use super::name::read_lanes;
use super::{Base, Builtin, CType, Features, Name, Overload, Pointer};
use kiln_abi::image::ImageType;
use kiln_abi::target::AddressBits;

const CODES: [(Base, &str); 15] = [
    (Base::Void, "v"),
    (Base::Bool, "b"),
    (Base::Char, "c"),
    (Base::UChar, "h"),
    (Base::Short, "s"),
    (Base::UShort, "t"),
    (Base::Int, "i"),
    (Base::UInt, "j"),
    (Base::Long, "l"),
    (Base::ULong, "m"),
    (Base::Half, "Dh"),
    (Base::Float, "f"),
    (Base::Double, "d"),
    (Base::Event, "9ocl_event"),
    (Base::Sampler, "11ocl_sampler"),
];

const SPACES: [(AddressSpace, &str); 4] = [
    (AddressSpace::Global, "U3AS1"),
    (AddressSpace::Constant, "U3AS2"),
    (AddressSpace::Local, "U3AS3"),
    (AddressSpace::Generic, "U3AS4"),
];

fn code<T: PartialEq>(codes: &[(T, &'static str)], wanted: T) -> &'static str {
    codes
        .iter()
        .find(|(key, _)| *key == wanted)
        .map_or("", |(_, code)| code)
}

/// The types that a back reference can name, in order. A pointer counts twice: first as its
/// qualified pointee, then whole. No built-in repeats a pointer type, so those only hold a place.
type Seen = SmallVec<[CType; 8]>;

impl Overload {
    /// The symbol, such as `_Z5clampDv4_fS_S_`.
    pub fn mangle(&self, address_bits: AddressBits) -> String {
        let name = self.name.to_string();
        if matches!(self.builtin(), Builtin::Printf | Builtin::SamplerLiteral) {
            return name;
        }
        write_symbol(&name, &self.params, address_bits)
    }

    /// The overload that a symbol names. For `min(float4, float)` and its like, that is the one
    /// with vectors throughout.
    pub fn demangle(symbol: &str, address_bits: AddressBits) -> Option<Overload> {
        if symbol == Builtin::SamplerLiteral.name() {
            return Overload::all(Name::plain(Builtin::SamplerLiteral)).pop();
        }
        let (name, params) = read_symbol(symbol)?;
        Overload::with_params(name, &params, address_bits)
            .filter(|overload| !overload.builtin().is_derived())
    }

    /// The overload that takes `params` with no conversion, but that of a scalar to a vector.
    pub fn with_params(
        name: &str,
        params: &[CType],
        address_bits: AddressBits,
    ) -> Option<Overload> {
        let features = Features::all(address_bits);
        let overload = Overload::resolve(Name::parse(name)?, params, features).ok()?;
        // A user's overloadable function may share the name, and differ by a conversion.
        let same =
            |(ours, theirs): (&CType, &CType)| ours.base.canonical(address_bits) == theirs.base;
        let is_same = overload.params.iter().zip(params).all(same);
        is_same.then_some(overload)
    }
}

pub fn write_symbol(name: &str, params: &[CType], address_bits: AddressBits) -> String {
    let mut symbol = format!("_Z{}{name}", name.len());
    let mut seen = Seen::new();
    for param in params {
        write_type(&mut symbol, param.canonical(address_bits), &mut seen);
    }
    if params.is_empty() {
        symbol.push('v');
    }
    symbol
}

/// The name and the parameters of a function. As in the frontend, an atomic type is its plain
/// type, and an order or a scope is a `uint`.
pub fn read_symbol(symbol: &str) -> Option<(&str, Vec<CType>)> {
    let mut rest = symbol.strip_prefix("_Z")?;
    let name = read_identifier(&mut rest)?;
    let (mut params, mut seen) = (Vec::new(), Seen::new());
    while !matches!(rest, "" | "v") {
        params.push(read_type(&mut rest, &mut seen)?);
    }
    Some((name, params))
}

fn write_type(symbol: &mut String, ty: CType, seen: &mut Seen) {
    if let Some(pointer) = ty.pointer {
        symbol.push('P');
        symbol.push_str(code(&SPACES, pointer.space));
        symbol.push_str(if pointer.is_volatile { "V" } else { "" });
        symbol.push_str(if pointer.is_const { "K" } else { "" });
        write_type(symbol, ty.pointee(), seen);
        seen.extend([ty, ty]);
    } else if let Base::Image(image) = ty.base {
        let name = format!("ocl_{}", image.stem());
        symbol.push_str(&format!("{}{name}", name.len()));
        seen.push(ty);
    } else if ty.lanes == 1 {
        symbol.push_str(code(&CODES, ty.base));
    } else {
        symbol.push_str(&match seen.iter().position(|&earlier| earlier == ty) {
            Some(0) => "S_".to_owned(),
            Some(at) => format!("S{}_", at - 1),
            None => {
                seen.push(ty);
                format!("Dv{}_{}", ty.lanes, code(&CODES, ty.base))
            }
        });
    }
}

/// Reads a length, and then that many letters.
fn read_identifier<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let (length, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let (identifier, after) = after.split_at_checked(length.parse().ok()?)?;
    *rest = after;
    Some(identifier)
}

fn read_code<T: Copy>(rest: &mut &str, codes: &[(T, &str)]) -> Option<T> {
    let &(found, code) = codes.iter().find(|(_, code)| rest.starts_with(code))?;
    *rest = &rest[code.len()..];
    Some(found)
}

fn read_type(rest: &mut &str, seen: &mut Seen) -> Option<CType> {
    let eat = |rest: &mut &str, prefix| read_code(rest, &[((), prefix)]).is_some();
    let pointer = eat(rest, "P").then(|| Pointer {
        space: read_code(rest, &SPACES).unwrap_or(AddressSpace::Private),
        is_volatile: eat(rest, "V"),
        is_const: eat(rest, "K"),
    });
    let value = if eat(rest, "S") {
        let (number, after) = rest.split_once('_')?;
        *rest = after;
        let at = if number.is_empty() {
            0
        } else {
            usize::from(number.parse::<u8>().ok()?) + 1
        };
        *seen.get(at)?
    } else if eat(rest, "Dv") {
        let lanes = read_lanes(rest)?;
        eat(rest, "_").then_some(())?;
        let vector = CType::vector(read_code(rest, &CODES)?, lanes);
        seen.push(vector);
        vector
    } else if eat(rest, "U7_Atomic") {
        let plain = CType::scalar(read_code(rest, &CODES)?);
        seen.push(plain);
        plain
    } else if eat(rest, "12memory_order") || eat(rest, "12memory_scope") {
        let number = CType::scalar(Base::UInt);
        seen.push(number);
        number
    } else if let Some(base) = read_code(rest, &CODES) {
        CType::scalar(base)
    } else {
        let stem = read_identifier(rest)?.strip_prefix("ocl_")?;
        let image = CType::scalar(Base::Image(ImageType::from_stem(stem)?));
        seen.push(image);
        image
    };
    let ty = CType { pointer, ..value };
    if pointer.is_some() {
        seen.extend([ty, ty]);
    }
    Some(ty)
}
