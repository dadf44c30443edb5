//! A fixed set of rows, searchable in the way that suits the data. A removed row leaves a tombstone.

use std::sync::Arc;

use super::Neighbor;
use super::collect::{Collect, Nearest};
use super::join::{Exclude, Join, Plan};
use super::slots::Slot;
use super::tree::{Descent, Descents, QueryCost, Scanned, Tree, scan_for};
use crate::data::{Class, Row};
use crate::distance::kernels::{LANES, Sketch};
use crate::distance::{LEAST_ROUTED_WIDTH, Points, Postings};
use crate::limits::filled;
use crate::runtime::{for_each, for_each_task, n_threads};
use crate::{Result, Stage};

/// Queries that one task descends for, if the rows are narrow; and the fewest worth a task.
const QUERIES_IN_TASK: usize = 256;
const LEAST_IN_TASK: usize = 32;
/// Lists that one task copies.
const MOVED_IN_TASK: usize = 1024;
/// Stands in a list for a row that was removed.
const TOMBSTONE: Row = Row::MAX;
/// Roughly the cycles that a query spends on each row of a list.
const CYCLES_PER_LISTED_ROW: f64 = 30.0;

/// A row or a point, as an index sees it.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub row: Option<Row>,
    /// Its coordinates, if there is a sketch.
    pub coordinates: &'a [f32],
    pub exclude: Exclude,
}

/// Some queries that exclude no row.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    /// Empty if the queries are points.
    pub rows: &'a [Row],
    /// Those of each query in turn, if there is a sketch.
    pub coordinates: &'a [f32],
    pub scans: bool,
}

#[derive(Clone, Debug)]
pub(super) enum StaticIndex {
    Sketched(Arc<Sketch>, Arc<Tree>),
    /// For rows without a sketch: wide sparse ones, and precomputed distances.
    Listed(Vec<Row>, Option<Postings>),
}

impl StaticIndex {
    pub fn sketch(&self) -> Option<&Sketch> {
        match self {
            Self::Sketched(sketch, _) => Some(sketch),
            Self::Listed(..) => None,
        }
    }

    /// Whether it can answer these outside queries.
    pub fn takes(&self, queries: &Points) -> bool {
        match self {
            Self::Sketched(sketch, tree) if tree.has_only_codes() => sketch.has_codes_for(queries),
            Self::Sketched(sketch, _) if sketch.is_projected() => sketch.has_squares_from(queries),
            _ => true,
        }
    }

    /// Whether it takes no query with a missing value.
    pub fn needs_complete_rows(&self) -> bool {
        matches!(self, Self::Sketched(sketch, tree) if sketch.is_projected() || tree.has_only_codes())
    }

    /// What a query is expected to cost. The join is of the index's own rows.
    pub fn cost(&self, join: &Join<'_>) -> QueryCost {
        match self {
            Self::Sketched(sketch, tree) => {
                let cost = QueryCost::new(join, sketch, tree);
                if cost.plan(1).is_some() {
                    // Made now, so that no query waits for them.
                    Scanned::new(tree, sketch, sketch, join.context.simd());
                    tree.centres(sketch);
                }
                cost
            }
            Self::Listed(rows, _) => QueryCost {
                cycles: rows.len() as f64 * CYCLES_PER_LISTED_ROW,
                scans: false,
                buffers_up_to: 0,
            },
        }
    }

    /// Fills the next slot of an index that was made empty.
    pub fn push(&mut self, slot: usize, row: Row, classes: &[Class]) {
        match self {
            Self::Sketched(sketch, tree) => Arc::make_mut(tree).put(slot, row, sketch, classes),
            Self::Listed(rows, _) => rows.push(row),
        }
    }

    pub fn remove(&mut self, slot: usize) {
        match self {
            Self::Sketched(_, tree) => {
                Arc::make_mut(tree).leaves.live[slot / LANES] &= !(1 << (slot % LANES));
            }
            Self::Listed(rows, _) => rows[slot] = TOMBSTONE,
        }
    }

    /// Visits each row with its slot. Near rows tend to be visited together.
    pub fn for_each(&self, mut visit: impl FnMut(usize, Row)) {
        match self {
            Self::Sketched(_, tree) => tree.leaves.slots().for_each(|(slot, row)| visit(slot, row)),
            Self::Listed(rows, _) => {
                let live = rows
                    .iter()
                    .enumerate()
                    .filter(|&(_, &row)| row != TOMBSTONE);
                live.for_each(|(slot, &row)| visit(slot, row));
            }
        }
    }

