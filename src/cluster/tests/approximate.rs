//! Approximate search gives one machine's rows too, and no method relies on its being exact.

use ndarray::Array2;
use serde_json::json;

use super::{Inline, capacity, comparable};
use crate::cluster::Distributed;
use crate::rng::Rng;
use crate::select::{by_name, catalogue, from_json};
use crate::{Context, Options, Prepared, Result, Rules, Table};

/// Overlapping clusters with some copies and near copies, and a fifth of the labels wrong.
fn rows(n: usize, missing: f64, rng: &mut Rng) -> (Array2<f64>, Vec<u32>) {
    let centres = Array2::from_shape_simple_fn((40, 26), || rng.uniform());
    let (mut x, mut y) = (Array2::zeros((n, 26)), Vec::new());
    for row in 0..n {
        let at = rng.below(40);
        let cells = match row % 10 {
            8 | 9 => x.row(row / 30).mapv(|x| x + 0.01 * (row % 2) as f64),
            _ => (centres.row(at)).mapv(|x| {
                if rng.chance(missing) {
                    f64::NAN
                } else {
                    x + 0.9 * rng.uniform()
                }
            }),
        };
        x.row_mut(row).assign(&cells);
        y.push(if rng.chance(0.2) {
            rng.below(3)
        } else {
            at % 3
        } as u32);
    }
    (x, y)
}

#[test]
fn any_blocks_give_the_rows_and_the_recall_of_one_machine() -> Result<()> {
    let (mut rng, rules) = (Rng::new(0), Rules::default());
    let cases = [
        ("ENN", json!({}), 3000, "euclidean", 0.003),
        ("RENN", json!({}), 3000, "cosine", 0.0),
        ("ICIS", json!({}), 3000, "manhattan", 0.0),
        ("ATISA3", json!({}), 5000, "euclidean", 0.0),
        ("CNN", json!({}), 7000, "euclidean", 0.0),
        (
            "Deduplicator",
            json!({"threshold": 0.9}),
            7000,
            "euclidean",
            0.0,
        ),
        (
            "BudgetSelector",
            json!({"size": 10}),
            2000,
            "euclidean",
            0.0,
        ),
    ];
    for (name, settings, n, metric, missing) in cases {
        let ((x, y), method) = (rows(n, missing, &mut rng), by_name(name)?.build(&settings)?);
        let options: Options = from_json(&json!({"distance": {"metric": metric}}))?;
        let context = Context::default().approximate(0.8)?;
        let local = Prepared::new(Table::dense(x.view())?, &y, &options, &context)?;
        let expected = local.select(&*method, &rules)?;
        let representatives = local.representatives(&expected)?;
        assert!(
            context.measured_recall().is_some_and(|recall| recall < 1.0),
            "{name}"
        );

        let (cluster, other) = (Inline::default(), Context::default().approximate(0.8)?);
        let source = cluster.source(&x, &[7, rng.below(n - 7) + 7], vec![false; 26]);
        let capacity = capacity(n / (2 + rng.below(9)));
        let remote = Distributed::new(&cluster, &source, &y, &options, capacity, &other)?;
        let found = remote.select(&*method, &rules)?;
        assert!(remote.representatives(&found)? == representatives, "{name}");
        assert!(comparable(found) == comparable(expected), "{name}");
        assert_eq!(other.measured_recall(), context.measured_recall(), "{name}");
        drop(remote);
        assert!(cluster.values.lock().unwrap().1.is_empty());
    }
    Ok(())
}

#[test]
fn every_method_ends_with_rows_of_each_class_at_a_low_recall() -> Result<()> {
    let (x, y) = rows(1500, 0.0, &mut Rng::new(1));
    let context = Context::default().approximate(0.3)?;
    let prepared = Prepared::new(Table::dense(x.view())?, &y, &Options::default(), &context)?;
    for entry in catalogue().filter(|entry| !["Chain", "AutoSelector"].contains(&entry.name)) {
        let mut settings = entry.defaults();
        if let Some(effort) = settings.get_mut("n_evaluations") {
            *effort = json!(200);
        }
        let kept = prepared
            .select(&*entry.build(&settings)?, &Rules::default())?
            .indices;
        assert!(
            (0..3).all(|class| kept.iter().any(|&row| y[row] == class)),
            "{}",
            entry.name
        );
    }
    assert!(context.measured_recall().is_some_and(|recall| recall < 0.9));
    Ok(())
}
