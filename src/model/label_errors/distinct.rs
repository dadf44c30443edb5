//! The distinct rows, in the distance that they are judged by.

use super::copies::Copies;
use super::estimates::Estimates;
use crate::data::{Duplicates, Labels, Row};
use crate::neighbors::Neighbor;
use crate::rng::Rng;
use crate::{DistanceOptions, FeatureWeights, Metric, Result, Scale};

/// Plain rows this wide, whose columns have like ranges, are taken for embeddings.
const EMBEDDING_WIDTH: usize = 96;
/// A near copy's reduced distance is at most this share of that to the row's last neighbour.
const NEAR: f64 = 1e-3;
/// If more of the rows than this are near copies, the columns are just coarse.
const MOST_NEAR_COPIES: f64 = 0.2;

/// Distinct rows whose neighbours have been found, here or on a cluster.
pub(crate) trait DistinctRows: Sized {
    /// Each row's [`leader`].
    fn leaders(&self) -> Vec<Row>;

    /// These rows alone, numbered afresh in the order given, in the same distance.
    fn restrict(self, rows: &[Row], labels: Labels) -> Result<Self>;

    /// The models' estimates, in which a class is its code.
    fn estimates(self, rng: &mut Rng) -> Result<Estimates>;
}

/// The distinct rows, and which rows each stands for: its copies, and rows that differ from it only
/// by rounding or in a useless column.
pub(super) fn find<D: DistinctRows>(
    labels: &Labels,
    duplicates: Duplicates,
    distinct: impl FnOnce(&[Row], Labels) -> Result<D>,
) -> Result<(D, Copies)> {
    let copies = Copies::new(labels, duplicates);
    let exact = distinct(&copies.representatives, copies.labels(labels))?;
    let leaders = exact.leaders();
    let n_near = (0..)
        .zip(&leaders)
        .filter(|&(row, &leader)| row != leader)
        .count();
    if n_near == 0 || n_near as f64 > MOST_NEAR_COPIES * leaders.len() as f64 {
        return Ok((exact, copies));
    }
    let point_of = copies.point_of_each_row(labels);
    let copies = Copies::led_by(labels, |row| leaders[point_of[row as usize] as usize]);
    let kept: Vec<Row> = (copies.representatives.iter())
        .map(|&row| point_of[row as usize])
        .collect();
    Ok((exact.restrict(&kept, copies.labels(labels))?, copies))
}

/// The earliest row among `row` and those of its neighbours that are near copies of it.
pub(crate) fn leader(row: Row, near: impl DoubleEndedIterator<Item = Neighbor> + Clone) -> Row {
    let reach = near
        .clone()
        .next_back()
        .map_or(0.0, |last| NEAR * last.rdist.0);
    let copies = near.take_while(|other| other.rdist.0 < reach);
    copies.fold(row, |first, other| first.min(other.row))
}

/// Whether dense columns with these ranges are separate measurements, unlike an embedding's.
/// Plain ones are all numeric and complete.
pub(crate) fn is_table(metric: Metric, mut ranges: Vec<f64>, is_plain: bool) -> bool {
    if ranges.is_empty() || metric == Metric::Cosine {
        return false;
    }
    ranges.sort_unstable_by(f64::total_cmp);
    let is_even = ranges[ranges.len() - 1] <= 10.0 * ranges[ranges.len() / 2];
    !(is_plain && ranges.len() >= EMBEDDING_WIDTH && is_even)
}

/// The distance that is learned for a table.
pub(crate) fn learned_distance(metric: Metric) -> DistanceOptions {
    DistanceOptions {
        metric,
        scale: Scale::MinMax,
        feature_weights: FeatureWeights::Select,
    }
}
