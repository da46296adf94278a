//! The spellings of built-ins. Families carry a type, a lane count or a rounding mode in a suffix.

use std::fmt;

use super::signature::ANY;
use super::{Base, Builtin};

/// A rounding mode. The discriminants are SPIR-V's `FPRoundingMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven = 0,
    TowardZero = 1,
    Up = 2,
    Down = 3,
}

impl Rounding {
    pub const ALL: [Rounding; 4] = [
        Rounding::NearestEven,
        Rounding::TowardZero,
        Rounding::Up,
        Rounding::Down,
    ];

    pub const fn suffix(self) -> &'static str {
        match self {
            Rounding::NearestEven => "_rte",
            Rounding::TowardZero => "_rtz",
            Rounding::Up => "_rtp",
            Rounding::Down => "_rtn",
        }
    }
}

/// A built-in and what its suffix says.
///
/// Pointers in the IR have no element type, so there the copies and `prefetch` carry theirs
/// after a dot, as in `prefetch.float4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub builtin: Builtin,
    /// The element type in the name, which for a conversion is the result's.
    pub base: Option<Base>,
    /// The lane count in the name, or one.
    pub lanes: u8,
    pub saturate: bool,
    pub rounding: Option<Rounding>,
}

/// Longer stems come first, as the shorter ones are their prefixes.
const FAMILIES: [Builtin; 8] = {
    use Builtin::*;
    [
        Convert,
        As,
        VloadaHalf,
        VloadHalf,
        Vload,
        VstoreaHalf,
        VstoreHalf,
        Vstore,
    ]
};

impl Name {
    pub const fn plain(builtin: Builtin) -> Name {
        Name {
            builtin,
            base: None,
            lanes: 1,
            saturate: false,
            rounding: None,
        }
    }

    /// Every name that a source file can use for a built-in.
    pub fn all(builtin: Builtin) -> Vec<Name> {
        if !FAMILIES.contains(&builtin) {
            return vec![Name::plain(builtin)];
        }
        let mut names = Vec::new();
        for base in Base::ELEMENTS.map(Some).into_iter().chain([None]) {
            for rounding in Rounding::ALL.map(Some).into_iter().chain([None]) {
                for (&lanes, saturate) in
                    ANY.iter().flat_map(|lanes| [(lanes, false), (lanes, true)])
                {
                    names.push(Name {
                        builtin,
                        base,
                        lanes,
                        saturate,
                        rounding,
                    });
                }
            }
        }
        names.retain(|&name| Name::parse(&name.to_string()) == Some(name));
        names
    }

    /// Reads a name from a source file, or from a `cir.builtin`.
    pub fn parse(text: &str) -> Option<Name> {
        if let Some(builtin) = Builtin::from_stem(text).filter(|found| !FAMILIES.contains(found)) {
            return Some(Name::plain(builtin));
        }
        if let Some((stem, mut suffix)) = text.split_once('.') {
            let builtin = Builtin::from_stem(stem).filter(|found| found.hides_element())?;
            let mut name = Name::plain(builtin);
            name.read_type(&mut suffix)?;
            return suffix.is_empty().then_some(name);
        }
        FAMILIES
            .into_iter()
            .find_map(|family| Name::with_suffix(family, text.strip_prefix(family.name())?))
    }

    fn with_suffix(builtin: Builtin, mut suffix: &str) -> Option<Name> {
        let mut name = Name::plain(builtin);
        let rest = &mut suffix;
        match builtin {
            Builtin::As => {
                eat(rest, "_").then_some(())?;
                name.base = match *rest {
                    "size_t" | "uintptr_t" => Some(Base::Size),
                    "ptrdiff_t" | "intptr_t" => Some(Base::PtrDiff),
                    _ => None,
                };
                if name.base.is_some() {
                    return Some(name);
                }
                name.read_type(rest)?;
            }
            Builtin::Convert => {
                eat(rest, "_").then_some(())?;
                name.read_type(rest)?;
                name.saturate = name.base?.is_integer() && eat(rest, "_sat");
            }
            Builtin::Vload | Builtin::Vstore => {
                name.lanes = read_lanes(rest).filter(|&lanes| lanes > 1)?
            }
            _ => name.lanes = read_lanes(rest)?,
        }
        if matches!(
            builtin,
            Builtin::Convert | Builtin::VstoreHalf | Builtin::VstoreaHalf
        ) {
            name.rounding = Rounding::ALL
                .into_iter()
                .find(|mode| eat(rest, mode.suffix()));
        }
        rest.is_empty().then_some(name)
    }

    fn read_type(&mut self, rest: &mut &str) -> Option<()> {
        self.base = Some(
            Base::ELEMENTS
                .into_iter()
                .find(|base| eat(rest, base.name()))?,
        );
        self.lanes = read_lanes(rest)?;
        Some(())
    }

    /// Whether the name fixes the lane count of the overload.
    pub(super) fn fixes_lanes(self) -> bool {
        self.base.is_some() || FAMILIES.contains(&self.builtin)
    }
}

impl Builtin {
    /// Whether only pointers tell the overloads apart.
    pub(super) fn hides_element(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            AsyncWorkGroupCopy | AsyncWorkGroupStridedCopy | Prefetch
        )
    }
}

fn eat(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix)
        .map(|after| *rest = after)
        .is_some()
}

/// A vector's lane count, or one if there are no digits.
pub(super) fn read_lanes(rest: &mut &str) -> Option<u8> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    match digits.as_bytes() {
        [] => Some(1),
        [b'1'] | [b'0', ..] => None,
        _ => digits.parse().ok().filter(|lanes| ANY.contains(lanes)),
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.builtin.name())?;
        if let Some(base) = self.base {
            let separator = if self.builtin.hides_element() {
                '.'
            } else {
                '_'
            };
            write!(f, "{separator}{}", base.name())?;
        }
        if self.lanes > 1 {
            write!(f, "{}", self.lanes)?;
        }
        if self.saturate {
            f.write_str("_sat")?;
        }
        f.write_str(self.rounding.map_or("", Rounding::suffix))
    }
}
