use serde::{Deserialize, Serialize};

use crate::Result;
use crate::neighbors::{Neighbor, Side};
use crate::runtime::at_least;
use crate::select::edition::Enn;
use crate::select::shared::{membership, requery};
use crate::select::{Outcome, Reason, Selector, Task};

/// Iterative case filtering (Brighton and Mellish, 2002).
///
/// After [`Enn`], each round removes every row whose *reach* (the size of its local set) exceeds
/// its *cover* (the number of local sets that hold it), until a round removes nothing. Local sets
/// are those of the rows that remain.
///
/// A row's score is cover − reach in its last round. Each round costs one count of local sets, and
/// memory is O(nk).
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::hybrid::Icf;
///
/// let x = ndarray::array![[0.0], [1.0], [2.5], [4.5], [6.0], [9.0], [10.0], [12.0], [15.0]];
/// let selection = Icf::default().select(x.view(), &[0, 0, 0, 0, 0, 1, 1, 1, 1])?;
/// assert_eq!(selection.indices, [3, 4, 5, 6]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Icf {
    /// How many neighbours vote in the filter.
    pub n_neighbors: usize,
}

impl Default for Icf {
    fn default() -> Self {
        Self { n_neighbors: 3 }
    }
}

impl Selector for Icf {
    fn check(&self) -> Result<()> {
        at_least("n_neighbors", self.n_neighbors, 1)
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let n_neighbors = self.n_neighbors;
        let filtered = Enn { n_neighbors }.run(task)?;
        let mut rows = filtered.kept();
        let mut enemies = vec![Neighbor::NONE; task.n_rows()];
        let found = task.enemies(&rows)?;
        (rows.iter().enumerate()).for_each(|(at, &row)| enemies[row as usize] = found.first(at));
        let mut scores = vec![f64::NAN; task.n_rows()];
        loop {
            let radii: Vec<_> = enemies.iter().map(|enemy| enemy.rdist).collect();
            let counts = task.search.local_counts(&rows, &rows, &radii, None)?;
            for ((&row, &cover), &reach) in rows.iter().zip(&counts.cover).zip(&counts.reach) {
                scores[row as usize] = f64::from(cover) - f64::from(reach);
            }
            rows.retain(|&row| scores[row as usize] >= 0.0);
            if rows.len() == counts.reach.len() {
                break;
            }
            let stays = membership(task.n_rows(), &rows);
            requery(task.search, &mut enemies, &rows, &rows, &stays, Side::Enemy)?;
        }
        Ok(Outcome {
            scores: Some(scores),
            ..filtered.narrow(&rows, Reason::Redundant)
        })
    }

    fn condenses(&self) -> bool {
        true
    }
}
