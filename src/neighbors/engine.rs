//! An index, its rows' labels and a context, bound together for one call.

use std::sync::Arc;

use super::index::Index;
use super::join::Join;
use super::static_index::StaticIndex;
use super::{Neighbors, Side};
use crate::data::{Duplicates, Labels, Row};
use crate::distance::{PackedRows, Points, ReducedDistance};
use crate::{Context, Result};

/// The rows that a method reaches in this process. It is the local [`Search`](super::Search).
#[derive(Debug)]
pub struct Engine {
    pub(super) index: Arc<Index>,
    pub(super) labels: Arc<Labels>,
    pub(super) context: Context,
}

impl Engine {
    /// An engine with an index of its own.
    pub(crate) fn new(points: Points, labels: impl Into<Arc<Labels>>, context: &Context) -> Self {
        let labels = labels.into();
        Self {
            index: Arc::new(Index::new(points, Some(Arc::clone(&labels)))),
            labels,
            context: context.clone(),
        }
    }

    /// An engine over rows of one class, tuned for searches that look no farther than `bound`.
    pub(crate) fn unlabelled(points: Points, bound: ReducedDistance, context: &Context) -> Self {
        let labels = Arc::new(Labels::new(std::iter::repeat_n(0, points.len())));
        let mut index = Index::new(points, Some(Arc::clone(&labels)));
        index.tuning.bound = bound;
        Self {
            index: Arc::new(index),
            labels,
            context: context.clone(),
        }
    }

    /// An engine over these rows alone, numbered afresh in the order given, in the same geometry.
    pub(crate) fn restrict(&self, rows: &[Row]) -> Result<Self> {
        let points = self.points().restrict(rows)?;
        Ok(Self::new(points, self.labels.restrict(rows), &self.context))
    }

    /// The same rows with a new index. What it builds is freed with it, before other work needs the
    /// memory.
    pub(crate) fn temporary(&self) -> Self {
        Self::new(
            self.points().clone(),
            Arc::clone(&self.labels),
            &self.context,
        )
    }

    /// The rows' cells, and exact distances between single pairs.
    #[inline]
    pub(crate) fn points(&self) -> &Points {
        &self.index.points
    }

    /// The groups of identical rows of one class, each ascending, if they are common.
    pub(crate) fn duplicates(&self) -> Option<&Duplicates> {
        self.index.duplicates()
    }

    /// As [`Search::nearest`](super::Search::nearest), whatever the context asks for.
    pub(crate) fn nearest_exactly(
        &self,
        queries: &[Row],
        among: &[Row],
        k: usize,
        side: Side,
    ) -> Result<Neighbors> {
        self.index
            .nearest(queries, among, (k, side), &self.context.exact())
    }

    /// Packs rows for exact distances from one row to all of them.
    pub(crate) fn pack(&self, rows: &[Row]) -> PackedRows<'_> {
        PackedRows::new(self.points(), self.context.simd(), rows)
    }

    /// The rows in an order in which near ones tend to be together.
    pub(crate) fn clustered(&self, rows: &[Row]) -> Vec<Row> {
        let mut rows = rows.to_vec();
        if let Some(turns) = self.index.turns(&self.context) {
            rows.sort_unstable_by_key(|&row| turns[row as usize]);
        }
        rows
    }

    #[inline]
    pub(super) fn join(&self, side: Side) -> Join<'_> {
        self.index.join(side, &self.context)
    }

    pub(super) fn among(&self, rows: &[Row]) -> StaticIndex {
        self.index.among(rows, &self.context)
    }
}

#[cfg(test)]
impl Engine {
    pub(super) fn tuning(&mut self) -> &mut super::index::Tuning {
        &mut Arc::get_mut(&mut self.index).expect("it is new").tuning
    }
}
