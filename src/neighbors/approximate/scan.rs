//! Finds the nearest of the rows that each query meets, cell by cell.

use std::sync::{Mutex, PoisonError};

use super::Groups;
use super::cell::{Cell, Source};
use super::meeting::{Lists, Meeting};
use super::returns::{BothWays, Returns};
use crate::data::Row;
use crate::distance::kernels::{HEIGHT, LANES, Mask, WIDTH};
use crate::limits::ensure_room;
use crate::neighbors::Neighbor;
use crate::neighbors::join::Join;
use crate::neighbors::tree::Reranker;
use crate::runtime::{for_each, for_each_task};
use crate::{Result, Stage};

/// The most rows that meet a cell together, or whose lists one task opens or closes.
const BLOCK: usize = 12 * HEIGHT;
/// A cell with more pairs than this is shared among the threads.
const PAIRS_IN_TASK: usize = 1 << 22;

/// How much more room a guessed limit leaves than in a plain scan, where a recheck costs less.
const CAUTION: f32 = 1.2;

/// Whether a guest asks, and whether it may be found.
const KINDS: [(bool, bool); 3] = [(true, false), (false, true), (true, true)];

/// A query, and the places that its neighbours go to.
pub(super) type Asker<'p> = (Row, &'p mut [Neighbor]);

pub(super) struct CellScan<'a> {
    pub join: &'a Join<'a>,
    pub rows: Source<'a>,
    pub queries: Source<'a>,
    /// The rows that live in each cell.
    pub residents: &'a Groups,
    /// The same already packed, or else empty.
    pub packed: &'a [Cell],
    /// The rows that probe each cell first, and those that probe it later. The first tighten the limits.
    pub guests: [Groups; 2],
    pub both_ways: Option<BothWays<'a>>,
}

