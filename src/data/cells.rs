//! One row, dense or sparse.

use super::element::{Element, Values, with_elements};

/// A position in the working order. Methods never see the caller's row numbers.
pub type Row = u32;

/// The cells of one row.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cells<'a> {
    Dense(Values<'a>),
    /// Ascending columns, and their values.
    Sparse(&'a [u32], &'a [f64]),
}

impl<'a> Cells<'a> {
    /// Visits the stored cells in column order. The others are 0.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Dense(values) => with_elements!(values, |cells| {
                for (a, x) in cells.iter().enumerate() {
                    visit(a, x.widen());
                }
            }),
            Self::Sparse(columns, values) => {
                (columns.iter().zip(values)).for_each(|(&a, &x)| visit(a as usize, x));
            }
        }
    }

    #[inline]
    pub fn get(self, column: usize) -> f64 {
        match self {
            Self::Dense(values) => values.get(column),
            Self::Sparse(columns, values) => columns
                .binary_search(&(column as u32))
                .map_or(0.0, |at| values[at]),
        }
    }

    /// The stored values.
    #[inline]
    pub fn values(self) -> Values<'a> {
        match self {
            Self::Dense(values) => values,
            Self::Sparse(_, values) => Values::F64(values),
        }
    }
}
