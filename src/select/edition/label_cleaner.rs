use serde::{Deserialize, Serialize};

use crate::Result;
use crate::select::{Needs, Outcome, Reads, Reason, Selector, Task};

/// Removes the rows that [`Prepared::label_errors`](crate::Prepared::label_errors) flags.
///
/// A row's score is the estimated chance that its label is wrong. The cost is one search for 31
/// neighbours, and beyond that linear.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::edition::LabelCleaner;
///
/// let x = ndarray::Array2::from_shape_fn((200, 1), |(row, _)| row as f64);
/// let y: Vec<u32> = (0..200).map(|row| u32::from(row >= 100 || row % 40 == 20)).collect();
/// let kept = LabelCleaner::default().select(x.view(), &y)?.indices;
/// assert_eq!((0..200).filter(|row| !kept.contains(row)).collect::<Vec<_>>(), [20, 60]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LabelCleaner {
    /// The tier of rows to remove.
    pub remove: Tier,
    /// Whether a raw table is scaled and weighted afresh. Embeddings and sparse rows never are.
    pub learn_distance: bool,
}

/// How suspect a label is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// Likely wrong.
    Flagged,
    /// Flagged, or another class fits nearly as well.
    Doubtful,
}

impl Default for LabelCleaner {
    fn default() -> Self {
        Self {
            remove: Tier::Flagged,
            learn_distance: true,
        }
    }
}

impl Selector for LabelCleaner {
    fn needs(&self) -> Needs {
        Needs::QUERIES.reading(if self.learn_distance {
            Reads::Cells
        } else {
            Reads::Distances
        })
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        if task.labels().n_classes() < 2 {
            return Ok(Outcome::keeping(task.n_rows(), task.rows(), Reason::Noise));
        }
        let verdicts = task
            .store()?
            .judge_labels(self.learn_distance, &mut task.rng())?;
        let reason = |tiers| match tiers {
            (true, _) => Reason::Noise,
            (_, true) if self.remove == Tier::Doubtful => Reason::Overlap,
            _ => Reason::Selected,
        };
        let reasons = verdicts
            .flagged
            .into_iter()
            .zip(verdicts.doubtful)
            .map(reason);
        Ok(Outcome::scored(reasons.collect(), verdicts.scores)
            .with_detail("noise_rate", verdicts.noise_rate)
            .with_detail("overlaps", verdicts.overlaps))
    }

    fn condenses(&self) -> bool {
        false
    }
}
