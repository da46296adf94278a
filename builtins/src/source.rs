//! Makes the OpenCL C source of one overload's body.
//!
//! A section (see [`crate::sections`]) defines the function `body`. It is generic through macros:
//! see [`describe`]. The source holds only the macros and definitions that it mentions, so
//! compiling it costs no more than compiling a few lines.
//!
//! A body for a GPU reaches the hardware through LLVM's intrinsics. It declares one as a function,
//! with `$` for each dot: `float llvm$amdgcn$rcp(float);`.

use kiln_abi::image::{AccessQualifier, Format};
use kiln_dialects::builtin::{Base, CType, Extent, Overload, Rounding};
use kiln_ir::AddressSpace;
use rustc_hash::FxHashSet;

use crate::machine::Machine;
use crate::sections;

/// The function that a source defines for its overload.
pub(crate) const BODY: &str = "body";

/// `format` is that of the overload's image, if it is known.
pub(crate) fn source(
    overload: &Overload,
    machine: Machine,
    format: Option<Format>,
) -> Option<String> {
    let mut writer = Writer {
        overload,
        machine,
        format,
        seen: FxHashSet::default(),
        text: String::new(),
    };
    writer.add(sections::body(overload, machine)?);
    Some(writer.text)
}

struct Writer<'a> {
    overload: &'a Overload,
    machine: Machine,
    format: Option<Format>,
    /// The words and sections that have been dealt with.
    seen: FxHashSet<&'static str>,
    text: String,
}

impl Writer<'_> {
    /// Adds a section, after everything that it needs.
    fn add(&mut self, section: &'static str) {
        if !self.seen.insert(section) {
            return;
        }
        let code = || {
            section
                .lines()
                .filter(|line| !line.trim_start().starts_with("//"))
        };
        for word in
            code().flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        {
            if word.is_empty() || !self.seen.insert(word) {
                continue;
            }
            if let Some(definition) = sections::definition(word) {
                self.add(definition);
            } else if let Some(rest) = describe(word, self.overload, self.machine)
                .or_else(|| describe_image(word, self.overload, self.format))
            {
                self.text.extend(["#define ", word, &rest, "\n"]);
            }
        }
        self.text.extend(code().flat_map(|line| [line, "\n"]));
    }
}

