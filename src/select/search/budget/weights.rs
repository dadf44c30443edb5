//! What a correct answer is worth, by its class and by the rows around it.

use serde::{Deserialize, Serialize};

use crate::data::{Class, Labels, Row};
use crate::model::teacher::Neighborhoods;
use crate::select::search::Objective;
use crate::select::shared::values_at;

/// A row's weight is that of its class, times its own factor.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Weights {
    pub by_class: Vec<f64>,
    /// The mean over the sampled rows of a class is 1. `None` if all are 1.
    pub by_row: Option<Vec<f64>>,
}

impl Weights {
    /// The mean over `sample` is 1. `given` holds a weight for each of all rows.
    pub fn new(
        objective: Objective,
        labels: &Labels,
        sample: &[Row],
        given: Option<&[f64]>,
    ) -> Self {
        let mut by_class = objective.weights(labels, sample);
        let Some(given) = given else {
            return Self {
                by_class,
                by_row: None,
            };
        };
        let mut masses = vec![0.0; labels.n_classes()];
        (labels.classes().iter().zip(given)).for_each(|(&class, w)| masses[class as usize] += w);
        let (total, mut by_row) = (masses.iter().sum::<f64>(), vec![0.0; given.len()]);
        for (class, rows) in labels.by_class(sample).iter().enumerate() {
            let sampled: f64 = rows.iter().map(|&row| given[row as usize]).sum();
            for &row in rows.iter().filter(|_| sampled > 0.0) {
                by_row[row as usize] = given[row as usize] / sampled * rows.len() as f64;
            }
            if objective != Objective::Balanced {
                by_class[class] = masses[class] / total * sample.len() as f64 / rows.len() as f64;
            }
        }
        Self {
            by_class,
            by_row: Some(by_row),
        }
    }

    /// Those of some classes and rows.
    pub fn restrict(&self, classes: impl Iterator<Item = usize>, rows: &[Row]) -> Self {
        Self {
            by_class: classes.map(|class| self.by_class[class]).collect(),
            by_row: self.by_row.as_ref().map(|all| values_at(all, rows)),
        }
    }
}

/// The mean factor of the nearest few rows of `class`, from `row` itself outward. If none is near,
/// it is that of the nearest few of any class.
pub(super) fn factor_near(
    factors: &[f64],
    (labels, neighbors): (&Labels, &Neighborhoods),
    row: Row,
    class: Class,
) -> f32 {
    const FEW: usize = 4;
    let near = || std::iter::once(row).chain(neighbors.of(row).iter().copied());
    let is_absent = near().all(|row| labels.of(row) != class);
    let rows = near().filter(|&row| is_absent || labels.of(row) == class);
    let add = |(sum, count), row: Row| (sum + factors[row as usize], count + 1.0);
    let (sum, count): (f64, f64) = rows.take(FEW).fold((0.0, 0.0), add);
    (sum / count) as f32
}
