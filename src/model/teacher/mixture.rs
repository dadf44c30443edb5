//! An estimate of the class probabilities anywhere near the rows.
//!
//! It mixes a vote of the nearest rows, which follows fine detail, with a kernel regression, which
//! sees through noise. The leave-one-out Brier score picks the vote's decay and the mixture.

use rayon::prelude::*;

use super::kernel::{KernelRidge, MAX_CLASSES};
use super::neighborhoods::Neighborhoods;
use super::probes::{DistanceUnit, Probe, Probes};
use super::values::Values;
use crate::Result;
use crate::data::{Class, Row};
use crate::model::soft_vote::{DECAYS, Probabilities, brier_score, probability, soft_vote};
use crate::neighbors::{Engine, Search};
use crate::rng::Rng;

const JUDGED_ROWS: usize = 768;

/// The probability that a row's neighbours give its label, and whether no class gets more.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct LabelSupport {
    pub probability: f64,
    pub agrees: bool,
}

#[derive(Debug)]
pub(crate) struct Teacher {
    neighbors: Neighborhoods,
    unit: DistanceUnit,
    decay: f32,
    /// The regression, with its share of the mixture.
    kernel: Option<(KernelRidge, f32)>,
}

fn mix(votes: &Probabilities, estimates: &[f32], share: f32) -> Probabilities {
    let mut mixed: Probabilities = (0..).zip(estimates.iter().map(|p| p * share)).collect();
    for &(class, p) in votes {
        mixed[class as usize].1 += p * (1.0 - share);
    }
    mixed
}

impl Teacher {
    pub fn fit(engine: &Engine, rng: &mut Rng) -> Result<Self> {
        let (labels, n_classes) = (engine.labels(), engine.labels().n_classes());
        let mut rows: Vec<Row> = (0..labels.n_rows() as Row).collect();

        let neighbors = Neighborhoods::find(engine)?;

        rng.shuffle(&mut rows);
        let unit = DistanceUnit::of(engine, &rows);
        let judged = &rows[..rows.len().min(JUDGED_ROWS)];
        let stage = engine.context().stage("smoothing the labels", 1);
        let kernel = if n_classes <= MAX_CLASSES {
            KernelRidge::fit(engine, unit, &rows, judged.len())?
        } else {
            None
        };
        stage.advance(1)?;

        let shares: &[f32] = if kernel.is_none() {
            &[0.0]
        } else {
            &[0.0, 0.25, 0.5, 0.75, 1.0]
        };
        let mut best = (f64::INFINITY, DECAYS[0], 0.0);
        for decay in DECAYS {
            let mut errors = vec![0.0; shares.len()];
            for (at, &row) in judged.iter().enumerate() {
                let votes = soft_vote(labels, neighbors.of(row).iter().copied(), decay);
                for (error, &share) in errors.iter_mut().zip(shares) {
                    let mixed = (kernel.as_ref()).map(|kernel| {
                        mix(
                            &votes,
                            &kernel.held_out[at * n_classes..][..n_classes],
                            share,
                        )
                    });
                    let probabilities = mixed.as_ref().unwrap_or(&votes);
                    *error += brier_score(probabilities, labels.of(row));
                }
            }
            for (&error, &share) in errors.iter().zip(shares) {
                if error < best.0 {
                    best = (error, decay, share);
                }
            }
        }
        let (_, decay, share) = best;
        let kernel = kernel.filter(|_| share > 0.0).map(|kernel| (kernel, share));
        Ok(Self {
            neighbors,
            unit,
            decay,
            kernel,
        })
    }

    /// Each row's nearest other rows.
    pub fn neighbors(&self) -> &Neighborhoods {
        &self.neighbors
    }

    pub fn unit(&self) -> DistanceUnit {
        self.unit
    }

    /// The class probabilities at each probe.
    pub fn values(&self, engine: &Engine, probes: &Probes) -> Result<Values> {
        let n_classes = engine.labels().n_classes();
        let stage = engine.context().stage("probing", 2 * probes.len());
        let mut values = Values::new(probes.len(), n_classes);
        for rows in probes.parts() {
            let part = &probes.all[probes.places(&rows)];
            let mut votes = vec![Probabilities::new(); part.len()];
            if self.kernel.as_ref().is_none_or(|&(_, share)| share < 1.0) {
                let by_row = votes.par_chunks_mut(probes.per_row);
                by_row
                    .zip(part.par_chunks(probes.per_row))
                    .with_min_len(64)
                    .try_for_each(|(votes, probes)| {
                        self.vote_around(engine, probes, votes);
                        stage.advance(probes.len())
                    })?;
            } else {
                stage.advance(part.len())?;
            }
            if let Some((kernel, share)) = &self.kernel {
                let estimates = kernel.predict(engine, probes, &rows)?;
                for (votes, estimates) in votes.iter().zip(estimates.chunks_exact(n_classes)) {
                    values.push(&mix(votes, estimates, *share));
                }
            } else {
                votes.iter().for_each(|votes| values.push(votes));
            }
            stage.advance(part.len())?;
        }
        Ok(values)
    }

    /// Lets a row and its neighbours vote at each of its probes, nearest to the probe first.
    fn vote_around(&self, engine: &Engine, probes: &[Probe], at_probes: &mut [Probabilities]) {
        let (labels, anchor) = (engine.labels(), probes[0].anchor);
        let near = self.neighbors.of(anchor).iter().copied();
        let voters: Vec<Row> = std::iter::once(anchor).chain(near).collect();
        let unanimous = voters
            .iter()
            .all(|&row| labels.of(row) == labels.of(anchor));
        if unanimous || probes.len() == 1 {
            at_probes.fill(soft_vote(labels, voters.iter().copied(), self.decay));
            return;
        }
        self.unit.rank(engine, probes, &voters, |turn, order| {
            let nearest_first = order.iter().map(|at| voters[at.row() as usize]);
            at_probes[turn] = soft_vote(labels, nearest_first, self.decay);
        });
    }

    /// How each row's neighbours vote on its label.
    pub fn supports(&self, engine: &Engine) -> Vec<LabelSupport> {
        let labels = engine.labels();
        let support = |(row, &class): (usize, &Class)| {
            let voters = self.neighbors.of(row as Row).iter().copied();
            let votes = soft_vote(labels, voters, self.decay);
            let own = probability(&votes, class);
            LabelSupport {
                probability: f64::from(own).min(1.0),
                agrees: votes.iter().all(|&(_, p)| p <= own),
            }
        };
        let rows = labels.classes().par_iter().enumerate();
        rows.with_min_len(1024).map(support).collect()
    }
}
