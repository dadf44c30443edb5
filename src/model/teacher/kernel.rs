//! Kernel ridge regression of the classes on landmark rows, tuned by leave-one-out error.

use std::ops::Range;

use rayon::prelude::*;

use super::probes::{BLOCK, DistanceBlock, DistanceUnit, Probes};
use crate::data::Row;
use crate::neighbors::{Engine, Search};
use crate::numeric::algebra::{Cholesky, LANES, Lanes, Strips};
use crate::{Result, Simd};

/// The regression's cost grows with the classes; beyond this many, only the vote is used.
pub(super) const MAX_CLASSES: usize = 128;
const MAX_LANDMARKS: usize = 256;
const MAX_ROWS: usize = 6000;
/// Added to the penalty's diagonal, since landmarks may coincide.
const JITTER: f64 = 1e-4;

/// Nearly exp(−d), from operations that round alike everywhere.
#[inline(always)]
pub(super) fn similarity(square: f32) -> f32 {
    // The cap keeps products of similarities clear of slow subnormal numbers.
    let x = 1.0 / (1.0 + 0.25 * square.clamp(0.0, 160_000.0).sqrt());
    (x * x) * (x * x)
}

/// Clips estimates of the class probabilities, and makes them add up to 1.
fn normalise(estimates: &mut [f32]) {
    estimates.iter_mut().for_each(|p| *p = p.clamp(0.0, 1.0));
    let total = estimates.iter().sum::<f32>().max(f32::EPSILON);
    estimates.iter_mut().for_each(|p| *p /= total);
}

/// A fitted regression.
#[derive(Debug)]
pub(crate) struct KernelRidge {
    landmarks: Vec<Row>,
    pub sharpness: f32,
    pub ridge: f64,
    pub priors: Vec<f64>,
    /// A row for each landmark, and a column for each class.
    coefficients: Strips,
    /// The leave-one-out class probabilities of each judged row.
    pub held_out: Vec<f32>,
}

/// The shuffled rows that a regression is fitted to. The first `n_landmarks` are its kernel centres
/// (the Nyström method), and its leave-one-out error is measured on the first `n_judged`.
struct Regression<'a> {
    engine: &'a Engine,
    rows: &'a [Row],
    n_landmarks: usize,
    n_judged: usize,
    priors: Vec<f64>,
    /// The squared distance from each row to each landmark.
    squares: Strips,
    /// Each row's one-hot class, less the priors.
    targets: Strips,
    simd: Simd,
}

/// The normal equations at one sharpness.
struct Equations {
    similarities: Strips,
    gram: Strips,
    moments: Strips,
    /// The similarity of each landmark to each judged row.
    judged: Strips,
}

struct Solution {
    ridge: f64,
    error: f64,
    factor: Cholesky,
    half_solved: Strips,
    held_out: Vec<f32>,
}

/// Walks from `start` along `0..len` while the error falls, and returns the best place and result.
fn descend<T>(
    start: usize,
    len: usize,
    mut attempt: impl FnMut(usize) -> Option<(f64, T)>,
) -> Option<(usize, f64, T)> {
    let mut best = attempt(start).map(|(error, result)| (start, error, result));
    for direction in [1, -1] {
        let mut at = start;
        while let Some(next) = at.checked_add_signed(direction).filter(|&next| next < len) {
            match attempt(next) {
                Some((error, result)) if best.as_ref().is_none_or(|best| error < best.1) => {
                    best = Some((next, error, result));
                }
                None if best.is_none() => {}
                _ => break,
            }
            at = next;
        }
        if best.as_ref().is_some_and(|best| best.0 != start) {
            break;
        }
    }
    best
}

