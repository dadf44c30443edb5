//! The rows in f32, whose estimated distances shortlist pairs for the exact definition.

use std::borrow::Cow;
use std::sync::Arc;

use ndarray::Array2;

use super::axes::{Axes, Caps, MISSING, source};
use super::margin::{ErrorModel, ROUNDING};
use super::projection::Projection;
use super::{Estimator, Form, Margin};
use crate::data::{Row, Values};
use crate::distance::{Metric, Points, ReducedDistance};
use crate::limits::SCALED_DOWN;
use crate::numeric::unordered_sum;
use crate::runtime::for_each_task;
use crate::{Context, Result, Simd};

/// Rows encoded at a time.
const BATCH: usize = 256;
/// With fewer axes, a row fills too little of a wide register to gain from it.
const VECTORIZED_FROM: usize = 24;
/// How many times as far out as any row a query may lie, and still be scanned in bytes.
const CODED_REACH: f64 = 6.0;
/// Past this many axes, f32 sums are too rough to show that a row is near.
const MAX_TIGHT_WIDTH: usize = 1 << 18;
/// A sketch may always have this many cells, however few the columns are.
const FREE_CELLS: usize = 1 << 24;
/// Coordinates are stored up to this many for each row, or in all. More would be one more copy of
/// the data, so they are then worked out when they are needed.
const STORED_WIDTH: usize = 16;
const STORED_CELLS: usize = if SCALED_DOWN { 1 << 13 } else { 1 << 22 };

/// The map from cells to coordinates, which queries share with the rows that they search.
#[derive(Debug)]
struct Encoder {
    axes: Axes,
    projection: Option<Projection>,
    /// Even, and at least 2.
    width: usize,
    /// A missing value's coordinate. Where such values are equal, rows too take that of a query.
    missing: f32,
    simd: Simd,
}

#[derive(Debug)]
pub(crate) struct Sketch {
    encoder: Arc<Encoder>,
    points: Points,
    coordinates: Option<Vec<f32>>,
    caps: Caps,
    errors: ErrorModel,
}

impl Sketch {
    /// A sketch with an axis for every column, if the points can have one in little memory.
    pub fn full(points: &Points, context: &Context) -> Result<Option<Self>> {
        let sketch = || Self::new(points, Axes::fit(points), None, context);
        Self::can_draw(points).then(sketch).transpose()
    }

    /// A sketch with far fewer axes than columns, if one rules out enough pairs to pay. No search
    /// looks beyond `bound`, and without it a pair costs `rival` of a full estimate.
    pub fn projected(
        points: &Points,
        (bound, rival): (ReducedDistance, f64),
        context: &Context,
    ) -> Result<Option<Self>> {
        if !Self::can_draw(points) || !Projection::could_pay(Axes::count(points)) {
            return Ok(None);
        }
        let axes = Axes::fit(points);
        if axes.caps(points).form != Form::Squares {
            return Ok(None);
        }
        let step = points.len().div_ceil(Projection::SAMPLE);
        let sample: Vec<Row> = (0..points.len() as Row).step_by(step).collect();
        // Every other row first, so that both halves span the data even if it is sorted.
        let sample = (sample.iter().step_by(2)).chain(sample.iter().skip(1).step_by(2));
        let sample: Vec<_> = sample.map(|&row| source(points, row)).collect();
        let projection = Projection::fit(
            in_doubles(&axes, &sample).view(),
            bound.0 * axes.unit,
            rival,
        );
        let sketch = |projection| Self::new(points, axes, Some(projection), context);
        projection.map(sketch).transpose()
    }

    pub fn is_projected(&self) -> bool {
        self.encoder.projection.is_some()
    }

    /// Whether the estimates from these outside rows are plain squares. A projection takes no
    /// others, as it has no place for a missing value.
    pub fn has_squares_from(&self, queries: &Points) -> bool {
        self.encoder.axes.caps(queries).form == Form::Squares
    }

    /// Whether its rows in bytes suit these outside rows. Those that lie far beyond its own lose more
    /// to rounding than tells its rows apart.
    pub fn has_codes_for(&self, queries: &Points) -> bool {
        self.codes_suit(&self.encoder.axes.caps(queries))
    }

    /// [`Self::has_codes_for`] the rows of a sketch on the same axes.
    pub fn has_codes_for_sketch(&self, queries: &Self) -> bool {
        self.codes_suit(&queries.caps)
    }

    fn codes_suit(&self, queries: &Caps) -> bool {
        queries.form == Form::Squares && queries.reach <= CODED_REACH * self.caps.reach
    }

