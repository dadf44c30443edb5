//! The fitted distance: which columns are in use, and what a difference in each is worth.

use serde::{Deserialize, Serialize};

use super::{Metric, Scale};
use crate::data::{Extent, Statistics, Table};
use crate::limits::MAX_COLUMNS;
use crate::runtime::same_length;
use crate::{Error, Result};

/// No squared distance may exceed this, which leaves room for rounding and for sums of distances.
pub(super) const LARGEST_SQUARE: f64 = 1e300;
pub(super) const OVERFLOW: &str =
    "its values are so large, or so finely spaced, that a distance would overflow";

/// A distance fitted to a table. It holds no rows, and measures later queries unchanged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Geometry {
    /// The metric.
    pub metric: Metric,
    /// The scaling that was applied; never [`Scale::Auto`].
    pub scale: Scale,
    /// The weight of each of the table's columns.
    pub weights: Vec<f64>,
    /// The columns in use, ascending. The next four fields have one entry for each.
    pub columns: Vec<u32>,
    /// Whether the column is nominal.
    pub nominal: Vec<bool>,
    /// What a numeric difference is multiplied by; for a nominal column, its weight.
    pub factors: Vec<f64>,
    /// The difference where a value is missing, already multiplied.
    pub missing: Vec<f64>,
    /// How many categories HVDM knows in the column; 0 under other metrics.
    pub category_counts: Vec<u32>,
    /// The keys of those categories, column after column.
    pub category_keys: Vec<f64>,
    /// For each key in turn, the share of its rows in each class.
    pub class_shares: Vec<f64>,
}

impl Geometry {
    /// Fails unless the rows of these tables can all be measured against each other.
    pub(crate) fn check_tables(&self, tables: &[&Table]) -> Result<()> {
        self.check_state()?;
        (0..tables.len()).try_for_each(|at| {
            let earlier = self.extents_in_use(tables[..at].iter().map(|table| &table.extents[..]));
            self.check_queries(tables[at], &earlier)
        })
    }

    /// Fails unless a table can be measured against rows with these extents in the columns in use.
    pub(super) fn check_queries(&self, table: &Table, others: &[Extent]) -> Result<()> {
        same_length("columns", self.weights.len(), table.n_columns())?;
        self.check_extents(table, &table.extents, others)
    }

    /// For each column in use, its extent over several tables.
    pub(super) fn extents_in_use<'e>(
        &self,
        tables: impl Iterator<Item = &'e [Extent]>,
    ) -> Vec<Extent> {
        let mut merged = vec![Extent::EMPTY; self.columns.len()];
        for extents in tables {
            let columns = merged.iter_mut().zip(&self.columns);
            columns.for_each(|(extent, &column)| extent.merge(&extents[column as usize]));
        }
        merged
    }

    pub(super) fn check_extents(
        &self,
        table: &impl Statistics,
        own: &[Extent],
        others: &[Extent],
    ) -> Result<()> {
        let mut extents = self.extents_in_use(std::iter::once(own));
        if self.metric != Metric::Cosine {
            (extents.iter_mut().zip(others)).for_each(|(extent, other)| extent.merge(other));
        } else if extents.iter().any(|extent| extent.missing > 0) {
            let problem = "the value is missing, and cosine needs complete data";
            table.refuse_missing(&self.weights, problem)?;
        }
        self.check_range(&extents)
    }

    /// Fails if a distance could overflow within these extents of the columns in use.
    pub(super) fn check_range(&self, extents: &[Extent]) -> Result<()> {
        let cosine = self.metric == Metric::Cosine;
        let (mut total, mut widest) = (0.0, (0.0, 0));
        for (at, (&column, extent)) in self.columns.iter().zip(extents).enumerate() {
            let reach = match (self.nominal[at], cosine) {
                (true, _) => 2.0,
                (_, true) => extent.max.abs().max(extent.min.abs()),
                _ => extent.range(),
            };
            let largest = (reach * self.factors[at]).max(self.missing[at]);
            let largest = if reach.is_finite() {
                largest
            } else {
                f64::INFINITY
            };
            total += largest * largest;
            if largest > widest.0 {
                widest = (largest, column as usize);
            }
        }
        if total <= LARGEST_SQUARE {
            return Ok(());
        }
        Err(Error::Column {
            column: widest.1,
            problem: OVERFLOW,
        })
    }

    /// The fields are public and stored, so they are checked before every use.
    pub(crate) fn check_state(&self) -> Result<()> {
        let n = self.columns.len();
        let n_keys: usize = self
            .category_counts
            .iter()
            .map(|&count| count as usize)
            .sum();
        let lengths = [self.nominal.len(), self.factors.len(), self.missing.len()];
        let sound = lengths == [n; 3]
            && self.category_counts.len() == n
            && self.weights.len() <= MAX_COLUMNS
            && self.columns.is_sorted_by(|a, b| a < b)
            && self
                .columns
                .last()
                .is_none_or(|&last| (last as usize) < self.weights.len())
            && self
                .factors
                .iter()
                .chain(&self.missing)
                .all(|x| x.is_finite() && *x >= 0.0)
            && self.category_keys.len() == n_keys
            && self.class_shares.len().is_multiple_of(n_keys)
            && self
                .class_shares
                .iter()
                .all(|share| (0.0..=1.0).contains(share))
            && !(self.metric == Metric::Cosine && self.nominal.contains(&true));
        if sound {
            Ok(())
        } else {
            Err(Error::Malformed("geometry: its arrays do not agree"))
        }
    }
}
