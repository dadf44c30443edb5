use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::{Labels, Row};
use crate::neighbors::Neighbor;
use crate::runtime::at_least;
use crate::select::{Outcome, Reason, Selector, Task};

/// All k-NN (Tomek, 1976): removes every row that its j nearest neighbours outvote, for any j ≤ k.
///
/// All votes are taken on the whole training set. A tied vote goes to the nearest voter, so k = 2
/// selects as k = 1 does. A row's score is the number of votes that it won before it first lost.
/// The cost is one neighbour search, and O(nk) memory.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::edition::AllKnn;
///
/// let x = ndarray::array![[0.0], [1.0], [2.5], [1.4], [9.0], [10.0], [12.0]];
/// let selection = AllKnn::default().select(x.view(), &[0, 0, 0, 1, 1, 1, 1])?;
/// assert_eq!(selection.indices, [0, 4, 5, 6]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AllKnn {
    /// How many neighbours take part in the last vote.
    pub n_neighbors: usize,
}

impl Default for AllKnn {
    fn default() -> Self {
        Self { n_neighbors: 3 }
    }
}

impl Selector for AllKnn {
    fn check(&self) -> Result<()> {
        at_least("n_neighbors", self.n_neighbors, 1)
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (labels, neighbors) = (task.labels(), task.neighbors(self.n_neighbors)?);
        let judge = |tally: &mut Vec<u32>, &row: &Row| {
            let voters = neighbors.of(row as usize);
            let won = votes_won(labels, row, voters, tally);
            let reason = if won == voters.len().max(1) {
                Reason::Selected
            } else {
                Reason::Noise
            };
            (reason, won as f64)
        };
        let rows = task.rows().par_iter().with_min_len(4096);
        let (reasons, scores) = rows.map_init(|| vec![0; labels.n_classes()], judge).unzip();
        Ok(Outcome::scored(reasons, scores))
    }

    fn condenses(&self) -> bool {
        false
    }
}

/// How many votes in a row `row` wins as the voters join. `tally` is all 0, before and after.
fn votes_won(labels: &Labels, row: Row, voters: &[Neighbor], tally: &mut [u32]) -> usize {
    let own = labels.of(row) as usize;
    let classes = voters.iter().map(|voter| labels.of(voter.row) as usize);
    // A row that won the first vote has the nearest voter, and so wins every tie.
    let first_loss = classes.clone().position(|class| {
        tally[class] += 1;
        tally[class] > tally[own]
    });
    classes.for_each(|class| tally[class] = 0);
    first_loss.unwrap_or(voters.len())
}
