//! The kernel regression's estimate for every row, made without that row.

use rayon::prelude::*;

use super::kernel::{KernelRidge, MAX_CLASSES, add_penalty, leverages, similarity, without_own};
use super::probes::DistanceUnit;
use crate::data::Row;
use crate::distance::PackedRows;
use crate::limits::ensure_room;
use crate::neighbors::{Engine, Search};
use crate::numeric::algebra::{Cholesky, Strips};
use crate::rng::Rng;
use crate::{Result, Stage};

/// The kernel is tuned on few rows, and then fitted once to more rows with more landmarks.
const TUNING_ROWS: usize = 3000;
const JUDGED_ROWS: usize = 768;
const FITTED_ROWS: usize = 12_000;
const LANDMARKS: usize = 512;
const BLOCK_ROWS: usize = 384;

struct Similarities<'a> {
    landmarks: Vec<PackedRows<'a>>,
    unit: DistanceUnit,
    sharpness: f32,
}

impl Similarities<'_> {
    /// For each row in turn, its similarity to each landmark.
    fn of(&self, rows: &[Row]) -> Vec<f32> {
        let width = self.landmarks.iter().map(|part| part.rows().len()).sum();
        let (mut all, mut rdists, mut first) = (vec![0.0; rows.len() * width], Vec::new(), 0);
        // A part of the landmarks at a time, which stays in the cache.
        for part in &self.landmarks {
            for (out, &row) in all.chunks_exact_mut(width).zip(rows) {
                part.rdists_from(row, &mut rdists);
                for ((out, &rdist), &landmark) in
                    out[first..].iter_mut().zip(&rdists).zip(part.rows())
                {
                    *out = if landmark == row {
                        0.0
                    } else {
                        self.unit.square(rdist) as f32
                    };
                }
            }
            first += part.rows().len();
        }
        all.iter_mut()
            .for_each(|x| *x = similarity(*x * self.sharpness));
        all
    }
}

/// A solved regression.
struct Fit {
    factor: Cholesky,
    coefficients: Strips,
    /// The similarities of each block of the rows that it was fitted to.
    stored: Vec<Vec<f32>>,
}

impl Fit {
    /// The first of `rows` are the landmarks. `None` if the system cannot be solved.
    fn new(
        engine: &Engine,
        similarities: &Similarities<'_>,
        rows: &[Row],
        (target, ridge): (impl Fn(Row, usize) -> f64 + Sync, f64),
        stage: &Stage<'_>,
    ) -> Result<Option<Self>> {
        let size = rows.len().min(LANDMARKS);
        let (n_classes, simd) = (engine.labels().n_classes(), engine.context().simd());
        let by_row = |cells: &[f32]| {
            Strips::from_fn(cells.len() / size, size, |row, at| {
                f64::from(cells[row * size + at])
            })
        };

        let (mut gram, mut moments) = (Strips::zeros(size, size), Strips::zeros(size, n_classes));
        let mut stored = Vec::new();
        for rows in rows.chunks(4 * BLOCK_ROWS) {
            let blocks: Vec<_> = (rows.par_chunks(BLOCK_ROWS).map(|rows| {
                let cells = similarities.of(rows);
                let block = by_row(&cells);
                let targets =
                    Strips::from_fn(rows.len(), n_classes, |at, class| target(rows[at], class));
                (
                    block.transposed_times(size, &block, true, simd),
                    block.transposed_times(size, &targets, false, simd),
                    cells,
                )
            }))
            .collect();
            for (squares, products, cells) in blocks {
                gram.add(&squares);
                moments.add(&products);
                stored.push(cells);
            }
            stage.advance(rows.len())?;
        }
        let among_landmarks: Vec<f32> =
            stored.iter().flatten().copied().take(size * size).collect();
        add_penalty(&mut gram, &by_row(&among_landmarks), ridge);
        let Some(factor) = Cholesky::new(gram, simd) else {
            return Ok(None);
        };
        let coefficients = factor.backward(factor.forward(moments, simd));

        Ok(Some(Self {
            factor,
            coefficients,
            stored,
        }))
    }
}

/// Calls `read` with each row and its estimate for each class, which is not clipped. The results are
/// in the order of the rows. `None` if there are too many classes, or no system can be solved.
pub(crate) fn held_out_estimates<T: Send>(
    engine: &Engine,
    rng: &mut Rng,
    read: impl Fn(Row, &[f32]) -> T + Sync,
) -> Result<Option<Vec<T>>> {
    let (labels, context) = (engine.labels(), engine.context());
    let (n, n_classes, simd) = (labels.n_rows(), labels.n_classes(), context.simd());
    if n_classes > MAX_CLASSES {
        return Ok(None);
    }
    let (n_fitted, size) = (n.min(FITTED_ROWS), n.min(LANDMARKS));
    ensure_room(
        "the kernel regression",
        8 * n_fitted * size + 256 * size * size,
    )?;
    let stage = context.stage("smoothing the labels", n_fitted + n);
    let mut rows: Vec<Row> = (0..n as Row).collect();
    rng.shuffle(&mut rows);
    let unit = DistanceUnit::of(engine, &rows);
    let tuning = &rows[..n.min(TUNING_ROWS)];
    let Some(tuned) = KernelRidge::fit(engine, unit, tuning, n.min(JUDGED_ROWS))? else {
        return Ok(None);
    };
    let landmarks = rows[..size]
        .chunks(64)
        .map(|part| engine.pack(part))
        .collect();
    let similarities = Similarities {
        landmarks,
        unit,
        sharpness: tuned.sharpness,
    };
    let target =
        |row: Row, class: usize| f64::from(labels.of(row) as usize == class) - tuned.priors[class];
    let (fitted, others) = rows.split_at(n_fitted);
    let Some(fit) = Fit::new(engine, &similarities, fitted, (target, tuned.ridge), &stage)? else {
        return Ok(None);
    };
    let (factor, coefficients, stored) = (fit.factor, fit.coefficients, fit.stored);

    let fitted = fitted
        .par_chunks(BLOCK_ROWS)
        .zip(stored.into_par_iter().map(Some));
    let blocks = fitted
        .chain(others.par_chunks(BLOCK_ROWS).map(|rows| (rows, None)))
        .map(|(rows, stored)| {
            let was_fitted = stored.is_some();
            let cells = stored.unwrap_or_else(|| similarities.of(rows));
            let by_landmark = Strips::from_fn(size, rows.len(), |at, row| {
                f64::from(cells[row * size + at])
            });
            let sums = coefficients.transposed_times(n_classes, &by_landmark, false, simd);
            let own = if was_fitted {
                leverages(&factor.forward(by_landmark, simd))
            } else {
                vec![0.0; rows.len()]
            };
            let estimate = |(at, &row): (usize, &Row)| {
                let of_class = |class| {
                    (tuned.priors[class]
                        + without_own(sums.get(class, at), own[at], target(row, class)))
                        as f32
                };
                (
                    row,
                    read(row, &(0..n_classes).map(of_class).collect::<Vec<_>>()),
                )
            };
            let estimates: Vec<(Row, T)> = rows.iter().enumerate().map(estimate).collect();
            stage.advance(rows.len()).map(|()| estimates)
        });
    let mut all: Vec<(Row, T)> = blocks
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect();
    all.par_sort_unstable_by_key(|&(row, _)| row);
    Ok(Some(
        all.into_iter().map(|(_, estimate)| estimate).collect(),
    ))
}
