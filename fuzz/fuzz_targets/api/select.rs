//! Every method, on every kind of target.

use isel_rs::{Context, Prepared, Result};

use crate::data::{self, Bytes, Rows};
use crate::settings;

pub fn select(bytes: &mut Bytes, context: &Context) -> Result<()> {
    let (selector, rules) = (settings::selector(bytes)?, settings::rules(bytes));
    let (n, width) = data::shape(bytes);
    let options = settings::options(bytes, width);
    let Rows { table, labels, .. } = data::rows(bytes, n, width, options.distance.metric)?;
    let target = data::target(bytes, &labels);
    let mut prepared = Prepared::with_target(table, &target, &options, context)?;
    let extra = bytes.below(16);
    if extra == 15 {
        prepared = prepared.with_groups(&data::codes(bytes, n))?;
    }
    let selection = match extra {
        12..15 => prepared.select_weighted(&*selector, &rules)?,
        _ => prepared.select(&*selector, &rules)?,
    };

    assert_eq!(selection.reasons.len(), n);
    assert!(selection.indices.is_sorted_by(|a, b| a < b));
    for (&stays, reason) in target.keep().unwrap_or(&[]).iter().zip(&selection.reasons) {
        assert!(!stays || reason.is_kept());
    }
    if let Some(weights) = &selection.weights {
        assert_eq!(weights.len(), selection.indices.len());
        assert!(weights.iter().all(|w| w.is_finite() && *w >= 0.0));
    }
    for (row, kept) in prepared.representatives(&selection)?.iter().enumerate() {
        match *kept {
            Some(kept) => {
                assert!(selection.reasons[kept].is_kept());
                assert!(target.classes().is_none() || labels[kept] == labels[row]);
            }
            None => assert_eq!(rules.min_per_class, 0),
        }
    }
    Ok(())
}
