//! The smallest size at which a linear model and a forest lose next to nothing on held-out rows.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::residuals::LINEAR_PENALTY;
use super::sample::{LINEAR_OUTPUTS, Sample, Targets, room_to_solve};
use super::shards::{SHARD_ROWS, Terms};
use super::solve::{Demands, STEPS, solve};
use crate::data::Row;
use crate::model::pilots::{Forest, ForestParams, LinearModel, MOST_OUTPUTS, Response, RowMatrix};
use crate::neighbors::{Engine, Search};
use crate::rng::Rng;
use crate::select::shared::values_at;
use crate::select::{PartJob, Quota, Store, Task};
use crate::{Context, Result};

/// The shares of the rows that can be chosen. Bisection tries three or four.
const LADDER: [f64; 11] = [0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7];
const MOST_TRIALS: usize = 4;
/// Next to nothing is this share of what the better model gains over a constant prediction.
const TOLERANCE: f64 = 0.03;
/// The most that a class's own squared error may rise, out of about 1 for a class that is lost.
const CLASS_TOLERANCE: f64 = 0.06;
/// Fewer rows than this are too few to hold some out.
const LEAST_ROWS: usize = 40;
/// A class that is too rare to be measured must not shrink to a row or two.
const LEAST_IN_CLASS: usize = 10;
const FOREST: ForestParams<'_> = ForestParams {
    trials: &[24; 32],
    trial_rows: 128,
    least_rows: 5,
    rows: usize::MAX,
};

/// Measures the sizes on a sample of the rows.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sizing {
    targets: Targets,
    is_weighted: bool,
    rng: Rng,
}

/// A size that was tried, and the share of its gain that each model lost.
#[derive(Serialize, Deserialize)]
pub(crate) struct Step {
    size: f64,
    linear: f64,
    forest: f64,
    is_enough: bool,
}

/// The share of the rows to keep, the reason, and the sizes tried.
type Choice = (f64, String, Vec<Step>);

impl Sizing {
    fn run_on(mut self, engine: &Engine, rows: &[Row]) -> Result<Choice> {
        let n_classes = self.targets.n_classes;
        let trial = Trial::new(engine, rows, self.targets, &mut self.rng)?;
        bisect(
            &trial,
            n_classes,
            self.is_weighted,
            engine.context(),
            &mut self.rng,
        )
    }
}

impl PartJob for Sizing {
    const NAME: &'static str = "choosing the size";
    type Reply = Choice;

    fn run(self, part: &Engine) -> Result<Choice> {
        self.run_on(part, &(0..part.points().len() as Row).collect::<Vec<_>>())
    }
}

/// Rows to select from, and rows that are held out.
struct Trial {
    training: Sample,
    held_out: Sample,
    /// What the models predict on each: the target or, without one, mixtures of the columns.
    responses: [Response; 2],
}

/// For each model, each held-out row's squared error.
type Losses = [Vec<f64>; 2];

impl Trial {
    fn new(engine: &Engine, rows: &[Row], targets: Targets, rng: &mut Rng) -> Result<Self> {
        room_to_solve(engine.points(), rows.len(), targets.n_classes)?;
        let mut seen = vec![0; targets.n_classes];
        let all = Sample::new(engine.points(), rows, targets, engine.context())?;
        let (held_out, training): (Vec<u32>, Vec<u32>) = (0..rows.len() as u32).partition(|&at| {
            let seen = &mut seen[all.classes[at as usize] as usize];
            *seen += 1;
            *seen % 4 == 0
        });
        let response = match &all.response {
            Response::None => mixtures(&all, rng, engine.context()),
            known => known.clone(),
        };
        Ok(Self {
            responses: [response.take(&training), response.take(&held_out)],
            training: all.take(&training),
            held_out: all.take(&held_out),
        })
    }

    /// Trains both models on these rows with these weights.
    fn losses(&self, members: &[(u32, f64)], context: &Context) -> Result<Losses> {
        let (rows, weights): (Vec<u32>, Vec<f64>) = members.iter().copied().unzip();
        let unit = weights.iter().sum::<f64>() / weights.len() as f64;
        let weights: Vec<f32> = weights
            .iter()
            .map(|weight| (weight / unit).max(1e-12) as f32)
            .collect();
        let (design, response) = (
            self.training.design.take(&rows),
            self.responses[0].take(&rows),
        );
        let penalty = self.training.ridge(LINEAR_PENALTY / 8.0);
        let linear = LinearModel::fit(
            (&design.features, &weights),
            (&response, LINEAR_OUTPUTS),
            &penalty,
            context,
        )?;
        let targets = response.matrix(rows.len(), MOST_OUTPUTS);
        let forest = Forest::grow(&design, &targets, FOREST, &mut Rng::new(0), context)?;
        let queries = &self.held_out.design;
        let predictions = [
            linear.predict(&queries.features, context.simd()),
            forest.predict(&targets, &weights, queries),
        ];
        Ok(predictions.map(|predictions| self.squared_errors(&predictions)))
    }

