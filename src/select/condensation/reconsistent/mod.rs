mod centroid_groups;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use self::centroid_groups::CentroidGroups;
use crate::Result;
use crate::data::Row;
use crate::limits::{MAX_GROUP_PAIRS, at_most};
use crate::model::is_correct;
use crate::neighbors::Side;
use crate::select::{Needs, Outcome, Reads, Reason, Selector, Task};

/// Reconsistent (Lozano, Sánchez and Pla, 2003): lets one row stand for each group of centroid
/// neighbours, then does the same among the rows that this gets wrong.
///
/// The details follow KEEL. Despite the name, the result is not always consistent. It needs
/// coordinates, so it refuses nominal columns, missing values, and cosine or precomputed distances.
/// A row's score is the size of its group.
///
/// The cost is one query for each row of each group, which duplicates share. Well-separated classes
/// make groups as large as the class, and take up to one bit for each pair of rows of one class, so
/// more than [`MAX_GROUP_PAIRS`] such pairs are refused.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::condensation::Reconsistent;
///
/// let x = ndarray::array![[0.0], [1.0], [2.5], [4.5], [6.0], [9.0], [10.0]];
/// let selection = Reconsistent::default().select(x.view(), &[0, 0, 0, 0, 1, 1, 1])?;
/// assert_eq!(selection.indices, [1, 6]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reconsistent {}

impl Selector for Reconsistent {
    fn needs(&self) -> Needs {
        Needs::ENGINE.reading(Reads::Coordinates("Reconsistent"))
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (engine, labels) = (task.engine()?, task.labels());
        let pairs = labels.sizes().iter().map(|&size| size.saturating_mul(size));
        at_most(
            "pairs of rows of one class for Reconsistent",
            pairs.fold(0, usize::saturating_add),
            MAX_GROUP_PAIRS,
        )?;
        let groups = CentroidGroups::new(engine, task.rows())?;

        let first = thin(task, &groups, task.rows())?;
        let mut outcome = Outcome::keeping(task.n_rows(), &first, Reason::Redundant);
        let mut missed = task.rows_where(|row| !outcome.reasons[row as usize].is_kept());
        let nearest = task.search.nearest(&missed, &first, 1, Side::Any)?;
        let mut found = nearest.iter();
        missed.retain(|&row| !is_correct(labels, row, found.next().unwrap_or_default()));
        outcome.mark(&thin(task, &groups, &missed)?, Reason::Selected);
        Ok(outcome.with_scores(
            task.rows()
                .iter()
                .map(|&row| (row, groups.size(row) as f64)),
        ))
    }

    fn condenses(&self) -> bool {
        true
    }
}

/// Lets the living candidate with most living rows in its group kill them, until none has any.
/// Returns the candidates left alive.
fn thin(task: &Task<'_>, groups: &CentroidGroups<'_>, candidates: &[Row]) -> Result<Vec<Row>> {
    let mut alive = vec![true; task.n_rows()];
    // Sizes only fall, so the top of the heap is the largest as soon as it is up to date.
    let mut heap: BinaryHeap<_> = candidates
        .iter()
        .map(|&row| (groups.size(row), Reverse(row)))
        .collect();
    let mut living = Vec::new();
    while let Some((size @ 1.., Reverse(row))) = heap.pop() {
        task.context().check()?;
        if !alive[row as usize] {
            continue;
        }
        living.clear();
        living.extend(groups.of(row).filter(|&other| alive[other as usize]));
        if living.len() < size {
            heap.push((living.len(), Reverse(row)));
        } else {
            for &other in &living {
                alive[other as usize] = false;
            }
        }
    }
    Ok(candidates
        .iter()
        .copied()
        .filter(|&row| alive[row as usize])
        .collect())
}
