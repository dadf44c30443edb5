//! Exact distances from one row to many, with one lane for each of the many.
//!
//! Each lane does the definition's own operations in the definition's order, so the result equals
//! [`Points::rdist`] bit for bit.

use super::column::Column;
use super::definition::cosine_rdist;
use super::{Metric, Points, ReducedDistance};
use crate::Simd;
use crate::data::{Element, Row, Values};
use crate::limits::SCALED_DOWN;

/// Rows in a group: enough independent sums to hide the latency of an addition.
const GROUP: usize = 32;
/// Points that take more bytes than this are packed in f32 if they fit it, which is a little slower.
const SINGLES_FROM: usize = 8 << 20;

/// One column of a group of rows.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Strip<T>([T; GROUP]);

/// For each group of rows, one strip for each column. There are none for sparse or precomputed points.
#[derive(Clone, Debug)]
enum Strips {
    Doubles(Vec<Strip<f64>>),
    Singles(Vec<Strip<f32>>),
}

impl Strip<f64> {
    #[inline(always)]
    fn widened(&self, read: impl FnOnce(&[f64; GROUP])) {
        read(&self.0);
    }
}

impl Strip<f32> {
    #[inline(always)]
    fn widened(&self, read: impl FnOnce(&[f64; GROUP])) {
        let mut doubles = [0.0; GROUP];
        Values::F32(&self.0).widen_into(&mut doubles);
        read(&doubles);
    }
}

macro_rules! with_strips {
    ($strips:expr, |$name:ident| $body:expr) => {
        match $strips {
            Strips::Doubles($name) => $body,
            Strips::Singles($name) => $body,
        }
    };
}

/// A list of rows, packed column by column. It can grow and shrink like a `Vec`.
#[derive(Clone, Debug)]
pub(crate) struct PackedRows<'a> {
    points: &'a Points,
    simd: Simd,
    rows: Vec<Row>,
    strips: Strips,
    width: usize,
}

impl<'a> PackedRows<'a> {
    pub fn new(points: &'a Points, simd: Simd, rows: &[Row]) -> Self {
        let in_singles = points.fits_singles() && (SCALED_DOWN || points.n_bytes() > SINGLES_FROM);
        let mut packed = Self {
            points,
            simd,
            rows: Vec::with_capacity(rows.len()),
            strips: if in_singles {
                Strips::Singles(Vec::new())
            } else {
                Strips::Doubles(Vec::new())
            },
            width: if points.is_dense() { points.width() } else { 0 },
        }
        .with_room(rows.len());
        rows.iter().for_each(|&row| packed.push(row));
        packed
    }

