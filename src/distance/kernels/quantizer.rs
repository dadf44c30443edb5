//! Rounds a sketched row to bytes on a scale of its own, and bounds what that does to an estimate.
//!
//! Let q̂ and r̂ be two rounded rows, D̂ their distance, and e the length of what each lost. The
//! sketched distance is at least D̂ − e(q) − e(r), so for any ε in (0, 1) its square is at least
//!
//! ```text
//! (1 − ε)(‖q̂‖² + ‖r̂‖² − 2 q̂·r̂) − 2(e(q)² + e(r)²)/ε.
//! ```
//!
//! That is one term for each row, less a multiple of an exact integer product. It is tightest where ε
//! is the ratio of e(q) + e(r) to the distance of a neighbour, which a sample shows.

use ndarray::{ArrayView2, Axis};

use super::products::{Multiplier, RowStep, STEP};
use super::{Form, LANES, Sketch};
use crate::Simd;
use crate::data::Row;
use crate::limits::SCALED_DOWN;

/// With fewer axes, the work for each pair that is not a product takes most of the time.
const LEAST_AXES: usize = 24;
/// With more, a sum of products could overflow.
const MOST_AXES: usize = 1 << 15;
const SAMPLE: usize = 512;
const TRIAL_QUERIES: usize = 32;
/// A trial looks for this many neighbours, and bytes may let through this many times as many.
const TRIAL_PLACES: usize = 3;
const MOST_SURVIVORS: f64 = 4.0;
/// Rows that are nearer than this, for what a row loses, let too many others through.
const LEAST_SQUARE_OVER_LOSS: f32 = 400.0;
/// Covers the rounding of the bound's few operations in f32, and of what a row lost.
const ROUNDING: f32 = 1.0 / (1 << 18) as f32;
/// An estimate is expected to fall short by the bound's own slack. A guess allows this much of it.
/// Tests allow less, so that wrong guesses are common.
const HEADROOM: f32 = if SCALED_DOWN { 0.7 } else { 1.3 };

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantizer {
    pub(super) multiplier: Multiplier,
    /// The greatest size of a code.
    pub(super) largest: i32,
    /// 0 if the estimates are those of the rounded rows, and bound nothing.
    epsilon: f32,
    /// The e² of a typical row.
    typical_loss: f32,
}

/// What is known of a rounded row, apart from its codes.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Rounded {
    /// What a code of 1 stands for.
    pub scale: f32,
    pub sum: i32,
    square: f32,
    /// At least e².
    loss: f32,
}

impl Rounded {
    /// At least the squared length of the row before it was rounded.
    pub fn size(self) -> f32 {
        1.3 * self.square + 5.0 * self.loss
    }
}

impl Quantizer {
    /// The quantizer for a full sketch, if its estimates are plain squares. It must also be expected
    /// to save time, unless it is `forced`.
    pub fn fit(sketch: &Sketch, simd: Simd, forced: bool) -> Option<Self> {
        let (width, multiplier) = (sketch.width(), Multiplier::of(simd));
        let could_pay = width >= LEAST_AXES && multiplier.cost() < 1.0;
        if sketch.estimator().form != Form::Squares || width > MOST_AXES || !(could_pay || forced) {
            return None;
        }
        let step = sketch
            .len()
            .div_ceil(SAMPLE)
            .max(if forced { 1 } else { 4 });
        let rows: Vec<Row> = (0..sketch.len() as Row).step_by(step).collect();
        let sample = sketch.queries(&rows);
        let mut quantizer = Self {
            multiplier,
            largest: multiplier.largest(),
            epsilon: 0.01,
            typical_loss: 0.0,
        };
        let mut codes = vec![0; width.next_multiple_of(STEP)];
        let losses: Vec<f32> = (sample.chunks_exact(width))
            .map(|row| quantizer.round(row, &mut codes, simd).loss)
            .collect();
        if rows.len() <= TRIAL_PLACES {
            return forced.then_some(quantizer);
        }

        let sample = ArrayView2::from_shape((rows.len(), width), &sample).ok()?;
        let every = rows.len().div_ceil(TRIAL_QUERIES);
        let queries = sample.slice_axis(Axis(0), ndarray::Slice::new(0, None, every as isize));
        let squares = super::projection::squares_between(queries, sample);
        // The nearest row to each query is itself.
        let radius = |squares: ndarray::ArrayView1<'_, f32>| nth(squares.to_vec(), TRIAL_PLACES);
        let radii: Vec<f32> = squares.rows().into_iter().map(radius).collect();
        quantizer.typical_loss = nth(losses.clone(), losses.len() / 2);
        let typical_radius = nth(radii.clone(), radii.len() / 2).max(f32::MIN_POSITIVE);
        quantizer.epsilon =
            (2.0 * (quantizer.typical_loss / typical_radius).sqrt()).clamp(1e-3, 0.25);

        let survives = |&((query, row), &square): &((usize, usize), &f32)| {
            let slack = quantizer.slack(losses[query * every] + losses[row]);
            row != query * every && (1.0 - quantizer.epsilon) * square - slack <= radii[query]
        };
        let survivors = squares.indexed_iter().filter(survives).count();
        let pays = survivors as f64 <= MOST_SURVIVORS * (TRIAL_PLACES * radii.len()) as f64;
        (pays || forced).then_some(quantizer)
    }

