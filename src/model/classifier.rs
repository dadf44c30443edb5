//! k-NN classification by kept rows, in the geometry that they were selected in.

use std::sync::Arc;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Voting, vote};
use crate::limits::{filled, reserved};
use crate::neighbors::{Neighbor, shaped};
use crate::runtime::{at_least, same_length};
use crate::{Context, Error, Geometry, NeighborIndex, Result, Table};

/// Indexed rows that vote on the class of new ones.
///
/// [`ClassifierParams::fit`](crate::ClassifierParams::fit) selects the rows first. It can be saved and
/// loaded with serde, and serves many threads at once.
#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct PrototypeClassifier {
    index: Arc<NeighborIndex>,
    /// Each prototype's position in `classes`.
    labels: Vec<u32>,
    classes: Vec<u32>,
    /// How the prototypes vote. It may be changed between calls.
    pub voting: Voting,
}

/// A classifier that is not yet checked.
#[derive(Deserialize)]
struct Parts {
    index: Arc<NeighborIndex>,
    labels: Vec<u32>,
    classes: Vec<u32>,
    voting: Voting,
}

impl TryFrom<Parts> for PrototypeClassifier {
    type Error = Error;

    fn try_from(
        Parts {
            index,
            labels,
            classes,
            voting,
        }: Parts,
    ) -> Result<Self> {
        at_least("n_neighbors", voting.n_neighbors, 1)?;
        same_length("labels (one for each row)", index.n_rows(), labels.len())?;
        if !classes.is_sorted_by(|a, b| a < b) {
            return Err(Error::Malformed("classifier: its classes do not ascend"));
        }
        if labels.iter().any(|&label| label as usize >= classes.len()) {
            return Err(Error::Malformed(
                "classifier: a label is not among its classes",
            ));
        }
        Ok(Self {
            index,
            labels,
            classes,
            voting,
        })
    }
}

impl PrototypeClassifier {
    /// Lets every row of an index vote. `labels` holds each one's class code.
    pub fn new(
        index: impl Into<Arc<NeighborIndex>>,
        labels: &[u32],
        voting: Voting,
    ) -> Result<Self> {
        Self::among_classes(index.into(), labels, labels.to_vec(), voting)
    }

    /// The same, where `classes` may hold more codes than `labels` does.
    pub(crate) fn among_classes(
        index: Arc<NeighborIndex>,
        labels: &[u32],
        mut classes: Vec<u32>,
        voting: Voting,
    ) -> Result<Self> {
        classes.sort_unstable();
        classes.dedup();
        classes.shrink_to_fit();
        let position = |code| classes.binary_search(code).map_or(u32::MAX, |at| at as u32);
        let labels = labels.iter().map(position).collect();
        Parts {
            index,
            labels,
            classes,
            voting,
        }
        .try_into()
    }

    /// The class codes, ascending. They are the columns of [`Self::predict_proba`].
    pub fn classes(&self) -> &[u32] {
        &self.classes
    }

    /// The prototypes.
    pub fn index(&self) -> &NeighborIndex {
        &self.index
    }

    /// The class code of each query.
    pub fn predict(&self, queries: &Table, context: &Context) -> Result<Vec<u32>> {
        self.winners(queries, self.voting, context)
    }

    /// Each class's share of each query's votes. The winner of a tie gets the next larger float, so
    /// that the largest share is always that of the class which [`Self::predict`] returns.
    pub fn predict_proba(&self, queries: &Table, context: &Context) -> Result<Array2<f64>> {
        self.shares(queries, self.voting, context)
    }

    pub(crate) fn winners(
        &self,
        queries: &Table,
        voting: Voting,
        context: &Context,
    ) -> Result<Vec<u32>> {
        let lists = self
            .index
            .nearest(Some(queries), voting.n_neighbors, context)?;
        let mut votes = vec![0.0; self.classes.len()];
        let winner = |voters: &[Neighbor]| {
            let winner = self.count(voters, voting, &mut votes);
            (voters.iter()).for_each(|voter| votes[self.label(voter)] = 0.0);
            self.classes[winner]
        };
        Ok(lists.iter().map(winner).collect())
    }