/// What follows the name in the `#define` of a macro that describes the overload.
fn describe(name: &str, overload: &Overload, machine: Machine) -> Option<String> {
    let CType { base, lanes, .. } = overload.gentype;
    let (result, combination) = (overload.result, overload.builtin().combination());
    let text = |value: &dyn std::fmt::Display| Some(format!(" {value}"));
    let flag = |value: bool| text(&u8::from(value));
    let rounds = |mode| flag(overload.name.rounding == Some(mode));
    let space = || {
        overload
            .params
            .iter()
            .find_map(|param| Some(param.pointer?.space))
    };
    match name {
        "NAME" => text(&overload.name),
        // `gentype`, its element, its lane count, and the integer types of the same size.
        "T" => text(&overload.gentype),
        "E" => text(&base.name()),
        "N" => text(&lanes),
        "I" => text(&CType::vector(base.same_width_integer(false)?, lanes)),
        "U" => text(&CType::vector(base.same_width_integer(true)?, lanes)),
        "UE" => text(&base.same_width_integer(true)?.name()),
        "WIDE" => text(&Base::integer(base.bits()? * 2, base.is_unsigned())?.name()),
        "BITS" => text(&base.bits()?),
        "SIGNED" => flag(!base.is_unsigned()),
        // The types of the parameters and of the result.
        "P0" => text(overload.params.first()?),
        "P1" => text(overload.params.get(1)?),
        "P2" => text(overload.params.get(2)?),
        "R" => text(&result),
        // All parameters, and those as arguments, with `float` in place of `half`.
        "PARAMETERS" => text(&each_parameter(overload, |ty, name| format!("{ty} {name}"))),
        "WIDENED_ARGUMENTS" => text(&each_parameter(overload, |ty, name| match ty.base {
            Base::Half => format!("convert_{}({name})", CType::vector(Base::Float, ty.lanes)),
            _ => name,
        })),
        "RESULT_BITS" => text(&result.base.bits()?),
        "RESULT_SIGNED" => flag(!result.base.is_unsigned()),
        // Where the first pointer points.
        "SPACE" => text(&space()?.keyword()),
        "TO_LOCAL" => flag(space()? == AddressSpace::Local),
        // The suffixes of the name.
        "SATURATE" => flag(overload.name.saturate),
        "NEAREST_EVEN" => rounds(Rounding::NearestEven),
        "TOWARD_ZERO" => rounds(Rounding::TowardZero),
        "UP" => rounds(Rounding::Up),
        "DOWN" => rounds(Rounding::Down),
        // A reduction or a scan, and the form of a logical one that works on bits.
        "OPERATION" => text(&format_args!("{:?}", combination?.operation)),
        "EXTENT" => text(&format_args!("{:?}", combination?.extent)),
        "IS_CLUSTERED" => flag(combination?.extent == Extent::Clustered),
        "IS_UNIFORM" => flag(combination?.is_uniform),
        "BITWISE" => text(&overload.builtin().name().replace("logical_", "")),
        // Whether `mad` rounds once.
        "FUSED" => flag(machine.is_fused()),
        "EXPONENT_OPS" => flag(machine.has_exponent_ops()),
        // LLVM would split it where a GPU's fused instruction is the slower.
        "mad" if matches!(machine, Machine::Gpu(_)) => text(&"fma"),
        "HOST" | "GPU" | "NVIDIA" | "AMD" | "RELAXED" => {
            flag(machine.has_tag(&name.to_lowercase())?)
        }
        "EACH" => Some(each_lane(lanes)),
        "EACH_OF_RESULT" => Some(each_lane(result.lanes)),
        _ => None,
    }
}

/// As [`describe`], for the macros about an image. A format that is not known is read from `image`.
fn describe_image(name: &str, overload: &Overload, format: Option<Format>) -> Option<String> {
    let image = overload.gentype.base.image()?;
    let texel = match overload.result.base {
        Base::Void => overload.params.last()?.base,
        read => read,
    };
    let number = match (name, format) {
        ("CHANNEL_ORDER", None) => return Some(" image->order".into()),
        ("CHANNEL_TYPE", None) => return Some(" image->type".into()),
        ("CHANNEL_ORDER", Some(format)) => format.order as u32,
        ("CHANNEL_TYPE", Some(format)) => format.channel_type as u32,
        ("DIMENSIONS", _) => image.kind.dimensions().into(),
        ("IS_ARRAY", _) => image.kind.is_array().into(),
        ("IS_DEPTH", _) => image.kind.is_depth().into(),
        ("IS_READ_ONLY", _) => (image.access == AccessQualifier::ReadOnly).into(),
        ("TEXEL", _) => return Some(format!(" {}", CType::vector(texel, 4))),
        ("TEXEL_IS_FLOAT", _) => texel.is_float().into(),
        ("TEXEL_IS_SIGNED", _) => (texel == Base::Int).into(),
        _ => return None,
    };
    Some(format!(" {number}"))
}

fn each_parameter(overload: &Overload, item: fn(CType, String) -> String) -> String {
    let params = overload.params.iter().enumerate();
    let items: Vec<_> = params.map(|(at, &ty)| item(ty, format!("a{at}"))).collect();
    items.join(", ")
}

/// A macro that applies another to each lane's selector and number: `f(.s0, 0) f(.s1, 1)`.
/// A scalar's selector is empty.
fn each_lane(lanes: u8) -> String {
    if lanes == 1 {
        return "(f) f(, 0)".to_owned();
    }
    (0..lanes).fold("(f)".to_owned(), |text, lane| {
        format!("{text} f(.s{lane:x}, {lane})")
    })
}
