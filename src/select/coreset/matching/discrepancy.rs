//! The squared difference between a subset's sums and the table's.
//!
//! Each row has one long vector: its residuals times its whitened linear features, times its
//! whitened kernel features, and times an indicator of each group of rows that it is in.

#![allow(clippy::needless_range_loop)] // Indexed loops over channels vectorise.

use rayon::prelude::*;

use super::partitions::Partitions;
use super::residuals::{Errors, Pilots};
use super::sample::Sample;
use crate::Simd;
use crate::distance::kernels::{LANES, Lanes, Line};
use crate::model::pilots::{Penalty, RowMatrix, add_scaled, dot, whitening};

/// How much the linear, kernel and group terms each count in a random subset.
const SHARES: [f64; 3] = [2.0, 1.0, 2.0];
/// The penalties that keep whitening from blowing up directions in which rows hardly vary.
const LINEAR_DAMPING: f32 = 0.05;
const KERNEL_DAMPING: f32 = 0.05;
/// A ridge penalty shrinks a model more on few rows than on all. The sums are offset to make up for
/// a penalty this strong.
const OFFSET_PENALTY: f32 = 0.5;

/// Residuals times features.
struct Products {
    features: RowMatrix,
    channels: RowMatrix,
    /// For each channel, the subset's sum less the table's.
    sums: RowMatrix,
}

impl Products {
    /// The sums start at `offsets`, which are whitened along with the features.
    fn new(
        (mut features, channels): (RowMatrix, RowMatrix),
        offsets: Option<RowMatrix>,
        (errors, weights): (&[f32], &[f32]),
        penalty: &Penalty,
        simd: Simd,
    ) -> Self {
        let curvatures: Vec<f32> = errors
            .iter()
            .zip(weights)
            .map(|(h, u)| (h + 1e-3) * u)
            .collect();
        let upper = whitening(&features, &curvatures, penalty, simd);
        let mut sums =
            offsets.unwrap_or_else(|| RowMatrix::zeros(channels.width(), features.width()));
        features.multiply_by_upper(&upper, simd);
        sums.multiply_by_upper(&upper, simd);
        Self {
            features,
            channels,
            sums,
        }
    }

    fn linear(sample: &Sample, errors: Errors, weights: &[f32], simd: Simd) -> Self {
        let Errors {
            mut residuals,
            curvatures,
            model,
        } = errors;
        // Most classes are far from a row, and leaving them out saves most of the work.
        residuals.update(|_, residuals| {
            let least = 0.03 * residuals.iter().fold(0.0f32, |most, r| most.max(r.abs()));
            residuals
                .iter_mut()
                .filter(|r| r.abs() < least)
                .for_each(|r| *r = 0.0);
        });
        let features = sample.design.features.clone();
        let offsets = model.map(|model| {
            let mut offsets = model
                .gradient_of(&Penalty::ridge(features.width(), OFFSET_PENALTY), simd)
                .transposed();
            offsets.cells_mut().iter_mut().for_each(|x| *x = -*x);
            offsets
        });
        Self::new(
            (features, residuals),
            offsets,
            (&curvatures, weights),
            &sample.ridge(LINEAR_DAMPING),
            simd,
        )
    }

    fn square(&self, row: usize) -> f32 {
        let square = |lines: &[Line]| total(dot(pulp::Scalar, lines, lines));
        square(self.features.lines(row)) * square(self.channels.lines(row))
    }
}

