//! Searches, checked against all the distances that the scalar code gives.

use isel_rs::{
    Context, Found, Geometry, NeighborIndex, Result, Simd, Table, classify, kneighbors,
    nearest_enemy, pairwise_distances,
};
use ndarray::Array2;

use crate::data::{self, Bytes, Rows};
use crate::settings;

/// Rows and their geometry, which is sometimes damaged.
pub fn fitted(bytes: &mut Bytes) -> Result<(Geometry, Rows)> {
    let (tampered, (n, width)) = (bytes.below(4) == 3, data::shape(bytes));
    let options = settings::distance(bytes, width);
    let rows = data::rows(bytes, n, width, options.metric)?;
    let mut geometry = Geometry::fit(&rows.table, Some(&rows.labels), &options)?;
    if tampered {
        settings::tamper(bytes, &mut geometry);
    }
    Ok((geometry, rows))
}

pub fn once(bytes: &mut Bytes, context: &Context) -> Result<()> {
    let (call, k) = (bytes.below(4), bytes.count());
    let (geometry, Rows { table, labels, .. }) = fitted(bytes)?;
    let queries = (call >= 2).then(|| data::queries(bytes, table.n_columns()));
    let queries = queries.transpose()?;
    let all = || distances(&geometry, &table, queries.as_ref());
    match call {
        0 | 2 => {
            let found = kneighbors(&geometry, table.clone(), queries.clone(), k, context)?;
            check_nearest(&found, &all()?, context, |i, j| call == 2 || i != j);
        }
        1 => {
            let found = nearest_enemy(&geometry, table.clone(), &labels, context)?;
            check_nearest(&found, &all()?, context, |i, j| labels[i] != labels[j]);
        }
        _ => {
            let queries = queries.unwrap();
            let votes = classify(&geometry, table, &labels, queries.clone(), k, context)?;
            assert_eq!(votes.winners.len(), queries.n_rows());
        }
    }
    Ok(())
}

pub fn index(bytes: &mut Bytes, context: &Context) -> Result<()> {
    let (k, is_outside) = (bytes.count(), bytes.below(2) == 1);
    let (geometry, Rows { table, .. }) = fitted(bytes)?;
    let index = NeighborIndex::new(&geometry, table.clone(), context)?;
    let queries = is_outside.then(|| data::queries(bytes, table.n_columns()));
    let queries = queries.transpose()?;
    let (queries, allowed) = (queries.as_ref(), |i, j| is_outside || i != j);

    let found = index.query(queries, k, context)?;
    let graph = index.graph(k, queries, context)?;
    let own = if is_outside { 0 } else { table.n_rows() };
    assert_eq!(graph.indices.len(), found.indices.len() + own);
    let all = distances(&geometry, &table, queries)?;
    check_nearest(&found, &all, context, allowed);

    // A distance that occurs is the hardest radius.
    let radius = match bytes.below(4) {
        0..3 => all[[bytes.below(all.nrows()), bytes.below(all.ncols())]],
        _ => bytes.number(),
    };
    let graph = index.within(radius, queries, context)?;
    for (i, ends) in graph.starts.windows(2).enumerate() {
        let mut rows = graph.indices[ends[0]..ends[1]].to_vec();
        rows.sort_unstable();
        let expected = (0..all.ncols()).filter(|&j| allowed(i, j) && all[[i, j]] <= radius);
        assert_eq!(rows, expected.collect::<Vec<_>>());
    }
    Ok(())
}

/// From each query, or else each row, to each row.
fn distances(geometry: &Geometry, table: &Table, queries: Option<&Table>) -> Result<Array2<f64>> {
    let scalar = Context::default().using(Simd::available()[0]);
    Ok(pairwise_distances(geometry, table, queries, &scalar)?.reversed_axes())
}

/// Every distance is true and no row comes twice. An exact search has the smallest distances.
fn check_nearest(
    found: &Found,
    all: &Array2<f64>,
    context: &Context,
    allowed: impl Fn(usize, usize) -> bool,
) {
    let lists = found.indices.rows().into_iter().zip(found.distances.rows());
    for (i, (rows, nearest)) in lists.enumerate() {
        let mut rows = rows.to_vec();
        assert!(rows.iter().all(|&j| allowed(i, j)));
        assert!(rows.iter().map(|&j| &all[[i, j]]).eq(nearest));
        rows.sort_unstable();
        assert!(rows.is_sorted_by(|a, b| a < b));
        if context.recall().is_none() {
            let others = (0..all.ncols()).filter(|&j| allowed(i, j));
            let mut expected: Vec<f64> = others.map(|j| all[[i, j]]).collect();
            expected.sort_by(f64::total_cmp);
            assert_eq!(nearest.to_vec(), expected[..nearest.len()]);
        }
    }
}
