//! Rows in a fitted geometry, between which exact distances are taken.

use std::sync::Arc;

use super::column::Column;
use super::definition::{
    cosine_rdist, dot, normalising_power, plain_sum, squares_exceed, sum_terms,
    sum_unless_both_missing, zip_cells,
};
use super::kernels::{Lanes, Prefetch};
use super::precomputed::not_negative;
use super::{Metric, ReducedDistance};
use crate::Simd;
use crate::data::{
    Cells, Class, Duplicates, Extent, Matrix, Row, Values, content_hash, with_elements,
};

/// From this many columns, a vectorised sum that often spares the exact one pays.
const QUICK_SUM_FROM: usize = 48;

/// The columns in use of some rows. Under cosine the cells are already weighted, and under HVDM a
/// category is its position among the known ones.
#[derive(Clone, Debug)]
pub(crate) struct Points {
    pub(super) cells: Arc<Matrix>,
    /// Which rows of `cells` these are, if not all of them in order.
    pub(super) view: Option<Arc<[Row]>>,
    pub(super) columns: Arc<[Column]>,
    pub(super) metric: Metric,
    /// For each column, an extent that holds these rows, and any that they are queries to.
    pub(super) extents: Arc<[Extent]>,
    /// Every column's factor, if all are numeric and no extent misses a value.
    pub(super) plain_factors: Option<Arc<[f64]>>,
    /// Under cosine, each row's dot product with itself.
    pub(super) squares: Arc<[f64]>,
    /// Whether two missing cells add nothing to a distance.
    pub(super) missing_are_equal: bool,
}

impl Points {
    /// The same rows, where a missing cell equals another and differs from every value. They are
    /// for searches only: [`PackedRows`](super::PackedRows) does not know of this.
    pub fn with_missing_equal(&self) -> Self {
        // A column with a single value has no range for a missing cell to cost, so it costs a unit.
        let costing = |column: &Column| match *column {
            Column::Numeric {
                factor,
                missing: 0.0,
            } => Column::Numeric {
                factor,
                missing: factor,
            },
            _ => column.clone(),
        };
        Self {
            columns: self.columns.iter().map(costing).collect(),
            missing_are_equal: !self.is_complete(),
            ..self.clone()
        }
    }

    /// All cells, unless these are some rows in a new order.
    pub fn cells(&self) -> Option<&Matrix> {
        self.view.is_none().then_some(&self.cells)
    }

    pub fn len(&self) -> usize {
        self.view.as_ref().map_or(self.cells.len, |view| view.len())
    }

    /// The number of columns in use; 0 for precomputed distances.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// The bytes that a packed copy of the cells would take.
    pub fn n_bytes(&self) -> usize {
        self.cells.packed_bytes().div_ceil(self.cells.len.max(1)) * self.len()
    }

    pub fn metric(&self) -> Metric {
        self.metric
    }

    pub fn is_dense(&self) -> bool {
        self.cells.is_dense()
    }

    /// Whether f32 holds every cell exactly, as the type shows.
    pub(super) fn fits_singles(&self) -> bool {
        !matches!(self.cells.values(), Values::F64(_))
    }

    /// The range of each column in use.
    pub fn ranges(&self) -> Vec<f64> {
        self.extents.iter().map(Extent::range).collect()
    }

    pub fn is_nominal(&self, column: usize) -> bool {
        !matches!(self.columns[column], Column::Numeric { .. })
    }

    /// As [`Metric::routed_width`], and `None` for sparse rows.
    pub fn routed_width(&self) -> Option<usize> {
        let nominal = (0..self.width()).map(|column| self.is_nominal(column));
        self.metric
            .routed_width(nominal)
            .filter(|_| self.is_dense())
    }

    /// Whether no column in use misses a value.
    pub fn is_complete(&self) -> bool {
        self.extents.iter().all(|extent| extent.missing == 0)
    }

    /// Whether every column in use is numeric and complete.
    pub fn is_plain(&self) -> bool {
        self.plain_factors.is_some()
    }

    /// Whether a mean of rows is itself a point, measured as rows are.
    pub fn has_coordinates(&self) -> bool {
        self.is_plain() && self.metric() != Metric::Cosine
    }

