//! The choice between the candidate weights.

use std::ops::Range;

use super::components;
use super::information::{self, Column};
use crate::data::{Labels, Row, Statistics, content_hashes, order_by_content};
use crate::distance::{Points, norm};
use crate::model::soft_vote::{DECAYS, brier_score, soft_vote};
use crate::neighbors::{Engine, Neighbor, Search, Side};
use crate::{Context, DistanceOptions, Error, FeatureWeights, Geometry, Metric, Result, Table};

/// The rows on which each column is measured.
const SAMPLE_ROWS: usize = 20_000;
/// Candidate weights are scored by letting the first `VOTING_ROWS` vote on the first `JUDGED_ROWS`.
const VOTING_ROWS: usize = 4000;
const JUDGED_ROWS: usize = 1500;
const VOTERS: usize = 15;
/// The part of a weight that comes from the joint analysis.
const JOINT_PART: f64 = 0.8;

/// One column, or the coordinates of one vector, each with its share in the joint analysis.
type Feature = [(Column, f64)];

/// Rows that weights can be learned from, here or on a cluster.
pub(crate) trait Learnable: Statistics {
    /// 1 for each column that may get a weight, and 0 for the others.
    fn eligible(&self) -> Vec<f64> {
        vec![1.0; self.nominal().len()]
    }

    /// Each row's content hash in these columns.
    fn contents(&self, columns: &[u32]) -> Result<Vec<u64>>;

    /// A table in this process that has these rows, and where each is in it.
    fn fetch(&self, rows: &[Row]) -> Result<(Table, Vec<Row>)>;
}

impl Learnable for Table {
    fn contents(&self, columns: &[u32]) -> Result<Vec<u64>> {
        Ok(content_hashes(self, columns))
    }

    fn fetch(&self, rows: &[Row]) -> Result<(Table, Vec<Row>)> {
        Ok((self.clone(), rows.to_vec()))
    }
}

struct Learner<'a, T> {
    rows: &'a T,
    codes: &'a [u32],
    options: &'a DistanceOptions,
    context: &'a Context,
}

/// The geometry that `options` describe, with its weights learned if they ask for that.
pub(crate) fn fit_geometry(
    table: &Table,
    codes: Option<&[u32]>,
    options: &DistanceOptions,
    context: &Context,
) -> Result<Geometry> {
    if options.feature_weights != FeatureWeights::Select || options.metric == Metric::Precomputed {
        return Geometry::fit(table, codes, options);
    }
    learn_geometry(table, codes, options, context)
}

/// The geometry of `options`, with learned weights in place of theirs.
pub(crate) fn learn_geometry(
    rows: &impl Learnable,
    codes: Option<&[u32]>,
    options: &DistanceOptions,
    context: &Context,
) -> Result<Geometry> {
    let codes =
        codes.ok_or_else(|| Error::setting("feature_weights", "learning them needs classes"))?;
    Learner {
        rows,
        codes,
        options,
        context,
    }
    .learn()
}

