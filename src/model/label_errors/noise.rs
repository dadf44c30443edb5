//! How often each class gets each label, counted where the models are surest.

use rustc_hash::FxHashMap;

use super::copies::Copies;
use super::estimates::{Candidate, Estimates};
use crate::data::Class;

/// The surest share of the rows, in which the pattern of errors is counted…
const SURE: f64 = 0.4;
/// …and the still surer share, but at least so many rows, which bounds their rate.
const SUREST: (f64, f64) = (0.2, 100.0);
/// Each class's pattern of errors is smoothed toward a uniform one: first by so many imagined rows,
/// and then by mixing in this share.
const EVEN: (f64, f64) = (50.0, 0.2);
/// Even among labels that look clean, a row that the models are very sure of is worth a flag.
const LEAST_RATE: f64 = 0.01;

pub(super) struct Noise {
    /// The sure rows of each predicted class that have each other label.
    confusions: FxHashMap<(Class, Class), f64>,
    /// For each predicted class, its sure rows, and those of them with another label.
    totals: Vec<(f64, f64)>,
    /// The share of the sure rows that have another label.
    sure_rate: f64,
    /// The share of the labels that are taken to be wrong at random.
    pub rate: f64,
    /// Whether the errors cannot be told from overlap between the classes.
    pub overlaps: bool,
}

/// The best supported class, and its lead as a share of all support.
pub(super) fn prediction(candidates: &[Candidate]) -> (Class, f32) {
    let (mut best, mut supports) = (candidates[0].class, [0.0f32; 2]);
    for candidate in candidates {
        let support = candidate.support();
        // The given label is the first candidate. `>=` keeps it from winning a tie for that reason.
        if support >= supports[0] {
            (best, supports) = (candidate.class, [support, supports[0]]);
        } else {
            supports[1] = supports[1].max(support);
        }
    }
    let total: f32 = candidates.iter().map(Candidate::support).sum();
    (best, (supports[0] - supports[1]) / total.max(1e-9))
}

/// Random errors are as common among sure rows as among others, while overlap grows with doubt.
///
/// The rates are the shares of rows whose label is not predicted: the bound from the surest rows,
/// among the sure ones, among all, and by always naming the largest class.
fn is_overlap([rate, sure_rate, overall, by_chance]: [f64; 4], n_rows: f64) -> bool {
    let excess = overall - rate;
    let rises_with_doubt = excess > 0.15 && sure_rate > 1.15 * rate;
    let is_too_high = (rate > 0.25 && excess > 0.08) || rate > 0.4 || overall > 0.55;
    let has_weak_models = rate > 0.08 && excess > 0.05 && excess > 0.5 * (by_chance - rate);
    let has_few_rows =
        (n_rows < 500.0 && overall > 0.2 && excess > 0.06) || (n_rows < 50.0 && overall > 0.15);
    rises_with_doubt || is_too_high || has_weak_models || has_few_rows
}

impl Noise {
    pub fn estimate(estimates: &Estimates, copies: &Copies, n_classes: usize) -> Self {
        let predictions: Vec<(Class, f32)> =
            estimates.iter().map(|each| prediction(each)).collect();
        let mut groups = copies.groups.clone();
        groups.sort_by(|a, b| predictions[b.point].1.total_cmp(&predictions[a.point].1));
        let n = predictions.len() as f64;
        let n_sure = SURE * n;
        let n_surest = (SUREST.0 * n).max(SUREST.1).min(n_sure);
        let (mut confusions, mut totals) = (FxHashMap::default(), vec![(0.0, 0.0); n_classes]);
        // The rows, and those with another label, among the surest, the other sure ones, and the rest.
        let (mut bands, mut seen) = ([(0.0, 0.0); 3], 0.0);
        for group in groups {
            let predicted = predictions[group.point].0;
            let wrong = if predicted == group.class {
                0.0
            } else {
                group.share
            };
            let band = &mut bands[usize::from(seen >= n_surest) + usize::from(seen >= n_sure)];
            *band = (band.0 + group.share, band.1 + wrong);
            if seen < n_sure {
                let total = &mut totals[predicted as usize];
                *total = (total.0 + group.share, total.1 + wrong);
                *confusions.entry((predicted, group.class)).or_default() += wrong;
            }
            seen += group.share;
        }
        // Half an error in one more row keeps a rate above 0.
        let rate_in = |bands: &[(f64, f64)]| {
            let (rows, wrong) = bands
                .iter()
                .fold((1.0, 0.5), |sum, band| (sum.0 + band.0, sum.1 + band.1));
            wrong / rows
        };
        let (surest, sure_rate, overall) =
            (rate_in(&bands[..1]), rate_in(&bands[..2]), rate_in(&bands));
        let rate = sure_rate.min(surest + (surest * (1.0 - surest) / (bands[0].0 + 1.0)).sqrt());
        let mut sizes = vec![0.0; n_classes];
        (copies.groups.iter()).for_each(|group| sizes[group.class as usize] += group.share);
        let by_chance = 1.0 - sizes.iter().copied().fold(0.0, f64::max) / n;
        Self {
            confusions,
            totals,
            sure_rate,
            rate: rate.max(LEAST_RATE),
            overlaps: is_overlap([rate, sure_rate, overall, by_chance], n),
        }
    }

    pub fn n_classes(&self) -> usize {
        self.totals.len()
    }

    /// The chance that a row of class `truth` gets this label.
    pub fn chance(&self, truth: Class, label: Class) -> f64 {
        let (rows, wrong) = self.totals[truth as usize];
        let blend = |count: f64, even: f64| {
            let counted = (count + EVEN.0 * even) / (rows + EVEN.0);
            ((1.0 - EVEN.1) * counted + EVEN.1 * even) * self.rate / self.sure_rate
        };
        if truth == label {
            return (1.0 - blend(wrong, self.sure_rate)).max(0.05);
        }
        let count = self.confusions.get(&(truth, label)).copied().unwrap_or(0.0);
        blend(count, self.sure_rate / (self.n_classes() - 1) as f64)
    }
}
