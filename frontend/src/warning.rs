//! The kinds of warning, under clang's names, and which of them `-W` options ask for.

/// When a warning is given.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rank {
    /// By default, and `-Werror` makes it an error.
    Firm,
    /// By default. A source that another compiler builds under `-Werror` may still have cause for it.
    Mild,
    /// As `Mild`, but only under `-Wall`.
    Optional,
}

macro_rules! warnings {
    ($($rank:ident: $($variant:ident $name:literal),+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Warning { $($($variant),+),* }

        const ALL: &[(Warning, &str, Rank)] = &[$($((Warning::$variant, $name, Rank::$rank)),+),*];
    };
}

warnings! {
    Firm: Directive "#warnings", ExcessInitialisers "excess-initializers", Format "format",
        IgnoredPragmas "ignored-pragmas", IncompatiblePointers "incompatible-pointer-types",
        LiteralRange "literal-range", MacroRedefined "macro-redefined",
        PointerIntegerCompare "pointer-integer-compare", Sampler "spir-compat",
        UnknownAttributes "unknown-attributes";
    Mild: ArrayBounds "array-bounds", DivergentBarrier "divergent-barrier",
        Extension "unsupported-extension", Message "#pragma-messages", Uninitialised "uninitialized";
    Optional: ConstantConversion "constant-conversion", DivisionByZero "division-by-zero",
        EmptyBody "empty-body", Parentheses "parentheses",
        PossiblyDivergentBarrier "possibly-divergent-barrier", ReturnStackAddress "return-stack-address",
        ReturnType "return-type", SelfAssign "self-assign", ShiftCount "shift-count-overflow",
        SometimesUninitialised "sometimes-uninitialized", TautologicalCompare "tautological-compare",
        Unsequenced "unsequenced", UnusedButSet "unused-but-set-variable", UnusedFunction "unused-function",
        UnusedValue "unused-value", UnusedVariable "unused-variable";
}

impl Warning {
    pub fn name(self) -> &'static str {
        ALL[self as usize].1
    }

    /// Whether a plain `-Werror` makes it an error.
    pub fn is_firm(self) -> bool {
        ALL[self as usize].2 == Rank::Firm
    }
}

/// A bit for each kind of warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WarningChoices {
    given: u64,
    errors: u64,
}

/// A name stands for the warnings that have it as their first or last words, as `unused` does.
fn named(group: &str) -> u64 {
    let is_in = |name: &str| {
        ["all", "everything", name].contains(&group)
            || (name.strip_prefix(group)).is_some_and(|rest| rest.starts_with('-'))
            || (name.strip_suffix(group)).is_some_and(|rest| rest.ends_with('-'))
    };
    bits(|name, _| is_in(name))
}

fn bits(is_wanted: impl Fn(&str, Rank) -> bool) -> u64 {
    let wanted = ALL.iter().filter(|&&(_, name, rank)| is_wanted(name, rank));
    wanted.map(|&(warning, ..)| 1 << warning as u32).sum()
}

impl Default for WarningChoices {
    fn default() -> Self {
        let given = bits(|_, rank| rank != Rank::Optional);
        WarningChoices { given, errors: 0 }
    }
}

impl WarningChoices {
    /// Takes what follows `-W`. A name that only clang knows changes nothing.
    pub fn apply(&mut self, option: &str) {
        if let Some(group) = option.strip_prefix("no-error=") {
            self.errors &= !named(group);
        } else if let Some(group) = option.strip_prefix("error=") {
            self.given |= named(group);
            self.errors |= named(group);
        } else if let Some(group) = option.strip_prefix("no-") {
            self.given &= !named(group);
        } else {
            self.given |= named(option);
        }
    }

    pub(crate) fn gives(self, warning: Warning) -> bool {
        self.given >> warning as u32 & 1 == 1
    }

    pub(crate) fn gives_optional(self) -> bool {
        self.given & bits(|_, rank| rank == Rank::Optional) != 0
    }

    pub(crate) fn is_error(self, warning: Warning) -> bool {
        self.errors >> warning as u32 & 1 == 1
    }
}
