//! Who asks, among which rows, and what each query must not find.

use crate::Context;
use crate::data::{Class, Row};
use crate::distance::kernels::{Lanes, Leaf, Mask, Sketch};
use crate::distance::{Points, ReducedDistance};

/// Which rows may be a query's neighbours. The query's own row never is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Side {
    /// Rows of any class.
    Any,
    /// Rows of another class.
    Enemy,
}

impl Side {
    pub(super) fn stage(self) -> &'static str {
        match self {
            Self::Any => "finding neighbours",
            Self::Enemy => "finding enemies",
        }
    }
}

/// A way through a tree. All give the same result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plan {
    /// Descend for one query at a time.
    Alone,
    /// Descend for sixteen queries at a time.
    InPackets,
    /// Estimate every pair, in tiles.
    Scan,
    /// Store all of a query's estimates, and then pick.
    Buffered,
}

/// One call's search of an index's rows, by those rows or by outside ones.
#[derive(Clone, Copy)]
pub(super) struct Join<'a> {
    pub queries: &'a Points,
    pub rows: &'a Points,
    /// The class of each of `rows`; empty without labels.
    pub classes: &'a [Class],
    /// `None` if a query may find any row, as an outside one may.
    pub side: Option<Side>,
    /// The sketch of outside queries.
    pub sketch: Option<&'a Sketch>,
    /// The plan, if it is not to be chosen by trial.
    pub plan: Option<Plan>,
    pub context: &'a Context,
}

impl Join<'_> {
    #[inline]
    pub fn exclude(&self, query: Row) -> Exclude {
        match self.side {
            None => Exclude::NOTHING,
            Some(Side::Any) => Exclude::Row(query),
            Some(Side::Enemy) => Exclude::Class(self.classes[query as usize]),
        }
    }

    #[inline(always)]
    pub fn rdist(&self, query: Row, row: Row) -> ReducedDistance {
        self.queries.rdist_across(query, self.rows, row)
    }

    /// The distance, or `None` if it is quickly shown to be above `bound`.
    #[inline(always)]
    pub fn rdist_unless_above(
        &self,
        query: Row,
        row: Row,
        bound: ReducedDistance,
    ) -> Option<ReducedDistance> {
        (self.queries).rdist_unless_above(query, (self.rows, row), bound, self.context.simd())
    }
}

/// The rows that a query must not find.
#[derive(Clone, Copy, Debug)]
pub(super) enum Exclude {
    Row(Row),
    Class(Class),
}

impl Exclude {
    pub const NOTHING: Self = Self::Row(Row::MAX);

    #[inline]
    pub fn covers(self, row: Row, classes: &[Class]) -> bool {
        match self {
            Self::Row(own) => row == own,
            Self::Class(class) => classes[row as usize] == class,
        }
    }

    #[inline(always)]
    pub fn lanes<L: Lanes>(self, l: L, leaf: &Leaf) -> Mask {
        match self {
            Self::Row(own) => l.equal(&leaf.rows, own),
            Self::Class(class) => l.equal(&leaf.classes, class),
        }
    }
}
