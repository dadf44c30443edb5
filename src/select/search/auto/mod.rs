mod folds;
mod record;

use serde::{Deserialize, Serialize};
use serde_json::json;

use self::folds::folds;
use self::record::Record;
use super::Objective;
use super::budget::{BudgetSelector, SHAKES};
use super::part::{rules_for_parts, run_on};
use crate::data::Row;
use crate::runtime::between;
use crate::select::edition::{Enn, Frps};
use crate::select::shared::values_at;
use crate::select::{Apply, Needs, Outcome, Selector, Size, Task};
use crate::{Error, Result};

/// BudgetSelector guards each class's recall itself, so it takes this much evidence to overrule it.
const STANDARD_ERRORS: f64 = 2.0;
/// On the folds, BudgetSelector searches briefly.
const TRIAL_SHAKES: usize = 1;
/// The editing methods search all rows for each row, so they are tried up to this many.
const MAX_EDITED_ROWS: usize = 20_000;

/// Picks a method, or no selection, by cross-validated 1-NN accuracy, and runs it.
///
/// Of the candidates that remove at least `min_reduction`, it takes the one that keeps the fewest
/// rows among those within `tolerance` of the most accurate. Under the default objective, one that
/// loses a class drops out. [Groups](crate::Prepared::with_groups) are held out whole. The details
/// name the `method`, give the `reason`, and list the `candidates`. The cost is that of 2 to 11 runs
/// of each candidate.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::search::AutoSelector;
///
/// let x = ndarray::Array2::from_shape_fn((40, 1), |(row, _)| (row + row / 20 * 100) as f64);
/// let y: Vec<u32> = (0..40).map(|row| row / 20).collect();
/// let selection = AutoSelector::default().select(x.view(), &y)?;
/// assert_eq!(selection.details["method"], "BudgetSelector");
/// assert_eq!(selection.indices.len(), 4); // two a class, since no row answers for itself
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AutoSelector {
    /// The least fraction of the rows to remove.
    pub min_reduction: f64,
    /// The accuracy that may be given up for a smaller subset.
    pub tolerance: f64,
    /// What the candidates are judged by.
    pub objective: Objective,
}

