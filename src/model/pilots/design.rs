//! Rows as the pilots take them: standardised features, and a bin for each cell.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::columns::Columns;
use super::matrix::RowMatrix;
use super::response::{MOST_OUTPUTS, Response};
use crate::data::{Row, category_bits};
use crate::distance::Points;
use crate::{Context, Result};

/// The rows that the encoding is learned from.
const SAMPLE: usize = 4096;
const BINS: usize = 127;
/// The bin of a missing value, or of a rare category.
const OTHER: u8 = 255;
/// A feature is cut off at so many standard deviations.
const CLIP: f64 = 8.0;
/// About the most features. Nominal columns share what the numeric ones leave.
const MOST_FEATURES: usize = 640;
const MOST_CATEGORIES: usize = 48;
/// A column whose correlation with its ranks is lower is skewed, and gives those too.
const SKEWED_BELOW: f64 = 0.85;
const CHUNK: usize = 256;

/// Encoded rows.
#[derive(Debug)]
pub(crate) struct Design {
    /// Centred, and followed by a 1.
    pub features: RowMatrix,
    /// For each column, each row's bin.
    pub bins: Vec<Vec<u8>>,
    pub is_nominal: Vec<bool>,
}

impl Design {
    pub fn len(&self) -> usize {
        self.features.height()
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        let take = |bins: &Vec<u8>| rows.iter().map(|&row| bins[row as usize]).collect();
        Self {
            features: self.features.take(rows),
            bins: self.bins.par_iter().map(take).collect(),
            is_nominal: self.is_nominal.clone(),
        }
    }
}

#[derive(Debug)]
enum Coding {
    Numeric(Numeric),
    Nominal {
        /// Each common category's bin, and its place in order of frequency.
        categories: FxHashMap<u64, (u8, usize)>,
        /// The shares of the categories that have a feature.
        shares: Vec<f32>,
    },
}

#[derive(Debug, Default)]
struct Numeric {
    /// The upper end of each bin but the last.
    edges: Vec<f64>,
    bounds: (f64, f64),
    mean: f64,
    /// One over the standard deviation.
    factor: f64,
    /// The standardised rank of each bin, if the column is skewed.
    ranks: Vec<f32>,
    missing_share: f32,
}

