//! The batch interface through which methods reach the data.

use super::{Neighbor, Neighbors, Side};
use crate::data::{Labels, Row};
use crate::distance::ReducedDistance;
use crate::{Context, Metric, Result};

/// For each query i, sums over the other rows j of its class.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocalCounts {
    /// How many j are strictly within i's radius.
    pub reach: Vec<u32>,
    /// The total weight of the j that have i strictly within their radius.
    pub cover: Vec<u32>,
}

/// The subset as it stands during [`Search::grow`].
pub trait Members {
    /// The distance of the nearest member of another class than `member`, which must itself be a member.
    /// `at_most` is a distance that the answer is known not to exceed.
    fn enemy_rdist(&mut self, member: Row, at_most: ReducedDistance) -> ReducedDistance;
}

/// Given a row and its nearest members, says whether the row joins the subset.
pub type Admit<'a> = dyn FnMut(Row, &[Neighbor], &mut dyn Members) -> bool + 'a;

/// Neighbour queries over labelled rows, wherever they are stored. Under an
/// [approximate](Context::approximate) context, `nearest` and `grow` may miss some rows.
///
/// Lists of rows may be in any order, but hold no row twice. Answers are in the order of the queries.
pub trait Search: Sync {
    /// The class of each row.
    fn labels(&self) -> &Labels;

    /// The metric that distances are in.
    fn metric(&self) -> Metric;

    /// The threads, progress and cancellation of the call.
    fn context(&self) -> &Context;

    /// For each query, its `k` nearest rows in `among`, or all that it offers.
    fn nearest(&self, queries: &[Row], among: &[Row], k: usize, side: Side) -> Result<Neighbors>;

    /// Counts the rows of `among` that are within a radius of each query, in its own class.
    /// `radii` and `weights` are indexed by row; without weights, each is 1.
    fn local_counts(
        &self,
        queries: &[Row],
        among: &[Row],
        radii: &[ReducedDistance],
        weights: Option<&[u32]>,
    ) -> Result<LocalCounts>;

    /// Grows a subset from `start`. Each row of `order`, none of them in `start`, is shown its `k`
    /// nearest members at that moment, and joins at once if admitted. Returns the rows that joined,
    /// in that order.
    fn grow(
        &self,
        start: &[Row],
        order: &[Row],
        k: usize,
        admit: &mut Admit<'_>,
    ) -> Result<Vec<Row>>;

    /// The most central row of each group, whose rows are ascending: the first of one or two, else
    /// the nearest to their mean or, without coordinates, their medoid. The first wins a tie.
    fn representatives(&self, groups: &[Vec<Row>]) -> Result<Vec<Row>>;

    /// Whether two rows are known to hold the same cells. Saying no is always right, only slower.
    fn are_duplicates(&self, _: Row, _: Row) -> bool {
        false
    }
}
