//! One query's candidates, kept by their estimates until the end, when few are left to measure.
//!
//! The limit is guessed from the k-th least estimate. If the exact distances then show that it was
//! too low, the list says so, and the query is searched again without guessing.

use bytemuck::{cast, cast_slice};

use super::ranks::{Sorter, near_kth};
use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::distance::kernels::{Kernel, LANES, Lanes, Line, Margin, Mask, Words, first_lanes};
use crate::neighbors::Neighbor;
use crate::neighbors::join::Join;

/// The fewest candidates that arrive between two tightenings.
const LEAST_INTAKE: usize = 8;

/// `(a, b)` such that a row whose estimate is above `a * e + b` is very likely farther than one
/// whose estimate is `e`.
pub(in crate::neighbors) type Guess = (f32, f32);

/// No row whose estimate is above this can enter the list. It is finite, as every limit is.
#[inline(always)]
pub(super) fn proven_limit(margin: Margin, places: &[Neighbor]) -> f32 {
    margin.outer(places[places.len() - 1].rdist).min(f32::MAX)
}

pub(in crate::neighbors) struct Shortlist<'a> {
    query: Row,
    places: &'a mut [Neighbor],
    margin: Margin,
    guess: Option<Guess>,
    /// No row whose estimate is above this is wanted. It never rises.
    pub limit: f32,
    len: u32,
    /// The length at which the limit is next tightened.
    due: u32,
    /// The estimates' bits in the first half and the rows in the second, each of whole lines.
    cells: Vec<u32>,
}

/// Takes the exact distances of shortlists, with room that is kept from one to the next.
pub(in crate::neighbors) struct Reranker<'a> {
    join: &'a Join<'a>,
    cells: Vec<f64>,
    rdists: Vec<ReducedDistance>,
    sorter: Sorter,
    /// What finished lists leave to new ones.
    spare: Vec<Vec<u32>>,
}

impl<'a> Reranker<'a> {
    pub fn new(join: &'a Join<'a>) -> Self {
        Self {
            join,
            cells: Vec::new(),
            rdists: Vec::new(),
            sorter: Sorter::default(),
            spare: Vec::new(),
        }
    }

    /// A list that will improve `places`, which may hold some of the rows that it is offered.
    #[inline(always)]
    pub fn open<'p>(
        &mut self,
        query: Row,
        places: &'p mut [Neighbor],
        margin: Margin,
        guess: Option<Guess>,
    ) -> Shortlist<'p> {
        let k = places.len();
        Shortlist {
            query,
            margin,
            guess,
            limit: proven_limit(margin, places),
            places,
            len: 0,
            due: (k + guess.map_or(0, |_| k.max(LEAST_INTAKE))) as u32,
            cells: self.spare.pop().unwrap_or_default(),
        }
    }

    /// Fills the list's places, and says whether they are sure to be the nearest rows offered.
    #[inline(always)]
    pub fn close(&mut self, mut list: Shortlist<'_>) -> bool {
        self.finish(&mut list)
    }

    /// [`Self::close`] for a list that stays where it is.
    #[inline(always)]
    pub fn finish(&mut self, list: &mut Shortlist<'_>) -> bool {
        if list.len > 0 {
            self.review(list, true);
        }
        let cells = std::mem::take(&mut list.cells);
        if self.spare.len() < LANES {
            self.spare.push(cells);
        }
        list.proven_limit() <= list.limit
    }

    /// Measures all of `rows`, and moves the nearest to the places.
    #[inline(always)]
    pub fn settle<L: Lanes>(&mut self, l: L, query: Row, rows: &[Row], places: &mut [Neighbor]) {
        let Reranker {
            join,
            cells,
            rdists,
            sorter,
            ..
        } = self;
        (join.queries).rdists_across(
            (query, cells),
            (join.rows, rows),
            rdists,
            join.context.simd(),
        );
        let sorted = sorter.sort(l, rdists, rows, places.len());
        if places[0].is_some() {
            let nearest = sorted.iter().take(places.len());
            nearest.for_each(|neighbor| neighbor.offer_unless_held(places));
        } else {
            // The places are all alike: blank, or at a bound.
            let mut count = sorted.len().min(places.len());
            while count > 0 && sorted[count - 1].rdist > places[0].rdist {
                count -= 1;
            }
            places[..count].copy_from_slice(&sorted[..count]);
        }
    }

    #[inline(never)]
    fn review(&mut self, list: &mut Shortlist<'_>, is_last: bool) {
        self.join.context.simd().run(Review {
            reranker: self,
            list,
            is_last,
        });
    }
}

