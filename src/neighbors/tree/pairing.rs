//! A block of queries and a tree's leaves, in bytes where that is quicker and else in f32.

use std::ops::Range;

use super::nodes::Tree;
use super::shortlist::Guess;
use crate::Simd;
use crate::data::Row;
use crate::distance::kernels::{
    CodedQueries, Codes, Lanes, Leaves, Margin, QueryBlock, Reducer, Sketch, Tiles,
};

/// A tree's leaves, ready to be scanned by the rows of some sketch.
pub(in crate::neighbors) struct Scanned<'a> {
    pub sketch: &'a Sketch,
    pub leaves: &'a Leaves,
    pub driver: Driver<'a>,
    pub simd: Simd,
}

pub(in crate::neighbors) enum Driver<'a> {
    Singles(Tiles<'a>),
    Bytes(&'a Codes),
}

pub(in crate::neighbors) enum Pairing<'a> {
    Singles(&'a Tiles<'a>, QueryBlock),
    Bytes(&'a Codes, &'a Leaves, CodedQueries<'a>),
}

impl<'a> Scanned<'a> {
    /// The tree was built from `own`, and `sketch` is that of the queries.
    pub fn new(tree: &'a Tree, own: &Sketch, sketch: &'a Sketch, simd: Simd) -> Self {
        let codes = own
            .has_codes_for_sketch(sketch)
            .then(|| tree.codes(own, simd));
        let driver = (codes.flatten())
            .map_or_else(|| Driver::Singles(tree.tiles(own, sketch)), Driver::Bytes);
        Self {
            sketch,
            leaves: &tree.leaves,
            driver,
            simd,
        }
    }

    /// Takes the coordinates of each query in turn.
    pub(super) fn pair(&self, queries: impl ExactSizeIterator<Item: AsRef<[f32]>>) -> Pairing<'_> {
        match &self.driver {
            Driver::Singles(tiles) => {
                Pairing::Singles(tiles, QueryBlock::new(self.sketch, queries))
            }
            Driver::Bytes(codes) => {
                Pairing::Bytes(codes, self.leaves, codes.pack(queries, self.simd))
            }
        }
    }

    /// As [`Self::pair`] for some rows. `own` are the leaves that hold just these, if there are any.
    pub fn pair_rows(&self, rows: &[Row], own: Option<Range<usize>>) -> Pairing<'_> {
        match (&self.driver, own) {
            (Driver::Bytes(codes), Some(own)) => {
                Pairing::Bytes(codes, self.leaves, codes.pack_own(self.leaves, own))
            }
            _ => self.pair(rows.iter().map(|&row| self.sketch.query(row))),
        }
    }

    /// The margin of the query at a position, and the guess for its low estimates if there can be one.
    pub fn errors(&self, pairing: &Pairing<'_>, at: usize, row: Row) -> (Margin, Option<Guess>) {
        let (margin, (share, amount)) = match pairing {
            Pairing::Singles(_, queries) => (
                self.sketch.margin(&self.sketch.row(row)),
                queries.shortfall(self.sketch, at),
            ),
            Pairing::Bytes(codes, _, queries) => codes.errors(self.sketch, queries, at),
        };
        let (stretch, slack) = margin.widening();
        (
            margin,
            self.sketch
                .is_near()
                .then_some((stretch * share, stretch * amount + slack)),
        )
    }
}

impl Pairing<'_> {
    /// Folds every pair of a query and a row of some of the tree's blocks into the reducer.
    #[inline(always)]
    pub fn fold<L: Lanes>(&self, l: L, range: Range<usize>, reducer: &mut impl Reducer) {
        match self {
            Self::Singles(tiles, queries) => tiles.fold(l, queries, range, reducer),
            Self::Bytes(codes, leaves, queries) => codes.fold(l, queries, (leaves, range), reducer),
        }
    }
}
