//! How far to trust each model: the weights under which the given labels are likeliest.

#![allow(clippy::needless_range_loop)]

use super::copies::Copies;
use super::estimates::{Candidate, Estimates};
use super::noise::Noise;
use crate::numeric::algebra::{Cholesky, Strips};
use crate::{Context, Result};

/// The weights of the vote, the kernel regression and the forest in a softmax over the classes.
pub(super) type ModelWeights = [f64; 3];

const START: ModelWeights = [2.0; 3];
/// The pull toward the start, which matters only for few rows.
const PRIOR: f64 = 0.3;
const LONGEST_STEP: f64 = 3.0;
const STEPS: usize = 10;
const MOST_GROUPS: usize = 6000;

fn features(candidate: &Candidate) -> [f64; 3] {
    [
        candidate.vote.sqrt(),
        candidate.kernel.clamp(-1.0, 2.0),
        candidate.forest.sqrt(),
    ]
    .map(f64::from)
}

/// The probability of each candidate, before the label is known. The other classes have no support,
/// but still take their share, or a label would gain just by being among the candidates.
pub(super) fn probabilities(
    candidates: &[Candidate],
    weights: ModelWeights,
    n_classes: usize,
) -> Vec<f64> {
    let logit = |each| {
        features(each)
            .iter()
            .zip(weights)
            .map(|(x, a)| x * a)
            .sum::<f64>()
    };
    let mut shares: Vec<f64> = candidates
        .iter()
        .map(|each| libm::exp(logit(each)))
        .collect();
    let total = shares.iter().sum::<f64>() + (n_classes - candidates.len()) as f64;
    shares.iter_mut().for_each(|share| *share /= total);
    shares
}

/// Maximises the likelihood by Newton steps, with the gradients' outer products in place of the
/// Hessian (the BHHH method).
pub(super) fn fit(
    estimates: &Estimates,
    copies: &Copies,
    noise: &Noise,
    context: &Context,
) -> Result<ModelWeights> {
    let groups = copies
        .groups
        .iter()
        .step_by(copies.groups.len().div_ceil(MOST_GROUPS));
    let mut weights = START;
    for _ in 0..STEPS {
        context.check()?;
        let mut slope: ModelWeights = std::array::from_fn(|i| PRIOR * (START[i] - weights[i]));
        let mut curvature = [[0.0; 3]; 3];
        for group in groups.clone() {
            let candidates = &estimates[group.point];
            let before = probabilities(candidates, weights, noise.n_classes());
            let after: Vec<f64> = (candidates.iter().zip(&before))
                .map(|(each, p)| p * noise.chance(each.class, group.class))
                .collect();
            let rest = (1.0 - before.iter().sum::<f64>()).max(0.0) * noise.rate
                / (noise.n_classes() - 1) as f64;
            let (total, mut own) = (after.iter().sum::<f64>() + rest, [0.0; 3]);
            for ((candidate, before), after) in candidates.iter().zip(before).zip(after) {
                (own.iter_mut().zip(features(candidate)))
                    .for_each(|(sum, x)| *sum += (after / total - before) * x);
            }
            for i in 0..3 {
                slope[i] += group.share * own[i];
                (0..3).for_each(|j| curvature[i][j] += group.share * own[i] * own[j]);
            }
        }
        let matrix = Strips::from_fn(3, 3, |i, j| curvature[i][j] + PRIOR * f64::from(i == j));
        let simd = context.simd();
        let Some(factor) = Cholesky::new(matrix, simd) else {
            break;
        };
        let step = factor.backward(factor.forward(Strips::from_fn(3, 1, |i, _| slope[i]), simd));
        let length = (0..3)
            .map(|i| step.get(i, 0) * step.get(i, 0))
            .sum::<f64>()
            .sqrt();
        (0..3).for_each(|i| weights[i] += step.get(i, 0) / (length / LONGEST_STEP).max(1.0));
    }
    Ok(weights)
}
