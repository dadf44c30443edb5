//! Measures every probe against a few rows, a block of them at a time.

use rayon::prelude::*;

use super::reach::{Link, Nearest, Reach};
use crate::data::Row;
use crate::model::teacher::{BLOCK, DistanceBlock, PackedNeighbor, Probes};
use crate::neighbors::{Engine, Search};
use crate::numeric::ones;
use crate::{Result, Stage};

const PROBES_AT_ONCE: usize = 512;

/// The places, among the first `len`, whose square is at most that of `limit`.
#[inline(always)]
fn within(
    squares: &[f32; BLOCK],
    len: usize,
    limit: PackedNeighbor,
) -> impl Iterator<Item = usize> + use<> {
    let (limit, mut mask) = (limit.square(), 0u64);
    let mut flags = [0u8; BLOCK];
    for at in 0..BLOCK {
        flags[at] = u8::from(squares[at] <= limit);
    }
    for (at, &eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        // The product gathers the lowest bit of each byte in the highest byte.
        mask |= (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * at);
    }
    ones(mask & u64::MAX >> (BLOCK - len))
}

/// Each probe's `depth` nearest members.
pub(super) fn nearest(
    engine: &Engine,
    probes: &Probes,
    members: &[Row],
    depth: usize,
    stage: &Stage<'_>,
) -> Result<Nearest> {
    let mut neighbors = vec![PackedNeighbor::NONE; probes.len() * depth];
    let tiles = (probes.parts()).flat_map(|rows| {
        members
            .chunks(BLOCK)
            .map(move |members| (rows.clone(), members))
    });
    let n_blocks = members.len().div_ceil(BLOCK);
    for (rows, members) in tiles {
        stage.advance(rows.len() / n_blocks)?;
        let (block, places) = (
            DistanceBlock::new(engine, probes.unit, &rows, members),
            probes.places(&rows),
        );
        let neighbors = &mut neighbors[places.start * depth..places.end * depth];
        neighbors
            .par_chunks_mut(PROBES_AT_ONCE * depth)
            .zip(probes.all[places].par_chunks(PROBES_AT_ONCE))
            .for_each(|(neighbors, probes)| {
                engine.context().simd().vectorize(
                    #[inline(always)]
                    || {
                        for (nearest, probe) in neighbors.chunks_exact_mut(depth).zip(probes) {
                            let squares = block.squares(probe);
                            for at in within(&squares, members.len(), nearest[depth - 1]) {
                                if probe.anchor == members[at] {
                                    continue;
                                }
                                let mut neighbor = PackedNeighbor::new(squares[at], members[at]);
                                for place in nearest.iter_mut() {
                                    (*place, neighbor) =
                                        (neighbor.min(*place), neighbor.max(*place));
                                }
                            }
                        }
                    },
                );
            });
    }
    Ok(Nearest { neighbors, depth })
}

/// Links the members that `nearest` lists, then `others` in turn while they fit in `max_links` more.
pub(super) fn reach(
    engine: &Engine,
    probes: &Probes,
    nearest: &Nearest,
    (others, max_links): (&[Row], usize),
    stage: &Stage<'_>,
) -> Result<Reach> {
    let limits: Vec<PackedNeighbor> = nearest.limits().collect();
    let mut spare = max_links.min(others.len() * probes.len());
    let n_rows = engine.labels().n_rows();
    let mut reach = Reach::gather(n_rows, &[nearest], spare)?;
    for rows in others.chunks(BLOCK) {
        stage.advance(n_rows * rows.len() / others.len())?;
        let found = link_block(engine, probes, &limits, rows);
        let mut counts = [0; BLOCK];
        (found.iter().flatten()).for_each(|&(at, _)| counts[at as usize] += 1);
        let mut n_taken = 0;
        while n_taken < rows.len() && counts[n_taken] <= spare {
            reach.admit(rows[n_taken], counts[n_taken]);
            spare -= counts[n_taken];
            n_taken += 1;
        }
        for &(at, link) in found.iter().flatten() {
            if let Some(&row) = rows[..n_taken].get(at as usize) {
                reach.push(row, link);
            }
        }
        if n_taken < rows.len() {
            break;
        }
    }
    Ok(reach)
}

/// The links of at most [`BLOCK`] rows, probe after probe, each with its row's place among them.
fn link_block(
    engine: &Engine,
    probes: &Probes,
    limits: &[PackedNeighbor],
    rows: &[Row],
) -> Vec<Vec<(u8, Link)>> {
    let mut found = Vec::new();
    for part in probes.parts() {
        let (block, places) = (
            DistanceBlock::new(engine, probes.unit, &part, rows),
            probes.places(&part),
        );
        let starts = places.clone().into_par_iter().step_by(PROBES_AT_ONCE);
        found.par_extend(starts.map(|start| {
            let mut links = Vec::new();
            engine.context().simd().vectorize(
                #[inline(always)]
                || {
                    for index in start..places.end.min(start + PROBES_AT_ONCE) {
                        let (probe, limit) = (&probes.all[index], limits[index]);
                        let squares = block.squares(probe);
                        for at in within(&squares, rows.len(), limit) {
                            let neighbor = PackedNeighbor::new(squares[at], rows[at]);
                            if neighbor < limit && probe.anchor != rows[at] {
                                links.push((at as u8, Link::new(index, neighbor)));
                            }
                        }
                    }
                },
            );
            links
        }));
    }
    found
}