    /// The sketch of outside rows, on the same axes.
    pub fn of_queries(&self, queries: &Points, context: &Context) -> Result<Self> {
        Self::draw(Arc::clone(&self.encoder), queries, self.caps.tight, context)
    }

    fn can_draw(points: &Points) -> bool {
        let n_axes = Axes::count(points);
        points.is_dense()
            && points.metric != Metric::Precomputed
            && (n_axes <= 2 * points.width() + 16 || n_axes * points.len() <= FREE_CELLS)
    }

    fn new(
        points: &Points,
        axes: Axes,
        projection: Option<Projection>,
        context: &Context,
    ) -> Result<Self> {
        let width = (projection.as_ref()).map_or(axes.n_axes.max(1), Projection::width);
        let may_be_tight = projection.is_none() && width <= MAX_TIGHT_WIDTH;
        let encoder = Encoder {
            axes,
            projection,
            width: width.next_multiple_of(2),
            missing: if points.missing_are_equal {
                -MISSING
            } else {
                MISSING
            },
            simd: context.simd(),
        };
        Self::draw(Arc::new(encoder), points, may_be_tight, context)
    }

    fn draw(
        encoder: Arc<Encoder>,
        points: &Points,
        may_be_tight: bool,
        context: &Context,
    ) -> Result<Self> {
        let (width, mut caps) = (encoder.width, encoder.axes.caps(points));
        caps.tight &= may_be_tight;
        let is_small = width <= STORED_WIDTH || points.len() * width <= STORED_CELLS;
        let is_costly = encoder.projection.is_some() || !encoder.axes.is_numeric;
        let mut coordinates = (is_small || is_costly).then(|| vec![0.0; points.len() * width]);
        let by_column = !is_costly && width < VECTORIZED_FROM && encoder.axes.is_linear(points);
        let batches = coordinates
            .iter_mut()
            .flat_map(|all| all.chunks_mut(BATCH * width));
        for_each_task(batches.enumerate(), |(batch, out)| {
            let first = (batch * BATCH) as Row;
            if by_column {
                (encoder.axes)
                    .encode_by_column((points, first), out, width, |x| encoder.to_single(x));
            } else {
                let rows = (first..).take(out.len() / width);
                encoder.encode(rows.map(|row| source(points, row)), out);
            }
            context.check()
        })?;

        let rounding = match points.metric {
            Metric::Cosine => f64::EPSILON,
            _ => f64::MIN_POSITIVE,
        };
        let errors = ErrorModel::new(
            caps.form != Form::CappedSizes,
            width,
            encoder.axes.unit,
            ROUNDING + (encoder.projection.as_ref()).map_or(0.0, |projection| projection.error),
            4.0 * (points.width() + 8) as f64 * rounding,
        );
        Ok(Self {
            encoder,
            points: points.clone(),
            coordinates,
            caps,
            errors,
        })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.points.len()
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.encoder.width
    }

    /// An estimate below this shows a small distance, as a large one always shows a large one.
    pub fn tight_below(&self) -> f32 {
        if self.caps.tight {
            self.encoder.axes.tight_below
        } else {
            f32::NEG_INFINITY
        }
    }

    /// Whether small estimates are near the distances as a rule, so that a search may go by them
    /// and check at the end.
    pub fn is_near(&self) -> bool {
        self.caps.tight
    }

    /// How many of the first axes often rule a pair out by themselves; 0 if all count alike.
    pub fn leading_axes(&self) -> usize {
        if self.encoder.projection.is_some() && self.width() >= 64 {
            self.width() / 5
        } else {
            0
        }
    }

    /// The coordinates of all rows, row after row, if they are stored.
    pub fn coordinates(&self) -> Option<&[f32]> {
        self.coordinates.as_deref()
    }

    /// One coordinate of a sketch that does not store them.
    #[inline]
    pub fn coordinate(&self, row: Row, axis: usize) -> f32 {
        if axis < self.points.width() {
            (self.encoder).to_single(self.encoder.axes.coordinate(&self.points, row, axis))
        } else {
            0.0
        }
    }

