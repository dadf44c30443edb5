//! The rows that take part in a job, and the engine that a worker builds over them.

use serde::{Deserialize, Serialize};

use crate::data::{Class, Labels, Row};
use crate::distance::Points;
use crate::neighbors::Engine;
use crate::select::shared::place_in;
use crate::{Context, Error, Geometry, Result, Table};

/// A row, its class, and where it is in its block.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct RowRef {
    pub position: u32,
    pub row: Row,
    pub class: Class,
}

/// A reference to each of a block's rows.
pub(super) fn row_refs(rows: &[Row], labels: &Labels) -> Vec<RowRef> {
    let row_ref = |(position, &row)| RowRef {
        position,
        row,
        class: labels.of(row),
    };
    (0..).zip(rows).map(row_ref).collect()
}

/// An engine over some rows, numbered in ascending order so that its ties break as they do overall.
pub(super) struct Gathered {
    pub engine: Engine,
    rows: Vec<Row>,
    /// The number in the engine of each row that was asked for, in turn.
    pub in_given_order: Vec<Row>,
}

impl Gathered {
    /// `row_refs` lists the rows to take from each table. A row may be in several.
    pub fn new(
        geometry: &Geometry,
        tables: &[Table],
        row_refs: &[Vec<RowRef>],
        context: &Context,
    ) -> Result<Self> {
        let fits = |(table, row_refs): (&Table, &Vec<RowRef>)| {
            table.n_columns() == geometry.weights.len()
                && row_refs
                    .iter()
                    .all(|s| (s.position as usize) < table.n_rows())
        };
        if tables.len() != row_refs.len() || !tables.iter().zip(row_refs).all(fits) {
            return Err(Error::Malformed("request: it does not fit its blocks"));
        }
        let positions: Vec<Vec<Row>> = (row_refs.iter())
            .map(|row_refs| row_refs.iter().map(|row_ref| row_ref.position).collect())
            .collect();
        let parts: Vec<_> = tables
            .iter()
            .zip(positions.iter().map(Vec::as_slice))
            .collect();
        let mut sorted: Vec<(Row, Row, Class)> = (0..)
            .zip(row_refs.iter().flatten())
            .map(|(at, row_ref)| (row_ref.row, at, row_ref.class))
            .collect();
        sorted.sort_unstable();
        let mut in_given_order = vec![0; sorted.len()];
        for (same, local) in sorted.chunk_by(|a, b| a.0 == b.0).zip(0..) {
            same.iter()
                .for_each(|&(_, at, _)| in_given_order[at as usize] = local);
        }
        sorted.dedup_by_key(|&mut (row, ..)| row);
        let order: Vec<Row> = sorted.iter().map(|&(_, at, _)| at).collect();
        let points = Points::new(geometry, &parts)?.restrict(&order)?;
        let labels = Labels::new(sorted.iter().map(|&(.., class)| class));
        Ok(Self {
            engine: Engine::new(points, labels, context),
            in_given_order,
            rows: sorted.iter().map(|&(row, ..)| row).collect(),
        })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// A row's number in the engine. A row that is not there gets that of the next one that is.
    #[inline]
    pub fn local(&self, row: Row) -> Row {
        place_in(&self.rows, row)
    }

    pub fn locals<'s>(&self, row_refs: impl IntoIterator<Item = &'s RowRef>) -> Vec<Row> {
        row_refs
            .into_iter()
            .map(|row_ref| self.local(row_ref.row))
            .collect()
    }

    #[inline]
    pub fn global(&self, local: Row) -> Row {
        self.rows[local as usize]
    }
}
