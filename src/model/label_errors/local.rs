//! The distinct rows of a table in this process.

use ndarray::Array2;
use rayon::prelude::*;

use super::distinct::{DistinctRows, is_table, leader, learned_distance};
use super::estimates::{Estimates, estimate_classes, vote_among};
use crate::data::{Labels, Row};
use crate::distance::Points;
use crate::limits::ensure_room;
use crate::model::fit_geometry;
use crate::model::teacher::Neighborhoods;
use crate::neighbors::{Engine, Neighbor, Search};
use crate::rng::Rng;
use crate::{Context, Result, Table};

pub(super) struct LocalRows {
    engine: Engine,
    neighbors: Neighborhoods,
    /// The same rows with all their columns, if those are separate measurements.
    table: Option<Points>,
}

impl LocalRows {
    pub fn new(whole: &Engine, rows: &[Row], labels: Labels, learn_distance: bool) -> Result<Self> {
        let mut points = whole.points().restrict(rows)?;
        let is_table =
            points.is_dense() && is_table(points.metric(), points.ranges(), points.is_plain());
        let table = is_table.then(|| points.clone());
        if learn_distance && is_table && labels.n_classes() > 1 {
            points = with_learned_distance(&points, &labels, whole.context())?;
        }
        Self::searched(Engine::new(points, labels, whole.context()), table)
    }

    fn searched(engine: Engine, table: Option<Points>) -> Result<Self> {
        Ok(Self {
            neighbors: Neighborhoods::find(&engine)?,
            engine,
            table,
        })
    }
}

impl DistinctRows for LocalRows {
    fn leaders(&self) -> Vec<Row> {
        let points = self.engine.points();
        let of_row = |row: Row| {
            let measured = |&other: &Row| Neighbor {
                rdist: points.rdist(row, other),
                row: other,
            };
            leader(row, self.neighbors.of(row).iter().map(measured))
        };
        (0..points.len() as Row)
            .into_par_iter()
            .map(of_row)
            .collect()
    }

    fn restrict(self, rows: &[Row], labels: Labels) -> Result<Self> {
        let points = self.engine.points().restrict(rows)?;
        let engine = Engine::new(points, labels, self.engine.context());
        let table = self
            .table
            .as_ref()
            .map(|table| table.restrict(rows))
            .transpose()?;
        drop(self);
        Self::searched(engine, table)
    }

    fn estimates(self, rng: &mut Rng) -> Result<Estimates> {
        let labels = self.engine.labels();
        let votes = |row: Row| vote_among(self.neighbors.of(row).iter().copied(), labels);
        let mut estimates = estimate_classes(&self.engine, self.table.as_ref(), votes, rng)?;
        (estimates.iter_mut().flatten()).for_each(|each| each.class = labels.code(each.class));
        Ok(estimates)
    }
}

fn with_learned_distance(points: &Points, labels: &Labels, context: &Context) -> Result<Points> {
    let (n, width) = (points.len(), points.width());
    ensure_room("the scaled rows", 24 * n * width)?;
    let cells = Array2::from_shape_fn((n, width), |(row, column)| {
        points.row(row as Row).get(column)
    });
    let nominal: Vec<usize> = (0..width)
        .filter(|&column| points.is_nominal(column))
        .collect();
    let table = Table::dense(cells.view())?.with_nominal(&nominal)?;
    drop(cells);
    let options = learned_distance(points.metric());
    let geometry = fit_geometry(&table, Some(labels.classes()), &options, context)?;
    Points::new(&geometry, &[(&table, &table.all_rows())])
}