impl Numeric {
    fn new(cells: &[f64], with_extras: bool) -> Self {
        let mut sorted: Vec<f64> = cells.iter().copied().filter(|x| !x.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let (n, Some(&last)) = (sorted.len(), sorted.last()) else {
            return Self::default();
        };
        let mut edges: Vec<f64> = (0..BINS).map(|at| sorted[at * n / BINS]).collect();
        edges.dedup();
        // Outliers must not set the scale, but a flag that is rarely set is no outlier.
        let (low, high) = (sorted[n / 100], sorted[n - 1 - n / 100]);
        let reach = if low < high {
            3.0 * (high - low)
        } else {
            f64::INFINITY
        };
        let bounds = (sorted[0].max(low - reach), last.min(high + reach));
        let span = (bounds.1 - bounds.0).max(f64::MIN_POSITIVE);
        let unit = |x: &f64| (x.clamp(bounds.0, bounds.1) - bounds.0) / span;
        let (mean, deviation) = moments(sorted.iter().map(unit));
        let mut coding = Self {
            bounds,
            mean: bounds.0 + mean * span,
            factor: if deviation > 0.0 {
                (1.0 / deviation / span).min(f64::MAX)
            } else {
                0.0
            },
            edges,
            ..Self::default()
        };
        if with_extras {
            coding.missing_share = 1.0 - n as f32 / cells.len() as f32;
            coding.ranks = coding.ranks_if_skewed(&sorted);
        }
        coding
    }

    fn ranks_if_skewed(&self, sorted: &[f64]) -> Vec<f32> {
        let mut ends: Vec<usize> = (self.edges.iter())
            .map(|edge| sorted.partition_point(|x| x <= edge))
            .collect();
        ends.push(sorted.len());
        let starts = std::iter::once(&0).chain(&ends);
        let bins: Vec<_> = starts.zip(&ends).map(|(&start, &end)| start..end).collect();
        let middle = |bin: &std::ops::Range<usize>| (bin.start + bin.end) as f64;
        let ranks = bins
            .iter()
            .flat_map(|bin| std::iter::repeat_n(middle(bin), bin.len()));
        let (mean, deviation) = moments(ranks.clone());
        let product = ranks
            .zip(sorted)
            .map(|(rank, &x)| (rank - mean) * self.standardised(x));
        if self.edges.len() < 3
            || product.sum::<f64>() >= SKEWED_BELOW * deviation * sorted.len() as f64
        {
            return Vec::new();
        }
        bins.iter()
            .map(|bin| ((middle(bin) - mean) / deviation) as f32)
            .collect()
    }

    #[inline]
    fn standardised(&self, x: f64) -> f64 {
        ((x.clamp(self.bounds.0, self.bounds.1) - self.mean) * self.factor).clamp(-CLIP, CLIP)
    }
}

/// The mean and the standard deviation.
fn moments(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let n = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / n;
    (
        mean,
        (values.map(|x| (x - mean) * (x - mean)).sum::<f64>() / n).sqrt(),
    )
}

impl Coding {
    /// Bins are in the order of the categories' mean `targets`, so that one split can part many.
    fn nominal(cells: &[f64], targets: &RowMatrix, most: usize) -> Self {
        let mut seen: FxHashMap<u64, (usize, usize, f32)> = FxHashMap::default();
        for (at, &x) in cells.iter().enumerate() {
            let (count, _, sum) = seen.entry(key_of(x)).or_insert((0, at, 0.0));
            *count += 1;
            *sum += targets.lines(at)[0].0[0];
        }
        let mut seen: Vec<_> = seen.into_iter().collect();
        seen.sort_unstable_by_key(|&(_, (count, first, _))| (std::cmp::Reverse(count), first));
        seen.truncate(usize::from(OTHER));
        let mut order: Vec<usize> = (0..seen.len()).collect();
        let mean = |&place: &usize| seen[place].1.2 / seen[place].1.0 as f32;
        order.sort_by(|a, b| mean(a).total_cmp(&mean(b)));
        let counts = seen
            .iter()
            .map(|&(_, (count, ..))| count)
            .filter(|&count| count > 1);
        let most = if seen.len() == 2 { 1 } else { most };
        Self::Nominal {
            categories: (order.iter().zip(0..=OTHER))
                .map(|(&place, bin)| (seen[place].0, (bin, place)))
                .collect(),
            shares: counts
                .take(most)
                .map(|count| count as f32 / cells.len() as f32)
                .collect(),
        }
    }

    fn n_features(&self) -> usize {
        match self {
            Self::Numeric(coding) => {
                1 + usize::from(!coding.ranks.is_empty()) + usize::from(coding.missing_share > 0.0)
            }
            Self::Nominal { shares, .. } => shares.len(),
        }
    }