    /// Makes room for exactly so many rows in an empty list, where growing would overshoot.
    pub fn with_room(mut self, n_rows: usize) -> Self {
        let n_strips = n_rows.div_ceil(GROUP) * self.width;
        with_strips!(&mut self.strips, |strips| strips.reserve_exact(n_strips));
        self
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn push(&mut self, row: Row) {
        self.rows.push(row);
        let n_strips = self.rows.len().div_ceil(GROUP) * self.width;
        with_strips!(&mut self.strips, |strips| strips
            .resize(n_strips, Strip([0.0; GROUP])));
        self.store(self.rows.len() - 1);
    }

    /// Removes the row at a position, and moves the last row there.
    pub fn swap_remove(&mut self, position: usize) {
        self.rows.swap_remove(position);
        if position < self.rows.len() {
            self.store(position);
        }
    }

    fn store(&mut self, position: usize) {
        if self.width > 0 {
            let cells = self.points.row(self.rows[position]);
            with_strips!(&mut self.strips, |strips| {
                let strips = &mut strips[position / GROUP * self.width..][..self.width];
                cells.for_each(|at, x| strips[at].0[position % GROUP] = Element::narrow(x));
            });
        }
    }

    /// Replaces `rdists` with the distance from `row` to each of the rows, itself included.
    pub fn rdists_from(&self, row: Row, rdists: &mut Vec<ReducedDistance>) {
        let points = self.points;
        if self.width == 0 {
            rdists.clear();
            rdists.extend(self.rows.iter().map(|&other| points.rdist(row, other)));
            return;
        }
        let add = |sum: f64, term: f64| sum + term;
        match points.metric {
            Metric::Manhattan => self.fold::<false>(points.row(row).values(), rdists, add),
            Metric::Cosine => self.cosines(row, rdists),
            _ => self.fold::<true>(points.row(row).values(), rdists, add),
        }
    }

    /// [`Self::rdists_from`] for any point, in the units of [`Points::row`].
    pub fn rdists_from_point(&self, point: &[f64], rdists: &mut Vec<ReducedDistance>) {
        let (cells, add) = (Values::F64(point), |sum: f64, term: f64| sum + term);
        match self.points.metric {
            Metric::Manhattan if self.width > 0 => self.fold::<false>(cells, rdists, add),
            Metric::Euclidean | Metric::Hvdm if self.width > 0 => {
                self.fold::<true>(cells, rdists, add);
            }
            _ => {
                rdists.clear();
                rdists.extend(
                    self.rows
                        .iter()
                        .map(|&row| self.points.rdist_to(point, row)),
                );
            }
        }
    }

    /// Replaces `largest` with the largest δ of any column, between `row` and each of the rows.
    /// Not for cosine or precomputed.
    pub fn largest_deltas_from(&self, row: Row, largest: &mut Vec<ReducedDistance>) {
        let larger = |a: f64, b: f64| if b > a { b } else { a };
        if self.width > 0 {
            return self.fold::<true>(self.points.row(row).values(), largest, larger);
        }
        largest.clear();
        largest.extend(self.rows.iter().map(|&other| {
            let mut most = 0.0;
            self.points
                .for_each_delta(row, other, |delta| most = larger(most, delta));
            ReducedDistance(most)
        }));
    }

    fn fold<const SQUARED: bool>(
        &self,
        point: Values<'_>,
        out: &mut Vec<ReducedDistance>,
        combine: impl Fn(f64, f64) -> f64 + Copy,
    ) {
        let columns = &self.points.columns[..];
        let power = |t: f64| if SQUARED { t * t } else { t.abs() };
        if let Some(factors) = self.points.plain_factors.as_deref() {
            return self.by_strip(
                point,
                out,
                #[inline(always)]
                |sums, a, x, strip| {
                    let factor = factors[a];
                    update(sums, strip, |sum, y| combine(sum, power((x - y) * factor)));
                },
            );
        }
        self.by_strip(
            point,
            out,
            #[inline(always)]
            |sums, a, x, strip| match columns[a] {
                // Rebuilt by value, so that the match is settled outside the loop over lanes.
                Column::Numeric { factor, missing } => update(sums, strip, |sum, y| {
                    combine(
                        sum,
                        Column::Numeric { factor, missing }.term::<SQUARED>(x, y),
                    )
                }),
                Column::Nominal { weight } => {
                    // A mask, as a choice between floats is not reliably vectorised.
                    let bits = power(weight).to_bits();
                    update(sums, strip, |sum, y| {
                        combine(sum, f64::from_bits(bits & u64::from(x != y).wrapping_neg()))
                    });
                }
                ref column @ Column::Profiled(_) => {
                    update(sums, &profiled_terms(column, x, strip), combine);
                }
            },
        );
    }

    fn cosines(&self, row: Row, rdists: &mut Vec<ReducedDistance>) {
        self.by_strip(
            self.points.row(row).values(),
            rdists,
            #[inline(always)]
            |sums, _, x, strip| update(sums, strip, |sum, y| sum + x * y),
        );
        let squares = &self.points.squares;
        for (rdist, &other) in rdists.iter_mut().zip(&self.rows) {
            *rdist = cosine_rdist(rdist.0, squares[row as usize] * squares[other as usize]);
        }
    }

    #[inline(always)]
    fn by_strip(
        &self,
        point: Values<'_>,
        out: &mut Vec<ReducedDistance>,
        step: impl Fn(&mut [f64; GROUP], usize, f64, &[f64; GROUP]),
    ) {
        let padded = self.rows.len().next_multiple_of(GROUP);
        // A point of another type is widened into the spare end of `out`.
        let spare = f64::of(point).map_or(self.width, |_| 0);
        out.resize(padded + spare, ReducedDistance::ZERO);
        let (targets, spare) = bytemuck::cast_slice_mut::<_, f64>(out).split_at_mut(padded);
        let cells = f64::of(point).unwrap_or_else(|| {
            point.widen_into(spare);
            spare
        });
        let targets = targets.as_chunks_mut::<GROUP>().0;
        with_strips!(&self.strips, |strips| self.simd.vectorize(
            #[inline(always)]
            || {
                for (target, strips) in targets.iter_mut().zip(strips.chunks_exact(self.width)) {
                    let mut sums = [0.0; GROUP];
                    for (a, (&x, strip)) in cells.iter().zip(strips).enumerate() {
                        strip.widened(
                            #[inline(always)]
                            |strip| step(&mut sums, a, x, strip),
                        );
                    }
                    *target = sums;
                }
            },
        ));
        out.truncate(self.rows.len());
    }
}

/// Apart from the other kinds of column, whose sums would else leave the vector registers too.
#[inline(never)]
fn profiled_terms(column: &Column, x: f64, strip: &[f64; GROUP]) -> [f64; GROUP] {
    strip.map(|y| column.term::<true>(x, y))
}

#[inline(always)]
fn update(sums: &mut [f64; GROUP], strip: &[f64; GROUP], next: impl Fn(f64, f64) -> f64) {
    for (sum, &y) in sums.iter_mut().zip(strip) {
        *sum = next(*sum, y);
    }
}
