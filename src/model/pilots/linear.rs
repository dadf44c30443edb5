//! Ridge and logistic regression.

use super::lbfgs::minimise;
use super::matrix::RowMatrix;
use super::response::Response;
use crate::numeric::algebra::{Cholesky, Strips};
use crate::numeric::exp_negative;
use crate::{Context, Result, Simd};

/// The rows from which a curvature is estimated.
const GRAM_ROWS: usize = 4096;
/// The most passes over the rows in a fit. Whitening makes so few enough.
const MOST_PASSES: usize = 20;

/// The matrix P of a penalty θᵀPθ / 2.
pub(crate) struct Penalty(pub RowMatrix);

impl Penalty {
    /// The same for each feature of a [`Design`](super::Design), and next to none for its 1.
    pub fn ridge(width: usize, strength: f32) -> Self {
        let diagonal = |at| if at + 1 < width { strength } else { 1e-3 };
        Self(RowMatrix::from_rows(width, width, |at, row| {
            row[at] = diagonal(at);
        }))
    }
}

/// The upper triangular W for which Wᵀ(Fᵀ·diag(weights)·F + P)W is about the identity.
/// The rows of F are in a random order.
pub(crate) fn whitening(
    features: &RowMatrix,
    weights: &[f32],
    penalty: &Penalty,
    simd: Simd,
) -> RowMatrix {
    let (width, total) = (
        features.width(),
        weights.iter().map(|&w| f64::from(w)).sum::<f64>(),
    );
    // A systematic sample in proportion to the weights.
    let (mut sample, mut due) = (Vec::new(), 0.5);
    let step = if weights.len() > GRAM_ROWS {
        total / GRAM_ROWS as f64
    } else {
        0.0
    };
    for (row, &weight) in weights.iter().enumerate() {
        due += (f64::from(weight) / step).min(1.0);
        if due >= 1.0 {
            due -= 1.0;
            sample.push((row, weight.max(step as f32).sqrt()));
        }
    }
    let scaled = RowMatrix::from_rows(sample.len(), width, |at, out| {
        let (row, factor) = sample[at];
        (out.iter_mut().zip(features.row(row))).for_each(|(out, x)| *out = x * factor);
    });
    let gram = scaled.transposed_times(&scaled, simd);
    let cell = |i: usize, j: usize| f64::from(gram.row(i)[j]) + f64::from(penalty.0.row(i)[j]);
    // Rounding can make the matrix indefinite, and so can landmarks that coincide.
    let factor = [2e-5, 1e-3, 1e-1].iter().find_map(|jitter| {
        let raised = |i, j| {
            if i == j {
                cell(i, j) * (1.0 + jitter) + 1e-6
            } else {
                cell(i, j)
            }
        };
        Cholesky::new(Strips::from_fn(width, width, raised), simd)
    });
    let identity = Strips::from_fn(width, width, |i, j| f64::from(i == j));
    let inverse = match factor {
        Some(factor) => factor.forward(identity, simd),
        None => identity,
    };
    RowMatrix::from_rows(width, width, |i, row| {
        (i..width).for_each(|j| row[j] = inverse.get(j, i) as f32);
    })
}

#[derive(Debug)]
pub(crate) struct LinearModel {
    /// A row for each feature, and a column for each output.
    coefficients: RowMatrix,
    is_logistic: bool,
}

impl LinearModel {
    /// Minimises the weighted loss and the penalty, with at most `most_outputs` outputs.
    pub fn fit(
        (features, weights): (&RowMatrix, &[f32]),
        (response, most_outputs): (&Response, usize),
        penalty: &Penalty,
        context: &Context,
    ) -> Result<Self> {
        let (simd, is_logistic) = (context.simd(), response.has_classes());
        let targets = response.matrix(weights.len(), most_outputs);
        let n_outputs = targets.width();
        let curvature = if is_logistic {
            0.25 / n_outputs as f32
        } else {
            1.0
        };
        let curvatures: Vec<f32> = weights.iter().map(|weight| weight * curvature).collect();
        let forth = whitening(features, &curvatures, penalty, simd);
        let back = forth.transposed();
        let mut whitened = RowMatrix::zeros(features.width(), n_outputs);
        let mut point = whitened.cells().to_vec();
        let mut model_at = |point: &[f32]| {
            whitened.cells_mut().copy_from_slice(point);
            Self {
                coefficients: forth.times(&whitened, simd),
                is_logistic,
            }
        };
        minimise(&mut point, (MOST_PASSES, 1e-5), |point| {
            context.check()?;
            let model = model_at(point);
            let mut slopes = model.predict(features, simd);
            let loss = |row: usize| {
                f64::from(weights[row] * model.loss(slopes.row(row), targets.row(row)))
            };
            let mut loss: f64 = (0..weights.len()).map(loss).sum();
            slopes.update(|row, slopes| {
                (slopes.iter_mut().zip(targets.row(row)))
                    .for_each(|(p, y)| *p = weights[row] * (*p - y));
            });
            let mut gradient = features.transposed_times(&slopes, simd);
            let pull = model.gradient_of(penalty, simd);
            let pairs = pull.cells().iter().zip(model.coefficients.cells());
            for (slope, (pull, coefficient)) in gradient.cells_mut().iter_mut().zip(pairs) {
                *slope += pull;
                loss += 0.5 * f64::from(pull * coefficient);
            }
            Ok((loss, back.times(&gradient, simd).cells().to_vec()))
        })?;
        Ok(model_at(&point))
    }

    /// Values or probabilities, laid out as by [`Response::write`].
    pub fn predict(&self, features: &RowMatrix, simd: Simd) -> RowMatrix {
        let mut outputs = features.times(&self.coefficients, simd);
        if self.is_logistic {
            outputs.update(|_, logits| softmax(logits));
        }
        outputs
    }

    /// The slope of a penalty at these coefficients.
    pub fn gradient_of(&self, penalty: &Penalty, simd: Simd) -> RowMatrix {
        penalty.0.times(&self.coefficients, simd)
    }

    fn loss(&self, predictions: &[f32], targets: &[f32]) -> f32 {
        let pairs = predictions.iter().zip(targets);
        if !self.is_logistic {
            return pairs.map(|(p, y)| 0.5 * (p - y) * (p - y)).sum();
        }
        let own = match (predictions, targets) {
            ([p], [0.0]) => 1.0 - p,
            _ => pairs.map(|(p, y)| p * y).sum(),
        };
        -libm::logf(own.max(1e-30))
    }
}

/// A single logit is that of one of two classes, and the other's is 0.
fn softmax(logits: &mut [f32]) {
    let other = if logits.len() == 1 {
        0.0
    } else {
        f32::NEG_INFINITY
    };
    let top = logits.iter().fold(other, |top, &x| top.max(x));
    logits.iter_mut().for_each(|x| *x = exp_negative(top - *x));
    let total = exp_negative(top - other) + logits.iter().sum::<f32>();
    logits.iter_mut().for_each(|x| *x /= total);
}
