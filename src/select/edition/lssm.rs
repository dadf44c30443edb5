use serde::{Deserialize, Serialize};

use crate::Result;
use crate::select::shared::LocalSets;
use crate::select::{Outcome, Reason, Selector, Task};

/// The local set-based smoother (Leyva, González and Pérez, 2015): keeps a row if it lies in at
/// least as many local sets as it bounds.
///
/// A row is not in its own local set, as in other public implementations.
/// A row's score is its usefulness less its harm. The cost is one enemy search, one counting pass
/// within each class, and O(n) memory.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::edition::Lssm;
///
/// let x = ndarray::array![[0.0], [1.0], [2.5], [1.4], [9.0], [10.0], [12.0]];
/// let selection = Lssm::default().select(x.view(), &[0, 0, 0, 1, 1, 1, 1])?;
/// assert_eq!(selection.indices, [0, 1, 4, 5, 6]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lssm {}

impl Selector for Lssm {
    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let sets = LocalSets::new(task, task.rows())?;
        let judge = |(usefulness, harm): (u32, u32)| {
            let reason = if usefulness >= harm {
                Reason::Selected
            } else {
                Reason::Noise
            };
            (reason, f64::from(usefulness) - f64::from(harm))
        };
        let usefulness = sets.counts(None)?.cover;
        let (reasons, scores) = usefulness.into_iter().zip(sets.harm()).map(judge).unzip();
        Ok(Outcome::scored(reasons, scores))
    }

    fn condenses(&self) -> bool {
        false
    }
}
