//! How each column becomes one or more axes of a sketch.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Form;
use super::islands::Islands;
use crate::data::{Element, Row, Values, category_bits, with_elements};
use crate::distance::column::Column;
use crate::distance::{Metric, Points};

/// Coordinates are clamped to this, so that no sum of squares overflows f32.
pub(super) const LARGEST: f64 = 1e15;
/// The coordinate of a missing value. A query's is negated, so it is far from every row's.
pub(crate) const MISSING: f32 = 1e18;
/// A difference above any between values that are present, and below any with [`MISSING`].
const UNCAPPED: f64 = 1e16;
/// Up to this many categories, and this weight, codes stay distinct and within [`LARGEST`].
const MAX_CODES: u32 = 1 << 22;
const MAX_NOMINAL_WEIGHT: f64 = 1e8;
/// Rows looked at to find the centre and the scale.
const SAMPLE: usize = 127;

/// The map from rows to centred, scaled coordinates.
///
/// A numeric column is one axis. So is a nominal one, whose categories lie twice their weight apart
/// so that any two reach the cap. Under HVDM it has an axis for each class.
#[derive(Debug)]
pub(super) struct Axes {
    columns: Arc<[Column]>,
    /// These three have an entry for each column. Only a nominal one has codes.
    centres: Vec<f64>,
    factors: Vec<f64>,
    codes: Vec<FxHashMap<u64, u32>>,
    islands: Islands,
    /// An estimate from this on may be across a closed gap, and so far too small.
    pub tight_below: f32,
    pub is_numeric: bool,
    pub n_axes: usize,
    /// For each axis, 1 if rounding its coordinates can change a term, and else 0.
    pub rounded: Vec<f32>,
    /// What a reduced distance is multiplied by to compare with an estimate.
    pub unit: f64,
    scale: f64,
}

/// How the differences along the axes add up, for rows within some extents.
#[derive(Debug)]
pub(super) struct Caps {
    pub form: Form,
    /// For each axis, the largest term. This and `rounded` have two spare entries, for padding.
    pub terms: Vec<f32>,
    /// Whether estimates are near the distance from below too.
    pub tight: bool,
    /// The greatest size of a numeric coordinate; 0 under cosine.
    pub reach: f64,
}

impl Axes {
    /// The number of axes that `points` need.
    pub fn count(points: &Points) -> usize {
        points.columns.iter().map(axes_of).sum()
    }

    /// The points must be dense.
    pub fn fit(points: &Points) -> Self {
        let (centres, typical) = centre_and_size(points);
        let islands = (points.metric != Metric::Cosine).then(|| Islands::find(points, &centres));
        let islands = islands.flatten();
        // A power of two that brings a typical row to about 1, once any gaps are closed.
        let typical = islands.as_ref().map_or(typical, |islands| islands.margin);
        let scale = 2f64.powi(-typical.log2().round().clamp(-400.0, 400.0) as i32);
        let factor = |column: &Column| match column {
            _ if points.metric == Metric::Cosine => 1.0,
            Column::Numeric { factor, .. } => *factor,
            Column::Nominal { weight } => 2.0 * weight.min(MAX_NOMINAL_WEIGHT / scale),
            Column::Profiled(profiles) => profiles.weight,
        };
        let is_coded = |column: &Column| matches!(column, Column::Nominal { .. });
        let codes = |(at, column)| {
            if is_coded(column) {
                category_codes(points, at)
            } else {
                FxHashMap::default()
            }
        };
        let rounded = |column| std::iter::repeat_n(f32::from(!is_coded(column)), axes_of(column));
        Self {
            columns: Arc::clone(&points.columns),
            centres,
            tight_below: match &islands {
                None => f32::INFINITY,
                Some(islands) if islands.are_apart => {
                    (islands.margin * scale).min(1.0).powi(2) as f32 / 2.0
                }
                Some(_) => f32::NEG_INFINITY,
            },
            islands: islands.unwrap_or_default(),
            factors: points.columns.iter().map(factor).collect(),
            codes: points.columns.iter().enumerate().map(codes).collect(),
            is_numeric: !(0..points.width()).any(|column| points.is_nominal(column)),
            n_axes: Self::count(points),
            rounded: (points.columns.iter().flat_map(rounded).chain([1.0; 2])).collect(),
            unit: match points.metric {
                Metric::Manhattan => scale,
                Metric::Cosine => 2.0 * scale * scale,
                _ => scale * scale,
            },
            scale,
        }
    }

