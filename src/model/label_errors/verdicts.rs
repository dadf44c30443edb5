//! A score, a suggestion and two tiers of flag for each row.

use rayon::prelude::*;

use super::calibration::{ModelWeights, probabilities};
use super::copies::{Copies, LabelGroup};
use super::estimates::{Candidate, Estimates};
use super::noise::{Noise, prediction};
use crate::data::{Class, Labels, Row};

const FLAGGED_ABOVE: f64 = 0.3;
/// A row is doubtful if another class is at least this many times as likely as its label.
const DOUBTFUL_FROM: f64 = 0.4;
/// The most of a class that is flagged where the classes overlap.
const MOST_IN_OVERLAP: f64 = 0.07;
/// If the models agree with fewer rows of a class than this, they know it poorly, and its label
/// gets the benefit of the doubt.
const KNOWN_FROM: f64 = 12.0;

/// Each field but the last two is indexed by row.
#[derive(Debug)]
pub(crate) struct Verdicts {
    pub scores: Vec<f64>,
    pub suggested: Vec<Class>,
    pub flagged: Vec<bool>,
    pub doubtful: Vec<bool>,
    pub noise_rate: f64,
    pub overlaps: bool,
}

struct Scorer<'a> {
    estimates: &'a Estimates,
    noise: &'a Noise,
    weights: ModelWeights,
    sizes: &'a [usize],
    /// For each class, what the odds for its label are multiplied by.
    benefits: Vec<f64>,
    /// The two largest classes, to suggest where no model names another.
    largest: [Class; 2],
}

impl Scorer<'_> {
    /// The score, the suggestion and whether there is doubt. `rivals` are all the groups of the
    /// row's copies, this one included.
    fn score(&self, group: &LabelGroup, rivals: &[LabelGroup]) -> (f64, Class, bool) {
        let mut candidates = self.estimates[group.point].clone();
        if !candidates.iter().any(|each| each.class == group.class) {
            candidates.push(Candidate {
                class: group.class,
                ..Candidate::default()
            });
        }
        let (mut own, mut others) = ((0.0, 0.0), Vec::new());
        let priors = probabilities(&candidates, self.weights, self.noise.n_classes());
        for (candidate, p) in candidates.iter().zip(priors) {
            // Copies count against a label that they outnumber, and never for their own.
            let rival = rivals.binary_search_by_key(&candidate.class, |rival| rival.class);
            let lead = rival.map_or(1.0, |at| {
                (rivals[at].count as f64 / group.count as f64).max(1.0)
            });
            let before = p * lead * lead;
            let after = before * self.noise.chance(candidate.class, group.class);
            if candidate.class == group.class {
                own = (before, after * self.benefits[group.class as usize]);
            } else {
                others.push((candidate.class, before, after));
            }
        }
        let against: f64 = others.iter().map(|&(.., after)| after).sum();
        let best = others.iter().rev().max_by(|a, b| a.2.total_cmp(&b.2));
        let fallback = self.largest[usize::from(self.largest[0] == group.class)];
        let is_doubtful = others.iter().any(|&(class, before, _)| {
            // A larger class must not cast doubt by its size alone.
            let ratio = self.sizes[group.class as usize] as f64 / self.sizes[class as usize] as f64;
            before * ratio.min(1.0) >= DOUBTFUL_FROM * own.0
        });
        (
            against / (against + own.1),
            best.map_or(fallback, |best| best.0),
            is_doubtful,
        )
    }
}

impl Verdicts {
    pub(super) fn new(
        labels: &Labels,
        estimates: &Estimates,
        copies: &Copies,
        noise: &Noise,
        weights: ModelWeights,
    ) -> Self {
        let (n, mut agreed) = (labels.n_rows(), vec![1.0; labels.n_classes()]);
        for group in &copies.groups {
            agreed[group.class as usize] +=
                f64::from(prediction(&estimates[group.point]).0 == group.class);
        }
        let mut by_size: Vec<Class> = (0..labels.n_classes() as Class).collect();
        by_size.sort_by_key(|&class| std::cmp::Reverse(labels.sizes()[class as usize]));
        let benefit = |agreed: &f64| (KNOWN_FROM / agreed).max(1.0);
        let scorer = Scorer {
            estimates,
            noise,
            weights,
            sizes: labels.sizes(),
            benefits: agreed.iter().map(benefit).collect(),
            largest: [by_size[0], by_size[1.min(by_size.len() - 1)]],
        };
        let points = copies.groups.par_chunk_by(|a, b| a.point == b.point);
        let found: Vec<_> = points
            .flat_map_iter(|groups| groups.iter().map(|group| scorer.score(group, groups)))
            .collect();
        let mut verdicts = Self {
            scores: vec![0.0; n],
            suggested: vec![0; n],
            flagged: vec![false; n],
            doubtful: vec![false; n],
            noise_rate: noise.rate,
            overlaps: noise.overlaps,
        };
        // For each class, how many more rows may be doubtful, and how many flagged.
        let room_in = |&size: &usize| {
            let under_half = (size - 1) / 2;
            let in_overlap = (MOST_IN_OVERLAP * size as f64) as usize;
            let flagged = if noise.overlaps {
                in_overlap
            } else {
                under_half
            };
            [under_half, flagged]
        };
        let mut room: Vec<[usize; 2]> = labels.sizes().iter().map(room_in).collect();
        let mut worst_first: Vec<_> = copies.groups.iter().zip(found).collect();
        worst_first.par_sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
        for (group, (score, suggested, has_rival)) in worst_first {
            let mut takes_room = |tier: usize| {
                let room = &mut room[group.class as usize][tier];
                room.checked_sub(group.count)
                    .map(|left| *room = left)
                    .is_some()
            };
            let is_doubtful = (has_rival || score > FLAGGED_ABOVE) && takes_room(0);
            let is_flagged = is_doubtful && score > FLAGGED_ABOVE && takes_room(1);
            let rows: &[Row] = copies.duplicates.of_same_class(group.row, labels.classes());
            for row in rows.iter().map(|&row| row as usize) {
                (verdicts.scores[row], verdicts.suggested[row]) = (score, suggested);
                (verdicts.flagged[row], verdicts.doubtful[row]) = (is_flagged, is_doubtful);
            }
        }
        verdicts
    }
}