#[inline(always)]
fn total(Line(mut lanes): Line) -> f32 {
    for half in [8, 4, 2, 1] {
        (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
    }
    lanes[0]
}

fn for_each_row<T: Send>(n: usize, work: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    (0..n).into_par_iter().with_min_len(256).map(work).collect()
}

/// Each pilot's residuals, in channels that overlap if there are too few. The last channel is the
/// size of the forest's residual, so that the subset is as hard as the table, and spread as it is.
fn channels<const N: usize>(pilots: &Pilots, spread: &[f32]) -> Vec<[f32; N]> {
    let (n, parts) = (
        spread.len(),
        [&pilots.trees, &pilots.linear, &pilots.kernel],
    );
    let factor = |square: &dyn Fn(usize) -> f32| {
        let sum: f64 = (0..n).map(|row| f64::from(spread[row] * square(row))).sum();
        1.0 / (sum / n as f64).sqrt().max(1e-6) as f32
    };
    let factors = parts.map(|errors| factor(&|row| errors.square(row)));
    let mut sizes = for_each_row(n, |row| pilots.trees.square(row).sqrt());
    let floor = 0.05 * sizes.iter().sum::<f32>() / n as f32 + 1e-3;
    sizes.iter_mut().for_each(|size| *size += floor);
    let size_factor = factor(&|row| sizes[row] * sizes[row]);
    for_each_row(n, |row| {
        let mut channels = [0.0; N];
        for (part, errors) in parts.iter().enumerate() {
            for (output, r) in errors.residuals.row(row).iter().enumerate() {
                channels[(output + part * (N - 1) / 3) % (N - 1)] += factors[part] * r;
            }
        }
        channels[N - 1] = size_factor * sizes[row];
        channels
    })
}

pub(super) struct Discrepancy<const N: usize> {
    products: [Products; 2],
    partitions: Partitions,
    channels: Vec<[f32; N]>,
    /// For each group, the subset's sum less the table's, times the group's scale.
    group_sums: Vec<[f32; N]>,
    /// The squared length of each row's vector.
    pub squares: Vec<f32>,
}

impl<const N: usize> Discrepancy<N> {
    /// `weights` add up to `size`. `spread` is how much each row adds to the variance of a random
    /// subset's sums, which sets the scale of each term.
    pub fn new(
        sample: &Sample,
        pilots: Pilots,
        (weights, spread): (&[f32], &[f32]),
        size: usize,
        simd: Simd,
    ) -> Self {
        let n = weights.len();
        let channels = channels::<N>(&pilots, spread);
        let Pilots {
            linear,
            trees,
            forest,
            similarities,
            landmarks,
            ..
        } = pilots;
        let mut partitions = Partitions::new(&sample.design, &forest, size);
        drop(forest);
        let all = RowMatrix::from_rows(n, N, |row, out| out.copy_from_slice(&channels[row]));
        let penalty = landmarks.penalty(KERNEL_DAMPING, simd);
        let mut products = [
            Products::linear(sample, linear, weights, simd),
            Products::new(
                (similarities, all),
                None,
                (&trees.curvatures, weights),
                &penalty,
                simd,
            ),
        ];
        let mut squares = vec![0.0; n];
        let mut include = |own: Vec<f32>, share: f64| {
            let variance: f64 = own.iter().zip(spread).map(|(x, s)| f64::from(x * s)).sum();
            let factor = (share * size as f64 / variance.max(1e-6)) as f32;
            (squares.iter_mut().zip(own)).for_each(|(square, own)| *square += factor * own);
            factor
        };
        for (term, share) in products.iter_mut().zip(SHARES) {
            let factor = include(for_each_row(n, |row| term.square(row)), share).sqrt();
            let cells = term
                .channels
                .cells_mut()
                .iter_mut()
                .chain(term.sums.cells_mut());
            cells.for_each(|x| *x *= factor);
        }
        let own = for_each_row(n, |row| {
            let scales = partitions
                .of(row)
                .iter()
                .map(|&group| partitions.scales[group as usize]);
            scales.sum::<f32>() * channels[row].iter().map(|x| x * x).sum::<f32>()
        });
        let factor = include(own, SHARES[2]);
        partitions
            .scales
            .iter_mut()
            .for_each(|scale| *scale *= factor);
        let group_sums = vec![[0.0; N]; partitions.scales.len()];
        Self {
            products,
            partitions,
            channels,
            group_sums,
            squares,
        }
    }

    /// Adds a row's vector, times a weight, to the difference.
    #[inline(always)]
    pub fn add<L: Lanes>(&mut self, l: L, row: usize, weight: f32) {
        for term in &mut self.products {
            for (channel, &r) in term.channels.row(row).iter().enumerate() {
                if r != 0.0 {
                    add_scaled(
                        l,
                        term.sums.lines_mut(channel),
                        weight * r,
                        term.features.lines(row),
                    );
                }
            }
        }
        let channels = self.channels[row];
        for &group in self.partitions.of(row) {
            let factor = weight * self.partitions.scales[group as usize];
            let sums = &mut self.group_sums[group as usize];
            for at in 0..N {
                sums[at] += factor * channels[at];
            }
        }
    }

    /// The product of a row's vector and the difference.
    #[inline(always)]
    pub fn along<L: Lanes>(&self, l: L, row: usize) -> f32 {
        let mut sum = Line([0.0; LANES]);
        for term in &self.products {
            for (channel, &r) in term.channels.row(row).iter().enumerate() {
                if r != 0.0 {
                    sum = l.add(
                        sum,
                        l.mul(
                            l.splat(r),
                            dot(l, term.sums.lines(channel), term.features.lines(row)),
                        ),
                    );
                }
            }
        }
        let mut sums = [0.0; N];
        for &group in self.partitions.of(row) {
            let group = self.group_sums[group as usize];
            for at in 0..N {
                sums[at] += group[at];
            }
        }
        for at in 0..N {
            sum.0[at] += sums[at] * self.channels[row][at];
        }
        total(sum)
    }
}
