//! The public index. Ties go to the earlier row of the table.

use std::sync::OnceLock;

use super::approximate::{ApproximateIndex, consider};
use super::index::Index;
use super::outside::Distinct;
use super::slots::write_found;
use super::{Answers, Found, Graph, Neighbor, Neighbors, Side};
use crate::data::Row;
use crate::distance::{Constants, Points, ReducedDistance};
use crate::limits::room_to_search;
use crate::runtime::{at_least, between, cached};
use crate::{Context, Error, Geometry, Metric, Result, Table};

/// Rows that are indexed once, and then searched by any number of calls and threads. The search is
/// exact unless a call's context is [approximate](Context::approximate).
///
/// Each call brings its own [`Context`], so cancelling one spoils no other. A small call runs on the
/// calling thread. With serde it saves its rows and geometry, and is indexed again when it is loaded.
///
/// A column that is constant in the rows adds to the distances of a query that differs in it.
///
/// ```
/// use isel_rs::{Context, DistanceOptions, Geometry, NeighborIndex, Table};
/// use ndarray::array;
///
/// let (table, context) = (Table::dense(array![[0f32], [1.], [3.]].view())?, Context::default());
/// let geometry = Geometry::fit(&table, None, &DistanceOptions::default())?;
/// let index = NeighborIndex::new(&geometry, table, &context)?;
///
/// let queries = Table::dense(array![[2.5]].view())?;
/// assert_eq!(index.query(Some(&queries), 2, &context)?.indices, array![[2, 1]]);
/// assert_eq!(index.within(1.0, Some(&queries), &context)?.distances, [0.5]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Debug)]
pub struct NeighborIndex {
    geometry: Geometry,
    pub(super) constants: Option<Constants>,
    pub(super) index: Index,
    distinct: OnceLock<Distinct>,
    /// For the queries that the other cannot take, if it is on a projection or in bytes.
    in_full: OnceLock<Distinct>,
    approximate: OnceLock<ApproximateIndex>,
    /// For an index whose only call has too few queries to pay for cells.
    pub(super) is_always_exact: bool,
}

impl NeighborIndex {
    /// Indexes the rows of `table`.
    pub fn new(geometry: &Geometry, table: Table, context: &Context) -> Result<Self> {
        let points = context.install(|| points_of(geometry, &[&table]))?;
        let constants = Constants::of(geometry, &table);
        drop(table);
        Self::unbuilt(geometry.clone(), points).built(constants, context)
    }

    /// As [`Self::new`], if only outside rows will ask. Precomputed cells are then not read.
    pub(crate) fn for_queries(
        geometry: &Geometry,
        table: Table,
        context: &Context,
    ) -> Result<Self> {
        if geometry.metric != Metric::Precomputed {
            return Self::new(geometry, table, context);
        }
        Self::unbuilt(geometry.clone(), Points::without_cells(table.n_rows())).built(None, context)
    }

    pub(super) fn unbuilt(geometry: Geometry, points: Points) -> Self {
        let mut index = Index::new(points, None);
        index.tuning.keeps_large_tree = true;
        Self {
            geometry,
            constants: None,
            index,
            distinct: OnceLock::new(),
            in_full: OnceLock::new(),
            approximate: OnceLock::new(),
            is_always_exact: false,
        }
    }

    pub(super) fn built(mut self, constants: Option<Constants>, context: &Context) -> Result<Self> {
        self.constants = constants;
        // What approximate search needs depends on the call, so the first one builds it.
        if self.recall(context).is_none() {
            context.install(|| self.distinct(context).map(drop))?;
        }
        Ok(self)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.index.points.len()
    }

    /// The distance.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The `k` rows nearest to each query, or all if there are fewer. Without queries, each row's
    /// nearest other rows. Precomputed queries hold their distances to the rows.
    pub fn query(&self, queries: Option<&Table>, k: usize, context: &Context) -> Result<Found> {
        Found::new(
            Found::shape(self.n_rows(), queries, k)?,
            |distances, indices| self.query_into(queries, k, (distances, indices), context),
        )
    }

