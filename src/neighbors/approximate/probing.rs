//! The outcome of a trial, and the cells that it gives to the rows of a search.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Groups;
use super::router::Router;
use crate::data::Row;
use crate::distance::{Points, ReducedDistance};
use crate::{Context, Result};

/// How a search meets its recall.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Probing {
    pub router: Arc<Router>,
    /// The largest gap to a cell that is probed.
    pub reach: f32,
    pub both_ways: bool,
    /// The share of the sample's true neighbours that are met.
    pub recall: f64,
    /// The typical distance to a query's last neighbour, where that is not 0.
    pub radius: ReducedDistance,
}

/// Who asks, and who may be found.
#[derive(Clone, Copy)]
pub(crate) struct Roles<'a> {
    pub queries: &'a [Row],
    pub among: &'a [Row],
    /// Whether a query also meets the rows that probe its home.
    pub both_ways: bool,
    /// As [`Probing::radius`].
    pub radius: ReducedDistance,
}

impl<'a> Roles<'a> {
    pub fn of(probing: &Probing, queries: &'a [Row], among: &'a [Row]) -> Self {
        Self {
            queries,
            among,
            both_ways: probing.both_ways,
            radius: probing.radius,
        }
    }
}

impl Probing {
    /// The home of each of `rows`.
    pub fn homes(&self, points: &Points, rows: &[Row], context: &Context) -> Result<Vec<u32>> {
        Ok(self
            .router
            .probes((points, rows), None, (context, None))?
            .entries)
    }

    /// For every row, its home and the cells that it probes, as far as its roles need them.
    pub fn route(
        &self,
        points: &Points,
        roles: Roles<'_>,
        context: &Context,
    ) -> Result<(Vec<u32>, Groups)> {
        let mut reaches = vec![None; points.len()];
        roles
            .among
            .iter()
            .for_each(|&row| reaches[row as usize] = Some(roles.both_ways));
        roles
            .queries
            .iter()
            .for_each(|&row| reaches[row as usize] = Some(true));
        let rows_that = |probe: bool| -> Vec<Row> {
            (0..points.len() as Row)
                .filter(|&row| reaches[row as usize] == Some(probe))
                .collect()
        };
        let (probing, staying) = (rows_that(true), rows_that(false));
        let stage = context.stage("finding cells", probing.len() + staying.len());
        let watch = (context, Some(&stage));
        let (mut homes, mut probes) = (vec![0; points.len()], Groups::default());
        let found = self.router.probes((points, &staying), None, watch)?;
        (staying.iter().zip(found.iter())).for_each(|(&row, cells)| homes[row as usize] = cells[0]);
        let found = self
            .router
            .probes((points, &probing), Some(self.reach), watch)?;
        (probing.iter().zip(found.iter())).for_each(|(&row, cells)| homes[row as usize] = cells[0]);
        if probing.len() == points.len() {
            return Ok((homes, found));
        }
        let mut found = found.iter();
        for reach in reaches {
            let cells = (reach == Some(true)).then(|| found.next()).flatten();
            probes.push(cells.unwrap_or_default().iter().copied());
        }
        Ok((homes, probes))
    }
}
