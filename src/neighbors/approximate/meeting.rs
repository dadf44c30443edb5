//! Some rows that probe a cell meet the rows that live in it, and each side's shortlists get their
//! candidates.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::returns::Returns;
use crate::data::Row;
use crate::distance::kernels::{
    CodedRows, HEIGHT, Kernel, LANES, Lanes, Leaves, Line, Mask, Reducer, WIDTH, lanes_of,
};
use crate::neighbors::join::Join;
use crate::neighbors::tree::{Pairing, Reranker, Shortlist};
use crate::runtime::locked;

const MOST_FINDS: usize = 64;
const NO_LIST: u32 = u32::MAX;

/// The shortlists of the queries, which any thread may add to.
pub(super) struct Lists<'a> {
    pub shortlists: Vec<Mutex<Shortlist<'a>>>,
    /// Indexed by row: where its list is, and a copy of that list's limit that needs no lock.
    entries: Vec<(u32, AtomicU32)>,
}

impl<'a> Lists<'a> {
    /// The shortlists of these rows in turn, which are some of `n_rows`.
    pub fn new(
        rows: impl Iterator<Item = Row>,
        shortlists: Vec<Mutex<Shortlist<'a>>>,
        n_rows: usize,
    ) -> Self {
        let none = || (NO_LIST, f32::NEG_INFINITY.to_bits().into());
        let mut entries: Vec<_> = std::iter::repeat_with(none).take(n_rows).collect();
        for ((row, list), at) in rows.zip(&shortlists).zip(0..) {
            entries[row as usize] = (at, locked(list).limit.to_bits().into());
        }
        Self {
            shortlists,
            entries,
        }
    }

    #[inline]
    pub fn asks(&self, row: Row) -> bool {
        self.entries[row as usize].0 != NO_LIST
    }

    #[inline(always)]
    fn limit(&self, row: Row) -> f32 {
        f32::from_bits(self.entries[row as usize].1.load(Relaxed))
    }

    #[inline(always)]
    fn list(&self, row: Row) -> &Mutex<Shortlist<'a>> {
        &self.shortlists[self.entries[row as usize].0 as usize]
    }

    /// Lets `add` at a row's list, and returns its limit. `add` says whether that may have changed.
    #[inline(always)]
    fn update(&self, row: Row, add: impl FnOnce(&mut Shortlist<'a>) -> bool) -> f32 {
        let (mut list, limit) = (locked(self.list(row)), &self.entries[row as usize].1);
        if add(&mut list) {
            limit.store(list.limit.to_bits(), Relaxed);
        }
        list.limit
    }
}

pub(super) struct Meeting<'s, 'p, 'j> {
    pub join: &'s Join<'s>,
    pub lists: &'s Lists<'p>,
    pub pairing: &'s Pairing<'s>,
    /// The probing rows.
    pub guests: &'s [Row],
    /// The guests of the next meeting, and the codes that it will want in the cache.
    pub coming: (&'s [Row], Option<&'s CodedRows>),
    pub leaves: &'s Leaves,
    /// For each leaf, its rows that the guests may find.
    pub offered: &'s [Mask],
    /// Given if the cell's rows may find the guests.
    pub returns: Option<&'s Returns<'s>>,
    /// The strips in which anyone may find anyone.
    pub strips: &'s [Range<usize>],
    pub reranker: &'s mut Reranker<'j>,
}

/// A meeting with the limits that are in hand.
struct Limited<'s, 'p, 'j> {
    meeting: Meeting<'s, 'p, 'j>,
    guest_limits: Vec<f32>,
    lane_limits: [Line; WIDTH],
    /// How many of the coming guests are asked for before each tile.
    fetched_at_once: usize,
    /// What the guests have found. Their lists lie anywhere, so many are fetched together.
    finds: Vec<Find>,
}

struct Find {
    estimates: Line,
    guest: usize,
    leaf: usize,
    mask: Mask,
}

