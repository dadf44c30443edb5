//! Cuts space into regions of about equally many rows, so that far pairs of blocks can be skipped.
//! No result depends on where the cuts fall.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::block::Block;
use super::bounds::{least_difference, point};
use super::job::{Inputs, Job};
use super::link::Link;
use crate::data::{Row, content_hashes};
use crate::rng::{Rng, mix};
use crate::{Geometry, Result, Table};

/// The rows sampled for each region. If they would not fit in a block, it is fewer, down to
/// `LEAST_SAMPLED`.
const SAMPLED: usize = 1024;
const LEAST_SAMPLED: usize = 32;

/// A row goes right if its value, and then its hashed number, is at least the cut's.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Cut {
    column: usize,
    value: f64,
    tie_break: u64,
}

/// A k-d tree over the regions `0..n`. A range of regions is halved by the cut at its middle.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Regions(Vec<Cut>);

impl Regions {
    /// Splits a sample of the blocks' rows at the medians of its widest columns.
    pub fn sampled<'a>(link: &Link<'a>, blocks: &[Block<'a>], n_regions: usize) -> Result<Self> {
        let mut regions = Self(vec![Cut::default(); n_regions]);
        if n_regions > 1 {
            let size = (SAMPLED * n_regions).min(link.block_rows.max(LEAST_SAMPLED * n_regions));
            let mut rows: Vec<Row> = (0..link.n_rows as Row).collect();
            let rows = &*Rng::new(0).sample(&mut rows, size);
            let block = link.block_of(blocks, rows)?;
            let table = link.download(&block)?()?;
            let mut sample: Vec<_> = block.rows.iter().copied().enumerate().collect();
            regions.split(&link.geometry, &table, &mut sample, 0..n_regions);
        }
        Ok(regions)
    }

    /// `sample` holds positions in `table`, each with its row.
    fn split(
        &mut self,
        geometry: &Geometry,
        table: &Table,
        sample: &mut [(usize, Row)],
        regions: Range<usize>,
    ) {
        if regions.len() < 2 || sample.is_empty() {
            return;
        }
        let cell = |position: usize, column: usize| table.cells.row(position).get(column);
        // In a random order, neighbours in the list are random pairs.
        Rng::new(0).shuffle(sample);
        let spread = |at: usize| -> f64 {
            let extent = |position| point(cell(position, geometry.columns[at] as usize));
            let pairs = sample.windows(2).take(SAMPLED);
            let differences = pairs.map(|pair| (extent(pair[0].0), extent(pair[1].0)));
            (differences.filter(|(one, other)| one.missing + other.missing == 0))
                .map(|(one, other)| least_difference(geometry, at, one, other))
                .sum()
        };
        let spreads = (0..geometry.columns.len())
            .map(spread)
            .zip(&geometry.columns);
        let widest = spreads.max_by(|a, b| a.0.total_cmp(&b.0));
        let column = widest.map_or(0, |(_, &column)| column as usize);
        let cut_at = |&(position, row): &(usize, Row)| Cut {
            column,
            value: cell(position, column),
            tie_break: mix(row.into()),
        };
        let middle = regions.start.midpoint(regions.end);
        let n_left = sample.len() * (middle - regions.start) / regions.len();
        sample.select_nth_unstable_by(n_left, |a, b| cut_at(a).compare(&cut_at(b)));
        self.0[middle] = cut_at(&sample[n_left]);
        let (left, right) = sample.split_at_mut(n_left);
        self.split(geometry, table, left, regions.start..middle);
        self.split(geometry, table, right, middle..regions.end);
    }

    fn region_of(&self, cell: impl Fn(usize) -> f64, row: Row) -> u32 {
        let (mut regions, tie_break) = (0..self.0.len(), mix(row.into()));
        while regions.len() > 1 {
            let middle = regions.start.midpoint(regions.end);
            let cut = self.0[middle];
            let value = cell(cut.column);
            let own = Cut {
                value,
                tie_break,
                ..cut
            };
            if cut.compare(&own).is_le() {
                regions.start = middle;
            } else {
                regions.end = middle;
            }
        }
        regions.start as u32
    }
}

impl Cut {
    fn compare(&self, other: &Self) -> std::cmp::Ordering {
        (self.value.total_cmp(&other.value)).then(self.tie_break.cmp(&other.tie_break))
    }
}

/// Finds each row's content hash and region, in a partition that starts at `first_row`.
#[derive(Serialize, Deserialize)]
pub(super) struct Locate {
    pub regions: Regions,
    pub first_row: Row,
}

impl Job for Locate {
    const NAME: &'static str = "ordering rows";
    type Reply = (Vec<u64>, Vec<u32>);

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        let block = inputs.block()?;
        let region = |at: usize| {
            let cells = block.cells.row(at);
            (self.regions).region_of(|column| cells.get(column), self.first_row + at as Row)
        };
        Ok((
            content_hashes(block, &inputs.geometry.columns),
            (0..block.n_rows()).map(region).collect(),
        ))
    }
}
