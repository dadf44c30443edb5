use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::hit_miss::{Degree, HitMiss};
use crate::Result;
use crate::data::{Class, Labels, Row};
use crate::limits::filled;
use crate::model::is_correct;
use crate::neighbors::{Engine, Neighbor, Neighbors, Search, Side};
use crate::numeric::ln;
use crate::select::shared::absorb;
use crate::select::{Needs, Outcome, Reason, Selector, Task};

/// The pairs of classes on which [`Ccis`] runs its two-class method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pairs {
    /// Each class with the one from which it is least separated.
    #[default]
    Closest,
    /// Every pair.
    All,
}

/// Class conditional instance selection (Marchiori, 2010).
///
/// For two classes, it ranks the rows by how much more their own class points to them than the
/// other does, takes the best until they classify as well as all rows do, and thins those to the
/// layers along the border. If they lack a class, they are not thinned. With more classes the
/// result is the union over [`Pairs`], to which Hart's rule adds the rows that other pairs' members
/// mislead. That step is this library's, and the measure of separation is KEEL's.
///
/// A row's score is its highest in any pair. The cost is one search for each class and a few for
/// each pair. Memory is O(rows × classes), which is refused beyond
/// [`MAX_ROWS_TIMES_CLASSES`](crate::limits::MAX_ROWS_TIMES_CLASSES).
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::hybrid::Ccis;
///
/// // Two runs of 20 points on a line.
/// let x = ndarray::Array2::from_shape_fn((40, 1), |(i, _)| (i + i / 20 * 30) as f64);
/// let y: Vec<u32> = (0..40).map(|i| i / 20).collect();
/// let selection = Ccis::default().select(x.view(), &y)?;
/// assert_eq!(selection.indices, [11, 23]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ccis {
    /// Which pairs of classes are used, if there are more than two.
    pub pairs: Pairs,
}

impl Selector for Ccis {
    fn needs(&self) -> Needs {
        Needs::ENGINE
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let (engine, labels) = (task.engine()?, task.labels());
        let c = labels.n_classes();
        if c < 2 {
            return Ok(Outcome::new(vec![Reason::Selected; task.n_rows()]));
        }
        HitMiss::check_size(labels)?;
        let classes = labels.by_class(task.rows());
        let closest = match self.pairs {
            Pairs::Closest if c > 2 => {
                Some(closest_pairs(&engine.temporary(), task.rows(), &classes)?)
            }
            _ => None,
        };
        let n_pairs = closest.as_ref().map_or(c * (c - 1) / 2, BTreeSet::len);
        let pairs = (0..c).flat_map(|a| (a + 1..c).map(move |b| (a, b)));

        let mut scores = vec![f64::NEG_INFINITY; task.n_rows()];
        let mut kept = vec![false; task.n_rows()];
        let mut is_served = vec![true; task.n_rows()];
        let stage = (c > 2).then(|| task.context().stage("pairs of classes", n_pairs));
        for (a, b) in pairs.filter(|pair| closest.as_ref().is_none_or(|set| set.contains(pair))) {
            let mut rows = [&classes[a][..], &classes[b][..]].concat();
            rows.sort_unstable();
            let restricted = (c > 2).then(|| engine.restrict(&rows)).transpose()?;
            let pair = restricted.as_ref().unwrap_or(engine);
            let (best, pair_scores) = select(pair, c)?;
            let (members, nearest) = thin(pair, best)?;
            for at in members {
                kept[rows[at as usize] as usize] = true;
            }
            for (at, (&row, score)) in rows.iter().zip(pair_scores).enumerate() {
                scores[row as usize] = scores[row as usize].max(score);
                is_served[row as usize] &= is_correct(pair.labels(), at as Row, nearest.of(at));
            }
            stage.as_ref().map_or(Ok(()), |stage| stage.advance(1))?;
        }
        if c > 2 {
            join_pairs(task, &mut kept, &is_served)?;
        }
        let reason = |(&kept, &score): (&bool, &f64)| match kept {
            true => Reason::Selected,
            false if score < 0.0 => Reason::Overlap,
            false => Reason::Redundant,
        };
        let reasons = kept.iter().zip(&scores).map(reason).collect();
        Ok(Outcome::scored(reasons, scores))
    }

    fn condenses(&self) -> bool {
        true
    }
}

/// A class has no border toward those that it was not paired with, whose members may then claim it.
/// So the rows that are correct on T and on each of their pairs' members are made correct on all.
fn join_pairs(task: &Task<'_>, kept: &mut [bool], is_served: &[bool]) -> Result<()> {
    let (members, mut others): (Vec<Row>, Vec<Row>) =
        task.rows().iter().partition(|&&row| kept[row as usize]);
    others.retain(|&row| is_served[row as usize]);
    let others = task.correct_on(task.rows(), &others)?;
    for row in absorb(task.search, &members, &others)? {
        kept[row as usize] = true;
    }
    Ok(())
}

