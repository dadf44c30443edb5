use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::Row;
use crate::model::is_correct;
use crate::runtime::at_least;
use crate::select::{Outcome, Reason, Selector, Task};

/// Edited nearest neighbour (Wilson, 1972): removes every row that its neighbours outvote.
///
/// A row's score is the share of its neighbours that have its label. The cost is one neighbour
/// search, and O(nk) memory.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::edition::Enn;
///
/// let x = ndarray::array![[0.0], [1.0], [2.0], [1.5], [9.0], [10.0], [11.0]];
/// let selection = Enn::default().select(x.view(), &[0, 0, 0, 1, 1, 1, 1])?;
/// assert_eq!(selection.indices, [0, 1, 2, 4, 5, 6]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Enn {
    /// How many neighbours vote.
    pub n_neighbors: usize,
}

impl Default for Enn {
    fn default() -> Self {
        Self { n_neighbors: 3 }
    }
}

impl Selector for Enn {
    fn check(&self) -> Result<()> {
        at_least("n_neighbors", self.n_neighbors, 1)
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (labels, neighbors) = (task.labels(), task.neighbors(self.n_neighbors)?);
        let judge = |&row: &Row| {
            let voters = neighbors.of(row as usize);
            let agreeing = voters
                .iter()
                .filter(|voter| labels.of(voter.row) == labels.of(row));
            let reason = if is_correct(labels, row, voters) {
                Reason::Selected
            } else {
                Reason::Noise
            };
            (reason, agreeing.count() as f64 / voters.len() as f64)
        };
        let (reasons, scores) = task.rows().par_iter().with_min_len(4096).map(judge).unzip();
        Ok(Outcome::scored(reasons, scores))
    }

    fn condenses(&self) -> bool {
        false
    }
}