    /// The caps for the pairs that these points are in.
    pub fn caps(&self, points: &Points) -> Caps {
        let mut caps = Caps {
            form: match points.metric {
                Metric::Manhattan => Form::CappedSizes,
                _ => Form::Squares,
            },
            terms: Vec::with_capacity(self.n_axes + 2),
            tight: !points.squares.contains(&0.0),
            reach: 0.0,
        };
        for (at, (column, extent)) in self.columns.iter().zip(&*points.extents).enumerate() {
            let is_complete = extent.missing == 0;
            let (cap, is_tight) = match column {
                _ if points.metric == Metric::Cosine => (None, 2.0 * self.scale <= LARGEST),
                &Column::Numeric { factor, missing } => {
                    let farthest = self
                        .offset(at, extent.max)
                        .max(-self.offset(at, extent.min));
                    caps.reach = caps.reach.max(farthest * factor * self.scale);
                    let is_tight = farthest * factor * self.scale <= LARGEST
                        && (is_complete || extent.range() * factor <= missing * (1.0 + 1e-9));
                    ((!is_complete).then_some(missing), is_tight)
                }
                &Column::Nominal { weight } => {
                    let capped = self.factors[at] / 2.0;
                    let is_tight = capped == weight && self.codes[at].len() <= MAX_CODES as usize;
                    (Some(capped), is_tight)
                }
                Column::Profiled(profiles) => {
                    let share = profiles.weight / (profiles.n_classes as f64).sqrt();
                    let is_tight = is_complete && profiles.weight * self.scale <= LARGEST;
                    ((!is_complete).then_some(share), is_tight)
                }
            };
            caps.tight &= is_tight;
            (0..axes_of(column)).for_each(|_| caps.push(cap.map(|cap| cap * self.scale)));
        }
        (0..2).for_each(|_| caps.push(None));
        caps
    }

    /// A row's coordinate in a numeric column; NaN if it is missing.
    #[inline(always)]
    pub fn coordinate(&self, points: &Points, row: Row, column: usize) -> f64 {
        let x = points.row(row).get(column) * to_unit_length(points, row);
        self.place(self.offset(column, x), self.factors[column])
    }

    #[inline(always)]
    fn offset(&self, column: usize, x: f64) -> f64 {
        self.islands
            .offset(column, x)
            .unwrap_or(x - self.centres[column])
    }

    #[inline(always)]
    fn place(&self, offset: f64, factor: f64) -> f64 {
        (offset * factor * self.scale).clamp(-LARGEST, LARGEST)
    }

