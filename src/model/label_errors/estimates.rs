//! What a vote, a kernel regression and a forest make of each distinct row, without having seen it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::{Class, Labels, Row};
use crate::distance::Points;
use crate::limits::ensure_room;
use crate::model::pilots::{Encoder, Forest, ForestParams, MOST_OUTPUTS, Response};
use crate::model::soft_vote::{Probabilities, probability, soft_vote};
use crate::model::teacher::held_out_estimates;
use crate::neighbors::{Engine, Search};
use crate::rng::Rng;

/// The classes that are weighed for each row, so that memory does not grow with the classes.
const CANDIDATES: usize = 10;
const DECAY: f32 = 0.88;
const TREES: usize = 72;
const TREES_AT_ONCE: usize = 8;
const MOST_ROWS_IN_TREE: usize = 30_000;

/// The three models' estimates for one class.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub class: Class,
    pub vote: f32,
    pub kernel: f32,
    pub forest: f32,
}

impl Candidate {
    /// The models' mean, up to a factor.
    pub fn support(&self) -> f32 {
        self.vote + self.kernel.clamp(0.0, 1.0) + self.forest
    }
}

/// For each distinct row, its likeliest classes, which include its commonest label.
pub(crate) type Estimates = Vec<Vec<Candidate>>;

/// The vote of a row's neighbours, nearest first.
pub(crate) fn vote_among(near: impl Iterator<Item = Row>, labels: &Labels) -> Probabilities {
    soft_vote(labels, near, DECAY)
}

/// `table` is the same rows for the forest, if they suit one. `votes` gives each row's
/// [vote](vote_among), in which classes that these rows lack are numbered after theirs.
pub(crate) fn estimate_classes(
    engine: &Engine,
    table: Option<&Points>,
    votes: impl Fn(Row) -> Probabilities + Sync,
    rng: &mut Rng,
) -> Result<Estimates> {
    let labels = engine.labels();
    ensure_room(
        "the models' opinions",
        labels.n_rows() * (200 + 16 * CANDIDATES.min(labels.n_classes())),
    )?;
    let mut estimates = by_distance(engine, votes, rng)?;
    if let (Some(table), 2..) = (table, labels.n_classes()) {
        add_forest(&mut estimates, table, engine, rng)?;
    }
    Ok(estimates)
}

/// The teacher's two models: the nearest rows' vote, and the kernel regression.
fn by_distance(
    engine: &Engine,
    votes: impl Fn(Row) -> Probabilities + Sync,
    rng: &mut Rng,
) -> Result<Estimates> {
    let labels = engine.labels();
    let candidates = |row: Row, by_kernel: &[f32]| {
        let (mut votes, own) = (votes(row), labels.of(row));
        if by_kernel.is_empty() && !votes.iter().any(|&(class, _)| class == own) {
            votes.push((own, 0.0));
        }
        let mut all: Vec<Candidate> = ((0..).zip(by_kernel))
            .map(|(class, &kernel)| Candidate {
                class,
                kernel,
                ..Candidate::default()
            })
            .collect();
        for (class, vote) in votes {
            match by_kernel.get(class as usize) {
                Some(_) => all[class as usize].vote = vote,
                None => all.push(Candidate {
                    class,
                    vote,
                    ..Candidate::default()
                }),
            }
        }
        let key = |each: &Candidate| {
            if each.class == own {
                f32::INFINITY
            } else {
                each.vote + each.kernel
            }
        };
        all.sort_by(|a, b| key(b).total_cmp(&key(a)));
        all[..all.len().min(CANDIDATES)].to_vec()
    };
    let rows = (0..labels.n_rows() as Row).into_par_iter();
    let estimated = held_out_estimates(engine, rng, candidates)?;
    Ok(estimated.unwrap_or_else(|| rows.map(|row| candidates(row, &[])).collect()))
}

/// Each tree is grown on some of the rows, and votes on the others.
fn add_forest(
    estimates: &mut Estimates,
    points: &Points,
    engine: &Engine,
    rng: &mut Rng,
) -> Result<()> {
    let (labels, context, n) = (engine.labels(), engine.context(), points.len());
    ensure_room("the forest", n * (250 + 2 * points.width()))?;
    let stage = context.stage("growing trees", TREES);
    let response = Response::Classes(labels.classes().to_vec(), labels.n_classes());
    let mut rows: Vec<Row> = (0..n as Row).collect();
    rng.shuffle(&mut rows);
    let encoder = Encoder::new(points, &rows, &response.take(&rows));
    rows.sort_unstable();
    let design = encoder.bins(points, &rows, context)?;
    let targets = response.matrix(n, MOST_OUTPUTS);
    let params = ForestParams {
        trials: &[(2 * points.width()).clamp(12, 96); TREES_AT_ONCE],
        trial_rows: 256,
        least_rows: 4,
        rows: (2 * n).div_ceil(3).min(MOST_ROWS_IN_TREE),
    };
    for _ in 0..TREES / TREES_AT_ONCE {
        let forest = Forest::grow(&design, &targets, params, rng, context)?;
        let ballots: Vec<(Vec<Probabilities>, Vec<bool>)> = (forest.trees.par_iter().map(|tree| {
            let shares = tree
                .leaves()
                .map(|rows| soft_vote(labels, rows.iter().copied(), 1.0));
            let mut was_seen = vec![false; n];
            (tree.order[..params.rows].iter()).for_each(|&row| was_seen[row as usize] = true);
            (shares.collect(), was_seen)
        }))
        .collect();
        estimates
            .par_iter_mut()
            .enumerate()
            .for_each(|(row, candidates)| {
                for (tree, (shares, was_seen)) in forest.trees.iter().zip(&ballots) {
                    if !was_seen[row] {
                        let shares = &shares[tree.leaf_of(&design, row)];
                        (candidates.iter_mut())
                            .for_each(|each| each.forest += probability(shares, each.class));
                    }
                }
            });
        stage.advance(TREES_AT_ONCE)?;
    }
    for candidates in estimates {
        let total = candidates
            .iter()
            .map(|each| each.forest)
            .sum::<f32>()
            .max(1.0);
        candidates.iter_mut().for_each(|each| each.forest /= total);
    }
    Ok(())
}
