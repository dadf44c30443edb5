//! Which labels are wrong.
//!
//! Three models make `estimates` of each distinct row's class without having seen the row. `noise`
//! counts how labels go wrong among the rows that they are surest of, `calibration` weighs the
//! models, and `verdicts` turns the odds against each label into flags.

mod calibration;
mod copies;
mod distinct;
mod estimates;
mod local;
mod noise;
mod verdicts;

pub(crate) use self::distinct::{DistinctRows, is_table, leader, learned_distance};
pub(crate) use self::estimates::{Estimates, estimate_classes, vote_among};
use self::local::LocalRows;
use self::noise::Noise;
pub(crate) use self::verdicts::Verdicts;
pub(crate) use super::soft_vote::Probabilities;
pub(crate) use super::teacher::NEIGHBORS;
use crate::Result;
use crate::data::{Duplicates, Labels, Row};
use crate::neighbors::{Engine, Search};
use crate::rng::Rng;

/// With `learn_distance`, a raw table is scaled and weighted afresh.
pub(crate) fn judge_labels(
    engine: &Engine,
    learn_distance: bool,
    rng: &mut Rng,
) -> Result<Verdicts> {
    let duplicates = engine.points().duplicates(engine.labels().classes());
    let distinct = |rows: &[Row], labels| LocalRows::new(engine, rows, labels, learn_distance);
    judge(engine, duplicates, distinct, rng)
}

/// The same wherever the rows are. `distinct` takes one row of each group of `duplicates`.
pub(crate) fn judge<D: DistinctRows>(
    whole: &dyn Search,
    duplicates: Duplicates,
    distinct: impl FnOnce(&[Row], Labels) -> Result<D>,
    rng: &mut Rng,
) -> Result<Verdicts> {
    let labels = whole.labels();
    let (distinct, copies) = distinct::find(labels, duplicates, distinct)?;
    let estimates = distinct.estimates(rng)?;
    let noise = Noise::estimate(&estimates, &copies, labels.n_classes());
    let weights = calibration::fit(&estimates, &copies, &noise, whole.context())?;
    Ok(Verdicts::new(labels, &estimates, &copies, &noise, weights))
}