    /// Writes a cell's features over zeros, and returns its bin.
    #[inline]
    fn encode(&self, x: f64, out: &mut [f32]) -> u8 {
        match self {
            Self::Numeric(coding) => {
                if coding.missing_share > 0.0 {
                    out[out.len() - 1] = f32::from(x.is_nan()) - coding.missing_share;
                }
                if x.is_nan() {
                    return OTHER;
                }
                let bin = coding.edges.partition_point(|&edge| edge < x);
                out[0] = coding.standardised(x) as f32;
                if let Some(&rank) = coding.ranks.get(bin) {
                    out[1] = rank;
                }
                bin as u8
            }
            Self::Nominal { categories, shares } => {
                out.iter_mut()
                    .zip(shares)
                    .for_each(|(out, share)| *out = -share);
                let &(bin, place) = categories.get(&key_of(x)).unwrap_or(&(OTHER, usize::MAX));
                if let Some(out) = out.get_mut(place) {
                    *out += 1.0;
                }
                bin
            }
        }
    }
}

/// A missing value is one more category.
fn key_of(x: f64) -> u64 {
    if x.is_nan() {
        u64::MAX
    } else {
        category_bits(x)
    }
}

/// An encoding that outliers, skew and large offsets do not blind.
#[derive(Debug)]
pub(crate) struct Encoder {
    columns: Columns,
    codings: Vec<Coding>,
}

impl Encoder {
    /// `response` is that of `rows`, which are in a random order.
    pub fn new(points: &Points, rows: &[Row], response: &Response) -> Self {
        let columns = Columns::new(points, rows, response);
        let (rows, width) = (&rows[..rows.len().min(SAMPLE)], columns.len());
        let mut cells = vec![0.0; rows.len() * width];
        (cells
            .par_chunks_mut(width.max(1))
            .zip(rows)
            .with_min_len(CHUNK))
        .for_each(|(out, &row)| columns.read(points, row, out));
        let targets = response.matrix(rows.len(), MOST_OUTPUTS);
        let n_nominal = columns.is_nominal.iter().filter(|&&is| is).count();
        let most = ((MOST_FEATURES - width) / n_nominal.max(1)).clamp(2, MOST_CATEGORIES);
        let coding = |column: usize| {
            let cells: Vec<f64> = cells[column..].iter().step_by(width).copied().collect();
            if columns.is_nominal[column] {
                Coding::nominal(&cells, &targets, most)
            } else {
                Coding::Numeric(Numeric::new(&cells, 3 * width <= MOST_FEATURES))
            }
        };
        let codings = (0..width).into_par_iter().map(coding).collect();
        Self { columns, codings }
    }

    fn n_features(&self) -> usize {
        self.codings.iter().map(Coding::n_features).sum::<usize>() + 1
    }

    /// A design without features, which is all that a forest needs.
    pub fn bins(&self, points: &Points, rows: &[Row], context: &Context) -> Result<Design> {
        let mut bins = vec![Vec::new(); self.codings.len()];
        for rows in rows.chunks(SAMPLE) {
            let part = self.encode(points, rows, context)?.bins;
            bins.iter_mut()
                .zip(part)
                .for_each(|(all, part)| all.extend(part));
        }
        Ok(Design {
            features: RowMatrix::zeros(rows.len(), 0),
            bins,
            is_nominal: self.columns.is_nominal.clone(),
        })
    }

    pub fn encode(&self, points: &Points, rows: &[Row], context: &Context) -> Result<Design> {
        let width = self.codings.len();
        let mut features = RowMatrix::zeros(rows.len(), self.n_features());
        let stride = features.cells().len() / rows.len();
        let mut by_row = vec![0; rows.len() * width.max(1)];
        let outputs = (features.cells_mut().par_chunks_mut(CHUNK * stride))
            .zip(by_row.par_chunks_mut(CHUNK * width.max(1)));
        (outputs.zip(rows.par_chunks(CHUNK))).try_for_each(|((features, bins), rows)| {
            let mut cells = vec![0.0; width];
            for (at, &row) in rows.iter().enumerate() {
                self.columns.read(points, row, &mut cells);
                let mut rest = &mut features[at * stride..];
                for ((coding, &x), bin) in
                    self.codings.iter().zip(&cells).zip(&mut bins[at * width..])
                {
                    let out;
                    (out, rest) = rest.split_at_mut(coding.n_features());
                    *bin = coding.encode(x, out);
                }
                rest[0] = 1.0;
            }
            context.check()
        })?;
        let column = |column: usize| by_row[column..].iter().step_by(width).copied().collect();
        Ok(Design {
            features,
            bins: (0..width).into_par_iter().map(column).collect(),
            is_nominal: self.columns.is_nominal.clone(),
        })
    }
}
