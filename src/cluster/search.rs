//! The batch interface, answered by a cluster.

use super::ledger::Strategy;
use super::near_duplicates::RemoteFinder;
use super::remote::RemoteRows;
use super::{
    closest, copies, counts, fuzzy_rough, growth, label_errors, nearest, parts, representatives,
};
use crate::data::{Class, Duplicates, Labels, Row};
use crate::distance::ReducedDistance;
use crate::model::label_errors::Verdicts;
use crate::neighbors::{
    Admit, LocalCounts, Neighbor, Neighbors, Search, Side, approximate, originals,
};
use crate::rng::Rng;
use crate::select::Remote;
use crate::select::shared::{FuzzyOperators, TrackedRow};
use crate::{Context, Metric, Result};

impl Search for RemoteRows<'_> {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn metric(&self) -> Metric {
        self.link.geometry.metric
    }

    fn context(&self) -> &Context {
        &self.link.context
    }

    fn nearest(&self, queries: &[Row], among: &[Row], k: usize, side: Side) -> Result<Neighbors> {
        (approximate::nearest(self, queries, among, (k, side))?).map_or_else(
            || nearest::nearest(self, queries, among, (k, side), Strategy::Exact),
            Ok,
        )
    }

    fn local_counts(
        &self,
        queries: &[Row],
        among: &[Row],
        radii: &[ReducedDistance],
        weights: Option<&[u32]>,
    ) -> Result<LocalCounts> {
        counts::local_counts(self, queries, among, radii, weights)
    }

    fn grow(
        &self,
        start: &[Row],
        order: &[Row],
        k: usize,
        admit: &mut Admit<'_>,
    ) -> Result<Vec<Row>> {
        growth::grow(self, self, (start, order), k, admit)
    }

    fn representatives(&self, groups: &[Vec<Row>]) -> Result<Vec<Row>> {
        representatives::representatives(self, groups)
    }
}

impl Remote for RemoteRows<'_> {
    fn restrict(&self, rows: &[Row]) -> Result<Box<dyn Remote + '_>> {
        Ok(Box::new(self.only(rows)?))
    }

    fn critical_values(&self, operators: FuzzyOperators) -> Result<Vec<f64>> {
        fuzzy_rough::critical_values(self, operators)
    }

    fn gains(&self, order: &[Row], tracked_rows: &mut [TrackedRow]) -> Result<Vec<i32>> {
        fuzzy_rough::gains_in_runs(self, order, tracked_rows)
    }

    fn duplicates(&self, classes: &[Class]) -> Result<Duplicates> {
        copies::duplicates(self, classes)
    }

    fn originals(&self, threshold: f64) -> Result<Vec<Neighbor>> {
        originals(&RemoteFinder {
            remote: self,

            threshold,
        })
    }

    fn least_rdists(&self, queries: &[Row], among: &[Row]) -> Result<Vec<ReducedDistance>> {
        let nearest = closest::closest(self, queries, among, None)?;
        Ok(nearest.iter().map(|near| near.rdist).collect())
    }

    fn judge_labels(&self, learn_distance: bool, rng: &mut Rng) -> Result<Verdicts> {
        label_errors::judge_labels(self, learn_distance, rng)
    }

    fn part_rows(&self) -> usize {
        self.link.block_rows
    }

    fn run_encoded(
        &self,
        name: &'static str,
        parts: &[&[Row]],
        job: &dyn Fn(usize) -> Result<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>> {
        parts::run_encoded(self, name, parts, job)
    }
}
