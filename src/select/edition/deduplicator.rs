use std::cmp::Reverse;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::Row;
use crate::neighbors::check_threshold;
use crate::select::{Needs, Outcome, Reason, Selector, Task};

/// Keeps one row of each group of duplicates, for any target or none.
///
/// A group is an original and the rows that repeat it, as [`find_duplicates`](crate::find_duplicates)
/// finds them in the working order. It keeps its first row with its commonest label or value, and
/// on a tie the first of those rows. A row of another class than that goes as noise.
///
/// A row's score is the size of its group, and the detail `n_conflicts` counts the groups whose
/// targets differ.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::edition::Deduplicator;
///
/// let (x, y) = (ndarray::array![[0.0], [0.0], [0.0], [5.0]], [1, 0, 0, 1]);
/// let selection = Deduplicator::default().select(x.view(), &y)?;
/// assert_eq!(selection.indices.iter().map(|&row| y[row]).collect::<Vec<_>>(), [0, 1]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Deduplicator {
    /// The largest distance at which a row repeats another.
    pub threshold: f64,
}

impl Selector for Deduplicator {
    fn check(&self) -> Result<()> {
        check_threshold(self.threshold)
    }

    fn needs(&self) -> Needs {
        Needs {
            classes: false,
            ..Needs::QUERIES
        }
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let originals = task.store()?.originals(self.threshold)?;
        let (labels, values) = (task.labels(), task.values());
        let entry = |&row: &Row| {
            let original = originals[row as usize];
            let group = if original.is_some() {
                original.row
            } else {
                row
            };
            // Adding 0 turns −0 into 0.
            let value = values.map(|values| (values[row as usize] + 0.0).to_bits());
            (group, value.unwrap_or(labels.of(row).into()), row)
        };
        let mut entries: Vec<(Row, u64, Row)> = task.rows().iter().map(entry).collect();
        entries.par_sort_unstable();

        let inferred = task.target().and_then(crate::Target::inferred);
        let is_given =
            |&(.., row): &(Row, u64, Row)| inferred.is_none_or(|inferred| !inferred[row as usize]);
        let mut outcome = Outcome::new(vec![Reason::Redundant; task.n_rows()]);
        let (mut sizes, mut n_conflicts) = (vec![0.0; task.n_rows()], 0);
        for group in entries.chunk_by(|a, b| a.0 == b.0) {
            // Inferred labels have a say only where no label is given.
            let mut voters = group.to_vec();
            if voters.iter().any(is_given) {
                voters.retain(is_given);
            }
            let by_target = voters.chunk_by(|a, b| a.1 == b.1);
            let majority = by_target.min_by_key(|rows| (Reverse(rows.len()), rows[0].2));
            let majority = majority.unwrap_or(group);
            n_conflicts += usize::from(majority.len() < voters.len());
            let kept = majority[0].2;
            for &(.., row) in group {
                sizes[row as usize] = group.len() as f64;
                if labels.of(row) != labels.of(kept) {
                    outcome.reasons[row as usize] = Reason::Noise;
                }
            }
            outcome.reasons[kept as usize] = Reason::Selected;
        }
        outcome.scores = Some(sizes);
        Ok(outcome.with_detail("n_conflicts", n_conflicts))
    }

    fn condenses(&self) -> bool {
        false
    }
}