    /// A row's cells in use, unscaled except under cosine.
    #[inline(always)]
    pub fn row(&self, row: Row) -> Cells<'_> {
        self.cells.row(self.stored_row(row))
    }

    /// The same for the commonest storage, without the look at every other.
    #[inline(always)]
    fn doubles(&self, row: Row) -> Option<&[f64]> {
        let (cells, width) = (self.cells.as_doubles()?, self.cells.width);
        Some(&cells[self.stored_row(row) * width..][..width])
    }

    #[inline(always)]
    pub(super) fn stored_row(&self, row: Row) -> usize {
        self.view.as_ref().map_or(row, |view| view[row as usize]) as usize
    }

    /// A row's length under cosine.
    pub fn length(&self, row: Row) -> f64 {
        self.squares[row as usize].sqrt()
    }

    /// What a row is multiplied by to tell duplicates. Rows of f64 were multiplied when stored.
    fn power(&self, row: Row) -> f64 {
        if self.metric == Metric::Cosine && self.fits_singles() {
            normalising_power(self.row(row))
        } else {
            1.0
        }
    }

    /// A hash on which duplicates agree.
    #[inline(always)]
    pub fn content_hash(&self, row: Row) -> u64 {
        content_hash(self.row(row), self.power(row))
    }

    /// Whether two rows hold the same values, and miss the same ones.
    pub fn are_duplicates(&self, a: Row, b: Row) -> bool {
        let (powers, mut same) = ([self.power(a), self.power(b)], true);
        zip_cells(self.row(a), self.row(b), |_, x, y| {
            same &= x * powers[0] == y * powers[1] || (x.is_nan() && y.is_nan());
        });
        same
    }

    /// The groups of identical rows, each in the order of `classes`, whatever those are.
    pub fn duplicates(&self, classes: &[Class]) -> Duplicates {
        let same = |a, b| self.are_duplicates(a, b);
        Duplicates::new(self.len(), classes, |row| self.content_hash(row), same)
    }

    /// Asks for both ends of each dense row, in a loop whose cache misses overlap.
    #[inline(always)]
    pub fn prefetch<L: Lanes>(&self, l: L, rows: impl Iterator<Item = Row>) {
        let (true, 1..) = (self.is_dense(), self.cells.width) else {
            return;
        };
        let bytes: &[u8] = with_elements!(self.cells.values(), |cells| bytemuck::cast_slice(cells));
        let size = bytes.len() / self.cells.len.max(1);
        for row in rows {
            let at = self.stored_row(row) * size;
            l.prefetch(&bytes[at]);
            l.prefetch(&bytes[at + size - 1]);
        }
    }

    /// Asks for all of a dense row that will soon be read, if there is such a row. Rows in a new order
    /// lie anywhere, so the processor cannot foresee them.
    pub fn prefetch_row(&self, row: Row, simd: Simd) {
        if self
            .view
            .as_ref()
            .is_some_and(|view| (row as usize) < view.len())
        {
            let cells = self.row(row).values();
            simd.run(Prefetch(with_elements!(cells, |cells| {
                bytemuck::cast_slice(cells)
            })));
        }
    }

    /// The distance between two rows. It is symmetric, and a row with a missing value is some way
    /// from itself.
    #[inline]
    pub fn rdist(&self, i: Row, j: Row) -> ReducedDistance {
        self.rdist_across(i, self, j)
    }

    /// The distance from a row to one of `other`, which is these rows or has them as its queries.
    #[inline]
    pub fn rdist_across(&self, i: Row, other: &Self, j: Row) -> ReducedDistance {
        if let (Metric::Euclidean, Some(factors)) = (self.metric, &self.plain_factors)
            && let (Some(a), Some(b)) = (self.doubles(i), other.doubles(j))
        {
            return ReducedDistance(plain_sum::<true>(a, b, factors));
        }
        self.any_rdist(i, other, j)
    }

    fn any_rdist(&self, i: Row, other: &Self, j: Row) -> ReducedDistance {
        match self.metric {
            Metric::Precomputed => ReducedDistance(not_negative(self.row(i).get(j as usize))),
            Metric::Cosine => {
                let squares = self.squares[i as usize] * other.squares[j as usize];
                cosine_rdist(dot(self.row(i), other.row(j)), squares)
            }
            Metric::Manhattan if self.missing_are_equal => ReducedDistance(
                sum_unless_both_missing::<false>(self.row(i), other.row(j), &self.columns),
            ),
            _ if self.missing_are_equal => ReducedDistance(sum_unless_both_missing::<true>(
                self.row(i),
                other.row(j),
                &self.columns,
            )),
            _ => self.sum_terms(self.row(i), other.row(j)),
        }
    }

    /// The distance between any point, in the units of [`Self::row`], and a row. The rows must have
    /// coordinates.
    #[inline]
    pub fn rdist_to(&self, point: &[f64], row: Row) -> ReducedDistance {
        self.sum_terms(Cells::Dense(Values::F64(point)), self.row(row))
    }

    /// [`Self::rdist_across`], or `None` if a quicker sum shows that it is above `bound`.
    #[inline(always)]
    pub fn rdist_unless_above(
        &self,
        i: Row,
        (other, j): (&Self, Row),
        bound: ReducedDistance,
        simd: Simd,
    ) -> Option<ReducedDistance> {
        if self.width() >= QUICK_SUM_FROM
            && let (Metric::Euclidean, Some(factors)) = (self.metric, &self.plain_factors)
            && let (Cells::Dense(a), Cells::Dense(b)) = (self.row(i), other.row(j))
            && squares_exceed((a, b), factors, bound, simd)
        {
            return None;
        }
        Some(self.rdist_across(i, other, j))
    }

    /// Visits δ for every column in which the two rows may differ; in the others it is 0.
    #[inline]
    pub fn for_each_delta(&self, i: Row, j: Row, mut visit: impl FnMut(f64)) {
        zip_cells(self.row(i), self.row(j), |a, x, y| {
            visit(self.columns[a].term::<true>(x, y));
        });
    }

    #[inline(always)]
    fn sum_terms(&self, a: Cells<'_>, b: Cells<'_>) -> ReducedDistance {
        let factors = self.plain_factors.as_deref();
        ReducedDistance(match self.metric {
            Metric::Manhattan => sum_terms::<false>(a, b, &self.columns, factors),
            _ => sum_terms::<true>(a, b, &self.columns, factors),
        })
    }
}