impl Default for AutoSelector {
    fn default() -> Self {
        Self {
            min_reduction: 0.0,
            tolerance: 0.01,
            objective: Objective::Auto,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Candidate {
    Budget,
    Frps,
    Enn,
    /// As many rows as `min_reduction` allows: all of them, or the best of that size.
    Largest,
}

/// A candidate's record on the folds.
#[derive(Clone, Copy, Debug)]
struct Trial {
    candidate: Candidate,
    accuracy: f64,
    balanced_accuracy: f64,
    reduction: f64,
    loses_a_class: bool,
}

/// The rows that the safeguards keep whatever the method.
fn guarded_rows(task: &Task<'_>) -> usize {
    task.guarded_rows().iter().sum::<usize>().max(1)
}

impl AutoSelector {
    /// The most of `n` rows that may stay.
    fn allowed(&self, n: usize) -> usize {
        let removes_enough = |kept: usize| 1.0 - kept as f64 / n as f64 >= self.min_reduction;
        let near = ((1.0 - self.min_reduction) * n as f64) as usize + 1;
        (0..=near.min(n))
            .rev()
            .find(|&kept| removes_enough(kept))
            .unwrap_or(0)
    }

    fn name(&self, candidate: Candidate, n: usize) -> String {
        match candidate {
            Candidate::Budget => "BudgetSelector".to_owned(),
            Candidate::Frps => "FRPS".to_owned(),
            Candidate::Enn => "ENN".to_owned(),
            Candidate::Largest if self.allowed(n) == n => "no selection".to_owned(),
            Candidate::Largest => format!("BudgetSelector(size={})", self.allowed(n)),
        }
    }

    /// Runs a candidate with the safeguards, since they change both its size and its accuracy.
    fn run_candidate(
        &self,
        candidate: Candidate,
        task: &Task<'_>,
        shakes: usize,
    ) -> Result<Outcome> {
        let n = task.n_rows();
        let size = match candidate {
            Candidate::Frps => return Frps::default().apply(&task.clone().with_groups(None)),
            Candidate::Enn => return Enn::default().apply(&task.clone().with_groups(None)),
            Candidate::Budget => None,
            Candidate::Largest => Some(Size::Count(self.allowed(n).max(guarded_rows(task)))),
        };
        BudgetSelector {
            size,
            objective: self.objective,
        }
        .search(task, shakes)
    }

    /// Every candidate's record, and the number of rows tested.
    fn cross_validate(&self, task: &Task<'_>) -> Result<(Vec<Trial>, usize)> {
        let mut candidates = vec![Candidate::Budget, Candidate::Largest];
        if task.n_rows() <= MAX_EDITED_ROWS {
            candidates.extend([Candidate::Frps, Candidate::Enn]);
        }
        let folds = folds(task, self.objective != Objective::Accuracy)?;
        let (labels, rules) = (task.labels(), rules_for_parts(task));
        let stage = task
            .context()
            .stage("comparing methods", folds.len() * candidates.len());
        let mut counts = vec![(Record::new(labels), 0); candidates.len()];
        for tested in &folds {
            let training = task.rows_where(|row| tested.binary_search(&row).is_err());
            let subsets: Vec<Vec<Row>> = run_on(task, &training, &rules, |part| {
                let select = |&candidate: &Candidate| {
                    let kept = self.run_candidate(candidate, part, TRIAL_SHAKES)?.kept();
                    stage.advance(1)?;
                    Ok(values_at(&training, &kept))
                };
                candidates.iter().map(select).collect()
            })?;
            let engine = task.engine()?.temporary();
            let whole = Task::local(&engine, &rules);
            let on_all = whole.correct_on(&training, tested)?;
            for (kept, (record, n_kept)) in subsets.iter().zip(&mut counts) {
                record.add(labels, tested, &whole.correct_on(kept, tested)?, &on_all);
                *n_kept += kept.len();
            }
        }
        let n_tested = counts[0].0.n_tested();
        let n_trained = folds.len() * task.n_rows() - n_tested;
        let trial = |(candidate, (record, n_kept)): (Candidate, (Record, usize))| {
            let is_editor = matches!(candidate, Candidate::Frps | Candidate::Enn);
            let standard_errors = if is_editor { 0.0 } else { STANDARD_ERRORS };
            Trial {
                candidate,
                accuracy: record.accuracy(),
                balanced_accuracy: record.balanced_accuracy(),
                reduction: 1.0 - n_kept as f64 / n_trained as f64,
                loses_a_class: record.loses_a_class(self.tolerance, standard_errors),
            }
        };
        Ok((
            candidates.into_iter().zip(counts).map(trial).collect(),
            n_tested,
        ))
    }

    fn score(&self, trial: &Trial) -> f64 {
        match self.objective {
            Objective::Auto | Objective::Accuracy => trial.accuracy,
            Objective::Balanced => trial.balanced_accuracy,
        }
    }

    fn is_barred(&self, trial: &Trial) -> bool {
        self.objective == Objective::Auto && trial.loses_a_class
    }

    /// The trial to follow, and the one with the highest score. If all are barred, the largest
    /// subset does the least harm.
    fn pick(&self, trials: &[Trial]) -> Option<(Trial, Trial)> {
        let allowed = trials.iter().filter(|trial| !self.is_barred(trial));
        let highest = (allowed.clone()).max_by(|a, b| self.score(a).total_cmp(&self.score(b)));
        let largest = trials
            .iter()
            .find(|trial| trial.candidate == Candidate::Largest);
        let best = highest.or(largest)?;
        let close = allowed.filter(|trial| self.score(trial) >= self.score(best) - self.tolerance);
        let smallest = close.min_by(|a, b| b.reduction.total_cmp(&a.reduction));
        Some((*smallest.unwrap_or(best), *best))
    }

    fn reason(
        &self,
        picked: Trial,
        best: Trial,
        trials: &[Trial],
        n: usize,
        n_tested: usize,
    ) -> String {
        let barred: Vec<String> = (trials.iter().filter(|trial| self.is_barred(trial)))
            .map(|trial| self.name(trial.candidate, n))
            .collect();
        let mut among = String::from("the candidates");
        if self.min_reduction > 0.0 {
            among = format!(
                "{among} that remove at least {} of the rows",
                self.min_reduction
            );
        }
        let why = if self.is_barred(&picked) {
            format!("and it is the largest of {among}")
        } else if self.score(&picked) >= self.score(&best) {
            format!("the highest of {among}")
        } else {
            format!(
                "within {} of the highest of {among} ({:.3}, by {}), with fewer rows",
                self.tolerance,
                self.score(&best),
                self.name(best.candidate, n),
            )
        };
        let aside = match &barred[..] {
            [] => String::new(),
            _ if self.is_barred(&picked) => ". All of them lose much of some class's recall".into(),
            names => format!(
                ", leaving out {} for losing much of some class's recall",
                names.join(" and ")
            ),
        };
        let measure = match self.objective {
            Objective::Auto | Objective::Accuracy => "accuracy",
            Objective::Balanced => "balanced accuracy",
        };
        format!(
            "Picked {}: its 1-NN {measure} on {n_tested} held-out rows was {:.3}, {why}{aside}.",
            self.name(picked.candidate, n),
            self.score(&picked),
        )
    }
}

impl Selector for AutoSelector {
    fn check(&self) -> Result<()> {
        between("min_reduction", self.min_reduction, 0.0, 1.0)?;
        between("tolerance", self.tolerance, 0.0, 1.0)
    }

    fn needs(&self) -> Needs {
        Needs::ENGINE
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (n, guarded) = (task.n_rows(), guarded_rows(task));
        let allowed = self.allowed(n);
        let impossible = || {
            let problem = format!(
                "it allows {allowed} of the {n} rows, but min_per_class and sampling_strategy keep {guarded}"
            );
            Error::setting("min_reduction", problem)
        };
        if allowed < guarded {
            return Err(impossible());
        } else if n < 2 {
            return self.run_candidate(Candidate::Largest, task, SHAKES);
        }
        let (trials, n_tested) = self.cross_validate(task)?;
        let record = |trial: &Trial| {
            let method = self.name(trial.candidate, n);
            json!({
                "method": method,
                "accuracy": trial.accuracy,
                "balanced_accuracy": trial.balanced_accuracy,
                "reduction": trial.reduction,
                "loses_a_class": trial.loses_a_class,
            })
        };
        let records: Vec<_> = trials.iter().map(record).collect();
        let mut eligible = trials;
        eligible.retain(|trial| {
            trial.candidate == Candidate::Largest || trial.reduction >= self.min_reduction
        });
        loop {
            let (picked, best) = self.pick(&eligible).ok_or_else(impossible)?;
            let outcome = self.run_candidate(picked.candidate, task, SHAKES)?;
            // On all the rows, a candidate may remove less than it did on the folds.
            if outcome.kept().len() <= allowed {
                return Ok(Outcome {
                    details: serde_json::Map::new(),
                    ..outcome
                }
                .with_detail("method", self.name(picked.candidate, n))
                .with_detail("reason", self.reason(picked, best, &eligible, n, n_tested))
                .with_detail("candidates", records));
            }
            eligible.retain(|trial| trial.candidate != picked.candidate);
        }
    }

    fn condenses(&self) -> bool {
        true
    }

    fn uses_groups(&self) -> bool {
        true
    }
}
