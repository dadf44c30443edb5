//! A few rounds of Lloyd's algorithm on a sample.

use rayon::prelude::*;

use super::Groups;
use crate::data::Row;
use crate::distance::kernels::{Centroids, CodedRows};
use crate::runtime::for_each_task;
use crate::{Context, Result};

/// More rounds, or more rows, cost more than the better cells save.
pub(super) const ROUNDS: usize = 2;
pub(super) const ROWS_PER_CENTROID: usize = 24;
const ROWS_IN_TASK: usize = 400;

/// At most `most` centroids, and how many rows each has. The rows are in a random order.
pub(super) fn kmeans(
    sample: &CodedRows,
    (len, width): (usize, usize),
    most: usize,
    context: &Context,
) -> Result<(Vec<Vec<f32>>, Vec<u32>)> {
    let (rows, simd): (Vec<Row>, _) = ((0..len as Row).collect(), context.simd());
    let means = |groups: &[&[Row]]| -> Vec<Vec<f32>> {
        (groups.par_iter().map(|rows| sample.mean(rows, width, simd))).collect()
    };
    let mut centroids = means(&rows.chunks(1).take(most).collect::<Vec<_>>());
    let (mut homes, mut sizes) = (vec![0; len], Vec::new());
    for _ in 0..ROUNDS {
        let packed = Centroids::new(&centroids, context)?;
        let tasks = rows
            .chunks(ROWS_IN_TASK)
            .zip(homes.chunks_mut(ROWS_IN_TASK));
        for_each_task(tasks, |(rows, homes)| {
            packed.measure_coded(rows, sample, simd, |at, squares| {
                homes[at] = squares.nearest;
            });
            context.check()
        })?;
        let cells = Groups::collect(centroids.len(), || homes.iter().copied().zip(0..))?;
        let cells: Vec<&[Row]> = cells.iter().filter(|rows| !rows.is_empty()).collect();
        sizes = cells.iter().map(|rows| rows.len() as u32).collect();
        centroids = means(&cells);
    }
    Ok((centroids, sizes))
}
