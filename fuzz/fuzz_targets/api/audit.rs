//! Duplicates, leaks, and wrong or missing labels.

use isel_rs::{Context, Prepared, Result, find_duplicates, find_leaks, infer_labels};

use crate::data::{self, Bytes, Rows};
use crate::settings;

pub fn duplicates(bytes: &mut Bytes, context: &Context) -> Result<()> {
    let (threshold, (n, width)) = (bytes.number(), data::shape(bytes));
    let (options, is_labelled) = (settings::distance(bytes, width), bytes.below(2) == 1);
    let Rows { table, labels, .. } = data::rows(bytes, n, width, options.metric)?;
    let labels = data::partial(bytes, &labels);
    if bytes.below(2) == 0 {
        let labels = is_labelled.then_some(&labels[..]);
        let found = find_duplicates(table, labels, threshold, &options, context)?;
        assert_eq!(found.len(), n);
        for (row, found) in found.iter().enumerate() {
            assert!(found.is_none_or(|found| found.of < row && found.distance <= threshold));
        }
    } else {
        let (m, _) = data::shape(bytes);
        let other = data::rows(bytes, m, width, options.metric)?;
        let theirs = data::partial(bytes, &other.labels);
        let labels = is_labelled.then_some([&labels[..], &theirs]);
        let found = find_leaks(table, other.table, labels, threshold, &options, context)?;
        assert_eq!(found.len(), n);
        assert!((found.iter().flatten()).all(|found| found.of < m && found.distance <= threshold));
    }
    Ok(())
}

pub fn labels(bytes: &mut Bytes, context: &Context) -> Result<()> {
    let (call, (n, width)) = (bytes.below(3), data::shape(bytes));
    let options = settings::options(bytes, width);
    let Rows { table, labels, .. } = data::rows(bytes, n, width, options.distance.metric)?;
    if call == 2 {
        let given = data::partial(bytes, &labels);
        let all = infer_labels(
            &table,
            &given,
            &options.distance,
            options.row_order,
            context,
        )?;
        assert_eq!(all.len(), n);
        for (given_label, label) in given.iter().zip(&all) {
            assert!(given_label == label || (given_label.is_none() && given.contains(label)));
        }
        return Ok(());
    }
    let errors = Prepared::new(table, &labels, &options, context)?.label_errors(call == 0, 0)?;
    for (row, &label) in labels.iter().enumerate() {
        assert!((0.0..=1.0).contains(&errors.scores[row]));
        assert!(errors.suggested[row] != label && labels.contains(&errors.suggested[row]));
        assert!(errors.doubtful[row] || !errors.flagged[row]);
    }
    Ok(())
}
