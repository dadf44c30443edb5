use serde::{Deserialize, Serialize};

use super::Cnn;
use crate::Result;
use crate::data::Row;
use crate::neighbors::{Neighbor, Side, Subset};
use crate::select::{Needs, Outcome, Reason, Selector, Task};

/// Reduced nearest neighbour (Gates, 1972): removes from CNN's subset each member without which all
/// other rows, and the member itself, are still classified correctly.
///
/// The members are tried once, in order of insertion, so the result need not be minimal. The cost
/// is that of [`Cnn`], plus a query for each row that a tried member stands for, and O(n) memory.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::condensation::Rnn;
///
/// let x = ndarray::array![[0.0], [1.0], [2.5], [4.5], [6.0], [9.0], [10.0]];
/// let selection = Rnn::default().select(x.view(), &[0, 0, 0, 0, 1, 1, 1])?;
/// assert_eq!(selection.indices, [3, 4]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rnn {
    /// Whether to visit the rows in a random order, drawn once, rather than the working order.
    pub shuffle: bool,
}

impl Default for Rnn {
    fn default() -> Self {
        Self { shuffle: true }
    }
}

impl Selector for Rnn {
    fn needs(&self) -> Needs {
        Needs::ENGINE
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (engine, labels) = (task.engine()?, task.labels());
        let members = Cnn {
            shuffle: self.shuffle,
        }
        .insertions(task)?;
        let mut outcome = Outcome::keeping(task.n_rows(), &members, Reason::Redundant);
        let mut subset = Subset::new(engine, &members, 2);

        let others = task.rows_where(|row| !outcome.reasons[row as usize].is_kept());
        let mut stands_for: Vec<Vec<Row>> = vec![Vec::new(); task.n_rows()];
        let nearest = subset.nearest_all(&others, 1, Side::Any)?;
        for (&row, member) in others.iter().zip(nearest.iter().flatten()) {
            stands_for[member.row as usize].push(row);
        }

        let stage = task.context().stage("reduction", members.len());
        for &member in &members {
            stage.advance(1)?;
            let rehome = |row: Row| {
                task.context().check().ok()?;
                let mut places = [Neighbor::NONE; 2];
                let found = subset.nearest(row, Side::Any, &mut places);
                let heir = found.iter().find(|other| other.row != member)?.row;
                (labels.of(heir) == labels.of(row)).then_some((row, heir))
            };
            let orphans = std::mem::take(&mut stands_for[member as usize]);
            let moves: Option<Vec<_>> = [member].into_iter().chain(orphans).map(rehome).collect();
            if let Some(moves) = moves {
                subset.remove(member);
                outcome.mark(&[member], Reason::Redundant);
                for (row, heir) in moves {
                    stands_for[heir as usize].push(row);
                }
            }
        }
        task.context().check()?;
        Ok(outcome)
    }

    fn condenses(&self) -> bool {
        true
    }
}
