use serde::Deserialize;

use crate::Result;
use crate::select::{Outcome, Reason, Selector, Size, Task};

/// A stratified random sample: the baseline that every method must beat.
///
/// Each class gives a uniform sample of its [quota](Size::quotas). No distance is computed, and the
/// cost is O(n).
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
#[derive(Clone, Debug, PartialEq, Deserialize)]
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

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (labels, mut rng) = (task.labels(), task.rng());
        let mut outcome = Outcome::keeping(task.n_rows(), &[], Reason::Unsampled);
        let quotas = self.size.quotas(labels);
        for (mut rows, quota) in labels.by_class(task.rows()).into_iter().zip(quotas) {
            outcome.mark(rng.sample(&mut rows, quota), Reason::Selected);
        }
        Ok(outcome)
    }

    fn condenses(&self) -> bool {
        false
    }
}
