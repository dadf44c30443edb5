//! What the client knows of the rows on a cluster.

use super::block::Block;
use super::link::Link;
use super::statistics::Extents;
use crate::data::{Extent, Labels, Row};
use crate::distance::ReducedDistance;
use crate::{Geometry, Metric, Result};

#[derive(Clone)]
pub(super) struct RemoteRows<'a> {
    pub link: Link<'a>,
    pub labels: Labels,
    /// Every row, once, in blocks that are compact in space.
    pub blocks: Vec<Block<'a>>,
    /// The extent of each block in each column.
    pub boxes: Vec<Vec<Extent>>,
    /// The extent of the whole table in each column.
    pub extents: Vec<Extent>,
    /// The most distances that one job may have to hold.
    pub list_len: usize,
    /// Whether a mean of rows is itself a point, measured as rows are.
    pub has_coordinates: bool,
    /// An approximate search is tuned for the neighbours up to this distance.
    pub bound: ReducedDistance,
}

/// Whether every column in use is numeric and complete.
pub(super) fn is_plain(geometry: &Geometry, extents: &[Extent]) -> bool {
    !geometry.nominal.contains(&true) && is_complete(geometry, extents)
}

/// Whether no column in use misses a value.
pub(super) fn is_complete(geometry: &Geometry, extents: &[Extent]) -> bool {
    (geometry.columns.iter()).all(|&column| extents[column as usize].missing == 0)
}

impl<'a> RemoteRows<'a> {
    pub fn new(
        link: Link<'a>,
        blocks: Vec<Block<'a>>,
        labels: Labels,
        list_len: usize,
    ) -> Result<Self> {
        let boxes = link.map_blocks(&blocks, |_| Extents)?;
        let mut extents = vec![Extent::EMPTY; link.n_columns];
        for own in &boxes {
            extents
                .iter_mut()
                .zip(own)
                .for_each(|(all, one)| all.merge(one));
        }
        let has_coordinates =
            link.geometry.metric != Metric::Cosine && is_plain(&link.geometry, &extents);
        Ok(Self {
            link,
            labels,
            blocks,
            boxes,
            extents,
            list_len,
            has_coordinates,
            bound: ReducedDistance::INFINITY,
        })
    }

    /// These rows alone, numbered afresh in the order given. They stay in their blocks, whose boxes still hold them.
    pub fn only(&self, rows: &[Row]) -> Result<Self> {
        let mut numbers = vec![None; self.link.n_rows];
        (0..)
            .zip(rows)
            .for_each(|(number, &row)| numbers[row as usize] = Some(number));
        let (mut blocks, mut boxes) = (Vec::new(), Vec::new());
        for (block, extents) in self.blocks.iter().zip(&self.boxes) {
            let (positions, rows): (Vec<u32>, Vec<Row>) = ((0u32..).zip(&block.rows))
                .filter_map(|(at, &row)| Some((at, numbers[row as usize]?)))
                .unzip();
            if !rows.is_empty() {
                let handle = self.link.take(block, positions)?.handle;
                blocks.push(Block { handle, rows });
                boxes.push(extents.clone());
            }
        }
        Ok(Self {
            link: Link {
                n_rows: rows.len(),
                ..self.link.clone()
            },
            labels: self.labels.restrict_in_order(rows),
            blocks,
            boxes,
            extents: self.extents.clone(),
            ..*self
        })
    }
}
