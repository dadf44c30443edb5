//! Approximate search by an index that takes the caller's rows, and outlives its calls.
//!
//! The rows are searched in their canonical order, so that the caller's does not choose the samples.

use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;

use super::inverted_file::InvertedFile;
use super::sample::{Sample, draw};
use super::{ApproximateSearch, Local, Probing, Trial, nearest};
use crate::data::{Duplicates, Labels, Row, order_by_content};
use crate::distance::Points;
use crate::limits::SCALED_DOWN;
use crate::neighbors::index::Index;
use crate::neighbors::{Neighbor, Neighbors, Side};
use crate::runtime::{cached, locked};
use crate::{Context, Result, Simd};

/// A row that stands in for a query is searched for so many more neighbours, and those at under
/// this share of the last one's reduced distance are taken for its copies.
const SPARE: usize = 16;
const COPY_SHARE: f64 = 0.25;
/// A batch is checked on one query in so many, if that makes at least so many.
const CHECKED_ONE_IN: usize = if SCALED_DOWN { 4 } else { 20 };
const LEAST_CHECKED: usize = 100;

/// A number of neighbours and a recall, with the trial and the probing that they take.
type Tried = ((usize, f64), Option<Arc<(Trial, Probing)>>);

#[derive(Debug)]
pub(in crate::neighbors) struct ApproximateIndex {
    /// The caller's row at each position.
    order: Vec<Row>,
    index: Index,
    cells: OnceLock<InvertedFile>,
    tried: Mutex<Vec<Tried>>,
}

/// The row at each position of the canonical order.
fn canonical_order(points: &Points, labels: Option<&Labels>, simd: Simd) -> Vec<Row> {
    let rows = (0..points.len() as Row).into_par_iter().with_min_len(1024);
    let hash = |row| {
        simd.vectorize(
            #[inline(always)]
            || points.content_hash(row),
        )
    };
    let one_class = Labels::new(std::iter::repeat_n(0, points.len()));
    order_by_content(
        &rows.map(hash).collect::<Vec<_>>(),
        labels.unwrap_or(&one_class),
    )
}

impl ApproximateIndex {
    pub fn new(points: &Points, labels: Option<&Labels>, simd: Simd) -> Result<Self> {
        let order = canonical_order(points, labels, simd);
        let labels = labels.map(|labels| Arc::new(labels.restrict(&order)));
        Ok(Self {
            index: Index::new(points.restrict(&order)?, labels),
            order,
            cells: OnceLock::new(),
            tried: Mutex::default(),
        })
    }

    /// Each row's nearest others, or `None` if exact search is as quick.
    pub fn own(&self, wanted: (usize, Side), context: &Context) -> Result<Option<Neighbors>> {
        let (index, rows) = (&self.index, self.index.all_rows());
        let mut queries = rows.clone();
        (self.order.iter().zip(0..)).for_each(|(&row, at)| queries[row as usize] = at);
        let lists = nearest(&Local { index, context }, &queries, &rows, wanted)?;
        Ok(lists.map(|lists| self.in_callers_numbers(lists)))
    }

    /// The nearest rows to outside queries, or `None` if exact search is as quick.
    ///
    /// The reach is tuned on the index's own rows, so no list depends on the other queries. But a
    /// large batch is checked, and gets a reach of its own if it proves to be harder.
    pub fn outside(
        &self,
        queries: &Points,
        (k, recall): (usize, f64),
        context: &Context,
    ) -> Result<Option<Neighbors>> {
        let Some(tried) = self.tried((k, recall), context)? else {
            return Ok(None);
        };
        let (index, (trial, probing)) = (&self.index, &*tried);
        let cells = cached(&self.cells, || {
            InvertedFile::new((index, &self.distinct_rows()), probing, context)
        })?;
        let (mut probing, n_checked) = (
            probing.clone(),
            (queries.len() / CHECKED_ONE_IN).min(trial.sample.len()),
        );
        if n_checked >= LEAST_CHECKED {
            let (order, all): (_, Vec<Row>) = (
                canonical_order(queries, None, context.simd()),
                (0..queries.len() as Row).collect(),
            );
            let drawn: Vec<Row> = draw(&all, n_checked, 3)
                .iter()
                .map(|&at| order[at as usize])
                .collect();
            let checked = queries.restrict(&drawn)?;
            let truth = cells.nearest(index, &checked, (k, None), context)?;
            let sample = Sample::new(
                (&cells.router, false),
                (&checked, &all[..n_checked]),
                (&index.points, &truth),
                context,
            )?;
            let (found, error) = sample.recall_at(probing.reach);
            if found + 2.0 * error < recall {
                let Some(wider) = trial.settle(probing.router, &sample, context)? else {
                    return Ok(None);
                };
                probing = wider;
            }
        }
        context.record_recall(probing.recall);
        let mut lists = cells.nearest(index, queries, (k, Some(probing.reach)), context)?;
        (index.duplicates()).inspect(|duplicates| lists.add_duplicates(duplicates));
        Ok(Some(self.in_callers_numbers(lists)))
    }

    /// What outside queries search: of rows that are commonly identical, only the first.
    fn distinct_rows(&self) -> Vec<Row> {
        (self.index.duplicates()).map_or_else(|| self.index.all_rows(), Duplicates::firsts)
    }

    fn tried(
        &self,
        (k, recall): (usize, f64),
        context: &Context,
    ) -> Result<Option<Arc<(Trial, Probing)>>> {
        if let Some((_, known)) = locked(&self.tried)
            .iter()
            .find(|(asked, _)| *asked == (k, recall))
        {
            return Ok(known.clone());
        }
        let (index, points, rows) = (&self.index, &self.index.points, self.distinct_rows());
        let (width, mut tried) = (points.routed_width().unwrap_or(0), None);
        if let Some(trial) = Trial::for_outside(&rows, (k, width), recall) {
            let lists =
                Local { index, context }.exact(&trial.sample, &rows, (k + SPARE, Side::Any))?;
            let router = match self.cells.get() {
                Some(cells) => Arc::clone(&cells.router),
                None => trial.router(points, context)?,
            };
            let probing = trial.run(router, (points, &without_copies(&lists, k)?), context)?;
            tried = probing.map(|probing| Arc::new((trial, probing)));
        }
        locked(&self.tried).push(((k, recall), tried.clone()));
        Ok(tried)
    }

    fn in_callers_numbers(&self, mut lists: Neighbors) -> Neighbors {
        let k = lists.width();
        lists
            .places
            .par_chunks_exact_mut(k)
            .with_min_len(1024)
            .for_each(|places| {
                let found = places.iter_mut().take_while(|place| place.is_some());
                found.for_each(|place: &mut Neighbor| place.row = self.order[place.row as usize]);
                places.sort_unstable();
            });
        lists
    }
}

/// The first `k` of each list that are no copies of its row. A new query is unlikely to have any,
/// and they would make it look easy.
fn without_copies(lists: &Neighbors, k: usize) -> Result<Neighbors> {
    let mut truth = Neighbors::empty(lists.n_queries(), k)?;
    for (places, list) in truth.places.chunks_exact_mut(k).zip(lists.iter()) {
        let least = list.last().map_or(0.0, |last| COPY_SHARE * last.rdist.0);
        let others = list.iter().skip_while(|near| near.rdist.0 < least);
        (places.iter_mut().zip(others)).for_each(|(place, &near)| *place = near);
    }
    Ok(truth)
}
