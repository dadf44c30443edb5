//! The queries of one block among its own rows, or those of each of two blocks among the other's.

use super::gathered::{Gathered, RowRef};
use super::job::Inputs;
use super::ledger::{
    ASKS, Count, JobBlock, OFFERED, Place, Probes, Question, RowInfo, Strategy, add_update,
};
use super::prune::prune;
use crate::data::Row;
use crate::neighbors::approximate::{Groups, Roles};
use crate::neighbors::{JoinSide, Neighbor, Neighbors, Search, Side};
use crate::{Error, Result, Table};

/// One block's queries and offered rows, numbered as in the job's engine.
#[derive(Default)]
struct LocalSide {
    queries: Vec<Row>,
    offered: Vec<Row>,
    /// Whether every query is offered too.
    offers_queries: bool,
}

/// The rows that take part in a job.
struct Rows {
    gathered: Gathered,
    blocks: Vec<JobBlock>,
    sides: Vec<LocalSide>,
    /// For each row of the engine, its block and its position there. If a row is in both blocks, it
    /// is the block in which it is a query.
    places: Vec<(usize, usize)>,
}

/// What the queries of each block find.
pub(super) fn search(
    inputs: Inputs<'_>,
    mut blocks: Vec<JobBlock>,
    question: Question,
) -> Result<[Vec<u8>; 2]> {
    let fits = |(table, own): (&Table, &JobBlock)| {
        let RowInfo {
            rows,
            classes,
            roles,
            ..
        } = &own.info;
        [rows.len(), classes.len(), roles.len(), own.limits.len()] == [table.n_rows(); 4]
    };
    if inputs.blocks.len() != blocks.len() || !inputs.blocks.iter().zip(&blocks).all(fits) {
        return Err(Error::Malformed("request: it does not fit its blocks"));
    }
    if let Question::Counts
    | Question::Nearest {
        strategy: Strategy::Exact,
        ..
    } = question
    {
        prune(&inputs, &mut blocks, matches!(question, Question::Counts));
    }
    let has = |own: &JobBlock, role: u8| own.info.roles.iter().any(|has| has & role != 0);
    let mut updates = [Vec::new(), Vec::new()];
    if (blocks.iter().zip(blocks.iter().rev()))
        .any(|(one, other)| has(one, ASKS) && has(other, OFFERED))
    {
        let rows = Rows::new(inputs, blocks)?;
        match question {
            Question::Nearest { k, side, strategy } => match strategy {
                Strategy::Exact => rows.nearest((k, side), &mut updates),
                Strategy::Scan => rows.scan((k, side), &mut updates),
                Strategy::Probe(probes) => rows.probe(probes, (k, side), &mut updates),
            },
            Question::Counts => rows.count(&mut updates),
        }?;
    }
    Ok(updates)
}

impl LocalSide {
    /// If nearly all offered rows are queries, the rest become queries too, which halves a scan.
    fn join_side(&self) -> JoinSide<'_> {
        let nearly_all = self.offers_queries && 4 * self.queries.len() >= 3 * self.offered.len();
        JoinSide {
            queries: if nearly_all {
                &self.offered
            } else {
                &self.queries
            },
            offered: &self.offered,
        }
    }
}

impl Rows {
    fn new(inputs: Inputs<'_>, blocks: Vec<JobBlock>) -> Result<Self> {
        let row_refs = |JobBlock { info, .. }: &JobBlock| -> Vec<RowRef> {
            let positions = (0..info.rows.len()).filter(|&at| info.roles[at] != 0);
            let row_ref = |at: usize| RowRef {
                position: at as u32,
                row: info.rows[at],
                class: info.classes[at],
            };
            positions.map(row_ref).collect()
        };
        let row_refs: Vec<_> = blocks.iter().map(row_refs).collect();
        let gathered = inputs.gather(&row_refs)?;
        let (mut sides, mut places) = (Vec::new(), vec![None; gathered.len()]);
        let mut locals = gathered.in_given_order.iter();
        for (block, (own, row_refs)) in blocks.iter().zip(&row_refs).enumerate() {
            let mut side = LocalSide {
                offers_queries: true,
                ..LocalSide::default()
            };
            for (row_ref, &row) in row_refs.iter().zip(&mut locals) {
                let (at, place) = (row_ref.position as usize, &mut places[row as usize]);
                let role = own.info.roles[at];
                side.queries.extend((role & ASKS != 0).then_some(row));
                side.offered.extend((role & OFFERED != 0).then_some(row));
                side.offers_queries &= role != ASKS;
                if role & ASKS != 0 || place.is_none() {
                    *place = Some((block, at));
                }
            }
            sides.push(side);
        }
        let places = places.into_iter().flatten().collect();
        Ok(Self {
            gathered,
            blocks,
            sides,
            places,
        })
    }

