//! The verdicts on the labels, in the caller's own row numbers and class codes.

use super::selection::in_callers_order;
use super::{Prepared, Store};
use crate::data::Row;
use crate::rng::Rng;
use crate::{Error, Result};

/// What [`Prepared::label_errors`] found. Each list has an entry for each input row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LabelErrors {
    /// The estimated chance that the label is wrong.
    pub scores: Vec<f64>,
    /// The code of the likeliest other class.
    pub suggested: Vec<u32>,
    /// Likely wrong.
    pub flagged: Vec<bool>,
    /// Flagged, or another class fits nearly as well. Fewer than half of a class are doubtful.
    pub doubtful: Vec<bool>,
    /// The share of the labels that are taken to be wrong at random. It is at least 0.01.
    pub noise_rate: f64,
    /// Whether the classes overlap too much to judge, so that few rows are flagged.
    pub overlaps: bool,
}

impl Prepared {
    /// Judges each row's label by models that saw neither the row nor a copy of it.
    ///
    /// With `learn_distance`, a raw table is scaled and weighted afresh.
    pub fn label_errors(&self, learn_distance: bool, seed: u64) -> Result<LabelErrors> {
        label_errors(self.store(), self.working_order(), learn_distance, seed)
    }
}

pub(crate) fn label_errors(
    store: Store<'_>,
    order: &[Row],
    learn_distance: bool,
    seed: u64,
) -> Result<LabelErrors> {
    let (labels, context) = (store.search().labels(), store.search().context());
    if labels.n_classes() < 2 {
        return Err(Error::Unsupported(
            "finding wrong labels needs a class for each row".into(),
        ));
    }
    let found = context.install(|| store.judge_labels(learn_distance, &mut Rng::new(seed)))?;
    context.check()?;
    let suggested: Vec<u32> = found
        .suggested
        .iter()
        .map(|&class| labels.code(class))
        .collect();
    Ok(LabelErrors {
        scores: in_callers_order(&found.scores, order),
        suggested: in_callers_order(&suggested, order),
        flagged: in_callers_order(&found.flagged, order),
        doubtful: in_callers_order(&found.doubtful, order),
        noise_rate: found.noise_rate,
        overlaps: found.overlaps,
    })
}
