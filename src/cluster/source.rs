//! The caller's table on a cluster, and what the workers can take.

use serde::Deserialize;

use super::block::Block;
use super::link::Link;
use super::statistics::RemoteStatistics;
use super::{Cluster, Key};
use crate::data::Row;
use crate::distance::LEAST_ROUTED_WIDTH;
use crate::limits::{MAX_ROWS, at_most};
use crate::runtime::at_least;
use crate::{Context, Error, Geometry, Metric, Result};

/// So many blocks fit in a thread's memory. A job on two takes about twelve times the size of one,
/// and the worker must also store the blocks that are not in use.
const BLOCKS_IN_MEMORY: usize = 64;
/// Larger blocks make single jobs too long to cancel, or to repeat.
const MOST_BLOCK_BYTES: usize = 64 << 20;
const MOST_BLOCK_ROWS: usize = 1 << 20;
/// The bytes that a row adds to a block's size beside its cells, for its role and its answers.
const ROW_BYTES: usize = 64;
/// An approximate search spends most of a job on loading its two blocks, so it is quicker with
/// fewer, larger ones. Its jobs also take less memory for their size.
const APPROXIMATE_BLOCKS_IN_MEMORY: usize = 16;
const MOST_APPROXIMATE_BYTES: usize = 1 << 30;
/// Smaller blocks cost more to schedule than to search.
const SPLIT_DOWN_TO_ROWS: usize = 4096;

/// The caller's table, as dense blocks that are already on the cluster.
#[derive(Clone, Debug, Deserialize)]
pub struct Source {
    /// Each block in turn, with its number of rows. They are released when no longer needed.
    pub blocks: Vec<(Key, usize)>,
    /// Whether each column is nominal.
    pub nominal: Vec<bool>,
    /// The runs of columns that each hold a vector.
    pub vectors: Vec<std::ops::Range<usize>>,
}

/// What the workers can take. It decides the size of the blocks, and never the result.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Capacity {
    /// The threads of all workers.
    pub threads: usize,
    /// The memory that each thread may use, in bytes, if it is limited.
    pub memory: Option<usize>,
    /// The most rows in a block, if the caller would rather choose.
    pub block_rows: Option<usize>,
}

impl Capacity {
    fn block_bytes(self) -> usize {
        (self.memory.unwrap_or(usize::MAX) / BLOCKS_IN_MEMORY).min(MOST_BLOCK_BYTES)
    }

    /// The most distances that one job may have to hold.
    pub(super) fn list_len(self) -> usize {
        2 * self.block_bytes() / size_of::<f64>()
    }

    fn rows_in_block(self, n_rows: usize, n_columns: usize, context: &Context) -> usize {
        let bytes = if context.recall().is_some() && n_columns >= LEAST_ROUTED_WIDTH {
            (self.memory.unwrap_or(usize::MAX) / APPROXIMATE_BLOCKS_IN_MEMORY)
                .min(MOST_APPROXIMATE_BYTES)
        } else {
            self.block_bytes()
        };
        let fitting = bytes / (size_of::<f64>() * n_columns + ROW_BYTES);
        let shared_out = n_rows
            .div_ceil(self.threads.saturating_mul(2))
            .max(SPLIT_DOWN_TO_ROWS);
        (self.block_rows).unwrap_or(fitting.min(shared_out).clamp(1, MOST_BLOCK_ROWS))
    }
}

impl Source {
    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        (self.blocks.iter().map(|&(_, len)| len)).fold(0, usize::saturating_add)
    }

    /// A link without a geometry, and the blocks that have rows, in the caller's numbers.
    pub(super) fn open<'a>(
        &self,
        cluster: &'a dyn Cluster,
        metric: Metric,
        capacity: Capacity,
        context: &Context,
    ) -> Result<(Link<'a>, Vec<Block<'a>>)> {
        let (n_rows, n_columns) = (self.n_rows(), self.nominal.len());
        match (n_rows, n_columns) {
            (0, _) => return Err(Error::NoRows),
            (_, 0) => return Err(Error::NoColumns),
            _ => at_most("rows", n_rows, MAX_ROWS)?,
        }
        at_least("threads", capacity.threads, 1)?;
        at_least("block_rows", capacity.block_rows.unwrap_or(1), 1)?;
        if metric == Metric::Precomputed {
            return Err(Error::setting(
                "metric",
                "a cluster takes no precomputed distances",
            ));
        }
        let link = Link {
            cluster,
            context: context.clone(),
            geometry: Geometry::default(),
            n_rows,
            n_columns,
            // More threads than rows would have no work, and multiples of the count must not overflow.
            n_threads: capacity.threads.min(n_rows),
            block_rows: capacity.rows_in_block(n_rows, n_columns, context),
        };
        let mut numbers = 0..n_rows as Row;
        let partitions = (self.blocks.iter())
            .map(|&(key, len)| Block {
                handle: link.hold(key),
                rows: numbers.by_ref().take(len).collect(),
            })
            .filter(|block| !block.rows.is_empty())
            .collect();
        Ok((link, partitions))
    }

    pub(super) fn statistics<'s, 'a>(
        &'s self,
        link: &'s Link<'a>,
        blocks: &'s [Block<'a>],
    ) -> RemoteStatistics<'s, 'a> {
        RemoteStatistics {
            link,
            blocks,
            nominal: &self.nominal,
            vectors: &self.vectors,
        }
    }
}
