//! Blocks of rows on the cluster, and how new ones are cut from them.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::job::{Inputs, Job};
use super::link::{Handle, Link};
use crate::data::Row;
use crate::select::shared::batched;
use crate::{Error, Result, Table};

/// The most parts into which one step of a shuffle cuts a block. More steps move more data, and
/// fewer make more tasks.
const FAN_OUT: usize = 16;
/// Marks a row that goes into none of the new blocks.
const NO_GROUP: u32 = u32::MAX;

/// A block of cells on the cluster. Only the client knows which rows they are.
#[derive(Clone)]
pub(super) struct Block<'a> {
    pub handle: Handle<'a>,
    /// The row at each position.
    pub rows: Vec<Row>,
}

impl Block<'_> {
    /// The position of each of these rows, all of which it has.
    pub fn positions_of(&self, rows: &[Row]) -> Vec<u32> {
        let mut sorted: Vec<(Row, u32)> = self.rows.iter().copied().zip(0..).collect();
        sorted.sort_unstable();
        let position = |&row: &Row| sorted[sorted.partition_point(|entry| entry.0 < row)].1;
        rows.iter().map(position).collect()
    }

    pub fn ascending_rows(&self) -> Vec<Row> {
        let mut rows = self.rows.clone();
        rows.sort_unstable();
        rows
    }
}

/// Brings a block's cells to the client.
#[derive(Serialize, Deserialize)]
pub(super) struct Download;

impl Job for Download {
    const NAME: &'static str = "fetching rows";
    type Reply = Vec<f64>;

    fn run(self, inputs: Inputs<'_>) -> Result<Vec<f64>> {
        let cells = &inputs.block()?.cells;
        let sparse = || Error::Unsupported("the blocks on a cluster must be dense".into());
        cells
            .is_dense()
            .then(|| cells.values().to_vec())
            .ok_or_else(sparse)
    }
}

impl<'a> Link<'a> {
    /// The rows at these ascending positions.
    pub fn take(&self, block: &Block<'a>, positions: Vec<u32>) -> Result<Block<'a>> {
        self.context.check()?;
        if positions.len() == block.rows.len() {
            return Ok(block.clone());
        }
        let rows = positions.iter().map(|&at| block.rows[at as usize]);
        Ok(Block {
            rows: rows.collect(),
            handle: self.hold(self.cluster.take(block.handle.key, positions)?),
        })
    }

    /// The rows of these blocks in turn.
    pub fn stack(&self, blocks: &[Block<'a>]) -> Result<Block<'a>> {
        if let [only] = blocks {
            return Ok(only.clone());
        }
        let keys = blocks.iter().map(|block| block.handle.key).collect();
        Ok(Block {
            handle: self.hold(self.cluster.stack(keys)?),
            rows: (blocks.iter().flat_map(|block| &block.rows).copied()).collect(),
        })
    }

    /// Starts bringing a block to the client, and returns what waits for it.
    pub fn download(&self, block: &Block<'a>) -> Result<impl FnOnce() -> Result<Table>> {
        let started = self.start(&Download, &[&block.handle])?;
        let shape = (block.rows.len(), self.n_columns);
        Ok(move || {
            let cells = self.finish::<Download>(&started)?;
            let cells = ArrayView2::from_shape(shape, &cells);
            Table::dense(cells.map_err(|_| Error::Malformed("block: its shape has changed"))?)
        })
    }

    /// Runs one job on each block, and returns the replies in their order.
    pub fn map_blocks<J: Job>(
        &self,
        blocks: &[Block<'a>],
        job: impl Fn(usize) -> J,
    ) -> Result<Vec<J::Reply>> {
        self.map(blocks.iter().map(|block| &block.handle), job)
    }

    /// One block of these rows, at least one, in no set order.
    pub fn block_of(&self, blocks: &[Block<'a>], rows: &[Row]) -> Result<Block<'a>> {
        Ok(self.regroup(blocks, std::iter::once(rows))?.remove(0))
    }

    /// One block for each group of rows, none empty or overlapping. Its rows are in no set order.
    pub fn regroup<'g>(
        &self,
        blocks: &[Block<'a>],
        groups: impl Iterator<Item = &'g [Row]>,
    ) -> Result<Vec<Block<'a>>> {
        let (mut group_of, mut n_groups) = (vec![NO_GROUP; self.n_rows], 0);
        for rows in groups {
            for &row in rows {
                group_of[row as usize] = n_groups;
            }
            n_groups += 1;
        }
        let mut made = Vec::new();
        if n_groups > 0 {
            self.route(blocks, &group_of, 0..n_groups, &mut made)?;
        }
        Ok(made)
    }

    fn route(
        &self,
        blocks: &[Block<'a>],
        group_of: &[u32],
        groups: Range<u32>,
        made: &mut Vec<Block<'a>>,
    ) -> Result<()> {
        let step = groups.len().div_ceil(FAN_OUT) as u32;
        let mut branches: BTreeMap<u32, Vec<Block<'a>>> = BTreeMap::new();
        for block in blocks {
            let mut cuts = [const { Vec::new() }; FAN_OUT];
            for (position, &row) in (0..).zip(&block.rows) {
                let group = group_of[row as usize];
                if group != NO_GROUP {
                    cuts[((group - groups.start) / step) as usize].push(position);
                }
            }
            let cuts = groups.clone().step_by(step as usize).zip(cuts);
            for (first, positions) in cuts.filter(|(_, positions)| !positions.is_empty()) {
                let cut = self.take(block, positions)?;
                branches.entry(first).or_default().push(cut);
            }
        }
        for (first, cuts) in branches {
            let branch = first..groups.end.min(first + step);
            if branch.len() == 1 {
                made.push(self.stack(&cuts)?);
            } else {
                let packed = self.pack(cuts)?;
                self.route(&packed, group_of, branch, made)?;
            }
        }
        Ok(())
    }

    /// Adds a block to a list, as part of the last one if both fit in a block.
    pub fn append(&self, blocks: &mut Vec<Block<'a>>, block: Block<'a>) -> Result<()> {
        let last = blocks.pop().into_iter().chain([block]).collect();
        blocks.extend(self.pack(last)?);
        Ok(())
    }

    /// Joins neighbouring blocks while they fit in a block.
    fn pack(&self, blocks: Vec<Block<'a>>) -> Result<Vec<Block<'a>>> {
        let runs = batched(blocks, |block| block.rows.len(), self.block_rows);
        runs.iter().map(|run| self.stack(run)).collect()
    }
}
