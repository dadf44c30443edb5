//! Whether a search should be approximate, and how far its probes must reach.
//!
//! Costs are counted in pairs of rows, and never timed, so that every machine decides alike.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Probing;
use super::kmeans::{ROUNDS, ROWS_PER_CENTROID};
use super::router::Router;
use super::sample::{Sample, draw};
use crate::data::Row;
use crate::distance::{LEAST_ROUTED_WIDTH, Points, ReducedDistance};
use crate::limits::SCALED_DOWN;
use crate::neighbors::Neighbors;
use crate::{Context, Result};

/// Scales every cost but that of the pairs. Tests lower it, so that few rows are searched approximately.
const OVERHEAD: f64 = if SCALED_DOWN { 0.02 } else { 1.0 };
/// The sample has this many queries over the root of k. Its recall is then within about 0.004.
const SAMPLE: f64 = if SCALED_DOWN { 150.0 } else { 3000.0 };
/// A tree is as quick below this width, if a few probes give a usual recall: the rows then vary in
/// few directions.
pub(crate) const TREE_BELOW: usize = 96;
const FEW_PROBES: f64 = 3.0;
const USUAL_RECALL: f64 = 0.95;
/// The cells that a row is expected to probe where rows search each other. Else it is thrice that,
/// and within a bound a quarter.
const PROBES: f64 = 14.0;
/// A search of no more queries and rows than this is exact, so it does not matter how they are numbered.
pub(crate) const ALWAYS_EXACT_UP_TO: usize = if SCALED_DOWN { 500 } else { 10_000 };
/// Smaller cells leave many lanes empty.
const LEAST_CELL: usize = if SCALED_DOWN { 16 } else { 200 };
const LEAST_CELLS: usize = 8;
/// A list of more rows than so many cells hold takes mostly exact distances, which no probe spares.
const MOST_CELLS_IN_LIST: usize = 3;
/// More cells would need a sample that is too large for one worker of a cluster.
const MOST_CELLS: usize = 1 << 14;
/// A query meets the rows that probe its home if at least one in this many rows is a query.
const BOTH_WAYS_FROM: usize = 3;

/// The shape of a search, and the rows on which it is tried out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trial {
    recall: f64,
    bound: ReducedDistance,
    width: usize,
    n_queries: usize,
    n_among: usize,
    both_ways: bool,
    n_cells: usize,
    /// The rows that the cells are fitted to, in a random order.
    pub training: Vec<Row>,
    /// The queries whose true neighbours are needed.
    pub sample: Vec<Row>,
}

fn is_subset(some: &[Row], all: &[Row]) -> bool {
    let mut is_in = vec![false; all.iter().max().map_or(0, |&last| last as usize + 1)];
    all.iter().for_each(|&row| is_in[row as usize] = true);
    (some.iter()).all(|&row| is_in.get(row as usize) == Some(&true))
}

impl Trial {
    /// Whether any search among so many rows could be approximate.
    pub(super) fn could_pay(n_rows: usize, width: usize) -> bool {
        width >= LEAST_ROUTED_WIDTH && n_rows >= LEAST_CELL * LEAST_CELLS
    }

    /// The trial for these queries, unless the search is too small to gain.
    pub fn new(
        queries: &[Row],
        among: &[Row],
        (k, width): (usize, usize),
        wanted: (f64, ReducedDistance),
    ) -> Option<Self> {
        let both_ways = queries.len() * BOTH_WAYS_FROM >= among.len() && is_subset(queries, among);
        Self::of_shape(queries, among, (k, width), wanted, both_ways)
    }

    /// The trial for any number of outside queries that are like `rows`.
    pub fn for_outside(rows: &[Row], (k, width): (usize, usize), recall: f64) -> Option<Self> {
        Self::of_shape(
            rows,
            rows,
            (k, width),
            (recall, ReducedDistance::INFINITY),
            false,
        )
    }

