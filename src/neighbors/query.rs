//! Queries that are asked once. Ties go to the earlier row in the caller's order.

use std::sync::Arc;

use ndarray::Array2;
use rayon::prelude::*;

use super::approximate::{ApproximateIndex, consider};
use super::found::shaped;
use super::index::Index;
use super::neighbor_index::points_of;
use super::slots::write_found;
use super::{Answers, Found, NeighborIndex, Side};
use crate::data::{Labels, Row};
use crate::distance::{Constants, PackedRows};
use crate::limits::filled;
use crate::runtime::{at_least, same_length};
use crate::{Context, Error, Geometry, Metric, Result, Table};

/// Making cells costs about as much as so many exact queries, twice over.
const QUERIES_FOR_CELLS: usize = 16_000;

/// The `k` rows of `table` nearest to each query, or all if it has fewer. Without queries, each row's
/// nearest other rows. Precomputed queries hold their distances to the rows of `table`. To ask more
/// than once, keep a [`NeighborIndex`].
///
/// ```
/// use isel_rs::{Context, DistanceOptions, Geometry, Table, kneighbors};
///
/// let table = Table::dense(ndarray::array![[0.0], [1.0], [3.0]].view())?;
/// let geometry = Geometry::fit(&table, None, &DistanceOptions::default())?;
/// let found = kneighbors(&geometry, table, None, 1, &Context::default())?;
/// assert_eq!(found.indices, ndarray::array![[1], [0], [1]]);
/// assert_eq!(found.distances, ndarray::array![[1.0], [1.0], [2.0]]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
pub fn kneighbors(
    geometry: &Geometry,
    table: Table,
    queries: Option<Table>,
    k: usize,
    context: &Context,
) -> Result<Found> {
    at_least("n_neighbors", k, 1)?;
    index_for_one_call(geometry, table, queries.as_ref(), context)?.query(
        queries.as_ref(),
        k,
        context,
    )
}

/// An index with only what outside queries need, or else what its own rows do.
pub(crate) fn index_for_one_call(
    geometry: &Geometry,
    table: Table,
    queries: Option<&Table>,
    context: &Context,
) -> Result<NeighborIndex> {
    if let Some(queries) = queries {
        let mut index = NeighborIndex::for_queries(geometry, table, context)?;
        index.is_always_exact = queries.n_rows() < QUERIES_FOR_CELLS;
        return Ok(index);
    }
    let points = context.install(|| points_of(geometry, &[&table]))?;
    Ok(NeighborIndex::unbuilt(geometry.clone(), points))
}

/// Each row's nearest row of another class, as a [`Found`] of one column.
pub fn nearest_enemy(
    geometry: &Geometry,
    table: Table,
    labels: &[u32],
    context: &Context,
) -> Result<Found> {
    same_length("labels (one for each row)", table.n_rows(), labels.len())?;
    let labels = Labels::new(labels.iter().copied());
    if labels.n_classes() < 2 {
        return Err(Error::OneClass);
    }
    context.install(|| {
        let points = points_of(geometry, &[&table])?;
        drop(table);
        if consider(context, points.routed_width(), points.len()).is_some()
            && let Some(lists) = ApproximateIndex::new(&points, Some(&labels), context.simd())?
                .own((1, Side::Enemy), context)?
        {
            return Found::new([points.len(), 1], |distances, indices| {
                write_found(&lists.places, geometry.metric, distances, indices);
                Ok(())
            });
        }
        let index = Index::new(points, Some(Arc::new(labels)));
        let rows = index.all_rows();
        Found::new([rows.len(), 1], |distances, indices| {
            index.answer(
                &rows,
                &rows,
                (1, Side::Enemy),
                Answers::Found(distances, indices),
                context,
            )
        })
    })
}

/// The distance from each row of `table` to each row of `other`, or of `table` itself.
///
/// The diagonal follows the definition too, so it is above 0 for a row with missing values.
pub fn pairwise_distances(
    geometry: &Geometry,
    table: &Table,
    other: Option<&Table>,
    context: &Context,
) -> Result<Array2<f64>> {
    if geometry.metric == Metric::Precomputed && other.is_some() {
        return Err(Error::setting(
            "metric",
            "precomputed distances take no second table",
        ));
    }
    let (n, m) = (table.n_rows(), other.unwrap_or(table).n_rows());
    let mut distances = filled("the matrix of distances", n, m, 0.0)?;
    context.install(|| {
        let tables: Vec<&Table> = [table].into_iter().chain(other).collect();
        let points = points_of(geometry, &tables)?;
        let targets: Vec<Row> = ((points.len() - m) as Row..points.len() as Row).collect();
        let packed = PackedRows::new(&points, context.simd(), &targets);
        let offsets = match (other, Constants::of(geometry, table)) {
            (Some(other), Some(constants)) => constants.offsets(geometry, other)?,
            _ => Vec::new(),
        };
        let stage = context.stage("distances", n);
        distances
            .par_chunks_mut(m)
            .enumerate()
            .try_for_each_init(Vec::new, |rdists, (row, out)| {
                packed.rdists_from(row as Row, rdists);
                (rdists.iter_mut().zip(&offsets)).for_each(|(r, offset)| r.0 += offset.0);
                out.iter_mut()
                    .zip(&*rdists)
                    .for_each(|(cell, r)| *cell = r.distance(geometry.metric));
                stage.advance(1)
            })
    })?;
    shaped(n, m, distances)
}
