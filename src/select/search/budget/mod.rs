//! The best subset of a given size.
//!
//! A smooth model, the teacher, estimates the class probabilities at probes: points scattered around
//! the rows. A subset's value is the total probability of its 1-NN answers at the probes.
//!
//! `schedule` runs the local search, in `rounds` whose `effort` follows their cost. In each, `reach`
//! lists the probes that each candidate could answer, from a `scan` or the engine's `shortlist`, and
//! `cover` updates the value as rows join and leave. If `recall` finds a class served worse than by
//! all rows, that class's weight rises and the search goes on.

// Loops over lanes are indexed, because zipped iterators are not reliably vectorised.
#![allow(clippy::needless_range_loop)]

mod cover;
mod duplicates;
mod effort;
mod problem;
mod reach;
mod recall;
mod region_search;
mod regions;
mod rounds;
mod scan;
mod schedule;
mod shortlist;
#[cfg(test)]
mod tests;
mod weights;

use serde::{Deserialize, Serialize};

use self::duplicates::DuplicateFilter;
use self::region_search::RegionResult;
pub(crate) use self::region_search::RegionSearch;
use self::regions::regions;
use self::weights::Weights;
use super::Objective;
use super::part::{engine_of, stratified_sample};
use crate::Result;
use crate::data::Row;
use crate::rng::Rng;
use crate::select::size::auto_or;
use crate::select::{Outcome, PartJob, Quota, Reason, Selector, Size, Store, Task, fixed_rows};

/// How often a cheap search leaves a local optimum, by growing its subset and shrinking it again.
pub(super) const SHAKES: usize = 4;
/// A larger table is sampled down to this many rows for each one kept, within `SAMPLE_ROWS`…
const ROWS_PER_MEMBER: usize = 100;
const SAMPLE_ROWS: (usize, usize) = (50_000, 100_000);
/// …but never to fewer than this many.
const LEAST_ROWS_PER_MEMBER: usize = 8;
const LEAST_ROWS_PER_CLASS: usize = 200;

/// Searches for the subset of a given size whose 1-NN rule is the most accurate.
///
/// The subset is fitted to a smoothed estimate of the class probabilities, at points scattered
/// around the rows, so that it does not learn their noise. The size is met exactly, with the rows
/// that the safeguards demand inside it; a size that cannot be met is an error. A duplicate of a
/// kept row is taken only when no new point is left.
///
/// Rows that must stay are members throughout the search, so the others complement them. With
/// uneven weights, the accuracy is weighted, and [`Objective::Auto`] is [`Objective::Accuracy`].
///
/// A row's score is the estimated probability of its own label. Memory is linear. Time is that of
/// a few neighbour searches on at most 100,000 rows, or 8 for each row kept if that is more.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::{Size, search::BudgetSelector};
///
/// let x = ndarray::array![[0.0], [1.0], [2.0], [3.0], [9.0], [10.0], [11.0]];
/// let y = [0, 0, 0, 0, 1, 1, 1];
/// let budget = BudgetSelector { size: Some(Size::Count(2)), ..BudgetSelector::default() };
/// let selection = budget.select(x.view(), &y)?;
/// assert!(selection.indices.iter().map(|&row| y[row]).eq([0, 1]));
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetSelector {
    /// How many rows to keep. `None`, which is `"auto"` in JSON, keeps those that earn their place.
    #[serde(with = "auto_or")]
    pub size: Option<Size>,
    /// What the subset is judged by.
    pub objective: Objective,
}

