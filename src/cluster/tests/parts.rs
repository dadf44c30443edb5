//! The work that reads cells on the workers: other targets, learned weights, duplicates and labels.

use ndarray::{Array2, Axis};
use serde_json::json;

use super::{Inline, capacity, comparable};
use crate::cluster::label_errors::PART_ROWS;
use crate::cluster::{Distributed, Source, find_duplicates};
use crate::rng::Rng;
use crate::select::{by_name, from_json};
use crate::{Context, Options, Prepared, Result, Rules, Table, Target};

/// Rows with copies and near copies and, if mixed, gaps and a nominal column.
struct Case {
    x: Array2<f64>,
    y: Vec<u32>,
    nominal: Vec<bool>,
    options: Options,
    cuts: Vec<usize>,
    block_rows: usize,
}

impl Case {
    fn new(number: usize, weights: &str, rng: &mut Rng) -> Result<Self> {
        let metric = ["euclidean", "manhattan", "hvdm", "cosine"][number % 4];
        let (n, is_mixed) = (60 + rng.below(120), metric != "cosine" && number >= 4);
        let mut x = Array2::from_shape_fn((n, 4), |(_, column)| match rng.uniform() {
            _ if is_mixed && rng.chance(0.1) => f64::NAN,
            u if column == 1 => (u * 4.0).floor(),
            _ if column == 3 => 2.0,
            u => u * 5.0,
        });
        for row in (0..n).filter(|row| row % 3 == 2) {
            let original = x
                .row(if row % 2 == 0 { 0 } else { rng.below(n) })
                .to_owned();
            x.row_mut(row).assign(&original);
            x[[row, 0]] += if row % 7 == 0 { 1e-4 } else { 0.0 };
        }
        let class = |row| {
            if rng.chance(0.15) {
                rng.below(4) as u32
            } else {
                u32::from(x[[row, 0]] > 2.0)
            }
        };
        let y = (0..n).map(class).collect();
        let mut cuts: Vec<usize> = (0..4).map(|_| rng.below(n + 1)).collect();
        cuts.sort_unstable();
        Ok(Self {
            nominal: (0..4).map(|column| is_mixed && column == 1).collect(),
            options: from_json(
                &json!({"distance": {"metric": metric, "feature_weights": weights}}),
            )?,
            block_rows: 5 + rng.below(n / 2),
            x,
            y,
            cuts,
        })
    }

    fn table(&self, rows: std::ops::Range<usize>) -> Result<Table> {
        let cells = Table::dense(self.x.slice_axis(Axis(0), rows.into()))?;
        Ok(Table {
            nominal: self.nominal.clone(),
            ..cells
        })
    }

    fn source(&self, cluster: &Inline) -> Source {
        cluster.source(&self.x, &self.cuts, self.nominal.clone())
    }

    fn both<'a>(
        &self,
        cluster: &'a Inline,
        target: &Target,
    ) -> Result<(Prepared, Distributed<'a>)> {
        let (context, capacity) = (Context::with_threads(1)?, capacity(self.block_rows));
        let local = Prepared::with_target(
            self.table(0..self.y.len())?,
            target,
            &self.options,
            &context,
        )?;
        let remote = Distributed::with_target(
            cluster,
            &self.source(cluster),
            target,
            &self.options,
            capacity,
            &context,
        )?;
        assert_eq!(remote.geometry(), local.geometry());
        Ok((local, remote))
    }
}

#[test]
fn any_target_weights_and_kept_rows_equal_one_machine() -> Result<()> {
    let (mut rng, rules) = (Rng::new(1), Rules::default());
    for number in 0..8 {
        let case = Case::new(number, "equal", &mut rng)?;
        let n = case.y.len();
        let mut target = match number % 4 {
            0 => Target::of_values((0..n).map(|_| rng.uniform()).collect::<Vec<_>>()),
            1 => Target::default(),
            _ => Target::of_classes(&case.y[..]),
        };
        let sample = json!({"method": "random", "settings": {"size": 0.8}});
        let coreset = json!({"method": "coreset", "settings": {"size": 0.4}});
        let mut methods = vec![
            ("coreset", json!({"size": 0.3})),
            ("coverage", json!({"size": 0.8})),
            ("chain", json!({"selectors": [sample, coreset]})),
        ];
        if target.classes().is_some() {
            methods.push(("budget", json!({"size": 0.2})));
        }
        if number % 3 == 0 {
            methods.push(("deduplicator", json!({"threshold": 0.1})));
        } else {
            let weights: Vec<f64> = (0..n).map(|_| rng.below(4) as f64).collect();
            target = target
                .with_weights(weights)
                .with_keep((0..n).map(|row| row % 19 == 0).collect::<Vec<_>>());
        }
        let cluster = Inline::default();
        let (local, remote) = case.both(&cluster, &target)?;
        for (name, settings) in methods {
            let method = by_name(name)?.build(&settings)?;
            let (found, expected) = if method.gives_weights() {
                (
                    remote.select_weighted(&*method, &rules)?,
                    local.select_weighted(&*method, &rules)?,
                )
            } else {
                (
                    remote.select(&*method, &rules)?,
                    local.select(&*method, &rules)?,
                )
            };
            assert_eq!(
                remote.representatives(&found)?,
                local.representatives(&expected)?
            );
            assert_eq!(
                comparable(found),
                comparable(expected),
                "{name} in case {number}"
            );
        }
        drop(remote);
        assert!(cluster.values.lock().unwrap().1.is_empty());
    }
    Ok(())
}

