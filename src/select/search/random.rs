use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::Row;
use crate::numeric::ln;
use crate::rng::Rng;
use crate::select::shared::next_classes;
use crate::select::{Needs, Outcome, Reason, Selector, Size, Task, fixed_rows};

/// A stratified random sample: the baseline that every method must beat.
///
/// Each class gives a uniform sample of its [quota](Size::quotas), or of what the safeguards
/// demand if that is more. No distance is computed, and the cost is O(n).
///
/// Rows that must stay count toward the size. With weights, a total is shared by the classes'
/// weights, and each draw is in proportion to weight.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::{Size, search::RandomSelector};
///
/// let x = ndarray::array![[0.0], [1.0], [2.0], [3.0], [9.0], [10.0]];
/// let y = [0, 0, 0, 0, 1, 1];
/// let selection = RandomSelector { size: Size::Count(3) }.select(x.view(), &y)?;
/// assert!(selection.indices.iter().map(|&row| y[row]).eq([0, 0, 1]));
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomSelector {
    /// How many rows to keep.
    pub size: Size,
}

impl Default for RandomSelector {
    fn default() -> Self {
        Self {
            size: Size::Fraction(0.1),
        }
    }
}

impl Selector for RandomSelector {
    fn check(&self) -> Result<()> {
        self.size.check()
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (labels, weights, mut rng) = (task.labels(), task.relative_weights(), task.rng());
        let mut outcome = Outcome::keeping(task.n_rows(), &[], Reason::Unsampled);
        self.size.check_counts(labels)?;
        let fixed = fixed_rows(Some(&self.size), task)?;
        let is_plain = weights.is_none() && fixed.iter().all(|&count| count == 0);
        let quotas = if is_plain || self.size.is_by_class() {
            self.size.quotas(labels)
        } else {
            let free = self.size.total(labels) - fixed.iter().sum::<usize>();
            let mut quotas = fixed.clone();
            (next_classes(task, &fixed, labels.sizes()).take(free))
                .for_each(|c| quotas[c as usize] += 1);
            quotas
        };
        let guarded = task.guarded_rows();
        for (class, mut rows) in labels.by_class(task.rows()).into_iter().enumerate() {
            if let Some(keep) = task.keep() {
                let stays = |row: &mut Row| keep[*row as usize];
                outcome.mark(
                    &rows.extract_if(.., stays).collect::<Vec<_>>(),
                    Reason::Protected,
                );
            }
            // The rows that the safeguards demand are drawn here, so that they are random too.
            let count = quotas[class].max(guarded[class]) - fixed[class];
            let drawn = match &weights {
                Some(weights) => draw_by_weight(&mut rows, weights, count, &mut rng),
                None => rng.sample(&mut rows, count),
            };
            let (asked, added) = drawn.split_at(quotas[class] - fixed[class]);
            outcome.mark(asked, Reason::Selected);
            outcome.mark(added, Reason::Restored);
        }
        Ok(outcome)
    }

    fn condenses(&self) -> bool {
        false
    }

    fn uses_weights(&self) -> bool {
        true
    }

    fn uses_keep(&self) -> bool {
        true
    }
}

/// Draws `count` rows in turn, each in proportion to its weight among those left. Sorting by an
/// exponential draw over the weight gives that order.
fn draw_by_weight<'a>(
    rows: &'a mut [Row],
    weights: &[f64],
    count: usize,
    rng: &mut Rng,
) -> &'a mut [Row] {
    let key = |&row: &Row| {
        let (wait, weight) = (ln(1.0 - rng.uniform()).abs(), weights[row as usize]);
        let time = if weight > 0.0 { wait / weight } else { wait };
        // Positive floats are ordered as their bits are.
        (weight == 0.0, time.to_bits(), row)
    };
    let mut keys: Vec<_> = rows.iter().map(key).collect();
    keys.par_sort_unstable();
    (rows.iter_mut().zip(keys)).for_each(|(row, key)| *row = key.2);
    &mut rows[..count]
}
