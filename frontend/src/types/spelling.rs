//! The names of types: those that OpenCL C predefines, and how any type is written.

use kiln_dialects::builtin::Base;
use kiln_ir::AddressSpace;

use super::{AccessQualifier, Handle, ImageKind, Kind, Qualifiers, Scalar, Type, Types};
use crate::names::{Names, Symbol};

impl Kind {
    /// The type that a name has before the program declares anything.
    pub fn predefined(name: &str) -> Option<Kind> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let element = || {
            Scalar::from_base(
                Base::ELEMENTS
                    .into_iter()
                    .find(|base| base.name() == stem)?,
            )
        };
        Some(match (stem, &name[stem.len()..]) {
            ("size_t" | "uintptr_t", "") => Kind::Scalar(Scalar::Size),
            ("ptrdiff_t" | "intptr_t", "") => Kind::Scalar(Scalar::PtrDiff),
            ("cl_mem_fence_flags", "") => Kind::Scalar(Scalar::UInt),
            ("uchar" | "ushort" | "uint" | "ulong", "") => Kind::Scalar(element()?),
            (_, lanes @ ("2" | "3" | "4" | "8" | "16")) => {
                Kind::Vector(element()?, lanes.parse().ok()?)
            }
            ("__int128_t", "") => Kind::Scalar(Scalar::LongLong),
            ("__uint128_t", "") => Kind::Scalar(Scalar::ULongLong),
            ("event_t", "") => Kind::Handle(Handle::Event),
            ("sampler_t", "") => Kind::Handle(Handle::Sampler),
            _ => Kind::Handle(Handle::Image(
                ImageKind::from_name(name)?,
                AccessQualifier::ReadOnly,
            )),
        })
    }
}

impl Qualifiers {
    pub fn keywords(self) -> impl Iterator<Item = &'static str> {
        let all = [
            (Self::RESTRICT, "restrict"),
            (Self::CONST, "const"),
            (Self::VOLATILE, "volatile"),
        ];
        all.into_iter()
            .filter(move |&(one, _)| self.contains(one))
            .map(|(_, word)| word)
    }
}

impl Types {
    /// The typedef or enum name that `ty` was written with.
    pub fn alias_name(&self, ty: Type) -> Option<Symbol> {
        Some(self.aliases[ty.alias.expand()?].name).filter(|&name| name != Symbol::EMPTY)
    }

    /// The type as a message shows it, without its own qualifiers.
    pub fn display(&self, mut ty: Type, names: &Names) -> String {
        const MOST_LEVELS: usize = 16;
        let mut declarator = String::new();
        ty = ty.unqualified();
        for _ in 0..MOST_LEVELS {
            if self.alias_name(ty).is_some() && !ty.is_pointer() {
                break;
            } else if let Some(pointee) = self.pointee(ty) {
                declarator = format!("*{}{declarator}", qualifier_words(ty, false));
                ty = pointee;
            } else if let Some((element, length)) = self.array(ty) {
                if declarator.starts_with('*') {
                    declarator = format!("({declarator})");
                }
                declarator += &format!("[{}]", length.map_or(String::new(), |n| n.to_string()));
                ty = element;
            }
        }
        let name = match self.alias_name(ty) {
            Some(name) => names.get(name).to_owned(),
            None => self.kind_name(ty.kind, names),
        };
        let space = if declarator.starts_with(['*', '(']) {
            " "
        } else {
            ""
        };
        format!("{}{name}{space}{declarator}", qualifier_words(ty, true))
    }

    /// The name of a type that is neither a pointer nor an array.
    pub fn kind_name(&self, kind: Kind, names: &Names) -> String {
        match kind {
            Kind::Void => "void".into(),
            Kind::Scalar(scalar) => scalar.name().into(),
            Kind::Vector(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            Kind::Handle(handle) => handle.base().name().into(),
            Kind::Record(id) => match (self.records[id].name, self.records[id].is_union) {
                (Symbol::EMPTY, true) => "union (unnamed)".into(),
                (Symbol::EMPTY, false) => "struct (unnamed)".into(),
                (name, _) => names.get(name).into(),
            },
            Kind::Invalid | Kind::Pointer(_) | Kind::Array(_) => "…".into(),
        }
    }
}

/// Each word with a space after it.
fn qualifier_words(ty: Type, with_private: bool) -> String {
    let space = ty
        .space
        .filter(|&space| with_private || space != AddressSpace::Private);
    let words = space
        .map(AddressSpace::keyword)
        .into_iter()
        .chain(ty.qualifiers.keywords());
    words.flat_map(|word| [word, " "]).collect()
}