impl BudgetSelector {
    /// The search with a chosen effort.
    pub(super) fn search(&self, task: &Task<'_>, shakes: usize) -> Result<Outcome> {
        let (n, labels, mut rng) = (task.n_rows(), task.labels(), task.rng());
        let quota = Quota::new(self.size.as_ref(), task)?;
        if quota.fewest() == n {
            return Ok(Outcome::keeping(n, task.rows(), Reason::Redundant));
        }
        let store = task.store()?;
        let row_weights = task.relative_weights();
        let mut rows = sample(task, &quota, row_weights.as_deref(), &mut rng);
        let duplicates = DuplicateFilter::new(
            labels,
            store.duplicates()?,
            &rows,
            task.keep(),
            row_weights.as_deref(),
        );
        rows.extend(task.rows().iter().filter(|&&row| duplicates.is_fixed(row)));
        rows.sort_unstable();
        rows.dedup();
        let (n_sampled, fixed) = (rows.len(), fixed_rows(None, task)?);
        let weights = Weights::new(self.objective, labels, &rows, row_weights.as_deref());

        let mut members = task.rows_where(|row| task.must_stay(row));
        let (regions, mut jobs) = (regions(store, rows, quota.beyond(&fixed))?, Vec::new());
        let is_whole = regions.len() == 1;
        for (rows, quota) in regions {
            let quota = duplicates.trim(&quota, &rows);
            let places = |test: &dyn Fn(Row) -> bool| -> Vec<Row> {
                (0..rows.len() as Row)
                    .filter(|&at| test(rows[at as usize]))
                    .collect()
            };
            let candidates = places(&|row| duplicates.is_candidate(row));
            if candidates.is_empty() || quota.total == Some(0) {
                continue;
            }
            if rows.len() == 1 {
                members.extend(rows);
                continue;
            }
            let classes = labels.by_class(&rows);
            let present = || (0..classes.len()).filter(|&class| !classes[class].is_empty());
            let quota = Quota {
                least: present().map(|class| quota.least[class]).collect(),
                ..quota
            };
            let search = RegionSearch {
                objective: self.objective,
                quota,
                candidates,
                fixed: places(&|row| duplicates.is_fixed(row)),
                weights: weights.restrict(present(), &rows),
                shakes,
                // With a stream of its own, a region need not wait for those before it.
                rng: if is_whole {
                    rng.clone()
                } else {
                    Rng::new(rng.next_u64())
                },
            };
            jobs.push((rows, search));
        }

        let mut outcome = Outcome::keeping(n, &[], Reason::Unsampled);
        let (mut scores, mut agreement) = (vec![f64::NAN; n], 0.0);
        for (rows, best) in search_regions(task, jobs)? {
            for (&row, support) in rows.iter().zip(&best.supports) {
                scores[row as usize] = support.probability;
                outcome.reasons[row as usize] = if support.agrees {
                    Reason::Redundant
                } else {
                    Reason::Noise
                };
            }
            members.extend(best.members.iter().map(|&at| rows[at as usize]));
            let share = rows.len() as f64 / n_sampled as f64;
            agreement += share * best.agreement;
        }
        duplicates.fill(&mut members, &quota);
        outcome.mark(&members, Reason::Selected);
        outcome.scores = Some(scores);
        Ok(outcome.with_detail("agreement", agreement))
    }
}

/// One at a time in this process, which bounds the memory, and side by side on a cluster.
fn search_regions(
    task: &Task<'_>,
    jobs: Vec<(Vec<Row>, RegionSearch)>,
) -> Result<Vec<(Vec<Row>, RegionResult)>> {
    match task.store()? {
        Store::Remote(remote) => {
            let found = remote.run_parts(&jobs)?;
            Ok(jobs.into_iter().map(|(rows, _)| rows).zip(found).collect())
        }
        Store::Local(whole) => {
            let search = |(rows, job): (Vec<Row>, RegionSearch)| {
                let part = (rows.len() < task.n_rows())
                    .then(|| engine_of(task, &rows))
                    .transpose()?;
                Ok((rows, job.run(part.as_ref().unwrap_or(whole))?))
            };
            jobs.into_iter().map(search).collect()
        }
    }
}

/// The rows that are searched, ascending: all with weight, unless there are many for each one kept.
fn sample(task: &Task<'_>, quota: &Quota, weights: Option<&[f64]>, rng: &mut Rng) -> Vec<Row> {
    let wanted = (quota.fewest() * ROWS_PER_MEMBER)
        .clamp(SAMPLE_ROWS.0, SAMPLE_ROWS.1)
        .max(quota.fewest() * LEAST_ROWS_PER_MEMBER);
    let least = |c: usize| (quota.least[c] * LEAST_ROWS_PER_MEMBER).max(LEAST_ROWS_PER_CLASS);
    let rows = task.rows_where(|row| weights.is_none_or(|weights| weights[row as usize] > 0.0));
    let share = wanted as f64 / rows.len() as f64;
    stratified_sample(task.labels(), &rows, share, least, rng)
}

impl Selector for BudgetSelector {
    fn check(&self) -> Result<()> {
        self.size.as_ref().map_or(Ok(()), Size::check)
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        self.search(task, SHAKES)
    }

    fn condenses(&self) -> bool {
        true
    }

    fn uses_weights(&self) -> bool {
        true
    }

    fn uses_keep(&self) -> bool {
        true
    }
}
