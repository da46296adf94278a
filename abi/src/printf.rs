//! The formats of `printf`, which the frontend checks, host code prints and PTX rewrites.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Printed as it is. `%%` has become `%`.
    Text(&'a [u8]),
    Conversion(Conversion<'a>),
}

/// Such as `%-8.2v4hlf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion<'a> {
    /// The flags, width and precision, which mean what they do in C. Each `*` takes an `int`.
    pub layout: &'a str,
    /// One for a scalar.
    pub lanes: u8,
    /// The width that the length modifier names, or 32.
    pub bits: u32,
    pub letter: char,
}

/// What a conversion prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Character,
    Float,
    String,
    Pointer,
}

impl Class {
    fn of(letter: char) -> Option<Class> {
        Some(match letter {
            'd' | 'i' => Class::Signed,
            'o' | 'u' | 'x' | 'X' => Class::Unsigned,
            'c' => Class::Character,
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => Class::Float,
            's' => Class::String,
            'p' => Class::Pointer,
            _ => return None,
        })
    }
}

impl Conversion<'_> {
    pub fn class(&self) -> Class {
        Class::of(self.letter).expect("only known letters are read")
    }

    /// How many `int`s come before the value.
    pub fn stars(&self) -> usize {
        self.layout.matches('*').count()
    }

    /// C's conversion for one lane, if it is an integer then for one widened to 64 bits.
    pub fn for_one_lane(&self) -> String {
        let is_integer = matches!(self.class(), Class::Signed | Class::Unsigned);
        let length = if is_integer { "ll" } else { "" };
        format!("%{}{length}{}", self.layout, self.letter)
    }
}

/// Reads a format, up to its first zero byte. The error is the conversion that makes no sense.
pub fn parse(format: &[u8]) -> Result<Vec<Piece<'_>>, String> {
    let mut rest = format.split(|&byte| byte == 0).next().unwrap_or_default();
    let mut pieces = Vec::new();
    while !rest.is_empty() {
        pieces.push(match rest {
            [b'%', b'%', ..] => Piece::Text(&take(&mut rest, 2)[1..]),
            [b'%', ..] => {
                let whole = rest;
                Piece::Conversion(conversion(&mut rest).ok_or_else(|| {
                    String::from_utf8_lossy(&whole[..whole.len() - rest.len()]).into_owned()
                })?)
            }
            _ => Piece::Text(take_while(&mut rest, |byte| byte != b'%')),
        });
    }
    Ok(pieces)
}

fn take<'a>(rest: &mut &'a [u8], count: usize) -> &'a [u8] {
    rest.split_off(..count).unwrap_or_default()
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let count = rest.iter().take_while(|&&byte| wanted(byte)).count();
    take(rest, count)
}

fn eat(rest: &mut &[u8], prefix: &str) -> bool {
    let after = rest.strip_prefix(prefix.as_bytes());
    after.map(|after| *rest = after).is_some()
}

fn conversion<'a>(rest: &mut &'a [u8]) -> Option<Conversion<'a>> {
    // OpenCL reserves those from `ll` on, but they are common, and drivers take them.
    const LENGTHS: [(&str, u32); 8] = [
        ("hh", 8),
        ("hl", 32),
        ("h", 16),
        ("ll", 64),
        ("l", 64),
        ("z", 64),
        ("t", 64),
        ("j", 64),
    ];
    let digits = |rest: &mut &'a [u8]| take_while(rest, |byte| byte.is_ascii_digit());
    take(rest, 1);
    let start = *rest;
    take_while(rest, |byte| b"-+ #0".contains(&byte));
    if !eat(rest, "*") {
        digits(rest);
    }
    if eat(rest, ".") && !eat(rest, "*") {
        digits(rest);
    }
    let layout = str::from_utf8(&start[..start.len() - rest.len()]).ok()?;
    let lanes = match eat(rest, "v").then(|| digits(rest)) {
        None => 1,
        Some(count @ (b"2" | b"3" | b"4" | b"8" | b"16")) => {
            str::from_utf8(count).ok()?.parse().ok()?
        }
        Some(_) => return None,
    };
    let length = LENGTHS.iter().find(|(length, _)| eat(rest, length));
    let letter = char::from(*take(rest, 1).first()?);
    let is_number = matches!(
        Class::of(letter)?,
        Class::Signed | Class::Unsigned | Class::Float
    );
    (is_number || lanes == 1).then_some(Conversion {
        layout,
        lanes,
        bits: length.map_or(32, |length| length.1),
        letter,
    })
}
