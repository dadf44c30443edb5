//! α(i): the least granularity at which no enemy is at all like row i.

use rayon::prelude::*;

use super::sort::sort_rdists;
use crate::Result;
use crate::data::Row;
use crate::distance::{PackedRows, ReducedDistance};
use crate::neighbors::{Engine, Search};
use crate::select::shared::{Aggregation, FuzzyOperators, TNorm, packed_blocks};
use crate::select::{Needs, Reads, Task};

/// Queries that pass over a block of packed rows together.
const BATCH: usize = 8;

pub(super) fn needs(t_norm: TNorm) -> Needs {
    Needs::QUERIES.reading(match t_norm {
        TNorm::Lukasiewicz => Reads::Distances,
        TNorm::Minimum | TNorm::Product => Reads::Columns("a t_norm other than \"lukasiewicz\""),
    })
}

/// α(i) for every row.
pub(super) fn critical_values(operators: FuzzyOperators, task: &Task<'_>) -> Result<Vec<f64>> {
    let metric = task.search.metric();
    let by_column = operators.t_norm != TNorm::Lukasiewicz;
    if by_column || operators.aggregation == Aggregation::Owa {
        return match task.remote() {
            Some(remote) => remote.critical_values(operators),
            None => over_all_enemies(operators, task.engine()?),
        };
    }
    let enemies = task.enemies(task.rows())?;
    let critical = |row| 1.0 / enemies.first(row).rdist.squared(metric);
    Ok((0..task.n_rows()).map(critical).collect())
}

/// α(i) for every row, from all its enemies.
fn over_all_enemies(operators: FuzzyOperators, engine: &Engine) -> Result<Vec<f64>> {
    let rows: Vec<Row> = (0..engine.labels().n_rows() as Row).collect();
    map_denominators(operators, engine, &rows, &rows, |denominators, spare| {
        engine.context().simd().vectorize(
            #[inline(always)]
            || aggregate(operators, denominators, spare),
        )
    })
}

/// For each query, `finish` of the denominators of its enemies in `among` and a spare list.
pub(crate) fn map_denominators<T: Send + Default>(
    operators: FuzzyOperators,
    engine: &Engine,
    queries: &[Row],
    among: &[Row],
    finish: impl Fn(&mut [ReducedDistance], &mut Vec<ReducedDistance>) -> T + Sync,
) -> Result<Vec<T>> {
    let (labels, context) = (engine.labels(), engine.context());
    let stage = context.stage("critical values", queries.len());
    let blocks = packed_blocks(engine, &labels.by_class(among).concat());
    let mut results: Vec<T> = queries.iter().map(|_| T::default()).collect();
    let batches = queries.par_chunks(BATCH).zip(results.par_chunks_mut(BATCH));
    batches.try_for_each_init(
        <(
            [Vec<ReducedDistance>; BATCH],
            Vec<ReducedDistance>,
            Vec<ReducedDistance>,
        )>::default,
        |(lists, part, spare), (queries, results)| {
            lists.iter_mut().for_each(Vec::clear);
            for packed in &blocks {
                context.check()?;
                for (&row, list) in queries.iter().zip(lists.iter_mut()) {
                    let class = labels.of(row);
                    let others = packed.rows();
                    let friends = others.partition_point(|&j| labels.of(j) < class)
                        ..others.partition_point(|&j| labels.of(j) <= class);
                    if friends.len() < others.len() {
                        denominators(operators, engine, packed, row, part);
                        list.extend_from_slice(&part[..friends.start]);
                        list.extend_from_slice(&part[friends.end..]);
                    }
                }
            }
            for (result, list) in results.iter_mut().zip(lists) {
                *result = finish(list, spare);
            }
            stage.advance(queries.len())
        },
    )?;
    Ok(results)
}

/// For each of the packed rows, 1 / the least granularity that tells it from `row`.
fn denominators(
    operators: FuzzyOperators,
    engine: &Engine,
    packed: &PackedRows<'_>,
    row: Row,
    out: &mut Vec<ReducedDistance>,
) {
    match (operators.t_norm, operators.aggregation) {
        (TNorm::Lukasiewicz, _) => {
            packed.rdists_from(row, out);
            let metric = engine.metric();
            if !metric.is_reduced_by_squaring() {
                for d in out {
                    *d = ReducedDistance(d.squared(metric));
                }
            }
        }
        (_, Aggregation::Max) => packed.largest_deltas_from(row, out),
        (_, Aggregation::Owa) => {
            let (points, mut deltas) = (engine.points(), Vec::new());
            out.clear();
            out.extend(packed.rows().iter().map(|&other| {
                deltas.clear();
                points.for_each_delta(row, other, |delta| deltas.push(ReducedDistance(delta)));
                deltas.sort_unstable();
                // The columns that sparse rows leave out are zeros, and take the first places.
                let places = points.width() - deltas.len() + 1..;
                let terms = places.zip(&deltas).map(|(r, delta)| r as f64 * delta.0);
                ReducedDistance(weighted_mean(terms, points.width()))
            }));
        }
    }
}

/// α from the denominators of all a row's enemies, in any order.
#[inline(always)]
pub(crate) fn aggregate(
    operators: FuzzyOperators,
    denominators: &mut [ReducedDistance],
    spare: &mut Vec<ReducedDistance>,
) -> f64 {
    let least = denominators.iter().map(|d| d.0.to_bits()).min();
    let least = least.map_or(f64::INFINITY, f64::from_bits);
    if operators.aggregation == Aggregation::Max || least == 0.0 {
        return 1.0 / least;
    }
    sort_rdists(denominators, spare);
    let farthest_first = (1u32..).zip(denominators.iter().rev());
    let terms = farthest_first.map(|(r, d)| f64::from(r) / d.0);
    weighted_mean(terms, denominators.len())
}

/// The sum of terms that carry the weights 1 to p, over the sum of those weights.
#[inline(always)]
fn weighted_mean(terms: impl Iterator<Item = f64>, p: usize) -> f64 {
    let weights = p as u64 * (p as u64 + 1) / 2;
    terms.fold(0.0, |sum, term| sum + term) / weights.max(1) as f64
}
