//! Any call to the public API gives an error or a sound answer, whatever the instruction set.

#![no_main]

mod data;
mod settings;

use isel_rs::{
    Context, Found, Geometry, Options, Prepared, Result, RowOrder, Simd, Table, classify,
    kneighbors, nearest_enemy, pairwise_distances,
};
use libfuzzer_sys::fuzz_target;

use data::{Bytes, Rows};

fuzz_target!(|input: &[u8]| {
    let bytes = &mut Bytes::new(input);
    let context = Context::with_threads(1).unwrap();
    let context = context.using(bytes.pick(&Simd::available()));
    let _ = context.install(|| match bytes.below(3) {
        0 => query(bytes, &context),
        _ => select(bytes, &context),
    });
});

fn select(bytes: &mut Bytes, context: &Context) -> Result<()> {
    let (selector, rules) = (settings::selector(bytes)?, settings::rules(bytes));
    let (n, width) = data::shape(bytes);
    let options = Options {
        distance: settings::distance(bytes, width),
        row_order: bytes.pick(&[RowOrder::Canonical, RowOrder::Given]),
    };
    let Rows { table, labels } = data::rows(bytes, n, width, options.distance.metric)?;
    let prepared = Prepared::new(table, &labels, &options, context)?;
    let selection = prepared.select(&*selector, &rules)?;
    assert_eq!(selection.reasons.len(), n);
    assert!(selection.indices.is_sorted_by(|a, b| a < b));
    for (row, kept) in prepared.representatives(&selection)?.iter().enumerate() {
        match *kept {
            Some(kept) => assert!(labels[kept] == labels[row] && selection.reasons[kept].is_kept()),
            None => assert_eq!(rules.min_per_class, 0),
        }
    }
    Ok(())
}

fn query(bytes: &mut Bytes, context: &Context) -> Result<()> {
    let (call, k, tampered) = (bytes.below(4), bytes.count(), bytes.below(4) == 3);
    let ((n, width), (n_queries, _)) = (data::shape(bytes), data::shape(bytes));
    let options = settings::distance(bytes, width);
    let Rows { table, labels } = data::rows(bytes, n, width, options.metric)?;
    let mut geometry = Geometry::fit(&table, Some(&labels), &options)?;
    if tampered {
        settings::tamper(bytes, &mut geometry);
    }
    let mut queries = || data::rows(bytes, n_queries, table.n_columns(), Default::default());
    match call {
        0 => {
            let found = kneighbors(&geometry, table.clone(), None, k, context)?;
            check_nearest(&found, &geometry, &table, None, |i, j| i != j)
        }
        1 => {
            let found = nearest_enemy(&geometry, table.clone(), &labels, context)?;
            check_nearest(&found, &geometry, &table, None, |i, j| {
                labels[i] != labels[j]
            })
        }
        2 => {
            let queries = queries()?.table;
            let found = kneighbors(&geometry, table.clone(), Some(queries.clone()), k, context)?;
            check_nearest(&found, &geometry, &queries, Some(&table), |_, _| true)
        }
        _ => {
            let queries = queries()?.table;
            let votes = classify(&geometry, table, &labels, queries, k, context)?;
            assert_eq!(votes.winners.len(), n_queries);
            Ok(())
        }
    }
}

/// The search must find the smallest of all the distances that the scalar code gives.
fn check_nearest(
    found: &Found,
    geometry: &Geometry,
    queries: &Table,
    among: Option<&Table>,
    allowed: impl Fn(usize, usize) -> bool,
) -> Result<()> {
    let scalar = Context::default().using(Simd::available()[0]);
    let all = pairwise_distances(geometry, queries, among, &scalar)?;
    for (i, nearest) in found.distances.rows().into_iter().enumerate() {
        let others = (0..all.ncols()).filter(|&j| allowed(i, j));
        let mut expected: Vec<f64> = others.map(|j| all[[i, j]]).collect();
        expected.sort_by(f64::total_cmp);
        assert_eq!(nearest.to_vec(), expected[..nearest.len()]);
    }
    Ok(())
}
