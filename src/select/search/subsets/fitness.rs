//! The fitness of a subset (Cano, Herrera and Lozano, 2003), times the number of rows.

use rayon::prelude::*;

use super::bits::{Bits, random_bits, rows_of};
use super::columns::Columns;
use super::list_entry::{ListEntry, VACANT};
use super::ranking::Ranking;
use crate::Result;
use crate::data::{Class, Row};
use crate::limits::{MAX_POPULATION, MAX_POPULATION_TIMES_ROWS, at_most};
use crate::model::vote;
use crate::neighbors::Search;
use crate::rng::Rng;
use crate::runtime::{at_least, between};
use crate::select::{Outcome, Reason, Task};

/// Evaluating one subset alone takes about as long, for each row, as reading this many places.
const STEPS_ALONE: usize = 8;
/// Subsets up to this size are evaluated one after another by `Columns`, which is itself parallel.
const LARGEST_SERIAL: usize = 1024;

/// A subset and its evaluation.
#[derive(Clone, Debug)]
pub(crate) struct Individual {
    pub bits: Bits,
    /// The rows of T that are k-correct on it.
    pub correct: usize,
    pub size: usize,
    pub fitness: f64,
}

/// A stable sort.
pub(crate) fn sort_fittest_first(population: &mut [Individual]) {
    population.sort_by(|a, b| b.fitness.total_cmp(&a.fitness));
}

/// The first of the fittest, in a population that is not empty.
pub(crate) fn best(population: &[Individual]) -> &Individual {
    let fitter =
        |a, b| std::cmp::min_by(a, b, |a: &&Individual, b| b.fitness.total_cmp(&a.fitness));
    population.iter().fold(&population[0], fitter)
}

/// Checks the settings of a search with a population. `shares` must each lie between 0 and 1.
pub(crate) fn check_search(k: usize, population: usize, shares: &[(&str, f64)]) -> Result<()> {
    at_least("n_neighbors", k, 1)?;
    at_least("population_size", population, 2)?;
    at_most("individuals (population_size)", population, MAX_POPULATION)?;
    (shares.iter()).try_for_each(|&(name, share)| between(name, share, 0.0, 1.0))
}

/// How many neighbours to list for each row, in a search whose subsets shrink to a few hundred
/// rows.
pub(crate) fn list_depth(n_rows: usize) -> usize {
    (n_rows / 64).clamp(16, 256)
}

/// Evaluates subsets of T.
pub(crate) struct Fitness<'a> {
    pub(super) ranking: Ranking<'a>,
    pub(super) k: usize,
    alpha: f64,
}

impl<'a> Fitness<'a> {
    /// Also draws and evaluates the first population. `depth` is how many neighbours of each row
    /// are worth sorting: the smaller the subsets will get, the more.
    pub fn start(
        task: &Task<'a>,
        (k, alpha): (usize, f64),
        depth: usize,
        population: usize,
        rng: &mut Rng,
    ) -> Result<(Self, Vec<Individual>)> {
        let n = task.n_rows();
        let cells = population.saturating_mul(n);
        at_most(
            "bits (population_size × rows)",
            cells,
            MAX_POPULATION_TIMES_ROWS,
        )?;
        let mut fitness = Self {
            ranking: Ranking::new(task.engine()?, depth.saturating_mul(k.div_ceil(2)))?,
            k: k.min(n),
            alpha,
        };
        let subsets = (0..population).map(|_| random_bits(n, rng)).collect();
        let population = fitness.evaluate_all(subsets)?;
        Ok((fitness, population))
    }

    /// The individual for a subset on which `correct` rows are k-correct.
    pub(super) fn individual(&self, bits: Bits, correct: usize) -> Individual {
        let size = bits.count_ones(..);
        let fitness = match size {
            0 => f64::NEG_INFINITY,
            _ => self.alpha * correct as f64 - (1.0 - self.alpha) * size as f64,
        };
        Individual {
            bits,
            correct,
            size,
            fitness,
        }
    }

    /// Whether the first k of these members vote for the row's class.
    #[inline]
    pub(super) fn is_correct(
        &self,
        row: Row,
        entries: impl Iterator<Item = ListEntry> + Clone,
    ) -> bool {
        let labels = self.ranking.engine.labels();
        let voters = entries.take(self.k).take_while(|&entry| entry != VACANT);
        let mut classes = voters.map(|entry| labels.of(self.ranking.row(entry)));
        let winner = if self.k == 1 {
            classes.next()
        } else {
            vote(classes)
        };
        winner == Some(labels.of(row))
    }

    fn judge(&self, bits: Bits, entries: &[ListEntry]) -> Result<Individual> {
        self.ranking.engine.context().check()?;
        let correct = if self.k == 1 {
            let classes = self.ranking.engine.labels().classes();
            let agrees = |(&entry, &class): (&ListEntry, &Class)| {
                entry != VACANT && classes[self.ranking.row(entry) as usize] == class
            };
            entries
                .iter()
                .zip(classes)
                .map(|pair| usize::from(agrees(pair)))
                .sum()
        } else {
            let rows = (0..).zip(entries.chunks_exact(self.k));
            rows.filter(|&(row, entries)| self.is_correct(row, entries.iter().copied()))
                .count()
        };
        Ok(self.individual(bits, correct))
    }

    /// Evaluates the subsets, in parallel.
    pub fn evaluate_all(&mut self, subsets: Vec<Bits>) -> Result<Vec<Individual>> {
        let sizes = subsets.iter().map(|bits| bits.count_ones(..));
        let (k, smallest) = (self.k, sizes.min().unwrap_or(0));
        let together = k == 1
            && !self.ranking.is_sparse(smallest, k)
            && self.ranking.steps(3, smallest) < STEPS_ALONE * subsets.len();
        if !together
            && Columns::can_serve(self.ranking.n_rows(), smallest, k)
            && smallest <= LARGEST_SERIAL
        {
            let mut judged = Vec::with_capacity(subsets.len());
            for pair in subsets.chunks(2) {
                for (bits, entries) in pair.iter().zip(self.ranking.neighbors(pair, k, 0)?) {
                    judged.push(self.judge(bits.clone(), &entries)?);
                }
            }
            return Ok(judged);
        }
        if !together {
            let evaluate = |bits: Bits| {
                let (entries, _) = self.ranking.listed_neighbors(&bits, k, 0)?;
                self.judge(bits, &entries)
            };
            return subsets.into_par_iter().map(evaluate).collect();
        }
        let mut counts = Vec::with_capacity(subsets.len());
        for lanes in subsets.chunks(64) {
            counts.extend(self.ranking.count_correct_together(lanes)?);
        }
        let counted = subsets.into_iter().zip(counts);
        Ok(counted
            .map(|(bits, correct)| self.individual(bits, correct))
            .collect())
    }

    /// Keeps the rows of the best individual, and reports its accuracy and fitness as shares.
    pub fn outcome(&self, population: &[Individual]) -> Outcome {
        let (best, n) = (best(population), self.ranking.n_rows());
        Outcome::keeping(n, &rows_of(&best.bits), Reason::Redundant)
            .with_detail("training_accuracy", best.correct as f64 / n as f64)
            .with_detail("fitness", best.fitness / n as f64 + (1.0 - self.alpha))
    }
}
