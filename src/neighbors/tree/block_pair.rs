//! One block of queries meets one block of leaves, and each side's shortlists get their candidates.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use bytemuck::cast;

use super::pairing::{Pairing, Scanned};
use super::shortlist::{Reranker, Shortlist};
use crate::data::Row;
use crate::distance::kernels::{Kernel, LANES, Lanes, Leaves, Line, Mask, Reducer, WIDTH, Words};
use crate::neighbors::Neighbor;
use crate::neighbors::join::Exclude;
use crate::runtime::locked;

/// Some queries, whose lists any thread may add to. The order of the offers does not matter.
pub(super) struct QueryLists<'a> {
    pub rows: &'a [Row],
    lists: Mutex<Vec<Shortlist<'a>>>,
    /// A copy of each list's limit that needs no lock.
    limits: Vec<AtomicU32>,
}

impl<'a> QueryLists<'a> {
    pub fn new(
        (rows, places): (&'a [Row], &'a mut [Neighbor]),
        (scanned, pairing): (&Scanned<'_>, &Pairing<'_>),
        guesses: bool,
        reranker: &mut Reranker<'_>,
    ) -> Self {
        let open = |(at, (places, &row)): (usize, (&'a mut [Neighbor], &Row))| {
            let (margin, guess) = scanned.errors(pairing, at, row);
            reranker.open(row, places, margin, guess.filter(|_| guesses))
        };
        let k = places.len() / rows.len();
        let lists: Vec<_> = places
            .chunks_exact_mut(k)
            .zip(rows)
            .enumerate()
            .map(open)
            .collect();
        let limits = lists.iter().map(|list| list.limit);
        Self {
            rows,
            limits: limits.map(|limit| limit.to_bits().into()).collect(),
            lists: Mutex::new(lists),
        }
    }

    /// Fills the places, and says of each query whether its list is sure.
    pub fn close(self, reranker: &mut Reranker<'_>) -> Vec<bool> {
        let lists = self
            .lists
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        lists.into_iter().map(|list| reranker.close(list)).collect()
    }

    #[inline(never)]
    fn receive(&self, hits: &mut Hits, reranker: &mut Reranker<'_>) {
        let mut lists = locked(&self.lists);
        let [owners, estimates, rows] = &hits.columns;
        for ((&owner, &estimate), &row) in owners.iter().zip(estimates).zip(rows).take(hits.len) {
            let list = &mut lists[owner as usize];
            if list.offer(f32::from_bits(estimate), row, reranker) {
                self.limits[owner as usize].store(list.limit.to_bits(), Relaxed);
            }
        }
        hits.len = 0;
    }
}

/// Candidates on their way to the lists of one block: whose they are, their estimates and their rows.
#[derive(Default)]
pub(super) struct Hits {
    columns: [Vec<u32>; 3],
    len: usize,
}

impl Hits {
    #[inline(always)]
    fn extend<L: Lanes>(&mut self, l: L, columns: [Words; 3], mask: Mask) {
        if self.len + LANES > self.columns[0].len() {
            self.grow();
        }
        for (column, words) in self.columns.iter_mut().zip(columns) {
            l.compress(words, mask, &mut column[self.len..]);
        }
        self.len += mask.count_ones() as usize;
    }

    #[cold]
    fn grow(&mut self) {
        (self.columns.iter_mut()).for_each(|column| column.resize(2 * self.len + 16 * LANES, 0));
    }
}

pub(super) struct BlockPair<'s, 'a, 'b, 'j> {
    pub pairing: &'s Pairing<'s>,
    pub queries: &'s QueryLists<'a>,
    pub excludes: &'s [Exclude],
    pub leaves: &'s Leaves,
    pub range: Range<usize>,
    /// The lists of the leaves' rows, if they are queries too. No row may have been removed.
    pub others: Option<&'s QueryLists<'b>>,
    /// For each leaf in hand, the position of its first row in `others`, and its rows' limits.
    pub starts: [u32; WIDTH],
    pub lane_limits: [Line; WIDTH],
    pub hits: &'s mut [Hits; 2],
    pub reranker: &'s mut Reranker<'j>,
}

impl Kernel for BlockPair<'_, '_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, l: L) {
        let (range, pairing) = (self.range.clone(), self.pairing);
        let mut start = 0;
        for first in range.clone().step_by(WIDTH) {
            let strip = first..range.end.min(first + WIDTH);
            if let Some(others) = self.others {
                for (j, live) in self.leaves.live[strip.clone()].iter().enumerate() {
                    let limits = self.lane_limits[j]
                        .0
                        .iter_mut()
                        .zip(&others.limits[start..]);
                    limits
                        .for_each(|(limit, shared)| *limit = f32::from_bits(shared.load(Relaxed)));
                    self.starts[j] = start as u32;
                    start += live.count_ones() as usize;
                }
            }
            pairing.fold(l, strip, &mut self);
            let [own, theirs] = &mut *self.hits;
            if own.len > 0 {
                self.queries.receive(own, self.reranker);
            }
            if let Some(others) = self.others.filter(|_| theirs.len > 0) {
                others.receive(theirs, self.reranker);
            }
        }
    }
}

impl Reducer for BlockPair<'_, '_, '_, '_> {
    #[inline(always)]
    fn query_limit(&self, query: usize) -> f32 {
        f32::from_bits(self.queries.limits[query].load(Relaxed))
    }

    #[inline(always)]
    fn lane_limits(&self, leaf: usize) -> Line {
        self.lane_limits[leaf % WIDTH]
    }

    #[inline(always)]
    fn take<L: Lanes>(&mut self, l: L, query: usize, leaf: usize, mask: Mask, low: Line, _: Line) {
        let members = &self.leaves.members[leaf];
        let allowed = mask & !self.excludes[query].lanes(l, members);
        let own = l.at_most(low, l.splat(self.query_limit(query)));
        let asking = Words([query as u32; LANES]);
        self.hits[0].extend(l, [asking, cast(low), members.rows], own & allowed);
        if self.others.is_some() {
            let theirs = l.at_most(low, self.lane_limits[leaf % WIDTH]);
            let start = self.starts[leaf % WIDTH];
            let owners = Words(std::array::from_fn(|lane| start + lane as u32));
            let row = Words([self.queries.rows[query]; LANES]);
            self.hits[1].extend(l, [owners, cast(low), row], theirs & allowed);
        }
    }
}
