//! Finds the probes' nearest among many rows, through the engine.
//!
//! A probe that is a row gets exactly its nearest. Any other is measured against the nearest of the
//! rows that it lies between, which seldom misses one of its first few.

use rayon::prelude::*;

use super::reach::Nearest;
use crate::data::Row;
use crate::limits::filled;
use crate::model::teacher::{PackedNeighbor, Probes, nearest_as};
use crate::neighbors::{Engine, Neighbor, Search};
use crate::select::shared::membership;
use crate::{Result, Stage};

/// Each probe's `depth` nearest in `among`, which is not empty.
pub(super) fn nearest(
    engine: &Engine,
    probes: &Probes,
    among: &[Row],
    depth: usize,
    stage: &Stage<'_>,
) -> Result<Nearest> {
    if probes.are_rows() {
        let packed =
            |near: &Neighbor| PackedNeighbor::new(probes.unit.square(near.rdist) as f32, near.row);
        let (neighbors, depth) =
            nearest_as(engine, among, depth, (PackedNeighbor::NONE, packed), stage)?;
        return Ok(Nearest { neighbors, depth });
    }
    let (lists, depth) = nearest_as(engine, among, depth, (Row::MAX, |near| near.row), stage)?;
    let is_among = membership(engine.labels().n_rows(), among);
    let around = |row: Row| {
        let list = lists[row as usize * depth..][..depth].iter().copied();
        list.chain(is_among[row as usize].then_some(row))
    };
    let mut neighbors = filled(
        "the search for a subset",
        probes.len(),
        depth,
        PackedNeighbor::NONE,
    )?;
    let by_row = neighbors.par_chunks_mut(probes.per_row * depth);
    by_row
        .zip(probes.all.par_chunks(probes.per_row))
        .with_min_len(64)
        .try_for_each_init(Vec::new, |shortlist, (places, own)| {
            let anchor = own[0].anchor;
            shortlist.clear();
            shortlist.extend(around(anchor));
            own.iter()
                .for_each(|probe| shortlist.extend(around(probe.toward)));
            shortlist.retain(|&row| row != anchor && row != Row::MAX);
            shortlist.sort_unstable();
            shortlist.dedup();
            probes.unit.rank(engine, own, shortlist, |turn, order| {
                for (place, near) in places[turn * depth..][..depth].iter_mut().zip(order) {
                    *place = PackedNeighbor::at_level(near.level(), shortlist[near.row() as usize]);
                }
            });
            engine.context().check()
        })?;
    Ok(Nearest { neighbors, depth })
}
