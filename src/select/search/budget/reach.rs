//! For each candidate row, the probes that it could come to answer.
//!
//! A probe lists only the candidates that are no farther than its few nearest members. So a move
//! touches a short list, and no distance is computed until the next round.

use std::ops::Range;

use crate::Result;
use crate::data::Row;
use crate::limits::reserved;
use crate::model::teacher::PackedNeighbor;

/// A probe within a candidate's reach.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Link {
    pub probe: u32,
    level: u32,
}

impl Link {
    #[inline(always)]
    pub fn new(probe: usize, candidate: PackedNeighbor) -> Self {
        Self {
            probe: probe as u32,
            level: candidate.level(),
        }
    }

    #[inline(always)]
    pub fn neighbor(self, candidate: Row) -> PackedNeighbor {
        PackedNeighbor::at_level(self.level, candidate)
    }
}

/// Each probe's nearest among some rows, nearest first, padded with [`PackedNeighbor::NONE`].
pub(super) struct Nearest {
    pub neighbors: Vec<PackedNeighbor>,
    pub depth: usize,
}

impl Nearest {
    /// The row nearest to a probe, or `Row::MAX`.
    pub fn owner(&self, probe: usize) -> Row {
        self.neighbors[probe * self.depth].row()
    }

    /// The last place of each list.
    pub fn limits(&self) -> impl Iterator<Item = PackedNeighbor> {
        (self.neighbors.chunks_exact(self.depth)).map(|list| list[self.depth - 1])
    }

    /// Drops the rows that lie beyond a probe's list in `other`.
    pub fn keep_within(&mut self, other: &Self) {
        for (list, limit) in (self.neighbors.chunks_exact_mut(self.depth)).zip(other.limits()) {
            let beyond = list.iter_mut().rev().take_while(|last| **last > limit);
            beyond.for_each(|last| *last = PackedNeighbor::NONE);
        }
    }

    fn for_each(&self, mut visit: impl FnMut(usize, PackedNeighbor)) {
        for (probe, list) in self.neighbors.chunks_exact(self.depth).enumerate() {
            let found = list
                .iter()
                .take_while(|&&near| near != PackedNeighbor::NONE);
            found.for_each(|&near| visit(probe, near));
        }
    }
}

/// The links of each row: none, unless it is a member or a candidate.
#[derive(Debug)]
pub(super) struct Reach {
    /// One allocation, which unlike many small ones goes back to the system after each round.
    links: Vec<Link>,
    /// Where each row's links are.
    spans: Vec<Range<u32>>,
    /// The rows that may join. They include the members that the round starts with.
    pub candidates: Vec<Row>,
}

impl Reach {
    /// Sorts the probes' lists by their rows, and leaves room for `spare` more links.
    pub fn gather(n_rows: usize, lists: &[&Nearest], spare: usize) -> Result<Self> {
        let mut spans = vec![0..0; n_rows];
        for nearest in lists {
            nearest.for_each(|_, near| spans[near.row() as usize].end += 1);
        }
        let mut total = 0;
        for span in &mut spans {
            (*span, total) = (total..total, total + span.end);
        }
        let mut links = reserved("the search for a subset", total as usize + spare, 1)?;
        links.resize(total as usize, Link::default());
        let mut reach = Self {
            links,
            spans,
            candidates: Vec::new(),
        };
        for nearest in lists {
            nearest.for_each(|probe, near| reach.push(near.row(), Link::new(probe, near)));
        }
        Ok(reach)
    }

    /// Adds a candidate, with room for so many links.
    pub fn admit(&mut self, row: Row, n_links: usize) {
        let start = self.links.len();
        self.spans[row as usize] = start as u32..start as u32;
        self.links.resize(start + n_links, Link::default());
        self.candidates.push(row);
    }

    /// Puts a link in the room that was left after the row's others.
    #[inline]
    pub fn push(&mut self, row: Row, link: Link) {
        let span = &mut self.spans[row as usize];
        self.links[span.end as usize] = link;
        span.end += 1;
    }

    #[inline]
    pub fn of(&self, row: Row) -> &[Link] {
        let span = &self.spans[row as usize];
        &self.links[span.start as usize..span.end as usize]
    }
}
