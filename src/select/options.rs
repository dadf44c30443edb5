//! The options that every method shares.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{DistanceOptions, Error, Result, RowOrder};

/// How the rows are prepared: the same for every method run on them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The distance.
    pub distance: DistanceOptions,
    /// The working order. Precomputed distances always use the given one.
    pub row_order: RowOrder,
}

/// The seed and the safeguards of one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// The classes that may lose rows.
    pub sampling_strategy: SamplingStrategy,
    /// A class left with fewer rows gets rows back, up to this number or all it has.
    pub min_per_class: usize,
    /// The seed of every random draw.
    pub seed: u64,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            sampling_strategy: SamplingStrategy::All,
            min_per_class: 1,
            seed: 0,
        }
    }
}

/// The classes that may lose rows. The others are kept whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SamplingStrategy {
    /// Every class.
    #[default]
    All,
    /// The largest class.
    Majority,
    /// All but the smallest class.
    #[serde(rename = "not minority", alias = "auto")]
    NotMinority,
    /// All but the largest class.
    #[serde(rename = "not majority")]
    NotMajority,
    /// The classes with these codes.
    Classes(Vec<u32>),
}

/// Reads settings from JSON. An error names the setting at fault.
pub fn from_json<T: DeserializeOwned>(settings: &serde_json::Value) -> Result<T> {
    serde_path_to_error::deserialize(settings).map_err(|error| {
        let name = error
            .path()
            .iter()
            .next_back()
            .map_or("settings".into(), ToString::to_string);
        Error::Setting {
            name,
            problem: error.into_inner().to_string(),
        }
    })
}
