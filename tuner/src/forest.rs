//! A model of cost: extremely randomised regression trees (Geurts, Ernst and Wehenkel, 2006).
//!
//! Trees suit these spaces, where parameters interact and costs have cliffs. Where the trees
//! disagree, little is known.

use fastrand::Rng;

const TREES: usize = 16;
/// The random splits that a node chooses its own from.
const SPLITS_TRIED: usize = 6;

/// The position of a value for each parameter.
pub type Point = Vec<usize>;
pub type Sample = (Point, f64);

pub struct Forest(Vec<Tree>);

enum Tree {
    Leaf(f64),
    Branch(Split, Box<[Tree; 2]>),
}

#[derive(Clone, Copy)]
struct Split {
    parameter: usize,
    value: usize,
    /// Otherwise it sets one value apart, as a default has no place in the order of the others.
    by_order: bool,
}

impl Split {
    fn side(self, point: &[usize]) -> usize {
        let value = point[self.parameter];
        usize::from(value == self.value || (self.by_order && value < self.value))
    }

    /// How much of the squared error it removes, but for a constant.
    fn gain(self, samples: &[&Sample]) -> Option<f64> {
        let mut sides = [(0.0, 0.0); 2];
        for (point, cost) in samples {
            let (count, sum) = &mut sides[self.side(point)];
            (*count, *sum) = (*count + 1.0, *sum + cost);
        }
        let gains = sides.map(|(count, sum)| (count > 0.0).then(|| sum * sum / count));
        gains.into_iter().sum()
    }
}

impl Forest {
    /// There must be at least one sample.
    pub fn fit(samples: &[Sample], rng: &mut Rng) -> Forest {
        let samples: Vec<&Sample> = samples.iter().collect();
        Forest((0..TREES).map(|_| Tree::fit(&samples, rng)).collect())
    }

    /// The trees' mean and standard deviation.
    pub fn predict(&self, point: &[usize]) -> (f64, f64) {
        let costs = self.0.iter().map(|tree| tree.predict(point));
        let (sum, squares) = costs.fold((0.0, 0.0), |(s, q), cost| (s + cost, q + cost * cost));
        let mean = sum / TREES as f64;
        (mean, (squares / TREES as f64 - mean * mean).max(0.0).sqrt())
    }
}

impl Tree {
    fn fit(samples: &[&Sample], rng: &mut Rng) -> Tree {
        let parameters = samples[0].0.len();
        let splits = std::iter::repeat_with(|| {
            let parameter = rng.usize(..parameters);
            Split {
                parameter,
                value: samples[rng.usize(..samples.len())].0[parameter],
                by_order: rng.bool(),
            }
        });
        let attempts = if samples.len() > 1 { 4 * parameters } else { 0 };
        let splits = splits.take(attempts);
        let gains = splits.filter_map(|split| Some((split, split.gain(samples)?)));
        let best = gains.take(SPLITS_TRIED).max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((split, _)) = best else {
            let sum: f64 = samples.iter().map(|sample| sample.1).sum();
            return Tree::Leaf(sum / samples.len() as f64);
        };
        let sides = [0, 1].map(|side| {
            let mut samples = samples.to_vec();
            samples.retain(|sample| split.side(&sample.0) == side);
            Tree::fit(&samples, rng)
        });
        Tree::Branch(split, Box::new(sides))
    }

    fn predict(&self, point: &[usize]) -> f64 {
        match self {
            Tree::Leaf(cost) => *cost,
            Tree::Branch(split, sides) => sides[split.side(point)].predict(point),
        }
    }
}