    fn of_shape(
        queries: &[Row],
        among: &[Row],
        (k, width): (usize, usize),
        (recall, bound): (f64, ReducedDistance),
        both_ways: bool,
    ) -> Option<Self> {
        let (q, r) = (queries.len() as f64, among.len() as f64);
        // Finding homes takes longer with more cells, and meeting their rows with fewer.
        let probes = if bound == ReducedDistance::INFINITY {
            PROBES
        } else {
            PROBES / 4.0
        };
        let balanced = if both_ways {
            probes * r
        } else {
            3.0 * probes * q * r / (q + r)
        };
        let n_cells = (balanced.sqrt() as usize).min(among.len() / LEAST_CELL);
        let mut trial = Self {
            recall,
            bound,
            width,
            n_queries: queries.len(),
            n_among: among.len(),
            both_ways,
            n_cells: n_cells.min(MOST_CELLS),
            training: Vec::new(),
            sample: Vec::new(),
        };
        // Beside many cells, a larger sample costs little.
        let n_sampled = (SAMPLE / (k as f64).sqrt())
            .max(SAMPLE / 5.0)
            .max(trial.n_cells as f64 / 2.0)
            .min(SAMPLE);
        let n_training = trial.n_cells * ROWS_PER_CENTROID;
        let setup = n_sampled * r + (ROUNDS * n_training * trial.n_cells) as f64 * OVERHEAD;
        let is_small = queries.len() + among.len() <= ALWAYS_EXACT_UP_TO;
        if is_small
            || recall == 1.0
            || !Self::could_pay(among.len(), width)
            || n_cells < LEAST_CELLS
            || k > MOST_CELLS_IN_LIST * among.len() / n_cells
            || 2.0 * (setup + trial.routing()) > trial.exact()
        {
            return None;
        }
        trial.training = draw(among, n_training, 1);
        trial.sample = draw(queries, n_sampled as usize, 2);
        Some(trial)
    }

    fn exact(&self) -> f64 {
        let is_self_join = self.both_ways && self.n_queries == self.n_among;
        self.n_queries as f64 * self.n_among as f64 * if is_self_join { 0.5 } else { 1.0 }
    }

    /// Encoding the rows, and measuring them against the centroids.
    fn routing(&self) -> f64 {
        let n_rows = self.n_among + if self.both_ways { 0 } else { self.n_queries };
        n_rows as f64 * (self.n_cells as f64 + OVERHEAD * (1000.0 + 1e5 / self.width as f64))
    }

    /// The cells, for this trial and any other on the same rows.
    pub fn router(&self, points: &Points, context: &Context) -> Result<Arc<Router>> {
        Router::fit(points, &self.training, self.n_cells, context).map(Arc::new)
    }

    /// The least reach at which the sample meets enough of its true neighbours. `None` if exact search
    /// would then be as quick.
    pub fn run(
        &self,
        router: Arc<Router>,
        (points, truth): (&Points, &Neighbors),
        context: &Context,
    ) -> Result<Option<Probing>> {
        let sample = Sample::new(
            (&router, self.both_ways),
            (points, &self.sample),
            (points, truth),
            context,
        )?;
        self.settle(router, &sample.within(self.bound), context)
    }

    /// [`Self::run`] on any sample.
    pub(super) fn settle(
        &self,
        router: Arc<Router>,
        sample: &Sample<'_>,
        context: &Context,
    ) -> Result<Option<Probing>> {
        let Some(reach) = sample.least_reach(self.recall) else {
            return Ok(None);
        };
        let n_sampled = sample.queries.1.len() as f64;
        let probes_up_to = |reach| router.probes(sample.queries, Some(reach), (context, None));
        if self.width < TREE_BELOW
            && let Some(usual) = sample.least_reach(USUAL_RECALL)
        {
            let few = FEW_PROBES * if self.both_ways { 1.0 } else { 1.5 } * OVERHEAD;
            if (probes_up_to(usual)?.entries.len() as f64) < few * n_sampled {
                return Ok(None);
            }
        }
        let probes = probes_up_to(reach)?;
        let visit = OVERHEAD * (100.0 + 1e4 / self.width as f64);
        let cost =
            |&cell: &u32| f64::from(router.shares[cell as usize]) * self.n_among as f64 + visit;
        let each = probes.entries.iter().map(cost).sum::<f64>() / n_sampled;
        let n_probing = if self.both_ways {
            self.n_among
        } else {
            self.n_queries
        };
        let pays = 1.5 * (self.routing() + each * n_probing as f64) < self.exact();
        Ok(pays.then_some(Probing {
            radius: sample.radius(),
            router,
            reach,
            both_ways: self.both_ways,
            recall: sample.recall_at(reach).0,
        }))
    }
}
