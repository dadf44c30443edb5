//! A cluster in one process must give what `Prepared` gives, however the rows are cut up.

mod approximate;
mod extremes;
mod inline;
mod parts;

use ndarray::Array2;
use serde_json::json;

use self::inline::Inline;
use super::{Capacity, Distributed};
use crate::rng::Rng;
use crate::select::{by_name, catalogue, edition::Enn, from_json};
use crate::{Context, Error, Options, Prepared, Result, Rules, Selection, Table};

fn capacity(block_rows: usize) -> Capacity {
    Capacity {
        threads: 2,
        memory: Some(1 << 19),
        block_rows: Some(block_rows),
    }
}

/// With the scores as bits, so that NaN equals NaN.
fn comparable(mut selection: Selection) -> (Option<Vec<u64>>, Selection) {
    let scores = selection.scores.take();
    (
        scores.map(|all| {
            all.iter()
                .map(|x| if x.is_nan() { 1 } else { x.to_bits() })
                .collect()
        }),
        selection,
    )
}

#[test]
fn every_method_without_local_needs_equals_one_machine() -> Result<()> {
    let mut methods = Vec::new();
    for entry in catalogue() {
        if !entry.build(&json!({}))?.needs().local_rows {
            methods.push((entry.name, json!({})));
        }
    }
    let stages =
        json!(["LSSm", "FRPS", {"method": "random", "settings": {"size": 0.8}}, "ICF", "CNN"]);
    methods.push(("Chain", json!({"selectors": stages})));
    methods.push(("ATISA3", json!({"n_neighbors": 500})));
    methods.push(("NearMiss", json!({"version": 3})));
    let by_column = [
        ("FRIS", json!({"t_norm": "minimum"})),
        ("FRPS", json!({"t_norm": "product"})),
    ];
    let (mut rng, context) = (Rng::new(7), Context::with_threads(1)?);
    for case in 0..24 {
        let metric = ["euclidean", "manhattan", "hvdm", "cosine"][case % 4];
        let mixed = metric != "cosine" && rng.chance(0.5);
        let (n, width, on_grid) = (4 + rng.below(130), 1 + rng.below(4), rng.chance(0.6));
        let x = Array2::from_shape_fn((n, width), |(_, column)| match rng.uniform() {
            _ if mixed && rng.chance(0.08) => f64::NAN,
            u if on_grid || (mixed && column == 1) => (u * 5.0).floor(),
            u => u * 5.0 - 1.0,
        });
        let mut y: Vec<u32> = (0..n)
            .map(|row| {
                if rng.chance(0.2) {
                    rng.below(4) as u32
                } else {
                    u32::from(x[[row, 0]] > 2.0)
                }
            })
            .collect();
        (y[0], y[1]) = (1, 0);
        let nominal: Vec<bool> = (0..width).map(|column| mixed && column == 1).collect();
        let scale = ["auto", "minmax", "standard"][case % 3];
        let row_order = ["canonical", "given"][usize::from(case % 5 == 0)];
        let options: Options = from_json(
            &json!({"distance": {"metric": metric, "scale": scale}, "row_order": row_order}),
        )?;
        let strategy = ["all", "majority", "not minority"][rng.below(3)];
        let rules: Rules =
            from_json(&json!({"sampling_strategy": strategy, "min_per_class": rng.below(4)}))?;
        let mut cuts: Vec<usize> = (0..rng.below(9))
            .map(|_| rng.below(n + 1))
            .chain([0])
            .collect();
        cuts.sort_unstable();

        let table = Table {
            nominal: nominal.clone(),
            ..Table::dense(x.view())?
        };
        let local = Prepared::new(table, &y, &options, &context)?;
        let cluster = Inline::default();
        let source = cluster.source(&x, &cuts, nominal);
        let n_blocks = if case == 1 { 20 } else { 1 + rng.below(6) };
        let remote = Distributed::new(
            &cluster,
            &source,
            &y,
            &options,
            capacity(n.div_ceil(n_blocks)),
            &context,
        )?;
        assert_eq!(remote.geometry(), local.geometry());
        for (name, settings) in methods
            .iter()
            .chain(by_column.iter().filter(|_| metric != "cosine"))
        {
            let method = by_name(name)?.build(settings)?;
            let (found, expected) = (
                remote.select(&*method, &rules)?,
                local.select(&*method, &rules)?,
            );
            assert_eq!(
                comparable(found),
                comparable(expected),
                "{name} in case {case}"
            );
        }
        drop(remote);
        assert!(cluster.values.lock().unwrap().1.is_empty());
    }
    Ok(())
}

#[test]
fn far_blocks_are_never_compared() -> Result<()> {
    let (mut rng, cluster, n_blocks) = (Rng::new(0), Inline::default(), 64);
    let x = Array2::from_shape_fn((100 * n_blocks, 2), |_| rng.uniform());
    let y: Vec<u32> = x
        .rows()
        .into_iter()
        .map(|row| u32::from(row[0] > 0.5))
        .collect();
    let (source, context) = (cluster.source(&x, &[], vec![false; 2]), Context::default());
    let remote = Distributed::new(
        &cluster,
        &source,
        &y,
        &Options::default(),
        capacity(100),
        &context,
    )?;
    cluster.jobs.lock().unwrap().clear();
    remote.select(&Enn::default(), &Rules::default())?;
    // All pairs would be 32 jobs for each block.
    let jobs = cluster.jobs.lock().unwrap().clone();
    let n_pairs = jobs
        .iter()
        .filter(|&&name| name == "searching across blocks")
        .count();
    assert!((n_blocks..7 * n_blocks).contains(&n_pairs));

    let refused = |name| remote.select(&*by_name(name)?.build(&json!({}))?, &Rules::default());
    for entry in catalogue() {
        if entry.build(&json!({}))?.needs().local_rows {
            assert!(matches!(refused(entry.name), Err(Error::Unsupported(_))));
        }
    }
    assert!(matches!(
        refused("FRPS"),
        Err(Error::Limit { limit: 2048, .. })
    ));
    Ok(())
}
