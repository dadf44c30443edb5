//! Which rows are offered a place in each round of the search.

use std::cmp::Reverse;

use super::Problem;
use super::reach::{Horizon, Reach};
use crate::Result;
use crate::data::Row;
use crate::neighbors::Search;
use crate::rng::Rng;

/// A probe lists the candidates that are no farther than this many members.
const DEPTH: usize = 8;
/// A round aims at this many links, or more if a member would get too few candidates.
const LINKS: usize = 1_200_000;
/// Beyond this many pairs of a row and a member, a round asks the engine instead of scanning.
const MAX_SCANNED_PAIRS: usize = 400_000_000;

pub(super) struct Rounds<'a> {
    problem: &'a Problem<'a>,
    /// The rows, those that have waited longest first.
    queue: Vec<Row>,
    least_per_member: usize,
}

impl<'a> Rounds<'a> {
    pub fn new(problem: &'a Problem<'a>, rng: &mut Rng) -> Self {
        let labels = problem.engine.labels();
        let mut queue: Vec<Row> = (0..labels.n_rows() as Row).collect();
        rng.shuffle(&mut queue);
        let plentiful = problem.probes.are_rows();
        if plentiful {
            // Not every row may get a turn, so those that many of their class are near go first.
            let mut followers = vec![0u32; queue.len()];
            for (near, &class) in problem.teacher.neighbors().iter().zip(labels.classes()) {
                for other in near.iter().filter(|other| labels.of(other.row) == class) {
                    followers[other.row as usize] += 1;
                }
            }
            queue.sort_by_key(|&row| Reverse(followers[row as usize]));
        }
        let least_per_member = if plentiful { 12 } else { 4 };
        Self {
            problem,
            queue,
            least_per_member,
        }
    }

    pub fn is_crowded(&self, n_members: usize) -> bool {
        self.problem.probes.are_rows() && self.queue.len() * n_members > MAX_SCANNED_PAIRS
    }

    /// The reach of the members and of fresh candidates, which are fewer unless `thorough`.
    pub fn next(&mut self, members: &[Row], thorough: bool, rng: &mut Rng) -> Result<Reach> {
        let Problem { engine, probes, .. } = self.problem;
        let mut taken = vec![false; self.queue.len()];
        members.iter().for_each(|&row| taken[row as usize] = true);
        let waiting = self
            .queue
            .iter()
            .copied()
            .filter(|&row| !taken[row as usize]);
        let reach = if self.is_crowded(members.len()) {
            let others = waiting.take(2 * members.len());
            let candidates = others.chain(members.iter().copied()).collect();
            Reach::of_nearest(engine, probes, candidates, 3 * DEPTH)?
        } else {
            let horizon = Horizon::new(engine, probes, members, DEPTH)?;
            let each = LINKS / (probes.len() * DEPTH.min(members.len()));
            let each = each.max(self.least_per_member) / if thorough { 1 } else { 3 };
            // So many around each member, which bounds the links and favours intricate regions.
            let mut room = vec![each; self.queue.len()];
            let has_room = |&row: &Row| {
                let owner = horizon.owner(row as usize * probes.per_row) as usize;
                let left = room.get_mut(owner).filter(|left| **left > 0);
                left.map(|left| *left -= 1).is_some()
            };
            let mut others: Vec<Row> = waiting.filter(has_room).collect();
            rng.shuffle(&mut others);
            let max_links = 3 * each * DEPTH * probes.len();
            Reach::within_horizon(engine, probes, &horizon, members, &others, max_links)?
        };
        reach
            .candidates
            .iter()
            .for_each(|&row| taken[row as usize] = true);
        self.queue.sort_by_key(|&row| taken[row as usize]);
        Ok(reach)
    }
}
