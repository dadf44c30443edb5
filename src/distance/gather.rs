//! Makes points of a table's rows, sharing its cells where it can.

use std::sync::Arc;

use super::column::Column;
use super::definition::{normalise, square};
use super::precomputed::{check_distances, symmetric};
use super::{Geometry, Metric, Points};
use crate::data::{Extent, Layout, Matrix, Row, Table, extents};
use crate::runtime::same_length;
use crate::{Error, Result};

/// From this many columns, some rows in a new order share the cells that they came from. Narrower
/// rows are copied, so that they lie together.
const SHARED_FROM: usize = 16;

impl Points {
    /// The chosen rows of each table in turn. Precomputed distances are one table, taken whole.
    pub fn new(geometry: &Geometry, parts: &[(&Table, &[Row])]) -> Result<Self> {
        if geometry.metric == Metric::Precomputed {
            return Ok(Self::of_distances(Arc::new(symmetric(parts[0].0)?)));
        }
        let matrices: Vec<_> = (parts.iter())
            .map(|&(table, rows)| (&*table.cells, rows))
            .collect();
        let layout = Matrix::layout_for(&matrices, geometry.columns.len());
        Self::gather(
            geometry,
            Column::all_of(geometry).into(),
            parts,
            layout,
            &[],
        )
    }

    /// So many rows that are known only by the precomputed distances that queries bring.
    pub fn without_cells(n_rows: usize) -> Self {
        Self::of_distances(Arc::new(Matrix::dense::<f64>(Vec::new(), n_rows, 0)))
    }

    /// Outside rows, checked and ready to be measured against these by [`Self::rdist_across`].
    pub fn queries(&self, geometry: &Geometry, table: &Table) -> Result<Self> {
        if self.metric == Metric::Precomputed {
            same_length(
                "columns of precomputed distances",
                self.len(),
                table.n_columns(),
            )?;
            check_distances(table)?;
            return Ok(Self::of_distances(Arc::clone(&table.cells)));
        }
        geometry.check_queries(table, &self.extents)?;
        let (own, theirs) = (self.cells.values(), table.cells.values());
        let layout = match self.is_dense() {
            true if own.has_type_of(theirs) || self.cells.as_doubles().is_some() => Layout::Own,
            true => Layout::Double,
            false => Layout::Sparse,
        };
        let parts = [(table, &table.all_rows()[..])];
        Self::gather(
            geometry,
            Arc::clone(&self.columns),
            &parts,
            layout,
            &self.extents,
        )
    }

    /// The points whose [`Self::cells`] these were. They come from storage, so they are checked.
    pub fn from_cells(geometry: &Geometry, cells: Matrix) -> Result<Self> {
        let malformed = Error::Malformed("saved rows: they do not fit their geometry");
        geometry.check_state()?;
        if geometry.metric == Metric::Precomputed {
            return match cells.width {
                0 => Ok(Self::without_cells(cells.len)),
                _ => Self::new(geometry, &[(&Table::checked(cells)?, &[])]),
            };
        }
        let (columns, extents) = (Column::all_of(geometry), extents(&cells));
        let fits = |(column, extent): (&Column, &Extent)| match column {
            Column::Profiled(profiles) => profiles.has_positions(extent) && cells.is_dense(),
            _ => geometry.metric != Metric::Cosine || extent.missing == 0,
        };
        if cells.width != columns.len() || !columns.iter().zip(&extents).all(fits) {
            return Err(malformed);
        }
        let points = Self::assemble(geometry, columns.into(), Arc::new(cells), None, extents);
        let is_finite = match geometry.metric {
            Metric::Cosine => (points.squares.iter()).all(|square| (square * square).is_finite()),
            _ => geometry.check_range(&points.extents).is_ok(),
        };
        is_finite.then_some(points).ok_or(malformed)
    }

    fn of_distances(cells: Arc<Matrix>) -> Self {
        Self {
            cells,
            view: None,
            columns: Arc::default(),
            metric: Metric::Precomputed,
            extents: Arc::default(),
            plain_factors: None,
            squares: Arc::default(),
            missing_are_equal: false,
        }
    }

