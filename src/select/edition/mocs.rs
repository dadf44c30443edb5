use serde::{Deserialize, Serialize};

use crate::Result;
use crate::runtime::at_least;
use crate::select::{Outcome, Reason, Selector, Task};

/// Model class selection (Brodley, 1993): removes every row that is a neighbour of more enemies
/// than friends.
///
/// Each neighbour is credited or blamed by its own label, and a row that is nobody's neighbour
/// stays. A row's score is its credits less its blames. The cost is one neighbour search, and O(nk)
/// memory.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::edition::Mocs;
///
/// let x = ndarray::array![[0.0], [1.0], [2.5], [1.4], [9.0], [10.0], [12.0]];
/// let selection = Mocs::default().select(x.view(), &[0, 0, 0, 1, 1, 1, 1])?;
/// assert_eq!(selection.indices, [0, 1, 2, 4, 5, 6]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mocs {
    /// How many neighbours each row credits or blames.
    pub n_neighbors: usize,
}

impl Default for Mocs {
    fn default() -> Self {
        Self { n_neighbors: 1 }
    }
}

impl Selector for Mocs {
    fn check(&self) -> Result<()> {
        at_least("n_neighbors", self.n_neighbors, 1)
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (labels, neighbors) = (task.labels(), task.neighbors(self.n_neighbors)?);
        let mut balances = vec![0.0; task.n_rows()];
        for (&class, found) in labels.classes().iter().zip(neighbors.iter()) {
            for neighbor in found {
                let friendly = labels.of(neighbor.row) == class;
                balances[neighbor.row as usize] += if friendly { 1.0 } else { -1.0 };
            }
        }
        let judge = |&balance: &f64| {
            if balance < 0.0 {
                Reason::Noise
            } else {
                Reason::Selected
            }
        };
        Ok(Outcome::scored(
            balances.iter().map(judge).collect(),
            balances,
        ))
    }

    fn condenses(&self) -> bool {
        false
    }
}
