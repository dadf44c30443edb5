//! Approximate search. One job fits the cells and tries them out on a sample. The rows then move to
//! blocks that hold whole cells, which meet as in any join.

use serde::{Deserialize, Serialize};

use super::gathered::{RowRef, row_refs};
use super::job::{Inputs, Job};
use super::join::{Join, RowRoles};
use super::join_jobs::probing_in;
use super::ledger::{Probes, Question, Strategy};
use super::link::Handle;
use super::nearest::{lists, nearest};
use super::remote::RemoteRows;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::approximate::{ApproximateSearch, FEW_QUERIES, Groups, Probing, Trial};
use crate::neighbors::{Neighbors, Side};
use crate::{Context, Result};

/// Fewer rows than this are not worth a block, just to keep another worker busy.
const LEAST_IN_BLOCK: usize = 16_384;

/// Runs a trial on a block of its rows.
#[derive(Serialize, Deserialize)]
pub(super) struct TryOut {
    trial: Trial,
    truth: Neighbors,
    row_refs: Vec<RowRef>,
}

impl Job for TryOut {
    const NAME: &'static str = "fitting cells";
    type Reply = Option<Probing>;

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        let Self {
            mut trial,
            mut truth,
            row_refs,
        } = self;
        let (context, gathered) = (inputs.context, inputs.gather(&[row_refs])?);
        let found = truth
            .places
            .iter_mut()
            .filter(|near| near.is_some())
            .map(|near| &mut near.row);
        (trial
            .training
            .iter_mut()
            .chain(&mut trial.sample)
            .chain(found))
        .for_each(|row| *row = gathered.local(*row));
        let points = gathered.engine.points();
        trial.run(trial.router(points, context)?, (points, &truth), context)
    }
}

/// Finds the cell that holds each of the rows at some positions of a block. Its second input is the
/// reply of [`TryOut`].
#[derive(Serialize, Deserialize)]
pub(super) struct Homes(Vec<u32>);

impl Job for Homes {
    const NAME: &'static str = "finding cells";
    type Reply = Vec<u32>;

    fn run(self, inputs: Inputs<'_>) -> Result<Vec<u32>> {
        probing_in(&inputs)?.homes(&inputs.points()?, &self.0, inputs.context)
    }
}

impl<'a> ApproximateSearch for RemoteRows<'a> {
    /// The reply of [`TryOut`], and what the client needs of it.
    type Cells = (Handle<'a>, Probes);

    fn context(&self) -> &Context {
        &self.link.context
    }

    fn routed_width(&self) -> Option<usize> {
        self.link.routed_width()
    }

    fn bound(&self) -> ReducedDistance {
        self.bound
    }

    fn exact(&self, queries: &[Row], among: &[Row], wanted: (usize, Side)) -> Result<Neighbors> {
        let strategy = if queries.len() <= FEW_QUERIES {
            Strategy::Scan
        } else {
            Strategy::Exact
        };
        nearest(self, queries, among, wanted, strategy)
    }

    fn try_out(&self, trial: Trial, truth: Neighbors) -> Result<Option<(Self::Cells, f64)>> {
        let found = truth.iter().flatten().map(|near| &near.row);
        let mut rows: Vec<Row> = trial
            .training
            .iter()
            .chain(&trial.sample)
            .chain(found)
            .copied()
            .collect();
        rows.sort_unstable();
        rows.dedup();
        let block = self.link.block_of(&self.blocks, &rows)?;
        let job = TryOut {
            trial,
            truth,
            row_refs: row_refs(&block.rows, &self.labels),
        };
        let started = self.link.start(&job, &[&block.handle])?;
        let Some(probing) = self.link.finish::<TryOut>(&started)? else {
            return Ok(None);
        };
        let probes = Probes {
            n_cells: probing.router.n_cells(),
            both_ways: probing.both_ways,
            radius: probing.radius,
        };
        Ok(Some(((started, probes), probing.recall)))
    }

    fn probe(
        &self,
        (probing, probes): &Self::Cells,
        queries: &[Row],
        among: &[Row],
        (k, side): (usize, Side),
    ) -> Result<Neighbors> {
        let (link, roles) = (&self.link, RowRoles::new(self.link.n_rows, queries, among));
        let plan = |_: &Vec<(u32, Row)>, &at: &usize| {
            let rows = (0..).zip(&self.blocks[at].rows);
            let positions: Vec<u32> = rows
                .filter_map(|(at, &row)| roles.has(row).then_some(at))
                .collect();
            let inputs = vec![self.blocks[at].handle.clone(), probing.clone()];
            Ok((!positions.is_empty()).then_some((Homes(positions), inputs)))
        };
        let record = |homes: &mut Vec<(u32, Row)>, at: usize, found: Vec<u32>| {
            let rows = self.blocks[at].rows.iter().copied();
            homes.extend(found.into_iter().zip(rows.filter(|&row| roles.has(row))));
        };
        let mut homes = Vec::new();
        link.for_each(&mut homes, 0..self.blocks.len(), plan, record)?;
        let by_home = Groups::collect(probes.n_cells, || homes.iter().copied())?.into_entries();
        drop(homes);
        let n_blocks = by_home
            .len()
            .div_ceil(link.block_rows)
            .max(link.n_threads.min(by_home.len() / LEAST_IN_BLOCK));
        let blocks = link.regroup(
            &self.blocks,
            by_home.chunks(by_home.len().div_ceil(n_blocks)),
        )?;
        let strategy = Strategy::Probe(*probes);
        let join = Join {
            probing: Some(probing),
            ..Join::new(self, Question::Nearest { k, side, strategy })
        };
        let opened = blocks
            .into_iter()
            .filter_map(|block| join.open((&block, &[]), |row| roles.of(row)).transpose());
        lists(&join, opened.collect::<Result<_>>()?, (queries.len(), k))
    }
}
