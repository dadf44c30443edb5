//! Matrices of f32, and products whose sums have one order on every instruction set.
//!
//! No multiply-add is fused, since not every CPU can fuse it.

#![allow(clippy::needless_range_loop)] // Constant indices keep the sums in registers.

use rayon::prelude::*;

use crate::Simd;
use crate::distance::kernels::{Kernel, LANES, Lanes, Line};

/// The rows of one parallel task.
const CHUNK: usize = 256;
/// The rows of a tile of a product.
const HEIGHT: usize = 4;
const ZERO: Line = Line([0.0; LANES]);

/// Rows, each padded with zeros to whole lines.
#[derive(Clone, Debug)]
pub(crate) struct RowMatrix {
    lines: Vec<Line>,
    width: usize,
    stride: usize,
}

impl RowMatrix {
    pub fn zeros(height: usize, width: usize) -> Self {
        let stride = width.div_ceil(LANES).max(1);
        let mut lines = Vec::new();
        lines.par_extend(rayon::iter::repeat_n(ZERO, height * stride).with_min_len(1 << 14));
        Self {
            lines,
            width,
            stride,
        }
    }

    /// `fill` is given each row's number and its cells, which are 0.
    pub fn from_rows(height: usize, width: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Self {
        let mut matrix = Self::zeros(height, width);
        matrix.update(fill);
        matrix
    }

    /// Rewrites each row, in parallel.
    pub fn update(&mut self, change: impl Fn(usize, &mut [f32]) + Sync) {
        let rows = self.lines.par_chunks_exact_mut(self.stride).enumerate();
        rows.with_min_len(CHUNK).for_each(|(row, lines)| {
            change(row, &mut bytemuck::cast_slice_mut(lines)[..self.width]);
        });
    }

    pub fn height(&self) -> usize {
        self.lines.len() / self.stride
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn lines(&self, row: usize) -> &[Line] {
        &self.lines[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn lines_mut(&mut self, row: usize) -> &mut [Line] {
        &mut self.lines[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &bytemuck::cast_slice(self.lines(row))[..self.width]
    }

    /// Every cell, padding included.
    pub fn cells(&self) -> &[f32] {
        bytemuck::cast_slice(&self.lines)
    }

    pub fn cells_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    /// The cells row after row, without the padding.
    pub fn unpadded(&self) -> Vec<f32> {
        (0..self.height())
            .flat_map(|row| self.row(row))
            .copied()
            .collect()
    }

    pub fn transposed(&self) -> Self {
        Self::from_rows(self.width, self.height(), |column, cells| {
            (cells.iter_mut().enumerate()).for_each(|(row, x)| *x = self.row(row)[column]);
        })
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        let copy = |at, cells: &mut [f32]| cells.copy_from_slice(self.row(rows[at] as usize));
        Self::from_rows(rows.len(), self.width, copy)
    }

    /// `self · other`.
    pub fn times(&self, other: &Self, simd: Simd) -> Self {
        let mut product = Self::zeros(self.height(), other.width);
        let parts = product.lines.par_chunks_mut(CHUNK * other.stride);
        (parts.zip(self.lines.par_chunks(CHUNK * self.stride))).for_each(|(out, rows)| {
            simd.run(Product::of_rows(rows, self.stride, other, false, out));
        });
        product
    }

    /// Replaces this by `self · upper`, where `upper` is upper triangular.
    pub fn multiply_by_upper(&mut self, upper: &Self, simd: Simd) {
        let parts = self.lines.par_chunks_mut(CHUNK * self.stride);
        parts.for_each_init(Vec::new, |rows, out| {
            rows.clear();
            rows.extend_from_slice(out);
            out.fill(ZERO);
            simd.run(Product::of_rows(rows, self.stride, upper, true, out));
        });
    }

    /// `selfᵀ · other`.
    pub fn transposed_times(&self, other: &Self, simd: Simd) -> Self {
        const PARTS: usize = 8;
        let size = self.height().div_ceil(PARTS).max(2 * CHUNK);
        let parts = self.lines.par_chunks(size * self.stride);
        let sums: Vec<Self> = (parts.zip(other.lines.par_chunks(size * other.stride)))
            .map(|(left, right)| {
                let mut sum = Self::zeros(self.width, other.width);
                let blocks = left.chunks(CHUNK / 4 * self.stride);
                for (left, right) in blocks.zip(right.chunks(CHUNK / 4 * other.stride)) {
                    simd.run(Product {
                        left: bytemuck::cast_slice(left),
                        steps: (1, self.stride * LANES),
                        right,
                        stride: other.stride,
                        is_upper: false,
                        out: &mut sum.lines,
                    });
                }
                sum
            })
            .collect();
        let mut total = Self::zeros(self.width, other.width);
        for sum in &sums {
            (total.cells_mut().iter_mut().zip(sum.cells())).for_each(|(total, x)| *total += x);
        }
        total
    }
}

/// Adds `left · right` to `out`.
struct Product<'a> {
    left: &'a [f32],
    /// How far apart the cells of `left` are, from row to row and from column to column.
    steps: (usize, usize),
    right: &'a [Line],
    /// The lines in a row of `right`, and of `out`.
    stride: usize,
    is_upper: bool,
    out: &'a mut [Line],
}

impl<'a> Product<'a> {
    fn of_rows(
        rows: &'a [Line],
        stride: usize,
        right: &'a RowMatrix,
        is_upper: bool,
        out: &'a mut [Line],
    ) -> Self {
        Self {
            left: bytemuck::cast_slice(rows),
            steps: (stride * LANES, 1),
            right: &right.lines,
            stride: right.stride,
            is_upper,
            out,
        }
    }

    /// `W` lines of every row of the product.
    #[inline(always)]
    fn strip<L: Lanes, const W: usize>(&mut self, l: L, first: usize, packed: &mut Vec<[Line; W]>) {
        let rows = self.right.chunks_exact(self.stride);
        let depth = if self.is_upper {
            (first + W) * LANES
        } else {
            usize::MAX
        };
        packed.clear();
        packed.extend(
            rows.take(depth)
                .map(|row| std::array::from_fn(|j| row[first + j])),
        );
        let (height, (down, across)) = (self.out.len() / self.stride, self.steps);
        let mut coefficients = vec![[0.0; HEIGHT]; packed.len()];
        for top in (0..height).step_by(HEIGHT) {
            let starts: [usize; HEIGHT] = std::array::from_fn(|i| (top + i).min(height - 1) * down);
            let mut sums = [[ZERO; W]; HEIGHT];
            if across == 1 {
                let left: [&[f32]; HEIGHT] =
                    starts.map(|start| &self.left[start..][..packed.len()]);
                for k in 0..packed.len() {
                    step(
                        l,
                        &mut sums,
                        [left[0][k], left[1][k], left[2][k], left[3][k]],
                        packed[k],
                    );
                }
            } else {
                // Rows are padded to whole lines, so a tile never reads past one.
                for (k, cells) in coefficients.iter_mut().enumerate() {
                    cells.copy_from_slice(&self.left[top + k * across..][..HEIGHT]);
                }
                for (&cells, &lines) in coefficients.iter().zip(packed.iter()) {
                    step(l, &mut sums, cells, lines);
                }
            }
            let sums = std::hint::black_box(sums);
            for i in 0..HEIGHT.min(height - top) {
                let out = &mut self.out[(top + i) * self.stride + first..][..W];
                for j in 0..W {
                    out[j] = l.add(out[j], sums[i][j]);
                }
            }
        }
    }
}

#[inline(always)]
fn step<L: Lanes, const W: usize>(
    l: L,
    sums: &mut [[Line; W]; HEIGHT],
    left: [f32; HEIGHT],
    right: [Line; W],
) {
    for i in 0..HEIGHT {
        for j in 0..W {
            sums[i][j] = l.add(sums[i][j], l.mul(l.splat(left[i]), right[j]));
        }
    }
}

impl Kernel for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, l: L) {
        let (mut first, mut wide, mut narrow) = (0, Vec::new(), Vec::new());
        while L::WIDE && first + 4 <= self.stride {
            self.strip::<L, 4>(l, first, &mut wide);
            first += 4;
        }
        for first in first..self.stride {
            self.strip::<L, 1>(l, first, &mut narrow);
        }
    }
}

#[inline(always)]
pub(crate) fn dot<L: Lanes>(l: L, a: &[Line], b: &[Line]) -> Line {
    let mut sum = ZERO;
    for (&x, &y) in a.iter().zip(b) {
        sum = l.add(sum, l.mul(x, y));
    }
    sum
}

#[inline(always)]
pub(crate) fn add_scaled<L: Lanes>(l: L, sums: &mut [Line], factor: f32, lines: &[Line]) {
    for (sum, &line) in sums.iter_mut().zip(lines) {
        *sum = l.add(*sum, l.mul(l.splat(factor), line));
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::{RowMatrix, Simd};
    use crate::rng::Rng;

    #[test]
    fn products_are_right_and_the_same_on_every_instruction_set() {
        let mut rng = Rng::new(1);
        let a = Array2::from_shape_simple_fn((1301, 83), || rng.uniform() as f32 - 0.5);
        let upper = Array2::from_shape_fn((83, 83), |(i, j)| if i <= j { a[[i, j]] } else { 0.0 });
        let own = |array: &Array2<f32>| {
            RowMatrix::from_rows(array.nrows(), 83, |row, cells| {
                cells.copy_from_slice(array.row(row).to_slice().unwrap());
            })
        };
        let products = |simd| {
            let mut in_place = own(&a);
            in_place.multiply_by_upper(&own(&upper), simd);
            [
                own(&a).times(&own(&upper), simd),
                in_place,
                own(&a).transposed_times(&own(&a), simd),
            ]
        };
        let expected = [a.dot(&upper), a.dot(&upper), a.t().dot(&a)];
        for simd in Simd::available() {
            for ((found, first), expected) in products(simd)
                .iter()
                .zip(products(Simd::default()))
                .zip(&expected)
            {
                assert_eq!(found.cells(), first.cells());
                assert!(
                    found
                        .cells()
                        .iter()
                        .zip(own(expected).cells())
                        .all(|(x, y)| (x - y).abs() < 1e-3)
                );
            }
        }
    }
}