impl Shortlist<'_> {
    /// Takes a row if it is within the limit. Returns whether the limit may have changed.
    #[inline(always)]
    pub fn offer(&mut self, estimate: f32, row: Row, reranker: &mut Reranker<'_>) -> bool {
        let (at, half) = (self.len as usize, self.make_room(1));
        (self.cells[at], self.cells[half + at]) = (estimate.to_bits(), row);
        self.grow_by(u32::from(estimate <= self.limit), reranker)
    }

    /// Takes the lanes of `mask`, which are within the limit. Returns as [`Self::offer`] does.
    #[inline(always)]
    pub fn extend<L: Lanes>(
        &mut self,
        l: L,
        (estimates, rows): (Line, Words),
        mask: Mask,
        reranker: &mut Reranker<'_>,
    ) -> bool {
        let (at, half) = (self.len as usize, self.make_room(LANES));
        l.compress(cast(estimates), mask, &mut self.cells[at..]);
        l.compress(rows, mask, &mut self.cells[half + at..]);
        self.grow_by(mask.count_ones(), reranker)
    }

    #[inline(always)]
    fn grow_by(&mut self, count: u32, reranker: &mut Reranker<'_>) -> bool {
        self.len += count;
        let is_due = self.len >= self.due;
        if is_due {
            reranker.review(self, false);
        }
        is_due
    }

    /// Returns where the rows start.
    #[inline(always)]
    fn make_room(&mut self, count: usize) -> usize {
        if 2 * (self.len as usize + count) > self.cells.len() {
            self.reallocate(count);
        }
        self.cells.len() / 2
    }

    #[cold]
    fn reallocate(&mut self, count: usize) {
        let old = self.cells.len() / 2;
        let new = (self.due as usize + count)
            .max(old + old / 2)
            .next_multiple_of(LANES);
        self.cells.reserve_exact(2 * (new - old));
        self.cells.resize(2 * new, 0);
        self.cells.copy_within(old..2 * old, new);
    }

    #[inline(always)]
    fn proven_limit(&self) -> f32 {
        proven_limit(self.margin, self.places)
    }

    /// Lowers the limit to the guess from about the k-th estimate, and drops the rows beyond it.
    #[inline(always)]
    fn tighten<L: Lanes>(&mut self, l: L, (stretch, slack): Guess, spare: usize) {
        let (len, half) = (self.len as usize, self.cells.len() / 2);
        let (estimates, rows) = self.cells.split_at_mut(half);
        let values: &[f32] = cast_slice(&estimates[..len]);
        // As integers, the floats above 0 keep their order and the others are below them.
        let greatest = values
            .iter()
            .fold(0, |bits, x| (x.to_bits() as i32).max(bits));
        let kth = near_kth(
            l,
            values,
            (self.places.len(), spare),
            f32::from_bits(greatest as u32),
        );
        self.limit = self.limit.min(kth * stretch + slack);
        let (limit, mut kept) = (l.splat(self.limit), 0);
        for at in 0..len.div_ceil(LANES) {
            let [line, names] = [&*estimates, &*rows].map(|cells| Words(cells.as_chunks().0[at]));
            let mask = l.at_most(cast(line), limit) & first_lanes(len - at * LANES);
            l.compress(line, mask, &mut estimates[kept..]);
            l.compress(names, mask, &mut rows[kept..]);
            kept += mask.count_ones() as usize;
        }
        self.len = kept as u32;
    }

    /// As [`Reranker::settle`], where most candidates are far beyond a known bound.
    #[inline(always)]
    fn settle_in_turn(&mut self, join: &Join<'_>) {
        let (estimates, rows) = self.cells.split_at(self.cells.len() / 2);
        for (&estimate, &row) in estimates.iter().zip(rows).take(self.len as usize) {
            let bound = self.places[self.places.len() - 1].rdist;
            if f32::from_bits(estimate) <= self.margin.outer(bound)
                && let Some(rdist) = join.rdist_unless_above(self.query, row, bound)
            {
                Neighbor { rdist, row }.offer_unless_held(self.places);
            }
        }
    }
}

struct Review<'r, 'j, 'p> {
    reranker: &'r mut Reranker<'j>,
    list: &'r mut Shortlist<'p>,
    is_last: bool,
}

impl Kernel for Review<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, l: L) {
        let Self {
            reranker,
            list,
            is_last,
        } = self;
        let k = list.places.len();
        let spare = if is_last { k / 16 } else { k / 4 };
        if let Some(guess) = list.guess
            && list.len as usize > k + spare
        {
            list.tighten(l, guess, spare);
        }
        // So many candidates tie that only their distances can tell them apart.
        let is_crowded = list.len as usize > 5 * k + 3 * LANES;
        if is_last || is_crowded || list.guess.is_none() {
            if list.guess.is_none() && list.proven_limit() < f32::MAX {
                list.settle_in_turn(reranker.join);
            } else {
                let rows = &list.cells[list.cells.len() / 2..][..list.len as usize];
                reranker.settle(l, list.query, rows, list.places);
            }
            (list.len, list.limit) = (0, list.limit.min(list.proven_limit()));
        }
        let intake = list
            .guess
            .map_or(0, |_| (k - k / 4).max(list.len as usize / 2));
        list.due = list.len + intake.max(LEAST_INTAKE) as u32;
    }
}
