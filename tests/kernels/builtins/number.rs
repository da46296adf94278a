//! Scalars of any OpenCL type, the inputs that built-ins are tried on, and what is expected of them.

use fastrand::Rng;
use kiln_dialects::builtin::Base;

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

#[derive(Clone, Copy, Debug)]
pub enum Expected {
    /// The specification leaves the result open.
    Anything,
    /// Wrapped to the result's width.
    Integer(i128),
    /// Within so many ULPs, and with the right sign if it is zero.
    Ulps(f64, f64),
    /// Within that distance.
    Near(f64, f64),
    /// That sign, and those low seven bits.
    Quotient(i32),
}

pub fn bits(base: Base) -> u32 {
    base.bits().expect("a number has a width")
}

pub fn bytes(base: Base) -> usize {
    bits(base) as usize / 8
}

pub fn integer_range(base: Base) -> (i128, i128) {
    let least = if base.is_unsigned() {
        0
    } else {
        -1 << (bits(base) - 1)
    };
    (least, least + (1 << bits(base)) - 1)
}

/// The number of fraction bits, and the least exponent of a normal number.
pub fn format(base: Base) -> (i32, i32) {
    match base {
        Base::Half => (10, -14),
        Base::Float => (23, -126),
        _ => (52, -1022),
    }
}

/// The spacing of the type's numbers at `x`.
pub fn ulp(x: f64, base: Base) -> f64 {
    let (fraction, least) = format(base);
    libm::ldexp(1.0, libm::ilogb(x).clamp(least, 1 - least) - fraction)
}

pub fn largest(base: Base) -> f64 {
    let top = libm::ldexp(1.0, 1 - format(base).1);
    top + (top - ulp(top, base))
}

impl Number {
    pub fn from_bits(raw: u64, base: Base) -> Number {
        let unused = 64 - bits(base);
        match base {
            Base::Half => Number::Real(half::f16::from_bits(raw as u16).into()),
            Base::Float => Number::Real(f32::from_bits(raw as u32).into()),
            Base::Double => Number::Real(f64::from_bits(raw)),
            _ if base.is_unsigned() => Number::Integer((raw << unused >> unused).into()),
            _ => Number::Integer(((raw << unused) as i64 >> unused).into()),
        }
    }

    pub fn to_bits(self, base: Base) -> u64 {
        match (self, base) {
            (Number::Integer(n), _) => n as u64,
            (Number::Real(x), Base::Half) => half::f16::from_f64(x).to_bits().into(),
            (Number::Real(x), Base::Float) => (x as f32).to_bits().into(),
            (Number::Real(x), _) => x.to_bits(),
        }
    }

    /// The nearest number of a floating-point type, or the wrapped one of an integer type.
    pub fn to(self, base: Base) -> Number {
        Number::from_bits(self.to_bits(base), base)
    }

    pub fn integer(self) -> i128 {
        match self {
            Number::Integer(n) => n,
            Number::Real(x) => x as i128,
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Number::Integer(n) => n as f64,
            Number::Real(x) => x,
        }
    }
}

impl Expected {
    pub fn exactly(number: Number) -> Expected {
        match number {
            Number::Integer(n) => Expected::Integer(n),
            Number::Real(x) => Expected::Ulps(x, 0.0),
        }
    }

    /// The same, but for the sign of a zero.
    pub fn with_either_zero(self, base: Base) -> Expected {
        match self {
            Expected::Ulps(x, ulps) if Number::Real(x).to(base).real() == 0.0 => {
                Expected::Near(0.0, ulps * ulp(0.0, base))
            }
            _ => self,
        }
    }

