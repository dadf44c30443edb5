//! The pilots' errors on a sample of rows.

use super::sample::{LINEAR_OUTPUTS, Sample};
use crate::model::pilots::{
    Forest, ForestParams, Landmarks, LinearModel, MOST_OUTPUTS, Penalty, Response, RowMatrix, Tree,
};
use crate::rng::Rng;
use crate::{Context, Result};

/// The rows that the linear and kernel pilots are fitted to.
const FITTED_ROWS: usize = 12_000;
const TREES: usize = 32;
/// The splits tried at a node, in every other tree. Nearly random trees cover every column, and
/// the others find the target's shape.
const TRIALS: [usize; 2] = [2, 32];
const LANDMARKS: usize = 255;
/// The linear pilot's penalty is that of a model on the subset, and the kernel's that of one on all rows.
pub(super) const LINEAR_PENALTY: f32 = 0.08;
const KERNEL_PENALTY: f32 = 2.0;

/// One model's errors.
pub(super) struct Errors {
    /// The target less the prediction; a 1 for each row if there is no target.
    pub residuals: RowMatrix,
    pub curvatures: Vec<f32>,
    /// The model, if it is linear.
    pub model: Option<LinearModel>,
}

impl Errors {
    fn new(response: &Response, mut predictions: RowMatrix) -> Self {
        let n = predictions.height();
        let curvatures = (0..n)
            .map(|row| response.curvature(predictions.row(row)))
            .collect();
        if predictions.width() == 0 {
            return Self {
                residuals: RowMatrix::from_rows(n, 1, |_, out| out[0] = 1.0),
                curvatures,
                model: None,
            };
        }
        predictions.update(|row, cells| {
            let mut targets = [0.0; LINEAR_OUTPUTS];
            response.write(row, &mut targets[..cells.len()]);
            (cells.iter_mut().zip(targets)).for_each(|(p, y)| *p = y - *p);
        });
        Self {
            residuals: predictions,
            curvatures,
            model: None,
        }
    }

    fn of_linear_model(
        sample: &Sample,
        (features, weights): (&RowMatrix, &[f32]),
        penalty: &Penalty,
        most_outputs: usize,
        context: &Context,
    ) -> Result<Self> {
        let (n, response) = (weights.len(), &sample.response);
        if matches!(response, Response::None) {
            return Ok(Self::new(response, RowMatrix::zeros(n, 0)));
        }
        let model = if n <= FITTED_ROWS {
            LinearModel::fit(
                (features, weights),
                (response, most_outputs),
                penalty,
                context,
            )?
        } else {
            let (rows, weights) = fitted_rows(sample, weights);
            LinearModel::fit(
                (&features.take(&rows), &weights),
                (&response.take(&rows), most_outputs),
                penalty,
                context,
            )?
        };
        let errors = Self::new(response, model.predict(features, context.simd()));
        Ok(Self {
            model: Some(model),
            ..errors
        })
    }

    pub fn square(&self, row: usize) -> f32 {
        self.residuals.row(row).iter().map(|r| r * r).sum()
    }
}

/// About as many rows of each class, with weights that make up for the rest.
fn fitted_rows(sample: &Sample, weights: &[f32]) -> (Vec<u32>, Vec<f32>) {
    let last_class = sample.classes.iter().max();
    let mut sizes = vec![0usize; last_class.map_or(0, |&last| last as usize + 1)];
    sample
        .classes
        .iter()
        .for_each(|&class| sizes[class as usize] += 1);
    let share = |size: usize| {
        (size * FITTED_ROWS)
            .div_ceil(weights.len())
            .midpoint(FITTED_ROWS / sizes.len())
    };
    let counts: Vec<usize> = sizes
        .iter()
        .map(|&size| share(size).clamp(size.min(1), size))
        .collect();
    let mut left = counts.clone();
    let is_taken = |&row: &u32| {
        let left = &mut left[sample.classes[row as usize] as usize];
        left.checked_sub(1).map(|fewer| *left = fewer).is_some()
    };
    let rows: Vec<u32> = (0..weights.len() as u32).filter(is_taken).collect();
    let weight = |&row: &u32| {
        let class = sample.classes[row as usize] as usize;
        weights[row as usize] * sizes[class] as f32 / counts[class] as f32
    };
    let weights = rows.iter().map(weight).collect();
    (rows, weights)
}

/// The three pilots.
pub(super) struct Pilots {
    pub linear: Errors,
    pub kernel: Errors,
    pub trees: Errors,
    pub forest: Forest,
    pub landmarks: Landmarks,
    /// Each row's similarities to the landmarks.
    pub similarities: RowMatrix,
}

impl Pilots {
    /// `weights` add up to the size of the subset.
    pub fn fit(
        sample: &Sample,
        weights: &[f32],
        size: usize,
        context: &Context,
        rng: &mut Rng,
    ) -> Result<Self> {
        let (design, response, simd) = (&sample.design, &sample.response, context.simd());
        let n = design.len();
        let targets = response.matrix(n, MOST_OUTPUTS);
        let trials = TRIALS.repeat(TREES / 2);
        let params = ForestParams {
            trials: &trials,
            trial_rows: 128,
            least_rows: (n / size).max(2),
            rows: n,
        };
        let forest = Forest::grow(design, &targets, params, rng, context)?;
        let trees = Errors::new(response, forest.leave_one_out(&targets, weights));

        let ridge = sample.ridge(LINEAR_PENALTY);
        let linear = Errors::of_linear_model(
            sample,
            (&design.features, weights),
            &ridge,
            LINEAR_OUTPUTS,
            context,
        )?;

        let count = LANDMARKS.min(n / 8 + 1);
        let rows = design.features.take(&(0..count as u32).collect::<Vec<_>>());
        let landmarks = Landmarks::new(rows, sample.variance());
        let similarities = landmarks.similarities(&design.features, simd);
        let penalty = landmarks.penalty(KERNEL_PENALTY * size as f32 / n as f32, simd);
        let kernel = Errors::of_linear_model(
            sample,
            (&similarities, weights),
            &penalty,
            MOST_OUTPUTS,
            context,
        )?;
        Ok(Self {
            linear,
            kernel,
            trees,
            forest,
            landmarks,
            similarities,
        })
    }

    /// How much more often than others each row should be drawn: more where the pilots err.
    pub fn importance(&self, response: &Response, weights: &[f32]) -> Vec<f64> {
        // The least importance of any row. A row whose class is sure teaches a model little, but a
        // value that was expected still constrains it.
        let floor = if response.has_classes() { 0.1 } else { 0.35 };
        let total: f64 = weights.iter().map(|&u| f64::from(u)).sum();
        let over_mean = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            let values: Vec<f64> = (0..weights.len()).map(value).collect();
            let sum: f64 = values
                .iter()
                .zip(weights)
                .map(|(x, &u)| x * f64::from(u))
                .sum();
            values
                .iter()
                .map(|x| (x * total + 1e-12) / (sum + 1e-12))
                .collect()
        };
        let [trees, linear, kernel] = [&self.trees, &self.linear, &self.kernel]
            .map(|errors| over_mean(&|row| f64::from(errors.square(row))));
        let sizes = over_mean(&|row| (trees[row] + linear[row] + kernel[row]).sqrt());
        sizes
            .iter()
            .map(|size| (1.0 - floor) * size + floor)
            .collect()
    }

    /// One of the trees that follow the target.
    pub fn good_tree(&self) -> &Tree {
        &self.forest.trees[1]
    }
}
