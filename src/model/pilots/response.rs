//! What the pilots predict.

use super::matrix::RowMatrix;
use crate::data::Class;

/// The most outputs of the forest and of the kernel model. With more classes, several share an
/// output.
pub(crate) const MOST_OUTPUTS: usize = 16;
/// The standard deviations from the mean at which each tail is cut into bands.
const TAIL: [f32; 4] = [2.5, 5.0, 10.0, 20.0];
pub(crate) const BANDS: usize = 2 * TAIL.len() + 1;

/// The target of some rows.
#[derive(Clone, Debug)]
pub(crate) enum Response {
    None,
    /// Each row's class, and the number of classes, which is at least 2.
    Classes(Vec<Class>, usize),
    /// Standardised values, in at most [`MOST_OUTPUTS`] columns.
    Values(RowMatrix),
}

impl Response {
    pub fn of_values(values: &[f64]) -> Self {
        let largest = values
            .iter()
            .fold(f64::MIN_POSITIVE, |most, y| most.max(y.abs()));
        let mut values: Vec<f64> = values.iter().map(|y| y / largest).collect();
        // A few absurd values must not set the scale, but a heavy tail is part of the target.
        let mut sorted = values.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let few = (sorted.len() / 500).max(2).min(sorted.len() / 4);
        let (low, high) = (sorted[few], sorted[sorted.len() - 1 - few]);
        let reach = if low < high {
            5.0 * (high - low)
        } else {
            f64::INFINITY
        };
        values
            .iter_mut()
            .for_each(|y| *y = y.clamp(low - reach, high + reach));
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let squares: f64 = values.iter().map(|y| (y - mean) * (y - mean)).sum();
        let deviation = (squares / values.len() as f64).sqrt();
        if deviation < 1e-15 {
            return Self::None;
        }
        values.iter_mut().for_each(|y| *y = (*y - mean) / deviation);
        Self::Values(RowMatrix::from_rows(values.len(), 1, |row, y| {
            y[0] = values[row] as f32;
        }))
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        match self {
            Self::None => Self::None,
            Self::Classes(classes, count) => Self::Classes(
                rows.iter().map(|&row| classes[row as usize]).collect(),
                *count,
            ),
            Self::Values(values) => Self::Values(values.take(rows)),
        }
    }

    /// The number of outputs, if there may be `most`. Two classes need only one.
    pub fn n_outputs(&self, most: usize) -> usize {
        match self {
            Self::None => 0,
            Self::Classes(_, 2) => 1,
            Self::Classes(_, count) => most.min(*count),
            Self::Values(values) => values.width(),
        }
    }

    /// Writes a row's target over zeros: its values, or a 1 for its class.
    #[inline]
    pub fn write(&self, row: usize, out: &mut [f32]) {
        match self {
            Self::None => {}
            Self::Classes(classes, 2) => out[0] = classes[row] as f32,
            Self::Classes(classes, _) => out[classes[row] as usize % out.len()] = 1.0,
            Self::Values(values) => out.copy_from_slice(values.row(row)),
        }
    }

    /// Every row's target, in at most `most` columns.
    pub fn matrix(&self, n_rows: usize, most: usize) -> RowMatrix {
        RowMatrix::from_rows(n_rows, self.n_outputs(most), |row, out| {
            self.write(row, out);
        })
    }

    /// For values, each row's band: the bulk, or a part of a tail.
    pub fn tail_bands(&self) -> Option<Vec<u32>> {
        let Self::Values(values) = self else {
            return None;
        };
        let band = |row: usize| {
            let y = values.row(row)[0];
            let depth = TAIL.iter().filter(|&&edge| y.abs() > edge).count();
            (if y < 0.0 {
                TAIL.len() - depth
            } else {
                TAIL.len() + depth
            }) as u32
        };
        Some((0..values.height()).map(band).collect())
    }

    pub fn has_classes(&self) -> bool {
        matches!(self, Self::Classes(..))
    }

    /// The variance of the target where these are the predictions, which is the curvature of the loss.
    pub fn curvature(&self, predictions: &[f32]) -> f32 {
        if self.has_classes() {
            predictions
                .iter()
                .map(|p| p * (1.0 - p))
                .sum::<f32>()
                .max(0.0)
        } else {
            1.0
        }
    }
}
