use serde::{Deserialize, Serialize};

use super::subsets::{
    BernoulliSampler, Bits, Fitness, Individual, Removals, best, check_search, exchange,
    list_depth, random_bits, rows_of,
};
use crate::Result;
use crate::rng::Rng;
use crate::select::{Needs, Outcome, Selector, Task};

/// The generations without progress after which the threshold moves.
const PATIENCE: u32 = 10;
/// One in this many unpromising children is searched all the same.
const LUCKY: usize = 16;

/// The steady-state memetic algorithm (García, Cano and Herrera, 2008).
///
/// It maximises the fitness of [`Gga`](super::Gga). Each generation makes two children, which
/// challenge the worst individual. A promising child first undergoes a local search that removes
/// members, but never the last, while the gain in correct rows reaches a threshold. The threshold
/// rises when accuracy stalls and falls when size does. A trial removal is charged the share of the
/// rows that it concerns. The details are KEEL's.
///
/// The details give the result's `fitness` and `training_accuracy`. The cost is one wide neighbour
/// search, then about O(nk) for each evaluation. Memory is O(n) for each individual.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::search::Ssma;
///
/// // Two runs of 20 points on a line.
/// let x = ndarray::Array2::from_shape_fn((40, 1), |(i, _)| (i + i / 20 * 30) as f64);
/// let y: Vec<u32> = (0..40).map(|i| i / 20).collect();
/// let selection = Ssma::default().select(x.view(), &y)?;
/// assert_eq!(selection.indices, [13, 19, 24, 29]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ssma {
    /// How many neighbours vote.
    pub n_neighbors: usize,
    /// The number of individuals, at least 2.
    pub population_size: usize,
    /// The budget, which includes the first population and is checked between generations.
    pub n_evaluations: usize,
    /// The weight of accuracy in the fitness; reduction has the rest.
    pub alpha: f64,
    /// The probability that the children exchange a bit.
    pub p_exchange: f64,
    /// The probability that mutation flips a bit.
    pub p_mutation: f64,
}

impl Default for Ssma {
    fn default() -> Self {
        Self {
            n_neighbors: 1,
            population_size: 30,
            n_evaluations: 10_000,
            alpha: 0.5,
            p_exchange: 0.5,
            p_mutation: 0.001,
        }
    }
}

impl Ssma {
    fn breed(&self, population: &[Individual], n: usize, rng: &mut Rng) -> Vec<Bits> {
        let [mut first, mut second] = [(); 2].map(|()| tournament(population, rng).bits.clone());
        let exchanged = if self.p_exchange == 0.5 {
            random_bits(n, rng)
        } else {
            let mut chosen = Bits::with_capacity(n);
            chosen.extend(BernoulliSampler::new(n, self.p_exchange).draw(rng));
            chosen
        };
        exchange(&mut first, &mut second, exchanged);
        let (mut children, mutation) = (
            vec![first, second],
            BernoulliSampler::new(n, self.p_mutation),
        );
        for child in &mut children {
            mutation
                .draw(rng)
                .into_iter()
                .for_each(|row| child.toggle(row));
        }
        children
    }
}

impl Selector for Ssma {
    fn check(&self) -> Result<()> {
        let shares = [
            ("alpha", self.alpha),
            ("p_exchange", self.p_exchange),
            ("p_mutation", self.p_mutation),
        ];
        check_search(self.n_neighbors, self.population_size, &shares)
    }

    fn needs(&self) -> Needs {
        Needs::ENGINE
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (n, size, rng) = (task.n_rows(), self.population_size, &mut task.rng());
        let objective = (self.n_neighbors, self.alpha);
        let (mut fitness, mut population) =
            Fitness::start(task, objective, list_depth(n), size, rng)?;
        let mut threshold = Threshold::new(best(&population));
        let stage = task.context().stage("evaluations", self.n_evaluations);
        // The cost is `evaluations + rows / n`.
        let (mut evaluations, mut rows) = (size, 0);
        stage.advance(evaluations)?;
        while evaluations < self.n_evaluations {
            threshold.adapt(best(&population));
            for mut child in fitness.evaluate_all(self.breed(&population, n, rng))? {
                let less_fit = |a: usize, b: usize| population[b].fitness < population[a].fitness;
                let worst = (1..size).fold(0, |a, b| if less_fit(a, b) { b } else { a });
                rows += n;
                if child.fitness > population[worst].fitness || rng.below(LUCKY) == 0 {
                    let consulted;
                    (child, consulted) =
                        local_search(&mut fitness, child.bits, threshold.value, rng)?;
                    rows += consulted;
                }
                if child.fitness > population[worst].fitness {
                    population[worst] = child;
                }
            }
            stage.advance(rows / n)?;
            (evaluations, rows) = (evaluations + rows / n, rows % n);
        }
        Ok(fitness.outcome(&population))
    }

    fn condenses(&self) -> bool {
        true
    }
}

/// The fitter of two distinct random individuals.
fn tournament<'p>(population: &'p [Individual], rng: &mut Rng) -> &'p Individual {
    let (a, b) = (rng.below(population.len()), rng.below(population.len() - 1));
    let (a, b) = (&population[a], &population[b + usize::from(b >= a)]);
    if b.fitness > a.fitness { b } else { a }
}

/// Removes members whose gain reaches the threshold. Also returns the number of rows consulted.
fn local_search(
    fitness: &mut Fitness<'_>,
    bits: Bits,
    threshold: i64,
    rng: &mut Rng,
) -> Result<(Individual, usize)> {
    let mut members = rows_of(&bits);
    let mut subset = Removals::new(fitness, bits)?;
    let (mut tried, mut consulted) = (0, 0);
    while members.len() > 1 && tried < members.len() {
        let member = rng.sample(&mut members[tried..], 1)[0];
        let effect = subset.effect(member);
        consulted += effect.associates as usize;
        if i64::from(effect.gain) >= threshold {
            subset.remove(members.swap_remove(tried))?;
            tried = 0;
        } else {
            tried += 1;
        }
    }
    Ok((subset.finish(), consulted))
}

/// The least gain for which a member is removed.
#[derive(Default)]
struct Threshold {
    value: i64,
    correct: usize,
    size: usize,
    without_rise: u32,
    without_fall: u32,
}

impl Threshold {
    fn new(best: &Individual) -> Self {
        Self {
            correct: best.correct,
            size: best.size,
            ..Self::default()
        }
    }

    fn adapt(&mut self, best: &Individual) {
        let fires = |counter: &mut u32, progress: bool| {
            *counter = if progress {
                0
            } else {
                (*counter + 1) % PATIENCE
            };
            i64::from(!progress && *counter == 0)
        };
        self.value += fires(&mut self.without_rise, best.correct > self.correct);
        self.value -= fires(&mut self.without_fall, best.size < self.size);
        (self.correct, self.size) = (best.correct, best.size);
    }
}
