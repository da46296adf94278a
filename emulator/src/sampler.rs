//! How a texture is read between its texels and beyond its edges.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wrap {
    Border,
    Edge,
    Repeat,
    Mirror,
}

#[derive(Clone, Copy)]
pub struct Sampler {
    pub wrap: Wrap,
    pub linear: bool,
    pub normalized: bool,
}

impl Sampler {
    pub fn bits(self) -> u64 {
        self.wrap as u64 | u64::from(self.linear) << 2 | u64::from(self.normalized) << 3
    }

    pub fn from_bits(bits: u64) -> Sampler {
        let wrap = [Wrap::Border, Wrap::Edge, Wrap::Repeat, Wrap::Mirror][bits as usize & 3];
        Sampler {
            wrap,
            linear: bits & 4 != 0,
            normalized: bits & 8 != 0,
        }
    }

    /// The two texels along an axis that a coordinate falls between, each with its weight.
    pub fn taps(self, coordinate: f32, size: usize) -> [(Option<usize>, f32); 2] {
        let (size, scale) = (size as i64, if self.normalized { size as f32 } else { 1.0 });
        let position = f64::from(coordinate * scale) - if self.linear { 0.5 } else { 0.0 };
        // The hardware keeps eight bits of the fraction.
        let fraction = ((position - position.floor()) * 256.0).round() as f32 / 256.0;
        let wrapped = |index: i64| match self.wrap {
            Wrap::Border => (0..size).contains(&index).then_some(index),
            Wrap::Repeat if self.normalized => Some(index.rem_euclid(size)),
            Wrap::Mirror if self.normalized => Some(
                index
                    .rem_euclid(2 * size)
                    .min((!index).rem_euclid(2 * size)),
            ),
            _ => Some(index.clamp(0, size - 1)),
        };
        let (first, share) = (
            position.floor() as i32,
            if self.linear { fraction } else { 0.0 },
        );
        let tap = |step: i64, weight| {
            (
                wrapped(i64::from(first) + step).map(|index| index as usize),
                weight,
            )
        };
        [tap(0, 1.0 - share), tap(1, share)]
    }
}
