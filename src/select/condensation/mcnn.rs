use serde::Deserialize;

use crate::Result;
use crate::data::Row;
use crate::neighbors::{Engine, Neighbor};
use crate::select::{Outcome, Reason, Selector, Task};

/// Modified CNN (Devi and Murty, 2002): adds, in rounds, a representative of each class among the
/// rows that are still misclassified.
///
/// Representatives are chosen as for [`Fcnn`](super::Fcnn), a choice that has not been verified
/// against the paper. Its final deletion of little-used prototypes is left out. A kept row's score
/// is the round in which it joined, from 0. The cost is O(n) distances for each row kept, more with
/// medoids, and O(n) memory.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::condensation::Mcnn;
///
/// let x = ndarray::array![[0.0], [1.0], [2.5], [4.5], [6.0], [9.0], [10.0]];
/// let selection = Mcnn::default().select(x.view(), &[0, 0, 0, 0, 1, 1, 1])?;
/// assert_eq!(selection.indices, [2, 5]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mcnn {}

impl Selector for Mcnn {
    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (engine, labels) = (task.search.engine()?, task.labels());
        let mut outcome = Outcome::new(vec![Reason::Redundant; task.n_rows()]);
        let (panel, mut ranks) = (engine.panel(task.rows()), Vec::new());
        let mut nearest = vec![Neighbor::NONE; task.n_rows()];
        let mut wrong = task.rows().to_vec();
        let mut rounds = Vec::new();
        for round in 0u32.. {
            if wrong.is_empty() {
                break;
            }
            let mut groups = labels.by_class(&wrong);
            groups.retain(|rows| !rows.is_empty());
            for row in settle(engine, groups)? {
                outcome.mark(&[row], Reason::Selected);
                rounds.push((row, f64::from(round)));
                panel.ranks_from(row, &mut ranks);
                for (known, &rank) in nearest.iter_mut().zip(&ranks) {
                    *known = Neighbor { rank, row }.min(*known);
                }
            }
            wrong = task.rows().to_vec();
            wrong.retain(|&row| {
                !outcome.reasons[row as usize].is_kept()
                    && labels.of(nearest[row as usize].row) != labels.of(row)
            });
        }
        Ok(outcome.with_scores(rounds))
    }

    fn condenses(&self) -> bool {
        true
    }
}

fn settle(engine: &Engine, mut groups: Vec<Vec<Row>>) -> Result<Vec<Row>> {
    loop {
        let chosen = crate::structures::representatives(engine, &groups)?;
        let mut deleted = false;
        for (rows, &own) in groups.iter_mut().zip(&chosen) {
            let before = rows.len();
            rows.retain(|&i| {
                i == own
                    || chosen
                        .iter()
                        .map(|&row| Neighbor {
                            rank: engine.points().rank(i, row),
                            row,
                        })
                        .min()
                        .is_some_and(|n| n.row == own)
            });
            deleted |= rows.len() < before;
        }
        if !deleted {
            return Ok(chosen);
        }
    }
}
