//! A cluster gives what one machine gives, however the rows are cut up.

use isel_rs::cluster::{self, Capacity, Distributed};
use isel_rs::{Context, Metric, Prepared, Result, Table, find_duplicates};

use crate::data::{self, Bytes, Rows};
use crate::inline::Inline;
use crate::settings;

pub fn equals_one_machine(bytes: &mut Bytes, context: &Context) -> Result<()> {
    let (call, (n, width)) = (bytes.below(8), data::shape(bytes));
    let options = settings::options(bytes, width);
    let Rows {
        cells,
        labels,
        nominal,
        ..
    } = data::rows(bytes, n, width, Metric::Euclidean)?;
    let table = Table::dense(cells.view())?.with_nominal(&nominal)?;

    let mut cuts: Vec<usize> = (0..bytes.below(4)).map(|_| bytes.below(n + 1)).collect();
    cuts.sort_unstable();
    let inline = Inline::default();
    let source = inline.source(
        &cells,
        &cuts,
        (0..width).map(|a| nominal.contains(&a)).collect(),
    );
    let capacity = Capacity {
        threads: bytes.count(),
        memory: bytes.pick(&[None, Some(1 << 22)]),
        block_rows: Some(n.div_ceil(1 + bytes.below(5))),
    };

    if call == 7 {
        let (threshold, distance) = (bytes.number(), &options.distance);
        let labels = data::partial(bytes, &labels);
        let labels = Some(&labels[..]);
        let found = cluster::find_duplicates(
            &inline,
            (&source, None),
            labels,
            threshold,
            distance,
            capacity,
            context,
        )?;
        assert_eq!(
            Ok(found),
            find_duplicates(table, labels, threshold, distance, context)
        );
        return Ok(());
    }
    let target = data::target(bytes, &labels);
    let remote = Distributed::with_target(&inline, &source, &target, &options, capacity, context)?;
    let local = Prepared::with_target(table, &target, &options, context)?;
    assert_eq!(remote.geometry(), local.geometry());
    if call == 6 {
        assert_eq!(
            Ok(remote.label_errors(true, 0)?),
            local.label_errors(true, 0)
        );
        return Ok(());
    }
    let (selector, rules) = (settings::selector(bytes)?, settings::rules(bytes));
    let selection = remote.select(&*selector, &rules)?;
    assert_eq!(
        selection.reasons,
        local.select(&*selector, &rules).unwrap().reasons
    );
    assert_eq!(
        remote.representatives(&selection),
        local.representatives(&selection)
    );
    Ok(())
}
