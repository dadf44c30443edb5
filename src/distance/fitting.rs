//! Fits a geometry: the columns in use, their scales, and HVDM's class shares.

use std::ops::Range;

use super::geometry::OVERFLOW;
use super::{DistanceOptions, FeatureWeights, Geometry, Metric, Scale};
use crate::data::{Extent, Labels, Statistics, Table, check_vectors};
use crate::limits::{MAX_CATEGORIES_TIMES_CLASSES, at_most};
use crate::numeric::ExactSum;
use crate::runtime::same_length;
use crate::{Error, Result};

impl Geometry {
    /// Fits the scaling to `table`. Only HVDM reads the labels, and it needs them.
    pub fn fit(table: &Table, labels: Option<&[u32]>, options: &DistanceOptions) -> Result<Self> {
        if let Some(labels) = labels {
            same_length("labels (one for each row)", table.n_rows(), labels.len())?;
        }
        if options.metric == Metric::Precomputed {
            let weights = checked_weights(options, table.n_columns())?;
            return Self::precomputed(table, options, weights);
        }
        Self::fit_statistics(table, labels, options)
    }

    /// [`Self::fit`] for any metric but precomputed, wherever the rows are.
    pub(crate) fn fit_statistics(
        table: &impl Statistics,
        labels: Option<&[u32]>,
        options: &DistanceOptions,
    ) -> Result<Self> {
        let (metric, nominal) = (options.metric, table.nominal());
        let weights = checked_weights(options, nominal.len())?;
        check_vectors(table.vectors(), nominal)?;
        let extents = table.extents()?;
        let mut geometry = Self::from_statistics(table, options, weights, &extents)?;
        if metric == Metric::Hvdm {
            let labels = labels.ok_or_else(|| {
                Error::setting("metric", "hvdm needs labels, which must be classes")
            })?;
            geometry.learn_class_shares(table, &Labels::new(labels.iter().copied()))?;
        }
        geometry.check_extents(table, &extents, &[])?;
        Ok(geometry)
    }

    fn from_statistics(
        table: &impl Statistics,
        options: &DistanceOptions,
        weights: Vec<f64>,
        extents: &[Extent],
    ) -> Result<Self> {
        let (metric, nominal) = (options.metric, table.nominal());
        let in_use =
            |&a: &usize| weights[a] > 0.0 && (metric == Metric::Cosine || extents[a].varies());
        let columns: Vec<usize> = (0..weights.len()).filter(in_use).collect();
        let any_nominal = columns.iter().find(|&&a| nominal[a]);
        if let (Metric::Cosine, Some(&column)) = (metric, any_nominal) {
            return Err(Error::Column {
                column,
                problem: "it is nominal, and cosine needs numbers",
            });
        }
        let scale = match options.scale {
            Scale::Auto if any_nominal.is_some() => Scale::MinMax,
            Scale::Auto => Scale::None,
            chosen => chosen,
        };
        let hvdm = metric == Metric::Hvdm;
        let deviations = if hvdm || scale == Scale::Standard {
            deviations(table, extents)?
        } else {
            Vec::new()
        };

        let own_divisor = |&column: &usize| match scale {
            _ if nominal[column] => Divisor::new(1.0, true),
            _ if hvdm => Divisor::new(4.0 * deviations[column], true),
            Scale::MinMax => Divisor::new(extents[column].range(), true),
            Scale::Standard => Divisor::new(deviations[column], false),
            Scale::Auto | Scale::None => Divisor::new(1.0, false),
        };
        let mut divisors: Vec<Divisor> = columns.iter().map(own_divisor).collect();
        if hvdm || scale != Scale::None {
            share_divisors(&mut divisors, &columns, table.vectors(), metric);
        }

        let mut geometry = Self {
            metric,
            scale,
            ..Self::default()
        };
        for (column, Divisor { divisor, missing }) in columns.into_iter().zip(divisors) {
            let (weight, range) = (weights[column], extents[column].range());
            let factor = if divisor == 0.0 {
                weight
            } else {
                weight / divisor
            };
            let missing = missing.map_or(range * factor, |share| weight * share);
            if !(divisor.is_finite() && factor.is_finite() && missing.is_finite()) {
                return Err(Error::Column {
                    column,
                    problem: OVERFLOW,
                });
            }
            geometry.columns.push(column as u32);
            geometry.nominal.push(nominal[column]);
            geometry.factors.push(factor);
            geometry.missing.push(missing);
            geometry.category_counts.push(0);
        }
        Ok(Self {
            weights,
            ..geometry
        })
    }

