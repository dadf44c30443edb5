//! What FRIS and FRPS pass to a cluster.

use serde::{Deserialize, Serialize};

use crate::data::Row;
use crate::distance::ReducedDistance;
use crate::neighbors::Neighbor;

/// How the likeness of two rows in each column is combined into one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TNorm {
    /// The differences of all columns add up.
    #[default]
    Lukasiewicz,
    /// The column that differs most decides.
    Minimum,
    /// It is 0 exactly where the minimum is, so it selects the same rows.
    Product,
}

/// How a row's enemies are combined into its critical value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Aggregation {
    /// The likest enemy decides.
    Max,
    /// Every enemy counts, with weights that fall linearly from the likest.
    Owa,
}

/// The settings that define critical values.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct FuzzyOperators {
    /// Combines columns.
    pub t_norm: TNorm,
    /// Combines enemies.
    pub aggregation: Aggregation,
}

/// A row with its nearest member, which is kept up to date while the subset grows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct TrackedRow {
    /// The row.
    pub row: Row,
    /// Its nearest member so far, itself aside.
    pub nearest: Neighbor,
    /// Whether that member is of its class.
    pub correct: bool,
    /// Once a member is nearer than the row's nearest enemy, its verdict cannot change.
    pub enemy: ReducedDistance,
}

impl TrackedRow {
    pub fn new(row: Row, enemy: ReducedDistance) -> Self {
        Self {
            row,
            nearest: Neighbor::NONE,
            correct: false,
            enemy,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.nearest.rdist < self.enemy
    }
}
