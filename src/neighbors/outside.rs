//! Queries by rows that need not be the index's own, on a structure that is built once.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::collect::Within;
use super::index::Index;
use super::join::{Join, Plan};
use super::route::{QUERIES_FROM, Route};
use super::static_index::{Batch, StaticIndex};
use super::tree::{QueryCost, Tree};
use super::{Answers, Neighbor, Neighbors, Side};
use crate::data::{Duplicates, Row};
use crate::distance::kernels::{HEIGHT, Sketch};
use crate::distance::{Points, ReducedDistance};
use crate::limits::ensure_room;
use crate::runtime::for_each_task;
use crate::{Context, Result};

/// Work of fewer cycles than this is done before a pool's threads would be awake and done.
const SMALL_CYCLES: f64 = 1e6;
/// Queries that look within a radius together.
const BATCH: usize = 60;

/// The distinct rows of an index, ready to be searched. Each stands for its duplicates.
#[derive(Debug)]
pub(super) struct Distinct {
    rows: StaticIndex,
    len: usize,
    cost: QueryCost,
}

impl Distinct {
    /// With `in_full`, in f32 on the sketch that has an axis for every column.
    pub fn new(index: &Index, in_full: bool, context: &Context) -> Result<Self> {
        let firsts = index.duplicates().map(Duplicates::firsts);
        let firsts = firsts.unwrap_or_else(|| index.all_rows());
        let rows = match in_full.then(|| index.full_sketch(context)).flatten() {
            Some(sketch) => {
                let tree = Tree::new(sketch, index.classes(), &firsts, context);
                StaticIndex::Sketched(Arc::clone(sketch), Arc::new(tree))
            }
            None => index.among(&firsts, context),
        };
        context.check()?;
        Ok(Self {
            cost: rows.cost(&index.join(Side::Any, context)),
            len: firsts.len(),
            rows,
        })
    }

    /// Whether it takes no query with a missing value.
    pub fn needs_complete_rows(&self) -> bool {
        self.rows.needs_complete_rows()
    }

    /// Whether it can answer these queries.
    pub fn takes(&self, queries: &Points) -> bool {
        self.rows.takes(queries)
    }

    /// Whether so many queries for `k` rows each are quickest on the calling thread.
    pub fn is_small(&self, n_queries: usize, k: usize) -> bool {
        let estimated = n_queries.next_multiple_of(self.cost.plan(k).map_or(1, |_| HEIGHT));
        let cycles = estimated as f64 * self.cost.cycles * (1.0 + k as f64 / 16.0);
        n_queries < QUERIES_FROM && n_queries * k < QUERIES_FROM * 64 && cycles < SMALL_CYCLES
    }

    fn join<'a>(
        index: &'a Index,
        (queries, sketch): (&'a Points, Option<&'a Sketch>),
        plan: Option<Plan>,
        context: &'a Context,
    ) -> Join<'a> {
        let own = index.join(Side::Any, context);
        Join {
            queries,
            side: None,
            sketch,
            plan: plan.or(own.plan),
            ..own
        }
    }

    fn sketch(&self, queries: &Points, context: &Context) -> Result<Option<Sketch>> {
        let own = self.rows.sketch();
        own.map(|own| own.of_queries(queries, context)).transpose()
    }

    /// Finds the `k` nearest distinct rows to each query.
    pub fn answer(
        &self,
        index: &Index,
        queries: &Points,
        (k, answers): (usize, Answers<'_>),
        context: &Context,
    ) -> Result<()> {
        let stage = context.stage(Side::Any.stage(), queries.len());
        let (sketch, all) = (self.sketch(queries, context)?, 0..queries.len() as Row);
        let (join, all) = (
            Self::join(
                index,
                (queries, sketch.as_ref()),
                self.cost.plan(k),
                context,
            ),
            all.collect::<Vec<_>>(),
        );
        let route = match &sketch {
            Some(sketch)
                if Route::pays(all.len(), self.len) && join.plan != Some(Plan::Buffered) =>
            {
                Route::by_space(sketch, &all, context)
            }
            _ => Route::through(None, &all),
        };
        route.answer(answers, |queries, slots| {
            self.rows.refine_all(&join, (queries, false), slots, &stage)
        })
    }

    /// The `k` nearest rows to each query. The index has that many.
    pub fn nearest(
        &self,
        index: &Index,
        queries: &Points,
        k: usize,
        context: &Context,
    ) -> Result<Neighbors> {
        let mut lists = Neighbors::empty(queries.len(), k)?;
        self.answer(
            index,
            queries,
            (k, Answers::Places(&mut lists.places)),
            context,
        )?;
        (index.duplicates()).inspect(|duplicates| lists.add_duplicates(duplicates));
        Ok(lists)
    }

    /// For each query, the rows at a true distance of at most `radius`, nearest first.
    pub fn within(
        &self,
        index: &Index,
        queries: &Points,
        radius: f64,
        context: &Context,
    ) -> Result<Vec<Vec<Neighbor>>> {
        let stage = context.stage(Side::Any.stage(), queries.len());
        let (sketch, metric) = (self.sketch(queries, context)?, queries.metric());
        let join = &Self::join(index, (queries, sketch.as_ref()), None, context);
        let beyond = ReducedDistance::just_above(radius, metric);
        let (mut lists, n_found) = (vec![Vec::new(); queries.len()], AtomicUsize::new(0));
        for_each_task(lists.chunks_mut(BATCH).enumerate(), |(at, lists)| {
            let rows: Vec<Row> = ((at * BATCH) as Row..).take(lists.len()).collect();
            let collectors = rows
                .iter()
                .zip(lists.iter_mut())
                .map(|(&query, list)| Within {
                    join,
                    query,
                    radius: beyond,
                    visit: |found: Neighbor| list.push(found),
                });
            let batch = Batch {
                rows: &rows,
                coordinates: &sketch
                    .as_ref()
                    .map(|sketch| sketch.queries(&rows))
                    .unwrap_or_default(),
                scans: self.cost.scans,
            };
            self.rows
                .search_batch(join, batch, &mut collectors.collect::<Vec<_>>());
            for list in lists.iter_mut() {
                list.retain(|found| found.rdist.distance(metric) <= radius);
                if let Some(duplicates) = index.duplicates() {
                    let group = |&first: &Neighbor| {
                        (duplicates.of(first.row).iter()).map(move |&row| Neighbor { row, ..first })
                    };
                    *list = list.iter().flat_map(group).collect();
                }
                list.sort_unstable();
                list.shrink_to_fit();
                // Each time that the lists double, there must be room for them to double again.
                let before = n_found.fetch_add(list.len(), Relaxed);
                if (before + list.len()).leading_zeros() < before.leading_zeros() {
                    ensure_room(
                        "the neighbours",
                        2 * (before + list.len()) * size_of::<Neighbor>(),
                    )?;
                }
            }
            stage.advance(lists.len())
        })?;
        Ok(lists)
    }
}