impl<T: Learnable> Learner<'_, T> {
    fn learn(&self) -> Result<Geometry> {
        let stage = self.context.stage("weighing the columns", 3);
        let equal = self.geometry(self.rows.eligible())?;
        let labels = Labels::new(self.codes.iter().copied());
        let mut sample = order_by_content(&self.rows.contents(&equal.columns)?, &labels);
        sample.truncate(SAMPLE_ROWS);
        let labels = labels.restrict(&sample);
        let (table, sample) = self.rows.fetch(&sample)?;
        let columns = information::measure(&table, &equal.columns, &sample, &labels);
        if columns.is_empty() {
            return Ok(equal);
        }
        stage.advance(1)?;
        let jointly = components::learn(&table, &columns, &sample, &labels, self.context)?;
        stage.advance(1)?;

        let measured: Vec<(Column, f64)> = columns.into_iter().zip(jointly).collect();
        let features: Vec<&Feature> = measured
            .chunk_by(|(a, _), (b, _)| self.span(a) == self.span(b))
            .collect();
        let is_useful = |(column, share): &(Column, f64)| column.is_informative || *share > 0.0;
        let useful: Vec<&Feature> = (features.iter().copied())
            .filter(|feature| feature.iter().any(is_useful))
            .collect();
        let voters = (&table, &sample[..sample.len().min(VOTING_ROWS)]);
        let everything = self.geometry(self.weights(&features, |_| 1.0))?;
        if useful.is_empty() {
            return Ok(everything);
        }
        let pruned = self.geometry(self.weights(&useful, |_| 1.0))?;
        let useful_columns = useful
            .iter()
            .copied()
            .flatten()
            .filter(|each| is_useful(each));
        let total: f64 = useful_columns.map(|(column, _)| column.information).sum();
        let share = |(column, jointly): &(Column, f64)| {
            let alone = column.information / total.max(f64::MIN_POSITIVE);
            JOINT_PART * jointly + (1.0 - JOINT_PART) * alone
        };
        let scaled_spread = |(column, _): &(Column, f64)| {
            let at = (pruned.columns).partition_point(|&a| (a as usize) < column.index);
            column.spread * pruned.factors[at]
        };
        // Turns each share of the mean squared distance into a weight under the caller's scaling.
        let mixture = self.geometry(self.weights(&useful, |feature| {
            let share: f64 = feature
                .iter()
                .filter(|each| is_useful(each))
                .map(share)
                .sum();
            let spreads: Vec<f64> = feature.iter().map(scaled_spread).collect();
            share.max(f64::EPSILON).sqrt() / norm(&spreads, Metric::Euclidean)
        }))?;
        let mut best = (self.error(&mixture, voters, &labels)?, mixture);
        // Columns that seem useless stay only if they clearly help.
        let rivals = [(1.0, pruned), (1.1, everything)];
        for (handicap, rival) in rivals {
            let error = handicap * self.error(&rival, voters, &labels)?;
            if error < best.0 {
                best = (error, rival);
            }
        }
        stage.advance(1)?;
        Ok(best.1)
    }

    /// A weight for every column, scaled so that the largest is 1. Those outside `features` get 0.
    fn weights(&self, features: &[&Feature], weight: impl Fn(&Feature) -> f64) -> Vec<f64> {
        let heaviest = features.iter().copied().map(&weight).fold(0.0, f64::max);
        let mut weights = vec![0.0; self.rows.nominal().len()];
        for feature in features {
            weights[self.span(&feature[0].0)].fill(weight(feature) / heaviest);
        }
        weights
    }

    /// The columns that share this one's weight.
    fn span(&self, column: &Column) -> Range<usize> {
        let (vectors, index) = (self.rows.vectors(), column.index);
        let next = vectors.get(vectors.partition_point(|vector| vector.end <= index));
        let own = next.filter(|vector| vector.contains(&index));
        own.map_or(index..index + 1, Range::clone)
    }

    fn geometry(&self, weights: Vec<f64>) -> Result<Geometry> {
        let options = DistanceOptions {
            feature_weights: FeatureWeights::Given(weights),
            ..*self.options
        };
        Geometry::fit_statistics(self.rows, Some(self.codes), &options)
    }

    /// The leave-one-out Brier score of the best vote among the first rows of the sample.
    fn error(&self, geometry: &Geometry, voters: (&Table, &[Row]), sample: &Labels) -> Result<f64> {
        let all: Vec<Row> = (0..voters.1.len() as Row).collect();
        let engine = Engine::new(
            Points::new(geometry, &[voters])?,
            sample.restrict(&all),
            self.context,
        );
        let labels = engine.labels();
        let lists = engine.nearest(&all[..all.len().min(JUDGED_ROWS)], &all, VOTERS, Side::Any)?;
        let error = |decay| -> f64 {
            let score = |(near, &class): (&[Neighbor], _)| {
                let voters = near.iter().map(|voter| voter.row);
                brier_score(&soft_vote(labels, voters, decay), class)
            };
            lists.iter().zip(labels.classes()).map(score).sum()
        };
        Ok(DECAYS.into_iter().map(error).fold(f64::INFINITY, f64::min))
    }
}
