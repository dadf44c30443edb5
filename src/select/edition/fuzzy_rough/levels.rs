//! Scores every level at once, by letting the subset grow in the order of the critical values.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::Result;
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::{Engine, Neighbor, Search};
use crate::select::Task;
use crate::select::shared::{TrackedRow, packed_blocks, scan_within};

/// Queries that pass over a block of packed rows together.
const BATCH: usize = 64;

/// The lower median of the levels whose subset classifies most rows correctly.
pub(super) fn best_level(task: &Task<'_>, alphas: &[f64]) -> Result<f64> {
    let alpha = |row: Row| alphas[row as usize];
    let mut order = task.rows().to_vec();
    order.par_sort_unstable_by_key(|&row| (ReducedDistance(alpha(row)), row));
    let enemies = task.enemies(task.rows())?;
    let mut tracked_rows: Vec<TrackedRow> = (task.rows().iter())
        .map(|&row| TrackedRow::new(row, enemies.first(row as usize).rdist))
        .collect();
    // Duplicates of one class join in ascending order, so none after the second is ever a row's nearest.
    let mut shown = order.clone();
    if let Some(duplicates) = task.engine().ok().and_then(Engine::duplicates) {
        shown.retain(|&row| duplicates.of(row).get(2).is_none_or(|&third| row < third));
    }
    let found = match task.remote() {
        Some(remote) => remote.gains(&shown, &mut tracked_rows)?,
        None => gains(task.engine()?, &shown, &mut tracked_rows)?,
    };
    let mut gains = vec![0; order.len()];
    (shown.iter().zip(found)).for_each(|(&row, gain)| gains[row as usize] = gain);

    let (mut size, mut score) = (0, 0);
    let (mut top, mut best) = (0, Vec::new());
    for level in order.chunk_by(|&i, &j| alpha(i) == alpha(j)) {
        score += level.iter().map(|&row| gains[row as usize]).sum::<i32>();
        size += level.len();
        if size > 1 && score >= top {
            if score > top {
                best.clear();
            }
            top = score;
            best.push(alpha(level[0]));
        }
    }
    let median = best.get(best.len().saturating_sub(1) / 2);
    Ok(median.copied().unwrap_or(f64::INFINITY))
}

/// For each row of `order` as it joins, the change in the number of tracked rows that are correct.
pub(crate) fn gains(
    engine: &Engine,
    order: &[Row],
    tracked_rows: &mut [TrackedRow],
) -> Result<Vec<i32>> {
    let (labels, context) = (engine.labels(), engine.context());
    let stage = context.stage("levels", tracked_rows.len());
    let blocks = packed_blocks(engine, order);
    let gains: Vec<AtomicI32> = order.iter().map(|_| AtomicI32::new(0)).collect();
    let follow = |tracked: &mut TrackedRow, rdists: &[ReducedDistance], start: usize| {
        let mut bound = tracked.nearest.rdist;
        scan_within(context.simd(), rdists, &mut bound, |at, bound| {
            let (rdist, row) = (rdists[at], order[start + at]);
            if (Neighbor { rdist, row }) < tracked.nearest && row != tracked.row {
                (tracked.nearest, *bound) = (Neighbor { rdist, row }, rdist);
                if tracked.correct != (labels.of(row) == labels.of(tracked.row)) {
                    tracked.correct = !tracked.correct;
                    gains[start + at].fetch_add(if tracked.correct { 1 } else { -1 }, Relaxed);
                }
            }
        });
    };
    (tracked_rows.par_chunks_mut(BATCH)).try_for_each_init(Vec::new, |rdists, batch| {
        let mut start = 0;
        for packed in &blocks {
            context.check()?;
            for tracked in batch.iter_mut().filter(|tracked| !tracked.is_settled()) {
                packed.rdists_from(tracked.row, rdists);
                follow(tracked, rdists, start);
            }
            start += packed.rows().len();
        }
        stage.advance(batch.len())
    })?;
    Ok(gains.into_iter().map(AtomicI32::into_inner).collect())
}
