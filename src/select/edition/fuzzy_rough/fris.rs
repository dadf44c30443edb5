use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::critical::{critical_values, needs};
use super::levels::best_level;
use crate::Result;
use crate::runtime::between;
use crate::select::shared::{Aggregation, FuzzyOperators, TNorm};
use crate::select::{Needs, Outcome, Reason, Selector, Task};

/// Fuzzy-rough instance selection (Jensen and Cornelis, 2010): keeps the rows that no enemy is at
/// all like, at a given granularity.
///
/// Two rows are alike in a column to the degree max(0, 1 − α·δ), where α is the granularity and δ
/// their squared difference. A row's score is its *critical value*, the least α at which it is
/// kept; the detail `"granularity"` is the α used.
///
/// No fixed α suits all data, so by default this library takes the level that [`Frps`](super::Frps)
/// chooses, in O(n²) time. With a given α and the other defaults, the cost is one nearest-enemy
/// search. Memory is O(n) for each thread.
///
/// ```
/// use isel_rs::Selector;
/// use isel_rs::select::edition::{Fris, Granularity};
///
/// let x = ndarray::array![[0.0], [2.0], [3.0], [7.0]];
/// let fris = Fris { granularity: Granularity::Given(0.5), ..Fris::default() };
/// let selection = fris.select(x.view(), &[0, 0, 1, 1])?;
/// assert_eq!(selection.scores.unwrap(), [1.0 / 9.0, 1.0, 1.0, 1.0 / 25.0]);
/// assert_eq!(selection.indices, [0, 3]);
/// # Ok::<(), isel_rs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fris {
    /// The largest critical value that is kept.
    pub granularity: Granularity,
    /// Combines columns.
    pub t_norm: TNorm,
    /// Combines enemies.
    pub aggregation: Aggregation,
}

/// The α of [`Fris`]. In JSON it is `"auto"`, a number, or `"inf"`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Granularity {
    /// The level whose subset classifies the training set best.
    #[default]
    Auto,
    /// At least 0. Infinity keeps every row.
    Given(f64),
}

impl Serialize for Granularity {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match *self {
            Self::Auto => serializer.serialize_str("auto"),
            Self::Given(f64::INFINITY) => serializer.serialize_str("inf"),
            Self::Given(alpha) => serializer.serialize_f64(alpha),
        }
    }
}

impl<'de> Deserialize<'de> for Granularity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match (value.as_str(), value.as_f64()) {
            (Some("auto"), _) => Ok(Self::Auto),
            (Some("inf"), _) => Ok(Self::Given(f64::INFINITY)),
            (_, Some(alpha)) => Ok(Self::Given(alpha)),
            _ => Err(de::Error::custom(format!(
                "must be \"auto\" or a number, but is {value}"
            ))),
        }
    }
}

impl Default for Fris {
    fn default() -> Self {
        Self {
            granularity: Granularity::Auto,
            t_norm: TNorm::Lukasiewicz,
            aggregation: Aggregation::Max,
        }
    }
}

impl Selector for Fris {
    fn check(&self) -> Result<()> {
        match self.granularity {
            Granularity::Auto => Ok(()),
            Granularity::Given(alpha) => between("granularity", alpha, 0.0, f64::INFINITY),
        }
    }

    fn needs(&self) -> Needs {
        needs(self.t_norm)
    }

    fn run(&self, task: &Task<'_>) -> Result<Outcome> {
        let operators = FuzzyOperators {
            t_norm: self.t_norm,
            aggregation: self.aggregation,
        };
        let alphas = critical_values(operators, task)?;
        let level = match self.granularity {
            Granularity::Auto => best_level(task, &alphas)?,
            Granularity::Given(alpha) => alpha,
        };
        let judge = |&alpha: &f64| {
            if alpha <= level {
                Reason::Selected
            } else {
                Reason::Overlap
            }
        };
        let outcome = Outcome::scored(alphas.iter().map(judge).collect(), alphas);
        Ok(if level.is_finite() {
            outcome.with_detail("granularity", level)
        } else {
            outcome.with_detail("granularity", "inf")
        })
    }

    // A level may keep only a few rows from the heart of one class.
    fn condenses(&self) -> bool {
        true
    }
}
