use serde::Deserialize;

use crate::Result;
use crate::neighbors::Neighbor;
use crate::select::{Outcome, Reason, Selector, Task};
use crate::structures::Contenders;

/// A new member is nearest to few rows, so they are first ruled out this many at a time.
const RUN: usize = 16;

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
        let (everyone, mut ranks) = (engine.panel(task.rows()), Vec::new());
        let mut wrong = Contenders::new(engine, task.rows());
        let mut nearest_ranks = vec![Neighbor::NONE.rank; task.n_rows()];
        let mut nearest_members = vec![Neighbor::NONE.row; task.n_rows()];
        let mut rounds = Vec::new();
        let (stage, mut fewest_wrong) =
            (task.context().stage("rounds", task.n_rows()), task.n_rows());
        for round in 0u32.. {
            let newcomers = wrong.settle()?;
            if newcomers.is_empty() {
                break;
            }
            outcome.mark(&newcomers, Reason::Selected);
            for member in newcomers {
                rounds.push((member, f64::from(round)));
                wrong.set(member, false);
                everyone.ranks_from(member, &mut ranks);
                let runs = nearest_ranks.chunks_mut(RUN).zip(ranks.chunks(RUN));
                for (first, (known, ranks)) in (0..).step_by(RUN).zip(runs) {
                    if !known
                        .iter()
                        .zip(ranks)
                        .fold(false, |any, (known, rank)| any | (rank.0 <= known.0))
                    {
                        continue;
                    }
                    for ((row, known), &rank) in (first..).zip(known).zip(ranks) {
                        let holder = &mut nearest_members[row as usize];
                        let is_nearer = Neighbor { rank, row: member }
                            < Neighbor {
                                rank: *known,
                                row: *holder,
                            };
                        if is_nearer && !outcome.reasons[row as usize].is_kept() {
                            (*known, *holder) = (rank, member);
                            wrong.set(row, labels.of(member) != labels.of(row));
                        }
                    }
                }
                stage.advance(fewest_wrong.saturating_sub(wrong.len()))?;
                fewest_wrong = fewest_wrong.min(wrong.len());
            }
        }
        Ok(outcome.with_scores(rounds))
    }

    fn condenses(&self) -> bool {
        true
    }
}
