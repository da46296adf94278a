//! Numbers that need no file. The random ones are part of the launch-file format, and must stay
//! the same for ever.

use anyhow::{Result, bail, ensure};

use super::scalar::{Class, Number, Scalar};

pub enum Pattern {
    Fill(Number),
    /// The start and the step.
    Range(Number, Number),
    /// The generator's first state, and the bounds if any are given.
    Random(u64, Option<(Number, Number)>),
}

impl Pattern {
    /// The bytes of `count` numbers.
    pub fn generate(&self, scalar: Scalar, count: usize) -> Result<Vec<u8>> {
        match *self {
            Pattern::Fill(number) => Ok(encode(scalar, 1, |_| number)?.repeat(count)),
            Pattern::Range(Number::Integer(start), Number::Integer(step)) => {
                encode(scalar, count, |i| Number::Integer(start + step * i as i128))
            }
            Pattern::Range(start, step) => {
                let (start, step) = (start.to_f64(), step.to_f64());
                encode(scalar, count, |i| Number::Float(start + step * i as f64))
            }
            Pattern::Random(state, bounds) => match scalar.class {
                Class::Float => random_floats(scalar, count, SplitMix(state), bounds),
                _ => random_integers(scalar, count, SplitMix(state), bounds),
            },
        }
    }
}

fn encode(scalar: Scalar, count: usize, mut nth: impl FnMut(usize) -> Number) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(count * scalar.size)?;
    for index in 0..count {
        scalar.encode(nth(index), &mut bytes)?;
    }
    Ok(bytes)
}

type Bounds = Option<(Number, Number)>;

fn random_floats(
    scalar: Scalar,
    count: usize,
    mut rng: SplitMix,
    bounds: Bounds,
) -> Result<Vec<u8>> {
    let (low, high) = bounds.map_or((0.0, 1.0), |(low, high)| (low.to_f64(), high.to_f64()));
    ensure!(
        low < high && (high - low).is_finite(),
        "LOW must be below HIGH, and both must be finite"
    );
    encode(scalar, count, |_| {
        let fraction = (rng.next() >> 11) as f64 / (1u64 << 53) as f64;
        let value = scalar.round(low + (high - low) * fraction);
        Number::Float(if value < high { value } else { low })
    })
}

fn random_integers(
    scalar: Scalar,
    count: usize,
    mut rng: SplitMix,
    bounds: Bounds,
) -> Result<Vec<u8>> {
    let all = scalar.integers();
    let (low, high) = match bounds {
        None => (all.start, all.end),
        Some((Number::Integer(low), Number::Integer(high))) => (low, high),
        Some(_) => bail!("LOW and HIGH must be integers for {scalar}"),
    };
    ensure!(
        all.start <= low && low < high && high <= all.end,
        "LOW must be below HIGH, and for {scalar} both must be from {} to {}",
        all.start,
        all.end
    );
    encode(scalar, count, |_| {
        let above_low = (u128::from(rng.next()) * (high - low) as u128) >> 64;
        Number::Integer(low + above_low as i128)
    })
}

/// The FNV-1a hash of the name, changed by the seed.
pub fn first_state(name: &str, seed: u64) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.bytes().fold(0xcbf2_9ce4_8422_2325, step) ^ seed
}

struct SplitMix(u64);

impl SplitMix {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_gives_the_published_values() {
        assert_eq!(first_state("a", 0), 0xaf63_dc4c_8601_ec8c);
        let mut rng = SplitMix(0);
        let first = [rng.next(), rng.next()];
        assert_eq!(first, [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn rounding_never_reaches_the_upper_bound() {
        let half = Scalar::named("half").unwrap();
        let bytes = Pattern::Random(1, None).generate(half, 50_000).unwrap();
        let mut numbers = bytes.chunks(2).map(|number| half.decode(number).to_f64());
        assert!(numbers.all(|number| (0.0..1.0).contains(&number)));
    }
}
