//! Attributes that are one of some named cases, or a set of named flags.

use std::hash::{Hash, Hasher};

use crate::Attr;

#[derive(Debug)]
pub struct EnumDef {
    pub name: &'static str,
    /// What stands before the case in a dictionary, such as `#llvm.linkage<`; a `>` follows it.
    /// If this is empty, the case's number stands there instead, as an `i64`.
    pub prefix: &'static str,
    pub cases: &'static [(&'static str, u32)],
    pub is_flags: bool,
}

impl EnumDef {
    pub fn number(&self, keyword: &str) -> Option<u32> {
        self.cases
            .iter()
            .find(|case| case.0 == keyword)
            .map(|case| case.1)
    }

    /// The case with this number, or else the flags in it.
    pub fn keywords(&self, number: u32) -> Vec<&'static str> {
        if let Some(exact) = self.cases.iter().find(|case| case.1 == number) {
            return vec![exact.0];
        }
        let is_set = |case: &&(&str, u32)| case.1.is_power_of_two() && number & case.1 != 0;
        self.cases
            .iter()
            .filter(is_set)
            .map(|case| case.0)
            .collect()
    }
}

// Definitions are constants, so one may have several addresses.
impl PartialEq for EnumDef {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.name == other.name && self.prefix == other.prefix)
    }
}

impl Eq for EnumDef {}

impl Hash for EnumDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.len().hash(state);
    }
}

/// Declare one with [`enum_attr!`](crate::enum_attr) or [`flags_attr!`](crate::flags_attr).
pub trait EnumAttr: Copy {
    const DEF: &'static EnumDef;
    fn from_number(number: u32) -> Self;
    fn number(self) -> u32;

    fn to_attr(self) -> Attr {
        Attr::Enum(Self::DEF, self.number())
    }
}

/// Declares enums that can be attributes. Cases are numbered from zero, unless they say
/// otherwise: `pub enum Linkage("#llvm.linkage<") { Private = "private", Weak(4) = "weak" }`.
#[macro_export]
macro_rules! enum_attr {
    ($(
        $(#[$meta:meta])*
        pub enum $name:ident($prefix:literal) {
            $($(#[$case_meta:meta])* $case:ident $(($number:literal))? = $keyword:literal),* $(,)?
        }
    )*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$case_meta])* $case $(= $number)?),*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$case),*];

            pub const fn keyword(self) -> &'static str {
                match self {
                    $($name::$case => $keyword),*
                }
            }
        }

        impl $crate::def::EnumAttr for $name {
            const DEF: &'static $crate::def::EnumDef = &$crate::def::EnumDef {
                name: stringify!($name),
                prefix: $prefix,
                cases: &[$(($keyword, $name::$case as u32)),*],
                is_flags: false,
            };

            #[inline]
            fn from_number(number: u32) -> Self {
                match number {
                    $(_ if number == $name::$case as u32 => $name::$case,)*
                    _ => unreachable!("{number} is no {}", stringify!($name)),
                }
            }

            fn number(self) -> u32 {
                self as u32
            }
        }
    )*};
}

/// Declares sets of flags that can be attributes; the empty set is `NONE`, spelled `none`:
/// `pub struct Overflow("#llvm.overflow<") { NSW(1) = "nsw", NUW(2) = "nuw" }`.
#[macro_export]
macro_rules! flags_attr {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident($prefix:literal) {
            $($(#[$flag_meta:meta])* $flag:ident($bits:literal) = $keyword:literal),* $(,)?
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(u32);

        impl $name {
            pub const NONE: $name = $name(0);
            $($(#[$flag_meta])* pub const $flag: $name = $name($bits);)*

            pub const fn union(self, other: $name) -> $name {
                $name(self.0 | other.0)
            }

            pub const fn contains(self, other: $name) -> bool {
                self.0 & other.0 == other.0
            }
        }

        impl ::std::ops::BitOr for $name {
            type Output = $name;
            fn bitor(self, other: $name) -> $name {
                $name(self.0 | other.0)
            }
        }

        impl ::std::ops::BitAnd for $name {
            type Output = $name;
            fn bitand(self, other: $name) -> $name {
                $name(self.0 & other.0)
            }
        }

        impl $crate::def::EnumAttr for $name {
            const DEF: &'static $crate::def::EnumDef = &$crate::def::EnumDef {
                name: stringify!($name),
                prefix: $prefix,
                cases: &[("none", 0), $(($keyword, $bits)),*],
                is_flags: true,
            };

            fn from_number(number: u32) -> Self {
                $name(number)
            }

            fn number(self) -> u32 {
                self.0
            }
        }
    )*};
}
