//! The one nearest row, for queries and rows that are first cut out into blocks of their own.
//!
//! The number of jobs then depends on how many rows take part, and not on the size of the table.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::block::Block;
use super::job::{Inputs, Job};
use super::parts::{Part, points};
use super::remote::RemoteRows;
use crate::Result;
use crate::data::{Labels, Row};
use crate::neighbors::{Engine, Finder, LocalFinder, Neighbor, Search, Side};

#[derive(Serialize, Deserialize)]
pub(super) struct Closest {
    among: Part,
    queries: Part,
    /// With a threshold, it is the search for near duplicates.
    threshold: Option<f64>,
}

impl Job for Closest {
    const NAME: &'static str = "comparing blocks";
    type Reply = Vec<Neighbor>;

    fn run(self, inputs: Inputs<'_>) -> Result<Vec<Neighbor>> {
        let points = points(
            &inputs.geometry,
            &inputs.blocks,
            &[&self.among, &self.queries],
        )?;
        drop(inputs.blocks);
        let all: Vec<Row> = (0..points.len() as Row).collect();
        let (among, queries) = all.split_at(self.among.len());
        if let Some(threshold) = self.threshold {
            return LocalFinder::new(&points, threshold, inputs.context).nearest(queries, among);
        }
        if let &[row] = among {
            let measured = |&query: &Row| Neighbor {
                rdist: points.rdist(query, row),
                row,
            };
            return Ok(queries.iter().map(measured).collect());
        }
        let engine = Engine::new(points, Labels::new(all.iter().map(|_| 0)), inputs.context);
        let lists = engine.nearest(queries, among, 1, Side::Any)?;
        Ok((0..queries.len()).map(|at| lists.first(at)).collect())
    }
}

/// For each of the ascending queries, the nearest of `among`, or [`Neighbor::NONE`].
pub(super) fn closest(
    remote: &RemoteRows<'_>,
    queries: &[Row],
    among: &[Row],
    threshold: Option<f64>,
) -> Result<Vec<Neighbor>> {
    if queries.is_empty() || among.is_empty() {
        return Ok(vec![Neighbor::NONE; queries.len()]);
    }
    let link = &remote.link;
    let cut_out = |rows: &[Row]| link.regroup(&remote.blocks, rows.chunks(link.block_rows));
    closest_in(remote, &cut_out(queries)?, &cut_out(among)?, threshold)
}

/// The same for blocks. The answers go block by block, and within each by ascending row.
pub(super) fn closest_in<'a>(
    remote: &RemoteRows<'a>,
    queries: &[Block<'a>],
    among: &[Block<'a>],
    threshold: Option<f64>,
) -> Result<Vec<Neighbor>> {
    let [asking, offered] =
        [queries, among].map(|blocks| blocks.iter().map(Block::ascending_rows).collect::<Vec<_>>());
    let mut found: Vec<Vec<Neighbor>> = asking
        .iter()
        .map(|rows| vec![Neighbor::NONE; rows.len()])
        .collect();
    let pairs = (0..queries.len() * among.len()).map(|at| (at / among.len(), at % among.len()));
    let plan = |_: &Vec<Vec<Neighbor>>, &(q, a): &(usize, usize)| {
        let job = Closest {
            among: Part::new(remote, &among[a], &offered[a]),
            queries: Part::new(remote, &queries[q], &asking[q]),
            threshold,
        };
        Ok(Some((
            job,
            vec![Arc::clone(&among[a].handle), Arc::clone(&queries[q].handle)],
        )))
    };
    remote
        .link
        .for_each(&mut found, pairs, plan, |found, (q, a), nearest| {
            keep_nearer(&mut found[q], nearest, &offered[a]);
        })?;
    Ok(found.concat())
}

/// Replaces each of `best` by a job's answer if that is nearer. The job numbered its rows as `rows` lists them.
pub(super) fn keep_nearer(best: &mut [Neighbor], answers: Vec<Neighbor>, rows: &[Row]) {
    for (best, near) in best.iter_mut().zip(answers) {
        if near.is_some() {
            let row = rows[near.row as usize];
            *best = Neighbor { row, ..near }.min(*best);
        }
    }
}
