//! Which rows are offered a place in each round of the search.

use std::cmp::Reverse;

use super::effort::{DEPTH, Effort};
use super::problem::Problem;
use super::reach::Reach;
use super::{scan, shortlist};
use crate::data::Row;
use crate::neighbors::Search;
use crate::rng::Rng;
use crate::select::shared::membership;
use crate::{Result, Stage};

/// A probe's shortlist has so many members, and as many candidates as lie on average within the
/// first few of them. Farther ones seldom come to answer it.
const SHORTLISTED_MEMBERS: usize = 6;
const RIVALLED_MEMBERS: usize = 3;

pub(super) struct Rounds {
    /// The candidates, those that have waited longest first.
    queue: Vec<Row>,
}

impl Rounds {
    pub fn new(problem: &Problem<'_>, rng: &mut Rng) -> Self {
        let mut queue = problem.candidates.clone();
        rng.shuffle(&mut queue);
        if problem.probes.are_rows() {
            // Not every row may get a turn, so those that many of their class are near go first.
            queue.sort_by_key(|&row| Reverse(problem.followers[row as usize]));
        }
        Self { queue }
    }

    /// Moves some rows to the front, but no more than `most`, so that the others still get a turn.
    pub fn favour(&mut self, mut most: usize, is_favoured: impl Fn(Row) -> bool) {
        let (front, back): (Vec<Row>, Vec<Row>) = self.queue.iter().partition(|&&row| {
            let moves = most > 0 && is_favoured(row);
            most -= usize::from(moves);
            moves
        });
        self.queue = [front, back].concat();
    }

    /// The units by which a round advances its stage: each row meets the members, then the others.
    pub fn steps(problem: &Problem<'_>) -> usize {
        2 * problem.engine.labels().n_rows()
    }

    /// The reach of the members and of fresh candidates, which are fewer unless `thorough`.
    pub fn next(
        &mut self,
        problem: &Problem<'_>,
        members: &[Row],
        thorough: bool,
        rng: &mut Rng,
        stage: &Stage<'_>,
    ) -> Result<Reach> {
        let Problem { engine, probes, .. } = problem;
        let n_rows = engine.labels().n_rows();
        let effort = Effort::new(problem, members.len(), thorough);
        let members = &problem.with_fixed(members);
        let mut taken = membership(n_rows, members);
        let waiting = self
            .queue
            .iter()
            .copied()
            .filter(|&row| !taken[row as usize]);
        let nearest = if effort.scans {
            scan::nearest(engine, probes, members, DEPTH, stage)?
        } else {
            shortlist::nearest(engine, probes, members, SHORTLISTED_MEMBERS, stage)?
        };
        // Taking this many around each member bounds the links, and favours intricate regions.
        let mut room = vec![effort.each; n_rows];
        let has_room = |&row: &Row| {
            let owner = nearest.owner(row as usize * probes.per_row) as usize;
            let left = room.get_mut(owner).filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_some()
        };
        let mut others: Vec<Row> = waiting.filter(has_room).collect();
        rng.shuffle(&mut others);
        let mut reach = if others.is_empty() {
            stage.advance(n_rows)?;
            Reach::gather(n_rows, &[&nearest], 0)?
        } else if effort.scans {
            scan::reach(engine, probes, &nearest, (&others, effort.max_links), stage)?
        } else {
            let depth =
                (RIVALLED_MEMBERS * others.len().max(members.len())).div_ceil(members.len());
            let mut rivals = shortlist::nearest(engine, probes, &others, depth, stage)?;
            rivals.keep_within(&nearest);
            let mut reach = Reach::gather(n_rows, &[&nearest, &rivals], 0)?;
            reach.candidates = others;
            reach
        };
        reach.candidates.extend(members);
        (reach.candidates).retain(|row| problem.fixed.binary_search(row).is_err());
        reach
            .candidates
            .iter()
            .for_each(|&row| taken[row as usize] = true);
        self.queue.sort_by_key(|&row| taken[row as usize]);
        Ok(reach)
    }
}
