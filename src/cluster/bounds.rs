//! Distances that no pair of rows from two boxes can fall below.
//!
//! A floor repeats the definition's operations, in its order, on differences that are no larger.
//! Rounding is monotonic, so it holds exactly, with no margin.

use crate::data::Extent;
use crate::distance::ReducedDistance;
use crate::{Geometry, Metric};

/// The least distance between a row of one box and a row of the other. Each gives a column's extent.
#[inline]
pub(super) fn floor(
    geometry: &Geometry,
    one: impl Fn(usize) -> Extent,
    other: impl Fn(usize) -> Extent,
) -> ReducedDistance {
    floor_in(geometry, 0..geometry.columns.len(), one, other)
}

/// A weaker [`floor`], which reads only the columns in use at some ascending positions.
#[inline]
pub(super) fn floor_in(
    geometry: &Geometry,
    positions: impl Iterator<Item = usize>,
    one: impl Fn(usize) -> Extent,
    other: impl Fn(usize) -> Extent,
) -> ReducedDistance {
    if geometry.metric == Metric::Cosine {
        return ReducedDistance::ZERO;
    }
    let mut sum = 0.0;
    for at in positions {
        let column = geometry.columns[at];
        let t = least_difference(geometry, at, one(column as usize), other(column as usize));
        sum += if geometry.metric.is_reduced_by_squaring() {
            t * t
        } else {
            t
        };
    }
    ReducedDistance(sum)
}

/// The least |t| in the column in use at this position.
#[inline]
pub(super) fn least_difference(geometry: &Geometry, at: usize, one: Extent, other: Extent) -> f64 {
    // Infinite if either side has no value present.
    let gap = (one.min - other.max).max(other.min - one.max);
    if gap <= 0.0 || (geometry.nominal[at] && geometry.metric == Metric::Hvdm) {
        0.0
    } else if geometry.nominal[at] {
        geometry.factors[at]
    } else if one.missing + other.missing > 0 {
        (gap * geometry.factors[at]).min(geometry.missing[at])
    } else {
        gap * geometry.factors[at]
    }
}

/// The extent of a single cell.
#[inline]
pub(super) fn point(x: f64) -> Extent {
    let mut extent = Extent::EMPTY;
    extent.include(x);
    extent
}