    pub(crate) fn shares(
        &self,
        queries: &Table,
        voting: Voting,
        context: &Context,
    ) -> Result<Array2<f64>> {
        let (n, n_classes) = (queries.n_rows(), self.classes.len());
        let mut shares = filled("the class probabilities", n, n_classes, 0.0)?;
        let lists = self
            .index
            .nearest(Some(queries), voting.n_neighbors, context)?;
        for (shares, voters) in shares.chunks_exact_mut(n_classes).zip(lists.iter()) {
            let winner = self.count(voters, voting, shares);
            let total: f64 = shares.iter().sum();
            shares.iter_mut().for_each(|share| *share /= total);
            if shares[..winner].contains(&shares[winner]) {
                shares[winner] = shares[winner].next_up();
            }
        }
        shaped(n, n_classes, shares)
    }

    fn label(&self, voter: &Neighbor) -> usize {
        self.labels[voter.row as usize] as usize
    }

    /// Adds the votes of each class to `votes`, which are all 0, and returns the winner.
    fn count(&self, voters: &[Neighbor], voting: Voting, votes: &mut [f64]) -> usize {
        let distance = |voter: &Neighbor| voter.rdist.distance(self.index.geometry().metric);
        let nearest = distance(&voters[0]);
        for voter in voters {
            votes[self.label(voter)] += voting.weights.of(distance(voter), nearest);
        }
        let classes = voters.iter().map(|voter| self.label(voter));
        let better = |best: usize, class: usize| {
            if votes[class] > votes[best] {
                class
            } else {
                best
            }
        };
        classes.fold(self.label(&voters[0]), better)
    }
}

/// The outcome of each query's vote, in the caller's class codes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Votes {
    /// The winning class.
    pub winners: Vec<u32>,
    /// The class of each voter, nearest first.
    pub voters: Array2<u32>,
}

/// Lets the `k` nearest prototypes vote on each query. To ask more than once, keep a
/// [`PrototypeClassifier`].
///
/// The earlier prototype wins a tie, so pass them as [`Selection::in_working_order`] lists them.
/// Precomputed queries hold their distances to the prototypes, whose own cells are then not read.
///
/// [`Selection::in_working_order`]: crate::Selection::in_working_order
pub fn classify(
    geometry: &Geometry,
    prototypes: Table,
    labels: &[u32],
    queries: Table,
    k: usize,
    context: &Context,
) -> Result<Votes> {
    at_least("n_neighbors", k, 1)?;
    same_length(
        "labels (one for each row)",
        prototypes.n_rows(),
        labels.len(),
    )?;
    let lists = NeighborIndex::for_queries(geometry, prototypes, context)?.nearest(
        Some(&queries),
        k,
        context,
    )?;
    let mut voters = reserved("the votes", lists.n_queries(), lists.width())?;
    voters.extend(
        lists
            .iter()
            .flatten()
            .map(|neighbor| labels[neighbor.row as usize]),
    );
    let ballots = voters.chunks_exact(lists.width());
    let winners = ballots
        .filter_map(|ballot| vote(ballot.iter().copied()))
        .collect();
    Ok(Votes {
        winners,
        voters: shaped(lists.n_queries(), lists.width(), voters)?,
    })
}

#[cfg(test)]
mod tests {
    use ndarray::array;
    use serde_json::{Value, json};

    use super::{Context, PrototypeClassifier, Result, Table};

    /// Under HVDM, with weighted votes. Its columns are an age, a town and a constant. Every release
    /// must open this file, so it is never written again.
    const STORED: &str = include_str!("../../tests/stored/classifier-format-2.json");

    #[test]
    fn a_stored_classifier_predicts_as_it_did() -> Result<()> {
        let model: PrototypeClassifier = serde_json::from_str(STORED).unwrap();
        let cells = array![[22.0, 0.0, 5.0], [f64::NAN, 1.0, 5.0], [65.0, 2.0, 7.0]];
        let (queries, context) = (Table::dense(cells.view())?, Context::default());
        assert_eq!(model.predict(&queries, &context)?, [4, 7, 7]);
        assert_eq!(
            model.predict_proba(&queries, &context)?.column(0),
            array![1.0, 1.0 / 3.0, 0.0]
        );
        let nearest = model.index().query(Some(&queries), 1, &context)?.distances;
        assert_eq!(
            nearest,
            array![[0.025_904_456_352_764_85], [1.0], [2.001_048_226_647_305_7]]
        );
        Ok(())
    }

    #[test]
    fn classes_that_do_not_fit_the_labels_are_refused() {
        for classes in [json!([7, 4]), json!([4, 4]), json!([4]), json!([])] {
            let mut saved: Value = serde_json::from_str(STORED).unwrap();
            saved["classes"] = classes;
            let refusal = serde_json::from_value::<PrototypeClassifier>(saved).unwrap_err();
            assert!(refusal.to_string().contains("classes"));
        }
    }
}
