//! The steps of an approximate search, which are the same in one process and on a cluster.

use super::Trial;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::limits::SCALED_DOWN;
use crate::neighbors::{Neighbor, Neighbors, Side};
use crate::{Context, Result};

/// A growing subset visits so many rows by exact search, and more in this many parts.
const EXACT_RUN: usize = if SCALED_DOWN { 500 } else { 1 << 15 };
const PARTS: usize = 4;
/// Each search fits its own cells. So a caller that cuts its queries into batches, to bound their
/// lists, must take so many in turn whatever its memory.
pub(crate) const QUERIES_IN_BATCH: usize = 1 << 24;

/// Rows that can be searched approximately.
pub(crate) trait ApproximateSearch {
    /// A [`Probing`](super::Probing), wherever it is kept.
    type Cells;

    fn context(&self) -> &Context;

    /// The [`routed_width`](crate::Metric::routed_width) of the rows.
    fn routed_width(&self) -> Option<usize>;

    /// The distance beyond which the caller has no use for a neighbour.
    fn bound(&self) -> ReducedDistance;

    /// As [`Search::nearest`](crate::neighbors::Search::nearest), but always exact.
    fn exact(&self, queries: &[Row], among: &[Row], wanted: (usize, Side)) -> Result<Neighbors>;

    /// Runs a trial, given its sample's true neighbours. The cells come with their recall.
    fn try_out(&self, trial: Trial, truth: Neighbors) -> Result<Option<(Self::Cells, f64)>>;

    /// The nearest of the rows that each query meets.
    fn probe(
        &self,
        cells: &Self::Cells,
        queries: &[Row],
        among: &[Row],
        wanted: (usize, Side),
    ) -> Result<Neighbors>;
}

/// Considers a search among so many rows, and gives the recall and the width if it could be
/// approximate. Unless the kind of rows rules that out, it is recorded with a recall of 1 so far.
pub(crate) fn consider(
    context: &Context,
    routed_width: Option<usize>,
    n_rows: usize,
) -> Option<(f64, usize)> {
    let (recall, width) = context.recall().zip(routed_width)?;
    context.record_recall(1.0);
    Trial::could_pay(n_rows, width).then_some((recall, width))
}

/// As [`Search::nearest`](crate::neighbors::Search::nearest), or `None` if the search is to be exact.
pub(crate) fn nearest(
    rows: &impl ApproximateSearch,
    queries: &[Row],
    among: &[Row],
    (k, side): (usize, Side),
) -> Result<Option<Neighbors>> {
    let (context, k) = (rows.context(), k.min(among.len()));
    if k == 0 || queries.is_empty() {
        return Ok(None);
    }
    let Some((recall, width)) = consider(context, rows.routed_width(), among.len()) else {
        return Ok(None);
    };
    let Some(trial) = Trial::new(queries, among, (k, width), (recall, rows.bound())) else {
        return Ok(None);
    };
    let truth = rows.exact(&trial.sample, among, (k, side))?;
    let Some((cells, recall)) = rows.try_out(trial, truth)? else {
        return Ok(None);
    };
    context.record_recall(recall);
    let mut lists = rows.probe(&cells, queries, among, (k, side))?;

    // Queries that met too few rows search again, with a reach of their own.
    let (short, places): (Vec<Row>, Vec<_>) =
        (queries.iter().zip(lists.places.chunks_exact_mut(k)))
            .filter(|(_, places)| !places[k - 1].is_some())
            .unzip();
    let are_few = 2 * short.len() <= queries.len();
    let again = are_few
        .then(|| nearest(rows, &short, among, (k, side)))
        .transpose()?;
    let again = match again.flatten() {
        Some(again) => again,
        None => rows.exact(&short, among, (k, side))?,
    };
    (places.into_iter().zip(again.places.chunks_exact(k)))
        .for_each(|(places, list)| places.copy_from_slice(list));
    Ok(Some(lists))
}

/// Grows a subset as [`Search::grow`](crate::neighbors::Search::grow) does. `places` hold each row's nearest among the members so
/// far. `offer` lets some rows meet some members. `visit` takes a run of rows, and returns those
/// that joined.
pub(crate) fn grow_in_parts(
    (order, places): (&[Row], &mut [Neighbor]),
    offer: &impl Fn(&[Row], &[Row], &mut [Neighbor]) -> Result<()>,
    visit: &mut impl FnMut(&[Row], &mut [Neighbor]) -> Result<Vec<Row>>,
) -> Result<Vec<Row>> {
    if order.len() <= EXACT_RUN {
        return visit(order, places);
    }
    let (len, k, mut joined) = (
        order.len().div_ceil(PARTS),
        places.len() / order.len(),
        Vec::new(),
    );
    for (rows, places) in order.chunks(len).zip(places.chunks_mut(len * k)) {
        offer(rows, &joined, places)?;
        joined.extend(grow_in_parts((rows, places), offer, visit)?);
    }
    Ok(joined)
}
