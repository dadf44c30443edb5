//! Small additions to the lower layers.

use crate::Metric;
use crate::data::Cells;
use crate::distance::{Points, Rank};

impl Cells<'_> {
    /// Whether two rows of one matrix hold the same values, and miss the same ones.
    pub fn same_as(self, other: Self) -> bool {
        let same_columns = match (self, other) {
            (Self::Sparse(a, _), Self::Sparse(b, _)) => a == b,
            _ => true,
        };
        let mut pairs = self.values().iter().zip(other.values());
        same_columns && pairs.all(|(x, y)| x == y || (x.is_nan() && y.is_nan()))
    }
}

impl Points {
    /// Whether a mean of rows is itself a point, measured as rows are.
    pub fn has_coordinates(&self) -> bool {
        self.is_plain() && self.metric() != Metric::Cosine
    }
}

impl Rank {
    /// If this is the rank from a to b, every row at a rank below the result from a is strictly
    /// nearer to a than to b, rounding included. It is 0 where the metric promises nothing.
    pub(crate) fn safe_half(self, metric: Metric) -> Self {
        let (share, noise) = match metric {
            Metric::Euclidean => (0.25, 1e-290),
            Metric::Manhattan => (0.5, 1e-290),
            // This is half the square of the chord, and its error is not relative.
            Metric::Cosine => (0.25, 1e-7),
            Metric::Hvdm | Metric::Precomputed => return Self::ZERO,
        };
        Self((self.0 * share * (1.0 - 1e-7) - noise).max(0.0))
    }
}