    fn squared_errors(&self, predictions: &RowMatrix) -> Vec<f64> {
        let targets = self.responses[1].matrix(predictions.height(), predictions.width());
        // Two classes have one output, which counts an error once. More have one each, and count it
        // twice.
        let factor = if self.responses[1].has_classes() && targets.width() > 1 {
            0.5
        } else {
            1.0
        };
        let error = |row: usize| {
            let pairs = predictions.row(row).iter().zip(targets.row(row));
            factor * f64::from(pairs.map(|(p, y)| (p - y) * (p - y)).sum::<f32>())
        };
        (0..predictions.height()).map(error).collect()
    }

    /// The mean squared error of predicting the mean.
    fn constant_loss(&self) -> f64 {
        let weights = &self.held_out.weights;
        let targets = self.responses[1].matrix(weights.len(), MOST_OUTPUTS);
        let column = |at: usize| {
            (0..weights.len())
                .map(|row| f64::from(targets.row(row)[at]))
                .collect::<Vec<_>>()
        };
        let means: Vec<f32> = (0..targets.width())
            .map(|at| estimate(&column(at), weights).0 as f32)
            .collect();
        let constant = RowMatrix::from_rows(weights.len(), means.len(), |_, out| {
            out.copy_from_slice(&means);
        });
        estimate(&self.squared_errors(&constant), weights).0
    }

    /// For each class, its count in a subset of this share.
    fn demands(&self, share: f64, n_classes: usize, is_weighted: bool) -> Demands {
        let weights = &self.training.weights;
        let classes = self.training.by_class(n_classes);
        let sizes: Vec<usize> = classes.iter().map(Vec::len).collect();
        let masses: Vec<f64> = (classes.iter())
            .map(|rows| rows.iter().map(|&row| weights[row as usize]).sum())
            .collect();
        let quota = quota_for(share, &vec![0; n_classes], &sizes);
        Demands {
            counts: quota.counts(&masses, &sizes),
            quota,
            is_fixed: vec![false; weights.len()],
            is_weighted,
        }
    }

    /// Whether the errors of some class have clearly risen too far.
    fn loses_a_class(&self, excess: &[f64], n_classes: usize) -> bool {
        let classes = self.held_out.by_class(n_classes);
        n_classes > 1
            && classes.iter().filter(|rows| rows.len() > 1).any(|rows| {
                let own = values_at(excess, rows);
                let (mean, error) = estimate(&own, &vec![1.0; own.len()]);
                mean - 2.0 * error > CLASS_TOLERANCE
            })
    }
}

/// Random mixtures of the features, as a target for rows that have none.
fn mixtures(sample: &Sample, rng: &mut Rng, context: &Context) -> Response {
    let (features, size) = (&sample.design.features, 1.0 / sample.variance().sqrt());
    let mut signs = RowMatrix::zeros(features.width(), MOST_OUTPUTS);
    (signs.cells_mut().iter_mut()).for_each(|x| *x = if rng.chance(0.5) { size } else { -size });
    Response::Values(features.times(&signs, context.simd()))
}

/// A weighted mean, and its standard error.
fn estimate(values: &[f64], weights: &[f64]) -> (f64, f64) {
    let (total, pairs) = (weights.iter().sum::<f64>(), values.iter().zip(weights));
    let mean = pairs.clone().map(|(x, w)| x * (w / total)).sum::<f64>();
    let deviations = pairs.map(|(x, w)| (x - mean) * (w / total));
    (mean, deviations.map(|x| x * x).sum::<f64>().sqrt())
}

/// About `share` of each class, and no fewer than `least`.
fn quota_for(share: f64, least: &[usize], sizes: &[usize]) -> Quota {
    let floors = least
        .iter()
        .zip(sizes)
        .map(|(&least, &size)| least.max(size.min(LEAST_IN_CLASS)));
    let least: Vec<usize> = floors.collect();
    let counts = least
        .iter()
        .zip(sizes)
        .map(|(&least, &size)| least.max((share * size as f64).ceil() as usize));
    Quota {
        total: Some(counts.sum()),
        least,
    }
}