    fn precomputed(table: &Table, options: &DistanceOptions, weights: Vec<f64>) -> Result<Self> {
        let scaled = !matches!(options.scale, Scale::Auto | Scale::None);
        if scaled
            || options.feature_weights != FeatureWeights::Equal
            || table.nominal.contains(&true)
            || !table.vectors.is_empty()
        {
            let problem = "precomputed distances take no scale, weights or categorical features, and no vectors";
            return Err(Error::setting("metric", problem));
        }
        same_length(
            "columns of precomputed distances",
            table.n_rows(),
            table.n_columns(),
        )?;
        Ok(Self {
            metric: Metric::Precomputed,
            scale: Scale::None,
            weights,
            ..Self::default()
        })
    }

    fn learn_class_shares(&mut self, table: &impl Statistics, labels: &Labels) -> Result<()> {
        let n_classes = labels.n_classes();
        for at in (0..self.columns.len()).filter(|&at| self.nominal[at]) {
            let counts = table.category_counts(self.columns[at] as usize, labels.classes())?;
            let counts: Vec<_> = counts.into_iter().collect();
            for category in counts.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
                let start = self.class_shares.len();
                at_most(
                    "HVDM categories × classes",
                    start + n_classes,
                    MAX_CATEGORIES_TIMES_CLASSES,
                )?;
                self.class_shares.resize(start + n_classes, 0.0);
                let total: usize = category.iter().map(|(_, count)| count).sum();
                for &((_, class), count) in category {
                    self.class_shares[start + class as usize] = count as f64 / total as f64;
                }
                self.category_keys.push(f64::from_bits(category[0].0.0));
                self.category_counts[at] += 1;
            }
        }
        Ok(())
    }
}

/// How one column in use is scaled.
#[derive(Clone, Copy)]
struct Divisor {
    divisor: f64,
    /// The share of the weight that a missing value costs; `None` if it costs the scaled range.
    missing: Option<f64>,
}

impl Divisor {
    fn new(divisor: f64, missing_costs_weight: bool) -> Self {
        let missing = missing_costs_weight.then_some(1.0);
        Self { divisor, missing }
    }
}

/// Gives a vector's coordinates one divisor, the norm of their own, so that it counts as one column.
fn share_divisors(
    divisors: &mut [Divisor],
    columns: &[usize],
    vectors: &[Range<usize>],
    metric: Metric,
) {
    for vector in vectors {
        let place = |column| columns.partition_point(|&a| a < column);
        let coordinates = &mut divisors[place(vector.start)..place(vector.end)];
        if coordinates.len() == columns.len() {
            // Alone it needs no scale, and one would only round its ties differently.
            coordinates.fill(Divisor::new(1.0, false));
            continue;
        }
        let mut own: Vec<f64> = coordinates.iter().map(|each| each.divisor).collect();
        if own.iter().all(|&divisor| divisor == 0.0) {
            own.fill(1.0);
        }
        let divisor = norm(&own, metric);
        for (coordinate, own) in coordinates.iter_mut().zip(own) {
            // A vector that is missing as a whole costs what one value does.
            let missing = coordinate.missing.map(|_| own / divisor);
            *coordinate = Divisor { divisor, missing };
        }
    }
}

fn checked_weights(options: &DistanceOptions, n_columns: usize) -> Result<Vec<f64>> {
    if options.feature_weights == FeatureWeights::Select && options.metric != Metric::Precomputed {
        let problem = "only a selector can learn weights; pass the ones that it learned";
        return Err(Error::setting("feature_weights", problem));
    }
    let FeatureWeights::Given(weights) = &options.feature_weights else {
        return Ok(vec![1.0; n_columns]);
    };
    same_length(
        "feature_weights (one for each column)",
        n_columns,
        weights.len(),
    )?;
    if let Some(column) = weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
        let problem = "its entry in feature_weights must be finite and not negative";
        return Err(Error::Column { column, problem });
    }
    if weights.iter().all(|&weight| weight == 0.0) {
        return Err(Error::setting(
            "feature_weights",
            "every weight is 0, so no column is left",
        ));
    }
    Ok(weights.clone())
}

/// The population standard deviation of each column.
fn deviations(table: &impl Statistics, extents: &[Extent]) -> Result<Vec<f64>> {
    let averages = |means: Option<&[f64]>| -> Result<Vec<f64>> {
        let average = |(sum, extent): (&ExactSum, &Extent)| {
            sum.value() / (table.n_rows() - extent.missing) as f64
        };
        Ok(table
            .sums(means)?
            .iter()
            .zip(extents)
            .map(average)
            .collect())
    };
    let variances = averages(Some(&averages(None)?))?;
    Ok(variances.into_iter().map(f64::sqrt).collect())
}

/// The length of a vector with these coordinates, none negative. One alone comes back exactly.
pub(crate) fn norm(coordinates: &[f64], metric: Metric) -> f64 {
    let largest = coordinates.iter().copied().fold(0.0, f64::max);
    if metric == Metric::Manhattan || largest == 0.0 {
        return coordinates.iter().sum();
    }
    let squares = coordinates.iter().map(|x| (x / largest) * (x / largest));
    largest * squares.sum::<f64>().sqrt()
}
