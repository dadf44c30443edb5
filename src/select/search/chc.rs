use serde::{Deserialize, Serialize};

use super::subsets::{
    Bits, Fitness, Individual, check_search, list_depth, rows_of, sort_fittest_first,
};
use crate::Result;
use crate::rng::Rng;
use crate::select::{Needs, Outcome, Selector, Task};

/// CHC (Eshelman, 1991; as in Cano, Herrera and Lozano, 2003).
///
/// It maximises the fitness of [`Gga`](super::Gga). Only parents that differ enough mate, children
/// compete with their parents, and when the population has converged it is rebuilt from its best.
/// Crossover and restart are biased towards small subsets, as in KEEL. `p_on = 1` gives
/// Eshelman's crossover.
///
/// The details give the result's `fitness` and `training_accuracy`. The cost is one wide neighbour
/// search, then for each evaluation O(nk), or a search among the members once they are few. Memory
/// is O(n) for each individual.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::search::Chc;
///
/// // Two runs of 20 points on a line.
/// let x = ndarray::Array2::from_shape_fn((40, 1), |(i, _)| (i + i / 20 * 30) as f64);
/// let y: Vec<u32> = (0..40).map(|i| i / 20).collect();
/// let selection = Chc::default().select(x.view(), &y)?;
/// assert_eq!(selection.indices, [13, 37]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chc {
    /// How many neighbours vote.
    pub n_neighbors: usize,
    /// The number of individuals, at least 2.
    pub population_size: usize,
    /// The budget, which includes the first population and is checked between generations.
    pub n_evaluations: usize,
    /// The weight of accuracy in the fitness; reduction has the rest.
    pub alpha: f64,
    /// The share of the bits that a restart draws again.
    pub restart_fraction: f64,
    /// The probability that a child takes a row offered by its other parent.
    pub p_on: f64,
    /// The probability that a bit drawn again is set.
    pub p_restart: f64,
}

impl Default for Chc {
    fn default() -> Self {
        Self {
            n_neighbors: 1,
            population_size: 50,
            n_evaluations: 10_000,
            alpha: 0.5,
            restart_fraction: 0.35,
            p_on: 0.25,
            p_restart: 0.05,
        }
    }
}

impl Chc {
    fn cross(&self, first: &Bits, second: &Bits, rng: &mut Rng) -> [Bits; 2] {
        let mut children = [first.clone(), second.clone()];
        let mut differing = rows_of(&(first ^ second));
        let half = differing.len() / 2;
        for &mut row in rng.sample(&mut differing, half) {
            let taken = rng.chance(self.p_on);
            for child in &mut children {
                child.set(row as usize, taken && !child.contains(row as usize));
            }
        }
        children
    }

    fn rebuild(&self, best: &Bits, n: usize, rng: &mut Rng) -> Bits {
        let mut bits = best.clone();
        for row in 0..n {
            if rng.chance(self.restart_fraction) {
                bits.set(row, rng.chance(self.p_restart));
            }
        }
        bits
    }
}

impl Selector for Chc {
    fn check(&self) -> Result<()> {
        let shares = [
            ("alpha", self.alpha),
            ("restart_fraction", self.restart_fraction),
            ("p_on", self.p_on),
            ("p_restart", self.p_restart),
        ];
        check_search(self.n_neighbors, self.population_size, &shares)
    }

    fn needs(&self) -> Needs {
        Needs::ENGINE
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (n, size, rng) = (task.n_rows(), self.population_size, &mut task.rng());
        let (objective, context) = ((self.n_neighbors, self.alpha), task.context());
        let (mut fitness, mut population) =
            Fitness::start(task, objective, list_depth(n), size, rng)?;
        let may_mate = |a: &Individual, b: &Individual, threshold: usize| {
            // Most generations of a converged population end at the first test.
            a.size.midpoint(b.size) > threshold
                && a.bits.symmetric_difference_count(&b.bits) / 2 > threshold
        };
        let stage = context.stage("evaluations", self.n_evaluations);
        let (mut cost, mut threshold) = (size, n / 4);
        stage.advance(cost)?;
        while cost < self.n_evaluations {
            rng.shuffle(&mut population);
            let mut children = Vec::new();
            for [a, b] in population.as_chunks().0 {
                if may_mate(a, b, threshold) {
                    context.check()?;
                    children.extend(self.cross(&a.bits, &b.bits, rng));
                }
            }
            let mut spent = children.len();
            let worst = (population.iter()).fold(f64::INFINITY, |worst, p| worst.min(p.fitness));
            let mut children = fitness.evaluate_all(children)?;
            children.retain(|child| child.fitness > worst);
            let stalled = children.is_empty();
            population.append(&mut children);
            sort_fittest_first(&mut population);
            population.truncate(size);

            if stalled && threshold > 0 {
                threshold -= 1;
            } else if stalled {
                population.truncate(1);
                let rebuild = |_| {
                    context
                        .check()
                        .map(|()| self.rebuild(&population[0].bits, n, rng))
                };
                let rebuilt = (1..size).map(rebuild).collect::<Result<_>>()?;
                population.extend(fitness.evaluate_all(rebuilt)?);
                spent += size - 1;
                let r = self.restart_fraction;
                threshold = (r * (1.0 - r) * n as f64) as usize;
            }
            cost += spent;
            stage.advance(spent)?;
        }
        Ok(fitness.outcome(&population))
    }

    fn condenses(&self) -> bool {
        true
    }
}
