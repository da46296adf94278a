//! PTX's fundamental types, and the words after an instruction's name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bits,
    Unsigned,
    Signed,
    Float,
    /// `.f16x2`
    Halves,
}

/// A predicate is one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
}

impl Type {
    pub const F16: Type = Type {
        kind: Kind::Float,
        bits: 16,
    };
    pub const F32: Type = Type {
        kind: Kind::Float,
        bits: 32,
    };

    pub fn named(name: &str) -> Option<Type> {
        let (kind, bits) = match name.split_at_checked(1)? {
            _ if name == "pred" => (Kind::Bits, "1"),
            _ if name == "f16x2" => (Kind::Halves, "32"),
            ("f", bits @ ("16" | "32" | "64")) => (Kind::Float, bits),
            (_, bits) if !["8", "16", "32", "64"].contains(&bits) => return None,
            ("b", bits) => (Kind::Bits, bits),
            ("u", bits) => (Kind::Unsigned, bits),
            ("s", bits) => (Kind::Signed, bits),
            _ => return None,
        };
        Some(Type {
            kind,
            bits: bits.parse().ok()?,
        })
    }

    pub fn size(self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::Halves)
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    pub fn unsigned(self, bits: u64) -> u64 {
        bits << (64 - self.bits) >> (64 - self.bits)
    }

    /// The low bits, extended as the type says. Registers hold their values so.
    pub fn extend(self, bits: u64) -> u64 {
        match self.is_signed() {
            true => ((bits << (64 - self.bits)) as i64 >> (64 - self.bits)) as u64,
            false => self.unsigned(bits),
        }
    }

    pub fn integer(self, bits: u64) -> i128 {
        match self.is_signed() {
            true => (self.extend(bits) as i64).into(),
            false => self.unsigned(bits).into(),
        }
    }

    pub fn saturate(self, number: i128) -> u64 {
        let least = if self.is_signed() {
            -1 << (self.bits - 1)
        } else {
            0
        };
        number.clamp(least, least + (1 << self.bits) - 1) as u64
    }
}

/// An instruction is known only if its meaning has taken every one of them.
pub struct Modifiers<'a>(pub Vec<&'a str>);

impl<'a> Modifiers<'a> {
    pub fn take_with<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let position = self.0.iter().position(|&word| meaning(word).is_some())?;
        meaning(self.0.remove(position))
    }

    pub fn one_of(&mut self, words: &[&str]) -> Option<&'a str> {
        self.take_with(|word| words.contains(&word).then_some(word))
    }

    pub fn take(&mut self, word: &str) -> bool {
        self.one_of(&[word]).is_some()
    }

    pub fn ty(&mut self) -> Option<Type> {
        self.take_with(Type::named)
    }
}
