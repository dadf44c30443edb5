//! Closes the very wide gaps in a column, such as that between its values and a code of −99999.
//!
//! Rows far from the centre lose in f32 the precision that tells them from each other. Moving their
//! island closer keeps it, and moves no two values further apart, so estimates stay lower bounds.
//! Across a closed gap they rule nothing out, so gaps are closed only where neighbours share an island.

use rustc_hash::FxHashSet;

use crate::data::Row;
use crate::distance::Points;
use crate::distance::column::Column;
use crate::limits::SCALED_DOWN;

/// With fewer rows, a search that rules out nothing is quick too.
const LEAST_ROWS: usize = if SCALED_DOWN { 64 } else { 1024 };
/// A gap is closed if it is this many times as wide as the rest of the data.
const WIDE: f64 = 64.0;
const MOST_GAPS: usize = 8;
/// On average, at least so many sampled rows must share all their islands.
const LEAST_IN_GROUP: usize = if SCALED_DOWN { 1 } else { 8 };

/// A range of values that keep their distances. Its ends meet those of the next islands.
#[derive(Clone, Copy, Debug)]
struct Island {
    low: f64,
    high: f64,
    /// The value `anchor` is moved to `place`.
    anchor: f64,
    place: f64,
}

#[derive(Debug, Default)]
pub(super) struct Islands {
    /// For each column, its islands in ascending order; none if it has no wide gap. Empty if no column has.
    by_column: Vec<Vec<Island>>,
    /// The empty margin at each end of an island, as a distance. No neighbour within it is as far.
    pub margin: f64,
    /// Whether rows on different islands stay at least `margin` apart.
    pub are_apart: bool,
}

impl Islands {
    pub fn find(points: &Points, centres: &[f64]) -> Option<Self> {
        if points.len() < LEAST_ROWS {
            return None;
        }
        // An island that so many rows miss has about as many pairs as the table has rows.
        let rows: Vec<Row> = (0..points.len() as Row)
            .step_by(points.len().isqrt() / 2)
            .collect();
        let (samples, margin) = sample_columns(points, &rows)?;
        let of_column = |((factor, values), &centre): (&(f64, Vec<f64>), _)| {
            islands_of(values, centre, margin / factor)
        };
        let by_column = samples.iter().zip(centres).map(of_column).collect();
        let mut islands = Self {
            by_column,
            margin,
            are_apart: false,
        };

        let columns: Vec<usize> = islands.columns().collect();
        let homes = |&row: &Row| -> Vec<usize> {
            let home = |&at: &usize| position(&islands.by_column[at], points.row(row).get(at));
            columns.iter().map(home).collect()
        };
        let n_groups = rows.iter().map(homes).collect::<FxHashSet<_>>().len();
        if columns.is_empty() || n_groups * LEAST_IN_GROUP > rows.len() {
            return None;
        }
        let is_inland = |row: Row, at: usize| {
            let (own, x) = (&islands.by_column[at], points.row(row).get(at));
            let Island { low, high, .. } = own[position(own, x)];
            x.is_nan() || (x - low).min(high - x) * samples[at].0 >= margin / 2.0
        };
        islands.are_apart =
            (0..points.len() as Row).all(|row| columns.iter().all(|&at| is_inland(row, at)));
        Some(islands)
    }

    /// The columns that have islands.
    #[inline(always)]
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        (0..self.by_column.len()).filter(|&at| !self.by_column[at].is_empty())
    }

    /// How far from the column's centre a value is put, if the column has islands.
    #[inline(always)]
    pub fn offset(&self, column: usize, x: f64) -> Option<f64> {
        let own = self.by_column.get(column)?;
        own.get(position(own, x)).map(|island| island.offset(x))
    }
}

impl Island {
    fn offset(self, x: f64) -> f64 {
        (x.clamp(self.low, self.high) - self.anchor) + self.place
    }
}

/// The island that holds a value, or else the one below it.
fn position(islands: &[Island], x: f64) -> usize {
    islands
        .iter()
        .rposition(|island| island.low <= x)
        .unwrap_or(0)
}

/// A column's factor, and its distinct values in ascending order if it is numeric.
type Sample = (f64, Vec<f64>);

/// Each column's sample, and twice the diameter of the rows without their wide gaps. `None` as soon as
/// no gap can be wide.
fn sample_columns(points: &Points, rows: &[Row]) -> Option<(Vec<Sample>, f64)> {
    let reach = |(column, range): (&Column, f64)| match column {
        Column::Numeric { factor, .. } => factor * range,
        _ => 0.0,
    };
    let widest = (points.columns.iter().zip(points.ranges()).map(reach)).fold(0.0, f64::max);
    let (mut samples, mut margin) = (Vec::new(), 0f64);
    for (at, column) in points.columns.iter().enumerate() {
        let (factor, values, span) = match *column {
            Column::Numeric { factor, .. } => {
                let cells = rows.iter().map(|&row| points.row(row).get(at));
                let mut values: Vec<f64> = cells.filter(|x| !x.is_nan()).collect();
                values.sort_unstable_by(f64::total_cmp);
                values.dedup();
                let span = span_without_wide_gaps(&values);
                (factor, values, span)
            }
            Column::Nominal { weight } => (weight, Vec::new(), 1.0),
            Column::Profiled(ref profiles) => (profiles.weight, Vec::new(), 1.0),
        };
        margin = margin.hypot(2.0 * factor * span);
        if WIDE * margin >= widest {
            return None;
        }
        samples.push((factor, values));
    }
    margin.is_normal().then_some((samples, margin))
}

/// The range of some distinct, ascending values, less the gaps that dwarf the others.
fn span_without_wide_gaps(values: &[f64]) -> f64 {
    let mut gaps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let n = gaps.len();
    if n == 0 {
        return 0.0;
    }
    let wide = WIDE * n as f64 * *gaps.select_nth_unstable_by((n - 1) / 2, f64::total_cmp).1;
    gaps.iter().filter(|&&gap| gap <= wide).sum()
}

/// The islands of a column's sample, each with a margin at its ends; none without a wide gap.
fn islands_of(values: &[f64], centre: f64, margin: f64) -> Vec<Island> {
    let runs = values.chunk_by(|a, b| b - a <= WIDE * margin);
    let island = |run: &[f64]| Island {
        low: run[0] - margin,
        high: run[run.len() - 1] + margin,
        anchor: centre,
        place: 0.0,
    };
    let mut islands: Vec<Island> = runs.map(island).collect();
    if !(2..=MOST_GAPS + 1).contains(&islands.len()) {
        return Vec::new();
    }
    let (home, last) = (position(&islands, centre), islands.len() - 1);
    // The centre is a value of the column, but maybe not one of the sample's.
    islands[home].anchor = centre.clamp(islands[home].low, islands[home].high);
    for at in home + 1..=last {
        let below = islands[at - 1];
        (islands[at].anchor, islands[at].place) = (islands[at].low, below.offset(below.high));
    }
    for at in (0..home).rev() {
        let above = islands[at + 1];
        (islands[at].anchor, islands[at].place) = (islands[at].high, above.offset(above.low));
    }
    (islands[0].low, islands[last].high) = (f64::NEG_INFINITY, f64::INFINITY);
    islands
}
