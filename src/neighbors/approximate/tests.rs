use ndarray::Array2;

use super::{ApproximateSearch, Local, Roles, Trial};
use crate::data::{Labels, Row};
use crate::distance::Points;
use crate::neighbors::{Engine, Neighbor, Neighbors, Search, Side};
use crate::rng::Rng;
use crate::{Context, DistanceOptions, Geometry, Metric, NeighborIndex, Result, Simd, Table};

const N_ROWS: usize = 2400;

/// Clusters that overlap, with one of several things that make a search harder.
fn cells(kind: usize, n_rows: usize, rng: &mut Rng) -> Array2<f64> {
    let centres = Array2::from_shape_simple_fn((40, 26), || rng.uniform());
    let mut cells = Array2::zeros((n_rows, 26));
    for mut row in cells.rows_mut() {
        let at = rng.below(40);
        let spread = if kind == 1 && at < 10 { 1e-4 } else { 0.9 };
        row.assign(&centres.row(at).mapv(|x| x + spread * rng.uniform()));
    }
    match kind {
        2 => cells.mapv_inplace(|x| (2.0 * x).floor()),
        3 => cells.mapv_inplace(|x| if rng.chance(0.002) { f64::NAN } else { x }),
        4 => {
            let copied = |row: usize| if row.is_multiple_of(2) { row } else { row % 26 };
            cells = Array2::from_shape_fn(cells.dim(), |(row, at)| cells[(copied(row), at)]);
        }
        _ => {}
    }
    cells
}

fn measured(kind: usize, cells: &Array2<f64>) -> Result<(Table, Geometry)> {
    let metrics = [(5, Metric::Cosine), (6, Metric::Manhattan)];
    let metric = metrics
        .iter()
        .find(|&&(at, _)| at == kind)
        .map(|&(_, metric)| metric);
    let options = DistanceOptions {
        metric: metric.unwrap_or_default(),
        ..DistanceOptions::default()
    };
    let table = Table::dense(cells.view())?;
    let geometry = Geometry::fit(&table, None, &options)?;
    Ok((table, geometry))
}

fn engine(kind: usize, context: &Context) -> Result<Engine> {
    engine_of(kind, N_ROWS, context)
}

fn engine_of(kind: usize, n_rows: usize, context: &Context) -> Result<Engine> {
    let mut rng = Rng::new(kind as u64);
    let (table, geometry) = measured(kind, &cells(kind, n_rows, &mut rng))?;
    let labels = Labels::new((0..n_rows).map(|_| rng.below(3) as u32));
    Ok(Engine::new(
        Points::new(&geometry, &[(&table, &table.all_rows())])?,
        labels,
        context,
    ))
}

/// The share of the places that are as near as the true last neighbour.
fn recall(found: &Neighbors, truth: &Neighbors) -> f64 {
    let near = |(found, truth): (&[Neighbor], &[Neighbor])| {
        assert_eq!(found.len(), truth.len());
        (found.iter())
            .filter(|each| each.rdist <= truth[truth.len() - 1].rdist)
            .count()
    };
    found.iter().zip(truth.iter()).map(near).sum::<usize>() as f64 / truth.places.len() as f64
}

fn all_rows() -> Vec<Row> {
    (0..N_ROWS as Row).collect()
}

/// Rows among themselves, most of them among all, and two sets that overlap.
fn roles() -> [(Vec<Row>, Vec<Row>); 3] {
    let some = |step: Row| (0..N_ROWS as Row).filter(|row| row % step != 0).collect();
    [
        (all_rows(), all_rows()),
        (some(3), all_rows()),
        (some(4), some(5)),
    ]
}

#[test]
fn a_query_finds_exactly_the_nearest_of_the_rows_that_it_meets() -> Result<()> {
    let levels = Simd::available();
    for (case, (kind, (queries, among))) in (0..7)
        .flat_map(|kind| roles().map(|roles| (kind, roles)))
        .enumerate()
    {
        let context = &Context::with_threads(2)?.using(levels[(case + kind) % levels.len()]);
        let engine = engine(kind, context)?;
        let (local, points) = (
            Local {
                index: &engine.index,
                context,
            },
            engine.points(),
        );
        let (k, side) = (
            [1, 4, 20][(case + kind) % 3],
            [Side::Any, Side::Enemy][case % 2],
        );
        let trial = Trial::new(&queries, &among, (k, 26), (0.8, local.bound()))
            .expect("it is large enough");
        let truth = local.exact(&trial.sample, &among, (k, side))?;
        assert_eq!(truth, engine.nearest(&trial.sample, &among, k, side)?);
        let (probing, _) = local.try_out(trial, truth)?.expect("it pays");
        assert_eq!(probing.both_ways, among.len() == N_ROWS);
        let found = context.install(|| local.probe(&probing, &queries, &among, (k, side)))?;

        let (homes, probes) =
            probing.route(points, Roles::of(&probing, &queries, &among), context)?;
        let visits = |a: Row, b: Row| probes.of(a as usize).contains(&homes[b as usize]);
        for (&query, list) in queries.iter().zip(found.iter()) {
            let is_allowed = |row: Row| match side {
                Side::Any => row != query,
                Side::Enemy => engine.labels().of(row) != engine.labels().of(query),
            };
            let meets =
                |&row: &Row| visits(query, row) || (probing.both_ways && visits(row, query));
            let met = among
                .iter()
                .copied()
                .filter(meets)
                .filter(|&row| is_allowed(row));
            let mut met: Vec<_> = met
                .map(|row| Neighbor {
                    rdist: points.rdist(query, row),
                    row,
                })
                .collect();
            met.sort_unstable();
            met.truncate(k);
            assert_eq!(list, met, "case {case}, query {query}");
        }
    }
    Ok(())
}

