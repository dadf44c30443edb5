//! Which cell a row lives in, and which others it probes.

use std::sync::OnceLock;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Groups;
use super::kmeans::kmeans;
use crate::data::Row;
use crate::distance::Points;
use crate::distance::kernels::{Centroids, CodedRows, Frame, Squares};
use crate::limits::{SCALED_DOWN, ensure_room};
use crate::runtime::{cached, for_each_task};
use crate::{Context, Error, Result, Stage};

const ROWS_IN_TASK: usize = 400;
const TASKS_IN_BATCH: usize = if SCALED_DOWN { 2 } else { 512 };
/// A cell's spacing is the squared distance from its centroid to this nearest other.
const SPACING_RANK: usize = 8;
/// Squared distances in a frame are about 1 or more, so this is rounding.
const LEAST_SPACING: f32 = 1e-6;

/// A row's *gap* to a cell is by how much its squared distance to that centroid exceeds that to its
/// home's, over its home's spacing. So one reach suits dense regions and sparse ones.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Router {
    frame: Frame,
    centroids: Vec<Vec<f32>>,
    per_spacing: Vec<f32>,
    /// The share of the rows that live in each cell, roughly.
    pub(super) shares: Vec<f32>,
    #[serde(skip)]
    packed: OnceLock<Centroids>,
}

impl Router {
    /// At most `n_cells` cells for rows like those of `sample`, which is in a random order.
    pub fn fit(points: &Points, sample: &[Row], n_cells: usize, context: &Context) -> Result<Self> {
        let (points, simd) = (points.restrict(sample)?, context.simd());
        let (frame, shape) = (Frame::fit(&points), (sample.len(), points.width()));
        let coded =
            CodedRows::portable(shape, |row| frame.coordinates(&points, row, simd), context)?;
        let (centroids, sizes) = kmeans(&coded, shape, n_cells, context)?;

        let (packed, mut per_spacing) =
            (Centroids::new(&centroids, context)?, vec![0.0; sizes.len()]);
        let (cells, rank): (Vec<Row>, _) = (
            (0..sizes.len() as Row).collect(),
            SPACING_RANK.min(sizes.len() - 1),
        );
        let tasks = cells
            .chunks(ROWS_IN_TASK)
            .zip(per_spacing.chunks_mut(ROWS_IN_TASK));
        for_each_task(tasks, |(cells, out)| {
            packed.measure(
                cells,
                |cell| &centroids[cell as usize],
                simd,
                |at, squares| {
                    let mut all = squares.all().to_vec();
                    let spacing = *all.select_nth_unstable_by(rank, f32::total_cmp).1;
                    out[at] = spacing.max(LEAST_SPACING).recip();
                },
            );
            context.check()
        })?;
        Ok(Self {
            frame,
            centroids,
            per_spacing,
            shares: (sizes.iter().map(|&size| size as f32 / sample.len() as f32)).collect(),
            packed: packed.into(),
        })
    }

    pub fn n_cells(&self) -> usize {
        self.centroids.len()
    }

    /// For each of `rows`, its home, and then the other cells up to a gap of `reach`, ascending.
    /// Each row advances `stage` by one.
    pub fn probes(
        &self,
        (points, rows): (&Points, &[Row]),
        reach: Option<f32>,
        (context, stage): (&Context, Option<&Stage<'_>>),
    ) -> Result<Groups> {
        let mut all = Groups::default();
        // The parts are joined batch by batch, so that the probes are not held twice.
        for rows in rows.chunks(ROWS_IN_TASK * TASKS_IN_BATCH) {
            let mut parts = vec![Groups::default(); rows.len().div_ceil(ROWS_IN_TASK)];
            for_each_task(rows.chunks(ROWS_IN_TASK).zip(&mut parts), |(rows, part)| {
                self.measure(points, rows, context, |_, squares| {
                    part.entries.push(squares.nearest);
                    if let Some(reach) = reach {
                        squares.others_within(self.factor(squares), reach, &mut part.entries);
                    }
                    part.close();
                })?;
                stage.map_or(Ok(()), |stage| stage.advance(rows.len()))
            })?;
            let (what, len) = (
                "the probes",
                parts.iter().map(|part| part.entries.len()).sum(),
            );
            let bytes = len * size_of::<u32>();
            ensure_room(what, bytes)?;
            (all.entries.try_reserve_exact(len)).map_err(|_| Error::OutOfMemory { what, bytes })?;
            (parts.iter().flat_map(Groups::iter)).for_each(|list| all.push(list.iter().copied()));
        }
        Ok(all)
    }

    /// Each row's home, and its gaps to the cells that `cells` names for its position.
    pub(super) fn gaps<'c>(
        &self,
        (points, rows): (&Points, &[Row]),
        cells: impl Fn(usize) -> &'c [u32] + Sync,
        context: &Context,
    ) -> Result<(Vec<u32>, Vec<f32>)> {
        let part = |(task, rows): (usize, &[Row])| {
            let (mut homes, mut gaps) = (Vec::new(), Vec::new());
            self.measure(points, rows, context, |at, squares| {
                let gap = |&cell: &u32| squares.excess(cell, self.factor(squares));
                homes.push(squares.nearest);
                gaps.extend(cells(task * ROWS_IN_TASK + at).iter().map(gap));
            })?;
            Ok((homes, gaps))
        };
        let parts = rows.par_chunks(ROWS_IN_TASK).enumerate().map(part);
        let (homes, gaps): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        Ok((homes.concat(), gaps.concat()))
    }

    fn factor(&self, squares: Squares<'_>) -> f32 {
        self.per_spacing[squares.nearest as usize]
    }

    fn measure(
        &self,
        points: &Points,
        rows: &[Row],
        context: &Context,
        visit: impl FnMut(usize, Squares<'_>),
    ) -> Result<()> {
        let packed = cached(&self.packed, || Centroids::new(&self.centroids, context))?;
        let simd = context.simd();
        packed.measure(
            rows,
            |row| self.frame.coordinates(points, row, simd),
            simd,
            visit,
        );
        context.check()
    }
}
