//! The best subset of a given size.
//!
//! A smooth `teacher` values each class at `probes` scattered around the rows. `cover` holds the
//! total value of a subset's 1-NN answers as rows come and go, over the short lists of `reach`, and
//! `schedule` drives it.

// Loops over lanes are indexed, because zipped iterators are not reliably vectorised.
#![allow(clippy::needless_range_loop)]

mod algebra;
mod cover;
mod kernel;
mod probes;
mod quota;
mod reach;
mod rounds;
mod schedule;
mod teacher;
#[cfg(test)]
mod tests;
mod values;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use self::probes::Probes;
use self::quota::Quota;
use self::teacher::Teacher;
use self::values::Values;
use super::part::{engine_of, stratified_sample};
use crate::Result;
use crate::data::Row;
use crate::neighbors::{Engine, Search};
use crate::rng::Rng;
use crate::select::{Outcome, Reason, Selector, Size, Task};

/// How often a search swells and squeezes its subset.
pub(super) const SHAKES: usize = 4;
/// A larger table is sampled down to this many rows for each one kept, within `SAMPLE_ROWS`…
const ROWS_PER_MEMBER: usize = 100;
const SAMPLE_ROWS: (usize, usize) = (50_000, 100_000);
/// …but never to fewer than this many.
const LEAST_ROWS_PER_MEMBER: usize = 8;
const LEAST_ROWS_PER_CLASS: usize = 200;

/// What a subset is judged by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Objective {
    /// Every row counts the same.
    #[default]
    Accuracy,
    /// Every class counts the same.
    Balanced,
}

/// Searches for the subset of a given size whose 1-NN rule is the most accurate.
///
/// The subset is fitted to a smoothed estimate of the class probabilities, at points scattered
/// around the rows, so that it does not learn their noise. The size is met exactly, with the rows
/// that the safeguards demand inside it; a size that cannot be met is an error.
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
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetSelector {
    /// How many rows to keep. `None`, which is `"auto"` in JSON, keeps those that earn their place.
    #[serde(deserialize_with = "size_or_auto")]
    pub size: Option<Size>,
    /// What the subset is judged by.
    pub objective: Objective,
}

fn size_or_auto<'de, D: Deserializer<'de>>(
    source: D,
) -> std::result::Result<Option<Size>, D::Error> {
    let value = Value::deserialize(source)?;
    if value == "auto" {
        return Ok(None);
    }
    let explain = |problem| serde::de::Error::custom(format!("unless \"auto\", it {problem}"));
    Size::try_from(value).map(Some).map_err(explain)
}

/// What the search maximises, on the rows of `engine`.
struct Problem<'a> {
    engine: &'a Engine,
    teacher: Teacher,
    probes: Probes,
    values: Values,
    quota: &'a Quota,
}

impl<'a> Problem<'a> {
    /// `class_sizes` are those of the table that the rows were sampled from.
    fn new(
        engine: &'a Engine,
        quota: &'a Quota,
        objective: Objective,
        class_sizes: &[usize],
        rng: &mut Rng,
    ) -> Result<Self> {
        let teacher = Teacher::fit(engine, rng)?;

        let probes = Probes::scatter(engine, teacher.neighbors(), teacher.unit(), rng);
        let beliefs = teacher.beliefs(engine, &probes)?;
        let values = Values::new(&beliefs, engine.labels(), objective, class_sizes);
        Ok(Self {
            engine,
            teacher,
            probes,
            values,
            quota,
        })
    }
}

impl BudgetSelector {
    /// The search with a chosen effort.
    pub(super) fn search(&self, task: &Task<'_>, shakes: usize) -> Result<Outcome> {
        let (n, labels, mut rng) = (task.n_rows(), task.labels(), task.rng());
        let quota = Quota::new(self.size.as_ref(), task)?;
        if quota.fewest() == n {
            return Ok(Outcome::keeping(n, task.rows(), Reason::Redundant));
        }
        let wanted = (quota.fewest() * ROWS_PER_MEMBER)
            .clamp(SAMPLE_ROWS.0, SAMPLE_ROWS.1)
            .max(quota.fewest() * LEAST_ROWS_PER_MEMBER);
        let least = |c: usize| (quota.least[c] * LEAST_ROWS_PER_MEMBER).max(LEAST_ROWS_PER_CLASS);
        let rows = stratified_sample(labels, wanted as f64 / n as f64, least, &mut rng);
        let sampled = (rows.len() < n)
            .then(|| engine_of(task, &rows))
            .transpose()?;
        let engine = sampled.as_ref().map_or(task.search.engine(), Ok)?;

        let problem = Problem::new(engine, &quota, self.objective, labels.sizes(), &mut rng)?;
        let best = schedule::search(&problem, shakes, &mut rng)?;

        let mut outcome = Outcome::keeping(n, &[], Reason::Unsampled);
        let opinions = problem.teacher.opinions(engine);
        for (&row, opinion) in rows.iter().zip(&opinions) {
            outcome.reasons[row as usize] = if opinion.agrees {
                Reason::Redundant
            } else {
                Reason::Noise
            };
        }
        let kept: Vec<Row> = best.members.iter().map(|&at| rows[at as usize]).collect();
        outcome.mark(&kept, Reason::Selected);
        let scores = rows
            .iter()
            .zip(&opinions)
            .map(|(&row, o)| (row, o.probability));
        Ok(outcome
            .with_scores(scores)
            .with_detail("agreement", problem.values.share_of_best(best.value)))
    }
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
}