#[test]
fn learned_weights_and_the_verdicts_of_one_part_equal_one_machine() -> Result<()> {
    let mut rng = Rng::new(2);
    for number in 0..12 {
        let case = Case::new(number, ["select", "equal", "select"][number % 3], &mut rng)?;
        let cluster = Inline::default();
        let (local, remote) = case.both(&cluster, &Target::of_classes(&case.y[..]))?;
        let learns = number % 5 > 0;
        assert_eq!(
            remote.label_errors(learns, 3)?,
            local.label_errors(learns, 3)?,
            "case {number}"
        );
    }
    Ok(())
}

#[test]
fn duplicates_and_leaks_equal_one_machine() -> Result<()> {
    let (mut rng, context) = (Rng::new(3), Context::with_threads(1)?);
    for number in 0..16 {
        let case = Case::new(number, "equal", &mut rng)?;
        let (n, options) = (case.y.len(), &case.options.distance);
        let labels: Vec<_> = case
            .y
            .iter()
            .map(|&code| (code < 3).then_some(code))
            .collect();
        for threshold in [0.0, 0.01, 0.4] {
            let remote = |n_others| {
                let cluster = Inline::default();
                let (source, capacity) = (case.source(&cluster), capacity(case.block_rows));
                find_duplicates(
                    &cluster,
                    (&source, n_others),
                    Some(&labels),
                    threshold,
                    options,
                    capacity,
                    &context,
                )
            };
            let expected = crate::find_duplicates(
                case.table(0..n)?,
                Some(&labels),
                threshold,
                options,
                &context,
            )?;
            assert!(expected.iter().any(Option::is_some));
            assert_eq!(remote(None)?, expected, "case {number} within {threshold}");

            let (others, own) = labels.split_at(n / 3);
            let (table, against) = (case.table(n / 3..n)?, case.table(0..n / 3)?);
            let expected = crate::find_leaks(
                table,
                against,
                Some([own, others]),
                threshold,
                options,
                &context,
            )?;
            assert_eq!(
                remote(Some(n / 3))?,
                expected,
                "leaks in case {number} within {threshold}"
            );
        }
    }
    Ok(())
}

#[test]
fn verdicts_from_several_parts_find_wrong_labels_however_the_rows_are_cut() -> Result<()> {
    let (mut rng, n) = (Rng::new(4), 2 * PART_ROWS + 100);
    let x = Array2::from_shape_fn((n, 3), |_| rng.uniform());
    let is_wrong = |row: usize| row.is_multiple_of(15);
    let class = |row| {
        (u32::from(x[[row, 0]] > 0.5) + 2 * u32::from(x[[row, 1]] > 0.5) + u32::from(is_wrong(row)))
            % 4
    };
    let mut y: Vec<u32> = (0..n).map(class).collect();
    y[1] = 9; // a class that two parts lack
    let verdicts = |cuts: &[usize], block_rows| -> Result<_> {
        let (cluster, context) = (Inline::default(), Context::with_threads(1)?);
        let source = cluster.source(&x, cuts, vec![false; 3]);
        Distributed::new(
            &cluster,
            &source,
            &y,
            &Options::default(),
            capacity(block_rows),
            &context,
        )?
        .label_errors(true, 0)
    };
    let found = verdicts(&[], n)?;
    assert_eq!(found, verdicts(&[7, 500], 130)?);
    let flagged = |wrong| {
        (0..n)
            .filter(|&row| found.flagged[row] && is_wrong(row) == wrong)
            .count()
    };
    assert!(
        flagged(true) >= 50 && flagged(false) <= 10,
        "{} and {}",
        flagged(true),
        flagged(false)
    );
    Ok(())
}