    /// `others` are the extents of the rows that these will be queries to.
    fn gather(
        geometry: &Geometry,
        columns: Arc<[Column]>,
        parts: &[(&Table, &[Row])],
        layout: Layout,
        others: &[Extent],
    ) -> Result<Self> {
        let (first, rows) = parts[0];
        let cosine = geometry.metric == Metric::Cosine;
        let profiled = (columns.iter()).any(|column| matches!(column, Column::Profiled(_)));
        let weighted = cosine && geometry.factors.iter().any(|&factor| factor != 1.0);
        let layout = match layout {
            _ if profiled => Layout::Double,
            Layout::Own if weighted => Layout::Double,
            layout => layout,
        };
        let mut bounds = geometry.extents_in_use(parts.iter().map(|part| &part.0.extents[..]));

        let is_double = first.cells.as_doubles().is_some();
        let is_in_order = rows.len() == first.n_rows() && rows.is_sorted_by(|a, b| a < b);
        let is_shared = parts.len() == 1
            && first.cells.is_dense()
            && first.n_columns() == columns.len()
            && !(profiled || (cosine && is_double))
            && (layout == Layout::Own || (layout == Layout::Double && is_double))
            && (is_in_order || columns.len() >= SHARED_FROM);
        let (cells, view) = if is_shared {
            (
                Arc::clone(&first.cells),
                (!is_in_order).then(|| rows.into()),
            )
        } else {
            let parts: Vec<_> = (parts.iter())
                .map(|&(table, rows)| (&*table.cells, rows))
                .collect();
            let mut cells = Matrix::gather(&parts, &geometry.columns, layout)?;
            if profiled {
                cells.rewrite(|_, row| number_categories(&columns, row))?;
                bounds = extents(&cells);
            } else if cosine {
                cells.rewrite(|at, row| weigh_for_cosine(&geometry.factors, at, row))?;
            }
            (Arc::new(cells), None)
        };
        (bounds.iter_mut().zip(others)).for_each(|(extent, other)| extent.merge(other));
        Ok(Self::assemble(geometry, columns, cells, view, bounds))
    }

    fn assemble(
        geometry: &Geometry,
        columns: Arc<[Column]>,
        cells: Arc<Matrix>,
        view: Option<Arc<[Row]>>,
        extents: Vec<Extent>,
    ) -> Self {
        let is_mixed = extents.iter().any(|e| e.missing > 0) || geometry.nominal.contains(&true);
        let mut points = Self {
            cells,
            view,
            columns,
            metric: geometry.metric,
            extents: extents.into(),
            plain_factors: (!is_mixed).then(|| geometry.factors.as_slice().into()),
            squares: Arc::default(),
            missing_are_equal: false,
        };
        if points.metric == Metric::Cosine {
            points.squares = (0..points.len() as Row)
                .map(|i| square(points.row(i)))
                .collect();
        }
        points
    }

    /// These rows alone, numbered afresh in the order given.
    pub fn restrict(&self, rows: &[Row]) -> Result<Self> {
        let stored: Vec<Row> = (rows.iter().map(|&row| self.stored_row(row) as Row)).collect();
        let (cells, view) = if self.metric == Metric::Precomputed {
            let cell = |i: usize, j: usize| self.rdist(rows[i], rows[j]).0;
            (Arc::new(self.cells.square_like(rows.len(), cell)?), None)
        } else if self.is_dense() && self.width() >= SHARED_FROM {
            (Arc::clone(&self.cells), Some(stored.into()))
        } else {
            (Arc::new(self.cells.take(&stored)?), None)
        };
        let squares = rows.iter().map_while(|&row| self.squares.get(row as usize));
        Ok(Self {
            cells,
            view,
            squares: squares.copied().collect(),
            ..self.clone()
        })
    }
}

fn number_categories(columns: &[Column], row: &mut [f64]) {
    for (cell, column) in row.iter_mut().zip(columns) {
        if let Column::Profiled(profiles) = column {
            *cell = profiles.cell(*cell);
        }
    }
}

fn weigh_for_cosine(factors: &[f64], columns: Option<&[u32]>, row: &mut [f64]) {
    for (at, cell) in row.iter_mut().enumerate() {
        *cell *= factors[columns.map_or(at, |columns| columns[at] as usize)];
    }
    normalise(row);
}
