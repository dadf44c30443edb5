//! A large table as random parts of bounded size, each with its share of every class's quota.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sample::{Sample, Targets, room_to_solve};
use super::solve::{Demands, STEPS, Solution, solve};
use crate::data::Row;
use crate::neighbors::{Engine, Search};
use crate::rng::Rng;
use crate::select::shared::values_at;
use crate::select::{Outcome, PartJob, Quota, Reason, Store, Task};
use crate::{Result, Stage};

/// About the most rows in a shard.
pub(super) const SHARD_ROWS: usize = 36_000;
/// More rows than this for each one kept would add nothing, so a large table is sampled first.
const ROWS_PER_MEMBER: usize = 64;
/// Shards that are solved at once, which bounds the memory.
const SHARDS_AT_ONCE: usize = 4;

#[derive(Clone, Default)]
struct Shard {
    /// Each row, and the weight that it stands for.
    rows: Vec<(Row, f64)>,
    /// For each class, its proportional count, and the fewest rows that it may get.
    counts: Vec<usize>,
    least: Vec<usize>,
}

impl Shard {
    /// Its rows in a random order, and the work on them.
    fn job(mut self, task: &Task<'_>, terms: &Terms, seed: u64) -> (Vec<Row>, Matching) {
        let mut rng = Rng::new(seed);
        rng.shuffle(&mut self.rows);
        let (rows, weights): (Vec<Row>, Vec<f64>) = self.rows.into_iter().unzip();
        let demands = Demands {
            quota: Quota {
                least: self.least,
                total: Some(self.counts.iter().sum()),
            },
            counts: self.counts,
            is_fixed: values_at(&terms.is_fixed, &rows),
            is_weighted: task.wants_weights(),
        };
        let targets = Targets::new(task, &rows, weights);
        let job = Matching {
            targets,
            demands,
            rng,
        };
        (rows, job)
    }
}

/// Finds the subset of one shard.
#[derive(Serialize, Deserialize)]
pub(crate) struct Matching {
    targets: Targets,
    demands: Demands,
    rng: Rng,
}

impl Matching {
    fn run_on(mut self, engine: &Engine, rows: &[Row], stage: &Stage<'_>) -> Result<Solution> {
        let sample = Sample::new(engine.points(), rows, self.targets, engine.context())?;
        solve(
            &sample,
            &self.demands,
            stage,
            engine.context(),
            &mut self.rng,
        )
    }
}

impl PartJob for Matching {
    const NAME: &'static str = "matching";
    type Reply = Solution;

    fn run(self, part: &Engine) -> Result<Solution> {
        let rows: Vec<Row> = (0..part.points().len() as Row).collect();
        room_to_solve(part.points(), rows.len(), self.targets.n_classes)?;
        self.run_on(part, &rows, &part.context().stage(Self::NAME, STEPS))
    }
}

/// Hands each shard's rows and solution to `record`.
fn solve_all(
    task: &Task<'_>,
    mut jobs: impl ExactSizeIterator<Item = (Vec<Row>, Matching)>,
    mut record: impl FnMut(&[Row], Solution),
) -> Result<()> {
    let engine = match task.store()? {
        Store::Local(engine) => engine,
        Store::Remote(remote) => {
            let jobs: Vec<_> = jobs.collect();
            for ((rows, _), solution) in jobs.iter().zip(remote.run_parts(&jobs)?) {
                record(rows, solution);
            }
            return Ok(());
        }
    };
    let stage = task.context().stage(Matching::NAME, jobs.len() * STEPS);
    while jobs.len() > 0 {
        let batch: Vec<_> = jobs.by_ref().take(SHARDS_AT_ONCE).collect();
        let n_rows = batch.iter().map(|(rows, _)| rows.len()).sum();
        room_to_solve(engine.points(), n_rows, task.labels().n_classes())?;
        let solved = (batch.into_par_iter())
            .map(|(rows, job)| Ok((job.run_on(engine, &rows, &stage)?, rows)));
        for (solution, rows) in solved.collect::<Result<Vec<_>>>()? {
            record(&rows, solution);
        }
    }
    Ok(())
}

/// The rows' weights, and which of them must stay.
pub(super) struct Terms {
    pub weights: Vec<f64>,
    pub is_fixed: Vec<bool>,
}

impl Terms {
    pub fn new(task: &Task<'_>) -> Self {
        let n = task.n_rows();
        Self {
            weights: task.relative_weights().unwrap_or_else(|| vec![1.0; n]),
            is_fixed: task.keep().map_or_else(|| vec![false; n], <[bool]>::to_vec),
        }
    }
}