impl KernelRidge {
    /// Tunes the sharpness and the ridge on the first `n_judged` of the `shuffled` rows. `None` if
    /// none of them gives a solvable system.
    pub fn fit(
        engine: &Engine,
        unit: DistanceUnit,
        shuffled: &[Row],
        n_judged: usize,
    ) -> Result<Option<Self>> {
        const SHARPNESS: [f32; 8] = [0.1, 0.3, 1.0, 3.0, 9.0, 27.0, 81.0, 243.0];
        const RIDGES: [f64; 6] = [0.002, 0.01, 0.05, 0.25, 1.0, 4.0];
        let regression = Regression::new(engine, unit, shuffled, n_judged);
        let mut ridge = (f64::INFINITY, 3);
        let best = descend(2, SHARPNESS.len(), |sharpness| {
            engine.context().check().ok()?;
            let equations = regression.equations(SHARPNESS[sharpness]);
            let (at, error, solution) = descend(ridge.1, RIDGES.len(), |at| {
                let solution = regression.solve(&equations, RIDGES[at])?;
                Some((solution.error, solution))
            })?;
            if error < ridge.0 {
                ridge = (error, at);
            }
            Some((error, solution))
        });
        engine.context().check()?;
        Ok(best.map(|(sharpness, _, solution)| Self {
            landmarks: shuffled[..regression.n_landmarks].to_vec(),
            sharpness: SHARPNESS[sharpness],
            ridge: solution.ridge,
            coefficients: solution.factor.backward(solution.half_solved),
            held_out: solution.held_out,
            priors: regression.priors,
        }))
    }

    /// The class probabilities at each probe of one of the [`Probes::parts`].
    pub fn predict(
        &self,
        engine: &Engine,
        probes: &Probes,
        rows: &Range<usize>,
    ) -> Result<Vec<f32>> {
        const PROBES_AT_ONCE: usize = 512;
        let (n_classes, simd) = (self.priors.len(), engine.context().simd());
        let (unit, probes) = (probes.unit, &probes.all[probes.places(rows)]);
        let priors = self.priors.iter().map(|&prior| prior as f32);
        let mut estimates: Vec<f32> = priors.cycle().take(probes.len() * n_classes).collect();
        for (index, landmarks) in self.landmarks.chunks(BLOCK).enumerate() {
            engine.context().check()?;
            let block = DistanceBlock::new(engine, unit, rows, landmarks);
            let mut coefficients = vec![[0.0f32; BLOCK]; n_classes];
            for (class, own) in coefficients.iter_mut().enumerate() {
                for (at, x) in own[..landmarks.len()].iter_mut().enumerate() {
                    *x = self.coefficients.get(index * BLOCK + at, class) as f32;
                }
            }
            let parts = estimates.par_chunks_mut(PROBES_AT_ONCE * n_classes);
            parts
                .zip(probes.par_chunks(PROBES_AT_ONCE))
                .for_each(|(estimates, probes)| {
                    simd.vectorize(
                        #[inline(always)]
                        || {
                            for (sums, probe) in estimates.chunks_exact_mut(n_classes).zip(probes) {
                                let mut near = block.squares(probe);
                                for x in &mut near {
                                    *x = similarity((*x + probe.offset) * self.sharpness);
                                }
                                for class in 0..n_classes {
                                    sums[class] += dot(&near, &coefficients[class]);
                                }
                            }
                        },
                    );
                });
        }
        estimates.chunks_exact_mut(n_classes).for_each(normalise);
        Ok(estimates)
    }
}

#[inline(always)]
fn dot(a: &[f32; BLOCK], b: &[f32; BLOCK]) -> f32 {
    let mut sums = [0.0; 8];
    for part in 0..BLOCK / 8 {
        for lane in 0..8 {
            sums[lane] += a[8 * part + lane] * b[8 * part + lane];
        }
    }
    sums.iter().sum()
}

impl<'a> Regression<'a> {
    fn new(engine: &'a Engine, unit: DistanceUnit, shuffled: &'a [Row], n_judged: usize) -> Self {
        let labels = engine.labels();
        let rows = &shuffled[..shuffled.len().min(MAX_ROWS)];
        let n_landmarks = rows.len().min(MAX_LANDMARKS);
        let share = |&size: &usize| size as f64 / labels.n_rows() as f64;
        let priors: Vec<f64> = labels.sizes().iter().map(share).collect();
        let mut squares = Strips::zeros(rows.len(), n_landmarks);
        let strips = squares.lanes.par_chunks_exact_mut(rows.len());
        strips
            .zip(rows[..n_landmarks].par_chunks(LANES))
            .for_each(|(strip, landmarks)| {
                let (packed, mut rdists) = (engine.pack(landmarks), Vec::new());
                for (lanes, &row) in strip.iter_mut().zip(rows) {
                    packed.rdists_from(row, &mut rdists);
                    for ((x, &rdist), &landmark) in lanes.0.iter_mut().zip(&rdists).zip(landmarks) {
                        // A missing value puts a row at a distance from itself, which no kernel allows.
                        *x = if landmark == row {
                            0.0
                        } else {
                            unit.square(rdist)
                        };
                    }
                }
            });
        let targets = Strips::from_fn(rows.len(), priors.len(), |at, class| {
            f64::from(labels.of(rows[at]) as usize == class) - priors[class]
        });
        let simd = engine.context().simd();
        Self {
            engine,
            rows,
            n_landmarks,
            n_judged,
            priors,
            squares,
            targets,
            simd,
        }
    }

