//! The batch interface, answered in this process.

use super::approximate::{self, Local};
use super::central::representatives;
use super::counts::count_locally;
use super::growth::grow;
use super::{Admit, Engine, LocalCounts, Neighbors, Search, Side};
use crate::data::{Labels, Row};
use crate::distance::ReducedDistance;
use crate::{Context, Metric, Result};

impl Search for Engine {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn metric(&self) -> Metric {
        self.points().metric()
    }

    fn context(&self) -> &Context {
        &self.context
    }

    fn nearest(&self, queries: &[Row], among: &[Row], k: usize, side: Side) -> Result<Neighbors> {
        let (index, context) = (&*self.index, &self.context);
        match approximate::nearest(&Local { index, context }, queries, among, (k, side))? {
            Some(lists) => Ok(lists),
            None => index.nearest(queries, among, (k, side), context),
        }
    }

    fn local_counts(
        &self,
        queries: &[Row],
        among: &[Row],
        radii: &[ReducedDistance],
        weights: Option<&[u32]>,
    ) -> Result<LocalCounts> {
        count_locally(self, queries, among, radii, weights)
    }

    fn grow(
        &self,
        start: &[Row],
        order: &[Row],
        k: usize,
        admit: &mut Admit<'_>,
    ) -> Result<Vec<Row>> {
        grow(self, start, order, (k, ReducedDistance::INFINITY), admit)
    }

    fn representatives(&self, groups: &[Vec<Row>]) -> Result<Vec<Row>> {
        representatives(self, groups)
    }

    fn are_duplicates(&self, a: Row, b: Row) -> bool {
        self.points().are_duplicates(a, b)
    }
}
