//! Rows in bytes, one after the other. Any few of them are queries as they stand, and are quickly
//! packed as leaves.

use bytemuck::{cast_slice, cast_slice_mut};

use super::lanes::Lanes;
use super::products::{RowStep, STEP};
use super::quantizer::Rounded;
use super::{Quantizer, Sketch};
use crate::data::Row;
use crate::runtime::{Pages, for_each_task};
use crate::{Context, Result, Simd};

const ROWS_IN_TASK: usize = 256;
const STEPS_IN_CACHE_LINE: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct CodedRows {
    pub(super) quantizer: Quantizer,
    pub(super) n_steps: usize,
    /// The codes are raised, as those of queries must be.
    steps: Pages<RowStep>,
    rows: Pages<Rounded>,
}

impl Sketch {
    /// All its rows in bytes.
    pub fn coded(&self, quantizer: Quantizer, context: &Context) -> Result<CodedRows> {
        CodedRows::new(
            quantizer,
            (self.len(), self.width()),
            |row| self.row_in_turn(row),
            context,
        )
    }
}

impl CodedRows {
    /// Rounds the coordinates of the rows `0..len`, in parallel.
    pub(super) fn new<C: AsRef<[f32]>>(
        quantizer: Quantizer,
        (len, width): (usize, usize),
        coordinates: impl Fn(Row) -> C + Send + Sync,
        context: &Context,
    ) -> Result<Self> {
        let n_steps = width.div_ceil(STEP);
        let mut steps = Pages::zeroed("the rows in bytes", len.saturating_mul(n_steps))?;
        let mut rows = Pages::zeroed("the rows in bytes", len)?;
        let tasks = (rows.chunks_mut(ROWS_IN_TASK)).zip(steps.chunks_mut(ROWS_IN_TASK * n_steps));
        for_each_task(tasks.enumerate(), |(task, (rows, steps))| {
            let each = rows.iter_mut().zip(steps.chunks_exact_mut(n_steps));
            for ((rounded, steps), row) in each.zip((task * ROWS_IN_TASK) as Row..) {
                *rounded = quantizer.round(
                    coordinates(row).as_ref(),
                    cast_slice_mut(steps),
                    context.simd(),
                );
                quantizer.raise(steps);
            }
            context.check()
        })?;
        Ok(Self {
            quantizer,
            n_steps,
            steps,
            rows,
        })
    }

    /// A few rows, each of which `round` writes as [`Quantizer::round`] does.
    pub(super) fn few<T>(
        (quantizer, n_steps): (Quantizer, usize),
        items: impl Iterator<Item = T>,
        round: impl Fn(T, &mut [RowStep]) -> Rounded,
    ) -> Self {
        let mut steps = Vec::with_capacity(items.size_hint().0 * n_steps);
        let rows = items.map(|item| {
            let start = steps.len();
            steps.resize(start + n_steps, [0; 2]);
            round(item, &mut steps[start..])
        });
        let rows = rows.collect();
        quantizer.raise(&mut steps);
        Self {
            quantizer,
            n_steps,
            steps: Pages::Small(steps),
            rows: Pages::Small(rows),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub(super) fn steps(&self, row: Row) -> &[RowStep] {
        &self.steps[row as usize * self.n_steps..][..self.n_steps]
    }

    #[inline]
    pub(super) fn rounded(&self, row: Row) -> Rounded {
        self.rows[row as usize]
    }

    /// The mean of some of these rows, which are `width` wide.
    pub fn mean(&self, rows: &[Row], width: usize, simd: Simd) -> Vec<f32> {
        let (mut mean, share) = (vec![0.0; width], (rows.len() as f32).recip());
        let raise = self.quantizer.largest + 1;
        simd.vectorize(
            #[inline(always)]
            || {
                for &row in rows {
                    let (codes, scale): (&[u8], _) =
                        (cast_slice(self.steps(row)), self.rounded(row).scale);
                    for (sum, &code) in mean.iter_mut().zip(codes) {
                        *sum += (i32::from(code) - raise) as f32 * (scale * share);
                    }
                }
            },
        );
        mean
    }

    /// Asks for all of a row.
    #[inline(always)]
    pub fn prefetch<L: Lanes>(&self, l: L, row: Row) {
        let steps = self.steps(row);
        l.prefetch(&self.rows[row as usize].scale);
        l.prefetch(&steps[steps.len() - 1]);
        for step in steps.iter().step_by(STEPS_IN_CACHE_LINE) {
            l.prefetch(step);
        }
    }

    /// Brings these rows into the cache, in a tight loop whose misses overlap.
    pub fn prefetch_rows(&self, rows: &[Row]) {
        rows.iter()
            .for_each(|&row| self.prefetch(pulp::Scalar, row));
    }
}