/// The subset that meets a quota with a total.
pub(super) fn select_counts(task: &Task<'_>, quota: &Quota) -> Result<Outcome> {
    let (n, labels, mut rng) = (task.n_rows(), task.labels(), task.rng());
    let mut terms = Terms::new(task);
    let mut masses = vec![0.0; labels.n_classes()];
    (labels.classes().iter().zip(&terms.weights))
        .for_each(|(&class, w)| masses[class as usize] += w);
    let mut outcome = Outcome::keeping(n, &[], Reason::Unsampled);
    let (mut scores, mut weights) = (vec![f64::NAN; n], terms.weights.clone());
    if quota.fewest() == n {
        outcome.mark(task.rows(), Reason::Selected);
    } else {
        let shards = deal(task, quota, &masses, &mut terms, &mut rng);
        let jobs = (shards.into_iter()).map(|shard| shard.job(task, &terms, rng.next_u64()));
        solve_all(task, jobs, |rows, solution| {
            outcome.mark(rows, Reason::Redundant);
            (rows.iter().zip(solution.shares)).for_each(|(&row, p)| scores[row as usize] = p);
            for (at, weight) in solution.members {
                let row = rows[at as usize] as usize;
                (outcome.reasons[row], weights[row]) = (Reason::Selected, weight);
            }
        })?;
        outcome.scores = Some(scores);
    }
    let unit = task.largest_weight();
    outcome.weights =
        (task.wants_weights()).then(|| weights.iter().map(|weight| weight * unit).collect());
    Ok(outcome)
}

/// Rows without weight are left out, unless a class is short of others. Then they become fixed.
fn deal(
    task: &Task<'_>,
    quota: &Quota,
    masses: &[f64],
    terms: &mut Terms,
    rng: &mut Rng,
) -> Vec<Shard> {
    let labels = task.labels();
    let mut classes = labels.by_class(task.rows());
    let is_useful =
        |terms: &Terms, row: Row| terms.is_fixed[row as usize] || terms.weights[row as usize] > 0.0;
    let useful: Vec<usize> = (classes.iter().zip(&quota.least))
        .map(|(rows, &least)| {
            rows.iter()
                .filter(|&&row| is_useful(terms, row))
                .count()
                .max(least)
        })
        .collect();
    let counts = if useful.iter().sum::<usize>() >= quota.fewest() {
        quota.counts(masses, &useful)
    } else {
        Quota {
            least: useful.clone(),
            ..*quota
        }
        .counts(masses, labels.sizes())
    };
    let rows_per_member = ROWS_PER_MEMBER.max(SHARD_ROWS / quota.fewest());
    for (class, rows) in classes.iter_mut().enumerate() {
        rng.shuffle(rows);
        rows.sort_by_key(|&row| (!terms.is_fixed[row as usize], !is_useful(terms, row)));
        rows.truncate(useful[class].max(counts[class]));
        if rows.len() == counts[class] {
            rows.iter()
                .for_each(|&row| terms.is_fixed[row as usize] = true);
        }
        let is_small = task.n_rows() <= SHARD_ROWS && counts[class] > 0;
        let most = if is_small {
            usize::MAX
        } else {
            counts[class] * rows_per_member
        };
        thin(rows, most, terms, rng);
    }
    let n_shards = classes
        .iter()
        .map(Vec::len)
        .sum::<usize>()
        .div_ceil(SHARD_ROWS)
        .min(quota.fewest());
    let none = vec![0; classes.len()];
    let mut shards = vec![
        Shard {
            rows: Vec::new(),
            counts: none.clone(),
            least: none
        };
        n_shards
    ];
    let (mut first, mean_mass) = (0, masses.iter().sum::<f64>() / masses.len() as f64);
    for (class, rows) in classes.iter().enumerate() {
        // A rare class keeps at least its share. The first rows are fixed, and each gets a place.
        let least = if masses[class] < mean_mass {
            counts[class]
        } else {
            quota.least[class].max(n_shards)
        };
        for (at, &row) in rows.iter().enumerate() {
            let shard = &mut shards[(first + at % counts[class]) % n_shards];
            let (weight, is_fixed) = (terms.weights[row as usize], terms.is_fixed[row as usize]);
            shard.rows.push((row, weight));
            shard.counts[class] += usize::from(at < counts[class]);
            shard.least[class] += usize::from(at < counts[class] && (at < least || is_fixed));
        }
        first += counts[class];
    }
    shards
}

/// Keeps the fixed rows, which come first, and a sample of the others, up to `most` in all. The
/// sample's weights are raised to stand for the rest.
///
/// This is priority sampling (Duffield, Lund and Thorup, 2007).
fn thin(rows: &mut Vec<Row>, most: usize, terms: &mut Terms, rng: &mut Rng) {
    if rows.len() <= most {
        return;
    }
    let n_fixed = rows.partition_point(|&row| terms.is_fixed[row as usize]);
    let weight = |terms: &Terms, row: Row| terms.weights[row as usize];
    let mass: f64 = rows[n_fixed..].iter().map(|&row| weight(terms, row)).sum();
    let priority = |row: Row| (weight(terms, row) / (1.0 - rng.uniform()), row);
    let mut others: Vec<(f64, Row)> = rows.drain(n_fixed..).map(priority).collect();
    let highest_first = |a: &(f64, Row), b: &(f64, Row)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    let (sample, &mut (threshold, _), _) =
        others.select_nth_unstable_by(most - n_fixed, highest_first);
    sample.sort_unstable_by(highest_first);
    let estimate: f64 = sample
        .iter()
        .map(|&(_, row)| weight(terms, row).max(threshold))
        .sum();
    for &(_, row) in &*sample {
        terms.weights[row as usize] = weight(terms, row).max(threshold) * (mass / estimate);
        rows.push(row);
    }
}