    /// Writes the coordinates of `cells` times `shrink`, each through `convert`. NaN is missing.
    #[inline(always)]
    pub fn encode<T>(
        &self,
        (cells, shrink): (Values<'_>, f64),
        out: &mut [T],
        convert: impl Fn(f64) -> T,
    ) {
        if self.is_numeric {
            let axes = out.iter_mut().zip(self.centres.iter().zip(&self.factors));
            with_elements!(cells, |cells| {
                for ((out, (centre, &factor)), x) in axes.zip(cells) {
                    *out = convert(self.place(x.widen() * shrink - centre, factor));
                }
            });
            for at in self.islands.columns() {
                out[at] = convert(self.place(self.offset(at, cells.get(at)), self.factors[at]));
            }
        } else {
            self.encode_mixed(cells, out, convert);
        }
    }

    /// Whether each coordinate is its own cell, moved and scaled.
    pub fn is_linear(&self, points: &Points) -> bool {
        self.is_numeric
            && points.metric != Metric::Cosine
            && self.islands.columns().next().is_none()
    }

    /// [`Self::encode`] for the linear rows from `first` on, which is quicker if they are narrow.
    /// Each takes `width` places of `out`.
    pub fn encode_by_column(
        &self,
        (points, first): (&Points, Row),
        out: &mut [f32],
        width: usize,
        convert: impl Fn(f64) -> f32,
    ) {
        let starts = (first..)
            .take(out.len() / width)
            .map(|row| points.stored_row(row) * points.width());
        let starts: Vec<usize> = starts.collect();
        with_elements!(points.cells.values(), |cells| {
            for (at, (&centre, &factor)) in self.centres.iter().zip(&self.factors).enumerate() {
                for (out, start) in out.chunks_exact_mut(width).zip(&starts) {
                    out[at] = convert(self.place(cells[start + at].widen() - centre, factor));
                }
            }
        });
    }

    fn encode_mixed<T>(&self, cells: Values<'_>, out: &mut [T], convert: impl Fn(f64) -> T) {
        let mut out = out.iter_mut();
        for (at, column) in self.columns.iter().enumerate() {
            let x = cells.get(at);
            for (axis, out) in out.by_ref().take(axes_of(column)).enumerate() {
                let offset = match column {
                    _ if x.is_nan() => x,
                    Column::Numeric { .. } => self.offset(at, x),
                    Column::Nominal { .. } => (self.codes[at].get(&category_bits(x)))
                        .map_or(f64::NAN, |code| f64::from(code % MAX_CODES)),
                    Column::Profiled(profiles) => profiles.shares(x as usize)[axis],
                };
                *out = convert(self.place(offset, self.factors[at]));
            }
        }
    }
}

impl Caps {
    fn push(&mut self, difference: Option<f64>) {
        if difference.is_some() && self.form == Form::Squares {
            self.form = Form::CappedSquares;
        }
        let t = difference.unwrap_or(UNCAPPED);
        self.tight &= t <= UNCAPPED;
        let t = t.min(UNCAPPED);
        let term = if self.form == Form::CappedSizes {
            t
        } else {
            t * t
        };
        self.terms.push(term as f32);
    }
}

fn axes_of(column: &Column) -> usize {
    match column {
        Column::Profiled(profiles) => profiles.n_classes,
        _ => 1,
    }
}

/// Under cosine, rows are compared on the unit sphere, where d² is twice the distance.
#[inline]
fn to_unit_length(points: &Points, row: Row) -> f64 {
    let square = points.squares.get(row as usize).filter(|&&x| x > 0.0);
    square.map_or(1.0, |square| square.sqrt().recip())
}

/// A row as [`Axes::encode`] takes it.
#[inline]
pub(super) fn source(points: &Points, row: Row) -> (Values<'_>, f64) {
    (points.row(row).values(), to_unit_length(points, row))
}

fn category_codes(points: &Points, column: usize) -> FxHashMap<u64, u32> {
    let mut codes = FxHashMap::default();
    for key in (0..points.len() as Row).map(|row| points.row(row).get(column)) {
        let next = codes.len() as u32;
        if !key.is_nan() {
            codes.entry(category_bits(key)).or_insert(next);
        }
    }
    codes
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// Medians, so that outliers cost the other rows no precision; and the size of a typical row.
pub(super) fn centre_and_size(points: &Points) -> (Vec<f64>, f64) {
    let sample: Vec<(Vec<f64>, f64)> = (0..points.len() as Row)
        .step_by(points.len().div_ceil(SAMPLE).max(1))
        .map(|row| {
            (
                points.row(row).values().to_vec(),
                to_unit_length(points, row),
            )
        })
        .collect();
    let centre = |at: usize| {
        let values = sample.iter().map(|(cells, shrink)| cells[at] * shrink);
        // A column that the sample missed still needs a centre among its own values.
        let any = || {
            (0..points.len() as Row)
                .map(|row| points.row(row).get(at))
                .find(|x| !x.is_nan())
        };
        median(values.filter(|x| !x.is_nan()).collect())
            .or_else(any)
            .unwrap_or(0.0)
    };
    let centres: Vec<f64> = (0..points.width()).map(centre).collect();
    let size = |(cells, shrink): &(Vec<f64>, f64)| {
        let sizes =
            points.columns.iter().zip(cells).zip(&centres).map(
                |((column, x), centre)| match column {
                    _ if points.metric == Metric::Cosine => (x * shrink - centre).abs(),
                    Column::Numeric { factor, .. } => (x - centre).abs() * factor,
                    Column::Nominal { weight } => *weight,
                    Column::Profiled(profiles) => profiles.weight,
                },
            );
        sizes.fold(0.0, f64::max)
    };
    let typical = median(sample.iter().map(size).filter(|&size| size > 0.0).collect());
    (centres, typical.unwrap_or(1.0))
}