    /// The rows, in the order of [`Self::for_each`].
    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        self.for_each(|_, row| rows.push(row));
        rows
    }

    /// Shows the collector every row that may be within its bound.
    pub fn search(&self, join: &Join<'_>, query: Query<'_>, collector: &mut dyn Collect) {
        let Query {
            row,
            coordinates,
            exclude,
        } = query;
        match self {
            Self::Sketched(own, tree) if tree.has_only_codes() => {
                let simd = join.context.simd();
                let scanned = Scanned::new(tree, own, join.sketch.unwrap_or(own), simd);
                scan_for(&mut [collector], (coordinates, exclude), &scanned, simd);
            }
            Self::Sketched(own, tree) => join.context.simd().run(Descent {
                tree,
                sketch: join.sketch.unwrap_or(own),
                query: coordinates,
                exclude,
                collector,
            }),
            Self::Listed(rows, postings) => {
                let floors = (postings.as_ref().zip(row))
                    .map(|(postings, row)| postings.floors_from(join.rows, join.queries.row(row)));
                for (slot, &row) in rows.iter().enumerate() {
                    if (floors.as_ref()).is_none_or(|floors| floors[slot] <= collector.bound())
                        && row != TOMBSTONE
                        && !exclude.covers(row, join.classes)
                    {
                        collector.consider(row);
                    }
                }
            }
        }
    }

    /// [`Self::search`] for each query of a batch, with a collector for each.
    pub fn search_batch(&self, join: &Join<'_>, batch: Batch<'_>, collectors: &mut [impl Collect]) {
        if let (Self::Sketched(own, tree), true) = (self, batch.scans) {
            let simd = join.context.simd();
            let scanned = Scanned::new(tree, own, join.sketch.unwrap_or(own), simd);
            return scan_for(
                collectors,
                (batch.coordinates, Exclude::NOTHING),
                &scanned,
                simd,
            );
        }
        let width = batch.coordinates.len() / collectors.len();
        for (at, collector) in collectors.iter_mut().enumerate() {
            let query = Query {
                row: batch.rows.get(at).copied(),
                coordinates: &batch.coordinates[at * width..][..width],
                exclude: Exclude::NOTHING,
            };
            self.search(join, query, collector);
        }
    }

    /// Improves one list for each query, in parallel. Near queries should be listed together.
    /// `own_rows` says that they are this index's rows, in the order of [`Self::for_each`].
    pub fn refine_all(
        &self,
        join: &Join<'_>,
        (queries, own_rows): (&[Row], bool),
        slots: &mut [Slot<'_>],
        stage: &Stage<'_>,
    ) -> Result<()> {
        let (k, metric) = (slots[0].len(), join.rows.metric());
        let loaded = |slots: &[Slot<'_>]| {
            let mut places = vec![Neighbor::NONE; slots.len() * k];
            Slot::load(slots, &mut places);
            places
        };
        // Nothing that was built after a cancellation is fit for use.
        join.context.check()?;
        let Self::Sketched(own, tree) = self else {
            return for_each_task(slots.chunks_mut(1).zip(queries), |(slot, &query)| {
                let (exclude, places) = (join.exclude(query), &mut loaded(slot));
                let located = Query {
                    row: Some(query),
                    coordinates: &[],
                    exclude,
                };
                self.search(
                    join,
                    located,
                    &mut Nearest {
                        join,
                        query,
                        places,
                    },
                );
                Slot::store(slot, places, metric);
                stage.advance(1)
            });
        };
        let (sketch, share) = (join.sketch.unwrap_or(own), if own_rows { 0.5 } else { 1.0 });
        let plan = Plan::choose((join, tree, sketch), (queries, k), share, |at| {
            loaded(&slots[at])
        });
        if plan == Plan::Scan {
            if join.rows.routed_width() >= Some(LEAST_ROUTED_WIDTH) {
                let pairs = share * queries.len() as f64 * (LANES * tree.leaves.len()) as f64;
                let each = sketch.width() as f64 * tree.scan_cost();
                join.context.count_scan(pairs * each / n_threads() as f64);
            }
            let places = &mut filled("the neighbour lists", queries.len(), k, Neighbor::NONE)?;
            let parts = slots
                .chunks(MOVED_IN_TASK)
                .zip(places.chunks_mut(MOVED_IN_TASK * k));
            for_each(parts, |(slots, places)| Slot::load(slots, places));
            let job = Descents {
                join,
                tree,
                sketch,
                queries,
                places,
            };
            if own_rows {
                job.self_join(stage)
            } else {
                job.scan(own, stage)
            }?;
            let parts = slots
                .chunks_mut(MOVED_IN_TASK)
                .zip(places.chunks(MOVED_IN_TASK * k));
            for_each(parts, |(slots, places)| Slot::store(slots, places, metric));
            return Ok(());
        }
        let size = (QUERIES_IN_TASK / sketch.width().max(k).div_ceil(16))
            .min(queries.len().div_ceil(n_threads()).max(LEAST_IN_TASK))
            .max(1)
            .next_multiple_of(if plan == Plan::InPackets { LANES } else { 1 });
        for_each_task(
            queries.chunks(size).zip(slots.chunks_mut(size)),
            |(queries, slots)| {
                let places = &mut loaded(slots);
                let task = Descents {
                    join,
                    tree,
                    sketch,
                    queries,
                    places,
                };
                if plan == Plan::Buffered {
                    task.buffered(own);
                } else {
                    task.go(plan);
                }
                Slot::store(slots, places, metric);
                stage.advance(queries.len())
            },
        )
    }
}