    #[inline(always)]
    pub fn row(&self, row: Row) -> Cow<'_, [f32]> {
        match &self.coordinates {
            Some(all) => all[row as usize * self.width()..][..self.width()].into(),
            None => self.encoded(row).into(),
        }
    }

    /// [`Self::row`], where the rows are read in turn.
    pub(super) fn row_in_turn(&self, row: Row) -> Cow<'_, [f32]> {
        self.points.prefetch_row(row + 1, self.encoder.simd);
        self.row(row)
    }

    #[inline(never)]
    fn encoded(&self, row: Row) -> Vec<f32> {
        let mut coordinates = vec![0.0; self.width()];
        (self.encoder).encode(std::iter::once(source(&self.points, row)), &mut coordinates);
        coordinates
    }

    #[inline]
    pub fn estimator(&self) -> Estimator<'_> {
        Estimator {
            form: self.caps.form,
            caps: &self.caps.terms[..self.width()],
        }
    }

    /// The coordinates that a row has when it is the query.
    #[inline]
    pub fn query(&self, row: Row) -> Cow<'_, [f32]> {
        let coordinates = self.row(row);
        if self.caps.form == Form::Squares || !coordinates.contains(&MISSING) {
            return coordinates;
        }
        let negated = |&x: &f32| if x == MISSING { -x } else { x };
        coordinates.iter().map(negated).collect()
    }

    /// The query coordinates of these rows in turn.
    pub fn queries(&self, rows: &[Row]) -> Vec<f32> {
        self.coordinates()
            .inspect(|all| prefetch_rows(all, self.width(), rows));
        let mut coordinates = Vec::with_capacity(rows.len() * self.width());
        (rows.iter()).for_each(|&row| coordinates.extend_from_slice(&self.query(row)));
        coordinates
    }

    /// The mean of some rows' coordinates.
    pub fn centre(&self, rows: impl ExactSizeIterator<Item = Row>) -> Vec<f32> {
        let (mut centre, share) = (vec![0.0; self.width()], 1.0 / rows.len() as f32);
        for row in rows {
            (centre.iter_mut().zip(&*self.row(row))).for_each(|(sum, x)| *sum += x * share);
        }
        centre
    }

    /// The query coordinates of complete points in turn, given in the units of [`Points::row`].
    pub fn queries_at(&self, points: &[&[f64]]) -> Vec<f32> {
        let mut queries = vec![0.0; points.len() * self.width()];
        let sources = points.iter().map(|point| (Values::F64(point), 1.0));
        self.encoder.encode(sources, &mut queries);
        queries
    }

    /// The error of the estimates from the row or query with these coordinates.
    #[inline]
    pub fn margin(&self, coordinates: &[f32]) -> Margin {
        let squared = self.caps.form != Form::CappedSizes;
        let size = |x: f32, rounded: f32| {
            let size = if x.abs() == MISSING {
                0.0
            } else {
                x.abs() * rounded
            };
            if squared { size * size } else { size }
        };
        self.errors
            .margin(unordered_sum(coordinates, &self.encoder.axes.rounded, size))
    }

    /// About the estimate of a pair at this distance.
    pub fn estimate_of(&self, rdist: ReducedDistance) -> f32 {
        (rdist.0 * self.encoder.axes.unit) as f32
    }

    /// As [`Self::margin`], for a row whose estimate to the origin is at most `size`.
    pub(super) fn margin_at_size(&self, size: f32) -> Margin {
        self.errors.margin(size)
    }
}

impl Encoder {
    fn encode<'a>(&self, rows: impl Iterator<Item = (Values<'a>, f64)>, out: &mut [f32]) {
        let targets = out.chunks_exact_mut(self.width);
        let Some(projection) = &self.projection else {
            let encode = |(row, out)| self.axes.encode(row, out, |x| self.to_single(x));
            if self.width < VECTORIZED_FROM {
                return rows.zip(targets).for_each(encode);
            }
            return self.simd.vectorize(
                #[inline(always)]
                || {
                    for (row, out) in rows.zip(targets) {
                        self.axes.encode(row, out, |x| self.to_single(x));
                    }
                },
            );
        };
        let projected = projection.apply(in_doubles(&self.axes, &rows.collect::<Vec<_>>()).view());
        for (target, row) in targets.zip(projected.rows()) {
            (target.iter_mut().zip(row)).for_each(|(target, &x)| *target = self.to_single(x));
        }
    }

    #[inline(always)]
    fn to_single(&self, x: f64) -> f32 {
        if x.is_nan() { self.missing } else { x as f32 }
    }
}

/// Brings some rows' coordinates into the cache, in a tight loop whose misses overlap.
pub(crate) fn prefetch_rows(coordinates: &[f32], width: usize, rows: &[Row]) {
    let firsts = rows.iter().map(|&row| coordinates[row as usize * width]);
    std::hint::black_box(firsts.fold(0, |bits, x| bits ^ x.to_bits()));
}

fn in_doubles(axes: &Axes, rows: &[(Values<'_>, f64)]) -> Array2<f64> {
    let mut encoded = Array2::zeros((rows.len(), axes.n_axes));
    let cells = encoded.as_slice_mut().unwrap_or_default();
    for (target, &row) in cells.chunks_exact_mut(axes.n_axes.max(1)).zip(rows) {
        axes.encode(row, target, |x| x);
    }
    encoded
}
