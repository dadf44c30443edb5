//! Methods, prepared rows and selections.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use serde_json::{Value, json};

use super::calls::{PyContext, Report, watched};
use super::geometry::GeometryArrays;
use super::json::parse;
use super::tables::{Codes, PartialCodes, Taken, TargetArrays};
use crate::select::{Reads, by_name, catalogue};
use crate::{Context, LabelErrors, Options, Prepared, Result, Rules, Selection, Selector};

pub(super) type Positions<'py> = Bound<'py, PyArray1<isize>>;

fn positions<'py>(py: Python<'py>, rows: &[usize]) -> Positions<'py> {
    PyArray1::from_iter(py, rows.iter().map(|&row| row as isize))
}

/// -1 stands for no row.
pub(super) fn optional_positions<'py>(py: Python<'py>, rows: &[Option<usize>]) -> Positions<'py> {
    PyArray1::from_iter(
        py,
        rows.iter().map(|row| row.map_or(-1, |row| row as isize)),
    )
}

/// The scores, the suggested codes, both tiers of flag, and whether the classes overlap.
pub(super) fn verdict_arrays(py: Python<'_>, found: LabelErrors) -> PyResult<Bound<'_, PyTuple>> {
    let (scores, suggested) = (
        PyArray1::from_vec(py, found.scores),
        PyArray1::from_vec(py, found.suggested),
    );
    let [flagged, doubtful] =
        [found.flagged, found.doubtful].map(|flags| PyArray1::from_vec(py, flags));
    (scores, suggested, flagged, doubtful, found.overlaps).into_pyobject(py)
}

/// Every method's descriptor, with its needs under the default settings, as a JSON list.
pub(super) fn catalogue_json() -> Result<String> {
    let entries = catalogue().map(|entry| {
        Ok(json!({
            "name": entry.name,
            "family": entry.family,
            "aliases": entry.aliases,
            "sets_class_shares": entry.sets_class_shares,
            "defaults": entry.defaults(),
            "needs": describe(&*entry.build(&json!({}))?),
        }))
    });
    Ok(entries.collect::<Result<Value>>()?.to_string())
}

fn describe(selector: &dyn Selector) -> Value {
    let needs = selector.needs();
    let reads = match needs.reads {
        Reads::Nothing => "nothing",
        Reads::Cells => "cells",
        Reads::Distances => "distances",
        Reads::Columns(_) => "columns",
        Reads::Coordinates(_) => "coordinates",
    };
    json!({
        "classes": needs.classes,
        "reads": reads,
        "local_rows": needs.local_rows,
        "uses_groups": selector.uses_groups(),
        "uses_weights": selector.uses_weights(),
        "uses_keep": selector.uses_keep(),
        "gives_weights": selector.gives_weights(),
    })
}

/// The method that a name or an alias means, if any.
#[pyfunction]
pub(super) fn method_name(name: &str) -> Option<&'static str> {
    Some(by_name(name).ok()?.name)
}

/// The codes, with the inferred ones filled in. -1 stands for a row that stays without one.
#[pyfunction]
pub(super) fn infer_labels<'py>(
    table: Taken,
    labels: PartialCodes,
    options: &str,
    context: &Bound<'py, PyContext>,
    report: Report,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (py, context, table, labels) = (context.py(), &context.get().0, table.0, labels.0);
    let Options {
        distance,
        row_order,
    } = parse(options)?;
    let infer = || crate::infer_labels(&table, &labels, &distance, row_order, context);
    let codes = watched(py, context, "inferring labels", report, infer)?.into_iter();
    Ok(PyArray1::from_iter(
        py,
        codes.map(|code| code.map_or(-1, i64::from)),
    ))
}

/// A method with checked settings, seed and safeguards.
#[pyclass(name = "Method", module = "isel_rs._core", frozen)]
pub(super) struct PyMethod {
    pub selector: Box<dyn Selector>,
    pub rules: Rules,
}

#[pymethods]
impl PyMethod {
    #[new]
    fn new(name: &str, settings: &str, rules: &str) -> Result<Self> {
        Ok(Self {
            selector: by_name(name)?.build(&parse(settings)?)?,
            rules: parse(rules)?,
        })
    }

    fn needs_json(&self) -> String {
        describe(&*self.selector).to_string()
    }
}

/// A training set on which any number of methods can run.
#[pyclass(name = "Prepared", module = "isel_rs._core", frozen)]
pub(super) struct PyPrepared {
    prepared: Prepared,
    context: Context,
}

#[pymethods]
impl PyPrepared {
    #[new]
    fn new(
        py: Python<'_>,
        table: Taken,
        target: TargetArrays,
        groups: Option<Codes>,
        options: &str,
        context: &PyContext,
        report: Report,
    ) -> PyResult<Self> {
        let (options, context): (Options, _) = (parse(options)?, context.0.clone());
        let prepared = watched(py, &context, "preparing", report, || {
            let prepared = Prepared::with_target(table.0, &target.0, &options, &context)?;
            match &groups {
                Some(groups) => prepared.with_groups(&groups.0),
                None => Ok(prepared),
            }
        })?;
        Ok(Self { prepared, context })
    }

    fn select(
        &self,
        py: Python<'_>,
        method: &PyMethod,
        weighted: bool,
        report: Report,
    ) -> PyResult<PySelection> {
        let run = if weighted {
            Prepared::select_weighted
        } else {
            Prepared::select
        };
        let select = || run(&self.prepared, &*method.selector, &method.rules);
        watched(py, &self.context, "selecting", report, select).map(PySelection)
    }

    fn representatives<'py>(
        &self,
        py: Python<'py>,
        selection: &PySelection,
        report: Report,
    ) -> PyResult<Positions<'py>> {
        let find = || self.prepared.representatives(&selection.0);
        let found = watched(py, &self.context, "explaining", report, find)?;
        Ok(optional_positions(py, &found))
    }

    fn label_errors<'py>(
        &self,
        py: Python<'py>,
        learn_distance: bool,
        seed: u64,
        report: Report,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let find = || self.prepared.label_errors(learn_distance, seed);
        let found = watched(py, &self.context, "judging the labels", report, find)?;
        verdict_arrays(py, found)
    }

    fn working_order<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u32>> {
        PyArray1::from_slice(py, self.prepared.working_order())
    }

    fn geometry<'py>(&self, py: Python<'py>) -> GeometryArrays<'py> {
        GeometryArrays::new(py, self.prepared.geometry())
    }
}

/// The rows kept, and why each row stayed or went.
#[pyclass(name = "Selection", module = "isel_rs._core", frozen)]
pub(super) struct PySelection(pub Selection);

#[pymethods]
impl PySelection {
    fn indices<'py>(&self, py: Python<'py>) -> Positions<'py> {
        positions(py, &self.0.indices)
    }

    /// Positions in `REASONS`.
    fn reasons<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u8>> {
        PyArray1::from_iter(py, self.0.reasons.iter().map(|&reason| reason as u8))
    }

    fn scores<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<f64>>> {
        Some(PyArray1::from_slice(py, self.0.scores.as_ref()?))
    }

    fn weights<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<f64>>> {
        Some(PyArray1::from_slice(py, self.0.weights.as_ref()?))
    }

    fn ranking<'py>(&self, py: Python<'py>) -> Option<Positions<'py>> {
        Some(positions(py, self.0.ranking.as_ref()?))
    }

    fn details_json(&self) -> String {
        serde_json::Value::Object(self.0.details.clone()).to_string()
    }
}
