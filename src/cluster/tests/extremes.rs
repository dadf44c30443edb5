//! Degenerate tables, capacities and queries give one machine's result, or an error.

use ndarray::Array2;
use serde_json::json;

use super::{Inline, capacity, comparable};
use crate::cluster::{Capacity, Distributed};
use crate::rng::Rng;
use crate::select::{Outcome, Task, by_name, catalogue};
use crate::{Context, Error, Options, Prepared, Reason, Result, Rules, Selector, Table};

fn both<'a>(
    cluster: &'a Inline,
    x: &Array2<f64>,
    y: &[u32],
    capacity: Capacity,
) -> Result<(Prepared, Distributed<'a>)> {
    let (options, context) = (Options::default(), Context::with_threads(1)?);
    let source = cluster.source(x, &[1], vec![false; x.ncols()]);
    Ok((
        Prepared::new(Table::dense(x.view())?, y, &options, &context)?,
        Distributed::new(cluster, &source, y, &options, capacity, &context)?,
    ))
}

/// Random rows in two alternating classes.
fn random_rows(n: usize) -> (Array2<f64>, Vec<u32>) {
    let mut rng = Rng::new(0);
    let x = Array2::from_shape_simple_fn((n, 2), || rng.uniform());
    (x, (0..n as u32).map(|row| row % 2).collect())
}

#[test]
fn tiny_constant_and_missing_tables_equal_one_machine() -> Result<()> {
    let shapes: [fn(f64) -> f64; 5] = [
        |u| u,
        |_| 1.0,
        |_| f64::NAN,
        |u| if u < 0.6 { f64::NAN } else { u },
        |u| (2.0 * u).floor() * 1e100,
    ];
    for (n, n_classes) in [(2, 2), (3, 2), (7, 7), (14, 3)] {
        for (number, shape) in shapes.into_iter().enumerate() {
            let case = format!("shape {number} with {n} rows");
            let y: Vec<u32> = (0..n as u32).map(|row| row % n_classes).collect();
            let (x, cluster) = (random_rows(n).0.mapv(shape), Inline::default());
            let (local, remote) = both(&cluster, &x, &y, capacity(1 + n / 4))?;

            let errors = local.label_errors(true, 0)?;
            assert!(
                errors.scores.iter().all(|p| (0.0..=1.0).contains(p)),
                "{case}"
            );
            assert_eq!(remote.label_errors(true, 0)?, errors, "{case}");
            for entry in catalogue() {
                let (method, rules) = (entry.build(&json!({}))?, Rules::default());
                if !method.needs().local_rows {
                    let [found, expected] = [
                        remote.select(&*method, &rules),
                        local.select(&*method, &rules),
                    ]
                    .map(|result| result.map(comparable).map_err(|error| error.to_string()));
                    assert_eq!(found, expected, "{} on {case}", entry.name);
                }
            }
        }
    }
    Ok(())
}

#[test]
fn no_capacity_changes_the_result() -> Result<()> {
    let ((x, y), rules) = (random_rows(16), Rules::default());
    for (threads, memory, block_rows) in [
        (usize::MAX, None, Some(3)),
        (usize::MAX / 2 + 1, None, None),
        (1, Some(0), None),
        (1, Some(usize::MAX), Some(usize::MAX)),
    ] {
        let (cluster, capacity) = (
            Inline::default(),
            Capacity {
                threads,
                memory,
                block_rows,
            },
        );
        let (local, remote) = both(&cluster, &x, &y, capacity)?;
        for (name, settings) in [
            ("ENN", json!({})),
            ("CNN", json!({})),
            ("FRIS", json!({"t_norm": "minimum"})),
        ] {
            let method = by_name(name)?.build(&settings)?;
            assert_eq!(
                comparable(remote.select(&*method, &rules)?),
                comparable(local.select(&*method, &rules)?),
                "{name} with {capacity:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_subset_that_asks_for_no_neighbours_grows_as_on_one_machine() -> Result<()> {
    #[derive(Debug)]
    struct Spaced;

    impl Selector for Spaced {
        fn run(&self, task: &Task<'_>) -> Result<Outcome> {
            let kept = task
                .search
                .grow(&[], task.rows(), 0, &mut |_, nearest, _| {
                    nearest.iter().all(|member| member.rdist.0 > 0.05)
                })?;
            Ok(Outcome::keeping(task.n_rows(), &kept, Reason::Redundant))
        }

        fn condenses(&self) -> bool {
            false
        }
    }

    let ((x, y), cluster, rules) = (random_rows(30), Inline::default(), Rules::default());
    let (local, remote) = both(&cluster, &x, &y, capacity(8))?;
    assert_eq!(
        remote.select(&Spaced, &rules)?,
        local.select(&Spaced, &rules)?
    );
    Ok(())
}

#[test]
fn wrong_block_sizes_are_refused_even_if_they_add_up() {
    let ((x, y), cluster) = (random_rows(10), Inline::default());
    let mut source = cluster.source(&x, &[4], vec![false; 2]);
    (source.blocks[0].1, source.blocks[1].1) = (6, 4);
    let (options, context) = (Options::default(), Context::default());
    let refusal = Distributed::new(&cluster, &source, &y, &options, capacity(10), &context).err();
    assert!(
        refusal
            .as_ref()
            .map(Error::to_string)
            .is_some_and(|text| text.contains("rows in a block"))
    );
}
