//! Selection on a cluster that Python schedules, and the call that its workers make.

use std::sync::{Arc, Mutex};

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyTuple};
use rayon::ThreadPoolBuilder;
use serde::Deserialize;

use super::calls::{PyContext, Report, watched};
use super::duplicates::{Repeats, repeat_arrays};
use super::geometry::GeometryArrays;
use super::json::parse;
use super::selection::{Positions, PyMethod, PySelection, optional_positions, verdict_arrays};
use super::tables::{PartialCodes, Taken, TargetArrays};
use crate::cluster::{Capacity, Cluster, Distributed, Key, Source};
use crate::runtime::locked;
use crate::select::edition::Deduplicator;
use crate::{Context, Error, Options, Result};

/// An object with the methods of [`Cluster`], and the first exception that one of them raised.
struct PyCluster {
    object: Py<PyAny>,
    failure: Mutex<Option<PyErr>>,
}

impl PyCluster {
    fn call<T>(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> Result<T> {
        let outcome =
            Python::try_attach(|py| call(self.object.bind(py))).ok_or(Error::Cancelled)?;
        outcome.map_err(|error| {
            locked(&self.failure).get_or_insert(error);
            Error::Cancelled
        })
    }
}

impl Cluster for PyCluster {
    fn take(&self, block: Key, positions: Vec<u32>) -> Result<Key> {
        self.call(|it| {
            it.call_method1("take", (block, positions.into_pyarray(it.py())))?
                .extract()
        })
    }

    fn stack(&self, blocks: Vec<Key>) -> Result<Key> {
        self.call(|it| it.call_method1("stack", (blocks,))?.extract())
    }

    fn submit(&self, name: &'static str, request: &[u8], inputs: Vec<Key>) -> Result<Key> {
        self.call(|it| {
            it.call_method1("submit", (name, request, inputs))?
                .extract()
        })
    }

    fn collect(&self, keys: Vec<Key>) -> Result<Vec<(Key, Vec<u8>)>> {
        let ready: Vec<(Key, PyBackedBytes)> =
            self.call(|it| it.call_method1("collect", (keys,))?.extract())?;
        Ok((ready.into_iter().map(|(key, reply)| (key, reply.to_vec()))).collect())
    }

    fn release(&self, key: Key) {
        // A failure is kept, and raised when the selection ends.
        drop(self.call(|it| it.call_method1("release", (key,)).map(drop)));
    }
}

/// Everything about a selection on a cluster that is neither the method nor the target.
#[derive(Deserialize)]
struct Setup {
    source: Source,
    options: Options,
    capacity: Capacity,
}

/// Rows on a cluster. A call uses up their blocks, so only one can be made.
#[pyclass(name = "Distributed", module = "isel_rs._core", frozen)]
pub(super) struct PyDistributed {
    cluster: PyCluster,
    setup: Setup,
    context: Context,
}

impl PyDistributed {
    /// An exception from the cluster is raised in place of the cancellation that it caused.
    fn watched<T: Send>(
        &self,
        py: Python<'_>,
        report: Report,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> PyResult<T> {
        let result = watched(py, &self.context, "preparing", report, work);
        locked(&self.cluster.failure).take().map_or(result, Err)
    }

    /// The result of work on the prepared rows, and the distance that it was done in.
    fn prepared<'py, T: Send>(
        &self,
        py: Python<'py>,
        target: TargetArrays,
        report: Report,
        work: impl FnOnce(&Distributed<'_>) -> Result<T> + Send,
    ) -> PyResult<(T, GeometryArrays<'py>)> {
        let Setup {
            source,
            options,
            capacity,
        } = &self.setup;
        let (result, geometry) = self.watched(py, report, || {
            let rows = Distributed::with_target(
                &self.cluster,
                source,
                &target.0,
                options,
                *capacity,
                &self.context,
            )?;
            Ok((work(&rows)?, rows.geometry().clone()))
        })?;
        Ok((result, GeometryArrays::new(py, &geometry)))
    }
}

#[pymethods]
impl PyDistributed {
    #[new]
    fn new(cluster: Py<PyAny>, setup: &str, context: &PyContext) -> Result<Self> {
        Ok(Self {
            cluster: PyCluster {
                object: cluster,
                failure: Mutex::default(),
            },
            setup: parse(setup)?,
            context: context.0.clone(),
        })
    }

    /// The selection, the representatives if it `explains`, and the geometry.
    fn select<'py>(
        &self,
        py: Python<'py>,
        target: TargetArrays,
        method: &PyMethod,
        weighted: bool,
        explains: bool,
        report: Report,
    ) -> PyResult<(PySelection, Option<Positions<'py>>, GeometryArrays<'py>)> {
        let ((selection, found), geometry) = self.prepared(py, target, report, |rows| {
            let run = if weighted {
                Distributed::select_weighted
            } else {
                Distributed::select
            };
            let selection = run(rows, &*method.selector, &method.rules)?;
            let found = explains
                .then(|| rows.representatives(&selection))
                .transpose()?;
            Ok((selection, found))
        })?;
        let found = found.map(|rows| optional_positions(py, &rows));
        Ok((PySelection(selection), found, geometry))
    }

    fn label_errors<'py>(
        &self,
        py: Python<'py>,
        target: TargetArrays,
        learn_distance: bool,
        seed: u64,
        report: Report,
    ) -> PyResult<(Bound<'py, PyTuple>, GeometryArrays<'py>)> {
        let (found, geometry) = self.prepared(py, target, report, |rows| {
            rows.label_errors(learn_distance, seed)
        })?;
        Ok((verdict_arrays(py, found)?, geometry))
    }

    fn kneighbors(
        &self,
        py: Python<'_>,
        target: TargetArrays,
        rows: Vec<usize>,
        k: usize,
        report: Report,
    ) -> PyResult<Vec<Vec<(usize, f64)>>> {
        Ok(self
            .prepared(py, target, report, |all| all.kneighbors(&rows, k))?
            .0)
    }

    /// The first `n_others` rows, if any, are those of the other table.
    fn find_duplicates<'py>(
        &self,
        py: Python<'py>,
        n_others: Option<usize>,
        labels: Option<PartialCodes>,
        settings: &str,
        report: Report,
    ) -> PyResult<Repeats<'py>> {
        let Deduplicator { threshold } = parse(settings)?;
        let Setup {
            source,
            options,
            capacity,
        } = &self.setup;
        let labels = labels.as_ref().map(|labels| &labels.0[..]);
        let found = self.watched(py, report, || {
            crate::cluster::find_duplicates(
                &self.cluster,
                (source, n_others),
                labels,
                threshold,
                &options.distance,
                *capacity,
                &self.context,
            )
        })?;
        Ok(repeat_arrays(py, &found))
    }
}

/// Answers one request on one thread. Each thread of a worker makes its own calls.
#[pyfunction]
pub(super) fn serve<'py>(
    py: Python<'py>,
    request: &[u8],
    blocks: Vec<Taken>,
    replies: Vec<PyBackedBytes>,
) -> Result<Bound<'py, PyBytes>> {
    let blocks = blocks.into_iter().map(|block| block.0).collect();
    let replies: Vec<&[u8]> = replies.iter().map(AsRef::as_ref).collect();
    let reply = py.detach(|| {
        let pool = ThreadPoolBuilder::new().num_threads(1).build();
        let pool = pool.map_err(|e| Error::Execution(format!("cannot start a thread: {e}")))?;
        crate::cluster::serve(request, blocks, &replies, &Context::in_pool(Arc::new(pool)))
    })?;
    Ok(PyBytes::new(py, &reply))
}