    pub fn allows(self, actual: Number, base: Base) -> bool {
        let found = actual.real();
        match self {
            Expected::Anything => true,
            Expected::Integer(n) => Number::Integer(n).to(base).integer() == actual.integer(),
            Expected::Quotient(n) => actual.integer() % 128 == (n % 128).into(),
            Expected::Near(x, distance) => (found - x).abs() <= distance,
            Expected::Ulps(x, _) if x.is_nan() => found.is_nan(),
            Expected::Ulps(x, _)
                if found.to_bits() == Number::Real(x).to(base).real().to_bits() =>
            {
                true
            }
            Expected::Ulps(x, ulps) => {
                let allowed = match base {
                    // The reference has a rounding error of its own, so `precise` has the last word.
                    Base::Double if ulps > 0.0 => ulps + 1.0,
                    // No bound of `cl_khr_fp16` is tighter, but for the exact ones.
                    Base::Half => ulps.min(1.0),
                    _ => ulps,
                };
                found != x && (found - x).abs() <= allowed * ulp(x, base)
            }
        }
    }
}

fn real_edges(base: Base) -> Vec<Number> {
    let least_normal = libm::ldexp(1.0, format(base).1);
    let log_of_largest = largest(base).ln();
    let last_odd = 2.0 / ulp(1.0, base) - 1.0;
    let sizes = [
        0.0,
        ulp(0.0, base),
        least_normal,
        0.5 - ulp(0.25, base),
        0.5,
        1.0,
        2.0,
        2.5,
        3.0,
        log_of_largest * (1.0 - 1e-9),
        log_of_largest + 0.6,
        last_odd,
        largest(base),
        f64::INFINITY,
    ];
    let signed = sizes.into_iter().flat_map(|size| [size, -size]);
    signed.chain([f64::NAN]).map(Number::Real).collect()
}

fn integer_edges(base: Base) -> Vec<Number> {
    let (least, most) = integer_range(base);
    [
        0,
        1,
        2,
        3,
        -1,
        -2,
        -3,
        least,
        least + 1,
        most,
        most - 1,
        most / 2 + 1,
    ]
    .map(Number::Integer)
    .to_vec()
}

fn random(base: Base, rng: &mut Rng) -> Number {
    let sign = if rng.bool() { 1 } else { -1 };
    let real = |x: f64| Number::Real(x * sign as f64);
    // Conversions change their behaviour beside these powers of two.
    let border = [7, 8, 15, 16, 24, 31, 32, 53, 63, 64][rng.usize(..10)];
    match (base.is_float(), rng.u8(..6)) {
        (_, 0) => Number::from_bits(rng.u64(..), base),
        (true, 1) => real(rng.f64()),
        (true, 2) => real(rng.f64() * 12.0),
        (true, 3) => real(f64::from(rng.u8(..40)) / 4.0),
        (true, 4) => real((rng.f64() * 50.0 - 26.0).exp2()),
        (true, _) => {
            let power = libm::ldexp(1.0, border);
            real(power + f64::from(rng.i8(-2..=2)) * ulp(power * 0.75, base).max(0.5))
        }
        (false, 1 | 2) => Number::Integer(rng.i128(-40..40)),
        (false, 3) => Number::Integer(sign * i128::from(rng.u64(..) >> rng.u32(..64))),
        (false, _) => Number::Integer(sign * (1 << border) + rng.i128(-3..=3)),
    }
}

/// The values of the argument at `position`. With enough of them, the first two arguments meet in
/// every pair of edge values; at least a quarter are random.
pub fn inputs(base: Base, position: usize, count: usize) -> Vec<Number> {
    let mut rng = Rng::with_seed(position as u64);
    let edges = if base.is_float() {
        real_edges(base)
    } else {
        integer_edges(base)
    };
    let size = edges.len();
    let paired = if size * size <= count * 3 / 4 {
        size * size
    } else {
        size
    };
    let value = |at: usize| match position {
        _ if at >= paired => random(base, &mut rng),
        0 => edges[at % size],
        1 => edges[(at + at / size) % size],
        _ => edges[rng.usize(..size)],
    };
    (0..count)
        .map(value)
        .map(|number| number.to(base))
        .collect()
}