/// Each class with the one that minimises Σ|hit − miss| / min(n_a, n_b), the lower class first.
fn closest_pairs(
    engine: &Engine,
    rows: &[Row],
    classes: &[Vec<Row>],
) -> Result<BTreeSet<(usize, usize)>> {
    let (network, _) = HitMiss::new(engine, Some(engine), rows)?;
    let (c, degrees) = (classes.len(), network.degrees());
    // At [a, b], the part of the sum that is over the rows of a.
    let mut sums = filled("the separation of classes", c, c, 0_u32)?;
    let mut misses = vec![0; rows.len()];
    for (a, sums) in sums.chunks_exact_mut(c).enumerate() {
        engine.context().check()?;
        for (sum, others) in sums.iter_mut().zip(classes) {
            (network.targets(others, a as Class)).for_each(|row| misses[row as usize] += 1);
            for &row in &classes[a] {
                let miss = std::mem::take(&mut misses[row as usize]);
                *sum += degrees[row as usize].hit.abs_diff(miss);
            }
        }
    }
    let pair = |a: usize| {
        let separation = |b: usize| {
            let smaller = classes[a].len().min(classes[b].len());
            f64::from(sums[a * c + b] + sums[b * c + a]) / smaller as f64
        };
        let others = (0..c).filter(|&b| b != a).map(|b| (separation(b), b));
        let (_, b) = others.min_by(|x, y| x.0.total_cmp(&y.0))?;
        Some((a.min(b), a.max(b)))
    };
    Ok((0..c).filter_map(pair).collect())
}

/// The paper's CC: the best-scoring rows of two classes, and every row's score. It starts from
/// at least `fewest`.
fn select(pair: &Engine, fewest: usize) -> Result<(Vec<Row>, Vec<f64>)> {
    let labels = pair.labels();
    let rows: Vec<Row> = (0..labels.n_rows() as Row).collect();
    let (network, nearest) = HitMiss::new(pair, Some(pair), &rows)?;
    let (degrees, baseline) = (network.degrees(), errors(labels, &nearest));
    let hits: u64 = degrees.iter().map(|degree| u64::from(degree.hit)).sum();
    let misses: u64 = degrees.iter().map(|degree| u64::from(degree.miss)).sum();
    let score = |degree: &Degree| {
        let share = |count: u32, total: u64| f64::from(count) / total.max(1) as f64;
        let (u, v) = (share(degree.hit, hits), share(degree.miss, misses));
        let term = |x: f64| {
            if x == 0.0 {
                0.0
            } else {
                x * ln(2.0 * x / (u + v))
            }
        };
        term(u) - term(v)
    };
    let scores: Vec<f64> = degrees.iter().map(score).collect();
    let mut ranked = rows.clone();
    ranked.retain(|&row| {
        let Degree { hit, miss } = degrees[row as usize];
        u64::from(hit) * misses > u64::from(miss) * hits
    });
    ranked.sort_by(|&a, &b| scores[b as usize].total_cmp(&scores[a as usize]));

    // Rows of one class alone would answer everything with it, so the start reaches to the other.
    let first_class = ranked.first().map(|&row| labels.of(row));
    let other = ranked
        .iter()
        .position(|&row| Some(labels.of(row)) != first_class);
    let fewest = fewest.max(other.map_or(0, |at| at + 1));
    let mut size = baseline.div_ceil(2).max(fewest).min(ranked.len());
    let mut nearest = pair.nearest(&rows, &ranked[..size], 1, Side::Any)?;
    let mut error = errors(labels, &nearest.places);
    while error > baseline && size < ranked.len() {
        nearest.merge(&pair.nearest(&rows, &ranked[size..=size], 1, Side::Any)?);
        let with_row = errors(labels, &nearest.places);
        if with_row >= error {
            break;
        }
        (size, error) = (size + 1, with_row);
    }
    ranked.truncate(size);
    Ok((ranked, scores))
}

/// The paper's THIN: the border of `best`, and further layers while they help. With them comes each
/// row's nearest member.
fn thin(pair: &Engine, best: Vec<Row>) -> Result<(Vec<Row>, Neighbors)> {
    let labels = pair.labels();
    let rows: Vec<Row> = (0..labels.n_rows() as Row).collect();
    if labels.by_class(&best).iter().any(Vec::is_empty) {
        let nearest = pair.nearest(&rows, &best, 1, Side::Any)?;
        return Ok((best, nearest));
    }
    let (mut network, _) = HitMiss::new(pair, Some(pair), &best)?;
    let mut previous = network.degrees();
    let (mut kept, mut rest): (Vec<Row>, Vec<Row>) =
        (best.iter()).partition(|&&row| previous[row as usize].miss > 0);
    let mut nearest = pair.nearest(&rows, &kept, 1, Side::Any)?;
    loop {
        network.shrink(rest)?;
        let degrees = network.degrees();
        let layer: Vec<Row>;
        (layer, rest) = network
            .rows()
            .iter()
            .partition(|&&row| degrees[row as usize].miss > 0 && !previous[row as usize].is_zero());
        let mut with_layer = pair.nearest(&rows, &layer, 1, Side::Any)?;
        with_layer.merge(&nearest);
        if errors(labels, &with_layer.places) >= errors(labels, &nearest.places) {
            return Ok((kept, nearest));
        }
        kept.extend(layer);
        (previous, nearest) = (degrees, with_layer);
    }
}

/// How many rows are not of the class of their nearest member.
fn errors(labels: &Labels, nearest: &[Neighbor]) -> usize {
    let classes = labels.classes();
    (nearest.iter().zip(classes))
        .filter(|&(member, class)| classes.get(member.row as usize) != Some(class))
        .count()
}