    /// [`Self::query`], into arrays of [`Found::shape`].
    pub(crate) fn query_into(
        &self,
        queries: Option<&Table>,
        k: usize,
        (distances, indices): (&mut [f64], &mut [usize]),
        context: &Context,
    ) -> Result<()> {
        at_least("n_neighbors", k, 1)?;
        if let Some(lists) = self.approximately(queries, k, context)? {
            let lists = self.with_constants(lists, queries)?;
            write_found(&lists.places, self.geometry.metric, distances, indices);
            return Ok(());
        }
        let Some(table) = queries else {
            let (k, rows) = (k.min(self.own_points()?.len() - 1), self.index.all_rows());
            let answers = Answers::Found(distances, indices);
            return context.install(|| {
                self.index
                    .answer(&rows, &rows, (k, Side::Any), answers, context)
            });
        };
        let k = k.min(self.n_rows());
        if self.constants.is_some() || self.index.duplicates().is_some() {
            let lists = self.with_constants(self.exactly(queries, k, context)?, queries)?;
            write_found(&lists.places, self.geometry.metric, distances, indices);
            return Ok(());
        }
        self.ask(table, k, context, |distinct, queries| {
            distinct.answer(
                &self.index,
                queries,
                (k, Answers::Found(distances, indices)),
                context,
            )
        })
    }

    /// The rows at a distance of at most `radius` from each query. Without queries, each row's others.
    pub fn within(&self, radius: f64, queries: Option<&Table>, context: &Context) -> Result<Graph> {
        between("radius", radius, 0.0, f64::INFINITY)?;
        let find = |distinct: &Distinct, queries: &Points| {
            distinct.within(&self.index, queries, radius, context)
        };
        let lists = if let Some(queries) = queries {
            let mut lists = self.ask(queries, 1, context, find)?;
            for (list, offset) in lists.iter_mut().zip(self.offsets(Some(queries))?) {
                list.iter_mut().for_each(|found| found.rdist.0 += offset.0);
                list.retain(|found| found.rdist.distance(self.geometry.metric) <= radius);
            }
            lists
        } else {
            let own = self.own_points()?;
            let mut lists = context.install(|| find(self.distinct(context)?, own))?;
            (lists.iter_mut().zip(0..))
                .for_each(|(list, row)| list.retain(|other| other.row != row));
            lists
        };
        let n_entries = lists.iter().map(Vec::len).sum();
        Graph::new(n_entries, lists.into_iter(), self.geometry.metric)
    }

    /// [`Self::query`] as a sparse graph. Without queries, each row comes first in its own list, at
    /// distance 0, and its `k` nearest others follow. That is the form that scikit-learn takes.
    pub fn graph(&self, k: usize, queries: Option<&Table>, context: &Context) -> Result<Graph> {
        let lists = self.with_constants(self.nearest(queries, k, context)?, queries)?;
        let with_own = |(list, row): (&[Neighbor], Row)| {
            let rdist = ReducedDistance::ZERO;
            [
                queries
                    .is_none()
                    .then_some(Neighbor { rdist, row })
                    .as_slice(),
                list,
            ]
            .concat()
        };
        let n_entries = lists.n_queries() * (lists.width() + usize::from(queries.is_none()));
        Graph::new(
            n_entries,
            lists.iter().zip(0..).map(with_own),
            self.geometry.metric,
        )
    }

    /// Whether a call with so many queries for `k` rows each would stay on the calling thread.
    pub(crate) fn is_small(&self, queries: &Table, k: usize) -> bool {
        let is_complete = || queries.extents.iter().all(|extent| extent.missing == 0);
        self.distinct.get().is_some_and(|distinct| {
            distinct.is_small(queries.n_rows(), k.min(self.n_rows()))
                && (!distinct.needs_complete_rows() || is_complete())
        })
    }

    /// What the constant columns add for each query; empty if nothing.
    fn offsets(&self, queries: Option<&Table>) -> Result<Vec<ReducedDistance>> {
        match (&self.constants, queries) {
            (Some(constants), Some(queries)) => constants.offsets(&self.geometry, queries),
            _ => Ok(Vec::new()),
        }
    }

