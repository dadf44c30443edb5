//! The subset of one sample of rows, from the pilots to the weights.

use serde::{Deserialize, Serialize};

use super::cells::{Cells, shares};
use super::discrepancy::Discrepancy;
use super::residuals::Pilots;
use super::sample::Sample;
use super::search::{LocalSearch, SWEEPS};
use crate::model::pilots::{BANDS, Forest, ForestParams, MOST_OUTPUTS, RowMatrix};
use crate::rng::Rng;
use crate::select::Quota;
use crate::select::shared::values_at;
use crate::{Context, Result, Stage};

/// The units of progress in one call of [`solve`].
pub(super) const STEPS: usize = SWEEPS + 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Demands {
    /// For each class, its proportional count. A weighted subset may depart from it within `quota`.
    pub counts: Vec<usize>,
    pub quota: Quota,
    pub is_fixed: Vec<bool>,
    pub is_weighted: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Solution {
    /// Each row of the subset, with its weight. A class's weights add up to those of its rows.
    pub members: Vec<(u32, f64)>,
    /// Each row's share of a place.
    pub shares: Vec<f64>,
}

fn shares_by_class(classes: &[Vec<u32>], sizes: &[f64], counts: &[usize]) -> Vec<f64> {
    let mut all = vec![0.0; sizes.len()];
    for (rows, &count) in classes.iter().zip(counts) {
        (rows.iter().zip(shares(&values_at(sizes, rows), count)))
            .for_each(|(&row, p)| all[row as usize] = p);
    }
    all
}

pub(super) fn solve(
    sample: &Sample,
    demands: &Demands,
    stage: &Stage<'_>,
    context: &Context,
    rng: &mut Rng,
) -> Result<Solution> {
    let (size, n_classes) = (demands.quota.fewest(), demands.counts.len());
    let classes = sample.by_class(n_classes);
    let sums = |values: &[f64]| -> Vec<f64> {
        classes
            .iter()
            .map(|rows| values_at(values, rows).iter().sum())
            .collect()
    };
    let mut counts = demands.counts.clone();
    let given = sample.weights_for_f32();
    let mut shares = shares_by_class(&classes, &given, &counts);
    // Rows that count alike can only stand for the table as their shares weigh it.
    let masses = if demands.is_weighted { &given } else { &shares };
    let unit = masses.iter().sum::<f64>() / size as f64;
    let weights: Vec<f32> = masses.iter().map(|mass| (mass / unit) as f32).collect();
    let pilots = Pilots::fit(sample, &weights, size, context, rng)?;
    stage.advance(1)?;
    if demands.is_weighted {
        let mut sizes = pilots.importance(&sample.response, &weights);
        sizes
            .iter_mut()
            .zip(&given)
            .for_each(|(size, u)| *size *= u);
        counts = (demands.quota).counts(
            &sums(&sizes),
            &classes.iter().map(Vec::len).collect::<Vec<_>>(),
        );
        shares = shares_by_class(&classes, &sizes, &counts);
    }
    let mut cells = Cells::new(&weights, &shares, demands.is_weighted);
    let gaps = tree_of_gaps(sample, (&shares, &demands.is_fixed), size, context, rng)?;
    let tree = gaps
        .as_ref()
        .map_or(pilots.good_tree(), |forest| &forest.trees[0]);
    let bands = (sample.response.tail_bands()).filter(|_| !demands.is_weighted);
    if let Some(bands) = &bands {
        counts = counts_by_band(bands, &shares, &demands.is_fixed, size);
    }
    let (strata, mut positions) = (
        bands.as_ref().unwrap_or(&sample.classes),
        vec![Vec::new(); counts.len()],
    );
    for (position, &row) in (0..).zip(&tree.order) {
        positions[strata[row as usize] as usize].push(position);
    }
    for (positions, &count) in positions.iter().zip(&counts) {
        cells.add_class((tree, positions), count, &shares, &demands.is_fixed);
    }
    let search = if pilots.trees.residuals.width() == 1 {
        search::<4>
    } else {
        search::<MOST_OUTPUTS>
    };
    let mut chosen = vec![0.0; weights.len()];
    let members = search((sample, &weights), (pilots, cells), stage, context, rng)?;
    members
        .iter()
        .for_each(|&(row, weight)| chosen[row as usize] = f64::from(weight));
    let (wanted, found) = (sums(&sample.weights), sums(&chosen));
    let members = members.iter().map(|&(row, weight)| {
        let class = sample.classes[row as usize] as usize;
        (
            row,
            f64::from(weight) * (wanted[class] / found[class].max(1e-100)),
        )
    });
    Ok(Solution {
        members: members.collect(),
        shares,
    })
}

/// The search shuns rows with large residuals, so without weights each tail band needs its own count.
fn counts_by_band(bands: &[u32], shares: &[f64], is_fixed: &[bool], size: usize) -> Vec<usize> {
    let (mut least, mut masses, mut sizes) = (vec![0; BANDS], [0.0; BANDS], [0; BANDS]);
    for ((&band, share), &is_fixed) in bands.iter().zip(shares).zip(is_fixed) {
        least[band as usize] += usize::from(is_fixed);
        masses[band as usize] += share;
        sizes[band as usize] += 1;
    }
    Quota {
        least,
        total: Some(size),
    }
    .counts(&masses, &sizes)
}

/// Where many rows are fixed, a tree that parts the regions which they cover from those which they miss.
fn tree_of_gaps(
    sample: &Sample,
    (shares, is_fixed): (&[f64], &[bool]),
    size: usize,
    context: &Context,
    rng: &mut Rng,
) -> Result<Option<Forest>> {
    let n = shares.len();
    let surplus = |row: usize| f64::from(is_fixed[row]) - shares[row];
    if (0..n).map(|row| surplus(row).max(0.0)).sum::<f64>() < 0.1 * size as f64 {
        return Ok(None);
    }
    let targets = RowMatrix::from_rows(n, 1, |row, out| out[0] = surplus(row) as f32);

    let params = ForestParams {
        trials: &[256],
        trial_rows: n,
        least_rows: 3 * n / size,
        rows: n,
    };
    Forest::grow(&sample.design, &targets, params, rng, context).map(Some)
}

fn search<const N: usize>(
    (sample, weights): (&Sample, &[f32]),
    (pilots, cells): (Pilots, Cells),
    stage: &Stage<'_>,
    context: &Context,
    rng: &mut Rng,
) -> Result<Vec<(u32, f32)>> {
    let spread: Vec<f32> = weights
        .iter()
        .zip(&cells.if_chosen)
        .map(|(u, w)| u * w)
        .collect();
    let discrepancy = Discrepancy::<N>::new(
        sample,
        pilots,
        (weights, &spread),
        cells.size(),
        context.simd(),
    );
    stage.advance(1)?;
    context.simd().run(LocalSearch {
        cells,
        discrepancy,
        weights,
        stage,
        context,
        rng,
    })
}
