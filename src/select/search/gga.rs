use serde::{Deserialize, Serialize};

use super::subsets::{BernoulliSampler, Bits, Fitness, check_search, exchange, sort_fittest_first};
use crate::Result;
use crate::rng::Rng;
use crate::select::{Needs, Outcome, Selector, Task};

/// Mutation holds subsets near a tenth of the rows, so a member is seldom farther down a list.
const DEPTH: usize = 96;

/// A generational genetic algorithm (Kuncheva, 1995; as in Cano, Herrera and Lozano, 2003).
///
/// It maximises α · accuracy + (1 − α) · reduction, where no row is its own neighbour. Parents are
/// drawn by rank, crossed at two points and mutated with a bias towards removal; the best
/// individual survives unchanged. The operators and defaults are KEEL's. A child that is a plain copy
/// costs no evaluation, but a generation costs at least one.
///
/// The details give the result's `fitness` and `training_accuracy`. The cost is one wide neighbour
/// search, then O(nk) for each evaluation. Memory is O(n) for each individual.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::search::Gga;
///
/// // Two runs of 20 points on a line.
/// let x = ndarray::Array2::from_shape_fn((40, 1), |(i, _)| (i + i / 20 * 30) as f64);
/// let y: Vec<u32> = (0..40).map(|i| i / 20).collect();
/// let selection = Gga::default().select(x.view(), &y)?;
/// assert_eq!(selection.indices, [13, 14, 28, 37]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gga {
    /// How many neighbours vote.
    pub n_neighbors: usize,
    /// The number of individuals, at least 2.
    pub population_size: usize,
    /// The budget, which includes the first population and is checked between generations.
    pub n_evaluations: usize,
    /// The weight of accuracy in the fitness; reduction has the rest.
    pub alpha: f64,
    /// The probability that two parents are crossed.
    pub p_crossover: f64,
    /// The probability that mutation removes a member.
    pub p_remove: f64,
    /// The probability that mutation adds a row.
    pub p_add: f64,
}

impl Default for Gga {
    fn default() -> Self {
        Self {
            n_neighbors: 1,
            population_size: 51,
            n_evaluations: 10_000,
            alpha: 0.5,
            p_crossover: 0.6,
            p_remove: 0.01,
            p_add: 0.001,
        }
    }
}

impl Selector for Gga {
    fn check(&self) -> Result<()> {
        let shares = [
            ("alpha", self.alpha),
            ("p_crossover", self.p_crossover),
            ("p_remove", self.p_remove),
            ("p_add", self.p_add),
        ];
        check_search(self.n_neighbors, self.population_size, &shares)
    }

    fn needs(&self) -> Needs {
        Needs::ENGINE
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (n, size, rng) = (task.n_rows(), self.population_size, &mut task.rng());
        let objective = (self.n_neighbors, self.alpha);
        let (mut fitness, mut population) = Fitness::start(task, objective, DEPTH, size, rng)?;
        let (removals, additions) = (
            BernoulliSampler::new(n, self.p_remove),
            BernoulliSampler::new(n, self.p_add),
        );
        let ranks = Ranks::new(size);
        let stage = task.context().stage("evaluations", self.n_evaluations);
        let mut cost = size;
        stage.advance(cost)?;
        while cost < self.n_evaluations {
            sort_fittest_first(&mut population);
            let (mut children, mut changed) = (Vec::with_capacity(size), 0);
            while children.len() < size - 1 {
                task.context().check()?;
                let mut pair = [(); 2].map(|()| population[ranks.draw(rng)].bits.clone());
                let crossed = rng.chance(self.p_crossover);
                if crossed {
                    let (a, b, [first, second]) = (rng.below(n), rng.below(n), &mut pair);
                    let mut span = Bits::with_capacity(n);
                    span.insert_range(a.min(b)..a.max(b) + 1);
                    exchange(first, second, span);
                }
                for mut child in pair.into_iter().take(size - 1 - children.len()) {
                    let mut flips = removals.draw(rng);
                    flips.retain(|&row| child.contains(row));
                    flips.extend(
                        additions
                            .draw(rng)
                            .iter()
                            .filter(|&&row| !child.contains(row)),
                    );
                    flips.iter().for_each(|&row| child.toggle(row));
                    changed += usize::from(crossed || !flips.is_empty());
                    children.push(child);
                }
            }
            population.truncate(1);
            population.extend(fitness.evaluate_all(children)?);
            cost += changed.max(1);
            stage.advance(changed.max(1))?;
        }
        Ok(fitness.outcome(&population))
    }

    fn condenses(&self) -> bool {
        true
    }
}

/// Linear ranking, in which the best is drawn three times as often as the worst.
struct Ranks {
    running_sums: Vec<usize>,
}

impl Ranks {
    fn new(size: usize) -> Self {
        let running_sums = (0..size).map(|rank| (rank + 1) * (3 * (size - 1) - rank));
        Self {
            running_sums: running_sums.collect(),
        }
    }

    fn draw(&self, rng: &mut Rng) -> usize {
        let drawn = rng.below(self.running_sums[self.running_sums.len() - 1]);
        self.running_sums.partition_point(|&sum| sum <= drawn)
    }
}