#[test]
fn the_recall_is_met_with_full_lists_on_any_threads_and_instruction_set() -> Result<()> {
    for kind in 0..7 {
        let (queries, among) = &roles()[kind % 3];
        let (k, side) = ([5, 40][kind / 6], [Side::Any, Side::Enemy][kind % 2]);
        let truth = engine(kind, &Context::default())?.nearest(queries, among, k, side)?;
        let mut results = Vec::new();
        for (simd, threads) in Simd::available().into_iter().zip(1..) {
            let context = Context::with_threads(threads)?
                .using(simd)
                .approximate(0.9)?;
            let found =
                context.install(|| engine(kind, &context)?.nearest(queries, among, k, side))?;
            results.push((found, context.measured_recall().expect("it searched")));
        }
        assert!(
            results.iter().all(|result| *result == results[0]),
            "kind {kind}"
        );
        let (real, measured) = (recall(&results[0].0, &truth), results[0].1);
        assert!(
            (0.9..1.0).contains(&measured) && (0.86..1.0).contains(&real),
            "kind {kind}: {measured}, {real}"
        );
    }
    Ok(())
}

#[test]
fn a_growing_subset_is_shown_true_distances_to_members_only() -> Result<()> {
    let context = Context::default().approximate(0.9)?;
    let (n, order): (_, Vec<Row>) = (6000, (1..6000).collect());
    let engine = engine_of(0, n, &context)?;
    let (mut members, mut n_right): (Vec<Row>, _) = (vec![0], 0);
    let joined = engine.grow(&[0], &order, 2, &mut |row, nearest, _| {
        assert_eq!(nearest.len(), members.len().min(2));
        for near in nearest {
            assert!(
                members.contains(&near.row) && near.rdist == engine.points().rdist(row, near.row)
            );
        }
        let least = members
            .iter()
            .map(|&member| engine.points().rdist(row, member))
            .min();
        n_right += usize::from(least == Some(nearest[0].rdist));
        members.extend((row % 7 != 0).then_some(row));
        row % 7 != 0
    })?;
    assert_eq!(joined, members[1..]);
    assert!((n * 87 / 100..n - 1).contains(&n_right), "{n_right}");
    Ok(())
}

#[test]
fn an_index_answers_alike_in_any_order_and_any_batch() -> Result<()> {
    for kind in [0, 2, 3, 4, 5] {
        let (cells, context) = (
            cells(kind, N_ROWS, &mut Rng::new(9)),
            Context::default().approximate(0.9)?,
        );
        let mut queries = cells
            .slice_axis(ndarray::Axis(0), (0..300).into())
            .mapv(|x| x + 0.05);
        queries[(0, 0)] = 1e4; // which bytes do not suit
        let ask = |cells: &Array2<f64>, queries: Option<&Array2<f64>>, k, context: &Context| {
            let (table, geometry) = measured(kind, cells)?;
            let queries = queries
                .map(|cells| Table::dense(cells.view()))
                .transpose()?;
            NeighborIndex::new(&geometry, table, context)?.query(queries.as_ref(), k, context)
        };
        let reversed = |cells: &Array2<f64>| {
            cells
                .slice_axis(ndarray::Axis(0), ndarray::Slice::new(0, None, -1))
                .to_owned()
        };
        let own = ask(&cells, None, 6, &context)?.distances;
        assert_ne!(own, ask(&cells, None, 6, &Context::default())?.distances);
        assert_eq!(
            own,
            reversed(&ask(&reversed(&cells), None, 6, &context)?.distances)
        );

        for k in [3, 45] {
            let all = ask(&cells, Some(&queries), k, &context)?;
            assert!(all.distances.iter().all(|distance| distance.is_finite()));
            assert_eq!(
                all.distances,
                ask(&reversed(&cells), Some(&queries), k, &context)?.distances
            );
            let few = queries
                .slice_axis(ndarray::Axis(0), (1..4).into())
                .to_owned();
            let alone = ask(&cells, Some(&few), k, &context)?.indices;
            assert_eq!(
                alone,
                all.indices.slice_axis(ndarray::Axis(0), (1..4).into())
            );
        }
        assert!(context.measured_recall() < Some(1.0));
    }
    Ok(())
}