/// The quota to select with, and the findings `reason` and `curve`.
pub(super) fn choose(task: &Task<'_>, demanded: &Quota) -> Result<(Quota, Map<String, Value>)> {
    let (terms, labels, mut rng) = (Terms::new(task), task.labels(), task.rng());
    let mut rows = task.rows_where(|row| terms.weights[row as usize] > 0.0);
    let sizes: Vec<usize> = labels.by_class(&rows).iter().map(Vec::len).collect();
    let n_held_out: usize = sizes.iter().map(|size| size / 4).sum();
    let (share, reason, curve) = if n_held_out < LEAST_ROWS / 4 {
        (
            1.0,
            "All rows are kept, since they are too few to measure a loss on.".to_owned(),
            Vec::new(),
        )
    } else {
        let rows = rng.sample(&mut rows, SHARD_ROWS).to_vec();

        let sizing = Sizing {
            targets: Targets::new(task, &rows, values_at(&terms.weights, &rows)),
            is_weighted: task.wants_weights(),
            rng,
        };
        match task.store()? {
            Store::Local(engine) => sizing.run_on(engine, &rows)?,
            Store::Remote(remote) => remote.run_parts(&[(rows, sizing)])?.remove(0),
        }
    };
    let details = [
        ("reason".to_owned(), reason.into()),
        ("curve".to_owned(), json!(curve)),
    ];
    Ok((
        quota_for(share, &demanded.least, &sizes),
        details.into_iter().collect(),
    ))
}

fn bisect(
    trial: &Trial,
    n_classes: usize,
    is_weighted: bool,
    context: &Context,
    rng: &mut Rng,
) -> Result<Choice> {
    let weights = &trial.held_out.weights;
    let stage = context.stage(Sizing::NAME, MOST_TRIALS * STEPS);
    let everything: Vec<(u32, f64)> = (0..).zip(trial.training.weights.iter().copied()).collect();
    let full = trial.losses(&everything, context)?;
    let (constant, best) = (
        trial.constant_loss(),
        full.each_ref().map(|losses| estimate(losses, weights).0),
    );
    // Where the models learn next to nothing, a share of that would be below the noise.
    let gain = (constant - best[0].min(best[1]))
        .max(0.1 * constant)
        .max(1e-12);
    let (mut low, mut high, mut curve, mut passed) = (0, LADDER.len(), Vec::new(), None);
    while low < high && !weights.is_empty() {
        let middle = low.midpoint(high);
        let demands = trial.demands(LADDER[middle], n_classes, is_weighted);
        let mut members = solve(&trial.training, &demands, &stage, context, rng)?.members;
        if !is_weighted {
            members.iter_mut().for_each(|(_, weight)| *weight = 1.0);
        }
        let losses = trial.losses(&members, context)?;
        let excess = [0, 1].map(|at| {
            losses[at]
                .iter()
                .zip(&full[at])
                .map(|(a, b)| a - b)
                .collect::<Vec<_>>()
        });
        let lost = excess.each_ref().map(|excess| estimate(excess, weights));
        let is_enough = lost
            .iter()
            .all(|(mean, error)| mean + error <= TOLERANCE * gain)
            && !excess
                .iter()
                .any(|excess| trial.loses_a_class(excess, n_classes));
        let lost = lost.map(|(mean, _)| mean / gain);
        curve.push(Step {
            size: LADDER[middle],
            linear: lost[0],
            forest: lost[1],
            is_enough,
        });
        if is_enough {
            (high, passed) = (middle, Some(lost));
        } else {
            low = middle + 1;
        }
    }
    curve.sort_by(|a, b| a.size.total_cmp(&b.size));
    let (n_rows, percent) = (weights.len(), |share: f64| (100.0 * share).max(0.0));
    let (share, reason) = match passed {
        Some([linear, forest]) => (
            LADDER[high],
            format!(
                "With {:.0}% of the rows, a linear model lost {:.1}% and a forest {:.1}% of the gain that all rows give, on {n_rows} held-out rows.",
                percent(LADDER[high]),
                percent(linear),
                percent(forest),
            ),
        ),
        None => (
            1.0,
            format!(
                "All rows are kept: even with {:.0}% of them, a linear model or a forest may lose over {:.0}% of its gain, or much of a class, on {n_rows} held-out rows.",
                percent(LADDER[LADDER.len() - 1]),
                percent(TOLERANCE),
            ),
        ),
    };
    Ok((share, reason, curve))
}
