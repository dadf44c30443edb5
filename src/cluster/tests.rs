//! A cluster in one process must give what `Prepared` gives, however the rows are cut up.

mod approximate;
mod extremes;
mod parts;

use std::collections::HashMap;
use std::sync::Mutex;

use ndarray::{Array2, Axis, concatenate};
use serde_json::json;

use super::{Capacity, Cluster, Distributed, Key, Source, serve};
use crate::rng::Rng;
use crate::select::{by_name, catalogue, edition::Enn, from_json};
use crate::{Context, Error, Options, Prepared, Result, Rules, Selection, Table};

#[derive(Clone)]
enum Value {
    Block(Array2<f64>),
    Reply(Vec<u8>),
}

/// Computes at once, and hands replies back latest first.
#[derive(Default)]
struct Inline {
    values: Mutex<(Key, HashMap<Key, Value>)>,
    jobs: Mutex<Vec<&'static str>>,
}

impl Inline {
    fn put(&self, value: Value) -> Key {
        let (last, values) = &mut *self.values.lock().unwrap();
        *last += 1;
        values.insert(*last, value);
        *last
    }

    fn split(&self, keys: &[Key]) -> (Vec<Array2<f64>>, Vec<Vec<u8>>) {
        let (mut blocks, mut replies) = (Vec::new(), Vec::new());
        for key in keys {
            match self.values.lock().unwrap().1[key].clone() {
                Value::Block(block) => blocks.push(block),
                Value::Reply(reply) => replies.push(reply),
            }
        }
        (blocks, replies)
    }

    /// Stores the rows, cut at these ascending places.
    fn source(&self, x: &Array2<f64>, cuts: &[usize], nominal: Vec<bool>) -> Source {
        let edges = [&[0], cuts, &[x.nrows()]].concat();
        let block = |edge: &[usize]| {
            let rows = x.slice_axis(Axis(0), (edge[0]..edge[1]).into());
            (self.put(Value::Block(rows.to_owned())), rows.nrows())
        };
        let blocks = edges.windows(2).map(block).collect();
        Source {
            blocks,
            nominal,
            vectors: Vec::new(),
        }
    }
}

impl Cluster for Inline {
    fn take(&self, block: Key, positions: Vec<u32>) -> Result<Key> {
        let positions: Vec<usize> = positions.iter().map(|&at| at as usize).collect();
        Ok(self.put(Value::Block(
            self.split(&[block]).0[0].select(Axis(0), &positions),
        )))
    }

    fn stack(&self, blocks: Vec<Key>) -> Result<Key> {
        let (blocks, _) = self.split(&blocks);
        let views: Vec<_> = blocks.iter().map(|block| block.view()).collect();
        Ok(self.put(Value::Block(concatenate(Axis(0), &views).unwrap())))
    }

    fn submit(&self, name: &'static str, request: &[u8], inputs: Vec<Key>) -> Result<Key> {
        self.jobs.lock().unwrap().push(name);
        let (blocks, replies) = self.split(&inputs);
        let tables = blocks.iter().map(|block| Table::dense(block.view()));
        let replies: Vec<&[u8]> = replies.iter().map(Vec::as_slice).collect();
        let reply = serve(
            request,
            tables.collect::<Result<_>>()?,
            &replies,
            &Context::default(),
        )?;
        Ok(self.put(Value::Reply(reply)))
    }

    fn collect(&self, keys: Vec<Key>) -> Result<Vec<(Key, Vec<u8>)>> {
        let latest = keys[keys.len() - 1];
        Ok(vec![(latest, self.split(&[latest]).1.remove(0))])
    }

    fn release(&self, key: Key) {
        assert!(self.values.lock().unwrap().1.remove(&key).is_some());
    }
}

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