    /// Something of each row of the engine, from its block and position.
    fn by_row<T>(&self, of: impl Fn(&JobBlock, usize) -> T) -> Vec<T> {
        (self
            .places
            .iter()
            .map(|&(block, at)| of(&self.blocks[block], at)))
        .collect()
    }

    fn keep(&self, row: Row, list: &[Neighbor], updates: &mut [Vec<u8>; 2]) {
        let (block, at) = self.places[row as usize];
        if self.blocks[block].info.roles[at] & ASKS != 0 {
            for &near in list {
                let row = self.gathered.global(near.row);
                add_update(
                    &mut updates[block],
                    at as u32,
                    Place::from(Neighbor { row, ..near }),
                );
            }
        }
    }

    fn nearest(&self, (k, side): (usize, Side), updates: &mut [Vec<u8>; 2]) -> Result<()> {
        let (engine, mut keep) = (&self.gathered.engine, |row, list: &[Neighbor]| {
            self.keep(row, list, updates);
        });
        if let [one, other] = &self.sides[..] {
            let limits = self.by_row(|own, at| own.limits[at]);
            return engine.nearest_across(
                [one, other].map(LocalSide::join_side),
                (k, side),
                &limits,
                keep,
            );
        }
        let LocalSide {
            queries, offered, ..
        } = &self.sides[0];
        let lists = engine.nearest(queries, offered, k, side)?;
        (queries.iter().zip(lists.iter())).for_each(|(&row, list)| keep(row, list));
        Ok(())
    }

    fn scan(&self, wanted: (usize, Side), updates: &mut [Vec<u8>; 2]) -> Result<()> {
        for (side, facing) in self.sides.iter().zip(self.sides.iter().rev()) {
            let lists =
                (self.gathered.engine).nearest_to_few(&side.queries, &facing.offered, wanted)?;
            (side.queries.iter().zip(lists.iter()))
                .for_each(|(&row, list)| self.keep(row, list, updates));
        }
        Ok(())
    }

    fn probe(
        &self,
        probes: Probes,
        (k, side): (usize, Side),
        updates: &mut [Vec<u8>; 2],
    ) -> Result<()> {
        // Each block has its own copy of every cell, and its rows probe those of the other.
        let n_blocks = self.blocks.len() as u32;
        let copy = |cell: u32, block: usize| cell * n_blocks + block as u32;
        let homes: Vec<u32> = (self.places.iter())
            .map(|&(block, at)| copy(self.blocks[block].info.homes[at], block))
            .collect();
        let mut is_occupied = vec![false; probes.n_cells * n_blocks as usize];
        let mut probed = Groups::default();
        homes
            .iter()
            .for_each(|&home| is_occupied[home as usize] = true);
        for &(block, at) in &self.places {
            let cells = self.blocks[block].info.probes.of(at).iter();
            let cells = cells.map(|&cell| copy(cell, self.blocks.len() - 1 - block));
            probed.push(cells.filter(|&cell| is_occupied[cell as usize]));
        }

        let all = |rows: fn(&LocalSide) -> &Vec<Row>| -> Vec<Row> {
            self.sides.iter().flat_map(rows).copied().collect()
        };
        let (queries, among) = (&all(|side| &side.queries), &all(|side| &side.offered));
        let mut lists = Neighbors::empty(queries.len(), k)?;
        for (places, &row) in lists.places.chunks_exact_mut(k).zip(queries) {
            let (block, at) = self.places[row as usize];
            places.fill(Neighbor {
                rdist: self.blocks[block].limits[at],
                ..Neighbor::NONE
            });
        }
        let roles = Roles {
            queries,
            among,
            both_ways: probes.both_ways,
            radius: probes.radius,
        };
        let cells = (&homes[..], &probed, is_occupied.len());
        self.gathered
            .engine
            .scan_probes(cells, (roles, side), &mut lists.places)?;
        (queries.iter().zip(lists.iter())).for_each(|(&row, list)| self.keep(row, list, updates));
        Ok(())
    }

    fn count(&self, updates: &mut [Vec<u8>; 2]) -> Result<()> {
        let radii = self.by_row(|own, at| own.limits[at]);
        let is_weighted = !self.blocks[0].info.weights.is_empty();
        let weights = is_weighted.then(|| self.by_row(|own, at| own.info.weights[at]));
        for (side, facing) in self.sides.iter().zip(self.sides.iter().rev()) {
            let engine = &self.gathered.engine;
            let counts =
                engine.local_counts(&side.queries, &facing.offered, &radii, weights.as_deref())?;
            for ((&row, reach), cover) in side.queries.iter().zip(counts.reach).zip(counts.cover) {
                let (block, at) = self.places[row as usize];
                if reach > 0 || cover > 0 {
                    add_update(&mut updates[block], at as u32, Count { reach, cover });
                }
            }
        }
        Ok(())
    }
}
