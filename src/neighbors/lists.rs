//! Lists of nearest rows, and the one rule that orders them.

use crate::Result;
use crate::data::{Duplicates, Row};
use crate::distance::ReducedDistance;
use crate::limits::filled;

/// Past this length, a binary search and one move beat shifting place by place.
const SHORT_LIST: usize = 16;

/// A row and how far away it is. Ordered by distance, then by position in the working order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Neighbor {
    /// How far away it is.
    pub rdist: ReducedDistance,
    /// Which row it is.
    pub row: Row,
}

impl Neighbor {
    /// Fills a place for which there is no row. Every real neighbour is nearer.
    pub const NONE: Self = Self {
        rdist: ReducedDistance::INFINITY,
        row: Row::MAX,
    };

    /// Whether this is a real row.
    #[inline]
    pub fn is_some(self) -> bool {
        self.row != Row::MAX
    }

    /// Takes its place in a sorted list of fixed length, if it is nearer than the last entry.
    /// The list must not hold it already.
    #[inline(always)]
    pub fn offer_to(self, places: &mut [Self]) -> bool {
        if places.last().is_none_or(|last| self >= *last) {
            return false;
        }
        let mut at = places.len() - 1;
        if at > SHORT_LIST {
            let last = at;
            at = places.partition_point(|&place| place < self);
            places.copy_within(at..last, at + 1);
        }
        while at > 0 && self < places[at - 1] {
            places[at] = places[at - 1];
            at -= 1;
        }
        places[at] = self;
        true
    }

    /// As [`Self::offer_to`], for a list that may hold it already.
    #[inline(always)]
    pub(super) fn offer_unless_held(self, places: &mut [Self]) {
        if places.last().is_some_and(|last| self < *last) && places.binary_search(&self).is_err() {
            self.offer_to(places);
        }
    }

    /// The real rows at the start of a sorted list.
    #[inline]
    pub fn found(places: &[Self]) -> &[Self] {
        match places.last() {
            Some(last) if !last.is_some() => &places[..places.partition_point(|n| n.is_some())],
            _ => places,
        }
    }
}

/// One list for each query, nearest first, padded with [`Neighbor::NONE`].
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Neighbors {
    pub(crate) places: Vec<Neighbor>,
    width: usize,
}

impl Neighbors {
    /// Empty lists with room for `width` rows each (at least 1).
    pub fn empty(n_queries: usize, width: usize) -> Result<Self> {
        let width = width.max(1);
        Ok(Self {
            places: filled("the neighbour lists", n_queries, width, Neighbor::NONE)?,
            width,
        })
    }

    /// The number of places in each list.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of lists.
    pub fn n_queries(&self) -> usize {
        self.places.len() / self.width
    }

    /// The neighbours of the query at this position.
    #[inline]
    pub fn of(&self, query: usize) -> &[Neighbor] {
        Neighbor::found(&self.places[query * self.width..][..self.width])
    }

    /// The nearest row to the query at this position, or [`Neighbor::NONE`] at infinite distance.
    #[inline]
    pub fn first(&self, query: usize) -> Neighbor {
        self.places[query * self.width]
    }

    /// All places of one list, padding included.
    #[inline]
    pub fn places_mut(&mut self, query: usize) -> &mut [Neighbor] {
        &mut self.places[query * self.width..][..self.width]
    }

    /// Each query's neighbours in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Neighbor]> {
        self.places.chunks_exact(self.width).map(Neighbor::found)
    }

    /// Merges in the lists that the same queries got from other rows.
    pub fn merge(&mut self, other: &Self) {
        other.offer_to(&mut self.places);
    }

    /// Offers each list to its query's share of `places`.
    pub(crate) fn offer_to(&self, places: &mut [Neighbor]) {
        let width = (places.len() / self.n_queries().max(1)).max(1);
        for (places, list) in places.chunks_exact_mut(width).zip(self.iter()) {
            list.iter().all(|neighbor| neighbor.offer_to(places));
        }
    }

    /// Lets in the duplicates of each row, where a search saw only the first of each group.
    pub(super) fn add_duplicates(&mut self, duplicates: &Duplicates) {
        let mut firsts = Vec::new();
        for places in self.places.chunks_exact_mut(self.width) {
            Neighbor::found(places).clone_into(&mut firsts);
            for &first in &firsts {
                let mut others = duplicates.of(first.row)[1..].iter();
                others.all(|&row| Neighbor { row, ..first }.offer_to(places));
            }
        }
    }

    /// The first `width` places of each list.
    pub fn truncated(&self, width: usize) -> Self {
        let width = width.clamp(1, self.width);
        let lists = self.places.chunks_exact(self.width);
        Self {
            places: lists.flat_map(|list| &list[..width]).copied().collect(),
            width,
        }
    }
}