    fn equations(&self, sharpness: f32) -> Equations {
        let (size, mut similarities) = (self.n_landmarks, self.squares.clone());
        self.simd.vectorize(
            #[inline(always)]
            || {
                for lanes in &mut similarities.lanes {
                    for x in &mut lanes.0 {
                        *x = f64::from(similarity(*x as f32 * sharpness));
                    }
                }
            },
        );
        Equations {
            gram: similarities.transposed_times(size, &similarities, true, self.simd),
            moments: similarities.transposed_times(size, &self.targets, false, self.simd),
            judged: Strips::from_fn(size, self.n_judged, |landmark, at| {
                similarities.get(at, landmark)
            }),
            similarities,
        }
    }

    fn solve(&self, equations: &Equations, ridge: f64) -> Option<Solution> {
        let n_classes = self.priors.len();
        let mut matrix = equations.gram.clone();
        add_penalty(&mut matrix, &equations.similarities, ridge);
        let factor = Cholesky::new(matrix, self.simd)?;
        let half_solved = factor.forward(equations.moments.clone(), self.simd);
        let whitened = factor.forward(equations.judged.clone(), self.simd);
        let fitted = half_solved.transposed_times(n_classes, &whitened, false, self.simd);

        let leverages = leverages(&whitened);
        let (mut error, mut held_out) = (0.0, vec![0.0; self.n_judged * n_classes]);
        for (at, estimates) in held_out.chunks_exact_mut(n_classes).enumerate() {
            let leverage = leverages[at];
            for (class, estimate) in estimates.iter_mut().enumerate() {
                let others =
                    without_own(fitted.get(class, at), leverage, self.targets.get(at, class));
                *estimate = (self.priors[class] + others) as f32;
            }
            normalise(estimates);
            let own = self.engine.labels().of(self.rows[at]) as usize;
            let squares: f32 = estimates.iter().map(|p| p * p).sum();
            error += f64::from(1.0 - 2.0 * estimates[own] + squares);
        }
        error.is_finite().then_some(Solution {
            ridge,
            error,
            factor,
            half_solved,
            held_out,
        })
    }
}

/// Adds the ridge to a Gram matrix. The first rows of `similarities` are the landmarks' own.
pub(super) fn add_penalty(matrix: &mut Strips, similarities: &Strips, ridge: f64) {
    let size = matrix.height;
    for (strip, rows) in matrix.lanes.chunks_exact_mut(size).enumerate() {
        for (i, (sums, penalty)) in rows.iter_mut().zip(similarities.strip(strip)).enumerate() {
            *sums = sums.plus(|_| ridge, std::slice::from_ref(penalty));
            if i / LANES == strip {
                sums.0[i % LANES] += ridge * JITTER;
            }
        }
    }
}

/// How much each row's own target weighs in its estimate. `whitened` has a column for each row.
pub(super) fn leverages(whitened: &Strips) -> Vec<f64> {
    let mut leverages = Vec::new();
    for strip in whitened.lanes.chunks_exact(whitened.height) {
        let mut sums = Lanes::ZERO;
        for row in strip {
            for lane in 0..LANES {
                sums.0[lane] += row.0[lane] * row.0[lane];
            }
        }
        leverages.extend(sums.0);
    }
    leverages
}

/// What a ridge regression would have estimated for a row, had it been fitted without it.
pub(super) fn without_own(fitted: f64, leverage: f64, target: f64) -> f64 {
    (fitted - leverage * target) / (1.0 - leverage).max(1e-9)
}