impl CellScan<'_> {
    /// One cell's share of so many units of progress.
    fn progress(&self, cell: usize, units: usize) -> usize {
        let n_cells = self.residents.len();
        (cell + 1) * units / n_cells - cell * units / n_cells
    }

    /// Fills the places, and advances `stage` by so many units. Near queries should be listed together.
    pub fn answer(
        &self,
        mut askers: Vec<Asker<'_>>,
        (stage, units): (&Stage<'_>, usize),
    ) -> Result<()> {
        let mut are_sure = self.pass(&mut askers, true, (stage, units))?.into_iter();
        askers.retain(|_| are_sure.next() == Some(false));
        self.pass(&mut askers, false, (stage, 0)).map(drop)
    }

    /// Says of each query whether its list is sure, as it is unless its limit was guessed.
    fn pass(
        &self,
        askers: &mut [Asker<'_>],
        guesses: bool,
        (stage, units): (&Stage<'_>, usize),
    ) -> Result<Vec<bool>> {
        let Some(k) = askers.first().map(|(_, places)| places.len()) else {
            return Ok(Vec::new());
        };
        ensure_room("the shortlists", askers.len() * (300 + 24 * k))?;
        let rows: Vec<Row> = askers.iter().map(|&(row, _)| row).collect();
        let lists = self.open(askers, &rows, guesses);
        for (guests, units) in self.guests.iter().zip([units / 4, units - units / 4]) {
            for_each_task(0..guests.len(), |cell| {
                self.visit(cell, guests.of(cell), &lists)?;
                stage.advance(self.progress(cell, units))
            })?;
        }

        let mut shortlists: Vec<_> = lists.shortlists;
        let mut are_sure = vec![true; rows.len()];
        for_each_task(
            shortlists.chunks_mut(BLOCK).zip(are_sure.chunks_mut(BLOCK)),
            |(lists, are_sure)| {
                let reranker = &mut Reranker::new(self.join);
                for (list, is_sure) in lists.iter_mut().zip(are_sure) {
                    *is_sure =
                        reranker.finish(list.get_mut().unwrap_or_else(PoisonError::into_inner));
                }
                self.join.context.check()
            },
        )?;
        Ok(are_sure)
    }

    fn open<'p>(&self, askers: &'p mut [Asker<'_>], rows: &[Row], guesses: bool) -> Lists<'p> {
        let (simd, nobody) = (self.join.context.simd(), Cell::new(self.rows, &[], &[]));
        let scanned = nobody.scanned(self.queries.sketch, simd);
        let mut parts: Vec<Vec<_>> = rows.chunks(BLOCK).map(|_| Vec::new()).collect();
        let tasks = askers
            .chunks_mut(BLOCK)
            .zip(rows.chunks(BLOCK))
            .zip(&mut parts);
        for_each(tasks, |((askers, rows), part)| {
            let (pairing, mut reranker) =
                (self.queries.pair(&scanned, rows), Reranker::new(self.join));
            part.extend(askers.iter_mut().enumerate().map(|(at, (row, places))| {
                let (margin, guess) = scanned.errors(&pairing, at, *row);
                Mutex::new(reranker.open(
                    *row,
                    places,
                    margin,
                    guess.filter(|_| guesses).map(with_caution),
                ))
            }));
        });
        let mut shortlists = Vec::with_capacity(rows.len());
        parts.into_iter().for_each(|part| shortlists.extend(part));
        Lists::new(rows.iter().copied(), shortlists, self.join.queries.len())
    }

    fn visit(&self, at: usize, guests: &[Row], lists: &Lists<'_>) -> Result<()> {
        let hosts = self.residents.of(at);
        if hosts.is_empty() || guests.is_empty() {
            return Ok(());
        }
        let is_offered = |row: Row| self.both_ways.is_none_or(|both| both.offered[row as usize]);
        let asks = |host: Row| self.both_ways.is_some() && lists.asks(host);
        let is_asked = hosts.iter().any(|&host| asks(host));
        // Rows of one home find each other as guests.
        let may_be_found = |guest: Row| {
            is_asked
                && is_offered(guest)
                && self
                    .both_ways
                    .is_some_and(|both| both.homes[guest as usize] != at as u32)
        };
        // The guests of each of the `KINDS`.
        let mut kinds = [const { Vec::new() }; 3];
        for &guest in guests {
            let own = (lists.asks(guest), may_be_found(guest));
            (KINDS.iter().position(|&kind| kind == own)).inspect(|&at| kinds[at].push(guest));
        }
        if kinds.iter().all(Vec::is_empty) {
            return Ok(());
        }

        let fresh =
            (self.packed.is_empty()).then(|| Cell::new(self.rows, hosts, self.join.classes));
        let cell = fresh.as_ref().unwrap_or_else(|| &self.packed[at]);
        let (offered, asking) = (masks(hosts, is_offered), masks(hosts, asks));
        let simd = self.join.context.simd();
        let scanned = cell.scanned(self.queries.sketch, simd);
        let returns = self
            .both_ways
            .filter(|_| kinds[1].len() + kinds[2].len() > 0);
        let returns = returns.map(|both| Returns::new(both, hosts, self.residents.len()));
        for (guests, (they_ask, are_found)) in kinds.iter().zip(KINDS) {
            let matters =
                |leaf: usize| (they_ask && offered[leaf] != 0) || (are_found && asking[leaf] != 0);
            let strips = (0..offered.len())
                .step_by(WIDTH)
                .map(|first| first..offered.len().min(first + WIDTH));
            let strips: Vec<_> = strips.filter(|strip| strip.clone().any(matters)).collect();
            let in_task = (PAIRS_IN_TASK / hosts.len()).max(1).next_multiple_of(BLOCK);
            for_each_task(guests.chunks(in_task), |guests| {
                let reranker = &mut Reranker::new(self.join);
                let mut coming = guests;
                self.queries
                    .coded
                    .inspect(|coded| coded.prefetch_rows(&guests[..guests.len().min(BLOCK)]));
                for guests in guests.chunks(BLOCK) {
                    coming = &coming[guests.len()..];
                    simd.run(Meeting {
                        join: self.join,
                        lists,
                        pairing: &self.queries.pair(&scanned, guests),
                        guests,
                        coming: (&coming[..coming.len().min(BLOCK)], self.queries.coded),
                        leaves: &cell.leaves,
                        offered: &offered,
                        returns: returns.as_ref().filter(|_| are_found),
                        strips: &strips,
                        reranker,
                    });
                }
                self.join.context.check()
            })?;
        }
        Ok(())
    }
}

fn with_caution((stretch, slack): (f32, f32)) -> (f32, f32) {
    (1.0 + CAUTION * (stretch - 1.0), CAUTION * slack)
}

/// For each leaf of these rows, the lanes that pass a test.
fn masks(rows: &[Row], test: impl Fn(Row) -> bool) -> Vec<Mask> {
    let mask = |rows: &[Row]| {
        rows.iter()
            .rev()
            .fold(0, |mask, &row| mask << 1 | Mask::from(test(row)))
    };
    rows.chunks(LANES).map(mask).collect()
}
