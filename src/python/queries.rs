//! Neighbours and distances that are asked for once.

use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use super::calls::{PyContext, Report, watched};
use super::json::parse;
use super::tables::{Codes, Taken};
use crate::neighbors::index_for_one_call;
use crate::{Found, Geometry, Result, Table};

pub(super) type Matrix<'py, T> = Bound<'py, PyArray2<T>>;
pub(super) type Neighbors<'py> = (Matrix<'py, f64>, Matrix<'py, usize>);

/// Has `fill` write into arrays of NumPy's own, which asks for huge pages and so fills them sooner.
pub(super) fn filled_arrays(
    py: Python<'_>,
    shape: [usize; 2],
    fill: impl FnOnce((&mut [f64], &mut [usize])) -> PyResult<()>,
) -> PyResult<Neighbors<'_>> {
    let (distances, indices) = (
        PyArray2::zeros(py, shape, false),
        PyArray2::zeros(py, shape, false),
    );
    fill((
        distances.readwrite().as_slice_mut()?,
        indices.readwrite().as_slice_mut()?,
    ))?;
    Ok((distances, indices))
}

fn arrays(py: Python<'_>, found: Found) -> Neighbors<'_> {
    (
        found.distances.into_pyarray(py),
        found.indices.into_pyarray(py),
    )
}

pub(super) fn fit(table: &Table, labels: Option<Codes>, distance: &str) -> Result<Geometry> {
    Geometry::fit(
        table,
        labels.map(|codes| codes.0).as_deref(),
        &parse(distance)?,
    )
}

/// `k` comes as JSON, so that a wrong one is refused like any other setting.
pub(super) fn neighbor_count(k: &str) -> Result<usize> {
    #[derive(serde::Deserialize)]
    struct Count {
        n_neighbors: usize,
    }
    parse(k).map(|count: Count| count.n_neighbors)
}

#[pyfunction]
pub(super) fn kneighbors<'py>(
    table: Taken,
    queries: Option<Taken>,
    k: &str,
    labels: Option<Codes>,
    distance: &str,
    context: &Bound<'py, PyContext>,
    report: Report,
) -> PyResult<Neighbors<'py>> {
    let (py, context, k) = (context.py(), &context.get().0, neighbor_count(k)?);
    let (table, queries) = (table.0, queries.map(|queries| queries.0));
    filled_arrays(
        py,
        Found::shape(table.n_rows(), queries.as_ref(), k)?,
        |out| {
            watched(py, context, "searching", report, || {
                let geometry = fit(&table, labels, distance)?;
                let index = index_for_one_call(&geometry, table, queries.as_ref(), context)?;
                index.query_into(queries.as_ref(), k, out, context)
            })
        },
    )
}

#[pyfunction]
pub(super) fn nearest_enemy<'py>(
    table: Taken,
    labels: Codes,
    distance: &str,
    context: &Bound<'py, PyContext>,
    report: Report,
) -> PyResult<Neighbors<'py>> {
    let (py, context, labels) = (context.py(), &context.get().0, labels.0);
    let found = watched(py, context, "searching", report, || {
        let geometry = Geometry::fit(&table.0, Some(&labels), &parse(distance)?)?;
        crate::nearest_enemy(&geometry, table.0, &labels, context)
    })?;
    Ok(arrays(py, found))
}

#[pyfunction]
pub(super) fn pairwise_distances<'py>(
    table: Taken,
    other: Option<Taken>,
    labels: Option<Codes>,
    distance: &str,
    context: &Bound<'py, PyContext>,
    report: Report,
) -> PyResult<Matrix<'py, f64>> {
    let (py, context, table) = (context.py(), &context.get().0, table.0);
    let distances = watched(py, context, "searching", report, || {
        let geometry = fit(&table, labels, distance)?;
        crate::pairwise_distances(&geometry, &table, other.map(|o| o.0).as_ref(), context)
    })?;
    Ok(distances.into_pyarray(py))
}