    /// Rounds to the seven bits that every instruction set can multiply, so that all agree.
    pub(super) fn portable(simd: Simd) -> Self {
        Self {
            multiplier: Multiplier::of(simd),
            largest: Multiplier::Scalar.largest(),
            epsilon: 0.0,
            typical_loss: 0.0,
        }
    }

    /// Whether bytes tell apart the rows at about this estimate from a query.
    pub fn resolves(&self, estimate: f32) -> bool {
        estimate >= LEAST_SQUARE_OVER_LOSS * self.typical_loss
    }

    /// Its rough time for a pair, as a share of that in f32.
    pub fn cost(&self) -> f64 {
        self.multiplier.cost()
    }

    /// Writes a code for each coordinate. Any further codes stay as they are.
    pub(super) fn round(&self, coordinates: &[f32], codes: &mut [i8], simd: Simd) -> Rounded {
        let largest = self.largest as f32;
        simd.vectorize(
            #[inline(always)]
            || {
                // Adding this leaves the nearest integer in the lowest bits.
                const SHIFT: f32 = 1.5 * (1 << 23) as f32;
                let greatest = coordinates
                    .iter()
                    .fold(0, |bits, x| x.abs().to_bits().max(bits));
                let scale = (f32::from_bits(greatest) / largest).max(1e-30);
                let (per_scale, mut sum, mut square) = (scale.recip(), 0, 0);
                for (code, x) in codes.iter_mut().zip(coordinates) {
                    *code = (x * per_scale + SHIFT).to_bits() as i8;
                    sum += i32::from(*code);
                    square += i32::from(*code) * i32::from(*code);
                }
                let lost = |x: f32, code: i8| (x - scale * f32::from(code)).powi(2);
                let (whole, rest) = coordinates.as_chunks::<LANES>();
                let (whole_codes, rest_codes) = codes.split_at(LANES * whole.len());
                let mut losses = [0.0; LANES];
                for (xs, codes) in whole.iter().zip(whole_codes.as_chunks::<LANES>().0) {
                    for lane in 0..LANES {
                        losses[lane] += lost(xs[lane], codes[lane]);
                    }
                }
                for ((loss, &x), &code) in losses.iter_mut().zip(rest).zip(rest_codes) {
                    *loss += lost(x, code);
                }
                Rounded {
                    scale,
                    sum,
                    square: square as f32 * scale * scale,
                    loss: 1.05 * std::hint::black_box(losses).iter().sum::<f32>(),
                }
            },
        )
    }

    /// Makes signed codes unsigned, by adding one more than the largest.
    pub(super) fn raise(&self, steps: &mut [RowStep]) {
        let (codes, raise): (&mut [u8], _) =
            (bytemuck::cast_slice_mut(steps), self.largest as u8 + 1);
        codes
            .iter_mut()
            .for_each(|code| *code = code.wrapping_add(raise));
    }

    /// The reverse of [`Self::raise`].
    pub(super) fn lower(&self, steps: &mut [RowStep]) {
        let (codes, raise): (&mut [u8], _) =
            (bytemuck::cast_slice_mut(steps), self.largest as u8 + 1);
        codes
            .iter_mut()
            .for_each(|code| *code = code.wrapping_sub(raise));
    }

    fn slack(&self, loss: f32) -> f32 {
        if self.epsilon == 0.0 {
            return 0.0;
        }
        2.0 * loss / self.epsilon
    }

    /// A row's own term in the bound.
    pub(super) fn term(&self, row: Rounded) -> f32 {
        (1.0 - self.epsilon) * (1.0 - ROUNDING) * row.square - self.slack(row.loss)
    }

    /// What the product of a query's codes with a row's coordinates is multiplied by.
    pub(super) fn factor(&self, query: Rounded) -> f32 {
        -2.0 * (1.0 - self.epsilon) * query.scale
    }

    /// `(a, b)` such that a bound of x for this query seldom hides an estimate above `a * x + b`.
    pub(super) fn shortfall(&self, query: Rounded) -> (f32, f32) {
        let slack = self.slack(query.loss + self.typical_loss) + 2.0 * ROUNDING * query.square;
        let stretch = 1.0 + HEADROOM * self.epsilon / (1.0 - self.epsilon);
        (stretch, HEADROOM * stretch * slack)
    }
}

fn nth(mut values: Vec<f32>, at: usize) -> f32 {
    *values.select_nth_unstable_by(at, f32::total_cmp).1
}
