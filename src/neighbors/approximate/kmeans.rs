//! A few rounds of Lloyd's algorithm on a sample.

use rayon::prelude::*;

use super::Groups;
use crate::data::Row;
use crate::distance::kernels::{Centroids, CodedRows};
use crate::numeric::unordered_sum;
use crate::runtime::for_each_task;
use crate::{Context, Result};

/// More rounds, or more rows, cost more than the better cells save.
pub(super) const ROUNDS: usize = 2;
pub(super) const ROWS_PER_CENTROID: usize = 24;
const HALVING_ROUNDS: usize = 4;
const ROWS_IN_TASK: usize = 400;

/// At most `most` centroids, near ones together, and how many rows each has. The rows are in a random order.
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
    let mut cells: Vec<_> = centroids.into_iter().zip(sizes).collect();
    arrange(&mut cells);
    Ok(cells.into_iter().unzip())
}

/// Puts near centroids next to each other, by halving them along their widest direction. Cells that
/// are scanned in turn then share many guests, which stay in the cache.
fn arrange(cells: &mut [(Vec<f32>, u32)]) {
    if cells.len() <= 2 {
        return;
    }
    let mean = |cells: &[(Vec<f32>, u32)]| {
        let mut mean = vec![0.0; cells[0].0.len()];
        for (centroid, _) in cells {
            (mean.iter_mut().zip(centroid)).for_each(|(sum, x)| *sum += x / cells.len() as f32);
        }
        mean
    };
    let middle = cells.len() / 2;
    for _ in 0..HALVING_ROUNDS {
        let (first, second) = (mean(&cells[..middle]), mean(&cells[middle..]));
        let direction: Vec<f32> = first.iter().zip(&second).map(|(a, b)| b - a).collect();
        let along = |centroid: &[f32]| unordered_sum(centroid, &direction, |x, y| x * y);
        cells.sort_by_cached_key(|(centroid, _)| ordered_bits(along(centroid)));
    }
    let (first, second) = cells.split_at_mut(middle);
    rayon::join(|| arrange(first), || arrange(second));
}

/// An integer that sorts as the float does.
fn ordered_bits(x: f32) -> i32 {
    let bits = x.to_bits() as i32;
    bits ^ (bits >> 31 & i32::MAX)
}
