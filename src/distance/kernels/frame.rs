//! Coordinates that are only good for grouping rows, but are the same bits wherever a row is.

use serde::{Deserialize, Serialize};

use super::axes::{LARGEST, centre_and_size, source};
use crate::Simd;
use crate::data::{Element, Row, with_elements};
use crate::distance::column::Column;
use crate::distance::{Metric, Points};

/// Centres and scales the numeric columns. A missing value lies at the centre, and a nominal column
/// counts for nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Frame {
    centres: Vec<f64>,
    factors: Vec<f64>,
}

impl Frame {
    /// The frame in which these dense rows are about 1 in size.
    pub fn fit(sample: &Points) -> Self {
        let (centres, typical) = centre_and_size(sample);
        let factor = |column: &Column| match column {
            _ if sample.metric == Metric::Cosine => typical.recip(),
            Column::Numeric { factor, .. } => factor / typical,
            _ => 0.0,
        };
        Self {
            centres,
            factors: sample.columns.iter().map(factor).collect(),
        }
    }

    pub fn width(&self) -> usize {
        self.centres.len()
    }

    /// It is quickest if the rows are read in turn.
    pub fn coordinates(&self, points: &Points, row: Row, simd: Simd) -> Vec<f32> {
        points.prefetch_row(row + 1, simd);
        let ((cells, shrink), mut coordinates) = (source(points, row), vec![0.0; self.width()]);
        let axes = (coordinates.iter_mut()).zip(self.centres.iter().zip(&self.factors));
        simd.vectorize(
            #[inline(always)]
            || {
                with_elements!(cells, |cells| {
                    for ((out, (centre, factor)), x) in axes.zip(cells) {
                        let x = ((x.widen() * shrink - centre) * factor).clamp(-LARGEST, LARGEST);
                        *out = if x.is_nan() { 0.0 } else { x as f32 };
                    }
                });
            },
        );
        coordinates
    }
}
