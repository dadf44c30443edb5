//! Fits the geometry from statistics that merge exactly, however the rows are partitioned.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::block::Block;
use super::job::{Inputs, Job};
use super::link::Link;
use crate::data::{Class, Extent, Row, Statistics, content_hashes};
use crate::model::Learnable;
use crate::numeric::ExactSum;
use crate::runtime::same_length;
use crate::select::shared::values_at;
use crate::{Error, Result, Table};

#[derive(Serialize, Deserialize)]
pub(super) struct Extents;

impl Job for Extents {
    const NAME: &'static str = "finding ranges";
    type Reply = Vec<Extent>;

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        inputs.block()?.extents()
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sums {
    means: Option<Vec<f64>>,
}

impl Job for Sums {
    const NAME: &'static str = "finding deviations";
    type Reply = Vec<ExactSum>;

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        inputs.block()?.sums(self.means.as_deref())
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Categories {
    column: usize,
    classes: Vec<Class>,
}

impl Job for Categories {
    const NAME: &'static str = "counting categories";
    type Reply = BTreeMap<(u64, Class), usize>;

    fn run(self, inputs: Inputs<'_>) -> Result<Self::Reply> {
        let block = inputs.block()?;
        same_length("classes", block.n_rows(), self.classes.len())?;
        block.category_counts(self.column, &self.classes)
    }
}

/// Hashes each row: as it is stored in these columns, or else as the geometry sees it.
#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    columns: Option<Vec<u32>>,
}

impl Job for Contents {
    const NAME: &'static str = "hashing rows";
    type Reply = Vec<u64>;

    fn run(self, inputs: Inputs<'_>) -> Result<Vec<u64>> {
        if let Some(columns) = self.columns {
            return Ok(content_hashes(inputs.block()?, &columns));
        }
        let points = inputs.points()?;
        Ok((0..points.len() as Row)
            .map(|row| points.content_hash(row))
            .collect())
    }
}

/// The [`Contents`] of every row.
pub(super) fn contents<'a>(
    link: &Link<'a>,
    blocks: &[Block<'a>],
    columns: Option<&[u32]>,
) -> Result<Vec<u64>> {
    let job = |_| Contents {
        columns: columns.map(<[u32]>::to_vec),
    };
    let mut contents = vec![0; link.n_rows];
    for (block, hashes) in blocks.iter().zip(link.map_blocks(blocks, job)?) {
        same_length("rows in a block", block.rows.len(), hashes.len())?;
        (block.rows.iter().zip(hashes)).for_each(|(&row, hash)| contents[row as usize] = hash);
    }
    Ok(contents)
}

/// The columns of some blocks, which hold every row once.
pub(super) struct RemoteStatistics<'s, 'a> {
    pub link: &'s Link<'a>,
    pub blocks: &'s [Block<'a>],
    pub nominal: &'s [bool],
    pub vectors: &'s [Range<usize>],
}

impl RemoteStatistics<'_, '_> {
    fn merged<J: Job<Reply = Vec<T>>, T>(
        &self,
        job: impl Fn(usize) -> J,
        merge: impl Fn(&mut T, &T),
    ) -> Result<Vec<T>> {
        let replies = self.link.map_blocks(self.blocks, job)?;
        for reply in &replies {
            same_length("columns in a block", self.nominal.len(), reply.len())?;
        }
        let merged = replies.into_iter().reduce(|mut all, part| {
            all.iter_mut().zip(&part).for_each(|(a, b)| merge(a, b));
            all
        });
        merged.ok_or(Error::NoRows)
    }
}

/// If the rows already have a geometry, only its columns are read, as with points in one process.
impl Learnable for RemoteStatistics<'_, '_> {
    fn eligible(&self) -> Vec<f64> {
        let geometry = &self.link.geometry;
        let is_eligible =
            |column| geometry.weights.is_empty() || geometry.columns.binary_search(&column).is_ok();
        (0..self.nominal.len() as u32)
            .map(|column| f64::from(is_eligible(column)))
            .collect()
    }

    fn contents(&self, columns: &[u32]) -> Result<Vec<u64>> {
        let is_raw = self.link.geometry.weights.is_empty();
        contents(self.link, self.blocks, is_raw.then_some(columns))
    }

    fn fetch(&self, rows: &[Row]) -> Result<(Table, Vec<Row>)> {
        let block = self.link.block_of(self.blocks, rows)?;
        let table = Table {
            nominal: self.nominal.to_vec(),
            ..self.link.download(&block)?()?
        };
        Ok((table, block.positions_of(rows)))
    }
}

impl Statistics for RemoteStatistics<'_, '_> {
    fn n_rows(&self) -> usize {
        self.link.n_rows
    }

    fn nominal(&self) -> &[bool] {
        self.nominal
    }

    fn vectors(&self) -> &[Range<usize>] {
        self.vectors
    }

    fn extents(&self) -> Result<Vec<Extent>> {
        self.merged(|_| Extents, Extent::merge)
    }

    fn sums(&self, means: Option<&[f64]>) -> Result<Vec<ExactSum>> {
        let means = || means.map(<[f64]>::to_vec);
        self.merged(|_| Sums { means: means() }, ExactSum::merge)
    }

    fn category_counts(
        &self,
        column: usize,
        classes: &[Class],
    ) -> Result<BTreeMap<(u64, Class), usize>> {
        let job = |at: usize| Categories {
            column,
            classes: values_at(classes, &self.blocks[at].rows),
        };
        let mut counts = BTreeMap::new();
        let replies = self.link.map_blocks(self.blocks, job)?;
        for (pair, count) in replies.into_iter().flatten() {
            *counts.entry(pair).or_default() += count;
        }
        Ok(counts)
    }

    fn refuse_missing(&self, weights: &[f64], problem: &'static str) -> Result<()> {
        for block in self.blocks {
            let checked = self.link.download(block)?()?.refuse_missing(weights, problem);
            if let Err(Error::Cell { row, column, .. }) = checked {
                let row = block.rows[row] as usize;
                return Err(Error::Cell {
                    row,
                    column,
                    problem,
                });
            }
        }
        Ok(())
    }
}