    fn with_constants(&self, mut lists: Neighbors, queries: Option<&Table>) -> Result<Neighbors> {
        for (query, offset) in self.offsets(queries)?.iter().enumerate() {
            (lists.places_mut(query).iter_mut()).for_each(|found| found.rdist.0 += offset.0);
        }
        Ok(lists)
    }

    /// The nearest rows, by the columns in use alone.
    pub(crate) fn nearest(
        &self,
        queries: Option<&Table>,
        k: usize,
        context: &Context,
    ) -> Result<Neighbors> {
        at_least("n_neighbors", k, 1)?;
        (self.approximately(queries, k, context)?)
            .map_or_else(|| self.exactly(queries, k, context), Ok)
    }

    /// The recall that is asked for, if a search could be approximate.
    fn recall(&self, context: &Context) -> Option<f64> {
        let points = &self.index.points;
        let (recall, _) = consider(context, points.routed_width(), points.len())?;
        (!self.is_always_exact).then_some(recall)
    }

    /// `None` if the search is to be exact.
    fn approximately(
        &self,
        queries: Option<&Table>,
        k: usize,
        context: &Context,
    ) -> Result<Option<Neighbors>> {
        let points = &self.index.points;
        let Some(recall) = self.recall(context) else {
            return Ok(None);
        };
        context.install(|| {
            let approximate = cached(&self.approximate, || {
                ApproximateIndex::new(points, None, context.simd())
            })?;
            let Some(table) = queries else {
                return approximate.own((k.min(points.len() - 1), Side::Any), context);
            };
            room_to_search(table.n_rows(), table.cells.values().n_bytes())?;
            let queries = points.queries(&self.geometry, table)?;
            approximate.outside(&queries, (k.min(points.len()), recall), context)
        })
    }

    fn exactly(&self, queries: Option<&Table>, k: usize, context: &Context) -> Result<Neighbors> {
        let k = k.min(self.n_rows());
        if let Some(queries) = queries {
            return self.ask(queries, k, context, |distinct, queries| {
                distinct.nearest(&self.index, queries, k, context)
            });
        }
        let (k, rows) = (k.min(self.own_points()?.len() - 1), self.index.all_rows());
        context.install(|| self.index.nearest(&rows, &rows, (k, Side::Any), context))
    }

    fn own_points(&self) -> Result<&Points> {
        let points = &self.index.points;
        if points.metric() == Metric::Precomputed && points.n_bytes() == 0 {
            let problem =
                "this index does not hold the distances between its rows, so it needs queries";
            return Err(Error::Unsupported(problem.into()));
        }
        Ok(points)
    }

    fn distinct(&self, context: &Context) -> Result<&Distinct> {
        cached(&self.distinct, || {
            Distinct::new(&self.index, false, context)
        })
    }

    /// Checks outside queries, and puts them to the structure that can answer them.
    fn ask<T: Send>(
        &self,
        table: &Table,
        k: usize,
        context: &Context,
        answer: impl FnOnce(&Distinct, &Points) -> Result<T> + Send,
    ) -> Result<T> {
        let work = || {
            let queries = self.index.points.queries(&self.geometry, table)?;
            let mut distinct = self.distinct(context)?;
            if !distinct.takes(&queries) {
                distinct = cached(&self.in_full, || {
                    context.install(|| Distinct::new(&self.index, true, context))
                })?;
            }
            answer(distinct, &queries)
        };
        if self.is_small(table, k) {
            return work();
        }
        room_to_search(table.n_rows(), table.cells.values().n_bytes())?;
        context.install(work)
    }
}

/// All the rows of each table in turn, checked.
pub(super) fn points_of(geometry: &Geometry, tables: &[&Table]) -> Result<Points> {
    geometry.check_tables(tables)?;
    room_to_search(
        tables.iter().map(|table| table.n_rows()).sum(),
        tables.iter().map(|table| table.packed_bytes()).sum(),
    )?;
    let rows: Vec<Vec<Row>> = tables.iter().map(|table| table.all_rows()).collect();
    let parts: Vec<_> = (tables.iter().copied().zip(rows.iter().map(Vec::as_slice))).collect();
    Points::new(geometry, &parts)
}
