//! Summaries of timings that a few slow ones do not sway. Each needs at least one sample.

pub fn median(samples: &[f64]) -> f64 {
    quartiles(samples)[1]
}

/// The distance between the quartiles, as a share of the median.
pub fn spread(samples: &[f64]) -> f64 {
    let [low, middle, high] = quartiles(samples);
    (high - low) / middle
}

fn quartiles(samples: &[f64]) -> [f64; 3] {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    [0.25, 0.5, 0.75].map(|share| {
        let position = share * (sorted.len() - 1) as f64;
        let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
        below + (above - below) * position.fract()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_interpolate() {
        assert_eq!(quartiles(&[4.0, 1.0, 8.0, 2.0]), [1.75, 3.0, 5.0]);
        assert_eq!(quartiles(&[7.0]), [7.0; 3]);
    }
}