impl Limited<'_, '_, '_> {
    #[inline(always)]
    fn deliver<L: Lanes>(&mut self, l: L) {
        let Meeting {
            lists,
            guests,
            leaves,
            ..
        } = self.meeting;
        for finds in self.finds.chunk_by(|a, b| a.guest == b.guest) {
            let reranker = &mut *self.meeting.reranker;
            self.guest_limits[finds[0].guest] = lists.update(
                guests[finds[0].guest],
                #[inline(always)]
                |list| {
                    let mut has_changed = false;
                    for &Find {
                        estimates,
                        leaf,
                        mask,
                        ..
                    } in finds
                    {
                        let mask = mask & l.at_most(estimates, l.splat(list.limit));
                        has_changed |=
                            list.extend(l, (estimates, leaves.members[leaf].rows), mask, reranker);
                    }
                    has_changed
                },
            );
        }
        self.finds.clear();
    }
}

impl Kernel for Meeting<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let (lists, leaves, pairing, strips) = (self.lists, self.leaves, self.pairing, self.strips);
        let mut limited = Limited {
            guest_limits: self.guests.iter().map(|&row| lists.limit(row)).collect(),
            lane_limits: [Line([f32::NEG_INFINITY; LANES]); WIDTH],
            fetched_at_once: HEIGHT.div_ceil(strips.len().max(1)),
            finds: Vec::with_capacity(MOST_FINDS + HEIGHT * WIDTH),
            meeting: self,
        };
        for strip in strips {
            if limited.meeting.returns.is_some() {
                for (limits, leaf) in limited.lane_limits.iter_mut().zip(strip.clone()) {
                    limits.0 = leaves.members[leaf].rows.0.map(|row| lists.limit(row));
                }
            }
            pairing.fold(l, strip.clone(), &mut limited);
        }
        limited.deliver(l);
    }
}

impl Reducer for Limited<'_, '_, '_> {
    #[inline(always)]
    fn query_limit(&self, query: usize) -> f32 {
        self.guest_limits[query]
    }

    #[inline(always)]
    fn lane_limits(&self, leaf: usize) -> Line {
        self.lane_limits[leaf % WIDTH]
    }

    #[inline(always)]
    fn before_tile<L: Lanes>(&mut self, l: L) {
        let (rows, Some(coded)) = &mut self.meeting.coming else {
            return;
        };
        for &row in rows
            .split_off(..self.fetched_at_once.min(rows.len()))
            .unwrap_or_default()
        {
            coded.prefetch(l, row);
            l.hint(&self.meeting.lists.entries[row as usize]);
        }
    }

    #[inline(always)]
    fn take<L: Lanes>(&mut self, l: L, query: usize, leaf: usize, mask: Mask, low: Line, _: Line) {
        let Meeting { join, lists, .. } = self.meeting;
        let (guest, members) = (
            self.meeting.guests[query],
            &self.meeting.leaves.members[leaf],
        );
        let allowed = mask & !join.exclude(guest).lanes(l, members);
        let wanted = l.at_most(low, l.splat(self.guest_limits[query]));
        let found = wanted & allowed & self.meeting.offered[leaf];
        if found != 0 {
            l.hint(lists.list(guest));
            self.finds.push(Find {
                estimates: low,
                guest: query,
                leaf,
                mask: found,
            });
            if self.finds.len() >= MOST_FINDS {
                self.deliver(l);
            }
        }
        let Some(returns) = self.meeting.returns else {
            return;
        };
        let (limits, reranker) = (
            &mut self.lane_limits[leaf % WIDTH],
            &mut *self.meeting.reranker,
        );
        let finders = l.at_most(low, *limits) & allowed;
        if finders != 0 {
            for lane in lanes_of(finders & !returns.to(guest, leaf)) {
                let host = members.rows.0[lane];
                limits.0[lane] =
                    lists.update(host, |list| list.offer(low.0[lane], guest, reranker));
            }
        }
    }
}
