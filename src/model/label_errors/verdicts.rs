//! A score, a suggestion and two tiers of flag for each row.

use rayon::prelude::*;

use super::calibration::{Trust, probabilities};
use super::copies::{Claim, Copies};
use super::noise::{Noise, prediction};
use super::opinions::{Candidate, Opinions};
use crate::data::{Class, Labels, Row};

const FLAGGED_ABOVE: f64 = 0.3;
/// A row is doubtful if another class is at least this likely, beside its label.
const DOUBTFUL_FROM: f64 = 0.4;
/// The most of a class that is flagged where the classes overlap.
const MOST_IN_OVERLAP: f64 = 0.07;
/// The models know little of a class with fewer rows than this that they agree with.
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

struct Judge<'a> {
    opinions: &'a Opinions,
    noise: &'a Noise,
    trust: Trust,
    sizes: &'a [usize],
    /// For each class, what the odds for its label are multiplied by.
    benefits: Vec<f64>,
    /// The two largest classes, to suggest where no model names another.
    largest: [Class; 2],
}

impl Judge<'_> {
    /// The score, the suggestion and whether there is doubt. `rivals` are all claims on the row.
    fn judge(&self, claim: &Claim, rivals: &[Claim]) -> (f64, Class, bool) {
        let mut candidates = self.opinions[claim.point].clone();
        if !candidates.iter().any(|each| each.class == claim.class) {
            candidates.push(Candidate {
                class: claim.class,
                ..Candidate::default()
            });
        }
        let (mut own, mut others) = ((0.0, 0.0), Vec::new());
        let priors = probabilities(&candidates, self.trust, self.noise.n_classes());
        for (candidate, p) in candidates.iter().zip(priors) {
            // Copies count against a label that they outnumber, and never for their own.
            let rival = rivals.binary_search_by_key(&candidate.class, |rival| rival.class);
            let lead = rival.map_or(1.0, |at| {
                (rivals[at].count as f64 / claim.count as f64).max(1.0)
            });
            let before = p * lead * lead;
            let after = before * self.noise.chance(candidate.class, claim.class);
            if candidate.class == claim.class {
                own = (before, after * self.benefits[claim.class as usize]);
            } else {
                others.push((candidate.class, before, after));
            }
        }
        let against: f64 = others.iter().map(|&(.., after)| after).sum();
        let best = others.iter().rev().max_by(|a, b| a.2.total_cmp(&b.2));
        let fallback = self.largest[usize::from(self.largest[0] == claim.class)];
        let is_doubtful = others.iter().any(|&(class, before, _)| {
            // A larger class must not cast doubt by its size alone.
            let ratio = self.sizes[claim.class as usize] as f64 / self.sizes[class as usize] as f64;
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
        opinions: &Opinions,
        copies: &Copies,
        noise: &Noise,
        trust: Trust,
    ) -> Self {
        let (n, mut agreed) = (labels.n_rows(), vec![1.0; labels.n_classes()]);
        for claim in &copies.claims {
            agreed[claim.class as usize] +=
                f64::from(prediction(&opinions[claim.point]).0 == claim.class);
        }
        let mut by_size: Vec<Class> = (0..labels.n_classes() as Class).collect();
        by_size.sort_by_key(|&class| std::cmp::Reverse(labels.sizes()[class as usize]));
        let benefit = |agreed: &f64| (KNOWN_FROM / agreed).max(1.0);
        let judge = Judge {
            opinions,
            noise,
            trust,
            sizes: labels.sizes(),
            benefits: agreed.iter().map(benefit).collect(),
            largest: [by_size[0], by_size[1.min(by_size.len() - 1)]],
        };
        let points = copies.claims.par_chunk_by(|a, b| a.point == b.point);
        let found: Vec<_> = points
            .flat_map_iter(|claims| claims.iter().map(|claim| judge.judge(claim, claims)))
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
        let mut worst_first: Vec<_> = copies.claims.iter().zip(found).collect();
        worst_first.par_sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
        for (claim, (score, suggested, has_rival)) in worst_first {
            let mut takes_room = |tier: usize| {
                let room = &mut room[claim.class as usize][tier];
                room.checked_sub(claim.count)
                    .map(|left| *room = left)
                    .is_some()
            };
            let is_doubtful = (has_rival || score > FLAGGED_ABOVE) && takes_room(0);
            let is_flagged = is_doubtful && score > FLAGGED_ABOVE && takes_room(1);
            let rows: &[Row] = copies.duplicates.of_same_class(claim.row, labels.classes());
            for row in rows.iter().map(|&row| row as usize) {
                (verdicts.scores[row], verdicts.suggested[row]) = (score, suggested);
                (verdicts.flagged[row], verdicts.doubtful[row]) = (is_flagged, is_doubtful);
            }
        }
        verdicts
    }
}
