//! Some of a task's rows, encoded for the pilots.

use serde::{Deserialize, Serialize};

use crate::data::{Class, Row};
use crate::distance::Points;
use crate::limits::ensure_room;
use crate::model::pilots::{Design, Encoder, Penalty, Response};
use crate::select::Task;
use crate::select::shared::values_at;
use crate::{Context, Result};

/// The most outputs of the linear pilot. More classes share outputs.
pub(super) const LINEAR_OUTPUTS: usize = 128;

/// What is known of some rows beside their cells.
#[derive(Serialize, Deserialize)]
pub(super) struct Targets {
    classes: Vec<Class>,
    /// The classes of the whole table.
    pub n_classes: usize,
    values: Option<Vec<f64>>,
    weights: Vec<f64>,
}

impl Targets {
    pub fn new(task: &Task<'_>, rows: &[Row], weights: Vec<f64>) -> Self {
        let labels = task.labels();
        Self {
            classes: values_at(labels.classes(), rows),
            n_classes: labels.n_classes(),
            values: task.values().map(|all| values_at(all, rows)),
            weights,
        }
    }
}

/// Fails unless there is about the most memory that solving so many of these rows takes.
pub(super) fn room_to_solve(points: &Points, n_rows: usize, n_classes: usize) -> Result<()> {
    let row_bytes = 2500 + 8 * (4 * points.width()).min(640) + 12 * n_classes.min(LINEAR_OUTPUTS);
    ensure_room("the pilot models", n_rows * row_bytes)
}

/// Encoded rows, in a random order.
pub(super) struct Sample {
    pub design: Design,
    pub response: Response,
    pub classes: Vec<Class>,
    pub weights: Vec<f64>,
}

impl Sample {
    pub fn new(points: &Points, rows: &[Row], targets: Targets, context: &Context) -> Result<Self> {
        let Targets {
            classes,
            n_classes,
            values,
            weights,
        } = targets;
        let response = match values {
            Some(values) => Response::of_values(&values),
            None if n_classes > 1 => Response::Classes(classes.clone(), n_classes),
            None => Response::None,
        };
        let design = Encoder::new(points, rows, &response).encode(points, rows, context)?;
        Ok(Self {
            design,
            response,
            classes,
            weights,
        })
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        Self {
            design: self.design.take(rows),
            response: self.response.take(rows),
            classes: values_at(&self.classes, rows),
            weights: values_at(&self.weights, rows),
        }
    }

    /// The weights over the largest, with none so small that f32 would lose it.
    pub fn weights_for_f32(&self) -> Vec<f64> {
        let largest = self
            .weights
            .iter()
            .copied()
            .fold(f64::MIN_POSITIVE, f64::max);
        self.weights
            .iter()
            .map(|weight| (weight / largest).max(1e-12))
            .collect()
    }

    /// The rows of each class.
    pub fn by_class(&self, n_classes: usize) -> Vec<Vec<u32>> {
        let mut classes = vec![Vec::new(); n_classes];
        (0..self.classes.len() as u32)
            .for_each(|row| classes[self.classes[row as usize] as usize].push(row));
        classes
    }

    /// The sum of the features' variances.
    pub fn variance(&self) -> f32 {
        let features = &self.design.features;
        let rows = features.height().min(1024);
        let cells = (0..rows).flat_map(|row| &features.row(row)[..features.width() - 1]);
        (cells.map(|x| x * x).sum::<f32>() / rows as f32).max(0.1)
    }

    /// The penalty of a linear model. It grows with the features, as their sum's variance does.
    pub fn ridge(&self, factor: f32) -> Penalty {
        Penalty::ridge(self.design.features.width(), factor * self.variance())
    }
}
