//! The settings that define the space in which rows are compared.

use serde::{Deserialize, Serialize};

/// How the differences between two rows add up to a distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// HEOM, which is plain Euclidean distance on complete numeric data.
    #[default]
    Euclidean,
    /// The sum of HEOM's differences, unsquared.
    Manhattan,
    /// One minus the cosine, on complete numeric data.
    Cosine,
    /// The heterogeneous value difference metric, which learns from the labels.
    Hvdm,
    /// The table is itself a square, symmetric matrix of distances.
    Precomputed,
}

/// With fewer numeric columns, a tree rules out most rows, and approximate search would gain nothing.
pub(crate) const LEAST_ROUTED_WIDTH: usize = 16;

impl Metric {
    /// How many columns approximate search would group rows by, given which of those in use are
    /// nominal. `None` if it cannot serve this metric.
    pub(crate) fn routed_width(self, nominal: impl Iterator<Item = bool>) -> Option<usize> {
        let is_served = !matches!(self, Self::Hvdm | Self::Precomputed);
        is_served.then(|| nominal.filter(|is_nominal| !is_nominal).count())
    }
}

/// How numeric columns are put on a common scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    /// Min-max if a nominal column is in use, and none otherwise.
    #[default]
    Auto,
    /// Divide by the range.
    MinMax,
    /// Divide by the population standard deviation.
    Standard,
    /// Take the values as given.
    None,
}

/// How much each column counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FeatureWeights {
    /// All alike.
    #[default]
    Equal,
    /// One weight for each column; 0 leaves it out.
    Given(Vec<f64>),
    /// Learned from the labelled rows by [`Prepared`](crate::Prepared), with 0 for a useless column.
    Select,
}

/// Everything that defines the distance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DistanceOptions {
    /// The metric.
    pub metric: Metric,
    /// The scaling of numeric columns.
    pub scale: Scale,
    /// The weights of the columns.
    pub feature_weights: FeatureWeights,
}
