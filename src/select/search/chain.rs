use serde_json::Value;

use super::part::{rules_for_parts, run_on};
use crate::select::shared::values_at;
use crate::select::{Needs, Outcome, Reason, Selector, Task};
use crate::select::{condensation::Fcnn, edition::Enn};
use crate::{Error, Result};

/// Runs methods in turn, each on the rows that the last one kept.
///
/// All stages share one geometry and working order, and each starts a fresh generator. A stage that
/// is given fewer than two classes keeps its rows. The safeguards run once, at the end. A row's
/// reason and score are those of the last stage that saw it.
///
/// In JSON a stage is a name, or `{"method": name, "settings": {…}}`.
///
/// ```
/// use isel_rs::select::search::{Chain, RandomSelector};
/// use isel_rs::select::{Size, edition::Enn};
/// use isel_rs::{Reason, Selector};
///
/// let x = ndarray::array![[0.0], [1.0], [2.0], [1.5], [9.0], [10.0], [11.0]];
/// let sample = RandomSelector { size: Size::Count(2) };
/// let chain = Chain { selectors: vec![Box::new(Enn::default()), Box::new(sample)] };
/// let selection = chain.select(x.view(), &[0, 0, 0, 1, 1, 1, 1])?;
/// assert_eq!((selection.indices.len(), selection.reasons[3]), (2, Reason::Noise));
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Debug)]
pub struct Chain {
    /// The stages, at least one.
    pub selectors: Vec<Box<dyn Selector>>,
}

impl Default for Chain {
    fn default() -> Self {
        Self {
            // FCNN answers only for the rows that it is given, so the editor must keep the borders.
            selectors: vec![Box::new(Enn::default()), Box::new(Fcnn {})],
        }
    }
}

impl Selector for Chain {
    fn check(&self) -> Result<()> {
        if self.selectors.is_empty() {
            return Err(Error::setting("selectors", "a chain needs at least one"));
        }
        self.selectors.iter().try_for_each(|stage| stage.check())
    }

    fn needs(&self) -> Needs {
        self.selectors
            .iter()
            .map(|stage| stage.needs())
            .fold(Needs::NOTHING, Needs::and)
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (labels, rules) = (task.labels(), rules_for_parts(task));
        let mut outcome = Outcome::keeping(task.n_rows(), task.rows(), Reason::Redundant);
        let mut scores = vec![f64::NAN; task.n_rows()];
        let (mut rows, mut findings) = (task.rows().to_vec(), Vec::new());
        for (position, stage) in (1..).zip(&self.selectors) {
            let mut found = serde_json::Map::new();
            let has_enemies = rows.iter().any(|&row| labels.of(row) != labels.of(rows[0]));
            let weighted = task.wants_weights() && position == self.selectors.len();
            if has_enemies || (!rows.is_empty() && (weighted || !task.has_classes())) {
                let verdicts = run_on(task, &rows, &rules, |part| {
                    stage.run(&part.clone().wanting_weights(weighted))
                })?;
                outcome.ranking = verdicts.ranking.map(|ranked| values_at(&rows, &ranked));
                outcome.weights = verdicts.weights.map(|weights| {
                    // A row that a safeguard puts back stands for itself alone.
                    let mut all = task
                        .weights()
                        .map_or(vec![1.0; task.n_rows()], <[f64]>::to_vec);
                    let kept = rows
                        .iter()
                        .zip(weights)
                        .zip(&verdicts.reasons)
                        .filter(|(_, reason)| reason.is_kept());
                    kept.for_each(|((&row, weight), _)| all[row as usize] = weight);
                    all
                });
                for (at, &row) in rows.iter().enumerate() {
                    outcome.reasons[row as usize] = verdicts.reasons[at];
                    scores[row as usize] = verdicts.scores.as_ref().map_or(f64::NAN, |s| s[at]);
                }
                (rows, found) = (outcome.kept(), verdicts.details);
            }
            found.insert("n_kept".to_owned(), rows.len().into());
            findings.push(Value::Object(found));
        }
        outcome.scores = scores.iter().any(|s| !s.is_nan()).then_some(scores);
        Ok(outcome.with_detail("stages", findings))
    }

    fn condenses(&self) -> bool {
        self.selectors.iter().any(|stage| stage.condenses())
    }

    fn uses_weights(&self) -> bool {
        self.selectors.iter().all(|stage| stage.uses_weights())
    }

    fn uses_keep(&self) -> bool {
        self.selectors.iter().all(|stage| stage.uses_keep())
    }

    fn gives_weights(&self) -> bool {
        self.selectors
            .last()
            .is_some_and(|stage| stage.gives_weights())
    }

    fn uses_groups(&self) -> bool {
        self.selectors.iter().any(|stage| stage.uses_groups())
    }
}
