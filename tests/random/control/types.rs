//! OpenCL's integer types, and the struct and variables that one kernel makes of them.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub bits: u32,
    pub signed: bool,
    /// One for a scalar.
    pub lanes: usize,
}

impl Type {
    pub fn with_lanes(self, lanes: usize) -> Type {
        Type { lanes, ..self }
    }

    pub fn with_sign(self, signed: bool) -> Type {
        Type { signed, ..self }
    }

    /// Whether C makes an `int` of it before any arithmetic.
    pub fn is_promoted(self) -> bool {
        self.lanes == 1 && self.bits < 32
    }

    pub fn least(self) -> i128 {
        if self.signed {
            -1 << (self.bits - 1)
        } else {
            0
        }
    }

    pub fn greatest(self) -> i128 {
        self.least() + (1 << self.bits) - 1
    }

    /// The number of this type that has the low bits of `value`.
    pub fn wrap(self, value: i128) -> i128 {
        (value.wrapping_sub(self.least()) & ((1 << self.bits) - 1)) + self.least()
    }

    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.least(), self.greatest())
    }

    pub fn lane_size(self) -> usize {
        self.bits as usize / 8
    }

    /// It is the alignment too.
    pub fn size(self) -> usize {
        self.lane_size() * self.lanes.next_power_of_two()
    }

    pub fn encode(self, lanes: &[i128]) -> Vec<u8> {
        let bytes = |lane: &i128| lane.to_le_bytes().into_iter().take(self.lane_size());
        lanes.iter().flat_map(bytes).collect()
    }

    /// Reads one value from the start of `bytes`.
    pub fn decode(self, bytes: &[u8]) -> Vec<i128> {
        let number = |lane: &[u8]| {
            lane.iter()
                .rfold(0, |high, &low| high << 8 | i128::from(low))
        };
        let lanes = bytes.chunks(self.lane_size()).take(self.lanes);
        lanes.map(|lane| self.wrap(number(lane))).collect()
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = ["char", "short", "int", "long"][self.lane_size().ilog2() as usize];
        write!(f, "{}{name}", if self.signed { "" } else { "u" })?;
        match self.lanes {
            1 => Ok(()),
            lanes => write!(f, "{lanes}"),
        }
    }
}

/// An array, or with a length of one a plain member.
#[derive(Clone, Copy)]
pub struct Field {
    pub ty: Type,
    pub len: usize,
}

pub struct Shapes {
    /// The output `column` has the type of the first.
    pub variables: [Type; 3],
    pub array: Field,
    /// Of the kernel's struct.
    pub fields: Vec<Field>,
}

impl Shapes {
    /// The type and the offset of each number or vector in the struct, and then its size.
    pub fn layout(&self) -> (Vec<(Type, usize)>, usize) {
        let (mut cells, mut end, mut align) = (Vec::new(), 0usize, 1);
        for &Field { ty, len } in &self.fields {
            for _ in 0..len {
                cells.push((ty, end.next_multiple_of(ty.size())));
                end = end.next_multiple_of(ty.size()) + ty.size();
            }
            align = ty.size().max(align);
        }
        (cells, end.next_multiple_of(align))
    }
}
