//! Class probabilities from the nearest rows, each of which counts less than the one before.

use crate::data::{Class, Labels, Row};

/// The ratios to try between a voter's weight and the last one's: from nearly 1-NN to about 20-NN.
pub(super) const DECAYS: [f32; 6] = [0.15, 0.4, 0.6, 0.78, 0.88, 0.94];

/// Class probabilities. A class is listed at most once, and has probability 0 if it is not.
pub(crate) type Probabilities = Vec<(Class, f32)>;

/// Each class's share of a vote among rows that are given nearest first.
pub(super) fn soft_vote(
    labels: &Labels,
    voters: impl Iterator<Item = Row>,
    decay: f32,
) -> Probabilities {
    let (mut shares, mut weight, mut total) = (Probabilities::new(), 1.0, 0.0);
    for class in voters.map(|row| labels.of(row)) {
        match shares.iter_mut().find(|(known, _)| *known == class) {
            Some((_, share)) => *share += weight,
            None => shares.push((class, weight)),
        }
        total += weight;
        weight *= decay;
    }
    shares.iter_mut().for_each(|(_, share)| *share /= total);
    shares
}

pub(super) fn probability(shares: &Probabilities, class: Class) -> f32 {
    let found = shares.iter().find(|(known, _)| *known == class);
    found.map_or(0.0, |&(_, p)| p)
}

/// The squared error of the probabilities for a row of `class`.
pub(super) fn brier_score(shares: &Probabilities, class: Class) -> f64 {
    let squares: f32 = shares.iter().map(|(_, p)| p * p).sum();
    f64::from(1.0 - 2.0 * probability(shares, class) + squares)
}
