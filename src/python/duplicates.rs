//! Duplicates within a table, and against another.

use numpy::PyArray1;
use pyo3::prelude::*;

use super::calls::{PyContext, Report, watched};
use super::json::parse;
use super::tables::{PartialCodes, Taken};
use crate::Duplicate;
use crate::select::edition::Deduplicator;

type Column<'py, T> = Bound<'py, PyArray1<T>>;

/// Each row's original or -1, its distance or NaN, and whether their labels conflict.
pub(super) type Repeats<'py> = (Column<'py, i64>, Column<'py, f64>, Column<'py, bool>);

/// `labels` are those of `against`, then those of `table`.
#[pyfunction]
pub(super) fn find_duplicates<'py>(
    table: Taken,
    against: Option<Taken>,
    labels: Option<PartialCodes>,
    settings: &str,
    distance: &str,
    context: &Bound<'py, PyContext>,
    report: Report,
) -> PyResult<Repeats<'py>> {
    let (py, context) = (context.py(), &context.get().0);
    let (Deduplicator { threshold }, options) = (parse(settings)?, parse(distance)?);
    let labels = labels.as_ref().map(|labels| &labels.0[..]);
    let found = watched(py, context, "finding duplicates", report, || {
        let Some(Taken(against)) = against else {
            return crate::find_duplicates(table.0, labels, threshold, &options, context);
        };
        let labels = labels.map(|all| {
            let (others, own) = all.split_at(against.n_rows().min(all.len()));
            [own, others]
        });
        crate::find_leaks(table.0, against, labels, threshold, &options, context)
    })?;
    Ok(repeat_arrays(py, &found))
}

pub(super) fn repeat_arrays<'py>(py: Python<'py>, found: &[Option<Duplicate>]) -> Repeats<'py> {
    let rows = || found.iter();
    (
        PyArray1::from_iter(py, rows().map(|row| row.map_or(-1, |row| row.of as i64))),
        PyArray1::from_iter(
            py,
            rows().map(|row| row.map_or(f64::NAN, |row| row.distance)),
        ),
        PyArray1::from_iter(py, rows().map(|row| row.is_some_and(|row| row.conflict))),
    )
}
