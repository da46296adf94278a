//! Chooses the next candidate. It knows only how many values each parameter has, and what each
//! point that was tried cost.

use std::collections::HashSet;

use fastrand::Rng;

use crate::forest::{Forest, Point, Sample};

/// The samples that are gathered before the model is trusted.
const WARM_UP: usize = 6;
/// Every so many candidates, one is random, in case the model is wrong.
const RANDOM_EVERY: usize = 8;
/// The best points, whose neighbours the model chooses among.
const LEADERS: usize = 3;
/// The points further afield that it is offered too.
const STRANGERS: usize = 32;
/// How much a standard deviation of doubt counts in a point's favour.
const OPTIMISM: f64 = 1.0;
/// The points that are looked at to find one that is allowed and new.
const MOST_PROBES: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Tries what a model of the measurements so far expects most of.
    Guided,
    /// Tries candidates at random.
    Random,
}

pub struct Search<'a> {
    sizes: Vec<usize>,
    start: Point,
    allows: &'a (dyn Fn(&[usize]) -> bool + Sync),
    strategy: Strategy,
    rng: Rng,
    /// Those that are still being measured too.
    taken: HashSet<Point>,
    /// Cheapest first.
    samples: Vec<Sample>,
}

impl<'a> Search<'a> {
    /// `start` is thought to be good.
    pub fn new(
        sizes: Vec<usize>,
        start: Point,
        allows: &'a (dyn Fn(&[usize]) -> bool + Sync),
        strategy: Strategy,
        seed: u64,
    ) -> Search<'a> {
        Search {
            sizes,
            start,
            allows,
            strategy,
            rng: Rng::with_seed(seed),
            taken: HashSet::new(),
            samples: Vec::new(),
        }
    }

    /// The cost of a candidate that failed is infinite.
    pub fn learn(&mut self, point: Point, cost: f64) {
        self.taken.insert(point.clone());
        let place = self.samples.partition_point(|sample| sample.1 <= cost);
        self.samples.insert(place, (point, cost));
    }

    /// A point that is allowed and has not been given before, if one is left.
    pub fn propose(&mut self) -> Option<Point> {
        let turn = self.taken.len();
        let proposed = match self.strategy {
            Strategy::Random => None,
            Strategy::Guided if self.is_open(&self.start) => Some(self.start.clone()),
            Strategy::Guided if turn.is_multiple_of(RANDOM_EVERY) => None,
            Strategy::Guided if self.samples.len() < WARM_UP => {
                Some(self.mutant(self.start.clone())).filter(|point| self.is_open(point))
            }
            Strategy::Guided => self.most_promising(),
        };
        let point = proposed.or_else(|| self.any_open())?;
        self.taken.insert(point.clone());
        Some(point)
    }

    fn is_open(&self, point: &Point) -> bool {
        !self.taken.contains(point) && (self.allows)(point)
    }

    fn most_promising(&mut self) -> Option<Point> {
        let mut offered = Vec::new();
        for leader in 0..LEADERS {
            let leader = self.samples[leader].0.clone();
            offered.extend(self.neighbours(&leader));
            offered.extend((0..STRANGERS / 2).map(|_| self.mutant(leader.clone())));
        }
        offered.extend((0..STRANGERS).map(|_| self.random()));
        offered.retain(|point| self.is_open(point));
        let forest = Forest::fit(&self.ranks(), &mut self.rng);
        let scored = offered.into_iter().map(|point| {
            let (mean, doubt) = forest.predict(&point);
            (point, mean - OPTIMISM * doubt)
        });
        Some(scored.min_by(|a, b| a.1.total_cmp(&b.1))?.0)
    }

    /// The model learns ranks, so that it is not swayed by how very slow the slow points are.
    fn ranks(&self) -> Vec<Sample> {
        let rank = |cost| self.samples.partition_point(|sample| sample.1 < cost) as f64;
        let samples = self.samples.iter();
        (samples.map(|(point, cost)| (point.clone(), rank(*cost).sqrt()))).collect()
    }

    /// The points that differ in one parameter.
    fn neighbours(&self, point: &Point) -> Vec<Point> {
        let mut neighbours = Vec::new();
        for (parameter, &size) in self.sizes.iter().enumerate() {
            for value in 0..size {
                let mut neighbour = point.clone();
                neighbour[parameter] = value;
                neighbours.push(neighbour);
            }
        }
        neighbours
    }

    /// Changes two parameters, as some are good only together.
    fn mutant(&mut self, mut point: Point) -> Point {
        for _ in 0..point.len().min(2) {
            let parameter = self.rng.usize(..point.len());
            point[parameter] = self.rng.usize(..self.sizes[parameter]);
        }
        point
    }

    fn random(&mut self) -> Point {
        let sizes = self.sizes.iter();
        sizes.map(|&size| self.rng.usize(..size)).collect()
    }

    /// Draws at random for as long as that is likely to work, and then looks at every point.
    fn any_open(&mut self) -> Option<Point> {
        let count = (self.sizes.iter()).fold(1, |count: usize, &size| count.saturating_mul(size));
        for _ in 0..count.min(MOST_PROBES) {
            let point = self.random();
            if self.is_open(&point) {
                return Some(point);
            }
        }
        let point_at = |mut index: usize| {
            let digit = |&size: &usize| {
                let digit = index % size;
                index /= size;
                digit
            };
            self.sizes.iter().map(digit).collect()
        };
        let mut all = (0..count.min(MOST_PROBES)).map(point_at);
        all.find(|point| self.is_open(point))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZES: [usize; 6] = [7, 5, 5, 8, 8, 4];

    /// The logarithm of a time: a bowl, in which two parameters must suit each other and one does
    /// not matter, with a region that fails.
    fn landscape(seed: u64) -> impl Fn(&[usize]) -> f64 {
        let mut rng = Rng::with_seed(seed);
        let best = SIZES.map(|size| rng.usize(..size) as f64);
        let weights = SIZES.map(|_| 0.05 + 0.3 * rng.f64());
        move |point| {
            let off = |d: usize| point[d] as f64 - best[d];
            let bowl: f64 = (0..5).map(|d| weights[d] * off(d).abs()).sum();
            match off(3) > 2.0 && off(4) > 0.0 {
                true => f64::INFINITY,
                false => bowl + 0.2 * (off(0) + off(1)).abs(),
            }
        }
    }

    /// The true cost of the point that looked best, under noise, after 40 trials.
    fn regret(strategy: Strategy, seed: u64) -> f64 {
        let (cost, mut noise) = (landscape(seed), Rng::with_seed(!seed));
        let mut search = Search::new(SIZES.into(), vec![0; 6], &|_| true, strategy, seed + 99);
        for _ in 0..40 {
            let point = search.propose().unwrap();
            let measured = cost(&point) + 0.1 * noise.f64();
            search.learn(point, measured);
        }
        cost(&search.samples[0].0)
    }

    #[test]
    fn learning_gets_far_closer_to_the_best_than_chance() {
        let total = |strategy| (0..16).map(|seed| regret(strategy, seed)).sum::<f64>();
        let (guided, random) = (total(Strategy::Guided), total(Strategy::Random));
        println!("guided {guided}, random {random}");
        assert!(guided < random / 2.0, "{guided} against {random}");
    }

    #[test]
    fn each_allowed_point_is_given_once() {
        let allows = |point: &[usize]| (point[0] + point[1]) % 2 == 1;
        for strategy in [Strategy::Guided, Strategy::Random] {
            let mut search = Search::new(vec![4, 5, 2], vec![0; 3], &allows, strategy, 1);
            let mut given = HashSet::new();
            while let Some(point) = search.propose() {
                assert!(allows(&point) && given.insert(point.clone()));
                search.learn(point, f64::INFINITY);
            }
            assert_eq!(given.len(), 20);
        }
    }
}
